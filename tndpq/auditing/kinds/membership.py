"""`--membership`: a verdict from the ranges that groups' probabilities leave, by a gap or by a ratio."""

from collections.abc import Iterator
from functools import cached_property

from tndpq.auditing.assessment import Assessment, Figures
from tndpq.auditing.caveats import narrowings
from tndpq.auditing.headlines import alike_in, together
from tndpq.auditing.membership.ranges import membership_ranges
from tndpq.auditing.membership.results import MembershipRanges
from tndpq.auditing.membership.roles import observed
from tndpq.auditing.phrases import where_present
from tndpq.auditing.results import GraphAssumption, RatioBounds
from tndpq.auditing.two_values import require_one_other_value
from tndpq.kernel.judgments import ByRatio
from tndpq.kernel.rules.conditions import favoured
from tndpq.kernel.table.membership import probable
from tndpq.kernel.table.reasons import SpellingsDiffer
from tndpq.kernel.table.rules.membership import Ranged
from tndpq.kernel.values import MISSING
from tndpq.messages.caveats import SAME_SIGNS
from tndpq.numerals import amount, significant
from tndpq.prose import Caveat, Prose, prose
from tndpq.text import listing

_NO_TEST = "untested: no row's group is known, so any gap could have been missed"


class MembershipAssessment(Assessment):
    question: Ranged

    @cached_property
    def variables(self) -> list[str]:
        """The protected variables that are known only by probability."""
        return probable(self.data, self.asked.protected)

    @cached_property
    def ranges(self) -> MembershipRanges | None:
        if len(self.variables) > 1:
            return None
        theorem = self.theorem or self.decision.reserved
        return membership_ranges(self.auditor, self.question, self.asked.protected, theorem)

    @cached_property
    def assumption(self) -> GraphAssumption | None:
        assumed = self.theorem and self.theorem.assumed
        return GraphAssumption(SAME_SIGNS, True, 0.0, 1.0, _NO_TEST) if assumed else None

    @cached_property
    def only_unknown(self) -> list[str]:
        """None: its own rules compare only known groups. A part's verdict says what it rests on."""
        unfair = [part for part in self.parts if part.verdict == "unfair"] if self.inherited_from else []
        return unfair[0].only_unknown if unfair and all(part.only_unknown for part in unfair) else []

    @cached_property
    def obstacle(self) -> None:
        """The ranges themselves allow for blanks, and `reason` names merged spellings."""

    @cached_property
    def spellings(self) -> SpellingsDiffer | None:
        refusals = self.decision.refusals.values() if self.verdict == "undecided" else ()
        return next((refusal for refusal in refusals if isinstance(refusal, SpellingsDiffer)), None)

    def figures(self) -> Figures:
        figures = Figures(
            membership=self.ranges,
            assumption=self.assumption,
            only_unknown=self.only_unknown,
            binned=self.binned,
        )
        if isinstance(self.question, ByRatio):
            value = favoured(self.question, self.data, self.target)
            require_one_other_value(self.auditor.table, [self.target], [value], "favourable")
            figures["ratio"] = RatioBounds(self.question.ratio, str(value), None, None)
        return figures

    def _calibration(self) -> Iterator[Caveat]:
        if self.theorem and self.theorem.rests("calibrated"):
            yield Caveat.of(
                "assumption",
                f"That takes the probabilities of {listing(self.variables)} to be calibrated for these rows, "
                "which no row can test.",
            )
            if self.auditor.table.rows.filtered:
                yield Caveat.of(
                    "assumption",
                    "A filter that keeps some groups more often than others breaks their calibration, "
                    "even if it holds for the whole table.",
                )

    def _against_unfair(self) -> Iterator[Caveat]:
        yield from self._calibration()
        yield from super()._against_unfair()

    def _against_fair(self) -> Iterator[Caveat]:
        yield from self._calibration()
        if self.verdict == "fair":
            held = [name for name in self.asked.given if name in self.auditor.terms.held]
            yield from narrowings(self.auditor, observed(self.auditor.table, self.asked.protected), held)

    def remarks(self) -> Iterator[Caveat]:
        """Yield none: the reservation of the narrower range has its own words."""
        yield from ()

    def reason(self) -> str:
        """Return why it has its verdict, in a clause."""
        if part := self.inherited_from:
            return f"it is shown for {listing(part.protected)} alone"
        if len(self.variables) > 1:
            return f"the probabilities of {listing(self.variables)} do not give those of their combinations"
        if self.spellings:
            return f"spellings of {self.spellings.variable} that count as one value fare far apart"
        if isinstance(self.question, ByRatio):
            line = f"the ratio {significant(self.question.ratio, 6)}"
        else:
            line = f"a gap of {significant(self.question.tolerance, 6)}"
        if self.theorem is None:
            return f"for some two groups, neither range lies wholly on one side of {line}"
        which = "the narrower range" if self.theorem.assumed else "Fréchet's range"
        if self.verdict == "fair":
            return f"for every two groups, {which} lies on the fair side of {line}"
        return f"for two groups, {which} lies wholly on the unfair side of {line}"

    def claim(self) -> str:
        who = together(self.asked.protected) + alike_in(self.asked.given)
        return f"By {who}, {self.target} is {self.verdict}: {self.reason()}."

    def advice(self) -> list[str]:
        if self.verdict != "undecided" or self.decision.reserved or not self.ranges:
            return []
        table, advice = self.auditor.table, list[str]()
        if not (isinstance(self.question, ByRatio) or self.question.tolerance):
            flags = Prose("--tolerance or --ratio", "a tolerance or a ratio")
            advice.append(prose("A range can show fairness only within ", flags, "."))
        if table.rows.without_target:
            rows = f"The {amount(table.rows.without_target)} rows without a target count at their worst; "
            advice.append(prose(rows, where_present(self.target), " leaves them out."))
        if any(group.group[self.variables[0]] == str(MISSING) for group in self.ranges.groups):
            advice.append("Rows without a probability are one more group, which must fare like the others.")
        return [*advice, "Audit a sample whose groups are known, or use sharper probabilities."]
