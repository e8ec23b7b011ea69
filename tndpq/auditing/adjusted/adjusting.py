"""The kernel's adjusted test as a reader needs it: gaps with names, pairs to read, and caveats."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, cast

from tndpq.auditing.adjusted.results import (
    AfterControls,
    GapAfterControls,
    MatchedPair,
    MatchedPerson,
    Matches,
)
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.effects import labelled
from tndpq.auditing.phrases import unknown_alone
from tndpq.errors import TndpqError
from tndpq.kernel.adjustment import (
    AdjustedGap,
    Adjustment,
    DependentAdjusted,
    ManyLevels,
    ManyToAdjust,
    NoFit,
    PosedSample,
    SmallAdjusted,
    TextInNumbers,
)
from tndpq.kernel.judgments import Adjusted, FairnessClaim
from tndpq.kernel.table.reasons import NotRejected
from tndpq.kernel.table.rules.adjusted import adjustment_of, where_thin
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING, Value
from tndpq.messages.caveats import fit_assumption
from tndpq.numerals import significant, whole_percent
from tndpq.prover.decision import Decision
from tndpq.table_spec import share_a_column
from tndpq.text import group_words, listing

if TYPE_CHECKING:
    from tndpq.stats.adjusting.pairs import MatchedRow

_PAIRS_SHOWN, _NAMED = 3, 6
_POOR_OVERLAP = 0.5


def require_adjustable(controls: Sequence[str], others: Sequence[str], exact: bool) -> None:
    """`others` are the variables that have another role."""
    if controls and exact:
        message = "--adjust fits a sample, and a table that is --exact is none"
        raise TndpqError("usage", message, "leave out --exact, or give the controls with --given")
    if both := [name for name in controls if name in others]:
        raise TndpqError("usage", f"`{both[0]}` is in --adjust, and has another role too", "give it one")


def require_good_controls(auditor: Auditor, decision: Decision) -> None:
    """A control that cannot be adjusted for is bad input, and gets no verdict."""
    refusal = decision.refusals.get("adjusted")
    if refusal and refusal.code in ("control", "unknown-column", "ill-formed"):
        raise TndpqError.of(auditor.explain(refusal, decision.question, "adjusted"))


def controls_in_words(controls: Sequence[str]) -> str:
    return listing(controls) if len(controls) <= _NAMED else f"the {len(controls)} controls"


def after_controls(auditor: Auditor, asked: Adjusted, decision: Decision) -> AfterControls | None:
    """None if the test could not be made. `asked` has the variables in the user's order."""
    question, theory = cast(Adjusted, decision.question), auditor.theory
    refusal = decision.refusals.get("adjusted")
    if refusal and not isinstance(refusal, NotRejected | SmallAdjusted):
        return None
    found = adjustment_of(question, theory)

    def shown(gap: AdjustedGap) -> bool:
        return rejects(gap.p_value, theory.level) and (gap.least > asked.tolerance or not asked.tolerance)

    gaps = sorted(found.gaps, key=lambda gap: (not shown(gap), MISSING in gap.group))
    matches = None
    if shown(gaps[0]):
        compared = auditor.data.compared(theory.scope(question), question.adjusting)
        matches = _matches(compared, gaps[0], (*asked.given, *asked.adjusting))
    named = [_named(gap, question, asked, shown(gap)) for gap in gaps]
    return _described(auditor, found, question, asked, asked.adjusting, named, matches)


def graph_check(auditor: Auditor, asked: FairnessClaim, decision: Decision) -> AfterControls | None:
    """The adjusted test that `separation` made because the strata were thin, if it got so far."""
    question, theory, theorem = decision.question, auditor.theory, decision.theorem
    refusal = decision.refusals.get("separation")
    refuted = isinstance(refusal, DependentAdjusted) and refusal.groups == question.protected
    if not (refuted or (theorem and theorem.assumed)):
        return None
    if not isinstance(found := where_thin(theory.scope(question), theory), Adjustment):
        return None
    gaps = [_named(gap, question, asked, rejects(gap.p_value, theory.alpha)) for gap in found.gaps]
    return _described(auditor, found, question, asked, asked.given, gaps, None)


def skipped_graph_check(auditor: Auditor, question: FairnessClaim) -> Iterator[str]:
    """Groups with no overlap can test nothing. Any other obstacle may have spared a wrong graph."""
    refusal = where_thin(auditor.theory.scope(question), auditor.theory)
    if isinstance(refusal, TextInNumbers | ManyLevels | ManyToAdjust | NoFit):
        why = auditor.explain(refusal, question, "adjusted")
        yield f"The adjusted test could have contradicted it, but was not made: {why.message}; {why.help}."


def _described(
    auditor: Auditor,
    found: Adjustment,
    question: FairnessClaim,
    asked: FairnessClaim,
    controls: tuple[str, ...],
    gaps: list[GapAfterControls],
    matches: Matches | None,
) -> AfterControls:
    passed = [labelled(question.protected, group, asked.protected) for group in found.passed_over]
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
        said = {
            name: str(each) if isinstance(each, Value) else f"{each:.6g}" for name, each in values.items()
        }
        chance = f"{gap.value} with chance {significant(row.measure)}"
        return MatchedPerson(said, chance if compared.probability_values else str(row.outcome))

    pairs = [pair if gap.size > 0 else (pair[1], pair[0]) for pair in close_pairs(compared, gap)]
    along = [pair for pair in pairs if pair[0].measure > pair[1].measure]
    against = sum(higher.measure < lower.measure for higher, lower in pairs)
    return Matches(
        len(pairs), len(along), against, [MatchedPair(*map(person, p)) for p in along[:_PAIRS_SHOWN]]
    )


def only_unknown_after(found: AfterControls | None) -> list[str]:
    """The protected variables with empty cells, if no gap between known groups is shown."""
    if not (found and (gap := found.gaps[0]).shown):
        return []
    return [name for name in gap.higher if str(MISSING) in (gap.higher[name], gap.lower[name])]


def _cleared(gaps: Sequence[GapAfterControls]) -> Iterator[str]:
    if any(gap.cleared_by_trees for gap in gaps):
        yield (
            "Smooth curves in the controls leave a gap, but boosted trees of them explain too much of it. "
            "If a control's numbers are mere codes, name it in --codes."
        )
    if codes := list(dict.fromkeys(name for gap in gaps for name in gap.cleared_by_codes)):
        yield (
            f"The gap that shows if the numbers of {listing(codes)} are amounts does not if they are codes. "
            "If they are codes, name them in --codes; if amounts, more rows would show it either way."
        )


def adjusted_caveats(
    auditor: Auditor, asked: Adjusted, found: AfterControls | None, unfair: bool
) -> Iterator[str]:
    """What would change the mind of someone who read only the verdict."""
    spec = auditor.table.spec
    if unfair:
        yield "It rests on a fit to the controls, and what they leave out could explain the gap."
        if unknown := only_unknown_after(found):
            yield unknown_alone(unknown)
    elif found:
        yield from _cleared(found.gaps)
    if found:
        gap = found.gaps[0]
        share, group = min(
            (gap.higher_overlap, gap.higher), (gap.lower_overlap, gap.lower), key=lambda p: p[0]
        )
        if max(gap.higher_overlap, gap.lower_overlap) < _POOR_OVERLAP:
            rows = f"{whole_percent(share)} of the rows with {group_words(group)}"
            yield f"The groups overlap poorly: only {rows} have a counterpart."
    for name in () if unfair else asked.adjusting:
        for other in (auditor.theory.about(asked), *asked.protected):
            if share_a_column(spec, name, other):
                yield f"{name} is a control but shares a column with {other}, so it may hide a gap."
