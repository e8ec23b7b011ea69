"""A heat map of one rate over two variables. Each cell states its rate, so nothing rests on the shade."""

from matplotlib import colormaps
from matplotlib.patches import Rectangle

from tndpq.numerals import UNDEFINED, amount, percent
from tndpq.report.charts import HeatMap
from tndpq.report.html.charts.canvas import INK, LINE, QUIET, RULE, WIDTH, Canvas, fitted, text_width

_LABEL_ROOM = 170
_WIDEST_CELL = 170
_KEY_STEPS = 5


def heat_map(chart: HeatMap) -> Canvas:
    down, across, cells, fewest = chart.down, chart.across, chart.cells, chart.fewest
    labels = [fitted(label, _LABEL_ROOM) for label in down]
    left = max(text_width(line) for label in labels for line in label) + 14
    wide, high = min(_WIDEST_CELL, (WIDTH - left - 2) / len(across)), 2 * LINE + 6
    headings = [fitted(label, (wide - 4) / 1.08, 3) for label in across]
    top = LINE * max(map(len, headings)) + 8
    bottom = top + high * len(down)
    shaded = [rate.value or 0 for row in cells for rate in row if rate.value is not None and rate.n >= fewest]
    least, most = min(shaded, default=0), max(shaded, default=0)
    # A narrow spread must not look like a wide one.
    spread = max(most - least, most / 2) or 1
    least = most - spread if most else 0

    sheet = Canvas(bottom + 40)
    axes = sheet.axes(0, 0, WIDTH, sheet.height)
    axes.set(xlim=(0, WIDTH), ylim=(sheet.height, 0))
    axes.set_axis_off()

    def box(x: float, y: float, size: tuple[float, float], lines: list[str], value: float | None) -> None:
        if value is None:
            patch = Rectangle((x + 1, y + 1), size[0] - 2, size[1] - 2, fill=False, color=RULE, ls="--")
            ink = QUIET
        else:
            depth = 0.08 + 0.85 * (value - least) / spread
            patch = Rectangle((x, y), *size, facecolor=colormaps["Blues"](depth), edgecolor="white")
            ink = "white" if depth > 0.68 else INK
        axes.add_patch(patch)
        sheet.write(x + size[0] / 2, y + size[1] / 2, lines, "center", color=ink, size=10)

    for column, heading in enumerate(headings):
        middle = top - 4 - LINE * len(heading) / 2
        sheet.write(left + wide * (column + 0.5), middle, heading, "center", weight="bold")
    for row, label in enumerate(labels):
        sheet.write(4, top + high * (row + 0.5), label)
        for column, rate in enumerate(cells[row]):
            lines = [UNDEFINED] if rate.value is None else [percent(rate.value), f"of {amount(rate.n)}"]
            lines = [fitted(line, wide + 6, 1)[0] for line in lines]
            value = rate.value if rate.n >= fewest else None
            box(left + wide * column, top + high * row, (wide, high), lines, value)
    steps = [least + spread * step / (_KEY_STEPS - 1) for step in range(_KEY_STEPS)] if most else []
    sheet.write(left - 10, bottom + 23, ["Key"] if steps else [], "right", color=QUIET, size=10)
    for index, value in enumerate(steps):
        box(left + 52 * index, bottom + 14, (52, 18), [percent(value)], value)
    return sheet
