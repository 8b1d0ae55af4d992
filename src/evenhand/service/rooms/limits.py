"""How large, how many and how long. docs/rooms.md states each."""

ROOMS = 2_000
ROOMS_EACH = 50
"""That one person has open, and that one series has."""
MEMBERS = 50
JOINS_A_MINUTE = 30
"""In one room."""
OPTIONS = 100
"""Typed when the room is opened, and added later."""
OPTIONS_ADDED_EACH = 10
QUESTIONS = 100
CHANGES_EACH = 300
"""Answers that one member may give, change or take back."""
STREAMS = 5_000
"""In one process."""
STREAMS_EACH = 8
NAME = 40
TITLE = 100
SHORTEST_RETRY_KEY = 16
BODY_BYTES = 4_096
OPENING_BODY_BYTES = 65_536

_DAY = 24 * 3600
ROOM_SECONDS = _DAY
TURN_SECONDS = 180 * _DAY
STREAM_SECONDS = 300
"""A stream then ends and the page opens another, which frees the place of a phone that vanished."""
