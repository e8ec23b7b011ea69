"""Why a true theorem about a model's twins may not count as a verdict, and the words for each reason."""

from dataclasses import dataclass

from tndpq.kernel.reservations import Reservation
from tndpq.messages.reservations import Explanation, explained
from tndpq.models.preparation.giveaways import Giveaway, Sign
from tndpq.syntax import printer
from tndpq.text import listing, name_listing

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
class GroupGivenAway(Reservation):
    """Inputs that twins share give the group away, so a twin is no real member of another group."""

    kind = "gives-group-away"
    giveaways: tuple[Giveaway, ...]


@dataclass(frozen=True)
class UnknownValues(Reservation):
    """The table has values that the model may not know. There is a sentence for each input."""

    kind = "unknown-values"
    sentences: tuple[str, ...]


@dataclass(frozen=True)
class TreatedAsNonsense(Reservation):
    """The model may read this protected variable, and answers for its values as for a made-up one."""

    kind = "treated-as-nonsense"
    variable: str


@dataclass(frozen=True)
class UntriedValues(Reservation):
    """Values of a protected variable that are declared, or known to the model, and that no twin took."""

    kind = "untried-values"
    variable: str
    values: tuple[str, ...]


@dataclass(frozen=True)
class UntriedReference(Reservation):
    """No row has all these dummies at 0, as a reference level would, and the model sets that apart."""

    kind = "untried-values"
    variable: str
    dummies: tuple[str, ...]


@dataclass(frozen=True)
class LabelAtTie(Reservation):
    """A gap that passes for noise flips a label."""

    kind = "tie"


@dataclass(frozen=True)
class NotEveryInput(Reservation):
    """Every input was asked about, and an opaque model was only tried on some."""

    kind = "not-every-input"


@dataclass(frozen=True)
class ScoresMayDiffer(Reservation):
    """No answer tried differs, but the raw scores may. `slight` bounds their gap, if that is within noise."""

    kind = "not-every-input"
    slight: float | None


@dataclass(frozen=True)
class OnlyScoresDiffer(Reservation):
    """An `unfair` is of the raw scores, and no pair of twins shows it in the answers."""

    kind = "only-scores"


@explained.register
def _given_away(found: GroupGivenAway) -> Explanation:
    said = [
        _SIGNS[each.sign].format(
            input=f"`{each.input}`", protected=each.protected, others=name_listing(each.others, _SHOWN)
        )
        for each in found.giveaways
    ]
    if len(said) > _SHOWN:
        said[_SHOWN:] = [f"and there are {len(said) - _SHOWN} more such signs"]
    inputs = list(dict.fromkeys(each.input for each in found.giveaways))
    it = "them" if inputs[1:] else "it"
    return Explanation(
        f"Twins share what gives their group away: {'; '.join(said)}.",
        f"Protect {name_listing(inputs, len(inputs))} too, or audit a function that works {it} out for "
        f"each twin. To hold {it} fixed all the same, list {it} in --given.",
    )


@explained.register
def _unknown_values(found: UnknownValues) -> Explanation:
    return Explanation(
        " ".join([*found.sentences, "Values that a model does not know can hide how it treats real ones."]),
        "Spell and code each column as it was in training, or leave those rows out with --where.",
    )


@explained.register
def _treated_as_nonsense(found: TreatedAsNonsense) -> Explanation:
    name = found.variable
    return Explanation(
        f"The model is handed {name}, and treats its values as it treats nonsense: it ignores {name}, "
        "or knows none of them.",
        f"If it ignores {name}, list its --inputs without it. Otherwise spell the values as in "
        "training, and have the model raise an error for any other.",
    )


@explained.register
def _untried_values(found: UntriedValues) -> Explanation:
    return Explanation(
        f"No row used has {found.variable} {listing(found.values, 6)}, and no twin could be given that.",
        f"Add such rows, or list the groups to compare in --values '{printer.name(found.variable)} = …'.",
    )


@explained.register
def _untried_reference(found: UntriedReference) -> Explanation:
    return Explanation(
        f"The model answers otherwise with 0 in {name_listing(found.dummies, _SHOWN)}, which may stand for "
        f"a value of {found.variable} that no row has.",
        f"Add such rows, or list the groups to compare in --values '{printer.name(found.variable)} = …'.",
    )


@explained.register
def _label_at_tie(found: LabelAtTie) -> Explanation:
    return Explanation(
        "Twins differ by no more than noise, but at a tie that is enough to flip the label.",
        "Leave such inputs out with --where, or allow for them with --tolerance.",
    )


@explained.register
def _not_every_input(found: NotEveryInput) -> Explanation:
    return Explanation(
        "No input tried shows a gap, but of an opaque model nothing is proved.", "Leave out --everywhere."
    )


@explained.register
def _scores_may_differ(found: ScoresMayDiffer) -> Explanation:
    reason = "No input tried shows a gap, but the scores behind the model's answers may differ between twins."
    if found.slight is not None:
        reason += f" They differ by at most {found.slight:.2g}, perhaps by rounding in training."
    return Explanation(
        reason,
        "Only equal scores prove equal answers; with --tolerance and no --everywhere, the rows decide.",
    )


@explained.register
def _only_scores_differ(found: OnlyScoresDiffer) -> Explanation:
    return Explanation(
        "The scores behind the model's answers differ between twins.",
        "Give a table, to see how far its answers do.",
    )
