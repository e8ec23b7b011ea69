"""A brief document as lines for a terminal."""

from collections.abc import Callable, Iterable, Iterator, Sequence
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
from tndpq.report.text.columns import table
from tndpq.report.text.terminal import WIDTH, signalled, width, wrapped
from tndpq.text import printable

_MARGIN = len("UNDECIDED  ")
_NARROWEST_TEXT = 16


def lines(document: Document) -> list[str]:
    """Return what `--verbose` prints."""
    blocks = [*document.opening]
    for section in document.sections:
        blocks += [*section.blocks, ""] if section.blocks else []
    blocks += [*document.closing, *filter(None, [document.conclusion])]
    return spaced(printable(line) for block in without_charts(blocks) for line in block_lines(block))


def spaced(lines: Iterable[str]) -> list[str]:
    """Return the lines with no blank one at either end, and never two together."""
    runs = ([*run] for filled, run in groupby(lines, bool) if filled)
    return [line for run in runs for line in ("", *run)][1:]


def block_lines(block: Block, wrap: Callable[[str, str, str], list[str]] = wrapped) -> Iterator[str]:
    match block:
        case str():
            yield from wrap(block, "", "  ")
        case Paragraph():
            yield from wrap(block.text, " " * block.first, " " * block.rest)
        case Remark():
            first, *rest = wrap(block.text, block.verdict.upper().ljust(_MARGIN), " " * _MARGIN)
            yield from (signalled(block.verdict.upper(), first), *rest)
        case Command():
            yield f"{block.lead} {block.command}"
        case Card():
            yield from [""] if block.summary else []
            verdict, title = block.verdict.upper(), printable(block.title)
            yield from [signalled(verdict, f"{verdict:<9} {title}")] if verdict else wrap(title, "", "")
            yield from wrap(block.summary, "  ", "  ") if block.summary else []
            yield from (line for sentence in block.details for line in wrap(sentence, "  - ", "    "))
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
