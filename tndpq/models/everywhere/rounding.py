"""Where a library's numbers are coarser than a plain model's: whole inputs, and rounding before a step."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil, floor

import numpy as np

from tndpq.kernel.model.plain import Entry, Point
from tndpq.kernel.model.source import ModelSource
from tndpq.models.translations import Translation, Untranslatable
from tndpq.prover.everywhere.folds import pair_of
from tndpq.prover.everywhere.results import GapBounds, WorstPair

_STEEP = (
    "its isotonic calibration is so steep that rounding may move a gap by {drift:.2g}, "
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
        return pair if points == [*pair.points] else pair_of(source.plain, *points)

    return (
        replace(bounds, pairs=sorted(map(moved, bounds.pairs), key=lambda pair: -pair.gap))
        if whole
        else bounds
    )


def require_clear_of_rounding(
    translation: Translation,
    bounds: GapBounds | None,
    tolerance: Fraction,
    originals: Callable[[WorstPair], Sequence[Point]],
) -> None:
    """Raise if the library's rounding could put the widest gap on the other side of the tolerance."""
    if not bounds or (drift := translation.drift) <= translation.noise:
        return
    # Twins whose scores never differ are rounded alike.
    if (
        bounds.score_high != 0
        and bounds.high is not None
        and tolerance - drift < bounds.high <= tolerance < 1
    ):
        raise Untranslatable(_STEEP.format(drift=float(drift)))
    if bounds.witness and tolerance < bounds.low <= tolerance + drift:
        answers = translation.model.ask(translation.frame(originals(bounds.witness))).output
        if np.ptp(np.asarray(answers)[:, -1]) <= tolerance:
            raise Untranslatable(_STEEP.format(drift=float(drift)))
