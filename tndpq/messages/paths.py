"""The open path behind a refusal, why it is open, and what would close it."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from tndpq.graphs.paths import Trail, open_path
from tndpq.kernel.graph import Graph
from tndpq.kernel.rules.interventions import OpenUnderDo
from tndpq.kernel.rules.structural import Connected
from tndpq.kernel.theory import Theory
from tndpq.prose import Prose, filled, prose
from tndpq.syntax import printer
from tndpq.text import name_listing, shortened

LONGEST = 600
"""The characters of one fact in a message."""
ADVISED_NODES = 3_000
"""No advice is sought in a larger graph."""
_MOST_NOTES = 4
_FAULTS = {
    "weakening": (
        "`{variable}` may tell us more about `{other}`",
        "give a single known value to a variable on the path that is no collider",
    ),
    "exchange": (
        "to see `{variable}` may tell us more about `{other}` than to set it",
        "close this back door with a single known value for a variable on it, or write `by auto`",
    ),
    "action": (
        "setting `{variable}` may change the chances of `{other}`",
        "use `exchange`, where no back door is open, or write `by auto`",
    ),
}


class OpenPath(NamedTuple):
    """`fault` is the message, and `variable` the one to blame."""

    variable: str
    fault: str
    notes: list[str]
    advice: str


def connecting(refusal: Connected, theory: Theory, flags: bool) -> OpenPath:
    """Return the path that breaks Condition 2. With `flags`, the advice is for a command, not a proof."""
    graph, compound = theory.bound_graph, (*refusal.compound, *theory.selected)
    refusal = Connected(refusal.added, refusal.right, refusal.atomic, compound)
    trail = _open_trail(graph, refusal)
    known = shortened(printer.nodes({*refusal.atomic, *compound}), LONGEST)
    path = Prose(shortened(text := trail.text(printer.name), LONGEST), text.lay)
    notes: list[str] = [prose("the path ", path, f" is open given {known}")]
    notes = [*notes, *_why_open(trail, compound)][:_MOST_NOTES] + shared_causes(trail.nodes, theory)
    fault = filled(_FAULTS["weakening"][0], variable=trail.nodes[0], other=trail.nodes[-1])
    return OpenPath(trail.nodes[0], fault, notes, _blocking(graph, refusal, flags))


def trail_under_do(refusal: OpenUnderDo) -> Trail:
    """Return the path that forbids a move, from the variable that moves and not from its switch."""
    trail = _open_trail(refusal.graph, refusal.open)
    return trail if refusal.move == "weakening" else Trail(trail.nodes[1:], trail.arrows[1:])


def open_under_do(refusal: OpenUnderDo, theory: Theory) -> OpenPath:
    trail, (fault, advice) = trail_under_do(refusal), _FAULTS[refusal.move]
    # A weight that has nothing to do with the graph would only clutter the list.
    known = {*refusal.open.atomic, *refusal.open.compound}.difference(refusal.moved)
    parents, latent, start = refusal.graph.parents, refusal.graph.latent, trail.nodes[0]
    known -= {node for node in known & latent if latent.issuperset(parents[node])}
    notes: list[str] = [
        prose("the path ", trail.text(printer.name), f" is open given {printer.nodes(known)}")
    ]
    if refusal.move == "action" and trail.arrows[0] != "->":
        notes.append(filled("a descendant of `{node}` is known, which opens it", node=start))
    notes += _why_open(trail, refusal.open.compound)
    notes = notes[:_MOST_NOTES] + shared_causes(trail.nodes, theory)
    return OpenPath(start, filled(fault, variable=start, other=trail.nodes[-1]), notes, filled(advice))


def shared_causes(path: Sequence[str], theory: Theory) -> list[str]:
    """Return a note if the path has an edge that neither the graph nor a definition drew."""
    declared, whole = theory.graph or Graph(), theory.bound_graph
    read = {name for reads in theory.defined.values() for name in reads}.difference(theory.defined)
    for column in sorted(read.intersection(path), key=lambda name: (name in declared.nodes, name)):
        gained = {*whole.parents[column], *whole.spouses[column]}
        gained -= {*declared.parents.get(column, ()), *declared.spouses.get(column, ())}
        if not gained.isdisjoint(path):
            note = (
                "a `let` or `probability` line reads `{column}`, which may so share that variable's causes; "
                "to say otherwise, draw `{column}` with its own"
            )
            return [filled(note, column=column)]
    return []


def _open_trail(graph: Graph, refusal: Connected) -> Trail:
    known = set(refusal.atomic), set(refusal.compound)
    trails = (open_path(graph, one, other, *known) for one in refusal.added for other in refusal.right)
    return next(trail for trail in trails if trail)


def _why_open(trail: Trail, compound: Container[str]) -> list[str]:
    opened = "the collider `{node}` is open, since it or a descendant is known"
    passed = "`{node}` blocks nothing, since its value is compound or may be `missing`"
    inner = ((node, collider) for node, collider in trail.inner() if collider or node in compound)
    return [filled(opened if collider else passed, node=node) for node, collider in inner]


def _blocking(graph: Graph, refusal: Connected, flags: bool) -> str:
    from tndpq.graphs.separators import smallest_separators

    if len(graph.nodes) > ADVISED_NODES:
        return filled("`tndpq graph separators` looks for variables that would block it")
    known = set(refusal.atomic), set(refusal.compound)
    separators = smallest_separators(graph, set(refusal.added), set(refusal.right), *known, limit=1).sets
    if not separators:
        return "no more observed variables would block every path"
    give = Prose("adding to --given", "adding to the variables held equal")
    how = give if flags else "a single known value for"
    return prose(how, " ", name_listing(separators[0]), " would block every path")
