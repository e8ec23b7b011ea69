"""What the search gives back. Only the kernel can make a theorem of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from statistics import mean

from tndpq.kernel.model.link import output
from tndpq.kernel.model.plain import PlainModel, Point
from tndpq.kernel.step import Splits

MOST_PAIRS = 12


@dataclass(frozen=True)
class WorstPair:
    """Two whole inputs that differ only in what is protected. Each number in them is a finite decimal."""

    higher: Point
    lower: Point
    scores: tuple[Fraction, Fraction]
    outputs: tuple[Fraction, Fraction]
    """The higher's rounded down, and the lower's up, where they are irrational."""

    @classmethod
    def of(cls, model: PlainModel, one: Point, other: Point) -> "WorstPair":
        """Return two twins with their exact answers. A model with folds has the means of theirs."""

        def answer(point: Point) -> tuple[Fraction, Fraction, Fraction, Point]:
            scores = [fold.score(point) for fold in model.members]
            lows, highs = zip(*map(output, model.members, scores), strict=True)
            return mean(lows), mean(scores), mean(highs), point

        (_, low_score, low, lower), (high, high_score, _, higher) = sorted(
            map(answer, (one, other)), key=lambda answered: answered[:2]
        )
        return cls(higher, lower, (high_score, low_score), (high, low))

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
