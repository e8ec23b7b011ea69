"""What the rules that give a verdict share. The conditions on a `fair` are in `fair_conditions`."""

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Names
from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import ByRatio, Fairness
from tndpq.kernel.refusal import require
from tndpq.kernel.step import Step
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import Value, Verbatim

if TYPE_CHECKING:
    from tndpq.kernel.table.source import Data

_PARTED = 12


def parts_of(protected: Names) -> Iterator[Names]:
    """Yield the proper subsets, the smallest first. Of very many variables, only each alone."""
    for size in range(1, len(protected) if len(protected) <= _PARTED else 2):
        yield from combinations(protected, size)


def verdict_of(step: Step, theory: Theory, fair: bool) -> tuple[Fairness, Scope]:
    claim = step.claim_of(Fairness)
    require(claim.fair == fair, no.OtherVerdict("fair" if fair else "unfair"))
    return claim, theory.scope(claim)


def compares(step: Step, theory: Theory) -> None:
    """Note that the step rests on the classifier's answers and, in a sample, on a test."""
    step.rest_on("ground")
    if theory.source.sampled:
        step.tested(theory.level)


def rows_of(theory: Theory) -> "Data":
    """Return the source, for a rule that needs a table."""
    if theory.rows is None:
        raise no.NoDistribution() if theory.model else no.NoTable()
    return theory.rows


def favoured(claim: ByRatio, data: "Data", variable: str) -> Value:
    """Return the favourable value as the table has it. Only a `distinct` column tells its spellings apart."""
    known, spelling = data.possible(variable), claim.favourable.spelling
    for value in (Verbatim(spelling), Value(spelling)):
        if value in known:
            return known[known.index(value)]
    raise no.UnseenValue(variable, claim.favourable, set(known))
