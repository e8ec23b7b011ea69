"""The usual verdict: on the gap between groups in each value of the target, and at each cutoff."""

from collections.abc import Iterator
from functools import cached_property

from tndpq.auditing.adjusted.adjusting import graph_check
from tndpq.auditing.adjusted.results import AfterControls
from tndpq.auditing.assessment import Assessment, Figures
from tndpq.auditing.effects import effect, lowest_ratio, telling_cells
from tndpq.auditing.order import widest_cutoff
from tndpq.auditing.request import Request
from tndpq.auditing.results import AverageGap, CellPair
from tndpq.kernel.judgments import AtCutoffs, Fairness, FairnessClaim
from tndpq.kernel.table.strata import Strata
from tndpq.prose import Caveat
from tndpq.prover.contrasts import ENOUGH_ROWS, Contrast

CELLS_SHOWN = 3


class GapAssessment(Assessment):
    between_known_groups = ("witness", "cutoffs")

    @classmethod
    def ask(cls, request: Request, protected: tuple[str, ...], given: tuple[str, ...]) -> FairnessClaim:
        kind = AtCutoffs if request.tolerance and request.target in request.ordered else Fairness
        return kind(True, protected, given, request.tolerance)

    @property
    def view(self) -> Strata:
        """Numbers in order are described at cutoffs, unless single values showed them to be unfair."""
        first = self.theorem
        while first and first.rule == "subset":
            first = first.premises[0]
        by_value = self.decision.witness or (first and first.rule in ("witness", "average"))
        if self.target in self.data.ordered and not by_value:
            return self.data.cumulative(self.strata.scope)
        return self.strata

    @cached_property
    def p_value(self) -> float | None:
        return self.auditor.p_value(self.question, self.theorem)

    @cached_property
    def _contrasts(self) -> list[Contrast]:
        return telling_cells(self.data, self.view, self.decision.witness, self.theory.level)

    @cached_property
    def cells(self) -> list[CellPair]:
        """The cells that prove `unfair`, and then large ones. Every cell of an exact table is a fact."""
        if not (self.theorem and self.verdict == "unfair"):
            return []
        witness = self.decision.witness
        wide = [pair for pair in self._contrasts if pair is not witness and pair.gap > self.asked.tolerance]
        large = [pair for pair in wide if pair.rows >= ENOUGH_ROWS]
        small = [pair for pair in wide if self.data.exact and pair.rows < ENOUGH_ROWS]
        shown = [*filter(None, [witness]), *large, *small][:CELLS_SHOWN]
        cells = [self.cell_pair(pair, pair is witness, self.view) for pair in shown]
        if proved := self.theorem.evidence.cells:
            first = self.cell_pair(Contrast.of(proved), proved=True)
            return [first, *(pair for pair in cells if pair.stratum != first.stratum)][:CELLS_SHOWN]
        return cells

    @cached_property
    def effect(self) -> AverageGap | None:
        if self.data.exact and not self._contrasts:
            return None
        return effect(self.data, self.view, self.theory.level, self.asked.protected)

    @cached_property
    def rates(self) -> CellPair | None:
        """Of a `fair` that the rows show within a tolerance, the cells with the lowest ratio."""
        if not (self.theorem and self.verdict == "fair" and self.asked.tolerance) or self.theorem.assumed:
            return None
        lowest = lowest_ratio(self.data, self.view, self.theory.level)
        return self.cell_pair(lowest, view=self.view) if lowest else None

    @cached_property
    def cutoff(self) -> CellPair | None:
        if not (self.target in self.data.ordered or self.strata.by_probability):
            return None
        return self.cell_pair(widest) if (widest := widest_cutoff(self.data, self.view)) else None

    @cached_property
    def adjusted(self) -> AfterControls | None:
        return graph_check(self.auditor, self.asked, self.decision)

    def figures(self) -> Figures:
        return super().figures() | Figures(
            cells=self.cells, effect=self.effect, rates=self.rates, cutoff=self.cutoff
        )

    def remarks(self) -> Iterator[Caveat]:
        yield from super().remarks()
        if self.rates:
            yield self.rates_caveat("Within the tolerance", self.rates)


class MeasureAssessment(Assessment):
    """A verdict by another measure than the widest gap."""

    def figures(self) -> Figures:
        return super().figures() | {"cutoff": self.cutoff}

    def claim(self) -> str:
        """Return the measure's own words, unless the graph decides or nothing can be compared."""
        return super().claim() if self.assumption or not self.compares_groups else self.measured_claim()

    def measured_claim(self) -> str:
        raise NotImplementedError
