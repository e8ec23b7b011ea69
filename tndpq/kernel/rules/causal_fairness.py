"""Verdicts on what would happen if a protected variable were set: `fair do`, and `counterfactually fair`."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Evidence, Scope, Scrutiny
from tndpq.kernel.graph import reachable
from tndpq.kernel.judgments import CausalRuling, Counterfactual, Fairness, Intervened, recast
from tndpq.kernel.refusal import require
from tndpq.kernel.rules.conditions import first_proof, require_assumable, rows_of
from tndpq.kernel.rules.interventions import given_parents, obstacle, promised, require_settable
from tndpq.kernel.rules.structural import require_nodes
from tndpq.kernel.sources.data import FAR
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.surgery import directed_path
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING, Values


def require_meaningful(step: Step, theory: Theory, verdict: CausalRuling) -> None:
    """The variables can be set, and what singles out the people compared is fixed before that."""
    protected, known = verdict.protected, (*verdict.given, *verdict.among.variables)
    about = theory.about(verdict)
    require_nodes(step, theory, (*protected, *known, about))
    require_settable(theory, protected, (about, *known))
    if isinstance(verdict, Intervened):
        # A selection that reads only the groups and the strata drops whole cells, and biases none.
        cells = {*protected, *theory.known(theory.scope(verdict))[0]}
        selections = [name for name, reads in theory.selected.items() if not _fixed_by(theory, reads, cells)]
        path = directed_path(theory.bound_graph, protected, (*known, *selections))
        require(not path, no.Descends(path[-1] if path else "", path))


def _fixed_by(theory: Theory, variables: tuple[str, ...], known: set[str]) -> bool:
    links = {name: reads for name, reads in theory.defined.items() if name not in known}
    return all(name in known or name in links for name in reachable(links, variables))


def require_closed_doors(theory: Theory, scope: Scope) -> None:
    if found := obstacle(theory, "exchange", scope.groups, scope.about, (), *theory.known(scope)):
        raise found


def _claim(step: Step) -> Intervened | Counterfactual:
    if isinstance(step.claim, Intervened):
        return step.claim
    claim = step.claim_of(Counterfactual)
    return Counterfactual(claim.fair, claim.protected, on=claim.on)


def exchange(step: Step, theory: Theory) -> Intervened:
    """From fair or unfair A given W conclude the same with `do`, if W closes every back door from A.

    Nothing in W or `among` may descend from A, nor may a `where`, unless it reads only A and W. A variable
    that is ever `missing` closes no door. For `fair`, every combination of A must occur in every stratum,
    unless the graph itself gives the independence. For `unfair`, the gap must lie between known groups.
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
    if not verdict.fair:
        require(not independent, no.AgainstGraph(premise))
        source.require_even_blanks(scope, theory.alpha)
        _require_known_gap(theory, scope, verdict.tolerance, origin := first_proof(step.premises[0]))
        if origin.rule == "witness" and not source.tabular:
            for cell in origin.premises:
                # A model answers for inputs that nobody has.
                if not source.occurs(context := cell.judgment.contexts["context"]):
                    step.rest_on("possible", context)
    step.evidence = step.premises[0].evidence
    return verdict


def _require_overlap(step: Step, theory: Theory, scope: Scope) -> None:
    """What is observed says nothing of setting A to values that nobody in the stratum has."""
    source = theory.source
    if not source.tabular:
        if first_proof(step.premises[0]).rule != "exhaustion":
            step.rest_on("possible")
        return
    strata = source.strata(scope)
    known = [[value for value in source.possible(name) if value != MISSING] for name in scope.groups]
    for key in strata.keys:
        for group in product(*known):
            if group not in strata.groups(key):
                raise no.AbsentGroup(scope.stratum(key), Context.of(scope.groups, group))


def _require_known_gap(theory: Theory, scope: Scope, tolerance: Fraction, origin: Theorem) -> None:
    """Nothing can be set to `missing`, and who lacks a value may depend on anything."""
    hiding = [name for name in scope.groups if theory.source.hides(name)]
    if not hiding or origin.rule == "witness" or not theory.source.tabular:
        return
    known = scope._replace(
        among=scope.among.join(*(Context.one(name, ~Values.of(MISSING)) for name in hiding))
    )
    if origin.rule == "ranks" and theory.source.sampled:
        p_value = rows_of(theory).cumulative(known).p_value(theory.level)
    else:
        p_value = theory.source.dependence(known, theory.level)
    shown = not tolerance and rejects(p_value, theory.level)
    require(shown, no.UnknownGroup(hiding[0]))


def action(step: Step, theory: Theory) -> Intervened | Counterfactual:
    """counterfactually fair A, or fair do A given W, if no directed path leads from A to the target.

    The classifier refutes it if the target depends on a member of A given that member's parents, where the
    graph forbids that, or far beyond chance given the target's own parents too. It must also meet the
    conditions of `separation` on blanks and spellings, and a table must hold two known groups.
    """
    step.takes(0)
    claim = _claim(step)
    require(claim.fair, no.OtherVerdict("fair"))
    require_meaningful(step, theory, claim)
    path = directed_path(theory.bound_graph, claim.protected, [theory.about(claim)])
    require(not path, no.CarriesEffect(path[0] if path else "", path))
    if theory.source.tabular:
        theory.source.require_groups(theory.scope(claim))
    _hold_to_classifier(step, theory, claim)
    return claim


def _hold_to_classifier(step: Step, theory: Theory, claim: CausalRuling) -> None:
    """Its evidence is that of the member which could be tested least."""
    own = theory.scope(claim)
    members = [given_parents(theory, (name,), own.about) for name in claim.protected]
    found: dict[Scope, Evidence] = {}
    for scope in dict.fromkeys((*members, given_parents(theory, claim.protected, own.about), own)):
        if promised(theory, scope):
            # Only a member's own test says how far the claim was tested.
            apart = step if scope in members else replace(step, rests_on=[])
            require_assumable(apart, theory, scope)
            found[scope] = apart.evidence
    # Effects in opposite directions cancel out, and show only beside the target's own causes.
    causes = given_parents(theory, own.about, claim.protected).given
    beside = Scope(
        claim.protected, own.about, tuple(sorted({*causes, *members[0].given} - {*claim.protected}))
    )
    if promised(theory, beside):
        theory.source.refute_independence(beside, True, theory.alpha / FAR)
    if not found.keys() >= set(members):
        theory.source.require_even_blanks(own, theory.alpha)
        step.rest_on("untested")
        nothing = (Fraction(0), Fraction(1)) if theory.source.tabular else ()
        step.evidence = Evidence(scrutiny=Scrutiny(True, *nothing))
        return
    step.evidence = max((found[scope] for scope in members), key=_weakness)


def _weakness(evidence: Evidence) -> tuple[bool, Fraction]:
    scrutiny = evidence.scrutiny or Scrutiny(True)
    return scrutiny.untested, scrutiny.missed or Fraction(0)


def counterfactual(step: Step, theory: Theory) -> Counterfactual:
    """From unfair do A given W conclude counterfactually unfair A: if the shares move, someone's chances do.

    `fair do` does not give `counterfactually fair`. If the target is A xor a hidden coin, the shares never
    move, and yet every person's result flips.
    """
    (premise,) = step.premises_of(Intervened, 1)
    require(not premise.fair, no.SharesHidePeople())
    require_meaningful(step, theory, premise)
    step.evidence = step.premises[0].evidence
    return Counterfactual(False, premise.protected, on=premise.on)


def assume(step: Step, theory: Theory) -> Intervened | Counterfactual:
    """A causal verdict may be assumed too, where there is a graph. An `unfair` needs a directed path."""
    step.takes(0)
    claim = _claim(step)
    require_meaningful(step, theory, claim)
    path = directed_path(theory.bound_graph, claim.protected, [theory.about(claim)])
    require(claim.fair or path, no.AgainstGraph(claim))
    step.rest_on("assume", step.name)
    return claim
