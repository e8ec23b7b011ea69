"""From a `model` line, and the lines that narrow its inputs, to the kernel's source."""

from collections.abc import Iterator
from pathlib import Path

from tndpq.checker.blame import invalid, placed, refused
from tndpq.checker.declarations import Declarations
from tndpq.checker.inputs import Supplier
from tndpq.errors import TndpqError
from tndpq.kernel.model.plain import PlainModel
from tndpq.kernel.model.source import ModelSource, Narrowing
from tndpq.kernel.model.space import Relation
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Splits
from tndpq.kernel.values import MISSING
from tndpq.plain.splits import parse_splits, read_splits, splits_bytes, splits_text
from tndpq.syntax import statements as s
from tndpq.table_spec import And, Comparison, Condition, Membership, Not, Or, Where, columns_read, needs_dates

_RELATIONS: dict[str, tuple[Relation, Relation]] = {
    "<": ("<", ">="),
    "<=": ("<=", ">"),
    ">": (">", "<="),
    ">=": (">=", "<"),
    "=": ("in", "not in"),
    "!=": ("not in", "in"),
}
"""Each operator as the kernel has it, and its denial."""
_INLINE = 400


def model_source(
    declared: Declarations, named: s.ModelLine, folder: Path, plain: PlainModel | None, supplier: Supplier
) -> ModelSource:
    """Return the source. `plain` is the line's model, if it is already at hand."""
    sha256 = named.sha256 or ""
    if plain is None:
        try:
            plain, sha256 = supplier.model(folder / named.path, named.sha256)
        except TndpqError as problem:
            raise placed(problem, declared.line_of(named)) from None
    narrowings: list[Narrowing] = []
    for where in declared.of(Where):
        try:
            narrowings += narrowings_of(where.condition)
        except TndpqError as problem:
            error = problem.diagnostic
            raise invalid(declared.line_of(where), error.message, error.help) from None
    # As they were written: two spellings of one value may be two values to the model.
    ranges = {listed.variable: listed.values for listed in declared.of(s.Range)}
    try:
        return ModelSource(plain, declared.target, ranges, narrowings, named.path, sha256)
    except Refusal as refusal:
        variable, blamed = vars(refusal).get("variable"), declared.line_of(named) or s.Line(named)
        for line in declared.lines:
            match line.statement:
                case s.Range(name) if name == variable:
                    blamed = line
                case Where(condition) if variable in columns_read(condition):
                    blamed = line
        raise refused(refusal, blamed) from None


def narrowings_of(condition: Condition, denied: bool = False) -> Iterator[Narrowing]:
    """Yield the condition's parts. Raises `TndpqError` if the inputs that meet it form no box."""
    match condition:
        case Comparison() | Membership() if needs_dates(condition):
            message = f"a plain model knows no dates, so `where` cannot narrow `{condition.column}` by one"
            raise TndpqError("not-a-date", message, f"list its texts with `values {condition.column} = …`")
        case Not(part):
            yield from narrowings_of(part, not denied)
        case Comparison(column, operator, value):
            yield Narrowing(column, _RELATIONS[operator][denied], (value,))
        case Membership(column, values):
            yield Narrowing(column, "not in" if denied else "in", values)
        case And(parts) | Or(parts):
            by_part = [list(narrowings_of(part, denied)) for part in parts]
            every = [narrowing for part in by_part for narrowing in part]
            if isinstance(condition, Or) == denied:
                yield from every
            elif len(every) == len(by_part) and {narrowing[:2] for narrowing in every} == {
                (every[0].variable, "in")
            }:
                yield every[0]._replace(
                    values=tuple(value for narrowing in every for value in narrowing.values)
                )
            elif len(by_part) == 2 and (bound := _bound_or_missing(every)):
                yield bound
            else:
                message = "with a model, `where` takes only bounds and sets on inputs, joined by `and`"
                raise TndpqError("declaration", message, "prove each alternative in a file of its own")


def _bound_or_missing(alternatives: list[Narrowing]) -> Narrowing | None:
    """Return `x >= 1 or x = missing`, or the like, as one condition."""
    for bound, *others in (alternatives, alternatives[::-1]):
        if not bound.relation.endswith("in") and others == [(bound.variable, "in", (MISSING,))]:
            return bound._replace(values=(bound.values[0], MISSING))
    return None


def stated_splits(splits: s.SplitsText | s.SplitsFile, folder: Path) -> Splits:
    if isinstance(splits, s.SplitsText):
        return parse_splits(splits.text)
    return read_splits(folder / splits.path, splits.sha256)


def stating(
    splits: Splits, beside: Path | None = None
) -> tuple[s.SplitsText | s.SplitsFile, dict[Path, bytes]]:
    """Return how a step gives these splits, and the file to write at `beside` if they are long."""
    text = splits_text(splits)
    if beside is None or len(text) <= _INLINE:
        return s.SplitsText(text), {}
    raw, sha256 = splits_bytes(splits)
    return s.SplitsFile(beside.name, sha256), {beside: raw}
