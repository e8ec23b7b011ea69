"""The rule that names a subgroup and pays for having looked, and the subgroups that it may name."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import cast

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Evidence, Scope
from tndpq.kernel.judgments import Searched, Trait
from tndpq.kernel.refusal import require
from tndpq.kernel.rules.conditions import compares, rows_of
from tndpq.kernel.step import Step
from tndpq.kernel.table.bounds import Bound
from tndpq.kernel.table.cutoffs import in_order, quantiles
from tndpq.kernel.table.gap_reasons import NoCandidate, NotShown, Unsearchable, WeakSubgroup
from tndpq.kernel.table.source import Data
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING, Value, Values

DEPTH = 3
CATEGORIES = 100
"""The most values of a searched column that has no order."""
_FEW, _PARTS = 10, 4
_SHARES = (1, 1, 5, 3)
"""How the level is split among subgroups of no, one, two and three conditions."""


def _traits(data: Data, variable: str) -> dict[Trait, Values]:
    """Return each condition with its values. A number may lie below a cut or from it, such as a quartile."""
    data.require_told(variable)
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

    def narrowed(self, claim: Searched, theory: Theory) -> tuple[Scope, Fraction]:
        """Return the rows of the claim's subgroup, and the level of its test."""
        scope = theory.scope(claim)
        among = scope.among.join(self.context(claim.subgroup))
        return scope._replace(among=among), theory.level * self.share(len(claim.subgroup))

    def share(self, depth: int) -> Fraction:
        """Return one candidate's part of the level. All the parts add up to 1."""
        counts = self.counts
        return Fraction(_SHARES[depth], sum(_SHARES[: len(counts)]) * counts[depth])

    def context(self, subgroup: Sequence[Trait]) -> Context:
        require(len(subgroup) <= DEPTH, NoCandidate(subgroup[-1].variable if subgroup else ""))
        for trait in subgroup:
            require(trait in self.traits.get(trait.variable, ()), NoCandidate(trait.variable))
        return Context(
            (condition.variable, self.traits[condition.variable][condition]) for condition in subgroup
        ).join()


def search(step: Step, theory: Theory) -> Searched:
    """unfair A given X beyond ε searching Z where C, if the groups differ in the subgroup C.

    C joins up to three conditions on different columns of Z: `z = v`, or for a column that is declared
    `ordered`, `z < c` and `z >= c`. The cuts c are its quartiles, or with ten values or fewer, any. The
    checker counts every such subgroup, and a sample's test takes only this one's part of the level. So all
    the subgroups that one search names count as one test.

    Without `where` it says that some such subgroup is unfair. That follows from a step that names one,
    or else the rule tests all the rows. No rule gives `fair` for a search.
    """
    claim, data = step.claim_of(Searched), rows_of(theory)
    require(not claim.fair, no.OtherVerdict("unfair"))
    if step.premises:
        (named,) = step.premises_of(Searched, 1)
        step.evidence = step.premises[0].evidence
        return replace(named, subgroup=())
    candidates = Candidates.of(data, claim.searching)
    (scope, level), count = candidates.narrowed(claim, theory), sum(candidates.counts)
    views = data.views(scope)
    if data.sampled and not claim.tolerance:
        p_value = data.p_value_by_views(scope, level)
        require(rejects(p_value, level), WeakSubgroup(count, level))
        step.evidence = Evidence(p_value=p_value)
    else:
        if len(views) == 1 and len(values := views[0][1]) == 2:  # One mirrors the other.
            views = [(views[0][0], values[:1])]
        bound = Bound(views).between_known().lower(level).size
        require(bound > claim.tolerance, WeakSubgroup(count, level) if data.sampled else NotShown())
        step.evidence = Evidence(bound=bound)
    compares(step, theory)
    if data.sampled:
        step.rest_on("searched", count)
    return claim
