"""The kernel's adjusted test as a reader needs it: gaps with names, and pairs to read.

Each group is held against the largest, unless it has under 10 rows or no overlap. Up to 100 close pairs are
chosen without looking at their results, from 500 rows of the group and 4,000 of the largest. Each value of
the target is tested. More than four numbers go by rank, unless there is a tolerance or they are codes.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tndpq.auditing.adjusted.results import (
    AfterControls,
    GapAfterControls,
    MatchedPair,
    MatchedPerson,
    Matches,
)
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.labels import labelled
from tndpq.errors import TndpqError
from tndpq.kernel.judgments import Adjusted, FairnessClaim
from tndpq.kernel.table.adjustment import (
    AdjustedGap,
    Adjustment,
    DependentAdjusted,
    ManyLevels,
    ManyToAdjust,
    NoFit,
    PosedSample,
    TextInNumbers,
)
from tndpq.kernel.table.rules.adjusted import adjustment_of, where_thin
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING, Value
from tndpq.messages.caveats import fit_assumption
from tndpq.numerals import significant
from tndpq.prose import Caveat, prose
from tndpq.prover.decision import Decision
from tndpq.text import listing

if TYPE_CHECKING:
    from tndpq.stats.adjusting.pairs import MatchedRow

_PAIRS_SHOWN, _NAMED = 3, 6


def require_adjustable(controls: Sequence[str], others: Sequence[str], exact: bool) -> None:
    """Refuse controls of an exact table, or among the `others`, which have another role."""
    if controls and exact:
        message = "--adjust fits a sample, and a table that is --exact is none"
        raise TndpqError("usage", message, "leave out --exact, or give the controls with --given")
    if both := [name for name in controls if name in others]:
        raise TndpqError("usage", f"`{both[0]}` is in --adjust, and has another role too", "give it one")


def controls_in_words(controls: Sequence[str]) -> str:
    return listing(controls) if len(controls) <= _NAMED else f"the {len(controls)} controls"


def after_controls(auditor: Auditor, asked: Adjusted, question: Adjusted) -> AfterControls:
    """Return the result of a test that could be made. `asked` has the variables in the user's order."""
    theory = auditor.theory
    adjustment = adjustment_of(question, theory)

    def shown(gap: AdjustedGap) -> bool:
        return rejects(gap.p_value, theory.level) and (gap.least > asked.tolerance or not asked.tolerance)

    gaps = sorted(adjustment.gaps, key=lambda gap: (not shown(gap), MISSING in gap.group))
    matches = None
    if shown(gaps[0]):
        compared = auditor.data.compared(theory.scope(question), question.adjusting)
        matches = _matches(compared, gaps[0], (*asked.given, *asked.adjusting))
    named = [_named(gap, question, asked, shown(gap)) for gap in gaps]
    return _described(auditor, adjustment, question, asked, asked.adjusting, named, matches)


def graph_check(auditor: Auditor, asked: FairnessClaim, decision: Decision) -> AfterControls | None:
    """Return the adjusted test that `separation` made because the strata were thin, if it got so far."""
    question, theory, theorem = decision.question, auditor.theory, decision.theorem
    refusal = decision.refusals.get("separation")
    refuted = isinstance(refusal, DependentAdjusted) and refusal.groups == question.protected
    if not (refuted or (theorem and theorem.assumed)):
        return None
    if not isinstance(adjustment := where_thin(theory.scope(question), theory), Adjustment):
        return None
    gaps = [_named(gap, question, asked, rejects(gap.p_value, theory.alpha)) for gap in adjustment.gaps]
    return _described(auditor, adjustment, question, asked, asked.given, gaps, None)


def skipped_graph_check(auditor: Auditor, question: FairnessClaim) -> Iterator[Caveat]:
    """Yield a caveat if the adjusted test, had it been made, could have refuted the graph."""
    refusal = where_thin(auditor.theory.scope(question), auditor.theory)
    if isinstance(refusal, TextInNumbers | ManyLevels | ManyToAdjust | NoFit):
        why = auditor.explain(refusal, question, "adjusted")
        lead = "The adjusted test could have contradicted it, but was not made: "
        yield Caveat.of("assumption", prose(lead, why.message, "; ", why.help, "."))


def _described(
    auditor: Auditor,
    adjustment: Adjustment,
    question: FairnessClaim,
    asked: FairnessClaim,
    controls: tuple[str, ...],
    gaps: list[GapAfterControls],
    matches: Matches | None,
) -> AfterControls:
    passed = [labelled(question.protected, group, asked.protected) for group in adjustment.passed_over]
    assumption = fit_assumption(controls_in_words(controls))
    return AfterControls(controls, auditor.theory.about(question), assumption, gaps, passed, matches)


def _named(gap: AdjustedGap, question: FairnessClaim, asked: FairnessClaim, shown: bool) -> GapAfterControls:
    own, base = (labelled(question.protected, key, asked.protected) for key in (gap.group, gap.baseline))
    value, p = None if gap.value is None else str(gap.value), gap.p_value
    (ours, theirs), rest = gap.overlap, (shown, gap.cleared_by_trees, gap.cleared_by_codes)
    if gap.size >= 0:
        return GapAfterControls(value, own, base, gap.size, gap.low, gap.high, p, ours, theirs, *rest)
    return GapAfterControls(value, base, own, -gap.size, -gap.high, -gap.low, p, theirs, ours, *rest)


def _matches(compared: PosedSample, gap: AdjustedGap, controls: Sequence[str]) -> Matches:
    from tndpq.stats.adjusting.pairs import close_pairs

    def person(row: "MatchedRow") -> MatchedPerson:
        values = {name: row.controls[name] for name in controls}
        texts = {
            name: str(cell) if isinstance(cell, Value) else f"{cell:.6g}" for name, cell in values.items()
        }
        chance = f"{gap.value} with chance {significant(row.measure)}"
        return MatchedPerson(texts, chance if compared.probability_values else str(row.outcome))

    pairs = [pair if gap.size > 0 else (pair[1], pair[0]) for pair in close_pairs(compared, gap)]
    along = [pair for pair in pairs if pair[0].measure > pair[1].measure]
    against = sum(higher.measure < lower.measure for higher, lower in pairs)
    return Matches(
        len(pairs), len(along), against, [MatchedPair(*map(person, p)) for p in along[:_PAIRS_SHOWN]]
    )
