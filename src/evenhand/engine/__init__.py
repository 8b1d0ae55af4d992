"""The one batched path from groups to lists, in array indices."""
