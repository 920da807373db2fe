"""How large things may be. docs/limits.md says what happens past each limit."""

MB, GB = 10**6, 10**9

RECORD_BYTES = 4 * MB
"""As UTF-8. The gate holds several copies of a record that it sets aside, and JSON's escapes can make each 6x."""
FILE_LINES = 2_000_000_000
"""The ledger keeps a line's number in 32 bits."""
FILE_COLUMNS = 20_000
UNPACKED_BYTES = 20 * GB
SWELLING, SWELLING_FROM = 500, 200 * MB
"""A compressed file may grow to so many times its size, or to so many bytes if that is more."""
NESTING = 50
EMPTY_LINES_ABOVE = 100_000

WORKBOOK_BYTES = 2 * GB
WORKBOOK_MEMORY = 4 * GB
WORKBOOK_CELLS = 50_000_000

PRODUCT_BYTES = 2 * MB
DATASET_COLUMNS = 1_500
"""A PostgreSQL table has 1,600, and the store needs some for itself."""
KEY_COLUMNS = 16
KEY_BYTES = 2_000
"""An entry of a btree has 2,704 bytes, with its header and the key's other columns."""
ROW_BYTES = 7_800
"""A row has 8,160 bytes, with its header and the store's own columns."""


def in_bytes(size: int) -> str:
    return f"{size / GB:.3g} GB" if size >= GB else f"{size / MB:.3g} MB"
