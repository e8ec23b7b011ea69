"""The words for `--counterfactual`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.caveats import narrowings, scrutinised
from tndpq.auditing.findings import finding_of, table_finding
from tndpq.auditing.headlines import alike_in, assumed_by, p_aside, together
from tndpq.auditing.kinds.plain import Kind
from tndpq.auditing.labels import subset_listing
from tndpq.auditing.request import Request
from tndpq.auditing.results import CausalRoute, Finding, GraphAssumption
from tndpq.kernel import reasons as no
from tndpq.kernel.judgments import FairnessClaim
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.causal_fairness import AgainstGraph, CarriesEffect
from tndpq.kernel.rules.witness import WeakWitness
from tndpq.kernel.surgery import directed_path
from tndpq.kernel.table.reasons import NoDifference, NotRejected
from tndpq.messages.caveats import assumption_text
from tndpq.messages.reach import explains_away
from tndpq.prover.decision import Decision, Verdict
from tndpq.prover.search import NotFound
from tndpq.syntax import printer
from tndpq.text import listing

_TOLD = (NotFound, CarriesEffect, NotRejected, NoDifference, WeakWitness, no.SmallGap)
"""Refusals that a finding's first sentence accounts for."""


class CounterfactualKind(Kind):
    def finding(self, asked: FairnessClaim, decision: Decision, earlier: Sequence[Finding]) -> Finding:
        """The figures are those of the plain comparison that stands in for setting the variables."""
        auditor, request = self.auditor, self.request
        found, route = finding_of(auditor, asked, decision, []), _route(auditor, decision)
        found = replace(found, given=tuple(route.adjustment or ()), counterfactual=route)
        if plain := decision.basis:
            question = replace(plain.question, protected=asked.protected)
            found = replace(
                found,
                p_value=auditor.p_value(question, plain.theorem),
                coverage=float(auditor.strata(question).coverage),
            )
        if plain and found.verdict == "unfair":
            seen = table_finding(auditor, request, question, plain, [])
            found = replace(found, witness=seen.witness, cells=seen.cells, effect=seen.effect)
            found = replace(found, cutoff=seen.cutoff, binned=seen.binned, caveats=seen.caveats)
        if found.verdict == "undecided" and not decision.reserved:
            found = replace(found, advice=list(_advice(auditor, request, decision, route)))
        else:
            found = replace(found, assumption=_assumption(auditor, request, decision))
        if found.verdict == "fair":
            found = replace(found, caveats=list(_against_fair(auditor, request, found, asked)))
        return replace(found, summary=" ".join([_claim(found, request, decision, route), *found.caveats]))

    def overall(self, verdict: Verdict, found: Sequence[Finding]) -> str:
        request = self.request
        who = subset_listing(each.protected for each in found)
        if verdict == "undecided":
            return f"Undecided: neither counterfactual fairness nor unfairness by {who} is shown."
        lead = f"Counterfactually {verdict}, assuming that {assumed_by(found)}"
        if verdict == "fair":
            return f"{lead}: nobody's {request.target} would change with {listing(request.protected)}."
        return f"{lead}: some people's chances of {request.target} would change with {who}."


def _unblocked(decision: Decision) -> NotFound | None:
    found = (each for each in decision.refusals.values() if isinstance(each, NotFound))
    return next((each for each in found if each.lack in ("unfixed", "door")), None)


def _route(auditor: Auditor, decision: Decision) -> CausalRoute:
    question, graph, door = decision.question, auditor.bound_graph, _unblocked(decision)
    target = auditor.theory.about(question)
    named = graph is not None and graph.nodes >= {*question.protected, target}
    nodes = directed_path(graph, question.protected, [target]) if graph and named else ()
    return CausalRoute(
        path=printer.chain(nodes) or None,
        nodes=nodes,
        adjustment=list(decision.basis.question.given) if decision.basis else None,
        back_door=door.path if door else None,
    )


def _assumption(auditor: Auditor, request: Request, decision: Decision) -> GraphAssumption | None:
    if (theorem := decision.theorem or decision.reserved) is None:
        return None
    fair = cast(FairnessClaim, theorem.judgment).fair
    on = assumption_text(replace(decision.question, fair=fair), auditor.theory).removeprefix("that ")
    if not fair:  # The findings share it, whatever their variables.
        on = f"the graph shows every common cause of {listing([*request.protected, request.target])}"
    on += " (--graph)"
    if request.inputs and not request.asked_model:
        on += f", and that the classifier reads only {listing(request.inputs)} (--inputs)"
    if not (fair and (scrutiny := theorem.evidence.scrutiny)):
        return GraphAssumption(on, True, 0.0, 1.0, "untested: no table can show a hidden common cause")
    return scrutinised(on, scrutiny)


def _against_fair(auditor: Auditor, request: Request, found: Finding, asked: FairnessClaim) -> Iterator[str]:
    if assumed := found.assumption:
        yield assumed.sentence()
    if explains_away(asked, auditor.theory):
        who = together(found.protected)
        yield f"{request.target} does differ with {who} here; the graph puts that down to other causes."
    yield from narrowings(auditor.table, [request.target], found.protected, ())


def _claim(found: Finding, request: Request, decision: Decision, route: CausalRoute) -> str:
    target, who = request.target, together(found.protected)
    test = p_aside(found)
    alike = alike_in(found.given)
    if found.verdict == "fair":
        return f"Counterfactually fair: the graph has no chain of causes from {who} to {target}."
    if found.verdict == "unfair":
        closed = "that closes every back door" if found.given else "the graph has no back door"
        return (
            f"Counterfactually unfair: {target} differs with {who}{alike}{test}, and {closed}, so setting "
            f"{who} would change it. A path that can carry the effect: {route.path}."
        )
    if route.back_door:
        return (
            f"{target} may depend on {who} by {route.path}, but nothing that is measured closes the back "
            f"door {route.back_door}, so a gap would not show an effect."
        )
    if decision.basis and not _faults(decision):
        seen = "is shown" if found.p_value is not None else "appears"
        return (
            f"No effect of {who} on the shares of {target} {seen}{alike}{test}. "
            f"But by {route.path} it could move some people up and others down."
        )
    return f"Neither counterfactual fairness nor unfairness of {target} by {who} is shown."


def _faults(decision: Decision) -> dict[str, Refusal]:
    """With no directed path, that `unfair` is against the graph is no news."""
    refusals = decision.refusals.items()
    told = (*_TOLD, AgainstGraph) if decision.basis is None else _TOLD
    return {rule: refusal for rule, refusal in refusals if not isinstance(refusal, told)}


def _advice(auditor: Auditor, request: Request, decision: Decision, route: CausalRoute) -> Iterator[str]:
    reasons = (
        auditor.explain(refusal, decision.question, rule) for rule, refusal in _faults(decision).items()
    )
    said = ("; ".join(filter(None, [why.message, *why.notes[:2], why.help])) for why in reasons)
    yield from (f"It is not settled, since {text}." for text in dict.fromkeys(said))
    if (door := _unblocked(decision)) and door.lack == "unfixed":
        yield "The graph does not fix the effect, so no table of these variables could settle it."
    elif door:
        yield "Measure a variable on that path, with no empty cells. `do … by auto` may find a front door."
    elif decision.basis and not _faults(decision):
        more = ", unless more rows show an effect" if auditor.data.sampled else ""
        yield f"No table could settle it{more}: only a graph with no such path shows that nobody is affected."
