"""Decides questions of fairness about one table, by proposing steps to the kernel."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import Literal, cast

from tndpq.audit.contrasts import Contrast, contrasts
from tndpq.checker.declarations import recipe_statements
from tndpq.checker.graph_sources import graph_statements
from tndpq.checker.setting import Setting
from tndpq.errors import Diagnostic, TndpqError
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Fairness, Judgment, Sequent
from tndpq.kernel.proof import Proof
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.sources.data import Data, Strata, assign
from tndpq.kernel.step import Theorem
from tndpq.kernel.values import MISSING
from tndpq.progress import working
from tndpq.syntax.statements import Alpha, Line, Protected, StepLine
from tndpq.syntax.words import is_letter
from tndpq.tables import CountedTable

Verdict = Literal["fair", "unfair", "undecided"]
_WITNESSES_TRIED = 3


@dataclass
class Decision:
    """What became of the question `fair A given X`. Its keys follow the sorted variables of `question`."""

    question: Fairness
    theorem: Theorem | None = None
    contrasts: list[Contrast] = field(default_factory=list)
    witness: Contrast | None = None
    """The contrast that the kernel accepted as a witness."""
    refusals: dict[str, Refusal] = field(default_factory=dict)

    @property
    def verdict(self) -> Verdict:
        if self.theorem is None:
            return "undecided"
        return "fair" if cast(Fairness, self.theorem.judgment).fair else "unfair"


def claims_in(question: Fairness, table: CountedTable) -> int:
    """How many tests may reach a verdict on this question, and so must share α.

    `witness` is one; `test`, or with a tolerance `average`, is the other. `exhaustion` is free, since it
    can only be wrong where those cannot. With just two cells, `witness` has nothing to add to `test`.
    """
    if table.recipe.exact:
        return 0
    return 1 + (question.tolerance > 0 or len(table.count(question.protected + question.given)) > 2)


class Auditor:
    """`family` is the number of tests that share α. `steps` are those that the kernel accepted."""

    def __init__(
        self,
        table: CountedTable,
        protected: Sequence[str],
        alpha: Fraction,
        family: int,
        graph: Graph | None = None,
    ) -> None:
        said = [
            *recipe_statements(table.name, table.recipe),
            Protected(tuple(protected)),
            Alpha(alpha, family or 1),
        ]
        said += graph_statements(graph) if graph else []
        self.table, self.protected, self.graph = table, tuple(protected), graph
        self.setting = Setting([Line(statement) for statement in said], Path(), table=table)
        self.theory = self.setting.theory
        self.data = cast(Data, self.theory.source)
        self.proof = Proof(self.theory)
        self.steps: dict[str, StepLine] = {}
        self._cells: dict[Judgment, Theorem] = {}

    def accept(
        self, claim: Judgment, rule: str, premises: Sequence[Theorem] = (), title: str = ""
    ) -> Theorem:
        """Propose a step, and keep it for the certificate. With a title it is a theorem. Raises `Refusal`."""
        name = stem = "".join(char if is_letter(char) else "_" for char in title[:60]) or str(
            len(self.steps) + 1
        )
        for copy in range(2, len(self.steps) + 2):
            if name not in self.steps:
                break
            name = f"{stem}_{copy}"
        theorem = self.proof.accept(name, claim, rule, premises)
        self.steps[name] = StepLine(
            name, theorem.judgment, rule, tuple(premise.name for premise in premises), bool(title)
        )
        return theorem

    def ground(self, query: Sequent) -> Theorem:
        """The kernel's count for a query. Findings that rest on the same cell share one step."""
        if query not in self._cells:
            self._cells[query] = self.accept(query, "ground")
        return self._cells[query]

    def strata(self, question: Fairness) -> Strata:
        return self.data.strata(
            question.protected, (self.theory.about(question),), question.given, question.among
        )

    def known_groups(self, question: Fairness) -> int:
        return sum(MISSING not in group for group in self.table.count(question.protected))

    def p_value(self, question: Fairness) -> float | None:
        """The stratified test's, before any allowance for other tests. Exact data have none."""
        if self.data.exact:
            return None
        about = (self.theory.about(question),)
        return self.data.dependence(
            question.protected, about, question.given, question.among, True, self.theory.level
        )[0]

    def explain(self, refusal: Refusal, claim: Judgment, rule: str) -> Diagnostic:
        from tndpq.messages.refusals import diagnose

        return diagnose(refusal, Line(StepLine("", claim, rule)), self.setting)

    def decide(self, questions: Sequence[Fairness]) -> list[Decision]:
        """A verdict for each claim `fair A given X`. All unfairness is sought first, so that it wins."""
        try:
            decisions = [Decision(cast(Fairness, self.theory.normal(question))) for question in questions]
        except Refusal as refusal:
            raise TndpqError.of(self.explain(refusal, questions[0], "")) from None
        alike: dict[Fairness, list[Decision]] = {}
        with working("Deciding", 2 * len(decisions)) as task:
            for decision in sorted(decisions, key=lambda each: len(each.question.protected)):
                alike.setdefault(replace(decision.question, protected=()), []).append(decision)
            for seek in (self._seek_unfair, self._seek_fair):
                for related in alike.values():
                    for index, decision in enumerate(related):
                        whole = set(decision.question.protected)
                        seek(
                            decision,
                            [part for part in related[:index] if whole.issuperset(part.question.protected)],
                        )
                        task.done += 1
        return decisions

    def _try(self, decision: Decision, fair: bool, rule: str, premises: Sequence[Theorem] = ()) -> bool:
        claim = replace(decision.question, fair=fair)
        title = "" if decision.theorem else "_".join(claim.protected)
        try:
            theorem = self.accept(claim, rule, premises, title)
        except Refusal as refusal:
            if refusal.code == "limit" and rule != "average":
                raise TndpqError.of(self.explain(refusal, claim, rule)) from None
            decision.refusals[rule] = refusal
            return False
        decision.theorem = decision.theorem or theorem
        return True

    def _seek_unfair(self, decision: Decision, parts: list[Decision]) -> None:
        question, target = decision.question, self.theory.about(decision.question)
        if not self.data.exact and not question.tolerance:
            self._try(decision, False, "test")
        decision.contrasts = contrasts(self.data, self.strata(question), target, self.theory.level)
        if decision.theorem or claims_in(question, self.table) != 1:
            least = 0 if self.data.exact else float(question.tolerance)
            promising = [
                each
                for each in decision.contrasts
                if each.known and each.score >= least and each.gap > question.tolerance
            ]
            for contrast in promising[:_WITNESSES_TRIED]:
                if self._try(decision, False, "witness", self._ground(question, contrast)):
                    decision.witness = contrast
                    break
        # In exact data, what no witness shows can only lie in cells with a missing value.
        hidden = any(each.gap > question.tolerance for each in decision.contrasts)
        if not decision.theorem and (hidden if self.data.exact else question.tolerance):
            self._try(decision, False, "average" if question.tolerance else "test")
        for part in parts:
            if not decision.theorem and part.theorem:
                self._try(decision, False, "subset", [part.theorem])

    def _seek_fair(self, decision: Decision, parts: list[Decision]) -> None:
        if decision.theorem:
            return
        refuted = [
            refusal
            for part in parts
            if (refusal := part.refusals.get("separation")) and refusal.code == "refuted"
        ]
        if refuted:  # The test of the whole has less power, and must not overrule that of a part.
            decision.refusals["separation"] = refuted[0]
        elif self.graph and self._try(decision, True, "separation"):
            return
        if self.known_groups(decision.question) > 1:  # One group beside rows of unknown group shows nothing.
            self._try(decision, True, "exhaustion")

    def _ground(self, question: Fairness, contrast: Contrast) -> list[Theorem]:
        event, cells = assign([self.theory.about(question)], [contrast.value]), []
        for group in (contrast.higher, contrast.lower):
            context = assign(question.protected + question.given, group + contrast.stratum) + question.among
            cells.append(self.ground(Sequent(context, event, None)))
        return cells
