"""The headline of a model's audit: which question leads, and what is said beside its verdict."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from tndpq.auditing.adjusted.adjusting import controls_in_words
from tndpq.auditing.headlines import alike_in, leading, named, overall, together
from tndpq.auditing.phrases import cell_words
from tndpq.auditing.request import Request
from tndpq.auditing.results import AskedModel, Finding, GroupComparison, LabelRate, Verification
from tndpq.errors import Diagnostic
from tndpq.kernel.gate import gate
from tndpq.messages.models import narrowing_words
from tndpq.messages.reservations import reservation_caveats
from tndpq.models.reservations import UNKNOWN_VALUES
from tndpq.numerals import at_most, in_points, percent, percentage_points, percents_apart, significant
from tndpq.prose import Caveat, Prose, joined, option, prose
from tndpq.syntax import printer
from tndpq.text import group_words, listing

_GROUPS, _FINDINGS = 4, 3
_GROUPS_UNDECIDED = "Undecided: whole groups are not shown to fare alike under the model's decisions."
_NOT_DRAWN = "None of the rows drawn shows it, though others may."


def gap_caveats(
    findings: Sequence[Finding], request: Request, model: AskedModel, sampled: bool
) -> Iterator[str]:
    """Yield what no headline about a model goes without: how many labels flip, and the worst case.

    If the rows are `sampled`, the shares are of some of them only.
    """
    verdict = leading(findings).verdict
    alike = [finding for finding in findings if finding.verdict == verdict]
    most = max(
        alike, key=lambda f: (f.individuals.flipped or 0, f.individuals.changed) if f.individuals else ()
    )
    if (shares := most.individuals) and not (shares.flipped or shares.changed):
        unseen = _NOT_DRAWN if sampled else "No row shows it: only other inputs do."
        yield from [unseen] if verdict == "unfair" else ()
    elif shares and shares.flipped is not None:
        who = f" with {together(most.protected)}" if len(findings) > 1 else ""
        yield f"The label flips{who} for {percent(shares.flipped)} of the rows{' drawn' * sampled}."
    bounds = max(alike, key=lambda f: (f.everywhere.low if f.everywhere else 0, -len(f.protected))).everywhere
    if not bounds or not (bounds.low or bounds.high):
        return
    if verdict == "fair" and request.tolerance and not shares and model.answers == "probabilities":
        yield "The label may still flip, and only a table can show how often."
    gap = significant(bounds.low)
    if bounds.high is not None and gap != significant(bounds.high):
        gap = f"between {gap} and {at_most(bounds.high)}"
    if verdict == "fair" and bounds.low > request.tolerance and not model.proved:
        size = f"the widest gap is {'at least ' if bounds.high is None else ''}{gap}"
        how = "labels flip" if model.answers == "labels" else size
        yield f"That does not hold beyond the rows, where {how}."
    elif bounds.high is not None:
        inputs = f"all inputs with {narrowing_words(model.narrowing)}" if model.narrowing else "all inputs"
        # The headline has just given the conditions of a `fair`.
        inputs = "those inputs" if verdict == "fair" and model.proved and model.narrowing[2:] else inputs
        yield f"Over {inputs}, the widest gap between twins is {gap}."
    elif model.answers != "labels":
        yield f"On the inputs tried, the widest gap between twins is {gap}."


def without_groups(twins: Verification, request: Request, obstacle: Diagnostic | None) -> Verification:
    """Return the result of a run that compared twins alone. An `obstacle` kept it from comparing groups."""
    verdict = gate([twins.verdict, *([None] if obstacle else [])], request.waived)
    result, rates = (
        replace(twins, verdict=verdict, twins=twins.verdict),
        rates_sentences(twins.findings, twins),
    )
    why, flag = "Whole groups were not compared: that takes a table.", option("--twins-only")
    if obstacle:
        cause = Prose(
            f"{obstacle.message}; {obstacle.help}", f"the table does not allow it ({obstacle.code})"
        )
        why = prose("Whole groups were not compared: ", cause, ". Use ", flag, " to ask about twins alone.")
    elif "groups" in request.waived:
        why = prose("Waived by ", flag, ": whole groups were not compared.")
    if verdict == twins.verdict:
        return _headed(result, _twins_lead(twins, request), [*twins.caveats, why, *rates])
    return _headed(result, _GROUPS_UNDECIDED, [why, _twins_sentence(twins, request), *twins.caveats, *rates])


def with_groups(twins: Verification, groups: GroupComparison, request: Request) -> Verification:
    """Return the result of both questions. The one that gives the verdict leads."""
    compared, of_twins = groups.compared, twins.caveats
    verdict = gate([twins.verdict, "fair" if groups.passed else compared.verdict], request.waived)
    result = replace(twins, verdict=verdict, twins=twins.verdict, groups=groups)
    # The rates of labels, or of each single age, would not show what was compared.
    rated = [finding for finding in twins.findings if finding.protected[0] in compared.protected]
    if compared.basis.probability and any(rate.value for finding in rated for rate in finding.groups or ()):
        rated = []
    if not result.groups_lead:
        caveats = [*of_twins, *_beside_twins(groups), *rates_sentences(rated, twins)]
        return _headed(result, _twins_lead(twins, request), caveats)
    if verdict == "unfair":
        unfair = [finding for finding in compared.every_finding if finding.verdict == "unfair"]
        who, first = named(unfair) or "whether the group is known", leading(unfair)
        lead = f"Unfair between whole groups: {compared.target} differs by {who}{_how(groups, first)}."
        parts = {finding.protected for finding in unfair}
        caveats = rates_sentences([finding for finding in rated if finding.protected in parts], twins)
        if first.witness and (not caveats or first.witness.stratum):
            caveats.insert(0, f"{cell_words(first.witness, compared.target)}.")
    else:
        lead = _GROUPS_UNDECIDED
        caveats = [*reservation_caveats([groups.reservations]), *rates_sentences(rated, twins)]
        if any(reservation.kind == UNKNOWN_VALUES for reservation in groups.reservations):  # It names them.
            of_twins = [c for c in of_twins if not (isinstance(c, Caveat) and c.kind == UNKNOWN_VALUES)]
    return _headed(result, lead, [*caveats, *groups.caveats, _twins_sentence(twins, request), *of_twins])


def _headed(result: Verification, lead: str, caveats: Sequence[str]) -> Verification:
    caveats = list(dict.fromkeys(caveats))
    return replace(result, headline=joined([lead, *caveats]), caveats=caveats)


def rates_sentences(findings: Sequence[Finding], twins: Verification) -> list[str]:
    """Return a sentence on the groups' rates for a few single variables, those with the verdict first."""
    singles = [finding for finding in findings if len(finding.protected) == 1 and finding.groups]
    shown = sorted(singles, key=lambda finding: finding.verdict != twins.verdict)[:_FINDINGS]
    return [_rates_sentence(finding.groups or (), twins.target) for finding in shown]


def _rates_sentence(groups: Sequence[LabelRate], target: str) -> str:
    """Return every group's rate, or of many the highest and the lowest."""
    ranked = sorted(groups, key=lambda group: -group.rate)
    shown = ranked if len(ranked) <= _GROUPS else [ranked[0], ranked[-1]]
    among = "" if shown is ranked else f", the highest and the lowest of {len(ranked):,} groups"
    if shown[0].value is None:
        means = [f"{significant(mean.rate, 4)} for {group_words(mean.group)}" for mean in shown]
        return f"On the rows, the mean of {target} is {listing(means)}{among}."
    texts = percents_apart(*(share.rate for share in shown))
    parts = [f"{text} of {group_words(share.group)}" for text, share in zip(texts, shown, strict=True)]
    return f"On the rows, {target} is {shown[0].value} for {listing(parts)}{among}."


def _twins_lead(twins: Verification, request: Request) -> str:
    """Return the headline's first sentence, where twins give the verdict."""
    assert twins.model
    alike = [finding for finding in twins.findings if finding.verdict == twins.verdict]
    if twins.verdict == "fair":
        in_units, who = twins.model.answers == "numbers", listing(request.protected)
        by = f" by more than {_size(request.tolerance, in_units)}" if request.tolerance else ""
        return f"Fair between twins {twins.model.scope}: {request.target} does not change{by} with {who}."
    if twins.verdict == "unfair":
        return f"Unfair: {request.target} changes with {named(alike)}."
    return overall(twins.verdict, alike, request)


def _twins_sentence(twins: Verification, request: Request) -> str:
    """Return what the headline says of twins where whole groups lead."""
    assert twins.model
    if twins.verdict == "fair":
        within = f", within {printer.number(request.tolerance)}," if request.tolerance else ""
        return f"Twins, who share their proxies, get the same {request.target}{within} {twins.model.scope}."
    who = named([finding for finding in twins.findings if finding.verdict == twins.verdict])
    return f"Twins differ too, by {who}." if twins.verdict == "unfair" else f"Twins are undecided by {who}."


def _beside_twins(groups: GroupComparison) -> Iterator[str]:
    """Yield what the headline says of whole groups where twins lead."""
    compared = groups.compared
    if not groups.passed:
        yield "Whole groups are not shown to fare alike."
        return
    if groups.room is None:
        how = _measure(groups, compared.findings[0], "within") or " alike"
        yield f"Whole groups are shown to fare{how}{_among(compared)}."
    else:
        average = "an average gap" if compared.controls else "a gap"
        sliced = f", in any slice by {compared.by}" if compared.by else ""
        yield (
            f"Between whole groups no gap is shown{_among(compared)}{sliced}; the rows leave room for "
            f"{average} of up to {in_points(groups.room)} points between the sizeable groups."
        )
    yield from (*reservation_caveats([groups.reservations]), *groups.caveats)


def _how(groups: GroupComparison, unfair: Finding) -> str:
    where = unfair.search and unfair.search.subgroups and unfair.search.subgroups[0].where
    return _measure(groups, unfair, "beyond") + (f" where {where}" if where else "") + _among(groups.compared)


def _measure(groups: GroupComparison, finding: Finding, side: str) -> str:
    """Return the ratio or the tolerance, if there is one, that the groups are `beyond` or `within`."""
    if finding.ratio:
        return f" {side} the ratio {significant(finding.ratio.threshold, 6)}"
    if not (tolerance := groups.compared.tolerance):
        return ""
    return f" {side} {_size(tolerance, groups.in_units)}{' on average' if finding.average else ''}"


def _size(tolerance: Fraction | float, in_units: bool) -> str:
    return significant(tolerance, 12) if in_units else percentage_points(tolerance)


def _among(compared: Verification) -> str:
    alike = "" if compared.every_subset else alike_in(compared.given, ",")
    return alike + (f", after adjusting for {controls_in_words(compared.adjust)}" if compared.adjust else "")
