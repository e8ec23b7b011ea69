"""How little a true `fair` may say: the ways in which its author could have narrowed the question."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.graph import reachable
from tndpq.kernel.judgments import (
    ByRatio,
    CausalClaim,
    Fairness,
    FairnessClaim,
    Intervened,
    Judgment,
    OnAverage,
    ValueFairness,
)
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.interventions import promised
from tndpq.kernel.surgery import directed_path
from tndpq.kernel.table.cutoffs import numeric, stray_text
from tndpq.kernel.table.source import Data
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING
from tndpq.messages.models import model_caveats
from tndpq.numerals import in_points, percent
from tndpq.syntax import printer
from tndpq.text import listing, value_order


def narrowings(verdict: Judgment, theory: Theory) -> Iterator[str]:
    """Each follows the word "fair": "only among job: pilot (2.0% of the rows)"."""
    if not isinstance(verdict, FairnessClaim):
        return
    about = theory.about(verdict)
    if verdict.on is not None:
        target = "" if theory.target is None else f", not on the target {printer.name(theory.target)}"
        yield f"on {printer.name(about)}{target}"
    if isinstance(verdict, Intervened):
        yield "only in the shares that setting it would give, while each person's result may still change"
    if verdict.among:
        tally = theory.source.tally(EVERYONE, verdict.among) if isinstance(theory.source, Data) else None
        share = f" ({percent(Fraction(tally.mean))} of the rows)" if tally else ""
        yield f"only among {printer.context(verdict.among)}{share}"
    if verdict.given:
        yield f"only between people alike in {printer.listed(verdict.given, 6)}"
    yield from blind_spots(verdict, theory)
    if isinstance(verdict, ByRatio):
        favourable = printer.value(verdict.favourable)
        yield f"only by the ratio {printer.number(verdict.ratio)}, and only in the rate of {favourable}"
    if isinstance(verdict, OnAverage):
        yield "only on average over the strata, so that one stratum's gap may be far wider"
    if isinstance(verdict, ValueFairness):
        yield f"with gaps of up to {printer.number(verdict.tolerance)} in {printer.name(about)} allowed"
    elif verdict.tolerance >= 1:
        yield "within 100 points, which any classifier is"
    elif verdict.tolerance:
        yield f"with gaps of up to {in_points(verdict.tolerance)} points allowed"


def blind_spots(verdict: FairnessClaim, theory: Theory) -> Iterator[str]:
    """Where a `fair` may be true only because of how it was asked. These stand beside it everywhere."""
    about, source = theory.about(verdict), theory.source
    for way, names in (("given", verdict.given), ("among", verdict.among.variables)):
        for name, other in product(names, (about, *verdict.protected)):
            if _read(name, theory) & _read(other, theory):
                shared = f"{printer.name(name)}, which shares a column with {printer.name(other)}"
                yield f"{way} {shared} and so may hide any gap"
    if isinstance(source, ModelSource):
        yield from model_caveats(verdict, source)
    if not isinstance(source, Data):
        return
    yield from _unseen_cutoffs(verdict, theory, source)
    if explains_away(verdict, theory):
        yield f"though the groups differ in {printer.name(about)}, which the graph puts down to other causes"
    if any(
        _read(name, theory) & _read(about, theory) for names in theory.selected.values() for name in names
    ):
        yield f"on rows that were picked by {printer.name(about)} itself, which may hide any gap"
    for name in verdict.protected:
        if gone := source.table.found(name) - {MISSING, *source.values(name)}:
            groups = listing([printer.value(each) for each in sorted(gone, key=value_order)], 6)
            yield f"with no row of {printer.name(name)} {groups} left to compare"
    if about != source.table.probability_variable and source.hides(about):
        empty = source.answer(EVERYONE, Context.of([about], [MISSING]))[0]
        yield f"with the empty cells of {printer.name(about)} ({percent(empty)} of the rows) as one value"


def explains_away(verdict: FairnessClaim, theory: Theory) -> bool:
    """Whether the rows show a gap, and this `fair` stands because the graph gives it no causal path."""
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


def _read(variable: str, theory: Theory) -> set[str]:
    """A variable, and all that it is worked out from."""
    return set(reachable(theory.defined, [variable]))
