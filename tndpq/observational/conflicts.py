"""Chouldechova's identity on a table's own rates, and which impossibility results apply to its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod

from tndpq.observational.comparisons import Gap
from tndpq.observational.rates import Group, Json, defined, pooled
from tndpq.observational.scale import Scale

HYPOTHESES = {
    "base_rates_differ": "the base rates differ",
    "informative": "the flag says something about the outcome",
    "fpr_inside": "each group's FPR is strictly between 0 and 1",
    "imperfect": "no cutoff of the score predicts the outcome perfectly",
}


@dataclass(frozen=True)
class Impossibility:
    name: str
    conclusion: str
    hypotheses: tuple[str, ...]
    source: str


_BOOK = "Barocas, Hardt and Narayanan (2023)"
IMPOSSIBILITIES = (
    Impossibility(
        "independence_sufficiency",
        "Independence and sufficiency cannot both hold",
        ("base_rates_differ",),
        _BOOK,
    ),
    Impossibility(
        "independence_separation",
        "Independence and separation cannot both hold",
        ("base_rates_differ", "informative"),
        _BOOK,
    ),
    Impossibility(
        "separation_sufficiency",
        "Separation and sufficiency cannot both hold",
        ("base_rates_differ", "fpr_inside"),
        _BOOK,
    ),
    Impossibility(
        "calibration_balance",
        "A score cannot be calibrated within groups and balanced for both classes",
        ("base_rates_differ", "imperfect"),
        "Kleinberg, Mullainathan and Raghavan (2017)",
    ),
)
_FACTORS = ("base_odds", "ppv_odds", "tpr")


def factors(group: Group) -> list[Fraction] | None:
    """p/(1−p), (1−PPV)/PPV and 1−FNR, whose product is the FPR, where all are defined."""
    base, ppv, tpr = (group.rates.get(name) for name in ("base", "ppv", "tpr"))
    if not (base and ppv and tpr and base.value < 1 and ppv.value):
        return None
    return [base.value / (1 - base.value), (1 - ppv.value) / ppv.value, tpr.value]


def _product(parts: Sequence[Fraction]) -> Json:
    return dict(zip(_FACTORS, map(float, parts), strict=True)) | {"product": float(prod(parts))}


def fpr_ratio(gap: Gap | None) -> Json | None:
    """The ratio of two groups' FPRs, split into the ratios of the identity's three factors."""
    if gap is None:
        return None
    (higher, _), (lower, _) = gap.higher, gap.lower
    above, below = factors(higher), factors(lower)
    if not (above and below and all(below)):
        return None
    ratios = [one / other for one, other in zip(above, below, strict=True)]
    return {"higher": higher.heading(), "lower": lower.heading(), **_product(ratios)}


def conflicts(groups: Sequence[Group], gap: Gap | None, scale: Scale | None) -> Json:
    """The hypotheses are checked on the counts as they stand, among the known groups that have outcomes."""
    rated = [(group, base) for group, base in defined(groups, "base") if group.known]
    positives, negatives = (pooled(group.flagged[truth] for group, _ in rated) for truth in (True, False))
    fprs = [group.rates["fpr"] for group, _ in rated]
    met = {
        "base_rates_differ": len({base.value for _, base in rated}) > 1,
        "informative": bool(positives.n and negatives.n) and positives.mean != negatives.mean,
        "fpr_inside": bool(fprs) and all(rate and 0 < rate.value < 1 for rate in fprs),
    }
    if scale:
        met["imperfect"] = not scale.separates
    return {
        "identity": [group.heading() | _product(parts) for group in groups if (parts := factors(group))],
        "fpr_ratio": fpr_ratio(gap),
        "impossibilities": [
            applied(result, met) for result in IMPOSSIBILITIES if met.keys() >= set(result.hypotheses)
        ],
    }


def applied(result: Impossibility, met: dict[str, bool]) -> Json:
    """A result with its hypotheses. One that `met` does not mention is open, and `None`."""
    checks = [met.get(name) for name in result.hypotheses]
    return {
        "name": result.name,
        "conclusion": result.conclusion,
        "source": result.source,
        "applies": False if False in checks else None if None in checks else True,
        "hypotheses": [
            {"name": name, "statement": HYPOTHESES[name], "met": met.get(name)} for name in result.hypotheses
        ],
    }
