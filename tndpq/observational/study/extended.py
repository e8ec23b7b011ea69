"""A counted table with further `let`s, which are chosen only once its values are known."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from functools import cached_property

from tndpq.kernel.reservations import Reservation
from tndpq.kernel.sampling import DependentRows
from tndpq.kernel.table.adjustment import Sample
from tndpq.kernel.trusted import CellWeights, Unsettled
from tndpq.kernel.values import Value
from tndpq.table_spec import Bins, Condition, Let, TableSpec, columns_read, following
from tndpq.tables import Column, CountedTable, Counts
from tndpq.tables.counts.conditions import derived_column
from tndpq.tables.counts.counting import Counted
from tndpq.tables.counts.names import Names, folded, plain_name
from tndpq.tables.counts.spellings import written_columns
from tndpq.tables.opening import table_over
from tndpq.text import unused


def _with_lets(counts: Counts, lets: Sequence[Let], reads: Mapping[str, Column] | None = None) -> Counts:
    columns = dict(zip(counts.variables, counts.columns, strict=True))
    for let in lets:
        columns[let.name] = derived_column(let, reads or columns)
    return Counts(columns, columns.values(), counts.weights)


class CountedColumns:
    """The counts of some variables. A `let` is worked out on them as `check` would on rows."""

    def __init__(self, table: CountedTable, variables: list[str]) -> None:
        self.table, self.counts = table, table.count(variables)
        self.lets: list[Let] = []

    def let(self, name: str, definition: Condition | Bins, reads: Mapping[str, Column] | None = None) -> str:
        """Define a variable under this name, or under a longer one if that is taken, and return the name.

        It `reads` these columns in place of those counted, if they are given.
        """
        taken = set(map(folded, (*self.table.variables, *self.counts.variables)))
        self.lets.append(let := Let(unused(name, lambda free: folded(free) in taken), definition))
        self.counts = _with_lets(self.counts, [let], reads)
        return let.name


class ExtendedTable(CountedTable):
    """Stands for the same rows as the table of `cells`. Its spec has the new `let`s and `target`."""

    def __init__(self, cells: CountedColumns, target: str) -> None:
        self.base = base = cells.table
        names = Names(cells.counts.variables, TableSpec(), base.name)
        names.probability_variable = base.probability_variable
        spec = replace(base.spec, target=target, lets=(*base.spec.lets, *cells.lets))
        super().__init__(base.name, spec, names, None)
        self.path = base.path
        self._lets = cells.lets
        self.hold(Counted(cells.counts, Counts.none(cells.counts.variables), base.rows), base.notes)

    @cached_property
    def whole(self) -> CountedTable:
        """The base's source under this spec, as `check` would open it. It has every column."""
        scanner = self.base.scanner
        return table_over(scanner.source, self.spec, scanner.marks) if scanner else self.base

    def has(self, variable: str) -> bool:
        return super().has(variable) or self.base.has(variable)

    def sample(self, variables: Sequence[str], controls: Sequence[str]) -> Sample:
        return self.whole.sample(variables, controls)

    @property
    def reservations(self) -> Sequence[Reservation]:
        return self.base.reservations

    def dependence_warnings(
        self, groups: Sequence[str], about: Sequence[str], held: Sequence[str]
    ) -> list[DependentRows]:
        return self.base.dependence_warnings(*(self._behind(names)[0] for names in (groups, about, held)))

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

    def own_unanswered(self, variables: Sequence[str]) -> Counts:
        return self._extended(variables, self.base.own_unanswered(self._behind(variables)[0]))

    def own_unsettled(self, variables: Sequence[str]) -> Unsettled:
        unsettled = self.base.own_unsettled(self._behind(variables)[0])
        dropped, kept = (self._extended(variables, cells) for cells in unsettled[:2])
        return unsettled._replace(dropped=dropped, kept=kept)

    def _extended(self, variables: Sequence[str], cells: CellWeights) -> Counts:
        """Return the counts of these variables, from those of what they come from."""
        if not cells:
            return Counts.none(variables)
        sources, lets = self._behind(variables)
        counts = Counts.of(sources, cells)
        return _with_lets(Counts(sources, counts.columns, counts.weights), lets).over(variables)

    def as_written(self, variable: str) -> str | None:
        if any(map(self.base.as_written, self._behind([variable])[0])):
            self._count_written([variable])
        return super().as_written(variable)

    def _count(self, names: Sequence[str]) -> None:
        if self._hidden.isdisjoint(names):
            super()._count(names)
        else:
            self._count_written(list(dict.fromkeys(map(plain_name, names))))

    def _count_written(self, variables: list[str]) -> None:
        sources, lets = self._behind(variables)
        hidden = {name: written for name in sources if (written := self.base.as_written(name))}
        counts = _with_lets(self.base.count([*sources, *hidden.values()]), lets)
        columns = dict(zip(counts.variables, counts.columns, strict=True))
        spellings = {name: columns[written] for name, written in hidden.items()}
        kept = {name: columns[name] for name in variables}
        kept |= written_columns(variables, columns, spellings, lets, every_value=True)
        self.hold(Counted(Counts(kept, kept.values(), counts.weights), Counts.none(list(kept)), self.rows))

    def _behind(self, variables: Sequence[str]) -> tuple[list[str], list[Let]]:
        """Return the base's variables that these come from, and the new `let`s between, in order."""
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
