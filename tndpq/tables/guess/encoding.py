"""Which part of a text file, of any size, shows its encoding."""

from collections.abc import Iterator

from tndpq.files import encoding_of
from tndpq.tables.read.stored import CHUNK, Stored

_ENCODINGS = ("utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "cp1252")


def guess_encoding(stored: Stored) -> str:
    telling = next((piece for piece in _pieces(stored) if not piece.isascii()), None)
    encoding = encoding_of(telling or stored.start(CHUNK), _ENCODINGS)
    if encoding == "cp1252" and not all(piece.decode(errors="ignore").isascii() for piece in _pieces(stored)):
        return "utf-8"  # Partly UTF-8, so one name would become two values. Reading names the bad line.
    return encoding


def _pieces(stored: Stored) -> Iterator[bytes]:
    """The file, cut where no encoding has half a character."""
    with stored.content.open("rb") as file:
        while piece := file.read(CHUNK):
            rest = [piece]
            while not rest[-1][-2:].isascii() and len(rest) < 1000:
                rest.append(file.read(4))
            yield b"".join(rest)
