"""Whose answer changes with a set of protected variables. This only chooses what to show or to propose."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import compress
from typing import Any

import numpy as np

from tndpq.models.answers import WHOLE, Answers
from tndpq.models.twins import Twins

PAIRS_SHOWN = 3


@dataclass(frozen=True)
class Pair:
    """Two groups in one stratum. `row` is a row used that is in the group `own`, if there is one."""

    stratum: int
    own: int
    twin: int
    row: int | None


@dataclass(frozen=True)
class Changes:
    """Weighted shares of the rows. `pairs` differ by more than is allowed, the worst first."""

    changed: Fraction
    flipped: Fraction | None
    largest: float
    pairs: list[Pair]


def changes(twins: Twins, answers: Answers, part: Sequence[str], allowed: Fraction) -> Changes:
    axes = [twins.roles.protected.index(name) for name in part]
    unit = WHOLE if answers.kind == "probabilities" else 1
    distance = _distances(twins, answers.scores, axes, answers.kind == "labels")
    noise, most = (int(answers.noise * WHOLE), int(allowed * WHOLE)) if unit > 1 else (0, int(allowed))
    changed = distance > noise
    flipped = None
    if answers.labels is not None:
        flips = _distances(twins, answers.labels[..., None], axes, True) > 0
        flipped = _share(twins, flips if answers.own_labels else flips & changed)
    pairs = _worst(twins, answers.scores, axes, distance, most)
    return Changes(_share(twins, changed), flipped, float(distance.max() / unit), pairs)


def flipped_pairs(twins: Twins, answers: Answers, part: Sequence[str]) -> tuple[list[Pair], bool]:
    """Pairs whose labels differ, and whether noise around a tie could account for them all."""
    axes, labels = [twins.roles.protected.index(name) for name in part], answers.labels[..., None]
    flips = _distances(twins, labels, axes, True)
    ranked = np.sort(answers.scores, axis=2)
    clear = flips * (ranked[..., -1] - ranked[..., -2] > 2 * int(answers.noise * WHOLE))
    return _worst(twins, labels, axes, clear, 0), bool(flips.any() and not clear.any())


def _distances(twins: Twins, scores: Any, axes: Sequence[int], labels: bool) -> Any:
    """How far each answer lies from that of its furthest twin. Labels are 0 or 1 apart."""
    scores = scores.astype(float) if scores.dtype.kind == "f" else scores
    grid, over = scores.reshape(len(scores), *twins.sizes, -1), tuple(axis + 1 for axis in axes)
    furthest = np.maximum(grid.max(over, keepdims=True) - grid, grid - grid.min(over, keepdims=True))
    distance = furthest.max(axis=-1).reshape(len(scores), -1)
    return (distance > 0).astype(np.int64) if labels else distance


def _share(twins: Twins, marked: Any) -> Fraction:
    weights = compress(twins.rows.weights, marked[twins.stratum_of, twins.group_of].tolist())
    return Fraction(sum(weights), twins.rows.account.used)


def _worst(twins: Twins, scores: Any, axes: Sequence[int], distance: Any, most: int) -> list[Pair]:
    """Pairs with a real individual if any will do, and else one pair of two twins."""
    real = distance[twins.stratum_of, twins.group_of]
    chosen: dict[int, tuple[int, int | None]] = {}
    for row in np.argsort(-real, kind="stable")[: np.count_nonzero(real > most)].tolist():
        chosen.setdefault(int(twins.stratum_of[row]), (int(twins.group_of[row]), row))
        if len(chosen) == PAIRS_SHOWN:
            break
    if not chosen and distance.max() > most:
        stratum, group = map(int, np.unravel_index(distance.argmax(), distance.shape))
        chosen[stratum] = group, None
    grid = np.indices(twins.sizes).reshape(len(twins.sizes), -1)
    fixed, pairs = np.delete(grid, list(axes), axis=0), []
    for stratum, (own, row) in chosen.items():
        alike = np.flatnonzero((fixed == fixed[:, [own]]).all(axis=0))
        gaps = abs(scores[stratum, alike] - scores[stratum, own]).max(axis=1)
        pairs.append(Pair(stratum, own, int(alike[gaps.argmax()]), row))
    return pairs
