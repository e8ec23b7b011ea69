"""A criterion's assessment, in the words and under the keys of `metrics`."""

from collections.abc import Iterator, Sequence, Set
from decimal import ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import cast

from tndpq.auditing.assessment import Assessment
from tndpq.auditing.headlines import alike_in
from tndpq.auditing.kinds.adjusted import AdjustedAssessment, after_adjusting
from tndpq.auditing.kinds.membership import MembershipAssessment
from tndpq.auditing.kinds.ratio import RatioAssessment
from tndpq.auditing.labels import stratum_words
from tndpq.auditing.phrases import argument, where_present
from tndpq.auditing.slices.slicing import says
from tndpq.kernel.evidence import NOTHING_MEASURED
from tndpq.kernel.judgments import AtCutoffs, Judgment
from tndpq.kernel.table.reasons import AbsentGroup, AbsentValue, SpellingsDiffer
from tndpq.kernel.trusted import rejects
from tndpq.messages.reservations import blocked_by, reports
from tndpq.numerals import (
    amount,
    in_points,
    p_value,
    percents_apart,
    proportion,
    significant,
)
from tndpq.observational.measures.comparisons import RateGap, lowest_ratio_first
from tndpq.observational.study.opening import Study
from tndpq.observational.verdicts.cited import cited_rates
from tndpq.observational.verdicts.criteria import PARTS, RATES_OF, Criterion
from tndpq.observational.verdicts.results import CriterionResult, KernelVerdict
from tndpq.prose import Prose, joined, prose
from tndpq.syntax import printer
from tndpq.table_spec import source_columns
from tndpq.text import capitalised, crossed, group_words

_RATE_NAMES = {
    "selection": "selection rate",
    "fnr": "false negative rate",
    "fpr": "false positive rate",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
}
_MEANINGS = {
    "independence": "every group is selected equally often",
    "impact_ratio": "every group gets the favourable result at least {ratio} times as often as any other",
    "separation": "both kinds of error are equally common in every group",
    "sufficiency": "a result, positive or negative, is right equally often in every group",
    "predictive_parity": "a positive result is right equally often in every group",
    "equal_fpr": "people without the outcome are wrongly selected equally often in every group",
    "equal_fnr": "people with the outcome are missed equally often in every group",
    "score_independence": "every group gets the same spread of scores",
    "score_separation": "people with the same outcome get the same spread of scores in every group",
    "score_sufficiency": "a score means the same chance of the outcome in every group",
}
_TITLES = {name: name.replace("_", " ") for name in _MEANINGS}
_TITLES |= {"equal_fpr": "equal FPR", "equal_fnr": "equal FNR"}
_CLASSES = "every group gets each result equally often"
_ABSENT = "some group lacks the rows to be compared"
_NOT_ESTABLISHED = "no difference is established, which does not show that there is none"


def kernel_verdict(criterion: Criterion) -> KernelVerdict:
    assessment = criterion.assessment
    theorem = assessment.theorem if assessment else None
    evidence = theorem.evidence if theorem else NOTHING_MEASURED
    return KernelVerdict(
        verdict=criterion.verdict,
        rule=theorem.rule if theorem else None,
        theorem=assessment.auditor.name_of(theorem) if assessment and theorem else None,
        judgment=printer.judgment(theorem.judgment if theorem else cast(Judgment, criterion.question)),
        p_value=assessment.p_value if assessment else None,
        gap_at_least=evidence.bound,
        gap_at_most=evidence.widest,
    )


def criterion_result(
    study: Study, criterion: Criterion, gaps: list[RateGap], failed: Set[str]
) -> CriterionResult:
    """Return the criterion's entry. `failed` names those that fail for the same protected variables."""
    assessment, name, request = criterion.assessment, criterion.name, study.request
    title = ("banded " if criterion.banded else "") + _TITLES[name]
    parts = [part for part in PARTS.get(name, ()) if part in failed and not request.adjust]
    cited, hindrance = cited_rates(study, criterion, gaps), _hindrance(study, assessment)
    ratio = assessment.bounds() if isinstance(assessment, RatioAssessment) else None
    tolerated = criterion.verdict == "holds" and bool(criterion.question.tolerance)
    reason, evidence = _reason(assessment, parts, hindrance) if assessment else (criterion.obstacle, "")
    # An obstacle is the reason itself.
    caveats = [caveat for caveat in assessment.warnings if caveat.kind != "obstacle"] if assessment else []

    verdict = f"{capitalised(title)} {says(criterion.verdict)} for {crossed(criterion.protected)}"
    verdict += after_adjusting(request.adjust) if request.adjust else ""
    aside = (
        f" ({evidence})" if evidence and not request.adjust else ""
    )  # An adjusted gap has sentences of its own.
    sentences: list[str] = [prose(verdict, ": ", reason, aside, "."), *caveats]
    sentences += [rates_sentence(cited, with_ratio=tolerated or bool(ratio))] if cited else []
    sentences += [rates_sentence(gap) for gap in gaps if not cited or gap.rate != (cited.rate or "selection")]
    sentences += [f"Allowing for chance, {ratio.words()}."] if ratio and ratio.words() else []
    reservations = reports(assessment.decision.reservations, assessment.auditor.waived) if assessment else []
    if blocks := [reservation for reservation in reservations if not reservation.waived]:
        # The reason only points to them, since a report says them once for all criteria.
        reason, evidence, hindrance, caveats = blocked_by(blocks), "", "", []
        sentences = [f"{verdict}.", *(block.sentence() for block in blocks)]
    ranges, assumed = None, None
    if isinstance(assessment, MembershipAssessment):
        ranges, assumed = assessment.ranges, assessment.assumption is not None
        sentences += [ranges.sentence()] if ranges else []
        if ranges and not blocks and not assessment.inherited_from and not assessment.spellings:
            reason = ranges.brief() + ", on the narrower" * assumed
        elif ranges:
            reason = prose(reason, "; ", ranges.brief())
    meaning = _meaning(study, criterion)
    return CriterionResult(
        criterion.protected,
        criterion.public_name,
        kernel_verdict(criterion),
        of="target" if name in RATES_OF else "score",
        given=request.given,
        banded=criterion.banded,
        title=f"adjusted {title}" if request.adjust else title,
        meaning=f"{capitalised(meaning)}.",
        question=f"Is it true that {meaning}?",
        reason=reason,
        failed_parts=parts,
        sentence=joined(sentences),
        gaps=gaps,
        cited=cited,
        evidence=evidence,
        only_unknown=assessment.only_unknown if assessment else [],
        binned=assessment.binned if assessment else [],
        caveats=caveats,
        hindered=bool(hindrance),
        tolerated=tolerated,
        reservations=reservations,
        adjusted=assessment.adjusted if isinstance(assessment, AdjustedAssessment) else None,
        ratio=ratio,
        membership=ranges,
        assumed=assumed,
    )


def _meaning(study: Study, criterion: Criterion) -> str:
    request = study.request
    meaning = _MEANINGS[criterion.name] if study.flag or criterion.name not in RATES_OF else _CLASSES
    meaning = meaning.format(ratio=significant(request.ratio or 0, 6))
    meaning += (", with the scores in bands" if criterion.banded else "") + alike_in(request.given, ",")
    return meaning + (after_adjusting(request.adjust) if request.adjust else "")


def _reason(assessment: Assessment, failed_parts: Sequence[str], hindrance: str) -> tuple[str, str]:
    """Return why a criterion has its verdict, and the figure that shows it, if it has one of its own."""
    if smaller := assessment.inherited_from:
        if smaller.protected != assessment.question.protected:
            return f"it fails for {crossed(smaller.protected)} alone", ""
        return (
            f"its part {_TITLES[failed_parts[0]]} fails" if failed_parts else "it fails for some people",
            "",
        )
    if isinstance(assessment, MembershipAssessment):
        return assessment.reason(), ""
    if isinstance(assessment, AdjustedAssessment):
        return _after_controls(assessment)
    if hindrance:
        return hindrance, ""
    if isinstance(assessment, RatioAssessment):
        return _ratio_reason(assessment), ""
    return _gap_reason(assessment), _gap_evidence(assessment)


def _hindrance(study: Study, assessment: Assessment | None) -> str:
    """Return what in the table itself keeps a criterion from holding, and the flag that would settle that."""
    if not (assessment and assessment.obstacle):
        return ""
    if isinstance(assessment.obstacle, SpellingsDiffer):
        variable = assessment.obstacle.variable
        columns = argument(source_columns(study.table.spec, variable))
        way = Prose(
            f"--distinct {columns} keeps them apart", f"a further audit can keep them apart in {columns}"
        )
        return prose(f"spellings of {variable} that count as one value fare far apart; ", way)
    empty, tolerance = study.request.target.variable, assessment.asked.tolerance
    gap = f"a gap beyond {significant(tolerance, 6)}" if tolerance else "a gap"
    return prose(f"the rows without {empty} could hide {gap}; ", where_present(empty), " leaves them out")


def _gap_reason(assessment: Assessment) -> str:
    tolerance, exact = assessment.asked.tolerance, assessment.data.exact
    limit = significant(tolerance, 6)
    if assessment.verdict == "unfair":
        if tolerance:
            return f"groups differ by more than {limit}"
        return "groups differ" if exact else "groups differ by more than chance explains"
    if assessment.verdict == "fair":
        limit += " at any cutoff" if isinstance(assessment.asked, AtCutoffs) else ""
        return f"no gap exceeds {limit}" if tolerance else "there is no gap"
    if assessment.lack:
        return assessment.lack
    if not assessment.strata.pairs:
        return "no two groups have rows that can be compared"
    if isinstance(assessment.decision.shortfall, AbsentGroup | AbsentValue) and (exact or tolerance):
        return _ABSENT
    if tolerance:
        return f"the gaps are shown neither to exceed {limit} nor to lie within it"
    return _NOT_ESTABLISHED


def _gap_evidence(assessment: Assessment) -> str:
    theorem, theory, tolerance = assessment.theorem, assessment.theory, assessment.asked.tolerance
    if assessment.data.exact:
        return ""
    if theorem and theorem.evidence.bound is not None:
        gap = "average gap" if theorem.rule == "average" and len(assessment.strata) > 1 else "gap"
        gap += " at some cutoff" if theorem.rule == "cutoffs" else ""
        return f"{gap} at least {_rounded_down(theorem.evidence.bound, tolerance)}"
    if tolerance or (p := assessment.p_value) is None or not (pairs := assessment.strata.pairs):
        return ""
    short = assessment.verdict == "undecided" and rejects(p, theory.alpha)
    test = p_value(p) + (f", above this test's {significant(theory.level, 2)}" if short else "")
    return test if pairs == 1 else f"joint {test}"


def _rounded_down(bound: Fraction, tolerance: Fraction) -> str:
    """Return the bound with digits enough to show that it exceeds the tolerance."""
    for digits in range(2, 16):
        rounded = Context(digits, ROUND_FLOOR).divide(Decimal(bound.numerator), bound.denominator)
        if rounded > tolerance:
            break
    return f"{rounded:f}"


def _ratio_reason(assessment: RatioAssessment) -> str:
    least = significant(assessment.question.ratio, 6)
    if assessment.verdict != "undecided":
        return f"{'no' if assessment.verdict == 'fair' else 'a'} ratio is below {least}"
    absent = isinstance(assessment.decision.shortfall, AbsentGroup | AbsentValue)
    return f"a ratio below {least} is neither shown nor ruled out" + (f", since {_ABSENT}" if absent else "")


def _after_controls(assessment: AdjustedAssessment) -> tuple[str, str]:
    if (after := assessment.adjusted) is None:
        return assessment.why_untested.message if assessment.why_untested else "", ""
    gap = after.gaps[0]
    what = after.about if gap.value is None else f"{after.about} {gap.value}"
    evidence = (
        f"{what}: {in_points(gap.gap)} points ({in_points(gap.low)} to {in_points(gap.high)}) higher for "
        f"{group_words(gap.higher)} than {group_words(gap.lower)}, {p_value(gap.p_value)}"
    )
    return "a gap remains" if assessment.theorem else _NOT_ESTABLISHED, evidence


def summary_of_held(criteria: Sequence[CriterionResult]) -> Iterator[str]:
    """Yield what must be said beside criteria that hold: their caveats, and the lowest ratio among them."""
    yield from dict.fromkeys(caveat for criterion in criteria for caveat in criterion.caveats)
    if cited := [held.cited for held in criteria if (held.tolerated or held.ratio) and held.cited]:
        yield rates_sentence(min(cited, key=lowest_ratio_first), with_ratio=True)


def rates_sentence(gap: RateGap, with_ratio: bool = False) -> str:
    ends = gap.higher, gap.lower
    higher, lower = (
        f"{rate} for {end.who.label} ({amount(end.rate.k)} of {amount(end.rate.n)})"
        for end, rate in zip(ends, percents_apart(*(end.rate.value for end in ends)), strict=True)
    )
    where = stratum_words(gap.stratum)
    what = _RATE_NAMES[gap.rate] if gap.rate else f"share with {gap.event}"
    ratio = f", a ratio of {proportion(gap.ratio)}" if with_ratio and gap.ratio is not None else ""
    lead = f"Where {where}, the" if where else "The"
    return f"{lead} {what} is {higher} and {lower}{ratio}."
