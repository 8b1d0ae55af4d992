"""The largest input that is read. Anything past these is refused before it fills the memory."""

MOST_BYTES = 2 * 2**30
"""Of one file, once unpacked."""
MOST_EXPANSION = 200
"""How many times its own size a packed file may unpack to, beyond FREE_BYTES."""
FREE_BYTES = 64 * 2**20
MOST_SETTINGS_BYTES = 2**20
MOST_COLUMNS = 5_000
MOST_SHEET_CELLS = 50_000_000
MOST_PARQUET_CELLS = 1_000_000_000
MOST_ID_LENGTH = 1_000
LARGEST_NUMBER = 1e15
HEADER_ROWS = 50
"""The header is among the first so many rows."""
