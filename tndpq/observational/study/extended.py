"""A counted table with further `let`s, which are chosen only once its values are known."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Value
from tndpq.recipe import Bins, Condition, Let, Recipe
from tndpq.tables import CountedTable
from tndpq.tables.counts import conditions, counting
from tndpq.tables.counts.names import Names, folded
from tndpq.text import unused


class CountedColumns:
    """The counts of some variables, by column. A `let` is worked out on them as `check` would on rows."""

    def __init__(self, table: CountedTable, variables: list[str]) -> None:
        self.table = table
        self.lets: list[Let] = []
        self._hold(variables, table.count(variables))

    def _hold(self, variables: list[str], counts: Mapping[Any, Weight]) -> None:
        columns = zip(*counts, strict=True)
        self.columns: dict[str, list[Value]] = dict(zip(variables, map(list, columns), strict=True))
        self.weights: list[Weight] = list(counts.values())

    def let(self, name: str, definition: Condition | Bins) -> str:
        """Define a variable under this name, or under a longer one if that is taken."""
        taken = set(map(folded, (*self.table.variables, *self.columns)))
        name = unused(name, lambda free: folded(free) in taken)
        self.lets.append(Let(name, definition))
        self.columns[name] = conditions.derive(self.lets[-1], self.columns)
        return name

    def merge(self, variable: str, stand_ins: dict[Value, Value]) -> None:
        """Replace a variable's values by fewer. From now on only `let`s may read it."""
        self.columns[variable] = [stand_ins.get(value, value) for value in self.columns[variable]]
        self._hold(list(self.columns), self.counts(list(self.columns)))

    def counts(self, variables: list[str]) -> counting.Counts:
        return counting.add_up(zip(*(self.columns[name] for name in variables), strict=True), self.weights)


class ExtendedTable(CountedTable):
    """Stands for the same rows as the table of `cells`. Its recipe has the new `let`s and `target`."""

    def __init__(self, cells: CountedColumns, target: str, without: str | None = None) -> None:
        self._base = base = cells.table
        variables = [name for name in cells.columns if name != without]
        names = Names(variables, Recipe(), base.name)
        names.chance = base.chance_variable
        recipe = replace(base.recipe, target=target, lets=(*base.recipe.lets, *cells.lets))
        super().__init__(base.name, recipe, names, None)
        self.path = base.path
        self.hold(variables, cells.counts(variables), base.rows, base.notes)

    @property
    def sha256(self) -> str | None:
        return self._base.sha256

    @property
    def pins(self) -> dict[str, str]:
        return self._base.pins
