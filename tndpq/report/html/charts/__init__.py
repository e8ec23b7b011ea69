"""Charts as inline SVG."""

import matplotlib.style

from tndpq.report.charts import Chart, CurveChart, DotChart, GraphChart, TrendChart
from tndpq.report.drawing import draw
from tndpq.report.html.charts import canvas, curves, dots, trend


def svg(chart: Chart, title: str, width: float, number: int) -> str:
    """Return the markup of the page's chart of this `number`. Only dots can be drawn to another width."""
    # The user's own Matplotlib settings neither reach the picture nor change.
    with matplotlib.style.context(["default", canvas.STYLE]):
        match chart:
            case GraphChart(graph, protected, target, given, path):
                return draw(graph, protected=protected, target=target, given=given, open_path=path)
            case DotChart():
                sheet = dots.dot_chart(chart, width)
            case CurveChart():
                sheet = curves.curve_chart(chart)
            case TrendChart():
                sheet = trend.trend_chart(chart)
        return sheet.svg(title, number)
