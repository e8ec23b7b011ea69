"""The audit of twins: a finding for each set of protected variables, and what is said beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from tndpq.auditing.notes import invisible
from tndpq.auditing.results import AskedModel, Finding
from tndpq.auditing.verify import Audit
from tndpq.models.asking.synthetic_inputs import tried_ranges
from tndpq.models.comparisons import QueriedModel
from tndpq.models.evidence import Evidence
from tndpq.models.findings import twin_finding
from tndpq.models.guards import Guards
from tndpq.models.headline import gap_caveats
from tndpq.models.reservations import UNKNOWN_VALUES
from tndpq.models.review import input_review, near_codes
from tndpq.prose import Caveat, Prose, prose
from tndpq.text import counted, listing, name_listing

_TOLERANCE = Prose("--tolerance", "a tolerance")


def audit_twins(evidence: Evidence, exact: bool) -> Audit:
    """`exact` says whether the table, if there is one, is the whole population."""
    request, queried, proof = evidence.request, evidence.queried, evidence.proof
    guards, findings = Guards(evidence), list[Finding]()
    for part in proof.decisions:
        findings.append(twin_finding(evidence, guards, part, findings))
    if not proof.auditor.steps:  # A certificate needs one.
        proof.auditor.accept(proof.any_query(), "ground")
    model = _summary(evidence)
    caveats = [*gap_caveats(findings, request, model), *_input_caveats(evidence, model, findings)]
    if not queried:
        assert evidence.searched
        inputs = evidence.searched.plain.named
        notes = list(invisible([*request.variables, *inputs]))
        request = replace(request, given=tuple(name for name in inputs if name not in request.protected))
        return Audit(request, proof.auditor, findings, notes, model=model, asides=caveats)
    prepared, roles = queried.prepared, queried.twins.roles
    review, graph_notes = input_review(prepared, request, findings, exact)
    texts = (
        str(name)
        for column in prepared.twins.columns.values()
        for name in column.names
        if name.number is None
    )
    notes = [
        *prepared.notes,
        *graph_notes,
        *_notes(queried),
        *invisible([*request.variables, *roles.inputs, *texts]),
    ]
    request = replace(request, given=roles.held, inputs=roles.inputs or None)
    caveats += near_codes(review, findings)
    return Audit(request, proof.auditor, findings, notes, review, model, prepared.source, asides=caveats)


def _summary(evidence: Evidence) -> AskedModel:
    """Return how the model was read and queried."""
    model, queried, searched = evidence.model, evidence.queried, evidence.searched
    summary = partial(
        AskedModel,
        model.name,
        model.kind,
        model.sha256,
        scope=evidence.scope,
        proved=evidence.proved,
        narrowing=searched.narrowing if searched else (),
        opaque=evidence.opaque,
        unknown={unseen.input: [*map(str, unseen.cells)] for unseen in evidence.categories.unseen},
    )
    if not queried:
        assert searched
        numbers = "numbers" if searched.translation.gives_answers else "scores"
        coded = {name: by for name, (by, _) in searched.recoding.codes.items() if name != by}
        kind, noise = "probabilities" if searched.plain.classes else numbers, searched.translation.noise
        return summary(kind, float(noise), 0, 0, 0, twin_values=searched.twin_values, coded=coded)
    twins, roles, answers = queried.twins, queried.twins.roles, queried.answers
    wider = (name for name in roles.protected if len(twins.columns[name]) > len(twins.rows.columns[name]))
    values = {name: [*map(str, twins.columns[name].names)] for name in wider}
    return summary(
        answers.kind,
        float(answers.noise),
        distinct_rows=twins.real,
        combinations=answers.scores.shape[1],
        queries=queried.prepared.twins.queries,
        twin_values=searched.twin_values if searched and evidence.proved else values,
        new_inputs=twins.strata - twins.real,
        tried=() if evidence.proved else tried_ranges(twins),
        coded={name: by for name, by in roles.coded.items() if name in roles.read},
    )


def _input_caveats(evidence: Evidence, model: AskedModel, findings: Sequence[Finding]) -> Iterator[str]:
    """Yield what the headline says of inputs that move with a group, or that twins could not be given."""
    for name in dict.fromkeys(model.coded.values()):
        columns = [column for column, by in model.coded.items() if by == name]
        verbs = f"codes {name} and moves" if len(columns) == 1 else f"code {name} and move"
        remedy = Prose("--given would", "a further audit could")
        yield prose(name_listing(columns, 4), f" {verbs} with it; ", remedy, " hold one fixed.")
    inputs = evidence.searched.plain.named if evidence.searched else ()
    if not evidence.queried and (
        unread := [name for name in evidence.request.protected if name not in inputs]
    ):
        yield f"The model has no input {listing(unread)}; only a table can show if another codes it."
    categories, verdicts = evidence.categories, {finding.verdict for finding in findings}
    kinds = {reservation.kind for finding in findings for reservation in finding.reservations}
    if "unfair" in verdicts or UNKNOWN_VALUES not in kinds:  # Else the headline has them already.
        yield from (Caveat.of(UNKNOWN_VALUES, unseen.sentence()) for unseen in categories.unseen)
    if verdicts == {"fair"} and categories.always_filled:
        names = listing(categories.always_filled, last="or")
        yield f"That leaves out a missing {names}, which the model tells apart."


def _notes(queried: QueriedModel) -> Iterator[str]:
    twins, tolerance = queried.twins, queried.request.tolerance
    if slips := int((~twins.as_given).sum()):
        yield f"in {counted(slips, 'row')} a coded input lacks its group's usual cell, which all twins get"
    for name in twins.roles.protected:
        if (few := len(twins.columns[name])) < (many := len(twins.rows.columns[name])):
            yield f"the model is not handed {name}, so twins with {few} of its {many:,} values stand for all"
    if queried.answers.kind == "labels":
        unneeded = prose(", so ", _TOLERANCE, " has nothing to allow") if tolerance else ""
        yield prose("the model gives no probabilities: only its labels are compared", unneeded)
    if queried.compares_labels and tolerance:
        cause = "the model's labels do not follow from its probabilities, so "
        yield prose(cause, _TOLERANCE, " does not excuse a flip")
