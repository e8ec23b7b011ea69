"""Splits the box with the highest bound, again and again. Stopped anywhere, it has a true bound.

A box is cut where the trees' best cells disagree most. Once they share a point, the bound on the score is
exact. A witness comes from moving one input at a time, until the two scores straddle the middle. Under the
logistic, splitting goes on until the witness has 97% of the bound.
"""

import heapq
import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.model.cells import Box
from tndpq.kernel.model.reasons import ModelTooLarge
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.model.space import pieces_in
from tndpq.kernel.model.splits import DEPTH
from tndpq.kernel.model.twins import TwinSpace
from tndpq.kernel.step import Division
from tndpq.progress import Task, working
from tndpq.prover.everywhere.branching import Brancher, Halving, rough
from tndpq.prover.everywhere.climbing import Climber
from tndpq.prover.everywhere.curves import logistic_gap
from tndpq.prover.everywhere.folds import averaged
from tndpq.prover.everywhere.results import MOST_PAIRS, GapBounds, WorstPair

_CLOSE = 0.97
"""Under the logistic, the search ends once the witness has this share of the bound."""
_NOISE = 1e-9
"""More than a float bound on a probability can be wrong by."""
_FAR = 20.0


def widest_gap(
    source: ModelSource,
    protected: Collection[str],
    effort: int | None = None,
    goal: Fraction | None = None,
    thorough: bool = True,
    needed: bool = True,
) -> GapBounds:
    """Return bounds on the widest gap between twins, over every input that the source leaves.

    It splits at most `effort` boxes, and always the same ones. It goes on until the bounds are close and
    on one side of the `goal` or, unless `thorough`, only until the latter. With no effort given, a
    network gets little work unless its bound is `needed`.
    """
    if not 0 <= (effort or 0) <= limits.SPLITS:
        raise TndpqError("limit", f"the effort must be from 0 to {limits.SPLITS:,} splits")
    if network := source.plain.network:
        from tndpq.prover.networks.search import widest_network_gap

        twins = source.twins(tuple(sorted(protected)))
        return widest_network_gap(twins, network, effort, goal, thorough, needed)
    effort = limits.EFFORT if effort is None else effort
    if source.folds:
        each = effort // len(source.folds)
        return averaged(source.plain, protected, [widest_gap(fold, protected, each) for fold in source.folds])
    with working("Searching every input", effort) as task:
        search = _GapSearch(source.twins(tuple(sorted(protected))), goal, thorough or goal is None, task)
        try:
            return search.run(effort)
        except ModelTooLarge:
            return search.unproved()


@dataclass(slots=True, eq=False)
class _Branch:
    """`gap` bounds the score's gap in the box, and `bound` the output's, which is `refined` by the scores."""

    box: Box
    gap: int | None
    depth: int = 0
    bound: float = 1.0
    refined: bool = False
    halves: "tuple[Halving, _Branch, _Branch] | None" = None


class _GapSearch:
    def __init__(self, twins: TwinSpace, goal: Fraction | None, thorough: bool, task: Task) -> None:
        self._twins, self._goal, self._thorough, self._task = twins, goal, thorough, task
        self._curved = twins.model.is_curved
        self._climber = Climber(twins, _FAR + 2 * rough(goal or 0))
        self._curve = self._climber.curve
        self._base = rough(twins.model.base / twins.model.divisor)
        self._widest = cache(twins.widest)
        self._pairs: list[WorstPair] = []
        self._low = self._score_low = Fraction(0)
        self._made = self._next_try = 0

    @cached_property
    def _gap(self) -> Brancher:
        return Brancher(self._twins, self._twins.gap)

    @cached_property
    def _scores(self) -> tuple[Brancher, Brancher]:
        twins = self._twins
        return Brancher(twins, twins.first_score), Brancher(twins, twins.second_score)

    def run(self, effort: int) -> GapBounds:
        root, finished = _Branch({}, self._gap.most({})), True
        if not self._curved:
            finished = self._by_score(root, effort)
        else:
            if self._thorough:
                finished = self._by_score(root, effort - effort // 10)
            if self._curve:  # The kernel takes far longer over a box that needs the scores' bounds.
                effort = min(effort, self._made + effort // 20)
            try:
                finished &= self._by_output(root, effort)
            except ModelTooLarge:  # The scores have too many cells, but the gap's own bound stands.
                finished = False
        leaves = list(_leaves(root))
        gaps = [leaf.gap for leaf in leaves if leaf.gap is not None]
        gap = max(0, *gaps) if len(gaps) == len(leaves) else None
        high = self._widest(gap)
        if any(leaf.refined for leaf in leaves):
            top = max(map(self._bound, leaves))
            high = max(self._exactly(leaf) for leaf in leaves if self._bound(leaf) >= top - _NOISE)
        score_high = None if gap is None else Fraction(gap, self._twins.unit)
        splits = tuple(self._divisions(root))
        return GapBounds(high, self._score_low, score_high, self._pairs, splits, self._made, finished)

    def unproved(self) -> GapBounds:
        """Return what climbing finds: a model that is too large for a proof may still have a witness."""
        self._climb({})
        high = Fraction(1) if self._twins.model.classes else None
        return GapBounds(high, self._score_low, None, self._pairs, None, self._made, False)

    def _by_score(self, root: _Branch, effort: int) -> bool:
        """Split until the score's gap reaches its bound, and return whether it did. Deep boxes go first."""
        unit, goal = self._twins.unit, None if self._thorough else self._goal

        def entry(branch: _Branch, order: int) -> tuple[float, int, int, _Branch]:
            return -math.inf if branch.gap is None else -branch.gap, -branch.depth, order, branch

        def halving(box: Box) -> Halving | None:
            return self._gap.halving(box, max(self._gap.roughly(box) - floor, 1e-12))

        waiting = [entry(root, 0)]
        while True:
            top = waiting[0][-1]
            enough = max(self._score_low, goal or 0)
            floor = rough(enough)
            if goal is not None and self._low > goal:
                return True
            if top.gap is not None and top.gap * enough.denominator <= enough.numerator * unit:
                return True
            if self._made >= self._next_try:
                self._dive(top.box, halving)
                continue
            cut = halving(top.box)
            if cut is None or self._made >= effort or top.depth >= DEPTH:
                self._dive(top.box, halving)
                return cut is None
            first, rest = self._split(top, cut)
            heapq.heapreplace(waiting, entry(first, 2 * self._made))
            heapq.heappush(waiting, entry(rest, 2 * self._made + 1))

    def _by_output(self, root: _Branch, effort: int) -> bool:
        """Split until the bounds on the probability's gap are close or decide the goal. Return if they do."""
        waiting = [(-self._bound(leaf), -leaf.depth, at, leaf) for at, leaf in enumerate(_leaves(root))]
        heapq.heapify(waiting)
        order, self._next_try, finished = len(waiting), self._made, True
        while waiting and (aim := self._aim()) is not None and -waiting[0][0] > aim - _NOISE:
            *_, top = heapq.heappop(waiting)
            if top.bound <= aim + _NOISE and self._is_settled(top, aim):
                continue
            if not top.refined:
                top.bound, top.refined = self._refined(top), True
                fresh = [top]
            elif self._made >= self._next_try:
                self._dive(top.box, self._output_halving)
                fresh = [top]
            elif self._made >= effort:
                return False
            elif top.depth < DEPTH and (
                cut := self._output_halving(top.box) or self._scores[0].any_halving(top.box)
            ):
                fresh = list(self._split(top, cut))
            else:  # Every tree has one leaf here, so the box's own pair is as wide as any.
                self._climb(top.box)
                finished &= top.depth < DEPTH
                fresh = []
            for branch in fresh:
                order += 1
                heapq.heappush(waiting, (-self._bound(branch), -branch.depth, order, branch))
        return finished

    def _aim(self) -> float | None:
        """Return the bound below which a box needs no more work, or None if no box needs any."""
        aims = [float(self._low) / _CLOSE] if self._thorough else []
        if self._goal is not None and self._low <= self._goal:
            aims.append(float(self._goal))
        return min(aims, default=None)

    def _is_settled(self, branch: _Branch, aim: float) -> bool:
        """Return whether the exact bound meets the aim, where floats cannot tell."""
        return self._exactly(branch) <= (self._goal if self._goal and aim == float(self._goal) else aim)

    def _exactly(self, branch: _Branch) -> Fraction:
        bound = self._twins.widest_in(branch.box, branch.gap) if branch.refined else self._widest(branch.gap)
        return Fraction(1) if bound is None else bound

    def _score_gap(self, branch: _Branch) -> float:
        return math.inf if branch.gap is None else rough(max(branch.gap, 0), self._twins.unit)

    def _bound(self, branch: _Branch) -> float:
        if not branch.refined:
            gap = self._score_gap(branch)
            branch.bound = self._curve.widest(gap) if self._curve else math.tanh(gap / 4)
        return branch.bound

    def _refined(self, branch: _Branch) -> float:
        """Return `TwinSpace.widest_in`, in floats."""
        gap, (first, second) = self._score_gap(branch), self._scores
        top, bottom = self._base + first.roughly(branch.box), self._base - second.roughly(branch.box)
        return self._curve.widest(gap, top, bottom) if self._curve else logistic_gap(gap, top, bottom)

    def _output_halving(self, box: Box) -> Halving | None:
        """Return a cut towards a small gap, or towards scores far from the middle: whichever is nearer."""
        aim, gap = min(max(self._aim() or 0, 1e-300), 1 - 1e-9), max(self._gap.roughly(box), 1e-12)
        if self._curve:
            halvings = (brancher.halving(box, gap) for brancher in (self._gap, *self._scores))
            return max(filter(None, halvings), key=lambda halving: halving.progress(gap), default=None)
        shortfall = max(gap - 4 * math.atanh(aim), 1e-12)
        own = self._gap.halving(box, shortfall)
        if own and math.tanh(rough(self._score_low) / 4) <= aim:
            return own  # No pair has shown that the gap's own bound cannot do.
        chance = min(aim / -math.expm1(-gap), 1 - 1e-9)
        edge = math.log(chance / (1 - chance))
        first, second = self._scores
        sides = [
            (first.roughly(box) + self._base - edge, first),
            (second.roughly(box) - self._base - edge, second),
        ]
        sides.sort(key=lambda side: side[0])
        for needed, brancher in sides:
            if other := brancher.halving(box, needed := max(needed, 1e-12)):
                return own if own and own.progress(shortfall) >= other.progress(needed) else other
        return own

    def _split(self, branch: _Branch, halving: Halving) -> tuple[_Branch, _Branch]:
        boxes = ({**branch.box, halving.place: half} for half in (halving.first, halving.rest))
        first, rest = (_Branch(box, self._gap.most(box), branch.depth + 1) for box in boxes)
        branch.halves, branch.box = (halving, first, rest), {}
        self._made += 1
        self._task.done = self._made
        return first, rest

    def _dive(self, box: Box, halving: Callable[[Box], Halving | None]) -> None:
        """Follow the higher half down to a box with no conflict, and climb from there."""
        self._next_try = self._made + max(200, self._made // 16)
        while cut := halving(box):
            box = {**box, cut.place: cut.first if cut.falls[0] <= cut.falls[1] else cut.rest}
        self._climb(self._gap.peak(box))

    def _climb(self, box: Box) -> None:
        pairs = self._climber.pairs(box, (False, True) if self._curved else (False,))
        pairs = [pair for pair in pairs if pair.scores[0] > pair.scores[1]]
        self._score_low = max([self._score_low, *(pair.scores[0] - pair.scores[1] for pair in pairs)])
        self._pairs = sorted([*self._pairs, *reversed(pairs)], key=lambda pair: -pair.gap)[:MOST_PAIRS]
        self._low = self._pairs[0].gap if self._pairs else self._low

    def _divisions(self, root: _Branch) -> Iterator[Division | None]:
        waiting, count = [root], self._twins.count
        while waiting:
            if (halves := waiting.pop().halves) is None:
                yield None
                continue
            halving, first, rest = halves
            edges = list(pieces_in(halving.first ^ halving.first << 1))
            runs = tuple((low, end - 1) for low, end in zip(edges[::2], edges[1::2], strict=True))
            yield halving.place % count, halving.place >= count, runs
            waiting += rest, first


def _leaves(root: _Branch) -> Iterator[_Branch]:
    waiting = [root]
    while waiting:
        if (branch := waiting.pop()).halves:
            waiting += branch.halves[1:]
        else:
            yield branch
