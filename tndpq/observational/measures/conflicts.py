"""Chouldechova's identity on a table's own rates, and which impossibility results apply to its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from tndpq.auditing.rates import Named
from tndpq.json_fields import HIDDEN, INLINE
from tndpq.kernel.trusted import rejects
from tndpq.observational.impossibilities import OF_A_SCORE, Impossibility, impossibilities
from tndpq.observational.measures.comparisons import AS_A_GAP, RateGap, clearest_gap
from tndpq.observational.measures.rates import Group, known, pooled
from tndpq.observational.study.scale import Scale


@dataclass(frozen=True)
class Factors:
    """p/(1−p), (1−PPV)/PPV and 1−FNR, whose product is the FPR."""

    base_odds: Fraction
    ppv_odds: Fraction
    tpr: Fraction
    product: Fraction


@dataclass(frozen=True)
class GroupFactors:
    who: Named = field(metadata=INLINE)
    factors: Factors = field(metadata=INLINE)


@dataclass(frozen=True)
class FprRatio:
    """The ratio of two groups' FPRs, split into the ratios of the identity's three factors."""

    higher: Named
    lower: Named
    factors: Factors = field(metadata=INLINE)


@dataclass(frozen=True)
class Conflicts:
    base_rates: RateGap | None = field(metadata=AS_A_GAP)
    identity: list[GroupFactors]
    fpr_ratio: FprRatio | None
    impossibilities: list[Impossibility]
    doubtful: bool = field(metadata=HIDDEN)
    """Whether chance may explain the gap in base rates."""


def _factors(group: Group) -> Factors | None:
    base, ppv, tpr = group.rates["base"], group.rates["ppv"], group.rates["tpr"]
    if not (base and ppv and tpr and base.value < 1 and ppv.value):
        return None
    base_odds, ppv_odds = base.value / (1 - base.value), (1 - ppv.value) / ppv.value
    return Factors(base_odds, ppv_odds, tpr.value, base_odds * ppv_odds * tpr.value)


def _fpr_ratio(gap: RateGap, identity: Sequence[GroupFactors]) -> FprRatio | None:
    factors = {group.who.key: group.factors for group in identity}
    a, b = factors.get(gap.higher.who.key), factors.get(gap.lower.who.key)
    if not (a and b and b.product):
        return None
    ratios = Factors(a.base_odds / b.base_odds, a.ppv_odds / b.ppv_odds, a.tpr / b.tpr, a.product / b.product)
    return FprRatio(gap.higher.who, gap.lower.who, ratios)


def conflicts(groups: Sequence[Group], scale: Scale | None, alpha: Fraction) -> Conflicts:
    """Return the identity and the results that apply to the known groups' counts, as they stand."""
    rated = [group for group in known(groups) if group.rates["base"]]
    base, fpr = clearest_gap({(): rated}, "base"), clearest_gap({(): rated}, "fpr")
    identity = [GroupFactors(group.who, factors) for group in groups if (factors := _factors(group))]
    positives, negatives = (pooled(group.flagged[truth] for group in rated) for truth in (True, False))
    fprs = [group.rates["fpr"] for group in rated]
    results = impossibilities(
        differ=len({rate.value for group in rated if (rate := group.rates["base"])}) > 1,
        informative=bool(positives.n and negatives.n) and positives.mean != negatives.mean,
        fpr_inside=bool(fprs) and all(rate and 0 < rate.value < 1 for rate in fprs),
        imperfect=not scale.separates if scale else None,
    )
    results = [result for result in results if scale or result.name != OF_A_SCORE]
    doubtful = base is not None and not rejects(base.p_adjusted or 0, alpha)
    return Conflicts(base, identity, _fpr_ratio(fpr, identity) if fpr else None, results, doubtful)
