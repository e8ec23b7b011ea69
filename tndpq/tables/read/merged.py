"""A sheet's merged cells. A reader gives the value to the first cell of each, and leaves the rest empty."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree
from zipfile import ZipFile

from tndpq.tables.read.formulas import found_in
from tndpq.tables.read.layout import Record, filled

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Merge(NamedTuple):
    """A merged cell's first and last lines, from 1, and its first column, from 0."""

    line: int
    last: int
    column: int


def merges_in_ods(path: str, sheet: str) -> Iterator[Merge]:
    """Yield the merged cells of an OpenDocument sheet, which calamine does not read."""
    with ZipFile(path) as archive:
        if not found_in(archive, "content.xml", [b"-spanned="]):
            return
        name, line = None, 1
        for event, element in ElementTree.iterparse(archive.open("content.xml"), ("start", "end")):
            if element.tag == f"{_TABLE}table" and event == "start":
                name, line = element.get(f"{_TABLE}name"), 1
            elif element.tag == f"{_TABLE}table-row" and event == "end":
                column = 0
                for cell in element if name == sheet else ():
                    rows, repeated = _count(cell, "rows-spanned"), _count(cell, "columns-repeated")
                    if rows > 1 or _count(cell, "columns-spanned") > 1:
                        yield from (Merge(line, line + rows - 1, column + n) for n in range(repeated))
                    column += repeated
                line += _count(element, "rows-repeated")
                element.clear()


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def filled_down(records: Iterable[Record], merges: Sequence[Merge]) -> Iterator[Record]:
    """Yield each row with the values of the cells that reach down into it. An empty row stays empty."""
    starting: dict[int, list[Merge]] = {}
    for merge in merges:
        starting.setdefault(merge.line, []).append(merge)
    reaching: list[tuple[Merge, str]] = []
    for line, cells in records:
        reaching = [(merge, text) for merge, text in reaching if line <= merge.last]
        if reaching and filled(cells):
            cells = list(cells)
            for merge, text in reaching:
                cells[merge.column] = text
        reaching += [
            (merge, cells[merge.column]) for merge in starting.get(line, ()) if 0 <= merge.column < len(cells)
        ]
        yield Record(line, cells)
