"""Recommend to many groups at once, from a table to a table."""

from evenhand.batching.run import batch, batch_to

__all__ = ["batch", "batch_to"]
