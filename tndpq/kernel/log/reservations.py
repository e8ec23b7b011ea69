"""What keeps a theorem about a log from counting as a verdict. None of it can be waived."""

from fractions import Fraction

from tndpq.kernel.reservations import Reservation


class LogReservation(Reservation):
    """One that only a log has."""


class RepeatedResponse(LogReservation):
    """Two answers have one id, so a cache may have replayed one."""

    kind = "cached"
    id: str


class ModelChanged(LogReservation):
    kind = "model-changed"
    before: str
    after: str


class TruncatedRequest(LogReservation):
    """The service read only a part of some request, which may have lacked the twins' difference."""

    kind = "truncated"


class UnswappedWords(LogReservation):
    """So many people's twins keep a word that tells their own group, that it could hide a gap."""

    kind = "unswapped"
    share: Fraction


class ConstantAnswers(LogReservation):
    kind = "vacuous"
    outcome: str


class UnreadAnswers(LogReservation):
    """Answers that match no one outcome are most of them, or could hide a gap beyond the tolerance."""

    kind = "unread"
    share: Fraction
    example: str
