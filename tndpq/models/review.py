"""What a model is handed: whether it is unaware, and which of its inputs are proxies."""

from collections.abc import Iterator, Sequence

import numpy as np

from tndpq.auditing import unawareness
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding, InputReview, ModelAwareness
from tndpq.kernel.values import Value
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.prose import prose, quoted
from tndpq.table_spec import TableSpec
from tndpq.tables import Column, Counts, table_of_counts

_GIVES_AWAY = 0.95


def input_review(
    prepared: PreparedInputs, request: Request, findings: list[Finding], exact: bool
) -> tuple[InputReview, list[str]]:
    """Return the review and its notes. It reads the individuals themselves, and not their twins."""
    source, rows, roles = prepared.source, prepared.twins.rows, prepared.twins.roles
    variables = list(dict.fromkeys([*roles.protected, *roles.inputs]))
    columns = [rows.values[name] for name in variables]
    answered = Column.of([Value("answered")], np.zeros(len(rows.weights), np.intp))
    cells = Counts([*variables, request.target], [*columns, answered], rows.weights)
    exact = exact or bool((rows.weights.numerators % rows.weights.denominator).any())
    spec = TableSpec(exact=exact, target=request.target, lets=source.spec.lets)
    people = table_of_counts(source.name, [*variables, request.target], cells, spec)
    read = roles.read
    graph, notes = unawareness.classifier_graph(request.graph, people, read, roles.protected)
    aware = []
    # The findings on each variable alone come first.
    for awareness, finding in zip(
        unawareness.unawareness(spec, roles.protected, read), findings, strict=False
    ):
        shares = finding.individuals
        moved = finding.verdict == "unfair" or bool(finding.worst or (shares and shares.flipped))
        affects, dropped = (
            None if finding.verdict == "undecided" else moved,
            awareness.protected in roles.dropped,
        )
        through = [
            name for name in read if name in awareness.through or name in roles.carriers(awareness.protected)
        ]
        aware.append(ModelAwareness(awareness.protected, not through, through, dropped, affects))
    if request.graph is not None:
        notes.append("with a model, the graph only serves to find proxies; no verdict rests on it")
    proxies = unawareness.proxies(
        graph, people, roles.protected, [name for name in read if name not in roles.coded], ()
    )
    return InputReview(roles.inputs, aware, proxies, add_to_given=[]), notes


def near_codes(review: InputReview, findings: Sequence[Finding]) -> Iterator[str]:
    """Yield a caveat for each `fair` that an input could make hollow."""
    for finding in (finding for finding in findings if finding.verdict == "fair"):
        for proxy in (proxy for proxy in review.proxies if proxy.association >= _GIVES_AWAY):
            if finding.protected == (proxy.protected,) and proxy.input in finding.given:
                advice = " away, and is held fixed; if it codes it, protect it."
                yield prose(quoted(proxy.input), " all but gives ", quoted(proxy.protected), advice)
