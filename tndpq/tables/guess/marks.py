"""The decimal mark of each column, by its own numbers or else by the first rows of the table.

Beside numbers with decimal points, `1.500` is 1.5 and `1,500` is 1500. Beside decimal commas, `1,500` is 1.5
and `1.500` an error. Beside both, either is an error. Beside neither, `1,500` is an error, and `1.500` is 1.5
unless the fields are separated by semicolons. The first 300 rows of a text file count as "beside" if the
column's own numbers do not tell.
"""

import re
from collections.abc import Iterable, Sequence, Set

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.tables.options import both_forms
from tndpq.tables.read.cells import DecimalMarks, all_numbers, readings, tidy


class GuessedMarks(DecimalMarks):
    """The marks that the numbers show. An undecided one is "", an error only for an ambiguous number."""

    def __init__(self, sample: Sequence[Sequence[str]], separator: str) -> None:
        self._sample = dict(enumerate(sample))
        self._shown = {mark for mark in ".," if any(_column_shows(cells, mark) for cells in sample)}
        self._semicolons = separator == ";"
        self._chosen: dict[int, str] = {}

    def plain(self, column: int) -> str:
        own = _marks_shown(self._sample.get(column, ()))
        mark = self._mark(own)
        return "" if mark == "," and not own else mark

    def in_doubt(self, mark: str, texts: Iterable[str]) -> bool:
        other = {".": ",", ",": "."}.get(mark)
        return bool(other and any(other in text and readings(text) for text in set(texts)))

    def of(self, column: int, name: str, plain: Sequence[str], written: Sequence[str]) -> str:
        own, mark = _marks_shown(self._sample.get(column, ())), self._mark(set())
        if written or mark != "." or "," in own:
            ways = {text: readings(text) for text in (*plain, *written) if "." in text or "," in text}
            own |= {mark for numbers in ways.values() if len(numbers) == 1 for mark in numbers}
            mark = self._mark(own)
            for text, numbers in sorted(ways.items()):
                settled = mark and (mark in text or (mark == "." and (own or self._shown)))
                if len(set(numbers.values())) > 1 and not settled:
                    raise _two_ways(text, name, numbers)
        mark = "," if "," in own else mark
        if mark:
            self._chosen[column] = mark
        return mark

    def pins(self) -> dict[str, str]:
        marks = set(self._chosen.values())
        if len(marks) < 2:
            return {"decimal": min(marks, default=self._mark(set()) or ".")}
        commas = sorted(column + 1 for column, mark in self._chosen.items() if mark == ",")
        return {"decimal": ".", "commas": " ".join(map(str, commas))}

    def _mark(self, own: Set[str]) -> str:
        shown = own or self._shown
        if len(shown) == 1:
            return min(shown)
        return "" if shown or self._semicolons else "."


def _column_shows(cells: Sequence[str], mark: str) -> bool:
    """Return whether these cells are all numbers, and some cannot be read without this decimal mark."""
    text, other = "\n".join(cells), "," if mark == "." else "."
    # Such a cell has the mark, or the other between thousands. Most columns of a wide table stop here.
    possible = mark in text or re.search(f"[{other}][0-9]{{3}}[^0-9\n]", text)
    return bool(possible) and all_numbers(cells) and mark in _marks_shown(cells)


def _marks_shown(texts: Iterable[str]) -> set[str]:
    """Return the decimal marks that some of these texts cannot be read without."""
    ways = (readings(text) for text in texts if "." in text or "," in text)
    return {mark for numbers in ways if len(numbers) == 1 for mark in numbers}


def _two_ways(text: str, name: str, numbers: dict[str, str]) -> TndpqError:
    point, comma = (tidy(Value(numbers[mark])) for mark in ".,")
    return TndpqError(
        "ambiguous-number",
        f"`{text.strip()}` in `{name}` can be read two ways: "
        f"as {point} with decimal points, or as {comma} with decimal commas",
        f"name the decimal mark: {both_forms('decimal', '.')}; or {both_forms('decimal', ',')}",
    )
