"""Rules without premises: what the classifier says, what was observed, and what is supposed."""

from collections.abc import Iterable

from tndpq.kernel import judgments as j
from tndpq.kernel import reasons as no
from tndpq.kernel.refusal import require
from tndpq.kernel.step import Basis, J, Step
from tndpq.kernel.theory import Theory


def ground(step: Step, theory: Theory) -> j.Judgment:
    """σ |~ e @ p, as a `ground` line lists it, or as the share of the rows matching σ that have e."""
    step.takes(0)
    claim = step.claim_of(j.Sequent)
    probability, step.evidence = theory.population.answer(claim.context, claim.event)
    step.rest_on("ground")
    step.basis = Basis(answered=True)
    if step.evidence.disputed:
        step.rest_on("disputed")
    if theory.source.sampled:
        step.rest_on("estimate")
    return j.Sequent(claim.context, claim.event, probability)


def observation(step: Step, theory: Theory) -> j.Frequency:
    """σ |- e @ k of n, as an `observed` line lists it, or as counted in the data."""
    step.takes(0)
    claim = step.claim_of(j.Frequency)
    step.rest_on("ground" if theory.source.tabular else "observed")
    return theory.population.count(claim.context, claim.event)


def assume(step: Step, theory: Theory) -> j.Judgment:
    """A sequent taken as a hypothesis, written `assume NAME. SEQUENT`. What cites it rests on it."""
    if not isinstance(step.claim, j.Conditional | j.Interval):
        step.claim_of(j.Sequent)
    step.rest_on("assume", step.name)
    return _supposed(step, theory)


def sorry(step: Step, theory: Theory) -> j.Judgment:
    """Any judgment, unproved. It leaves a hole, and so does every step that cites it."""
    step.rest_on("sorry", step.name)
    return _supposed(step, theory)


def _supposed(step: Step, theory: Theory) -> j.Judgment:
    step.takes(0)
    match claim := step.claim:
        case j.Sequent() | j.Conditional() | j.Trust() | j.Posterior():
            j.exact(claim.probability)
        case j.Interval():
            require(0 <= j.exact(claim.low) <= j.exact(claim.high) <= 1, no.EmptyInterval())
        case j.Prediction():
            j.exact(claim.value)
        case j.Expectation():
            j.exact(claim.expected)
    require_known(theory, claim, [name for context in claim.contexts.values() for name in context.variables])
    return claim


def hypothesis(step: Step, theory: Theory, kind: type[J]) -> J:
    """Return the claim of an `assume` about whole variables, on which the step then rests."""
    step.takes(0)
    claim = step.claim_of(kind)
    require_known(theory, claim)
    step.rest_on("assume", step.name)
    return claim


def require_known(theory: Theory, claim: j.Judgment, variables: Iterable[str] | None = None) -> None:
    """Refuse a misspelt name, under which a hypothesis would escape refutation by the data."""
    for variable in map(str, claim.variables if variables is None else variables):
        is_node = theory.graph and variable in theory.graph.nodes
        require(is_node or not theory.source.lacks(variable), no.NoColumn(variable))
    if not theory.source.tabular:
        theory.require_spelt(claim)
