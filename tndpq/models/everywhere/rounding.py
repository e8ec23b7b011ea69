"""Where a library's numbers are coarser than a plain model's: whole inputs, and magnified rounding."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor, inf, sqrt

import numpy as np

from tndpq.kernel.context import Names
from tndpq.kernel.model.network.bounds import TwinNetwork
from tndpq.kernel.model.network.reasons import NoRange
from tndpq.kernel.model.plain import Entry, Point
from tndpq.kernel.model.source import ModelSource
from tndpq.models.loading.model import SINGLE_NOISE
from tndpq.models.translations import Translation, Untranslatable
from tndpq.models.translations.comparing import NETWORK_NOISE
from tndpq.models.translations.network import output_size
from tndpq.prover.everywhere.results import GapBounds, WorstPair
from tndpq.prover.networks.arrays import float_layer

_NEAR = (
    "{cause} that rounding may move a gap by {drift:.2g}, "
    "and the tolerance is as near as that to the widest gap"
)


def in_whole_numbers(translation: Translation, source: ModelSource, bounds: GapBounds) -> GapBounds:
    """Return the bounds with only such twins as an input of whole numbers can be handed."""
    whole = {coding.name for coding in translation.codings if coding.whole} & source.space.place.keys()

    def rounded(name: str, entry: Entry) -> Entry:
        if name not in whole or not isinstance(entry, Fraction):
            return entry
        axis = source.space.axes[source.space.place[name]]
        near = map(Fraction, (round(entry), floor(entry), ceil(entry)))
        return next((number for number in near if axis.holding([number]) & axis.domain), entry)

    def moved(pair: WorstPair) -> WorstPair:
        points = [{name: rounded(name, entry) for name, entry in point.items()} for point in pair.points]
        return pair if points == [*pair.points] else WorstPair.of(source.plain, *points)

    return (
        replace(bounds, pairs=sorted(map(moved, bounds.pairs), key=lambda pair: -pair.gap))
        if whole
        else bounds
    )


def require_clear_of_rounding(
    translation: Translation,
    source: ModelSource,
    protected: Names,
    bounds: GapBounds | None,
    tolerance: Fraction,
    originals: Callable[[WorstPair], Sequence[Point]],
) -> None:
    """Raise if the library's rounding could put the widest gap on the other side of the tolerance."""
    if not bounds:
        return
    if source.plain.network:
        cause, drift = "its sums can be so large", _network_drift(translation, source, protected)
    else:
        cause, drift = "its isotonic calibration is so steep", float(translation.drift)
    if drift <= float(noise := translation.noise):
        return
    near = Untranslatable(_NEAR.format(cause=cause, drift=drift))
    # Twins whose scores never differ are rounded alike, unless a network's units cancel each other.
    alike = bounds.score_high == 0 and not source.plain.network
    any_gap_passes = source.plain.classes and tolerance >= 1
    if (
        not (alike or any_gap_passes)
        and bounds.high is not None
        and -noise <= tolerance - bounds.high < drift
    ):
        raise near
    if bounds.witness and translation.gives_answers and noise < bounds.low - tolerance <= drift:
        answers = translation.model.ask(translation.frame(originals(bounds.witness))).output
        if np.ptp(np.reshape(answers, (2, -1))[:, -1]) <= tolerance:
            raise near


def _network_drift(translation: Translation, source: ModelSource, protected: Names) -> float:
    """Return about how far rounding can move a gap anywhere in the ranges, or 0 if that is only noise.

    Rows and witnesses cannot show this: a small number may be lost in a large sum only where none lies.
    """
    plain = source.plain
    if not (plain.network and translation.check) or plain.read.isdisjoint(protected):
        return 0.0
    network = TwinNetwork(source.twins(tuple(sorted(protected))), plain.network)
    layers = [*map(float_layer, network.layers)]
    first = layers[0][0]
    low, high, size = np.zeros((3, len(first)))
    try:
        for features in network.inputs.values():
            vectors, scale = features.extremes(features.axis.domain)
            added = np.array(
                [first[:, [at for at, _ in own]] @ [value / scale for _, value in own] for own in vectors]
            )
            low, high, size = low + added.min(0), high + added.max(0), size + abs(added).max(0)
    except (NoRange, OverflowError):
        return inf
    step, error = 2.0 ** (-24 if translation.noise == SINGLE_NOISE else -53), np.zeros(len(first))
    for depth, (weights, biases) in enumerate(layers):
        if depth:  # A unit that is always off passes on no rounding.
            error, low, high = error * (high + error > 0), low.clip(0), high.clip(0)
            error, size = np.linalg.norm(weights * error, axis=1), abs(weights) @ high
            middle, radius = weights @ (high + low) / 2, abs(weights) @ (high - low) / 2
            low, high = middle - radius, middle + radius
        low, high = low + biases, high + biases
        # Separate roundings are taken to be independent. Their worst case is thousands of times too large.
        error = np.hypot(error, step * sqrt(weights.shape[1]) * (size + abs(biases)))
    drift = 2 * float(error[0]) / (4 if plain.link == "logistic" else 1)
    noise = NETWORK_NOISE * (1.0 if plain.classes else float(min(output_size(plain.network), Fraction(1))))
    return 0.0 if drift <= noise else drift
