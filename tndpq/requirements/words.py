"""Each requirement's result in words, and the headline of them all."""

from collections.abc import Iterator, Sequence

from tndpq.auditing.labels import stratum_words, subset_listing
from tndpq.auditing.results import Finding, Verification
from tndpq.kernel.gate import Verdict
from tndpq.messages.reservations import reservation_caveats
from tndpq.models.headline import rates_sentences
from tndpq.numerals import (
    at_most,
    in_points,
    percent,
    percentage_points,
    percents_apart,
    proportions_apart,
    significant,
)
from tndpq.observational.measures.comparisons import clearest_gap, lowest_ratio_first
from tndpq.observational.results import Metrics
from tndpq.observational.verdicts.results import CriterionResult
from tndpq.observational.verdicts.words import rates_sentence, summary_of_held
from tndpq.prose import joined, prose
from tndpq.requirements.requirement import TWINS, Requirement
from tndpq.requirements.results import RequirementResult, worst
from tndpq.syntax import printer
from tndpq.text import capitalised, counted, listing

VERDICTS: dict[str, Verdict] = {"fails": "unfair", "undecided": "undecided", "holds": "fair"}
_OF_SELECTION = ("impact_ratio", "independence")
_RATES = {
    "fpr": "wrongly selected",
    "fnr": "wrongly left out",
    "ppv": "right if selected",
    "npv": "right if not selected",
}


def of_groups(requirement: Requirement, criterion: CriterionResult, label: str | None) -> RequirementResult:
    """Return the result of a criterion, of all rows or of the slice with this `label`."""
    limit, meaning = significant(requirement.ratio or 0, 6), criterion.meaning
    if requirement.tolerance:
        limit = f"within {significant(requirement.tolerance, 6)}"
        meaning = f"{meaning.removesuffix('.')}, within {percentage_points(requirement.tolerance)}."
    elif requirement.ratio is None:
        limit = "exactly"
    return RequirementResult(
        name=requirement.name,
        protected=criterion.protected,
        slice=label,
        verdict=VERDICTS[criterion.verdict],
        tolerance=requirement.tolerance,
        ratio=requirement.ratio,
        title=f"{criterion.title} {limit}",
        meaning=meaning,
        found=_found(requirement, criterion),
        summary=criterion.sentence,
        cited=criterion.cited,
        reservations=criterion.reservations,
        rule=criterion.kernel.rule,
        judgment=criterion.kernel.judgment,
        criterion=criterion,
    )


def _found(requirement: Requirement, criterion: CriterionResult) -> str:
    if criterion.blocked or criterion.hindered or not (cited := criterion.cited):
        return joined([criterion.reason, criterion.evidence], "; ")
    ends = cited.higher, cited.lower
    shares = percents_apart(*(end.rate.value for end in ends))
    higher, lower = (f"{share} ({end.who.label})" for share, end in zip(shares, ends, strict=True))
    what = _RATES.get(cited.rate or "", cited.event)
    size = f"a gap of {in_points(cited.difference)} points"
    if requirement.ratio is not None and cited.ratio is not None:
        size = f"a ratio of {proportions_apart(cited.ratio, requirement.ratio)[0]}"
    where = f", where {stratum_words(cited.stratum)}" if cited.stratum else ""
    doubt = ", give or take chance" if criterion.verdict == "undecided" and cited.higher.rate.sampled else ""
    lead = f"{what}: " if ": " not in (what or "") else f"the share with {what} is "
    return f"{lead if what else ''}{lower} against {higher}, {size}{doubt}{where}"


def of_twins(requirement: Requirement, finding: Finding, twins: Verification) -> RequirementResult:
    assert twins.model
    tolerance, in_units = requirement.tolerance or 0, twins.model.answers == "numbers"
    most = significant(tolerance, 12) if in_units else percentage_points(tolerance)
    same = f"answers within {most} of each other" if tolerance else "the same answer"
    return RequirementResult(
        name=TWINS,
        protected=finding.protected,
        verdict=finding.verdict,
        tolerance=requirement.tolerance,
        ratio=None,
        title=f"twins within {significant(tolerance, 12)}" if tolerance else "twins exactly",
        meaning=f"Two people who differ in nothing but what is protected get {same}.",
        found=_found_in_twins(finding, twins.model.scope, twins.model.answers),
        summary=joined([finding.summary, *finding.advice]),
        reservations=finding.reservations,
        rule=finding.rule,
        judgment=finding.judgment,
        finding=finding,
    )


def _found_in_twins(finding: Finding, scope: str, answers: str) -> str:
    if finding.verdict == "undecided":
        return "no pair of twins settles it, and no proof does"
    bounds, shares = finding.everywhere, finding.individuals
    if not (bounds and bounds.low):
        return f"no twins differ, {scope}" if finding.verdict == "fair" else "some twins differ"
    if answers == "labels" or (shares and shares.compared == "labels"):
        return f"the answer changes for {percent(shares.flipped)} of the rows" if shares else "answers change"

    scale, unit = (1, "") if answers == "numbers" else (100, " points")
    if finding.verdict == "unfair":
        return f"some twins differ by {significant(scale * bounds.low)}{unit}"
    if bounds.high is not None and bounds.high <= finding.question.tolerance:
        return f"twins differ by at most {at_most(scale * bounds.high)}{unit}, {scope}"
    on_rows = shares.largest if shares and shares.largest is not None else bounds.low
    return f"twins differ by at most {at_most(scale * on_rows)}{unit}, on the rows tried"


def required_remark(requirements: Sequence[Requirement]) -> str:
    """Return the comment by which a certificate says what the audit's file required."""
    stated = (f"{one.name} = {printer.number(one.ratio or one.tolerance or 0)}" for one in requirements)
    return f"The audit required {', '.join(stated)}."


def lead(verdict: Verdict, results: Sequence[RequirementResult]) -> str:
    """Return the headline's first sentence."""
    names = dict.fromkeys(own.name for own in results)
    each = [worst([own for own in results if own.name == name]) for name in names]
    whom = subset_listing(own.protected for own in results if own.verdict == verdict)
    alike = [own for own in each if own.verdict == verdict]
    if verdict == "fair":
        what = "the one requirement holds" if len(each) == 1 else f"all {len(each)} requirements hold"
        return f"Fair as far as required: {what.replace('all 2', 'both')} for {whom}."
    how_many = (
        "the one requirement" if len(each) == 1 else f"{len(alike)} of {counted(len(each), 'requirement')}"
    )
    titles = listing([own.criterion.title if own.criterion else own.name for own in alike])
    if verdict == "unfair":
        return f"Unfair: {how_many} {'fail' if alike[1:] else 'fails'} for {whom} ({titles})."
    return f"Undecided: {how_many} can be neither shown nor ruled out for {whom} ({titles}). That is no pass."


def caveats(
    verdict: Verdict,
    results: Sequence[RequirementResult],
    metrics: Metrics | None,
    twins: Verification | None,
) -> list[str]:
    """Return what would change the mind of someone who read only the verdict."""
    alike, first = [own for own in results if own.verdict == verdict], worst(results)
    criteria = [own.criterion for own in alike if own.criterion]
    sentences = [metrics.slices_summary] if metrics and metrics.slices_summary else []
    if verdict == "unfair" and first.criterion:  # One failure is enough, so only one's caveats matter.
        sentences += first.criterion.caveats
    elif verdict == "undecided":
        sentences += (prose(capitalised(own.reason), ".") for own in criteria if own.hindered)
    elif verdict == "fair":
        sentences += summary_of_held(criteria)
    if twins and twins.verdict == verdict and (verdict != "unfair" or first.finding):
        if verdict == "fair" and twins.model and twins.model.proved and twins.model.narrowing[2:]:
            sentences.append(f"Twins are compared only {twins.model.scope}.")  # Their caveats refer to it.
        sentences += twins.caveats
    if verdict == "fair":
        sentences += _untested(results, metrics, twins)
    waived = [[report for report in own.reservations if report.waived] for own in results]
    sentences += reservation_caveats([*(own.reservations for own in alike), *waived])
    cautions = metrics.cautions if metrics and metrics.required and metrics.cautions else []
    return list(dict.fromkeys([*sentences, *cautions]))


def _untested(
    results: Sequence[RequirementResult], metrics: Metrics | None, twins: Verification | None
) -> Iterator[str]:
    """Yield what a pass leaves out, above all how whole groups fare."""
    if twins and twins.model and not twins.model.proved:
        yield f"Twins were compared only {twins.model.scope}."
    if any(own.name in _OF_SELECTION for own in results) and metrics and not metrics.controls:
        return
    yield "Nothing requires that whole groups get each result equally often."
    gaps = (
        clearest_gap({(): part.groups}, "selection") for part in (metrics.parts.values() if metrics else ())
    )
    if widest := min(filter(None, gaps), key=lowest_ratio_first, default=None):
        yield rates_sentence(widest, with_ratio=True)
    elif twins:  # A regression, or a model of several classes, selects nobody.
        yield from rates_sentences(twins.findings, twins)
