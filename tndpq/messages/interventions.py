"""Why setting a variable is not what a step says, and what a causal verdict takes on trust."""

from collections.abc import Sequence

from tndpq.graphs.paths import Trail
from tndpq.kernel import reasons as no
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import CausalClaim, Counterfactual
from tndpq.kernel.surgery import directed_path
from tndpq.kernel.theory import Theory
from tndpq.messages.paths import MOST_NOTES, open_trail, why_open
from tndpq.syntax import printer

_FAULTS = {
    "weakening": (
        "`{}` may tell us more about `{}`",
        "give a single known value to a variable on the path that is no collider",
    ),
    "exchange": (
        "to see `{}` may tell us more about `{}` than to set it",
        "close this back door with a single known value for a variable on it, or write `by auto`",
    ),
    "action": (
        "setting `{}` may change the chances of `{}`",
        "use `exchange`, where no back door is open, or write `by auto`",
    ),
}


def trail_under_do(refusal: no.OpenUnderDo) -> Trail:
    """The open path, from the variable that moves."""
    trail = open_trail(refusal.graph, refusal.open)
    return trail if refusal.move == "weakening" else Trail(trail.nodes[1:], trail.arrows[1:])


def open_under_do(refusal: no.OpenUnderDo) -> tuple[str, str, list[str], str]:
    """The variable to blame, the message, notes on the path, and advice."""
    trail, (fault, advice) = trail_under_do(refusal), _FAULTS[refusal.move]
    # A weight that has nothing to do with the graph would only clutter the list.
    known = {*refusal.open.atomic, *refusal.open.compound}.difference(refusal.moved)
    parents, latent = refusal.graph.parents, refusal.graph.latent
    known -= {node for node in known & latent if latent.issuperset(parents[node])}
    notes = [f"the path {trail.text(printer.name)} is open given {printer.nodes(known)}"]
    if refusal.move == "action" and trail.arrows[0] != "->":
        notes.append(f"a descendant of `{trail.nodes[0]}` is known, which opens it")
    notes += why_open(trail, refusal.open.compound)
    return trail.nodes[0], fault.format(trail.nodes[0], trail.nodes[-1]), notes[:MOST_NOTES], advice


def shared_causes(path: Sequence[str], theory: Theory) -> list[str]:
    """Why a path has an edge that neither the graph nor a definition drew."""
    declared, whole = theory.graph or Graph(), theory.bound_graph
    read = {name for reads in theory.defined.values() for name in reads}.difference(theory.defined)
    for column in sorted(read.intersection(path), key=lambda name: (name in declared.nodes, name)):
        gained = {*whole.parents[column], *whole.spouses[column]}
        gained -= {*declared.parents.get(column, ()), *declared.spouses.get(column, ())}
        if not gained.isdisjoint(path):
            return [
                f"a `let` or `probability` line reads `{column}`, which may so share that variable's causes; "
                f"to say otherwise, draw `{column}` with its own"
            ]
    return []


def causal_assumption(verdict: CausalClaim, theory: Theory) -> str:
    """What a causal verdict takes on trust: "that sex is no cause of hired, directly or through others"."""
    about, groups = theory.about(verdict), printer.listed(verdict.protected, 6)
    if verdict.fair and not directed_path(theory.bound_graph, verdict.protected, [about]):
        return f"that no chain of causes leads from {groups} to {printer.name(about)}, as the graph says"
    if isinstance(verdict, Counterfactual):
        ends = printer.listed((*verdict.protected, about), 7)
        return f"that the graph shows every common cause of {ends}"
    held = printer.listed(dict.fromkeys((*verdict.given, *verdict.among.variables)), 6)
    others = f"no common cause that {held} leaves open" if held else "no common cause"
    return f"that {groups} and {printer.name(about)} have {others}, as the graph says"
