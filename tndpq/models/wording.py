"""The verdict on a model in words: each finding's summary, and what the headline must add."""

from collections.abc import Iterator, Mapping, Sequence

from tndpq.audit.headlines import together
from tndpq.audit.request import Request
from tndpq.audit.results import AskedModel, Everywhere, LabelRate, SubsetFinding
from tndpq.numerals import at_most, percent, percents_apart, significant
from tndpq.syntax import printer
from tndpq.text import group_words, listing, name_listing

_GROUPS, _FINDINGS = 4, 3


def summary(found: SubsetFinding, request: Request, scope: str) -> str:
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


def asides(found: Sequence[SubsetFinding], request: Request, model: AskedModel) -> Iterator[str]:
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
    singles = [each for each in found if len(each.protected) == 1 and each.groups]
    for each in sorted(singles, key=lambda each: each.verdict != verdict)[:_FINDINGS]:
        yield rates_sentence(each.groups or (), request.target)
