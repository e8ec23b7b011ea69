"""Where a `fair` may be true only because of how it was asked. These stand beside it everywhere."""

from collections.abc import Iterator
from itertools import product

from tndpq.kernel.graph import reachable
from tndpq.kernel.judgments import (
    FairnessClaim,
)
from tndpq.kernel.theory import Theory
from tndpq.messages.models import model_caveats
from tndpq.syntax import printer


def blind_spots(verdict: FairnessClaim, theory: Theory) -> Iterator[str]:
    about = theory.about(verdict)
    for way, names in (("given", verdict.given), ("among", verdict.among.variables)):
        for name, other in product(names, (about, *verdict.protected)):
            if _read(name, theory) & _read(other, theory):
                shared = f"{printer.name(name)}, which shares a column with {printer.name(other)}"
                yield f"{way} {shared} and so may hide any gap"
    if theory.model:
        yield from model_caveats(verdict, theory.model)
    if theory.rows:
        from tndpq.messages.table_blind_spots import table_blind_spots

        selecting = (name for names in theory.selected.values() for name in names)
        picked = any(_read(name, theory) & _read(about, theory) for name in selecting)
        yield from table_blind_spots(verdict, theory, theory.rows, picked)


def _read(variable: str, theory: Theory) -> set[str]:
    """Return a variable, and all that it is worked out from."""
    return set(reachable(theory.defined, [variable]))
