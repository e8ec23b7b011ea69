"""Both ranges of a finding on groups that are known only by probability. The fields are JSON keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tndpq.auditing.labels import Labels, stratum_words
from tndpq.numerals import fixed, in_points


@dataclass(frozen=True)
class Span:
    """From `low` to `high`, and widened for chance from `least` to `most`. A ratio may have no upper end."""

    low: float
    high: float | None
    least: float
    most: float | None


@dataclass(frozen=True)
class Ranges:
    """One quantity's two estimates, the `narrower` range between them, and Fréchet's."""

    weighted: float | None
    linear: float | None
    narrower: Span
    frechet: Span


@dataclass(frozen=True)
class GroupRanges(Ranges):
    """A group's rate. Its `rows` are the sum of its probabilities."""

    group: Labels
    label: str
    rows: float


@dataclass(frozen=True)
class MembershipRanges(Ranges):
    """The `lower` group's rate of `what` over the `higher`'s, or the gap between them, in one `stratum`."""

    measure: Literal["ratio", "gap"]
    what: str
    stratum: Labels
    lower: str
    higher: str
    groups: Sequence[GroupRanges]

    def _figure(self, number: float | None) -> str:
        if number is None:
            return "any size"
        return fixed(number, 2) if self.measure == "ratio" else in_points(number)

    def _span(self, span: Span, widened: bool = True) -> str:
        ends = (span.least, span.most) if widened else (span.low, span.high)
        return " to ".join(map(self._figure, ends))

    def brief(self) -> str:
        """Return both ranges, widened for chance, in a few words."""
        what = f"{self.lower} ÷ {self.higher}" if self.measure == "ratio" else f"{self.higher} − {self.lower}"
        unit = " points" * (self.measure == "gap")
        frechet, narrower = self._span(self.frechet), self._span(self.narrower)
        return f"{what}: {frechet}{unit} (Fréchet), {narrower} (narrower, untested)"

    def sentence(self) -> str:
        lead = f"Where {stratum_words(self.stratum)}, the" if self.stratum else "The"
        frechet = self._span(self.frechet)
        size = f"rate of {self.what} for {self.lower} is {frechet} "
        size += f"{'times' if self.measure == 'ratio' else 'points below'} that for {self.higher}"
        chance = ", allowing for chance" * (self._span(self.narrower) != self._span(self.narrower, False))
        estimates = (("weighted", self.weighted), ("linear", self.linear))
        named = ", ".join(
            f"{name} estimate {self._figure(own)}" for name, own in estimates if own is not None
        )
        return (
            f"{lead} {size} (Fréchet's range{chance}). The narrower range, on an untested assumption, is "
            f"{self._span(self.narrower)}{f' ({named})' if named else ''}."
        )
