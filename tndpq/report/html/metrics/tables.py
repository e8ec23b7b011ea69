"""The report of `metrics`: the parts that are only tables."""

from collections.abc import Iterator
from dataclasses import replace

from tndpq.auditing.estimates import TABULATED
from tndpq.numerals import UNDEFINED, Real, amount, decimal, fixed, percent, times
from tndpq.observational.key_rates import rate_of
from tndpq.observational.measures.risk import Risk
from tndpq.observational.measures.selection import Impact, ImpactRatio
from tndpq.observational.measures.stratified import ImpactGiven
from tndpq.observational.results import Metrics, Part
from tndpq.report.criteria import BRIO_DISTANCES, impact_text
from tndpq.report.html.content import Figure, PageCell, PageTable
from tndpq.report.html.figures import cell_of, table_figure
from tndpq.text import group_words, listing

_PAIRS = 20
_ANSWERS = {True: "yes", False: "no", None: "not known"}


def selection(result: Metrics, part: Part) -> Iterator[Figure]:
    if part.impact_given:
        yield _impact_given(result, part, part.impact_given)
    by = f"{part.by}, ignoring {listing(result.given)}" if result.given else part.by
    if part.impact and result.favourable:
        yield _impact(part.impact, part.by, by, result.favourable, bool(result.basis.probability))
    if part.score_impact and (score := result.score):
        above = f"{score.name} {score.side} its median of {amount(score.median)}"
        yield _impact(part.score_impact, part.by, by, above)
    if disparity := part.disparity:
        yield table_figure(
            f"Demographic disparity, by {part.by}",
            "A group's share of the unfavourable results minus its share of the favourable ones, taking"
            f" {disparity.favourable} as favourable. Above 0 is to its disadvantage. The last column"
            " averages over the strata that have both results, which hold"
            f" {percent(disparity.coverage)} of the rows.",
            [part.by, "In all rows", "Among people who are alike"],
            [
                (group.n, [each.who.label, _points(each.overall), _points(each.conditional)])
                for group, each in zip(part.groups, disparity.groups, strict=True)
            ],
        )


def _points(share: Real | None) -> str:
    return UNDEFINED if share is None else f"{fixed(100 * float(share), 1, signed=True)} points"


def _ratio(found: ImpactRatio | None) -> PageCell:
    if not found:
        return UNDEFINED
    said = ["below four fifths"] if found.below_four_fifths else []
    if found.significant is not None:
        said.append("significant" if found.significant else "not significant")
    return [impact_text(found), ", ".join(said)] if said else [impact_text(found)]


def _impact_given(result: Metrics, part: Part, audit: ImpactGiven) -> Figure:
    rows = []
    for each in sorted(audit.categories, key=lambda each: each.lowest):
        worst = [group_words(each.worst.stratum), _ratio(each.worst.impact)] if each.worst else ["–", "–"]
        rows.append([each.who.label, *worst, _ratio(each.impact), percent(each.coverage)])
    columns = [part.by, "Worst stratum", "Ratio there", "Ratio over all strata", "Rows compared"]
    return Figure(
        f"Impact ratios for {result.favourable} among people alike in {listing(result.given)}, by {part.by}",
        "In one stratum, a category's rate is divided by the highest there. Over all strata, it is set"
        f" against that of {audit.highest.label}, in the strata that hold both.",
        PageTable(columns, rows[:TABULATED], labels=2),
        note=f"These are the {TABULATED} lowest of {len(rows):,} groups." if len(rows) > TABULATED else "",
    )


def _impact(audit: Impact, column: str, by: str, favourable: str, by_probability: bool = False) -> Figure:
    columns, rows = [column, "Share of rows", "Rate", "Impact ratio"], []
    if small := any(each.small for each in audit.categories):
        columns.append("Ratio without small categories")
    for each in audit.categories:
        rate = replace(rate_of(each.rate, by_probability), interval=None)
        cells = [each.who.label, percent(each.share), cell_of(rate), _ratio(each.impact)]
        if small:
            cells.append("left out" if each.small else _ratio(each.impact_without_small))
        rows.append((each.share, cells))
    highest = f", that of {audit.highest.label}" if audit.highest else ""
    caption = (
        f"Each category's rate of {favourable}, divided by the highest{highest}. Four fifths is a rule of"
        f" thumb: a ratio above it does not show fairness. Rows of unknown category: {amount(audit.unknown)}."
    )
    if small and (top := audit.highest_without_small):
        caption += f" Without the categories under 2% of the rows, the highest is {top.label}."
    return table_figure(f"Impact ratios for {favourable}, by {by}", caption, columns, rows)


def conflicts(result: Metrics, part: Part) -> Iterator[Figure]:
    if not (found := part.conflicts):
        return
    said, rows = "Each result applies if all its conditions are met in these rows.", []
    if ratio := found.fpr_ratio:
        said += (
            f" By Chouldechova's identity, the false positive rate of {ratio.higher.label} is"
            f" {times(ratio.factors.product)} that of {ratio.lower.label}:"
            f" {times(ratio.factors.base_odds)} from the base rates, {times(ratio.factors.ppv_odds)} from the"
            f" PPVs and {times(ratio.factors.tpr)} from the true positive rates."
        )
    for each in found.impossibilities:
        met = [f"{hypothesis.statement}: {_ANSWERS[hypothesis.met]}" for hypothesis in each.hypotheses]
        rows.append([[each.conclusion, each.source], ["Applies" if each.applies else "Does not apply", *met]])
    title = f"Which criteria cannot hold exactly together, by {part.by}"
    yield Figure(title, said, PageTable(["Result", "Here"], rows, labels=2))


def distances(result: Metrics, part: Part) -> Iterator[Figure]:
    if result.reference:
        shares = ", ".join(f"{value} {percent(share)}" for value, share in result.reference.items())
        rows = [
            (each.n, [each.who.label, "infinite" if apart.kl_infinite else decimal(apart.kl)])
            for each in part.distances[0].groups
            if (apart := each.divergence)
        ]
        title = f"Distance from the reference shares, by {part.by}"
        caption = f"How far each group's results lie from {shares}. 0 is the same."
        yield table_figure(title, caption, [part.by, "KL divergence, bits"], rows)
    pairs = [(pair, entry.stratum) for entry in part.distances for pair in entry.pairs]
    if pairs and result.of_distributions:
        pairs.sort(key=lambda each: (each[0].total_variation is None, -(each[0].total_variation or 0)))
        columns, cells = ["Group", "Against", "Among", "Total variation", "Jensen–Shannon, bits"], []
        for pair, stratum in pairs[:_PAIRS]:
            sizes = decimal(pair.total_variation), decimal(pair.jensen_shannon)
            cells.append([*pair.groups, group_words(stratum) or "All rows", *sizes])
        note = f"These are the {_PAIRS} furthest of {len(pairs):,} pairs measured."
        yield Figure(
            f"Distances between groups, by {part.by}",
            "0 means the same spread of results, and 1 none in common. Small groups lie far apart by chance.",
            PageTable(columns, cells, labels=3),
            note=note if len(pairs) > _PAIRS else "",
        )


def risk(found: Risk) -> Figure:
    rows = [[each.protected, BRIO_DISTANCES[each.distance], fixed(each.hazard, 4)] for each in found.hazards]
    most = "the whole table" if found.weights == "group" else "the finest cells"
    caption = f"The risk is the mean of these hazards. Its {found.weights} weights count {most} most."
    return Figure(f"Risk: {fixed(found.risk, 4)}", caption, PageTable(["By", "Distance", "Hazard"], rows, 2))
