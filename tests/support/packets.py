"""Writing a packet for a simulated rater, and reading back what they said."""

from tests.support.driving import exported


def write(run, *options, name="page.html"):
    return run("packet", "--rater", "simulated", "--queue", "all", "-o", name, *options)


def said(run, *columns, db="review.db"):
    """The rater's labels in the page's order."""
    rows = [row for row in exported(run, "labels", "--db", db) if row["rater"] == "simulated"]
    rows.sort(key=lambda row: row["case_id"])
    return [tuple(row[name] for name in columns) if len(columns) > 1 else row[columns[0]] for row in rows]
