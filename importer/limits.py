"""How much an import accepts. Each limit is far above real use, and is there so that a bad file is refused quickly."""

MAX_CELL = 32_000_000
"""Characters in one cell, one line of a table or one JSON record."""
MAX_SAMPLE = 200_000_000
"""Bytes in one sample of an Inspect log, whose events repeat its transcript many times."""
CHARACTERS_PER_VALUE = 16
"""A JSON record may hold one value for this many characters of its limit: parsed, each takes far more room."""
MAX_NAME = 1_000
"""Characters in an identifier."""
MAX_COLUMNS = 2_000
MAX_DEPTH = 100
"""Levels of JSON nesting."""
MAX_DOWNLOAD = 2_000_000_000
UNPACKED_FLOOR = 256_000_000
UNPACKED_RATIO = 200

CHUNK_ROWS = 4_000
CHUNK_BYTES = 4_000_000
"""Rows are converted a chunk at a time. A chunk ends at whichever of these comes first."""


def most_unpacked(packed: int) -> int:
    """The size to which a compressed file of `packed` bytes may grow."""
    return max(UNPACKED_FLOOR, UNPACKED_RATIO * packed)
