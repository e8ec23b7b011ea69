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
    """Yield each input that is not just the variable of its name, since a wrong one could hide a gap."""
    for line in handed:
        cells = [
            f"{printer.value(value)} as {cell!r}" for value, cell in line.cells if cell.strip() != str(value)
        ]
        renamed = line.variable != line.input and not is_slip(line.variable, line.input)
        if cells or renamed:
            how = f": {listing(cells, _MOST)}" if cells else ""
            yield f"the model's input {printer.name(line.input)} is handed {printer.name(line.variable)}{how}"
    padded = [
        printer.name(line.input)
        for line in handed
        if any(cell != str(value) == cell.strip() for value, cell in line.cells)
    ]
    if padded:
        yield f"the model is handed {listing(padded, _MOST)} with spaces around the values"


def typings(handed: Sequence[Handed]) -> Iterator[str]:
    for kind, words in _TYPES.items():
        if names := [printer.name(line.input) for line in handed if line.kind == kind]:
            yield f"the model is handed {listing(names, len(names))} as {words}"
