"""What a network's features can be, within some pieces of the input that they are made of."""

from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from math import lcm

from tndpq.kernel.model.network import reasons as no
from tndpq.kernel.model.network.layers import NETWORK_BITS
from tndpq.kernel.model.plain import CategoryTerm, NumberTerm
from tndpq.kernel.model.space import Space, pieces_in
from tndpq.kernel.refusal import require

Vector = tuple[tuple[int, int], ...]
"""The place of each feature that is not 0, and its value times some scale."""


class InputFeatures:
    """The features of one input. `places` are theirs among the model's terms."""

    def __init__(self, space: Space, name: str, places: list[int]) -> None:
        self.axis = axis = space.axes[space.place[name]]
        self.slopes: list[tuple[int, Fraction]] = []
        self.constants = defaultdict[int, list[tuple[int, Fraction]]](list)
        """The features of each piece that holds no number."""
        for place in places:
            term = space.model.terms[place]
            entries = {axis.size - 1: term.missing}
            if isinstance(term, CategoryTerm):
                entries |= {axis.piece(text): value for text, value in term.table.items()}
                entries |= dict.fromkeys(pieces_in(axis.unlisted), term.other)
            elif isinstance(term, NumberTerm) and term.coefficient:
                self.slopes.append((place, term.coefficient))
            for piece, value in entries.items():
                self.constants[piece] += [(place, value)] if value else []

    def _extremes(self, pieces: int) -> Iterator[list[tuple[int, Fraction]]]:
        axis = self.axis
        numbers = pieces & ~axis.missing if axis.numeric else 0
        yield from (self.constants[piece] for piece in pieces_in(pieces & ~numbers))
        if numbers:  # The features are linear in the number, so its two ends stand for all between.
            least, greatest = (numbers & -numbers).bit_length() - 1, numbers.bit_length() - 1
            for end in (axis.ends(least)[0], axis.ends(greatest)[1]):
                if end is None and self.slopes:
                    raise no.NoRange(axis.name)
                yield [(place, slope * end) for place, slope in self.slopes if end]

    def extremes(self, pieces: int) -> tuple[set[Vector], int]:
        """Return vectors whose convex hull holds the features in these pieces, and their scale."""
        vectors, scale = list(self._extremes(pieces)), 1
        for denominator in {value.denominator for vector in vectors for _, value in vector}:
            scale = lcm(scale, denominator)
            require(scale.bit_length() <= NETWORK_BITS, no.NetworkTooLarge())
        return {tuple((place, int(value * scale)) for place, value in own) for own in vectors}, scale
