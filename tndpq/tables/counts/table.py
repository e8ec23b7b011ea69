"""The table of weighted counts that everything else works from."""

import gc
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from math import isclose
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, cast

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.adjustment import Sample
from tndpq.kernel.context import Context
from tndpq.kernel.reservations import DependentRows, Reservation
from tndpq.kernel.trusted import Cell, Grid, Sifted, SummedProbabilities, Unsettled, Weight
from tndpq.kernel.values import Key, Value
from tndpq.progress import working
from tndpq.table_spec import DATA_OPTIONS, TableSpec, following
from tndpq.tables.counts import counting
from tndpq.tables.counts.counting import Counted, Counts, Folded, RowAccount
from tndpq.tables.counts.dependence import Dependence
from tndpq.tables.counts.names import Names
from tndpq.tables.counts.piles.choice import continuous_given, worth_piling
from tndpq.tables.counts.probabilities import probability_values
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.counts.spellings import hidden_name, plain_name
from tndpq.tables.engines.raw import TooManyCells
from tndpq.tables.notes import CountedTotals, Note, SkippedTotals
from tndpq.tables.options import dates_option
from tndpq.text import name_listing

if TYPE_CHECKING:
    from tndpq.tables.counts.units import UnitScanner
    from tndpq.tables.counts.writing import CountsToWrite

_Pass = tuple[tuple[str, ...], Counts | Folded]
FEWEST_BYTES_IN_COLUMNS = 500_000
"""A smaller table of counts is read before NumPy would have loaded."""


def _is_large_and_plain(scanner: Scanner) -> bool:
    """Whether it is a large, exact table of counts that is taken as it stands."""
    spec, path = scanner.spec, scanner.source.path
    if spec.lets or spec.wheres or spec.missing or spec.distinct or spec.unit is not None:
        return False
    written = "escape" in spec.options and spec.weight is not None
    return bool(written and spec.exact and path and path.stat().st_size >= FEWEST_BYTES_IN_COLUMNS)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Counting makes up to millions of objects and no cycles; collecting among them doubles its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class CountedTable:
    """The rows used, counted when first asked for. Made by `open_table` or `table_of_counts`."""

    def __init__(self, name: str, spec: TableSpec, names: Names, scanner: Scanner | None) -> None:
        self.name, self.spec, self.scanner, self._names = name, spec, scanner, names
        self.path: Path | None = scanner.source.path if scanner else None
        self.variables = names.variables
        self.probability_variable = names.chance
        self.probability_values = probability_values(spec)
        self._notes: list[Note] = []
        self._rows: RowAccount | None = None
        self._passes: dict[tuple[str, ...], Counts | Folded] = {}
        self._blanks: dict[tuple[str, ...], Counts] = {}
        self._hidden: set[str] = set()
        self._given: set[str] = set()
        self._marginals: dict[tuple[str, ...], Counts | Folded] = {}
        self._marginal_cells = 0
        self._found: dict[str, Set[Value]] = {}
        self._unsettled: dict[tuple[str, ...], Unsettled] = {}
        self._sampled: dict[tuple[tuple[str, ...], ...], Sample] = {}

    @property
    def sha256(self) -> str | None:
        return self.scanner.source.sha256 if self.scanner else None

    @property
    def notes(self) -> list[Note]:
        """What reading has changed or assumed so far."""
        return [*self.scanner.source.notes, *self.scanner.notes] if self.scanner else list(self._notes)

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

    def doubts(self, groups: Sequence[str], about: Sequence[str], held: Sequence[str]) -> list[DependentRows]:
        self.use(())
        return self._dependence.doubts(groups, about, held) if self._dependence else []

    @cached_property
    def _dependence(self) -> Dependence | None:
        return Dependence(self.scanner) if self.scanner else None

    @cached_property
    def undrawn(self) -> "CountedTable | None":
        if self.spec.unit is None or self.scanner is None:
            return None
        ranges = {name: held for name, held in self.spec.ranges.items() if name == self.probability_variable}
        return self._under(replace(self.spec, unit=None, by=None, ranges=ranges))

    def _under(self, spec: TableSpec) -> "CountedTable":
        """The same source under a spec with no `unit`."""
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

    def _slices_for(self, variables: Iterable[str]) -> "CountedTable | None":
        """The table that counts these variables, if one of them is the slices'."""
        if self.spec.by is None or self.spec.by not in map(plain_name, variables):
            return None
        for name in self._hidden.intersection(variables):
            self._in_slices.as_written(plain_name(name))
        return self._in_slices

    @property
    def whole(self) -> "CountedTable":
        """The same rows, in a table that can count every column of the source."""
        return self

    @property
    def bound(self) -> Set[str]:
        return self._names.bound

    def renewed(self) -> "CountedTable":
        """The same table with the counts so far, in which only the spec's own names are bound."""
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

    def use(self, names: Iterable[str], continuous: str | None = None) -> None:
        """Bind these names, and count them in one pass with the spec's own. One may be held in piles."""
        wanted = list(names)
        with self._names.tentatively():
            self.bind(wanted)
            if self._covering(wanted) is None:
                self._count(wanted, continuous)

    def expect_strata(self, given: Iterable[str]) -> None:
        """These variables will be given. If one is continuous, counts from now on hold it in arrays."""
        self._given.update(given)

    def count(self, variables: Sequence[str]) -> Mapping[tuple[Cell, ...], Weight]:
        return (self._slices_for(variables) or self)._own_count(variables)

    def _own_count(self, variables: Sequence[str]) -> Mapping[tuple[Cell, ...], Weight]:
        key = tuple(variables)
        if key not in self._passes and key not in self._marginals:
            self.use(key)
        if (known := self._passes.get(key, self._marginals.get(key))) is not None:
            return known
        order, counts = cast(_Pass, self._covering(key))
        marginal = counting.marginal(order, counts, key)
        while self._marginals and self._marginal_cells + counting.size(marginal) > limits.CELLS:
            self._marginal_cells -= counting.size(self._marginals.pop(next(iter(self._marginals))))
        self._marginals[key] = marginal
        self._marginal_cells += counting.size(marginal)
        return marginal

    def is_continuous(self, variable: str) -> bool:
        """Whether its values are held in arrays. They are then numbers or blank, and dear to go through."""
        return isinstance(counts := self.count([variable]), Folded) and counts.continuous

    def summed(self, variables: Sequence[str]) -> Mapping[Key, SummedProbabilities] | None:
        counts = self.count((*variables, str(self.probability_variable)))
        return counts.summed() if isinstance(counts, Folded) else None

    def sifted(
        self, given: Sequence[str], groups: Sequence[str], among: Context, about: Sequence[str]
    ) -> Sifted | None:
        counts = self.count((*given, *groups, *among.variables, *about))
        if not isinstance(counts, Folded):
            return None
        with collector_paused():
            return counts.sifted(len(given), len(groups), among)

    def grid(self, given: Sequence[str], groups: Sequence[str], about: str) -> Grid | None:
        counts = self.count((*given, *groups, about))
        return counts.grid(len(given)) if isinstance(counts, Folded) else None

    def sample(self, variables: Sequence[str], controls: Sequence[str]) -> Sample:
        return (self._slices_for([*variables, *controls]) or self)._own_sample(variables, controls)

    def _own_sample(self, variables: Sequence[str], controls: Sequence[str]) -> Sample:
        from tndpq.tables.counts.samples import counted_sample, scanned_sample

        if (key := (tuple(variables), tuple(controls))) not in self._sampled:
            self._sampled.clear()  # One may be large, so only the last is kept.
            self.bind([*variables, *controls])
            if self.scanner is None:
                sample = counted_sample(self.count([*variables, *controls]), len(variables), controls)
            else:
                used = self.rows.used
                with working(f"reading {self.name}"), collector_paused():
                    sample = scanned_sample(self.scanner, variables, controls)
                if not isclose(sample.weights.sum(), used, rel_tol=1e-12):  # Exact weights may be fractions.
                    raise counting.changed(self.name)
            self._sampled[key] = sample
        return self._sampled[key]

    def found(self, variable: str) -> Set[Value]:
        if variable == self.probability_variable:
            return frozenset(self.probability_values)
        if slices := self._slices_for([variable]):
            return slices.found(variable)
        if variable not in self._found:
            self.bind([variable])
            self._found[variable] = self._find(variable)
        return self._found[variable]

    def found_unbound(self, variable: str) -> Set[Value]:
        """The same, for one who only looks: no name stays bound."""
        names, self._names = self._names, self._names.renewed()
        try:
            return self.found(variable)
        finally:
            self._names = names

    @property
    def outputs(self) -> Set[str]:
        return following(self.spec, [] if self.spec.target is None else [self.spec.target])

    def unanswered(self, variables: Sequence[str]) -> Mapping[tuple[Value, ...], Weight]:
        return (self._slices_for(variables) or self)._own_unanswered(variables)

    def _own_unanswered(self, variables: Sequence[str]) -> Mapping[tuple[Value, ...], Weight]:
        if self._blanks and not any(self._blanks.values()):
            return {}
        self.use(variables)
        order = next(order for order in self._blanks if set(variables).issubset(order))
        return cast(dict[Key, Weight], counting.marginal(order, self._blanks[order], variables))

    def unsettled(self, variables: Sequence[str]) -> Unsettled:
        return (self._slices_for(variables) or self)._own_unsettled(variables)

    def _own_unsettled(self, variables: Sequence[str]) -> Unsettled:
        if not (self.scanner and self.rows.unsettled):
            return Unsettled({}, {})
        wanted = tuple(dict.fromkeys(map(plain_name, variables)))
        order = next((order for order in self._unsettled if set(wanted).issubset(order)), None)
        if order is None:  # One pass serves every question, if it can take all that was counted together.
            self.use(wanted)
            passes = (order for order, counts in self._passes.items() if isinstance(counts, dict))
            widest = max((order for order in passes if set(wanted).issubset(order)), key=len, default=wanted)
            order = tuple(dict.fromkeys(map(plain_name, widest)))
            with working(f"counting {self.name}"), collector_paused():
                self._unsettled[order] = counting.count_unsettled(self.scanner, order)
        found, places = self._unsettled[order], [order.index(plain_name(name)) for name in variables]
        dropped, kept = (counting.summed_over(places, counts) for counts in (found.dropped, found.kept))
        return found._replace(dropped=dropped, kept=kept)

    def as_written(self, variable: str) -> str | None:
        if not self._names.has(variable):
            return None
        self.use([variable])
        return hidden_name(variable) if hidden_name(variable) in self._hidden else None

    def counts_file(self, variables: Sequence[str], controls: Sequence[str] = ()) -> tuple[bytes, TableSpec]:
        """A CSV of the counts over these variables and the spec's own, and a spec to read it."""
        from tndpq.tables.counts.writing import write_counts

        names = list(dict.fromkeys([*variables, *self._own()]))
        self.use(names)
        if (controls := [name for name in controls if name not in names]) and any(
            map(self.as_written, names)
        ):
            return self.counts_file([*names, *controls])  # Only counts keep spellings apart.
        whole, slices = self._to_write(names, controls), self._slices_for(names)
        sliced = slices._to_write(names, controls) if slices else None
        return write_counts(names, whole, sliced, self.spec, self.probability_values)

    def _to_write(self, names: Sequence[str], controls: Sequence[str]) -> "CountsToWrite":
        from tndpq.tables.counts.writing import CountsToWrite

        hidden = [written for name in names if (written := self.as_written(name))]
        counts, blanks = self._own_count([*names, *hidden]), self._own_unanswered(names)
        sample = self._own_sample(names, controls) if controls else None
        return CountsToWrite(hidden, counts, blanks, self._own_unsettled(names), sample)

    def hold(self, counted: Counted, notes: Iterable[Note] = ()) -> None:
        variables = counted.variables
        for covered in [order for order in self._passes if set(order) <= set(variables)]:
            del self._passes[covered], self._blanks[covered]
        self._passes[variables], self._blanks[variables] = counted.counts, counted.blanks
        self._hidden.update(set(variables).intersection(map(hidden_name, variables)))
        self._rows = self._rows or counted.rows
        self._found.update(counted.found)
        self._notes += notes

    def _own(self) -> list[str]:
        own = (self.spec.target, *self.spec.ranges, self.probability_variable)
        return [name for name in own if name is not None]

    def _find(self, variable: str) -> Set[Value]:
        try:
            if self.scanner:
                return frozenset(self.scanner.scan([variable], filtered=False).values[variable])
        except TooManyCells:
            pass  # The rows used may still be few enough.
        self.use([variable])
        order, counts = cast(_Pass, self._covering([variable]))
        if isinstance(counts, Folded):
            return frozenset(map(itemgetter(0), self.count([variable])))
        return frozenset(map(itemgetter(order.index(variable)), counts))

    def _covering(self, names: Sequence[str]) -> _Pass | None:
        """The smallest count so far that has all of these variables."""
        wanted = set(names)
        held = [*self._passes.items(), *self._marginals.items()]
        known = [(order, counts) for order, counts in held if wanted.issubset(order)]
        return min(known, key=lambda item: counting.size(item[1]), default=None)

    def _count(self, names: Sequence[str], continuous: str | None) -> None:
        if self.scanner is None:
            message = f"{self.name} has no counts of {name_listing(names)}"
            raise TndpqError("unknown-column", message, "spell each name exactly")
        plain = (plain_name(name) if name in self._hidden else name for name in names)
        variables = tuple(dict.fromkeys([*plain, *self._own()]))
        with working(f"counting {self.name}"), collector_paused():
            label, counted = f"`{self.name}`" if self.path else self.name, None
            numbers = filter(None, (continuous, self.probability_variable))
            if piled := next((name for name in numbers if worth_piling(self.scanner, variables, name)), None):
                from tndpq.tables.counts.piles.piling import count_in_piles

                counted = count_in_piles(self.scanner, variables, piled, label)
            elif given := continuous_given(self.scanner, variables, self._given):
                from tndpq.tables.counts.piles.given import count_given

                counted = count_given(self.scanner, variables, given, label, partial(self._find, given))
            elif _is_large_and_plain(self.scanner):
                from tndpq.tables.counts.columns.reading import count_in_columns

                counted = count_in_columns(self.scanner, variables)
            counted = counted or counting.count(self.scanner, variables, label)
        if self._rows and (self._rows.used, self._rows.read) != (counted.rows.used, counted.rows.read):
            raise counting.changed(self.name)
        self.hold(counted)
