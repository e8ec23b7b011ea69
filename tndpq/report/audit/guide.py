"""The guide to the page of an audit: its first screen, what its verdicts mean, and what they rest on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tndpq.auditing.labels import subset_listing
from tndpq.numerals import whole_percent
from tndpq.prose import joined, prose
from tndpq.report import guide
from tndpq.report.audit.drivers import TELLING
from tndpq.report.audit.rates import leading_rates
from tndpq.report.document import Cell, Guide, Table, badge
from tndpq.report.metrics.common import lacking_sentences
from tndpq.report.slices import first_step
from tndpq.requirements.results import AS_CRITERION, AuditFindings, RequirementResult, worst
from tndpq.text import capitalised, crossed, listing

_MEANINGS = {
    "fails": "The requirement is not met, and chance does not explain that. That does not say why, that it"
    " was intended, or that it is unlawful.",
    "undecided": "The evidence settles it neither way. Undecided is not a pass: a real gap may be there.",
    "holds": "It is shown, on the assumptions below, that the requirement is met. That says nothing of other"
    " groups, other people or other ideas of fairness.",
}
_LARGE = 0.15
_ONLY_REQUIRED = "Only the requirements are tested. The rates, the drivers and the pictures describe."


def audit_guide(result: AuditFindings) -> Guide:
    metrics, rates, basis = result.metrics, leading_rates(result), result.basis
    facts: dict[str, Sequence[str]] = {"Decision": [_decision(result)]}
    facts |= {"Model": result.model} if result.model else {}
    defined = replace(basis, let=metrics.definitions) if metrics else basis
    facts |= guide.facts(defined, result.notes, lacking_sentences(metrics) if metrics else ())
    del facts["Causal graph"]
    return Guide(
        title=guide.title("Fairness audit", result.protected),
        basis=basis,
        verdict=result.verdict,
        headline=result.lead,
        lead=list(filter(None, [joined(result.caveats)])),
        overview=Table(["Requirement", "Verdict", "What was found"], [*map(_row, result.by_name.values())]),
        key_figures=guide.key_figures(rates, basis.alpha, metrics.controls) if rates and metrics else None,
        steps=[*(first_step(metrics.by, metrics.slices) if metrics else ()), *_steps(result)],
        meanings=_MEANINGS,
        cautions=[_ONLY_REQUIRED, *([guide.PROXY] if metrics and metrics.outcome else []), guide.NO_OPINION],
        facts=facts,
        recheck=guide.recheck(basis),
    )


def _decision(result: AuditFindings) -> str:
    source = "the model's answer" if result.model else "as the table records it"
    source = "made from the model's score" if result.by_cutoff else source
    return f"“{result.target}”, {source}, compared by {listing(result.protected)}."


def _row(results: Sequence[RequirementResult]) -> list[Cell]:
    first = worst(results)
    whom = subset_listing(own.protected for own in results if own.verdict == first.verdict)
    where = f"In {first.slice}: " if first.slice else ""
    by = f"By {crossed(first.protected)}: " if len({own.protected for own in results}) > 1 else ""
    verdict = AS_CRITERION[first.verdict]
    found = prose(where, by, first.found if where or by else capitalised(first.found), ".")
    return [
        (capitalised(first.title), first.meaning),
        badge(verdict),
        (found, f"It is so for {whom}." * bool(by)),
    ]


def _steps(result: AuditFindings) -> Iterator[str]:
    gap = result.gaps[0] if result.gaps else None
    if result.verdict != "unfair":
        blocks = (block for own in result.requirements for block in own.reservations if not block.waived)
        advice = [*dict.fromkeys(block.advice for block in blocks)] or ["Gather more rows, and audit again."]
        yield from guide.steps(result.verdict, any(own.tolerance for own in result.requirements), advice)
        return
    failed = [own for own in result.requirements if own.verdict == "unfair"]
    if twins := [own.protected for own in failed if own.finding]:
        yield f"Find out why the model's answer changes with {subset_listing(twins)} alone, and end that."
    if result.by_cutoff and any(own.criterion for own in failed):
        yield f"Review how “{result.target}” is made from the score, since that too can make or turn a gap."
    if gap and gap.drivers and any(own.criterion for own in failed):
        main = [gap.drivers[0], *(driver for driver in gap.drivers[1:3] if driver.share >= _LARGE)]
        inputs, share = [name for own in main for name in own.inputs], sum(own.share for own in main)
        yield (
            f"Decide, with whoever answers for the tool, whether {listing(inputs, 5)} may rightly count."
            f" {'They give' if inputs[1:] else 'It gives'} {'all' if share > 0.99 else whole_percent(share)}"
            f" of the gap between the scores of {gap.higher.label} and {gap.lower.label}."
        )
        if (gap.auc_of_rest or 0) >= TELLING:
            yield (
                f"Do not just drop an input. The others still reveal {crossed(gap.protected)}, at least in"
                " part, so a model that is fitted again may lean on those."
            )
        yield "Look for a model or a cutoff that meets the requirements, and audit it with the same file."
    elif twins:
        yield "Audit the changed model with the same file."
    else:
        yield from guide.steps("unfair", 0)
