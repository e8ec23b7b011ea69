"""The verdicts with which the output of `tndpq metrics` opens."""

from collections.abc import Iterator, Sequence
from typing import cast

from tndpq.auditing.adjusted.results import AfterControls
from tndpq.numerals import proportion, proportions_apart, significant
from tndpq.observational.measures.rates import RateName
from tndpq.observational.results import Metrics, Part
from tndpq.observational.verdicts.cited import CitedRates, starkness
from tndpq.observational.verdicts.results import WORST_FIRST, Decided
from tndpq.report.adjusted import adjusted_sentences
from tndpq.report.text.blocks import Block, TextTable, more, place, verdict_line
from tndpq.text import crossed, listing

HEADS: dict[RateName, str] = {
    "base": "base",
    "selection": "selected",
    "fpr": "FPR",
    "fnr": "FNR",
    "ppv": "PPV",
    "npv": "NPV",
}
_MOST_LINES, _MOST_SUBSETS = 3, 7


def finding_blocks(result: Metrics) -> Iterator[Block]:
    several = len(result.protected) > 1
    if in_grid := several and len(result.criteria) > _MOST_LINES:
        yield from _grids(result.criteria)
        yield from _clearest(result.criteria)
        yield from _tolerated(result)
        yield from _hindered(result.criteria)
    else:
        rows = []
        for each in result.criteria:
            subset = [crossed(each.protected)] if several else []
            rows.append([each.verdict.upper(), *subset, each.title, _evidence(each)])
        yield TextTable(rows, left=4, headed=False)
    yield from _caveats(result)
    blocked = dict.fromkeys(each.title for each in result.criteria if each.blocked)
    if in_grid and blocked and result.reservations:  # Else the words would seem to be of the failure above.
        yield verdict_line("undecided", f"There is no verdict on {listing([*blocked], 4)}.")
    yield from (verdict_line("", each) for each in result.reservations)
    yield from _adjusted(result)
    if result.score:
        for part in result.singles:
            yield from _at_cutoffs(part, f"{part.by}: " if several else "", result.score.banded)


def _adjusted(result: Metrics) -> Iterator[str]:
    """The overlap, the assumption and a pair, for the first criterion that fails or else the first."""
    tested = sorted(result.criteria, key=lambda each: each.verdict != "fails")
    if first := next((each for each in tested if each.adjusted), None):
        yield f"On {first.title} by {crossed(first.protected)}:"
        yield from (
            verdict_line("", said)
            for said in adjusted_sentences(cast(AfterControls, first.adjusted), pairs=2)
        )
    if result.adjust:
        yield "The figures below are not adjusted."


def _at_cutoffs(part: Part, lead: str, banded: bool) -> Iterator[str]:
    for verdict in WORST_FIRST:
        at = [significant(cutoff, 6) for cutoff in part.cutoffs_where(verdict)]
        if len(at) == len(part.cutoffs) > 1:
            every = "every cutoff tried" if banded else "every cutoff"
            yield verdict_line(verdict, f"{lead}separation at {every} from {at[0]} to {at[-1]}")
        elif at:
            yield verdict_line(
                verdict, f"{lead}separation at {'cutoffs' if at[1:] else 'cutoff'} {listing(at, 20)}"
            )
    if held := [
        (each.cited, each.cutoff) for each in part.cutoffs if each.cited and each.ruling.verdict == "holds"
    ]:
        cited, cutoff = min(held, key=lambda pair: starkness(pair[0]))
        yield verdict_line(
            "", f"That is within the tolerance; at {significant(cutoff, 6)}, {_with_ratio(cited)}."
        )


def _grids(criteria: Sequence[Decided]) -> Iterator[Block]:
    """A row for each subset and a column for each criterion: those of the target, then of the score."""
    for about in dict.fromkeys(each.of for each in criteria):
        rows: dict[str, dict[str, str]] = {}
        for each in (each for each in criteria if each.of == about):
            verdict = "FAILS" if each.verdict == "fails" else each.verdict
            rows.setdefault(crossed(each.protected), {})[each.title] = verdict
        titles = list(next(iter(rows.values())))
        shown = [[name, *verdicts.values()] for name, verdicts in rows.items()][:_MOST_SUBSETS]
        yield TextTable([["", *titles], *shown], left=len(titles) + 1)
        failing = sum("FAILS" in verdicts.values() for verdicts in list(rows.values())[_MOST_SUBSETS:])
        for line in more(len(rows) - len(shown), "more row"):
            yield f"{line} A criterion fails in {failing} of them."


def _clearest(criteria: Sequence[Decided]) -> Iterator[str]:
    """The evidence for one failure of each subset that has no smaller subset failing."""
    shown: list[set[str]] = []
    for each in criteria:
        if each.verdict == "fails" and not any(part <= set(each.protected) for part in shown):
            shown.append(set(each.protected))
            yield verdict_line("fails", f"{crossed(each.protected)}, {each.title}: {_evidence(each)}")


def _tolerated(result: Metrics) -> Iterator[str]:
    """A grid's `holds` says nothing of the rates, so each variable's lowest ratio follows it."""
    lowest: dict[tuple[str, ...], Decided] = {}
    for each in result.tolerated:
        lowest.setdefault(each.protected, each)
    for each in list(lowest.values())[:_MOST_LINES]:
        yield verdict_line("holds", f"{crossed(each.protected)}, {each.title}: {_evidence(each)}")


def _hindered(criteria: Sequence[Decided]) -> Iterator[str]:
    for reason in dict.fromkeys(each.reason for each in criteria if each.hindered):
        yield verdict_line("undecided", reason)


def _caveats(result: Metrics) -> Iterator[str]:
    """Each once, with the failures that it concerns unless that is all of them."""
    failures = [each for each in result.criteria if each.verdict == "fails"]
    for caveat in dict.fromkeys(caveat for each in failures for caveat in each.caveats):
        names = [
            f"{each.title} by {crossed(each.protected)}" if result.protected[1:] else each.title
            for each in failures
            if caveat in each.caveats
        ]
        which = f" This concerns {listing(names, 4)}." if len(names) < len(failures) else ""
        yield verdict_line("", caveat + which)
    yield from (verdict_line("", caveat) for caveat in result.narrowings)


def _evidence(criterion: Decided) -> str:
    cited, evidence = criterion.cited, criterion.evidence
    if criterion.tolerated and cited:
        return f"{criterion.reason}; {_with_ratio(cited)}"
    if not criterion.measured:
        return criterion.reason
    if cited is None:
        return evidence or criterion.reason
    if not evidence:
        return _rates(cited)
    return f"{_rates(cited)}{',' if evidence.startswith('p ') else ';'} {evidence}"


def _with_ratio(cited: CitedRates) -> str:
    return _rates(cited) if cited.ratio is None else f"{_rates(cited)}, ratio {proportion(cited.ratio)}"


def _rates(cited: CitedRates) -> str:
    higher, lower = proportions_apart(cited.higher.rate.value, cited.lower.rate.value)
    what = HEADS[cited.rate] if cited.rate else f"{cited.event} in"
    said = f"{what} {higher} ({cited.higher.who.label}) vs {lower} ({cited.lower.who.label})"
    return f"{said} in {place(cited.stratum)}" if cited.stratum else said
