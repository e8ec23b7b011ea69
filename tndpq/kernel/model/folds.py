"""Replays the splits of a model that averages folds. No gap exceeds the mean of the folds' widest gaps."""

from collections.abc import Sequence
from fractions import Fraction

from tndpq.kernel.model import reasons as no
from tndpq.kernel.model.splits import UNSPLIT, boxes
from tndpq.kernel.model.twins import TwinSpace
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.step import Splits


class WideFolds(Refusal, code="no-evidence"):
    message = "these splits do not bound every gap by {tolerance}"
    note = "the mean of the folds' bounds is {bound}"
    help = "`by auto` looks for finer splits, or for a witness"
    bound: Fraction
    tolerance: Fraction


def replay_folds(folds: Sequence[TwinSpace], splits: Splits | None, tolerance: Fraction) -> Fraction:
    """Return a bound on every gap between twins' outputs. `splits` has a tree for each fold, in order."""
    # The scores' own bounds cost more, and a large model has too many cells for them.
    for by_scores in (False, True):
        if (bound := _mean_bound(folds, splits or UNSPLIT * len(folds), by_scores)) <= tolerance:
            return bound
    raise WideFolds(bound, tolerance)


def _mean_bound(folds: Sequence[TwinSpace], splits: Splits, by_scores: bool) -> Fraction:
    total, number = Fraction(0), 0
    for twins in folds:
        leaves = list(boxes(twins, splits, number))
        number, widest = leaves[-1][0], Fraction(0)
        gaps = [(twins.gap.most(box), box) for _, box in leaves]
        for gap, box in sorted(gaps, key=lambda leaf: (leaf[0] is None, leaf[0] or 0), reverse=True):
            if _probability(twins.widest(gap)) <= widest:
                break  # The gaps that follow are no greater.
            widest = max(widest, _probability(twins.widest_in(box, gap) if by_scores else twins.widest(gap)))
        total += widest
    require(number == len(splits), no.BadSplit(number + 1))
    return total / len(folds)


def _probability(bound: Fraction | None) -> Fraction:
    return Fraction(1) if bound is None else bound
