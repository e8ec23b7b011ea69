"""The words for each reservation that only the audit of a model can see. `guards.py` finds them."""

from tndpq.kernel.reservations import Reservation
from tndpq.messages.reservations import Explanation, explained
from tndpq.prose import filled, option

UNKNOWN_VALUES, ONLY_SCORES = "unknown-values", "only-scores"
_WORDS = {
    "tie": (
        "Twins differ by no more than noise, but at a tie that is enough to flip the label.",
        "Leave such inputs out with {where}, or allow for them with {tolerance}.",
    ),
    "not-every-input": (
        "No input tried shows a gap, but nothing is proved: {why}.",
        "With {tolerance} and without {everywhere}, the rows decide.",
    ),
    ONLY_SCORES: (
        "The scores behind the model's answers differ between twins.",
        "Give a table, to see how far its answers do.",
    ),
    "no-table": (
        "No generated input shows a gap, but nothing is proved about the others.",
        "Give a table, whose rows can decide it.",
    ),
    "gives-group-away": (
        "Twins share what gives their group away: {signs}.",
        "Protect {names} too, or audit a function that works that out for each twin. To hold it fixed all "
        "the same, list it in {given}.",
    ),
    UNKNOWN_VALUES: (
        "{sentences} Values that a model does not know can hide how it treats real ones.",
        "Spell and code each column as it was in training, or leave those rows out with {where}.",
    ),
    "treated-as-nonsense": (
        "The model is handed {name}, and treats its values as it treats nonsense: it ignores {name}, or "
        "knows none of them.",
        "If it ignores {name}, leave that out of {inputs}. Otherwise spell the values as in training, and "
        "have the model raise an error for any other.",
    ),
    "untried-values": (
        "No row used has {name} {untried}, and no twin could be given that.",
        "Add such rows, or list the groups to compare in {values}.",
    ),
}
"""The reason and the advice for each kind."""
_FLAGS = {
    name: option(f"--{name}") for name in ("where", "tolerance", "everywhere", "given", "inputs", "values")
}


class _ModelReservation(Reservation):
    kind: str  # type: ignore[misc]
    words: Explanation


explained.register(_ModelReservation, lambda reservation: reservation.words)


def reservation(kind: str, **facts: object) -> Reservation:
    return _ModelReservation(kind, Explanation(*(filled(text, **_FLAGS, **facts) for text in _WORDS[kind])))
