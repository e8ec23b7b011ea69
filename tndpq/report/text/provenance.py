"""What a reader must know of a certificate's model, and of how that was handed its inputs."""

from collections.abc import Iterator, Sequence

from tndpq.checker.file_summary import FileSummary
from tndpq.checker.handed_types import telling_types
from tndpq.kernel.spelling import is_slip
from tndpq.syntax import printer
from tndpq.syntax.statements import Handed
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


def provenance_remarks(summary: FileSummary) -> Iterator[str]:
    provenance = summary.provenance
    if provenance.confirmed:
        yield f"confirmed: {provenance.confirmed}"
    elif origin := provenance.origin:
        pinned = origin.option("sha256")
        model = origin.name + (f" (sha256 {pinned[:12]}…)" if pinned else "")
        claim = f"{model} gave these answers" if provenance.table else f"the plain model is that of {model}"
        how = " (give --model)" if summary.of_twins and not provenance.refused else ""
        yield f"NOT confirmed: that {claim}{how}"
    yield from recodings(provenance.handed)
    typed = list(telling_types(provenance, summary.theory.protected)) if summary.fair else []
    for kind, words in _TYPES.items():
        if names := [printer.name(line.input) for line in typed if line.kind == kind]:
            yield f"the model is handed {listing(names, len(names))} as {words}"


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
