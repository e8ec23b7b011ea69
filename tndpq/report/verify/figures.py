"""The sections of `verify` that picture twins, rates and paths."""

from collections.abc import Iterator, Sequence

from tndpq.auditing.estimates import Estimate
from tndpq.auditing.pictures import GroupRates, Pictures, RateChart, RateGrid
from tndpq.auditing.results import LabelRate, Verification
from tndpq.numerals import amount, at_most, percent, significant
from tndpq.prose import prose
from tndpq.report import figures
from tndpq.report.document import DotChart, Figure, GraphChart, Section, Table, more
from tndpq.report.guide import PICTURES
from tndpq.report.verify.twins import SHARED_PROXIES
from tndpq.text import crossed, group_words, listing


def picture_sections(result: Verification, pictures: Pictures) -> Iterator[Section]:
    if result.model:
        yield Section(
            "Individuals and their twins", [_twins(result, result.model.answers == "probabilities")]
        )
        if not result.groups or result.groups.in_units:  # Else whole groups have their own pictures.
            singles = (finding for finding in result.findings if not finding.protected[1:])
            means = [_means(one.protected[0], one.groups, result.target) for one in singles if one.groups]
            yield Section("What each group gets", means and [SHARED_PROXIES, *means])
    if pictures.rates:
        yield from _rates(result, pictures.rates)
    if pictures.graph and result.declared_graph:  # Else it is only the assumption that nothing is known.
        paths, singles = pictures.paths, (finding for finding in result.findings if not finding.protected[1:])
        unfair = [finding.protected[0] for finding in singles if finding.verdict == "unfair"]
        path = next(filter(None, map(paths.get, (*unfair, *paths))), None)
        given = (*result.given, *pictures.selected)
        graph = figures.graph_figure(GraphChart(pictures.graph, result.protected, result.target, given, path))
        sentences = _chains(result) if result.counterfactual else _open_paths(result, pictures)
        yield Section("Causal paths", [*sentences, graph])


def _twins(result: Verification, probabilities: bool) -> Figure:
    """Return how many individuals differ from a twin, and by how much any twins can."""
    cells, gaps = [], []
    for finding in result.findings[: figures.CHARTED]:
        by, twins, bounds = crossed(finding.protected), finding.individuals, finding.everywhere
        changed, flipped = (twins.changed, twins.flipped) if twins else (None, None)
        shares = ["–" if share is None else percent(share) for share in (changed, flipped)]
        proved = at_most(bounds.high, 4) if bounds and bounds.high is not None else "–"
        cells.append([by, *shares, significant(bounds.low, 4) if bounds else "–", proved])
        if bounds and probabilities:
            gaps.append(
                (by, [Estimate(bounds.low, None if bounds.high is None else (bounds.low, bounds.high))])
            )
    caption = (
        "Twins are two inputs that differ only in the named variables. The shares are of the individuals."
        " The widest gap in the output lies between that of the worst pair found and any proved bound."
    )
    table = Table(["Changed", "Output changes", "Label flips", "Worst pair found", "Proved bound"], cells)
    charts = [DotChart("rates", gaps, ["Widest gap in probability"])] if gaps else []
    return Figure(
        "How twins differ", caption, table, charts, more(len(result.findings) - len(cells), "more finding")
    )


def _means(by: str, every: Sequence[LabelRate], target: str) -> Figure:
    groups, value = sorted(every, key=lambda group: -group.n)[: figures.CHARTED], every[0].value
    title = f"The mean of {target}" if value is None else f"How often {target} is {value}"
    rows = [
        [group_words(g.group), amount(g.n), significant(g.rate, 4) if value is None else percent(g.rate)]
        for g in groups
    ]
    table, note = Table(["Group", "Rows", title], rows), more(len(every) - len(rows), "smaller group")
    return Figure(f"{title}, by {by}", "The model's answers for the rows as they are.", table, note=note)


def _rates(result: Verification, rates: GroupRates) -> Iterator[Section]:
    def charts(*names: str) -> list[Figure]:
        return [figure for chart in rates.charts if chart.names == names for figure in _charts(result, chart)]

    intro = [PICTURES]
    if rates.all_values > (charted := rates.charted_values):
        intro.append(f"Of the {amount(rates.all_values)} values of {result.target}, {charted} are charted.")
    for name in result.protected:
        yield Section(f"Rates by {name}", [*(intro if name == result.protected[0] else []), *charts(name)])
    if maps := [_heat_map(result, grid) for grid in rates.grids]:
        intro = ["Groups that look alike on each variable alone may still differ in combination."]
        intro += [f"The first {len(maps)} pairs of variables are mapped."] if rates.more_grids else []
        yield Section("Intersections", [*intro, *maps, *charts(*result.protected)])


def _charts(result: Verification, chart: RateChart) -> Iterator[Figure]:
    by, alpha = crossed(chart.names), result.basis.alpha
    title = f"often {result.target} is {chart.value}, by {by}"
    caption, panels = "", []
    if chart.strata:
        caption = figures.strata_caption(result.given, len(chart.strata), chart.all_strata)
        panels = ["All rows", *map(group_words, chart.strata)]
    yield figures.dots_figure(f"How {title}", caption, by, panels or ["Rate"], chart.rates, alpha)
    if chart.base:
        title, headings = f"Ratios of how {title}", [f"Ratio: {panel}" for panel in panels]
        yield figures.dots_figure(title, "", by, headings or ["Ratio"], chart.ratios, alpha, chart.base)


def _heat_map(result: Verification, grid: RateGrid) -> Figure:
    where = f"in each combination of {listing(grid.names)}, over all rows"
    title = f"How often {result.target} is {grid.value} {where}"
    return figures.heat_figure(title, grid.names, grid.labels, grid.sizes, grid.rate, not result.basis.exact)


def _open_paths(result: Verification, pictures: Pictures) -> Iterator[str]:
    given = f" given {listing(result.given)}" if result.given else ""
    yield (
        "An arrow says that one variable may affect another. Along an open path, a protected variable can"
        " be related to the target; an open path alone does not show that it is."
    )
    if pictures.selected:
        yield f"The choice of rows ({listing(pictures.selected)}) can open a path."
    for name in result.protected:
        if name not in pictures.paths:
            yield f"The graph says nothing of {name} and {result.target}: it lacks one of them."
        elif trail := pictures.paths[name]:
            way = " → ".join(trail.nodes) if {*trail.arrows} == {"->"} else f"it runs {trail.text().lay}"
            yield f"From {name}, a path is open{given}: {way}."
        else:
            yield f"From {name}, every path is blocked{given}."


def _chains(result: Verification) -> Iterator[str]:
    yield "An arrow says that one variable may affect another. Only a chain of arrows can carry an effect."
    for finding in result.findings:
        if len(finding.protected) > 1 or not (route := finding.counterfactual):
            continue
        (name,) = finding.protected
        if route.path:
            yield f"From {name}, a chain leads to {result.target}: {' → '.join(route.nodes)}."
        else:
            yield f"From {name}, the graph has no chain to {result.target}."
        if route.back_door:
            yield prose("Nothing that is measured closes the back door ", route.back_door, ".")
