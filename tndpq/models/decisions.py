"""A table with a model's decisions as further columns, for the commands that read decisions."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas

from tndpq.errors import TndpqError
from tndpq.models.asking.answers import WHOLE, Answers
from tndpq.models.asking.queries import ask_twins
from tndpq.models.loading.load import GivenModel, load_model
from tndpq.models.loading.model import Model
from tndpq.models.preparation.classes import ClassUse, require_named_classes
from tndpq.models.preparation.inputs import ColumnRoles
from tndpq.models.preparation.prepared_inputs import PreparedInputs, prepare_inputs, require_no_probabilities
from tndpq.models.preparation.rows import in_memory
from tndpq.models.preparation.unseen_categories import probe_categories
from tndpq.models.reservations import UnknownValues
from tndpq.table_spec import TableSpec, columns_read, following
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.engines.frames.grouping import open_frame
from tndpq.tables.engines.raw import RawTable
from tndpq.tables.notes import Remark


@dataclass(frozen=True)
class ModelDecisions:
    """`table` stands for the data wherever a table is taken, under the same spec.

    Values that a model may not know are among its notes, and its reservations.
    """

    table: RawTable
    models: Sequence[Model]
    reads: Mapping[str, tuple[str, ...]]
    """For each model, the inputs that it is handed, less any that it is seen to drop."""

    @property
    def remarks(self) -> list[str]:
        """For a certificate, in the form that `check` reads."""
        return [
            f"Model: {each.name}{f', sha256 {each.sha256}' if each.sha256 else ''} ({each.kind})."
            for each in self.models
        ]


def with_decisions(
    data: Any,
    models: Mapping[str, GivenModel],
    spec: TableSpec,
    *,
    scores: Mapping[str, str] | None = None,
    inputs: tuple[str, ...] | None = None,
    trust: Sequence[str] = (),
    protected: tuple[str, ...] = (),
    use: ClassUse | None = None,
) -> ModelDecisions:
    """Each of `models` gives the column of its name: its label, or a regression's number.

    `scores` names, for some of them, a column for the probability of the second class. It may be the
    same name, for the score alone. A new column replaces the table's own of that name. Rows that `where`
    leaves out are not asked about.
    """
    data, scores = in_memory(data), scores or {}
    plain = _before(spec, [*models, *scores.values()])
    added, loaded, notes, doubts = dict[str, Any](), [], list[str](), list[str]()
    reads = dict[str, tuple[str, ...]]()
    asked = list[tuple[PreparedInputs, str, Answers]]()
    for name, given in models.items():
        labelled = scores.get(name) != name
        names = spec.ranges.get(name, ()) if labelled else ()
        loaded.append(model := load_model(given, trust).with_class_names(names))
        prepared = prepare_inputs(data, model, plain, ColumnRoles(name, inputs=inputs))
        twins, roles = prepared.twins, prepared.twins.roles
        reads[name] = tuple(each for each in roles.inputs if each not in roles.dropped) or roles.inputs
        answers = ask_twins(model, twins)
        asked += [(prepared, name, answers)] if labelled else []
        at = np.asarray(twins.rows.places)
        added[name] = pandas.Series(_decisions(answers)[twins.stratum_of], at)
        if name in scores:
            added[scores[name]] = pandas.Series(_scores(answers, model)[twins.stratum_of], at)
        met = probe_categories(prepared, protected)
        doubts += [each.sentence() for each in met.unseen]
        notes += [*twins.roles.notes, *prepared.spelling_notes]
    for own in asked:
        others = [
            value for each in asked if each is not own for value in each[2].classes or each[2].label_values
        ]
        require_named_classes(*own, use or ClassUse(), others)
    table = with_columns(cast(Scanner, prepared.source.scanner), added)
    files = [
        each.name if isinstance(given, str | os.PathLike) else f"the model {each.name}"
        for each, given in zip(loaded, models.values(), strict=True)
    ]
    table.name += f" with the decisions of {' and '.join(files)}"
    table.notes += map(Remark, dict.fromkeys([*doubts, *notes]))
    table.reservations = [UnknownValues(tuple(dict.fromkeys(doubts)))] if doubts else []
    return ModelDecisions(table, loaded, reads)


def with_columns(scanner: Scanner, added: Mapping[str, pandas.Series]) -> RawTable:
    """The table with these series of texts, which are indexed by row. Each replaces a column of its name."""
    source, replaced = scanner.source, {place for name in added for place in scanner.names.columns(name)}
    kept = [place for place in range(len(source.header)) if place not in replaced]
    frame = pandas.DataFrame(dict(enumerate(source.texts(kept))), dtype=object)
    frame = pandas.concat(
        [frame, *(each.reindex(frame.index, fill_value="") for each in added.values())], axis=1
    )
    table = open_frame(frame.set_axis(list(map(str, range(frame.shape[1]))), axis=1))
    table.name, table.header = source.name, [*(source.header[place] for place in kept), *added]
    # A column's decimal mark is guessed from the sample at its own place.
    table.sample = [source.sample[place] for place in kept] if source.sample else ()
    table.separator, table.notes = source.separator, [*source.notes]
    return table


def _before(spec: TableSpec, new: Sequence[str]) -> TableSpec:
    """The spec without all that reads a model's answer."""
    require_no_probabilities(spec)
    later = following(spec, new)
    return replace(
        spec,
        target=None,
        lets=tuple(let for let in spec.lets if let.name not in later),
        wheres=tuple(each for each in spec.wheres if later.isdisjoint(columns_read(each.condition))),
        ranges={name: values for name, values in spec.ranges.items() if name not in later},
        distinct=tuple(name for name in spec.distinct if name not in later),
    )


def _decisions(answers: Answers) -> Any:
    if answers.labels is None:
        return numerals(answers.scores[:, 0, 0])
    return np.array([value.spelling for value in answers.label_values], object)[answers.labels[:, 0]]


def _scores(answers: Answers, model: Model) -> Any:
    if answers.kind == "numbers":
        return _decisions(answers)
    if answers.kind == "labels" or answers.scores.shape[2] != 2:
        message = f"{model.name} gives no one number for a row, so it has no score"
        raise TndpqError("usage", message, "leave out --score, or name a column of the table")
    return numerals(answers.scores[:, 0, 1] / WHOLE)


def numerals(numbers: Any) -> Any:
    """With an exponent and no decimal mark, so that they read the same beside any table's."""

    def numeral(number: float) -> str:
        digits, _, power = np.format_float_scientific(number, trim="-").partition("e")
        whole, _, part = digits.partition(".")
        return f"{whole}{part}e{int(power) - len(part)}"

    return np.array([*map(numeral, numbers)], object)
