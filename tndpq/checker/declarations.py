"""Gathers a file's declarations, wherever they stand, and refuses those that clash."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TypeVar, cast

from tndpq import limits
from tndpq.checker.blame import invalid, line_words, placed
from tndpq.errors import TndpqError
from tndpq.kernel.context import Names
from tndpq.kernel.names import Internal
from tndpq.syntax import printer
from tndpq.syntax import statements as s
from tndpq.syntax.statements import Line
from tndpq.syntax.versions import FORMAT_VERSION, lowest_version
from tndpq.table_spec import (
    Let,
    MembershipColumn,
    ProbabilityColumn,
    TableSpec,
    Where,
    columns_read,
    conjuncts,
)

T = TypeVar("T")
LOWEST_ALPHA, HIGHEST_ALPHA, LARGEST_FAMILY = Fraction(1, 1000), Fraction(1, 5), 10**6
ABOUT_A_TABLE = (
    s.UnitLine,
    s.WeightLine,
    ProbabilityColumn,
    MembershipColumn,
    s.MissingLine,
    s.DistinctLine,
    s.OrderedLine,
    s.Sweep,
    Let,
    Where,
)
_SINGLE: dict[type, str] = {
    **{s.Target: "target", s.Alpha: "alpha", s.DataLine: "data", s.ModelLine: "model", s.Looks: "looks"},
    **{s.WeightLine: "weight", s.UnitLine: "unit", s.Origin: "origin", s.GroupsLine: "groups"},
    s.Sweep: "sweep",
}


def _only_once(statement: s.Statement) -> str | None:
    match statement:
        case s.StepLine(name):
            return f"step named `{name}`"
        case _ if type(statement) in _SINGLE:
            return f"`{_SINGLE[type(statement)]}` line"
        case s.Range(variable):
            return f"`values` line for `{variable}`"
        case Let(name):
            return f"`let` named `{name}`"
    return None


def _repeated(what: str, first: Line, line: Line) -> TndpqError:
    where = f"the first is at {line_words(first.source, line.source)}; " if first.source else ""
    return invalid(line, f"this is a second {what}", where + "remove or rename one")


def repeated_steps(lines: Sequence[Line]) -> dict[int, TndpqError]:
    """Return the places among these lines of the steps whose names were taken."""
    seen, repeated = dict[str, Line](), dict[int, TndpqError]()
    for index, line in enumerate(lines):
        if isinstance(step := line.statement, s.StepLine) and seen.setdefault(step.name, line) is not line:
            repeated[index] = _repeated(f"step named `{step.name}`", seen[step.name], line)
    return repeated


def version_fault(lines: Sequence[Line]) -> TndpqError | None:
    """Return an error at the first line that needs a later version, or that gives another."""
    stated = [line for line in lines if isinstance(line.statement, s.Version)]
    for line in stated:
        if line.statement != stated[0].statement:
            return _repeated("format version", stated[0], line)
    number = cast(s.Version, stated[0].statement).number if stated else FORMAT_VERSION
    for line in lines if number < FORMAT_VERSION else ():
        if (needed := lowest_version([line.statement])) > number:
            from tndpq.checker.migrations import reads_as_text

            if number == 1 and reads_as_text(line.statement):
                continue
            own, other = line.source, stated[0].source
            file = other.file if own and other and own.file != other.file else "the file"
            message = f"this line needs format version {needed}, but {file} says `tndpq {number}`"
            return invalid(line, message, f"write `tndpq {needed}`")
    return None


class Declarations:
    def __init__(self, lines: Sequence[Line]) -> None:
        self.lines = [line for line in lines if not isinstance(line.statement, s.StepLine)]
        seen: dict[str, Line] = {}
        for line in lines:
            if (what := _only_once(line.statement)) and (first := seen.setdefault(what, line)) is not line:
                raise _repeated(what, first, line)
        self._by_kind: dict[type, list[s.Statement]] = {}
        for line in self.lines:
            self._by_kind.setdefault(type(line.statement), []).append(line.statement)
        self.data = self.one(s.DataLine)
        self.model = self.one(s.ModelLine)
        self.groups = self.one(s.GroupsLine)
        self.target = next((declared.variable for declared in self.of(s.Target)), None)
        self.weight = next((declared.variable for declared in self.of(s.WeightLine)), None)
        self.protected = frozenset(name for declared in self.of(s.Protected) for name in declared.variables)
        self.distinct = tuple(
            {name: None for declared in self.of(s.DistinctLine) for name in declared.columns}
        )
        self.ordered = frozenset(name for declared in self.of(s.OrderedLine) for name in declared.variables)
        self.latent = frozenset(name for declared in self.of(s.Latent) for name in declared.variables)
        self.ranges = {
            declared.variable: tuple(dict.fromkeys(declared.values)) for declared in self.of(s.Range)
        }
        self.alpha = self.one(s.Alpha) or s.Alpha(Fraction(1, 20))
        self.looks = next((declared.times for declared in self.of(s.Looks)), 1)
        self.waived = frozenset(name for declared in self.of(s.Waive) for name in declared.waivers)
        self.version = next((declared.number for declared in self.of(s.Version)), None)
        self._refuse_clashes()
        if fault := version_fault(lines):
            raise fault

    def of(self, kind: type[T]) -> list[T]:
        return cast(list[T], self._by_kind.get(kind, []))

    def one(self, kind: type[T]) -> T | None:
        return next(iter(self.of(kind)), None)

    def line_of(self, statement: object) -> Line | None:
        return next((line for line in self.lines if line.statement == statement), None)

    def blamed(self, problem: TndpqError) -> TndpqError:
        """Return an error from the table, at the declaration that it is about."""
        about = problem.about
        match about:
            case ("unit", _):
                about = self.one(s.UnitLine)
            case ("target", _):
                about = self.one(s.Target)
            case ("weight", _):
                about = self.one(s.WeightLine)
            case ("distinct", name):
                about = next((line for line in self.of(s.DistinctLine) if name in line.columns), None)
            case ("values", name):
                about = next((line for line in self.of(s.Range) if line.variable == name), None)
        return placed(problem, self.line_of(about) or self.line_of(self.data))

    def _refuse_clashes(self) -> None:
        counted = listed = modelled = False
        roles: dict[str, type] = {}
        for line in self.lines:
            statement = line.statement
            counted |= isinstance(statement, s.DataLine)
            listed |= isinstance(statement, s.Ground | s.ObservedLine)
            modelled |= isinstance(statement, s.ModelLine)
            if modelled and (counted or listed):
                message = "a file with a `model` has no `data`, `ground` or `observed` line"
                raise invalid(line, message, "ask the model with a step `by ground`")
            if self.model is not None and isinstance(statement, s.GraphLine | s.GraphFrom):
                message = (
                    "a `model` says nothing of how its inputs arise, so it cannot be held against a graph"
                )
                raise invalid(line, message, "use the graph in a file about the model's answers on a table")
            if counted and listed:
                message = "a file has `data` or listed `ground` and `observed` lines, not both"
                raise invalid(line, message, "state a hypothesis about the data with `assume`")
            narrows = self.model is not None and isinstance(statement, Where)
            if isinstance(statement, ABOUT_A_TABLE) and self.data is None and not narrows:
                message = "this line describes a table, and there is none"
                raise invalid(line, message, 'add `data "table.csv"`')
            if isinstance(statement, s.Protected | s.Target):
                for name in (
                    statement.variables if isinstance(statement, s.Protected) else [statement.variable]
                ):
                    if roles.setdefault(name, type(statement)) is not type(statement):
                        raise invalid(line, f"`{name}` cannot be both protected and the target")
            if isinstance(statement, s.WeightLine) and statement.variable == self.target:
                raise invalid(line, f"`{statement.variable}` cannot be both the weight and the target")
            if isinstance(statement, s.WeightLine) and statement.by and self.of(s.UnitLine):
                raise invalid(line, "weights by slices stand for a draw, so they do not go with `unit`")
            if isinstance(statement, s.UnitLine | s.Looks):
                self._refuse_sampling(line, statement)
            if isinstance(statement, s.Alpha):
                if not LOWEST_ALPHA <= statement.alpha <= HIGHEST_ALPHA:
                    raise invalid(
                        line, f"alpha must be from 0.001 to 0.2, not {printer.number(statement.alpha)}"
                    )
                if not 1 <= statement.family <= LARGEST_FAMILY:
                    raise invalid(line, f"alpha is shared over 1 to {LARGEST_FAMILY:,} claims")

    def _refuse_sampling(self, line: Line, statement: s.UnitLine | s.Looks) -> None:
        if self.data and self.data.exact:
            message = f"`{printer.statement(statement)}` is for a sample, and an `exact` table is none"
            raise invalid(line, message, "leave out one of the two")
        if isinstance(statement, s.Looks):
            if not 1 <= statement.times <= limits.LOOKS:
                raise invalid(line, f"the number of looks must be from 1 to {limits.LOOKS:,}")
        elif statement.column in (self.target, self.weight, *self.protected):
            message = f"`{statement.column}` is the unit, so it cannot be the target, protected or the weight"
            raise invalid(line, message, "the unit is the column that says whose each row is")

    @staticmethod
    def definitions(lets: Sequence[Let], columns: Sequence[ProbabilityColumn]) -> dict[str, Names]:
        defined = {let.name: tuple(columns_read(let.definition)) for let in lets}
        for line in (line for line in columns if line.column != line.variable):
            defined[line.variable] = (*defined.get(line.variable, ()), line.column)
        return defined

    def spec(self, latent: frozenset[str] = frozenset()) -> TableSpec:
        data = self.data or s.DataLine("")
        sliced = [line.by for line in self.of(s.UnitLine)] + [line.by for line in self.of(s.WeightLine)]
        return TableSpec(
            exact=data.exact,
            sha256=data.sha256,
            options=dict(data.options),
            target=self.target,
            weight=self.weight,
            lets=tuple(self.of(Let)),
            dates_as_text=self.version == 1,
            before_version_3=self.version in (1, 2)
            if data.before_version_3 is None
            else data.before_version_3,
            wheres=tuple(self.of(Where)),
            probabilities=tuple(self.of(ProbabilityColumn)),
            memberships=tuple(self.of(MembershipColumn)),
            missing=tuple(spelling for line in self.of(s.MissingLine) for spelling in line.spellings),
            distinct=self.distinct,
            unit=next((line.column for line in self.of(s.UnitLine)), None),
            by=next(filter(None, sliced), None),
            slice_weight=next((line.in_slices for line in self.of(s.WeightLine)), None),
            looks=self.looks,
            waived=self.waived,
            ranges={name: values for name, values in self.ranges.items() if name not in latent},
        )


def selections(wheres: Sequence[Where], weight: str | None) -> dict[str, Names]:
    """Return what each condition reads, and the weight too: a row of weight 0 does not occur."""
    selected = {
        printer.statement(Where(condition)): tuple(columns_read(condition)) for condition in conjuncts(wheres)
    }
    if weight is not None:
        selected[printer.statement(s.WeightLine(weight))] = (weight,)
    return {Internal(name): reads for name, reads in selected.items()}
