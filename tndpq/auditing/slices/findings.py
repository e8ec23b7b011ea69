"""The findings of `verify` in each slice."""

from collections.abc import Sequence

from tndpq.auditing.advice import quantile_cuts
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.caveats import narrowings
from tndpq.auditing.findings import finding_of, mark_gerrymandering, with_reservations
from tndpq.auditing.headlines import leading, overall_caveats
from tndpq.auditing.kinds import kind_of
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding, SlicedFindings
from tndpq.auditing.slices.slicing import Slicing, slices_sentence, where_words, worst_slices_first
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import ByRatio
from tndpq.kernel.rules.conditions import favoured
from tndpq.kernel.table.cutoffs import numeric
from tndpq.kernel.values import Value, Values
from tndpq.progress import working
from tndpq.prover.contrasts import telling_values
from tndpq.prover.decision import Decision, Verdict
from tndpq.text import value_order


def sliced_findings(auditor: Auditor, request: Request, slicing: Slicing) -> list[SlicedFindings]:
    found = {}
    with working("Auditing the slices", len(slicing.values)) as task:
        for value in slicing.values:
            found[value] = _findings(auditor, request, slicing, value)
            task.done += 1
    speakers = {value: leading(findings) for value, findings in found.items()}
    values, counted = _counted_event(auditor, request, leading([*speakers.values()]))
    event, of = Context.one(request.target, values), f"{request.target} is {counted}"
    subsets = list(dict.fromkeys(each.protected for each in request.questions()))
    slices = []
    for value, speaker in speakers.items():
        rates = [slicing.rates(auditor, protected, event, of, value) for protected in subsets]
        verdict = slicing.verdict(value, speaker.verdict, speaker.summary, rates, speaker.protected)
        slices.append(SlicedFindings(**vars(verdict), findings=found[value], value=value))
    return worst_slices_first(slices)


def _findings(auditor: Auditor, request: Request, slicing: Slicing, value: Value) -> list[Finding]:
    asked = slicing.asked(request.questions(), value)
    decisions = dict(zip(asked, slicing.decide(auditor, value, asked), strict=True))
    found: list[Finding] = []
    for question in (slicing.within(each, value) for each in request.questions()):
        decision = decisions.get(question) or Decision(question)
        if decision.verdict == "undecided" and (lack := slicing.lack_words(question.protected, value)):
            found.append(finding_of(auditor, question, decision, [], f"Fairness is not shown: {lack}."))
        else:
            found.append(with_reservations(kind_of(auditor, request).finding(question, decision, found)))
    return mark_gerrymandering(found)


def _counted_event(auditor: Auditor, request: Request, speaker: Finding) -> tuple[Values, Value]:
    """One named event for every slice: the upper half of numbers, or what the worst finding is about."""
    if isinstance(question := request.question((), ()), ByRatio):
        return Values.of(wanted := favoured(question, auditor.data, request.target)), wanted
    ordered = request.target in request.ordered or (request.adjust and numeric(auditor.table, request.target))
    if ordered and (median := quantile_cuts(auditor.table.count([request.target]), 2)):
        every = auditor.data.values(request.target)
        upper = (each for each in every if value_order(each) >= value_order(median[0]))
        return Values.of(*upper), Value(f"{median[0]} or more")
    values = [*telling_values(auditor.data, request.target), *auditor.data.possible(request.target)]
    about = speaker.witness or speaker.effect or speaker.rates
    value = next((each for each in values if about and str(each) == about.value), values[0])
    return Values.of(value), value


def speaking_slice(verdict: Verdict, slices: Sequence[SlicedFindings]) -> SlicedFindings | None:
    """The worst with this verdict. Of fair ones, that which is least tested, or has the lowest ratio."""

    def weakness(each: SlicedFindings) -> tuple[bool, float]:
        untested = any(found.assumption and found.assumption.untested for found in each.findings)
        return not untested, min((found.rates.ratio for found in each.findings if found.rates), default=1)

    alike = [each for each in slices if each.verdict == verdict]
    return min(alike, key=weakness) if alike and verdict == "fair" else next(iter(alike), None)


def slice_caveats(
    auditor: Auditor,
    request: Request,
    slices: Sequence[SlicedFindings],
    of_all_rows: tuple[Verdict, list[str]],
    verdict: Verdict,
) -> list[str]:
    """The headline's caveats: those that the verdict on all rows has, with what the slices add."""
    by, (whole, caveats) = str(request.by), of_all_rows
    said = [slices_sentence(by, slices, whole), *caveats]
    if speaker := speaking_slice(verdict, slices):
        where = where_words(by, [speaker])
        if verdict == "undecided" and speaker.lacks:
            said.append(f"The slice {where} lacks a group.")
        own = overall_caveats(verdict, speaker.findings)
        said += [f"In the slice {where}: {caveat}" for caveat in own if caveat not in caveats]
    if any(each.verdict == "fair" for each in slices):
        narrowed = narrowings(auditor.table, [request.target], request.protected, [by])
        said += [each for each in narrowed if each.startswith(f"{by} is given")]
    return said
