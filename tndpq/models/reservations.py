"""The reservations that only the audit of a model can see, each with its words."""

from collections.abc import Sequence
from dataclasses import dataclass

from tndpq.kernel.reservations import Reservation
from tndpq.messages.reservations import Explanation, explained
from tndpq.models.preparation.giveaways import Giveaway, Sign
from tndpq.prose import Prose, joined, prose, quoted
from tndpq.syntax import printer
from tndpq.text import listing, name_listing

UNKNOWN_VALUES = "unknown-values"
_WHERE, _TOLERANCE = Prose("--where", "a filter"), Prose("--tolerance", "a tolerance")
_SIGNS: dict[Sign, str] = {
    "function": "{input} follows from {protected}, in whole or in part",
    "determines": "{protected} can be worked out from {input}",
    "one group": "{input} has common values that give {protected} away",
    "together": "{protected} can be worked out from {input} with {others}",
    "product": "{input} is a product of {protected} and {others}",
    "free text": "{input} is free text, which may give {protected} away",
    "name": "{input} is named like a code of {protected}, which the rows do not confirm",
    "sibling": "{input} and {protected} seem to code one variable",
}
_SHOWN = 4


@dataclass(frozen=True)
class ModelReservation(Reservation):
    """No kernel rule reads one, and none can be waived, so it needs no more than its kind and its words."""

    kind: str  # type: ignore[misc]
    reason: str
    advice: str


@explained.register
def _explained(reservation: ModelReservation) -> Explanation:
    return Explanation(reservation.reason, reservation.advice)


LABEL_AT_TIE = ModelReservation(
    "tie",
    "Twins differ by no more than noise, but at a tie that is enough to flip the label.",
    prose("Leave such inputs out with ", _WHERE, ", or allow for them with ", _TOLERANCE, "."),
)
NOT_EVERY_INPUT = ModelReservation(
    "not-every-input",
    "No input tried shows a gap, but of an opaque model nothing is proved.",
    Prose("Leave out --everywhere.", "Ask only about the inputs that can be tried."),
)
ONLY_SCORES_DIFFER = ModelReservation(
    "only-scores",
    "The scores behind the model's answers differ between twins.",
    "Give a table, to see how far its answers do.",
)


def scores_may_differ(slight: float | None) -> Reservation:
    """`slight` bounds the gap between the raw scores, if that is within noise."""
    reason = "No input tried shows a gap, but the scores behind the model's answers may differ between twins."
    if slight is not None:
        reason += f" They differ by at most {slight:.2g}, perhaps by rounding in training."
    flags = Prose("--tolerance and no --everywhere", "a tolerance that is not for every input")
    advice = prose("Only equal scores prove equal answers; with ", flags, ", the rows decide.")
    return ModelReservation(NOT_EVERY_INPUT.kind, reason, advice)


def group_given_away(giveaways: Sequence[Giveaway]) -> Reservation:
    """Inputs that twins share give the group away, so a twin is no real member of another group."""
    signs: list[str] = [*map(_sign, giveaways[:_SHOWN])]
    signs += [f"and there are {len(giveaways) - _SHOWN} more such signs"] if giveaways[_SHOWN:] else []
    inputs = list(dict.fromkeys(giveaway.input for giveaway in giveaways))
    it = "them" if inputs[1:] else "it"
    advice = prose(
        "Protect ",
        name_listing(inputs, len(inputs)),
        f" too, or audit a function that works {it} out for each twin. To hold {it} fixed all the same, ",
        Prose(f"list {it} in --given.", f"list {it} among the variables held equal."),
    )
    reason = prose("Twins share what gives their group away: ", joined(signs, "; "), ".")
    return ModelReservation("gives-group-away", reason, advice)


def _sign(giveaway: Giveaway) -> Prose:
    words = _SIGNS[giveaway.sign].format
    name, others = quoted(giveaway.input), Prose(name_listing(giveaway.others, _SHOWN))
    return Prose(
        words(input=name, protected=giveaway.protected, others=others),
        words(input=name.lay, protected=giveaway.protected, others=others.lay),
    )


def unknown_values(sentences: Sequence[str]) -> Reservation:
    """The table has values that the model may not know. There is a sentence for each input."""
    return ModelReservation(
        UNKNOWN_VALUES,
        joined([*sentences, "Values that a model does not know can hide how it treats real ones."]),
        prose("Spell and code each column as it was in training, or leave those rows out with ", _WHERE, "."),
    )


def treated_as_nonsense(name: str) -> Reservation:
    return ModelReservation(
        "treated-as-nonsense",
        f"The model is handed {name}, and treats its values as it treats nonsense: it ignores {name}, "
        "or knows none of them.",
        prose(
            f"If it ignores {name}, list its ",
            Prose("--inputs", "inputs"),
            " without it. Otherwise spell the values as in training, and have the model raise an error for "
            "any other.",
        ),
    )


def untried_values(name: str, values: Sequence[str]) -> Reservation:
    """Values of a protected variable that are declared, or known to the model, and that no twin took."""
    return _untried(name, f"No row used has {name} {listing(values, 6)}, and no twin could be given that.")


def untried_reference(name: str, dummies: Sequence[str]) -> Reservation:
    """No row has all these dummies at 0, as a reference level would, and the model sets that apart."""
    meaning = f", which may stand for a value of {name} that no row has."
    return _untried(
        name, prose("The model answers otherwise with 0 in ", name_listing(dummies, _SHOWN), meaning)
    )


def _untried(name: str, reason: str) -> Reservation:
    flag = Prose(f" in --values '{printer.name(name)} = …'", "")
    return ModelReservation(
        "untried-values", reason, prose("Add such rows, or list the groups to compare", flag, ".")
    )
