"""The fitted model and its decisions, in users' own ids."""
