"""Typed cells as a text file would hold them, so that every format is read in one way."""

import datetime
import re

from tndpq.kernel.values import Value

_TWO_WAYS = re.compile(r"[+-]?[1-9][0-9]{0,2}\.[0-9]{3}")


def number_text(text: str) -> str:
    """Return a typed number's digits, with a zero added if its point might mark thousands."""
    return text + "0" if _TWO_WAYS.fullmatch(text) else text


def text_of(cell: object) -> str:
    if type(cell) is int:
        return str(cell)
    if isinstance(cell, str):
        return str.__str__(cell) if not isinstance(cell, Value) else cell.spelling
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, datetime.datetime):
        text = re.sub(r"([+-][0-9]{2}:[0-9]{2}):[0-9.]+$", r"\1", str(cell))  # ISO's offsets have no seconds.
        return re.sub(r" 00:00:00$|(\.[0-9]*[1-9])0+(?![0-9])", r"\1", text)
    if isinstance(cell, datetime.timedelta) and not getattr(cell, "nanoseconds", 0):
        return str(datetime.timedelta(cell.days, cell.seconds, cell.microseconds))
    text = str(cell)
    return "" if text in ("nan", "NaN", "NaT") else number_text(text)
