"""What one request may hold. Each limit is well above real use. Sizes are checked first."""

BODY_BYTES = 2**20
MEMBERS = 500
"""Guests included."""
K = 200
ITEMS = 20_000
"""In a shortlist, a veto or one person's ratings."""
CONTEXTS = 50
CONDITIONS = 32
"""In a question, or in one person's limits."""
TEXT = 500
PAGE = 100
EXPLAINING_SECONDS = 10
"""Of processor time. A counterfactual decides again, up to thousands of times."""
