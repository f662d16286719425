"""The file itself: opening it, connections, migrations, and a file that moves while it is open."""
