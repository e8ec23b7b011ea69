"""The rule that names a subgroup, and pays for having looked."""

from dataclasses import replace

from tndpq.kernel import reasons as no
from tndpq.kernel.evidence import Evidence
from tndpq.kernel.judgments import Searched
from tndpq.kernel.refusal import require
from tndpq.kernel.rules.conditions import compares, rows_of
from tndpq.kernel.step import Step
from tndpq.kernel.table.bounds import Bound
from tndpq.kernel.table.reasons import NotShown, WeakSubgroup
from tndpq.kernel.table.subgroups import Candidates
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import rejects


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
    candidates, scope = Candidates.of(data, claim.searching), theory.scope(claim)
    scope = scope._replace(among=scope.among.join(candidates.context(claim.subgroup)))
    level, count = theory.level * candidates.share(len(claim.subgroup)), sum(candidates.counts)
    views = data.views(scope)
    if data.sampled and not claim.tolerance:
        p_value = min(1.0, len(views) * min(view.p_value(level) for view, _ in views))
        require(rejects(p_value, level), WeakSubgroup(count, level))
        step.evidence = Evidence(p_value=p_value)
    else:
        # Of two values, one mirrors the other.
        views = [
            (view, values[:1] if len(values) == 2 and len(views) == 1 else values) for view, values in views
        ]
        bound = Bound(views).between_known().lower(level).size
        require(bound > claim.tolerance, WeakSubgroup(count, level) if data.sampled else NotShown())
        step.evidence = Evidence(bound=bound)
    compares(step, theory)
    if data.sampled:
        step.rest_on("searched", count)
    return claim
