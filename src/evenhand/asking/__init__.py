"""Beliefs about what members would answer, the questions worth asking, and when to stop."""
