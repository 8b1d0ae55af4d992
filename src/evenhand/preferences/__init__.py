"""What each member wants in a context: utilities, backing off, filling and influence."""
