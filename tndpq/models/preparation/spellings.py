"""Whether a model is handed a column typed or as text, and how its empty cells. A file does not say.

To a model that ignores what it does not know, the wrong choice looks fair.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import pandas

from tndpq.errors import TndpqError
from tndpq.models.asking.twins import twins_of
from tndpq.models.loading.model import Model
from tndpq.models.preparation.cells import Column, is_nan, value_of
from tndpq.models.preparation.inputs import Roles
from tndpq.models.preparation.probes import Probe
from tndpq.models.preparation.rows import Rows
from tndpq.models.preparation.vocabulary import Vocabulary
from tndpq.prose import filled
from tndpq.text import listing, name_listing

_FEW = 30
_AS_TEXT = "the model is handed the cells of {names} as text, which is how it knows them"
_PADDED = "the model is handed the text of {names} with the spaces around it"
_TRIMMED = "the model is handed the text of {names} without the spaces around it"
_KEPT_APART = "in `{name}`, cells that differ only in spelling or type are kept apart, and numbered"


def as_the_model_reads(model: Model, rows: Rows, roles: Roles, vocabulary: Vocabulary) -> Rows:
    """Return each column in the form of its encoder's categories, or in which more cells are told apart."""
    names = [name for name in roles.read if name in rows.texts]
    for name in filter(vocabulary.by_input.__contains__, names):
        rows = _by_categories(rows, name, vocabulary.by_input[name])
    for name in names:
        rows = _with_blanks(rows, name, vocabulary.blanks[name])
    if rows.passed or not (names := [name for name in names if name not in vocabulary.by_input]):
        return rows
    probe = Probe(model, twins_of(rows, roles))
    if probe.baseline is None:
        return _answerable(model, rows, roles, names)
    for name in names:
        padded = _is_padded(rows, name)
        if not padded and (len(rows.columns[name]) > _FEW or _is_all_text(rows, name)):
            continue
        best = probe.variety(name, _FEW), _known_cells(rows, name, vocabulary.words)
        for other in _text_forms(rows, name) if padded or best[0] < 2 or rows.columns[name].texts else ():
            rival = Probe(model, twins_of(other, roles))
            merit = rival.variety(name, _FEW), _known_cells(other, name, vocabulary.words)
            if rival.baseline is not None and merit > best:
                rows, probe, best = other, rival, merit
    return rows


def _has_spaces(rows: Rows, name: str) -> bool:
    return any(text != text.strip() != "" for text in rows.texts[name].texts)


def _is_padded(rows: Rows, name: str) -> bool:
    return bool(rows.columns[name].texts) and _has_spaces(rows, name)


def _is_all_text(rows: Rows, name: str) -> bool:
    """Return whether the model is already handed each cell's text."""
    return {text.strip() for text in rows.texts[name].texts} - {""} <= set(rows.columns[name].texts)


def _text_forms(rows: Rows, name: str) -> Iterator[Rows]:
    if not _is_all_text(rows, name) and not (rows.passed and rows.columns[name].texts):
        yield rows.written(name, False)
    if not rows.passed and _has_spaces(rows, name):
        yield rows.written(name, True)


def _known_cells(rows: Rows, name: str, categories: Sequence[Any]) -> int:
    return len({cell for cell in rows.columns[name].items if isinstance(cell, Hashable)} & set(categories))


def _by_categories(rows: Rows, name: str, categories: Sequence[Any]) -> Rows:
    worded = [category for category in categories if isinstance(category, str)]
    if not worded or not all(isinstance(cell, Hashable) for cell in rows.columns[name].items):
        return rows

    def merit(form: Rows) -> tuple[int, bool]:
        all_worded = len(worded) == len(categories) and bool(form.columns[name].texts)
        return _known_cells(form, name, categories), all_worded

    return max([rows, *_text_forms(rows, name)], key=merit)


def _with_blanks(rows: Rows, name: str, known: Sequence[Any]) -> Rows:
    """Return the rows with a text column's empty cells as the model knows them. pandas has its own."""
    column = rows.columns[name]
    gaps = [cell is None or is_nan(cell) for cell in column.items]
    if name in rows.own_types:  # It tells null from the empty text, though not None from NaN.
        known = [blank for blank in known if not isinstance(blank, str) or value_of(blank)]
    known = [blank for blank in known if not (isinstance(blank, str) and blank in column.texts)]
    if (rows.passed and rows.passed.is_pandas()) or not (known and column.texts and any(gaps)):
        return rows
    if len(known) > 1:
        blanks = listing([*map(repr, known)], 4, "or")
        advice = "in Python, pass a pandas frame with the cells that the model gets in use"
        raise TndpqError("model", f"`{name}` has empty cells, which the model may know as {blanks}", advice)
    if is_nan(known[0]):
        return rows
    cells = [known[0] if gap else cell for cell, gap in zip(column.items, gaps, strict=True)]
    column = Column(pandas.Series(cells, dtype=object), column.merged)
    return replace(rows, columns={**rows.columns, name: column}, blanks={**rows.blanks, name: known[0]})


def _answerable(model: Model, rows: Rows, roles: Roles, names: Sequence[str]) -> Rows:
    """Return the rows in a form that the model takes and does not just ignore, or else as they are."""
    padded = [name for name in names if _is_padded(rows, name)]
    typed = [name for name in names if not _is_all_text(rows, name)]
    few = [name for name in typed if len(rows.columns[name]) <= _FEW]
    for chosen in dict.fromkeys(map(tuple, filter(None, [padded, *([name] for name in typed), few, typed]))):
        other = rows
        for name in chosen:
            other = other.written(name, name in padded)
        probe = Probe(model, twins_of(other, roles))
        if probe.baseline is not None and any(probe.variety(name, _FEW) > 1 for name in chosen):
            return other
    return rows


def spelling_notes(rows: Rows) -> Iterator[str]:
    untouched = [name for name in rows.texts if name not in rows.as_text and not rows.passed]
    for names, note in (
        ([name for name, padded in rows.as_text.items() if not padded], _AS_TEXT),
        ([name for name, padded in rows.as_text.items() if padded], _PADDED),
        ([name for name in untouched if _is_padded(rows, name)], _TRIMMED),
    ):
        if names:
            yield filled(note, names=name_listing(names))
    for name, column in rows.columns.items():
        if len(set(column.merged)) < len(column):
            yield filled(_KEPT_APART, name=name)
