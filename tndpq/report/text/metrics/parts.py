"""The sections that the flags of `tndpq metrics` add to its output."""

from collections.abc import Container, Iterator, Sequence
from typing import TypeVar

from tndpq.auditing.estimates import largest
from tndpq.numerals import UNDEFINED, fixed, percent, proportion, proportions_apart, rough_amount, significant
from tndpq.observational.measures.distances import Spread
from tndpq.observational.measures.rates import Group
from tndpq.observational.measures.risk import Risk
from tndpq.observational.measures.scores import Scored
from tndpq.observational.measures.selection import Impact, ImpactRatio
from tndpq.observational.results import Metrics, OfSubset, Part, ScoreMetrics
from tndpq.report.criteria import BRIO_DISTANCES, impact_text
from tndpq.report.text.blocks import MOST_ROWS, Block, TextTable, more, place
from tndpq.text import crossed, listing

_MOST_STRATA, _MOST_VALUES = 8, 8
G = TypeVar("G", Group, Scored, Spread)


def fitting(groups: Sequence[G], most: int = MOST_ROWS, named: Container[str] = ()) -> list[G]:
    """A `missing` group and those `named` come before size."""
    return largest(groups, most, lambda g: (g.who.missing and len(g.who.key) == 1, g.who.label in named, g.n))


def score_blocks(result: Metrics, score: ScoreMetrics) -> Iterator[Block]:
    yield f"Scores in {score.name}" + (f", in {len(score.bands)} bands:" if score.banded else ":")
    for part in result.singles:
        shown = fitting(part.scored)
        if result.outcome:
            yield from _calibration(part.by, shown, score)
        else:
            yield TextTable([[part.by, "mean"], *([group.who.label, fixed(group.mean)] for group in shown)])
        yield from more(len(part.scored) - len(shown), "smaller group")
        if nearest := part.nearest:
            cutoffs = [f"{significant(each.at.cutoff, 6)} for {each.label}" for each in nearest.groups]
            gaps = f"FPR {proportion(nearest.fpr_gap)} and FNR {proportion(nearest.fnr_gap)} apart"
            yield f"Cutoffs nearest to equal error rates: {listing(cutoffs, 6)} ({gaps})."


def _calibration(name: str, groups: Sequence[Scored], score: ScoreMetrics) -> Iterator[Block]:
    step = 2 if len(score.bands) > 11 else 1
    heads = bands = score.bands[::step]
    if score.banded:
        heads = [significant(floor).removeprefix("0") or "0" for floor in score.floors[::step]]
    rows = [[name, "mean Y=0", "Y=1", *heads]]
    for group in groups:
        rates = {point.band: fixed(point.rate.value, 2) for point in group.calibration if point.rate}
        means = fixed(group.mean_negative), fixed(group.mean_positive)
        rows.append([group.who.label, *means, *(rates.get(band, "-") for band in bands)])
    where = "in each band, from its lowest score" if score.banded else "at each score"
    yield f"Mean by outcome Y (balance), and rate of Y {where} (calibration)."
    yield TextTable(rows)


def impact_given_blocks(result: Metrics) -> Iterator[Block]:
    yield f"Impact ratios for {result.favourable}, among people alike in {listing(result.given)}:"
    for audit in result.impact_given:
        rows = [[crossed(audit.protected), "worst stratum", "ratio there", "", "over all strata", ""]]
        categories = sorted(audit.found.categories, key=lambda each: each.lowest)
        for each in categories[:MOST_ROWS]:
            worst = [place(each.worst.stratum), *_impact(each.worst.impact)] if each.worst else ["-", "-", ""]
            rows.append([each.who.label, *worst, *_impact(each.impact)])
        yield TextTable(rows, left=2)
        yield from more(len(categories) - MOST_ROWS, "group with higher ratios", "groups with higher ratios")
        if (thinnest := min(categories, key=lambda each: each.coverage)).coverage < 1:
            yield (
                f"Of the rows of {thinnest.who.label}, {percent(thinnest.coverage)} share a stratum with"
                f" {audit.found.highest.label}."
            )


def impact_blocks(audits: Sequence[OfSubset[Impact]], what: str, given: Sequence[str]) -> Iterator[Block]:
    ignoring = f", ignoring {listing(given)}" if given else ""
    yield f"Impact ratios{ignoring}: the share of all of a group's rows {what}, over the highest."
    for at, audit in enumerate(audits):
        if at:
            yield ""
        by, categories = crossed(audit.protected), audit.found.categories
        small = any(each.small for each in categories)
        rows = [[by, "n", "rate", "ratio", "", *(("without those under 2%", "") if small else ())]]
        ranked = sorted(categories, key=lambda each: each.rate.value)
        shown = categories if len(categories) <= MOST_ROWS else ranked[:MOST_ROWS]
        for each, rate in zip(shown, proportions_apart(*(each.rate.value for each in shown)), strict=True):
            cells = [rough_amount(each.rate.n), rate, *_impact(each.impact)]
            if small:
                cells += ["left out", ""] if each.small else _impact(each.impact_without_small)
            rows.append([each.who.label, *cells])
        yield TextTable(rows)
        yield from more(len(categories) - MOST_ROWS, "group with a higher rate", "groups with higher rates")
        if audit.found.unknown:
            yield f"Of unknown {by}, and so in no ratio: {rough_amount(audit.found.unknown)}."
    yield "<4/5 marks a ratio below four fifths; * a gap that is significant, allowing for all the pairs."


def _impact(impact: ImpactRatio | None) -> list[str]:
    if impact is None:
        return [UNDEFINED, ""]
    marks = ["<4/5" if impact.below_four_fifths else "", "*" if impact.significant else ""]
    return [impact_text(impact), " ".join(marks).strip()]


def strata_blocks(result: Metrics) -> Iterator[Block]:
    for subset in result.disparity:
        part, disparity = result.parts[subset.protected], subset.found
        if len(part.protected) == 1 and len(part.groups) <= 4:
            yield from _selection_by_stratum(part)
        rows = [[part.by, "disparity overall", f"given {', '.join(result.given)}"]]
        for each in sorted(disparity.groups, key=lambda each: -abs(float(each.conditional or 0)))[:MOST_ROWS]:
            gaps = [fixed(gap, 4, signed=True) for gap in (each.overall, each.conditional)]
            rows.append([each.who.label, *gaps])
        yield TextTable(rows)
        yield from more(len(disparity.groups) - MOST_ROWS, "group")
        if disparity.coverage < 1:
            yield f"The strata that hold both results have {percent(disparity.coverage)} of the rows."
    yield (
        "Disparity is a group's share of the unfavourable results minus its share of the favourable "
        f"({result.disparity[0].found.favourable})."
    )


def _selection_by_stratum(part: Part) -> Iterator[Block]:
    rows = [["selection rate in", *(group.who.label for group in part.groups)]]
    for stratum in part.worst_strata("selection")[:_MOST_STRATA]:
        cells = {
            group.who.key: f"{proportion(rate.value)} of {rough_amount(group.n)}"
            for group in stratum.groups
            if (rate := group.rates["selection"])
        }
        rows.append([place(stratum.stratum), *(cells.get(group.who.key, "-") for group in part.groups)])
    yield TextTable(rows)
    yield from more(len(part.strata) - _MOST_STRATA, "stratum with no worse gap", "strata with no worse gap")
    yield ""


def distance_blocks(result: Metrics, most: int) -> Iterator[Block]:
    widest, cells = result.furthest(most)
    rows = [["furthest apart", "in", "fewest rows", "total variation", "Jensen–Shannon"]]
    for stratum, pair in widest:
        sizes = rough_amount(pair.fewest), fixed(pair.total_variation, 6), fixed(pair.jensen_shannon, 6)
        rows.append([" vs ".join(pair.groups), place(stratum) or "all rows", *sizes])
    yield TextTable(rows, 2) if widest else "No two known groups can be compared, so distances are undefined."
    yield from more(cells - most, "more cell")


def distribution_blocks(result: Metrics) -> Iterator[Block]:
    """Each group's distribution of the target, and its divergence from the reference if there is one."""
    if not result.positive:
        advice = f"--target '{result.target}: VALUE + VALUE'"
        yield f"No value is positive, so whole distributions are compared. For rates, give {advice}."
    cut = ["…"] if len(result.values) > _MOST_VALUES else []
    heads = [*result.values[:_MOST_VALUES], *cut, *(["KL, bits"] if result.reference else [])]
    for part in result.parts.values():
        groups = part.distances[0].groups
        rows = [[part.by, "n", *heads]]
        for group in fitting(groups):
            cells = [*map(proportion, (group.shares or [])[:_MOST_VALUES]), *cut]
            if apart := group.divergence:
                cells.append("infinite" if apart.kl_infinite else fixed(apart.kl, 6))
            rows.append([group.who.label, rough_amount(group.n), *cells])
        yield TextTable(rows)
        yield from more(len(groups) - MOST_ROWS, "smaller group")


def risk_blocks(found: Risk) -> Iterator[Block]:
    yield f"BRIO's risk, with {found.weights} weights, is {fixed(found.risk, 8)}: the mean of these hazards."
    rows = [[each.protected, BRIO_DISTANCES[each.distance], fixed(each.hazard, 8)] for each in found.hazards]
    yield TextTable([["by", "distance", "hazard"], *rows], left=2)
    yield found.note
