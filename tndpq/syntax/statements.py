"""The statements of a proof file. `Let`, `Where` and `ProbabilityColumn` are in `tndpq.table_spec`."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path

from tndpq.errors import Diagnostic
from tndpq.kernel.evidence import Sweep as Sweep
from tndpq.kernel.judgments import Claim, Frequency
from tndpq.kernel.record import Record
from tndpq.kernel.reservations import Waiver
from tndpq.kernel.values import Value
from tndpq.table_spec import Let, MembershipColumn, ProbabilityColumn, Where


class Version(Record):
    number: int


class Import(Record):
    path: str
    sha256: str | None = None


class Protected(Record):
    variables: tuple[str, ...]


class Target(Record):
    variable: str


class Range(Record):
    variable: str
    values: tuple[Value, ...]


class GraphLine(Record):
    edges: tuple[tuple[str, str], ...] = ()
    confounded: tuple[tuple[str, str], ...] = ()
    nodes: tuple[str, ...] = ()


class GraphFrom(Record):
    path: str


class Latent(Record):
    variables: tuple[str, ...]


class Ground(Record):
    sequent: Claim


class ObservedLine(Record):
    frequency: Frequency


class DataLine(Record):
    path: str
    exact: bool = False
    sha256: str | None = None
    options: tuple[tuple[str, str], ...] = ()
    before_version_3: bool | None = field(default=None, compare=False)
    """Set on import, since a table is read by the version of the file that names it."""


class ModelLine(Record):
    path: str
    sha256: str | None = None


class LogLine(Record):
    path: str
    sha256: str | None = None


ORIGIN_OPTIONS = ("sha256", "seal", "noise", "labels", "frame", "classes", "points")


class Origin(Record):
    """The model that the counts or the plain model are said to come from."""

    name: str
    options: tuple[tuple[str, str], ...] = ()

    def option(self, name: str) -> str | None:
        return dict(self.options).get(name)


class Handed(Record):
    """That model's input gets the variable's values as this `kind`, and for some of them these `cells`."""

    input: str
    kind: str
    variable: str
    cells: tuple[tuple[Value, str], ...] = ()


class GroupsLine(Record):
    """The proof about whole groups under that model's decisions.

    With `within`, its open questions are said to show no gap, and to leave room for none wider than that.
    """

    path: str
    sha256: str
    within: Fraction | None = None


class SplitsText(Record):
    text: str


class SplitsFile(Record):
    path: str
    sha256: str | None = None


class WeightLine(Record):
    """In a table of counts, whatever is counted `by` a variable may have weights of its own."""

    variable: str
    in_slices: str | None = None
    by: str | None = None


class MissingLine(Record):
    spellings: tuple[Value, ...]


class DistinctLine(Record):
    columns: tuple[str, ...]


class UnitLine(Record):
    """The column that says whose each row is, and the variable in each of whose values a row is drawn."""

    column: str
    by: str | None = None


class Looks(Record):
    """How many times the data are tested as they grow. Each time has its share of α."""

    times: int


class OrderedLine(Record):
    """These columns hold numbers whose order has a meaning."""

    variables: tuple[str, ...]


class Alpha(Record):
    """`alpha 0.05 over 7` shares the level among seven claims."""

    alpha: Fraction
    family: int = 1


class Waive(Record):
    """Reservations under these names do not block a verdict."""

    waivers: tuple[Waiver, ...]


class OpenLine(Record):
    """A question that was asked and not decided. It claims nothing."""

    claim: Claim


@dataclass(frozen=True, slots=True)
class StepLine:
    """A proposed step. An `assume` line has the rule `assume`."""

    name: str
    claim: Claim
    rule: str
    premises: tuple[str, ...] = ()
    theorem: bool = False
    splits: SplitsText | SplitsFile | None = None


_OfModel = ModelLine | LogLine | Origin | Handed | GroupsLine
_OfGraph = GraphLine | GraphFrom | Latent
_OfSample = UnitLine | Looks | MembershipColumn
_OfTable = _OfSample | DataLine | WeightLine | ProbabilityColumn | MissingLine | DistinctLine | Let | Where
Declaration = (
    OrderedLine
    | Sweep
    | Version
    | Protected
    | Target
    | Range
    | Ground
    | ObservedLine
    | _OfModel
    | Alpha
    | Waive
    | _OfGraph
    | _OfTable
)
Statement = Declaration | Import | OpenLine | StepLine
NAMES_A_FILE = (DataLine, ModelLine, LogLine, SplitsFile, GraphFrom, Import, GroupsLine)
"""Each has a `path`, which starts from the folder of the file that it stands in."""


@dataclass(frozen=True, slots=True)
class Passage:
    """A statement's text, from its first line to its last, and where that stands."""

    file: str
    line: int
    text: str

    @property
    def lines(self) -> range:
        return range(self.line, self.line + self.text.count("\n") + 1)


@dataclass(frozen=True, slots=True)
class Line:
    """A statement, with its source if someone wrote it."""

    statement: Statement
    source: Passage | None = None


class Broken(Record):
    """A statement that cannot be used, and what it seems to have been meant as.

    `step` is a step's name, "" if it has none, and None for anything else. Nothing is read after the `last`.
    """

    error: Diagnostic
    keyword: str | None = None
    step: str | None = None
    last: bool = False
    swallowed: str | None = None
    """The keyword of a declaration that was indented, and so became a part of it."""


def files_named(lines: Iterable[Line]) -> tuple[str, ...]:
    """Return the files that these statements read, as they name them."""
    return tuple(path for line in lines if (path := file_named(line.statement)) is not None)


def file_named(statement: Statement | None) -> str | None:
    part = statement.splits if isinstance(statement, StepLine) else statement
    return part.path if isinstance(part, NAMES_A_FILE) else None


def relocated(statement: Statement, folder: Path) -> Statement:
    """Return the statement of a file in that folder, as one outside it would say it."""
    if isinstance(statement, StepLine) and isinstance(part := statement.splits, SplitsFile):
        return replace(statement, splits=replace(part, path=str(folder / part.path)))
    if isinstance(statement, NAMES_A_FILE):
        return replace(statement, path=str(folder / statement.path))
    return statement
