"""`--search`: a verdict that names the subgroups in which a gap is widest.

A condition names one category, an empty cell, or the numbers below or from a quartile; in a column of up to
ten numbers, any value or cut. Each later subgroup must stand out in the rows that the others leave. The whole
table and the subgroups of one, two and three conditions share α as 1 : 1 : 5 : 3.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

from tndpq.auditing.assessment import Assessment, Figures, of_more_than
from tndpq.auditing.caveats import only_unknown
from tndpq.auditing.effects import effect, telling_cells
from tndpq.auditing.headlines import named
from tndpq.auditing.phrases import with_flags
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding, NamedSubgroup, SearchResult, SubgroupCondition
from tndpq.kernel.judgments import Searched
from tndpq.kernel.step import Theorem
from tndpq.kernel.table.rules.search import Candidates
from tndpq.numerals import amount, significant
from tndpq.prose import Caveat
from tndpq.prover.decision import Verdict
from tndpq.syntax import printer
from tndpq.text import listing, plain


class SearchAssessment(Assessment):
    asked: Searched
    question: Searched

    @classmethod
    def ask(cls, request: Request, protected: tuple[str, ...], given: tuple[str, ...]) -> Searched | None:
        search = request.search
        return Searched(True, protected, given, request.tolerance, searching=search) if search else None

    @classmethod
    def headline(cls, request: Request, verdict: Verdict, findings: Sequence[Finding]) -> str:
        if verdict != "unfair":
            return f"Undecided: no subgroup is found in which {request.target} differs by {named(findings)}."
        if not (known := [finding for finding in findings if not finding.only_unknown]):
            return super().headline(request, verdict, findings)
        first = cast(SearchResult, known[0].search).subgroups[0]
        where = f"where {first.where}" if first.conditions else "in all the rows together"
        others = f" It also differs by {named(known[1:])}." if known[1:] else ""
        return f"Unfair: {request.target} differs by {named(known[:1])} {where}.{others}"

    @classmethod
    def measure(cls, request: Request) -> str:
        return f"gap{of_more_than(request)}, in some subgroup of {listing(request.search)},"

    @cached_property
    def search(self) -> SearchResult:
        candidates = Candidates.of(self.data, self.question.searching)
        theorems = self.decision.named or filter(None, [self.theorem])
        subgroups = [self._subgroup(candidates, theorem) for theorem in theorems]
        return SearchResult(self.asked.searching, sum(candidates.counts), subgroups)

    def _subgroup(self, candidates: Candidates, theorem: Theorem) -> NamedSubgroup:
        claim = cast(Searched, theorem.judgment)
        scope, level = candidates.narrowed(claim, self.theory)
        view, _ = self.data.views(scope)[0]
        cells = telling_cells(self.data, view, None, level)
        return NamedSubgroup(
            where=printer.traits(claim.subgroup),
            conditions=[SubgroupCondition(name, sign, str(value)) for name, sign, value in claim.subgroup],
            rows=plain(view.all_rows),
            p_value=theorem.evidence.p_value,
            effect=effect(self.data, view, level, self.asked.protected),
            cell=self.cell_pair(cells[0], view=view) if cells else None,
            judgment=printer.judgment(claim),
            among=scope.among,
        )

    @cached_property
    def only_unknown(self) -> list[str]:
        # Only the test takes in the unknown group. A bound is between known ones.
        unknown = [
            []
            if part.p_value is None
            else only_unknown(self.auditor, replace(self.question, among=part.among))
            for part in self.search.subgroups
        ]
        return unknown[0] if unknown and all(unknown) else []

    def figures(self) -> Figures:
        p_value = next((part.p_value for part in self.search.subgroups), None)
        return super().figures() | {"search": self.search, "p_value": p_value}

    def remarks(self) -> Iterator[Caveat]:
        yield Caveat.of("search", "A search can find a gap, but cannot rule one out.")

    def advice(self) -> list[str]:
        way = "A search of fewer columns finds smaller gaps. To ask about all the rows, drop {--search}."
        return [] if self.search.subgroups else [with_flags(way)]

    def claim(self) -> str:
        by = f" by more than {significant(self.asked.tolerance, 6)}" if self.asked.tolerance else ""
        how, subgroups = f"{by} with {self.who}", self.search.subgroups
        searched = f"{amount(self.search.candidates)} subgroups of {listing(self.search.columns)}"
        if self.decision.named:
            paid = "" if self.data.exact else f" That allows for a search of {searched}."
            return f"{self.target} differs{how}, where {subgroups[0].where}.{paid}"
        if subgroups:
            return f"{self.target} differs{how}, in all the rows together. None of {searched} stands out."
        return f"In none of {searched} is {self.target} shown to differ{how}."
