"""What reading has skipped, merged or assumed. `str` gives a note's words, as `Prose` where they quote."""

from dataclasses import dataclass

from tndpq.prose import joined, prose, quoted
from tndpq.text import counted, listing


@dataclass(frozen=True)
class SkippedTitles:
    header_line: int
    rows: int

    def __str__(self) -> str:
        titles = counted(self.rows, "title row")
        return f"the column names are on line {self.header_line}; {titles} above them skipped"


@dataclass(frozen=True)
class SkippedTotals:
    line: int

    def __str__(self) -> str:
        return f"line {self.line} is a row of totals, and is skipped"


@dataclass(frozen=True)
class CountedTotals:
    """A last row that is labelled like totals. If it adds up, only `totals "none"` has kept it."""

    line: int
    word: str
    adds_up: bool = False

    def __str__(self) -> str:
        why = ", though it is the sum" if self.adds_up else ": it is no sum"
        return prose(f"line {self.line} says ", quoted(self.word), f", but is counted{why} of the rows above")


@dataclass(frozen=True)
class MergedSpellings:
    """Each group holds the spellings of one value."""

    column: str
    groups: tuple[tuple[str, ...], ...]

    def __str__(self) -> str:
        groups = [joined(map(quoted, group[:4]), "/") for group in self.groups]
        return prose("in ", quoted(self.column), ", these spellings count as one value: ", listing(groups, 5))


@dataclass(frozen=True)
class Remark:
    """Words that are only shown. Give a note a type of its own before any logic depends on it."""

    words: str
    column: str | None = None

    def __str__(self) -> str:
        return self.words if self.column is None else prose("in ", quoted(self.column), ", ", self.words)


Note = SkippedTitles | SkippedTotals | CountedTotals | MergedSpellings | Remark
