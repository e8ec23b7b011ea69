"""An upper bound on a sum within any box, in whole numbers."""

from collections.abc import Iterable, Mapping
from functools import cache, lru_cache, reduce
from itertools import accumulate
from operator import or_, xor

from tndpq.kernel.model import reasons as no
from tndpq.kernel.model.space import pieces_in
from tndpq.kernel.refusal import require

TABLE_BITS = 2**32
"""Cells times pieces, over the inputs that are split."""

Box = Mapping[int, int]
"""Some pieces, and never none, for the inputs at these places. Any other input has its whole domain."""
BoxValue = tuple[int | None, Box]
"""A cell: the most that a summand is within a box. None is no bound."""


class Summands:
    """Each summand is a list of cells that cover every input. A set of cells has a bit for each.

    Those of one summand stand together from its place in `starts`, the greatest first.
    """

    def __init__(self, summands: Iterable[list[BoxValue]]) -> None:
        listed = list(summands)
        # An endless cell is given a value that no sum of the others can make up for.
        self.finite = sum(max(abs(value or 0) for value, _ in cells) for cells in listed)
        self.values, self.boxes = list[int](), list[Box]()
        for cells in listed:
            valued = [(2 * self.finite + 1 if value is None else value, box) for value, box in cells]
            for value, box in sorted(valued, key=lambda cell: -cell[0]):
                self.values.append(value)
                self.boxes.append(box)
        self.starts = list(accumulate(map(len, listed), initial=0))[:-1]
        self.every = (1 << len(self.values)) - 1
        self.alike: dict[int, dict[int, list[int]]] = {}
        """For each input, the cells that narrow it, by the pieces that they leave."""
        for cell, box in enumerate(self.boxes):
            for place, pieces in box.items():
                self.alike.setdefault(place, {}).setdefault(pieces, []).append(cell)
        self._bits = 0
        self._covers = cache(self._cover)
        self.meeting = lru_cache(min(2**16, 2**30 // (len(self.values) + 1)))(self._meeting)

    def set_of(self, cells: Iterable[int]) -> int:
        bits = bytearray(len(self.values) // 8 + 1)
        for cell in cells:
            bits[cell >> 3] |= 1 << (cell & 7)
        return int.from_bytes(bits, "little")

    def _cover(self, place: int) -> tuple[int, list[int]]:
        """Return the cells that leave this input whole, and for each piece the others that hold it."""
        alike = self.alike.get(place, {})
        size = max(alike, default=0).bit_length() + 1
        self._bits += size * len(self.values)
        require(self._bits <= TABLE_BITS, no.ModelTooLarge())
        whole, changes = self.every, [0] * size
        for pieces, cells in alike.items():
            whole ^= (these := self.set_of(cells))
            for edge in pieces_in(pieces ^ pieces << 1):
                changes[edge] ^= these
        return whole, list(accumulate(changes, xor))

    def _meeting(self, place: int, pieces: int) -> int:
        whole, holding = self._covers(place)
        return reduce(or_, (holding[piece] for piece in pieces_in(pieces) if piece < len(holding)), whole)

    def within(self, box: Box) -> int:
        """Return the cells that meet the box. Each summand has one at least."""
        cells = self.every
        for place, pieces in box.items():
            cells &= self.meeting(place, pieces)
        return cells

    def most(self, box: Box) -> int | None:
        bits = f"{self.within(box):b}"[::-1]
        total = sum([self.values[bits.index("1", start)] for start in self.starts])
        return total if total <= self.finite else None
