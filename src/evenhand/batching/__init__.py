"""Recommend to many groups at once, from a table to a table."""

from evenhand.batching.jobs import batch, batch_to

__all__ = ["batch", "batch_to"]
