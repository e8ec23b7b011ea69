"""The subgroups that a search may name. They depend on the searched columns alone."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import cast

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context, Names
from tndpq.kernel.judgments import Trait
from tndpq.kernel.refusal import require
from tndpq.kernel.table.cutoffs import in_order, quantiles
from tndpq.kernel.table.reasons import NoCandidate, OnlyProbabilities, Unsearchable
from tndpq.kernel.table.source import Data
from tndpq.kernel.values import MISSING, Value, Values

DEPTH = 3
CATEGORIES = 100
"""The most values of a searched column that has no order."""
_FEW, _PARTS = 10, 4
_SHARES = (1, 1, 5, 3)
"""How the level is split among subgroups of no, one, two and three conditions."""


def _traits(data: Data, variable: str) -> dict[Trait, Values]:
    """A category is one value. A number may also lie below a cut or from it: of many values, a quartile."""
    require(data.table.has(variable), no.NoColumn(variable))
    require(variable != data.table.probability_variable, OnlyProbabilities(variable))
    counts = Counter({cast(Value, value): n for (value,), n in data.table.count([variable]).items()})
    alone, cuts, known = sorted(counts), list[Value](), list[Value]()
    if variable in data.ordered:
        known = in_order(variable, counts)
        cuts = known[2:-1] if len(known) <= _FEW else quantiles(known, counts, _PARTS)
        alone = alone if len(known) <= _FEW else [value for value in alone if value == MISSING]
    require(len(counts) > 1 and len(alone) <= CATEGORIES, Unsearchable(variable, len(counts), CATEGORIES))
    traits = {Trait(variable, "=", value): Values.of(value) for value in alone}
    for cut in cuts:
        at = known.index(cut)
        traits[Trait(variable, "<", cut)] = Values(frozenset(known[:at]))
        traits[Trait(variable, ">=", cut)] = Values(frozenset(known[at:]))
    return traits


@dataclass(frozen=True)
class Candidates:
    """Everyone, and each conjunction of up to three traits of different columns."""

    traits: Mapping[str, Mapping[Trait, Values]]

    @staticmethod
    def of(data: Data, searching: Names) -> "Candidates":
        return Candidates({variable: _traits(data, variable) for variable in searching})

    @property
    def counts(self) -> list[int]:
        """How many there are of each depth."""
        counts = [1] + [0] * min(DEPTH, len(self.traits))
        for traits in self.traits.values():
            for depth in range(len(counts) - 1, 0, -1):
                counts[depth] += counts[depth - 1] * len(traits)
        return counts

    def share(self, depth: int) -> Fraction:
        """One candidate's part of the level. All the parts add up to 1."""
        counts = self.counts
        return Fraction(_SHARES[depth], sum(_SHARES[: len(counts)]) * counts[depth])

    def context(self, subgroup: Sequence[Trait]) -> Context:
        require(len(subgroup) <= DEPTH, NoCandidate(subgroup[-1].variable if subgroup else ""))
        for trait in subgroup:
            require(trait in self.traits.get(trait.variable, ()), NoCandidate(trait.variable))
        return Context((each.variable, self.traits[each.variable][each]) for each in subgroup).join()
