"""Charts with a row for each group and a panel for each measure: rates, and ratios on a log scale."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from math import ceil, log2
from xml.etree.ElementTree import Element

from matplotlib.axes import Axes

from tndpq.auditing.estimates import Estimate
from tndpq.numerals import percent, signed_points, significant, times
from tndpq.report.html.charts.canvas import (
    BLUE,
    INK,
    LINE,
    ORANGE,
    QUIET,
    WASH,
    WIDTH,
    canvas,
    fitted,
    text_width,
)

Rows = Sequence[tuple[str, Sequence[Estimate]]]
Placed = Sequence[tuple[float, Estimate]]
"""One panel's estimates, each with the height of its row."""
_LABEL_ROOM, _NARROW_LABEL_ROOM = 270, 160
_FIGURE_ROOM = 46
_GAP = 20
FOUR_FIFTHS = 0.8
_AXIS_ROOM = 26
_ZERO = 1.3
"""Where a ratio of 0 is drawn, as a multiple of the log scale's reach."""


def rate_chart(panels: Sequence[str], rows: Rows, description: str, whole: float = WIDTH) -> Element:
    highest = max(max(each.interval or [each.value or 0]) for _, found in rows for each in found)
    top = next((top for top in (0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5) if 0 < highest <= top), 1)

    def draw(axes: Axes, found: Placed) -> None:
        parts = 2 if len(panels) > 2 or whole < WIDTH else 5
        ticks = [top * part / parts for part in range(parts + 1)]
        axes.set_xticks(ticks, [f"{significant(100 * tick, 6)}%" for tick in ticks])
        axes.set_xlim(0, top)
        _dots(axes, found)

    return _chart(panels, rows, draw, percent, description, whole)


def points_chart(panels: Sequence[str], rows: Rows, description: str, whole: float = WIDTH) -> Element:
    """Differences between rates, to either side of zero. A range without a value has no dot."""
    widest = max(
        abs(end) for _, found in rows for each in found for end in each.interval or [each.value or 0]
    )
    reach = next((top for top in (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5) if widest <= top), 1)

    def draw(axes: Axes, found: Placed) -> None:
        axes.set_xticks([-reach, 0, reach], [significant(100 * tick) for tick in (-reach, 0, reach)])
        axes.set_xlim(-reach, reach)
        axes.axvline(0, color=INK, linewidth=1)
        _dots(axes, found)

    return _chart(
        panels, rows, draw, lambda gap: "range" if gap is None else signed_points(gap), description, whole
    )


def ratio_chart(panels: Sequence[str], rows: Rows, description: str) -> Element:
    """Half and double lie equally far from 1. A ratio of 0 has a place of its own, left of the scale."""
    ratios = [each.value for _, found in rows for each in found]
    reach = max([1, *(ceil(abs(log2(ratio)) + 0.02) for ratio in ratios if ratio)])
    zero = -reach * _ZERO - (reach * 0.3 if len(panels) > 2 else 0)

    def place(ratio: float) -> float:
        """An interval that leaves the scale stops at its edge, where an arrowhead says so."""
        return -reach if ratio <= 0 else max(-reach, min(reach, log2(ratio)))

    def draw(axes: Axes, found: Placed) -> None:
        step = reach if len(panels) > 2 or reach > 3 else 1
        ticks: dict[float, str] = {zero: "0"} if 0 in ratios else {}
        for power in range(-reach, reach + 1, step):
            ticks[power] = f"{significant(2**power, 5)}×" if power >= 0 else f"1/{significant(2**-power, 5)}"
        axes.set_xticks(list(ticks), list(ticks.values()))
        axes.set_xlim(min(ticks), reach)
        axes.spines["bottom"].set_bounds(-reach, reach)
        axes.axvline(0, color=INK, linewidth=1)
        axes.axvline(log2(FOUR_FIFTHS), color=ORANGE, linewidth=1, linestyle="--")
        axes.text(log2(FOUR_FIFTHS), -2, "0.8", color=ORANGE, size=9, ha="right")
        _intervals(axes, found, place)
        spans = [(y, *each.interval) for y, each in found if each.interval]
        _marks(axes, [(-reach, y) for y, low, high in spans if low < 2**-reach < high], "<")
        _marks(axes, [(reach, y) for y, _, high in spans if high > 2**reach], ">")
        _marks(axes, [(place(each.value), y) for y, each in found if each.value], "o")
        _marks(axes, [(zero, y) for y, each in found if each.value == 0], "X")

    return _chart(panels, rows, draw, times, description, headroom=10)


def _dots(axes: Axes, found: Placed) -> None:
    _intervals(axes, found, float)
    _marks(axes, [(each.value, y) for y, each in found if each.value is not None], "o")


def _intervals(axes: Axes, found: Placed, place: Callable[[float], float]) -> None:
    if spans := [(y, *map(place, each.interval)) for y, each in found if each.interval]:
        axes.hlines(*zip(*spans, strict=True), color=BLUE, linewidth=1.4)


def _marks(axes: Axes, points: Sequence[tuple[float, float]], marker: str) -> None:
    if points:
        size = {"o": 6, "X": 8}.get(marker, 4.5)
        axes.plot(*zip(*points, strict=True), linestyle="", marker=marker, markersize=size, color=BLUE)


def _chart(
    panels: Sequence[str],
    rows: Rows,
    draw: Callable[[Axes, Placed], None],
    worded: Callable[[float | None], str],
    description: str,
    whole: float = WIDTH,
    headroom: float = 0,
) -> Element:
    roomy = len(panels) <= 2 and whole >= WIDTH
    labels = [fitted(label, _LABEL_ROOM if roomy else _NARROW_LABEL_ROOM) for label, _ in rows]
    left = max(text_width(line) for label in labels for line in label) + _GAP + 4
    across = (whole - left) / len(panels)
    headings = [fitted(panel, (across - _GAP) / 1.08, 3) for panel in panels]
    top = (LINE * max(map(len, headings)) if any(panels) else 0) + 10 + headroom
    padding = 9 if len(rows) <= 16 else 3
    edges = [0, *accumulate(LINE * len(label) + padding for label in labels)]
    middles = [(above + below) / 2 for above, below in pairwise(edges)]
    height, width = edges[-1], across - _FIGURE_ROOM - _GAP
    with canvas(top + height + _AXIS_ROOM, whole) as sheet:
        stripes = sheet.axes(0, top, whole, height)
        stripes.set_axis_off()
        stripes.set(xlim=(0, whole), ylim=(height, 0))
        for above, below in list(pairwise(edges))[::2]:
            stripes.axhspan(above, below, color=WASH, linewidth=0)
        for y, label in zip(middles, labels, strict=True):
            sheet.write(4, top + y, label)
        for index, heading in enumerate(headings):
            start = left + across * index
            found = [(y, estimates[index]) for y, (_, estimates) in zip(middles, rows, strict=True)]
            if index:  # A gutter, so that a figure is not read with the next panel.
                stripes.axvspan(start - _GAP + 3, start - 3, color="white", linewidth=0)
            sheet.write(start, top - headroom - 6 - LINE * len(heading) / 2, heading, weight="bold")
            axes = sheet.axes(start, top, width, height)
            axes.set(ylim=(height, 0), yticks=[])
            axes.spines["left"].set_visible(False)
            axes.grid(axis="x")
            draw(axes, found)
            for y, each in found:
                ink = QUIET if each.value is None else INK
                sheet.write(start + across - _GAP, top + y, [worded(each.value)], "right", color=ink, size=10)
        return sheet.svg(description)
