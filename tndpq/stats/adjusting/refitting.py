"""The further tests of a gap that the regressions show, on fits that follow the controls more closely."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from tndpq.kernel.context import Names
from tndpq.kernel.table.adjustment import Control
from tndpq.stats.adjusting.features import Places, features_of_scores
from tndpq.stats.adjusting.logistic import fitted_scores
from tndpq.stats.adjusting.tests import Tested, of_residuals, within_values
from tndpq.stats.adjusting.trees import binned, boosted_scores
from tndpq.stats.exact import Floats
from tndpq.stats.tails import normal_tail

Residuals = tuple[Floats, Floats, Floats]
"""Of the group and of the outcome, and their weights."""

LEAST_FURTHER, MOST_FURTHER, FURTHER = 0.25, 1.0, 0.5
"""Trees remove part of the regressions' bias, so a share of what they removed is taken off again."""
DETERMINED = 0.6
"""An outcome that is explained less well than this is partly noise, which hides no bias."""
NOTICEABLE = 0.05
"""Trees that explain less than this of both residuals found little, and the share fades."""
MANY, TRIAL, UNMOVED = 2**18, 70_000, 0.05
"""Of many profiles, trees get a trial on a few. If they move the gap by less than this share, that is all."""


@dataclass(frozen=True)
class Fit:
    """An outcome's `hits` in the `rows` of some `profiles`, which rise, and its `scores` by regression."""

    controls: Mapping[str, Control]
    profiles: Places
    rows: Floats
    hits: Floats
    scores: Floats
    _boosted: dict[int, Floats] = field(default_factory=dict)

    def logistic(self, profiles: Places) -> Floats:
        return self.scores[np.searchsorted(self.profiles, profiles)]

    def boosted(self, profiles: Places, below: int) -> Floats:
        """Return the log-odds by a blend of regression and trees, fitted to the profiles `below` this one."""
        if (end := int(np.searchsorted(self.profiles, below))) not in self._boosted:
            own, rows, hits = self.profiles[:end], self.rows[:end], self.hits[:end]
            controls = (control._replace(numbers=control.numbers[own]) for control in self.controls.values())
            both = [self.scores[:end], boosted_scores(binned(controls, rows), rows, hits)]
            self._boosted[end] = fitted_scores(features_of_scores(both), rows, hits)
        return self._boosted[end][np.searchsorted(self.profiles, profiles)]


class FittedPair(NamedTuple):
    """The fits of two groups and of an outcome, and the rows of those groups."""

    membership: Fit
    expected: Fit
    profiles: Places
    member: Floats
    outcome: Floats
    weights: Floats

    def residuals(self, boosted: bool, below: int) -> Residuals:
        """Return the residuals in the profiles `below` this one."""
        kept = self.profiles < below
        own = self.profiles[kept]
        fits = self.membership, self.expected
        member, outcome = (expit(fit.boosted(own, below) if boosted else fit.logistic(own)) for fit in fits)
        return self.member[kept] - member, self.outcome[kept] - outcome, self.weights[kept]


def further_tests(pair: FittedPair, plain: Tested) -> Iterator[tuple[Names, Tested]]:
    """Yield the test of residuals with trees, and then within the values of each control that acts as a code.

    Each comes with that control, if it has one. `plain` is the test of the regressions' residuals.
    """
    every, controls = len(pair.expected.profiles), pair.expected.controls
    boosted = bool(controls) and not _unmoved(pair, plain)
    residuals = pair.residuals(boosted, every)
    if boosted:
        share = _further(pair.outcome, pair.residuals(False, every), residuals)
        yield (), _extrapolated(of_residuals(*residuals), plain, share)
    for name, (numbers, labels) in controls.items():
        if labels is None and (test := within_values(numbers[pair.profiles], *residuals)):
            yield (name,), test


def _unmoved(pair: FittedPair, plain: Tested) -> bool:
    if len(pair.membership.profiles) <= MANY:
        return False
    below = int(pair.membership.profiles[TRIAL])
    before, after = (of_residuals(*pair.residuals(boosted, below)).gap for boosted in (False, True))
    return abs(after - before) < UNMOVED * abs(plain.gap)


def _further(outcome: Floats, before: Residuals, after: Residuals) -> float:
    """Return the share of bias that may be left: the more, the less of the outcome the trees explained."""
    weights = before[2]
    of_group, of_outcome = (
        max(1e-9, 1 - float(weights @ after[at] ** 2) / (float(weights @ before[at] ** 2) or 1))
        for at in (0, 1)
    )
    spread = float(weights @ (outcome - np.average(outcome, weights=weights)) ** 2)
    explained = 1 - float(weights @ after[1] ** 2) / (spread or 1)
    most = MOST_FURTHER * min(1.0, explained / DETERMINED)
    share = max(min(FURTHER * (1 - of_outcome) / of_outcome, most), LEAST_FURTHER)
    return share * min(1.0, max(of_group, of_outcome) / NOTICEABLE)


def _extrapolated(test: Tested, plain: Tested, share: float) -> Tested:
    """Return the test, with a further share of the way that the gap has come towards zero taken off."""
    size, further = abs(test.gap), share * max(0.0, abs(plain.gap) - abs(test.gap))
    if not (test.gap * plain.gap > 0 and test.error):
        return test
    left = max(0.0, size - further)
    p_value = max(test.p_value, 2 * normal_tail(left / test.error))
    return Tested(float(np.copysign(left, test.gap)), test.error, p_value)
