"""Two inputs that differ only in what is protected, and how far the first's output can exceed the second's.

The first twin's inputs have the model's own places. The second's protected inputs come after them all.
Either twin may be in any group, so a bound on first minus second bounds every gap.
"""

from collections.abc import Collection, Iterator
from fractions import Fraction
from functools import cached_property
from math import ceil, lcm

from tndpq.kernel.model import reasons as no
from tndpq.kernel.model.cells import Box, BoxValue, Summands
from tndpq.kernel.model.link import widest
from tndpq.kernel.model.plain import TERM_BITS, Leaf, LinearTerm, PlainTree
from tndpq.kernel.model.space import Space, pieces_in
from tndpq.kernel.refusal import require

WORK = 20_000_000
"""For the cells of one sum: each counts for the inputs that it narrows, and more where numbers are long."""


class TwinSpace:
    def __init__(self, space: Space, protected: Collection[str]) -> None:
        require(not space.model.folds, no.ModelTooLarge())  # Each fold has twins of its own.
        self.space, self.model, self.count = space, space.model, len(space.axes)
        self.protected = frozenset(space.place[name] for name in protected if name in space.place)
        self.domains = {place: axis.domain for place, axis in enumerate(space.axes)}
        self.domains |= {self.second(place): self.domains[place] for place in sorted(self.protected)}
        self._scale = self.model.denominator
        for term in () if self.model.network else self.model.terms:
            for piece in pieces_in(self.domains[space.place[term.input]]):
                finer = lcm(self._scale, *(end.denominator for end in space.reach(term, piece) if end))
                # What this scale does not make whole is rounded up.
                self._scale = finer if finer.bit_length() <= TERM_BITS else self._scale
        self.unit = self._scale * self.model.divisor
        """A sum of cells, divided by this, is a score."""
        self._work = 0

    def second(self, place: int) -> int:
        return place + self.count if place in self.protected else place

    @cached_property
    def gap(self) -> Summands:
        """The first twin's score minus the second's."""
        self._work = 0
        terms = [term for term in self.model.terms if self.space.place[term.input] in self.protected]
        trees = (list(self._differences(tree)) for tree in self.model.trees)
        linear = (list(self._term(term, sign)) for term in terms for sign in (1, -1))
        return Summands(cells for cells in (*trees, *linear) if any(value != 0 for value, _ in cells))

    @cached_property
    def first_score(self) -> Summands:
        """Without the base."""
        return self._score(1)

    @cached_property
    def second_score(self) -> Summands:
        """Without the base, and negated."""
        return self._score(-1)

    def _score(self, sign: int) -> Summands:
        self._work = 0
        trees: list[list[BoxValue]] = [
            [(sign * value, box) for value, box in self._leaves(tree, 0, {}, sign < 0)]
            for tree in self.model.trees
        ]
        return Summands([*trees, *(list(self._term(term, sign)) for term in self.model.terms)])

    def _spend(self, box: Box, bits: int) -> None:
        self._work += 2 + len(box) + (bits >> 8)
        if self._work > WORK:
            raise no.ModelTooLarge()

    def _term(self, term: LinearTerm, sign: int) -> Iterator[BoxValue]:
        """Yield the first twin's term, or minus the second's."""
        place = self.space.place[term.input]
        require(not self.model.network, no.ModelTooLarge())  # Its terms do not add up to a score.
        require(self.space.axes[place].size ** 2 >> 8 <= WORK, no.ModelTooLarge())
        for piece in pieces_in(self.domains[place]):
            end = self.space.reach(term, piece)[sign > 0]
            box = {place if sign > 0 else self.second(place): 1 << piece}
            self._spend(box, piece + self._scale.bit_length())
            yield None if end is None else ceil(sign * end * self._scale), box

    def _halves(self, box: Box, place: int, left: int) -> list[tuple[bool, Box]]:
        """Return each side of a split that the box reaches, and the part of the box that goes there."""
        pieces = box.get(place) or self.domains[place]
        self._spend(box, pieces.bit_length())
        left &= pieces
        if left in (0, pieces):
            return [(bool(left), box)]
        return [(True, {**box, place: left}), (False, {**box, place: pieces ^ left})]

    def _leaves(self, tree: PlainTree, start: int, box: Box, second: bool) -> Iterator[tuple[int, Box]]:
        waiting = [(start, box)]
        while waiting:
            at, box = waiting.pop()
            if isinstance(node := tree[at], Leaf):
                self._spend(box, self._scale.bit_length())
                yield node.value.numerator * (self._scale // node.value.denominator), box
                continue
            place, left = self.space.test(node)
            for goes_left, half in self._halves(box, self.second(place) if second else place, left):
                waiting.append((node.left if goes_left else node.right, half))

    def _differences(self, tree: PlainTree) -> Iterator[BoxValue]:
        """Yield the cells of the twins' difference, by walking both down the tree at once."""
        parting = self._parting(tree)
        waiting: list[tuple[int, Box]] = [(0, {})]
        while waiting:
            at, box = waiting.pop()
            if isinstance(node := tree[at], Leaf) or at not in parting:
                yield 0, box
                continue
            place, left = self.space.test(node)
            for first_left, half in self._halves(box, place, left):
                for second_left, both in self._halves(half, self.second(place), left):
                    first, second = (node.left if side else node.right for side in (first_left, second_left))
                    if first == second:
                        waiting.append((first, both))
                        continue
                    for high, part in self._leaves(tree, first, both, False):
                        for low, cell in self._leaves(tree, second, part, True):
                            yield high - low, cell

    def _parting(self, tree: PlainTree) -> set[int]:
        """Return the nodes at or below which a protected input is read."""
        order, parting = [0], set[int]()
        for at in order:
            if not isinstance(node := tree[at], Leaf):
                order += (node.left, node.right)
        for at in reversed(order):
            if isinstance(node := tree[at], Leaf):
                continue
            if (
                node.left in parting
                or node.right in parting
                or self.space.place[node.input] in self.protected
            ):
                parting.add(at)
        return parting

    def widest(self, gap: int | None) -> Fraction | None:
        """Return the most that this gap in the score can move the output: tanh(d/4) under the logistic."""
        return widest(self.model, None if gap is None else Fraction(gap, self.unit))

    def widest_in(self, box: Box, gap: int | None) -> Fraction | None:
        """Return `widest`, or less where the box keeps the scores from where the output is steepest."""
        if not self.model.is_curved or (gap is not None and gap <= 0):
            return self.widest(gap)
        most, least = self.first_score.most(box), self.second_score.most(box)
        base = self.model.base / self.model.divisor
        top = None if most is None else base + Fraction(most, self.unit)
        bottom = None if least is None else base - Fraction(least, self.unit)
        return widest(self.model, None if gap is None else Fraction(gap, self.unit), top, bottom)
