"""Of all that a failed search met, what best explains the failure."""

from contextlib import suppress

from tndpq.kernel import judgments as j
from tndpq.kernel import reasons as no
from tndpq.kernel.context import EVERYONE, Context
from tndpq.prover.facts import OutOfEffort, Share
from tndpq.prover.search import Miss, NotFound, Search
from tndpq.prover.shares import asking, shares
from tndpq.prover.weakening import obstacle

_ORDER = ("limit", "refuted", "no-evidence", "mismatch", "probability", "premise")
"""Refusals that say more than that a premise was not found, the most telling first."""


def explanation(search: Search, claim: j.Judgment) -> list[Miss]:
    """The main reason first. For a verdict, one reason follows for each other rule."""
    if isinstance(claim, j.Fairness):
        own = {miss.rule: miss for miss in search.misses if miss.claim == claim}
        clashes = [miss for miss in search.misses if isinstance(miss.refusal, no.AgainstStep)]
        return clashes[:1] or sorted(own.values(), key=lambda miss: isinstance(miss.refusal, no.NoGraph))
    if not isinstance(claim, j.Query):
        return search.misses[:1]
    telling = [miss for miss in search.misses if miss.refusal.code in _ORDER]
    if isinstance(claim, j.Trust):  # A model that was not the claimed one says nothing.
        telling = [miss for miss in telling if not miss.stray]
    if telling:
        return [min(telling, key=lambda miss: (miss.stray, _ORDER.index(miss.refusal.code)))]
    if search.lacking:
        return [_lack(search, search.lacking[0])]
    if isinstance(claim, j.Trust):
        model = j.Sequent(EVERYONE, claim.event, claim.probability)
        return [Miss(NotFound("model", needed=model), claim, "auto")]
    return search.misses[:1] or [_lack(search, j.Sequent(claim.context, claim.event, None))]


def _lack(search: Search, query: Share) -> Miss:
    """Why a sequent or a count has no derivation."""
    if search.data and search.misses:
        return search.misses[0]
    with suppress(OutOfEffort):
        for at in range(len(query.event)) if len(query.event) > 1 else ():
            factor = asking(
                query, query.context.join(Context(query.event[:at])), Context.one(*query.event[at])
            )
            if not any(shares(search, factor)):
                return _lack(search, factor)
        if isinstance(query, j.Sequent) and (miss := obstacle(search, query)):
            return miss
    needed = asking(query, query.context, query.event)
    return Miss(NotFound("line" if isinstance(query, j.Sequent) else "count", needed), query, "auto")
