"""Finds a pair of twins far apart, by moving one input at a time. It works in floats, and reports exactly."""

import math
from fractions import Fraction
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tndpq.kernel.model.cells import Box
from tndpq.kernel.model.plain import Entry, Leaf, NumberTerm
from tndpq.kernel.model.space import pieces_in
from tndpq.kernel.model.twins import TwinSpace
from tndpq.prover.everywhere.branching import rough
from tndpq.prover.everywhere.curves import Curve
from tndpq.prover.everywhere.entries import entry_in
from tndpq.prover.everywhere.results import WorstPair

Floats = NDArray[np.float64]
_Node = float | tuple[int, int, int, int]
_SWEEPS = 6
_PENALTY = 1e-11
"""Of equal gaps, one without a missing or an unlisted value is the easier to believe."""
_NEAR = Fraction(1, 10**4)
"""How far a linear term may fall from the best, for the sake of a short number."""


class _Twin(NamedTuple):
    """A piece for each input, and what each linear term adds."""

    pieces: list[int]
    terms: dict[int, float]


class Climber:
    """`far` is how much a linear term is made to add where its input has no end."""

    def __init__(self, twins: TwinSpace, far: float) -> None:
        self._twins, self._space, self._model, self._far = twins, twins.space, twins.model, far
        self._terms = {self._space.place[term.input]: term for term in self._model.terms}
        self._base = rough(self._model.base, self._model.divisor)
        calibration = self._model.calibration
        self.curve = Curve(calibration, self._model.link == "logistic") if calibration else None
        self._reach, self._penalty = cache(self._reach_of), cache(self._penalty_of)
        # A node is prepared when it is first reached, since a vast model's would not all fit in memory.
        self._trees: list[list[_Node | None]] = [[None] * len(tree) for tree in self._model.trees]

    def _node(self, tree: int, at: int) -> _Node:
        if isinstance(node := self._model.trees[tree][at], Leaf):
            prepared: _Node = rough(node.value, self._model.divisor)
        else:
            prepared = *self._space.test(node), node.left, node.right
        self._trees[tree][at] = prepared
        return prepared

    def _reach_of(self, place: int) -> tuple[Floats, Floats]:
        """Return the least and the most that an input's term adds in each piece."""
        size = self._space.axes[place].size
        low, high = np.zeros(size), np.zeros(size)
        if place in self._terms:
            for piece in range(size):
                least, most = self._space.reach(self._terms[place], piece)
                low[piece] = -math.inf if least is None else rough(least, self._model.divisor)
                high[piece] = math.inf if most is None else rough(most, self._model.divisor)
        return low, high

    def _penalty_of(self, place: int) -> Floats:
        axis = self._space.axes[place]
        penalty = np.full(axis.size, math.inf)
        penalty[list(pieces_in(axis.domain))] = 0
        penalty[list(pieces_in(axis.unlisted))] += _PENALTY
        penalty[-1] += 2 * _PENALTY
        return penalty

    def _start(self, box: Box, second: bool) -> _Twin:
        places = [self._twins.second(place) if second else place for place in range(self._twins.count)]
        sets = (box.get(place) or self._twins.domains[place] for place in places)
        pieces = [(held & -held).bit_length() - 1 for held in sets]
        return _Twin(pieces, {at: float(self._added(at, second, 0.0)[pieces[at]]) for at in self._terms})

    def _added(self, place: int, second: bool, wanted: float | Floats) -> Floats:
        """Return what the term adds in each piece: near `wanted` or, if it is protected, the far end."""
        low, high = self._reach(place)
        if place not in self._twins.protected:
            return np.clip(wanted, low, high)
        end = low if second else high
        return np.where(
            np.isinf(end), np.clip(wanted, low, high) + (-self._far if second else self._far), end
        )

    def _along(self, twin: _Twin, place: int) -> Floats:
        """Return the twin's score at each piece of one input, without that input's term."""
        axis, pieces = self._space.axes[place], twin.pieces
        rest, sums = (
            self._base + math.fsum(twin.terms.values()) - twin.terms.get(place, 0),
            dict[int, float](),
        )
        for tree, nodes in enumerate(self._trees):
            waiting = [(0, axis.domain)]
            while waiting:
                at, here = waiting.pop()
                while isinstance(node := nodes[at] or self._node(tree, at), tuple):
                    tested, goes_left, left, right = node
                    if tested != place:
                        at = left if goes_left >> pieces[tested] & 1 else right
                    elif here & goes_left:
                        if here & ~goes_left:
                            waiting.append((right, here & ~goes_left))
                        at, here = left, here & goes_left
                    else:
                        at = right
                sums[here] = sums.get(here, 0) + node
        changes = [rest] + [0.0] * axis.size
        for here, total in sums.items():
            for number, edge in enumerate(pieces_in(here ^ here << 1)):
                changes[edge] += -total if number & 1 else total
        return np.array(list(accumulate(changes[:-1])))

    def _improve(
        self, first: _Twin, second: _Twin, place: int, moving: tuple[bool, bool], linked: bool
    ) -> bool:
        """Move one input of the `moving` twins to the piece with the widest gap. Return whether it moved."""
        pair = first, second
        high, low = (self._along(twin, place) for twin in pair)
        high, low = (
            scores if moves else scores[twin.pieces[place]] + twin.terms.get(place, 0)
            for twin, scores, moves in zip(pair, (high, low), moving, strict=True)
        )
        rest = (high * moving[0] + low * moving[1]) / sum(moving)
        middle = self.curve.middle(float(np.max(high - low))) if self.curve and linked else 0.0
        added = self._added(place, not moving[0], middle - rest if linked else 0.0)
        high, low = high + added * moving[0], low + added * moving[1]
        if self.curve and linked:  # Where a calibration is level, the scores' gap shows the way.
            gaps = self.curve(high) - self.curve(low) + (high - low) * _PENALTY
        else:
            gaps = (np.tanh(high / 2) - np.tanh(low / 2)) / 2 if linked else high - low
        # Far from the middle every probability gap looks like 0, so nearing it counts for a little.
        away = np.log1p(np.abs(high + low - 2 * middle))
        gaps = gaps - self._penalty(place) - (away * _PENALTY / 100 if linked else 0)
        now, best = pair[not moving[0]].pieces[place], int(gaps.argmax())
        best = best if gaps[best] > gaps[now] + _PENALTY / 1000 else now
        for twin, moves in zip(pair, moving, strict=True):
            if moves:
                twin.pieces[place], twin.terms[place] = best, float(added[best])
        return best != now

    def pairs(self, box: Box, linked: tuple[bool, ...]) -> list[WorstPair]:
        """Return a pair in the box, and one after each climb: by the score or, if `linked`, by the output."""
        first, second = self._start(box, False), self._start(box, True)
        moves = [
            (place, moving)
            for place in range(self._twins.count)
            for moving in (
                [(True, False), (False, True)] if place in self._twins.protected else [(True, True)]
            )
        ]
        pairs = [self._exact(first, second)]
        for by_output in linked:
            idle = 0
            for place, moving in moves * _SWEEPS:
                idle = 0 if self._improve(first, second, place, moving, by_output) else idle + 1
                if idle == len(moves):
                    break
            pairs.append(self._exact(first, second))
        return pairs

    def _entry(self, twin: _Twin, place: int) -> Entry:
        axis, term = self._space.axes[place], self._terms.get(place)
        if not isinstance(term, NumberTerm) or not term.coefficient:
            return entry_in(axis, twin.pieces[place])
        slope = term.coefficient / self._model.divisor
        return entry_in(axis, twin.pieces[place], Fraction(twin.terms[place]) / slope, _NEAR / abs(slope))

    def _exact(self, first: _Twin, second: _Twin) -> WorstPair:
        axes = self._space.axes
        higher = {axis.name: self._entry(first, place) for place, axis in enumerate(axes)}
        lower = higher | {axes[place].name: self._entry(second, place) for place in self._twins.protected}
        return WorstPair.of(self._model, higher, lower)
