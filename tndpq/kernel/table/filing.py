"""Finds the cells of one slice without reading those of all the others."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from tndpq.kernel.context import Context, Names
from tndpq.kernel.trusted import Cell, CellWeights, Table, Weight
from tndpq.kernel.values import Value

_MANY = 8
"""Up to so many values of a variable, reading every cell is as quick."""
_KEPT = 2_000_000
"""The most cells that stay filed."""


class _Narrowed:
    """A table whose count of `variables` has only some cells, which are found when it is asked for."""

    def __init__(self, table: Table, variables: Names, cells: Callable[[], CellWeights]) -> None:
        self._table, self._variables, self._cells = table, variables, cells

    def count(self, variables: Sequence[str]) -> CellWeights:
        return self._cells() if tuple(variables) == self._variables else self._table.count(variables)

    def __getattr__(self, name: str) -> object:
        return getattr(object.__getattribute__(self, "_table"), name)


class Filing:
    def __init__(self, table: Table) -> None:
        self._table, self._size = table, 0
        self._filed: dict[tuple[Names, str], dict[Cell, dict[tuple[Cell, ...], Weight]]] = {}

    def to(self, among: Context, variables: Names) -> Table:
        """A table whose count of these variables keeps, in their order, at least the cells `among` admits."""
        for name, values in among:
            if values.single is not None and len(self._table.count((name,))) > _MANY:
                cells = partial(self._cells, variables, name, values.single)
                return cast(Table, _Narrowed(self._table, variables, cells))
        return self._table

    def _cells(self, variables: Names, name: str, value: Value) -> CellWeights:
        if (variables, name) not in self._filed:
            counts, at = self._table.count(variables), variables.index(name)
            if self._size + len(counts) > _KEPT:
                self._filed, self._size = {}, 0
            filed: dict[Cell, dict[tuple[Cell, ...], Weight]] = {}
            for cell, weight in counts.items():
                filed.setdefault(cell[at], {})[cell] = weight
            self._filed[variables, name] = filed
            self._size += len(counts)
        return self._filed[variables, name].get(value, {})
