"""A criterion's assessment, in the words and under the keys of `metrics`."""

from collections.abc import Sequence, Set
from decimal import ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import NamedTuple, cast

from tndpq.auditing.assessment import Assessment
from tndpq.auditing.headlines import alike_in
from tndpq.auditing.kinds.adjusted import AdjustedAssessment, after_adjusting
from tndpq.auditing.kinds.ratio import RatioAssessment
from tndpq.auditing.labels import stratum_words
from tndpq.auditing.phrases import argument, where_present
from tndpq.auditing.results import RatioBounds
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
    proportions_apart,
    significant,
)
from tndpq.observational.measures.comparisons import RateGap
from tndpq.observational.study.opening import Study
from tndpq.observational.verdicts.cited import cited_rates
from tndpq.observational.verdicts.criteria import PARTS, RATES_OF, Criterion
from tndpq.observational.verdicts.results import Adjudication, Decided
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


class _Account(NamedTuple):
    """Why a criterion has its verdict. The `lead` follows the verdict, and the `figures` its caveats."""

    reason: str
    lead: str
    evidence: str = ""
    figures: Sequence[str] = ()
    measured: bool = False
    of_one_pair: bool = False


def ruling(criterion: Criterion) -> Adjudication:
    assessment = criterion.assessment
    theorem = assessment.theorem if assessment else None
    evidence = theorem.evidence if theorem else NOTHING_MEASURED
    return Adjudication(
        verdict=criterion.verdict,
        rule=theorem.rule if theorem else None,
        theorem=assessment.auditor.name_of(theorem) if assessment and theorem else None,
        judgment=printer.judgment(theorem.judgment if theorem else cast(Judgment, criterion.question)),
        p_value=assessment.p_value if assessment else None,
        gap_at_least=evidence.bound,
        gap_at_most=evidence.widest,
    )


def decided(study: Study, criterion: Criterion, gaps: list[RateGap], failed: Set[str]) -> Decided:
    """Return the criterion's entry. `failed` names those that fail for the same protected variables."""
    assessment, name, request = criterion.assessment, criterion.name, study.request
    banded, controls = criterion.banded, after_adjusting(request.adjust) if request.adjust else ""
    title = ("banded " if banded else "") + _TITLES[name]
    meaning = _MEANINGS[name] if study.flag or name not in RATES_OF else _CLASSES
    meaning = meaning.format(ratio=significant(request.ratio or 0, 6))
    meaning += (", with the scores in bands" if banded else "") + alike_in(request.given, ",") + controls
    parts = [part for part in PARTS.get(name, ()) if part in failed and not request.adjust]
    cited, hindrance = cited_rates(study, criterion, gaps), _hindrance(study, assessment)
    ratio = assessment.bounds() if isinstance(assessment, RatioAssessment) else None
    tolerated = criterion.verdict == "holds" and bool(criterion.question.tolerance)
    rates = [rates_sentence(cited, with_ratio=tolerated or bool(ratio))] if cited else []
    rates += [rates_sentence(gap) for gap in gaps if not cited or gap.rate != (cited.rate or "selection")]
    if assessment is None:
        account = _Account(criterion.obstacle, criterion.obstacle)
    elif isinstance(assessment, AdjustedAssessment):
        account = _after_controls(assessment)
    elif ratio:
        account = _by_ratio(assessment, ratio, cited, hindrance)
    else:
        account = _by_gap(assessment, parts, hindrance)
    # An obstacle is the reason itself.
    caveats = [caveat for caveat in assessment.warnings if caveat.kind != "obstacle"] if assessment else []
    verdict = f"{capitalised(title)} {says(criterion.verdict)} for {crossed(criterion.protected)}"
    sentences = [prose(verdict, controls, ": ", account.lead, "."), *caveats, *rates, *account.figures]
    title = f"adjusted {title}" if request.adjust else title
    reservations = reports(assessment.decision.reservations, assessment.auditor.waived) if assessment else []
    if blocks := [reservation for reservation in reservations if not reservation.waived]:
        # The reason only points to them, since a report says them once for all criteria.
        account, hindrance = _Account(blocked_by(blocks), ""), ""
        verdict = f"{capitalised(title)} is undecided for {crossed(criterion.protected)}."
        sentences, caveats = [verdict, *(block.sentence() for block in blocks)], []
    return Decided(
        criterion.protected,
        criterion.public_name,
        ruling(criterion),
        of="target" if name in RATES_OF else "score",
        given=request.given,
        banded=banded,
        title=title,
        meaning=f"{capitalised(meaning)}.",
        question=f"Is it true that {meaning}?",
        reason=account.reason,
        failed_parts=parts,
        sentence=joined(sentences),
        gaps=gaps,
        cited=cited,
        evidence=account.evidence,
        only_unknown=assessment.only_unknown if assessment else [],
        binned=assessment.binned if assessment else [],
        caveats=caveats,
        measured=account.measured,
        hindered=bool(hindrance),
        tolerated=tolerated,
        of_one_pair=account.of_one_pair,
        reservations=reservations,
        adjusted=assessment.adjusted if isinstance(assessment, AdjustedAssessment) else None,
        ratio=ratio,
    )


def _inherited(assessment: Assessment, parts: Sequence[str] = ()) -> str:
    """Return the reason for a failure that follows from another, and so has no evidence of its own."""
    if (smaller := assessment.inherited_from) is None:
        return ""
    if smaller.protected != assessment.question.protected:
        return f"it fails for {crossed(smaller.protected)} alone"
    return f"its part {_TITLES[parts[0]]} fails" if parts else "it fails in one stratum"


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


def _by_gap(assessment: Assessment, parts: Sequence[str], hindrance: str) -> _Account:
    if reason := _inherited(assessment, parts) or hindrance:
        return _Account(reason, reason)
    reason, evidence = _gap_reason(assessment), _gap_evidence(assessment)
    lead = f"{reason} ({evidence})" if evidence else reason
    bounded = assessment.theorem and assessment.theorem.evidence.bound is not None
    of_one_pair = bool(evidence) and not bounded and assessment.strata.pairs == 1
    return _Account(reason, lead, evidence, (), bool(evidence) or assessment.verdict == "unfair", of_one_pair)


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
        return "some group lacks the rows to be compared"
    if tolerance:
        return f"the gaps are shown neither to exceed {limit} nor to lie within it"
    return "no difference is established, which does not show that there is none"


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


def _by_ratio(assessment: Assessment, bounds: RatioBounds, cited: RateGap | None, hindrance: str) -> _Account:
    least = significant(bounds.threshold, 6)
    lead = {
        "fair": f"no ratio is below {least}",
        "unfair": f"a ratio is below {least}",
        "undecided": f"a ratio below {least} is neither shown nor ruled out",
    }[assessment.verdict]
    if isinstance(assessment.decision.shortfall, AbsentGroup | AbsentValue):
        lead += ", since some group lacks the rows to be compared"
    reason = lead = _inherited(assessment) or hindrance or lead
    if cited and cited.ratio is not None and not hindrance:
        higher, lower = proportions_apart(cited.higher.rate.value, cited.lower.rate.value)
        reason += f"; {lower} ({cited.lower.who.label}) over {higher} ({cited.higher.who.label})"
        reason += f" is {proportions_apart(cited.ratio, bounds.threshold)[0]}"
        reason += f" where {stratum_words(cited.stratum)}" if cited.stratum else ""
    return _Account(
        reason, lead, figures=[f"Allowing for chance, {bounds.words()}."] if bounds.words() else []
    )


def _after_controls(assessment: AdjustedAssessment) -> _Account:
    after, why = assessment.adjusted, assessment.why_untested
    if assessment.inherited_from or after is None:
        reason = _inherited(assessment) or (why.message if why else "")
        return _Account(reason, reason)
    gap = after.gaps[0]
    what = after.about if gap.value is None else f"{after.about} {gap.value}"
    evidence = (
        f"{what}: {in_points(gap.gap)} points ({in_points(gap.low)} to {in_points(gap.high)}) higher for "
        f"{group_words(gap.higher)} than {group_words(gap.lower)}, {p_value(gap.p_value)}"
    )
    reason = (
        "a gap remains"
        if assessment.theorem
        else "no gap is established, which does not show that there is none"
    )
    return _Account(reason, reason, evidence, measured=True)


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
