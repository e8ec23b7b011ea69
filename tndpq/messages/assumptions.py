"""What a verdict from the graph takes on trust."""

from typing import cast

from tndpq.kernel.judgments import CausalClaim, Counterfactual, FairnessClaim
from tndpq.kernel.step import Theorem
from tndpq.kernel.surgery import directed_path
from tndpq.kernel.theory import Theory
from tndpq.syntax import printer
from tndpq.text import listing

_MOST_CAUSES = 6


def assumption_text(verdict: FairnessClaim, theory: Theory) -> str:
    """Return what a `fair` from the graph takes on trust: "the only cause of hired is job"."""
    graph, about = theory.graph, theory.about(verdict)
    whole = "the causal graph lacks no edge"
    if graph is None or about not in graph.nodes:
        return whole
    if isinstance(verdict, CausalClaim):
        return _causal_assumption(verdict, theory)
    if not verdict.fair:
        return whole
    held = {name for name in verdict.given if not theory.source.hides(name)}
    held |= set(verdict.among.atomic.variables)
    # What a `let` reads is no assumption, so the question moves back to the causes of that.
    outputs, causes = [about], dict[str, None]()
    for node in outputs:
        for parent in graph.parents[node]:
            if parent not in theory.defined.get(node, ()) or parent in held:
                causes[parent] = None
            elif parent not in outputs:
                outputs.append(parent)
    hidden = any(graph.spouses[node] for node in outputs)
    names = [*map(printer.name, causes), *(["a hidden cause"] if hidden else [])]
    if len(names) > _MOST_CAUSES:
        named = f"the only causes of {printer.name(about)} are its {len(names):,} parents in the graph"
    elif len(names) > 1:
        named = f"the only causes of {printer.name(about)} are {listing(names)}"
    elif names:
        named = f"the only cause of {printer.name(about)} is {names[0]}"
    else:
        named = f"nothing in the graph is a cause of {printer.name(about)}"
    effects = {child for node in outputs for child in graph.children[node]} - {*outputs, *theory.defined}
    fixed = all(name in held or held.issuperset(theory.defined.get(name, [name])) for name in causes)
    # Unless its causes are all held fixed, the verdict also needs the paths to them to be closed.
    enough = fixed and not hidden and not effects
    return named if enough else f"{named}, and that the graph lacks no other edge"


def theorem_assumption(theorem: Theorem, theory: Theory) -> str:
    """Return that of a step. What a copy's `fair` assumes is about its original."""
    while (first := theorem.origin).rule == "transfer":
        theorem = first.premises[0]
    return f"that {assumption_text(cast(FairnessClaim, theorem.judgment), theory)}"


def _causal_assumption(verdict: CausalClaim, theory: Theory) -> str:
    """Return what a causal verdict takes on trust: "sex is no cause of hired, even indirectly"."""
    about, groups = theory.about(verdict), printer.listed(verdict.protected, 6)
    if verdict.fair and not directed_path(theory.bound_graph, verdict.protected, [about]):
        return f"no chain of causes leads from {groups} to {printer.name(about)}, as the graph says"
    if isinstance(verdict, Counterfactual):
        ends = printer.listed((*verdict.protected, about), 7)
        return f"the graph shows every common cause of {ends}"
    held = printer.listed(dict.fromkeys((*verdict.given, *verdict.among.variables)), 6)
    others = f"no common cause that {held} leaves open" if held else "no common cause"
    return f"{groups} and {printer.name(about)} have {others}, as the graph says"
