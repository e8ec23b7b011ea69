"""`--on-average`: a verdict on the mean size of a gap over the strata."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from tndpq.auditing.assessment import Figures
from tndpq.auditing.effects import COMPARED, telling, telling_cells
from tndpq.auditing.headlines import alike_in, assuming, named, together
from tndpq.auditing.kinds.gap import CELLS_SHOWN, MeasureAssessment
from tndpq.auditing.labels import labelled
from tndpq.auditing.request import Request
from tndpq.auditing.results import CellPair, Finding, MeanAbsoluteGap
from tndpq.kernel.judgments import OnAverage
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.table.bounds import Bound
from tndpq.kernel.table.gap_reasons import WideMean
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.values import MISSING
from tndpq.numerals import in_points, percentage_points, significant
from tndpq.prose import Caveat, prose
from tndpq.prover.decision import Verdict
from tndpq.text import group_words, listing


class AverageAssessment(MeasureAssessment):
    question: OnAverage
    between_known_groups = ("mean",)

    @classmethod
    def ask(cls, request: Request, protected: tuple[str, ...], given: tuple[str, ...]) -> OnAverage | None:
        ordered = request.target in request.ordered
        return (
            OnAverage(True, protected, given, request.tolerance, cutoffs=ordered)
            if request.on_average
            else None
        )

    @classmethod
    def headline(cls, request: Request, verdict: Verdict, findings: Sequence[Finding]) -> str:
        most = percentage_points(request.tolerance) + _at_cutoffs(request.target in request.ordered, verdict)
        if verdict == "unfair":
            return f"Unfair on average: {request.target} differs with {named(findings)} by more than {most}."
        if verdict == "undecided":
            who = named(findings)
            return f"Undecided: the evidence shows neither fairness nor unfairness on average by {who}."
        gap = f"the mean gap in {request.target} with {listing(request.protected)} is at most {most}"
        return prose("Fair on average", assuming(findings), f": {gap}{alike_in(request.given, ',')}.")

    @classmethod
    def measure(cls, request: Request) -> str:
        return f"mean gap, among people who are alike, of more than {percentage_points(request.tolerance)}"

    @property
    def view(self) -> Strata:
        return self.data.views(self.strata.scope)[0][0]

    @cached_property
    def _clearest(self) -> list[CellPair]:
        contrasts = telling_cells(self.data, self.view, None, self.theory.level)
        return [self.cell_pair(contrast, view=self.view) for contrast in contrasts[:CELLS_SHOWN]]

    @cached_property
    def average(self) -> MeanAbsoluteGap | None:
        view, short = self.view, self.decision.shortfall
        groups, values = sorted(self.data.groups(view.scope)), [*telling(self.data, view)[:COMPARED]]
        if self.verdict == "unfair":  # Only known groups count towards it.
            groups = [group for group in groups if MISSING not in group]
        try:
            bound = Bound([(replace(view, exact=True), values)], aggregate="mean", groups=groups)
            seen = bound.lower(Fraction(1))
        except Refusal:
            return None
        if seen.pair is None or not view.pairs:
            return None
        if self.theorem:
            at_least, at_most = self.theorem.evidence.bound, self.theorem.evidence.mean
        else:
            at_least, at_most = None, short.bound if isinstance(short, WideMean) else None
        pair = [labelled(view.scope.groups, group, self.asked.protected) for group in seen.pair]
        return MeanAbsoluteGap(str(seen.value), pair, seen.size, at_least, at_most)

    def figures(self) -> Figures:
        return super().figures() | {
            "average": self.average,
            "cells": self._clearest if self.verdict == "unfair" else [],
            "rates": self._clearest[0] if self._clearest and self.verdict == "fair" else None,
        }

    def remarks(self) -> Iterator[Caveat]:
        if self.verdict == "fair" and not self.assumption and len(self.strata) > 1:
            yield Caveat.of(
                "average", "It is fair only on average: for some people the gap may be far wider."
            )
            yield from (self.rates_caveat("Where it is clearest", cells) for cells in self._clearest[:1])
        yield from super().remarks()

    def measured_claim(self) -> str:
        given, most = self.asked.given, significant(self.asked.tolerance, 6)
        gap = f"the gap in {self.target} with {together(self.asked.protected)}"
        gap = f"among people alike in {listing(given)}, {gap}" if given else f"over all rows, {gap}"
        gap += _at_cutoffs(self.question.cutoffs, self.verdict)
        if self.verdict != "unfair":
            within = f"{gap} is at most {most}" + (" for each group's own rows" if given else "")
            if self.verdict == "fair":
                return f"On average {within}."
            return f"That on average {within} is neither shown nor ruled out."
        claim = f"On average {gap} is more than {most}" + (" for some group's own rows." if given else ".")
        if self.average and given:
            own, other = map(group_words, self.average.groups)
            claim += f" Over those of {own} it is {in_points(self.average.gap)} points, against {other}."
        return claim


def _at_cutoffs(ordered: bool, verdict: Verdict) -> str:
    if not ordered:
        return ""
    return " in some value or at some cutoff" if verdict == "unfair" else " at every cutoff"
