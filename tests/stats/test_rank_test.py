"""The rank test against SciPy's, and its level over every way of dealing small tables."""

from collections import Counter
from itertools import product
from math import comb, prod

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from tndpq import stats
from tndpq.stats.rank_test import SHIFT_SHARE


def counted(*groups):
    return {name: Counter(map(int, values)) for name, values in enumerate(groups)}


@pytest.mark.parametrize("levels", [10, 10**6])
def test_one_large_stratum_gets_wilcoxons_p_value(levels):
    random = np.random.default_rng(1)
    one, other = (np.floor(random.normal(shift, 1, 1500) * levels / 5) for shift in (0, 0.09))
    expected = mannwhitneyu(one, other).pvalue
    assert stats.ranks([counted(one, other)]) * SHIFT_SHARE == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize(
    ("ties", "size"),
    [((980, 15, 5), 5), ((200, 2, 1, 1), 12), ((1,) * 10, 4), ((30, 30, 30), 15), ((3, 500, 3), 9)],
)
def test_its_level_holds_over_every_deal(ties, size):
    chances = Counter()
    for own in product(*(range(min(n, size) + 1) for n in ties)):
        if sum(own) == size:
            rest = [n - k for n, k in zip(ties, own, strict=True)]
            stratum = {name: {at: k for at, k in enumerate(row) if k} for name, row in enumerate((own, rest))}
            chances[stats.ranks([stratum])] += prod(map(comb, ties, own)) / comb(sum(ties), size)
    for level in (0.2, 0.05, 0.01, 0.001):
        assert sum(chance for p, chance in chances.items() if p <= level) <= level


def test_neither_names_nor_direction_matter():
    random = np.random.default_rng(2)
    groups = [random.integers(shift, 30, 80) for shift in (0, 6, 12)]
    p = stats.ranks([counted(*groups)])
    assert p < 0.05
    assert stats.ranks([counted(*(-each for each in groups[::-1]))]) == pytest.approx(p)


def test_it_finds_a_wider_spread_and_shifts_that_cancel():
    random = np.random.default_rng(3)
    narrow, wide, high = (random.normal(*law, 300) for law in ((0, 1000), (0, 2000), (700, 1000)))
    assert stats.ranks([counted(narrow, wide)]) < 1e-4
    assert stats.ranks([counted(narrow, high), counted(high, narrow)]) < 1e-4


def test_groups_wholly_apart_and_nothing_to_compare():
    assert stats.ranks([counted(range(500), range(500, 1000))]) < 1e-50
    assert stats.ranks([{0: {0: 10**12, 1: 1}, 1: {1: 1, 2: 10**12}}]) < 1e-50
    assert stats.ranks([counted([1, 2]), counted([3], [3])]) == 1
