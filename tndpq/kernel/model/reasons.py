"""Why the kernel refuses a step about a model."""

from collections.abc import Sequence
from fractions import Fraction

from tndpq.kernel.context import Names
from tndpq.kernel.refusal import Refusal


class NoModel(Refusal, code="not-ground"): ...


class NoDistribution(Refusal, code="not-ground"): ...


class NoInput(Refusal, code="not-ground"):
    variable: str
    inputs: Names


class NoSuchEntry(Refusal, code="not-ground"):
    variable: str
    spelling: str
    known: Sequence[str]


class NoOrder(Refusal, code="ill-formed"):
    variable: str


class NoInputLeft(Refusal, code="ill-formed"):
    variable: str


class NarrowedAway(Refusal, code="not-ground"):
    variable: str


class OpenInput(Refusal, code="not-ground"):
    variable: str


class NotTheOutput(Refusal, code="not-ground"): ...


class OtherOutput(Refusal, code="mismatch"): ...


class AgainstModel(Refusal, code="refuted"):
    p: Fraction


class NotAllInputs(Refusal, code="mismatch"):
    lacking: Names


class OneGroupLeft(Refusal, code="no-evidence"):
    variable: str


class BadSplit(Refusal, code="mismatch"):
    place: int


class WideBox(Refusal, code="no-evidence"):
    place: int
    bound: Fraction | str
    tolerance: Fraction


class ModelTooLarge(Refusal, code="limit"): ...
