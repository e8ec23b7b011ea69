"""The audit of twins: a finding for each set of protected variables, and what is said beside them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from tndpq.auditing import unawareness
from tndpq.auditing.notes import invisible
from tndpq.auditing.request import Request
from tndpq.auditing.results import AskedModel, Finding, InputReview, ModelAwareness
from tndpq.auditing.verify import Audit
from tndpq.kernel.values import Value
from tndpq.models.asking.synthetic_inputs import tried_ranges
from tndpq.models.comparisons import QueriedModel
from tndpq.models.evidence import Evidence
from tndpq.models.findings import twin_finding
from tndpq.models.guards import Guards
from tndpq.models.headline import gap_caveats
from tndpq.models.preparation.cells import Amounts
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.models.reservations import UNKNOWN_VALUES
from tndpq.prose import Caveat, filled, option
from tndpq.table_spec import TableSpec
from tndpq.tables import Column, Counts
from tndpq.tables.model_rows import table_of_counts
from tndpq.text import counted, listing, name_listing

_GIVES_AWAY = 0.95
_REVIEWED = 200_000


def audit_twins(evidence: Evidence, exact: bool) -> Audit:
    """`exact` says whether the table, if there is one, is the whole population."""
    request, queried, proof = evidence.request, evidence.people, evidence.proof
    guards, findings = Guards(evidence), list[Finding]()
    for part in proof.decisions:
        findings.append(twin_finding(evidence, guards, part, findings))
    if not proof.auditor.steps:  # A certificate needs one.
        proof.auditor.accept(proof.any_query(), "ground")
    model = _summary(evidence)
    sampled = bool(queried and queried.twins.sampled)
    caveats = [*gap_caveats(findings, request, model, sampled), *_input_caveats(evidence, model, findings)]
    if not queried:
        inputs = _inputs(evidence)
        notes = list(invisible([*request.variables, *inputs]))
        request = replace(request, given=tuple(name for name in inputs if name not in request.protected))
        return Audit(request, proof.auditor, findings, notes, model=model, asides=caveats)
    prepared, roles = queried.prepared, queried.twins.roles
    review, graph_notes = _review(prepared, request, findings, exact)
    texts = (
        str(name)
        for column in prepared.twins.columns.values()
        if not isinstance(column, Amounts)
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
    passed = {finding.protected for finding in findings if finding.verdict == "fair"}
    caveats += [
        filled(
            "`{input}` all but gives `{protected}` away, and is held fixed; if it codes it, protect it.",
            **vars(proxy),
        )
        for proxy in review.proxies
        if proxy.association >= _GIVES_AWAY and (proxy.protected,) in passed and proxy.input in roles.held
    ]
    return Audit(request, proof.auditor, findings, notes, review, model, prepared.source, asides=caveats)


def _inputs(evidence: Evidence) -> Collection[str]:
    if evidence.queried:
        return evidence.queried.twins.roles.inputs
    return evidence.searched.inputs if evidence.searched else ()


def _review(
    prepared: PreparedInputs, request: Request, findings: list[Finding], exact: bool
) -> tuple[InputReview, list[str]]:
    """Return the review and its notes. It reads the individuals themselves, and not their twins."""
    source, rows, roles = prepared.source, prepared.twins.rows, prepared.twins.roles
    if (
        len(rows.weights) > _REVIEWED
    ):  # An association is given to two places, and more rows would not move it.
        rows = rows.some(
            np.sort(np.random.default_rng(0).choice(len(rows.weights), _REVIEWED, replace=False))
        )
    variables = list(dict.fromkeys([*roles.protected, *roles.inputs]))
    columns = [rows.values[name].compact() for name in variables]
    answered = Column.of([Value("answered")], np.zeros(len(rows.weights), np.intp))
    cells = Counts([*variables, request.target], [*columns, answered], rows.weights)
    exact = exact or bool((rows.weights.numerators % rows.weights.denominator).any())
    spec = TableSpec(exact=exact, target=request.target, lets=source.spec.lets)
    people = table_of_counts(source.name, [*variables, request.target], cells, spec)
    read = roles.read
    graph, notes = unawareness.classifier_graph(request.graph, people, read, roles.protected)
    aware, single = [], {finding.protected: finding for finding in findings}
    for awareness in unawareness.unawareness(spec, roles.protected, read):
        name, finding = awareness.protected, single[awareness.protected,]
        flips = finding.individuals and finding.individuals.flipped
        moved = finding.verdict == "unfair" or bool(finding.worst or flips)
        through = [column for column in read if column in (*awareness.through, *roles.carriers(name))]
        affects = None if finding.verdict == "undecided" else moved
        aware.append(ModelAwareness(name, not through, through, name in roles.dropped, affects))
    if request.graph is not None:
        notes.append("with a model, the graph only serves to find proxies; no verdict rests on it")
    proxies = unawareness.proxies(
        graph, people, roles.protected, [name for name in read if name not in roles.coded], ()
    )
    return InputReview(roles.inputs, aware, proxies, add_to_given=[]), notes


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
        bound_skipped=not (searched or evidence.opaque),
        unknown={unseen.input: [*map(str, unseen.cells)] for unseen in evidence.categories.unseen},
    )
    if not queried:
        assert searched
        numbers = "numbers" if searched.translation.gives_answers else "scores"
        coded = {name: by for name, (by, _) in searched.recoding.codes.items() if name != by}
        kind, noise = "probabilities" if searched.plain.classes else numbers, searched.translation.noise
        return summary(kind, float(noise), 0, 0, 0, twin_values=searched.twin_values, coded=coded)
    twins, roles, answers = queried.twins, queried.twins.roles, queried.answers
    real = 0 if evidence.generated else twins.real
    wider = (name for name in roles.protected if len(twins.columns[name]) > len(twins.rows.columns[name]))
    values = {name: [*map(str, twins.columns[name].names)] for name in wider}
    return summary(
        answers.kind,
        float(answers.noise),
        distinct_rows=real,
        combinations=answers.scores.shape[1],
        queries=(twins if twins.sampled else queried.prepared.twins).queries,
        twin_values=searched.twin_values if searched and evidence.proved else values,
        new_inputs=twins.strata - real,
        tried=() if evidence.proved else tried_ranges(twins),
        coded={name: by for name, by in roles.coded.items() if name in roles.read},
    )


def _input_caveats(evidence: Evidence, model: AskedModel, findings: Sequence[Finding]) -> Iterator[str]:
    """Yield what the headline says of inputs that move with a group, or that twins could not be given."""
    yield from evidence.model.remarks
    for name in dict.fromkeys(model.coded.values()):
        columns = [column for column, by in model.coded.items() if by == name]
        template = "{columns} {verb} {name}, so twins differ in that too, unless {flag} lists it."
        verb = "code" if columns[1:] else "codes"
        yield filled(template, columns=name_listing(columns, 4), verb=verb, name=name, flag=option("--given"))
    inputs = _inputs(evidence)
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
    twins = queried.twins
    if twins.sampled:
        some = counted(len(twins.stratum_of), "row")
        yield f"the rows have too many twins to ask about, so their figures are of {some}, drawn at random"
    if slips := int((~queried.prepared.twins.as_given).sum()):
        yield f"in {counted(slips, 'row')} a coded input lacks its group's usual cell, which all twins get"
    for name in twins.roles.protected:
        if (few := len(twins.columns[name])) < (many := len(twins.rows.columns[name])):
            yield f"the model is not handed {name}, so twins with {few} of its {many:,} values stand for all"
    if queried.answers.kind == "labels":
        yield "the model gives no probabilities: only its labels are compared, and no flip is tolerated"
    if queried.compares_labels and queried.request.tolerance:
        yield "the model's labels do not follow from its probabilities, so no flip is tolerated"
