"""A classifier known by its `ground` and `observed` lines."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from math import prod

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context
from tndpq.kernel.evidence import NOTHING_MEASURED, Evidence, Gap, Scope
from tndpq.kernel.judgments import Frequency, Judgment, Sequent
from tndpq.kernel.refusal import require
from tndpq.kernel.sources.lines import Distribution, Lines
from tndpq.kernel.sources.observed import Observed
from tndpq.kernel.sources.source import Source
from tndpq.kernel.sources.strata import Strata, widest_pair
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import MISSING, Ranges, Value, Values


class Listed(Source):
    tabular = sampled = False

    def __init__(self, ranges: Ranges) -> None:
        self.ranges, self.lines, self.observed = ranges, Lines(ranges), Observed(ranges)
        self._hidden = {variable for variable, values in ranges.items() if MISSING in values}
        self._unrefuted: set[tuple[Scope, bool]] = set()

    def add(self, line: Judgment) -> None:
        """A `ground` or `observed` line, in normal form."""
        if isinstance(line, Frequency):
            self.observed.add(line)
        elif isinstance(line, Sequent):
            self.lines.add(line)
            self._hidden.update(name for name, held in line.context if MISSING in held.members)
            self._unrefuted.clear()
        else:
            raise no.CompoundLine()

    def lacks(self, variable: str) -> bool:
        return False

    def hides(self, variable: str) -> bool:
        return variable in self._hidden

    def known_values(self, variable: str) -> None:
        return None

    def values(self, variable: str) -> Sequence[Value]:
        shapes = self.lines.index.get(variable, {}).values()
        return sorted({value for shape in shapes for known in shape.values() for value in known.listed})

    def possible(self, variable: str) -> Sequence[Value]:
        return self.ranges.get(variable) or self.values(variable)

    def answer(self, context: Context, event: Context) -> tuple[Fraction, Evidence]:
        variable, values = event[0]
        known = self.lines.distribution(context, variable)
        if known is None or len(event) > 1 or values.single not in known.listed:
            raise no.Unlisted()
        return known.listed[values.single].p, NOTHING_MEASURED

    def count(self, context: Context, event: Context) -> Frequency:
        require((context, event) in self.observed.frequencies, no.Unobserved())
        return self.observed.frequencies[context, event]

    def refute_share(self, context: Context, event: Context, low: Fraction, high: Fraction) -> None:
        self.lines.refute(context, event, low, high)

    def refute_count(self, frequency: Frequency) -> None:
        self.observed.refute(frequency)

    def refute_fairness(self, scope: Scope, tolerance: Fraction) -> None:
        (target,) = scope.about
        strata: dict[Context, list[Distribution]] = {}
        for context, known in self.lines.contexts(target, scope.groups + scope.given).items():
            stratum = context.only(scope.given)
            if all(values.single is not None for _, values in stratum):
                strata.setdefault(stratum, []).append(known)
        for answers in (answers for answers in strata.values() if len(answers) > 1):
            listed = sorted({value for known in answers for value in known.listed})
            for value in self.ranges.get(target) or listed:
                bounds = {known: known.bounds(Values.of(value)) for known in answers}
                size, high, low = widest_pair(bounds, surely=True)
                require(size <= tolerance, no.AgainstLines(high.sequents + low.sequents))

    def refute_independence(self, scope: Scope, hidden: bool, level: Fraction) -> None:
        """Lines whose contexts differ only in the groups would be of one distribution."""
        if (scope, hidden) in self._unrefuted:
            return
        for variable in scope.about:
            pools: dict[Context, Distribution] = {}
            for stratum, known in self._comparable(scope, variable, hidden):
                pool = pools.setdefault(stratum, Distribution(known.declared))
                try:
                    for value, sequent in known.listed.items():
                        pool.add(value, sequent)
                except (no.TwoAnswers, no.WrongSum) as clash:
                    raise no.DependentLines(scope.groups, variable, clash.sequents) from None
        self._unrefuted.add((scope, hidden))

    def _comparable(
        self, scope: Scope, variable: str, hidden: bool
    ) -> Iterator[tuple[Context, Distribution]]:
        groups, shape = frozenset(scope.groups), frozenset(scope.given + scope.among.variables)
        shapes = [shape, shape | groups] if len(groups) == 1 else list(self.lines.index.get(variable, ()))
        for listed_shape in (candidate for candidate in shapes if candidate - groups == shape):
            for context, known in self.lines.contexts(variable, listed_shape).items():
                stratum = context.without(groups)
                given = stratum.only(scope.given)
                single = all(values.blocks or (hidden and values.single is not None) for _, values in given)
                if single and stratum.less(given) == scope.among:
                    yield stratum, known

    def refute_move(self, premise: Sequent, conclusion: Sequent, level: Fraction) -> None:
        """A sequent about an impossible context says nothing, so nothing follows from it."""
        for variable, values in premise.context.less(conclusion.context):
            if known := self.lines.distribution(conclusion.context, variable):
                require(known.bounds(values)[1], no.ImpossibleContext(variable, known.sequents))

    def require_groups(self, scope: Scope) -> None:
        for variable in scope.groups + scope.given:
            require(variable in self.ranges, no.NoRange(variable))
        known = prod(len(set(self.ranges[variable]) - {MISSING}) for variable in scope.groups)
        require(known > 1, no.OneGroup(scope.groups))

    def gaps(self, scope: Scope, level: Fraction) -> Iterator[Gap]:
        for key in product(*(self.ranges[variable] for variable in scope.given)):
            answers = {}
            for group in product(*(self.ranges[variable] for variable in scope.groups)):
                context = scope.cell(key, group)
                known = self.lines.distribution(context, scope.about[0])
                answers[group] = (known and known.whole()) or {}
                require(answers[group], no.UnlistedGroup(context))
            for value in sorted({value for answer in answers.values() for value in answer}):
                shares = {group: answer.get(value, Fraction(0)) for group, answer in answers.items()}
                size, high, low = widest_pair({group: (p, p) for group, p in shares.items()}, surely=True)
                yield Gap(size, key, high, low, value, (Tally(1, shares[high]), Tally(1, shares[low])))

    def strata(self, scope: Scope) -> Strata:
        raise no.NoTable()

    def dependence(self, scope: Scope, level: Fraction) -> float:
        raise no.NoTable()
