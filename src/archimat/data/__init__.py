"""Reading users' tables and curves, and writing results."""
