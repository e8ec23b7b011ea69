"""Score bounds, held to their level over every sample of small designs, and to published values."""

from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom

from tndpq import stats
from tndpq.kernel.trusted import Shares
from tndpq.stats.margins import Reach, _quantile, opposite, reach, together

RATES = np.concatenate(
    [np.geomspace(1e-4, 0.05, 25), np.linspace(0.06, 0.94, 45), 1 - np.geomspace(0.05, 1e-4, 25)]
)


def limits(first, second, level):
    cells = [Shares(n, [k]) for k, n in (first, second)]
    return [float(stats.extreme_gap(cells, Fraction(1), level, surely).size) for surely in (True, False)]


def test_it_is_a_little_wider_than_newcombes_interval():
    # 56 of 70 against 48 of 80, by his method 11, is 0.0428 to 0.3422.
    low, high = limits((56, 70), (48, 80), Fraction(1, 40))
    assert 0.0428 - 0.015 < low <= 0.0428
    assert 0.3422 <= high < 0.3422 + 0.015


@pytest.mark.parametrize("sizes", [(1, 1), (3, 50), (10, 10), (5, 400), (400, 5), (60, 100), (300, 300)])
@pytest.mark.parametrize("level", [Fraction(1, 20), Fraction(1, 1000)])
@pytest.mark.parametrize("factor", [1, 0.8])
def test_each_bound_keeps_its_level_at_any_rates(sizes, level, factor):
    one, other = (reach([Shares(n, range(n + 1))], _quantile(level)) for n in sizes)
    one = Reach(*(part.T for part in one))
    seen = factor * one.least - other.least
    upper = seen + together(one, other, factor)
    lower = seen - together(opposite(one), opposite(other), factor)
    first, second = (binom.pmf(np.arange(n + 1), n, RATES[:, None]) for n in sizes)
    worst = 0
    for at, p in list(enumerate(RATES))[:: 1 + max(sizes) // 60]:
        for place, q in list(enumerate(RATES))[:: 1 + min(sizes) // 60]:
            gap = factor * p - q
            worst = max(worst, *(first[at] @ wrong @ second[place] for wrong in (upper < gap, lower > gap)))
    assert worst <= 1.02 * level


def test_blanks_count_against_an_upper_bound():
    even = [Shares(1000, [500]), Shares(1000, [500])]
    gappy = [even[0], Shares(1000, [500], 250)]
    plain, widened = (
        stats.extreme_gap(each, Fraction(1), Fraction(1, 20), False).size for each in (even, gappy)
    )
    assert plain < 0.04 < 0.1 < widened


@pytest.mark.parametrize(
    ("strata", "rows", "rate", "gap"),
    [(10, 300, 0.4, 0.06), (60, 4, 0.3, 0.3), (20, 100, 0.002, 0.05), (1, 50, 0, 0.1)],
)
def test_the_mean_gap_lies_within_its_bounds_though_gaps_cancel(strata, rows, rate, gap):
    random, level, wrong = np.random.default_rng(strata), Fraction(1, 20), np.zeros(2)
    rates = rate + gap * ((np.arange(strata)[:, None] + (0, 1)) % 2)
    for _ in range(200):
        drawn = random.binomial(rows, rates).T.tolist()
        groups = [{key: Shares(rows, [k]) for key, k in enumerate(hits)} for hits in drawn]
        totals = [strata * rows] * 2
        low, high = (stats.mean_gap(groups, totals, False, level, surely).size for surely in (True, False))
        wrong += low > gap, high < gap
    assert wrong.max() <= 16
