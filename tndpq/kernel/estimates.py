"""The check on a number that was derived from a sample's shares."""

from fractions import Fraction

from tndpq.kernel.judgments import Sequent
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.source import Source
from tndpq.kernel.split import node_of
from tndpq.kernel.theory import Theory


class NotCertain(Refusal, code="refuted", at="number"):
    message = "these estimates add up to {p} for an event that every row has"
    help = "they come from different rows; take them all from one context"
    p: Fraction


def refute_estimate(sequent: Sequent, theory: Theory, world: Source) -> None:
    """Refuse estimates that add up to the impossible. Those from different rows need not fit together."""
    source, event = theory.source, ((node_of(name), values) for name, values in sequent.event)
    certain = all(
        not source.lacks(name) and all(value in values for value in source.possible(name))
        for name, values in event
    )
    require(sequent.p == 1 or not certain, NotCertain(sequent.p))
    world.refute_estimate(sequent, theory.alpha)
