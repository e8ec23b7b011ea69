"""What the search gives back. Only the kernel can make a theorem of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from tndpq.kernel.model.plain import Point
from tndpq.kernel.step import Splits


@dataclass(frozen=True)
class WorstPair:
    """Two whole inputs that differ only in what is protected. Each number in them is a finite decimal."""

    higher: Point
    lower: Point
    scores: tuple[Fraction, Fraction]
    outputs: tuple[Fraction, Fraction]
    """The higher's rounded down, and the lower's up, where they are irrational."""

    @property
    def points(self) -> tuple[Point, Point]:
        return self.higher, self.lower

    @property
    def gap(self) -> Fraction:
        return max(self.outputs[0] - self.outputs[1], Fraction(0))


@dataclass(frozen=True)
class GapBounds:
    """The widest gap in the output lies from `low` to `high`, and that in the score between its own two.

    A `high` of None is no bound. `splits` prove `high`, and are None if the model is too large for a proof.
    `pairs` are the widest that were found, the widest first. `boxes` counts the splits made, and `finished`
    says that the effort did not run out.
    """

    high: Fraction | None
    score_low: Fraction
    score_high: Fraction | None
    pairs: Sequence[WorstPair]
    splits: Splits | None = field(repr=False)
    boxes: int
    finished: bool
    unbounded: Sequence[str] = ()
    """The inputs of a network that need a range before there can be a bound."""

    @property
    def witness(self) -> WorstPair | None:
        return self.pairs[0] if self.pairs else None

    @property
    def low(self) -> Fraction:
        return self.pairs[0].gap if self.pairs else Fraction(0)

    def within(self, tolerance: Fraction) -> bool:
        return self.high is not None and self.high <= tolerance
