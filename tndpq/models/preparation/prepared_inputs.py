"""A model and a table, made ready for each other: which column is which input, and in what form.

A file does not say whether a model was fitted on a column typed or as text, or on which empty cell. To a
model that ignores what it does not know, the wrong choice looks fair.

From a text file, numbers are handed over as numbers, as floats if any is written like `1.0`, and text is
trimmed. An input that the model knows as text gets the cell's own text, be that `true`, `1.50` or `NA`. An
empty cell is NaN, or among text what the model was fitted on: `""`, `None` or `"nan"`.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import Any, cast

import pandas

from tndpq.errors import TndpqError
from tndpq.models.asking.query_limit import announce_queries
from tndpq.models.asking.twins import Twins, twins_of
from tndpq.models.loading.model import Model
from tndpq.models.preparation.cells import Amounts, Column, is_nan, spelling, value_of
from tndpq.models.preparation.coding import coded_columns
from tndpq.models.preparation.inputs import ColumnRoles, Roles, assign_roles
from tndpq.models.preparation.probes import Probe
from tndpq.models.preparation.rows import Rows, in_memory, read_rows
from tndpq.models.preparation.vocabulary import Vocabulary, vocabulary_of
from tndpq.prose import Caveat, filled
from tndpq.table_spec import TableSpec
from tndpq.tables import CountedTable, open_table
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.notes import MergedSpellings
from tndpq.text import listing, name_listing

ONLY_NUMBERED = "only-numbered"
"""The kind of a note that matters only where twins are listed."""
_FEW = 30
_AS_TEXT = "the model is handed the cells of {names} as text, which is how it knows them"
_PADDED = "the model is handed the text of {names} with the spaces around it"
_TRIMMED = "the model is handed the text of {names} without the spaces around it"
_KEPT_APART = "for the model, cells of `{name}` that differ in spelling or type are kept apart, and numbered"


@dataclass(frozen=True)
class PreparedInputs:
    model: Model
    source: CountedTable
    twins: Twins
    vocabulary: Vocabulary
    data: Any = field(repr=False)

    @property
    def scanner(self) -> Scanner:
        return cast(Scanner, self.source.scanner)

    def amounts(self) -> dict[int, Any]:
        """Return, by its place in the table, each continuous input's number in every row used."""
        rows, columns = self.twins.rows, self.scanner.names.columns
        names = (name for name, column in rows.columns.items() if isinstance(column, Amounts))
        return {columns(name)[0]: rows.values[name].floats() for name in names}

    def twins_with_unsettled(self) -> Twins:
        """Return also the twins of rows that `where` drops only for an empty cell or a merged spelling."""
        roles = self.twins.roles
        rows = read_rows(self.data, self.source, roles, self.model, with_unsettled=True)
        return twins_of(_as_the_model_reads(self.model, rows, roles, self.vocabulary), roles)

    @property
    def notes(self) -> list[str]:
        # What the table's reader merges, a model's audit keeps apart.
        reading = [str(note) for note in self.source.notes if not isinstance(note, MergedSpellings)]
        return [*reading, *self.twins.roles.notes, *spelling_notes(self.twins, of_twins=True)]


def require_no_probabilities(spec: TableSpec) -> None:
    if spec.probabilities:
        raise TndpqError("usage", "--probability does not go with --model, which gives its own", "drop it")


def prepare_inputs(data: Any, model: Model, spec: TableSpec, request: ColumnRoles) -> PreparedInputs:
    """Return the table's twins as the model takes them. `spec` has no target, since the model supplies it."""
    data = in_memory(data)
    source = open_table(data, replace(spec, exact=True))
    names = cast(Scanner, source.scanner).names
    roles = assign_roles(model, source, names, request)
    if spec.ranges:
        source.use(())  # Holds the rows to their declared values.
    rows = read_rows(data, source, roles, model)
    if coded := coded_columns(rows, roles, request.given):
        roles = assign_roles(model, source, names, request, coded)
        if not rows.columns.keys() >= set(roles.held):
            rows = read_rows(data, source, roles, model)
    _require_placed(model, rows, roles.inputs)
    if model.kind == "function":
        asked = twins_of(rows, roles)
        announce_queries(asked.queries, prod(asked.asked), len(roles.inputs), len(roles.protected))
    vocabulary = vocabulary_of(model, roles.inputs, rows.headings)
    twins = twins_of(_as_the_model_reads(model, rows, roles, vocabulary), roles)
    return PreparedInputs(model, source, twins, vocabulary, data)


def _require_placed(model: Model, rows: Rows, inputs: Sequence[str]) -> None:
    """Refuse a guess at which column has a list of categories, unless the table rules out the others."""

    def holds_only(name: str, cells: Sequence[Any]) -> bool:
        return name in rows.columns and set(map(spelling, rows.commonest(name))) <= set(map(spelling, cells))

    typed = any(column.is_categorical for column in rows.columns.values())
    for place, other, known in () if typed else model.guessed:
        first, second = inputs[place], inputs[other]
        if holds_only(first, range(len(known))) and holds_only(second, known):
            message = f"the model does not say whether a list of its categories is of `{first}` or `{second}`"
            advice = "in Python, pass a frame with the category types that it was fitted on"
            raise TndpqError("model", message, advice)


def _as_the_model_reads(model: Model, rows: Rows, roles: Roles, vocabulary: Vocabulary) -> Rows:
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


def spelling_notes(twins: Twins, of_twins: bool = False) -> Iterator[str]:
    """Yield how cells are handed to the model. A list `of_twins` numbers other columns' spellings too."""
    rows, handed = twins.rows, twins.roles.reaches_model
    untouched = [name for name in filter(handed, rows.texts) if name not in rows.as_text and not rows.passed]
    for names, note in (
        ([name for name, padded in rows.as_text.items() if not padded], _AS_TEXT),
        ([name for name, padded in rows.as_text.items() if padded], _PADDED),
        ([name for name in untouched if _is_padded(rows, name)], _TRIMMED),
    ):
        if names:
            yield filled(note, names=name_listing(names))
    for name, column in rows.columns.items():
        if not isinstance(column, Amounts) and len(set(column.merged)) < len(column):
            note = filled(_KEPT_APART, name=name)
            if handed(name):
                yield note
            elif of_twins:
                yield Caveat.of(ONLY_NUMBERED, note)
