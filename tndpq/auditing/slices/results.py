"""What every slice has, in `verify` and in `metrics`. The fields are keys of `slices[]`."""

from dataclasses import dataclass, field

from tndpq.auditing.rates import GroupRate, group_rate_keys
from tndpq.json_fields import HIDDEN

_IN_A_SLICE = group_rate_keys("group label missing k n rate low high ratio")


@dataclass(frozen=True)
class SliceRates:
    """Each group's rate `of` an event, over all its rows in a slice. `ratio` is that of the `ends`."""

    protected: tuple[str, ...]
    of: str
    groups: list[GroupRate] = field(metadata=_IN_A_SLICE)
    ratio: float | None
    ratio_interval: tuple[float, float] | None = field(metadata=HIDDEN)
    ends: tuple[GroupRate, GroupRate] | None = field(metadata=_IN_A_SLICE)
    """The two known groups that lie most clearly apart, so that a tiny one does not lead by noise."""


@dataclass(frozen=True, kw_only=True)
class SliceVerdict:
    """The worst verdict in one slice. `place` is its number in a sequence, if the slices form one."""

    slice: str
    verdict: str
    missing: bool
    place: int | None
    rows: float
    summary: str
    lacks: list[str]
    ratio: float | None
    rates: list[SliceRates]
    speaking: SliceRates = field(metadata=HIDDEN)
    """Those of the `rates` that the `summary` and the `ratio` are about."""

    @property
    def label(self) -> str:
        return "(empty)" if self.missing else self.slice

    @property
    def bad(self) -> bool:
        return self.verdict in ("unfair", "fails")
