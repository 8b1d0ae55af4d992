"""The most that one entry or one call may hold."""

LONGEST_ID = 500
LONGEST_KEY = 255
LARGEST_ID = 2**53
"""Choice numbers stay below this, so that JSON carries them exactly."""

LONGEST_TITLE = 1_000
LONGEST_VALUE = 2_000
MOST_ATTRIBUTES = 100
MOST_VALUES = 100
MOST_ITEMS = 10_000
MOST_HISTORY = 20_000
MOST_MEMBERS = 1_000
MOST_KEYS = 100
