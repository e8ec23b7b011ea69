"""Inputs that code a protected variable, replaced in a plain model by the variable itself."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from tndpq.errors import TndpqError
from tndpq.kernel.model.plain import (
    CategoryInput,
    CategorySplit,
    CategoryTerm,
    Entry,
    Leaf,
    LinearTerm,
    MalformedModel,
    PlainModel,
    Point,
    TreeNode,
)
from tndpq.kernel.values import Value
from tndpq.models.preparation.cells import EMPTY
from tndpq.models.provenance.input_encoding import cells_for
from tndpq.models.translations import Translation
from tndpq.prose import prose, quoted
from tndpq.syntax.statements import Handed

Code = Mapping[str | None, Entry]
"""What an input holds for each value of the variable."""


@dataclass(frozen=True)
class Recoding:
    """`codes` has, for each input that is gone, its variable and its code."""

    plain: PlainModel
    codes: Mapping[str, tuple[str, Code]]

    def original(self, point: Point) -> Point:
        """Return the point as inputs of the model itself."""
        coded = {name: code[key_of(point[by])] for name, (by, code) in self.codes.items()}
        return {**point, **coded}


def key_of(value: Value | Entry) -> str | None:
    return None if value is None or (isinstance(value, Value) and value in (EMPTY, "")) else str(value)


def input_names(handed: Sequence[Handed]) -> list[str]:
    """Return names for a translation's inputs. One that codes a variable keeps its own until recoded."""
    return [line.input if line.cells else line.variable for line in handed]


def recoded(translation: Translation, handed: Sequence[Handed]) -> Recoding:
    """Return the plain model with each input whose line has cells replaced by that line's variable.

    An input that the model drops unread is left out, so that a protected one takes the table's values.
    """
    plain = translation.plain
    trees = (tree for member in plain.members for tree in member.trees)
    read = {node.input for tree in trees for node in tree if not isinstance(node, Leaf)}
    read |= {term.input for member in plain.members for term in member.terms}
    if idle := {name for name, values in plain.listed.items() if not values and name not in read}:
        inputs = tuple(column for column in plain.inputs if column.name not in idle)
        plain = replace(
            plain, inputs=inputs, folds=tuple(replace(fold, inputs=inputs) for fold in plain.folds)
        )
    codes = {
        line.input: (
            line.variable,
            {key_of(value): _entry(translation, line, value) for value, _ in line.cells},
        )
        for line in handed
        if line.cells and line.input not in idle
    }
    if not codes:
        return Recoding(plain, {})
    keys = {by: tuple(code) for by, code in codes.values()}
    if any(tuple(code) != keys[by] for by, code in codes.values()):
        raise TndpqError("model", "two inputs that code one variable list different values of it")
    return Recoding(_with_variables(plain, codes), codes)


def _with_variables(plain: PlainModel, codes: Mapping[str, tuple[str, Code]]) -> PlainModel:
    keys = {by: tuple(code) for by, code in codes.values()}

    def node(old: TreeNode) -> TreeNode:
        if isinstance(old, Leaf) or old.input not in codes:
            return old
        by, code = codes[old.input]
        left = {key for key, entry in code.items() if plain.goes_left(old, entry)}
        return CategorySplit(by, frozenset(filter(None, left)), False, None in left, old.left, old.right)

    if plain.network:  # Its terms are features, each of which keeps its place.
        terms = [_on_variable(plain, [term], codes) if term.input in codes else term for term in plain.terms]
    else:
        by_variable = defaultdict(list)
        for term in (term for term in plain.terms if term.input in codes):
            by_variable[codes[term.input][0]].append(term)
        terms = [term for term in plain.terms if term.input not in codes]
        terms += (_on_variable(plain, own, codes) for own in by_variable.values())
    variables = (CategoryInput(by, tuple(filter(None, own)), False, None in own) for by, own in keys.items())
    try:
        return replace(
            plain,
            inputs=(*(column for column in plain.inputs if column.name not in codes), *variables),
            trees=tuple(tuple(map(node, tree)) for tree in plain.trees),
            terms=tuple(terms),
            folds=tuple(_with_variables(fold, codes) for fold in plain.folds),
        )
    except MalformedModel as problem:
        raise TndpqError("model", f"its inputs cannot be recoded: {problem}") from None


def _on_variable(
    plain: PlainModel, terms: Sequence[LinearTerm], codes: Mapping[str, tuple[str, Code]]
) -> CategoryTerm:
    """Return the sum of these terms, as one term of the variable that their inputs code."""
    variable, keys = codes[terms[0].input]
    table = {
        key: sum((plain.adds(term, codes[term.input][1][key]) for term in terms), Fraction(0)) for key in keys
    }
    missing = table.pop(None, Fraction(0))
    return CategoryTerm(variable, {key: value for key, value in table.items() if key}, missing=missing)


def _entry(translation: Translation, line: Handed, value: Value) -> Entry:
    try:
        entry = translation.entry(line.input, cells_for(line, [value])[0])
        if translation.plain.accepts(line.input, entry):
            return entry
    except (TypeError, ValueError):
        pass
    message = prose(
        "it has no answer for what ", quoted(line.input), f" holds where {line.variable} is {value}"
    )
    raise TndpqError("model", message)
