"""Impact ratios and demographic disparity, and the sheet that New York City's Local Law 144 asks for."""

from collections.abc import Iterator, Sequence

from tndpq.auditing.estimates import TABULATED, largest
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
from tndpq.observational.measures.selection import Category, Disparity, Impact, ImpactRatio
from tndpq.observational.measures.stratified import ImpactGiven
from tndpq.observational.results import Metrics, OfSubset, Part
from tndpq.prose import Prose
from tndpq.report.document import Block, Cell, Detail, Figure, Mark, Section, Table, headings, more
from tndpq.report.metrics.common import place, shown_parts
from tndpq.text import crossed, listing

_STRATA, _GROUPS_ACROSS = 8, 4
_LEGEND = Prose(
    "<4/5 marks a ratio below four fifths; * a gap that is significant, allowing for all the pairs.",
    "Four fifths is a rule of thumb: a ratio above it does not show fairness.",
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
    if audits := {part.by: part.impact for part in parts if part.impact}:
        yield Section("Impact ratios", list(_impacts(audits, str(result.favourable), given, detail)))
    if score and (audits := {part.by: part.score_impact for part in parts if part.score_impact}):
        event = f"{score.name} {score.side} its median of {significant(score.median, 6)}"
        event += "" if score.favourable else " (as if higher were better)"
        yield Section("Impact ratios of scores", list(_impacts(audits, event, given, detail)))
    if result.disparity:
        blocks = [
            block
            for part in parts
            if part.disparity
            for block in _disparity(result, part, part.disparity, detail)
        ]
        meaning = "Disparity is a group's share of the unfavourable results minus its share of the favourable"
        yield Section(
            "Demographic disparity", [*blocks, f"{meaning} ({result.disparity[0].found.favourable})."]
        )


def _ratio_text(impact: ImpactRatio) -> str:
    """Return the ratio. 0.7999 must not be shown as 0.800 beside the mark for a ratio below four fifths."""
    return fixed(min(float(impact.ratio), 0.799) if impact.below_four_fifths else impact.ratio)


def _ratio_cell(impact: ImpactRatio | None, otherwise: str = UNDEFINED) -> Cell:
    if impact is None:
        return otherwise, Mark("")
    marks = {"<4/5": "below four fifths"} if impact.below_four_fifths else {}
    if impact.significant is not None:
        marks |= {"*": "significant"} if impact.significant else {"": "not significant"}
    return _ratio_text(impact), Mark(" ".join(marks).strip(), ", ".join(marks.values()))


def _impacts(audits: dict[str, Impact], event: str, given: str, detail: Detail) -> Iterator[Block]:
    ignoring = f", ignoring {given}" if given else ""
    yield f"Impact ratios{ignoring}: the share of all of a group's rows with {event}, over the highest."
    for at, (by, audit) in enumerate(audits.items()):
        shown, small = audit.categories, any(category.small for category in audit.categories)
        if len(shown) > detail.rows:
            shown = sorted(shown, key=lambda category: category.rate.value)[: detail.rows]
        rates, rows = [category.rate.value for category in shown], []
        for category, *rate in zip(shown, proportions_apart(*rates), percents_apart(*rates), strict=True):
            cells = [
                category.who.label,
                rough_amount(category.rate.n),
                Prose(*rate),
                _ratio_cell(category.impact),
            ]
            if small:
                cells.append(
                    _ratio_cell(None, "left out")
                    if category.small
                    else _ratio_cell(category.impact_without_small)
                )
            rows.append(cells)
        columns = [
            by,
            Prose("n", "Rows"),
            *headings("rate", "ratio", *(["without those under 2%"] if small else [])),
        ]
        caption = f"The highest rate is that of {audit.highest.label}." if audit.highest else ""
        if small and (top := audit.highest_without_small):
            caption += f" Without the categories under 2% of the rows, it is that of {top.label}."
        note = more(
            len(audit.categories) - len(shown), "group with a higher rate", "groups with higher rates"
        )
        yield from [""] if at else []
        yield Figure(
            f"Impact ratios for {event}, by {by}{ignoring}", caption, Table(columns, rows), note=note
        )
        if audit.unknown:
            yield f"Of unknown {by}, and so in no ratio: {rough_amount(audit.unknown)}."
    yield _LEGEND


def _given(result: Metrics, part: Part, audit: ImpactGiven, detail: Detail) -> Iterator[Block]:
    categories, rows = sorted(audit.categories, key=lambda category: category.lowest), []
    for category in categories[: detail.rows]:
        worst = category.worst
        there = [place(worst.stratum), _ratio_cell(worst.impact)] if worst else ["-", _ratio_cell(None, "-")]
        coverage = [percent(category.coverage)] if detail.full else []
        rows.append([category.who.label, *there, _ratio_cell(category.impact), *coverage])
    columns = headings(
        "worst stratum", "ratio there", "over all strata", *(["rows compared"] if detail.full else [])
    )
    yield Figure(
        f"Impact ratios for {result.favourable} among people alike in {listing(result.given)}, by {part.by}",
        "In one stratum, a category's rate is divided by the highest there. Over all strata, it is set"
        f" against that of {audit.highest.label}, in the strata that hold both.",
        Table([part.by, *columns], rows, labels=2),
        note=more(len(categories) - len(rows), "group with higher ratios", "groups with higher ratios"),
    )
    if (thinnest := min(categories, key=lambda category: category.coverage)).coverage < 1:
        share = percent(thinnest.coverage)
        yield f"Of the rows of {thinnest.who.label}, {share} share a stratum with {audit.highest.label}."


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
        "Above 0 is to a group's disadvantage. The last column averages over the strata with both results.",
        Table([part.by, *headings("disparity overall", f"given {', '.join(result.given)}")], rows),
        note=more(len(disparity.groups) - len(rows), "group"),
    )
    if disparity.coverage < 1:
        yield f"The strata that hold both results have {percent(disparity.coverage)} of the rows."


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
    note = more(len(part.strata) - _STRATA, "stratum with no worse gap", "strata with no worse gap")
    return Figure(f"The strata with the clearest gaps by {part.by}", "", table, note=note)


def sheets(result: Metrics) -> Iterator[Section]:
    """Yield the pages to publish."""
    if result.impact:
        what = f"The selection rate is the share with {result.favourable}."
        yield _sheet(result, result.impact, what, "selection", "Selected")
    # Beside a flag that people do not want, a high score is not the better one.
    if (score := result.score) and score.impact and result.favourable == result.positive:
        median = significant(score.median, 6)
        what = f"The scoring rate is the share with {score.name} {score.side} its median of {median}"
        what += "." if score.favourable else ", as if higher were better."
        yield _sheet(result, score.impact, what, "scoring", f"{score.side.capitalize()} the median")


def _sheet(result: Metrics, audits: Sequence[OfSubset[Impact]], what: str, rate: str, hits: str) -> Section:
    shown = {crossed(audit.protected): audit.found for audit in audits if len(audit.protected) <= 2}
    intro = (
        f"{what} An impact ratio is a category's rate over the highest, and ▼ marks one below 0.8. The"
        " shortfall is how many more people the category would need to match the highest rate."
    )
    small = any(category.small for audit in shown.values() for category in audit.categories)
    tables = [_published(by, audit, f"{rate.capitalize()} rate", hits) for by, audit in shown.items()]
    blocks: list[Block] = [intro, " ".join(_exclusions(result, small)), _LAW, *tables]
    return Section(f"Summary of {rate} rates, to publish", blocks, sheet=True)


def _exclusions(result: Metrics, small: bool) -> Iterator[str]:
    if result.basis.where:
        yield f"Filters: {'; '.join(result.basis.where)}."
    if unscored := result.score and result.score.without_score:
        yield f"Rows without a score, and so in no scoring rate: {amount(unscored)}."
    if result.given or result.by:
        yield f"These are whole groups, ignoring {listing([*result.given, *filter(None, [result.by])])}."
    if small:
        yield (
            "A category under 2% of the rows may be excluded, so ratios are given both ways. Shortfalls are"
            " against the highest of the categories that remain."
        )
    else:
        yield "No category is excluded."


def _published(by: str, audit: Impact, rate: str, hits: str) -> Figure:
    small = any(category.small for category in audit.categories)

    def ratio(impact: ImpactRatio | None) -> str:
        return UNDEFINED if impact is None else "▼ " * impact.below_four_fifths + _ratio_text(impact)

    def row(category: Category) -> list[str]:
        counts = [amount(category.rate.n), rough_amount(category.rate.k), percent(category.rate.value)]
        without = "excluded" if category.small else ratio(category.impact_without_small)
        shortfall = "–" if category.shortfall is None else fixed(category.shortfall, 1)
        return [category.who.label, *counts, ratio(category.impact), *([without] if small else []), shortfall]

    kept = largest(audit.categories, TABULATED, lambda category: category.share)
    ratios = ["Impact ratio", "Ratio after exclusions"] if small else ["Impact ratio"]
    table = Table([by, "Assessed", hits, rate, *ratios, "Shortfall"], list(map(row, kept)))
    caption = f"Of unknown category, and so in no ratio: {amount(audit.unknown)} of {amount(audit.rows)}."
    note = more(len(audit.categories) - len(kept), "smaller category", "smaller categories")
    return Figure(f"By {by}", caption, table, note=note)
