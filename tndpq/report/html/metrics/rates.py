"""The report of `metrics`: rates, ratios and intersections."""

from collections.abc import Iterator, Sequence
from math import inf

from tndpq.auditing.estimates import ChartRow, Estimate, RateEstimate, largest
from tndpq.observational.key_rates import rate_of
from tndpq.observational.measures.comparisons import RateRatio
from tndpq.observational.measures.distances import Spread
from tndpq.observational.measures.rates import Group, RateName
from tndpq.observational.results import Comparisons, Metrics, Part
from tndpq.report.html import figures
from tndpq.report.html.content import Figure
from tndpq.text import group_words, listing

_NAMES = {
    "selection": "Selection rate",
    "base": "Base rate",
    "fpr": "False positive rate",
    "fnr": "False negative rate",
    "ppv": "Right when selected (PPV)",
    "npv": "Right when not selected (NPV)",
}
_RATIOS = {
    "selection": "Ratio of selection rates",
    "fpr": "Ratio of false positive rates",
    "fnr": "Ratio of false negative rates",
    "ppv": "Ratio of PPVs",
}
_ERRORS = (
    "The false positive rate is the share of people without the outcome who are selected. The false negative"
    " rate is the share of people with the outcome who are not."
)
_PREDICTIONS = (
    "The positive predictive value (PPV) is the share of those selected who have the outcome. The negative"
    " one (NPV) is the share of the rest who do not."
)
_TELLING: tuple[RateName, ...] = ("selection", "fpr", "fnr", "ppv")
"""A figure with room for fewer takes the first."""
_STRATA = 3
_CLASSES_IN_A_CHART = 4
_CLASSES = 12


def rates(result: Metrics, part: Part) -> Iterator[Figure]:
    if result.score and result.score.alone:
        return
    if not result.positive:
        yield from _classes(result, part)
        return

    def chart(title: str, caption: str, *shown: RateName) -> Figure:
        rows = [ChartRow(g.who.label, g.n, [_rate(result, g, name) for name in shown]) for g in part.groups]
        title, panels = f"{title}, by {part.by}", [_NAMES[name] for name in shown]
        return figures.rates_figure(title, caption, part.by, panels, rows, result.basis.alpha)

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
        for name in _TELLING[: 3 if result.outcome and len(part.protected) == 1 else 1]:
            yield _within_strata(result, part, name)


def _rate(result: Metrics, group: Group | None, name: RateName) -> RateEstimate:
    return rate_of(group.rates[name] if group else None, bool(result.basis.probability) and name != "base")


def _ratio(found: RateRatio | None, exact: bool) -> Estimate:
    if found is None or found.ratio is None:
        return Estimate(None)
    high = inf if found.high is None else found.high
    return Estimate(float(found.ratio), None if exact or found.low is None else (found.low, high))


def _ratios(result: Metrics, part: Part, comparisons: Comparisons) -> Figure:
    shown, exact = _TELLING if result.outcome else _TELLING[:1], result.basis.exact
    compared, rows = {each.who.key: each.rates for each in comparisons.groups}, []
    for group in part.groups:
        if group.who == comparisons.baseline:
            ones = [Estimate(1 if _rate(result, group, name).value else None) for name in shown]
            rows.append(reference := ChartRow(group.who.label, group.n, ones))
        elif found := compared.get(group.who.key):
            rows.append(ChartRow(group.who.label, group.n, [_ratio(found[name], exact) for name in shown]))
    title, panels = f"Ratios against a reference group, by {part.by}", [_RATIOS[name] for name in shown]
    return figures.ratios_figure(title, part.by, panels, rows, reference, result.basis.alpha)


def _within_strata(result: Metrics, part: Part, name: RateName) -> Figure:
    shown = part.worst_strata(name)[:_STRATA]
    panels = [{g.who.key: g for g in groups} for groups in (part.groups, *(each.groups for each in shown))]
    rows = [
        ChartRow(g.who.label, g.n, [_rate(result, panel.get(g.who.key), name) for panel in panels])
        for g in part.groups
    ]
    title = f"{_NAMES[name]} among people alike in {listing(result.given)}, by {part.by}"
    caption = figures.strata_caption(result.given, len(shown), len(part.strata))
    caption += " The strata with the clearest gaps come first."
    headings = ["All rows", *(group_words(each.stratum) for each in shown)]
    return figures.rates_figure(title, caption, part.by, headings, rows, result.basis.alpha)


def _share(result: Metrics, group: Spread, place: int) -> RateEstimate:
    if not group.shares:
        return RateEstimate(None)
    hits = None if result.basis.probability else float(group.counts[place])
    return RateEstimate(group.shares[place], None, hits, group.n)


def _classes(result: Metrics, part: Part) -> Iterator[Figure]:
    """A target of many values has no selection rate, only each value's share."""
    whole, values = part.distances[0], result.values
    places = largest(range(len(values)), _CLASSES, whole.rows_with)
    caption = "Each dot is the share of a group that gets one value."
    if len(places) < len(values):
        caption += f" The {len(places)} commonest of {len(values)} values are shown."
    for start in range(0, len(places), _CLASSES_IN_A_CHART):
        shown = places[start : start + _CLASSES_IN_A_CHART]
        rows = [ChartRow(g.who.label, g.n, [_share(result, g, at) for at in shown]) for g in whole.groups]
        title, panels = f"Shares of {result.target}, by {part.by}", [values[at] for at in shown]
        yield figures.rates_figure(title, caption, part.by, panels, rows, result.basis.alpha)


def heat_maps(result: Metrics, pair: tuple[str, str]) -> Iterator[Figure]:
    part = result.parts[pair]
    sizes = {(each.who.group[pair[0]], each.who.group[pair[1]]): each.n for each in part.groups}
    if len(sizes) < len(part.groups):
        return  # A variable has both empty cells and the text "missing"; the charts tell them apart.
    labels = [{each.who.group[name]: each.who.label for each in result.parts[name,].groups} for name in pair]

    def heat(title: str, found: Sequence[RateEstimate]) -> Figure:
        title, grid = f"{title} in each combination of {listing(pair)}", dict(zip(sizes, found, strict=True))
        return figures.heat_figure(title, pair, labels, sizes, grid.get, not result.basis.exact)

    if result.positive:
        for name in _TELLING[: 2 if result.outcome else 1]:
            yield heat(_NAMES[name], [_rate(result, each, name) for each in part.groups])
    elif not (result.score and result.score.alone):
        whole = part.distances[0]
        at = max(range(len(result.values)), key=whole.rows_with)
        title = f"How often {result.target} is {result.values[at]}"
        yield heat(title, [_share(result, each, at) for each in whole.groups])
