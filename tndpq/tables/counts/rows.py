"""Single rows, for querying a model."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from operator import or_
from typing import Any

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.tables.counts.scanning import Scan, Scanner
from tndpq.tables.counts.table import CountedTable
from tndpq.tables.counts.unsettled import unsettled_cells
from tndpq.tables.engines.raw import Grouped, Key


def kept_places(scan: Scan) -> list[int]:
    """Where in the source the rows that `where` keeps stand."""
    return list(compress(compress(range(len(scan.occurs)), scan.occurs), scan.kept))


def typed_frame(scanner: Scanner, scan: Scan, columns: Sequence[str]) -> tuple[Any, frozenset[str]]:
    """The rows that `where` keeps, as a pandas frame, and the columns that came with types of their own.

    Frames and Parquet keep their types. From text, numbers are numbers, and text is only trimmed.
    """
    import pandas

    places = kept_places(scan)
    series, own_types = {}, set()
    for name in columns:
        values = list(compress(scan.values[name], scan.kept))
        if name in scanner.names.lets:
            series[name] = _typed(values, [value.spelling for value in values])
            continue
        column = scanner.names.columns(name)[0]
        if (native := scanner.source.native(column)) is not None:
            series[name] = native.iloc[places].reset_index(drop=True)
            own_types.add(name)
        else:
            series[name] = _typed(values, list(compress(scan.texts[Key(column)], scan.kept)))
    return pandas.DataFrame(series, index=range(len(places))), frozenset(own_types)


def scan_rows(
    table: CountedTable, names: Sequence[str], with_unsettled: bool = False
) -> tuple[Scanner, Scan]:
    """With a cell for each row. `with_unsettled` keeps those too that `where` drops and cannot settle."""
    scanner, weight = table.scanner, table.spec.weight
    if scanner is None or table.probability_variable in names:
        raise TndpqError("data", f"{table.name} has counts or probabilities here, not single rows")
    table.bind(names)
    columns, lets = scanner.names.needed([*names, *scanner.filters])
    read = columns if weight is None else [*columns, weight]
    places = list(dict.fromkeys(place for name in read for place in scanner.names.columns(name))) or [0]
    texts = scanner.source.texts(places)
    if not all(any(cell.strip() for cell in row) for row in zip(*texts, strict=True)):
        # Which of these rows are empty shows only in the other columns.
        others = [place for place in range(len(scanner.source.header)) if place not in places]
        if others:
            places, texts = places + others, texts + scanner.source.texts(others)
    keys, grouped = [Key(place) for place in places], Grouped(texts, [1] * len(texts[0]))
    scan = scanner.interpret(keys, grouped, columns, lets, table.spec.wheres)
    if not any(scan.kept):
        advice = "loosen `where`" if scan.kept else ""
        raise TndpqError("no-rows", f"no rows of {table.name} are left to query the model on", advice)
    if with_unsettled and (unsettled := unsettled_cells(scanner, scan)):
        scan = replace(scan, kept=list(map(or_, scan.kept, unsettled.dropped)))
    return scanner, scan


def _typed(values: list[Value], texts: list[str]) -> Any:
    import pandas

    present = {value for value in set(values) if value}
    numbers = {value: value.number for value in present if value.number is not None}
    typed: dict[Value, object]
    if len(numbers) == len(present):
        whole = all(n.adjusted() < 18 and n == n.to_integral_value() for n in numbers.values())
        # To a model that makes text of its numbers, 1.0 is not 1. So they are floats where pandas has floats.
        whole = whole and not any(
            text.rstrip().rstrip("0").endswith(".") for text in set(texts) if text != "."
        )
        typed = {value: int(n) if whole else float(n) for value, n in numbers.items()}
    elif {Value(value.spelling) for value in present} <= {"true", "false"}:
        typed = {value: Value(value.spelling) == "true" for value in present}
    else:
        pairs = zip(values, texts, strict=True)
        return pandas.Series([text.strip() if value else float("nan") for value, text in pairs])
    return pandas.Series([typed.get(value, float("nan")) for value in values])
