"""Each criterion as a question of fairness, for the kernel to decide."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from tndpq.auditing.assessment import Assessment
from tndpq.auditing.auditor import Auditor, Terms
from tndpq.auditing.kinds import assess
from tndpq.auditing.slices.slicing import Slicing
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.judgments import Adjusted, AtCutoffs, ByRatio, Fairness, FairnessClaim
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.table.reservations import ConstantTarget, IncompleteRows
from tndpq.kernel.trusted import Cell
from tndpq.kernel.values import MISSING, Value
from tndpq.observational.measures.rates import RateName
from tndpq.observational.study.opening import Study

RATES_OF: dict[str, tuple[RateName, ...]] = {
    "independence": ("selection",),
    "impact_ratio": ("selection",),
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
    question: FairnessClaim
    cutoff: Value | None = None
    obstacle: str = ""
    slice: Value | None = None
    assessment: Assessment | None = None

    @property
    def protected(self) -> tuple[str, ...]:
        return self.question.protected

    @property
    def verdict(self) -> str:
        return VERDICTS[self.assessment.verdict] if self.assessment else "undecided"


def is_banded(study: Study, criterion: Criterion) -> bool:
    """Return whether it is about a score's bands. That says less, so it goes by another name."""
    score, question = study.score, criterion.question
    if criterion.name in RATES_OF or not (score and score.scale.banded):
        return False
    return score.compared in (question.on or study.table.spec.target, *question.given)


def public_name(study: Study, criterion: Criterion) -> str:
    return f"banded_{criterion.name}" if is_banded(study, criterion) else criterion.name


def whole_criteria(study: Study) -> list[Criterion]:
    asked = (criterion for subset in study.subsets for criterion in _criteria(study, subset))
    return [_screened(study, criterion, () in _crowded(study, criterion.question, ())) for criterion in asked]


def sliced_criteria(study: Study, slicing: Slicing, criteria: Sequence[Criterion]) -> Iterator[Criterion]:
    crowded = [_crowded(study, whole.question, (slicing.by,)) for whole in criteria]
    for value in slicing.values:
        for whole, several in zip(criteria, crowded, strict=True):
            sliced = replace(whole, question=slicing.within(whole.question, value), slice=value)
            yield (
                _screened(study, sliced, (value,) in several)
                if slicing.compares(whole.protected, value)
                else replace(sliced, obstacle=slicing.lack_words(whole.protected, value))
            )


def decide_criteria(
    study: Study, alpha: Fraction, criteria: Sequence[Criterion], slicing: Slicing | None = None
) -> tuple[Auditor, list[Criterion]]:
    """Return the criteria with their assessments. They share α, but one with an obstacle takes none of it."""
    asked = [criterion for criterion in criteria if not criterion.obstacle]
    questions = list(dict.fromkeys(criterion.question for criterion in asked))
    titles = {
        entry.question: entry.name + (f"_from_{entry.cutoff}" if entry.cutoff else "")
        for entry in asked[::-1]
    }
    request, score = study.request, study.score
    terms = Terms(
        held={*request.given, *request.adjust, *filter(None, [request.by])},
        score=score.held if score else None,
        compared=[*request.target.variables, *(request.outcome.variables if request.outcome else ())],
        codes=[*request.codes, *([score.compared] if score else ())],
        reservations=list(_reservations(study)),
    )
    auditor = Auditor.of_table(
        study.table, request.protected, alpha, questions, ordered=study.ordered, terms=terms
    )
    assessments = assess(auditor, questions, slicing, titles)
    return auditor, [
        entry if entry.obstacle else replace(entry, assessment=assessments[entry.question])
        for entry in criteria
    ]


def _reservations(study: Study) -> Iterator[Reservation]:
    """Yield those that stand against every criterion that holds.

    Sufficiency is about the outcome, so the kernel cannot tell that the classifier never varies. It may
    well be constant in the rows that `where` keeps, as where only the accepted have an outcome.
    """
    if study.unplaced:
        yield IncompleteRows(study.unplaced)
    table, target = study.table, study.target
    alike = study.outcome and not study.by_probability and len(table.count([target])) < 2
    if alike and len(table.found(target) - {MISSING}) < 2:
        yield ConstantTarget(target)


def _criteria(study: Study, protected: tuple[str, ...]) -> Iterator[Criterion]:
    request, flag, outcome, score = study.request, study.flag, study.outcome, study.score

    def ask(name: str, on: str, held: str | None = None, *among: Context) -> Criterion:
        given = request.given if held is None else (held, *request.given)
        about = None if on == study.table.spec.target else on
        scope = protected, given, request.tolerance, about, EVERYONE.join(*among)
        if request.adjust:
            return Criterion(name, Adjusted(True, *scope, request.adjust))
        kind = AtCutoffs if request.tolerance and on in study.ordered else Fairness
        return Criterion(name, kind(True, *scope))

    if not request.score_alone:
        yield ask("independence", study.target)
    if flag and request.ratio is not None:
        wanted = flag.positive if study.favours_positive else flag.negative
        question = ByRatio(True, protected, request.given, ratio=request.ratio, favourable=wanted)
        occurs = study.by_probability or (wanted,) in study.table.count([study.target])
        yield Criterion(
            "impact_ratio", question, obstacle="" if occurs else "no row has the favourable result"
        )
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
        for cutoff, variable in score.cutoffs.items() if len(protected) == 1 and not request.adjust else ():
            separation = ask("separation", variable, outcome.variable, score.known, study.known)
            yield replace(separation, cutoff=cutoff)


def _crowded(study: Study, question: FairnessClaim, by: tuple[str, ...]) -> set[tuple[Cell, ...]]:
    """Return the values of `by` at which several groups have the rows that the question compares."""
    among, start, end = dict(question.among), len(by), len(by) + len(question.protected)
    groups: dict[tuple[Cell, ...], set[tuple[Cell, ...]]] = {}
    if not _needs_flags(study, question):
        for cell in study.table.count((*by, *question.protected, *among)):
            if all(value in values for value, values in zip(cell[end:], among.values(), strict=True)):
                groups.setdefault(cell[:start], set()).add(cell[start:end])
    return {key for key, present in groups.items() if len(present) > 1}


def _needs_flags(study: Study, question: FairnessClaim) -> bool:
    return study.table.probability_variable in (*question.given, *question.among.variables)


def _screened(study: Study, criterion: Criterion, crowded: bool) -> Criterion:
    question = criterion.question
    if _needs_flags(study, question):
        return replace(criterion, obstacle="it needs each row's flag, and the table has only its probability")
    if crowded:
        return criterion
    if len(study.table.count(question.protected)) == 1:
        return replace(criterion, obstacle="there is only one group")
    return replace(criterion, obstacle="fewer than two groups have the rows that it compares")
