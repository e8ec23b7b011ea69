"""What an engine is asked to do: count rows by the texts of some columns, or list them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.values import Value
from tndpq.tables.notes import Note
from tndpq.tables.read.cells import BLANK

if TYPE_CHECKING:
    from tndpq.tables.engines.clocks import Clock

AS_IT_IS = -1
"""An engine gives a plain number the slot of its stand-in, and any other cell this one."""
AS_NUMBER = -1
"""The code of a row whose cell is given as a number."""
LARGEST_EXACT = 10**15
"""Floats hold every whole number up to here."""


@dataclass(frozen=True)
class Key:
    """A column to fetch. `mark` is the decimal mark of a plain number; with none, only whole ones are plain.

    In a grouping, a plain number that is clear of all the `cuts` may be replaced by a stand-in from the same
    interval. Row by row, such a number may come as a float if `numbers` allows it. A float is `exact` if it
    stands for just one text: its `spelling`.
    """

    column: int
    cuts: tuple[Decimal, ...] = ()
    mark: str = "."
    numbers: Literal["rounded", "exact"] | None = None
    padded: int = 0
    """In a column of text, to how many places exact numbers are filled with zeros: `5`, `5.0` or `5.00`."""
    clock: "Clock | None" = None
    """In a column of dates, how times may be shortened."""

    def spelling(self, number: float) -> str:
        """Return the text of an exact number: the shortest decimal that reads back as it, padded."""
        if self.padded > 1:
            return f"{Decimal(repr(number)):.{self.padded}f}"
        return repr(number) if self.padded else repr(number).removesuffix(".0")

    @property
    def plain(self) -> str:
        """The pattern of a plain number, in the syntax that all engines share."""
        part = f"(?:[{self.mark}][0-9]{{1,40}})?(?:[eE][+-]?[0-9]{{1,2}})?" if self.mark else ""
        return f" *-?(?:0|[1-9][0-9]{{0,40}}){part} *"

    def bands(self, single: bool = False) -> list[tuple[float, float]]:
        """Return disjoint, rising ranges around the cuts, in which floats are too coarse to tell the side."""
        bands: list[tuple[float, float]] = []
        for cut in sorted(map(float, self.cuts)):
            margin = abs(cut) * 1e-6 + 1e-37 if single else abs(cut) * 1e-14 + 1e-300
            low = bands.pop()[0] if bands and cut - margin <= bands[-1][1] else cut - margin
            bands.append((low, cut + margin))
        return bands

    def stand_ins(self, single: bool = False) -> list[str]:
        """Return a number for below the first band and one for above each, written with no decimal mark."""
        bands = self.bands(single)
        edges = (Decimal(repr(edge)).as_tuple() for edge in (bands[0][0], *(high for _, high in bands)))
        return [f"{'-' * sign}{''.join(map(str, digits))}e{power}" for sign, digits, power in edges]


Box = dict[Key, frozenset[str]]
"""The rows in which each of these keys has one of these texts."""


@dataclass(frozen=True)
class Query:
    """`weight` is one more key, whose positive plain numbers may be moved into the cells' amounts.

    Rows that lie in none of the boxes of `within` may be left out.
    """

    keys: tuple[Key, ...]
    weight: Key | None = None
    fractions: bool = False
    within: tuple[Box, ...] = ()

    @property
    def asked(self) -> list[Key]:
        return [*self.keys, *([self.weight] if self.weight else [])]


class Grouped(NamedTuple):
    """Cells, as one list of texts for each key. A cell weighs its amount times its weight key's number."""

    texts: list[list[str]]
    amounts: list[int]


class RawColumn(NamedTuple):
    """A column in NumPy arrays: each row's place in `texts`, or else `AS_NUMBER` and its number."""

    texts: list[str]
    codes: Any
    numbers: Any = None

    @staticmethod
    def of(cells: Sequence[Any]) -> "RawColumn":
        places = {text: place for place, text in enumerate(dict.fromkeys(cells))}
        kind = np.min_scalar_type(-len(places) - 1)
        return RawColumn(list(places), np.fromiter(map(places.__getitem__, cells), kind, len(cells)))

    def take(self, rows: Any) -> "RawColumn":
        return RawColumn(self.texts, self.codes[rows], None if self.numbers is None else self.numbers[rows])

    def compact(self) -> "RawColumn":
        """Return it with only the texts that occur, and with no `numbers` if none does."""
        used = np.zeros(len(self.texts) + 1, bool)
        used[self.codes] = True
        numbers = self.numbers if used[AS_NUMBER] else None
        if used[:AS_NUMBER].all():
            return self._replace(numbers=numbers)
        places = np.append(used[:AS_NUMBER].cumsum() - 1, AS_NUMBER).astype(self.codes.dtype)
        return RawColumn(list(compress(self.texts, used)), places[self.codes], numbers)

    def blank(self) -> Any:
        """Return which rows hold nothing but spaces."""
        return np.array([*(not text.strip(BLANK) for text in self.texts), False])[self.codes]


class SampledRows(NamedTuple):
    """Rows taken evenly from the first so many, `among`, as texts by column. A column may be left empty."""

    texts: list[list[str]]
    among: int

    def joined(self, places: Iterable[int]) -> list[tuple[str, ...]]:
        """Return each row's cells in these columns."""
        columns = [self.texts[place] for place in sorted(places)]
        return list(zip(*columns, strict=True)) if columns else [()] * len(self.texts[0])


class TooManyCells(Exception):
    """The grouping has more than `limits.CELLS` cells."""


class TooManyRows(TooManyCells):
    """The table has too many rows to list."""


def too_many_rows(table: "RawTable") -> TndpqError:
    message = f"{table.label} has more rows than the limit of {limits.ROWS_IN_MEMORY:,} for querying a model"
    return TndpqError("limit", message, "use a sample of its rows")


def too_many_to_hold(table: "RawTable") -> TndpqError:
    message = (
        f"{table.label} has more rows than the limit of {limits.ARRAY_ROWS:,} for adjusting or for `unit`"
    )
    return TndpqError("limit", message, "use a sample of its people")


class RawTable(ABC):
    """A table with its header read. A null is the empty text."""

    header: list[str]
    sample: Sequence[Sequence[str]] = ()
    """The first rows of a text file, by column."""
    is_short = False
    """Whether those are all its rows."""
    separator = ""
    in_utc = False
    """Whether a time with a zone is moved to UTC, as it was before format version 3."""
    adds_fractions = True
    """Whether a grouping can add up weights that are not whole."""
    keeps_order = True
    """Whether `arrays` gives the rows in one order without `hold_rows`."""
    argument: str | None = None
    query: str | None = None
    """Of a database: how a command names it, and the query that gave its rows, both with no password."""
    reservations: Sequence[Reservation] = ()
    """Why no pass may rest on columns that were added to it."""

    def __init__(self, name: str, path: Path | None = None) -> None:
        self.name, self.path = name, path
        self.notes: list[Note] = []
        self.uncalculated: dict[int, str] = {}
        """The columns whose formulas were never calculated, each with one such cell."""
        self.labels: dict[int, dict[str, list[str]]] = {}
        """By column, the codes and shared labels that no cell spells, and what is read in their place."""
        self.pins: dict[str, str] = {}
        """The options that were guessed to open it, and those that its cells have since called for."""
        self.numbered: set[int] = set()
        """The columns of text whose values have been given numbers, to put them in order."""
        self.date_orders: dict[int, str] = {}
        """The columns whose cells have shown whether the day or the month comes first."""

    @property
    def label(self) -> str:
        """Its name in a sentence."""
        return f"`{self.name}`" if self.path else self.name

    @property
    def sha256(self) -> str | None:
        return None

    def codes(self, column: int) -> Mapping[Value, Decimal] | None:
        """Return the code behind each label of a column, or each ordered category's place from 1."""
        return None

    def keeps_zone(self, column: int) -> bool:
        """Return whether the times in a column stay in the zones that they are written in."""
        return not self.in_utc

    @abstractmethod
    def group(self, query: Query) -> Grouped: ...

    @abstractmethod
    def empty_rows(self) -> int:
        """Return how many rows are blank in every column. None is, beside one that cannot be read."""

    @abstractmethod
    def arrays(self, keys: Sequence[Key], most: int) -> list[RawColumn]:
        """Return these columns row by row, or raise `TooManyRows` if there are more than `most`."""

    @abstractmethod
    def variety(self, column: int) -> tuple[int, int]:
        """Return how many cells of a column are filled, and how many different ones there are."""

    @abstractmethod
    def sampled_rows(self, most: int) -> SampledRows:
        """Return all rows, if there are no more than this. Each call takes the same.

        A file's come from its first 100 times as many, since to read every column of all would take long.
        """

    @abstractmethod
    def first_variety(self, column: int, rows: int) -> int:
        """Return how many different cells a column has in its first rows, or 0 if that is dear to tell."""

    def hold_rows(self) -> None:  # noqa: B027
        """From now on, `arrays` gives the rows in one order. A file's always come in its own."""

    def native(self, column: int) -> Any:
        """Return a column as a pandas series, if the table has types of its own."""
        return None
