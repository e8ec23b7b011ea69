"""A table that is given by the counts of its cells, as `observed` lines give one."""

from collections.abc import Mapping, Sequence, Set
from typing import NoReturn, cast

from tndpq.kernel.context import Context, Names
from tndpq.kernel.reasons import NoTable
from tndpq.kernel.trusted import Cell, CellWeights, StratifiedCounts, Unsettled, Weight
from tndpq.kernel.values import Key, Value
from tndpq.tables.counts.counts import Counts
from tndpq.tables.counts.strata import ArrayStrata


class ContingencyTable:
    """The kernel's `Table`. No file was read, so no row was left out and no spelling was merged."""

    outputs = frozenset[str]()
    memberships: Set[str] = frozenset()
    probability_variable = undrawn = sliced_by = None
    probability_values = reservations = ()

    def __init__(self, variables: Names, cells: CellWeights) -> None:
        self._variables, self._cells = variables, cells

    def has(self, variable: str) -> bool:
        return variable in self._variables

    def found(self, variable: str) -> Set[Value]:
        return {cast(Value, value) for (value,) in self.count([variable])}

    def count(self, variables: Sequence[str]) -> CellWeights:
        places = [self._variables.index(name) for name in variables]
        counts = dict[tuple[Cell, ...], Weight]()
        for cell, weight in self._cells.items():
            key = tuple(cell[place] for place in places)
            counts[key] = counts.get(key, 0) + weight
        return counts

    def stratified(
        self, cells: CellWeights, given: Names, groups: Names, among: Context, about: Names
    ) -> StratifiedCounts:
        start = len(given) + len(groups)
        admitted = {cell: weight for cell, weight in cells.items() if among.admits(cell[start:])}
        counts = Counts.of((*given, *groups, *among.variables, *about), admitted)
        return cast(StratifiedCounts, ArrayStrata(counts, given, groups, about))

    def dependence_warnings(self, groups: Names, about: Names, held: Names) -> tuple[()]:
        return ()

    def unanswered(self, variables: Sequence[str]) -> Mapping[Key, Weight]:
        return {}

    def unsettled(self, variables: Sequence[str]) -> Unsettled:
        return Unsettled({}, {})

    def as_written(self, variable: str) -> None:
        return None

    def sample(self, variables: Sequence[str], controls: Sequence[str]) -> NoReturn:
        """Refuse: a fit needs rows."""
        raise NoTable()
