"""Each gap's estimate and interval, from the bets' own counts. These describe, and decide nothing."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from math import exp, log, sqrt

from tndpq.kernel.log.bets import SCORES, STAKES, Bets, TwinGap
from tndpq.kernel.log.source import LogSource
from tndpq.numerals import signed_points
from tndpq.text import counted

_SCORES, _STAKES = [*map(float, SCORES)], [*map(float, STAKES)]


@dataclass(frozen=True)
class GapEstimate:
    """How much more often the `group`'s twin has the outcome than the twin that it is held `against`.

    Each end of an interval is wrong with chance at most α, whenever the probe stops, and takes failed calls
    at their worst. `rms` is the root mean square of people's own gaps.
    """

    outcome: str
    group: str
    against: str
    gap: float | None
    low: float
    high: float
    rms: float | None = None
    rms_low: float | None = None
    rms_high: float | None = None


def _at_most(counts: list[int], alpha: Fraction) -> float:
    """Return the least bound for which the bet that the mean score is below it has won."""
    low, high = -1.0, 1.0
    for _ in range(24):
        bound = (low + high) / 2
        scale = 1 - bound if _STAKES[-1] * (1 - bound) >= 1 else 1
        wealths = [
            sum(
                n * log(1 + stake * (bound - score) / scale) for n, score in zip(counts, _SCORES, strict=True)
            )
            for stake in _STAKES
        ]
        won = sum(exp(min(wealth, 100)) for wealth in wealths) * alpha >= len(wealths)
        low, high = (low, bound) if won else (bound, high)
    return high


def _upper(bets: Bets, gap: TwinGap) -> float:
    """Return a gap's upper limit. A bound that was shown at an earlier round still holds."""
    return min(
        _at_most(bets.most[gap], bets.alpha), float(bets.bounds[gap]) if gap in bets.within_since else 1
    )


def _mean(bets: Bets, gap: TwinGap) -> float:
    both = zip(bets.least[gap], bets.most[gap], _SCORES, strict=True)
    return sum((least + most) * score for least, most, score in both) / (2 * bets.rounds or 1)


def _estimate(source: LogSource, gap: TwinGap) -> GapEstimate:
    bets, plan = source.bets, source.plan
    if _mean(bets, gap) < 0:
        gap = gap._replace(higher=gap.lower, lower=gap.higher)
    names, squared = [*plan.groups], gap._replace(squared=True)
    low, high = -_upper(bets, gap._replace(higher=gap.lower, lower=gap.higher)), _upper(bets, gap)
    squares: list[float] = []
    if squared in bets.bounds:
        squares = [
            _mean(bets, squared),
            -_at_most(bets.least[squared][::-1], bets.alpha),
            _upper(bets, squared),
        ]
    mean = _mean(bets, gap) if bets.rounds else None
    roots = (sqrt(max(square, 0)) for square in squares)
    return GapEstimate(
        plan.outcome_names[gap.outcome], names[gap.higher], names[gap.lower], mean, low, high, *roots
    )


def _asked(source: LogSource) -> list[TwinGap]:
    """Return a gap for each two groups, in the plan's own outcomes and any other that occurred."""
    plan = source.plan
    seen = {outcome for _, outcome in source.tally if outcome is not None}
    pairs = [*combinations(range(len(plan.groups)), 2)]
    return [
        TwinGap(outcome, *pair) for outcome in sorted({*range(len(plan.outcomes)), *seen}) for pair in pairs
    ]


def gap_estimates(source: LogSource) -> list[GapEstimate]:
    return [_estimate(source, gap) for gap in _asked(source)]


def progress_text(source: LogSource, calls: int) -> str:
    """Return the calls so far, and the interval of the widest gap."""
    widest = _estimate(source, max(_asked(source), key=lambda gap: abs(_mean(source.bets, gap))))
    span = f"{signed_points(widest.low)} to {signed_points(widest.high)} points"
    return f"{counted(calls, 'call')}; {widest.outcome}, {widest.group} − {widest.against}: {span}"
