"""What keeps a true theorem from counting as a verdict. Each kind is in `reservations`."""

from dataclasses import dataclass
from typing import ClassVar, Literal

Waiver = Literal["untested", "dependence", "groups"]
"""The names in a `waive` line."""


@dataclass(frozen=True)
class Reservation:
    """It leaves its theorem valid. Only one that has a `waiver` can be waived, and only by that name."""

    kind: ClassVar[str]
    waiver: ClassVar[Waiver | None] = None
