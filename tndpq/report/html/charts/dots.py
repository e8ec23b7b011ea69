"""Charts with a row for each group and a panel for each measure: rates, gaps, and ratios on a log scale."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from math import ceil, log2

from matplotlib.axes import Axes

from tndpq.auditing.estimates import Estimate
from tndpq.numerals import percent, signed_points, significant, times
from tndpq.report.document import DotChart
from tndpq.report.html.charts import canvas
from tndpq.report.html.charts.canvas import INK, LINE, ORANGE, WIDTH, Canvas, fitted, text_width

Placed = Sequence[tuple[float, Estimate]]
"""One panel's estimates, each with the height of its row."""
_LABEL_ROOM, _NARROW_LABEL_ROOM = 270, 160
_FIGURE_ROOM, _AXIS_ROOM, _GAP = 46, 26, 20
_ZERO = 1.3
"""Where a ratio of 0 is drawn, as a multiple of the log scale's reach."""
_WORDS: dict[str, Callable[[float | None], str]] = {
    "rates": percent,
    "points": lambda gap: "range" if gap is None else signed_points(gap),
    "ratios": times,
    "parts": lambda share: f"{round(100 * (share or 0))}%",
}


def dot_chart(chart: DotChart, whole: float) -> Canvas:
    """Return the chart, on a canvas that is `whole` points wide."""
    rows, panels = chart.rows, chart.panels
    every = [estimate for _, estimates in rows for estimate in estimates]
    roomy, headroom = len(panels) <= 2 and whole >= WIDTH, 10 if chart.scale == "ratios" else 0
    labels = [fitted(label, _LABEL_ROOM if roomy else _NARROW_LABEL_ROOM) for label, _ in rows]
    left = max(text_width(line) for label in labels for line in label) + _GAP + 4
    across = (whole - left) / len(panels)
    headings = [fitted(panel, (across - _GAP) / 1.08, 3) for panel in panels]
    top = (LINE * max(map(len, headings)) if any(panels) else 0) + 10 + headroom
    padding = 9 if len(rows) <= 16 else 3
    edges = [0, *accumulate(LINE * len(label) + padding for label in labels)]
    middles = [(above + below) / 2 for above, below in pairwise(edges)]
    height, width = edges[-1], across - _FIGURE_ROOM - _GAP

    sheet = Canvas(top + height + _AXIS_ROOM, whole)
    for above, below in list(pairwise(edges))[::2]:
        sheet.shade(0, top + above, whole, below - above, canvas.WASH)
    for y, label in zip(middles, labels, strict=True):
        sheet.write(4, top + y, label)
    for index, heading in enumerate(headings):
        start = left + across * index
        placed = [(y, estimates[index]) for y, (_, estimates) in zip(middles, rows, strict=True)]
        if index:  # A gutter, so that a figure is not read with the next panel.
            sheet.shade(start - _GAP + 3, top, _GAP - 6, height, "#ffffff")
        sheet.write(start, top - headroom - 6 - LINE * len(heading) / 2, heading, bold=True)
        axes = sheet.axes(start, top, width, height)
        axes.set(ylim=(height, 0), yticks=[])
        axes.spines["left"].set_visible(False)
        axes.grid(axis="x")
        draw = {"rates": _rates, "points": _points, "ratios": _ratios, "parts": _parts}[chart.scale]
        draw(axes, placed, every, roomy)
        for y, estimate in placed:
            figure, ink = _WORDS[chart.scale](estimate.value), canvas.QUIET if estimate.value is None else INK
            sheet.write(start + across - _GAP, top + y, [figure], "end", ink, size=10)
    return sheet


def _reach(every: Sequence[Estimate], round_numbers: Sequence[float]) -> float:
    """Return the first round number that leaves room for every estimate, or else 1."""
    widest = max(abs(end) for estimate in every for end in estimate.interval or [estimate.value or 0])
    return next((number for number in round_numbers if 0 < widest <= number), 1)


def _rates(axes: Axes, placed: Placed, every: Sequence[Estimate], roomy: bool) -> None:
    top, parts = _reach(every, (0.001, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)), 5 if roomy else 2
    ticks = [top * part / parts for part in range(parts + 1)]
    axes.set_xticks(ticks, [f"{significant(100 * tick, 6)}%" for tick in ticks])
    axes.set_xlim(0, top)
    _dots(axes, placed)


def _points(axes: Axes, placed: Placed, every: Sequence[Estimate], roomy: bool) -> None:
    reach = _reach(every, (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5))
    axes.set_xticks([-reach, 0, reach], [significant(100 * tick) for tick in (-reach, 0, reach)])
    axes.set_xlim(-reach, reach)
    axes.axvline(0, color=INK, linewidth=1)
    _dots(axes, placed)


def _parts(axes: Axes, placed: Placed, every: Sequence[Estimate], roomy: bool) -> None:
    shares = [estimate.value or 0 for _, estimate in placed]
    low, high = min([0, *shares]), max([1, *shares])
    axes.set_xticks([0, 1], ["0", "100%"])
    axes.set_xlim(low, high)
    axes.axvline(0, color=INK, linewidth=1)
    colours = [canvas.BLUE if share > 0 else ORANGE for share in shares]
    axes.barh([y for y, _ in placed], shares, 0.8 * LINE, color=colours)


def _ratios(axes: Axes, placed: Placed, every: Sequence[Estimate], roomy: bool) -> None:
    """Draw on a log scale. A ratio of 0 has a place of its own, left of the scale."""
    reach = max([1, *(ceil(abs(log2(ratio.value)) + 0.02) for ratio in every if ratio.value)])
    zero = -reach * _ZERO - (0 if roomy else reach * 0.3)

    def place(ratio: float) -> float:
        """An interval that leaves the scale stops at its edge, where an arrowhead says so."""
        return -reach if ratio <= 0 else max(-reach, min(reach, log2(ratio)))

    ticks: dict[float, str] = {zero: "0"} if any(ratio.value == 0 for ratio in every) else {}
    for power in range(-reach, reach + 1, 1 if roomy and reach <= 3 else reach):
        ticks[power] = f"{significant(2**power, 5)}×" if power >= 0 else f"1/{significant(2**-power, 5)}"
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xlim(min(ticks), reach)
    axes.spines["bottom"].set_bounds(-reach, reach)
    axes.axvline(0, color=INK, linewidth=1)
    axes.axvline(log2(canvas.FOUR_FIFTHS), color=ORANGE, linewidth=1, linestyle="--")
    axes.text(log2(canvas.FOUR_FIFTHS), -2, "0.8", color=ORANGE, size=9, ha="right")
    _intervals(axes, placed, place)
    spans = [(y, *ratio.interval) for y, ratio in placed if ratio.interval]
    _marks(axes, [(-reach, y) for y, low, high in spans if low < 2**-reach < high], "<", 4.5)
    _marks(axes, [(reach, y) for y, _, high in spans if high > 2**reach], ">", 4.5)
    _marks(axes, [(place(ratio.value), y) for y, ratio in placed if ratio.value], "o", 6)
    _marks(axes, [(zero, y) for y, ratio in placed if ratio.value == 0], "X", 8)


def _dots(axes: Axes, placed: Placed) -> None:
    _intervals(axes, placed, float)
    _marks(axes, [(estimate.value, y) for y, estimate in placed if estimate.value is not None], "o", 6)


def _marks(axes: Axes, points: Sequence[tuple[float, float]], marker: str, size: float) -> None:
    if points:
        axes.plot(*zip(*points, strict=True), linestyle="", marker=marker, markersize=size, color=canvas.BLUE)


def _intervals(axes: Axes, placed: Placed, place: Callable[[float], float]) -> None:
    if spans := [(y, *map(place, estimate.interval)) for y, estimate in placed if estimate.interval]:
        axes.hlines(*zip(*spans, strict=True), color=canvas.BLUE, linewidth=1.4)
