"""A grouping as DuckDB's SQL."""

from collections.abc import Sequence
from typing import NamedTuple

from tndpq.tables.engines.raw import AS_IT_IS, Query
from tndpq.tables.engines.sql import as_text


class Grouping(NamedTuple):
    """`SELECT keys, amount rows GROUP BY ALL` makes the cells, and `texts` reads their keys."""

    keys: list[str]
    amount: str
    rows: str
    texts: list[str]


def grouping(query: Query, relation: str, types: Sequence[str], repetitive: bool) -> Grouping:
    """Return the SQL of a query. A `repetitive` table is grouped first, to parse each number once."""
    if query.weight or query.within or any(key.cuts or key.clock for key in query.keys):
        from tndpq.tables.engines import reductions
    asked = query.asked
    columns = [f"c{key.column}" for key in asked]
    times = "count(*)" if repetitive else "1"
    if clocks := {key.column for key in asked if key.clock}:
        relation = reductions.shortened(relation, asked, types)
        types = ["VARCHAR" if column in clocks else kind for column, kind in enumerate(types)]
    relation = reductions.filtered(relation, query.within, types) if query.within else relation
    rows = f"SELECT {', '.join([*columns, times])} AS times FROM {relation}"
    if repetitive:
        rows += " GROUP BY ALL"
    numbers, slots, keys, texts = ["*"], ["*"], [], []
    amount = "sum(times)" if repetitive else "count(*)"
    for key, cell in zip(asked, columns, strict=True):
        kind, slot = types[key.column], f"slot{key.column}"
        if key is query.weight:
            case, stand_ins, share = reductions.summed(key, kind, query.fractions)
            amount = f"sum({share}{' * times::HUGEINT' * repetitive})"
        elif key.cuts and reductions.reducible(key, kind):
            numbers.append(f"{reductions.plain_number(key, kind)} AS number{key.column}")
            case, stand_ins = reductions.reduced(key, kind), key.stand_ins(kind == "FLOAT")
        else:
            keys.append(cell)
            texts.append(as_text(cell, kind))
            continue
        slots.append(f"CAST({case} AS SMALLINT) AS {slot}")
        keys += [slot, f"CASE WHEN {slot} = {AS_IT_IS} THEN {cell} END AS {cell}"]
        texts.append(reductions.text_or_stand_in(as_text(cell, kind), slot, stand_ins))
    rows = f"FROM (SELECT {', '.join(slots)} FROM (SELECT {', '.join(numbers)} FROM ({rows})))"
    return Grouping(keys, amount, rows, texts)
