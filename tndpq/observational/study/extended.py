"""A counted table with further `let`s, which are chosen only once its values are known."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from tndpq.kernel.adjustment import Sample
from tndpq.kernel.reservations import DependentRows, Reservation
from tndpq.kernel.trusted import Unsettled, Weight
from tndpq.kernel.values import Key, Value
from tndpq.table_spec import Bins, Condition, Let, TableSpec, columns_read, following
from tndpq.tables import CountedTable
from tndpq.tables.counts import conditions, counting
from tndpq.tables.counts.names import Names, folded
from tndpq.tables.counts.spellings import plain_name, written_columns
from tndpq.tables.opening import table_over
from tndpq.text import unused

if TYPE_CHECKING:
    from tndpq.tables.counts.piles.pile import PiledCounts

MOST_SCORE_STRATA = 1_000
"""Sufficiency compares people of equal score, or of equal band if the score has more values than this."""
STEP_PARTS = 100
"""A score of many values has its steps at the quantiles of so many parts."""


def _derived(variables: list[str], counts: Mapping[Any, Weight], lets: list[Let]) -> dict[str, list[Value]]:
    columns: dict[str, list[Value]] = dict(zip(variables, map(list, zip(*counts, strict=True)), strict=True))
    for let in lets:
        columns[let.name] = conditions.derive(let, columns)
    return columns


class CountedColumns:
    """The counts of some variables, by column. A `let` is worked out on them as `check` would on rows."""

    def __init__(self, table: CountedTable, variables: list[str], score: str | None = None) -> None:
        """A `score` of many values may be thinned. It must then be merged into its bands.

        Nothing here looks at a probability, so a whole pile of them may stand in one cell.
        """
        self.table = table
        self.lets: list[Let] = []
        self._piled: PiledCounts | None = None
        table.use(variables, score)
        counts, thin = table.count(variables), None
        if isinstance(counts, counting.Folded):
            from tndpq.tables.counts.piles import pile, thinning

            if isinstance(counts, pile.PiledCounts) and counts.at is not None:
                self._piled, counts = counts, counts.by_pile()
            elif score is not None:
                thin = thinning.thinned(counts, variables.index(score), STEP_PARTS, MOST_SCORE_STRATA)
        self._hold(variables, *(thin or (counts, None)))

    def _hold(self, variables: list[str], counts: Mapping[Any, Weight], totals: list[Weight] | None) -> None:
        self.totals = totals
        """If the score was thinned, each cell's sum of its true scores."""
        self.columns = _derived(variables, counts, [])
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
        self._hold(list(self.columns), self._added(list(self.columns)), None)

    def counts(self, variables: list[str]) -> counting.Counts | counting.Folded:
        """The variables include the chance variable, if there is one."""
        if self._piled is None:
            return self._added(variables)
        return self._piled.from_piles(
            self._added(variables), variables.index(str(self.table.probability_variable))
        )

    def _added(self, variables: list[str]) -> counting.Counts:
        return counting.add_up(zip(*(self.columns[name] for name in variables), strict=True), self.weights)


class ExtendedTable(CountedTable):
    """Stands for the same rows as the table of `cells`. Its spec has the new `let`s and `target`."""

    def __init__(self, cells: CountedColumns, target: str, without: str | None = None) -> None:
        self.base = base = cells.table
        variables = [name for name in cells.columns if name != without]
        names = Names(variables, TableSpec(), base.name)
        names.chance = base.probability_variable
        spec = replace(base.spec, target=target, lets=(*base.spec.lets, *cells.lets))
        super().__init__(base.name, spec, names, None)
        self.path = base.path
        self._lets = cells.lets
        self.hold(counting.Counted(tuple(variables), cells.counts(variables), base.rows), base.notes)

    @cached_property
    def whole(self) -> CountedTable:
        """The base's source under this spec, as `check` would open it. It has every column."""
        scanner = self.base.scanner
        return table_over(scanner.source, self.spec, scanner.marks) if scanner else self.base

    def has(self, variable: str) -> bool:
        return super().has(variable) or self.base.has(variable)

    def sample(self, variables: Sequence[str], controls: Sequence[str]) -> Sample:
        return self.whole.sample(variables, controls)

    def counts_file(self, variables: Sequence[str], controls: Sequence[str] = ()) -> tuple[bytes, TableSpec]:
        """Only the source has the controls, and the draws in slices."""
        if controls or self.spec.by is not None:
            return self.whole.counts_file(variables, controls)
        return super().counts_file(variables)

    @property
    def reservations(self) -> Sequence[Reservation]:
        return self.base.reservations

    def doubts(self, groups: Sequence[str], about: Sequence[str], held: Sequence[str]) -> list[DependentRows]:
        return self.base.doubts(*(self._behind(names)[0] for names in (groups, about, held)))

    @cached_property
    def undrawn(self) -> CountedTable | None:
        return None if self.spec.unit is None else self.whole.undrawn

    @cached_property
    def _in_slices(self) -> CountedTable:
        return self.whole._in_slices

    @property
    def outputs(self) -> Set[str]:
        return following(self.spec, super().outputs | self.base.outputs)

    def found(self, variable: str) -> Set[Value]:
        """Only the base has seen the rows that were left out."""
        return self.base.found(variable) if self.base.has(variable) else super().found(variable)

    def _own_unanswered(self, variables: Sequence[str]) -> Mapping[Key, Weight]:
        blanks = self.base._own_unanswered(self._behind(variables)[0])
        return cast(dict[Key, Weight], self._extended(variables, blanks))

    def _own_unsettled(self, variables: Sequence[str]) -> Unsettled:
        found = self.base._own_unsettled(self._behind(variables)[0])
        dropped, kept = (self._extended(variables, counts) for counts in (found.dropped, found.kept))
        return found._replace(dropped=dropped, kept=kept)

    def _extended(self, variables: Sequence[str], counts: Mapping[Any, Weight]) -> counting.Counts:
        """From counts over what these variables come from."""
        if not counts:
            return {}
        sources, lets = self._behind(variables)
        columns = _derived(sources, counts, lets)
        return counting.add_columns([columns[name] for name in variables], list(counts.values()))

    def as_written(self, variable: str) -> str | None:
        if any(map(self.base.as_written, self._behind([variable])[0])):
            self._count_written([variable])
        return super().as_written(variable)

    def _count(self, names: Sequence[str], continuous: str | None) -> None:
        if self._hidden.isdisjoint(names):
            super()._count(names, continuous)
        else:
            self._count_written(list(dict.fromkeys(map(plain_name, names))))

    def _count_written(self, variables: list[str]) -> None:
        sources, lets = self._behind(variables)
        hidden = {name: written for name in sources if (written := self.base.as_written(name))}
        counts = self.base.count(counted := [*sources, *hidden.values()])
        columns = _derived(counted, counts, lets)
        spellings = {name: columns[written] for name, written in hidden.items()}
        written_ones = written_columns(variables, columns, spellings, lets, every_value=True)
        order, columns = (*variables, *written_ones), columns | written_ones
        cells = counting.add_columns([columns[name] for name in order], list(counts.values()))
        self.hold(counting.Counted(order, cells, self.rows))

    def _behind(self, variables: Sequence[str]) -> tuple[list[str], list[Let]]:
        """The base's variables that these come from, and the new `let`s between, in order."""
        names, lets = dict.fromkeys(variables), list[Let]()
        for let in reversed(self._lets):
            if let.name in names:
                del names[let.name]
                names.update(dict.fromkeys(columns_read(let.definition)))
                lets.insert(0, let)
        return list(names), lets

    @property
    def sha256(self) -> str | None:
        return self.base.sha256

    @property
    def pins(self) -> dict[str, str]:
        return self.base.pins
