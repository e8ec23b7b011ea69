"""A remedy's verdict, caveats and advice in words. Every report shows these as they are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tndpq.numerals import amount, in_points, percent, percentage_points, proportion, significant
from tndpq.prose import Prose, aside, joined, option, prose
from tndpq.repairs.results import CriterionChange, Cutoff, Figure, GroupChange, Remedy
from tndpq.requirements.requirement import IMPACT_RATIO, TWINS
from tndpq.text import counted, crossed, group_words, listing

_TITLES = {
    IMPACT_RATIO: "impact ratio",
    "independence": "gap in selection rate",
    "separation": "gap in either error rate",
    "equal_fpr": "gap in false positive rate",
    "equal_fnr": "gap in false negative rate",
    "predictive_parity": "gap in precision",
    TWINS: "gap between twins",
}
_FEW_ROWS = 30
_CHANGES = {"leaves": "a refit", "cutoffs": "a cutoff for each group", "twins": "averaging over the groups"}
_FEW_ROWS = 100


def title(criterion: CriterionChange) -> str:
    return _TITLES[criterion.name] + (f" in each {criterion.by}" if criterion.by else "")


def figure(criterion: CriterionChange, number: float | None) -> str:
    if number is None:
        return "–"
    return proportion(number) if criterion.name == IMPACT_RATIO else f"{in_points(number)} points"


def limit(criterion: CriterionChange) -> str:
    if criterion.name == IMPACT_RATIO:
        return f"at least {significant(criterion.limit or 0, 6)}"
    return f"at most {percentage_points(criterion.limit)}" if criterion.limit else "none"


def merit(result: Remedy) -> tuple[str, Figure]:
    """Return the measure in which a repair must beat a constant answer, with its name."""
    return (
        ("Accuracy", result.accuracy)
        if result.accuracy
        else ("Agreement with the original", result.agreement)
    )


def cutoff_remark(cutoff: Cutoff) -> str:
    return f"For {group_words(cutoff.group)}, a score {cutoff.favourable_if} {cutoff.cutoff!r} is favourable."


def worded(result: Remedy, reasons: Sequence[str], by_chance: bool, numbered: bool) -> Remedy:
    """Return it with its sentences. `numbered` says that its file has lost the names of its classes."""
    notes = [*result.notes]
    if numbered:
        notes.append("the saved file numbers its classes 0 and 1, in the original's order")
    return replace(
        result,
        headline=_headline(result, reasons),
        caveats=list(_caveats(result, by_chance)),
        advice=_advice(result),
        notes=notes,
    )


def _required(result: Remedy, requirements: Sequence[CriterionChange]) -> str:
    def stated(own: CriterionChange) -> str:
        if own.name == TWINS:
            return "twins get the same answer" + (
                " for every input" if result.every_input else " in these rows"
            )
        return f"the {title(own)} by {crossed(result.protected)} is {limit(own)}"

    return listing([stated(own) for own in requirements])


def _headline(result: Remedy, reasons: Sequence[str]) -> str:
    change, (what, kept) = _CHANGES[result.method], merit(result)
    proved = f"it is proved that {_required(result, result.requirements)}"
    match result.shortfall:
        case None if result.agreement.repaired == 1 and result.step == 0:
            return f"Fair: {proved}. No decision in these rows had to change."
        case None:
            cost = f"{what} goes from {percent(kept.original)} to {percent(kept.repaired)}."
            changed = f"It changes {percent(1 - (result.agreement.repaired or 0))} of the decisions."
            return f"Repaired by {change}: {proved}. {cost if result.accuracy else changed}"
        case "constant":
            return (
                "Refused: the least change that meets the requirements is not shown to beat a constant"
                f" answer. {what} would be {percent(kept.repaired)}, against {percent(kept.constant)}."
            )
        case "reserved":
            return joined([f"Undecided: no repair by {change} is proved.", *reasons])
    missed = [own for own in result.requirements if own.verdict != "fair" and own.repaired is not None]
    nearest = listing([f"the {title(own)} is {figure(own, own.repaired)}" for own in missed])
    unproved = [own for own in result.requirements if own.verdict != "fair" and own.name != TWINS]
    lead = f"Undecided: no repair by {change} proves that {_required(result, unproved)}."
    # A tiny group's rate is mostly chance, and says nothing of what more rows would show.
    needed = "" if _small_group(result) else "At these rates, no number of rows would prove it."
    if result.rows_needed:
        more, now = amount(result.rows_needed), amount(result.proving_rows)
        needed = f"It would take about {more} rows to prove on, not {now}."
    return joined([lead, f"At the nearest miss {nearest}." if nearest else "", needed])


def _small_group(result: Remedy) -> GroupChange | None:
    """Return the smallest group, if it is so small that chance may be what stands in the way."""
    return next((own for own in result.groups[-1:] if own.n < _FEW_ROWS and not result.basis.exact), None)


def _caveats(result: Remedy, by_chance: bool) -> Iterator[str]:
    names = listing(result.protected)
    fitted, proved = amount(result.fitting_rows), amount(result.proving_rows)
    if result.split:
        lead = Prose("With no --fit, the", "The")
        yield prose(lead, f" table was split: {fitted} rows to fit on, and {proved} others to prove on.")
    elif by_chance:
        yield f"It was fitted on {fitted} rows, and tested on {proved} others."
    if by_chance and not result.shortfall:
        yield "The proof assumes that those played no part in training the original."
    if result.shortfall:
        if by_chance and result.shortfall != "constant" and (small := _small_group(result)):
            yield f"The smallest group ({small.label}) has only {counted(small.n, 'row')} to prove on."
        return
    if result.method == "cutoffs":
        yield f"It reads {names}, and so treats twins differently, which the law may forbid."
    elif result.method == "leaves" and result.step:
        yield f"It never reads {names}. It works through proxies: the other inputs that go with the group."
    else:
        yield f"It never reads {names}, but proxies for the group remain, and so may gaps between groups."
    if result.added_inputs:
        yield f"The saved model takes {listing(result.added_inputs)} as well, after its other inputs."


def _advice(result: Remedy) -> str:
    method = option("--method")
    match result.shortfall:
        case None if result.out is None:
            return prose("Name a file with ", option("--out"), ", to keep it.")
        case None:
            return "Weigh the cost with whoever answers for the tool, and audit it again once in use."
        case "more-rows" if result.split:
            return prose(
                "Gather more rows, or fit on others with ", option("--fit"), " so that all of these prove."
            )
        case "more-rows":
            return "Gather more rows, above all of the smallest groups."
        case "out-of-reach" if (least := min(result.groups, key=lambda own: own.n)).n < _FEW_ROWS:
            few = f"The group with {group_words(least.group)} has only {amount(least.n)} of the rows"
            return f"{few} to prove on. Gather more of it, or join it with another."
        case "reserved":
            return prose(
                "Settle that in the audit's file", aside("each flag is a key there"), ", and try again."
            )
        case "constant" if (own := result.accuracy) and (own.original or 0) <= (own.constant or 0):
            return "The original is no more accurate than a constant either. Find a better model first."
    if result.method == "twins":
        return prose(
            "Averaging leaves the gaps that proxies make. To narrow those, set ", method, " to leaves."
        )
    if result.protected[1:] and _small_group(result):
        return "Gather more rows of the smallest groups, or protect fewer variables at once."
    if result.method == "leaves" and any(own.name == TWINS for own in result.requirements):
        return "Ease a requirement, or find better inputs."  # Cutoffs would be refused.
    if result.method == "leaves":
        return prose(
            "Ease a requirement, or find better inputs. Setting ", method, " to cutoffs often costs less."
        )
    return "Ease a requirement, or find a better score."
