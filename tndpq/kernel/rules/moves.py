"""`weakening` and `strengthening`, by what licenses them: an independence, or the graph."""

from tndpq.kernel.judgments import Sequent
from tndpq.kernel.rules.structural import move_by_graph
from tndpq.kernel.step import Step
from tndpq.kernel.theory import Theory


def _move(step: Step, theory: Theory, adding: bool) -> Sequent:
    if len(step.premises) > 1:
        from tndpq.kernel.rules.independence import move_by_lemma

        return move_by_lemma(step, theory, adding)
    if step.imposed:
        from tndpq.kernel.rules.interventions import move_under_do

        return move_under_do(step, theory, adding)
    return move_by_graph(step, theory, adding)


def weakening(step: Step, theory: Theory) -> Sequent:
    """From σ |~ t: δ @ p conclude σ, a: α |~ t: δ @ p.

    Condition 1: neither a -> t nor t -> a.

    Condition 2: σ blocks every path between a and t. A compound value, or `missing`, opens a
    collider but blocks nothing.

    Every variable must be a node of the graph, and the classifier must not refute the independence.
    What `let` defines depends on what it reads, and what `where` reads is known.
    For a product on the right, the conditions must hold for each of its variables.

    Under `do`, the graph loses the edges and hidden causes that enter the variables which are set.

    With a second premise, independent t of a given the variables of σ, no graph is needed. Each value of σ
    must be atomic, and σ, a: α must occur in the data; without data, the result rests on its being possible.
    """
    return _move(step, theory, adding=True)


def strengthening(step: Step, theory: Theory) -> Sequent:
    """From σ, a: α |~ t: δ @ p conclude σ |~ t: δ @ p, under the conditions of `weakening`.

    The listed sequents must not make σ, a: α impossible, since the premise would then say nothing.
    """
    return _move(step, theory, adding=False)
