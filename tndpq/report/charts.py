"""What each kind of chart shows. Only a page draws them, with `html.charts`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tndpq.auditing.estimates import Estimate
from tndpq.graphs.paths import Trail
from tndpq.kernel.graph import Graph

TREND_LINES = 6
"""The most lines that a trend can tell apart."""


@dataclass(frozen=True)
class DotChart:
    """A row for each label, with an estimate in each panel. `points` are differences between rates."""

    scale: Literal["rates", "points", "ratios"]
    rows: Sequence[tuple[str, Sequence[Estimate]]]
    panels: Sequence[str] = ("",)


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    interval: tuple[float, float] | None = None
    marked: bool = True
    name: str = ""


@dataclass(frozen=True)
class Curve:
    label: str
    points: Sequence[Point]


@dataclass(frozen=True)
class CurveChart:
    """A panel for each curve, beside the `reference`. `up` is a rate, and with no `span` so is `across`."""

    curves: Sequence[Curve]
    reference: Curve | None
    across: str
    up: str
    span: tuple[float, float] | None = None
    diagonal: bool = False


@dataclass(frozen=True)
class TrendChart:
    """Slices in sequence, with an entry for each label in each sequence. A `bad` slice stands out."""

    labels: Sequence[str]
    lines: Mapping[str, Sequence[float | None]]
    ratios: Sequence[Estimate]
    bad: Sequence[bool]


@dataclass(frozen=True)
class GraphChart:
    """A causal graph, with its nodes' roles and an open path to mark."""

    graph: Graph
    protected: Sequence[str]
    target: str
    given: Sequence[str] = ()
    open_path: Trail | None = None


Chart = DotChart | CurveChart | TrendChart | GraphChart
