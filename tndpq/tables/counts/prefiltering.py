"""Has the engine filter the rows first, if all of them make too many cells."""

from collections.abc import Sequence

from tndpq.tables.counts.arrays import Mask
from tndpq.tables.counts.columns import Column, distinct_rows
from tndpq.tables.counts.scanning import Scan, Scanner
from tndpq.tables.engines.raw import Box, TooManyCells

_MOST_BOXES = 50


def filtered_scans(scanner: Scanner, wanted: Sequence[str], with_unsettled: bool) -> tuple[Scan, Scan]:
    """Return a scan of the filters in all rows, and one of `wanted` in at least the rows kept, if any is."""
    whole = scanner.grouped(())
    if whole.kept.all():
        raise TooManyCells
    if not whole.kept.any():
        return whole, whole
    unsettled = scanner.unsettled(whole) if with_unsettled else None
    chosen = whole.kept | unsettled.dropped if unsettled else whole.kept
    return whole, scanner.grouped(wanted, within=_boxes(scanner, whole, chosen))


def _boxes(scanner: Scanner, scan: Scan, chosen: Mask) -> tuple[Box, ...]:
    """Return the chosen rows as a few products of sets of texts, for the engine to filter by."""
    columns, _ = scanner.names.needed(scanner.filters)
    read = {place for name in columns for place in scanner.names.columns(name)}
    keys = [key for key in scan.raw if key.column in read]
    texts, _ = distinct_rows(
        {key: Column.of(scan.raw[key].texts, scan.raw[key].codes[chosen]) for key in keys}
    )
    cells = list(zip(*texts.values(), strict=True))
    boxes = [tuple(frozenset([text]) for text in cell) for cell in cells]
    for n in range(len(keys)):
        merged: dict[tuple[frozenset[str], ...], set[str]] = {}
        for box in boxes:
            merged.setdefault(box[:n] + box[n + 1 :], set()).update(box[n])
        boxes = [(*rest[:n], frozenset(texts), *rest[n:]) for rest, texts in merged.items()]
    if len(boxes) > _MOST_BOXES:
        boxes = [tuple(map(frozenset, zip(*cells, strict=True)))]
    return tuple(dict(zip(keys, box, strict=True)) for box in boxes)
