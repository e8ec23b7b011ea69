"""Counts known by `observed` lines. Each gives the sizes of sets of runs, which must fit together."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from math import prod

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Scope, Tally, widest_pair
from tndpq.kernel.judgments import Frequency
from tndpq.kernel.listed.lines import EFFORT, LONGEST, is_within
from tndpq.kernel.listed.reasons import AgainstObserved, ObservedGap
from tndpq.kernel.refusal import RUNS, require
from tndpq.kernel.trusted import Statistics
from tndpq.kernel.values import Key, Ranges, Value, Values


class Observed:
    def __init__(self, ranges: Ranges, statistics: Statistics) -> None:
        self.ranges, self.statistics = ranges, statistics
        self.frequencies: dict[tuple[Context, Context], Frequency] = {}
        self._sizes: dict[Context, tuple[int, Frequency]] = {}
        self._index: dict[Names, dict[Context, list[Context]]] = {}
        """The sets of runs, by the variables that have one value, and by those values."""
        self._holding: dict[tuple[str, Values], list[Context]] = {}
        self._added: dict[Context, int | None] = {}
        """The sizes that were sought by adding up finer sets."""
        self._effort = 0

    def add(self, frequency: Frequency) -> None:
        hits, runs = frequency.counts
        require(runs > 0 and 0 <= hits <= runs, no.NotACount())
        require(runs <= RUNS, no.TooManyRuns())
        self.frequencies[frequency.context, frequency.event] = frequency
        vars(self).pop("clash", None)
        self._added.clear()
        for runs_of, size in self._sets(frequency):
            known, earlier = self._sizes.setdefault(runs_of, (size, frequency))
            require(known == size, AgainstObserved(earlier))
            if earlier is frequency:
                single = runs_of.single
                for pair in single:
                    self._holding.setdefault(pair, []).append(runs_of)
                self._index.setdefault(single.variables, {}).setdefault(single, []).append(runs_of)

    @cached_property
    def clash(self) -> tuple[Frequency, Frequency] | None:
        """Two lines that clash: a part larger than its whole, or parts that do not add up to it."""
        sums: dict[tuple[Context, Names], tuple[int, int]] = {}
        for part, (size, line) in self._sizes.items():
            for whole in self._around(part):
                cut = part.less(whole)
                parts, summed = 1, size
                if cut.single == cut:  # Such parts of one whole share no run.
                    before = sums.get((whole, cut.variables), (0, 0))
                    parts, summed = sums[whole, cut.variables] = before[0] + 1, before[1] + size
                runs, other = self._sizes[whole]
                complete = cut.single == cut and parts == prod(
                    self._width(whole, name) for name in cut.variables
                )
                if summed > runs or (complete and summed < runs):
                    return line, other
        return None

    def refute(self, frequency: Frequency) -> None:
        for part, size in self._sets(frequency):
            known, line = self._sizes.get(part, (size, frequency))
            require(known == size, AgainstObserved(line))
            for whole in self._around(part):
                require(size <= self._sizes[whole][0], AgainstObserved(self._sizes[whole][1]))

    def shapes(self, variables: Names) -> Iterator[frozenset[str]]:
        """Yield the variables of each context in which one of these is counted."""
        lines = (context for context, event in self.frequencies if event.only(variables))
        return (frozenset(context.variables) for context in lines)

    def refute_gaps(self, scope: Scope, tolerance: Fraction, level: Fraction) -> None:
        """Refuse runs that differ only in their groups, and lie further apart than chance allows."""
        strata: dict[tuple[Context, Context], dict[Context, Frequency]] = {}
        for line in self._counts(scope):
            ((name, values),), stratum = line.event, line.context.without(scope.groups)
            (hits, runs), rest = line.counts, self._rest(name, values)
            if (stratum, mirror := Context.one(name, rest)) in strata:
                line = Frequency(line.context, mirror, runs - hits, runs)
            # A tolerance bounds the gap in each value, and not in a set of them.
            elif tolerance and values.single is None and rest.single is None:
                continue
            strata.setdefault((stratum, line.event), {}).setdefault(line.context, line)
        compared = [lines.values() for lines in strata.values() if len(lines) > 1]
        level /= sum(map(len, compared)) or 1
        for lines in compared:
            limits = {line: self.statistics.interval(Tally(*line.counts[::-1]), level) for line in lines}
            gap, higher, lower = widest_pair(limits, surely=True)
            require(gap <= tolerance, ObservedGap(higher, lower))

    def _counts(self, scope: Scope) -> Iterator[Frequency]:
        """Yield what the lines say of groups within the scope's strata, outright or by adding up parts."""
        known = (*scope.given, *scope.among.variables)
        asked: dict[tuple[Context, Context], None] = {}
        for part in self._sizes:
            if scope.has_stratum(part.only(known)):
                cell = part.only((*known, *scope.groups))
                asked |= {(cell, Context([pair])): None for pair in part.only(scope.about)}
        for cell, event in asked:
            runs, hits = self._size(cell), self._size(cell.join(event))
            if runs and hits is not None and hits <= runs:
                yield Frequency(cell, event, hits, runs)

    def values(self, variable: str) -> list[Value]:
        """Return its declared values, or else those that some line names."""
        pairs = (pair for context, event in self.frequencies for pair in (*context, *event))
        named = (value for name, values in pairs if name == variable for value in values.members)
        return sorted(set(self.ranges.get(variable, named)))

    def occurring(self, names: Names) -> set[Context]:
        """Return the combinations of these variables' values that some counted run has."""
        parts = (part.only(names).single for part, (size, _) in self._sizes.items() if size)
        combinations = {part for part in parts if len(part) == len(names)}
        for at, name in enumerate(names):  # A cell's last outcome is what its others leave.
            others = names[:at] + names[at + 1 :]
            for key, (_, hits) in self.cells(Scope(others, (name,))).items():
                combinations.update(
                    Context.of((*others, name), (*key, v)) for v, size in hits.items() if size
                )
        return combinations

    def cells(self, scope: Scope) -> dict[Key, tuple[int, dict[Value, int]]]:
        """Return the runs of each group in each stratum that has a count, and of each outcome that has one.

        A key has the values of the given variables, and then the group's.
        """
        names, (about,) = (*scope.given, *scope.groups), scope.about
        singles = (dict(part.single) for part in self._sizes)
        keys = {
            tuple(min(held[name].members) for name in names) for held in singles if held.keys() >= {*names}
        }
        values, cells = self.values(about), {}
        for key in sorted(keys):
            stratum, group = key[: len(scope.given)], key[len(scope.given) :]
            cell = scope.cell(stratum, group)
            if not scope.has_stratum(scope.stratum(stratum)) or (runs := self._size(cell)) is None:
                continue
            sizes = {value: self._size(cell.join(Context.of([about], [value]))) for value in values}
            hits = {value: size for value, size in sizes.items() if size is not None}
            unknown, left = [value for value in values if value not in hits], runs - sum(hits.values())
            require(left >= 0, no.NotACount())
            if not left or (about in self.ranges and len(unknown) == 1):
                hits |= dict.fromkeys(unknown, left)
            cells[key] = runs, hits
        return cells

    def _size(self, context: Context) -> int | None:
        """Return how many runs have this context, if a line says so or sets that cover it do."""
        if context in self._sizes:
            return self._sizes[context][0]
        if context not in self._added:
            near = min((self._holding.get(pair, []) for pair in context.single), key=len, default=self._sizes)
            self._effort = EFFORT
            self._added[context] = self._added_up(context, list(near))
        return self._added[context]

    def _added_up(self, context: Context, near: list[Context]) -> int | None:
        if context in self._sizes:
            return self._sizes[context][0]
        self._effort -= len(near) + 1
        held, cuts = dict(context), dict[str, dict[Values, list[Context]]]()
        inside = [other for other in near if is_within(other, held)]
        for other in inside:
            for name, part in other.less(context):
                cuts.setdefault(name, {}).setdefault(part, []).append(other)
        for name, parts in cuts.items() if len(context) <= LONGEST else ():
            left, total = held.get(name) or self._rest(name, Values.of()), 0
            others = [other for other in inside if name not in other.variables]
            for part, finer in parts.items():
                if not part & ~left and self._effort >= 0:  # Only parts that do not overlap.
                    narrower = context.without([name]).join(Context.one(name, part))
                    if (size := self._added_up(narrower, finer + others)) is not None:
                        left, total = left & ~part, total + size
            if not left:
                return total
        return None

    def _rest(self, name: str, values: Values) -> Values:
        return (~values).within(self.ranges[name]) if name in self.ranges else ~values

    def _sets(self, frequency: Frequency) -> Iterator[tuple[Context, int]]:
        (hits, runs), context, event = frequency.counts, frequency.context, frequency.event
        yield context, runs
        yield context.join(event), hits
        if len(event) == 1:
            ((name, values),) = event
            rest = self._rest(name, values)
            require(rest or hits == runs, no.NotACount())
            if rest:
                yield context.join(Context.one(name, rest)), runs - hits

    def _around(self, part: Context) -> Iterator[Context]:
        """Yield the other sets that hold all of these runs."""
        for names, sets in self._index.items():
            for whole in sets.get(part.only(names), ()):
                if whole != part and is_within(part, dict(whole)):
                    yield whole

    def _width(self, whole: Context, name: str) -> int:
        """Return how many values the variable can have in these runs; 0 if that is not known."""
        values = dict(whole).get(name) or Values.of(*self.ranges.get(name, ()))
        return 0 if values.negated else len(values.members)
