"""What a plain model does with the values of one input that no list names, such as the missing one."""

from collections import defaultdict
from fractions import Fraction

from tndpq.kernel.model.plain import CategoryTerm, Leaf, NumberSplit, NumberTerm, PlainModel, PlainTree
from tndpq.kernel.model.space import Axis, Cut, pieces_in
from tndpq.prover.everywhere.branching import rough

_AVERAGED = 2_000_000
"""The most pairs of a piece and a set of pieces for which mean scores are worked out."""


class Branches:
    """The sets of an input's pieces that reach some leaf, each with what its leaves add to the mean score.

    In that mean, a split on another input sends half of the rows each way. Sets are as in `Axis`.
    """

    def __init__(self, plain: PlainModel, name: str) -> None:
        trees = [tree for tree in plain.trees if any(getattr(node, "input", "") == name for node in tree)]
        cuts: set[Cut] = set()
        for node in (node for tree in trees for node in tree):
            if isinstance(node, NumberSplit) and node.input == name:
                cuts.add((node.threshold, not node.strict))
                cuts.update(zip(node.as_missing or (), (False, True), strict=False))
        self.axis = Axis(plain.named[name], cuts, ())
        self.term = next((term for term in plain.terms if term.input == name), None)
        self._plain, self._added = plain, defaultdict[int, float](float)
        for tree in trees:
            self._walk(tree)

    def _walk(self, tree: PlainTree) -> None:
        axis = self.axis
        waiting = [(0, axis.accepted, 1 / self._plain.divisor)]
        while waiting:
            place, held, share = waiting.pop()
            if isinstance(node := tree[place], Leaf):
                self._added[held] += share * rough(node.value)
            elif node.input != axis.name:
                waiting += (node.left, held, share / 2), (node.right, held, share / 2)
            else:
                left = axis.left_of(node)
                sides = (node.left, held & left), (node.right, held & ~left)
                waiting += ((child, pieces, share) for child, pieces in sides if pieces)

    def tells_apart(self, piece: int, others: int) -> bool:
        """Return whether the model may answer for this piece as it does for none of the others."""
        for pieces in self._added:
            others &= pieces if pieces & piece else ~pieces
        if isinstance(self.term, NumberTerm) and self.term.coefficient:
            return True
        return all(self._adds(1 << at) != self._adds(piece) for at in pieces_in(others))

    def has_own_branch(self, piece: int, others: int) -> bool:
        """Return whether some leaf is for this piece and none of the others, so that training met it."""
        return any(pieces & piece and not pieces & others for pieces in self._added)

    def lies_beyond(self, piece: int, others: int, tolerance: Fraction) -> bool:
        """Return whether its mean score is further from those of the others than they are from each other.

        It must also be beyond the tolerance. With none, any gap among the others already decides.
        """
        if len(self._added) * self.axis.size > _AVERAGED:
            return False
        means = [self._mean(1 << at) for at in pieces_in(others)]
        spread, own = max(means) - min(means), self._mean(piece)
        distance = max(own - max(means), min(means) - own)
        return distance > max(spread, float(tolerance)) and bool(tolerance or not spread)

    def _mean(self, piece: int) -> float:
        added = sum(added for pieces, added in self._added.items() if pieces & piece)
        return added + rough(self._adds(piece)) / self._plain.divisor

    def _adds(self, piece: int) -> Fraction:
        """Return what the linear term adds, apart from any slope."""
        term, place = self.term, piece.bit_length() - 1
        if term and piece == self.axis.missing:
            return term.missing
        if isinstance(term, CategoryTerm):
            return self._plain.adds(term, self.axis.texts[place]) if piece & self.axis.listed else term.other
        return Fraction(0)
