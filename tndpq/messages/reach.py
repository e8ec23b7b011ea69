"""How little a true `fair` may say: the ways in which its author could have narrowed the question."""

from collections.abc import Iterator
from dataclasses import fields
from fractions import Fraction

from tndpq.kernel.context import EVERYONE
from tndpq.kernel.judgments import FairnessClaim, Judgment, ValueFairness
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import Value
from tndpq.messages.blind_spots import blind_spots
from tndpq.numerals import in_points, percent
from tndpq.syntax import printer


def narrowings(verdict: Judgment, theory: Theory) -> Iterator[str]:
    """Yield phrases that follow the word "fair": "only among job: pilot (2.0% of the rows)"."""
    if not isinstance(verdict, FairnessClaim):
        return
    about = theory.about(verdict)
    if verdict.on is not None:
        target = "" if theory.target is None else f", not on the target {printer.name(theory.target)}"
        yield f"on {printer.name(about)}{target}"
    if verdict.among:
        tally = theory.rows and theory.rows.tally(EVERYONE, verdict.among)
        share = f" ({percent(Fraction(tally.mean))} of the rows)" if tally else ""
        yield f"only among {printer.context(verdict.among)}{share}"
    if verdict.given:
        yield f"only between people alike in {printer.listed(verdict.given, 6)}"
    yield from blind_spots(verdict, theory)
    if verdict.narrowing:
        parts = {part.name: getattr(verdict, part.name) for part in fields(verdict)}
        numbers = {name: printer.number(part) for name, part in parts.items() if isinstance(part, Fraction)}
        values = {name: printer.value(part) for name, part in parts.items() if isinstance(part, Value)}
        yield verdict.narrowing.format_map(numbers | values)
    if isinstance(verdict, ValueFairness):
        yield f"with gaps of up to {printer.number(verdict.tolerance)} in {printer.name(about)} allowed"
    elif verdict.tolerance >= 1:
        yield "within 100 points, which any classifier is"
    elif verdict.tolerance:
        yield f"with gaps of up to {in_points(verdict.tolerance)} points allowed"
