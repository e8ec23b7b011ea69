"""A model's part in an audit. It is asked once, and its answers serve twins, whole groups and drivers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tndpq.auditing.request import Request
from tndpq.errors import TndpqError
from tndpq.models.audit import audit_twins
from tndpq.models.comparisons import QueriedModel, query_twins
from tndpq.models.decisions import ModelDecisions, ask_rows, before_answers, decisions_of, declared_classes
from tndpq.models.evidence import gather_evidence
from tndpq.models.loading.load import load_model
from tndpq.models.preparation.classes import ClassUse
from tndpq.models.preparation.giveaways import giveaways
from tndpq.models.preparation.inputs import ColumnRoles
from tndpq.models.preparation.prepared_inputs import prepare_inputs
from tndpq.models.preparation.rows import in_memory
from tndpq.models.verify import ModelAudit, audit_model, for_twins
from tndpq.observational.study.request import MetricsRequest
from tndpq.prose import prose
from tndpq.table_spec import TableSpec, share_a_column, source_columns


@dataclass(frozen=True)
class AskedClassifier:
    """`twins` is their audit, if they are required. Without a table, there is nothing else."""

    request: Request
    twins: ModelAudit | None
    queried: QueriedModel | None
    decided: ModelDecisions | None
    notes: list[str]


def ask_classifier(
    data: Any,
    spec: TableSpec,
    of_twins: Request,
    twins_required: bool,
    of_groups: MetricsRequest,
    scores: Mapping[str, str],
) -> AskedClassifier:
    """Return the model's answers. The target `of_twins` names them, and `scores` its probability."""
    if data is None:
        twins = audit_model(None, of_twins.model, spec, of_twins)
        return AskedClassifier(of_twins, twins, None, None, [])
    data = in_memory(data)
    name, notes = of_twins.target, list[str]()
    classes = tuple(declared_classes(spec, name, scores))
    model = load_model(of_twins.model, of_twins.trust).with_class_names(classes)
    twin_spec = for_twins(before := before_answers(spec, [name, *scores.values()]))
    try:
        queried = query_twins(data, model, twin_spec, of_twins)
        _require_blind_cutoff(spec, twin_spec, of_groups, queried)
    except TndpqError as problem:
        if twins_required:
            raise
        queried = None
        notes.append(prose("twins are not described, since ", problem.diagnostic.message))
    audit = None
    if twins_required and of_twins.points:  # Those are other answers than the decisions.
        in_points = replace(twin_spec, ranges={**twin_spec.ranges, **({name: classes} if classes else {})})
        audit = audit_model(data, of_twins.model, in_points, of_twins)
    elif twins_required and queried:
        evidence = gather_evidence(queried, twin_spec)
        audit = ModelAudit(evidence, twin_spec, audit_twins(evidence, spec.exact), None)
    roles = ColumnRoles(name, inputs=of_twins.inputs)
    answered = (queried.prepared, queried.by_row) if queried else ask_rows(data, model, before, roles)
    use = ClassUse.of(of_groups.outcome, of_groups.favourable)
    decided = decisions_of({name: answered}, scores, of_twins.protected, use)
    return AskedClassifier(of_twins, audit, queried, decided, notes)


def _require_blind_cutoff(
    spec: TableSpec, twin_spec: TableSpec, request: MetricsRequest, queried: QueriedModel
) -> None:
    """Refuse a `let` for the decision that tells twins apart itself. No score would show that."""
    decision, asked = request.target.variable, queried.request
    moving = (*request.protected, *queried.twins.roles.coded)
    telling = [f"`{name}`" for name in moving if share_a_column(spec, decision, name)]
    others = set(source_columns(spec, decision)) - {asked.target, request.score, *asked.given}
    if others and not telling:
        roles = ColumnRoles(asked.target, asked.protected, (*asked.given, *sorted(others)), asked.inputs)
        prepared = prepare_inputs(queried.prepared.data, queried.prepared.model, twin_spec, roles)
        found = giveaways(prepared, asked.given, others.__contains__)
        telling = [f"`{own.input}`, which gives `{own.protected}` away" for own in found]
    if telling:
        message = f"`{decision}` itself reads {telling[0]}, so twins with the same score may be treated apart"
        raise TndpqError("usage", message, "give everyone the same cutoff, or do not require `twins`")
