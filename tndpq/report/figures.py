"""The figures that several commands have, each with its table, and cut to a size that can be read."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import ceil, floor

from tndpq import limits
from tndpq.auditing.estimates import TABULATED, ChartRow, Estimate, Item, RateEstimate, largest
from tndpq.numerals import UNDEFINED, amount, percent, proportions_apart, signed_points, significant, times
from tndpq.report.document import Cell, DotChart, Figure, GraphChart, Shaded, Table
from tndpq.report.drawing import layout_size, roles_of
from tndpq.stats.mediation import Span
from tndpq.text import listing

CHARTED = 50
_BY_NAME = 15
_HEAT_ROWS, _HEAT_COLUMNS = 40, 10
_FEW_ROWS = 30
"""In a sample, a smaller cell is not shaded: chance alone would make it the darkest or the palest."""
_DRAWN_NODES, _DRAWN_EDGES = 60, 200
_LOG_SCALE = (
    "1× is the same rate, and half and double lie equally far from it. The dashed line marks 0.8, the rule of"
    " thumb for a favourable result. An arrowhead runs off the scale, and a ratio of 0 is a cross left of it."
)


def ratio_text(ratio: float | None) -> str:
    """Return the ratio with digits enough to tell it from 0.8 and from 1."""
    return "-" if ratio is None else proportions_apart(ratio, 0.8, 1)[0]


def rows_text(rate: RateEstimate, of: str = " of ") -> str:
    return f"mean of {amount(rate.n)}" if rate.k is None else f"{amount(rate.k)}{of}{amount(rate.n)}"


def span_text(span: Span) -> str:
    """Return the limits in points, or nothing for an exact figure."""
    return f"{signed_points(span.low)} to {signed_points(span.high)}" if span.low < span.high else ""


def interval_words(alpha: float) -> str:
    if alpha < 1e-9:
        return f"interval at α = {significant(alpha, 6)}"
    return f"{significant(100 * (1 - alpha), 10)}% interval"


def estimate_cell(estimate: Estimate, narrow: bool = False) -> tuple[str, ...]:
    """Return the figure, a rate's rows, and the interval, which a `narrow` cell rounds outwards."""
    interval = estimate.interval
    if not isinstance(estimate, RateEstimate):
        return times(estimate.value), *([" to ".join(map(times, interval))] if interval else [])
    if estimate.value is None:
        return UNDEFINED, "no rows"
    rows = rows_text(estimate, "/" if narrow else " of ")
    if not interval:
        return percent(estimate.value), rows
    low, high = interval
    span = f"{floor(100 * low)}–{ceil(100 * high)}%" if narrow else f"{percent(low)} to {percent(high)}"
    return percent(estimate.value), rows, span


def left_out(total: int, charted: int = CHARTED) -> str:
    """Return the note on the groups that a chart and its table have no room for."""
    shown = {"the chart": charted, "the table": TABULATED}
    cut = [f"{where} shows the {most:,} largest" for where, most in shown.items() if total > most]
    return f"Of {total:,} groups, {' and '.join(cut)}. The verdicts use them all." if cut else ""


def strata_caption(given: Sequence[str], shown: int, strata: int) -> str:
    which = f", in {shown} of the {strata:,} sets of them" if shown < strata else ""
    return f"“All rows” compares whole groups. The rest compare people alike in {listing(given)}{which}."


def _shown(groups: Sequence[ChartRow], most: int) -> list[ChartRow]:
    """Return the largest groups. Many are easier to read from the highest down than by name."""
    kept = largest(groups, most, lambda group: group.rows)
    if len(kept) <= _BY_NAME:
        return kept
    return sorted(kept, key=lambda row: (row.estimates[0].value is None, -(row.estimates[0].value or 0)))


def dots_figure(
    title: str,
    caption: str,
    by: str,
    panels: Sequence[str],
    groups: Sequence[ChartRow],
    alpha: float,
    reference: ChartRow | None = None,
) -> Figure:
    """Return each group's rates, or with a `reference` the ratios to its rates."""

    def label(group: ChartRow) -> str:
        return f"{group.label} (reference)" if group is reference else group.label

    tabulated = _shown(groups, TABULATED)
    estimates = [estimate for group in tabulated for estimate in group.estimates]
    if reference:
        caption += f"Each known group's rate divided by that of {reference.label}. {_LOG_SCALE}"
    if any(estimate.interval for estimate in estimates):
        caption += f" The line through a dot is its {interval_words(alpha)}: the longer, the less sure."
    if any(estimate.value is None for estimate in estimates):
        caption += " A rate of no rows, or a ratio to a rate of 0, is undefined, not 0."
    table = Table([by, *panels], [[label(row), *map(estimate_cell, row.estimates)] for row in tabulated])
    rows = [(label(group), group.estimates) for group in _shown(groups, CHARTED)]
    chart = DotChart("ratios" if reference else "rates", rows, panels)
    return Figure(title, caption.strip(), table, [chart], left_out(len(groups)))


def heat_figure(
    title: str,
    names: Sequence[str],
    labels: Sequence[Mapping[Item, str]],
    sizes: Mapping[tuple[Item, Item], float],
    rate_of: Callable[[tuple[Item, Item]], RateEstimate | None],
    sampled: bool,
) -> Figure:
    """Return a heat map. `labels` name each variable's values, and the one with more runs down the page."""
    if len(labels[0]) < len(labels[1]):
        swapped = {key[::-1]: size for key, size in sizes.items()}
        return heat_figure(title, names[::-1], labels[::-1], swapped, lambda key: rate_of(key[::-1]), sampled)
    in_row, in_column = defaultdict[Item, float](float), defaultdict[Item, float](float)
    for (row, column), size in sizes.items():
        in_row[row] += size
        in_column[column] += size
    down = largest([*labels[0]], _HEAT_ROWS, in_row.__getitem__)
    across = largest([*labels[1]], _HEAT_COLUMNS, in_column.__getitem__)
    grid = [[rate_of((row, column)) or RateEstimate(None) for column in across] for row in down]
    fewest = _FEW_ROWS if sampled else 0
    caption = f"Rows are {names[0]} and columns are {names[1]}. Darker is higher."
    if any(0 < rate.n < fewest for line in grid for rate in line):
        caption += f" A rate from fewer than {fewest} rows is not shaded, since chance moves it so far."
    cut = [
        f"Only the {len(kept)} largest of the {len(every):,} values of {name} are shown."
        for name, kept, every in zip(names, (down, across), labels, strict=True)
        if len(kept) < len(every)
    ]
    shaded = [rate.value for line in grid for rate in line if rate.value is not None and rate.n >= fewest]
    most = max(shaded, default=0)
    spread = max(most - min(shaded, default=0), most / 2)  # A narrow spread must not look like a wide one.

    def cell(rate: RateEstimate) -> Cell:
        figure, *small_print = estimate_cell(rate, narrow=len(across) > 5)
        if rate.value is not None and rate.n >= fewest:
            figure = Shaded(figure)
            figure.depth = round(9 - 9 * (most - rate.value) / spread) if spread else 0
        return figure, *small_print

    rows = [[labels[0][value], *map(cell, line)] for value, line in zip(down, grid, strict=True)]
    table = Table([names[0], *(labels[1][value] for value in across)], rows)
    return Figure(title, caption, table, note=" ".join(cut))


def graph_figure(chart: GraphChart) -> Figure:
    """Return the causal graph as a table, and as a drawing if that could be read."""
    graph = chart.graph
    small = len(graph.nodes) <= _DRAWN_NODES and len(graph.edges) + len(graph.confounded) <= _DRAWN_EDGES
    charts = [chart] if small and layout_size(graph) <= limits.DRAWING else []
    caption = "" if charts else "It is too large to read on a page; tndpq graph draw makes a file of it."
    roles = roles_of(graph, chart.protected, chart.target, chart.given)
    columns = [
        "Variable",
        "Role",
        "Direct causes",
        *(["Shares a hidden cause with"] if graph.confounded else []),
    ]
    rows = []
    for node in list(graph.nodes)[:TABULATED]:
        cells = ", ".join(roles[node]), listing(graph.parents[node]), listing(graph.spouses[node])
        rows.append([node, *(cell or "–" for cell in cells)][: len(columns)])
    cut = f"The table lists {len(rows)} of the {amount(len(graph.nodes))} variables."
    table = Table(columns, rows, len(columns))
    return Figure("The causal graph", caption, table, charts, cut if len(rows) < len(graph.nodes) else "")
