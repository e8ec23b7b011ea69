"""What `remedy` finds. The fields are the keys of `--json`, which docs/api.md describes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from tndpq.auditing.basis import Basis
from tndpq.json_fields import HIDDEN

Shortfall = Literal["more-rows", "out-of-reach", "constant", "reserved"]


@dataclass(frozen=True)
class Cutoff:
    """A group gets the favourable decision where `score favourable_if cutoff`."""

    group: dict[str, str]
    favourable_if: str
    cutoff: float


@dataclass(frozen=True)
class Figure:
    """A measure on the proving rows, of the `original`, the `repaired` one and the best `constant`."""

    original: float | None
    repaired: float | None
    constant: float | None = None


@dataclass(frozen=True)
class CriterionChange:
    """The lowest ratio for `impact_ratio`, and else the widest gap. If it is required, it has a `limit`."""

    name: str
    original: float | None
    repaired: float | None
    limit: float | None = None
    verdict: str | None = None
    judgment: str | None = None
    by: str | None = None
    """The variable in each of whose slices it is required too."""


@dataclass(frozen=True)
class GroupChange:
    """A group's favourable rates, and the shares of it that have `gained` and `lost` that decision."""

    group: dict[str, str]
    n: float
    original: float
    repaired: float
    gained: float
    lost: float
    label: str = field(metadata=HIDDEN)


@dataclass(frozen=True)
class FrontierPoint:
    """One classifier of the path. `measure` is the first requirement's gap or ratio."""

    step: int
    measure: float | None
    accuracy: float | None
    changed: float
    reached: bool
    """Whether both sweeps of every requirement reached it."""


@dataclass(frozen=True)
class Remedy:
    """Unless the verdict is `fair`, the figures are those of the nearest miss, and there is a `shortfall`."""

    verdict: Literal["fair", "undecided"]
    headline: str
    method: str
    out: str | None
    target: str
    favourable: str
    protected: tuple[str, ...]
    fitting_rows: float
    proving_rows: float
    split: bool
    step: int
    shortfall: Shortfall | None
    rows_needed: int | None
    requirements: Sequence[CriterionChange]
    other_criteria: Sequence[CriterionChange]
    accuracy: Figure | None
    auc: Figure | None
    agreement: Figure
    """With the original's decisions. It stands in for accuracy where there is no outcome."""
    groups: Sequence[GroupChange]
    frontier: Sequence[FrontierPoint]
    cutoffs: Sequence[Cutoff]
    added_inputs: Sequence[str]
    every_input: bool
    """Whether twins are proved alike for every input, and not only for the table's rows."""
    caveats: Sequence[str]
    advice: str
    notes: Sequence[str]
    basis: Basis
