"""Listed probabilities, indexed, and held against one another."""

from collections.abc import Iterable, Mapping
from fractions import Fraction

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Sequent
from tndpq.kernel.refusal import bounded, require, total
from tndpq.kernel.values import Key, Ranges, Value, Values


class Distribution:
    """What is listed about one variable in one context. It refuses to become incoherent."""

    def __init__(self, declared: Key | None) -> None:
        self.declared = declared
        self.listed: dict[Value, Sequent] = {}
        self.sum = Fraction(0)

    @property
    def sequents(self) -> list[Sequent]:
        return list(self.listed.values())

    def add(self, value: Value, sequent: Sequent) -> None:
        if value in self.listed:
            earlier = self.listed[value]
            require(earlier.p == sequent.p, no.TwoAnswers([earlier, sequent]))
            return
        self.listed[value] = sequent
        self.sum = bounded(self.sum + sequent.p)
        complete = self.declared is not None and len(self.listed) == len(self.declared)
        if self.sum > 1 or (complete and self.sum < 1):
            raise no.WrongSum(self.sequents, self.sum)

    def bounds(self, values: Values) -> tuple[Fraction, Fraction]:
        """The least and the most that the probability of these values can be."""
        low = total(sequent.p for value, sequent in self.listed.items() if value in values)
        high = low + 1 - self.sum
        rest = ~values if self.declared is None else (~values).within(self.declared)
        if not values.negated and values.members <= self.listed.keys():
            return low, low
        if not rest.negated and rest.members <= self.listed.keys():
            return high, high
        return low, high

    def whole(self) -> dict[Value, Fraction] | None:
        """Every value's probability, if each is listed or implied by the rest."""
        known = {value: sequent.p for value, sequent in self.listed.items()}
        unlisted = [value for value in self.declared or () if value not in known]
        if len(unlisted) == 1:
            return known | {unlisted[0]: 1 - self.sum}
        return known if self.sum == 1 else None


class Lines:
    """Sequents by their variable, then by the variables of their context, then by that context."""

    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges
        self.index: dict[str, dict[frozenset[str], dict[Context, Distribution]]] = {}

    def add(self, sequent: Sequent) -> None:
        variable, values = sequent.event[0]
        if len(sequent.event) > 1 or values.single is None:
            raise no.CompoundLine()
        require(0 <= sequent.p <= 1, no.NotAProbability(sequent.p))
        contexts = self.index.setdefault(variable, {}).setdefault(frozenset(sequent.context.variables), {})
        distribution = contexts.setdefault(sequent.context, Distribution(self.ranges.get(variable)))
        distribution.add(values.single, sequent)

    def contexts(self, variable: str, shape: Iterable[str]) -> Mapping[Context, Distribution]:
        return self.index.get(variable, {}).get(frozenset(shape), {})

    def distribution(self, context: Context, variable: str) -> Distribution | None:
        return self.contexts(variable, context.variables).get(context)

    def refute(self, context: Context, event: Context, low: Fraction, high: Fraction) -> None:
        for variable, values in event:
            if known := self.distribution(context, variable):
                least, most = known.bounds(values)
                if low > most or (len(event) == 1 and high < least):
                    raise no.AgainstLines(known.sequents)
