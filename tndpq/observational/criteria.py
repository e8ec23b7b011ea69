"""Each criterion as a question of fairness, for the kernel to decide."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from tndpq.audit.auditor import Auditor
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.judgments import Fairness
from tndpq.kernel.values import Value
from tndpq.observational.blanks import hiding_columns
from tndpq.observational.measures.rates import RateName
from tndpq.observational.study.opening import Study
from tndpq.prover.decider import Decision

RATES_OF: dict[str, tuple[RateName, ...]] = {
    "independence": ("selection",),
    "separation": ("fpr", "fnr"),
    "sufficiency": ("ppv", "npv"),
    "predictive_parity": ("ppv",),
    "equal_fpr": ("fpr",),
    "equal_fnr": ("fnr",),
}
"""The rates that each criterion for a flag asks to be equal."""
PARTS = {"separation": ("equal_fpr", "equal_fnr"), "sufficiency": ("predictive_parity",)}
"""The criteria that are one stratum of another, which so fails with them."""
VERDICTS = {"fair": "holds", "unfair": "fails", "undecided": "undecided"}


@dataclass(frozen=True)
class Criterion:
    """With an `obstacle`, the question is not put to the kernel. `cutoff` marks separation at a cutoff."""

    name: str
    question: Fairness
    cutoff: Value | None = None
    obstacle: str = ""
    decision: Decision | None = None
    hiding: tuple[str, ...] = ()
    """The columns whose empty cells keep it from holding, though it does in the complete rows."""

    @property
    def protected(self) -> tuple[str, ...]:
        return self.question.protected

    @property
    def verdict(self) -> str:
        return VERDICTS[self.decision.verdict] if self.decision else "undecided"


def decide_criteria(study: Study, alpha: Fraction) -> tuple[Auditor, list[Criterion]]:
    """All the verdicts share α. A question that the table cannot answer takes none of it."""
    criteria = [_screened(study, each) for subset in study.subsets for each in _criteria(study, subset)]
    asked = [criterion for criterion in criteria if not criterion.obstacle]
    questions = list(dict.fromkeys(criterion.question for criterion in asked))
    titles = {
        each.question: each.name + (f"_from_{each.cutoff}" if each.cutoff else "") for each in asked[::-1]
    }
    auditor = Auditor(study.table, study.request.protected, alpha, questions)
    decisions = dict(zip(questions, auditor.decide(questions, titles), strict=True))
    fair = [question for question in questions if decisions[question].verdict == "fair"]
    hiding = {each: columns for each in fair if (columns := hiding_columns(study, auditor, each))}
    _withdraw(auditor, [decisions[question] for question in hiding])

    def settled(criterion: Criterion) -> Criterion:
        question = criterion.question
        if question not in hiding:
            return replace(criterion, decision=decisions[question])
        whole = replace(question, among=question.among.less(study.markers))
        undecided = Decision(decisions[question].question)
        return replace(criterion, question=whole, decision=undecided, hiding=hiding[question])

    return auditor, [each if each.obstacle else settled(each) for each in criteria]


def _withdraw(auditor: Auditor, decisions: list[Decision]) -> None:
    """These theorems are true of the complete rows, but a certificate would pass them off as criteria."""
    names = {auditor.name_of(each.theorem) for each in decisions if each.theorem}
    cited = set[str]()
    for name, step in reversed(list(auditor.steps.items())):
        if name in names and name not in cited:
            del auditor.steps[name]
            continue
        auditor.steps[name] = replace(step, theorem=step.theorem and name not in names)
        cited.update(step.premises)


def _criteria(study: Study, protected: tuple[str, ...]) -> Iterator[Criterion]:
    request, flag, outcome, score = study.request, study.flag, study.outcome, study.score

    def ask(name: str, on: str, held: str | None = None, *among: Context) -> Criterion:
        given = request.given if held is None else (held, *request.given)
        about = None if on == study.target else on
        question = Fairness(True, protected, given, request.tolerance, about, EVERYONE.join(*among))
        return Criterion(name, question)

    yield ask("independence", study.target)
    if flag and outcome:
        yield ask("separation", flag.variable, outcome.variable, study.known)
        yield ask("sufficiency", outcome.variable, flag.variable, study.known)
        yield ask("predictive_parity", outcome.variable, None, flag.event(True), study.known)
        yield ask("equal_fpr", flag.variable, None, outcome.event(False), study.known)
        yield ask("equal_fnr", flag.variable, None, outcome.event(True), study.known)
    if score:
        yield ask("score_independence", score.compared, None, score.known)
    if score and outcome:
        yield ask("score_separation", score.compared, outcome.variable, score.known, study.known)
        yield ask("score_sufficiency", outcome.variable, score.held, score.known, study.known)
        # Cutoffs of the intersections would take most of α from the criteria above.
        for cutoff, variable in score.cutoffs.items() if len(protected) == 1 else ():
            separation = ask("separation", variable, outcome.variable, score.known, study.known)
            yield replace(separation, cutoff=cutoff)


def _screened(study: Study, criterion: Criterion) -> Criterion:
    question = criterion.question
    among, size = dict(question.among), len(question.protected)
    if study.table.chance_variable in (*question.given, *among):
        return replace(criterion, obstacle="it needs each row's flag, and the table has only its probability")
    groups = {
        cell[:size]
        for cell in study.table.count((*question.protected, *among))
        if all(value in values for value, values in zip(cell[size:], among.values(), strict=True))
    }
    if len(groups) > 1:
        return criterion
    if len(study.table.count(question.protected)) == 1:
        return replace(criterion, obstacle="there is only one group")
    return replace(criterion, obstacle="fewer than two groups have the rows that it compares")
