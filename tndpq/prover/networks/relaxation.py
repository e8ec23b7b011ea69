"""Bounds the gap within one choice of the protected values, for any signs of the units."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil, inf, log, tanh
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from tndpq.kernel.model.network.hexagons import DIRECTIONS, GRID
from tndpq.kernel.step import Hint
from tndpq.prover.networks.arrays import Floats, TwinArrays
from tndpq.prover.networks.hexagons import Hexagons
from tndpq.prover.networks.program import Program
from tndpq.prover.networks.tangents import MOST, SPREAD, tangents, touching, widest_below

_SPARE = 4
"""Tangents that are moved to wherever a solution slips between the others."""
_SPARE_SLACK = 0.02
"""A part whose scores fall so far short of the tangents needs no tighter bound."""
_LEAST_LEVEL = 1e-6
"""A narrower gap in probability is bounded through the gap in the score."""
_ROOM = 1e-6
"""The share by which a bound is widened, so that it still holds once its multipliers are rounded."""
_OWN, _OF_INPUTS = 0.1, 0.05
"""What one twin's own error at a unit counts for, beside both twins' together, and what an input's does."""
_EARLY, _WIDTHS = 200, 15
"""In so many first solutions, a twin's own error counts for at most so many times the twins' distance."""
_DEEPER = 2.0
"""An error counts for so much more with each layer that it lies further in."""
_SCORE_GAP = np.array([1.0, -1.0])


class Leaf(NamedTuple):
    """How the kernel is to prove a `bound`: by this word, with a `line`'s slope and any multipliers."""

    bound: float
    word: str = "."
    multipliers: Floats = None
    slope: float = 1.0


@dataclass(frozen=True)
class Solution:
    """The program's best point: a run and a number for each slot, and how far it is from real twins.

    `errors` has an entry for each unit of the first twin, each of the second, and then each slot.
    `slack` is what the program maximised.
    """

    runs: Any
    numbers: Floats
    exact_numbers: Floats
    errors: Floats
    slack: float


def _whole(multipliers: Floats) -> tuple[Floats, tuple[int, ...]]:
    """Return them rounded to the kernel's grid, and as a hint lists them."""
    rounded = np.rint(multipliers * GRID)
    return rounded / GRID, tuple(map(int, rounded.T.ravel().tolist()))


def unhinted_bound(arrays: TwinArrays, runs: Any) -> float:
    """Return the bound that the kernel gives a region that is left whole."""
    hexagons, last = Hexagons(arrays, runs), len(arrays.layers) - 1
    for depth in range(last):
        hexagons.add(hexagons.unhinted(depth))
    return _by_scores(arrays, hexagons.unhinted(last)[0, DIRECTIONS.index((1, -1))])


def _by_scores(arrays: TwinArrays, most: float) -> float:
    gap = max(float(most), 0.0)
    return min(tanh(gap / 4) * (1 + 1e-14), 1.0) if arrays.logistic else gap


class Relaxation:
    """`hints` lead the kernel to its hexagons. Deep ones are tightened until that has taken `budget`."""

    def __init__(self, arrays: TwinArrays, runs: Any, budget: float) -> None:
        self.arrays, self.hexagons, self._last = arrays, Hexagons(arrays, runs), len(arrays.layers) - 1
        self.hints: list[Hint] = []
        self._lemma_work, self._solved = 0.0, 0
        for depth in range(self._last):
            self.hints.append(Hint("layer", (depth,)))
            limits = self.hexagons.unhinted(depth)
            if depth and self._lemma_work < budget:
                self.hints += self._lemmas(depth, limits, budget)
            self.hexagons.add(limits)
        self.program = Program(self.hexagons, len(SPREAD) + _SPARE)
        self._ends = np.cumsum([0, *(len(biases) for _, biases in arrays.layers[:-1])])
        self._level, self._spare, self._slopes = 0.0, 0, np.ones((2, len(SPREAD) + _SPARE))

    @property
    def work(self) -> float:
        return self._lemma_work + self.program.work

    def _lemmas(self, depth: int, limits: Floats, budget: float) -> Iterator[Hint]:
        """Tighten a layer's limits in place, and yield how."""
        hexagons, program = self.hexagons, Program(self.hexagons)
        corners = [layer.real for layer in hexagons.layers]
        for unit, own in enumerate(limits):
            for direction in (0, 2, 1, 3, 4, 5):
                # Nothing is gained where the ReLU is linear.
                if (
                    min(max(own[0], own[2]), max(own[1], own[3])) <= 0
                    or self._lemma_work + program.work > budget
                ):
                    break
                if (found := program.maximise(unit, DIRECTIONS[direction])) is None:
                    continue
                rounded, numbers = _whole(found)
                most = hexagons.most(
                    depth, unit, np.array(DIRECTIONS[direction]), rounded, hexagons.runs, corners
                )
                if most < own[direction]:
                    own[direction] = most
                    yield Hint("lemma", (depth, unit, direction, *numbers))
        self._lemma_work += program.work

    def _corners(self, signs: Any) -> list[Any]:
        spans = zip(self.hexagons.layers, self._ends, self._ends[1:], strict=False)
        return [layer.allowed(signs[:, start:end]) for layer, start, end in spans]

    def _set_tangents(self, rows: Any, places: Floats) -> None:
        ones = np.ones(len(places))
        alpha, beta, offsets = tangents(self._level, places) if self._level else (ones, ones, 0 * ones)
        scale = 1 / np.maximum(alpha, beta).clip(0.01)  # The solver's tolerances are absolute.
        self._slopes[:, rows] = alpha * scale, beta * scale
        self.program.set_cuts(rows, alpha * scale, beta * scale, offsets * scale)

    def solve(self, runs: Any, signs: Any, aim: float) -> tuple[Leaf, Solution | None]:
        """Return a bound for this part, which is tightest near the `aim`, and if it is above that a point."""
        program, corners = self.program, self._corners(signs)
        level = min(aim, 1 - _LEAST_LEVEL) if self.arrays.logistic and aim >= _LEAST_LEVEL else 0.0
        if level != self._level:
            self._level = level
            self._set_tangents(np.arange(len(program.cuts)), np.resize(SPREAD, len(program.cuts)))
        program.narrow(runs, corners)
        self._solved += 1
        for _ in range(_SPARE):
            values, duals = program.most_slack(-_SPARE_SLACK if level else -inf)
            if duals is None:
                return Leaf(inf), None
            multipliers = program.multipliers(duals)
            if values is None:
                return self._empty(multipliers, runs, corners), None
            form = self._slopes @ abs(duals[program.cuts])
            leaf = self._leaf(form, multipliers, runs, corners)
            if leaf.bound <= aim:
                return leaf, None
            high, low = expit(values[program.scores[:2]])
            if not level or high - low >= level:
                break
            # The solution is not so wide as the level, and only lies between two tangents.
            share = np.clip((low - (level - high + low) / 2) / (1 - level), 1e-5, 1 - 1e-5)
            self._spare = (self._spare + 1) % _SPARE
            self._set_tangents(np.array([len(SPREAD) + self._spare]), np.log([share / (1 - share)]))
        return leaf, self._solution(values, form * _SCORE_GAP, multipliers, runs)

    def _empty(self, ray: Floats, runs: Any, corners: list[Any]) -> Leaf:
        rounded, _ = _whole(ray / max(abs(ray).max(initial=0), 1e-300))
        proved = self.hexagons.most(self._last, 0, np.zeros(2), rounded, runs, corners) < 0
        return Leaf(0.0, "empty", rounded) if proved else Leaf(inf)

    def _leaf(self, form: Floats, multipliers: Floats, runs: Any, corners: list[Any]) -> Leaf:
        if not form.min() > 0:
            return Leaf(inf)
        multipliers, slope = multipliers / form[0], float(form[1] / form[0])
        if not self._level:
            rounded, _ = _whole(multipliers)
            most = self.hexagons.most(self._last, 0, _SCORE_GAP, rounded, runs, corners)
            return Leaf(_by_scores(self.arrays, most), "gap", rounded)
        most = self.hexagons.most(self._last, 0, np.array([1, -slope]), multipliers, runs, corners)
        bound = widest_below(slope, most) * (1 + _ROOM) + 1e-8
        return Leaf(bound, "line", multipliers, slope) if bound < MOST else Leaf(1.0)

    def _solution(self, values: Floats, form: Floats, multipliers: Floats, allowed: Any) -> Solution:
        arrays, program = self.arrays, self.program
        errors = np.zeros((2, self._ends[-1]))
        for depth, (layer, own) in enumerate(zip(self.hexagons.layers, program.layers, strict=True)):
            shares = np.zeros(layer.real.shape)
            shares[own.units, own.corners] = values[own.places]
            excess = (shares * layer.outputs).sum(axis=2) - np.maximum((shares * layer.sums).sum(axis=2), 0)
            start, end, weights = self._ends[depth], self._ends[depth + 1], arrays.layers[depth + 1][0]
            after = multipliers[:, end : end + len(weights)] if depth + 1 < self._last else form[:, None]
            factors = after @ weights
            effects = excess * factors
            # The twins' errors often cancel, and a split then moves both scores but not their gap.
            alone = abs(effects) + 1e-5 * excess * abs(weights).mean(axis=0)
            if self._solved < _EARLY:
                alone = np.minimum(
                    alone, _WIDTHS * abs(factors) * abs(layer.limits[:, 4:]).max(axis=1) + 1e-9
                )
            joint = abs(effects.sum(axis=0)) + _OWN * alone
            errors[:, start:end] = np.where(excess > 1e-7, joint, 0) * _DEEPER**depth
        shares = np.zeros(len(allowed))
        shares[program.constant_runs] = values[program.chosen]
        present = 1 - np.add.reduceat(shares, arrays.starts)
        numbers = program.low + program.span * values[program.along] / np.maximum(present, 1e-9)
        nearest = np.clip(numbers[arrays.slot_of], arrays.low, arrays.high)
        distances = np.where(arrays.is_number, abs(nearest - numbers[arrays.slot_of]), 0)
        shares = np.where(arrays.is_number, present[arrays.slot_of], shares)
        runs = np.lexsort((distances, -shares, ~allowed, arrays.slot_of))[arrays.starts]
        pull = abs(multipliers[:, : self._ends[1]].sum(axis=0)) if self._last else 1
        moves = distances[runs, None] * abs(arrays.slopes)
        moves += (1 - shares[runs, None]) * (abs(arrays.constants[arrays.constant_of[runs]]) + 0.01)
        wrong = (distances[runs] > 1e-7 * program.span) | (shares[runs] < 1 - 1e-7)
        of_slots = np.where(wrong, _OF_INPUTS * (moves * pull).sum(axis=1) + 1e-9, 0)
        return Solution(
            runs,
            nearest[runs],
            numbers,
            np.concatenate([errors.ravel(), of_slots]),
            values[program.scores[2]],
        )

    def stated(self, leaf: Leaf, runs: Any, signs: Any) -> tuple[Hint | None, float]:
        """Return a leaf as the kernel takes it, and the bound that it then proves."""
        if leaf.word != "line":
            return Hint(leaf.word, _whole(leaf.multipliers)[1]), leaf.bound
        gap, corners, step = leaf.bound, self._corners(signs), _ROOM * leaf.bound
        while gap < MOST:
            p = max(round(touching(gap, leaf.slope)[0] * GRID), 1)
            q = min(p + ceil(gap * GRID), GRID - 1)
            alpha, beta = q * (GRID - q) / GRID**2, p * (GRID - p) / GRID**2
            rounded, numbers = _whole(leaf.multipliers * alpha)
            offset = alpha * log(q / (GRID - q)) - beta * log(p / (GRID - p))
            if self.hexagons.most(self._last, 0, np.array([alpha, -beta]), rounded, runs, corners) <= offset:
                return Hint("line", (p, q, *numbers)), (q - p) / GRID
            gap, step = gap + step, 4 * step
        return None, 1.0

    def relu_hint(self, twin: int, unit: int) -> Hint:
        depth = int(np.searchsorted(self._ends, unit, "right")) - 1
        return Hint("relu", (depth, unit - int(self._ends[depth]), twin))
