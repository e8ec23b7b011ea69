"""The check on an `open` line."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tndpq.checker.blame import invalid
from tndpq.checker.declarations import Declarations
from tndpq.kernel.judgments import Claim
from tndpq.kernel.theory import Theory
from tndpq.syntax import statements as s
from tndpq.syntax.statements import Line
from tndpq.text import did_you_mean

if TYPE_CHECKING:
    from tndpq.tables import CountedTable


def require_named(
    claim: Claim,
    line: Line,
    lines: Sequence[Line],
    theory: Theory,
    declared: Declarations,
    table: "CountedTable | None",
) -> None:
    """Refuse an open question about no variable, which would pass for one that was really asked."""
    known = {*theory.protected, theory.target, *theory.ranges, *declared.latent}
    known.update(theory.graph.nodes if theory.graph else ())
    known.update(name for listed_line in declared.of(s.Ground) for name in listed_line.sequent.variables)
    known.update(
        name for listed_line in declared.of(s.ObservedLine) for name in listed_line.frequency.variables
    )
    if listed := theory.lines:
        steps = (other.statement for other in lines if isinstance(other.statement, s.StepLine))
        known.update(name for step in steps for name in step.claim.variables)
    for name in claim.variables:
        if name not in known and (listed or theory.source.lacks(name)):
            names = [*filter(None, known), *(table.variables if table else ())]
            advice = did_you_mean(name, names) or "name a variable of this file, or remove the line"
            raise invalid(
                line, f"this open question is about `{name}`, and there is no such variable", advice
            )
