"""The verdicts of `metrics`: in brief a line for each with its evidence, and in full a card."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from tndpq.numerals import proportions_apart, significant
from tndpq.observational.measures.comparisons import RateGap, lowest_ratio_first
from tndpq.observational.results import Metrics, Part
from tndpq.observational.verdicts.results import WORST_FIRST, CriterionResult
from tndpq.prose import Prose, prose
from tndpq.report.adjusted import adjusted_sentences
from tndpq.report.document import Badge, Block, Card, Cell, Detail, Remark, Section, Table, badge, more
from tndpq.report.guide import worst_rows
from tndpq.report.metrics.common import SHORT_NAMES, place, question, shown_parts
from tndpq.text import capitalised, counted, crossed, listing

_MOST_LINES, _MOST_ROWS = 3, 7


def sections(result: Metrics, detail: Detail) -> Iterator[Section]:
    title, several = "Criteria over all rows" if result.by else "Criteria", len(result.protected) > 1
    if detail.short:
        yield Section(title, _short(result, detail))
        return
    cutoffs = [remark for part in result.singles for remark in _at_cutoffs(result, part)]
    if not detail.full:
        yield Section(title, [*_brief(result), *_adjusted(result), *cutoffs])
    elif not several:
        yield Section(title, [*_intro(result), *map(_card, result.criteria), *cutoffs])
    else:
        yield Section(title, [*_intro(result), *_grids(result.criteria, detail), *cutoffs])
        for part in shown_parts(result, detail):
            yield Section(f"Evidence by {part.by}", [*map(_card, part.criteria)])
        for names in dict.fromkeys(
            own.protected for own in result.criteria if own.protected not in result.parts
        ):
            cards = [_card(criterion) for criterion in result.criteria if criterion.protected == names]
            yield Section(f"Evidence by {crossed(names)}", cards)


def _short(result: Metrics, detail: Detail) -> list[Block]:
    """Return what was asked, and a line for each criterion: the required ones first, and the worst."""
    required = result.required.criteria if result.required else ()
    names = [*dict.fromkeys(own.name for own in result.criteria)]
    ranked = sorted(
        result.criteria,
        key=lambda own: (
            own.name not in required,
            WORST_FIRST.index(own.verdict),
            len(own.protected),
            names.index(own.name),
        ),
    )
    rows = [_row(criterion, len(result.protected) > 1) for criterion in ranked]
    return [
        f"{question(result)}:" * bool(detail.rows),
        *worst_rows(rows, min(detail.rows, _MOST_ROWS), "check"),
    ]


def _row(criterion: CriterionResult, several: bool) -> list[str]:
    subset = [crossed(criterion.protected)] if several else []
    return [badge(criterion.verdict), *subset, criterion.title, _evidence(criterion)]


def failure_caveats(criteria: Sequence[CriterionResult], result: Metrics) -> Iterator[str]:
    """Yield each caveat once, with the failures that it concerns unless that is all of them."""
    failures = [criterion for criterion in criteria if criterion.verdict == "fails"]
    for caveat in dict.fromkeys(caveat for failure in failures for caveat in failure.caveats):
        names = [
            f"{failure.title} by {crossed(failure.protected)}" if result.protected[1:] else failure.title
            for failure in failures
            if caveat in failure.caveats
        ]
        # The criteria of slices share their names.
        which = f"{len(names)} of the failures" if len(criteria) > len(result.criteria) else listing(names, 4)
        yield prose(caveat, f" This concerns {which}." if len(names) < len(failures) else "")


def hindrances(result: Metrics) -> list[str]:
    """Return each reason that names blanks or merged spellings, once."""
    return list(dict.fromkeys(criterion.reason for criterion in result.criteria if criterion.hindered))


def _intro(result: Metrics) -> Iterator[str]:
    if undecided := sum(criterion.verdict == "undecided" for criterion in result.criteria):
        yield f"{counted(undecided, 'check is', 'checks are')} undecided. Undecided does not mean fair."
    if result.positive:
        outcome = f" “The outcome” means {result.outcome}." if result.outcome else ""
        yield f"“Selected” means {result.positive}, whether that helps or harms.{outcome}"
    if result.adjust:
        controls = listing(result.adjust, 100)
        yield f"The checks adjust for {controls}. The rates and pictures below are not adjusted."
    if result.given:
        yield f"Like individuals are compared: those with the same {listing(result.given)}."
    elif not result.adjust:
        yield "Whole groups are compared, so a gap may come from other differences between them."


def _card(criterion: CriterionResult) -> Card:
    summary = prose(capitalised(criterion.reason), ".") if criterion.blocked else criterion.sentence
    details = list(adjusted_sentences(criterion.adjusted)) if criterion.adjusted else []
    return Card(criterion.verdict, criterion.question, summary, details)


def _grids(criteria: Sequence[CriterionResult], detail: Detail) -> Iterator[Block]:
    """Yield a row for each subset and a column for each criterion: those of the target, then of the score."""
    most = 16 if detail.full else 7
    for about in dict.fromkeys(criterion.of for criterion in criteria):
        subsets: dict[str, list[CriterionResult]] = {}
        for criterion in (criterion for criterion in criteria if criterion.of == about):
            subsets.setdefault(crossed(criterion.protected), []).append(criterion)
        rows = list(subsets.values())
        titles = [(Prose(first.title, capitalised(first.title)), first.question) for first in rows[0]]
        cells = [[name, *map(_grid_cell, row)] for name, row in subsets.items()]
        yield Table(["", *titles], cells[:most], labels=len(titles) + 1)
        if note := more(len(rows) - most, "more row"):
            failing = sum(any(criterion.verdict == "fails" for criterion in row) for row in rows[most:])
            yield prose(note, f" A criterion fails in {failing} of them.")


def _grid_cell(criterion: CriterionResult) -> Cell:
    return badge("fails") if criterion.verdict == "fails" else Badge(criterion.verdict)


def _brief(result: Metrics) -> Iterator[Block]:
    criteria, several = result.criteria, len(result.protected) > 1
    if in_grid := several and len(criteria) > _MOST_LINES:
        yield from _grids(criteria, Detail.BRIEF)
        for criterion in _explained(result):
            evidence = f"{crossed(criterion.protected)}, {criterion.title}: {_evidence(criterion)}"
            yield Remark(evidence, criterion.verdict)
        yield from (Remark(reason, "undecided") for reason in hindrances(result))
    else:
        yield Table([], [_row(criterion, several) for criterion in criteria], labels=4)
    yield from map(Remark, [*failure_caveats(criteria, result), *result.narrowings])
    blocked = dict.fromkeys(criterion.title for criterion in criteria if criterion.blocked)
    if in_grid and blocked and result.reservations:  # Else the words would seem to be of the failure above.
        yield Remark(f"There is no verdict on {listing([*blocked], 4)}.", "undecided")
    yield from map(Remark, result.reservations)


def _explained(result: Metrics) -> list[CriterionResult]:
    """Return the criteria whose evidence follows a grid.

    They are one failure of each subset that has no smaller subset failing, and, since `holds` says nothing of
    the rates, each subset's lowest ratio within a tolerance.
    """
    failures: list[CriterionResult] = []
    for criterion in result.criteria:
        implied = any(set(failure.protected) <= set(criterion.protected) for failure in failures)
        if criterion.verdict == "fails" and not implied:
            failures.append(criterion)
    lowest: dict[tuple[str, ...], CriterionResult] = {}
    for criterion in result.tolerated:
        lowest.setdefault(criterion.protected, criterion)
    return [*failures, *list(lowest.values())[:_MOST_LINES]]


def _adjusted(result: Metrics) -> Iterator[Block]:
    """Yield the overlap, the assumption and a pair, for the first criterion that fails or else the first."""
    for criterion in sorted(result.criteria, key=lambda criterion: criterion.verdict != "fails"):
        if criterion.adjusted:
            yield f"On {criterion.title} by {crossed(criterion.protected)}:"
            yield from map(Remark, adjusted_sentences(criterion.adjusted, pairs=2))
            break
    if result.adjust:
        yield "The figures below are not adjusted."


def _at_cutoffs(result: Metrics, part: Part) -> Iterator[Remark]:
    lead = f"{part.by}: " if result.protected[1:] else ""
    separation = prose(lead, Prose("separation", "Separation, or equal errors,"))
    for verdict in WORST_FIRST:
        at = [significant(tried.cutoff, 6) for tried in part.cutoffs if tried.kernel.verdict == verdict]
        if len(at) == len(part.cutoffs) > 1:
            every = "every cutoff tried" if result.score and result.score.banded else "every cutoff"
            yield Remark(prose(separation, f" at {every} from {at[0]} to {at[-1]}"), verdict)
        elif at:
            yield Remark(
                prose(separation, f" at {'cutoffs' if at[1:] else 'cutoff'} {listing(at, 20)}"), verdict
            )
    if held := [(at.cited, at.cutoff) for at in part.cutoffs if at.cited and at.kernel.verdict == "holds"]:
        cited, cutoff = min(held, key=lambda pair: lowest_ratio_first(pair[0]))
        yield Remark(f"That is within the tolerance; at {significant(cutoff, 6)}, {_with_ratio(cited)}.")


def _evidence(criterion: CriterionResult) -> str:
    """Return the rates and the figure that decided it, or the reason where they would not explain it."""
    cited = criterion.cited
    if cited and (criterion.tolerated or criterion.ratio):
        least = criterion.ratio.threshold if criterion.ratio else Fraction(1)
        return prose(criterion.reason, "; ", _with_ratio(cited, least))
    if criterion.evidence:
        return f"{_rates(cited)}; {criterion.evidence}" if cited else criterion.evidence
    witnessed = criterion.verdict == "fails" and criterion.kernel.rule != "subset"
    return _rates(cited) if cited and witnessed else criterion.reason


def _with_ratio(cited: RateGap, least: Fraction = Fraction(1)) -> str:
    """Return the rates, and their ratio with digits enough to tell it from the `least` that is allowed."""
    return _rates(cited) + (
        "" if cited.ratio is None else f", ratio {proportions_apart(cited.ratio, least)[0]}"
    )


def _rates(cited: RateGap) -> str:
    higher, lower = proportions_apart(cited.higher.rate.value, cited.lower.rate.value)
    what = SHORT_NAMES[cited.rate] if cited.rate else f"{cited.event} in"
    rates = f"{what} {higher} ({cited.higher.who.label}) vs {lower} ({cited.lower.who.label})"
    return f"{rates} in {place(cited.stratum)}" if cited.stratum else rates
