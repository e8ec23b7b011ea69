from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as oracle

from tndpq import stats
from tndpq.kernel.trusted import CellMoments, Tally

ALPHA = Fraction(1, 20)
tallies = st.integers(0, 40).flatmap(lambda n: st.builds(Tally, st.just(n), st.integers(0, n), st.none()))


def mean_test(strata):
    """The p-value, from the weight of each row of probabilities in each group of each stratum."""
    some = next((row for stratum in strata for cell in stratum.values() for row in cell), (0, 1))
    places = range(1 if len(some) == 2 else len(some))

    groups = list({group: None for stratum in strata for group in stratum})
    strata = [{group: cell for group, cell in stratum.items() if cell} for stratum in strata]
    compared = [(place, stratum) for place, stratum in enumerate(strata) if len(stratum) > 1]
    cells = [
        (place, groups.index(group), cell) for place, stratum in compared for group, cell in stratum.items()
    ]

    def moments(at):
        sums = [
            [sum(n * row[at] ** power for row, n in cell.items()) for *_, cell in cells] for power in range(3)
        ]
        codes = [np.array([cell[column] for cell in cells], int) for column in range(2)]
        return CellMoments(*codes, *(np.array(column, object) for column in sums), sum(some))

    return stats.mean_test([moments(at) for at in places], ALPHA)


def p_value(*strata):
    """Each stratum is a list of groups, each a list of scores in hundredths."""
    tables = [
        {g: Counter((int(k), 100 - int(k)) for k in row) for g, row in enumerate(rows)} for rows in strata
    ]
    return mean_test(tables)


def test_the_average_gap_has_mantel_and_haenszels_weights():
    pairs = [(Tally(10, 8), Tally(10, 2)), (Tally(3, 0), Tally(6, 3)), (Tally(0, 0), Tally(9, 9))]
    assert float(stats.average_gap(pairs, ALPHA)[0]) == pytest.approx((5 * 0.6 - 2 * 0.5) / 7)
    assert stats.average_gap([], ALPHA) == (0, -1, 1)


@given(st.lists(st.tuples(tallies, tallies), max_size=8))
def test_swapping_the_groups_negates_the_gap_exactly(pairs):
    estimate, low, high = stats.average_gap(pairs, ALPHA)
    assert -1 <= low <= estimate <= high <= 1
    assert stats.average_gap([pair[::-1] for pair in pairs[::-1]], ALPHA) == (-estimate, -high, -low)


@pytest.mark.parametrize("level", [ALPHA, Fraction(1, 10**6)])
@pytest.mark.parametrize(("n", "m"), [(1, 1), (1, 50), (2, 2), (3, 5), (6, 100), (30, 30)])
def test_the_limits_of_one_gap_hold_exactly(n, m, level):
    low = np.array(
        [
            [stats.average_gap([(Tally(n, i), Tally(m, j))], level)[1] for j in range(m + 1)]
            for i in range(n + 1)
        ],
        dtype=float,
    )
    rates = [0.001, 0.01, *np.linspace(0.05, 0.95, 19), 0.99, 0.999]
    first, second = ([oracle.binom.pmf(np.arange(k + 1), k, rate) for rate in rates] for k in (n, m))
    for p, left in zip(rates, first, strict=True):
        for q, right in zip(rates, second, strict=True):
            assert left @ (low > p - q) @ right <= level / 2


@pytest.mark.parametrize(
    ("n", "first", "second"),
    [(1, [0.6] * 60, [0.4] * 60), (1, [0.02] * 60, [0.001] * 60), (4, [0.9, 0.2] * 20, [0.1, 0.6] * 20)],
)
def test_the_limits_hold_over_many_small_strata(n, first, second):
    random, truth, missed = np.random.default_rng(3), np.mean(first) - np.mean(second), 0
    for _ in range(300):
        counts = random.binomial(n, [first, second]).T.tolist()
        _, low, high = stats.average_gap([(Tally(n, i), Tally(n, j)) for i, j in counts], ALPHA)
        missed += not low <= truth <= high
    assert missed <= 15


def test_the_limits_are_nearly_normal_in_a_large_sample_and_narrow_with_the_variance():
    n = 10**6
    _, low, high = stats.average_gap([(Tally(n, n // 2), Tally(n, n // 2))], ALPHA)
    assert float(high) == float(-low) == pytest.approx(1.96 * (0.5 / n) ** 0.5, rel=0.01)
    constant = Tally(n, Fraction(n, 2), Fraction(n, 4))
    assert 0 < stats.average_gap([(constant, constant)], ALPHA)[2] < 1e-5


def test_equal_means_are_not_told_apart_by_shape_or_by_rounding():
    assert p_value() == p_value([[30] * 500, [30] * 7]) == 1
    assert p_value(*[[[0, 100] * 50, [50] * 900]] * 3) == 1
    unit, third = 10**400, 10**400 // 3
    constant = {(third, unit - third): 10**14}
    around = {(third + step, unit - third - step): 10**13 for step in (-1, 1)}
    assert mean_test([{"f": constant, "m": around}] * 5) == 1


@pytest.mark.parametrize(("strata", "few"), [(1, 5), (1, 30), (30, 1), (30, 2), (30, 10)])
def test_a_small_group_with_rare_high_scores_raises_no_false_alarm(strata, few):
    draws = 100 * np.random.default_rng(4).binomial(1, 0.1, (200, strata, few))
    assert np.mean([p_value(*([row, [10] * 20] for row in rows)) <= 0.05 for rows in draws]) <= 0.05


def test_shifts_are_found_whether_common_cancelling_or_in_one_stratum():
    low, high = [38, 40, 42], [48, 50, 52]
    assert p_value(*[[[40], [50]]] * 200) < 1e-4
    assert p_value(*[[low, high], [high, low]] * 100) < 1e-4
    noise = np.random.default_rng(6).integers(0, 101, (10_000, 2, 3)).tolist()
    assert p_value(*noise) > 0.05
    assert p_value(*noise, [[20] * 60, [80] * 60]) < 1e-4


def test_every_target_value_is_compared():
    strata = [{"f": {(2, 3, 5): 200}, "m": {(2, 5, 3): 200}}]
    assert mean_test(strata) < 1e-9


@given(st.lists(st.lists(st.lists(st.integers(0, 100), max_size=4), min_size=3, max_size=3), max_size=4))
def test_order_does_not_matter(strata):
    strata = [[row * 20 for row in rows] for rows in strata]
    mirrored = [[[100 - k for k in row[::-1]] for row in rows[::-1]] for rows in strata[::-1]]
    assert p_value(*strata) == p_value(*mirrored)
