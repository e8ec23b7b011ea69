"""Chouldechova's identity on a table's own rates, and which impossibility results apply to its rows."""

from collections.abc import Sequence
from fractions import Fraction
from math import prod

from tndpq.observational.comparisons import RateGap
from tndpq.observational.impossibilities import IMPOSSIBILITIES, applied
from tndpq.observational.rates import Group, Json, defined, pooled
from tndpq.observational.scale import Scale

_FACTORS = ("base_odds", "ppv_odds", "tpr")


def factors(group: Group) -> list[Fraction] | None:
    """p/(1−p), (1−PPV)/PPV and 1−FNR, whose product is the FPR, where all are defined."""
    base, ppv, tpr = (group.rates.get(name) for name in ("base", "ppv", "tpr"))
    if not (base and ppv and tpr and base.value < 1 and ppv.value):
        return None
    return [base.value / (1 - base.value), (1 - ppv.value) / ppv.value, tpr.value]


def _product(parts: Sequence[Fraction]) -> Json:
    return dict(zip(_FACTORS, map(float, parts), strict=True)) | {"product": float(prod(parts))}


def fpr_ratio(gap: RateGap | None) -> Json | None:
    """The ratio of two groups' FPRs, split into the ratios of the identity's three factors."""
    if gap is None:
        return None
    (higher, _), (lower, _) = gap.higher, gap.lower
    above, below = factors(higher), factors(lower)
    if not (above and below and all(below)):
        return None
    ratios = [one / other for one, other in zip(above, below, strict=True)]
    return {"higher": higher.heading(), "lower": lower.heading(), **_product(ratios)}


def conflicts(groups: Sequence[Group], gap: RateGap | None, scale: Scale | None) -> Json:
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
