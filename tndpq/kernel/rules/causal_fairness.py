"""Verdicts on what would happen if a protected variable were set: `fair do`, and `counterfactually fair`."""

from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import prod

from tndpq.kernel import reasons as no
from tndpq.kernel.context import EVERYONE, Context, Names
from tndpq.kernel.edges import reachable
from tndpq.kernel.evidence import FAR, Evidence, Scope, Scrutiny
from tndpq.kernel.judgments import CausalClaim, Counterfactual, Fairness, Intervened, Judgment, recast
from tndpq.kernel.refusal import FILL_CELLS, FIX_GRAPH, Refusal, require
from tndpq.kernel.rules.fair_conditions import (
    AgainstHypothesis,
    may_differ,
    require_assumable,
    require_unrefuted_in_parts,
)
from tndpq.kernel.rules.fairness import pay_for_picking
from tndpq.kernel.rules.interventions import (
    given_parents,
    obstacle,
    promised,
    require_same_selection,
    require_settable,
)
from tndpq.kernel.rules.positivity import require_possible
from tndpq.kernel.rules.structural import require_nodes
from tndpq.kernel.step import Basis, Step
from tndpq.kernel.surgery import directed_path
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import MISSING


class CarriesEffect(Refusal, code="condition-2", at="variable"):
    message = "the graph lets `{variable}` affect the target"
    note = "the path {path} is directed"
    help = "`exchange` shows what setting it does to the shares; no table shows that it moves nobody"
    variable: str
    path: Names


class Descends(Refusal, code="condition-2", at="variable"):
    message = "`{variable}` descends from a variable that is set, so it cannot single out the people compared"
    note = "the path {path} is directed"
    help = "give, and select by, only what the protected variables do not cause"
    variable: str
    path: Names


class BlanksMayMakeGap(Refusal, code="no-evidence"):
    message = "the empty cells of {variables} could account for the gap"
    help = FILL_CELLS
    variables: Names


class BlanksMayHideGap(Refusal, code="no-evidence"):
    message = "the empty cells of {variables} could hide a wider gap"
    help = FILL_CELLS
    variables: Names


class AgainstGraph(Refusal, code="refuted"):
    message = "the graph leaves no way for `{verdict}` to hold"
    help = FIX_GRAPH
    verdict: Judgment


def require_meaningful(step: Step, theory: Theory, verdict: CausalClaim) -> None:
    """Refuse unless the variables can be set, and what singles out the people compared is fixed before."""
    protected, known = verdict.protected, (*verdict.given, *verdict.among.variables)
    about = theory.about(verdict)
    require_nodes(step, theory, (*protected, *known, about))
    require_settable(theory, protected, (about, *known))
    if isinstance(verdict, Intervened):
        require_same_selection(theory, protected, (about,), *theory.known(theory.scope(verdict)))
        # A selection that reads only the groups and the strata drops whole cells, and biases none.
        cells = {*protected, *theory.known(theory.scope(verdict))[0]}
        selections = [name for name, reads in theory.selected.items() if not _fixed_by(theory, reads, cells)]
        path = directed_path(theory.bound_graph, protected, (*known, *selections))
        require(not path, Descends(path[-1] if path else "", path))


def _fixed_by(theory: Theory, variables: tuple[str, ...], known: set[str]) -> bool:
    links = {name: reads for name, reads in theory.defined.items() if name not in known}
    return all(name in known or name in links for name in reachable(links, variables))


def require_closed_doors(theory: Theory, scope: Scope) -> None:
    if refusal := obstacle(theory, "exchange", scope.groups, scope.about, (), *theory.known(scope)):
        raise refusal


def _claim(step: Step) -> Intervened | Counterfactual:
    if isinstance(step.claim, Intervened):
        return step.claim
    claim = step.claim_of(Counterfactual)
    return Counterfactual(claim.fair, claim.protected, on=claim.on)


def exchange(step: Step, theory: Theory) -> Intervened:
    """From fair or unfair A given W conclude the same with `do`, if W closes every back door from A.

    Nothing in W or `among` may descend from A, nor may a `where`, unless it reads only A and W. A variable
    that is ever `missing` closes no door. For `fair`, every combination of A must occur in every stratum,
    unless the graph itself gives the independence. Either verdict must hold however the empty cells of A,
    W, `among` and the target are filled.
    """
    (premise,) = step.premises_of(Fairness, 1)
    verdict = recast(premise, Intervened)
    scope, source = theory.scope(verdict), theory.source
    require_meaningful(step, theory, verdict)
    require_closed_doors(theory, scope)
    independent = theory.separated(scope.groups, scope.about, *theory.known(scope))
    if verdict.fair and source.tabular:
        source.require_groups(scope)
    if verdict.fair and not independent:
        _require_overlap(step, theory, scope)
        _require_within_despite_blanks(theory, scope, verdict.tolerance)
    if not verdict.fair:
        require(not independent, AgainstGraph(premise))
        basis = step.premises[0].origin.basis
        require_gap_despite_blanks(theory, scope, verdict.tolerance, basis.in_order)
        for context in () if source.tabular else basis.witnesses:
            if source.occurs(context):
                require_possible(step, theory, context)
            else:  # A classifier answers for inputs that nobody has.
                step.rest_on("possible", context)
    # `by auto` may keep the premise out of the file, and its reservations with it.
    step.basis = Basis(reservations=step.premises[0].reservations)
    step.evidence = step.premises[0].evidence
    return verdict


def _require_overlap(step: Step, theory: Theory, scope: Scope) -> None:
    """Refuse a stratum that lacks a group: what is observed says nothing of setting A to it there."""
    if (source := theory.rows) is None:
        listed = step.premises[0].origin.basis.every_cell
        step.rest_on("positivity" if listed else "possible", scope)
        return
    strata = source.strata(scope)
    known = [[value for value in source.possible(name) if value != MISSING] for name in scope.groups]
    for key in strata.keys:
        for group in product(*known):
            if group not in strata.groups(key):
                from tndpq.kernel.table.reasons import AbsentGroup

                raise AbsentGroup(scope.stratum(key), Context.of(scope.groups, group))


def _require_within_despite_blanks(theory: Theory, scope: Scope, tolerance: Fraction) -> None:
    """Refuse a `fair` that blanks could undo. Its premise took `missing` for a value, but in the target."""
    data, names = theory.rows, scope.variables
    if theory.lines:
        require(not (gappy := theory.lines.blank_variables(names)), BlanksMayHideGap(gappy))
    if data and (
        any(data.tells(name) and data.hides(name) for name in names) or data.table.unsettled(()).dropped
    ):
        from tndpq.kernel.table.blanks import blank_variables, keeps_within

        within = keeps_within(data, scope, tolerance, theory.level, theory.alpha)
        require(within, BlanksMayHideGap(blank_variables(data, scope)))


def require_gap_despite_blanks(theory: Theory, scope: Scope, tolerance: Fraction, in_order: bool) -> None:
    """Refuse a gap that blanks could make: nothing can be set to `missing`, and anyone may lack a value."""
    if theory.lines:
        require(not (gappy := theory.lines.blank_variables(scope.variables)), BlanksMayMakeGap(gappy))
    if data := theory.rows:
        from tndpq.kernel.table.blanks import blank_variables, keeps_gap

        data.require_even_blanks(scope, theory.alpha)
        if gappy := blank_variables(data, scope):
            require(keeps_gap(data, scope, tolerance, theory.level, in_order), BlanksMayMakeGap(gappy))


def action(step: Step, theory: Theory) -> Intervened | Counterfactual:
    """counterfactually fair A, or fair do A given W, if no directed path leads from A to the target.

    The classifier refutes it if the target depends on a member of A given that member's parents, where the
    graph forbids that, and else given the ancestors of both; or far beyond chance given the target's own
    parents too. It must also meet the conditions of `separation` on blanks and spellings, and a table must
    hold two known groups.
    """
    step.takes(0)
    claim = _claim(step)
    require(claim.fair, no.OtherVerdict("fair"))
    require_meaningful(step, theory, claim)
    path = directed_path(theory.bound_graph, claim.protected, [theory.about(claim)])
    require(not path, CarriesEffect(path[0] if path else "", path))
    if theory.source.tabular:
        theory.source.require_groups(theory.scope(claim))
    _hold_to_classifier(step, theory, claim)
    return claim


def _hold_to_classifier(step: Step, theory: Theory, claim: CausalClaim) -> None:
    """Refuse a `fair` that the classifier refutes. Its evidence is that of the member tested least."""
    own = theory.scope(claim)
    members = [given_parents(theory, (name,), own.about) for name in claim.protected]
    evidence: dict[Scope, Evidence] = {}
    for scope in dict.fromkeys((*members, given_parents(theory, claim.protected, own.about), own)):
        if promised(theory, scope):
            # Only a member's own test says how far the claim was tested.
            apart = step if scope in members else replace(step, rests_on=[])
            require_assumable(apart, theory, scope)
            evidence[scope] = apart.evidence
    # Effects in opposite directions cancel out, and show only beside the target's own causes.
    causes = given_parents(theory, own.about, claim.protected).given
    beside = Scope(
        claim.protected, own.about, tuple(sorted({*causes, *members[0].given} - {*claim.protected}))
    )
    if promised(theory, beside):
        theory.population.refute_independence(beside, True, theory.alpha / FAR)
    for scope in (given_ancestors(theory, member) for member in members if member not in evidence):
        if scope not in evidence and promised(theory, scope):
            require_unrefuted_in_parts(replace(step, rests_on=[]), theory, scope)
    if not evidence.keys() >= set(members):
        if data := theory.rows:
            data.require_even_blanks(own, theory.alpha)
        step.rest_on("untested")
        nothing = (Fraction(0), Fraction(1)) if theory.source.tabular else ()
        step.evidence = Evidence(scrutiny=Scrutiny(True, *nothing))
        return
    step.evidence = max((evidence[scope] for scope in members), key=_weakness)


def given_ancestors(theory: Theory, scope: Scope) -> Scope:
    """Return the scope given both sides' ancestors, which part them if any recorded variables do."""
    graph, source, ends = theory.bound_graph, theory.source, (*scope.groups, *scope.about)
    earlier = reachable(graph.parents, (*ends, *theory.selected)).keys() - {*ends, *graph.latent}
    given = (name for name in earlier if source.tells(name) and not source.hides(name))
    return Scope(scope.groups, scope.about, tuple(sorted(given)))


def _weakness(evidence: Evidence) -> tuple[bool, Fraction]:
    scrutiny = evidence.scrutiny or Scrutiny(True)
    return scrutiny.untested, scrutiny.missed or Fraction(0)


def counterfactual(step: Step, theory: Theory) -> Counterfactual:
    """From unfair do A given W conclude counterfactually unfair A: if the shares move, someone's chances do.

    `fair do` does not give `counterfactually fair`. If the target is A xor a hidden coin, the shares never
    move, and yet every person's result flips.

    It drops `among`, so a sample's test must then pass at α divided by the number of ways to pick those rows.
    """
    (premise,) = step.premises_of(Intervened, 1)
    require(not premise.fair, no.PremiseShape("`unfair do`; shares can stay put while results change"))
    require_meaningful(step, theory, premise)
    if premise.among and not (exchanged := step.premises[0]).stated:
        origin = exchanged.premises[0].origin
        stricter = pay_for_picking(step, theory, origin, EVERYONE)
        require_gap_despite_blanks(stricter, theory.scope(premise), premise.tolerance, origin.basis.in_order)
    step.evidence = step.premises[0].evidence
    return Counterfactual(False, premise.protected, on=premise.on)


def assume(step: Step, theory: Theory) -> Intervened | Counterfactual:
    """A causal verdict may be assumed too, where there is a graph. An `unfair` needs a directed path.

    Where no back door is open, the classifier refutes it as it does the plain verdict.
    """
    step.takes(0)
    claim = _claim(step)
    require_meaningful(step, theory, claim)
    path = directed_path(theory.bound_graph, claim.protected, [theory.about(claim)])
    require(claim.fair or path, AgainstGraph(claim))
    step.rest_on("assume", step.name)
    scope, source = theory.scope(claim), theory.source
    # A selection that descends from the groups makes gaps where there is no effect.
    unpicked = not directed_path(theory.bound_graph, claim.protected, theory.selected)
    closed = not obstacle(theory, "exchange", scope.groups, scope.about, (), *theory.known(scope))
    askable = not source.lacks(*scope.about) and all(map(source.tells, (*scope.groups, *scope.given)))
    if claim.fair and not path:
        _hold_to_classifier(replace(step, rests_on=[]), theory, claim)
    elif claim.fair and closed and askable and (unpicked or isinstance(claim, Intervened)):
        require_assumable(replace(step, rests_on=[]), theory, scope, claim.tolerance)
        source.refute_fairness(scope, claim.tolerance, theory.alpha)
    elif not claim.fair and closed and askable and isinstance(claim, Intervened):
        # With a group absent from a stratum, or with blanks, the rows leave the effect open.
        whole = _speaks_for_all(theory, scope)
        require(not whole or may_differ(theory, scope, claim.tolerance), AgainstHypothesis(claim))
    return claim


def _speaks_for_all(theory: Theory, scope: Scope) -> bool:
    """Return whether no group is absent from a stratum of a table, and no cell is empty."""
    if (data := theory.rows) is None:
        return True
    from tndpq.kernel.table.blanks import blank_variables

    groups = prod(len(data.possible(name)) for name in scope.groups)
    return groups > 1 and not blank_variables(data, scope) and data.strata(scope).lacking(groups) is None
