"""Whether a hash differs only because line ends were changed."""

import hashlib
from contextlib import suppress
from pathlib import Path


def only_line_ends(path: Path, expected: str) -> bool:
    """Return whether the file would have this SHA-256 with other line ends."""
    unix, windows = hashlib.sha256(), hashlib.sha256()
    with suppress(OSError), path.open("rb") as file:
        while chunk := file.read(2**20) + file.readline(2**20):
            unix.update(plain := chunk.replace(b"\r\n", b"\n"))
            windows.update(plain.replace(b"\n", b"\r\n"))
    return expected.lower() in (unix.hexdigest(), windows.hexdigest())
