"""What the search gives back. Only the kernel can make a theorem of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from tndpq.kernel.model.plain import Entry, Point
from tndpq.kernel.model.space import Axis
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
    def gap(self) -> Fraction:
        return max(self.outputs[0] - self.outputs[1], Fraction(0))


@dataclass(frozen=True)
class Extent:
    """Some of an input's pieces. `entry in extent` says whether they hold it."""

    axis: Axis
    pieces: int

    def __contains__(self, entry: Entry) -> bool:
        return bool(self.pieces >> self.axis.piece(entry) & 1)


@dataclass(frozen=True)
class WorstBox:
    """Wherever the `shared` inputs hold, a twin in `higher` scores `least` or more above one in `lower`."""

    shared: Mapping[str, Extent]
    higher: Mapping[str, Extent]
    lower: Mapping[str, Extent]
    least: Fraction
    pair: WorstPair


@dataclass(frozen=True)
class GapBounds:
    """The widest gap in the output lies from `low` to `high`, and that in the score between its own two.

    A `high` of None is no bound. `splits` prove `high`, and are None if the model is too large for a proof.
    `boxes` counts the splits made, and `finished` says that the effort did not run out.
    """

    low: Fraction
    high: Fraction | None
    score_low: Fraction
    score_high: Fraction | None
    witness: WorstPair | None
    worst: tuple[WorstBox, ...]
    splits: Splits | None = field(repr=False)
    boxes: int
    finished: bool
