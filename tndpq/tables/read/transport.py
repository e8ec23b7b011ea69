"""The frame of a SAS transport file, which its reader takes on trust."""

import mmap
import re

from tndpq.errors import TndpqError
from tndpq.tables.read.stored import Stored

_RECORD = 80
_HEADER = re.compile(rb"HEADER RECORD\*{7}(MEMBER|MEMBV8|OBS|OBSV8) +HEADER RECORD!{7}")


def require_one_whole_member(stored: Stored, row_bytes: int) -> None:
    """Refuse a second data set, which would be read as rows of the first, and a cut file."""
    with stored.content.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        headers = [
            (match[1], match.start()) for match in _HEADER.finditer(content) if match.start() % _RECORD == 0
        ]
        if (members := sum(kind.startswith(b"MEMB") for kind, _ in headers)) > 1:
            message = f"{stored.label} is a SAS library of {members} data sets, and only one can be read"
            raise TndpqError("data", message, "export the one that you need to a file of its own")
        kind, start = headers[-1]
        rows, rest = divmod(len(content) - start - _RECORD, max(row_bytes, 1))
        padded = rest < _RECORD and not content[len(content) - rest :].strip(b" \0")
        # Only version 8 says how many rows it has, and some programs leave that at 0.
        stated = content[start + 48 : start + 63].strip() if kind == b"OBSV8" else b""
        if len(content) % _RECORD or not padded or (stated.isdigit() and int(stated) > rows):
            raise TndpqError("data", f"{stored.label} is a cut-off SAS transport file", "copy it again")
