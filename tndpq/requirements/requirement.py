"""One requirement: a criterion of `metrics` or `twins`, with its tolerance or its ratio."""

from dataclasses import dataclass
from fractions import Fraction

TWINS, IMPACT_RATIO = "twins", "impact_ratio"
_OF_SCORES = ("score_independence", "score_separation", "score_sufficiency")
NAMES = (
    IMPACT_RATIO,
    *("independence", "separation", "sufficiency", "predictive_parity", "equal_fpr", "equal_fnr"),
    TWINS,
    *_OF_SCORES,
    *(f"banded_{name}" for name in _OF_SCORES),
)


@dataclass(frozen=True)
class Requirement:
    """`impact_ratio` has the least `ratio` of two groups' rates, and every other the widest gap allowed."""

    name: str
    tolerance: Fraction | None = None
    ratio: Fraction | None = None
