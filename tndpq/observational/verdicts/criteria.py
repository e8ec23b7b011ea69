"""Each criterion as a question of fairness, for the kernel to decide."""

from collections import Counter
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
_TOO_FEW_GROUPS = "fewer than two groups have the rows that it compares"
_NO_FLAGS = "it needs each row's flag, and the table has only its probability"


@dataclass(frozen=True)
class Criterion:
    """With an `obstacle`, the question is not put to the kernel. `cutoff` marks separation at a cutoff."""

    name: str
    question: FairnessClaim
    banded: bool = False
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

    @property
    def public_name(self) -> str:
        """A verdict on a score's bands says less, so it goes by another name."""
        return f"banded_{self.name}" if self.banded else self.name


def whole_criteria(study: Study) -> Iterator[Criterion]:
    """Yield the criteria about all rows, for each subset of the protected variables."""
    for protected in study.subsets:
        if not study.is_observed(protected):
            yield from _criteria(study, protected)
            continue
        lack = _TOO_FEW_GROUPS if len(study.table.count(protected)) > 1 else "there is only one group"
        for criterion in _criteria(study, protected):
            yield (
                criterion
                if criterion.obstacle or _comparable(study, criterion)
                else replace(criterion, obstacle=lack)
            )


def sliced_criteria(study: Study, slicing: Slicing, criteria: Sequence[Criterion]) -> Iterator[Criterion]:
    """Yield these criteria about all rows as they are asked of each slice."""
    comparable = [set() if whole.obstacle else _comparable(study, whole, slicing.by) for whole in criteria]
    for value in slicing.values:
        for whole, slices in zip(criteria, comparable, strict=True):
            obstacle = "" if (value,) in slices else whole.obstacle or _TOO_FEW_GROUPS
            if not slicing.compares(whole.protected, value):
                obstacle = slicing.lack_words(whole.protected, value)
            yield replace(
                whole, question=slicing.within(whole.question, value), slice=value, obstacle=obstacle
            )


def _comparable(study: Study, criterion: Criterion, *by: str) -> set[tuple[Cell, ...]]:
    """Return the values of `by` at which several groups have the rows that the criterion compares."""
    among, width = criterion.question.among, len(by) + len(criterion.protected)
    cells = study.table.count((*by, *criterion.protected, *among.variables))
    groups = {cell[:width] for cell in cells if among.admits(cell[width:])}
    return {key for key, count in Counter(group[: len(by)] for group in groups).items() if count > 1}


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
        compared=[*request.target.variables, *request.outcomes],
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

    def ask(name: str, on: str, held: str | None = None, *contexts: Context) -> Criterion:
        given, among = request.given if held is None else (held, *request.given), EVERYONE.join(*contexts)
        banded = bool(score and score.scale.banded and score.compared in (on, held))
        tolerance = (request.tolerances or {}).get("banded_" * banded + name, request.tolerance)
        scope = protected, given, tolerance, None if on == study.table.spec.target else on, among
        kind = AtCutoffs if tolerance and on in study.ordered else Fairness
        question = Adjusted(True, *scope, request.adjust) if request.adjust else kind(True, *scope)
        needs_flags = study.table.probability_variable in (*given, *among.variables)
        return Criterion(name, question, banded, obstacle=_NO_FLAGS if needs_flags else "")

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
