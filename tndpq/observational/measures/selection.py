"""Selection audits: impact ratios, and conditional demographic disparity."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from math import comb

from tndpq.auditing.rates import GroupRate, Named, Rate
from tndpq.json_fields import INLINE
from tndpq.kernel.trusted import Tally, Weight, rejects
from tndpq.kernel.values import Key
from tndpq.observational.measures.comparisons import bonferroni
from tndpq.observational.measures.rates import Group, GroupsByStratum, fisher, pooled
from tndpq.observational.study.sides import Sides
from tndpq.stats.rates import complement
from tndpq.text import plain

FOUR_FIFTHS = Fraction(4, 5)
SMALL_SHARE = Fraction(1, 50)
"""New York City's Local Law 144 lets a category with a smaller share of the rows be left out."""


@dataclass(frozen=True)
class ImpactRatio:
    ratio: Fraction
    below_four_fifths: bool
    p_value: float | None
    p_adjusted: float | None
    significant: bool | None

    @classmethod
    def of(cls, ratio: Fraction, p: float | None, pairs: int, alpha: Fraction) -> "ImpactRatio":
        """The highest group is picked by its rate, so any of the `pairs` could have been the one tested."""
        corrected = bonferroni(p, pairs)
        significant = None if corrected is None else rejects(corrected, alpha)
        return cls(ratio, ratio < FOUR_FIFTHS, p, corrected, significant)


@dataclass(frozen=True)
class Category:
    who: Named = field(metadata=INLINE)
    rate: Rate
    share: float
    small: bool
    impact: ImpactRatio | None
    impact_without_small: ImpactRatio | None
    shortfall: float | None
    """How many more favourable results would match the highest rate. A small category does not set that."""


@dataclass(frozen=True)
class Impact:
    rows: float
    unknown: float
    highest: Named | None
    highest_without_small: Named | None
    categories: list[Category]


@dataclass(frozen=True)
class GroupDisparity:
    """A group's share of unfavourable results minus its share of favourable ones."""

    who: Named = field(metadata=INLINE)
    overall: Fraction | None
    conditional: Fraction | None


@dataclass(frozen=True)
class Disparity:
    favourable: str
    coverage: float
    groups: list[GroupDisparity]


def favoured(group: Group, favours_positive: bool) -> Tally:
    return group.whole if favours_positive else complement(group.whole)


def impact_ratios(groups: Sequence[GroupRate], alpha: Fraction) -> Impact:
    """Return each known category's rate over the highest: among all, and without the small ones."""
    rows = sum(group.rate.tally.n for group in groups)
    known = [group for group in groups if not group.who.missing]
    large = [group for group in known if group.rate.tally.n >= SMALL_SHARE * rows]
    highest, ratios = _over_highest(known, alpha)
    highest_large, large_ratios = (highest, ratios) if large == known else _over_highest(large, alpha)
    best, categories = highest_large or highest, []
    for group in known:
        n, key = group.rate.tally.n, group.who.key
        shortfall = float(max(best.rate.value - group.rate.value, Fraction(0)) * n) if best else None
        share, small = float(n / rows), n < SMALL_SHARE * rows
        categories.append(
            Category(group.who, group.rate, share, small, ratios.get(key), large_ratios.get(key), shortfall)
        )
    unknown = rows - sum(group.rate.tally.n for group in known)
    top, top_large = (group.who if group else None for group in (highest, highest_large))
    return Impact(plain(rows), plain(unknown), top, top_large, categories)


def _over_highest(
    groups: Sequence[GroupRate], alpha: Fraction
) -> tuple[GroupRate | None, dict[Key, ImpactRatio]]:
    if len(groups) < 2 or not any(group.rate.value for group in groups):
        return None, {}
    top, ratios = max(groups, key=lambda group: (group.rate.value, group.rate.tally.n)), {}
    for group in groups:
        p = None if group is top else fisher(group.rate, top.rate)
        ratios[group.who.key] = ImpactRatio.of(
            group.rate.value / top.rate.value, p, comb(len(groups), 2), alpha
        )
    return top, ratios


def _disparities(strata: GroupsByStratum, favours_positive: bool) -> tuple[dict[Key, Fraction], Weight]:
    """Return the size-weighted mean of each group's disparity, and the rows of the strata with one."""
    sums: dict[Key, dict[Weight, Weight]] = {}  # Numerators by denominator: fractions are slow to add.
    rows: Weight = 0
    for groups in strata.values():
        tallies = {group.who.key: favoured(group, favours_positive) for group in groups}
        n, good, _ = pooled(tallies.values())
        if 0 < good < n:  # Otherwise one of the two shares is 0 of 0.
            rows += n
            for key, own in tallies.items():
                terms = sums.setdefault(key, {})
                terms[n - good] = terms.get(n - good, 0) + n * (own.n - own.total)
                terms[good] = terms.get(good, 0) - n * own.total
    totals = {key: sum(map(Fraction, terms.values(), terms), Fraction(0)) for key, terms in sums.items()}
    return {key: total / rows for key, total in totals.items()}, rows


def disparity(groups: list[Group], strata: GroupsByStratum, flag: Sides, favours_positive: bool) -> Disparity:
    overall, _ = _disparities({(): groups}, favours_positive)
    conditional, covered = _disparities(strata, favours_positive)
    disparities = [GroupDisparity(g.who, overall.get(g.who.key), conditional.get(g.who.key)) for g in groups]
    coverage = float(covered / sum(group.weight for group in groups))
    return Disparity(flag.label(favours_positive), coverage, disparities)
