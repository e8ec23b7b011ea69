"""A table's cells, nested by stratum, group and outcome."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from tndpq.kernel.evidence import Scope
from tndpq.kernel.trusted import Cell, CellWeights, Sifted, SummedProbabilities, Table, Weight
from tndpq.kernel.values import Key

Cells = Mapping[Key, Mapping[Any, Weight]]
"""For each group, the weight of each outcome."""
_Stratum = dict[Any, dict[Cell | tuple[Cell, ...], Weight]]
_SHARED_CELLS, _MOST_SHARED = 4, 50_000
"""Strata of up to so many cells share their counts, of which so many are kept."""


def variables_of(scope: Scope) -> tuple[str, ...]:
    """In the order in which they are counted."""
    return (*scope.given, *scope.groups, *scope.among.variables, *scope.about)


def nested(scope: Scope, table: Table) -> Mapping[Key, Cells]:
    """Every stratum that has a row among those of the scope."""
    groups, about, given, among = scope
    variables = variables_of(scope)
    if about == (table.probability_variable,) and (summed := table.summed(variables[:-1])) is not None:
        return _joined(scope, summed)
    if not among and len(about) == 1 and (grid := table.grid(given, groups, *about)):
        return grid
    if given and (sifted := table.sifted(given, groups, among, about)) is not None:
        sparse = SparseStrata(scope, table, sifted)
        return sparse if len(sparse.listed) < len(sparse) else sparse.listed
    return _added(scope, table.count(variables))


class SparseStrata(Mapping[Key, Cells]):
    """All the strata, though few are at hand. Each that is not `listed` holds one group.

    None can be overlooked: one that is asked for is fetched, and to go through them fetches them all.
    """

    def __init__(self, scope: Scope, table: Table, sifted: Sifted) -> None:
        self._scope, self._table, self._sifted = scope, table, sifted
        self.listed: Mapping[Key, Cells] = _added(scope, sifted.listed)
        self._fetched: dict[Key, Cells] = dict(self.listed)

    @cached_property
    def merged(self) -> Cells:
        """The rows of all the strata, as if they were one."""
        return nested(self._scope._replace(given=()), self._table)[()]

    def __len__(self) -> int:
        return self._sifted.strata

    def __getitem__(self, key: Key) -> Cells:
        if (known := self._fetched.get(key)) is not None:
            return known
        if len(self._fetched) < len(self):
            self._fetched.update(_added(self._scope, self._sifted.cells_of(key)))
        return self._fetched[key]

    def __iter__(self) -> Iterator[Key]:
        return iter(self._every)

    @cached_property
    def _every(self) -> Mapping[Key, Cells]:
        every: Mapping[Key, Cells] = _added(self._scope, self._table.count(variables_of(self._scope)))
        self._fetched = dict(every)
        return every


def _joined(
    scope: Scope, summed: Mapping[Key, SummedProbabilities]
) -> dict[Key, dict[Key, SummedProbabilities]]:
    group_at, among_at = len(scope.given), len(scope.given) + len(scope.groups)
    parts: dict[tuple[Key, Key], list[SummedProbabilities]] = {}
    for key in summed:
        if scope.among.admits(key[among_at:]):
            parts.setdefault((key[:group_at], key[group_at:among_at]), []).append(summed[key])
    joined: dict[Key, dict[Key, SummedProbabilities]] = {}
    for (key, group), (first, *others) in parts.items():
        joined.setdefault(key, {})[group] = first.joined(others)
    return joined


def _added(scope: Scope, counts: CellWeights) -> dict[Any, _Stratum]:
    groups, about, given, among = scope
    group_at, among_at = len(given), len(given) + len(groups)
    about_at = among_at + len(among)

    def add(stratum: _Stratum, cell: tuple[Cell, ...], weight: Weight) -> _Stratum:
        outcomes = stratum.setdefault(cell[group_at:among_at], {})
        outcome = cell[about_at] if len(about) == 1 else cell[about_at:]
        outcomes[outcome] = outcomes.get(outcome, 0) + weight
        return stratum

    # Given a continuous variable, most strata have few cells. Those that are alike share their counts.
    strata: dict[Any, _Stratum] = {}
    empty: _Stratum = {}
    grown: dict[tuple[int, tuple[Cell, ...], Weight], _Stratum] = {}
    shared = {id(empty): 0}  # With how many cells each has.
    for cell, weight in counts.items():
        if among and not among.admits(cell[among_at:]):
            continue
        stratum = strata.get(key := cell[:group_at], empty)
        if (cells := shared.get(id(stratum))) is None:
            add(stratum, cell, weight)
        elif (known := grown.get(step := (id(stratum), cell[group_at:], weight))) is not None:
            strata[key] = known
        else:
            strata[key] = own = add({group: {**held} for group, held in stratum.items()}, cell, weight)
            if cells < _SHARED_CELLS and len(grown) < _MOST_SHARED:
                grown[step], shared[id(own)] = own, cells + 1
    return strata
