"""`dependent`, which denies an independence, and the rules that argue from a denial."""

from dataclasses import replace
from fractions import Fraction

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Names
from tndpq.kernel.evidence import Evidence
from tndpq.kernel.guards import reservations_of_draws
from tndpq.kernel.judgments import Dependence, Fairness, Independence, Judgment
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules import derive
from tndpq.kernel.rules.derived import exact_sequents, require_room
from tndpq.kernel.rules.fair_conditions import AgainstHypothesis, may_differ, require_inheritable
from tndpq.kernel.rules.independence import comparisons, unrefuted
from tndpq.kernel.rules.leaves import hypothesis, require_known
from tndpq.kernel.rules.positivity import require_possible
from tndpq.kernel.step import Basis, Step, Theorem, lineage
from tndpq.kernel.theory import Theory

Deniable = Independence | Dependence | Fairness


class NoDenial(Refusal, code="premise", at="premises"):
    message = "`{other}` does not deny `{one}`"
    help = "cite the hypothesis, then a judgment that follows from it, then the denial of that judgment"
    one: Judgment
    other: Judgment


class Undeniable(Refusal, code="mismatch"):
    message = "`{judgment}` has no denial, so contraposition cannot use it"
    help = "use `independent`, `dependent`, or a plain `fair` or `unfair`"
    judgment: Judgment


class NotTwoValued(Refusal, code="premise", at="variable"):
    message = "`{variable}` is not known to have exactly two values"
    note = "with a third, its effects on the two sides can cancel"
    help = "if it has two, declare them: `values {variable} = …`"
    variable: str


def inherited(step: Step) -> Basis:
    """Return the witnesses and the reservations of all that the step cites, which an `unfair` must keep."""
    cited = lineage(step.premises)
    reservations = (one for theorem in cited for one in (*theorem.reservations, *theorem.basis.reservations))
    witnesses = (context for theorem in cited for context in theorem.basis.witnesses)
    return Basis(witnesses=tuple(dict.fromkeys(witnesses)), reservations=tuple(dict.fromkeys(reservations)))


def require_witnesses(step: Step, theory: Theory, unfair: Theorem) -> None:
    """Require people behind an `unfair`. A classifier also answers for inputs that nobody has."""
    for context in unfair.origin.basis.witnesses:
        require_possible(step, theory, context)


def with_room(step: Step, theory: Theory, claim: Dependence) -> Dependence:
    """Return the claim, unless exact rows, or lines for every cell, show the independence."""
    source = theory.population
    asked = not any(map(source.lacks, claim.variables)) and all(map(source.tells, claim.given))
    if asked and not step.rests("suppose"):
        readings = [claim] if source.tabular else [claim, replace(claim, left=claim.right, right=claim.left)]
        for reading in readings:
            room = any(may_differ(theory, scope, Fraction(0)) for scope in comparisons(theory, reading))
            require(room, AgainstHypothesis(claim))
    return claim


def assume(step: Step, theory: Theory) -> Dependence:
    """So may a dependence, unless exact rows, or lines for every cell, have no gap."""
    return with_room(step, theory, hypothesis(step, theory, Dependence))


def witness(step: Step, theory: Theory) -> Dependence:
    """It gives dependent T of A given X from two exact sequents that give one event of T different chances.

    Their contexts must be possible, give X the same single values, and otherwise name only variables of A.
    T and A may change places.
    """
    step.takes(2)
    claim, (one, other) = step.claim_of(Dependence), exact_sequents(step)
    stratum = one.context.only(claim.given).single
    alike = len(stratum) == len(claim.given) and other.context.only(claim.given) == stratum
    require(alike, no.PremiseShape("alike in what is given, with one value for each variable"))
    about, groups = (
        {*one.event.variables},
        {*one.context.variables, *other.context.variables} - {*claim.given},
    )
    sides = ((claim.left, claim.right), (claim.right, claim.left))
    fits = one.event == other.event and any(about <= {*left} and groups <= {*right} for left, right in sides)
    require(fits, no.PremiseShape("about one event of one side, in contexts of the other side"))
    require(one.p != other.p, no.SmallGap(Fraction(0), Fraction(0)))
    for sequent in (one, other):
        require_possible(step, theory, sequent.context)
    step.basis = Basis(witnesses=(one.context, other.context))
    step.evidence = Evidence(gap=abs(one.p - other.p))
    return with_room(step, theory, claim)


def test(step: Step, theory: Theory) -> Dependence:
    """It gives dependent T of A given X in the same way. Several variables in T share the level."""
    step.takes(0)
    claim = step.claim_of(Dependence)
    scopes = list(comparisons(theory, claim))
    shared, refusals = replace(theory, family=theory.family * len(scopes)), list[Refusal]()
    for groups, (about,), given, _ in scopes:
        part = Step(step.name, Fairness(False, groups, given, on=about), ())
        try:
            derive("test", part, shared)
        except Refusal as refusal:
            refusals.append(refusal)
            continue
        step.rests_on += (support for support in part.rests_on if support.kind != "test")
        step.evidence = part.evidence
        if part.tests:
            step.tested(theory.level)
        if (data := theory.rows) and data.sampled:
            step.basis = Basis(
                reservations=tuple(reservations_of_draws(part.claim_of(Fairness), data.table, theory))
            )
        return claim
    raise refusals[0]


def symmetry(step: Step, theory: Theory) -> Dependence:
    """Likewise for `dependent`."""
    (premise,) = step.premises_of(Dependence, 1)
    step.basis = inherited(step)
    return Dependence(premise.right, premise.left, premise.given)


def subset(step: Step, theory: Theory) -> Dependence:
    """From dependent T of A given X conclude dependent T of A, B given X. T may grow too."""
    (premise,), claim = step.premises_of(Dependence, 1), step.claim_of(Dependence)
    grows = {*premise.left} <= {*claim.left} and {*premise.right} <= {*claim.right}
    require(grows, no.PremiseShape("T of A given X, for T of A, B given X"))
    require_known(theory, claim)
    step.basis = inherited(step)
    return replace(claim, given=premise.given)


def _deniable(judgment: Judgment) -> Deniable:
    if not isinstance(judgment, Deniable):
        raise Undeniable(judgment)
    return judgment


def denial(judgment: Deniable) -> Deniable:
    """Return the judgment that holds just when this one does not."""
    if isinstance(judgment, Fairness):
        return replace(judgment, fair=not judgment.fair)
    kind = Dependence if isinstance(judgment, Independence) else Independence
    return kind(judgment.left, judgment.right, judgment.given)


def _affirms(judgment: Deniable) -> bool:
    """Return whether it says that there is no gap."""
    return judgment.fair if isinstance(judgment, Fairness) else isinstance(judgment, Independence)


def _question(theory: Theory, judgment: Deniable) -> tuple[set[Names], Names]:
    if isinstance(judgment, Fairness):
        return {(theory.about(judgment),), judgment.protected}, judgment.given
    return {judgment.left, judgment.right}, judgment.given


def _denies(theory: Theory, one: Deniable, other: Deniable) -> bool:
    even, gap = (one, other) if _affirms(one) else (other, one)
    if not _affirms(even) or _affirms(gap):
        return False
    if isinstance(even, Fairness) and isinstance(gap, Fairness) and (even.tolerance or even.among):
        return gap.tolerance >= even.tolerance and replace(gap, fair=True, tolerance=even.tolerance) == even
    # A tolerance leaves room for a dependence, and some rows do not speak for all.
    loose = isinstance(even, Fairness) and even.tolerance
    partial = any(isinstance(side, Fairness) and side.among for side in (even, gap))
    return not (loose or partial) and _question(theory, even) == _question(theory, gap)


def suppose(step: Step, theory: Theory) -> Deniable:
    """A hypothesis that is meant to be refuted, written `suppose NAME. JUDGMENT`.

    It is an independence, a dependence, or a plain `fair` or `unfair`. Unlike with `assume`, neither it nor
    the independences and verdicts that follow from it are held to the classifier or to other steps. They
    count for nothing until `contraposition` discharges it.
    """
    step.takes(0)
    claim = _deniable(step.claim)
    require(not theory.model, no.NoDistribution())
    require_known(theory, claim)
    step.rest_on("suppose", step.name)
    step.basis = Basis(for_subset=require_inheritable)
    return claim


def contraposition(step: Step, theory: Theory) -> Deniable:
    """From a hypothesis, a judgment that rests on it, and that judgment's denial, deny the hypothesis.

    `dependent` denies `independent`, and `unfair … beyond ε` denies `fair … within ε`. With no tolerance and
    no `among`, a verdict counts as the independence or dependence of its target.

    The hypothesis, a `suppose` or an `assume`, is discharged. The conclusion rests on all else that the
    premises rest on: other hypotheses, holes, the graph and tests. The classifier can refute it, and a `fair`
    must meet the conditions of any other. With a test among the premises, no verdict may have `among`.
    """
    step.takes(3)
    require(not theory.model, no.NoDistribution())
    hypothesis, derived, denied = step.premises
    stated = [support for support in hypothesis.own if support.kind in ("suppose", "assume")]
    require(
        stated and not hypothesis.premises, no.PremiseShape("a `suppose` or an `assume`, and then two steps")
    )
    supposed, one, other = (_deniable(premise.judgment) for premise in step.premises)
    require(stated[0] in derived.rests_on, no.PremiseShape("a hypothesis, then a step that rests on it"))
    require(_denies(theory, one, other), NoDenial(one, other))
    # A stratum that was picked for its test must pay for that, which only `subset` has it do.
    picked = any(isinstance(judgment, Fairness) and judgment.among for judgment in (supposed, one, other))
    require(
        not (picked and step.rests("test")), no.PremiseShape("without `among`, since one rests on a test")
    )
    # The conclusion is checked as a step without premises, so that the hypothesis plays no part in it.
    kept = (derived.rests_on | denied.rests_on) - {stated[0]}
    alone = Step(step.name, step.claim, (), list(kept))
    require_witnesses(alone, theory, denied if _affirms(one) else derived)
    conclusion = denial(supposed)
    if isinstance(conclusion, Independence):
        unrefuted(alone, theory, conclusion)
    elif isinstance(conclusion, Dependence):
        with_room(alone, theory, conclusion)
    elif conclusion.fair:
        require_inheritable(alone, theory, conclusion)
    else:
        require_room(alone, theory, conclusion)
    step.rests_on, step.evidence, step.tests = alone.rests_on, alone.evidence, alone.tests
    step.basis = inherited(step)._replace(for_subset=alone.basis.for_subset, discharged=stated[0])
    return conclusion


def two_valued(step: Step, theory: Theory) -> Independence:
    """From independent A of R, independent A of R given Y and dependent R of Y conclude independent A of Y.

    Y is one variable with exactly two values: declared, or in an exact table. The first two premises then
    make A independent of Y, or else R, and the third says which. Nothing else may be given, since the choice
    could fall one way in one stratum and the other way in the next. It is known as weak transitivity.
    """
    step.takes(3)
    plain, given = step.premise(0, Independence), step.premise(1, Independence)
    informative = step.premise(2, Dependence)
    fits = (
        len(given.given) == 1
        and plain == replace(given, given=())
        and _question(theory, informative) == ({given.right, given.given}, ())
    )
    require(fits, no.PremiseShape("A of R, then A of R given one Y, then `dependent R of Y`"))
    (variable,), data = given.given, theory.rows
    values = theory.ranges.get(variable, ())
    if not values and data and data.exact and data.tells(variable):
        values = tuple(data.values(variable))
        step.rest_on("ground")
    require(len(set(values)) == 2, NotTwoValued(variable))
    return unrefuted(step, theory, Independence(given.left, given.given))
