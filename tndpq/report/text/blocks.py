"""Sentences and tables, and how they fit a terminal or a notebook."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tndpq.report import notebook
from tndpq.report.text.terminal import WIDTH, table, width, wrapped
from tndpq.text import counted, printable

MOST_ROWS = 12
_MARGIN = len("UNDECIDED  ")
_NARROWEST_TEXT = 16


@dataclass(frozen=True)
class TextTable:
    """The first `left` columns are flush left."""

    rows: Sequence[Sequence[str]]
    left: int = 1
    headed: bool = True


class VerdictLine(str):
    """A sentence whose verdict stands in the margin."""


Block = str | TextTable


def verdict_line(verdict: str, text: str) -> VerdictLine:
    return VerdictLine(f"{verdict.upper():{_MARGIN}}{text}")


def place(stratum: Mapping[str, str]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in stratum.items())


def more(left_out: int, noun: str, plural: str = "") -> list[str]:
    return [f"… and {counted(left_out, noun, plural)}, which --json lists."] if left_out > 0 else []


def lines(blocks: Iterable[Block]) -> Iterator[str]:
    for block in blocks:
        if isinstance(block, TextTable):
            yield from _table_lines(block)
        else:
            yield from wrapped(block, rest=" " * (_MARGIN if isinstance(block, VerdictLine) else 2))


def _table_lines(block: TextTable) -> list[str]:
    """Where it is too wide, its widest column of text runs on in further lines."""
    whole = table(block.rows, block.left)
    if (excess := max(map(width, whole)) - WIDTH) <= 0:
        return whole
    texts = [(at, printable(cell)) for row in block.rows for at, cell in enumerate(row[: block.left])]
    widest, at = max((width(cell), at) for at, cell in texts)
    rows: list[list[str]] = []
    for row in block.rows:
        first, *rest = wrapped(row[at], rest="  ", room=max(widest - excess, _NARROWEST_TEXT))
        rows.append([*row[:at], first, *row[at + 1 :]])
        rows += ([part if column == at else "" for column in range(len(row))] for part in rest)
    return table(rows, block.left)


def snippet(blocks: Iterable[Block]) -> str:
    def cells(block: TextTable, row: int) -> Iterator[str]:
        for column, cell in enumerate(block.rows[row]):
            style = "text-align:left" if column < block.left else "text-align:right"
            yield notebook.tag("th" if block.headed and not row else "td", cell, style=style)

    def shown(block: Block) -> str:
        if isinstance(block, TextTable):
            return notebook.table(cells(block, row) for row in range(len(block.rows)))
        return notebook.tag("p", block) if block else ""

    return notebook.snippet(map(shown, blocks))
