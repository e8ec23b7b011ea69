"""Independences by the semigraphoid rules, and the sequents and verdicts that follow from them.

Those rules are complete for statements about one variable and one other (Matúš, 1992), so the search closes
what is known under contraction pair by pair, and then puts the claim together from its pairs.
"""

from collections.abc import Iterator, Set
from itertools import chain, combinations, product
from typing import cast

from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Fairness, Independence, Sequent
from tndpq.kernel.step import Theorem
from tndpq.prover.search import Derivation, Miss, NotFound, Proposal, Search
from tndpq.prover.totals import Solve

_Pair = tuple[str, str, frozenset[str]]


def _said(left: Set[str], right: Set[str], given: Set[str]) -> Independence:
    return Independence(*(tuple(sorted(names)) for names in (left, right, given)))


def _sets(said: object) -> tuple[set[str], set[str], set[str]]:
    claim = cast(Independence, said)
    return set(claim.left), set(claim.right), set(claim.given)


def _turned(known: Derivation) -> Derivation:
    if known.rule == "symmetry":
        return known.premises[0]
    left, right, given = _sets(known.judgment)
    return Proposal(_said(right, left, given), "symmetry", (known,))


def _trimmed(known: Derivation, kept: Set[str], wanted: Set[str]) -> Derivation:
    """With only `kept` on the right, and what is `wanted` of the rest given."""
    left, right, given = _sets(known.judgment)
    moved = right & wanted
    if kept | moved != right:
        known = Proposal(_said(left, kept | moved, given), "subset", (known,))
    return Proposal(_said(left, kept, given | moved), "union", (known,)) if moved else known


def _narrowed(known: Derivation, claim: Independence) -> Derivation | None:
    """The claim by `symmetry`, `subset` and `union` alone."""
    left, right, given = _sets(claim)
    for turned in (known, _turned(known)):
        ours, theirs, held = _sets(turned.judgment)
        if left <= ours and right <= theirs and held <= given <= held | ours | theirs:
            if ours != left:
                turned = _turned(_trimmed(_turned(turned), left, given))
            return _trimmed(turned, right, given)
    return None


def _contracted(first: Derivation, second: Derivation) -> Proposal:
    (left, one, given), (_, other, _) = _sets(first.judgment), _sets(second.judgment)
    return Proposal(_said(left, one | other, given), "contraction", (first, second))


class Lemmas:
    """All that follows from the independences, and the `fair`s with no tolerance, that a search may cite."""

    def __init__(self, search: Search) -> None:
        self._search, self._known = search, list[Derivation]()
        self._pairs: dict[_Pair, Derivation] = {}
        for theorem in (step for shelf in search.shelves for step in shelf.others.get(Independence, ())):
            said = theorem.judgment
            if isinstance(said, Fairness):
                lemma = Independence((search.theory.about(said),), said.protected, said.given)
                self._known.append(Proposal(lemma, "definition", (theorem,)))
            else:
                self._known.append(theorem)

    def __bool__(self) -> bool:
        return bool(self._known)

    def derive(self, claim: Independence) -> Derivation | None:
        named = {name for known in self._known for name in known.judgment.variables}
        if not named.issuperset(claim.variables) and not self._search.theory.graph:
            return None
        return self._assembled(claim)

    def _assembled(self, claim: Independence) -> Derivation | None:
        self._search.spend(1 + len(self._known))
        if found := next(filter(None, (_narrowed(known, claim) for known in self._known)), None):
            return found
        left, right, given = _sets(claim)
        if len(left) == len(right) == 1:
            source = self._closure().get((claim.left[0], claim.right[0], frozenset(given)))
            return _narrowed(source, claim) if source else self._from_graph(claim)
        if len(right) == 1:
            turned = self._assembled(_said(right, left, given))
            return turned and _turned(turned)
        for name in sorted(right):
            first = self._assembled(_said(left, {name}, given))
            if first and (second := self._assembled(_said(left, right - {name}, given | {name}))):
                return _contracted(first, second)
            if not self._search.theory.graph:  # Without one, any order serves as well as another.
                break
        return None

    def _from_graph(self, claim: Independence) -> Theorem | None:
        outcome = self._search.outcome(claim, "separation") if self._search.leaves else None
        return outcome if isinstance(outcome, Theorem) else None

    def _closure(self) -> dict[_Pair, Derivation]:
        if self._pairs:
            return self._pairs
        names = sorted({name for known in self._known for name in known.judgment.variables})
        queue = [pair for known in self._known for pair in self._add(known)]
        for one, other, given in queue:
            self._search.spend(len(names))
            for third in names:
                inner = (one, third, given - {third}), (one, other, given)
                outer = (one, other, given), (one, third, given | {other})
                first, second = inner if third in given else outer
                if first in self._pairs and second in self._pairs:
                    queue += self._add(_contracted(self._pair(first), self._pair(second)))
        return self._pairs

    def _pair(self, pair: _Pair) -> Derivation:
        return cast(Derivation, _narrowed(self._pairs[pair], _said({pair[0]}, {pair[1]}, pair[2])))

    def _add(self, known: Derivation) -> list[_Pair]:
        """Its pairs that are new, either way round."""
        (left, right, given), fresh = _sets(known.judgment), list[_Pair]()
        for one, other in product(sorted(left), sorted(right)):
            rest = sorted((left | right) - {one, other})
            for more in chain.from_iterable(combinations(rest, size) for size in range(len(rest) + 1)):
                self._search.spend()
                held = frozenset((*given, *more))
                if (one, other, held) not in self._pairs:
                    fresh += [(one, other, held), (other, one, held)]
                    self._pairs.update(dict.fromkeys(fresh[-2:], known))
        return fresh


def independences(search: Search, claim: Independence, afresh: bool) -> Iterator[Derivation]:
    """From the classifier or the graph if `afresh`, and from earlier steps."""
    for rule in ("separation", "exhaustion") if afresh else ():
        yield from filter(None, [search.attempt(claim, rule)])
    if (lemmas := Lemmas(search)) and (found := lemmas.derive(claim)):
        if isinstance(found, Theorem):  # No rule merely repeats a hypothesis.
            found = Proposal(claim, "subset", (found,))
        yield found
    elif lemmas:
        search.misses.append(Miss(NotFound("lemma", claim), claim, "auto"))


def fair_by_lemma(search: Search, claim: Fairness) -> Iterator[Proposal]:
    if claim.fair and not claim.tolerance and not claim.among and (lemmas := Lemmas(search)):
        needed = Independence((search.theory.about(claim),), claim.protected, claim.given)
        if found := lemmas.derive(needed):
            yield _as_verdict(found, claim) or Proposal(claim, "definition", (found,))


def _as_verdict(found: Derivation, claim: Fairness) -> Proposal | None:
    """The last step on `fair`s themselves, if it starts from them."""
    direct = found.rule in ("subset", "union", "contraction") and isinstance(found, Proposal)
    if direct and all(each.rule == "definition" and isinstance(each, Proposal) for each in found.premises):
        return Proposal(claim, found.rule, tuple(each.premises[0] for each in found.premises))
    return None


def moved_by_lemma(search: Search, query: Sequent, solve: Solve) -> Iterator[Theorem]:
    """From a context with one variable less, or from a known one with more."""
    if query.imposed or not any(Independence in shelf.others for shelf in search.shelves):
        return
    lemmas, context, right = Lemmas(search), query.context, set(query.event.variables)

    def licence(name: str, rest: Context) -> Theorem | None:
        found = lemmas.derive(_said(right, {name}, set(rest.variables))) if rest.atomic == rest else None
        return _accepted(search, found) if found else None

    moves = [("weakening", name, context.without([name])) for name in context.variables]
    for fact in search.facts_about(Sequent, query.event.variables):
        search.spend()
        more = fact.share.context.observed.without(context.variables)
        moves += [("strengthening", name, context.join(more.only([name]))) for name in more.variables]
    for rule, name, start in dict.fromkeys(moves):
        if (lemma := licence(name, context.without([name]))) and (premise := solve(start, query.event)):
            yield from filter(
                None, [search.attempt(Sequent(context, query.event, None), rule, premise, lemma)]
            )


def _accepted(search: Search, found: Derivation) -> Theorem | None:
    if isinstance(found, Theorem):
        return found
    premises = list(filter(None, (_accepted(search, premise) for premise in found.premises)))
    return (
        search.attempt(found.judgment, found.rule, *premises)
        if len(premises) == len(found.premises)
        else None
    )
