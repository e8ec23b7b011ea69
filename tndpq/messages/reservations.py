"""Reservations as the results give them: why each stands in the way of a verdict, and the way forward."""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import singledispatch
from itertools import chain, compress
from typing import NamedTuple

from tndpq.errors import TndpqError
from tndpq.kernel.gate import blocking
from tndpq.kernel.reservations import Reservation, Waiver
from tndpq.prose import Prose, joined, option, prose

WAIVING_FLAGS: dict[Waiver, str] = {
    "untested": "--allow-untested",
    "dependence": "--independent",
    "groups": "--twins-only",
}


def waivers(
    allow_untested: bool = False, independent: bool = False, twins_only: bool = False
) -> frozenset[Waiver]:
    """Return what these keywords waive."""
    given = {"allow_untested": allow_untested, "independent": independent, "twins_only": twins_only}
    for keyword, value in given.items():
        if not isinstance(value, bool):  # The text "no" must not waive anything.
            raise TndpqError("usage", f"`{keyword}` is True or False, not {value!r}")
    return frozenset(compress(WAIVING_FLAGS, given.values()))


class Explanation(NamedTuple):
    """A reservation in words. Each part is one whole sentence or more."""

    reason: str
    advice: str


@dataclass(frozen=True)
class ReservationReport:
    """A reservation as the results give it. `waiver` is the flag that waives it, if one does."""

    kind: str
    reason: str
    advice: str
    waiver: str | None
    waived: bool

    def sentence(self) -> Prose:
        """Return its words in a headline."""
        if self.waiver and self.waived:
            return prose("Waived by ", option(self.waiver), ": ", self.reason)
        return joined([self.reason, self.advice])

    def remark(self) -> str:
        """Return its words in a line about a proof, whose step is valid all the same."""
        return f"{f'waived ({self.waiver})' if self.waived else 'reservation'}: {self.reason}"


def reports(reservations: Iterable[Reservation], waived: Set[str]) -> list[ReservationReport]:
    """Return a report for each of these that reads differently."""
    worded = (
        ReservationReport(
            reservation.kind,
            *explained(reservation),
            reservation.waiver and WAIVING_FLAGS[reservation.waiver],
            reservation.waiver in waived,
        )
        for reservation in reservations
    )
    return list(dict.fromkeys(worded))


def blocked_by(blocks: Iterable[ReservationReport]) -> str:
    """Return what stands beside a finding, where a report gives the reservations themselves elsewhere."""
    kinds = ", ".join(dict.fromkeys(report.kind for report in blocks))
    return f"a doubt leaves it without a verdict ({kinds})"


def reservation_caveats(of_findings: Iterable[Iterable[ReservationReport]]) -> list[str]:
    """Return a headline's words for these reservations: the first of each kind, and what was waived."""
    first: dict[tuple[str, bool], ReservationReport] = {}
    for report in chain.from_iterable(of_findings):
        first.setdefault((report.kind, report.waived), report)
    return [report.sentence() for report in first.values()]


def require_independent(warnings: Iterable[Reservation], waived: Set[str]) -> None:
    """Refuse dependent rows, for a command that has estimates or tests to give and no `undecided`."""
    for reservation in blocking(warnings, waived):
        raise TndpqError("unit", *explained(reservation))


@singledispatch
def explained(reservation: Reservation) -> Explanation:
    """Return its words. A package that has reservations of its own registers their words beside them."""
    from tndpq.messages.reservation_words import words

    return Explanation(*words(reservation))
