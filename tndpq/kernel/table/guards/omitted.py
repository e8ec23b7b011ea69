"""The reservations of a `fair` that rows outside its comparison could undo, or do."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction

from tndpq.kernel import reservations as doubt
from tndpq.kernel.evidence import Gap, Scope
from tndpq.kernel.judgments import (
    AtCutoffs,
    ByRatio,
    Change,
    Copy,
    Fairness,
    FairnessClaim,
    Judgment,
    OnAverage,
)
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.rules import derive
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.table.bounds import surest
from tndpq.kernel.table.source import FAR, Data
from tndpq.kernel.theory import Theory

_DENIALS: dict[type, str] = {AtCutoffs: "cutoffs", OnAverage: "mean", ByRatio: "ratio", Change: "widening"}
CLEAR_GAP = Fraction(1, 20)
"""Without a tolerance, a narrower gap may come from a few people with many rows."""


def _applied(rule: str, claim: Judgment, theorem: Theorem | None, theory: Theory) -> Step | None:
    step = Step("", claim, theorem.premises if theorem else ())
    try:
        derive(rule, step, theory)
    except Refusal:
        return None
    return step


def incomplete_rows(theorem: Theorem, scope: Scope, theory: Theory, data: Data) -> Iterator[Reservation]:
    """Its proof is tried again, as if the rows that `where` or `among` cannot place had no target."""
    _, _, empty, merged = data.table.unsettled(())
    lacking = theory.incomplete.left_out(scope).variables
    if (empty or merged or lacking) and not _survives(theorem, replace(theory, source=theory.incomplete)):
        behind = (column for name in lacking for column in _columns(name, theory))
        yield doubt.IncompleteRows(tuple(dict.fromkeys((*empty, *behind))), merged)


def _columns(variable: str, theory: Theory) -> Iterator[str]:
    """The columns behind a variable that have empty cells."""
    if variable in theory.defined:
        yield from (column for name in theory.defined[variable] for column in _columns(name, theory))
    elif theory.source.lacks(variable) or theory.source.hides(variable):
        yield variable


def _survives(theorem: Theorem, theory: Theory) -> bool:
    said = theorem.judgment
    step = _applied(theorem.rule, said, theorem, theory)
    if step is None and theorem.basis.every_cell and isinstance(said, Fairness):
        step = _applied("margin", said, theorem, theory)  # Its bounds are tighter.
    if step is None or (step.rests("untested") and not theorem.rests("untested")):
        return False
    premises = (each for each in theorem.premises if isinstance(each.judgment, FairnessClaim | Copy))
    return all(_survives(premise, theory) for premise in premises)


def undrawn_rows(theorem: Theorem, scope: Scope, theory: Theory, data: Data) -> Iterator[Reservation]:
    """`unit` weighs people, and the decisions themselves may show what one row of each person does not."""
    said, every = theorem.judgment, theory.undrawn
    if every is None or not isinstance(said, Fairness | AtCutoffs | OnAverage | ByRatio | Change):
        return
    drawn, strata = data.strata(scope), every.strata(scope)
    if _shows_gap(said, scope, replace(theory, source=every, family=FAR, looks=1), every):
        yield doubt.GapOverAllRows(widest.size if (widest := widest_gap(every, scope)) else Fraction(0))
    elif not (theorem.assumed or theorem.hole or isinstance(said, OnAverage)):  # These may skip a stratum.
        for key in sorted(strata.keys):
            if key not in drawn.keys or strata.groups(key) - drawn.groups(key):
                lost = min(strata.groups(key) - (drawn.groups(key) if key in drawn.keys else set()))
                yield doubt.UndrawnCell(scope.cell(key, lost))
                return


def _shows_gap(said: FairnessClaim | Change, scope: Scope, theory: Theory, data: Data) -> bool:
    """Whether the claim's opposite shows far beyond chance, if each row is taken for another person."""
    tolerance = said.tolerance if isinstance(said, ByRatio) else said.tolerance or CLEAR_GAP
    if isinstance(said, Change):
        return bool(_applied("widening", replace(said, worse=True, tolerance=tolerance), None, theory))
    if isinstance(said, AtCutoffs | OnAverage | ByRatio):
        if _applied(_DENIALS[type(said)], replace(said, fair=False, tolerance=tolerance), None, theory):
            return True
        if not isinstance(said, AtCutoffs):
            return False
    return any(surest(view, values, theory.level)[0] > tolerance for view, values in data.views(scope))


def widest_gap(data: Data, scope: Scope) -> Gap | None:
    """Between two known groups' own shares, in any stratum."""
    views = ((replace(view, exact=True), values) for view, values in data.views(scope))
    gaps = (surest(view, values, Fraction(1))[1] for view, values in views)
    return max(filter(None, gaps), key=lambda gap: gap.size, default=None)
