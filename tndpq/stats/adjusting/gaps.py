"""The adjusted gap between the largest group and each other, in each value of the target."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from scipy.special import expit, ndtri

from tndpq import limits
from tndpq.kernel import adjustment as a
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.values import MISSING
from tndpq.stats.adjusting.features import FEW_VALUES, Features, Places, features_of
from tndpq.stats.adjusting.logistic import fitted_scores
from tndpq.stats.adjusting.rows import QuestionRows, measures, rows_of
from tndpq.stats.adjusting.tests import cut_strata, of_residuals, within_strata
from tndpq.stats.exact import Floats
from tndpq.stats.rates import require_level

FEWEST = 10
"""A smaller group could show next to nothing, and would only take a share of α."""
MATCHED = 0.8
"""If so many of each group's rows have an exact counterpart, exact strata are tested too."""


def adjusted_gaps(compared: a.PosedSample, level: Fraction, by_value: bool) -> a.Adjustment:
    require_level(level)
    rows = rows_of(compared)
    sizes = np.bincount(rows.group, rows.weights)
    large = [group for group in range(len(sizes)) if sizes[group] >= FEWEST]
    if len(large) < 2:
        raise a.FewToAdjust(FEWEST)
    if len(large) > limits.ADJUSTED_GROUPS:
        raise a.ManyToAdjust("groups", limits.ADJUSTED_GROUPS)
    base = max(large, key=lambda group: (MISSING not in rows.groups[group], sizes[group]))
    outcomes = measures(rows, compared.chance_values, by_value)
    totals = _sums(rows.profile, rows.weights)
    features = features_of(rows.controls, totals)
    expected = {
        value: expit(fitted_scores(features, totals, _sums(rows.profile, rows.weights * each[rows.outcome])))
        for value, each in outcomes.items()
    }
    tries = (len(large) - 1) * len(outcomes)
    z = -float(ndtri(float(level) / tries / 2))

    def against_base(group: int) -> Iterator[a.AdjustedGap]:
        (own,) = np.isin(rows.group, (group, base)).nonzero()
        member, weights = (rows.group[own] == group).astype(np.float64), rows.weights[own]
        scores = _group_scores(features, rows, own, member)
        strata, unexplained = cut_strata(rows.stratum[own], scores, weights), member - expit(scores)
        overlap, profiles = _overlap(strata, member, weights), rows.profile[own]
        # Where nearly everyone has an exact counterpart, no fit may overrule what those show.
        matched = min(_overlap(profiles, member, weights)) >= MATCHED
        exact = [np.unique(profiles, return_inverse=True)[1]] if matched else []
        for value, each in outcomes.items():
            outcome = each[rows.outcome[own]]
            tests = (
                within_strata(strata, member, outcome, weights),
                of_residuals(unexplained, outcome - expected[value][profiles], weights),
                *(within_strata(each, member, outcome, weights) for each in exact),
            )
            agreed = all(test.gap * tests[1].gap > 0 for test in tests)
            p_value = min(1.0, tries * max(test.p_value for test in tests)) if agreed else 1.0
            low = min(test.gap - z * test.error for test in tests)
            high = max(test.gap + z * test.error for test in tests)
            size, low, high = (round(min(1.0, max(-1.0, float(x))), 5) for x in (tests[1].gap, low, high))
            # The last digits depend on where the fit stopped, and must not settle a tie with the level.
            p_value = float(f"{p_value:.4g}")
            yield a.AdjustedGap(
                rows.groups[group], rows.groups[base], value, size, low, high, p_value, overlap
            )

    gaps, apart = list[a.AdjustedGap](), list[Refusal]()
    for group in (group for group in large if group != base):
        try:
            gaps += against_base(group)
        except (a.FixedGroup, a.GroupsApart) as refusal:
            apart.append(refusal)
    if not gaps:
        raise apart[0]
    gaps.sort(key=lambda gap: (gap.p_value, -gap.least, -abs(gap.size) / (gap.high - gap.low or 1)))
    tested = {rows.groups[base], *(gap.group for gap in gaps)}
    return a.Adjustment(features.varying, tuple(gaps), tuple(key for key in rows.groups if key not in tested))


def _sums(places: Places, weights: Floats) -> Floats:
    return np.bincount(places, weights).astype(np.float64, copy=False)


def _overlap(strata: Places, member: Floats, weights: Floats) -> tuple[float, float]:
    """The share of the members, and of the others, in strata that hold both."""
    ours, theirs = _sums(strata, weights * member), _sums(strata, weights * (1 - member))
    return float(ours[theirs > 0].sum() / ours.sum()), float(theirs[ours > 0].sum() / theirs.sum())


def _group_scores(features: Features, rows: QuestionRows, own: Places, member: Floats) -> Floats:
    """The fitted log-odds of being a member, for these rows. It refuses groups that do not overlap."""
    profiles, profile = np.unique(rows.profile[own], return_inverse=True)
    totals, hits = _sums(profile, rows.weights[own]), _sums(profile, rows.weights[own] * member)
    inside, outside = hits > 0, hits < totals
    controls = {name: rows.controls[name] for name in features.varying}
    for name, (numbers, labels) in controls.items() if not (inside & outside).any() else ():
        if _fixes(numbers[profiles[inside]], numbers[profiles[outside]], labels is not None):
            raise a.FixedGroup(name)
    scores = fitted_scores(features.of(profiles), totals, hits)
    if scores[inside].min() > scores[outside].max() + 1e-6:
        parted = {name: _parting(each.numbers[profiles], inside) for name, each in controls.items()}
        raise a.GroupsApart(max(parted, key=parted.__getitem__))
    return scores[profile]


def _fixes(ours: Floats, theirs: Floats, category: bool) -> bool:
    """Whether a control alone tells two groups apart: by its levels, or by a cutoff."""
    ours, theirs = (np.where(np.isnan(each), np.inf, each) for each in (ours, theirs))
    if ours.max() < theirs.min() or theirs.max() < ours.min():
        return True
    coded = category or len(np.union1d(ours[:1000], theirs[:1000])) <= FEW_VALUES
    return coded and not np.isin(ours, theirs).any()


def _parting(numbers: Floats, inside: np.typing.NDArray[np.bool_]) -> float:
    """The Kolmogorov–Smirnov distance between the two groups."""
    steps = np.where(inside, 1 / inside.sum(), -1 / (~inside).sum())
    return float(np.abs(np.cumsum(_sums(np.unique(numbers, return_inverse=True)[1], steps))).max())
