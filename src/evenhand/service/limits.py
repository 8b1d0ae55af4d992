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
WORK_SECONDS = 30
"""Of processor time, for any one request. It leaves room to compile a strategy on first use."""
EXPLAINING_SECONDS = 10
"""Of that, for explanations. A counterfactual decides again, up to thousands of times."""
THREADS = 256
"""Requests that are worked on at once. More wait their turn."""
