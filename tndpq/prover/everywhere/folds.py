"""Bounds for a model that averages folds: the mean of the folds' own bounds, and a witness for the mean."""

from collections.abc import Collection, Sequence
from fractions import Fraction
from itertools import chain
from statistics import mean

from tndpq.kernel.model.plain import PlainModel
from tndpq.prover.everywhere.results import MOST_PAIRS, GapBounds, WorstPair


def averaged(model: PlainModel, protected: Collection[str], bounds: Sequence[GapBounds]) -> GapBounds:
    """Return the bounds of the whole model from those of its folds. Its score is the mean of theirs."""
    pairs = [WorstPair.of(model, *pair.points) for fold in bounds for pair in fold.pairs[: MOST_PAIRS // 2]]
    pairs.sort(key=lambda pair: -pair.gap)
    if pairs:
        pairs.insert(0, _mixed(model, protected, pairs[0], [fold.pairs[0] for fold in bounds if fold.pairs]))
    trees = [fold.splits for fold in bounds if fold.splits is not None]
    score_highs = [fold.score_high for fold in bounds if fold.score_high is not None]
    return GapBounds(
        mean(Fraction(1) if fold.high is None else fold.high for fold in bounds),
        max((pair.scores[0] - pair.scores[1] for pair in pairs), default=Fraction(0)),
        mean(score_highs) if len(score_highs) == len(bounds) else None,
        pairs[:MOST_PAIRS],
        tuple(chain(*trees)) if len(trees) == len(bounds) else None,
        sum(fold.boxes for fold in bounds),
        all(fold.finished for fold in bounds),
    )


def _mixed(
    model: PlainModel, protected: Collection[str], best: WorstPair, others: Sequence[WorstPair]
) -> WorstPair:
    """Return the pair after taking from the others, one input at a time, whatever widens its gap."""
    for name in (name for name in model.named if name not in protected and name in model.read):
        for entry in dict.fromkeys(other.higher[name] for other in others):
            if entry != best.higher[name]:
                rival = WorstPair.of(model, *({**point, name: entry} for point in best.points))
                best = rival if rival.gap > best.gap else best
    return best
