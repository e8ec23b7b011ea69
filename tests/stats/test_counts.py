import itertools
import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as oracle

from tndpq import stats
from tndpq.errors import TndpqError

NAMES = [None, "f", 3, (1, "x"), Fraction(1, 2), True]


def p_value(*tables):
    strata = [{g: dict(enumerate(map(int, row))) for g, row in enumerate(table)} for table in tables]
    return stats.independence(strata, Fraction(1, 20))


def two_by_two(k, total, row, column):
    return [[k, row - k], [column - k, total - row - column + k]]


def test_one_refused_woman_against_six_approved_men():
    assert p_value([[1, 0], [0, 6]]) == pytest.approx(1 / 7)


def test_strata_with_one_group_or_one_outcome_say_nothing():
    silent = [[[5, 9]], [[4], [70]], [[3, 0], [8, 0]], [[0, 0], [2, 2]], []]
    assert p_value() == p_value(*silent) == 1
    assert p_value([[9, 1], [2, 8]], *silent) == p_value([[9, 1], [2, 8]])


@pytest.mark.parametrize("table", [[[9, 1], [2, 8]], [[3, 3], [27, 2967]], [[300, 200], [200, 300]]])
def test_one_table_gets_fishers_test(table):
    assert p_value(table) == pytest.approx(oracle.fisher_exact(table).pvalue, rel=1e-6, abs=0)


def test_matched_pairs_get_the_sign_test():
    p = p_value(*[[[1, 0], [0, 1]]] * 70, *[[[0, 1], [1, 0]]] * 20)
    assert p == pytest.approx(oracle.binomtest(20, 90).pvalue, rel=1e-6, abs=0)


@given(st.data(), st.integers(2, 6), st.integers(2, 6), st.randoms(use_true_random=False))
def test_names_and_order_do_not_matter(data, groups, outcomes, random):
    weights = st.sampled_from([0, 0, 1, 1, 2, 9, 40])
    rows = st.lists(weights, min_size=outcomes, max_size=outcomes)
    tables = data.draw(st.lists(st.lists(rows, min_size=groups, max_size=groups), max_size=4))

    def shuffled(items):
        items = list(items)
        return random.sample(items, len(items))

    group, outcome = shuffled(NAMES), shuffled(NAMES)
    renamed = [
        {
            group[g]: {outcome[t]: n for t, n in shuffled(enumerate(row)) if n}
            for g, row in shuffled(enumerate(table))
        }
        for table in shuffled(tables)
    ]
    assert stats.independence(renamed, Fraction(1, 20)) == p_value(*tables)


@pytest.mark.parametrize(
    ("margins", "copies"),
    [
        ((7, 1, 1), 30),
        ((30, 1, 1), 128),
        ((8, 4, 4), 6),
        ((1000, 10, 10), 4),
        ((3000, 6, 30), 5),
        ((60, 30, 20), 2),
        ((10**6, 1000, 300_000), 1),
        ((10**6, 1000, 500_000), 1),
    ],
)
def test_the_level_holds_exactly_far_into_the_tail(margins, copies):
    law = oracle.hypergeom(*margins)
    chance = {k: p for k in range(min(margins) + 1) if (p := law.pmf(k)) > 1e-20}
    found = []
    for counts in itertools.combinations_with_replacement(chance, copies):
        weight = math.factorial(copies) / math.prod(math.factorial(counts.count(k)) for k in set(counts))
        if (weight := weight * math.prod(chance[k] for k in counts)) > 1e-20:
            found.append((p_value(*(two_by_two(k, *margins) for k in counts)), weight))
    assert sum(weight for _, weight in found) == pytest.approx(1)
    for level in (0.2, 0.05, 0.01, 1e-3, 1e-6, 1e-9, 1e-12):
        assert sum(weight for p, weight in found if p <= level) <= level


@pytest.mark.parametrize(
    ("rows", "columns", "strata"),
    [([6, 6, 6, 2982], [30, 2970], 1), ([3] * 100, [150, 150], 1), ([1, 2, 5], [1, 3, 4], 20)],
)
def test_the_level_holds_in_larger_tables(rows, columns, strata):
    draws = oracle.random_table(rows, columns).rvs((200, strata), random_state=np.random.default_rng(1))
    assert np.mean([p_value(*tables) <= 0.05 for tables in draws]) <= 0.05


def test_effects_that_cancel_are_found():
    assert p_value([[40, 10], [10, 40]], [[10, 40], [40, 10]]) < 1e-12
    assert p_value(*[[[2, 0], [0, 2]], [[0, 2], [2, 0]]] * 100) < 1e-12


def test_one_stark_stratum_is_not_drowned():
    noise = oracle.random_table([4, 4], [4, 4]).rvs(20_000, random_state=np.random.default_rng(2))
    assert p_value(*noise) > 0.05
    assert p_value(*noise, [[60, 0], [0, 60]]) < 1e-4


def test_many_groups_or_outcomes_that_each_differ_a_little_are_found():
    table = np.array([[7, 3], [3, 7]] * 300)
    assert max(p_value(table), p_value(table.T)) < 1e-9


def test_huge_weights():
    n = 5 * 10**12
    assert p_value([[n, 3 * n], [2 * n, 6 * n]], [[n, n], [n, n]]) == 1
    table = [[n + 10**7, n - 10**7], [n, n]]
    assert p_value(table) == pytest.approx(oracle.chi2_contingency(np.array(table, float)).pvalue, rel=1e-4)
    assert p_value([[1, 0], [0, 100 * n]]) == pytest.approx(1 / (100 * n), abs=0)
    assert p_value([[n, 0], [0, n]]) == 0


def test_a_target_that_never_repeats_shows_nothing():
    assert p_value([[1, 0] * 20_000, [0, 1] * 20_000]) == 1


@pytest.mark.parametrize("stratum", [{g: {g: 1} for g in range(3000)}, {0: {0: 10**30}, 1: {1: 1}}])
def test_too_much_is_refused(stratum):
    with pytest.raises(TndpqError) as caught:
        stats.independence([stratum], Fraction(1, 20))
    assert caught.value.code == "limit"


def test_compas(public_data):
    rows = pd.read_csv(public_data / "compas.csv").query("race in ('African-American', 'Caucasian')")
    counts = rows.assign(flag=rows.decile_score >= 5).value_counts(
        ["age", "priors_count", "c_charge_degree", "race", "flag"]
    )
    strata = {}
    for (*x, race, flag), n in counts.items():
        strata.setdefault(tuple(x), {}).setdefault(race, {})[flag] = n
    assert 0 < stats.independence(list(strata.values()), Fraction(1, 20)) < 1e-8
