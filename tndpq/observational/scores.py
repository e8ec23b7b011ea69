"""A score by group: calibration, balance, the rates at each cutoff, and the cutoffs that equalise errors."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate

from tndpq.kernel.trusted import Tally, Weight
from tndpq.kernel.values import Key, Value
from tndpq.observational.rates import Json, Named, Ruler, approximate, as_dict
from tndpq.observational.scale import Scale, Slice
from tndpq.text import key_order, plain


def number(value: Value) -> int | float:
    return plain(Fraction(value.number or 0))


def _quotient(part: Weight, whole: Weight) -> float | None:
    return float(part / whole) if whole else None


def _weight(slices: Iterable[Slice]) -> Weight:
    return sum(each.weight for each in slices)


def _mean(slices: Sequence[Slice]) -> Fraction | None:
    return Fraction(sum(each.total for each in slices), _weight(slices)) if slices else None


@dataclass(frozen=True)
class Scored(Named):
    """A group's rows that have a score."""

    slices: list[Slice]

    def mean(self, outcome: bool) -> Fraction | None:
        return _mean([each for each in self.slices if each.outcome is outcome])

    def reaching(self, steps: int, *outcomes: bool | None) -> list[Weight]:
        """For each step, the weight from it upwards among the rows with these outcomes; and then 0."""
        weights: list[Weight] = [0] * (steps + 1)
        for each in self.slices:
            if each.outcome in outcomes:
                weights[each.step] += each.weight
        return list(accumulate(reversed(weights)))[::-1]

    def above_median(self, scale: Scale) -> Tally:
        above = (each for each in self.slices if each.step >= scale.first_above_median)
        return Tally(_weight(self.slices), _weight(above))


def scored_groups(scale: Scale, whole: tuple[str, ...], protected: tuple[str, ...]) -> list[Scored]:
    places = [whole.index(name) for name in protected]
    groups: dict[Key, list[Slice]] = {}
    for each in scale.slices:
        groups.setdefault(tuple(each.group[place] for place in places), []).append(each)
    return [Scored(protected, key, groups[key]) for key in sorted(groups, key=key_order)]


def scored_dict(group: Scored, scale: Scale, ruler: Ruler) -> Json:
    return {
        **group.heading(),
        "protected": list(group.protected),
        "n": plain(_weight(group.slices)),
        "mean": approximate(_mean(group.slices)),
        "mean_negative": approximate(group.mean(False)),
        "mean_positive": approximate(group.mean(True)),
        "calibration": _calibration(group, scale, ruler),
        "roc": _cutoffs(group, scale),
    }


def band_labels(scale: Scale) -> list[str]:
    floors = [f"{number(scale.steps[step]):.6g}" for step in scale.bands]
    if not scale.banded:
        return [str(value) for value in scale.values]
    ceilings = [f"{floor})" for floor in floors[1:]] + [f"{number(scale.values[-1]):.6g}]"]
    return [f"[{floor}, {ceiling}" for floor, ceiling in zip(floors, ceilings, strict=True)]


def _calibration(group: Scored, scale: Scale, ruler: Ruler) -> list[Json]:
    """For each band that the group reaches, its mean score and its rate of the outcome."""
    bands: dict[int, list[Slice]] = {}
    for each in group.slices:
        bands.setdefault(bisect_right(scale.bands, each.step) - 1, []).append(each)
    flagged, labels = _weight(each for each in group.slices if each.flagged), band_labels(scale)
    points = []
    for band, slices in sorted(bands.items()):
        known = [each for each in slices if each.outcome is not None]
        rate = ruler.rate(Tally(_weight(known), _weight(each for each in known if each.outcome)))
        points.append(
            {
                "band": labels[band],
                "score": approximate(_mean(known or slices)),
                "n": plain(_weight(slices)),
                "rate": as_dict(rate),
                "share_of_flagged": _quotient(_weight(each for each in slices if each.flagged), flagged),
            }
        )
    return points


def _cutoffs(group: Scored, scale: Scale) -> list[Json]:
    """The rates if a score from each cutoff upwards were flagged."""
    outcomes = ((True,), (False,), (True, False, None))
    tp, fp, selected = (group.reaching(len(scale.steps), *each) for each in outcomes)
    return [
        {
            "cutoff": number(cutoff),
            "selection": _quotient(selected[at], selected[0]),
            "tpr": _quotient(tp[at], tp[0]),
            "fnr": _quotient(tp[0] - tp[at], tp[0]),
            "fpr": _quotient(fp[at], fp[0]),
            "ppv": _quotient(tp[at], tp[at] + fp[at]),
            "npv": _quotient(fp[0] - fp[at], fp[0] - fp[at] + tp[0] - tp[at]),
        }
        for at, cutoff in enumerate(scale.steps)
    ]


def balance(groups: Sequence[Scored], outcome: bool) -> Json | None:
    """The known groups whose rows with this outcome have the highest and the lowest mean score."""
    means = [(mean, group) for group in groups if group.known and (mean := group.mean(outcome)) is not None]
    if len(means) < 2:
        return None
    lower, *_, higher = sorted(means, key=lambda each: each[0])
    ends = {"higher": higher, "lower": lower}
    named = {end: group.heading() | {"mean": float(mean)} for end, (mean, group) in ends.items()}
    return named | {"difference": float(higher[0] - lower[0])}


def nearest_cutoffs(groups: Sequence[Json]) -> Json | None:
    """For each cutoff of the largest group, each other group takes its nearest. The closest set wins.

    A group keeps both error rates within one half if it can. Otherwise flagging almost nobody, where all
    curves meet, would come nearest.
    """

    curves = []
    for group in groups:
        points = [point for point in group["roc"] if None not in (point["fpr"], point["fnr"])]
        points = [point for point in points if (point["fpr"], point["fnr"]) not in ((1, 0), (0, 1))]
        points = [point for point in points if max(point["fpr"], point["fnr"]) <= 0.5] or points
        if points and not group["missing"]:
            curves.append((group, [(complex(point["fpr"], point["fnr"]), point) for point in points]))
    if len(curves) < 2:
        return None

    def around(anchor: complex) -> list[tuple[complex, Json]]:
        return [min(curve, key=lambda each: abs(each[0] - anchor)) for _, curve in curves]

    def distance(anchor: complex) -> float:
        return sum(abs(at - anchor) for at, _ in around(anchor))

    _, largest = max(curves, key=lambda each: each[0]["n"])
    chosen = [point for _, point in around(min((at for at, _ in largest), key=distance))]
    return {
        "groups": [
            {"group": group["group"], "label": group["label"]} | point
            for (group, _), point in zip(curves, chosen, strict=True)
        ],
        **{
            f"{name}_gap": max(point[name] for point in chosen) - min(point[name] for point in chosen)
            for name in ("fpr", "fnr")
        },
    }
