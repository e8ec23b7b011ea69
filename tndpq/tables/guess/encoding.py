"""The encoding of a text table."""

import codecs
import json
from collections.abc import Iterator

from tndpq.tables.read.stored import CHUNK, Stored

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def guess_encoding(stored: Stored) -> str:
    """Return the codec of the first chunk that is not ASCII. A cell that it does not fit cannot be used."""
    if (marked := json.detect_encoding(stored.start(4))) in ("utf-16", "utf-32"):  # By a byte-order mark.
        return marked
    sample = next((chunk for chunk in _chunks(stored) if b"\0" in chunk or not chunk.isascii()), None)
    if sample is None:
        return "utf-8"
    import chardet

    detected = chardet.detect(
        sample, include_encodings=_ENCODINGS, max_bytes=2 * CHUNK, no_match_encoding="utf-8"
    )
    encoding = codecs.lookup(detected["encoding"] or "utf-8").name.removesuffix("-sig")
    # Windows-1252 accepts nearly any byte, so in a joined file one name would silently become two values.
    if encoding == "cp1252" and any(not chunk.decode(errors="ignore").isascii() for chunk in _chunks(stored)):
        return "utf-8"
    return encoding


def _chunks(stored: Stored) -> Iterator[bytes]:
    """Yield the file's bytes, cut where no encoding has half a character."""
    with stored.content.open("rb") as file:
        while chunk := file.read(CHUNK):
            parts = [chunk]
            while not parts[-1][-2:].isascii() and len(parts) < 1000:
                parts.append(file.read(4))
            yield b"".join(parts)
