"""The verdict on a model in words: each finding's summary, and what the headline must add."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from tndpq.auditing.adjusted.adjusting import controls_in_words
from tndpq.auditing.headlines import alike_in, leading, named, overall, together
from tndpq.auditing.phrases import cell_words
from tndpq.auditing.request import Request
from tndpq.auditing.results import (
    AskedModel,
    Everywhere,
    Finding,
    GroupComparison,
    LabelRate,
    Verification,
)
from tndpq.errors import Diagnostic
from tndpq.kernel.gate import gate
from tndpq.messages.reservations import reservation_caveats
from tndpq.numerals import at_most, in_points, percent, percentage_points, percents_apart, significant
from tndpq.syntax import printer
from tndpq.text import group_words, listing, name_listing

_GROUPS, _FINDINGS = 4, 3
_GROUPS_UNDECIDED = "Undecided: whole groups are not shown to fare alike under the model's decisions."


def summary(found: Finding, request: Request, scope: str) -> str:
    target, who = request.target, together(found.protected)
    compared = found.individuals.compared if found.individuals else "probabilities"
    on_label = compared == "labels" and bool(found.individuals and found.individuals.largest is not None)
    by = f" by more than {printer.number(request.tolerance)}" if request.tolerance else ""
    by = "" if compared == "labels" and not on_label else by
    if found.verdict == "undecided":
        return f"Whether {target} changes{by} with {who} is not decided."
    if found.verdict == "fair":
        return f"{target} never changes{by} with {who}, all else being equal, {scope}."
    if on_label:
        return f"The predicted label changes with {who}, though its probabilities do not change{by}."
    return f"{target} changes{by} with {who}, all else being equal."


def rates_sentence(groups: Sequence[LabelRate], target: str) -> str:
    """Every group's rate, or of many the highest and the lowest."""
    ranked = sorted(groups, key=lambda each: -each.rate)
    shown = ranked if len(ranked) <= _GROUPS else [ranked[0], ranked[-1]]
    among = "" if shown is ranked else f", the highest and the lowest of {len(ranked):,} groups"
    if shown[0].value is None:
        means = [f"{significant(each.rate, 4)} for {group_words(each.group)}" for each in shown]
        return f"On the rows, the mean of {target} is {listing(means)}{among}."
    rates = percents_apart(*(each.rate for each in shown))
    parts = [f"{rate} of {group_words(each.group)}" for rate, each in zip(rates, shown, strict=True)]
    return f"On the rows, {target} is {shown[0].value} for {listing(parts)}{among}."


def coded_sentences(coded: Mapping[str, str]) -> Iterator[str]:
    for name in dict.fromkeys(coded.values()):
        columns = [column for column, by in coded.items() if by == name]
        verbs = f"codes {name} and moves" if len(columns) == 1 else f"code {name} and move"
        yield f"{name_listing(columns, 4)} {verbs} with it; --given would hold one fixed."


def gap_words(bounds: Everywhere) -> str:
    low = significant(bounds.low)
    if bounds.high is None:
        return f"at least {low}"
    return low if low == significant(bounds.high) else f"between {low} and {at_most(bounds.high)}"


def asides(found: Sequence[Finding], request: Request, model: AskedModel) -> Iterator[str]:
    """What no headline about a model goes without: the flips, the worst case and each group's rate."""
    verdict = next(each for each in ("unfair", "undecided", "fair") if any(f.verdict == each for f in found))
    alike = [each for each in found if each.verdict == verdict]
    widest = max(
        alike, key=lambda each: (each.everywhere.low if each.everywhere else 0, -len(each.protected))
    )
    counted = [(each.individuals, each) for each in alike if each.individuals]
    if counted:
        moved, speaker = max(counted, key=lambda pair: (pair[0].flipped or 0, pair[0].changed))
        who = f" with {together(speaker.protected)}" if len(found) > 1 else ""
        if verdict == "unfair" and not (moved.changed or moved.flipped):
            yield "The label flips for none of the rows: only other inputs show it."
        elif moved.flipped is not None and (moved.changed or moved.flipped):
            yield f"The label flips{who} for {percent(moved.flipped)} of the rows."
    if (bounds := widest.everywhere) and (bounds.low or bounds.high) and model.answers != "labels":
        narrowed = f" with {' and '.join(model.narrowing)}" if model.narrowing else ""
        over = "On the inputs tried" if bounds.high is None else f"Over all inputs{narrowed}"
        gap = significant(bounds.low) if bounds.high is None else gap_words(bounds)
        if verdict == "fair" and bounds.low > request.tolerance and not model.proved:
            yield f"That does not hold beyond the rows, where the widest gap is {gap_words(bounds)}."
        elif bounds.high is not None or not counted or bounds.low > (moved.largest or 0):
            yield f"{over}, the widest gap between twins is {gap}."
    elif bounds and bounds.low and verdict == "fair":
        yield "That does not hold beyond the rows, where some twins get different labels."
    yield from _rates(found, verdict, request.target)


def _rates(found: Sequence[Finding], verdict: str, target: str) -> list[str]:
    singles = [each for each in found if len(each.protected) == 1 and each.groups]
    shown = sorted(singles, key=lambda each: each.verdict != verdict)[:_FINDINGS]
    return [rates_sentence(each.groups or (), target) for each in shown]


def _twins_lead(twins: Verification, request: Request) -> str:
    """The headline's first sentence, where twins give the verdict."""
    alike = [each for each in twins.findings if each.verdict == twins.verdict]
    if twins.verdict == "fair":
        in_units = bool(twins.model and twins.model.answers == "numbers")
        by = f" by more than {_size(request.tolerance, in_units)}" if request.tolerance else ""
        who = listing(request.protected)
        return f"Fair between twins {request.scope}: {request.target} does not change{by} with {who}."
    if twins.verdict == "unfair" and (who := named(alike)):
        return f"Unfair: {request.target} changes with {who}."
    return overall(twins.verdict, alike, request)


def _size(tolerance: Fraction | float, in_units: bool) -> str:
    return significant(tolerance, 12) if in_units else percentage_points(tolerance)


def _without_rates(twins: Verification) -> list[str]:
    """The caveats on twins. They follow the sentence on twins, to which they may refer."""
    rates = _rates(twins.findings, twins.verdict, twins.target)
    return [each for each in twins.caveats if each not in rates]


def without_groups(twins: Verification, request: Request, obstacle: Diagnostic | None) -> Verification:
    """The result of a run that compared twins alone. An `obstacle` kept it from comparing groups."""
    verdict = gate([twins.verdict, *([None] if obstacle else [])], request.waived)
    lead, caveats = _twins_lead(twins, request), _without_rates(twins)
    if obstacle:
        said = f"Whole groups were not compared: {obstacle.message}; {obstacle.help}."
        said += " --twins-only asks about twins alone."
    elif "groups" in request.waived:
        said = "Waived by --twins-only: whole groups were not compared."
    else:
        said = "Whole groups were not compared: that takes a table."
    if verdict != twins.verdict:
        lead, caveats = _GROUPS_UNDECIDED, [said, _twins_sentence(twins, request), *caveats]
    caveats = list(dict.fromkeys([*caveats, said, *twins.caveats]))
    headline = " ".join([lead, *caveats])
    return replace(twins, verdict=verdict, twins=twins.verdict, headline=headline, caveats=caveats)


def with_groups(twins: Verification, groups: GroupComparison, request: Request) -> Verification:
    """The result of both questions. The one that gives the verdict leads. `request` is that of the twins."""
    compared = groups.compared
    verdict = gate([twins.verdict, "fair" if groups.passed else compared.verdict], request.waived)
    result = replace(twins, verdict=verdict, twins=twins.verdict, groups=groups)
    others = _without_rates(twins)
    # The rates of labels, or of each single age, would not show what was compared.
    singles = [each for each in twins.findings if each.protected[0] in compared.protected and each.groups]
    if compared.basis.probability and any(rate.value for each in singles for rate in each.groups or ()):
        singles = []
    rates = _rates(singles, twins.verdict, twins.target)
    if not result.groups_lead:
        lead, caveats = _twins_lead(twins, request), [*others, *_beside_twins(groups), *rates]
        return replace(result, headline=" ".join([lead, *caveats]), caveats=caveats)
    if verdict == "unfair":
        found = [each for each in compared.every_finding if each.verdict == "unfair"]
        who = named(found) or "whether the group is known"
        lead = (
            f"Unfair between whole groups: {compared.target} differs by {who}{_how(groups, leading(found))}."
        )
        singles = [each for each in singles if any(each.protected == one.protected for one in found)]
        shown = _rates(singles, twins.verdict, twins.target)
        if (cell := leading(found).witness) and (not shown or cell.stratum):
            shown = [f"{cell_words(cell, compared.target)}.", *shown]
        caveats = [*shown, *groups.caveats]
    else:
        lead = _GROUPS_UNDECIDED
        caveats = [*reservation_caveats([groups.reservations]), *rates, *groups.caveats]
    others = [each for each in others if not any(each in said for said in caveats)]
    caveats = list(dict.fromkeys([*caveats, _twins_sentence(twins, request), *others]))
    return replace(result, headline=" ".join([lead, *caveats]), caveats=caveats)


def _how(groups: GroupComparison, first: Finding) -> str:
    compared = groups.compared
    said = f" beyond the ratio {significant(first.ratio.threshold, 6)}" if first.ratio else ""
    said += f" beyond {_size(compared.tolerance, groups.in_units)}" if compared.tolerance else ""
    said += " on average" if first.average else ""
    if first.search and first.search.subgroups and (where := first.search.subgroups[0].where):
        said += f" where {where}"
    return said + _among(compared)


def _among(compared: Verification) -> str:
    said = "" if compared.every_subset else alike_in(compared.given, ",")
    return said + (f", after adjusting for {controls_in_words(compared.adjust)}" if compared.adjust else "")


def _twins_sentence(twins: Verification, request: Request) -> str:
    if twins.verdict == "fair":
        within = f", within {printer.number(request.tolerance)}," if request.tolerance else ""
        return f"Twins, who share their proxies, get the same {request.target}{within} {request.scope}."
    who = named([each for each in twins.findings if each.verdict == twins.verdict])
    return f"Twins differ too, by {who}." if twins.verdict == "unfair" else f"Twins are undecided by {who}."


def _beside_twins(groups: GroupComparison) -> Iterator[str]:
    """What the headline says of whole groups where twins lead."""
    compared = groups.compared
    if not groups.passed:
        yield "Whole groups are not shown to fare alike."
        return
    if groups.room is None:
        ratio = compared.findings[0].ratio
        within = f"within {_size(compared.tolerance, groups.in_units)}" if compared.tolerance else "alike"
        within = f"within the ratio {significant(ratio.threshold, 6)}" if ratio else within
        average = " on average" if compared.findings[0].average else ""
        yield f"Whole groups are shown to fare {within}{average}{_among(compared)}."
    else:
        average = "an average gap" if compared.controls else "a gap"
        sliced = f", in any slice by {compared.by}" if compared.by else ""
        yield (
            f"Between whole groups no gap is shown{_among(compared)}{sliced}; the rows leave room for "
            f"{average} of up to {in_points(groups.room)} points between the sizeable groups."
        )
    yield from dict.fromkeys([*reservation_caveats([groups.reservations]), *groups.caveats])
