"""A model and a table, made ready for each other: which column is which input, and in what form."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from tndpq.errors import TndpqError
from tndpq.models.asking.twins import Twins, twins_of
from tndpq.models.loading.model import Model
from tndpq.models.preparation.cells import spelling
from tndpq.models.preparation.coding import coded_columns
from tndpq.models.preparation.inputs import ColumnRoles, assign_roles
from tndpq.models.preparation.rows import Rows, in_memory, read_rows
from tndpq.models.preparation.spellings import as_the_model_reads, spelling_notes
from tndpq.models.preparation.vocabulary import Vocabulary, vocabulary_of
from tndpq.table_spec import TableSpec
from tndpq.tables import CountedTable, open_table
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.notes import MergedSpellings


@dataclass(frozen=True)
class PreparedInputs:
    model: Model
    source: CountedTable
    twins: Twins
    vocabulary: Vocabulary
    data: Any = field(repr=False)

    def twins_with_unsettled(self) -> Twins:
        """Return also the twins of rows that `where` drops only for an empty cell or a merged spelling."""
        roles = self.twins.roles
        rows = read_rows(self.data, self.source, roles, self.model, with_unsettled=True)
        return twins_of(as_the_model_reads(self.model, rows, roles, self.vocabulary), roles)

    @property
    def notes(self) -> list[str]:
        # What the table's reader merges, a model's audit keeps apart.
        reading = [str(note) for note in self.source.notes if not isinstance(note, MergedSpellings)]
        return [*reading, *self.twins.roles.notes, *self.spelling_notes]

    @property
    def spelling_notes(self) -> list[str]:
        return list(spelling_notes(self.twins.rows))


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
    vocabulary = vocabulary_of(model, roles.inputs, rows.headings)
    twins = twins_of(as_the_model_reads(model, rows, roles, vocabulary), roles)
    return PreparedInputs(model, source, twins, vocabulary, data)


def _require_placed(model: Model, rows: Rows, inputs: Sequence[str]) -> None:
    """Refuse a guess at which column has a list of categories, unless the table rules out the others."""

    def holds_only(name: str, cells: Sequence[Any]) -> bool:
        column = rows.columns[name]
        held = {spelling(cell) for cell, value in zip(column.items, column.merged, strict=True) if value}
        return held <= set(map(spelling, cells))

    if not model.guessed or any(
        getattr(column.cells, "dtype", "") == "category" for column in rows.columns.values()
    ):
        return
    for place, other, known in model.guessed:
        first, second = inputs[place], inputs[other]
        if (
            rows.columns.keys() >= {first, second}
            and holds_only(first, range(len(known)))
            and holds_only(second, known)
        ):
            message = f"the model does not say whether a list of its categories is of `{first}` or `{second}`"
            advice = "in Python, pass a frame with the category types that it was fitted on"
            raise TndpqError("model", message, advice)
