"""Slices in sequence: each group's rate above, and a ratio below, with 0.8 marked."""

from collections.abc import Sequence
from math import ceil, nan
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from tndpq.auditing.estimates import Estimate
from tndpq.numerals import significant
from tndpq.report.charts import TrendChart
from tndpq.report.html.charts.canvas import (
    BLUE,
    FOUR_FIFTHS,
    INK,
    LINE,
    ORANGE,
    WIDTH,
    Canvas,
    fitted,
    marks,
    text_width,
)

# From Okabe and Ito's palette; line and mark differ too.
_STYLES = (
    (BLUE, "o", "-"),
    (ORANGE, "s", "--"),
    ("#007a5a", "^", "-."),
    ("#a8508a", "D", ":"),
    (INK, "v", "-"),
    ("#8a6d00", "P", "--"),
)
_LEFT, _RIGHT, _PANEL, _HEADING, _BELOW = 48, 40, 140, 26, 30
_MARKED = 60


def trend_chart(chart: TrendChart) -> Canvas:
    labels, lines, bad = chart.labels, chart.lines, chart.bad
    across, top = WIDTH - _LEFT - _RIGHT, ceil(len(lines) / 3) * (LINE + 3) + _HEADING
    lower, size = top + _PANEL + _BELOW + _HEADING, 4.5 if len(labels) <= _MARKED else 2
    sheet = Canvas(lower + _PANEL + _BELOW)
    rates, quotients = (sheet.axes(_LEFT, at, across, _PANEL) for at in (top, lower))
    sheet.write(4, 8, ["Rate"], weight="bold")
    sheet.write(4, lower - 16, ["Ratio of the lower rate to the higher"], weight="bold")
    for index, (name, values) in enumerate(lines.items()):
        colour, marker, dashes = _STYLES[index]
        style: dict[str, Any] = {"color": colour, "marker": marker, "linestyle": dashes, "mfc": "none"}
        rates.plot([nan if rate is None else rate for rate in values], markersize=size, **style)
        x, y = _LEFT + 34 + across / 3 * (index % 3), 24 + (LINE + 3) * (index // 3)
        sheet.legend(rates, x, y, style)
        sheet.write(x, y, fitted(name, across / 3 - 44, 1))
    highest = max((rate or 0 for values in lines.values() for rate in values), default=0)
    rates.set_ylim(0, min(1, highest * 1.15) or 1)
    rates.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    rates.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{significant(100 * share, 6)}%"))
    _ratios(quotients, chart.ratios, bad, size)
    for axes in (rates, quotients):
        _frame(sheet, axes, labels, bad, across)
    return sheet


def _ratios(axes: Axes, ratios: Sequence[Estimate], bad: Sequence[bool], size: float) -> None:
    axes.set_ylim(0, 1)
    axes.set_yticks([0, 0.5, FOUR_FIFTHS, 1], ["0", "0.5", "0.8", "1"])
    axes.axhline(FOUR_FIFTHS, color=ORANGE, linewidth=1, linestyle="--")
    if spans := [(at, *ratio.interval) for at, ratio in enumerate(ratios) if ratio.interval]:
        places, lows, highs = zip(*spans, strict=True)
        axes.vlines(places, lows, [min(1, high) for high in highs], color=BLUE, linewidth=size / 4)
    points = [(at, ratio.value) for at, ratio in enumerate(ratios) if ratio.value is not None]
    marks(axes, [(at, ratio) for at, ratio in points if not bad[at]], "o", size + 1)
    marks(axes, [(at, ratio) for at, ratio in points if bad[at]], "X", 9, ORANGE)


def _frame(sheet: Canvas, axes: Axes, labels: Sequence[str], bad: Sequence[bool], across: float) -> None:
    """Label the slices. Where not every label fits, the first bad slice keeps its own."""
    names = [fitted(label, 80, 1)[0] for label in labels]
    step = ceil(len(names) * (max(map(text_width, names)) + 4) / across)
    places = range(bad.index(True) % step if any(bad) else 0, len(names), step)
    axes.set_xticks(list(places), [sheet.stand_in(names[at]) for at in places])
    axes.set_xlim(-0.5, len(names) - 0.5)
    axes.grid(axis="y")
    for at in (at for at, shaded in enumerate(bad) if shaded):
        axes.axvspan(at - 0.5, at + 0.5, color="#fdeee2", linewidth=0, zorder=0)
