"""Fetching columns that may not be in use, and so need not be readable."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from tndpq.errors import TndpqError
from tndpq.tables.engines.raw import Key, RawColumn, RawTable, SampledRows
from tndpq.tables.read.bad_cells import bad_cell

T = TypeVar("T")


def by_column(fetch: Callable[[Sequence[int]], list[T]], columns: Sequence[int]) -> dict[int, T | TndpqError]:
    """Return what `fetch` gives for each column, or else the error that it meets alone."""
    try:
        return dict(zip(columns, fetch(columns), strict=True))
    except TndpqError:
        fetched: dict[int, T | TndpqError] = {}
        for column in columns:
            try:
                (fetched[column],) = fetch([column])
            except TndpqError as problem:
                fetched[column] = problem
        return fetched


def _first_read(fetched: Iterable[T | TndpqError]) -> T:
    """Return the first that is no error. If there is none, the fault is not a column's."""
    first = min(fetched, key=lambda own: isinstance(own, TndpqError))
    if isinstance(first, TndpqError):
        raise first
    return first


def sampled_by_column(sample: Callable[[Sequence[int]], SampledRows], width: int) -> SampledRows:
    """Return a sample of every column, which is blank in those that cannot be read."""

    def fetch(columns: Sequence[int]) -> list[tuple[list[str], int]]:
        texts, among = sample(columns)
        return [(cells, among) for cells in texts]

    fetched = by_column(fetch, range(width)).values()
    cells, among = _first_read(fetched)
    return SampledRows([own[0] if isinstance(own, tuple) else [""] * len(cells) for own in fetched], among)


def any_arrays(source: RawTable, columns: Sequence[int], most: int) -> list[RawColumn]:
    """Return these columns row by row. One that cannot be read has only a `bad_cell`."""
    fetched = by_column(lambda some: source.arrays([*map(Key, some)], most), columns).values()
    rows = np.zeros(len(_first_read(fetched).codes), np.int8)
    return [
        own if isinstance(own, RawColumn) else RawColumn([bad_cell(own.code, own.diagnostic.message)], rows)
        for own in fetched
    ]
