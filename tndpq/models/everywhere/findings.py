"""What the search found, as findings: the bounds, the worst pair, and where it lies."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor

import numpy as np

from tndpq.auditing.findings import finding_of
from tndpq.auditing.request import Request
from tndpq.auditing.results import Everywhere, Finding, Region, TwinPair, TwinSide
from tndpq.kernel.model.plain import Entry, Point
from tndpq.kernel.model.space import pieces_in
from tndpq.kernel.reservations import Reservation
from tndpq.models.asking.queries import ask
from tndpq.models.asking.twins import Twins
from tndpq.models.cases import Case, Cases
from tndpq.models.everywhere.global_verification import GlobalVerification
from tndpq.models.everywhere.proving import GapVerdict
from tndpq.models.loading.model import Model
from tndpq.models.preparation.probes import alike
from tndpq.models.regions import set_words
from tndpq.models.reservations import OnlyScoresDiffer
from tndpq.numerals import significant
from tndpq.prover.everywhere.entries import OTHER, value_of
from tndpq.prover.everywhere.results import Extent, WorstBox, WorstPair

_CONDITIONS = 5


def proved_finding(
    survey: GlobalVerification,
    request: Request,
    part: tuple[str, ...],
    cases: Cases | None,
    case: Case | None,
) -> Finding:
    """The verdict over every input. The rows, if any, only describe it. It has yet to pass `gated`."""
    searched = survey.searched[part]
    decision, cells = searched.decision, []
    others = tuple(name for name in survey.recoding.plain.named if name not in part)
    asked = replace(decision.question, protected=part, given=case.question.given if case else others)
    if cases and case and searched.by_row:
        cells = [cases.cell(case, pair, pair is case.pairs[0]) for pair in case.pairs]
    elif decision.verdict == "unfair" and searched.bounds and searched.bounds.witness:
        cells = [replace(_pair(survey, part, searched.bounds.witness), proved=True)]
    found = finding_of(survey.auditor, asked, decision, cells)
    found = cases.described(case, found) if cases and case else found
    found = with_bounds(survey, found, cases.twins if cases else None)
    advice = [] if decision.theorem else _advice(searched, request)
    return replace(found, coverage=float(searched.obstacle is None), advice=advice)


def by_answers(model: Model, survey: GlobalVerification, found: Finding, request: Request) -> Finding:
    """Scores that differ show unfairness only if the model's own answers for that pair do."""
    bounds, cell = survey.searched[found.protected].bounds, found.witness
    if bounds and bounds.witness and isinstance(cell, TwinPair):
        reply = ask(model, survey.reading.frame(survey.originals(bounds.witness)), 2, quietly=True)
        same_label = reply.labels is None or reply.labels[0] == reply.labels[1]
        shown = (reply.output if same_label else reply.labels).tolist()
        if not request.tolerance and not alike(*np.split(np.array(shown), 2)):
            first, second = map(_answer_text, shown)
            higher, lower = replace(cell.higher, answer=first), replace(cell.lower, answer=second)
            cell = replace(cell, value=first, higher=higher, lower=lower)
            return replace(found, witness=cell, cells=[cell])
    return gated(survey, replace(found, witness=None, cells=[]), [OnlyScoresDiffer()])


def _answer_text(answer: object) -> str:
    if isinstance(answer, list):
        return f"({', '.join(significant(share, 6) for share in answer)})"
    return str(answer)


def gated(survey: GlobalVerification, found: Finding, doubts: Iterable[Reservation]) -> Finding:
    """The finding as the gate leaves it, once its theorem has these reservations too."""
    decision = survey.auditor.reserve(survey.searched[found.protected].decision, doubts)
    left = finding_of(survey.auditor, decision.question, decision, ())
    return replace(
        found,
        verdict=left.verdict,
        rule=left.rule,
        judgment=left.judgment,
        reservations=left.reservations,
        rests_on=left.rests_on,
    )


def _advice(searched: GapVerdict, request: Request) -> list[str]:
    if searched.obstacle or not (bounds := searched.bounds):
        return [searched.obstacle or ""]
    if bounds.splits is None:
        return ["The model is too large for a proof, and no pair of twins that would decide it was found."]
    if not bounds.finished:
        return [
            f"The search stopped at --effort {request.effort}. More may decide it, or narrow it with --where."
        ]
    return ["The tolerance lies between the widest gap found and the bound. Choose one outside them."]


def with_bounds(survey: GlobalVerification, found: Finding, twins: Twins | None) -> Finding:
    searched = survey.searched[found.protected]
    if not (bounds := searched.bounds):
        return replace(found, everywhere=found.everywhere or Everywhere(0.0, None))
    seen = found.everywhere.low if found.everywhere else 0.0
    if not survey.reading.gives_answers:
        return replace(found, everywhere=Everywhere(seen, 0.0 if searched.high == 0 else None))
    low, high = max(float(bounds.low), seen), None if searched.high is None else float(searched.high)
    wider = bounds.witness and (not found.worst or float(bounds.low) > seen * 1.001)
    return replace(
        found,
        # The library's own answers on the rows may pass the exact bound by their rounding.
        everywhere=Everywhere(low if high is None else min(low, high), high),
        worst=_pair(survey, found.protected, bounds.witness) if bounds.witness and wider else found.worst,
        where=found.where or [_region(survey, box, found.protected, twins) for box in bounds.worst],
    )


def _pair(survey: GlobalVerification, part: Sequence[str], pair: WorstPair) -> TwinPair:
    plain = survey.recoding.plain

    def said(point: Point, names: Sequence[str]) -> dict[str, str]:
        return {name: str(value_of(point[name])).strip() for name in names if name in point}

    def side(point: Point, output: Fraction, higher: bool) -> TwinSide:
        if plain.classes is None:
            return TwinSide(said(point, part), None, 0, float(higher), significant(output, 10), False)
        return TwinSide(
            said(point, part), None, 0, float(output), plain.classes[output > plain.cutoff], False
        )

    higher, lower = side(pair.higher, pair.outputs[0], True), side(pair.lower, pair.outputs[1], False)
    inputs = [name for name in plain.named if name in survey.reading.names or survey.reading.gives_answers]
    stratum = said(pair.higher, [name for name in inputs if name not in part])
    value = plain.classes[1] if plain.classes else higher.answer
    return TwinPair(
        stratum, value, higher, lower, round(higher.rate - lower.rate, 12), proved=False, row=None
    )


def _region(survey: GlobalVerification, box: WorstBox, part: Sequence[str], twins: Twins | None) -> Region:
    extents: Mapping[str, Extent] = {**box.lower, **box.shared}
    entries = (
        {name: survey.entries(twins, name) for name in extents if name in twins.columns} if twins else {}
    )
    said = [
        words for name, extent in extents.items() for words in _extent_words(name, extent, entries.get(name))
    ]
    if len(said) > _CONDITIONS + 1:
        said[_CONDITIONS:] = [f"{len(said) - _CONDITIONS} more conditions"]
    share = None
    if twins:
        inside = np.ones(len(twins.rows.weights), bool)
        for name, own in entries.items():
            inside &= np.array([entry in extents[name] for entry in own])[twins.rows.codes[name]]
        share = twins.rows.share(inside)
    return Region(" and ".join(said) or "everyone", share, None, None, on_rows=False)


def _extent_words(name: str, extent: Extent, seen: Sequence[Entry] | None) -> Iterator[str]:
    axis, pieces = extent.axis, extent.pieces
    if not axis.domain & ~pieces:
        return
    if not axis.numeric:
        texts = (*axis.texts, OTHER, "missing")
        inside, outside = ([texts[at] for at in pieces_in(each)] for each in (pieces, axis.domain & ~pieces))
        negated = len(outside) < len(inside)
        yield f"{name} {set_words([text.strip() for text in (outside if negated else inside)], negated)}"
        return
    if not (run := list(pieces_in(pieces & ~axis.missing))):
        yield f"{name} missing"
        return
    low, high = axis.ends(run[0])[0], axis.ends(run[-1])[1]
    numbers = [each for each in seen or () if isinstance(each, Fraction)]
    inside_rows = [each for each in numbers if each in extent]
    if len(numbers) == 2 and len(inside_rows) == 1:  # A flag.
        yield f"{name} {value_of(inside_rows[0])}"
        return
    ends = [None if end is None else significant(end, 6) for end in (low, high)]
    signs = ["≥" if low in extent else ">", "≤" if high in extent else "<"]
    if numbers and all(each.denominator == 1 for each in numbers):
        first = None if low is None else ceil(low) + (Fraction(ceil(low)) not in extent)
        last = None if high is None else floor(high) - (Fraction(floor(high)) not in extent)
        if first is None or last is None or first <= last:
            ends, signs = [None if end is None else str(end) for end in (first, last)], ["≥", "≤"]
    if ends[0] and ends[1]:
        yield f"{name} {' to '.join(dict.fromkeys(filter(None, ends)))}"
    else:
        yield from (f"{name} {sign} {end}" for sign, end in zip(signs, ends, strict=True) if end)
