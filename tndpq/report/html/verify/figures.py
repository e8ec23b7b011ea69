"""The report of `verify`: its pictures."""

from collections.abc import Iterator

from tndpq.auditing.estimates import Estimate
from tndpq.auditing.headlines import leading
from tndpq.auditing.key_rates import SHOWN
from tndpq.auditing.pictures import GroupRates, Pictures, RateChart, RateGrid
from tndpq.auditing.results import Verification
from tndpq.graphs.paths import Trail
from tndpq.kernel.graph import Graph
from tndpq.numerals import amount, at_most, percent, significant
from tndpq.report.html import figures, opening
from tndpq.report.html.basis import PICTURES
from tndpq.report.html.charts.canvas import NARROW
from tndpq.report.html.charts.dots import rate_chart
from tndpq.report.html.content import Figure, KeyFigures, PageTable, Section, Tile
from tndpq.report.html.graph import graph_figure
from tndpq.report.html.verify import models
from tndpq.report.html.verify.counterfactual import path_sentences
from tndpq.text import crossed, group_words, listing

_SIGNS = {"->": "→", "<-": "←", "<->": "↔"}


def sections(result: Verification, pictures: Pictures) -> Iterator[Section]:
    if result.model:
        yield from models.sections(result, result.model)
    if pictures.rates:
        yield from _rates(result, pictures.rates)
    elif any(each.individuals for each in result.findings):
        yield _twins(result)
    if pictures.graph:
        yield _paths(result, pictures.graph, pictures)


def glance(result: Verification, pictures: Pictures) -> KeyFigures | None:
    found = leading(result.findings)
    if pictures.key_rates:
        return opening.glance(pictures.key_rates, result.basis.alpha, (*found.given, *(result.adjust or ())))
    bounds, worst = found.everywhere, list[Tile]()
    if bounds and bounds.high is not None:
        worst = [Tile(significant(bounds.low), "Widest gap", f"proved to be at most {at_most(bounds.high)}")]
    if not (twins := found.individuals):
        return KeyFigures(f"What can happen when only {listing(found.protected)} is changed", worst, None, "")
    tiles = [Tile(percent(twins.changed), "Output changes", "of the individuals")]
    if twins.flipped is not None:
        tiles.append(Tile(percent(twins.flipped), "Label flips", "of the individuals"))
    shown = [(each.protected, each.individuals) for each in result.findings[:SHOWN] if each.individuals]
    rows = [(crossed(names), [Estimate(each.changed)]) for names, each in shown]
    title = f"What happens when only {listing(found.protected)} is changed"
    note = "The chart has the share whose output changes with each variable."
    return KeyFigures(title, [*tiles, *worst], rate_chart([""], rows, title, NARROW), note)


def _twins(result: Verification) -> Section:
    shown = [(each, each.individuals) for each in result.findings[: figures.CHARTED] if each.individuals]
    flips = any(found.flipped is not None for _, found in shown)
    columns = ["Output changes", "Label flips"] if flips else ["Output changes"]
    rows = [
        (crossed(each.protected), [Estimate(found.changed), Estimate(found.flipped)][: len(columns)])
        for each, found in shown
    ]
    title = "The share of individuals whose answer differs from a twin's"
    caption = "A twin is a copy of a row with only the named variables changed."
    cells = [[name, *(percent(each.value) for each in found)] for name, found in rows]
    cut = f"These are the first {len(rows)} findings." if len(rows) < len(result.findings) else ""
    table = PageTable(["Changed", *columns], cells)
    figure = Figure(title, caption, table, rate_chart(columns, rows, title), cut)
    return Section("Individuals and their twins", [], [figure])


def _rates(result: Verification, rates: GroupRates) -> Iterator[Section]:
    def charts(*names: str) -> list[Figure]:
        return [figure for chart in rates.charts if chart.names == names for figure in _charts(result, chart)]

    said = [PICTURES]
    if rates.all_values > (charted := rates.charted_values):
        said.append(f"Of the {amount(rates.all_values)} values of {result.target}, {charted} are charted.")
    for name in result.protected:
        yield Section(f"Rates by {name}", said if name == result.protected[0] else [], charts(name))
    if maps := [_heat_map(result, grid) for grid in rates.grids]:
        said = ["Groups that look alike on each variable alone may still differ in combination."]
        said += [f"The first {len(maps)} pairs of variables are mapped."] if rates.more_grids else []
        yield Section("Intersections", said, [*maps, *charts(*result.protected)])


def _charts(result: Verification, chart: RateChart) -> Iterator[Figure]:
    by, alpha = crossed(chart.names), result.basis.alpha
    title = f"often {result.target} is {chart.value}, by {by}"
    caption, panels = "", []
    if chart.strata:
        caption = figures.strata_caption(result.given, len(chart.strata), chart.all_strata)
        panels = ["All rows", *map(group_words, chart.strata)]
    yield figures.rates_figure(f"How {title}", caption, by, panels or ["Rate"], chart.rates, alpha)
    if chart.base:
        title, headings = f"Ratios of how {title}", [f"Ratio: {panel}" for panel in panels]
        yield figures.ratios_figure(title, by, headings or ["Ratio"], chart.ratios, chart.base, alpha)


def _heat_map(result: Verification, grid: RateGrid) -> Figure:
    where = f"in each combination of {listing(grid.names)}, over all rows"
    title = f"How often {result.target} is {grid.value} {where}"
    return figures.heat_figure(title, grid.names, grid.labels, grid.sizes, grid.rate, not result.basis.exact)


def _paths(result: Verification, graph: Graph, pictures: Pictures) -> Section:
    paths, known = pictures.paths, (*result.given, *pictures.selected)
    given = f" given {listing(result.given)}" if result.given else ""
    said = [
        "An arrow says that one variable may affect another. Along an open path, a protected variable can"
        " be related to the target; an open path alone does not show that it is."
    ]
    if pictures.selected:
        said.append(f"The choice of rows ({listing(pictures.selected)}) can open a path.")
    for name in result.protected:
        if name not in paths:
            said.append(f"The graph says nothing of {name} and {result.target}: it lacks one of them.")
        elif trail := paths[name]:
            arrows = Trail(trail.nodes, tuple(_SIGNS[arrow] for arrow in trail.arrows))
            said.append(f"From {name}, a path is open{given}: {arrows.text()}.")
        else:
            said.append(f"From {name}, every path is blocked{given}.")
    said = list(path_sentences(result)) if result.counterfactual else said
    singles = [each for each in result.findings if len(each.protected) == 1]
    unfair = [each.protected[0] for each in singles if each.verdict == "unfair"]
    shown = next(filter(None, (paths.get(name) for name in (*unfair, *paths))), None)
    return Section("Causal paths", said, [graph_figure(graph, result.protected, result.target, known, shown)])
