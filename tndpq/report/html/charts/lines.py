"""Charts with a line for each group: calibration, ROC curves, and trends over slices."""

from math import ceil, nan

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from tndpq.numerals import significant
from tndpq.report.document import LineChart
from tndpq.report.html.charts import canvas
from tndpq.report.html.charts.canvas import Canvas, fitted, text_width

# From Okabe and Ito's palette; line and mark differ too.
_STYLES = (
    (canvas.BLUE, "o-"),
    (canvas.ORANGE, "s--"),
    ("#007a5a", "^-."),
    ("#a8508a", "D:"),
    (canvas.INK, "v-"),
    ("#8a6d00", "P--"),
)
_LEFT, _ACROSS, _ABOVE, _BELOW = 56, 670, 44, 46


def line_chart(chart: LineChart) -> Canvas:
    high = 150 if chart.slices else 320
    sheet = Canvas(_ABOVE + high + _BELOW)
    axes = sheet.axes(_LEFT, _ABOVE, _ACROSS, high)
    for (name, points), (colour, style) in zip(chart.lines.items(), _STYLES, strict=False):
        label = sheet.stand_in(fitted(name, _ACROSS / 4, 1)[0])
        across, up = [x for x, _ in points], [nan if rate.value is None else rate.value for _, rate in points]
        size = 9 if len(points) == 1 and not chart.from_zero else 4.5 if len(points) <= 60 else 2
        axes.plot(across, up, style, color=colour, markersize=size, label=label)
        if spans := [(x, *estimate.interval) for x, estimate in points if estimate.interval]:
            places, lows, highs = zip(*spans, strict=True)
            axes.vlines(places, lows, [min(1, end) for end in highs], color=colour, linewidth=0.9, alpha=0.7)
    # Matplotlib measures only stand-ins, so the columns are spread out, and the last is left some room.
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1, 0.8, 0), ncols=3, mode="expand", frameon=False)
    axes.set_xlabel(sheet.stand_in(fitted(chart.across, _ACROSS, 1)[0]), size=10)
    axes.set_ylabel(chart.up, size=10)
    axes.grid()
    if chart.diagonal:
        axes.plot([0, 1], [0, 1], color=canvas.QUIET, linewidth=0.8, linestyle=":")
    if chart.of_ratios:
        axes.axhline(canvas.FOUR_FIFTHS, color=canvas.ORANGE, linewidth=1, linestyle="--")
        axes.set_yticks([0, 0.5, canvas.FOUR_FIFTHS, 1], ["0", "0.5", "0.8", "1"])
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{significant(100 * share, 6)}%"))
    axes.set_ylim(0 if chart.from_zero else None, min(1, axes.get_ylim()[1]))
    if chart.slices:
        _name_slices(sheet, axes, chart)
    return sheet


def _name_slices(sheet: Canvas, axes: Axes, chart: LineChart) -> None:
    """Name the slices, and shade the bad. Where not every name fits, the first bad slice keeps its own."""
    names = [fitted(label, 80, 1)[0] for label, _ in chart.slices]
    bad = [at for at, (_, shaded) in enumerate(chart.slices) if shaded]
    step = ceil(len(names) * (max(map(text_width, names)) + 4) / _ACROSS)
    places = range(bad[0] % step if bad else 0, len(names), step)
    axes.set_xticks(list(places), [sheet.stand_in(names[at]) for at in places])
    axes.set_xlim(-0.5, len(names) - 0.5)
    for at in bad:
        axes.axvspan(at - 0.5, at + 0.5, color="#fdeee2", linewidth=0, zorder=0)
