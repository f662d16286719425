"""The SQLite file: schema, migrations, labels, the final-label rule and queues. All SQL is here."""
