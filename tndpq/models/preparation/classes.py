"""Whether a model's numbered classes may be taken for the wrong values of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn, cast

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.values import Value
from tndpq.models.asking.answers import Answers
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.syntax import printer
from tndpq.table_spec import source_columns
from tndpq.tables import scan_rows
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.engines.raw import Key
from tndpq.text import listing, value_order

_PREDICTED = 0.3
"""The correlation with a model's decisions beyond which a column may be what it was fitted on."""


@dataclass(frozen=True)
class ClassUse:
    """What a model's classes are paired with: an `outcome`, its `positive` event, a `favourable` value."""

    outcome: str | None = None
    positive: Context = EVERYONE
    favourable: Value | None = None


def require_named_classes(
    prepared: PreparedInputs,
    target: str,
    answers: Answers,
    use: ClassUse,
    others: Sequence[Value] = (),
) -> None:
    """Refuse a model that only numbers its classes, where a number could be taken for the wrong value.

    `others` are the classes of a model that it is compared with.
    """
    reply = answers.reply
    unnamed = reply.classes is None and reply.labels is None and reply.output.ndim == 2
    if not (count := prepared.model.unnamed_classes or len(answers.classes) * unnamed):
        return
    classes = _NumberedClasses(prepared, target, count)
    for variable in filter(None, (target, use.outcome)):
        classes.require_unlike(variable)
    classes.require_second(use.positive)
    classes.require_among(others)
    if use.favourable is not None and use.outcome is None:
        classes.require_none_predicted(answers)


@dataclass(frozen=True)
class _NumberedClasses:
    prepared: PreparedInputs
    target: str
    count: int

    def require_unlike(self, variable: str) -> None:
        """Refuse a column such as one of 1 and 2, whose 1 would be the model's 0."""
        table = self.prepared.source
        for column in source_columns(table.spec, variable) if table.has(variable) else ():
            if self._shifted(values := self._values(column)):
                self._refuse(f"`{column}` holds", values)

    def require_second(self, positive: Context) -> None:
        """Refuse a positive value that is the first of two: a booster's 1 may be it or the last in order."""
        if self.prepared.model.unnamed_classes != 2 or len(positive) != 1:
            return
        ((name, chosen),) = positive
        values = self._values(name) if self.prepared.source.has(name) else []
        if len(values) == 2 and values[0] in chosen and values != self._numbers():
            self._refuse(f"the positive value of `{name}` is the first of", values)

    def require_among(self, others: Sequence[Value]) -> None:
        if not set(others) <= set(self._numbers()):
            self._refuse("the other model answers", others)

    def require_none_predicted(self, answers: Answers) -> None:
        """Refuse a shifted column that its decisions predict, which may be what it was fitted on."""
        table, twins = self.prepared.source, self.prepared.twins
        scanner = cast(Scanner, table.scanner)
        used = {place for name in twins.columns for place in scanner.names.columns(name)}
        places = [place for place, name in enumerate(scanner.names.header) if name and place not in used]
        if answers.labels is None or not places:
            return
        labels = answers.labels[twins.stratum_of, twins.group_of]
        decided = np.array([float(value.number or 0) for value in answers.label_values])[labels]
        for place, raw in zip(places, scanner.source.arrays([Key(at) for at in places]), strict=True):
            texts, codes, _ = raw.compact()
            read = list(map(Value, texts)) if len(texts) < 4 * self.count else []
            values = sorted({value for value in read if value.number is not None}, key=value_order)
            if not self._shifted(values):
                continue
            ranks = np.array([values.index(v) if v in values else -1 for v in read])[codes[twins.rows.places]]
            pairs = ranks[ranks >= 0], decided[ranks >= 0]
            if all(len(set(side)) > 1 for side in pairs) and np.corrcoef(*pairs)[0, 1] > _PREDICTED:
                self._refuse(f"it predicts `{scanner.names.header[place]}`, which holds", values)

    def _values(self, column: str) -> list[Value]:
        """Return those of every row, in the order in which scikit-learn numbers them."""
        _, scan = scan_rows(self.prepared.source, [column])
        values = list(filter(None, scan.values[column].factorized()[0]))
        numeric = all(value.number is not None for value in values)
        return sorted(values, key=value_order if numeric else lambda value: value.spelling)

    def _numbers(self) -> list[Value]:
        return [Value(str(number)) for number in range(self.count)]

    def _shifted(self, values: Sequence[Value]) -> bool:
        numbers = self._numbers()
        return len(values) == self.count and any(
            value in numbers and value != number for value, number in zip(values, numbers, strict=True)
        )

    def _refuse(self, clash: str, values: Sequence[Value]) -> NoReturn:
        model, target, numbers = self.prepared.model, printer.name(self.target), self._numbers()
        message = (
            f"{model.name} only numbers its classes, {listing(numbers)}, while {clash} {listing(values)}"
        )
        advice = "in Python, pass a function that returns a frame with a column named for each class"
        if model.unnamed_classes:
            names, own = (", ".join(map(printer.value, some)) for some in (values, numbers))
            advice = (
                f"name them in the model's order, as in --values '{target} = {names}'; "
                f"or if it was fitted on those numbers, say so with --values '{target} = {own}'"
            )
        raise TndpqError("model", message, advice)
