"""The blind spots of a `fair` about a table."""

from collections.abc import Iterator

from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.judgments import CausalClaim, Fairness, FairnessClaim, OnAverage
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.interventions import promised
from tndpq.kernel.surgery import directed_path
from tndpq.kernel.table.cutoffs import numeric, stray_text
from tndpq.kernel.table.source import Data
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING
from tndpq.numerals import percent
from tndpq.syntax import printer
from tndpq.text import listing, value_order


def table_blind_spots(
    verdict: FairnessClaim, theory: Theory, data: Data, picked_by_target: bool
) -> Iterator[str]:
    about = theory.about(verdict)
    yield from _unseen_cutoffs(verdict, theory, data)
    if explains_away(verdict, theory):
        yield f"though the groups differ in {printer.name(about)}, which the graph puts down to other causes"
    if picked_by_target:
        yield f"on rows that were picked by {printer.name(about)} itself, which may hide any gap"
    for name in verdict.protected:
        if groups := groups_left_out(data, name):
            yield f"with no row of {printer.name(name)} {groups} left to compare"
    if about != data.table.probability_variable and data.hides(about):
        empty = data.answer(EVERYONE, Context.of([about], [MISSING]))[0]
        yield f"with the empty cells of {printer.name(about)} ({percent(empty)} of the rows) as one value"


def groups_left_out(data: Data, variable: str) -> str:
    """Return a list, in words, of the values that the source has and the rows used do not."""
    if not data.table.has(variable):
        return ""
    gone = data.table.found(variable) - {MISSING, *data.values(variable)}
    return listing([printer.value(value) for value in sorted(gone, key=value_order)], 6) if gone else ""


def explains_away(verdict: FairnessClaim, theory: Theory) -> bool:
    """Return whether the rows show a gap, and this `fair` stands as the graph gives it no causal path."""
    if not (isinstance(verdict, CausalClaim) and isinstance(theory.source, Data) and theory.graph):
        return False
    scope = theory.scope(verdict)
    try:
        graph = theory.bound_graph
        if not graph.nodes >= {*verdict.variables, *scope.about}:
            return False
        if directed_path(graph, scope.groups, scope.about) or promised(theory, scope):
            return False
        return rejects(theory.source.dependence(scope, theory.alpha), theory.alpha)
    except Refusal:  # A hole may name what the table cannot be asked.
        return False


def _unseen_cutoffs(verdict: FairnessClaim, theory: Theory, data: Data) -> Iterator[str]:
    """A mean, or each value's share alone, can be alike where a cutoff parts the groups."""
    about = theory.about(verdict)
    by_value = isinstance(verdict, Fairness) or (isinstance(verdict, OnAverage) and not verdict.cutoffs)
    if about == data.table.probability_variable:
        yield "in mean probabilities, which a cutoff may still part"
    elif by_value and data.table.has(about) and (text := stray_text(data.table, about)):
        if verdict.tolerance or data.sampled:
            yield f"in each value of {printer.name(about)} alone, as {printer.value(text)} is no number"
    elif by_value and data.table.has(about) and numeric(data.table, about):
        name = printer.name(about)
        if verdict.tolerance:
            yield f"in each value of {name} alone, while a cutoff may part the groups by more"
        elif data.sampled and about not in data.ordered:
            yield f"with {name} not declared `ordered`, so that no shift in it could refute this"
