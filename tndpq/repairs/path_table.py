"""The proving rows as a table, with a column for each classifier of the path."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas

from tndpq import limits
from tndpq.models.decisions import with_columns
from tndpq.observational.study.sides import FALSE, TRUE
from tndpq.repairs.samples import Sample
from tndpq.table_spec import Comparison, Where, columns_read, source_columns
from tndpq.tables import CountedTable, open_table
from tndpq.tables.counts.arrays import Mask
from tndpq.tables.counts.names import folded
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.engines.raw import Key
from tndpq.text import unused


def path_table(
    proving: Sample, fitting: Sample | None, decisions: Mapping[int, Mask]
) -> tuple[CountedTable, tuple[str, ...]]:
    """Return the table, and each step's column. `fitting` are rows of the same source, which it leaves out.

    It keeps the source's other columns and rows, so that every guard of an audit sees them.
    """
    scanner, spec = proving.scanner, proving.study.table.spec
    taken = set(map(folded, proving.study.table.variables))
    everywhere = np.arange(len(_texts(scanner, scanner.names.needed(list(proving.values))[0][0])))
    places = proving.in_source[proving.rows]

    def free(name: str) -> str:
        return unused(name, lambda own: folded(own) in taken)

    def column(at: Any, truths: Mask | bool, elsewhere: int = 0) -> Any:
        codes = np.full(len(everywhere), elsewhere, np.int8)
        codes[at] = 1 + np.asarray(truths)
        return pandas.Categorical.from_codes(codes, ["", FALSE.spelling, TRUE.spelling])

    columns = {free(f"step_{step}"): column(places, favoured) for step, favoured in decisions.items()}
    path = tuple(columns)
    ranges = {name: own for name, own in spec.ranges.items() if name != proving.study.request.target.variable}
    spec = replace(spec, target=path[0], ranges=ranges, sha256=None, events=(), by=None)
    asked = [
        *proving.study.request.given,
        *(name for own in spec.wheres for name in columns_read(own.condition)),
    ]
    read = {column for name in asked for column in source_columns(spec, name)}
    if proving.score and proving.score not in {*read, *(let.name for let in spec.lets)}:
        # A score that tells the group, and that people share, would be taken for a repeated id.
        columns[proving.score] = column(places[:0], True)
    if fitting and spec.weight and not spec.unit:
        weights = _texts(scanner, spec.weight)
        weights[fitting.in_source[fitting.rows]] = "0"
        weights[places] = proving.weights.astype(np.int64).astype(str)
        # They keep their name where they can, since it may tell that they are a survey's.
        behind = {column for name in proving.values for column in source_columns(spec, name)}
        weight = free("proving_rows") if spec.weight in {*read, *behind} else spec.weight
        columns[weight], spec = weights, replace(spec, weight=weight)
    elif fitting:
        columns[free("fitted_on")] = column(fitting.in_source[fitting.rows], True, elsewhere=1)
        spec = replace(spec, wheres=(*spec.wheres, Where(Comparison(free("fitted_on"), "=", FALSE))))
    raw = with_columns(scanner, everywhere, columns, "the path's decisions")
    raw.reservations = scanner.source.reservations
    return open_table(raw, spec), path


def _texts(scanner: Scanner, name: str) -> Any:
    """Return a column's text in every row of the source, which a sample has already held."""
    (column,) = scanner.source.arrays([Key(scanner.names.columns(name)[0])], limits.ARRAY_ROWS)
    return np.array(column.texts, object)[column.codes]
