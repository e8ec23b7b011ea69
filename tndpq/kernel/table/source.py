"""A classifier known by a table of counts: either all of it (`exact`), or a sample."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from fractions import Fraction
from functools import lru_cache
from math import ceil
from typing import TYPE_CHECKING, Any, cast

from tndpq.kernel.context import EVERYONE, Context, Names
from tndpq.kernel.evidence import FAR, Evidence, Gap, Scope, Scrutiny
from tndpq.kernel.judgments import Frequency, Sequent
from tndpq.kernel.reasons import NoColumn, NoRows, OneGroup, TooManyRuns
from tndpq.kernel.refusal import RUNS, require
from tndpq.kernel.source import Population
from tndpq.kernel.table import reasons as no
from tndpq.kernel.table.strata import FINE, Blanks, Strata, Unplaced
from tndpq.kernel.trusted import Statistics, Table, Tally, Weight, rejects
from tndpq.kernel.values import MISSING, Key, Ranges, Value

if TYPE_CHECKING:
    from tndpq.kernel.table.adjustment import Adjustment, PosedSample
    from tndpq.kernel.table.cutoffs import Cumulative


class Data(Population):
    """It remembers no step and guards no `fair`: each rule that gives one has compared the rows."""

    kind = "table"

    def __init__(
        self,
        table: Table,
        exact: bool,
        statistics: Statistics,
        ranges: Ranges,
        ordered: Set[str] = frozenset(),
    ) -> None:
        self.table, self.exact, self.statistics, self.ranges = table, exact, statistics, ranges
        self.sampled, self.ordered = not exact, ordered
        self._cumulative = lru_cache(maxsize=16)(self._in_order)
        self.strata = lru_cache(maxsize=16)(self._counted)
        self._dependence = lru_cache(maxsize=None)(self._tested)
        self._scrutiny = lru_cache(maxsize=None)(self._scrutinised)
        self.adjustment = lru_cache(maxsize=None)(self._adjusted)
        for variable in filter(table.has, ranges):  # `not` and the gaps go by the range, so it must be whole.
            outside = set(self.values(variable)).difference(ranges[variable])
            require(not outside, no.HiddenValues(variable, outside))

    def _counted(self, scope: Scope) -> Strata:
        left, chance = (*scope.given, *scope.groups, *scope.among.variables), self.table.probability_variable
        for name in (*left, *scope.about):
            require(self.table.has(name), NoColumn(name))
        require(chance not in left, no.OnlyProbabilities(str(chance)))
        strata = Strata.counted(scope, self.exact, self.table, self.statistics)
        self.require_size()
        return strata

    def require_size(self) -> None:
        require(self.exact or sum(self.table.count(()).values()) <= RUNS, TooManyRuns())

    def require_told(self, *variables: str) -> None:
        """Refuse a variable of which rows have no value."""
        for name in variables:
            require(self.table.has(name), NoColumn(name))
            require(self.tells(name), no.OnlyProbabilities(name))

    def require_askable(self, scope: Scope) -> None:
        self.strata(scope._replace(groups=tuple(n for n in scope.groups if n not in self.table.memberships)))

    def _tested(self, scope: Scope, hidden: bool, level: Fraction) -> tuple[float, Gap | None]:
        strata = self.strata(scope)
        strata = strata if hidden else strata.compared_where(lambda key: MISSING not in key)
        if self.sampled:
            return strata.p_value(level), None
        from tndpq.kernel.table.bounds import gap_beyond

        gap = gap_beyond(strata, self.values(scope.about[0]))
        return float(gap is None), gap

    def compared(self, scope: Scope, controls: Names) -> "PosedSample":
        """Return the rows of a question about one variable. What is given is a control too."""
        from tndpq.kernel.table.adjustment import CellRole, PosedSample

        groups, about, given, among = scope
        self.strata(scope)  # It refuses what the table cannot be asked.
        chance = self.table.probability_variable
        self.require_told(*controls)
        sample = self.table.sample((*among.variables, *given, *groups, *about), (*given, *controls))
        start, split = len(among), len(among) + len(given)
        roles = [
            CellRole(cell[start:split], cell[split:-1], cell[-1]) if among.admits(cell) else None
            for cell in sample.cells
        ]
        require(any(roles), NoRows(among))
        return PosedSample(sample, roles, self.table.probability_values if about == (chance,) else ())

    def _adjusted(self, scope: Scope, controls: Names, level: Fraction, by_value: bool) -> "Adjustment":
        return self.statistics.adjusted(self.compared(scope, controls), level, by_value)

    def ordering(self, variable: str) -> "Data":
        """Return the same rows, with this variable read in order too."""
        if variable in self.ordered:
            return self
        return Data(self.table, self.exact, self.statistics, self.ranges, {*self.ordered, variable})

    def cumulative(self, scope: Scope) -> "Cumulative":
        return self._cumulative(self.strata(scope))

    @staticmethod
    def _in_order(strata: Strata) -> "Cumulative":
        from tndpq.kernel.table.cutoffs import Cumulative

        return Cumulative.of(strata)

    def views(self, scope: Scope) -> list[tuple[Strata, list[Value]]]:
        """Return where a gap is looked for: in each value's share and, if there is an order, at cutoffs."""
        return self._views(self.strata(scope), scope.about[0] in self.ordered)

    def _views(self, strata: Strata, ordered: bool) -> list[tuple[Strata, list[Value]]]:
        values = self.values(*strata.scope.about)
        if not ordered:
            return [(strata, values)]
        cumulative = self._cumulative(strata)
        at_cutoffs = cumulative, cumulative.tested
        return [at_cutoffs, (strata, values)] if len(values) <= FINE else [at_cutoffs]

    def dependence(self, scope: Scope, level: Fraction) -> float:
        return self._dependence(scope, True, level)[0]

    def values(self, variable: str) -> list[Value]:
        if variable == self.table.probability_variable:
            return list(self.table.probability_values)
        return sorted(cell for (cell,) in self.table.count((variable,)) if isinstance(cell, Value))

    def possible(self, variable: str) -> Sequence[Value]:
        return self.ranges.get(variable) or self.values(variable)

    def limits(self, tally: Tally, level: Fraction) -> tuple[Fraction, Fraction]:
        return (tally.mean, tally.mean) if self.exact else self.statistics.interval(tally, level)

    def answers(self, context: Context, event: Context) -> bool:
        """Return whether the table can be asked this query at all."""
        left = context.variables
        return (
            all(map(self.table.has, left + event.variables)) and self.table.probability_variable not in left
        )

    def tally(self, context: Context, event: Context) -> Tally | None:
        """Return the event's share of the rows that match the context, if any do."""
        single = {name: values.single for name, values in context if values.single is not None}
        strata = self.strata(Scope((), event.variables, tuple(single), context.without(single)))
        key = tuple(single.values())
        return strata.share(key, (), event) if key in strata.keys else None

    def _matched(self, context: Context, event: Context) -> Tally:
        if (tally := self.tally(context, event)) is None:
            raise NoRows(context)
        return tally

    def lacks(self, variable: str) -> bool:
        return not self.table.has(variable)

    def tells(self, variable: str) -> bool:
        return self.table.has(variable) and variable != self.table.probability_variable

    def occurs(self, context: Context) -> bool:
        if told := all(map(self.tells, context.variables)):
            require(self._matched(EVERYONE, context).total, NoRows(context))
        return told

    def hides(self, variable: str) -> bool:
        if variable == self.table.probability_variable:
            return MISSING in self.table.probability_values
        return self.table.has(variable) and (MISSING,) in self.table.count((variable,))

    def known_values(self, variable: str) -> Set[Value] | None:
        if variable == self.table.probability_variable:
            return set(self.table.probability_values) - {MISSING}
        return self.table.found(variable) if self.table.has(variable) else None

    def answer(self, context: Context, event: Context) -> tuple[Fraction, Evidence]:
        tally = self._matched(context, event)
        return tally.mean, Evidence((tally,))

    def count(self, context: Context, event: Context) -> Frequency:
        tally = self._matched(context, event)
        require(tally.squares is None and tally.n % 1 == 0 == tally.total % 1, no.NoCounts())
        return Frequency(context, event, int(tally.total), int(tally.n))

    def refute_share(self, context: Context, event: Context, low: Fraction, high: Fraction) -> None:
        if self.exact and self.answers(context, event) and (tally := self.tally(context, event)):
            require(low <= tally.mean <= high, no.AgainstTable(tally))

    def refute_count(self, frequency: Frequency) -> None:
        if self.answers(frequency.context, frequency.event):
            tally = self.tally(frequency.context, frequency.event)
            require(tally and (tally.total, tally.n) == frequency.counts, no.AgainstRecount(tally))

    def refute_independence(self, scope: Scope, hidden: bool, level: Fraction) -> float | None:
        tested = [scope._replace(about=(variable,)) for variable in scope.about]
        if len(tested) > 1 and self.sampled and self.table.probability_variable not in scope.about:
            tested.append(scope)  # In exact data the conclusion itself is recounted.
        least = 1.0
        for part in tested:
            if self.sampled and len(part.about) == 1 and part.about[0] in self.ordered:
                p_value, gap = self.p_value_by_views(part, level, hidden), None
            else:
                p_value, gap = self._dependence(part, hidden, level)
            if rejects(p_value, level):
                raise no.DependentTable(part, gap) if gap else no.DependentSample(part, p_value)
            least = min(least, p_value)
        return least if self.sampled else None

    def p_value_by_views(self, scope: Scope, level: Fraction, hidden: bool = True) -> float:
        """Return the p-value of the stratified test and, if there is an order, the rank test together."""
        views = [view for view, _ in self.views(scope)]
        views = views if hidden else [view.compared_where(lambda key: MISSING not in key) for view in views]
        return min(1.0, len(views) * min(view.p_value(level) for view in views))

    def scrutiny(self, scope: Scope, level: Fraction) -> Scrutiny:
        return self._scrutiny(scope, level)

    def _scrutinised(self, scope: Scope, level: Fraction) -> Scrutiny:
        from tndpq.kernel.table.guards.scrutiny import scrutinise

        in_order = self.sampled and scope.about[0] in self.ordered
        strata, values = self._views(self.strata(scope), in_order)[0]
        blank = sum(n for groups in self._blanks(scope).values() for n in groups.values())
        return scrutinise(strata, values, blank, level)

    def refute_estimate(self, sequent: Sequent, level: Fraction) -> None:
        asked = self.sampled and self.answers(sequent.context, sequent.event)
        if asked and (tally := self.tally(sequent.context, sequent.event)):
            low, high = self.statistics.interval(tally, level / 100)
            require(low <= sequent.p <= high, no.AgainstRows(sequent.p, tally, low, high))

    def respelt(self, scope: Scope, with_outputs: bool = True) -> Iterator[tuple[str, Scope]]:
        """Yield the scope with a variable's merged spellings kept apart, for each variable that has some."""
        named = (*scope.groups, *(scope.about if with_outputs else ()), *scope.given, *scope.among.variables)
        written = {name: apart for name in named if (apart := self.table.as_written(name))}
        # Each alone has more rows to a cell, and all together show a gap that needs two of them.
        for split in dict.fromkeys([*((name,) for name in written), *([tuple(written)] if written else [])]):
            groups, about, given = (
                tuple(written[n] if n in split else n for n in part) for part in scope[:3]
            )
            given += tuple(written[name] for name in scope.among.variables if name in split)
            yield split[0], Scope(groups, about, given, scope.among)

    def require_unmerged(self, scope: Scope, tolerance: Fraction, level: Fraction) -> None:
        """Refuse if a gap far beyond chance lies hidden among spellings that count as one value."""
        from tndpq.kernel.table.bounds import is_stark

        for variable, apart in self.respelt(scope):
            for view, values in self._views(self.strata(apart), ordered=scope.about[0] in self.ordered):
                require(not is_stark(view, values, tolerance, level / FAR), no.SpellingsDiffer(variable))

    def require_no_wider(self, scope: Scope, tolerance: Fraction, level: Fraction) -> None:
        """Refuse if the rows show a gap beyond a tolerance that is taken on trust."""
        from tndpq.kernel.table.bounds import gap_beyond, is_stark

        strata, values = self.strata(scope), self.values(*scope.about)
        wider = (
            is_stark(strata, values, tolerance, level)
            if self.sampled
            else gap_beyond(strata, values, tolerance)
        )
        require(not wider, no.AgainstTolerance(tolerance))
        self.require_unmerged(scope, tolerance, level)
        self.require_even_blanks(scope, level)

    def require_even_blanks(self, scope: Scope, level: Fraction) -> None:
        """Refuse unless groups lack a target about equally often."""
        whole = scope._replace(given=tuple(name for name in scope.given if name not in self.table.outputs))
        cells = []
        for pattern, blank in self._blanks(whole).items():
            rows = self.strata(whole).counts.get(cast(Key, pattern), {})
            cells.append({group: (rows.get(group, 0), blank.get(group, 0)) for group in {**rows, **blank}})
        require(not cells or self.is_evenly_blank(cells, level), no.UnevenBlanks(scope.groups))

    def is_evenly_blank(self, strata: Iterable[Mapping[Key, tuple[Weight, Weight]]], level: Fraction) -> bool:
        """Return whether groups' rows with a value and without it agree as far as chance allows.

        Part of a row counts as one.
        """
        counts: list[Any] = [
            {group: {True: ceil(known), False: ceil(blank)} for group, (known, blank) in groups.items()}
            for groups in strata
        ]
        return not rejects(self.statistics.independence(counts, level / FAR), level / FAR)

    def groups(self, scope: Scope) -> Set[Key]:
        """Return the groups, also those that `among` leaves out."""
        return self.strata(Scope((), scope.about, scope.groups)).keys

    def require_groups(self, scope: Scope) -> None:
        require(self.strata(scope), NoRows(scope.among))
        groups = self.groups(scope)
        require(sum(MISSING not in group for group in groups) > 1, OneGroup(scope.groups))
        for index, variable in enumerate(scope.groups):
            absent = set(self.ranges.get(variable, ())) - {group[index] for group in groups}
            require(not absent, no.AbsentValue(variable, absent))

    def require_every_group(self, scope: Scope) -> None:
        strata, groups = self.strata(scope), self.groups(scope)
        if (key := strata.lacking(len(groups))) is not None:
            absent = Context.of(scope.groups, min(groups - strata.groups(key)))
            raise no.AbsentGroup(scope.stratum(key), absent)

    def fillings(self, scope: Scope) -> Iterator[Blanks]:
        """Yield what a `fair` must survive: no blanks, and then those that could fall in each stratum."""
        yield {}
        if blanks := self.blank_rows(self.strata(scope)):
            yield blanks

    def _unanswered(self, scope: Scope) -> Unplaced:
        """Return the rows without a target. They may have any value of it, also where that is given."""
        outputs, rows = self.table.outputs, Unplaced()
        given, among = [name for name in scope.given if name not in outputs], scope.among.without(outputs)
        group_at, among_at = len(given), len(given) + len(scope.groups)
        for cell, weight in self.table.unanswered((*given, *scope.groups, *among.variables)).items():
            if among.admits(cell[among_at:]):
                recorded, group = dict(zip(given, cell, strict=False)), cell[group_at:among_at]
                groups = rows.setdefault(tuple(map(recorded.get, scope.given)), {})
                groups[group] = groups.get(group, 0) + weight
        return rows

    def _blanks(self, scope: Scope) -> Unplaced:
        """Return the rows that could not test an assumed verdict."""
        return self._unanswered(scope)

    def blank_rows(self, strata: Strata) -> Blanks:
        """Return the blanks that could fall in each stratum. A cell of nothing else could hold any share."""
        if not (unanswered := self._unanswered(scope := strata.scope)):
            return {}
        from tndpq.kernel.table.fillings import Completions

        groups, keys, placed = self.groups(scope), Completions(strata.keys), dict[Key, Mapping[Key, Weight]]()
        # A blank lies in a stratum for each value of the outputs that are given, and all must occur.
        answers = tuple(name for name in scope.given if name in self.table.outputs)
        fillings = len(self.strata(Scope((), scope.about, answers, scope.among.only(self.table.outputs))))
        for pattern, rows in unanswered.items():
            for group in rows:
                if len(keys.of(pattern)) != fillings or group not in groups:
                    cell = zip((*scope.given, *scope.groups), pattern + group, strict=True)
                    recorded = {name: value for name, value in cell if value is not None}
                    raise no.BlankCell(Context.of([*recorded], [*recorded.values()]))
            placed.update(dict.fromkeys(keys.of(pattern), rows))
        return placed
