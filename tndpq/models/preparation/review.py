"""What a model is handed: whether it is unaware, and which of its inputs are proxies."""

from collections.abc import Iterator, Sequence

import numpy as np

from tndpq.auditing import unawareness
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding, InputReview, ModelAwareness
from tndpq.kernel.values import Value
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.table_spec import TableSpec
from tndpq.tables import table_of_counts
from tndpq.tables.counts.columns.counts import Coded, ColumnCounts

_GIVES_AWAY = 0.95


def input_review(
    prepared: PreparedInputs, request: Request, found: list[Finding], exact: bool
) -> tuple[InputReview, list[str]]:
    """Unawareness and proxies, from the individuals themselves and not from their twins."""
    source, rows, roles = prepared.source, prepared.twins.rows, prepared.twins.roles
    variables = list(dict.fromkeys([*roles.protected, *roles.inputs]))
    columns = [Coded.listed(rows.values[name]) for name in variables]
    answered = Coded([Value("answered")], np.zeros(len(rows.weights), np.intp))
    cells = ColumnCounts([*columns, answered], Coded.listed(rows.weights))
    exact = exact or any(weight.denominator > 1 for weight in rows.weights)
    spec = TableSpec(exact=exact, target=request.target, lets=source.spec.lets)
    people = table_of_counts(source.name, [*variables, request.target], cells, spec)
    read = [name for name in roles.inputs if name not in roles.dropped]
    graph, notes = unawareness.classifier_graph(request.graph, people, read, roles.protected)
    aware = []
    # The findings on each variable alone come first.
    for each, finding in zip(unawareness.unawareness(spec, roles.protected, read), found, strict=False):
        shares = finding.individuals
        moved = finding.verdict == "unfair" or bool(finding.worst or (shares and shares.flipped))
        affects, dropped = None if finding.verdict == "undecided" else moved, each.protected in roles.dropped
        through = [name for name in read if name in each.through or name in roles.carriers(each.protected)]
        aware.append(ModelAwareness(each.protected, not through, through, dropped, affects))
    if request.graph is not None:
        notes.append("with a model, the graph only serves to find proxies; no verdict rests on it")
    proxies = unawareness.proxies(
        graph, people, roles.protected, [name for name in read if name not in roles.coded], ()
    )
    return InputReview(roles.inputs, aware, proxies, add_to_given=[]), notes


def near_codes(review: InputReview, found: Sequence[Finding]) -> Iterator[str]:
    """A caveat for each `fair` that an input could make hollow."""
    for finding in (each for each in found if each.verdict == "fair" and len(each.protected) == 1):
        for proxy in review.proxies:
            name, held = proxy.protected, proxy.input
            if name in finding.protected and held in finding.given and proxy.association >= _GIVES_AWAY:
                yield f"`{held}` all but gives `{name}` away, and is held fixed; if it codes it, protect it."
