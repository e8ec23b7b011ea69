"""What a reader must know beside a result. `check` and the audits say it in the same words."""

from tndpq.kernel.judgments import FairnessClaim, Positive, Relation
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory
from tndpq.syntax import printer

ESTIMATE = "an estimate from a sample"
SAME_SIGNS = "the result goes with each group, and with its probability, in the same direction"


def fit_assumption(controls: str) -> str:
    """Return what an adjusted gap takes on trust."""
    return (
        f"that smooth curves and boosted trees in {controls} capture how these go with the group or "
        "with the target"
    )


def qualifiers(theorem: Theorem, theory: Theory | None) -> list[str]:
    """Return what must stand beside a judgment wherever it is shown."""
    judgment, remarks = theorem.judgment, [ESTIMATE] if theorem.estimated else []
    if theory and isinstance(judgment, FairnessClaim):
        if judgment.on is None:
            remarks.append(f"target {printer.name(theory.about(judgment))}")
        if judgment.fair:
            from tndpq.messages.blind_spots import blind_spots

            remarks += blind_spots(judgment, theory)
        if theorem.rests("fitted"):
            remarks.append("assuming that the fit captures the controls")
        if theorem.rests("calibrated"):
            remarks.append("if the probabilities are calibrated")
        if theorem.rests("covariance"):
            remarks.append(f"ASSUMED that {SAME_SIGNS}")
        elif theorem.assumed:
            from tndpq.messages.assumptions import theorem_assumption

            remarks.append(f"ASSUMED {theorem_assumption(theorem, theory)}")
    elif theory and theory.model:
        from tndpq.messages.models import model_caveats

        remarks += model_caveats(judgment, theory.model)
    if theorem.rests("graph") and (isinstance(judgment, Relation | Positive) or judgment.imposed):
        remarks.append("ASSUMED that the causal graph lacks no edge or hidden cause")
    return [*remarks, "untested"] if theorem.rests("untested") or theorem.rests("covariance") else remarks
