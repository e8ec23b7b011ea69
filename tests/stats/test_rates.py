import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as oracle

from tndpq import stats
from tndpq.errors import TndpqError
from tndpq.kernel.trusted import Tally
from tndpq.stats.tails import chi_square_tail

ALPHA = Fraction(1, 20)
LEVELS = [ALPHA, Fraction(1, 10**12)]
MILLIONS = 10**7
tallies = st.integers(1, 300).flatmap(lambda n: st.builds(Tally, st.just(n), st.integers(0, n), st.none()))


def close(expected, rel=1e-8):
    return pytest.approx(expected, rel=rel, abs=1e-300)


def table(first, second):
    return [[tally.total, tally.n - tally.total] for tally in (first, second)]


def test_importing_loads_no_heavy_library_and_the_stratified_test_needs_no_scipy():
    script = """
import sys
from tndpq import stats
print("numpy" in sys.modules)
stats.independence([{0: {0: 5, 1: 2}, 1: {0: 1, 1: 9}}] * 2, 0.05)
print("scipy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["False"] * 2


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("n", [1, 7, 1000, MILLIONS])
def test_intervals_are_clopper_pearson(n, level):
    for k in {0, 1, n // 3, n // 2, n - 1, n}:
        low, high = stats.interval(Tally(n, k), level)
        expected = oracle.beta.ppf(float(level / 2), k, n - k + 1) if k else 0
        assert float(low) == pytest.approx(expected, rel=1e-8, abs=2e-16)
        assert float(high) == (close(oracle.beta.isf(float(level / 2), k + 1, n - k)) if k < n else 1)
        assert (low == 0, high == 1) == (k == 0, k == n)


@pytest.mark.parametrize("level", LEVELS)
def test_intervals_at_huge_weights_meet_their_poisson_and_normal_limits(level):
    n, tail = 10**15, float(level / 2)
    for k in (1, 1000, 10**8 + 1):
        expected = close([oracle.gamma.ppf(tail, k), oracle.gamma.isf(tail, k + 1)], 1e-5)
        assert [float(n * limit) for limit in stats.interval(Tally(n, k), level)] == expected
        assert [float(n * (1 - limit)) for limit in stats.interval(Tally(n, n - k), level)[::-1]] == expected
    margin = oracle.norm.isf(tail) * math.sqrt(0.16 / n)
    limits = stats.interval(Tally(n, n // 5), level)
    assert [float(limit - Fraction(1, 5)) for limit in limits] == close([-margin, margin], 1e-5)


@given(tallies, st.fractions(0, 1, max_denominator=50))
def test_the_binomial_test_doubles_a_tail_and_goes_with_the_interval(tally, chance):
    law = oracle.binom(tally.n, float(chance))
    p = stats.binomial(tally, chance)
    assert p == close(min(1, 2 * law.cdf(tally.total), 2 * law.sf(tally.total - 1)))
    low, high = stats.interval(tally, Fraction(1, 23))
    assert (p > 1 / 23) == (low <= chance <= high)


@pytest.mark.parametrize(("n", "k"), [(MILLIONS, 0), (MILLIONS, 5_004_000), (10**10, 5_000_100_000)])
def test_the_binomial_test_on_many_runs(n, k):
    expected = min(1, 2 * oracle.binom.cdf(k, n, 0.5), 2 * oracle.binom.sf(k - 1, n, 0.5))
    assert stats.binomial(Tally(n, k), Fraction(1, 2)) == close(expected, 1e-4)


@given(tallies, tallies)
def test_fisher_agrees_with_scipy_whichever_group_is_first(first, second):
    p = stats.fisher(first, second, False)
    assert p == stats.fisher(second, first, False) == close(oracle.fisher_exact(table(first, second)).pvalue)
    assert stats.fisher(first, second, True) == close(oracle.fisher_exact(table(first, second), "greater")[1])


@pytest.mark.parametrize(
    "counts", [(0, 0), (0, 9), (MILLIONS, MILLIONS - 4), (5_010_000, 5_000_000), (0, MILLIONS)]
)
def test_fisher_on_ten_million_runs(counts):
    pair = [Tally(MILLIONS, k) for k in counts]
    for one_sided, alternative in ((False, "two-sided"), (True, "greater")):
        expected = oracle.fisher_exact(table(*pair), alternative).pvalue
        assert stats.fisher(*pair, one_sided) == close(expected, 1e-6)


def test_fisher_at_huge_weights_meets_its_binomial_and_normal_limits():
    n = 10**15
    assert stats.fisher(Tally(n, 3), Tally(n, 30), False) == close(oracle.binomtest(3, 33).pvalue)
    first, second = Tally(n, n // 10 + 4 * MILLIONS), Tally(n, n // 10)
    tail = oracle.norm.sf(4 * MILLIONS / math.sqrt(2 * n * 0.09))
    assert stats.fisher(first, second, False) == close(2 * tail, 1e-4)
    assert stats.fisher(second, first, True) == close(1 - tail, 1e-6)


@pytest.mark.parametrize("n", [1, 2, 10, 200])
@pytest.mark.parametrize("values", [(0, 1), (Fraction(1, 10), 1), (Fraction(2, 5), Fraction(3, 5))])
def test_the_interval_of_a_mean_holds_its_level_exactly(n, values):
    a, b = values
    k = np.arange(n + 1)
    sums = [Tally(n, (n - j) * a + j * b, (n - j) * a * a + j * b * b) for j in range(n + 1)]
    low, high = np.array([stats.interval(tally, ALPHA) for tally in sums], dtype=float).T
    for chance in np.linspace(0.001, 0.999, 50):
        mean, law = float(a + (b - a) * chance), oracle.binom.pmf(k, n, chance)
        assert max(law[low > mean].sum(), law[high < mean].sum()) <= 0.025


def test_the_interval_of_a_mean_narrows_with_the_variance():
    low, high = stats.interval(Tally(10_000, 5000, 2500), ALPHA)
    assert 0.498 < low < 0.5 < high < 0.502


def test_what_cannot_be_tested_is_refused():
    with pytest.raises(TndpqError, match="whole counts"):
        stats.binomial(Tally(Fraction(5, 2), 1), ALPHA)
    with pytest.raises(TndpqError, match="too many to test"):
        stats.interval(Tally(10**400, 1), ALPHA)
    with pytest.raises(TndpqError, match="finer than"):
        stats.interval(Tally(9, 1, 1), Fraction(1, 10**400))


@pytest.mark.parametrize("degrees", [1, 2.5, 30, 10**6])
@pytest.mark.parametrize("tail", [0.2, 0.01, 1e-12])
def test_the_chi_square_tail_is_close_and_errs_high(degrees, tail):
    assert 0.999 < chi_square_tail(oracle.chi2.isf(tail, degrees), degrees) / tail < 1.15


def test_holm():
    assert stats.holm([0.04, 0.01, 0.03, 0.9, 0.01]) == close([0.09, 0.05, 0.09, 0.9, 0.05])
    assert stats.holm([0.7, 0.6]) == [1, 1]
    assert stats.holm([]) == []
