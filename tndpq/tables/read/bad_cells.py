"""Cells that cannot be read. Each is replaced by a text that says why, and is an error only if it is used."""

from collections.abc import Iterable

from tndpq.errors import TndpqError
from tndpq.tables.options import both_forms

MARK = "\ufdd0"
"""A noncharacter: Unicode keeps it for a program's own use."""
NAME_ENCODING = f"save it as UTF-8, or name its encoding: {both_forms('encoding', 'windows-1250')}"


def bad_cell(code: str, message: str) -> str:
    """Return what stands for a cell whose error has this code and message. A `MARK` may end that."""
    return f"{MARK}{code} {message}"


def utf_8(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return bad_cell("data", f"the cell {raw[:60]!r} is not UTF-8 text")


def require_readable(name: str, texts: Iterable[str]) -> None:
    if bad := [text for text in texts if MARK in text[:1]]:
        code, _, message = min(bad).split(MARK)[1].partition(" ")
        advice = NAME_ENCODING if code == "encoding" else "correct that, or leave the column out"
        code = code if code in ("encoding", "limit") else "data"
        raise TndpqError(code, f"in the column `{name}`, {message}", advice, about=("variable", name))
