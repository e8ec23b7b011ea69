"""`positive`: every combination of some variables' values occurs. It is what `intersection` needs."""

from collections.abc import Iterator
from itertools import islice, product

from tndpq.kernel import reasons as no
from tndpq.kernel.context import EVERYONE, Context, Names
from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import Independence, Positive
from tndpq.kernel.listed.lines import EFFORT
from tndpq.kernel.listed.reasons import NoRange
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.derived import exact_sequents
from tndpq.kernel.rules.independence import in_normal_form, unrefuted
from tndpq.kernel.rules.leaves import hypothesis
from tndpq.kernel.rules.positivity import require_possible
from tndpq.kernel.step import Step
from tndpq.kernel.theory import Theory


class EmptyCombination(Refusal, code="refuted"):
    message = "nobody has {context}"
    help = "`positive` says that every combination occurs; name fewer variables"
    context: Context


class UnshownCombination(Refusal, code="no-evidence"):
    message = "nothing shows that anyone has {context}"
    help = "cite a sequent that gives it a probability above 0, or `assume` the judgment"
    context: Context


def _combinations(theory: Theory, names: Names) -> Iterator[Context]:
    return (Context.of(names, key) for key in product(*map(theory.source.possible, names)))


def _absent_from_rows(theory: Theory, names: Names) -> Context | None:
    """Return the first combination of these columns' values that no row has."""
    if (data := theory.rows) is None:
        return None
    occurring = data.strata(Scope((), names[-1:], names[:-1]))
    present = {(*key, value) for key in occurring.keys for value in occurring.values(key)}
    absent = (key for key in product(*map(data.possible, names)) if key not in present)
    return next((Context.of(names, key) for key in absent), None)


def _absent_from_lines(theory: Theory, names: Names) -> Context | None:
    """Return a combination that the lines rule out. Of undeclared values, those that they name count."""
    if (lines := theory.lines) is None:
        return None
    ranges = (
        [
            v
            for v in lines.named(name)
            if name in theory.ranges or not lines.impossible(Context.of([name], [v]))
        ]
        for name in names
    )
    contexts = (Context.of(names, key) for key in islice(product(*ranges), EFFORT))
    return next(filter(lines.impossible, contexts), None)


def _unrefuted(theory: Theory, claim: Positive) -> Positive:
    source = theory.population
    told = tuple(filter(source.tells, claim.names))
    if told and not source.sampled:
        absent = _absent_from_rows(theory, told) or _absent_from_lines(theory, told)
        require(absent is None, EmptyCombination(absent or EVERYONE))
    return claim


def assume(step: Step, theory: Theory) -> Positive:
    """`positive` may be assumed, unless exact rows or the lines rule a combination out."""
    return _unrefuted(theory, hypothesis(step, theory, Positive))


def exhaustion(step: Step, theory: Theory) -> Positive:
    """It gives positive R, Y if rows, lines or `observed` runs have each combination of their values.

    A premise σ |~ e @ p with p > 0 shows one too. Only an exact table needs no declared `values`, since a
    sample may have missed one.
    """
    claim, source = step.claim_of(Positive), theory.population
    for name in claim.names:
        require(not source.lacks(name), no.NoColumn(name))
        require(name in theory.ranges or (source.tabular and not source.sampled), NoRange(name))
    _unrefuted(theory, claim)
    shown = set[Context]()
    for sequent in exact_sequents(step):
        require(sequent.p, no.PremiseShape("probabilities above 0"))
        require_possible(step, theory, sequent.context)
        shown.add(sequent.context.join(sequent.event).only(claim.names))
    counted = theory.lines.observed.occurring(claim.names) if theory.lines else set()
    for context in _combinations(theory, claim.names):
        if context in counted:
            step.rest_on("observed")
        elif context not in shown:
            _require_shown(step, theory, context)
    return claim


def _require_shown(step: Step, theory: Theory, context: Context) -> None:
    data, lines = theory.rows, theory.lines
    tally = data and data.tally(EVERYONE, context)
    require((tally and tally.total) or (lines and lines.shows(context)), UnshownCombination(context))
    step.rest_on("ground")


def subset(step: Step, theory: Theory) -> Positive:
    """From positive R, Y, Z conclude positive R, Y."""
    (premise,), claim = step.premises_of(Positive, 1), step.claim_of(Positive)
    require(
        set(claim.names) <= set(premise.names), no.PremiseShape("`positive` for these variables and more")
    )
    return claim


def intersection(step: Step, theory: Theory) -> Independence:
    """From independent A of R given X, Y, independent A of Y given X, R and positive R, Y, X conclude
    independent A of R, Y given X.

    It is false without `positive`: if R always equals Y, both independences hold whatever A is.
    """
    step.takes(3)
    first, second = step.premise(0, Independence), step.premise(1, Independence)
    given = set(first.given) - set(second.right)
    fits = (
        first.left == second.left
        and set(first.given) == given.union(second.right)
        and set(second.given) == given.union(first.right)
    )
    require(fits, no.PremiseShape("A of R given X, Y, then A of Y given X, R, then `positive`"))
    covered = set(step.premise(2, Positive).names) >= {*first.right, *first.given}
    require(covered, no.PremiseShape("`positive` for all the variables after `of` and `given`"))
    return unrefuted(step, theory, in_normal_form(first.left, first.right + second.right, tuple(given)))
