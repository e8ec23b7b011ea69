"""A table with a model's decisions as further columns, for every audit that reads decisions."""

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas

from tndpq import limits
from tndpq.auditing.request import Request
from tndpq.auditing.verify import Audit, audit_table
from tndpq.errors import TndpqError
from tndpq.kernel.context import Names
from tndpq.kernel.values import Value
from tndpq.models.asking.answers import WHOLE, Answers
from tndpq.models.asking.queries import ask_twins, row_answers
from tndpq.models.loading.load import GivenModel, load_model
from tndpq.models.loading.model import Model
from tndpq.models.preparation.categories import probe_categories
from tndpq.models.preparation.classes import ClassUse, require_named_classes
from tndpq.models.preparation.inputs import ColumnRoles
from tndpq.models.preparation.prepared_inputs import (
    PreparedInputs,
    prepare_inputs,
    require_no_probabilities,
    spelling_notes,
)
from tndpq.models.preparation.rows import in_memory
from tndpq.models.reservations import UNKNOWN_VALUES, reservation
from tndpq.prose import joined
from tndpq.table_spec import TableSpec, columns_read, following
from tndpq.tables import open_table
from tndpq.tables.counts.arrays import Array
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.engines.all_columns import any_arrays
from tndpq.tables.engines.frames.grouping import open_frame
from tndpq.tables.engines.raw import RawColumn, RawTable, TooManyRows, too_many_rows
from tndpq.tables.notes import Remark

Answered = tuple[PreparedInputs, Answers]
"""A model's inputs, and its answers by row."""


@dataclass(frozen=True)
class ModelDecisions:
    """`table` stands for the data wherever a table is taken, under the same spec.

    Values that a model may not know are among its notes, and its reservations.
    """

    table: RawTable
    remarks: list[str]
    """Comments that name the models in a certificate, in the form that `check` reads."""
    reads: Mapping[str, tuple[str, ...]]
    """For each model, the inputs that it is handed, less any that it is seen to drop."""
    answers: Mapping[str, Answered]


def with_decisions(
    data: Any,
    models: Mapping[str, GivenModel],
    spec: TableSpec,
    *,
    scores: Mapping[str, str] | None = None,
    inputs: Names | None = None,
    trust: Sequence[str] = (),
    protected: Names = (),
    use: ClassUse | None = None,
) -> ModelDecisions:
    """Load and ask the `models`, and return their `decisions_of`. Rows that `where` drops are not asked."""
    scores, answered = scores or {}, dict[str, Answered]()
    data, before = in_memory(data), before_answers(spec, [*models, *scores.values()])
    for name, given in models.items():
        model = load_model(given, trust).with_class_names(declared_classes(spec, name, scores))
        prepared, _ = answered[name] = ask_rows(data, model, before, ColumnRoles(name, inputs=inputs))
        if not prepared.scanner.source.keeps_order:  # Each model must be asked about the same rows.
            data = prepared.scanner.source
    return decisions_of(answered, scores, protected, use or ClassUse())


def declared_classes(spec: TableSpec, name: str, scores: Mapping[str, str]) -> Sequence[Value]:
    """Return the values that are declared for a model's answer, unless that is its score."""
    return () if scores.get(name) == name else spec.ranges.get(name, ())


def ask_rows(data: Any, model: Model, spec: TableSpec, roles: ColumnRoles) -> Answered:
    prepared = prepare_inputs(data, model, spec, roles)
    return prepared, row_answers(model, prepared.twins, ask_twins(model, prepared.twins))


def decisions_of(
    answered: Mapping[str, Answered], scores: Mapping[str, str], protected: Names, use: ClassUse
) -> ModelDecisions:
    """Return the table with a column named after each model: its label, or a regression's number.

    `scores` names, for some of them, a column for the probability of the second class. It may be the
    same name, for the score alone. A new column replaces the table's own of that name.
    """
    columns, reads, notes, unknown = dict[str, Any](), dict[str, Names](), list[str](), list[str]()
    labelled = {name: own for name, own in answered.items() if scores.get(name) != name}
    for name, (prepared, answers) in answered.items():
        model, twins, roles = prepared.model, prepared.twins, prepared.twins.roles
        if name in labelled:
            columns[name] = _decisions(answers)
        if name in scores:
            columns[scores[name]] = _scores(answers, model.name)
        reads[name] = tuple(roles.read) or roles.inputs
        unknown += [unseen.sentence() for unseen in probe_categories(prepared, protected).unseen]
        notes += [*model.remarks, *roles.notes, *spelling_notes(twins)]
    for name, (own, answers) in labelled.items():
        others = (theirs for other, (_, theirs) in labelled.items() if other != name)
        rivals = [value for theirs in others for value in theirs.classes or theirs.label_values]
        require_named_classes(own, name, answers, use, rivals)
    models = [own.model for own, _ in answered.values()]
    titles = (model.name if model.sha256 else f"the model {model.name}" for model in models)
    table = decision_table(prepared, columns, f"the decisions of {' and '.join(titles)}", unknown)
    table.notes += map(Remark, dict.fromkeys([*unknown, *notes]))
    return ModelDecisions(table, [model.citation for model in models], reads, answered)


def audit_counterfactually(
    data: Any, model: GivenModel, spec: TableSpec, request: Request
) -> tuple[Audit, list[str]]:
    """Return the audit of the model's decisions as an effect of what it reads, and its certificate's remarks.

    Twins would not do: they keep the proxies that another group would have changed.
    """
    if data is None or request.everywhere or request.effort is not None:
        message = "--counterfactual is about the people of a table, and makes no search of the model"
        raise TndpqError("usage", message, "give a table, and leave out --everywhere and --effort")
    target = request.target
    if any(let.name == target for let in spec.lets):
        message = f"`{target}` is defined by --let, and cannot also be the model's answer"
        raise TndpqError("usage", message, "give the model's answer a new name: --target prediction")
    decided = with_decisions(
        data, {target: model}, spec, inputs=request.inputs, trust=request.trust, protected=request.protected
    )
    table = open_table(decided.table, replace(spec, target=target))
    request = replace(request, inputs=decided.reads[target], asked_model=True)
    return audit_table(table, request), decided.remarks


def audit_by_membership(
    data: Any, model: GivenModel, spec: TableSpec, request: Request
) -> tuple[Audit, list[str]]:
    """Return the audit of the model's decisions under `--membership`, and its certificate's remarks."""
    known = set(request.protected) - {line.variable for line in spec.memberships}
    if data is None or known or request.set_flags("twins_only", "everywhere", "effort"):
        message = "twins need each row's group, and --membership gives only its probability"
        advice = "give a table, and protect only that variable; or compare whole groups with `tndpq metrics`"
        raise TndpqError("usage", message, advice)
    decided = with_decisions(data, {request.target: model}, spec, inputs=request.inputs, trust=request.trust)
    decided.table.notes.append(Remark("twins are not compared, since no row's group is known"))
    table = open_table(decided.table, replace(spec, target=request.target))
    return audit_table(table, replace(request, inputs=None)), decided.remarks


def decision_table(
    prepared: PreparedInputs, columns: Mapping[str, Array], title: str, unknown: Sequence[str]
) -> RawTable:
    """Return the table with these columns, each a text for every row used, in place of any of their names.

    `unknown` has a sentence for each input whose values the model may not know. No pass can rest on those.
    """
    table = with_columns(prepared.scanner, prepared.twins.rows.places, columns, title, prepared)
    if unknown:
        table.reservations = [reservation(UNKNOWN_VALUES, sentences=joined(dict.fromkeys(unknown)))]
    return table


def with_columns(
    scanner: Scanner,
    places: Array,
    columns: Mapping[str, Sized],
    title: str,
    prepared: PreparedInputs | None = None,
) -> RawTable:
    """Return the scanner's source with these columns, which have a text for the rows at these `places`.

    What has been `prepared` for a model from this source is not read again.
    """
    source, replaced = scanner.source, {place for name in columns for place in scanner.names.columns(name)}
    kept = [place for place in range(len(source.header)) if place not in replaced]
    frame = pandas.DataFrame(_own_columns(scanner, kept, prepared))
    added = pandas.DataFrame(dict(columns), places)
    frame = pandas.concat([frame, added.reindex(frame.index, fill_value="")], axis=1)
    table = open_frame(frame.set_axis(list(map(str, range(frame.shape[1]))), axis=1))
    table.name, table.header = f"{source.name} with {title}", [*(source.header[at] for at in kept), *columns]
    # A column's decimal mark is guessed from the sample at its own place.
    table.sample = [source.sample[place] for place in kept if place < len(source.sample)]
    table.separator, table.notes, table.query = source.separator, [*source.notes], source.query
    table.uncalculated = {kept.index(at): cell for at, cell in source.uncalculated.items() if at in kept}
    return table


def _own_columns(scanner: Scanner, places: Sequence[int], prepared: PreparedInputs | None) -> dict[int, Any]:
    """Return these of the table's columns as texts, or as floats for an amount that no filter reads."""
    columns_of, amounts, raws = scanner.names.columns, dict[int, Any](), dict[int, RawColumn]()
    if prepared:
        rows, account = prepared.twins.rows, prepared.twins.rows.account
        filtering = {at for name in scanner.names.needed(scanner.filters)[0] for at in columns_of(name)}
        amounts = {
            at: pandas.Series(own, rows.places)
            for at, own in prepared.amounts().items()
            if at not in filtering
        }
        if not (account.filtered or account.empty or account.zero_weight or scanner.spec.unit):
            raws = {columns_of(name)[0]: raw for name, raw in rows.texts.items()}
    if unread := [at for at in places if at not in amounts and at not in raws] or ([] if raws else [0]):
        try:
            unread += [*raws][:1]  # One that can be read tells how many rows there are.
            raws |= zip(unread, any_arrays(scanner.source, unread, limits.ROWS_IN_MEMORY), strict=True)
        except TooManyRows:
            raise too_many_rows(scanner.source) from None
    every = range(len(next(iter(raws.values())).codes))
    return {
        at: amounts[at].reindex(every)
        if at in amounts
        else pandas.Series(np.array(raws[at].texts, object)[raws[at].codes], dtype=object)
        for at in places
    }


def before_answers(spec: TableSpec, new: Sequence[str]) -> TableSpec:
    """Return the spec without all that reads a model's answer."""
    require_no_probabilities(spec)
    later = following(spec, new)
    return replace(
        spec,
        target=None,
        lets=tuple(let for let in spec.lets if let.name not in later),
        wheres=tuple(where for where in spec.wheres if later.isdisjoint(columns_read(where.condition))),
        ranges={name: values for name, values in spec.ranges.items() if name not in later},
        distinct=tuple(name for name in spec.distinct if name not in later),
    )


def _decisions(answers: Answers) -> Any:
    return texts(answers.scores[:, 0]) if answers.labels is None else label_texts(answers)


def _scores(answers: Answers, model: str) -> Any:
    if answers.kind == "numbers":
        return _decisions(answers)
    if answers.kind == "labels" or answers.scores.shape[1] != 2:
        message = f"{model} gives no one number for a row, so it has no score"
        raise TndpqError("usage", message, "leave out --score, or name a column of the table")
    return texts(answers.scores[:, 1] / WHOLE)


def label_texts(answers: Answers) -> Any:
    return np.array([value.spelling for value in answers.label_values], object)[answers.labels]


def numeral(number: float) -> str:
    """Return it with an exponent and no decimal mark, so that it reads the same in any table."""
    digits, _, power = np.format_float_scientific(number, trim="-").partition("e")
    whole, _, part = digits.partition(".")
    return f"{whole}{part}e{int(power) - len(part)}"


def texts(numbers: Any, spell: Callable[[Any], str] = numeral) -> Any:
    distinct, codes = np.unique(numbers, return_inverse=True)
    return np.array([*map(spell, distinct)], object)[codes]
