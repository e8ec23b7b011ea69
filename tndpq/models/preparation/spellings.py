"""Whether a model is handed a column typed or as text. A file does not say which it was fitted on.

To a model that ignores what it does not know, the wrong choice looks fair.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from tndpq.models.asking.answers import Model
from tndpq.models.asking.twins import twins_of
from tndpq.models.preparation.blanks import with_blanks
from tndpq.models.preparation.inputs import Roles
from tndpq.models.preparation.probes import Prober
from tndpq.models.preparation.rows import Rows
from tndpq.models.preparation.vocabulary import ModelWords
from tndpq.text import name_listing

_FEW = 30


def as_the_model_reads(model: Model, rows: Rows, roles: Roles, known: ModelWords) -> Rows:
    """An encoder's categories decide. Else the reading in which the model tells more cells apart."""
    names = [name for name in roles.inputs if name in rows.texts and name not in roles.dropped]
    for name in filter(known.own.__contains__, names):
        rows = _by_categories(rows, name, known.own[name])
    for name in names:
        rows = with_blanks(rows, name, known.blanks[name])
    if rows.typed or not (names := [name for name in names if name not in known.own]):
        return rows
    prober = Prober(model, twins_of(rows, roles))
    if prober.plain is None:
        return _answerable(model, rows, roles, names)
    for name in names:
        padded = _is_padded(rows, name)
        if not padded and (len(rows.columns[name]) > _FEW or _is_text(rows, name)):
            continue
        best = prober.variety(name, _FEW), _known(rows, name, known.words)
        for other in _readings(rows, name) if padded or best[0] < 2 or _is_worded(rows, name) else ():
            rival = Prober(model, twins_of(other, roles))
            merit = rival.variety(name, _FEW), _known(other, name, known.words)
            if rival.plain is not None and merit > best:
                rows, prober, best = other, rival, merit
    return rows


def _has_spaces(rows: Rows, name: str) -> bool:
    return any(text != text.strip() != "" for text in set(rows.texts[name]))


def _is_padded(rows: Rows, name: str) -> bool:
    return _is_worded(rows, name) and _has_spaces(rows, name)


def _is_worded(rows: Rows, name: str) -> bool:
    return any(isinstance(cell, str) for cell in rows.columns[name].items)


def _is_text(rows: Rows, name: str) -> bool:
    """Whether the model is already handed each cell's text."""
    handed = {item for item in rows.columns[name].items if isinstance(item, str)}
    return {text.strip() for text in set(rows.texts[name])} - {""} <= handed


def _readings(rows: Rows, name: str) -> Iterator[Rows]:
    if not _is_text(rows, name) and not (rows.typed and _is_worded(rows, name)):
        yield rows.written(name, False)
    if not rows.typed and _has_spaces(rows, name):
        yield rows.written(name, True)


def _known(rows: Rows, name: str, categories: Sequence[Any]) -> int:
    return len({cell for cell in rows.columns[name].items if isinstance(cell, Hashable)} & set(categories))


def _by_categories(rows: Rows, name: str, categories: Sequence[Any]) -> Rows:
    worded = [each for each in categories if isinstance(each, str)]
    if not worded or not all(isinstance(cell, Hashable) for cell in rows.columns[name].items):
        return rows

    def merit(reading: Rows) -> tuple[int, bool]:
        return _known(reading, name, categories), len(worded) == len(categories) and _is_worded(reading, name)

    return max([rows, *_readings(rows, name)], key=merit)


def _answerable(model: Model, rows: Rows, roles: Roles, names: Sequence[str]) -> Rows:
    """A reading that the model answers for, and does not just ignore. Else the one that it fails on."""
    padded = [name for name in names if _is_padded(rows, name)]
    typed = [name for name in names if not _is_text(rows, name)]
    few = [name for name in typed if len(rows.columns[name]) <= _FEW]
    for chosen in dict.fromkeys(map(tuple, filter(None, [padded, *([name] for name in typed), few, typed]))):
        other = rows
        for name in chosen:
            other = other.written(name, name in padded)
        prober = Prober(model, twins_of(other, roles))
        if prober.plain is not None and any(prober.variety(name, _FEW) > 1 for name in chosen):
            return other
    return rows


def spelling_notes(rows: Rows) -> Iterator[str]:
    if texts := [name for name, padded in rows.as_text.items() if not padded]:
        yield f"the model is handed the cells of {name_listing(texts)} as text, which is how it knows them"
    if padded := [name for name, padded in rows.as_text.items() if padded]:
        yield f"the model is handed the text of {name_listing(padded)} with the spaces around it"
    untouched = [name for name in rows.texts if name not in rows.as_text and not rows.typed]
    if trimmed := [name for name in untouched if _is_padded(rows, name)]:
        yield f"the model is handed the text of {name_listing(trimmed)} without the spaces around it"
    for name, column in rows.columns.items():
        if len(set(column.merged)) < len(column):
            yield f"in `{name}`, cells that differ only in spelling or type are kept apart, and numbered"
