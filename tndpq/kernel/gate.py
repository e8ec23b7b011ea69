"""The one way from theorems to a verdict. Every command that can pass asks it."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from tndpq.kernel.judgments import Change, FairnessClaim
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.step import Theorem


@dataclass(frozen=True)
class Screening:
    """What became of some undecided questions about whole groups. It is no theorem.

    `room` is the widest gap that the rows allow between the sizeable groups of any one variable.
    """

    room: Fraction
    reservations: tuple[Reservation, ...]


Verdict = Literal["unfair", "undecided", "fair"]
"""The worst first. Of two classifiers, `worse` counts as unfair and `no worse` as fair."""
Shift = Literal["worse", "undecided", "not-worse"]
SHIFTS: dict[Verdict, Shift] = {"unfair": "worse", "undecided": "undecided", "fair": "not-worse"}
Answer = Theorem | Screening | Verdict | None
"""A `Verdict` is one that the gate gave on a part of the questions."""


def is_proved(theorem: Theorem) -> bool:
    """Return whether it holds outright, with no hole or hypothesis."""
    return not (theorem.supposed or theorem.rests("disputed"))


def blocking(reservations: Iterable[Reservation], waived: Set[str]) -> list[Reservation]:
    """Return those that the user has not waived."""
    return [reservation for reservation in reservations if reservation.waiver not in waived]


def gate(answers: Iterable[Answer], waived: Set[str], of_whole: Iterable[Reservation] = ()) -> Verdict:
    """Return the verdict on some questions, from each one's theorem, or None where it has none.

    It is `fair` only if every answer is a proved `fair` or a screening, and nothing blocks it or the whole.
    """
    verdicts = {_verdict(theorem, waived) for theorem in answers}
    if "unfair" in verdicts:
        return "unfair"
    return "fair" if verdicts == {"fair"} and not blocking(of_whole, waived) else "undecided"


def _verdict(theorem: Answer, waived: Set[str]) -> Verdict:
    if isinstance(theorem, str):
        return theorem
    if isinstance(theorem, Screening):
        return "undecided" if blocking(theorem.reservations, waived) else "fair"
    if theorem is None or not is_proved(theorem) or blocking(theorem.reservations, waived):
        return "undecided"
    match theorem.judgment:
        case FairnessClaim(fair=True) | Change(worse=False):
            return "fair"
        case FairnessClaim() | Change():
            return "unfair"
    return "undecided"
