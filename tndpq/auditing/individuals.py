"""Whether a file that an audit writes holds individuals' rows. Each answer is the reason, or empty.

Counts do if a line is one person's, if there are under 5 rows to a line on average, or if a column of 10 or
more values all but tells the line; of a weighted table, also if they have fractions or over 200 lines. A
certificate or a page does if it is about one person, or shows twins from a table.
"""

import csv
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from pathlib import PurePath

from tndpq.auditing.estimates import RateEstimate
from tndpq.auditing.rates import Rate
from tndpq.auditing.results import Finding, TwinPair
from tndpq.serialisation import LazyList
from tndpq.table_spec import TableSpec

_FEW = 5
"""Counts that average fewer people to a line are little but the rows."""
_MANY_LINES = 200
"""Whole weights may be a survey's, under which one person's line has a large count."""
_MANY_VALUES = 10
"""A column with so many values, and under two lines to each, may name people who have several rows."""
_NOBODYS = (".tndpq", ".model.json", ".splits")


class _Text(str):
    individuals: str


class _Bytes(bytes):
    individuals: str


def holding(content: str | bytes, individuals: str) -> str | bytes:
    """Return a file's content, marked with the way in which it holds individuals' rows, if it does."""
    marked = _Text(content) if isinstance(content, str) else _Bytes(content)
    marked.individuals = individuals
    return marked


def in_file(path: PurePath, content: str | bytes) -> str:
    """Return the content's mark. With none, anything but a proof or a model is taken to hold rows."""
    if isinstance(content, _Text | _Bytes):
        return content.individuals
    return "" if path.name.endswith(_NOBODYS) else "its lines may be about individuals"


def in_counts(counts: bytes, spec: TableSpec, weighted: bool) -> str:
    """Return how fine the counts are that `write_counts` gave, of a table that may be `weighted`."""
    columns = 2 if spec.slice_weight else 1
    lines = counts.splitlines()[1:]
    cells = [line.rsplit(b",", columns)[-columns:] for line in lines]
    if not all(cell.isdigit() for own in cells for cell in own):
        return "its weights do not count people, so a line may be one person's"
    weights = [max(map(int, own)) for own in cells]
    if lone := weights.count(1):
        return f"one person is alone on {lone:,} of its {len(lines):,} lines"
    if weighted and len(lines) > _MANY_LINES:
        return f"any of its {len(lines):,} lines may be one weighted row"
    if sum(weights) < _FEW * len(lines):
        return f"its {len(lines):,} lines count only {sum(weights):,} rows"
    rows = [line[:-columns] for line in csv.reader(map(bytes.decode, lines))]
    values = max(map(len, map(set, zip(*rows, strict=True))), default=0)
    if values >= _MANY_VALUES and len(lines) < 2 * values and len(rows[0]) > 2:
        return f"one column has {values:,} values on its {len(lines):,} lines, so each may be one person's"
    return ""


def on_page(*shown: object) -> str:
    """Return what a page shows of individuals, given its result and its document."""
    twins = alike = lone = False
    for part in _parts(shown):
        if isinstance(part, TwinPair):
            twins |= part.higher.real or part.lower.real
        elif isinstance(part, Finding):  # Twins that cite no row still take their inputs from the table.
            alike |= bool(part.individuals and (part.worst or part.cells))
        elif getattr(part, "holds_a_row", False):
            twins = True
        elif isinstance(part, Rate | RateEstimate):
            lone |= part.n == 1
    if twins:
        return "example twins, with a row's inputs"
    if alike:
        return "example twins, whose inputs may be a row's"
    return "rates of groups of one person" if lone else ""


def _parts(whole: object) -> Iterator[object]:
    """Yield every dataclass within it. A pair of twins is yielded whole, since its rates count nobody."""
    waiting, seen = [whole], dict[int, object]()
    while waiting:
        if id(part := waiting.pop()) in seen:
            continue
        seen[id(part)] = part
        if is_dataclass(part):
            yield part
            if not isinstance(part, TwinPair | Rate):
                waiting += (getattr(part, field.name) for field in fields(part))
        elif isinstance(part, Mapping):
            waiting += part.values()
        elif isinstance(part, list | tuple | LazyList):
            waiting += part
