"""What a table shows of the lowest ratio of two groups' rates. `verify` and `metrics` both report it."""

from bisect import bisect_left
from fractions import Fraction
from typing import cast

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.effects import lowest_ratio
from tndpq.auditing.results import RatioBounds
from tndpq.kernel.judgments import ByRatio
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.conditions import favoured
from tndpq.kernel.table.bounds import Bound
from tndpq.prover.contrasts import Contrast
from tndpq.prover.decision import Decision

_STEPS = [Fraction(step, 100) for step in range(1, 101)]


def ratio_bounds(auditor: Auditor, decision: Decision) -> RatioBounds:
    question, data, level = cast(ByRatio, decision.question), auditor.data, auditor.theory.level
    strata = auditor.strata(question)
    values = [favoured(question, data, *strata.scope.about)]
    if data.exact:
        return RatioBounds(question.ratio, str(values[0]), None, None)
    steps = sorted({*_STEPS, question.ratio})
    try:
        data.require_every_group(strata.scope)
        data.require_groups(strata.scope)
        *_, blanks = data.fillings(strata.scope)
        held = bisect_left(
            steps, True, key=lambda r: Bound([(strata, values)], r).upper(level, blanks).size > 0
        )
    except Refusal:
        held = 0
    failed = bisect_left(
        steps, True, key=lambda r: Bound([(strata, values)], r).between_known().lower(level).size > 0
    )
    at_least, below = steps[held - 1] if held else None, steps[failed] if failed < len(steps) else None
    return RatioBounds(question.ratio, str(values[0]), at_least, below)


def ratio_cells(auditor: Auditor, decision: Decision) -> Contrast | None:
    """The cells that prove `unfair`, or else those whose ratio is most surely low."""
    question, theorem = cast(ByRatio, decision.question), decision.theorem
    if theorem and decision.verdict == "unfair" and (cells := theorem.evidence.cells):
        return Contrast.of(cells)
    strata = auditor.strata(question)
    value = favoured(question, auditor.data, *strata.scope.about)
    return lowest_ratio(auditor.data, strata, auditor.theory.level, [value])
