import random
from fractions import Fraction

import pytest

from tndpq.numerals import at_least, at_most, percents_apart


@pytest.mark.parametrize(
    ("rates", "shown"),
    [
        ((0.04, 0.005), ["4.0%", "0.5%"]),
        ((0.5001, 0.5004), ["50.01%", "50.04%"]),
        ((0.00045, 0.00004), ["0.045%", "0.004%"]),
        ((0.3, 0.3), ["30.0%", "30.0%"]),
    ],
)
def test_two_rates(rates, shown):
    assert percents_apart(*rates) == shown


def test_different_rates_never_look_equal():
    draw = random.Random(0)
    for _ in range(2000):
        n = 10 ** draw.randint(1, 12) + 3
        k = draw.choice([0, n - 1, draw.randint(1, n - 2)])
        low, high = percents_apart(Fraction(k, n), Fraction(k + 1, n))
        assert low != high


def test_a_bound_is_rounded_outwards():
    assert (at_most(0.05153), at_least(0.05157)) == ("0.0516", "0.0515")
    assert at_most(Fraction(1, 10)) == at_least(0.3 - 0.2) == "0.1"
