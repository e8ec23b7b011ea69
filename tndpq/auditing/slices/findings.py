"""The findings of `verify` in each slice."""

from collections.abc import Mapping, Sequence

from tndpq.auditing.advice import quantile_cuts
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.caveats import shared_columns
from tndpq.auditing.headlines import leading, overall_caveats
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding, SlicedFindings
from tndpq.auditing.slices.slicing import Slicing, slices_sentence, where_words, worst_slices_first
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import ByRatio
from tndpq.kernel.rules.conditions import favoured
from tndpq.kernel.table.cutoffs import numeric
from tndpq.kernel.values import Value, Values
from tndpq.prose import prose
from tndpq.prover.contrasts import telling_values
from tndpq.prover.decision import Verdict
from tndpq.text import value_order


def sliced_findings(
    auditor: Auditor, request: Request, slicing: Slicing, findings: Mapping[Value, list[Finding]]
) -> list[SlicedFindings]:
    speakers = {value: leading(own) for value, own in findings.items()}
    values, label = _counted_event(auditor, request, leading([*speakers.values()]))
    event = Context.one(request.target, values), f"{request.target} is {label}"
    return worst_slices_first(
        SlicedFindings(
            **vars(
                slicing.verdict(auditor, value, event, speaker.verdict, speaker.summary, speaker.protected)
            ),
            findings=findings[value],
            value=value,
        )
        for value, speaker in speakers.items()
    )


def _counted_event(auditor: Auditor, request: Request, speaker: Finding) -> tuple[Values, Value]:
    """Return one named event for all slices: the upper half of numbers, or what the worst finding cites."""
    if isinstance(speaker.question, ByRatio):
        return Values.of(wanted := favoured(speaker.question, auditor.data, request.target)), wanted
    ordered = request.target in request.ordered or (request.adjust and numeric(auditor.table, request.target))
    if ordered and (median := quantile_cuts(auditor.table.count([request.target]), 2)):
        every = auditor.data.values(request.target)
        upper = (value for value in every if value_order(value) >= value_order(median[0]))
        return Values.of(*upper), Value(f"{median[0]} or more")
    values = [*telling_values(auditor.data, request.target), *auditor.data.possible(request.target)]
    cited = speaker.witness or speaker.effect or speaker.rates
    value = next((value for value in values if cited and str(value) == cited.value), values[0])
    return Values.of(value), value


def speaking_slice(verdict: Verdict, slices: Sequence[SlicedFindings]) -> SlicedFindings | None:
    """Return the worst with this verdict. Of fair ones, the least tested, or the lowest in ratio."""

    def strength(part: SlicedFindings) -> tuple[bool, float]:
        untested = any(finding.assumption and finding.assumption.untested for finding in part.findings)
        return not untested, min(
            (finding.rates.ratio for finding in part.findings if finding.rates), default=1
        )

    alike = [part for part in slices if part.verdict == verdict]
    return min(alike, key=strength) if alike and verdict == "fair" else next(iter(alike), None)


def slice_caveats(
    auditor: Auditor,
    request: Request,
    slices: Sequence[SlicedFindings],
    of_all_rows: tuple[Verdict, list[str]],
    verdict: Verdict,
) -> list[str]:
    """Return the headline's caveats: those that the verdict on all rows has, with what the slices add."""
    by, (whole, shared) = str(request.by), of_all_rows
    caveats, of_slicing = [slices_sentence(by, slices, whole), *shared], list[str]()
    if any(part.verdict == "fair" for part in slices):
        of_slicing += shared_columns(auditor.theory, [by], [request.target, *request.protected])
    if speaker := speaking_slice(verdict, slices):
        where = where_words(by, [speaker])
        if verdict == "undecided" and speaker.lacks:
            caveats.append(f"The slice {where} lacks a group.")
        own = (
            caveat
            for caveat in overall_caveats(verdict, speaker.findings)
            if caveat not in (*shared, *of_slicing)
        )
        caveats += [prose(f"In the slice {where}: ", caveat) for caveat in own]
    return [*caveats, *of_slicing]
