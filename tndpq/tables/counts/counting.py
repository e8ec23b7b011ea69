"""From a scan to the counts of the rows used, with every other row accounted for."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import compress, repeat
from operator import itemgetter, or_

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.context import Context
from tndpq.kernel.trusted import Cell, Grid, Sifted, SummedProbabilities, Unsettled, Weight
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.numerals import amount
from tndpq.serialisation import IF_SET
from tndpq.table_spec import TableSpec
from tndpq.tables.counts.probabilities import probability_values, read_probabilities
from tndpq.tables.counts.scanning import Scan, Scanner
from tndpq.tables.counts.spellings import written_columns
from tndpq.tables.counts.unsettled import unsettled_cells
from tndpq.tables.engines.raw import Box, TooManyCells
from tndpq.text import counted, name_listing, suggest

Counts = dict[tuple[Cell, ...], Weight]
_MOST_BOXES = 50


class Folded(Mapping[tuple[Cell, ...], Weight]):
    """Counts that hold some variables' values in arrays. To go through the cells unfolds them all."""

    continuous = False
    """Whether it holds a given column of numbers, as `GivenCounts` do."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How much it holds, in cells, before it is unfolded."""

    @abstractmethod
    def marginal(self, places: Sequence[int]) -> "Counts | Folded": ...

    @property
    @abstractmethod
    def _unfolded(self) -> Counts: ...

    def __getitem__(self, cell: tuple[Cell, ...]) -> Weight:
        return self._unfolded[cell]

    def __iter__(self) -> Iterator[tuple[Cell, ...]]:
        return iter(self._unfolded)

    def __len__(self) -> int:
        return len(self._unfolded)

    def summed(self) -> Mapping[Key, SummedProbabilities] | None:
        """By the other variables, if the chance variable is piled."""
        return None

    def sifted(self, given: int, groups: int, among: Context) -> Sifted | None:
        """By strata, if it is `continuous`. So many given variables and groups come first, then `among`."""
        return None

    def banded(self, parts: int) -> Mapping[tuple[Cell, ...], Weight]:
        """If it is `continuous`, with each number lowered to the nearest of `parts` quantiles."""
        return self

    def heaviest(self, most: int) -> Iterable[tuple[Cell, ...]]:
        """Some cells, among them the `most` heaviest. Of equals, those that sort first count as heavier."""
        return self

    def grid(self, given: int) -> Grid | None:
        """With its first so many variables given, its last as the outcome, and groups between."""
        return None


def size(counts: Counts | Folded) -> int:
    return counts.size if isinstance(counts, Folded) else len(counts)


@dataclass(frozen=True)
class RowAccount:
    """Where every row went. The first four are weighted; the next two count lines of the table.

    The `repeated` rows are those that `unit` leaves out. The `unsettled` ones, whether used or filtered out,
    are so only through an empty cell, or a spelling that `where` does not name.
    """

    read: Weight = field(init=False)
    used: Weight
    filtered: Weight = 0
    without_target: Weight = 0
    empty: int = 0
    zero_weight: int = 0
    repeated: Weight | None = field(default=None, metadata=IF_SET)
    unsettled: Weight | None = field(default=None, metadata=IF_SET)

    def __post_init__(self) -> None:
        left_out = self.filtered + self.without_target + (self.repeated or 0)
        object.__setattr__(self, "read", plainly(self.used + left_out))

    def sentence(self) -> str:
        share = "" if self.used == self.read else f"{amount(self.used)} of "
        parts = (
            f"{share}{counted(self.read, 'row')} used",
            self.repeated and f"{amount(self.repeated)} left out so that each person counts once",
            self.filtered and f"{amount(self.filtered)} filtered out",
            self.unsettled
            and f"the filter read an empty cell or another spelling in {amount(self.unsettled)}",
            self.without_target and f"{amount(self.without_target)} without a target",
            self.zero_weight and f"{counted(self.zero_weight, 'row')} of weight 0",
            self.empty and f"{counted(self.empty, 'empty row')} skipped",
        )
        return "; ".join(str(part) for part in parts if part)


@dataclass(frozen=True)
class Counted:
    """`blanks` are the rows without a target, over the same variables. What they lack is `MISSING`."""

    variables: tuple[str, ...]
    counts: Counts | Folded
    rows: RowAccount
    blanks: Counts = field(default_factory=dict)
    found: Mapping[str, Set[Value]] = field(default_factory=dict)


@dataclass(frozen=True)
class UsedCells:
    """The cells of a scan that are `used`, as one column for each variable of `order`."""

    order: tuple[str, ...]
    columns: list[Sequence[Cell]]
    weights: list[Weight]
    used: list[bool]
    rows: RowAccount
    blanks: Counts

    def counted(self, counts: Counts | Folded) -> Counted:
        return Counted(self.order, counts, self.rows, self.blanks)


def count(scanner: Scanner, variables: Sequence[str], label: str) -> Counted:
    """Count `variables`, which include the spec's target, ranges and chance variable.

    The hidden variable of each that has merged spellings is counted with them.
    """
    spec, chance = scanner.spec, scanner.names.chance
    labels = [name for name in variables if name != chance]
    probabilities = [line.column for line in spec.probabilities]
    try:
        whole, scan = _scans(scanner, [*labels, *probabilities])
    except TooManyCells:
        raise too_many_cells(list(dict.fromkeys([*labels, *probabilities, *scanner.filters]))) from None
    cells = used_cells(scanner, variables, label, whole, scan)
    found = {name: frozenset(scan.values[name]) for name in labels} if whole is scan else {}
    return replace(cells.counted(add_columns(cells.columns, cells.weights)), found=found)


def used_cells(scanner: Scanner, variables: Sequence[str], label: str, whole: Scan, scan: Scan) -> UsedCells:
    """`whole` has every row, and `scan` at least those that `where` keeps."""
    spec, chance = scanner.spec, scanner.names.chance
    labels = [name for name in variables if name != chance]
    used = with_target(scanner, scan)
    weights = list(compress(scan.weights, used))
    read, kept, total = sum(whole.weights), sum(compress(scan.weights, scan.kept)), sum(weights)
    filtered, without_target = plainly(read - kept), plainly(kept - total)
    repeated = None if spec.unit is None else scan.repeated
    rows = RowAccount(plainly(total), filtered, without_target, whole.empty, whole.weightless, repeated)
    rows = replace(rows, unsettled=unsettled_rows(scanner, whole))
    if not weights:
        raise _no_rows(rows, spec, label)
    columns = used_columns(scanner, scan, labels, used)
    for name, declared in spec.ranges.items():
        if name != chance:
            require_range(name, set(compress(scan.values[name], used)), declared)
    written = _written(scanner, scan, labels, used)
    columns |= written
    order = (*variables, *written)
    blanks: Counts = {}
    if without_target:
        blank = [kept and not use for kept, use in zip(scan.kept, used, strict=True)]
        unknown = [MISSING] * len(blank)
        left = [list(compress(scan.values[name] if name in labels else unknown, blank)) for name in order]
        blanks = add_columns(left, list(compress(scan.weights, blank)))
    return UsedCells(order, [columns[name] for name in order], weights, used, rows, blanks)


def unsettled_rows(scanner: Scanner, scan: Scan) -> Weight | None:
    if (cells := unsettled_cells(scanner, scan)) is None:
        return None
    return plainly(sum(compress(scan.weights, map(or_, cells.dropped, cells.kept)))) or None


def count_unsettled(scanner: Scanner, variables: Sequence[str]) -> Unsettled:
    """The rows that are dropped have no chances, and may lack a target."""
    spec, chance = scanner.spec, scanner.names.chance
    labels = [name for name in variables if name != chance]
    own = [*{spec.target} - {None, chance}, *(line.column for line in spec.probabilities)]
    wanted = list(dict.fromkeys([*labels, *map(str, own)]))
    try:
        _, scan = _scans(scanner, wanted, with_unsettled=True)
    except TooManyCells:
        raise too_many_cells([*wanted, *scanner.filters]) from None
    if (cells := unsettled_cells(scanner, scan)) is None:
        return Unsettled({}, {})
    unknown = [MISSING] * len(scan.weights)
    weights = scan.if_kept() if scan.if_kept else scan.weights
    dropped = [drop and weight > 0 for drop, weight in zip(cells.dropped, weights, strict=True)]
    left = [list(compress(unknown if name == chance else scan.values[name], dropped)) for name in variables]
    found = Unsettled(add_columns(left, list(compress(weights, dropped))), {}, cells.empty, cells.merged)
    if not any(kept := list(compress(cells.kept, used := with_target(scanner, scan)))):
        return found
    columns = used_columns(scanner, scan, labels, used)
    merged = [list(compress(columns[name], kept)) for name in variables]
    return found._replace(kept=add_columns(merged, list(compress(compress(scan.weights, used), kept))))


def with_target(scanner: Scanner, scan: Scan) -> list[bool]:
    """Which cells are used: those that `where` keeps, if they have a target."""
    spec, used = scanner.spec, scan.kept
    columns = [line.column for line in spec.probabilities]
    for name in (*columns, *({spec.target} - {None, scanner.names.chance})):
        used = [use and bool(value) for use, value in zip(used, scan.values[str(name)], strict=True)]
    return used


def used_columns(
    scanner: Scanner, scan: Scan, labels: list[str], used: list[bool]
) -> dict[str, Sequence[Cell]]:
    """These variables in the cells used, and the chance variable."""
    spec = scanner.spec
    columns: dict[str, Sequence[Cell]] = {name: list(compress(scan.values[name], used)) for name in labels}
    if (chance := scanner.names.chance) is not None:
        shares = [list(compress(scan.values[line.column], used)) for line in spec.probabilities]
        as_written = "escape" in spec.options
        columns[chance], notes = read_probabilities(
            spec.probabilities, probability_values(spec), shares, as_written
        )
        scanner.note(notes)
    return columns


def _written(scanner: Scanner, scan: Scan, labels: list[str], used: list[bool]) -> dict[str, list[Value]]:
    columns, lets = scanner.names.needed(labels)
    spellings = {
        name: list(compress(scan.spellings[name], used)) for name in columns if name in scan.spellings
    }
    if not spellings:
        return {}
    names = [*spellings, *(let.name for let in lets)]
    values = {name: list(compress(scan.values[name], used)) for name in names}
    return written_columns(labels, values, spellings, lets)


def add_columns(columns: Sequence[Sequence[Cell]], weights: Sequence[Weight]) -> Counts:
    cells = zip(*columns, strict=True) if columns else repeat((), len(weights))
    # Engines give cells in any order, and no result may depend on that.
    return dict(sorted(add_up(cells, weights).items(), key=itemgetter(0)))


def marginal(order: Sequence[str], counts: Counts | Folded, variables: Sequence[str]) -> Counts | Folded:
    """Counts over `order`, added up over all but these variables."""
    places = [order.index(name) for name in variables]
    return counts.marginal(places) if isinstance(counts, Folded) else summed_over(places, counts)


def summed_over(places: Sequence[int], counts: Mapping[tuple[Cell, ...], Weight]) -> Counts:
    """Added up over all but these places of each cell."""
    cells: Iterable[tuple[Cell, ...]]
    if len(places) > 1:
        cells = map(itemgetter(*places), counts)
    else:
        cells = map(itemgetter(slice(places[0], places[0] + 1) if places else slice(0)), counts)
    if len(set(places)) == len(next(iter(counts), ())):  # They are only in another order.
        return dict(zip(cells, counts.values(), strict=True))
    return add_up(cells, counts.values())


def _scans(scanner: Scanner, wanted: Sequence[str], with_unsettled: bool = False) -> tuple[Scan, Scan]:
    """A scan of all rows, and one with `wanted`. They are the same unless that takes too many cells."""
    try:
        scan = scanner.scan(wanted)
    except TooManyCells:
        if not scanner.spec.wheres:
            raise
    else:
        return scan, scan
    whole = scanner.scan(())
    if all(whole.kept):
        raise TooManyCells
    if not any(whole.kept):
        raise _no_rows(RowAccount(0, sum(whole.weights)), scanner.spec, scanner.source.name)
    cells = unsettled_cells(scanner, whole) if with_unsettled else None
    chosen = replace(whole, kept=list(map(or_, whole.kept, cells.dropped))) if cells else whole
    scan = scanner.scan(wanted, within=_boxes(scanner, chosen))
    if sum(compress(scan.weights, scan.kept)) != sum(compress(whole.weights, whole.kept)):
        raise changed(scanner.source.name)
    return whole, scan


def _boxes(scanner: Scanner, scan: Scan) -> tuple[Box, ...]:
    """The cells that `where` keeps, as a few products of sets of texts, for the engine to filter by."""
    columns, _ = scanner.names.needed(scanner.filters)
    read = {place for name in columns for place in scanner.names.columns(name)}
    keys = [key for key in scan.texts if key.column in read]
    cells = set(compress(zip(*(scan.texts[key] for key in keys), strict=True), scan.kept))
    boxes = [tuple(frozenset([text]) for text in cell) for cell in cells]
    for n in range(len(keys)):
        merged: dict[tuple[frozenset[str], ...], set[str]] = {}
        for box in boxes:
            merged.setdefault(box[:n] + box[n + 1 :], set()).update(box[n])
        boxes = [(*rest[:n], frozenset(texts), *rest[n:]) for rest, texts in merged.items()]
    if len(boxes) > _MOST_BOXES:
        boxes = [tuple(map(frozenset, zip(*cells, strict=True)))]
    return tuple(dict(zip(keys, box, strict=True)) for box in boxes)


def add_up(cells: Iterable[tuple[Cell, ...]], weights: Iterable[Weight]) -> Counts:
    counts: Counts = {}
    before = counts.get
    for cell, weight in zip(cells, weights, strict=True):
        counts[cell] = before(cell, 0) + weight
    if Fraction in set(map(type, counts.values())):
        return {cell: plainly(weight) for cell, weight in counts.items()}
    return counts


def plainly(weight: Weight) -> Weight:
    return weight.numerator if weight.denominator == 1 else weight


def require_range(name: str, found: set[Value], declared: Sequence[Value]) -> None:
    if outside := sorted(found.difference(declared)):
        shown = name_listing(outside, 5)
        raise TndpqError(
            "undeclared-value",
            f"`{name}` is {shown} in some of the rows used, which `values {name}` does not list",
            "list it, or leave those rows out with `where`; "
            + suggest(str(outside[0]), declared, "values listed"),
            about=("values", name),
        )


def too_many_cells(names: Sequence[str]) -> TndpqError:
    return TndpqError(
        "limit",
        f"the values of {name_listing(names)} make more than the limit of {limits.CELLS:,} combinations",
        "use fewer columns, leave out a continuous one, or round probabilities",
    )


def changed(name: str) -> TndpqError:
    message = f"{name} changed between two counts"
    return TndpqError("data-changed", message, "count a table that stays as it is")


def _no_rows(rows: RowAccount, spec: TableSpec, label: str) -> TndpqError:
    about: object = None
    if rows.without_target:
        advice = "every row kept has an empty cell for its target"
        about = spec.probabilities[0] if spec.probabilities else ("target", spec.target)
    elif rows.filtered:
        advice, about = "loosen `where`", spec.wheres[-1]
    elif rows.zero_weight:
        advice, about = "every weight is 0", ("weight", spec.weight)
    else:
        return TndpqError("no-rows", f"{label} has column names but no rows", "export the table again")
    return TndpqError("no-rows", f"no rows of {label} are left: {rows.sentence()}", advice, about=about)
