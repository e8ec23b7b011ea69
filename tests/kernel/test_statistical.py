from fractions import Fraction
from math import comb

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import stats

from tndpq.api.proofs import check_text

counts = st.integers(1, 200).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


def checked(steps, *groups):
    """The steps by name, after a count for each of the groups g0, g1, …"""
    lines = [
        f"observed g: {at} |- e: y @ {k} of {n}\ng{at}. g: {at} |- e: y @ ? by observation"
        for at, (k, n) in enumerate(groups)
    ]
    result = check_text("\n".join([*lines, steps]))
    assert not result.invalid, result.errors
    return {step.name: step.theorem for step in result.steps}


@given(counts, counts)
@example((10, 100), (90, 100))
def test_swapping_the_groups_never_changes_a_verdict(first, second):
    steps = "\n".join(
        f"{rule}{a}{c}. {rule} g: {a} vs g: {1 - a} |- e: y by {rule} g{c}, g{1 - c}"
        for rule in ("trust", "untrust")
        for a in (0, 1)
        for c in (0, 1)
    )
    found = checked(steps + "\nmore. excess g: 0 vs g: 1 |- e: y by excess g0, g1", first, second)
    table = [[k, n - k] for k, n in (first, second)]
    p = stats.fisher_exact(table).pvalue
    verdict = "trust" if round(p, 10) > 0.05 else "untrust"
    accepted = {name for name, theorem in found.items() if theorem and "trust" in name}
    assert accepted == {verdict + order for order in ("00", "01", "10", "11")}
    assert found[verdict + "01"].evidence.p_value == pytest.approx(p)
    assert bool(found["more"]) == (round(stats.fisher_exact(table, "greater").pvalue, 10) <= 0.05)


def test_a_p_value_of_exactly_alpha_rejects():
    assert checked("1. excess g: 0 vs g: 1 |- e: y by excess g0, g1", (3, 3), (0, 3))["1"]
    assert checked("1. untrust g: 0 vs g: 1 |- e: y by untrust g0, g1", (1, 1), (0, 19))["1"]
    assert not checked("1. untrust g: 0 vs g: 1 |- e: y by untrust g0, g1", (1, 1), (0, 18))["1"]


@given(counts, st.integers(0, 97))
@example((0, 10), 0)
@example((10, 10), 97)
@example((0, 10**7), 1)
@example((10**7, 10**7), 96)
@example((103_100, 10**7), 1)
def test_trust_and_intervals_follow_clopper_pearson(count, share):
    found = checked(
        f"assume m. |~ e: y @ {share}/97\ni. g: 0 |~ e: y @ ? by interval g0\n"
        "t. trust g: 0 |- e: y against ? by trust m, g0\nu. untrust g: 0 |- e: y against ? by untrust m, g0",
        count,
    )
    low, high = stats.binomtest(*count).proportion_ci()
    interval = found["i"].judgment
    assert (float(interval.low), float(interval.high)) == pytest.approx((low, high), abs=1e-10)
    assert bool(found["t"]) == (low <= share / 97 <= high) != bool(found["u"])


def test_a_shared_level_makes_claims_harder_and_trust_no_easier():
    steps = "u. untrust g: 0 vs g: 1 |- e: y by untrust g0, g1\nt. trust g: 0 vs g: 1 |- e: y by trust g0, g1"
    assert checked(steps, (30, 100), (45, 100))["u"]
    shared = checked("alpha 0.05 over 10\n" + steps, (30, 100), (45, 100))
    assert (shared["u"], shared["t"]) == (None, None)


def test_contraction_adds_the_levels_of_tests_only():
    found = checked(
        "1. g: 0 |~ e: y @ ? by interval g0\nassume h. g: 0 |~ e: y @ [0, 1/4]\n"
        "2. g: 0 |~ e: y @ ? by contraction 1, 1\n3. g: 0 |~ e: y @ [~0.108, 1/4] by contraction 1, h",
        (12, 60),
    )
    assert (found["2"].judgment.level, found["3"].judgment.level) == (Fraction(1, 10), Fraction(1, 20))


@given(counts, st.integers(1, 9))
def test_the_posterior_is_bayes_rule(count, tenths):
    (k, n), prior = count, {Fraction(1, 7): Fraction(tenths, 10), Fraction(2, 3): Fraction(10 - tenths, 10)}
    joint = [weight * comb(n, k) * rate**k * (1 - rate) ** (n - k) for rate, weight in prior.items()]
    beliefs = ", ".join(f"{rate}: {weight}" for rate, weight in prior.items())
    found = checked(f"1. posterior g: 0 |- e: y at 1/7 prior {{{beliefs}}} @ ? by posterior g0", count)
    assert found["1"].judgment.probability == joint[0] / sum(joint)


def test_two_of_five_gives_81_over_208():
    found = checked("1. posterior g: 0 |- e: y at 1/2 prior {1/6, 1/3, 1/2} @ ? by posterior g0", (2, 5))
    assert found["1"].judgment.probability == Fraction(81, 208)


def test_single_runs_pool_into_a_sample():
    runs = range(1000)
    step = f"1. g: {' + '.join(map(str, runs))} |- e: y @ ? by update {', '.join(f'g{at}' for at in runs)}"
    assert checked(step, *((at % 2, 1) for at in runs))["1"].judgment.counts == (500, 1000)


@pytest.mark.parametrize(
    "text",
    [
        "assume 1. |~ e: y @ 1e-999999999",
        "observed |- e: y @ 5 of 1000000000000000\n1. |- e: y @ ? by observation\n"
        "2. posterior |- e: y at 1/2 prior {1/3, 1/2} @ ? by posterior 1",
        "assume 1. |~ a: y @ 1e-6000\nassume 2. a: y |~ b: y @ 1e-6000\n"
        "3. |~ a: y * b: y @ ? by product 1, 2",
        "observed |- e: y @ 5 of 1e9000\n1. |- e: y @ ? by observation",
    ],
)
def test_a_vast_number_is_refused_before_it_is_worked_out(text):
    result = check_text(text)
    assert (result.exit_code, result.errors[0].code) == (2, "limit")
