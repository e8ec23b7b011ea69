"""From a scan to the counts of the rows used, with every other row accounted for."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from tndpq.errors import TndpqError
from tndpq.json_fields import IF_SET
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Value
from tndpq.numerals import amount
from tndpq.prose import reworded
from tndpq.table_spec import TableSpec
from tndpq.tables.counts.arrays import Mask
from tndpq.tables.counts.columns import Column
from tndpq.tables.counts.counts import Counts, ValueSet, Weights, simplified, too_many_cells
from tndpq.tables.counts.scanning import Scan, Scanner
from tndpq.tables.engines.raw import TooManyCells
from tndpq.text import counted, name_listing, suggest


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
        object.__setattr__(self, "read", simplified(self.used + left_out))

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
    """The rows used, and over the same variables the `blanks`, which have no target."""

    counts: Counts
    blanks: Counts
    rows: RowAccount
    found: Mapping[str, Set[Value]] = field(default_factory=dict)
    """The values of some variables in all the rows, those left out too."""


def count(scanner: Scanner, variables: Sequence[str], label: str) -> Counted:
    """Count `variables`, which include the spec's target, ranges and probability variable.

    The hidden variable of each that has merged spellings is counted with them.
    """
    spec, labels = scanner.spec, [name for name in variables if name != scanner.names.probability_variable]
    whole, scan = scans_of(scanner, variables)
    used = with_target(scanner, scan)
    kept, total = scan.weights.total(scan.kept), scan.weights.total(used)
    unsettled = scanner.unsettled(whole)
    rows = RowAccount(
        used=total,
        filtered=simplified(whole.weights.total() - kept),
        without_target=simplified(kept - total),
        empty=whole.empty,
        zero_weight=whole.weightless,
        repeated=None if spec.unit is None else scan.repeated,
        unsettled=(unsettled and whole.weights.total(unsettled.dropped | unsettled.kept)) or None,
    )
    if not total:
        raise no_rows(rows, spec, label)
    counts = used_counts(scanner, scan, variables, used)
    require_ranges(spec, counts)
    columns, lets = scanner.names.needed(labels)
    if spellings := {name: scan.spellings[name].take(used) for name in columns if name in scan.spellings}:
        from tndpq.tables.counts.spellings import written_columns

        values = {name: scan.values[name].take(used) for name in (*spellings, *(let.name for let in lets))}
        written = written_columns(labels, values, spellings, lets, spec.events)
        counts = Counts([*variables, *written], [*counts.columns, *written.values()], counts.weights)
    blanks = left_out_counts(scan, counts.variables, labels, scan.kept & ~used, scan.weights)
    found = {name: ValueSet(name, scan.values[name]) for name in labels} if whole is scan else {}
    return Counted(counts, blanks, rows, found)


def with_target(scanner: Scanner, scan: Scan) -> Mask:
    """Return which rows are used: those that `where` keeps, if they have a target."""
    used = scan.kept
    for name in _target_columns(scanner):
        used = used & ~scan.values[name].blank
    return used


def _target_columns(scanner: Scanner) -> list[str]:
    target, lines = scanner.spec.target, scanner.spec.probabilities
    own = [] if target is None or target == scanner.names.probability_variable else [target]
    return [*own, *(line.column for line in lines)]


def scanned_names(scanner: Scanner, variables: Iterable[str]) -> list[str]:
    """Return what a scan needs in order to count these variables."""
    labels = (name for name in variables if name != scanner.names.probability_variable)
    return list(dict.fromkeys([*labels, *_target_columns(scanner)]))


def used_counts(scanner: Scanner, scan: Scan, variables: Sequence[str], used: Mask) -> Counts:
    """Return these variables in the rows used, in the scan's order."""
    spec, rows = scanner.spec, slice(None) if used.all() else used
    columns = {
        name: scan.values[name].take(rows) for name in variables if name != scanner.names.probability_variable
    }
    if scanner.names.probability_variable is not None:
        from tndpq.tables.counts.probabilities import read_probabilities

        shares = [scan.values[line.column].take(rows).compact() for line in spec.probabilities]
        places = {place for line in spec.probabilities for place in scanner.names.columns(line.column)}
        padded = max(key.padded for key in scan.raw if key.column in places)
        columns[scanner.names.probability_variable], notes = read_probabilities(spec, shares, padded)
        scanner.note(notes)
    return Counts(variables, [columns[name] for name in variables], scan.weights.take(rows))


def left_out_counts(
    scan: Scan, variables: Sequence[str], labels: Sequence[str], rows: Mask, weights: Weights
) -> Counts:
    """Return some rows that are not used. Any variable but the `labels` is missing in them."""
    unknown = Column.empty(int(rows.sum()))
    columns = (scan.values[name].take(rows).compact() if name in labels else unknown for name in variables)
    return Counts(variables, columns, weights.take(rows))


def scans_of(scanner: Scanner, variables: Sequence[str], with_unsettled: bool = False) -> tuple[Scan, Scan]:
    """Return a scan of all rows, and one with the variables. They differ only if one takes too many cells."""
    wanted = scanned_names(scanner, variables)
    try:
        try:
            scan = scanner.scan(wanted)
        except TooManyCells:
            if not scanner.spec.wheres or scanner.spec.unit is not None:
                raise
            from tndpq.tables.counts.prefiltering import filtered_scans

            whole, scan = filtered_scans(scanner, wanted, with_unsettled)
            if not whole.kept.any():
                raise no_rows(
                    RowAccount(0, whole.weights.total()), scanner.spec, scanner.source.name
                ) from None
            if scan.weights.total(scan.kept) != whole.weights.total(whole.kept):
                raise changed(scanner.source.name) from None
            return whole, scan
    except TooManyCells:
        raise too_many_cells(list(dict.fromkeys([*wanted, *scanner.filters]))) from None
    return scan, scan


def require_ranges(spec: TableSpec, counts: Counts) -> None:
    """Refuse rows with a value that its `values` line does not list."""
    probabilities = {line.variable for line in spec.probabilities}
    for name, declared in spec.ranges.items():
        if name in probabilities:
            continue
        column = counts.column(name)
        if outside := column.take(~column.isin(declared)).factorized()[0]:
            listed = suggest(str(outside[0]), declared, "values listed")
            raise TndpqError(
                "undeclared-value",
                f"`{name}` is {name_listing(outside, 5)} in some of the rows used, "
                f"which `values {name}` does not list",
                reworded(listed, f"list it, or leave those rows out with `where`; {listed}"),
                about=("values", name),
            )


def changed(name: str) -> TndpqError:
    message = f"{name} changed between two counts"
    return TndpqError("data-changed", message, "count a table that stays as it is")


def no_rows(rows: RowAccount, spec: TableSpec, label: str) -> TndpqError:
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
