"""The report of `metrics`: rates, ratios and intersections."""

from collections.abc import Iterator, Sequence

from tndpq.audit.largest import largest
from tndpq.report import sentences
from tndpq.report.html import figures
from tndpq.report.html.basis import Json
from tndpq.report.html.content import Figure
from tndpq.report.html.rates import ChartRow, Estimate, RateEstimate, rate_of, ratio_of
from tndpq.text import listing

_NAMES = {
    "selection": "Selection rate",
    "base": "Base rate",
    "fpr": "False positive rate",
    "fnr": "False negative rate",
    "ppv": "Right when selected (PPV)",
    "npv": "Right when not selected (NPV)",
}
_ERRORS = (
    "The false positive rate is the share of people without the outcome who are selected. The false negative"
    " rate is the share of people with the outcome who are not."
)
_PREDICTIONS = (
    "The positive predictive value (PPV) is the share of those selected who have the outcome. The negative"
    " one (NPV) is the share of the rest who do not."
)
_STRATA = 3
_CLASSES_IN_A_CHART = 4
_CLASSES = 12


def about(entries: Sequence[Json], names: list[str]) -> list[Json]:
    """The entries of one subset of the protected variables."""
    return [entry for entry in entries if entry["protected"] == names]


def identity(group: Json) -> tuple[object, ...]:
    """Labels will not do: `a, b` with `c` reads as `a` with `b, c`."""
    return *group["group"].values(), group.get("missing", False)


def rates(result: Json, names: list[str]) -> Iterator[Figure]:
    if not result["positive"]:
        yield from _classes(result, names)
        return
    groups, by, outcome = about(result["groups"], names), " × ".join(names), result["outcome"]

    def chart(title: str, caption: str, *shown: str) -> Figure:
        rows = [
            ChartRow(group["label"], group["n"], [_rate(result, group, name) for name in shown])
            for group in groups
        ]
        panels = [_NAMES[name] for name in shown]
        return figures.rates_figure(f"{title}, by {by}", caption, by, panels, rows, result["basis"]["alpha"])

    selected = f"The selection rate is the share with {result['positive']}."
    if outcome:
        caption = f"{selected} The base rate is the share with {outcome}."
        yield chart("Who is selected, and who has the outcome", caption, "selection", "base")
        yield chart("The two kinds of error", _ERRORS, "fpr", "fnr")
        yield chart("How often a result is right", _PREDICTIONS, "ppv", "npv")
    else:
        yield chart("Who is selected", selected, "selection")
    for comparison in about(result["comparisons"], names):
        if comparison["groups"]:
            yield _ratios(result, comparison, groups, by)
    if result["given"]:
        for name in ("selection", "fpr", "fnr") if outcome and len(names) == 1 else ("selection",):
            yield _within_strata(result, names, name)


def _rate(result: Json, group: Json | None, name: str) -> RateEstimate:
    by_chance = bool(result["basis"]["probability"]) and name != "base"
    return rate_of(group and group["rates"][name], result["basis"]["exact"], by_chance)


def _ratios(result: Json, comparison: Json, groups: list[Json], by: str) -> Figure:
    shown = ("selection", "fpr", "fnr", "ppv") if result["outcome"] else ("selection",)
    compared = {identity(each): each["rates"] for each in comparison["groups"]}
    rows, reference = [], None
    for group in groups:
        if identity(group) == identity(comparison["baseline"]):
            ones = [Estimate(1 if _rate(result, group, name).value else None) for name in shown]
            rows.append(reference := ChartRow(group["label"], group["n"], ones))
        elif found := compared.get(identity(group)):
            ratios = [ratio_of(found[name], result["basis"]["exact"]) for name in shown]
            rows.append(ChartRow(group["label"], group["n"], ratios))
    panels = [_NAMES[name] for name in shown]
    title = f"Ratios against a reference group, by {by}"
    return figures.ratios_figure(title, by, panels, rows, reference or rows[0], result["basis"]["alpha"])


def _within_strata(result: Json, names: list[str], name: str) -> Figure:
    strata, by = about(result["strata"], names), " × ".join(names)
    named = [
        gap["stratum"]
        for each in about(result["criteria"], names)
        for gap in each["gaps"]
        if gap["rate"] == name
    ]
    # A stratum that a verdict names comes before the largest.
    shown = largest(strata, _STRATA, lambda each: each["rows"] + result["rows"] * (each["stratum"] in named))
    found = [{identity(group): group for group in stratum["groups"]} for stratum in shown]
    rows = [
        ChartRow(
            group["label"],
            group["n"],
            [_rate(result, each, name) for each in (group, *(cells.get(identity(group)) for cells in found))],
        )
        for group in about(result["groups"], names)
    ]
    return figures.rates_figure(
        f"{_NAMES[name]} among people alike in {listing(result['given'])}, by {by}",
        figures.strata_caption(result["given"], len(shown), len(strata)),
        by,
        ["All rows", *(sentences.group(stratum["stratum"]) for stratum in shown)],
        rows,
        result["basis"]["alpha"],
    )


def whole_distances(result: Json, names: list[str]) -> Json:
    return next(each for each in about(result["distances"], names) if not each["stratum"])


def _share(result: Json, group: Json | None, place: int) -> RateEstimate:
    if not (group and group["shares"]):
        return RateEstimate(None)
    share = group["shares"][place]
    return RateEstimate(
        share, None, None if result["basis"]["probability"] else round(share * group["n"], 6), group["n"]
    )


def _commonest(result: Json, groups: Sequence[Json], most: int) -> list[int]:
    def rows(place: int) -> float:
        return sum(group["shares"][place] * group["n"] for group in groups if group["shares"])

    return largest(range(len(result["values"])), most, rows)


def _classes(result: Json, names: list[str]) -> Iterator[Figure]:
    """A target of many values has no selection rate, only each value's share."""
    groups, by, values = whole_distances(result, names)["groups"], " × ".join(names), result["values"]
    places = _commonest(result, groups, _CLASSES)
    caption = "Each dot is the share of a group that gets one value."
    caption += f" The {len(places)} commonest of {len(values)} values are shown." * (
        len(places) < len(values)
    )
    for start in range(0, len(places), _CLASSES_IN_A_CHART):
        shown = places[start : start + _CLASSES_IN_A_CHART]
        rows = [
            ChartRow(each["label"], each["n"], [_share(result, each, at) for at in shown]) for each in groups
        ]
        title, panels = f"Shares of {result['target']}, by {by}", [values[at] for at in shown]
        yield figures.rates_figure(title, caption, by, panels, rows, result["basis"]["alpha"])


def heat_maps(result: Json, pair: list[str]) -> Iterator[Figure]:
    flagged = result["positive"]
    groups = about(result["groups"], pair) if flagged else whole_distances(result, pair)["groups"]
    cells = {(each["group"][pair[0]], each["group"][pair[1]]): each for each in groups}
    if len(cells) < len(groups):
        return  # A variable has both empty cells and the text "missing"; the charts tell them apart.
    labels = [
        {each["group"][name]: each["label"] for each in about(result["groups"], [name])} for name in pair
    ]
    sizes = {key: each["n"] for key, each in cells.items()}
    where, sampled = f"in each combination of {listing(pair)}", not result["basis"]["exact"]
    if not flagged:
        (at,) = _commonest(result, groups, 1)
        title = f"How often {result['target']} is {result['values'][at]} {where}"
        grid = {key: _share(result, each, at) for key, each in cells.items()}
        yield figures.heat_figure(title, pair, labels, sizes, grid.get, sampled)
        return
    for name in ("selection", "fpr") if result["outcome"] else ("selection",):
        grid = {key: _rate(result, each, name) for key, each in cells.items()}
        yield figures.heat_figure(f"{_NAMES[name]} {where}", pair, labels, sizes, grid.get, sampled)
