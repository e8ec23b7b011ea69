"""Why the kernel refuses a step about a model."""

from collections.abc import Sequence
from fractions import Fraction

from tndpq.kernel.context import Names
from tndpq.kernel.refusal import Refusal


class NoModel(Refusal, code="not-ground"):
    message = "this needs a model"
    help = 'add a line such as `model "lender.model.json"`'


class NoInput(Refusal, code="not-ground", at="variable"):
    message = "the model has no input `{variable}`"
    variable: str
    inputs: Names


class NoSuchEntry(Refusal, code="not-ground", at="variable"):
    message = "to the model, `{spelling}` is no value of `{variable}`"
    help = "this input takes a number"
    variable: str
    spelling: str
    known: Sequence[str]


class NoOrder(Refusal, code="ill-formed", at="variable"):
    message = "a bound needs two numbers, and `{variable}` is a category or is compared with `missing`"
    help = "name its values with `=`, `!=` or `in (…)`"
    variable: str


class NoInputLeft(Refusal, code="ill-formed", at="variable"):
    message = "`values` and `where` leave no value of `{variable}` that the model takes"
    help = "widen them"
    variable: str


class NarrowedAway(Refusal, code="not-ground", at="variable"):
    message = "this value of `{variable}` is not among the inputs in question"
    help = "the model does not take it, or `values` or `where` leaves it out"
    variable: str


class OpenInput(Refusal, code="not-ground"):
    message = "the model's answer may depend on `{variable}`, which this context leaves open"
    help = "give it one value"
    variable: str


class NotTheOutput(Refusal, code="not-ground"):
    message = "a model speaks only of its output, which the target names"
    help = "declare a `target` that is no input, and ask about that alone"


class OtherOutput(Refusal, code="mismatch"):
    message = (
        "a classifier gives probabilities and a regression gives values, and this model is the other kind"
    )
    help = (
        "for a regression write `σ |~ t = v` and `within ε in value`; for a classifier, `@ p` and `within ε`"
    )


class AgainstModel(Refusal, code="refuted", at="number"):
    message = "the model gives {p} here"
    help = "ask it with `@ ? by ground`"
    p: Fraction


class NotAllInputs(Refusal, code="mismatch"):
    message = "a verdict on a model must be given all its other inputs, and this lacks {lacking}"
    help = "add them after `given`: a model does not say how its inputs are distributed"
    lacking: Names


class OneGroupLeft(Refusal, code="no-evidence", at="variable"):
    message = "`{variable}` is left fewer than two values that the model knows, so no groups are compared"
    help = "widen its `values` or `where`"
    variable: str


class BadSplit(Refusal, code="mismatch", at="rule"):
    message = "the tree of splits does not fit this model, at its entry {place}"
    help = "find the splits again with `by auto`"
    place: int


class WideBox(Refusal, code="no-evidence"):
    message = "these splits do not bound every gap by {tolerance}"
    note = "the box at entry {place} allows a gap of {bound}"
    help = "`by auto` looks for finer splits, or for a witness"
    place: int
    bound: Fraction | str
    tolerance: Fraction


class ModelTooLarge(Refusal, code="limit"):
    message = "this model's trees have more cells than the limit for a proof"
    help = "narrow the inputs with `where`, or fit shallower trees"
