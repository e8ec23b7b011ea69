"""The search and the kernel's verdicts on one plain model, and the certificate of them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from pathlib import Path
from typing import cast

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.certificate import certificate_text
from tndpq.checker.model_sources import stating
from tndpq.kernel.judgments import Claim, FairnessClaim, Judgment
from tndpq.kernel.model.plain import PlainModel, Point
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.model.space import pieces_in
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Theorem
from tndpq.models.provenance.lines import Binding
from tndpq.plain.writing import model_bytes
from tndpq.prover.decision import Attempts, Decision
from tndpq.prover.everywhere import deciding
from tndpq.prover.everywhere.entries import entry_in
from tndpq.prover.everywhere.results import GapBounds, WorstPair
from tndpq.prover.everywhere.search import widest_gap
from tndpq.syntax.statements import Declaration, ModelLine, Protected, Target
from tndpq.text import capitalised

_ROUNDED_UP = Context(4, ROUND_CEILING)


@dataclass(frozen=True)
class GapVerdict:
    """`high` is the bound that the kernel accepted. `obstacle` says why no search was made, if none was."""

    decision: Decision
    bounds: GapBounds | None
    high: Fraction | None = None
    by_row: bool = False
    obstacle: str | None = None

    @property
    def bounded(self) -> bool:
        """Whether no gap is proved to pass the tolerance. The gate has yet to say if that counts."""
        return self.decision.theorem is not None and cast(FairnessClaim, self.decision.theorem.judgment).fair


class PlainAuditor(Auditor):
    """Its source is a plain model, so it has no table. `narrowing` are its `values` and `where` lines."""

    def __init__(
        self,
        plain: PlainModel,
        name: str,
        target: str,
        protected: Sequence[str],
        narrowing: Sequence[Declaration],
    ) -> None:
        self.declared: list[Declaration] = [*narrowing, Target(target), Protected(tuple(protected))]
        said = [ModelLine(name), *self.declared]
        super().__init__(said, model=plain)
        self.source = cast(ModelSource, self.theory.source)
        self._theorems: dict[str, Theorem] = {}

    def search(
        self,
        part: Sequence[str],
        tolerance: Fraction,
        noise: Fraction,
        effort: int,
        lead: tuple[Point, Point] | None,
    ) -> GapVerdict:
        """`lead` is a row and its twin, which make a better witness than any other pair."""
        question = deciding.question_for(self.source, tuple(part), tolerance)
        try:
            self.source.require_groups(self.theory.scope(question))
        except Refusal as refusal:
            found = self.explain(refusal, question, "splits")
            return GapVerdict(Decision(question), None, obstacle=f"{capitalised(found.message)}.")
        bounds = widest_gap(self.source, part, effort, tolerance)
        if (bounds.high is None or bounds.high > tolerance) and bounds.low <= tolerance + noise and not lead:
            # The library itself could not show so small an excess.
            question = deciding.question_for(self.source, tuple(part), tolerance + noise)
        attempts, decision = Attempts(self.proof), Decision(question)
        if lead:
            decision.everywhere = replace(bounds, witness=WorstPair(*lead, (noise, noise), (noise, noise)))
            deciding.seek(attempts, self.source, decision, fair=False)
        by_row, decision.everywhere = decision.theorem is not None, bounds
        if not by_row and bounds.low > question.tolerance:
            deciding.seek(attempts, self.source, decision, fair=False)
        elif not by_row and bounds.high is not None and bounds.high <= question.tolerance:
            deciding.seek(attempts, self.source, decision, fair=True)
        if decision.theorem:
            self._keep(decision.theorem, "_".join(part))
        proved = GapVerdict(decision, bounds).bounded or self._bound(question, bounds)
        return GapVerdict(decision, bounds, bounds.high if proved else None, by_row)

    def _bound(self, question: FairnessClaim, bounds: GapBounds) -> bool:
        """A step of its own says how large the gap can be, beside a verdict that is not `fair`."""
        if bounds.high is None or (self.source.plain.classes and bounds.high >= 1):
            return bounds.high is not None
        most = Fraction(_ROUNDED_UP.divide(bounds.high.numerator, bounds.high.denominator))
        claim = cast(Judgment, deciding.question_for(self.source, question.protected, most))
        try:
            self._keep(self.proof.accept("", claim, "splits", splits=bounds.splits))
        except Refusal:
            return False
        return True

    def _keep(self, theorem: Theorem, title: str = "") -> None:
        self._theorems[self.name_of(theorem, title)] = theorem

    def require_step(self) -> None:
        """A certificate needs one."""
        if not self.steps:
            point = {
                # The empty text cannot be written.
                axis.name: next((e for at in pieces_in(axis.domain) if (e := entry_in(axis, at)) != ""), None)
                for axis in self.source.space.axes
            }
            question = deciding.question_for(self.source, (), Fraction(0))
            self.accept(deciding.query_at(self.source, question, point), "ground")

    def certificate(
        self, path: Path, binding: Binding, remarks: Sequence[str], undecided: Sequence[tuple[Claim, str]]
    ) -> dict[Path, str | bytes]:
        """The files to write, the certificate last."""
        beside, raw = path.with_name(f"{path.stem}.model.json"), model_bytes(self.source.plain)
        sha256, steps = hashlib.sha256(raw).hexdigest(), []
        files: dict[Path, str | bytes] = {beside: raw}
        for name, step in self.steps.items():
            if (theorem := self._theorems.get(name)) and theorem.splits:
                said, more = stating(theorem.splits, path.with_name(f"{path.stem}.{len(files)}.splits"))
                step, files = replace(step, splits=said), {**files, **more}
            steps.append(step)
        about = [
            "A certificate. `tndpq check` replays each step on the plain model beside it, and needs no table."
        ]
        declarations = [ModelLine(beside.name, sha256), *binding.lines(sha256), *self.declared]
        return files | {path: certificate_text(about, declarations, steps, undecided, remarks)}
