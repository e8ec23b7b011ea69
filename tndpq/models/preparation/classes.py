"""Whether a model's numbered classes may be taken for the wrong values of a table.

They may if the outcome, or the column that the target replaces, holds numbers such as 1 and 2; if the
outcome's positive value is the first of two in sorted order; if the other model of `compare` has other
classes; or if `--favourable` is given with no outcome, and the model predicts a column of such numbers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.values import Value
from tndpq.models.asking.answers import Answers
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.syntax import printer
from tndpq.table_spec import source_columns
from tndpq.tables import CountedTable
from tndpq.tables.engines.raw import Key
from tndpq.tables.model_rows import scan_rows
from tndpq.text import listing, value_order

_PREDICTED = 0.3
"""The correlation with a model's decisions beyond which a column may be what it was fitted on."""


@dataclass(frozen=True)
class ClassUse:
    """What a model's classes are paired with: an `outcome`, its `positive` event, a `favourable` value."""

    outcome: str | None = None
    positive: Context = EVERYONE
    favourable: Value | None = None

    @classmethod
    def of(cls, outcome: Any, favourable: Value | None) -> "ClassUse":
        """`outcome` is a request's role, with its `variable` and its `event`, or None."""
        return cls(outcome.variable, outcome.event, favourable) if outcome else cls(favourable=favourable)


def require_named_classes(
    prepared: PreparedInputs, target: str, answers: Answers, use: ClassUse, others: Sequence[Value] = ()
) -> None:
    """Refuse a model that only numbers its classes, where a number could be taken for the wrong value.

    The `answers` are by row. `others` are the classes of a model that it is compared with.
    """
    model, reply, table = prepared.model, answers.reply, prepared.source
    unnamed = reply.classes is None and reply.labels is None and reply.output.ndim == 2
    count = model.unnamed_classes or (len(answers.classes) if unnamed else 0)
    numbers = [Value(str(number)) for number in range(count)]

    def clashes() -> Iterator[tuple[str, Sequence[Value]]]:
        for variable in filter(table.has, filter(None, (target, use.outcome))):
            for column in source_columns(table.spec, variable):
                if _is_shifted(values := _sorted_values(table, column), numbers):
                    yield f"`{column}` holds", values
        # A booster's 1 may be the outcome's positive value or the last in order, so those must agree.
        for name, chosen in use.positive if model.unnamed_classes == 2 and len(use.positive) == 1 else ():
            values = _sorted_values(table, name) if table.has(name) else []
            if len(values) == 2 and values[0] in chosen and values != numbers:
                yield f"the positive value of `{name}` is the first of", values
        if not set(others) <= set(numbers):
            yield "the other model answers", others
        if use.favourable is not None and use.outcome is None and answers.labels is not None:
            yield from _predicted_columns(prepared, answers, numbers)

    for clash, values in clashes() if numbers else ():
        message = (
            f"{model.name} only numbers its classes, {listing(numbers)}, while {clash} {listing(values)}"
        )
        advice = "in Python, pass a function that returns a frame with a column named for each class"
        if model.unnamed_classes:
            names, own = (", ".join(map(printer.value, some)) for some in (values, numbers))
            advice = (
                f"name them in the model's order, as in --values '{printer.name(target)} = {names}'; "
                f"or if it was fitted on those numbers, say so with --values '{printer.name(target)} = {own}'"
            )
        raise TndpqError("model", message, advice)


def _is_shifted(values: Sequence[Value], numbers: Sequence[Value]) -> bool:
    """Return whether these are such as 1 and 2, whose 1 would be the model's 0."""
    pairs = zip(values, numbers, strict=True)
    return len(values) == len(numbers) and any(value in numbers and value != own for value, own in pairs)


def _sorted_values(table: CountedTable, column: str) -> list[Value]:
    """Return those of every row, in the order in which scikit-learn numbers them."""
    values = list(filter(None, scan_rows(table, [column])[1].values[column].factorized()[0]))
    numeric = all(value.number is not None for value in values)
    return sorted(values, key=value_order if numeric else lambda value: value.spelling)


def _predicted_columns(
    prepared: PreparedInputs, answers: Answers, numbers: Sequence[Value]
) -> Iterator[tuple[str, Sequence[Value]]]:
    """Yield each shifted column that the decisions predict, which may be what the model was fitted on."""
    scanner, twins = prepared.scanner, prepared.twins
    used = {place for name in twins.columns for place in scanner.names.columns(name)}
    keys = [Key(place) for place, name in enumerate(scanner.names.header) if name and place not in used]
    decided = np.array([float(value.number or 0) for value in answers.label_values])[answers.labels]
    columns = scanner.source.arrays(keys, limits.ROWS_IN_MEMORY) if keys else ()
    for key, raw in zip(keys, columns, strict=True):
        texts, codes, _ = raw.compact()
        read = list(map(Value, texts)) if len(texts) < 4 * len(numbers) else []
        values = sorted({value for value in read if value.number is not None}, key=value_order)
        if _is_shifted(values, numbers):
            ranks = np.array([values.index(v) if v in values else -1 for v in read])[codes[twins.rows.places]]
            pairs = ranks[ranks >= 0], decided[ranks >= 0]
            if all(len(set(side)) > 1 for side in pairs) and np.corrcoef(*pairs)[0, 1] > _PREDICTED:
                yield f"it predicts `{scanner.names.header[key.column]}`, which holds", values
