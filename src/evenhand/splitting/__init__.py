"""Hold data out without leaks, and sample groups for data that logs none."""
