"""`--ratio`: a verdict on the lowest ratio of two groups' rates of the favourable result."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property

from tndpq.auditing.assessment import Figures
from tndpq.auditing.effects import effect, lowest_ratio
from tndpq.auditing.headlines import alike_in, assuming, named, together
from tndpq.auditing.kinds.gap import MeasureAssessment
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding, RatioBounds
from tndpq.auditing.two_values import require_one_other_value
from tndpq.kernel.judgments import ByRatio
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.conditions import favoured
from tndpq.kernel.table.bounds import Bound
from tndpq.kernel.values import Value
from tndpq.numerals import significant
from tndpq.prose import Caveat, prose
from tndpq.prover.contrasts import Contrast
from tndpq.prover.decision import Verdict
from tndpq.text import listing

_STEPS = [Fraction(step, 100) for step in range(1, 101)]


class RatioAssessment(MeasureAssessment):
    question: ByRatio
    between_known_groups = ("ratio",)

    @classmethod
    def ask(cls, request: Request, protected: tuple[str, ...], given: tuple[str, ...]) -> ByRatio | None:
        if request.ratio is None or request.favourable is None:
            return None
        return ByRatio(True, protected, given, ratio=request.ratio, favourable=request.favourable)

    @classmethod
    def headline(cls, request: Request, verdict: Verdict, findings: Sequence[Finding]) -> str:
        least, what = significant(request.ratio or 0, 6), f"“{request.target}: {request.favourable}”"
        rule, often = f"the ratio {least}", f"{least} times as often as"
        if verdict == "unfair":
            return f"Unfair by {rule}: a group of {named(findings)} gets {what} less than {often} another."
        if verdict == "undecided":
            return f"Undecided: {rule} is shown neither to be met by {named(findings)}, nor to be missed."
        met = f"each group of {listing(request.protected)} gets {what} at least {often} any other"
        return prose(f"Fair by {rule}", assuming(findings), f": {met}{alike_in(request.given, ',')}.")

    @classmethod
    def measure(cls, request: Request) -> str:
        rate = f"how often {request.target} is {request.favourable}"
        return f"ratio below {significant(request.ratio or 0, 6)} in {rate}"

    @cached_property
    def favourable(self) -> Value:
        return favoured(self.question, self.data, self.target)

    @cached_property
    def lowest(self) -> Contrast | None:
        """The cells that prove `unfair`, or else those whose ratio is most surely low."""
        if self.theorem and self.verdict == "unfair" and (cells := self.theorem.evidence.cells):
            return Contrast.of(cells)
        return lowest_ratio(self.data, self.strata, self.theory.level, [self.favourable])

    def bounds(self) -> RatioBounds:
        """Return the ratios, in hundredths, that the rule would show to be met and to be missed."""
        strata, level, ratio = self.strata, self.theory.level, self.question.ratio
        if self.data.exact:
            return RatioBounds(ratio, str(self.favourable), None, None)
        steps, events = sorted({*_STEPS, ratio}), [(strata, [self.favourable])]
        try:
            self.data.require_every_group(strata.scope)
            self.data.require_groups(strata.scope)
            *_, blanks = self.data.fillings(strata.scope)
            held = bisect_left(steps, True, key=lambda r: Bound(events, r).upper(level, blanks).size > 0)
        except Refusal:
            held = 0
        failed = bisect_left(
            steps, True, key=lambda r: Bound(events, r).between_known().lower(level).size > 0
        )
        at_least, below = steps[held - 1] if held else None, steps[failed] if failed < len(steps) else None
        return RatioBounds(ratio, str(self.favourable), at_least, below)

    def figures(self) -> Figures:
        require_one_other_value(self.auditor.table, [self.target], [self.favourable], "favourable")
        figures = super().figures()
        figures["ratio"] = self.bounds()
        if len(self.strata) > 1:
            level, order = self.theory.level, self.asked.protected
            figures["effect"] = effect(self.data, self.strata, level, order, [self.favourable])
        if self.lowest and self.theorem and self.verdict == "unfair":
            figures["cells"] = [self.cell_pair(self.lowest, proved=bool(self.theorem.evidence.cells))]
        elif self.lowest:
            figures["rates"] = self.cell_pair(self.lowest)
        return figures

    def remarks(self) -> Iterator[Caveat]:
        cells = self.cell_pair(self.lowest) if self.lowest else None
        # An assumed `fair` does not rest on the rates, but must not pass over those that miss the ratio.
        if cells and not (self.assumption and cells.ratio >= self.question.ratio):
            yield self.rates_caveat("Where the ratio is lowest", cells)
        yield from super().remarks()

    def measured_claim(self) -> str:
        gets = f"group of {together(self.asked.protected)} gets {self.target} {self.favourable}"
        often, among = f"{significant(self.question.ratio, 6)} times as often as", alike_in(self.asked.given)
        if self.verdict == "unfair":
            return f"Some {gets} less than {often} another{among}."
        met = f"{gets} at least {often} any other{among}"
        if self.verdict == "fair":
            return f"Each {met}."
        return f"That each {met} is neither shown nor ruled out."
