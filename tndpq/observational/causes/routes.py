"""The confounders and mediators that a graph gives, and whether they fix the parts of a gap."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, field

from tndpq.graphs.paths import open_path
from tndpq.graphs.separators import back_doors
from tndpq.json_fields import HIDDEN
from tndpq.kernel.edges import reachable
from tndpq.kernel.graph import Graph
from tndpq.prose import prose
from tndpq.text import listing


@dataclass(frozen=True)
class Routes:
    """The paths from one protected variable to the target. `obstacle` says why it is not `identified`.

    `absent` names the parts for which the graph has no path. `unrecorded` mediators lie on a path that is all
    latent, so the direct part takes in their effect.
    """

    protected: str
    confounders: list[str]
    mediators: list[str]
    unrecorded: list[str]
    identified: bool
    obstacle: str | None
    absent: list[str] = field(metadata=HIDDEN)


def routes(graph: Graph, protected: str, target: str, selected: Set[str], copies: Set[str]) -> Routes:
    """Return the confounders and mediators between a protected variable and the target.

    `selected` are the nodes that stand for filters, and `copies` the `let`s of the protected variable.
    """
    own = {protected, *copies}
    effects = reachable(graph.children, [protected])
    causes = reachable(graph.parents, [target])
    between = [
        node for node in graph.nodes if node in effects and node in causes and node not in {*own, target}
    ]
    mediators = [node for node in between if node not in graph.latent]
    earlier = reachable(graph.parents, [target, protected]).keys() - {*effects, target}
    nearest = _nearest(graph, [target, *mediators])
    recorded = [node for node in graph.nodes if node in earlier and node not in graph.latent]
    back = back_doors(graph, own, {*selected, *copies})

    def hidden_cause(confounders: list[str]) -> str | None:
        searches = [(back, protected, end, set(confounders)) for end in (target, *mediators)]
        beside = back_doors(graph, set(mediators), selected)
        searches += [(beside, mediator, target, {*confounders, *own}) for mediator in mediators]
        for within, start, end, known in searches:
            if trail := open_path(within, start, end, known, selected):
                return prose("no recorded variable blocks the path ", trail.text())
        return None

    # The fewer the confounders, the more rows have a counterpart.
    choices = [[node for node in recorded if node in nearest], recorded]
    confounders = next((choice for choice in choices if not hidden_cause(choice)), choices[0])
    obstacle = hidden_cause(confounders)
    if filtered := [
        read for node in selected for read in graph.parents[node] if read in effects.keys() - own
    ]:
        obstacle = f"the rows were chosen by {listing(sorted(set(filtered)))}, which {protected} affects"
    if target in reachable(graph.parents, [protected]):
        obstacle = f"the graph makes {target} a cause of {protected}"
    paths = {
        "direct": not own.isdisjoint(_nearest(graph, [target])),
        "indirect": mediators,
        "spurious": any(open_path(back, protected, end, set(), selected) for end in (target, *mediators)),
    }
    unseen = {node: graph.children[node] if node in {*own, *graph.latent} else [] for node in graph.nodes}
    passed = reachable(unseen, [protected]).keys() & _nearest(graph, [target])
    unrecorded = [node for node in between if node in graph.latent and node in passed]
    absent = [part for part, present in paths.items() if not present]
    return Routes(protected, confounders, mediators, unrecorded, obstacle is None, obstacle, absent)


def _nearest(graph: Graph, nodes: Iterable[str]) -> set[str]:
    """Return the direct causes of these nodes, looking through latent ones."""
    parents = list(dict.fromkeys(parent for node in nodes for parent in graph.parents[node]))
    through = {node: graph.parents[node] if node in graph.latent else [] for node in graph.nodes}
    return set(reachable(through, parents))
