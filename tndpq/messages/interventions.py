"""What a causal verdict takes on trust."""

from tndpq.kernel.judgments import CausalClaim, Counterfactual
from tndpq.kernel.surgery import directed_path
from tndpq.kernel.theory import Theory
from tndpq.syntax import printer


def causal_assumption(verdict: CausalClaim, theory: Theory) -> str:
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
