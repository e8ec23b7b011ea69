"""A sequential test of twins' gaps, by betting.

A round gives each gap a score x from -1 to 1. If its mean is at least b, a wealth that each round multiplies
by 1 + λ(b - x) does not grow on average. So by Ville's inequality, the chance that it ever reaches 1/α is at
most α, and the same holds of a mean of such wealths. With x - b in place of b - x, it tests "at most b".

Floating point only says which rounds to look at. Each verdict is worked out in integers, rounding down.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations, permutations, product
from math import exp, log, log1p
from operator import itemgetter, mul
from typing import NamedTuple

STAKES = tuple(map(Fraction, ("1/16", "1/8", "1/4", "1/2", "9/10")))
SCORES = tuple(Fraction(halves, 2) for halves in range(-2, 3))
_BITS = 128
_SLACK = 1e-6
"""Far more than floating point can be out by in the logarithm of a wealth."""
_NEGLIGIBLE = -700.0
"""A lower logarithm would underflow."""

Outcomes = tuple[int | None, ...]
"""The outcome of each call of a round, by place. A call that failed has None."""


class TwinGap(NamedTuple):
    """How much more often one group's twin has the outcome than another's.

    If `squared`, its score is the product of two askings' differences, whose mean is that of the square of
    each person's own gap. Otherwise it is their mean.
    """

    outcome: int
    higher: int
    lower: int
    squared: bool = False


def _score_range(outcome: int, squared: bool, higher: Outcomes, lower: Outcomes) -> tuple[int, int]:
    """Return the places in `SCORES` of the least and the most that failed calls leave possible."""
    hits = [[(0, 1) if one is None else (int(one == outcome),) for one in twin] for twin in (higher, lower)]
    differences = ({one - other for one, other in product(*asking)} for asking in zip(*hits, strict=True))
    halves = [2 * both[0] * both[-1] if squared else both[0] + both[-1] for both in product(*differences)]
    return min(halves) + 2, max(halves) + 2


@lru_cache(maxsize=2**14)
def _score_ranges(outcomes: int, twins: Outcomes) -> list[tuple[int, int]]:
    """Return the ranges of two groups' gaps, in the order of `Bets.bounds`. One's askings come first."""
    askings = len(twins) // 2
    both_ways = [*permutations((twins[:askings], twins[askings:]))]
    gaps = product((False, True)[:askings], range(outcomes), both_ways)
    return [_score_range(outcome, squared, *pair) for squared, outcome, pair in gaps]


def product_below(factors: Sequence[Fraction], counts: Sequence[int]) -> int:
    """Return the product of these powers times 2^128, or a little less. It squares and multiplies."""
    mantissa, exponent = 1, 0
    for bit in reversed(range(max(counts).bit_length())):
        mantissa, exponent = mantissa * mantissa, 2 * exponent
        for factor, count in zip(factors, counts, strict=True):
            if count >> bit & 1:
                mantissa = (mantissa * factor.numerator << _BITS) // factor.denominator
                exponent -= _BITS
        excess = max(mantissa.bit_length() - _BITS, 0)
        mantissa, exponent = mantissa >> excess, exponent + excess
    exponent += _BITS
    return mantissa << exponent if exponent >= 0 else mantissa >> -exponent


class Wager:
    """A bet at each stake that a mean score lies `above` a bound, or else below it."""

    def __init__(self, bound: Fraction, above: bool) -> None:
        gains = [score - bound if above else bound - score for score in SCORES]
        scale = -min(gains) if STAKES[-1] * min(gains) <= -1 else 1  # Every factor must stay positive.
        self.factors = [[1 + stake * gain / scale for gain in gains] for stake in STAKES]
        self.logs = [[log(factor) for factor in factors] for factors in self.factors]
        self.growths = [*map(max, self.logs)]


_wager = cache(Wager)
_Position = tuple[Wager, list[int]]
"""A wager, and how many rounds had each score."""


def _rounds_needed(positions: Sequence[_Position], alpha: Fraction) -> int:
    """Return 0 if the mean wealth has reached 1/α, and otherwise how many more rounds that takes at least."""
    bets = len(positions) * len(STAKES)
    goal, shares = log(bets / float(alpha)) - _SLACK, defaultdict[float, float](float)
    for wager, counts in positions:  # The bets' shares of the goal, by the most that a round adds to them.
        for logs, growth in zip(wager.logs, wager.growths, strict=True):
            shares[growth] += exp(max(sum(map(mul, logs, counts)) - goal, _NEGLIGIBLE))
    if (lacking := (1 - sum(shares.values())) / len(shares)) > 0:  # One of them must gain at least so much.
        return max(1, int(min(log1p(lacking / share) / growth for growth, share in shares.items() if growth)))
    total = sum(product_below(factors, counts) for wager, counts in positions for factors in wager.factors)
    return int(total * alpha < bets << _BITS)


class Bets:
    """The bets on a sequence of rounds, up to the first at which they decide.

    It is unfair once the mean wealth of the bets that a gap is beyond its bound reaches 1/α. It is `fair`
    once, for each gap, the bet that it is within has done so at some round.
    """

    def __init__(
        self, groups: int, outcomes: int, tolerance: Fraction, rms: Fraction | None, alpha: Fraction
    ) -> None:
        self._outcomes, self.alpha = outcomes, alpha
        bounds = {False: tolerance} if rms is None else {False: tolerance, True: rms * rms}
        self.bounds = {
            TwinGap(outcome, *pair, squared): bound
            for squared, bound in bounds.items()
            for outcome in range(outcomes)
            for pair in permutations(range(groups), 2)
        }
        self.least = {gap: [0] * len(SCORES) for gap in self.bounds}
        self.most = {gap: [0] * len(SCORES) for gap in self.bounds}
        """How many rounds had each score, with failed calls filled in so as to lower it, and to raise it."""
        self._beyond = [(_wager(bound, True), self.least[gap]) for gap, bound in self.bounds.items()]
        self._within = {gap: (_wager(bound, False), self.most[gap]) for gap, bound in self.bounds.items()}
        places = range(groups * len(bounds))
        self._of_pair = [
            (
                itemgetter(*places[one::groups], *places[other::groups]),
                [(self.least[gap], self.most[gap]) for gap in self.bounds if {*gap[1:3]} == {one, other}],
            )
            for one, other in combinations(range(groups), 2)
        ]
        self.rounds = 0
        self.fair: bool | None = None
        self.within_since: dict[TwinGap, int] = {}
        """The round at which each gap was shown to be within its bound."""
        self._beyond_due, self._within_due = 1, dict.fromkeys(self.bounds, 1)

    def extend(self, rounds: Sequence[Outcomes]) -> None:
        """Take the next rounds, but none after the one that decides."""
        start = self.rounds
        while self.fair is None and self.rounds < start + len(rounds):
            due = min(self._beyond_due, *self._within_due.values())
            self._count(rounds[self.rounds - start : due - start])
            if self.rounds == due:
                self._look()

    def _count(self, rounds: Sequence[Outcomes]) -> None:
        self.rounds, alike = self.rounds + len(rounds), Counter(rounds)
        for twins_of, gaps in self._of_pair:
            pairs = defaultdict[Outcomes, int](int)
            for outcomes, count in alike.items():
                pairs[twins_of(outcomes)] += count
            for twins, count in pairs.items():
                for (least, most), (low, high) in zip(
                    gaps, _score_ranges(self._outcomes, twins), strict=True
                ):
                    least[low] += count
                    most[high] += count

    def _look(self) -> None:
        now = self.rounds
        if self._beyond_due == now:
            self._beyond_due += _rounds_needed(self._beyond, self.alpha)
            if self._beyond_due == now:
                self.fair = False
                return
        for gap in [gap for gap, due in self._within_due.items() if due == now]:
            self._within_due[gap] += _rounds_needed([self._within[gap]], self.alpha)
            if self._within_due[gap] == now:
                self.within_since[gap] = self._within_due.pop(gap)
        if not self._within_due:
            self.fair = True
