"""The figures that both reports have, each with its table, and cut to a size that can be read."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from math import ceil, floor

from tndpq.auditing.estimates import TABULATED, ChartRow, Estimate, Item, RateEstimate, largest
from tndpq.numerals import UNDEFINED, percent, times
from tndpq.report.html.charts.dots import rate_chart, ratio_chart
from tndpq.report.html.charts.heat import FEW_ROWS, heat_map
from tndpq.report.html.content import Figure, PageCell, PageTable
from tndpq.report.sentences import interval_words, rows_text
from tndpq.text import listing

CHARTED = 50
_BY_NAME = 15
_HEAT_ROWS, _HEAT_COLUMNS = 40, 10


def cell_of(found: Estimate, brief: bool = False) -> tuple[str, ...]:
    """The figure, a rate's rows, and the interval; for a narrow column, `brief`, and rounded outwards."""
    if not isinstance(found, RateEstimate):
        return times(found.value), *([" to ".join(map(times, found.interval))] if found.interval else [])
    if found.value is None:
        return UNDEFINED, "no rows"
    rows = rows_text(found, "/" if brief else " of ")
    if not found.interval:
        return percent(found.value), rows
    low, high = found.interval
    span = f"{floor(100 * low)}–{ceil(100 * high)}%" if brief else f"{percent(low)} to {percent(high)}"
    return percent(found.value), rows, span


def left_out(total: int, charted: int | None, tabulated: int) -> str:
    shown = {"the chart": charted, "the table": tabulated}
    cut = [f"{where} shows the {most:,} largest" for where, most in shown.items() if most and total > most]
    return f"Of {total:,} groups, {' and '.join(cut)}. The verdicts use them all." if cut else ""


def strata_caption(given: Sequence[str], shown: int, strata: int) -> str:
    which = f", in {shown} of the {strata:,} strata" if shown < strata else ""
    return f"“All rows” compares whole groups. The rest compare people alike in {listing(given)}{which}."


def table_figure(
    title: str, caption: str, columns: Sequence[str], rows: Sequence[tuple[float, Sequence[PageCell]]]
) -> Figure:
    """Each row comes with the size of its group."""
    kept = [cells for _, cells in largest(rows, TABULATED, lambda row: row[0])]
    return Figure(title, caption, PageTable(columns, kept), note=left_out(len(rows), None, TABULATED))


def _shown(groups: Sequence[ChartRow], most: int) -> list[ChartRow]:
    """Many groups are easier to read from the highest down than by name."""
    kept = largest(groups, most, lambda group: group.rows)
    if len(kept) <= _BY_NAME:
        return kept
    return sorted(kept, key=lambda each: (each.estimates[0].value is None, -(each.estimates[0].value or 0)))


def _table(by: str, panels: Sequence[str], groups: Sequence[ChartRow], more: Sequence[str]) -> PageTable:
    """Where there is room, a rate's `more` lines become columns."""
    if len(panels) > 2:
        return PageTable([by, *panels], [[each.label, *map(cell_of, each.estimates)] for each in groups])
    columns = [by, *(column for panel in panels for column in (panel, *more))]
    rows = [
        [each.label, *(part for rate in each.estimates for part in [*cell_of(rate), "–"][: 1 + len(more)])]
        for each in groups
    ]
    return PageTable(columns, rows)


def rates_figure(
    title: str, caption: str, by: str, panels: Sequence[str], groups: Sequence[ChartRow], alpha: float
) -> Figure:
    charted, tabulated = _shown(groups, CHARTED), _shown(groups, TABULATED)
    rates = [rate for group in tabulated for rate in group.estimates]
    sampled = any(rate.interval for rate in rates)
    if sampled:
        caption += f" The line through a dot is its {interval_words(alpha)}: the longer, the less sure."
    if any(rate.value is None for rate in rates):
        caption += " A rate with no rows to count is undefined, not 0."
    table = _table(by, panels, tabulated, ["Rows", interval_words(alpha)] if sampled else ["Rows"])
    picture = rate_chart(panels, [(group.label, group.estimates) for group in charted], title)
    return Figure(title, caption.strip(), table, picture, left_out(len(groups), CHARTED, TABULATED))


def ratios_figure(
    title: str, by: str, panels: Sequence[str], groups: Sequence[ChartRow], reference: ChartRow, alpha: float
) -> Figure:
    charted, tabulated = _shown(groups, CHARTED), _shown(groups, TABULATED)

    def label(group: ChartRow) -> str:
        return f"{group.label} (reference)" if group is reference else group.label

    ratios = [ratio for group in tabulated for ratio in group.estimates]
    said = [
        f"Each known group's rate divided by that of {reference.label}. 1× is the same rate; on this log"
        " scale, half and double lie equally far from it. The dashed line marks 0.8, the rule of thumb for a"
        " favourable result."
    ]
    if any(ratio.interval for ratio in ratios):
        said.append(f"A line is a {interval_words(alpha)}; an arrowhead means that it runs off the scale.")
    if any(ratio.value == 0 for ratio in ratios):
        said.append("A log scale has no 0, so a ratio of 0 is a cross to the left of it.")
    if any(ratio.value is None for ratio in ratios):
        said.append("A ratio is undefined where either rate is, or where the reference's rate is 0.")
    table = PageTable([by, *panels], [[label(each), *map(cell_of, each.estimates)] for each in tabulated])
    picture = ratio_chart(panels, [(label(group), group.estimates) for group in charted], title)
    return Figure(title, " ".join(said), table, picture, left_out(len(groups), CHARTED, TABULATED))


def heat_figure(
    title: str,
    names: Sequence[str],
    labels: Sequence[Mapping[Item, str]],
    sizes: Mapping[tuple[Item, Item], float],
    rate_of: Callable[[tuple[Item, Item]], RateEstimate | None],
    sampled: bool,
) -> Figure:
    """`labels` name each of the two variables' values, in order. The one with more runs down the page."""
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
    fewest = FEW_ROWS if sampled else 0
    caption = f"Rows are {names[0]} and columns are {names[1]}. Darker is higher."
    if any(0 < rate.n < fewest for line in grid for rate in line):
        caption += f" A rate from fewer than {FEW_ROWS} rows is not shaded, since chance moves it so far."
    cut = [
        f"Only the {len(kept)} largest of the {len(every):,} values of {name} are shown."
        for name, kept, every in zip(names, (down, across), labels, strict=True)
        if len(kept) < len(every)
    ]
    rows, columns = [labels[0][value] for value in down], [labels[1][value] for value in across]
    cells = [[cell_of(rate, brief=len(across) > 5) for rate in line] for line in grid]
    table = PageTable([names[0], *columns], [[label, *line] for label, line in zip(rows, cells, strict=True)])
    return Figure(title, caption, table, heat_map(rows, columns, grid, fewest, title), " ".join(cut))
