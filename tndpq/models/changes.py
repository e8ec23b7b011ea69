"""Whose answer changes with a set of protected variables. This only chooses what to show or to propose."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from tndpq.auditing.results import LabelRate
from tndpq.kernel.values import Value
from tndpq.models.asking.answers import WHOLE, Answers
from tndpq.models.asking.twins import Twins, first_places, joint_codes
from tndpq.text import key_order, value_order

PAIRS_SHOWN = 3
_CLASSES_COMPARED = 20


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

    changed: float
    flipped: float | None
    largest: float
    pairs: list[Pair]
    largest_anywhere: float
    worst: Pair | None
    """These two take in the new inputs."""
    new_pairs: list[Pair]


def changes(
    twins: Twins, answers: Answers, part: Sequence[str], allowed: Fraction, oddness: Any = None
) -> Changes:
    """`oddness` says how far beyond the rows' ranges each new input lies."""
    axes = twins.axes(part)
    unit = WHOLE if answers.kind == "probabilities" else 1
    distance = _distances(twins, answers.scores, axes, answers.kind == "labels")
    noise, most = (int(answers.noise * WHOLE), int(allowed * WHOLE)) if unit > 1 else (0, float(allowed))
    changed = distance > noise
    flipped = None if answers.labels is None else _share(twins, label_flips(twins, answers, part))
    on_rows, scores = distance[: twins.real], answers.scores
    pairs = _worst(twins, scores, axes, on_rows, most)
    worst = _pair(twins, scores, axes, *np.unravel_index(distance.argmax(), distance.shape))
    worst = pairs[0] if pairs and distance[pairs[0].stratum, pairs[0].own] == distance.max() else worst
    return Changes(
        changed=_share(twins, changed),
        flipped=flipped,
        largest=float(on_rows.max() / unit),
        pairs=pairs,
        largest_anywhere=float(distance.max() / unit) if changed.any() else 0.0,
        worst=worst if changed.any() else None,
        new_pairs=_tamest(twins, scores, axes, distance, most, oddness),
    )


def label_flips(twins: Twins, answers: Answers, part: Sequence[str]) -> Any:
    """By stratum and group: whether a twin has another label, be it better or worse."""
    axes = twins.axes(part)
    flips = _distances(twins, answers.labels[..., None], axes, True) > 0
    if answers.own_labels:
        return flips
    noise = int(answers.noise * WHOLE) if answers.kind == "probabilities" else 0
    return flips & (_distances(twins, answers.scores, axes, answers.kind == "labels") > noise)


def _tamest(
    twins: Twins, scores: Any, axes: Sequence[int], distance: Any, most: float, oddness: Any
) -> list[Pair]:
    """Of the new inputs that show a good part of the widest gap, the one nearest to the rows' ranges."""
    gaps = distance[twins.real :].max(axis=1)
    if not (gaps > most).any():
        return []
    telling = np.flatnonzero((gaps > most) & (gaps >= gaps.max() / 2))
    stratum = twins.real + telling[np.lexsort([-gaps[telling], oddness[telling]])[0]]
    return [_pair(twins, scores, axes, stratum, distance[stratum].argmax())]


def flipped_pairs(twins: Twins, answers: Answers, part: Sequence[str], new: bool) -> tuple[list[Pair], bool]:
    """Pairs whose labels differ, among the `new` inputs too, and whether noise around a tie is to blame."""
    axes, labels = twins.axes(part), answers.labels[..., None]
    flips = _distances(twins, labels, axes, True)
    ranked = np.sort(answers.scores, axis=2)
    clear = flips * (ranked[..., -1] - ranked[..., -2] > 2 * int(answers.noise * WHOLE))
    pairs = _worst(twins, labels, axes, clear if new else clear[: twins.real], 0)
    return pairs, bool(flips[: twins.real].any() and not pairs)


def _distances(twins: Twins, scores: Any, axes: Sequence[int], labels: bool) -> Any:
    """How far each answer lies from that of its furthest twin. Labels are 0 or 1 apart."""
    over, furthest = tuple(axes), np.zeros(1, bool)
    for place in range(
        1 if scores.shape[2] == 2 else scores.shape[2]
    ):  # The second of two mirrors the first.
        # With the strata last, NumPy works along long rows.
        grid = np.array(scores[..., place].T, float if scores.dtype.kind == "f" else None, order="C")
        grid = grid.reshape(*twins.sizes, len(scores))
        gaps = np.maximum(grid.max(over, keepdims=True) - grid, grid - grid.min(over, keepdims=True))
        furthest = np.maximum(furthest, gaps)
    distance = furthest.reshape(-1, len(scores)).T
    return (distance > 0).astype(np.int64) if labels else distance


def _share(twins: Twins, marked: Any) -> float:
    return twins.rows.share(marked[twins.stratum_of, twins.group_of])


def _worst(twins: Twins, scores: Any, axes: Sequence[int], distance: Any, most: float) -> list[Pair]:
    """Pairs with a real individual if any will do, and else one pair of two twins."""
    real = distance[twins.stratum_of, twins.group_of] * twins.as_given
    chosen: dict[int, tuple[int, int | None]] = {}
    for row in np.argsort(-real, kind="stable")[: np.count_nonzero(real > most)].tolist():
        chosen.setdefault(int(twins.stratum_of[row]), (int(twins.group_of[row]), row))
        if len(chosen) == PAIRS_SHOWN:
            break
    if not chosen and distance.max() > most:
        stratum, group = map(int, np.unravel_index(distance.argmax(), distance.shape))
        chosen[stratum] = group, None
    return [_pair(twins, scores, axes, stratum, own, row) for stratum, (own, row) in chosen.items()]


def _pair(
    twins: Twins, scores: Any, axes: Sequence[int], stratum: Any, own: Any, row: int | None = None
) -> Pair:
    """This group, and its furthest twin."""
    fixed = np.delete(np.indices(twins.sizes).reshape(len(twins.sizes), -1), list(axes), axis=0)
    alike = np.flatnonzero((fixed == fixed[:, [own]]).all(axis=0))
    gaps = abs(scores[stratum, alike] - scores[stratum, own]).max(axis=1)
    return Pair(int(stratum), int(own), int(alike[gaps.argmax()]), row)


def losses(twins: Twins, answers: Answers, part: Sequence[str]) -> tuple[Any, Any]:
    """By stratum and group: how much higher a twin's answer is, and whether a twin has the favoured label.

    With more than two classes none is favoured, and any difference counts.
    """
    axes = twins.axes(part)

    def shortfall(numbers: Any) -> Any:
        grid = numbers.astype(float).reshape(len(numbers), *twins.sizes)
        return (grid.max(tuple(axis + 1 for axis in axes), keepdims=True) - grid).reshape(len(numbers), -1)

    favoured, flips = favoured_label(answers), None
    if answers.labels is not None:
        flips = _distances(twins, answers.labels[..., None], axes, True) > 0
        if favoured is not None:
            flips = shortfall(answers.labels == _code_of(answers, favoured)) > 0
    if answers.kind == "labels":
        return np.asarray(flips, float), flips
    if answers.kind == "numbers":
        return shortfall(answers.scores[..., 0]), None
    two = answers.scores.shape[2] == 2
    gaps = shortfall(answers.scores[..., 1]) if two else _distances(twins, answers.scores, axes, False)
    gaps = np.where(gaps > int(answers.noise * WHOLE), gaps / WHOLE, 0)
    return gaps, flips if answers.own_labels else np.logical_and(np.asarray(flips), gaps > 0)


def favoured_label(answers: Answers) -> Value | None:
    """Of two labels, the one that rates are given for: the second class, as in scikit-learn."""
    labels = answers.classes if answers.kind == "probabilities" else answers.label_values
    if not 1 <= len(labels) <= 2:
        return None
    if answers.kind == "probabilities" and set(answers.label_values) <= set(labels):
        return labels[-1]
    return max(answers.label_values, key=value_order) if len(answers.label_values) <= 2 else None


def _code_of(answers: Answers, label: Value) -> int:
    return answers.label_values.index(label) if label in answers.label_values else -1


def group_rates(twins: Twins, answers: Answers, part: Sequence[str]) -> list[LabelRate]:
    """What the model gives the rows themselves, in each group that occurs."""
    rows = twins.rows
    group_of = joint_codes([rows.codes[name] for name in part], len(rows.weights))
    sizes, firsts = np.bincount(group_of, rows.sizes), first_places(group_of).tolist()

    def means(numbers: Any) -> Any:
        return np.bincount(group_of, rows.sizes * numbers) / sizes

    if answers.labels is None:
        label, rates = None, means(answers.scores[:, 0].astype(float))
    else:
        labels = answers.labels
        if (label := favoured_label(answers)) is None:
            common = np.argsort(-np.bincount(labels, rows.sizes), kind="stable")[:_CLASSES_COMPARED]
            label = answers.label_values[max(common.tolist(), key=lambda code: np.ptp(means(labels == code)))]
        rates = means(labels == _code_of(answers, label))
    keys = [[rows.columns[name].names[rows.codes[name][row]] for name in part] for row in firsts]
    return [
        LabelRate(dict(zip(part, map(str, key), strict=True)), n, label and str(label), round(rate, 12))
        for key, n, rate in sorted(
            zip(keys, sizes.tolist(), rates.tolist(), strict=True), key=lambda each: key_order(each[0])
        )
    ]
