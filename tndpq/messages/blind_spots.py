"""Where a `fair` may be true only because of how it was asked. These stand beside it everywhere."""

from collections.abc import Iterable, Iterator
from itertools import product

from tndpq.kernel.edges import reachable
from tndpq.kernel.judgments import FairnessClaim
from tndpq.kernel.theory import Theory
from tndpq.messages.models import model_caveats
from tndpq.syntax import printer


def blind_spots(verdict: FairnessClaim, theory: Theory) -> Iterator[str]:
    about = theory.about(verdict)
    for way, names in (("given", verdict.given), ("among", verdict.among.variables)):
        for name, other in sharing_a_column(theory, names, (about, *verdict.protected)):
            shared = f"{printer.name(name)}, which shares a column with {printer.name(other)}"
            yield f"{way} {shared} and so may hide any gap"
    if theory.model:
        yield from model_caveats(verdict, theory.model)
    if theory.source.kind == "log":
        from tndpq.messages.logs import log_blind_spots

        yield from log_blind_spots(theory)
    if theory.rows:
        from tndpq.messages.table_blind_spots import table_blind_spots

        selecting = (name for names in theory.selected.values() for name in names)
        picked = any(sharing_a_column(theory, selecting, [about]))
        yield from table_blind_spots(verdict, theory, theory.rows, picked)


def sharing_a_column(
    theory: Theory, held: Iterable[str], compared: Iterable[str]
) -> Iterator[tuple[str, str]]:
    """Yield each variable `held` with each one `compared` that is worked out from the same column."""
    for name, other in product(held, compared):
        if reachable(theory.defined, [name]).keys() & reachable(theory.defined, [other]):
            yield name, other
