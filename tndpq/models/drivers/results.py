"""A gap and its drivers. They describe one model on these rows, and are no theorem."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tndpq.auditing.labels import Labels

NOTABLE = 0.02
"""A driver with a smaller share, either way, gets no AUC and no line of its own."""
Unit = Literal["probability", "decision", "number"]


@dataclass(frozen=True)
class Driver:
    """Inputs that stand in for each other, the largest part first. Their `share` is `part` over the gap.

    A negative one narrows the gap. `auc` says how well they tell the two groups apart. It is None if they
    are `protected` themselves, or are not among the largest drivers.
    """

    inputs: tuple[str, ...]
    share: float
    part: float
    parts: dict[str, float]
    protected: bool
    auc: float | None


@dataclass(frozen=True)
class GroupMean:
    group: Labels
    label: str
    n: float
    mean: float


@dataclass(frozen=True)
class Gap:
    """The `higher` group's mean `of` a score, less the `lower`'s. Within chance, it has no `drivers`.

    `auc` says how well all the inputs but the protected ones tell the two groups apart, and `auc_of_rest`
    how well they still do without the first driver.
    """

    protected: tuple[str, ...]
    of: str
    unit: Unit
    higher: GroupMean
    lower: GroupMean
    gap: float
    auc: float | None
    auc_of_rest: float | None
    drivers: Sequence[Driver]
