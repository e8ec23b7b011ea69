"""A classifier known by its `ground` lines, and counts known by `observed` lines."""

from collections.abc import Iterable, Mapping
from fractions import Fraction

from tndpq.kernel.judgments import Fairness, Frequency, Sequent
from tndpq.kernel.refusal import RUNS, Refusal, bounded, require, total
from tndpq.kernel.values import MISSING, Assignments, Value, Values

Ranges = Mapping[str, tuple[Value, ...]]


class Distribution:
    """What is listed about one variable in one context. It refuses to become incoherent."""

    def __init__(self, declared: tuple[Value, ...] | None) -> None:
        self.declared = declared
        self.listed: dict[Value, Sequent] = {}
        self.sum = Fraction(0)

    def add(self, value: Value, sequent: Sequent) -> None:
        if value in self.listed:
            earlier = self.listed[value]
            require(earlier.p == sequent.p, "incoherent/twice", sequents=[earlier, sequent])
            return
        self.listed[value] = sequent
        self.sum = bounded(self.sum + sequent.p)
        complete = self.declared is not None and len(self.listed) == len(self.declared)
        if self.sum > 1 or (complete and self.sum < 1):
            raise Refusal("incoherent/sum", sequents=list(self.listed.values()), sum=self.sum)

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


class Listed:
    """Sequents by their variable, then by the variables of their context, then by that context."""

    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges
        self.index: dict[str, dict[frozenset[str], dict[Assignments, Distribution]]] = {}
        self.hidden = {variable for variable, values in ranges.items() if MISSING in values}
        self._unrefuted: set[tuple[object, ...]] = set()

    def add(self, sequent: Sequent) -> None:
        variable, values = sequent.event[0]
        if len(sequent.event) > 1 or values.single is None:
            raise Refusal("incoherent/compound")
        require(0 <= sequent.p <= 1, "probability/range", number=sequent.p)
        self._unrefuted.clear()
        shape = frozenset(dict(sequent.context))
        contexts = self.index.setdefault(variable, {}).setdefault(shape, {})
        distribution = contexts.setdefault(sequent.context, Distribution(self.ranges.get(variable)))
        distribution.add(values.single, sequent)
        self.hidden.update(name for name, held in sequent.context if MISSING in held.members)

    def contexts(self, variable: str, shape: Iterable[str]) -> Mapping[Assignments, Distribution]:
        return self.index.get(variable, {}).get(frozenset(shape), {})

    def distribution(self, context: Assignments, variable: str) -> Distribution | None:
        return self.contexts(variable, dict(context)).get(context)

    def probability(self, context: Assignments, event: Assignments) -> Fraction | None:
        variable, values = event[0]
        known = self.distribution(context, variable)
        if known is None or len(event) > 1 or values.single is None or values.single not in known.listed:
            return None
        return known.listed[values.single].p

    def refute(self, context: Assignments, event: Assignments, low: Fraction, high: Fraction) -> None:
        """Refuse a probability within [low, high] where the listed sequents leave no room for one."""
        for variable, values in event:
            if known := self.distribution(context, variable):
                least, most = known.bounds(values)
                if low > most or (len(event) == 1 and high < least):
                    raise Refusal("refuted/listed", sequents=list(known.listed.values()))

    def refute_independence(
        self,
        added: frozenset[str],
        variable: str,
        atomic: frozenset[str],
        compound: Assignments,
        hidden: bool,
    ) -> None:
        """Pool the contexts that differ only in `added`. With `hidden`, `missing` is a stratum too."""
        if (question := (added, variable, atomic, compound, hidden)) in self._unrefuted:
            return
        shape, pools = atomic | frozenset(dict(compound)), dict[Assignments, Distribution]()
        shapes = [shape, shape | added] if len(added) == 1 else list(self.index.get(variable, ()))
        for listed_shape in (candidate for candidate in shapes if candidate - added == shape):
            for context, known in self.contexts(variable, listed_shape).items():
                stratum = tuple(pair for pair in context if pair[0] not in added)
                if all(
                    values.blocks or (hidden and values.single is not None)
                    if name in atomic
                    else (name, values) in compound
                    for name, values in stratum
                ):
                    pool = pools.setdefault(stratum, Distribution(known.declared))
                    try:
                        for value, sequent in known.listed.items():
                            pool.add(value, sequent)
                    except Refusal as clash:
                        if clash.code == "limit":
                            raise
                        raise Refusal(
                            "refuted/pooled", added=added, variable=variable, **clash.facts
                        ) from None
        self._unrefuted.add(question)

    def refute_fairness(self, claim: Fairness, target: str) -> None:
        """No two listed answers for exactly these variables may be further apart than the claim allows."""
        strata: dict[Assignments, list[Distribution]] = {}
        for context, known in self.contexts(target, claim.protected + claim.given).items():
            stratum = tuple(pair for pair in context if pair[0] in claim.given)
            if all(values.single is not None for _, values in stratum):
                strata.setdefault(stratum, []).append(known)
        for answers in strata.values():
            for value in self.ranges.get(target) or sorted(
                {value for known in answers for value in known.listed}
            ):
                bounds = {known: known.bounds(Values.of(value)) for known in answers}
                high, low = (
                    max(answers, key=lambda known: bounds[known][0]),
                    min(answers, key=lambda known: bounds[known][1]),
                )
                sequents = [*high.listed.values(), *low.listed.values()]
                require(
                    bounds[high][0] - bounds[low][1] <= claim.tolerance, "refuted/listed", sequents=sequents
                )


class Observed:
    """The `observed` lines: one n for a context, one k for a query, and shares that are coherent."""

    def __init__(self, ranges: Ranges) -> None:
        self.frequencies: dict[tuple[Assignments, Assignments], Frequency] = {}
        self.by_context: dict[Assignments, Frequency] = {}
        self.shares = Listed(ranges)

    def add(self, frequency: Frequency) -> None:
        hits, runs = frequency.counts
        require(runs <= RUNS, "limit/runs")
        self.refute(frequency)
        self.frequencies[frequency.context, frequency.event] = self.by_context[frequency.context] = frequency
        if len(frequency.event) == 1 and frequency.event[0][1].single is not None:
            self.shares.add(Sequent(frequency.context, frequency.event, Fraction(hits, runs)))

    def refute(self, frequency: Frequency) -> None:
        same_query = self.frequencies.get((frequency.context, frequency.event), frequency)
        same_context = self.by_context.get(frequency.context, frequency)
        require(same_context.runs == frequency.runs, "refuted/count", found=same_context)
        require(same_query == frequency, "refuted/count", found=same_query)
        share = Fraction(*frequency.counts)
        self.shares.refute(frequency.context, frequency.event, share, share)
