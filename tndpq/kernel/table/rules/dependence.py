"""Rules that show `unfair` by a test of independence."""

from dataclasses import replace
from fractions import Fraction

from tndpq.kernel.evidence import Evidence
from tndpq.kernel.judgments import Fairness
from tndpq.kernel.refusal import require
from tndpq.kernel.rules.conditions import compares, rows_of, verdict_of
from tndpq.kernel.step import Basis, Step
from tndpq.kernel.table.reasons import NoDifference, NotRejected
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import rejects


def test(step: Step, theory: Theory) -> Fairness:
    """unfair A given X, if the stratified test rejects independence; in exact data, if a stratum differs."""
    step.takes(0)
    claim, scope = verdict_of(step, theory, fair=False)
    data = rows_of(theory)
    p_value = data.dependence(scope, theory.level)
    refusal = NotRejected("stratified", p_value, theory.level) if data.sampled else NoDifference()
    require(rejects(p_value, theory.level), refusal)
    compares(step, theory)
    step.evidence = Evidence(p_value=p_value if data.sampled else None)
    return replace(claim, tolerance=Fraction(0))


def ranks(step: Step, theory: Theory) -> Fairness:
    """unfair A given X, if the target is a number and the stratified rank test rejects independence.

    It finds a shift that is too thinly spread over the values for `test`, so it serves continuous
    targets too. In exact data, some stratum must differ at some cutoff.
    """
    step.takes(0)
    (claim, scope), data = verdict_of(step, theory, fair=False), rows_of(theory)
    strata = data.cumulative(scope)
    if data.exact:
        from tndpq.kernel.table.bounds import gap_beyond

        require(gap_beyond(strata, strata.cutoffs), NoDifference())
    else:
        p_value = strata.p_value(theory.level)
        require(rejects(p_value, theory.level), NotRejected("rank", p_value, theory.level))
        step.evidence = Evidence(p_value=p_value)
    compares(step, theory)
    step.basis = Basis(in_order=True)
    return replace(claim, tolerance=Fraction(0))
