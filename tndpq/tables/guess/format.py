"""A file's format, by its first bytes."""

import re

from tndpq.errors import TndpqError
from tndpq.tables.read.stored import Stored

_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    b"%PDF-": "a PDF document",
    b"SQLite format 3": "an SQLite database",
    b"ARROW1": "an Arrow or Feather file",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xfd7zXZ": "compressed with xz",
    b"BZh91AY": "compressed with bzip2",
    b"\x80\x04\x95": "a pickle",
    b"\x80\x05\x95": "a pickle",
}


def guess_format(stored: Stored) -> str:
    start = stored.start(4096)
    if re.match(b"PAR1[\0-\x08\x0e-\x1f]", start):
        return "parquet"
    if start.startswith(b"PK\x03\x04"):
        return "xlsx"
    for magic, what in _OTHER_FORMATS.items():
        if start.startswith(magic):
            message = f"{stored.label} is {what}"
            raise TndpqError("data", message, "save it as CSV, Parquet, JSON Lines or xlsx")
    plain = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
    return "jsonl" if re.match(rb'\s*(\[\s*)?\{\s*["}]', plain) else "csv"
