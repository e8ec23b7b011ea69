"""How a model takes an empty cell among text: as NaN, None or the empty text. Most tables do not say."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas

from tndpq.errors import TndpqError
from tndpq.models.asking.answers import Model
from tndpq.models.preparation.cells import Column, value_of
from tndpq.models.preparation.rows import Rows
from tndpq.text import listing


def known_blanks(model: Model, parts: Iterable[Any], headings: Sequence[Any]) -> list[list[Any]]:
    """For each input, the empty cells that the model was fitted on. `parts` are the objects that it holds.

    An encoder that does not name its columns speaks for every input that has no other.
    """
    named = {heading: list(known) for heading, known in model.listed.items()}
    shared = list(model.categories) if model.kind == "onnx" else []
    for part in parts:
        for heading, categories in _categories(part):
            (shared if heading is None else named.setdefault(heading, [])).extend(categories)
    # `astype(str)` writes NaN as "nan". ONNX Runtime does so too, and writes None as "None".
    words = ("nan", "None") if model.kind == "onnx" else ("nan",)
    otherwise = _blanks(shared, words)
    return [_blanks(named[each], words) if each in named else otherwise for each in headings]


def _categories(part: Any) -> Iterator[tuple[Any, list[Any]]]:
    """The cells that a step of scikit-learn singles out in each column of text, with its name if known."""
    if not type(part).__module__.startswith("sklearn."):
        return
    first, *later = [each for _, each in part.steps] if type(part).__name__ == "Pipeline" else [part]
    fitted = getattr(first, "__dict__", {})
    columns: list[list[Any]] = [
        each.tolist() if each.dtype.kind in "OU" else [] for each in fitted.get("categories_", ())
    ]
    if type(first).__name__ == "SimpleImputer" and "statistics_" in fitted:
        marker = [] if _is_nan(first.missing_values) else [first.missing_values]
        encoded = getattr(later[0], "categories_", ()) if later else ()
        encoded = encoded if len(encoded) == len(first.statistics_) else [()] * len(first.statistics_)
        # What it fills in is no cell of the table.
        pairs = zip(encoded, first.statistics_, strict=True)
        columns = [[*marker, *(each for each in known if repr(each) != repr(fill))] for known, fill in pairs]
    yield from zip(fitted.get("feature_names_in_", [None] * len(columns)), columns, strict=False)


def _is_nan(cell: Any) -> bool:
    return cell is pandas.NA or (isinstance(cell, float) and cell != cell)


def _blanks(categories: Sequence[Any], words: Sequence[str]) -> list[Any]:
    blanks = {repr(each): each for each in categories if not value_of(each)}
    texts = {each for each in categories if isinstance(each, str)}
    return [blanks[text] for text in sorted(blanks)] or [word for word in words if word in texts][:1]


def with_blanks(rows: Rows, name: str, known: Sequence[Any]) -> Rows:
    """With the empty cells of a column of text as the model knows them. A pandas frame has its own."""
    column = rows.columns[name]
    texts = {cell for cell in column.items if isinstance(cell, str)}
    gaps = [cell is None or _is_nan(cell) for cell in column.items]
    if name in rows.own_types:  # It tells null from the empty text, though not None from NaN.
        known = [each for each in known if not isinstance(each, str) or value_of(each)]
    known = [each for each in known if not (isinstance(each, str) and each in texts)]
    if rows.from_pandas or not (known and texts and any(gaps)):
        return rows
    if len(known) > 1:
        message = (
            f"`{name}` has empty cells, which the model may know as {listing([*map(repr, known)], 4, 'or')}"
        )
        advice = "in Python, pass a pandas frame with the cells that the model gets in use"
        raise TndpqError("model", message, advice)
    if _is_nan(known[0]):
        return rows
    cells = [known[0] if gap else cell for cell, gap in zip(column.items, gaps, strict=True)]
    filled = Column(pandas.Series(cells, dtype=object), column.merged)
    return replace(rows, columns={**rows.columns, name: filled}, blanks={**rows.blanks, name: known[0]})
