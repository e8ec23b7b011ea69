"""What a reader must know of how a model was handed its inputs."""

from collections.abc import Iterator, Sequence

from tndpq.kernel.spelling import is_slip
from tndpq.syntax import printer
from tndpq.syntax.statements import Handed, Origin
from tndpq.text import listing

_MOST = 6
_TYPES = {
    "text": "text",
    "category": "categories of text",
    "whole": "whole numbers",
    "number": "numbers",
    "single": "numbers in single precision",
    "truth": "truth values",
    "time": "times",
    "date": "dates",
}


def origin_text(origin: Origin) -> str:
    pinned = origin.option("sha256")
    return origin.name + (f" (sha256 {pinned[:12]}…)" if pinned else "")


def recodings(handed: Sequence[Handed]) -> Iterator[str]:
    """Each input that is not just the variable of its name, since a wrong one could hide a gap."""
    for each in handed:
        cells = [
            f"{printer.value(value)} as {cell!r}" for value, cell in each.cells if cell.strip() != str(value)
        ]
        renamed = each.variable != each.input and not is_slip(each.variable, each.input)
        if cells or renamed:
            how = f": {listing(cells, _MOST)}" if cells else ""
            yield f"the model's input {printer.name(each.input)} is handed {printer.name(each.variable)}{how}"
    padded = [
        printer.name(each.input)
        for each in handed
        if any(cell != str(value) == cell.strip() for value, cell in each.cells)
    ]
    if padded:
        yield f"the model is handed {listing(padded, _MOST)} with spaces around the values"


def typings(handed: Sequence[Handed]) -> Iterator[str]:
    for kind, words in _TYPES.items():
        if names := [printer.name(each.input) for each in handed if each.kind == kind]:
            yield f"the model is handed {listing(names, len(names))} as {words}"
