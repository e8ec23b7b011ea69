"""The adjusted gap between the largest group and each other, in each value of the target."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache

import numpy as np
from scipy.special import expit, ndtri

from tndpq import limits
from tndpq.kernel.context import Names
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.table import adjustment as a
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.stats.adjusting.features import FEW_VALUES, Features, Places, features_of
from tndpq.stats.adjusting.logistic import fitted_scores
from tndpq.stats.adjusting.refitting import Fit, FittedPair, further_tests
from tndpq.stats.adjusting.rows import QuestionRows, measures, rows_of
from tndpq.stats.adjusting.tests import Tested, cut_strata, of_residuals, read_as_codes, within_strata
from tndpq.stats.exact import Floats
from tndpq.stats.rates import require_level

FEWEST = 10
"""A smaller group could show next to nothing, and would only take a share of α."""
MATCHED = 0.8
"""If so many of each group's rows have an exact counterpart, exact strata are tested too."""


def adjusted(compared: a.PosedSample, level: Fraction, by_value: bool) -> a.Adjustment:
    """Return each group's gap to the largest. Unless `by_value`, many numbers are compared by rank."""
    require_level(level)
    rows = rows_of(compared)
    outcomes = measures(rows, compared.probability_values, by_value)
    codes = cache(lambda: read_as_codes(rows.controls, rows.weights.sum()))

    @cache
    def as_codes() -> dict[tuple[Key, Value | None], a.AdjustedGap]:
        try:
            adjustment = _adjustment(rows._replace(controls=rows.controls | codes()), outcomes, level)
        except (a.FixedGroup, a.GroupsApart, a.NoFit):
            return {}
        return {(gap.group, gap.value): gap for gap in adjustment.gaps}

    def left_to_codes(group: Key, value: Value | None, plain: Tested) -> bool:
        """Return whether codes explain part of a gap, which trees would take for more bias to come."""
        if not codes():
            return False
        if not ((coded := as_codes().get((group, value))) and rejects(coded.p_value, level)):
            return True
        return abs(plain.gap) - abs(coded.size) > max(plain.error, abs(plain.gap) / 10)

    adjustment = _adjustment(rows, outcomes, level, left_to_codes)
    gaps = [
        _with_codes(gap, as_codes().get((gap.group, gap.value)), tuple(codes()), level)
        if rejects(gap.p_value, level) and codes()
        else gap
        for gap in adjustment.gaps
    ]
    gaps.sort(key=lambda gap: (gap.p_value, -gap.least, -abs(gap.size) / (gap.high - gap.low or 1)))
    return adjustment._replace(gaps=tuple(gaps))


def _with_codes(
    gap: a.AdjustedGap, coded: a.AdjustedGap | None, codes: Names, level: Fraction
) -> a.AdjustedGap:
    """Return the weaker of two readings of a gap.

    There is no `coded` one if the codes leave nobody to compare.
    """
    coded = coded or gap._replace(size=0.0, low=-1.0, high=1.0)
    p_value = max(gap.p_value, coded.p_value) if gap.size * coded.size > 0 else 1.0
    low, high, size = min(gap.low, coded.low), max(gap.high, coded.high), min(gap.size, coded.size, key=abs)
    gap = gap._replace(size=size, low=low, high=high, p_value=p_value)
    if rejects(p_value, level):
        return gap
    if coded.cleared_by_trees:
        return gap._replace(cleared_by_trees=True)
    return gap._replace(cleared_by_codes=coded.cleared_by_codes or codes)


def _adjustment(
    rows: QuestionRows,
    outcomes: Mapping[Value | None, Floats],
    level: Fraction,
    settled: Callable[[Key, Value | None, Tested], bool] = lambda *_: False,
) -> a.Adjustment:
    """Return the gaps. One that the regressions show gets the further tests, unless `settled` elsewhere."""
    sizes = np.bincount(rows.group, rows.weights)
    large = [group for group in range(len(sizes)) if sizes[group] >= FEWEST]
    if len(large) < 2:
        raise a.FewToAdjust(FEWEST)
    if len(large) > limits.ADJUSTED_GROUPS:
        raise a.ManyToAdjust("groups", limits.ADJUSTED_GROUPS)
    base = max(large, key=lambda group: (MISSING not in rows.groups[group], sizes[group]))
    totals = _sums(rows.profile, rows.weights)
    features = features_of(rows.controls, totals)
    controls = {name: rows.controls[name] for name in features.varying}
    every = np.arange(len(totals))
    expected = {}
    for value, measure in outcomes.items():
        hits = _sums(rows.profile, rows.weights * measure[rows.outcome])
        expected[value] = Fit(controls, every, totals, hits, fitted_scores(features, totals, hits))
    tries = (len(large) - 1) * len(outcomes)
    z = -float(ndtri(float(level) / tries / 2))

    def p_value_of(tests: Sequence[Tested]) -> float:
        agreed = all(test.gap * tests[0].gap > 0 for test in tests)
        p_value = min(1.0, tries * max(test.p_value for test in tests)) if agreed else 1.0
        # The last digits depend on where the fit stopped, and must not settle a tie with the level.
        return float(f"{p_value:.4g}")

    def against_base(group: int) -> Iterator[a.AdjustedGap]:
        (own,) = np.isin(rows.group, (group, base)).nonzero()
        member, weights = (rows.group[own] == group).astype(np.float64), rows.weights[own]
        profiles = rows.profile[own]
        membership = _group_fit(features, controls, profiles, member, weights)
        scores = membership.logistic(profiles)
        strata, unexplained = cut_strata(rows.stratum[own], scores, weights), member - expit(scores)
        overlap = _overlap(strata, member, weights)
        # Where nearly everyone has an exact counterpart, no fit may overrule what those show.
        matched = min(_overlap(profiles, member, weights)) >= MATCHED
        exact = [np.unique(profiles, return_inverse=True)[1]] if matched else []
        for value, measure in outcomes.items():
            outcome, fit = measure[rows.outcome[own]], expected[value]
            tests = [
                of_residuals(unexplained, outcome - expit(fit.logistic(profiles)), weights),
                *(within_strata(cut, member, outcome, weights) for cut in (strata, *exact)),
            ]
            size, by_trees, by_codes = tests[0].gap, False, Names()
            shown = rejects(p_value_of(tests), level)
            if shown and not matched and not settled(rows.groups[group], value, tests[0]):
                pair = FittedPair(membership, fit, profiles, member, outcome, weights)
                for code, test in further_tests(pair, tests[0]):
                    tests.append(test)
                    if not rejects(p_value_of(tests), level):
                        size, by_trees, by_codes = test.gap, not code, code
                        break
            low = min(test.gap - z * test.error for test in tests)
            high = max(test.gap + z * test.error for test in tests)
            size, low, high = (round(min(1.0, max(-1.0, float(x))), 5) for x in (size, low, high))
            groups = rows.groups[group], rows.groups[base]
            yield a.AdjustedGap(
                *groups, value, size, low, high, p_value_of(tests), overlap, by_trees, by_codes
            )

    gaps, apart = list[a.AdjustedGap](), list[Refusal]()
    for group in (group for group in large if group != base):
        try:
            gaps += against_base(group)
        except (a.FixedGroup, a.GroupsApart) as refusal:
            apart.append(refusal)
    if not gaps:
        raise apart[0]
    tested = {rows.groups[base], *(gap.group for gap in gaps)}
    return a.Adjustment(features.varying, tuple(gaps), tuple(key for key in rows.groups if key not in tested))


def _sums(places: Places, weights: Floats) -> Floats:
    return np.bincount(places, weights).astype(np.float64, copy=False)


def _overlap(strata: Places, member: Floats, weights: Floats) -> tuple[float, float]:
    """Return the share of the members, and of the others, in strata that hold both."""
    ours, theirs = _sums(strata, weights * member), _sums(strata, weights * (1 - member))
    return float(ours[theirs > 0].sum() / ours.sum()), float(theirs[ours > 0].sum() / theirs.sum())


def _group_fit(
    features: Features, controls: Mapping[str, a.Control], of_rows: Places, member: Floats, weights: Floats
) -> Fit:
    """Return the fit of being a member, to rows with these profiles.

    It refuses groups that do not overlap.
    """
    profiles, profile = np.unique(of_rows, return_inverse=True)
    totals, hits = _sums(profile, weights), _sums(profile, weights * member)
    inside, outside = hits > 0, hits < totals
    for name, (numbers, labels) in controls.items() if not (inside & outside).any() else ():
        if _fixes(numbers[profiles[inside]], numbers[profiles[outside]], labels is not None):
            raise a.FixedGroup(name)
    scores = fitted_scores(features.of(profiles), totals, hits)
    if scores[inside].min() > scores[outside].max() + 1e-6:
        parted = {name: _parting(control.numbers[profiles], inside) for name, control in controls.items()}
        raise a.GroupsApart(max(parted, key=parted.__getitem__))
    return Fit(controls, profiles, totals, hits, scores)


def _fixes(ours: Floats, theirs: Floats, category: bool) -> bool:
    """Return whether a control alone tells two groups apart: by its levels, or by a cutoff."""
    ours, theirs = (np.where(np.isnan(numbers), np.inf, numbers) for numbers in (ours, theirs))
    if ours.max() < theirs.min() or theirs.max() < ours.min():
        return True
    coded = category or len(np.union1d(ours[:1000], theirs[:1000])) <= FEW_VALUES
    return coded and not np.isin(ours, theirs).any()


def _parting(numbers: Floats, inside: np.typing.NDArray[np.bool_]) -> float:
    """Return the Kolmogorov–Smirnov distance between the two groups."""
    steps = np.where(inside, 1 / inside.sum(), -1 / (~inside).sum())
    return float(np.abs(np.cumsum(_sums(np.unique(numbers, return_inverse=True)[1], steps))).max())
