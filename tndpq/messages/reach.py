"""How little a true `fair` may say: the ways in which its author could have narrowed the question."""

from collections.abc import Iterator
from fractions import Fraction

from tndpq.kernel.context import EVERYONE
from tndpq.kernel.judgments import Fairness, Judgment
from tndpq.kernel.sources.data import Data
from tndpq.kernel.theory import Theory
from tndpq.numerals import in_points, percent
from tndpq.syntax import printer
from tndpq.text import listing


def narrowings(verdict: Judgment, theory: Theory) -> Iterator[str]:
    """Each follows the word "fair": "only among job: pilot (2.0% of the rows)"."""
    if not isinstance(verdict, Fairness):
        return
    about = theory.about(verdict)
    if verdict.on is not None:
        target = "" if theory.target is None else f", not on the target {printer.name(theory.target)}"
        yield f"on {printer.name(about)}{target}"
    if verdict.among:
        tally = theory.source.tally(EVERYONE, verdict.among) if isinstance(theory.source, Data) else None
        share = f" ({percent(Fraction(tally.mean))} of the rows)" if tally else ""
        yield f"only among {printer.context(verdict.among)}{share}"
    if verdict.given:
        yield f"only between people alike in {listing([*map(printer.name, verdict.given)], 6)}"
    for name in verdict.given:
        for other in (about, *verdict.protected):
            if _read(name, theory) & _read(other, theory):
                shared = f"{printer.name(name)}, which shares a column with {printer.name(other)}"
                yield f"given {shared} and so may hide any gap"
    if verdict.tolerance >= 1:
        yield "within 100 points, which any classifier is"
    elif verdict.tolerance:
        yield f"with gaps of up to {in_points(verdict.tolerance)} points allowed"


def _read(variable: str, theory: Theory) -> set[str]:
    """A variable, and all that it is worked out from."""
    names = [variable]
    for name in names:
        names += [read for read in theory.defined.get(name, ()) if read not in names]
    return set(names)
