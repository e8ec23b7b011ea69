"""Impact ratios and demographic disparity, and the sheet that New York City's Local Law 144 asks for."""

from collections.abc import Iterable, Iterator, Sequence

from tndpq.numerals import (
    UNDEFINED,
    amount,
    fixed,
    percent,
    percents_apart,
    proportion,
    proportions_apart,
    rough_amount,
    significant,
)
from tndpq.observational.measures.selection import Disparity, Impact, ImpactRatio
from tndpq.observational.measures.stratified import ImpactGiven
from tndpq.observational.results import Metrics, Part
from tndpq.prose import Prose
from tndpq.report.document import Block, Cell, Detail, Figure, Mark, Section, Table, headings, more
from tndpq.report.metrics.common import place, shown_parts
from tndpq.text import listing

_STRATA, _GROUPS_ACROSS = 8, 4
_LEGEND = "<4/5 marks a ratio below four fifths; * a gap that is significant, allowing for all the pairs."
_SHEET_LEGEND = (
    "▼ marks a ratio below four fifths, which is a rule of thumb: one above it does not show fairness."
    " The shortfall is how many more people a group would need to match the highest rate."
)
_LAW = (
    "Laid out after New York City's Local Law 144. It also asks for the dates of the audit and of the tool's"
    " first use, and for an account of the data. This page does not say whether that law is met."
)


def sections(result: Metrics, detail: Detail) -> Iterator[Section]:
    parts, given, score = shown_parts(result, detail), listing(result.given), result.score
    if alike := [
        block
        for part in parts
        if part.impact_given
        for block in _given(result, part, part.impact_given, detail)
    ]:
        intro = f"Impact ratios for {result.favourable}, among people alike in {given}:"
        yield Section("Impact ratios among people who are alike", [intro, *alike])
    # The law asks for each variable and each pair.
    rated = [
        part
        for part in (parts if detail.short else result.parts.values())
        if not detail.full or len(part.protected) in (1, 2, len(result.protected))
    ]
    if audits := {part.by: part.impact for part in rated if part.impact}:
        blocks = _impacts(result, audits, "selection", str(result.favourable), "Selected", detail)
        yield Section("Summary of selection rates, to publish", list(blocks), sheet=True)
    if score and (audits := {part.by: part.score_impact for part in rated if part.score_impact}):
        event = f"{score.name} {score.side} its median of {significant(score.median, 6)}"
        event += "" if score.favourable else " (as if higher were better)"
        blocks = _impacts(result, audits, "scoring", event, f"{score.side.capitalize()} the median", detail)
        # Beside a flag that people do not want, a high score is not the better one.
        sheet = result.favourable == result.positive
        yield Section("Summary of scoring rates" + ", to publish" * sheet, list(blocks), sheet)
    if result.disparity:
        tables = [
            block
            for part in parts
            if part.disparity
            for block in _disparity(result, part, part.disparity, detail)
        ]
        meaning = "Disparity is a group's share of the unfavourable results minus its share of the favourable"
        yield Section(
            "Demographic disparity", [*tables, f"{meaning} ({result.disparity[0].value.favourable})."]
        )


def _ratio_cell(impact: ImpactRatio | None, otherwise: str = UNDEFINED) -> Cell:
    if impact is None:
        return otherwise, Mark("")
    low, significance = impact.below_four_fifths, {True: "significant", False: "not significant", None: ""}
    ratio = fixed(min(float(impact.ratio), 0.799) if low else impact.ratio)  # Never 0.800 beside its mark.
    marks = f"{'<4/5' if low else ''} {'*' if impact.significant else ''}".strip()
    return Prose(ratio, f"▼ {ratio}" if low else ratio), Mark(marks, significance[impact.significant])


def _impacts(
    result: Metrics, audits: dict[str, Impact], rate: str, event: str, hits: str, detail: Detail
) -> Iterator[Block]:
    ignored = listing([*result.given, *([result.by] if detail.full and result.by else [])])
    ignoring = f", ignoring {ignored}" if ignored else ""
    yield f"Impact ratios{ignoring}: the share of all of a group's rows with {event}, over the highest."
    if detail.full:
        yield f"The {rate} rate is the share with {event}."
        yield from (_SHEET_LEGEND, " ".join(_exclusions(result, audits.values())), _LAW)
    for at, (by, audit) in enumerate(audits.items()):
        yield from [""] if at else []
        yield _impact(by, audit, hits, detail)
        if audit.unknown and not detail.full:
            yield f"Of unknown {by}, and so in no ratio: {rough_amount(audit.unknown)}."
    if not detail.full:
        yield _LEGEND


def _impact(by: str, audit: Impact, hits: str, detail: Detail) -> Figure:
    shown = audit.categories
    if len(shown) > detail.rows:
        shown = sorted(shown, key=lambda group: group.rate.value)[: detail.rows]
    rates = [group.rate.value for group in shown]
    columns: list[tuple[str, Sequence[Cell]]] = [
        (by, [group.who.label for group in shown]),
        (Prose("n", "Assessed"), [rough_amount(group.rate.n) for group in shown]),
        (Prose("rate", "Rate"), [*map(Prose, proportions_apart(*rates), percents_apart(*rates))]),
        (Prose("ratio", "Impact ratio"), [_ratio_cell(group.impact) for group in shown]),
    ]
    if any(group.small for group in audit.categories):
        without = [_ratio_cell(g.impact_without_small, "left out" if g.small else UNDEFINED) for g in shown]
        columns.append((Prose("without those under 2%", "Ratio after exclusions"), without))
    if detail.full:
        columns.insert(2, (hits, [rough_amount(group.rate.k) for group in shown]))
        columns.append(("Shortfall", ["–" if g.shortfall is None else fixed(g.shortfall, 1) for g in shown]))
    table = Table([name for name, _ in columns], list(zip(*(cells for _, cells in columns), strict=True)))
    caption = f"Of unknown category, and so in no ratio: {amount(audit.unknown)} of {amount(audit.rows)}."
    note = more(len(audit.categories) - len(shown), "group with a higher rate", "groups with higher rates")
    return Figure(f"By {by}", caption, table, note=note)


def _exclusions(result: Metrics, audits: Iterable[Impact]) -> Iterator[str]:
    if result.basis.where:
        yield f"Filters: {'; '.join(result.basis.where)}."
    if unscored := result.score and result.score.without_score:
        yield f"Rows without a score, and so in no scoring rate: {amount(unscored)}."
    if any(category.small for audit in audits for category in audit.categories):
        yield (
            "A category under 2% of the rows may be excluded, so ratios are given both ways. Shortfalls are"
            " against the highest of the categories that remain."
        )
    else:
        yield "No category is excluded."


def _given(result: Metrics, part: Part, audit: ImpactGiven, detail: Detail) -> Iterator[Block]:
    categories, rows = sorted(audit.categories, key=lambda category: category.lowest), []
    for category in categories[: detail.rows]:
        worst = category.worst
        there = [place(worst.stratum), _ratio_cell(worst.impact)] if worst else ["-", _ratio_cell(None, "-")]
        coverage = [percent(category.coverage)] if detail.full else []
        rows.append([category.who.label, *there, _ratio_cell(category.impact), *coverage])
    columns = headings(
        "worst set", "ratio there", "over all sets", *(["rows compared"] if detail.full else [])
    )
    yield Figure(
        f"Impact ratios for {result.favourable} among people alike in {listing(result.given)}, by {part.by}",
        "In one set of like people, a category's rate is divided by the highest. Over all sets, it is held"
        f" against that of {audit.highest.label}, in the sets that have both. ▼ is below four fifths.",
        Table([part.by, *columns], rows, labels=2),
        note=more(len(categories) - len(rows), "group with higher ratios", "groups with higher ratios"),
    )
    if (thinnest := min(categories, key=lambda category: category.coverage)).coverage < 1:
        share = percent(thinnest.coverage)
        yield f"Of the rows of {thinnest.who.label}, {share} have a counterpart in {audit.highest.label}."


def _disparity(result: Metrics, part: Part, disparity: Disparity, detail: Detail) -> Iterator[Block]:
    if len(part.protected) == 1 and len(part.groups) <= _GROUPS_ACROSS:
        yield _by_stratum(part)
        yield ""
    widest = sorted(disparity.groups, key=lambda group: -abs(float(group.conditional or 0)))[: detail.rows]
    rows = [
        [g.who.label, *(fixed(gap, 4, signed=True) for gap in (g.overall, g.conditional))] for g in widest
    ]
    yield Figure(
        f"Demographic disparity, by {part.by}",
        "Above 0 is to a group's disadvantage. The last column averages over the sets with both results.",
        Table([part.by, *headings("disparity overall", f"given {', '.join(result.given)}")], rows),
        note=more(len(disparity.groups) - len(rows), "group"),
    )
    if disparity.coverage < 1:
        yield f"The sets of like people with both results have {percent(disparity.coverage)} of the rows."


def _by_stratum(part: Part) -> Figure:
    rows = []
    for within in part.worst_strata("selection")[:_STRATA]:
        cells = {
            group.who.key: f"{proportion(rate.value)} of {rough_amount(group.n)}"
            for group in within.groups
            if (rate := group.rates["selection"])
        }
        rows.append([place(within.stratum), *(cells.get(group.who.key, "-") for group in part.groups)])
    table = Table([*headings("selection rate in"), *(group.who.label for group in part.groups)], rows)
    note = more(len(part.strata) - _STRATA, "set with no worse gap", "sets with no worse gap")
    return Figure(f"The sets of like people with the clearest gaps by {part.by}", "", table, note=note)
