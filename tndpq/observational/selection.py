"""Selection audits: impact ratios, and conditional demographic disparity."""

from collections.abc import Sequence
from fractions import Fraction

from tndpq.kernel.trusted import Tally, Weight, rejects
from tndpq.kernel.values import Key
from tndpq.observational.comparisons import adjusted
from tndpq.observational.rates import (
    Group,
    GroupsByStratum,
    Json,
    Named,
    Rate,
    Ruler,
    approximate,
    fisher,
    pooled,
)
from tndpq.stats.rates import complement
from tndpq.text import plain

FOUR_FIFTHS = Fraction(4, 5)
SMALL_SHARE = Fraction(1, 50)
"""New York City's Local Law 144 lets a category with a smaller share of the rows be left out."""


def favoured(group: Group, favours_positive: bool) -> Tally:
    flagged = pooled(group.flagged.values())
    return flagged if favours_positive else complement(flagged)


def impact_ratios(tallies: Sequence[tuple[Named, Tally]], ruler: Ruler) -> Json:
    """Each known category's rate over the highest: among all, and with the small ones left out."""
    rows = sum(tally.n for _, tally in tallies)
    known = [(group, rate) for group, tally in tallies if group.known and (rate := ruler.rate(tally))]
    large = [(group, rate) for group, rate in known if rate.tally.n >= SMALL_SHARE * rows]
    highest, ratios = _over_highest(known, ruler.alpha)
    highest_large, large_ratios = (highest, ratios) if large == known else _over_highest(large, ruler.alpha)
    return {
        "rows": plain(rows),
        "unknown": plain(rows - sum(rate.tally.n for _, rate in known)),
        "highest": highest,
        "highest_without_small": highest_large,
        "categories": [
            {
                **group.heading(),
                "rate": rate.to_dict(),
                "share": float(rate.tally.n / rows),
                "small": rate.tally.n < SMALL_SHARE * rows,
                "impact": ratios.get(group.key),
                "impact_without_small": large_ratios.get(group.key),
            }
            for group, rate in known
        ],
    }


def _over_highest(
    rated: Sequence[tuple[Named, Rate]], alpha: Fraction
) -> tuple[Json | None, dict[Key, Json]]:
    if len(rated) < 2:
        return None, {}
    top, best = max(rated, key=lambda each: (each[1].value, each[1].tally.n))
    if not best.value:
        return None, {}
    tests = [None if group is top else fisher(rate, best) for group, rate in rated]
    # The highest was picked by its rate, so every pair could have been the one tested.
    corrected = adjusted(tests, family=len(rated) * (len(rated) - 1) // 2)
    return top.heading(), {
        group.key: {
            "ratio": float(rate.value / best.value),
            "below_four_fifths": rate.value < FOUR_FIFTHS * best.value,
            "p_value": p,
            "p_adjusted": holm,
            "significant": None if holm is None else rejects(holm, alpha),
        }
        for (group, rate), p, holm in zip(rated, tests, corrected, strict=True)
    }


def _disparities(strata: GroupsByStratum, favours_positive: bool) -> tuple[dict[Key, Fraction], Weight]:
    """The size-weighted sums of each group's disparity, and the rows of the strata that have one."""
    sums: dict[Key, Fraction] = {}
    rows: Weight = 0
    for groups in strata.values():
        tallies = {group.key: favoured(group, favours_positive) for group in groups}
        n, good, _ = pooled(tallies.values())
        if 0 < good < n:  # Otherwise one of the two shares is 0 of 0.
            rows += n
            for key, own in tallies.items():
                disparity = Fraction(own.n - own.total, n - good) - Fraction(own.total, good)
                sums[key] = sums.get(key, Fraction(0)) + n * disparity
    return sums, rows


def demographic_disparity(groups: list[Group], strata: GroupsByStratum, favours_positive: bool) -> Json:
    """A group's share of unfavourable results minus its share of favourable ones."""
    overall, rows = _disparities({(): groups}, favours_positive)
    conditional, covered = _disparities(strata, favours_positive)

    def mean(sums: dict[Key, Fraction], key: Key, weight: Weight) -> float | None:
        return approximate(sums[key] / weight if key in sums else None)

    return {
        "coverage": float(covered / sum(group.n for group in groups)),
        "groups": [
            group.heading()
            | {
                "overall": mean(overall, group.key, rows),
                "conditional": mean(conditional, group.key, covered),
            }
            for group in groups
        ],
    }
