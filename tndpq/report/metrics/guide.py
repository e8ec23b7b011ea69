"""The guide to a page of `metrics`: its headline, its next steps, and what its verdicts rest on."""

from collections.abc import Iterator
from dataclasses import replace

from tndpq.auditing.labels import subset_listing
from tndpq.auditing.slices.slicing import worst_verdict
from tndpq.numerals import percentage_points
from tndpq.observational.key_rates import rates_behind, rates_in_slice
from tndpq.observational.results import Metrics
from tndpq.observational.verdicts.results import WORST_FIRST, worst_of
from tndpq.observational.verdicts.words import rates_sentence, summary_of_held
from tndpq.prose import joined, prose
from tndpq.report import guide
from tndpq.report.document import Gist, Guide
from tndpq.report.metrics.common import lacking_sentences
from tndpq.report.metrics.criteria import failure_caveats, hindrances
from tndpq.report.slices import first_step
from tndpq.text import capitalised, crossed, listing


def _verdict(result: Metrics) -> str:
    return worst_verdict([worst_of(result.judged).verdict, *(part.verdict for part in result.slices or ())])


def _summary(result: Metrics, verdict: str) -> str:
    if result.required:
        return result.required.summary
    return joined([*_checks(result, verdict), result.slices_summary or ""])


def metrics_gist(result: Metrics) -> Gist:
    verdict, criteria = _verdict(result), result.every_criterion
    reservations = [report for criterion in criteria for report in criterion.reservations]
    asked = [own for own in criteria if not result.required or own.name in result.required.criteria]
    advice = [report.advice for own in asked for report in own.reservations if not report.waived]
    if not (result.basis.exact or result.tolerance or result.adjust):
        advice.append(
            "Say with --tolerance what gap you accept, since no sample can show that there is none."
        )
    headline, lacking = _summary(result, verdict), [*lacking_sentences(result)]
    caveats = [*result.reservations, *_lead(result, verdict), *result.narrowings]
    limits = guide.limits(result.tolerance, reservations, whole_groups_compared=not result.controls)
    return Gist(
        verdict=verdict,
        headline=headline,
        caveats=[own for own in dict.fromkeys(caveats) if own not in headline and own not in lacking],
        notes=[*result.notes, *lacking, *filter(None, [result.outcome_note])],
        limits=[*limits, *guide.controls(result.given, result.adjust)],
        basis=replace(result.basis, let=result.definitions),
        step=guide.next_step(verdict, advice if verdict == "undecided" else ()),
    )


def metrics_guide(result: Metrics) -> Guide:
    whole, verdict = worst_of(result.judged).verdict, _verdict(result)
    worst = result.slices[0] if result.slices else None
    if result.by and worst and worst.verdict == verdict and (verdict == "fails" or verdict != whole):
        behind = rates_in_slice(result.by, worst, result.given)
    else:
        held = [criterion for criterion in result.tolerated if criterion in result.judged]
        behind = rates_behind(result, held[0] if whole == "holds" and held else worst_of(result.judged))
    facts = guide.facts(
        replace(result.basis, let=result.definitions), result.notes, lacking_sentences(result)
    )
    return Guide(
        title=guide.title("Fairness metrics", result.protected),
        basis=result.basis,
        verdict=verdict,
        headline=joined([_summary(result, verdict), *result.reservations]),
        lead=list(_lead(result, verdict)),
        key_figures=guide.key_figures(behind, result.basis.alpha, result.controls),
        steps=[*first_step(result.by, result.slices), *guide.steps(verdict, result.tolerance)],
        meanings=guide.meanings(result.basis, result.tolerance, WORST_FIRST),
        cautions=[*_cautions(result), guide.PICTURES, guide.NO_OPINION],
        facts={"Question": list(_question(result)), **facts},
        recheck=guide.recheck(result.basis),
    )


def _checks(result: Metrics, verdict: str) -> Iterator[str]:
    """Yield the sentences of a headline that sums up every criterion."""
    criteria = result.every_criterion
    alike = [criterion for criterion in criteria if criterion.verdict == verdict]
    whom = subset_listing(criterion.protected for criterion in alike)
    checks = "The one check" if len(criteria) == 1 else f"{len(alike):,} of {len(criteria):,} checks"
    if verdict == "fails":
        if all(failure.only_unknown for failure in alike):
            names = dict.fromkeys(name for failure in alike for name in failure.only_unknown)
            yield f"Only the group of unknown {' or '.join(names)} is shown to differ."
        else:
            yield f"Results differ by {whom}{', after adjusting' if result.adjust else ''}."
        yield f"{checks} of fairness {'fails' if len(alike) == 1 else 'fail'}."
        if all(failure.binned for failure in alike):
            yield "Bins may be the cause."
    elif verdict == "undecided":
        yield f"Undecided by {whom}. {checks} of fairness could not be settled, and none fails."
    else:
        within = f", within {percentage_points(result.tolerance)}" if result.tolerance else ""
        yield f"Every check of fairness made here holds by {whom}{within}."
        yield from summary_of_held(criteria)


def _lead(result: Metrics, verdict: str) -> Iterator[str]:
    if required := result.required:
        failures = (criterion for criterion in result.every_criterion if criterion.verdict == "fails")
        if others := [failure.title for failure in failures if failure.name not in required.criteria]:
            yield f"Not required, but failing: {listing([*dict.fromkeys(others)])}."
    yield from failure_caveats(result.every_criterion, result)
    if verdict != "holds":
        if result.tolerated and (cited := (held := result.tolerated[0]).cited):
            within = f"by {crossed(held.protected)} holds only within {percentage_points(result.tolerance)}"
            yield f"The check of {held.title} {within}. {rates_sentence(cited, with_ratio=True)}"
        yield from result.narrowings
    yield from (prose(capitalised(reason), ".") for reason in hindrances(result))
    yield from lacking_sentences(result)


def _cautions(result: Metrics) -> Iterator[str]:
    yield (
        guide.PROXY if result.outcome else "No outcome was given, so nothing says whether results are right."
    )
    if result.conflicting:
        yield (
            "Where the outcome is more common in one group than in another, as it is in these rows, the"
            " criteria conflict: a useful classifier cannot meet them all exactly."
            " Which matter most is a choice."
        )


def _question(result: Metrics) -> Iterator[str]:
    within, given = guide.beyond(result.tolerance), guide.given(result.given)
    yield f"Does {result.target} differ{within} with {listing(result.protected)}{given}?"
    if result.outcome:
        yield f"Results are held against what then happened: {result.outcome}."
    if result.score:
        yield f"Scores are read from the column “{result.score.name}”."
