"""What follows from knowing the classifier's inputs: its graph, unawareness, and proxies."""

from collections.abc import Collection, Sequence
from math import sqrt

import numpy as np

from tndpq.auditing.phrases import with_flags
from tndpq.auditing.results import Awareness, InputReview, Proxy
from tndpq.checker.graph_sources import with_lets
from tndpq.errors import TndpqError
from tndpq.graphs.paths import Trail, open_path
from tndpq.graphs.separators import smallest_separators
from tndpq.kernel.edges import reachable
from tndpq.kernel.graph import Graph
from tndpq.kernel.values import MISSING
from tndpq.syntax import printer
from tndpq.table_spec import TableSpec, share_a_column, source_columns
from tndpq.tables import CountedTable, Counts
from tndpq.tables.counts.columns import Column
from tndpq.text import suggest, unused

_BANDS, _UNBANDED, _MOST_CODES = 10, 20, 100_000


def classifier_graph(
    world: Graph | None, table: CountedTable, inputs: Sequence[str], others: Sequence[str]
) -> tuple[Graph, list[str]]:
    """Return the target as a new node whose parents are the inputs, and notes on what that changed.

    With no graph of the `world`, the inputs and `others` share a hidden cause, so nothing is assumed of them.
    """
    spec, notes = table.spec, list[str]()
    target = str(spec.target)
    lets = [let for let in spec.lets if let.name != target]
    if world is None:
        hidden = unused("hidden", table.has)
        named = (*others, *inputs)
        columns = dict.fromkeys(column for name in named for column in source_columns(spec, name))
        world = Graph(((hidden, column) for column in columns if column != target), latent=[hidden])
        lets = [let for let in lets if target not in source_columns(spec, let.name)]
    nodes, effects = world.nodes, world.children.get(target, [])
    if target in nodes:
        # The graph's own node may be the true outcome. It stays, hidden, so that no path is lost.
        old = unused(f"true_{target}", lambda name: table.has(name) or name in nodes)
        kept = (
            "the graph's `{target}` is kept as the latent `{old}`; the target is a new node fed by {--inputs}"
        )
        notes.append(with_flags(kept, target=target, old=old))
        world = world.renamed({target: old})
        world = Graph(world.edges, world.confounded, world.nodes, world.latent | {old})
    world = with_lets(world, lets)
    for name in inputs:
        if name not in world.nodes:
            advice = f"add it with its edges; {suggest(name, world.nodes, 'nodes')}"
            raise TndpqError("wrong-graph", f"the input `{name}` is not a node of the graph", advice)
    ancestors = reachable(world.parents, inputs)
    edges = [(name, target) for name in inputs]
    edges += [(target, node) for node in effects if node not in ancestors]
    return Graph([*world.edges, *edges], world.confounded, [*world.nodes, target], world.latent), notes


def unawareness(spec: TableSpec, protected: Sequence[str], inputs: Sequence[str]) -> list[Awareness]:
    """Return whether any input is derived from each protected variable's column (Definition 2.2)."""
    awareness = []
    for name in protected:
        through = [column for column in inputs if share_a_column(spec, name, column)]
        awareness.append(Awareness(name, unaware=not through, through=through))
    return awareness


def proxies(
    graph: Graph,
    table: CountedTable,
    protected: Sequence[str],
    inputs: Sequence[str],
    given: Sequence[str],
    selected: Collection[str] = (),
) -> list[Proxy]:
    """Return the inputs by which a protected variable can reach the target, the strongest first."""
    target, candidates = str(table.spec.target), []
    atomic, compound = blocking(table, given, selected)
    for name in protected:
        for column in inputs:
            if column in protected or not {name, column} <= graph.nodes:
                continue
            # With this input as its only parent, every path into the target runs through it.
            edges = [edge for edge in graph.edges if target not in edge or edge == (column, target)]
            alone = Graph(edges, graph.confounded, graph.nodes, graph.latent)
            still_open = open_path(alone, name, target, atomic, compound)
            trail: Trail | None = still_open or open_path(alone, name, target, set(), set())
            if trail:
                path, strength = trail.text(printer.name), association(table, name, column)
                candidates.append(Proxy(name, column, path, open=bool(still_open), association=strength))
    return sorted(candidates, key=lambda proxy: (protected.index(proxy.protected), -proxy.association))


def blocking(
    table: CountedTable, given: Sequence[str], selected: Collection[str] = ()
) -> tuple[set[str], set[str]]:
    """Return the known nodes that block a path, and those that do not: with empty cells, or `selected`."""
    compound = {name for name in given if (MISSING,) in table.count([name])}
    return set(given) - compound, compound.union(selected)


def closing(
    graph: Graph,
    table: CountedTable,
    protected: Sequence[str],
    given: Sequence[str],
    selected: Collection[str],
) -> list[str] | None:
    """Return the fewest variables to add to --given that block every path, if any would."""
    if not graph.nodes >= {*protected, *given}:
        return None
    atomic, compound = blocking(table, given, selected)
    allowed = graph.nodes - compound - graph.latent
    ends = set(protected), {str(table.spec.target)}
    while True:
        separators = smallest_separators(graph, *ends, atomic, compound, allowed=allowed, limit=1)
        if not separators.sets:
            return None
        if not (gappy := blocking(table, separators.sets[0])[1]):
            return list(separators.sets[0])
        allowed -= gappy


def association(table: CountedTable, first: str, second: str) -> float:
    """Return Cramér's V, with Bergsma's correction: 0 for none, 1 where one gives the other away.

    Many numbers are read in tenths. If those of `second` repeat they may be codes, which tenths would blur,
    so they are also read one by one, and the stronger reading counts.
    """
    counts, values = table.count([first, second]), len(table.count([second]))
    if len(table.count([first])) > _UNBANDED:
        counts = _banded(counts, first, _BANDS)
    banded = _cramers_v(
        _banded(counts, second, _BANDS) if values > _UNBANDED else counts, not table.spec.exact
    )
    if not _UNBANDED < values <= min(_MOST_CODES, table.rows.used / 2):
        return banded
    if table.spec.weight and len(table.count([first, second])) < 1.25 * values:
        return banded  # A weight may make one person look like many.
    return max(banded, _cramers_v(counts, True, errors=2))


def _cramers_v(counts: Counts, corrected: bool, errors: int = 0) -> float:
    """Return V for two variables. If it is `corrected`, so many standard `errors` are taken off besides."""
    rows, columns = (dict(counts.over([name]).items()) for name in counts.variables)
    n = float(counts.weights.total())
    phi = sum(float(count) ** 2 / float(rows[a,] * columns[b,]) for (a, b), count in counts.items()) - 1
    free = [len(rows) - 1.0, len(columns) - 1.0]
    if corrected and n > 1:
        chance = free[0] * free[1]
        phi -= (chance + errors * sqrt(2 * chance)) / (n - 1)
        free = [degrees - degrees * degrees / (n - 1) for degrees in free]
    return round(sqrt(phi / min(free)), 6) if min(free) > 0 and phi > 0 else 0.0


def review(
    graph: Graph,
    table: CountedTable,
    protected: Sequence[str],
    inputs: Sequence[str],
    given: Sequence[str],
    selected: Collection[str],
) -> InputReview:
    try:
        table.use([*protected, *inputs])  # One pass, if the cells fit; else one for each pair.
    except TndpqError as problem:
        if problem.code != "limit":
            raise
    aware = unawareness(table.spec, protected, inputs)
    unread = [awareness.protected for awareness in aware if awareness.unaware]
    candidates = proxies(graph, table, protected, inputs, given, selected)
    return InputReview(
        inputs, aware, candidates, closing(graph, table, unread, given, selected) if unread else None
    )


def _banded(counts: Counts, variable: str, parts: int) -> Counts:
    """Return the counts with each number of a variable lowered to the nearest of so many quantiles."""
    column = counts.column(variable)
    (known,) = np.nonzero(~np.isnan(column.floats()))
    some, places = column.take(known).by_number()
    weights = counts.weights.take(known).by(places, len(some)).numerators.astype(object)
    bands = ((weights.cumsum() - weights) * parts // weights.sum()).astype(np.intp)
    entries = column.entries.copy()
    entries[known] = entries[known[some]][bands.searchsorted(bands)][places]
    lowered = Column(column.dictionary, entries).compact()
    return Counts(
        counts.variables, (lowered if own is column else own for own in counts.columns), counts.weights
    )
