"""Branch and bound over a network's twins, the highest bound first. Stopped anywhere, it has a true bound.

It ends when its bound is within 3% and 0.002 of its witness, and on one side of the tolerance. Otherwise it
works for about a minute on a bound that a verdict needs, and a second or two on any other. It counts that
work and reads no clock, so every run gives the same result.
"""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count
from math import inf, prod
from typing import Any

import numpy as np

from tndpq import limits
from tndpq.kernel.model.network.bounds import TwinNetwork
from tndpq.kernel.model.network.layers import Network
from tndpq.kernel.model.network.replay import WORK, replay_network, work
from tndpq.kernel.model.splits import DEPTH
from tndpq.kernel.model.twins import TwinSpace
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Division, Hint
from tndpq.progress import Task, working
from tndpq.prover.everywhere.results import GapBounds
from tndpq.prover.networks.annealing import SHORTER, Annealer, Twins
from tndpq.prover.networks.arrays import TwinArrays
from tndpq.prover.networks.relaxation import Leaf, Relaxation, Solution, unhinted_bound

CLOSE, NEAR = 1.03, 0.002
"""The search ends at a bound of the witness times the first, plus for a probability the second."""
CHEAP, USUAL = 1e9, 40e9
"""With no effort given, the work for a bound that would decide nothing, and for one that might.

Work is counted, never timed, so that each run gives the same result. A unit takes about a nanosecond.
"""
_ROUNDS = 7
_FEW_CASES = 30
"""More choices of the two twins' protected values are first bounded together."""
_PRIOR = 0.3
"""Before a unit has been split, it is taken to gain what others have, with the weight of so many tries."""
_LARGEST = 1e13
"""The solver refuses sums much beyond this."""
_NEXT_TO_NONE = 1e-10
_KERNEL_STEP = 50
"""The work of one multiplication by the kernel. A bound that decides nothing must be cheap to check too."""
_NUMBER_BYTES = 14


def widest_network_gap(
    twins: TwinSpace, layers: Network, effort: int | None, goal: Fraction | None, thorough: bool, needed: bool
) -> GapBounds:
    """Return `widest_gap` for a network. The bound is `needed` if a verdict may rest on it."""
    network, nothing = TwinNetwork(twins, layers), Fraction(0)
    if twins.protected.isdisjoint(network.inputs):
        return GapBounds(nothing, nothing, nothing, [], (None,), 0, True)
    with working("Searching every input", 1) as task, np.errstate(all="ignore"):
        try:
            arrays = TwinArrays(network)
        except OverflowError:  # Floats cannot hold a weight, or the end of a range.
            return GapBounds(Fraction(1) if twins.model.classes else None, nothing, None, [], None, 0, False)
        return _NetworkSearch(arrays, effort, goal, thorough, needed, task).run()


@dataclass(slots=True, eq=False)
class _Node:
    """The twins whose slots are in these `runs`, and whose units have these `signs`, by twin and unit.

    It has no `relaxation` until it is needed, and `owns` one that was made for its own protected values.
    """

    runs: Any
    signs: Any
    leaf: Leaf
    bound: float
    depth: int = 0
    relaxation: Relaxation | None = None
    owns: bool = False
    solution: Solution | None = None
    basis: Any = None
    met: float = 0.0
    """The aim at which its solving was cut short, if it was."""
    split: Division | Hint | None = None
    halves: tuple["_Node", ...] = ()


class _NetworkSearch:
    def __init__(
        self,
        arrays: TwinArrays,
        effort: int | None,
        goal: Fraction | None,
        thorough: bool,
        needed: bool,
        task: Task,
    ) -> None:
        self._arrays, self._effort, self._task = arrays, effort, task
        self._goal = None if goal is None else float(min(goal, Fraction(10**300)))
        self._thorough, self._needed = thorough or goal is None, needed
        self._units = sum(len(biases) for _, biases in arrays.layers[:-1])
        self._first_solve = 150 * self._units * sum(weights.size for weights, _ in arrays.layers)
        """About the work of solving a relaxation from nothing, which cannot be stopped halfway."""
        self._protected = [at for at, slot in enumerate(arrays.slots) if not all(slot.twins)]
        self._annealer = Annealer(arrays)
        self._best = self._annealer.search()
        self._work, self._made, self._next_polish = 0.0, 0, 0
        self._next_restart = 4 * self._annealer.work
        self._decided_at: float | None = None
        self._gains, self._tries = np.zeros((2, 2 * self._units + len(arrays.slots)))

    def run(self) -> GapBounds:
        arrays, everything = self._arrays, np.ones(len(self._arrays.runs), bool)
        if arrays.unbounded or not self._is_small():
            self._only_anneal()
            return self._result(Fraction(1) if arrays.logistic else None, None, False)
        root = self._case(everything, inf, 0)
        finished = self._branch(root)
        entries, bounds = zip(*self._entries(root), strict=True)
        checking = work(exact := arrays.exact, entries)
        idle = self._effort is None and self._goal is not None and max(bounds) > self._goal
        if checking > WORK or (idle and checking * _KERNEL_STEP > 2 * CHEAP + self._work):
            return self._result(Fraction(1) if arrays.logistic else None, None, False)
        if 0 < (high := Fraction(max(bounds))) < _NEXT_TO_NONE:  # The kernel has no margin, and may find 0.
            with suppress(Refusal):
                high = replay_network(exact.twins, Network(exact.layers), entries, high)
        return self._result(high, entries, finished)

    def _only_anneal(self) -> None:
        """Look for wider twins, and further out if a number has no end and none that decide are near."""
        for reach in (1, 10, 100) if self._arrays.unbounded else (1,):
            annealer = Annealer(self._arrays, reach) if reach > 1 else self._annealer
            for _ in range(int(np.clip(CHEAP / 2 / annealer.work, 1, _ROUNDS))):
                self._keep(annealer.search())
            if self._goal is not None and self._best.gap > self._goal:
                return

    def _keep(self, twins: Twins) -> None:
        self._best = max(self._best, twins, key=lambda own: own.gap)

    def _result(self, high: Fraction | None, splits: Any, finished: bool) -> GapBounds:
        pair = self._annealer.exact(self._best, self._goal or 0.0)
        apart = pair.scores[0] - pair.scores[1]
        pairs, unbounded = [pair] if apart else [], self._arrays.unbounded
        return GapBounds(high, apart, None, pairs, splits, self._made, finished, unbounded)

    def _is_small(self) -> bool:
        arrays = self._arrays
        first = len(arrays.runs) * arrays.slopes.shape[1]
        if self._units > limits.PROVED_UNITS or first > limits.NETWORK_WEIGHTS:
            return False
        reach = np.maximum(abs(arrays.low), abs(arrays.high)) * abs(arrays.slopes).max(axis=1)[arrays.slot_of]
        return bool(reach.sum() < _LARGEST and unhinted_bound(arrays, np.ones(len(reach), bool)) < inf)

    @property
    def _close(self) -> float:
        return CLOSE * (1 - SHORTER) * self._best.gap + (NEAR if self._arrays.logistic else 0)

    def _aim(self, top: float) -> float:
        """Return the bound below which a node needs no more work, if the highest is `top`."""
        if self._goal is None or not self._best.gap <= self._goal < top:
            self._decided_at = self._work if self._decided_at is None else self._decided_at
            return self._close if self._thorough else inf
        return self._goal

    def _room(self) -> float:
        """Return the work that is left."""
        if self._effort is not None:
            return inf
        if not self._needed:
            return 2 * CHEAP - self._work
        if self._decided_at is None or self._goal is None:
            return USUAL - self._work
        return self._decided_at + CHEAP - self._work

    def _branch(self, root: _Node) -> bool:
        """Split until the bounds are close or decide the goal, and return whether they do."""
        exact, order, stuck = self._arrays.exact, count(1), 0.0
        # The kernel must be able to replay the tree, and a file must hold it.
        most = min(
            limits.SPLITS if self._effort is None else self._effort,
            WORK // (2 * work(exact, (Hint("gap", ()),))),
            limits.PLAIN_BYTES // (4 * _NUMBER_BYTES * (self._units + 2)),
        )
        waiting = [(-root.bound, 0, root)]
        while waiting:
            node = waiting[0][-1]
            if node.bound <= max(aim := self._aim(max(node.bound, stuck)), _NEXT_TO_NONE):
                break
            relaxes = node.relaxation is None and not 1 < self._cases(node) <= _FEW_CASES
            if self._room() <= relaxes * self._first_solve or (self._made >= most and not relaxes):
                return False
            heapq.heappop(waiting)
            fresh = self._relaxed(node, aim) if relaxes else self._split(node, aim)
            stuck = stuck if fresh else max(stuck, node.bound)
            for half in fresh:
                heapq.heappush(waiting, (-half.bound, -next(order), half))
            if self._work >= self._next_restart:
                self._keep(self._annealer.search())
                self._work += self._annealer.work
                self._next_restart = 1.2 * self._work + 4 * self._annealer.work
            self._task.done = self._work / (self._work + self._room()) if self._room() > 0 else 1
            self._task.done = max(self._task.done, self._made / max(most, 1))
        return True

    def _counts(self, runs: Any) -> Any:
        return np.add.reduceat(runs.astype(int), self._arrays.starts)[self._protected]

    def _cases(self, node: _Node) -> int:
        return prod(self._counts(node.runs).tolist())

    def _case(self, runs: Any, bound: float, depth: int) -> _Node:
        """Return a node for some protected values, which is left whole until it has the highest bound."""
        arrays, slots = self._arrays, [self._arrays.slots[at].runs for at in self._protected]
        chosen = [np.flatnonzero(runs[own.start : own.stop]).tolist() for own in slots]
        points = (
            all(len(own) == 1 for own in chosen)
            and not (arrays.high > arrays.low)[
                [own[at[0]] for own, at in zip(slots, chosen, strict=True)]
            ].any()
        )
        own = 0.0 if points and chosen[::2] == chosen[1::2] else unhinted_bound(arrays, runs)
        self._work += 500_000 + 5_000 * self._units
        return _Node(runs, np.zeros((2, self._units), np.int8), Leaf(own), min(own, bound), depth)

    def _relaxed(self, node: _Node, aim: float) -> list[_Node]:
        room = min(self._room(), USUAL * max(1, (self._effort or 0) / limits.EFFORT))
        node.relaxation, node.owns = Relaxation(self._arrays, node.runs, room / 2), True
        self._work += node.relaxation.work + 2_000_000 + 50_000 * self._units
        self._solve(node, node.relaxation, aim)
        return [node]

    def _solve(self, node: _Node, relaxation: Relaxation, aim: float) -> None:
        before = relaxation.work
        leaf, node.solution = relaxation.solve(node.runs, node.signs, aim)
        self._work += relaxation.work - before
        if leaf.bound < node.leaf.bound:
            node.leaf, node.bound = leaf, min(node.bound, leaf.bound)
        node.met = aim if node.bound <= aim else 0.0
        node.basis = relaxation.program.solver.getBasis() if node.bound > min(aim, self._close) else None
        if node.solution:
            self._consider(self._annealer.at(node.solution.runs, node.solution.numbers))

    def _consider(self, twins: Twins) -> None:
        if twins.gap > self._best.gap * (1 + 1e-9):
            self._best = twins
        elif twins.gap < self._best.gap / 2:
            return
        # Polishing takes at most a tenth of the work.
        if self._work >= self._next_polish:
            self._keep(self._annealer.polish(twins))
            self._work += self._annealer.work / 3
            self._next_polish = self._work + 3 * self._annealer.work

    def _split(self, node: _Node, aim: float) -> tuple[_Node, ...]:
        if node.relaxation and node.met > aim:  # It need not be split before it is solved for the new aim.
            if node.basis is not None:
                node.relaxation.program.solver.setBasis(node.basis)
            self._solve(node, node.relaxation, aim)
            return (node,)
        if node.depth >= DEPTH // 2:
            return ()
        if self._cases(node) > 1:
            slot = self._protected[int(self._counts(node.runs).argmax())]
            node.split, halves = self._divided(node, slot, None)
            node.halves = tuple(self._case(runs, node.bound, node.depth + 1) for runs in halves)
        elif node.relaxation and node.solution and node.solution.errors.any():
            self._split_relaxed(node, node.relaxation, node.solution, aim)
        self._made += bool(node.halves)
        node.solution = node.basis = None
        return node.halves

    def _split_relaxed(self, node: _Node, relaxation: Relaxation, solution: Solution, aim: float) -> None:
        """Split where the solution's error, times what such a split has gained before, is greatest."""
        usual = (self._gains.sum() + 1e-9) / (self._tries.sum() + 1e-9)
        choice = int((solution.errors * (self._gains + usual * _PRIOR) / (self._tries + _PRIOR)).argmax())
        if choice < 2 * self._units:
            twin, unit = divmod(choice, self._units)
            node.split, parts = relaxation.relu_hint(twin, unit), []
            for sign in (-1, 1):
                parts.append((node.runs, node.signs.copy()))
                parts[-1][1][twin, unit] = sign
        else:
            node.split, halves = self._divided(node, choice - 2 * self._units, solution)
            parts = [(runs, node.signs) for runs in halves]
        node.halves = tuple(_Node(*part, node.leaf, node.bound, node.depth + 1, relaxation) for part in parts)
        falls = []
        for half in node.halves:
            if node.basis is not None:
                relaxation.program.solver.setBasis(node.basis)
            self._solve(half, relaxation, aim)
            falls.append(max(solution.slack - max(half.solution.slack if half.solution else 0, 0), 0) + 1e-6)
            if not half.solution and half.bound > aim:  # The solver failed, so the next split goes by these.
                errors = solution.errors * (np.arange(len(solution.errors)) != choice)
                half.solution, half.basis = replace(solution, errors=errors), node.basis
        self._gains[choice] += prod(falls) ** 0.5 / solution.errors[choice]
        self._tries[choice] += 1

    def _divided(self, node: _Node, at: int, solution: Solution | None) -> tuple[Division, list[Any]]:
        """Return a division of a slot's runs, and its halves. It cuts a solution off, or else is even."""
        arrays, slot = self._arrays, self._arrays.slots[at]
        runs = [run for run in slot.runs if node.runs[run]]
        first = runs[: len(runs) // 2]
        if solution and arrays.is_number[runs].all():
            first = [run for run in runs[:-1] if arrays.high[run] < solution.exact_numbers[at]] or runs[:1]
        elif solution:
            first = runs[-1:] if slot.axis.numeric else [solution.runs[at]]
        inside = np.isin(np.arange(len(node.runs)), first)
        pieces = tuple(arrays.runs[run][:2] for run in first)
        pieces = ((pieces[0][0], pieces[-1][1]),) if slot.axis.numeric else pieces
        halves = [node.runs & (inside | (arrays.slot_of != at)), node.runs & ~inside]
        return (slot.place, not slot.twins[0], pieces), halves

    def _entries(self, root: _Node) -> Iterator[tuple[Division | Hint | None, float]]:
        """Yield the tree as the kernel takes it, each entry with the bound that it proves, if any."""
        nodes = [root]
        for node in nodes:
            nodes += node.halves
        for node in reversed(nodes):
            node.bound = min(node.leaf.bound, max((half.bound for half in node.halves), default=inf))
        top, waiting = root.bound, [root]
        while waiting:
            node = waiting.pop()
            whole = node.leaf.bound <= top or not node.halves  # Splits that the bound does not need go.
            if node.relaxation and node.owns and (whole or self._cases(node) == 1):
                yield from ((hint, 0.0) for hint in node.relaxation.hints)
            if not whole:
                yield node.split, 0.0
                waiting += reversed(node.halves)
            elif node.relaxation and node.leaf.word != ".":
                yield node.relaxation.stated(node.leaf, node.runs, node.signs)
            else:
                yield None, node.leaf.bound
