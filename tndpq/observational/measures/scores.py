"""A score by group: calibration, balance, the rates at each cutoff, and the cutoffs that equalise errors."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import accumulate

from tndpq.auditing.rates import IntervalEstimator, Named, Rate
from tndpq.json_fields import HIDDEN, INLINE
from tndpq.kernel.trusted import Tally, Weight
from tndpq.kernel.values import Key
from tndpq.observational.study.opening import Study
from tndpq.observational.study.scale import Scale, ScoreCell, number
from tndpq.text import key_order, plain


@dataclass(frozen=True)
class Band:
    """A group's mean score and rate of the outcome in one band."""

    band: str
    score: Fraction | None
    n: float
    rate: Rate | None
    share_of_flagged: float | None


@dataclass(frozen=True)
class AtCutoff:
    """The rates if a score from this cutoff upwards were flagged."""

    cutoff: float
    selection: float | None
    tpr: float | None
    fnr: float | None
    fpr: float | None
    ppv: float | None
    npv: float | None


@dataclass(frozen=True)
class GroupScores:
    """A group's rows that have a score."""

    who: Named = field(metadata=INLINE)
    protected: tuple[str, ...]
    n: float
    mean: Fraction | None
    mean_negative: Fraction | None
    mean_positive: Fraction | None
    calibration: list[Band]
    roc: list[AtCutoff]


@dataclass(frozen=True)
class GroupMean:
    who: Named = field(metadata=INLINE)
    mean: Fraction


@dataclass(frozen=True)
class ScoreGap:
    higher: GroupMean
    lower: GroupMean
    difference: Fraction


@dataclass(frozen=True)
class Balance:
    """Among the rows of each outcome, the known groups with the highest and the lowest mean score."""

    negative: ScoreGap | None
    positive: ScoreGap | None


@dataclass(frozen=True)
class GroupCutoff:
    group: dict[str, str]
    label: str
    at: AtCutoff = field(metadata=INLINE)
    n: float = field(metadata=HIDDEN)


@dataclass(frozen=True)
class NearestCutoffs:
    groups: list[GroupCutoff]
    fpr_gap: float
    fnr_gap: float


def _quotient(part: Weight, whole: Weight) -> float | None:
    return float(part / whole) if whole else None


def _weight(cells: Iterable[ScoreCell]) -> Weight:
    return sum(cell.weight for cell in cells)


def _by_group(study: Study, scale: Scale, protected: tuple[str, ...]) -> list[tuple[Named, list[ScoreCell]]]:
    places = [study.request.protected.index(name) for name in protected]
    groups: dict[Key, list[ScoreCell]] = {}
    for cell in scale.cells:
        groups.setdefault(tuple(cell.group[place] for place in places), []).append(cell)
    return [(Named.of(protected, key, study.shared), groups[key]) for key in sorted(groups, key=key_order)]


def scoring_rates(study: Study, scale: Scale, protected: tuple[str, ...]) -> dict[Key, Tally]:
    """Return each group's share above the median, or below it if low scores alone are wanted."""
    higher = study.favours_positive or study.flag is not None
    median, floors = scale.median, [Fraction(step.number or 0) for step in scale.steps]
    on_better_side = [floor > median if higher else floor < median for floor in floors]

    def better(cell: ScoreCell) -> bool:
        return on_better_side[cell.step]

    groups = _by_group(study, scale, protected)
    return {who.key: Tally(_weight(cells), _weight(filter(better, cells))) for who, cells in groups}


def scored(
    study: Study, scale: Scale, protected: tuple[str, ...], estimator: IntervalEstimator
) -> Iterator[GroupScores]:
    for who, cells in _by_group(study, scale, protected):
        yield GroupScores(
            who,
            protected,
            plain(_weight(cells)),
            mean=scale.mean(cells),
            mean_negative=scale.mean([cell for cell in cells if cell.outcome is False]),
            mean_positive=scale.mean([cell for cell in cells if cell.outcome]),
            calibration=list(_calibration(cells, scale, estimator)),
            roc=list(_cutoffs(cells, scale)),
        )


def _calibration(group: Sequence[ScoreCell], scale: Scale, estimator: IntervalEstimator) -> Iterator[Band]:
    """Yield the mean score and the outcome's rate in each band that the group reaches."""
    bands: dict[int, list[ScoreCell]] = {}
    for cell in group:
        bands.setdefault(bisect_right(scale.bands, cell.step) - 1, []).append(cell)
    flagged, labels = _weight(cell for cell in group if cell.flagged), scale.band_labels()
    for band, cells in sorted(bands.items()):
        known = [cell for cell in cells if cell.outcome is not None]
        rate = estimator.rate(Tally(_weight(known), _weight(cell for cell in known if cell.outcome)))
        share = _quotient(_weight(cell for cell in cells if cell.flagged), flagged)
        yield Band(labels[band], scale.mean(known or cells), plain(_weight(cells)), rate, share)


def _cutoffs(group: Sequence[ScoreCell], scale: Scale) -> Iterator[AtCutoff]:
    def reaching(*outcomes: bool | None) -> list[Weight]:
        """Return, for each step, the weight from it upwards among the rows with these outcomes."""
        weights: list[Weight] = [0] * len(scale.steps)
        for cell in group:
            if cell.outcome in outcomes:
                weights[cell.step] += cell.weight
        return list(accumulate(reversed(weights)))[::-1]

    tp, fp, selected = reaching(True), reaching(False), reaching(True, False, None)
    for at, cutoff in enumerate(scale.steps):
        fn, tn = tp[0] - tp[at], fp[0] - fp[at]
        yield AtCutoff(
            number(cutoff),
            selection=_quotient(selected[at], selected[0]),
            tpr=_quotient(tp[at], tp[0]),
            fnr=_quotient(fn, tp[0]),
            fpr=_quotient(fp[at], fp[0]),
            ppv=_quotient(tp[at], tp[at] + fp[at]),
            npv=_quotient(tn, tn + fn),
        )


def balance(groups: Sequence[GroupScores]) -> Balance:
    def gap(means: Iterable[tuple[Named, Fraction | None]]) -> ScoreGap | None:
        known = [GroupMean(who, mean) for who, mean in means if not who.missing and mean is not None]
        if len(known) < 2:
            return None
        lower, *_, higher = sorted(known, key=lambda group: group.mean)
        return ScoreGap(higher, lower, higher.mean - lower.mean)

    negative = gap((group.who, group.mean_negative) for group in groups)
    return Balance(negative, gap((group.who, group.mean_positive) for group in groups))


def nearest_cutoffs(groups: Sequence[GroupScores]) -> NearestCutoffs | None:
    """Return the cutoff for each group that brings their error rates closest to the largest's.

    A group keeps both error rates within one half if it can. Otherwise flagging almost nobody, where all
    curves meet, would come nearest.
    """
    curves = []
    for group in groups:
        points = [
            (complex(at.fpr, at.fnr), GroupCutoff(group.who.group, group.who.label, at, group.n))
            for at in group.roc
            if at.fpr is not None and at.fnr is not None and (at.fpr, at.fnr) not in ((1, 0), (0, 1))
        ]
        if points and not group.who.missing:
            curves.append([(z, cutoff) for z, cutoff in points if max(z.real, z.imag) <= 0.5] or points)
    if len(curves) < 2:
        return None

    def around(anchor: complex) -> list[tuple[complex, GroupCutoff]]:
        return [min(curve, key=lambda point: abs(point[0] - anchor)) for curve in curves]

    def distance(anchor: complex) -> float:
        return sum(abs(z - anchor) for z, _ in around(anchor))

    largest = max(curves, key=lambda curve: curve[0][1].n)
    chosen = around(min((z for z, _ in largest), key=distance))
    fprs, fnrs = [z.real for z, _ in chosen], [z.imag for z, _ in chosen]
    return NearestCutoffs([cutoff for _, cutoff in chosen], max(fprs) - min(fprs), max(fnrs) - min(fnrs))
