"""The rates of `metrics`: in brief one table, and in full charts. Then the conflicts between criteria."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import inf

from tndpq.auditing.estimates import ChartRow, Estimate, RateEstimate
from tndpq.auditing.rates import Rate, rate_of
from tndpq.numerals import UNDEFINED, fixed, p_value, proportion, proportions_apart, rough_amount
from tndpq.observational.impossibilities import OF_A_SCORE
from tndpq.observational.measures.comparisons import RateRatio
from tndpq.observational.measures.conflicts import Conflicts
from tndpq.observational.measures.rates import Group, RateName
from tndpq.observational.results import Comparisons, Metrics, Part
from tndpq.prose import Prose, prose
from tndpq.report import figures
from tndpq.report.document import Block, Detail, Figure, Section, Table, more
from tndpq.report.metrics.common import SHORT_NAMES, largest_groups, shown_parts
from tndpq.report.metrics.distances import share_of
from tndpq.text import group_words, listing

_NAMES = {
    "selection": "Selection rate",
    "base": "Base rate",
    "fpr": "False positive rate",
    "fnr": "False negative rate",
    "ppv": "Right when selected (PPV)",
    "npv": "Right when not selected (NPV)",
}
_RATIOS: dict[RateName, str] = {
    "selection": "Ratio of selection rates",
    "fpr": "Ratio of false positive rates",
    "fnr": "Ratio of false negative rates",
    "ppv": "Ratio of PPVs",
}
_BY_PRIORITY = list(_RATIOS)
"""A figure with room for fewer rates takes the first of these."""
_ERRORS = (
    "The false positive rate is the share of people without the outcome who are selected. The false negative"
    " rate is the share of people with the outcome who are not."
)
_PREDICTIONS = (
    "The positive predictive value (PPV) is the share of those selected who have the outcome. The negative"
    " one (NPV) is the share of the rest who do not."
)
_GROUPS_WITH_INTERVALS, _ROWS_FOR_SEVERAL = 6, 8
_STRATA, _HEAT_MAPS = 3, 6


def sections(result: Metrics, detail: Detail) -> Iterator[Section]:
    parts = shown_parts(result, detail) if detail.full else result.singles[:1]
    if not detail.full:
        yield Section("Rates", [_summary(result, detail)] if result.positive else [])
    elif not (result.score and result.score.alone):
        for part in parts:
            pairs = list(combinations(part.protected, 2))
            maps: list[Block] = [figure for pair in pairs[:_HEAT_MAPS] for figure in _heat_maps(result, pair)]
            maps += [f"The first {_HEAT_MAPS} pairs of variables are mapped."] if pairs[_HEAT_MAPS:] else []
            yield Section(f"Rates by {part.by}", [*maps, *(_charts(result, part) if result.positive else ())])
    if detail.short:
        return
    conflicts = (_conflicts(part.conflicts, part.by) for part in parts if part.conflicts)
    yield Section("Conflicts between criteria", [block for blocks in conflicts for block in blocks])


def _summary(result: Metrics, detail: Detail) -> Figure:
    """Return the counts and rates of as many groups as fit a screen."""
    outcome, shown, sample = result.outcome, _summary_groups(result, detail.rows), not result.basis.exact
    names: list[RateName] = list(SHORT_NAMES) if outcome else ["selection"]
    level = figures.interval_words(result.basis.alpha)
    columns = [*(("TP", "FN", "FP", "TN") if outcome else ("n",)), *(SHORT_NAMES[name] for name in names)]
    columns += [level] if sample and not outcome else []
    values = [[rate.value for group in shown if (rate := group.rates[name])] for name in names]
    digits = [dict(zip(column, proportions_apart(*column), strict=True)) for column in values]
    rows = []
    for group in shown:
        counts = (group.tp, group.fn, group.fp, group.tn) if outcome else (group.n,)
        rates = [group.rates[name] for name in names]
        cells = [rough_amount(count or 0) for count in counts]
        cells += [words[rate.value] if rate else UNDEFINED for words, rate in zip(digits, rates, strict=True)]
        if sample and not outcome and (rate := rates[0]):
            cells.append(f"{proportion(rate.low)} to {proportion(rate.high)}")
        rows.append([group.who.label, *cells])
        if sample and outcome and not detail.short and len(shown) <= _GROUPS_WITH_INTERVALS:
            rows.append([f"  {level}", *("" for _ in counts), *map(_interval, rates)])
    table = Table(["group" if result.protected[1:] else result.protected[0], *columns], rows)
    return Figure("Rates", "", table, note=more(len(result.groups) - len(shown), "more group"))


def _summary_groups(result: Metrics, most: int) -> list[Group]:
    """Return the largest groups of each variable, and in the room left those of the whole intersection."""
    whole, shown = result.parts[result.observed].groups, list[Group]()
    gaps = [gap for criterion in result.criteria if criterion.verdict == "fails" for gap in criterion.gaps]
    named = {end.who.label for gap in gaps for end in (gap.higher, gap.lower)}
    if len(result.observed) == 1:
        return largest_groups(whole, most, named)
    most = min(most, _ROWS_FOR_SEVERAL)
    # A variable with few groups leaves its room to the others.
    for done, groups in enumerate(sorted((part.groups for part in result.singles), key=len)):
        share = (most - len(shown)) // (len(result.observed) - done)
        shown += largest_groups(groups, max(2, share), named)
    shown += largest_groups(whole, max(0, most - len(shown)), named)
    return sorted(shown, key=result.groups.index)


def _interval(rate: Rate | None) -> str:
    if rate is None or rate.low is None:
        return ""
    return "–".join(fixed(end, 2).replace("0.", ".").replace("1.00", "1") for end in (rate.low, rate.high))


def _charts(result: Metrics, part: Part) -> Iterator[Figure]:
    def chart(title: str, caption: str, *shown: RateName) -> Figure:
        rows = [ChartRow(g.who.label, g.n, [_rate(g, name) for name in shown]) for g in part.groups]
        title, panels = f"{title}, by {part.by}", [_NAMES[name] for name in shown]
        return figures.dots_figure(title, caption, part.by, panels, rows, result.basis.alpha)

    selected = f"The selection rate is the share with {result.positive}."
    if result.outcome:
        caption = f"{selected} The base rate is the share with {result.outcome}."
        yield chart("Who is selected, and who has the outcome", caption, "selection", "base")
        yield chart("The two kinds of error", _ERRORS, "fpr", "fnr")
        yield chart("How often a result is right", _PREDICTIONS, "ppv", "npv")
    else:
        yield chart("Who is selected", selected, "selection")
    if part.comparisons and part.comparisons.groups:
        yield _ratios(result, part, part.comparisons)
    if result.given:
        for name in _BY_PRIORITY[: 3 if result.outcome and len(part.protected) == 1 else 1]:
            yield _within_strata(result, part, name)


def _rate(group: Group | None, name: RateName) -> RateEstimate:
    return rate_of(group.rates[name] if group else None)


def _ratio(ratio: RateRatio | None, exact: bool) -> Estimate:
    if ratio is None or ratio.ratio is None:
        return Estimate(None)
    high = inf if ratio.high is None else ratio.high
    return Estimate(float(ratio.ratio), None if exact or ratio.low is None else (ratio.low, high))


def _ratios(result: Metrics, part: Part, comparisons: Comparisons) -> Figure:
    shown, exact = _BY_PRIORITY if result.outcome else _BY_PRIORITY[:1], result.basis.exact
    compared, rows = {group.who.key: group.rates for group in comparisons.groups}, []
    for group in part.groups:
        if group.who == comparisons.baseline:
            ones = [Estimate(1 if _rate(group, name).value else None) for name in shown]
            rows.append(reference := ChartRow(group.who.label, group.n, ones))
        elif ratios := compared.get(group.who.key):
            rows.append(ChartRow(group.who.label, group.n, [_ratio(ratios[name], exact) for name in shown]))
    title, panels = f"Ratios against a reference group, by {part.by}", [_RATIOS[name] for name in shown]
    return figures.dots_figure(title, "", part.by, panels, rows, result.basis.alpha, reference)


def _within_strata(result: Metrics, part: Part, name: RateName) -> Figure:
    strata = part.worst_strata(name)[:_STRATA]
    panels = [
        {g.who.key: g for g in groups} for groups in (part.groups, *(within.groups for within in strata))
    ]
    rows = [
        ChartRow(g.who.label, g.n, [_rate(panel.get(g.who.key), name) for panel in panels])
        for g in part.groups
    ]
    title = f"{_NAMES[name]} among people alike in {listing(result.given)}, by {part.by}"
    caption = figures.strata_caption(result.given, len(strata), len(part.strata))
    caption += " The sets with the clearest gaps come first."
    headings = ["All rows", *(group_words(within.stratum) for within in strata)]
    return figures.dots_figure(title, caption, part.by, headings, rows, result.basis.alpha)


def _heat_maps(result: Metrics, pair: tuple[str, str]) -> Iterator[Figure]:
    part = result.parts[pair]
    sizes = {(group.who.group[pair[0]], group.who.group[pair[1]]): group.n for group in part.groups}
    if len(sizes) < len(part.groups):
        return  # A variable has both empty cells and the text "missing"; the charts tell them apart.
    labels = [{g.who.group[name]: g.who.label for g in result.parts[name,].groups} for name in pair]

    def heat(title: str, rates: Sequence[RateEstimate]) -> Figure:
        title, grid = f"{title} in each combination of {listing(pair)}", dict(zip(sizes, rates, strict=True))
        return figures.heat_figure(title, pair, labels, sizes, grid.get, not result.basis.exact)

    if result.positive:
        for name in _BY_PRIORITY[: 2 if result.outcome else 1]:
            yield heat(_NAMES[name], [_rate(group, name) for group in part.groups])
    else:
        whole = part.distances[0]
        at = max(range(len(result.values)), key=whole.rows_with)
        title = f"How often {result.target} is {result.values[at]}"
        yield heat(title, [share_of(result, group, at) for group in whole.groups])


def _conflicts(conflicts: Conflicts, by: str) -> Iterator[str]:
    applying = [theorem for theorem in conflicts.impossibilities if theorem.applies]
    ends = [theorem.conclusion.lower() for theorem in applying]
    if sum(theorem.name != OF_A_SCORE for theorem in applying) == 3:
        ends[:3] = ["at most one of independence, separation and sufficiency can hold exactly"]
    if ends and (gap := conflicts.base_rates):
        rates = " vs ".join(proportions_apart(gap.higher.rate.value, gap.lower.rate.value))
        p = "" if gap.p_adjusted is None else f", {p_value(gap.p_adjusted)}"
        link = ", perhaps by chance. If they truly do," if conflicts.doubtful else ", so"
        proofs = [theorem.proof for theorem in applying if theorem.proof]
        see = f" See {listing(proofs)}." if proofs else ""
        yield f"Base rates differ by {by} in these rows ({rates}{p}){link} {'; and '.join(ends)}.{see}"
    if ratio := conflicts.fpr_ratio:
        factors = ratio.factors
        yield prose(
            Prose("FPR", "By Chouldechova's identity, the false positive rate"),
            f" of {ratio.higher.label} over {ratio.lower.label}: {fixed(factors.product)} = "
            f"{fixed(factors.base_odds)} (base odds) × {fixed(factors.ppv_odds)} (PPV odds) × "
            f"{fixed(factors.tpr)} (TPR).",
        )
