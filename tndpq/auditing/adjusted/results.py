"""What the adjusted test finds, as `verify` and `metrics` give it under the key `adjusted`."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class GapAfterControls:
    """How much more of a `value` one group has than another. With no value, the gap is in mean rank.

    An `overlap` is the share of that group's rows in strata that hold the other group too.
    """

    value: str | None
    higher: dict[str, str]
    lower: dict[str, str]
    gap: float
    low: float
    high: float
    p_value: float
    higher_overlap: float
    lower_overlap: float
    shown: bool
    cleared_by_trees: bool
    cleared_by_codes: Sequence[str]
    """The regressions show the gap, but not once trees join them, or these controls are read as codes."""


@dataclass(frozen=True)
class MatchedPerson:
    controls: dict[str, str]
    result: str


@dataclass(frozen=True)
class MatchedPair:
    higher: MatchedPerson
    lower: MatchedPerson


@dataclass(frozen=True)
class Matches:
    """Of the `pairs` that are closest, how many differ `along` the first gap and how many `against` it."""

    pairs: int
    along: int
    against: int
    closest: Sequence[MatchedPair]


@dataclass(frozen=True)
class AfterControls:
    """The first of the `gaps` is the clearest. The groups `passed_over` were too small, or had no overlap."""

    controls: tuple[str, ...]
    about: str
    assumption: str
    gaps: Sequence[GapAfterControls]
    passed_over: Sequence[dict[str, str]]
    matches: Matches | None
