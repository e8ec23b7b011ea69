"""A brief document as lines for a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from tndpq.report.document import (
    Badge,
    Block,
    Card,
    Cell,
    Command,
    Document,
    Figure,
    Mark,
    Paragraph,
    Remark,
    Table,
)
from tndpq.report.text.terminal import WIDTH, signalled, table, width, wrapped
from tndpq.text import printable

_MARGIN = len("UNDECIDED  ")
_NARROWEST_TEXT = 16


def lines(document: Document) -> Iterator[str]:
    """Yield the document's lines, never two blank ones together."""
    blocks = [*document.opening]
    for section in document.sections:
        blocks += [*section.blocks, ""] if section.blocks else []
    blocks += [*document.closing, *filter(None, [document.conclusion])]
    every = (printable(line) for block in without_charts(blocks) for line in _block_lines(block))
    for filled, run in groupby(every, bool):
        yield from run if filled else [""]


def _block_lines(block: Block) -> Iterator[str]:
    match block:
        case str():
            yield from wrapped(block, rest="  ")
        case Paragraph():
            yield from wrapped(block.text, " " * block.first, " " * block.rest)
        case Remark():
            first, *rest = wrapped(f"{block.verdict.upper():{_MARGIN}}{block.text}", rest=" " * _MARGIN)
            yield from (signalled(block.verdict.upper(), first), *rest)
        case Command():
            yield f"{block.lead} {block.command}"
        case Card():
            yield from [""] if block.summary else []
            verdict, title = block.verdict.upper(), printable(block.title)
            yield signalled(verdict, f"{verdict:<9} {title}") if verdict else title
            yield from wrapped(block.summary, "  ", "  ") if block.summary else []
            yield from (line for sentence in block.details for line in wrapped(sentence, "  - ", "    "))
        case Table():
            rows, left = text_rows(block)
            rows = _fitted(rows, left)
            for row, line in zip(rows, table(rows, left), strict=True):
                yield signalled(row[0], line) if isinstance(row[0], Badge) else line


def without_charts(blocks: Iterable[Block]) -> Iterator[Block]:
    """Yield the blocks, with each figure's table and note in its place."""
    for block in blocks:
        yield from filter(None, [block.table, block.note]) if isinstance(block, Figure) else [block]


def text_rows(shown: Table) -> tuple[list[list[str]], int]:
    """Return the heading, if any, and the rows as strings, and how many columns are flush left."""
    rows = [shown.columns, *shown.rows] if shown.columns else shown.rows
    columns = [list(_text_columns(cells)) for cells in zip(*rows, strict=True)]
    flat = [column for split in columns for column in split]
    return [list(row) for row in zip(*flat, strict=True)], sum(map(len, columns[: shown.labels]))


def _text_columns(cells: Sequence[Cell]) -> Iterator[list[str]]:
    """Yield a column's figures, and then its marks if it has any."""
    figures, marks = [], []
    for cell in cells:
        figure, *rest = (cell,) if isinstance(cell, str) else cell
        figures.append(figure)
        marks.append([line for line in rest if isinstance(line, Mark)])
    yield figures
    if any(marks):
        yield [" ".join(mark) for mark in marks]


def _fitted(rows: list[list[str]], left: int) -> list[list[str]]:
    """Return a table's rows. Where it is too wide, its widest column of text runs on in further rows."""
    if (excess := max(map(width, table(rows, left))) - WIDTH) <= 0:
        return rows
    widest, at = max((width(printable(cell)), at) for row in rows for at, cell in enumerate(row[:left]))
    longer: list[list[str]] = []
    for row in rows:
        first, *rest = wrapped(row[at], rest="  ", room=max(widest - excess, _NARROWEST_TEXT))
        longer.append([*row[:at], first, *row[at + 1 :]])
        longer += ([part if column == at else "" for column in range(len(row))] for part in rest)
    return longer
