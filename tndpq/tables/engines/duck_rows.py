"""A file's columns row by row: for a continuous column, `unit`, the adjusted test or a model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tndpq.tables.engines.duck import Duck, Unreadable
from tndpq.tables.engines.raw import AS_NUMBER, LARGEST_EXACT, Key, RawColumn, TooManyRows
from tndpq.tables.engines.reductions import plain_number
from tndpq.tables.engines.sql import NUMERIC, as_text

_HASH_TYPES = {16: "USMALLINT", 32: "UINTEGER", 64: "UBIGINT"}


def arrays(duck: Duck, keys: Sequence[Key], most: int) -> list[RawColumn]:
    """Return what `RawTable.arrays` does."""
    duck.allow(400, spilling=True)
    try:
        if set(duck.types) == {"VARCHAR"}:  # A text file is parsed once.
            rows = _listing(duck, dict(enumerate(keys)))
            duck.run(f"CREATE TEMP TABLE held AS FROM {rows} LIMIT {most + 1}")
            sources = ["held"] * len(keys)
        else:
            sources = [_listing(duck, {n: key}) for n, key in enumerate(keys)]
        if duck.run(f"SELECT count(*) FROM {sources[0]}")[0][0] > most:
            raise TooManyRows
        return [_encoded(duck, sources[n], n, key) for n, key in enumerate(keys)]
    finally:
        duck.run("DROP TABLE IF EXISTS held")
        duck.allow(0)


def _listing(duck: Duck, keys: Mapping[int, Key]) -> str:
    """Return the relation with each key's cell as t0, t1, …, or else its number as x0, x1, …"""
    # With `*`, DuckDB would convert the statistics of every column, and may fail on one that is not used.
    parsed, columns = list({f"c{key.column}": None for key in keys.values()}), []
    for n, key in keys.items():
        if number := _row_number(key, duck.types[key.column]):
            parsed.append(f"{number} AS number{n}")
            text = _needs_text(key, f"number{n}")
            columns.append(f"CASE WHEN {text} THEN 'nan'::DOUBLE ELSE number{n} END AS x{n}")
        cell = f"c{key.column}"
        if duck.types[key.column].endswith("]") or duck.types[key.column].startswith(("STRUCT", "MAP")):
            cell = f"CAST({cell} AS VARCHAR)"  # An empty list has the hash of a null.
        columns.append(f"CASE WHEN {text} THEN {cell} END AS t{n}" if number else f"{cell} AS t{n}")
    return f"(SELECT {', '.join(columns)} FROM (SELECT {', '.join(parsed)} FROM {duck.relation}))"


def _encoded(duck: Duck, rows: str, column: int, key: Key) -> RawColumn:
    """Fetch the distinct texts, and for each row as much of its cell's hash as tells them apart.

    That is several times quicker than a join, and as exact.
    """
    cell, kind, numbers = f"t{column}", duck.types[key.column], None
    if _row_number(key, kind):
        (numbers,) = duck.numpy(f"SELECT x{column} FROM {rows}")
        if not (is_text := np.isnan(numbers)).any():
            return RawColumn([], np.full(len(numbers), AS_NUMBER, np.int8), numbers)
        rows = f"(FROM {rows} WHERE isnan(x{column}))"
    texts, hashes = duck.numpy(
        f"SELECT {as_text(cell, kind)}, hash({cell}) FROM (SELECT DISTINCT {cell} FROM {rows})"
    )
    for bits, short in _HASH_TYPES.items():
        if len(known := np.unique(tails := hashes.astype(f"uint{bits}"))) == len(hashes):
            (own,) = duck.numpy(f"SELECT (hash({cell}) & {2**bits - 1}::UBIGINT)::{short} FROM {rows}")
            break
    else:
        raise Unreadable("two different cells have one hash")
    # Equal cells have equal texts, but different ones may too, as a null and an empty text do.
    distinct, places, _ = RawColumn.of(texts[tails.argsort()].tolist())
    # A table of every short hash is quicker than a search.
    codes = _codes(np.arange(2**bits), known, places)[own] if bits == 16 else _codes(own, known, places)
    if (codes < 0).any():
        raise Unreadable("its cells changed between two readings")
    if numbers is None:
        return RawColumn(distinct, codes)
    every = np.full(len(numbers), AS_NUMBER, codes.dtype)
    every[is_text] = codes
    return RawColumn(distinct, every, numbers)


def _codes(hashes: Any, known: Any, places: Any) -> Any:
    """Return the place of each hash, or -1 if it is not among those `known`, which are in order."""
    which = known.searchsorted(hashes)
    return np.where(known.take(which, mode="clip") == hashes, places.take(which, mode="clip"), -1)


def _row_number(key: Key, kind: str) -> str | None:
    """Return the SQL of a cell's float, which is null where its text is needed. None if it always is."""
    if key.numbers is None or not (kind == "VARCHAR" or NUMERIC.fullmatch(kind)):
        return None
    return _exact_number(key, kind) if key.numbers == "exact" else _number_as_written(key, kind)


def _needs_text(key: Key, number: str) -> str:
    """Return the condition under which a row's number does not stand for its cell."""
    tests = [f"{number} BETWEEN '{low!r}'::DOUBLE AND '{high!r}'::DOUBLE" for low, high in key.bands()]
    if key.numbers == "exact":  # A zero may have a sign.
        tests += [f"{number} = 0", f"abs({number}) >= {LARGEST_EXACT}"]
    return " OR ".join([f"{number} IS NULL", *tests])


def _number_as_written(key: Key, kind: str) -> str:
    """Return the cell as a float. One of single precision means what it is written as."""
    cell, number = f"c{key.column}", plain_number(key, kind)
    if kind == "DOUBLE":
        return number
    return number.replace(f"CAST({cell} AS", f"CAST(CAST({cell} AS VARCHAR) AS")


def _exact_number(key: Key, kind: str) -> str:
    """Return the cell as a float if that is exact, and else null. A float holds any 15 digits."""
    if kind in ("FLOAT", "DOUBLE"):
        return _number_as_written(key, kind)
    text = f"CAST(c{key.column} AS VARCHAR)"
    number = f"TRY_CAST({text} AS DOUBLE)"
    if kind != "VARCHAR":
        usual = f"length(ltrim({text}, '-0.')) <= 15"
    elif key.padded == 0:
        shortest = f"CAST({number} AS VARCHAR) IN ({text}, {text} || '.0')"
        usual = f"isfinite({number}) AND NOT ends_with({text}, '.0') AND {shortest}"
    elif key.padded == 1:
        usual = f"isfinite({number}) AND CAST({number} AS VARCHAR) = {text}"
    else:
        whole = f"-?(0|[1-9][0-9]{{0,{max(14 - key.padded, 0)}}})"
        usual = f"regexp_full_match({text}, '{whole}[.][0-9]{{{key.padded}}}')"
        if key.padded > 14:
            usual += f" AND CAST({number} AS VARCHAR) = rtrim({text}, '0')"
    return f"CASE WHEN {usual} THEN {number} END"
