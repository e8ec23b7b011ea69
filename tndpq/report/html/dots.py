"""Charts with a row for each group and a panel for each measure: rates, and ratios on a log scale."""

from collections.abc import Callable, Sequence
from math import ceil, inf, log2
from xml.etree.ElementTree import Element

from matplotlib.axes import Axes

from tndpq.report.html.canvas import BLUE, INK, LINE, QUIET, WASH, WIDTH, canvas, fitted, text_width
from tndpq.report.html.rates import UNDEFINED, Estimate, percent, times

Rows = Sequence[tuple[str, Sequence[Estimate]]]
_LABEL_ROOM = 165
_FIGURE_ROOM = 46
_GAP = 20
_AXIS_ROOM = 26
_ZERO = 1.3
"""Where a ratio of 0 is drawn, as a multiple of the log scale's reach."""


def rate_chart(panels: Sequence[str], rows: Rows, description: str) -> Element:
    ends = [max(each.interval or [each.value or 0]) for _, found in rows for each in found]
    top = next(top for top in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1) if max(ends) <= top or top == 1)

    def draw(axes: Axes, found: Sequence[Estimate]) -> None:
        parts = 2 if len(panels) > 2 else 5
        ticks = [top * part / parts for part in range(parts + 1)]
        axes.set_xticks(ticks, [f"{100 * tick:g}%" for tick in ticks])
        axes.set_xlim(0, top)
        _intervals(axes, found, float)
        _marks(axes, [(each.value, row) for row, each in enumerate(found) if each.value is not None], "o")

    return _chart(panels, rows, draw, percent, description)


def ratio_chart(panels: Sequence[str], rows: Rows, description: str) -> Element:
    """Half and double lie equally far from 1. A ratio of 0 has a place of its own, left of the scale."""
    ratios = [each.value for _, found in rows for each in found]
    reach = max([1, *(ceil(abs(log2(ratio)) + 0.02) for ratio in ratios if ratio)])
    zero = -reach * _ZERO - reach * 0.3 * (len(panels) > 2)

    def place(ratio: float) -> float:
        """An interval that leaves the scale stops at its edge, where an arrowhead says so."""
        return -reach if ratio <= 0 else max(-reach, min(reach, log2(ratio)))

    def draw(axes: Axes, found: Sequence[Estimate]) -> None:
        step = reach if len(panels) > 2 or reach > 3 else 1
        ticks: dict[float, str] = {zero: "0"} if 0 in ratios else {}
        for power in range(-reach, reach + 1, step):
            ticks[power] = f"{2**power:,}×" if power >= 0 else f"1/{2**-power:,}"
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.set_xlim(min(ticks), reach)
        axes.spines["bottom"].set_bounds(-reach, reach)
        axes.axvline(0, color=INK, linewidth=1)
        _intervals(axes, found, place)
        spans = [(row, each.interval) for row, each in enumerate(found) if each.interval]
        _marks(axes, [(-reach, row) for row, (low, _) in spans if low < 2**-reach], "<")
        _marks(axes, [(reach, row) for row, (_, high) in spans if high == inf or high > 2**reach], ">")
        _marks(axes, [(place(each.value), row) for row, each in enumerate(found) if each.value], "o")
        _marks(axes, [(zero, row) for row, each in enumerate(found) if each.value == 0], "X")

    return _chart(panels, rows, draw, times, description)


def _intervals(axes: Axes, found: Sequence[Estimate], place: Callable[[float], float]) -> None:
    for row, each in enumerate(found):
        if each.interval:
            axes.plot(list(map(place, each.interval)), [row, row], color=BLUE, linewidth=1.4)


def _marks(axes: Axes, points: Sequence[tuple[float, int]], marker: str) -> None:
    if points:
        size = {"o": 6, "X": 8}.get(marker, 4.5)
        axes.plot(*zip(*points, strict=True), linestyle="", marker=marker, markersize=size, color=BLUE)


def _chart(
    panels: Sequence[str],
    rows: Rows,
    draw: Callable[[Axes, Sequence[Estimate]], None],
    worded: Callable[[float | None], str],
    description: str,
) -> Element:
    labels = [fitted(label, _LABEL_ROOM) for label, _ in rows]
    left = max(text_width(line) for label in labels for line in label) + _GAP + 4
    across = (WIDTH - left) / len(panels)
    headings = [fitted(panel, (across - _GAP) / 1.08, 3) for panel in panels]
    top = LINE * max(map(len, headings)) + 10
    step = LINE * max(map(len, labels)) + (9 if len(rows) <= 16 else 3)
    height, width = step * len(rows), across - _FIGURE_ROOM - _GAP
    with canvas(top + height + _AXIS_ROOM) as sheet:
        stripes = sheet.axes(0, top, WIDTH, height)
        stripes.set_axis_off()
        stripes.set(xlim=(0, 1), ylim=(len(rows), 0))
        for row, label in enumerate(labels):
            sheet.write(4, top + step * (row + 0.5), label)
            if row % 2 == 0:
                stripes.axhspan(row, row + 1, color=WASH, linewidth=0)
        for index in range(1, len(panels)):  # Otherwise a figure might be read with the next panel.
            edge = (left + across * index - _GAP / 2) / WIDTH
            stripes.axvline(edge, color="white", linewidth=_GAP - 5, solid_capstyle="butt")
        for index, heading in enumerate(headings):
            start, found = left + across * index, [estimates[index] for _, estimates in rows]
            sheet.write(start, top - 6 - LINE * len(heading) / 2, heading, weight="bold")
            axes = sheet.axes(start, top, width, height)
            axes.set(ylim=(len(rows) - 0.5, -0.5), yticks=[])
            axes.spines["left"].set_visible(False)
            axes.grid(axis="x")
            draw(axes, found)
            for row, each in enumerate(found):
                end, middle = start + width + _FIGURE_ROOM, top + step * (row + 0.5)
                if each.value is None:
                    sheet.write(end, middle, [UNDEFINED], "right", color=QUIET, size=10)
                else:
                    sheet.write(end, middle, [worded(each.value)], "right", size=10)
        return sheet.svg(description)
