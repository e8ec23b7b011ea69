"""Every input of a model, cut into finitely many pieces that no split and no narrowing divides.

A set of one input's pieces is a whole number with a bit for each.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from tndpq.kernel.model import reasons as no
from tndpq.kernel.model.plain import (
    CategoryInput,
    CategorySplit,
    Entry,
    LinearTerm,
    ModelInput,
    NumberSplit,
    NumberTerm,
    PlainModel,
)
from tndpq.kernel.refusal import require

Cut = tuple[Fraction, bool]
"""The boundary just below a number or, with True, just above it."""
Relation = Literal["<", "<=", ">", ">=", "in", "not in"]
Reach = tuple[Fraction | None, Fraction | None]
"""From the least to the greatest. None is no end."""
_REMEMBERED = 2_000
"""Sets of more pieces than this take too much room to keep one for each split."""


@dataclass(frozen=True)
class Restriction:
    """A condition on one input. A missing input meets it if None is `in` the entries or follows a bound."""

    input: str
    relation: Relation
    entries: tuple[Entry, ...]


def pieces_in(pieces: int) -> Iterator[int]:
    bits, at = f"{pieces:b}"[::-1], -1
    while (at := bits.find("1", at + 1)) >= 0:
        yield at


class Axis:
    """A number's pieces are the stretches between its `cuts`, in order, and then missing.

    A category's are its `texts`, then any other text, then missing. No piece is empty.
    """

    def __init__(self, known: ModelInput, cuts: set[Cut], restrictions: Sequence[Restriction]) -> None:
        self.name, self.numeric = known.name, not isinstance(known, CategoryInput)
        named = [entry for item in restrictions for entry in item.entries]
        ends = {(entry, above) for entry in named if isinstance(entry, Fraction) for above in (False, True)}
        low, high = (None if isinstance(known, CategoryInput) else known.refused) or (None, None)
        ends |= {(end, above) for end, above in ((low, False), (high, True)) if end is not None}
        self.cuts = sorted(cuts | ends)
        listed = known.values if isinstance(known, CategoryInput) else ()
        self.texts = tuple(dict.fromkeys((*listed, *(entry for entry in named if isinstance(entry, str)))))
        self._places: dict[Cut | str, int] = {cut: place for place, cut in enumerate(self.cuts)}
        self._places.update((text, place) for place, text in enumerate(self.texts))
        self.size = len(self._places) + 2
        self.missing = 1 << (self.size - 1)
        self.listed = (1 << len(listed)) - 1
        self.unlisted = 0 if self.numeric else self.missing - 1 - self.listed
        refuses = isinstance(known, CategoryInput) and not known.other
        self.accepted = (self.listed if refuses else self.missing - 1) | self.missing * known.missing
        if high is not None:
            self.accepted &= ~self.below((high, True)) | (0 if low is None else self.below((low, False)))
        self.domain = self.accepted
        for item in restrictions:
            self.domain &= self._meeting(item)
        require(self.domain, no.NoInputLeft(self.name))

    def below(self, cut: Cut) -> int:
        return (2 << self._places[cut]) - 1

    def piece(self, entry: Entry) -> int:
        """Return the place of the piece that holds this."""
        if entry is None:
            return self.size - 1
        if isinstance(entry, str):
            return self._places.get(entry, self.size - 2)
        return bisect_right(self.cuts, (entry, False))

    def ends(self, piece: int) -> Reach:
        low = self.cuts[piece - 1][0] if piece else None
        high = self.cuts[piece][0] if piece < len(self.cuts) else None
        return low, high

    def is_alone(self, entry: Fraction | str) -> bool:
        """Return whether its piece holds nothing else."""
        if isinstance(entry, str):
            return entry in self._places
        return self.ends(self.piece(entry)) == (entry, entry)

    def holding(self, entries: Iterable[Entry]) -> int:
        return sum(1 << piece for piece in set(map(self.piece, entries)))

    def _meeting(self, restriction: Restriction) -> int:
        relation, present = restriction.relation, self.missing - 1
        if relation in ("in", "not in"):
            named = self.holding(restriction.entries)
            return named if relation == "in" else present & ~named
        number, *also = restriction.entries
        if not isinstance(number, Fraction) or also not in ([], [None]):
            raise no.NoOrder(self.name)
        below = self.below((number, relation in ("<=", ">")))
        return (below if relation in ("<", "<=") else present & ~below) | self.missing * len(also)

    def left_of(self, split: NumberSplit | CategorySplit) -> int:
        like_missing = self.missing
        if isinstance(split, CategorySplit):
            left = self.holding(split.values) | self.unlisted * split.other_left
        else:
            left = self.below((split.threshold, not split.strict))
            if ends := split.as_missing:
                like_missing |= self.below((ends[1], True)) & ~self.below((ends[0], False))
        return left | like_missing if split.missing_left else left & ~like_missing


class Space:
    """The inputs that the restrictions leave. Raises `NoInputLeft` if there is none."""

    def __init__(self, model: PlainModel, restrictions: Sequence[Restriction] = ()) -> None:
        self.model = model
        cuts: dict[str, set[Cut]] = {name: set() for name in model.named}
        trees = (tree for member in model.members for tree in member.trees)
        for node in (node for tree in trees for node in tree if isinstance(node, NumberSplit)):
            cuts[node.input].add((node.threshold, not node.strict))
            if node.as_missing:
                cuts[node.input] |= {(node.as_missing[0], False), (node.as_missing[1], True)}
        own: dict[str, list[Restriction]] = {}
        for item in restrictions:
            own.setdefault(item.input, []).append(item)
        self.axes = [Axis(item, cuts[item.name], own.get(item.name, ())) for item in model.inputs]
        self.place = {axis.name: place for place, axis in enumerate(self.axes)}
        self._tests: dict[int, tuple[int, int]] = {}

    def test(self, split: NumberSplit | CategorySplit) -> tuple[int, int]:
        """Return the place of a split's input, and the pieces that go left."""
        if (known := self._tests.get(id(split))) is None:
            place = self.place[split.input]
            known = place, self.axes[place].left_of(split)
            if self.axes[place].size < _REMEMBERED:
                self._tests[id(split)] = known
        return known

    def reach(self, term: LinearTerm, piece: int) -> Reach:
        """Return what a term can add within one piece of its input."""
        axis = self.axes[self.place[term.input]]
        if piece == axis.size - 1:
            return term.missing, term.missing
        if not isinstance(term, NumberTerm):
            value = self.model.adds(term, axis.texts[piece]) if piece < len(axis.texts) else term.other
            return value, value
        if not term.coefficient:
            return term.coefficient, term.coefficient
        low, high = (None if end is None else end * term.coefficient for end in axis.ends(piece))
        return (low, high) if term.coefficient > 0 else (high, low)
