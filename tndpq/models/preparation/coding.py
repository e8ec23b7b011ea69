"""Inputs that code a protected variable, as `sex_Male` does. A twin of another sex differs in them too.

An input codes a variable if the rows give it one value for each group, whatever its name, type or scale.
Blank cells and slips in a few percent of the rows do not undo that. In a table too small to rule out chance,
the input's name must bear it out.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tndpq.kernel.values import Value
from tndpq.models.preparation.cells import Amounts, identifier
from tndpq.models.preparation.inputs import Roles
from tndpq.models.preparation.rows import Rows

_COINCIDENCE = 1e-4
"""A column with an innocent name must follow the variable more closely than this chance allows."""
_SLIPS = 0.04
"""Rows that contradict a code, for each row that shows it: 2% of all rows, between two equal groups."""
_BINARY = {Value(text) for text in ("0", "1", "true", "false", "")}


def coded_columns(rows: Rows, roles: Roles, given: Sequence[str]) -> dict[str, str]:
    """Return, for each held column that has one usual cell in each group, the variable that it codes."""
    coded: dict[str, str] = {}
    held = [name for name in roles.held if name not in given]
    for column in held:
        for name in sorted(roles.protected, key=lambda other: not _mentions(column, other)):
            if _is_code(rows, column, name):
                coded.setdefault(column, name)
    # Beside its fellows, a dummy that is never 1 stands for a group that the table lacks.
    for name in {by for column, by in coded.items() if is_named_as_dummy(rows, column, by)}:
        for column in (other for other in held if len(rows.columns[other]) == 1 and name not in roles.inputs):
            if is_named_as_dummy(rows, column, name) and not raised_flags(rows, column).any():
                coded.setdefault(column, name)
    return coded


def _is_code(rows: Rows, column: str, name: str) -> bool:
    """Return whether the column codes the variable. Rows in which either is blank say nothing."""
    own, groups, values = rows.codes[column], rows.codes[name], rows.columns[name].merged
    if len(rows.columns[column]) > len(values) + 1 + _SLIPS * len(own):
        return False
    agrees = rows.usual_codes(column, name)[groups] == own
    counted = agrees.all() | (_filled(rows, name) & (agrees | _filled(rows, column)))
    slips, kept = counted & ~agrees, counted & agrees
    cells, sizes = np.bincount(own[kept], minlength=1), np.bincount(groups[kept])
    if np.count_nonzero(cells) < 2:
        return False
    if slips.any():
        # The only row of a group agrees with itself, and the commonest cell would do for any group.
        telling = kept & (own != cells.argmax()) & (np.bincount(groups, kept)[groups] > 2)
        allowed = max(_SLIPS * rows.sizes[telling].sum(), rows.sizes.min())
        return bool(
            rows.sizes[slips].sum() <= allowed and rows.sizes[telling].sum() >= 10 * rows.sizes[slips].sum()
        )
    if dummy_value(column, name, values) is not None:
        return True
    repeats, agreement = kept.sum() - np.count_nonzero(sizes), ((cells / kept.sum()) ** 2).sum()
    return bool(repeats and (looks_like_code(column, name, values) or agreement**repeats < _COINCIDENCE))


def _filled(rows: Rows, column: str) -> Any:
    return np.array([*map(bool, rows.columns[column].merged)])[rows.codes[column]]


def _words(name: str) -> str:
    return f"_{identifier(re.sub('(?<=[a-z])(?=[A-Z])', '_', name))}_"


def _mentions(column: str, name: str) -> bool:
    return len(name) > 1 and _words(name) != "__" and _words(name) in _words(column)


def looks_like_code(column: str, name: str, values: Iterable[Value]) -> bool:
    """Return whether a column is named after the variable, or after one of its values."""
    return _mentions(column, name) or any(
        _mentions(column, value) for value in values if value.number is None
    )


def raised_flags(rows: Rows, column: str) -> Any:
    """Return which rows have a flag at 1, or None if the column is no flag."""
    values = rows.columns[column].merged
    if isinstance(rows.columns[column], Amounts) or not _BINARY.issuperset(values):
        return None
    return np.array([value in (Value("1"), "true") for value in values])[rows.codes[column]]


def is_named_as_dummy(rows: Rows, column: str, name: str) -> bool:
    """Return whether it is named after a value of the variable, or is an unused flag with its name."""
    if dummy_value(column, name, rows.columns[name].merged) is not None:
        return True
    flags = raised_flags(rows, column)
    return _words(column).startswith(_words(name)) and flags is not None and not flags.any()


def dummy_value(column: str, name: str, values: Iterable[Value]) -> Value | None:
    """Return the value of the variable that a column is named after, as by `pandas.get_dummies`."""
    if not identifier(column).startswith(f"{identifier(name)}_"):
        return None
    exact = [value for value in values if value and column[len(name) + 1 :] == value.spelling]
    alike = [
        value for value in values if value and identifier(column) == identifier(f"{name}_{value.spelling}")
    ]
    return (exact or alike)[0] if len(exact or alike) == 1 else None
