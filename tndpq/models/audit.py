"""`verify --model`: Definition 2.1 decided by asking the classifier itself."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

from tndpq.audit import unawareness
from tndpq.audit.notes import invisible
from tndpq.audit.request import Request
from tndpq.audit.results import AskedModel, InputReview, ModelAwareness, Proxy, SubsetFinding
from tndpq.audit.verify import Audit
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.models.answers import Answers, Model
from tndpq.models.changes import changes
from tndpq.models.findings import Judge
from tndpq.models.inputs import Roles, assign_roles
from tndpq.models.loading.load import load_model
from tndpq.models.queries import query
from tndpq.models.twins import Rows, Twins, in_memory, read_rows
from tndpq.progress import working
from tndpq.recipe import Recipe
from tndpq.tables import open_table, table_of_counts
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.notes import MergedSpellings
from tndpq.text import name_listing

_GIVES_AWAY = 0.95


@working("Auditing the model")
def audit_model(data: Any, given: Any, recipe: Recipe, request: Request) -> Audit:
    """`recipe` has no target, since the model supplies it."""
    _require_meaningful(recipe, request)
    model, data = load_model(given, request.trust), in_memory(data)
    source = open_table(data, replace(recipe, exact=True))
    roles = assign_roles(model, source, cast(Scanner, source.scanner).names, request)
    if recipe.ranges:
        source.use(())  # Holds the rows to their declared values.
    rows = read_rows(data, source, roles, model)
    twins, answers = _ask(model, rows, roles)
    if request.tolerance and answers.kind == "numbers":
        message = "--tolerance bounds probabilities, and this model returns other numbers"
        raise TndpqError("usage", message, "leave it out, or audit a function that returns the decision")
    judge = Judge(model, source, twins, answers, request)
    found = judge.findings()
    review, graph_notes = _inputs(judge, found, recipe.exact)
    asked = AskedModel(
        name=model.name,
        kind=model.kind,
        sha256=model.sha256,
        answers=answers.kind,
        noise=float(answers.noise),
        distinct_rows=len(twins.first_rows),
        combinations=answers.scores.shape[1],
        queries=twins.queries,
    )
    # What the table's reader merges, a model's audit keeps apart.
    reading = [str(note) for note in source.notes if not isinstance(note, MergedSpellings)]
    notes = [*reading, *roles.notes, *graph_notes, *_cautions(judge, found, review.proxies)]
    values = (str(value) for column in twins.columns.values() for value in column.names)
    notes += invisible([*request.variables, *roles.inputs, *values])
    request = replace(request, given=roles.held, inputs=roles.inputs or None)
    return Audit(request, judge.auditor, found, notes, review, asked, source, _remarks(judge))


def _remarks(judge: Judge) -> list[str]:
    def pinned(name: str, sha256: str | None) -> str:
        return f"{name}, sha256 {sha256}" if sha256 else name

    whose = "every distinct row" if judge.complete else "only the rows that the findings show"
    return [
        f"Model: {pinned(judge.model.name, judge.model.sha256)} ({judge.model.kind}).",
        f"Individuals: {pinned(judge.source.name, judge.source.sha256)}.",
        f"The counts hold {whose}, once for each combination of the protected values.",
        "Checking shows that the theorems follow from these answers, not that the model gave them.",
    ]


def _require_meaningful(recipe: Recipe, request: Request) -> None:
    if request.every_subset:
        message = "--every-subset does not go with --model, whose answers need all of its inputs"
        raise TndpqError("usage", message, "write its predictions to a column, and audit that")
    if recipe.probabilities:
        raise TndpqError("usage", "--probability does not go with --model, which gives its own", "drop it")
    if request.target in recipe.ranges:
        raise TndpqError("usage", "with --model, the target's values are the model's", "drop that --values")


def _ask(model: Model, rows: Rows, roles: Roles) -> tuple[Twins, Answers]:
    """A file does not say whether the model was fitted with the spaces around its cells.

    Its categories may tell. Failing that, the reading on which more answers change is believed, since
    to a model that ignores what it does not know, the wrong one looks fair.
    """
    written = {cell for column in rows.padded.values() for cell in column.unique() if isinstance(cell, str)}
    padded = any(cell != cell.strip() and cell in model.categories for cell in written)
    twins = Twins(rows, roles, padded)
    if not written or padded:
        return twins, query(model, twins)

    handed = list(filter(roles.reaches_model, roles.protected))

    def steady(reading: tuple[Twins, Answers]) -> int:
        return sum(not changes(*reading, [name], reading[1].noise).pairs for name in handed)

    def as_written() -> tuple[Twins, Answers] | None:
        try:
            other = Twins(rows, roles, True)
            return other, query(model, other)
        except TndpqError:
            return None

    try:
        trimmed = twins, query(model, twins)
    except TndpqError:
        if (other := as_written()) is None or steady(other) == len(handed):
            raise
        return other
    if steady(trimmed) and (other := as_written()) and steady(other) < steady(trimmed):
        return other
    return trimmed


def _inputs(judge: Judge, found: list[SubsetFinding], exact: bool) -> tuple[InputReview, list[str]]:
    """Unawareness and proxies, from the individuals themselves and not from their twins."""
    source, request, rows, roles = judge.source, judge.request, judge.twins.rows, judge.twins.roles
    variables = list(dict.fromkeys([*roles.protected, *roles.inputs]))
    cells: Counter[Any] = Counter()
    answered = (Value("answered"),)
    for *key, weight in zip(*(rows.values[name] for name in variables), rows.weights, strict=True):
        cells[(*key, *answered)] += cast(int, weight)
    exact = exact or any(weight.denominator > 1 for weight in rows.weights)
    recipe = Recipe(exact=exact, target=request.target, lets=source.recipe.lets)
    people = table_of_counts(source.name, [*variables, request.target], cells, recipe)
    read = [name for name in roles.inputs if name not in roles.dropped]
    graph, notes = unawareness.classifier_graph(request.graph, people, read, roles.protected)
    aware = []
    # The findings on each variable alone come first.
    for each, finding in zip(unawareness.unawareness(recipe, roles.protected, read), found, strict=False):
        shares = finding.individuals
        moved = finding.verdict == "unfair" or bool(shares and (shares.changed or shares.flipped))
        affects, dropped = None if finding.verdict == "undecided" else moved, each.protected in roles.dropped
        aware.append(ModelAwareness(each.protected, each.unaware, each.through, dropped, affects))
    if request.graph is not None:
        notes.append("with a model, the graph only serves to find proxies; no verdict rests on it")
    proxies = unawareness.proxies(graph, people, roles.protected, read, ())
    return InputReview(roles.inputs, aware, proxies, add_to_given=[]), notes


def _cautions(judge: Judge, found: list[SubsetFinding], proxies: list[Proxy]) -> Iterator[str]:
    twins, answers, model = judge.twins, judge.answers, judge.model
    if twins.rows.padded:
        how = "as it is written, with" if twins.padded else "without"
        yield f"the model is handed the text of {name_listing(twins.rows.padded)} {how} the spaces around it"
    for name, column in twins.columns.items():
        if len(set(column.merged)) < len(column.merged):
            yield f"in `{name}`, cells that differ only in spelling or type are kept apart, and numbered"
    if answers.kind == "labels":
        unused = ", so --tolerance has nothing to allow" if judge.request.tolerance else ""
        yield f"the model gives no probabilities: only its labels are compared{unused}"
    if judge.labels_count and judge.request.tolerance:
        yield "the model's labels do not follow from its probabilities, so --tolerance does not excuse a flip"
    fair = [each.protected[0] for each in found if each.verdict == "fair" and len(each.protected) == 1]
    for name in fair:
        cells = [cell for cell in twins.columns[name].distinct_cells() if isinstance(cell, str)]
        handed = name in twins.roles.inputs and name not in twins.roles.dropped
        if handed and cells and model.categories and model.categories.isdisjoint(cells):
            yield f"no value of `{name}` is a category that the model knows; is it coded as in training?"
    for proxy in proxies:
        name, held = proxy.protected, proxy.input
        if name in fair and held in twins.roles.held and proxy.association >= _GIVES_AWAY:
            yield f"`{held}` all but gives `{name}` away, and is held fixed; if it codes it, protect it"
