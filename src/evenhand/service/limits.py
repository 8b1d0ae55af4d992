"""What one request may hold. Each limit is well above real use. Sizes are checked first."""

BODY_BYTES = 2**20
BULK_BYTES = 8 * 2**20
"""For the call that takes many items."""
MEMBERS = 500
"""Guests included."""
K = 200
ITEMS = 20_000
"""In a shortlist, a veto or one person's ratings."""
CONTEXTS = 50
CONDITIONS = 32
"""In a question, or in one person's limits."""
TEXT = 500
NEW_ITEMS = 10_000
TITLE = 1_000
ATTRIBUTES = 100
"""Of an item, and values of one attribute."""
ATTRIBUTE_TEXT = 2_000
PAGE = 100
FACET_VALUES = 200
"""The values of one attribute that a page is offered."""
WORK_SECONDS = 30
"""Of processor time, for any one request. Compiling kernels does not count."""
EXPLAINING_SECONDS = 10
"""Of that, for explanations. A counterfactual decides again, up to thousands of times."""
THREADS = 256
"""Requests that are worked on at once. More wait their turn."""
