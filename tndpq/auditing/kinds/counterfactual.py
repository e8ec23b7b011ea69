"""`--counterfactual`: whether anyone would fare otherwise in another group, as the graph has it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

from tndpq.auditing.assessment import Assessment, Figures
from tndpq.auditing.caveats import narrowings, scrutinised
from tndpq.auditing.headlines import alike_in, assumed_by, together
from tndpq.auditing.kinds.gap import GapAssessment
from tndpq.auditing.labels import subset_listing
from tndpq.auditing.request import Request
from tndpq.auditing.results import CausalRoute, Finding, GraphAssumption
from tndpq.kernel import reasons as no
from tndpq.kernel.judgments import Counterfactual, FairnessClaim
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.causal_fairness import AgainstGraph, CarriesEffect
from tndpq.kernel.rules.witness import WeakWitness
from tndpq.kernel.surgery import directed_path
from tndpq.kernel.table.reasons import NoDifference, NotRejected
from tndpq.messages.assumptions import assumption_text
from tndpq.messages.table_blind_spots import explains_away
from tndpq.prose import Caveat, aside, joined, prose, quoted
from tndpq.prover.decision import Verdict
from tndpq.prover.search import NotFound
from tndpq.syntax import printer
from tndpq.text import listing

_TOLD = (NotFound, CarriesEffect, NotRejected, NoDifference, WeakWitness, no.SmallGap)
"""Refusals that a finding's first sentence accounts for."""


class _Comparison(GapAssessment):
    """The comparison that stands in for setting the variables. The graph chose its controls."""

    @property
    def controls(self) -> list[str]:
        return list(self.asked.given)


class CounterfactualAssessment(Assessment):
    @classmethod
    def ask(
        cls, request: Request, protected: tuple[str, ...], given: tuple[str, ...]
    ) -> FairnessClaim | None:
        return Counterfactual(True, protected) if request.counterfactual else None

    @classmethod
    def headline(cls, request: Request, verdict: Verdict, findings: Sequence[Finding]) -> str:
        who = subset_listing(finding.protected for finding in findings)
        if verdict == "undecided":
            return f"Undecided: neither counterfactual fairness nor unfairness by {who} is shown."
        change = f"some people's chances of {request.target} would change with {who}"
        if verdict == "fair":
            change = f"nobody's {request.target} would change with {listing(request.protected)}"
        return prose(
            f"Counterfactually {verdict}, assuming that ", assumed_by(findings) or "", f": {change}."
        )

    @cached_property
    def comparison(self) -> _Comparison | None:
        if (basis := self.decision.basis) is None:
            return None
        return _Comparison(self.auditor, replace(basis.question, protected=self.asked.protected), basis)

    @cached_property
    def _open_door(self) -> NotFound | None:
        lacks = (why for why in self.decision.refusals.values() if isinstance(why, NotFound))
        return next((why for why in lacks if why.lack in ("unfixed", "door")), None)

    @cached_property
    def _faults(self) -> dict[str, Refusal]:
        """The refusals that are news. With no directed path, that `unfair` is against the graph is none."""
        told = _TOLD if self.comparison else (*_TOLD, AgainstGraph)
        return {rule: why for rule, why in self.decision.refusals.items() if not isinstance(why, told)}

    @cached_property
    def route(self) -> CausalRoute:
        protected, graph = self.question.protected, self.auditor.bound_graph
        in_graph = graph is not None and graph.nodes >= {*protected, self.target}
        nodes = directed_path(graph, protected, [self.target]) if graph and in_graph else ()
        return CausalRoute(
            path=printer.chain(nodes) or None,
            nodes=nodes,
            adjustment=list(self.comparison.asked.given) if self.comparison else None,
            back_door=self._open_door.path if self._open_door else None,
        )

    @cached_property
    def assumption(self) -> GraphAssumption | None:
        if (theorem := self.theorem or self.decision.reserved) is None:
            return None
        fair, inputs = cast(FairnessClaim, theorem.judgment).fair, self.auditor.terms.inputs
        # Unfair findings share one assumption, whatever their variables.
        shared = f"the graph shows every common cause of {listing([*self.auditor.protected, self.target])}"
        on = prose(assumption_text(self.question, self.theory) if fair else shared, aside("--graph"))
        if inputs:
            on = prose(on, f", and that the classifier reads only {listing(inputs)}", aside("--inputs"))
        if fair and (scrutiny := theorem.evidence.scrutiny):
            return scrutinised(on, scrutiny)
        return GraphAssumption(on, True, 0.0, 1.0, "untested: no table can show a hidden common cause")

    def figures(self) -> Figures:
        figures: Figures = {"counterfactual": self.route, "assumption": self.assumption}
        if seen := self.comparison:
            figures |= {"given": seen.asked.given, "p_value": seen.p_value, "coverage": seen.coverage}
        if seen and self.verdict == "unfair":
            figures |= {
                "cells": seen.cells,
                "effect": seen.effect,
                "cutoff": seen.cutoff,
                "binned": seen.binned,
            }
        return figures

    def remarks(self) -> Iterator[Caveat]:
        if self.verdict == "fair" and self.assumption:
            yield Caveat.of("assumption", self.assumption.sentence())
        if self.verdict == "fair" and explains_away(self.asked, self.theory):
            differs = f"{self.target} does differ with {together(self.asked.protected)} here"
            yield Caveat.of("other-causes", f"{differs}; the graph puts that down to other causes.")

    def _against_unfair(self) -> Iterator[Caveat]:
        yield from self.comparison.warnings if self.comparison else ()

    def _against_fair(self) -> Iterator[Caveat]:
        if self.verdict == "fair":
            yield from narrowings(self.auditor, self.asked.protected, ())

    def claim(self) -> str:
        target, who, route, seen = self.target, together(self.asked.protected), self.route, self.comparison
        among = alike_in(seen.asked.given) + seen.p_aside if seen else ""
        if self.verdict == "fair":
            return f"Counterfactually fair: the graph has no chain of causes from {who} to {target}."
        if self.verdict == "unfair":
            closed = "that closes every back door" if route.adjustment else "the graph has no back door"
            return (
                f"Counterfactually unfair: {target} differs with {who}{among}, and {closed}, so setting "
                f"{who} would change it. A path that can carry the effect: {route.path}."
            )
        if route.back_door:
            return prose(
                f"{target} may depend on {who} by {route.path}, ",
                "but nothing that is measured closes the back door ",
                route.back_door,
                ", so a gap would not show an effect.",
            )
        if seen and not self._faults:
            shown = "appears" if seen.p_value is None else "is shown"
            return (
                f"No effect of {who} on the shares of {target} {shown}{among}. "
                f"But by {route.path} it could move some people up and others down."
            )
        return f"Neither counterfactual fairness nor unfairness of {target} by {who} is shown."

    def advice(self) -> list[str]:
        if self.verdict != "undecided" or self.decision.reserved:
            return []
        faults = (self.auditor.explain(fault, self.question, rule) for rule, fault in self._faults.items())
        reasons = dict.fromkeys(joined([why.message, *why.notes[:2], why.help], "; ") for why in faults)
        advice: list[str] = [prose("It is not settled, since ", reason, ".") for reason in reasons]
        if self._open_door and self._open_door.lack == "unfixed":
            advice.append(
                "The graph does not fix the effect, so no table of these variables could settle it."
            )
        elif self._open_door:
            measure = "Measure a variable on that path, with no empty cells. "
            advice.append(prose(measure, quoted("do … by auto"), " may find a front door."))
        elif self.comparison and not self._faults:
            more = ", unless more rows show an effect" if self.data.sampled else ""
            only = "only a graph with no such path shows that nobody is affected"
            advice.append(f"No table could settle it{more}: {only}.")
        return advice
