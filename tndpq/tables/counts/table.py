"""The table of weighted counts that everything else works from."""

from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from math import isclose
from pathlib import Path
from typing import TYPE_CHECKING, cast

from tndpq.errors import TndpqError
from tndpq.kernel.context import Context
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.sampling import DependentRows
from tndpq.kernel.trusted import CellWeights, StratifiedCounts, Unsettled, Weight
from tndpq.kernel.values import Key, Value
from tndpq.progress import working
from tndpq.table_spec import DATA_OPTIONS, TableSpec, following
from tndpq.tables.counts import counting
from tndpq.tables.counts.columns import Column
from tndpq.tables.counts.counting import Counted, RowAccount
from tndpq.tables.counts.counts import Counts, ValueSet
from tndpq.tables.counts.names import Names, hidden_name, plain_name
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.counts.strata import ArrayStrata
from tndpq.tables.engines.raw import TooManyCells
from tndpq.tables.notes import CountedTotals, Note, SkippedTotals
from tndpq.tables.options import dates_option
from tndpq.text import name_listing

if TYPE_CHECKING:
    from tndpq.kernel.table.adjustment import Sample
    from tndpq.kernel.table.membership import MembershipCounts
    from tndpq.tables.counts.dependence import Dependence
    from tndpq.tables.counts.units import UnitScanner

_Variables = tuple[str, ...]
_FEW_ROWS, _MOST_LARGE = 1_000, 12


class CountedTable:
    """The rows used, counted when first asked for. Made by `open_table` or `table_of_counts`."""

    def __init__(self, name: str, spec: TableSpec, names: Names, scanner: Scanner | None) -> None:
        self.name, self.spec, self.scanner, self._names = name, spec, scanner, names
        self.path: Path | None = scanner.source.path if scanner else None
        self.variables = names.variables
        self.probability_variable = names.probability_variable
        self.memberships = names.memberships
        self.probability_values: tuple[Value, ...] = ()
        if spec.probabilities:
            from tndpq.tables.counts.probabilities import probability_values

            self.probability_values = probability_values(spec)
        self._rows: RowAccount | None = None
        self._passes: dict[_Variables, Counted] = {}
        self._marginals: dict[_Variables, Counts] = {}
        self._hidden: set[str] = set()
        self._found: dict[str, Set[Value]] = {}
        self._unsettled: dict[_Variables, Unsettled] = {}
        self._sampled: dict[tuple[_Variables, _Variables], Sample] = {}

    @property
    def sha256(self) -> str | None:
        return self.scanner.source.sha256 if self.scanner else None

    @property
    def notes(self) -> list[Note]:
        """What reading has changed or assumed so far."""
        return [*self.scanner.source.notes, *self.scanner.notes] if self.scanner else []

    @property
    def pins(self) -> dict[str, str]:
        """The options, given or guessed, under which the columns counted so far are read with no guess."""
        self.use(())
        pins = {**self.scanner.source.pins, **self.scanner.marks.pins()} if self.scanner else {}
        for note in self.notes:
            if isinstance(note, SkippedTotals | CountedTotals):
                pins["totals"] = str(note.line) if isinstance(note, SkippedTotals) else "none"
        pins |= self.spec.options
        pins |= dates_option(self.spec.options, self.scanner.source.date_orders if self.scanner else {})
        return {option: pins[option] for option in DATA_OPTIONS if option in pins}

    @property
    def rows(self) -> RowAccount:
        self.use(())
        return cast(RowAccount, self._rows)

    @property
    def reservations(self) -> Sequence[Reservation]:
        return self.scanner.source.reservations if self.scanner else ()

    def dependence_warnings(
        self, groups: Sequence[str], about: Sequence[str], held: Sequence[str]
    ) -> list[DependentRows]:
        self.use(())
        # An audit has looked at the rows before it writes their counts, with this weight.
        audited = "escape" in self.spec.options and (self.spec.weight or "").rstrip("_") == "n"
        if self.scanner is None or self.spec.exact or audited:
            return []
        # A person keeps one probability, as they keep one group.
        columns = [line.column for line in self.spec.memberships]
        groups = [*filter(self.has, groups), *columns]
        return self._dependence.dependence_warnings(groups, about, [*held, *columns])

    @cached_property
    def _dependence(self) -> "Dependence":
        from tndpq.tables.counts.dependence import Dependence

        return Dependence(cast(Scanner, self.scanner))

    @cached_property
    def undrawn(self) -> "CountedTable | None":
        if self.spec.unit is None or self.scanner is None:
            return None
        ranges = {name: held for name, held in self.spec.ranges.items() if name == self.probability_variable}
        return self._under(replace(self.spec, unit=None, by=None, ranges=ranges))

    def _under(self, spec: TableSpec) -> "CountedTable":
        """Return the same source under a spec with no `unit`."""
        own = cast(Scanner, self.scanner)
        names = Names(own.source.header, spec, self.name)
        return CountedTable(self.name, spec, names, Scanner(own.source, names, spec, own.marks))

    @property
    def sliced_by(self) -> str | None:
        return self.spec.by

    @cached_property
    def _in_slices(self) -> "CountedTable":
        """The rows that `unit` draws in each slice."""
        spec = replace(self.spec, by=None, slice_weight=None)
        if self.spec.slice_weight is not None:
            return self._under(replace(spec, weight=self.spec.slice_weight))
        return CountedTable(self.name, spec, self._names, cast("UnitScanner", self.scanner).in_slices())

    def draw_for(self, variables: Iterable[str]) -> "CountedTable":
        """Return the table whose rows count these variables: the draws in slices, if one is the slices'."""
        if self.spec.by is None or self.spec.by not in map(plain_name, variables):
            return self
        for name in self._hidden.intersection(variables):
            self._in_slices.as_written(plain_name(name))
        return self._in_slices

    def renewed(self) -> "CountedTable":
        """Return a copy with the counts so far, in which only the spec's own names are bound."""
        twin = copy(self)
        vars(twin).update(
            {name: copy(held) for name, held in vars(self).items() if isinstance(held, dict | set)}
        )
        twin._names = self._names.renewed()
        return twin

    def has(self, variable: str) -> bool:
        return variable in self._hidden or self._names.has(variable)

    def spelling(self, name: str) -> str:
        return self._names.spelling(name)

    def bind(self, names: Iterable[str]) -> None:
        """Check that these names exist, and that no column gets two. Nothing is read."""
        self._names.bind(name for name in names if name not in self._hidden)

    def use(self, names: Iterable[str]) -> None:
        """Bind these names, and count them in one pass with the spec's own."""
        wanted = list(names)
        with self._names.tentatively():
            self.bind(wanted)
            if self._pass_with(wanted) is None:
                self._count(wanted)

    def count(self, variables: Sequence[str]) -> Counts:
        return self.draw_for(variables).own_count(variables)

    def own_count(self, variables: Sequence[str]) -> Counts:
        """Count this table's own rows, never the draws in slices, as every method named `own_…` does."""
        if (key := tuple(variables)) not in self._marginals:
            self.use(key)
            held = [*(counted.counts for counted in self._passes.values()), *self._marginals.values()]
            wider = (counts for counts in held if all(name in counts.variables for name in key))
            marginal = min(wider, key=lambda counts: counts.size).over(key)
            if not any(column.continuous for column in marginal.columns):  # Else few rows would be alike.
                marginal = marginal.added()
            self._keep(marginal)
        return self._marginals[key]

    def _keep(self, marginal: Counts) -> None:
        """Keep a marginal, and forget the oldest large one if there are too many."""
        self._marginals[marginal.variables] = marginal
        if marginal.size > _FEW_ROWS:
            large = [variables for variables, counts in self._marginals.items() if counts.size > _FEW_ROWS]
            for variables in large[:-_MOST_LARGE]:
                del self._marginals[variables]

    def is_continuous(self, variable: str) -> bool:
        """Return whether its values are dear to go through. They are then nearly all numbers."""
        return variable != self.probability_variable and self.count([variable]).columns[0].continuous

    def sample(self, variables: Sequence[str], controls: Sequence[str]) -> "Sample":
        return self.draw_for([*variables, *controls]).own_sample(variables, controls)

    def own_sample(self, variables: Sequence[str], controls: Sequence[str]) -> "Sample":
        from tndpq.tables.counts.samples import counted_sample, scanned_sample

        if (key := (tuple(variables), tuple(controls))) not in self._sampled:
            self._sampled.clear()  # One may be large, so only the last is kept.
            self.bind([*variables, *controls])
            if self.scanner is None:
                sample = counted_sample(self.count([*variables, *controls]), variables, controls)
            else:
                used = self.rows.used
                with working(f"reading {self.name}"):
                    sample = scanned_sample(self.scanner, variables, controls)
                if not isclose(sample.weights.sum(), used, rel_tol=1e-12):  # Exact weights may be fractions.
                    raise counting.changed(self.name)
            self._sampled[key] = sample
        return self._sampled[key]

    def stratified(
        self,
        cells: CellWeights,
        given: tuple[str, ...],
        groups: tuple[str, ...],
        among: Context,
        about: tuple[str, ...],
    ) -> StratifiedCounts:
        counts = Counts.of((*given, *groups, *among.variables, *about), cells)
        for name, values in among:
            counts = counts.take(counts.column(name).isin(values.members) != values.negated)
        if about == (self.probability_variable,):
            from tndpq.tables.counts.probability_strata import ProbabilityStrata

            return ProbabilityStrata(counts, given, groups, about)
        return cast(StratifiedCounts, ArrayStrata(counts, given, groups, about))

    def found(self, variable: str) -> Set[Value]:
        if variable == self.probability_variable:
            return frozenset(self.probability_values)
        if (slices := self.draw_for([variable])) is not self:
            return slices.found(variable)
        if variable not in self._found:
            self.bind([variable])
            self._found[variable] = ValueSet(variable, self._all_rows(variable))
        return self._found[variable]

    def _all_rows(self, variable: str) -> Column:
        with suppress(TooManyCells):  # The rows used may still be few enough.
            if self.scanner:
                return self.scanner.scan([variable], filtered=False).values[variable]
        return self.own_count([variable]).columns[0]

    def found_unbound(self, variable: str) -> Set[Value]:
        """Return what `found` does, and leave no name bound."""
        names, self._names = self._names, self._names.renewed()
        try:
            return self.found(variable)
        finally:
            self._names = names

    @property
    def outputs(self) -> Set[str]:
        return following(self.spec, [] if self.spec.target is None else [self.spec.target])

    def unanswered(self, variables: Sequence[str]) -> Mapping[Key, Weight]:
        return cast(Mapping[Key, Weight], self.draw_for(variables).own_unanswered(variables))

    def own_unanswered(self, variables: Sequence[str]) -> Counts:
        if self._passes and not any(counted.blanks for counted in self._passes.values()):
            return Counts.none(variables)
        self.use(variables)
        return cast(Counted, self._pass_with(variables)).blanks.over(variables)

    def unsettled(self, variables: Sequence[str]) -> Unsettled:
        return self.draw_for(variables).own_unsettled(variables)

    def own_unsettled(self, variables: Sequence[str]) -> Unsettled:
        if not (self.scanner and self.rows.unsettled):
            return Unsettled({}, {})
        wanted = list(map(plain_name, variables))
        order = next((order for order in self._unsettled if set(wanted).issubset(order)), None)
        if order is None:  # One pass serves every question, if it takes all that was counted together.
            from tndpq.tables.counts.unsettled_counts import count_unsettled

            self.use(wanted)
            widest = max((order for order in self._passes if set(wanted).issubset(order)), key=len)
            order = tuple(dict.fromkeys(map(plain_name, widest)))
            with working(f"counting {self.name}"):
                self._unsettled[order] = count_unsettled(self.scanner, order)
        unsettled = self._unsettled[order]
        dropped, kept = (Counts.of(order, cells).over(wanted) for cells in unsettled[:2])
        return unsettled._replace(dropped=dropped, kept=kept)

    def membership(self, variable: str, variables: Sequence[str], unsettled: bool) -> "MembershipCounts":
        from tndpq.tables.counts.membership import membership_counts

        lines = [line for line in self.spec.memberships if line.variable == variable]
        return membership_counts(self, lines, variables, unsettled, bool(self.rows.filtered))

    def as_written(self, variable: str) -> str | None:
        if not self._names.has(variable):
            return None
        self.use([variable])
        return hidden_name(variable) if hidden_name(variable) in self._hidden else None

    def hold(self, counted: Counted) -> None:
        """Keep a pass, from which all counts of its variables are then made."""
        counts, variables = counted.counts, counted.counts.variables
        self._passes = {order: own for order, own in self._passes.items() if not set(order) <= set(variables)}
        self._passes[variables] = counted
        self._hidden.update(set(variables).intersection(map(hidden_name, variables)))
        self._rows = self._rows or counted.rows
        self._found.update(counted.found)
        few = tuple(name for name in variables if not counts.column(name).continuous)
        if few != variables:  # Most questions are of these, and need not go through every row.
            self._keep(counts.over(few).added())

    @property
    def spec_variables(self) -> list[str]:
        """Those that the spec itself names, which every pass counts."""
        own = (self.spec.target, *self.spec.ranges, self.probability_variable)
        return [*(name for name in own if name is not None), *(line.column for line in self.spec.memberships)]

    def _pass_with(self, names: Sequence[str]) -> Counted | None:
        return next((counted for order, counted in self._passes.items() if set(names).issubset(order)), None)

    def _count(self, names: Sequence[str]) -> None:
        if self.scanner is None:
            message = f"{self.name} has no counts of {name_listing(names)}"
            raise TndpqError("unknown-column", message, "spell each name exactly")
        plain = (plain_name(name) if name in self._hidden else name for name in names)
        variables = tuple(dict.fromkeys([*plain, *self.spec_variables]))
        with working(f"counting {self.name}"):
            counted = counting.count(self.scanner, variables, f"`{self.name}`" if self.path else self.name)
        if self._rows and (self._rows.used, self._rows.read) != (counted.rows.used, counted.rows.read):
            raise counting.changed(self.name)
        self.hold(counted)
