"""What `causes` finds. The fields are the keys of `--json`, which docs/api.md describes."""

from dataclasses import dataclass, field

from tndpq.auditing.basis import Basis
from tndpq.json_fields import HIDDEN
from tndpq.kernel.graph import Graph
from tndpq.observational.causes.routes import Routes
from tndpq.stats.mediation import Span

PARTS = ("direct", "indirect", "spurious")
ENOUGH_OVERLAP = 0.95


@dataclass(frozen=True)
class GapParts:
    """One group's rate minus the baseline's. Parts that the graph does not fix are None.

    `rates` has A0 to A3, and `overlap` is the share of the baseline's rows that have a counterpart.
    """

    protected: str
    group: str
    baseline: str
    rows: float
    baseline_rows: float
    rate: float
    baseline_rate: float
    total: Span
    direct: Span | None = None
    indirect: Span | None = None
    spurious: Span | None = None
    rates: dict[str, Span] | None = None
    overlap: float | None = None
    caveats: list[str] = field(default_factory=list)

    @property
    def parts(self) -> dict[str, Span]:
        return {name: span for name in PARTS if (span := getattr(self, name))}

    def sharp(self, name: str) -> bool:
        """Whether one number may stand for the total or a part, and not only a range."""
        span = getattr(self, name)
        return name == "total" or (self.overlap or 0) >= ENOUGH_OVERLAP or span.low == span.high


@dataclass(frozen=True)
class Causes:
    """`event` is what the rates are of."""

    target: str
    event: str
    protected: tuple[str, ...]
    rows: float
    identified: bool
    headline: str
    routes: list[Routes]
    parts: list[GapParts]
    notes: list[str]
    basis: Basis
    graph: Graph = field(metadata=HIDDEN)
    leading: GapParts | None = field(metadata=HIDDEN)
    """The gap that the headline speaks of."""
