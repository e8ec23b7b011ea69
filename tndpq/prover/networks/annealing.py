"""Finds twins far apart by simulated annealing of a population. It works in floats, and reports exactly."""

from fractions import Fraction
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from tndpq.kernel.model.plain import Entry
from tndpq.kernel.model.space import Axis
from tndpq.prover.everywhere.entries import any_entry, entry_in
from tndpq.prover.everywhere.results import WorstPair
from tndpq.prover.networks.arrays import Floats, Run, TwinArrays

_POPULATION, _LEAST_POPULATION = 192, 16
_STEPS_FOR_A_SLOT, _MOST_STEPS = 12, 2_000
_WORK = 4e9
"""Multiplications in one annealing, beyond which the population shrinks."""
_COLD, _STAGES = 0.002, 8
_SCALES = (0.1, 1.0, 0.001, 0.02)
"""What the scores are first multiplied by. A small one finds wide gaps that the logistic's flat ends hide."""
_UNUSUAL = 0.01
"""What a missing or an unlisted value costs of the gap: twins without one are the easier to believe."""
SHORTER = 0.002
"""The share of the gap that is given up for short numbers."""


class Twins(NamedTuple):
    """A run and a number for each slot, and the gap there."""

    runs: Any
    numbers: Floats
    gap: float


class Annealer:
    """Where a number has no end, it stays within `reach` times a span that the first layer suggests."""

    def __init__(self, arrays: TwinArrays, reach: float = 1.0) -> None:
        self._arrays, self._random = arrays, np.random.default_rng(0)
        self._scales = cycle(_SCALES)
        self._low, self._high = _finite_ends(arrays, reach)
        self._numbers = np.add.reduceat(arrays.is_number.astype(int), arrays.starts)
        unusual = [
            (slot.axis.missing | slot.axis.unlisted) >> arrays.runs[run].first & 1
            for slot in arrays.slots
            for run in slot.runs
        ]
        self._penalty = _UNUSUAL * np.array(unusual, float)
        self._steps = min(_STEPS_FOR_A_SLOT * (len(arrays.slots) + 2), _MOST_STEPS)
        cost = sum(2 * weights.size for weights, _ in arrays.layers[1:]) + 100 * arrays.slopes.shape[1]
        self._size = int(np.clip(_WORK / (cost * self._steps), _LEAST_POPULATION, _POPULATION))
        self.work = self._steps * (150_000 + self._size * cost / 8)
        """About how many nanoseconds `search` takes."""

    def search(self) -> Twins:
        """Return the best twins from random starts. Each call tries others."""
        slots = np.tile(np.arange(len(self._arrays.slots)), (self._size, 1))
        return self._anneal(*self._drawn(slots), 0.5, self._steps, next(self._scales))

    def polish(self, twins: Twins) -> Twins:
        """Return these twins, or better ones near them."""
        runs, numbers = (np.tile(own, (self._size // 4, 1)) for own in twins[:2])
        polished = self._anneal(runs, numbers, 0.02, self._steps // 2)
        return polished if polished.gap > twins.gap else twins

    def at(self, runs: Any, numbers: Floats) -> Twins:
        sums = self._arrays.first_layer(runs[None], numbers[None])
        return Twins(runs, numbers, float(np.exp(self._arrays.log_gaps(sums)[0])))

    def _drawn(self, slots: Any) -> tuple[Any, Floats]:
        """Return a random run and number for each of these slots. The widest gaps often lie at the ends."""
        arrays = self._arrays
        shares = np.clip(self._random.uniform(-0.3, 1.3, slots.shape), 0, 1 - 1e-12)
        shares = np.where(self._numbers[slots] > 0, shares, self._random.random(slots.shape))
        runs = arrays.starts[slots] + (shares * arrays.sizes[slots]).astype(int)
        within = np.clip(self._random.uniform(-0.3, 1.3, slots.shape), 0, 1)
        return runs, self._low[runs] + within * (self._high[runs] - self._low[runs])

    def _moved(self, slots: Any, runs: Any, numbers: Floats) -> tuple[Any, Floats]:
        """Return for each slot a run and a number, either near these or drawn anew."""
        count, first = self._numbers[slots], self._arrays.starts[slots]
        step = self._random.standard_normal(len(slots)) * 10 ** self._random.uniform(-3, -0.3, len(slots))
        span = self._high[runs] - self._low[runs]
        hops = np.where(span > 0, 0, np.sign(step) * np.ceil(abs(step) * count)).astype(int)
        near = np.clip(runs + hops, first, first + np.maximum(count, 1) - 1)
        nearby = np.clip(numbers + step * span, self._low[near], self._high[near])
        stays = self._arrays.is_number[runs] & (self._random.random(len(slots)) < 0.7)
        far, distant = self._drawn(slots)
        return np.where(stays, near, far), np.where(stays, nearby, distant)

    def _anneal(self, runs: Any, numbers: Floats, heat: float, steps: int, start: float = 1.0) -> Twins:
        arrays, random, everyone = self._arrays, self._random, np.arange(len(runs))
        sums = arrays.first_layer(runs, numbers)
        best, record = (runs[0].copy(), numbers[0].copy()), -np.inf
        stage = max(steps // _STAGES, 1)
        for step, temperature in enumerate(np.geomspace(heat, _COLD, steps)):
            if step % stage == 0:
                scale = start ** max(1 - step // stage / (_STAGES - 3), 0)
                merits = arrays.log_gaps(sums, scale) - self._penalty[runs].sum(axis=1)
            new_runs, new_numbers, new_sums = runs.copy(), numbers.copy(), sums.copy()
            # Two inputs must often move together to keep the scores on either side of the middle.
            for _ in range(1 + step % 2):
                slots = random.integers(len(arrays.slots), size=len(runs))
                old_run, old_number = new_runs[everyone, slots], new_numbers[everyone, slots]
                run, number = self._moved(slots, old_run, old_number)
                change = (number - old_number)[:, None] * arrays.slopes[slots]
                if len(arrays.constants) > 1:
                    change += arrays.constants[arrays.constant_of[run]]
                    change -= arrays.constants[arrays.constant_of[old_run]]
                new_sums += arrays.in_twin[:, slots, None] * change
                new_runs[everyone, slots], new_numbers[everyone, slots] = run, number
            new_merits = arrays.log_gaps(new_sums, scale) - self._penalty[new_runs].sum(axis=1)
            taken = new_merits > merits - temperature * random.exponential(size=len(runs))
            runs[taken], numbers[taken], merits[taken] = (
                new_runs[taken],
                new_numbers[taken],
                new_merits[taken],
            )
            sums[:, taken] = new_sums[:, taken]
            if scale == 1 and merits[leader := merits.argmax()] > record:
                best, record = (runs[leader].copy(), numbers[leader].copy()), merits[leader]
            if (step + 1) % stage == 0:  # The worst quarter start again from the best.
                order = merits.argsort()
                worst, ahead = order[: len(order) // 4], order[len(order) - len(order) // 4 :]
                runs[worst], numbers[worst], merits[worst] = runs[ahead], numbers[ahead], merits[ahead]
                sums[:, worst] = sums[:, ahead]
        return self.at(*best)

    def exact(self, twins: Twins, goal: float) -> WorstPair:
        """Return the twins with short numbers, and their exact answers. A gap beyond the `goal` stays so."""
        arrays, exact = self._arrays, self._arrays.exact.twins
        least = twins.gap * (1 - SHORTER)
        numbers = self._shortened(twins, max(least, (goal + twins.gap) / 2) if twins.gap > goal else least)
        first = {axis.name: any_entry(axis) for axis in exact.space.axes}
        second = dict(first)
        for slot, run, number in zip(arrays.slots, twins.runs, numbers.tolist(), strict=True):
            entry = _entry(slot.axis, arrays.runs[run], number)
            for point, reads in zip((first, second), slot.twins, strict=True):
                point |= {slot.axis.name: entry} if reads else {}
        return WorstPair.of(exact.model, first, second)

    def _shortened(self, twins: Twins, least: float) -> Floats:
        """Return the numbers, each rounded as far as leaves the gap at `least`."""
        arrays, numbers = self._arrays, twins.numbers.copy()
        sums = arrays.first_layer(twins.runs[None], numbers[None])
        for slot, run in enumerate(twins.runs):
            for places in range(16):
                if (short := round(float(numbers[slot]), places)) == numbers[slot]:
                    break
                moved = (
                    sums + arrays.in_twin[:, slot, None, None] * (short - numbers[slot]) * arrays.slopes[slot]
                )
                if (
                    arrays.low[run] <= short <= arrays.high[run]
                    and np.exp(arrays.log_gaps(moved)[0]) >= least
                ):
                    numbers[slot], sums = short, moved
                    break
        return numbers


def _finite_ends(arrays: TwinArrays, reach: float) -> tuple[Floats, Floats]:
    """Return each run's ends. Without one, it spans the numbers around which the first layer's units turn."""
    if not arrays.unbounded:
        return arrays.low, arrays.high
    slopes = arrays.slopes * (arrays.in_twin.sum(axis=0) / 2)[:, None]
    sizes = np.maximum(abs(arrays.slopes).max(axis=1), 1e-30)
    middles = np.linalg.lstsq(slopes.T / sizes, -arrays.layers[0][1], rcond=1e-2)[0] / sizes
    middle, span = middles[arrays.slot_of], 2 * reach / sizes[arrays.slot_of]
    middle = np.clip(middle, arrays.low, arrays.high)
    low = np.where(np.isinf(arrays.low), middle - span, arrays.low)
    return low, np.where(np.isinf(arrays.high), middle + span, arrays.high)


def _entry(axis: Axis, run: Run, number: float) -> Entry:
    if not run.is_number:
        return entry_in(axis, run.first)
    near = Fraction(repr(number))
    piece = min(max(axis.piece(near), run.first), run.last)
    return near if piece == axis.piece(near) else entry_in(axis, piece, near, (1 + abs(near)) / 10**9)
