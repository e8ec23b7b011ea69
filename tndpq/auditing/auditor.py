"""One audit's proof: the decider's verdicts, and the steps that a certificate will hold."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Self, cast

from tndpq.auditing.labels import shared_values
from tndpq.auditing.merging import MergedControls
from tndpq.auditing.rates import GroupRate, IntervalEstimator, Named
from tndpq.checker.graph_sources import graph_statements
from tndpq.checker.setting import Setting
from tndpq.checker.spec_lines import spec_statements
from tndpq.errors import Diagnostic, TndpqError
from tndpq.kernel import reasons as no
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.edges import reachable
from tndpq.kernel.gate import blocking, gate
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Claim, FairnessClaim, Judgment, Sequent
from tndpq.kernel.model.plain import PlainModel
from tndpq.kernel.proof import Proof
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.reservations import Reservation, Untested
from tndpq.kernel.step import Splits, Theorem
from tndpq.kernel.table.gap_reasons import TooManyPairs, Unsearchable
from tndpq.kernel.table.reservations import SeenBeyond
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.prover.contrasts import telling_values
from tndpq.prover.decider import Decider, Lead, claims_in
from tndpq.prover.decision import Decision, Q
from tndpq.syntax.statements import (
    Alpha,
    Declaration,
    Line,
    OpenLine,
    OrderedLine,
    Protected,
    Statement,
    StepLine,
)
from tndpq.syntax.words import is_word
from tndpq.tables import CountedTable


@dataclass(frozen=True)
class Terms:
    """What the user chose for a whole audit, beyond its questions. The guards and caveats read it."""

    held: Set[str] = frozenset()
    """The variables that the user holds equal, as against those that define a criterion."""
    score: str | None = None
    """A score, or its bands, that a criterion holds equal."""
    compared: Sequence[str] = ()
    """The table's own variables behind what the questions are about."""
    codes: Sequence[str] = ()
    inputs: Sequence[str] = ()
    """What the classifier is said to read."""
    declared_graph: bool = False
    reservations: Sequence[Reservation] = ()
    """Those that stand against every `fair`, and that only the command can see."""

    @property
    def controls(self) -> Set[str]:
        """The variables that could make a gap by merging values."""
        return {*self.held, *filter(None, [self.score])}


def question_declarations(
    protected: Sequence[str], ordered: Set[str], alpha: Alpha, graph: Graph | None
) -> list[Declaration]:
    """Return the lines that follow the table's, in an audit and in its certificate."""
    in_order = [OrderedLine(tuple(sorted(ordered)))] if ordered else []
    return [Protected(tuple(protected)), *in_order, alpha, *(graph_statements(graph) if graph else ())]


class Auditor:
    """A proof about a table or a plain model. `steps` are those that the kernel accepted, by name.

    Its theory is read from the lines that a certificate declares, so it can differ in nothing from `check`'s.
    """

    def __init__(
        self,
        statements: Sequence[Statement],
        *,
        table: CountedTable | None = None,
        model: PlainModel | None = None,
    ) -> None:
        self.setting = Setting([*map(Line, statements)], Path(), table=table, model=model)
        self.theory, self.waived = self.setting.theory, self.setting.declarations.waived
        self.proof, self.terms = Proof(self.theory), Terms()
        self.protected = next(line.variables for line in statements if isinstance(line, Protected))
        self.graph: Graph | None = None
        self.steps: dict[str, StepLine] = {}
        self.theorems: dict[str, Theorem] = {}
        self._names: dict[Judgment | Theorem, str] = {}

    @classmethod
    def of_table(
        cls,
        table: CountedTable,
        protected: Sequence[str],
        alpha: Fraction,
        questions: Sequence[FairnessClaim] = (),
        *,
        graph: Graph | None = None,
        ordered: Set[str] = frozenset(),
        other_tests: int = 0,
        audits: int = 1,
        terms: Terms | None = None,
    ) -> Self:
        """Return an auditor that shares α among the `questions` and `other_tests` of so many `audits`."""
        about = [question.on or table.spec.target for question in questions]
        tests = (
            claims_in(q, table, on if on in ordered else None) for q, on in zip(questions, about, strict=True)
        )
        family = 0 if table.spec.exact else audits * (other_tests + sum(tests))
        statements = spec_statements(table.name, table.spec)
        statements += question_declarations(protected, ordered, Alpha(alpha, family or 1), graph)
        # As in a certificate, a slice of empty cells shows that those rows are not left out of the others.
        of_blanks = (q for q in questions if any(values.single == MISSING for _, values in q.among))
        auditor = cls([*statements, *(OpenLine(cast(Claim, q)) for q in of_blanks)], table=table)
        auditor.graph, auditor.terms = graph, terms or Terms()
        return auditor

    @property
    def data(self) -> Data:
        """The kernel's source, if that is a table."""
        return cast(Data, self.theory.source)

    @property
    def table(self) -> CountedTable:
        return cast(CountedTable, self.setting.table)

    @property
    def ordered(self) -> Set[str]:
        return self.data.ordered

    def accept(
        self, claim: Judgment, rule: str, premises: Sequence[Theorem] = (), splits: Splits | None = None
    ) -> Theorem:
        """Propose a step that must hold, and keep it for the certificate."""
        try:
            theorem = self.proof.accept("", claim, rule, premises, splits=splits)
        except Refusal as refusal:
            raise self.error(refusal, claim, rule) from None
        self.name_of(theorem)
        return theorem

    def count_overall_rate(self, target: str) -> None:
        """Take a step that holds of any table, since a certificate needs one."""
        value = next(value for value in telling_values(self.data, target) if value != MISSING)
        self.accept(Sequent(EVERYONE, Context.of([target], [value]), None), "ground")

    def name_of(self, theorem: Theorem, title: str = "") -> str:
        """Return the name of its step, which is kept if it is new. With a title the step is a theorem."""
        # Findings share the step that counts a cell.
        key = theorem.judgment if theorem.rule in ("ground", "observation") else theorem
        if key not in self._names:
            cited = tuple(map(self.name_of, theorem.premises))
            word = "".join(char if is_word(char) else "_" for char in title[:60])
            stem = word or str(len(self.steps) + 1)
            names = (stem if copy == 1 else f"{stem}_{copy}" for copy in count(1))
            name = self._names[key] = next(name for name in names if name not in self.steps)
            self.steps[name] = StepLine(name, theorem.judgment, theorem.rule, cited, bool(title))
            self.theorems[name] = theorem
        return self._names[key]

    def decide(
        self,
        questions: Sequence[Q],
        titles: Mapping[Q, str] | None = None,
        leads: Mapping[Q, Lead] | None = None,
    ) -> list[Decision]:
        """Return the decisions, past the gate. A theorem is named after its title and its variables."""
        try:
            normal = {question: self._normal(question) for question in questions}
        except Refusal as refusal:
            raise self.error(refusal, questions[0], "") from None
        known = {normal[question]: lead for question, lead in (leads or {}).items()}
        decider = Decider(self.proof, known, frugal=True)
        decisions = decider.decide([normal[question] for question in questions])
        for miss in decider.misses:
            too_large = miss.refusal.code == "limit" and not isinstance(miss.refusal, TooManyPairs)
            # A model that is too large for a proof is merely undecided.
            if self.setting.table is not None and (
                too_large or isinstance(miss.refusal, Unsearchable | no.UnseenValue)
            ):
                raise self.error(miss.refusal, miss.claim, miss.rule)
        headlines = {}
        for asked, decision in zip(questions, decisions, strict=True):
            words = (titles or {}).get(asked), *decision.question.protected
            headlines[decision.theorem] = "_".join(filter(None, words))
        for theorem in decider.proved:
            self.name_of(theorem, headlines.get(theorem, ""))
        weighed = [self.reserve(decision, self._reservations(decision, decisions)) for decision in decisions]
        # A claim may have a second proof, or be cited by another that was withdrawn after it.
        void = {held.judgment for held in (d.reserved for d in weighed) if held and not self.keeps(held)}
        if void:
            self.withdraw([theorem for theorem in decider.proved if theorem.judgment in void])
        return weighed

    def _reservations(self, decision: Decision, others: Sequence[Decision]) -> Iterable[Reservation]:
        if gate([decision.theorem], self.waived) == "fair":
            return self.terms.reservations
        return self.merged.reservations(decision, others) if self.terms.controls else ()

    def reserve(self, decision: Decision, more: Iterable[Reservation] = ()) -> Decision:
        """Return the decision as the gate leaves it. `more` are reservations that only the audit can see."""
        if (theorem := decision.theorem or decision.reserved) is None:
            return decision
        if added := tuple(more):
            key, theorem = theorem, replace(theorem, reservations=(*theorem.reservations, *added))
            self._names[theorem] = self.name_of(key)
        decision = replace(decision, theorem=theorem, reserved=None, waived=self.waived)
        if decision.verdict != "undecided":
            return decision
        if not self.keeps(theorem):
            self.withdraw([theorem, *decision.named])
        return replace(decision, theorem=None, witness=None, named=[], reserved=theorem)

    def keeps(self, theorem: Theorem | None) -> bool:
        """Return whether a certificate states it. `check` finds an untested one out, and may waive that."""
        blocks = blocking(theorem.reservations, self.waived) if theorem else ()
        return theorem is not None and all(isinstance(block, Untested | SeenBeyond) for block in blocks)

    def withdraw(self, theorems: Sequence[Theorem]) -> None:
        """Drop theorems that are true, but that a certificate would pass off as answers to the question."""
        names = set(map(self.name_of, theorems))
        cited = set[str]()
        for name, step in reversed(list(self.steps.items())):
            if name in names and name not in cited:
                del self.steps[name]
                continue
            self.steps[name] = replace(step, theorem=step.theorem and name not in names)
            cited.update(step.premises)

    @cached_property
    def merged(self) -> MergedControls:
        return MergedControls(self.table, self.theory, self.terms.controls)

    @cached_property
    def estimator(self) -> IntervalEstimator:
        return IntervalEstimator(self.data, self.theory.alpha)

    @cached_property
    def shared(self) -> frozenset[Value]:
        return shared_values(self.table, self.protected)

    def group_rates(
        self, variables: Sequence[str], tallies: Mapping[Key, Tally], order: Sequence[str] = ()
    ) -> list[GroupRate]:
        """Return the rates, with intervals, of those groups of these variables that have rows."""
        return [
            GroupRate(Named.of(variables, group, self.shared, order), rate)
            for group, tally in tallies.items()
            if (rate := self.estimator.rate(tally))
        ]

    def _normal(self, question: FairnessClaim) -> FairnessClaim:
        return cast(FairnessClaim, self.theory.normal(cast(Judgment, question)))

    @property
    def bound_graph(self) -> Graph | None:
        """The graph that the rules read, with `let` and `where`. If those contradict it, the graph alone."""
        try:
            whole = self.theory.bound_graph
        except Refusal:
            return self.theory.graph
        # A filter or a weight that touches nothing in the graph would only clutter it.
        near = {node: [*whole.parents[node], *whole.children[node]] for node in whole.nodes}
        named = list(cast(Graph, self.theory.graph).nodes)
        kept = {*named, *reachable(near, named)}
        edges = [edge for edge in whole.edges if edge[0] in kept]
        return Graph(edges, whole.confounded, named, whole.latent & kept - set(self.theory.selected))

    def strata(self, question: FairnessClaim) -> Strata:
        return self.data.strata(self.theory.scope(question))

    def known_groups(self, question: FairnessClaim) -> int:
        return sum(MISSING not in group for group in self.table.count(question.protected))

    def p_value(self, question: FairnessClaim, theorem: Theorem | None = None) -> float | None:
        """Return the stratified test's p-value, before any allowance for other tests. Exact data have none.

        Of numbers in order it is that of the test which gave the `theorem`, or else the least.
        """
        scope, level = self.theory.scope(question), self.theory.level
        if self.data.exact:
            return None
        if scope.about[0] not in self.ordered:
            return self.data.dependence(scope, level)
        if theorem and theorem.rule in ("test", "ranks"):
            return theorem.evidence.p_value
        return min(view.p_value(level) for view, _ in self.data.views(scope))

    def explain(self, refusal: Refusal, claim: Judgment | FairnessClaim, rule: str) -> Diagnostic:
        return self.setting.diagnose(refusal, Line(StepLine("", cast(Judgment, claim), rule)), flags=True)

    def error(self, refusal: Refusal, claim: Judgment | FairnessClaim, rule: str) -> TndpqError:
        """Return the error for a refusal that is the fault of the input."""
        return TndpqError.of(self.explain(refusal, claim, rule))
