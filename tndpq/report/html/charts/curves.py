"""A small panel for each group, with its curve beside the reference group's. Two curves never tangle."""

from math import ceil, dist
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from tndpq.numerals import significant
from tndpq.report.charts import Curve, CurveChart
from tndpq.report.html.charts.canvas import BLUE, LINE, ORANGE, QUIET, WIDTH, Canvas, fitted

# Blue and vermilion from Okabe and Ito's palette; line and mark differ too.
_OWN: dict[str, Any] = {"color": BLUE, "marker": "o", "linewidth": 1.6, "markersize": 4.5}
_REFERENCE: dict[str, Any] = _OWN | {"color": ORANGE, "marker": "s", "linestyle": "--", "mfc": "white"}
_LEFT, _RIGHT, _BELOW = 56, 14, 50
_MARGIN = 0.05
_PERCENTS = [0, 0.25, 0.5, 0.75, 1], ["0%", "25%", "50%", "75%", "100%"]


def curve_chart(chart: CurveChart) -> Canvas:
    curves, reference = chart.curves, chart.reference
    columns = min(len(curves), 2 if len(curves) == 4 else 3)
    wide = min(WIDTH / columns, 440)
    above = LINE * (2 if reference else 1) + 16
    size = wide - _LEFT - _RIGHT, min(wide - _LEFT - _RIGHT - 20, 270)
    high = above + size[1] + _BELOW
    sheet = Canvas(high * ceil(len(curves) / columns))
    for index, curve in enumerate(curves):
        left = (WIDTH - wide * columns) / 2 + wide * (index % columns)
        top = high * (index // columns)
        axes = sheet.axes(left + _LEFT, top + above, *size)
        _frame(sheet, axes, chart)
        shown = [(curve, _OWN, 1), *([(reference, _REFERENCE, -1)] if reference else [])]
        for line, (drawn, style, side) in enumerate(shown):
            _draw(sheet, axes, drawn, style, side, size)
            middle = top + 8 + (LINE + 1) * line
            sheet.legend(axes, left + _LEFT, middle, style)
            label = fitted(drawn.label, size[0] / (1.08 if side > 0 else 1) + _RIGHT, 1)
            sheet.write(left + _LEFT, middle, label, weight="bold" if side > 0 else "normal")
    return sheet


def _frame(sheet: Canvas, axes: Axes, chart: CurveChart) -> None:
    axes.set_yticks(*_PERCENTS)
    axes.set_ylim(0, 1)
    if chart.span:
        low, high = chart.span
        margin = (high - low) * 0.04 or abs(low) * 0.04 or 1
        axes.set_xlim(low - margin, high + margin)
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: significant(value, 6)))
    else:
        axes.set_xticks(*_PERCENTS)
        axes.set_xlim(-_MARGIN, 1)
    axes.grid()
    axes.set_xlabel(sheet.stand_in(fitted(chart.across, 190, 1)[0]), size=10)
    axes.set_ylabel(chart.up, size=10, labelpad=2)
    if chart.diagonal:
        ends = chart.span or (0, 1)
        axes.plot(ends, ends, color=QUIET, linewidth=0.8, linestyle=":")


def _draw(
    sheet: Canvas, axes: Axes, curve: Curve, style: dict[str, Any], side: int, size: tuple[float, float]
) -> None:
    """Draw a curve, with its points' names on one `side`. A name that would cover another is left out."""
    points, layer = curve.points, 3 + side / 2
    marked = [index for index, point in enumerate(points) if point.marked]
    across, up = [point.x for point in points], [point.y for point in points]
    axes.plot(across, up, markevery=marked, zorder=layer, **style)
    named: list[tuple[float, float]] = []
    for point in points:
        if point.interval:
            axes.plot([point.x] * 2, point.interval, color=style["color"], linewidth=0.9, alpha=0.7)
        place = point.x * size[0], point.y * size[1]
        room = 6 * len(point.name)
        inside = side < 0 or place[0] + _MARGIN * size[0] > room
        if point.name and inside and all(dist(place, other) > 4 + room for other in named):
            named.append(place)
            axes.annotate(
                sheet.stand_in(point.name),
                (point.x, point.y),
                (-4, 4) if side > 0 else (5, -9),
                textcoords="offset points",
                ha="right" if side > 0 else "left",
                color=style["color"],
                size=9,
            )
