"""Everything that the app can do beyond the keys of one screen. The palette lists these, and results lead to them."""

from typing import NamedTuple


class Action(NamedTuple):
    title: str
    help: str
    """For the palette, which leaves out an action that has none, since that needs arguments."""
    target: str
    """A screen, or a function that is given the app. It is loaded when it is first wanted."""
    needs_study: bool = True


ACTIONS = {
    # Looking
    "results": Action("Results", "How well each model tells safe from hazardous", "lead.figures:ResultsScreen"),
    # Labelling
    # People
    "agreement": Action("Agreement", "How far the judges and the raters agree", "lead.figures:AgreementScreen"),
    # Data in and out
    # The study
    "jobs": Action("Jobs", "What is running, and how earlier jobs ended", "frame.job_screen:JobsScreen", False),
    "job": Action("Job", "", "frame.job_screen:show_job", False),
}
