"""Charts as inline SVG."""

import matplotlib.style

from tndpq.report.document import Chart, DotChart, GraphChart
from tndpq.report.drawing import draw
from tndpq.report.html.charts import canvas, dots, lines


def svg(chart: Chart, title: str, width: float, number: int) -> str:
    """Return the markup of the page's chart of this `number`. Only dots can be drawn to another width."""
    if isinstance(chart, GraphChart):
        return draw(chart.graph, chart.protected, chart.target, chart.given, chart.open_path)
    # The user's own Matplotlib settings neither reach the picture nor change.
    with matplotlib.style.context(["default", canvas.STYLE]):
        sheet = dots.dot_chart(chart, width) if isinstance(chart, DotChart) else lines.line_chart(chart)
        return sheet.svg(title, number)
