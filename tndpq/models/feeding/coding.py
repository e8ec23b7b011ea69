"""Inputs that code a protected variable, as `sex_Male` does. A twin of another sex differs in them too."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from tndpq.kernel.values import Value
from tndpq.models.asking.twins import first_places
from tndpq.models.feeding.inputs import Roles, identifier
from tndpq.models.feeding.rows import Rows

_COINCIDENCE = 1e-4
"""A column with an innocent name must follow the variable more closely than this chance allows."""
_BINARY = {Value(text) for text in ("0", "1", "true", "false", "")}


def coded_columns(rows: Rows, roles: Roles, given: Sequence[str]) -> dict[str, str]:
    """Each held column that has one cell for each value of a protected variable, with that variable."""
    found: dict[str, str] = {}
    for column in (name for name in roles.held if name not in given):
        for name in sorted(roles.protected, key=lambda each: not _mentions(column, each)):
            if _codes(rows, column, name):
                found.setdefault(column, name)
    return found


def _codes(rows: Rows, column: str, name: str) -> bool:
    own, groups = rows.codes[column], rows.codes[name]
    if (own[first_places(groups)][groups] != own).any():
        return False
    values, repeats = rows.columns[name].merged, len(own) - len(rows.columns[name])
    if dummy_value(column, name, values) is not None or (_is_binary(rows, column) and _extends(column, name)):
        return True
    if len(rows.columns[column]) < 2 or not repeats:
        return False
    agreement = float(((np.bincount(own) / len(own)) ** 2).sum())
    return looks_like_code(column, name, values) or agreement**repeats < _COINCIDENCE


def _words(name: str) -> str:
    return f"_{identifier(re.sub('(?<=[a-z])(?=[A-Z])', '_', name))}_"


def _mentions(column: str, name: str) -> bool:
    return len(name) > 1 and _words(name) != "__" and _words(name) in _words(column)


def _extends(column: str, name: str) -> bool:
    return _words(column).startswith(_words(name))


def looks_like_code(column: str, name: str, values: Iterable[Value]) -> bool:
    """Whether a column is named after the variable, or after one of its values."""
    return _mentions(column, name) or any(
        _mentions(column, value) for value in values if value.number is None
    )


def _is_binary(rows: Rows, column: str) -> bool:
    return _BINARY.issuperset(rows.columns[column].merged)


def dummy_value(column: str, name: str, values: Iterable[Value]) -> Value | None:
    """The value of the variable that a column is named after, as by `pandas.get_dummies`."""
    if not identifier(column).startswith(f"{identifier(name)}_"):
        return None
    exact = [value for value in values if value and column[len(name) + 1 :] == value.spelling]
    alike = [
        value for value in values if value and identifier(column) == identifier(f"{name}_{value.spelling}")
    ]
    return (exact or alike)[0] if len(exact or alike) == 1 else None


def half_coded(rows: Rows, roles: Roles, name: str, given: Sequence[str]) -> Iterator[str]:
    """Why `fair` would mislead: an input held fixed seems to code the variable but cannot follow."""
    values = rows.columns[name].merged
    stem = re.match(r"(.+?)[_=.:]", name)
    for column in roles.held:
        if column not in roles.inputs or column in roles.dropped or column in given:
            continue
        advice = f"If it does not, hold it fixed with --given {column}."
        if dummy_value(column, name, values) is not None:
            yield f"`{column}` seems to code {name}, but they disagree in some rows. Correct those. {advice}"
        elif stem and column.startswith(stem[0]) and _exclusive(rows, column, name):
            yield (
                f"`{column}` and `{name}` seem to code one variable, and only one of them was changed. "
                f"Protect both, or add `{stem[1]}` to the table and protect that. {advice}"
            )
        elif _mentions(column, name) and _gives_away(rows, column, name):
            yield f"`{column}` seems to code {name} along with something else. Protect it too. {advice}"


def _exclusive(rows: Rows, *columns: str) -> bool:
    """Whether these are flags that no row has both of."""
    if not all(_is_binary(rows, column) for column in columns):
        return False
    raised = [
        np.array([value in (Value("1"), "true") for value in rows.columns[name].merged])[rows.codes[name]]
        for name in columns
    ]
    return not np.logical_and(*raised).any()


def _gives_away(rows: Rows, column: str, name: str) -> bool:
    own, groups = rows.codes[column], rows.codes[name]
    return len(rows.columns[column]) < len(own) and bool((groups[first_places(own)][own] == groups).all())
