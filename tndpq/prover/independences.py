"""Independences by the semigraphoid rules, and the sequents and verdicts that follow from them.

Those rules are complete for statements about one variable and one other (Matúš, 1992), so the search closes
what is known under contraction pair by pair, and then puts the claim together from its pairs.
"""

from collections.abc import Iterator, Set
from itertools import product
from typing import cast

from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Fairness, Independence, Sequent
from tndpq.kernel.step import Theorem
from tndpq.prover.search import Derivation, Miss, NotFound, Proposal, Search
from tndpq.prover.totals import Solve
from tndpq.subsets import subsets

_Pair = tuple[str, str, frozenset[str]]


def _independence(left: Set[str], right: Set[str], given: Set[str]) -> Independence:
    return Independence(*(tuple(sorted(names)) for names in (left, right, given)))


def _sets(judgment: object) -> tuple[set[str], set[str], set[str]]:
    claim = cast(Independence, judgment)
    return set(claim.left), set(claim.right), set(claim.given)


def _symmetric(known: Derivation) -> Derivation:
    if known.rule == "symmetry":
        return known.premises[0]
    left, right, given = _sets(known.judgment)
    return Proposal(_independence(right, left, given), "symmetry", (known,))


def _trimmed(known: Derivation, kept: Set[str], wanted: Set[str]) -> Derivation:
    """Derive it with only `kept` on the right, and with those of the rest that are `wanted` given."""
    left, right, given = _sets(known.judgment)
    moved = right & wanted
    if kept | moved != right:
        known = Proposal(_independence(left, kept | moved, given), "subset", (known,))
    return Proposal(_independence(left, kept, given | moved), "union", (known,)) if moved else known


def _narrowed(known: Derivation, claim: Independence) -> Derivation | None:
    """Derive the claim by `symmetry`, `subset` and `union` alone, if they suffice."""
    left, right, given = _sets(claim)
    for turned in (known, _symmetric(known)):
        ours, theirs, held = _sets(turned.judgment)
        if left <= ours and right <= theirs and held <= given <= held | ours | theirs:
            if ours != left:
                turned = _symmetric(_trimmed(_symmetric(turned), left, given))
            return _trimmed(turned, right, given)
    return None


def _contracted(first: Derivation, second: Derivation) -> Proposal:
    (left, one, given), (_, other, _) = _sets(first.judgment), _sets(second.judgment)
    return Proposal(_independence(left, one | other, given), "contraction", (first, second))


def earlier_independences(search: Search) -> list[Derivation]:
    """Return the independences that a search may cite, with those that a `fair` with no tolerance gives."""
    known = list[Derivation]()
    for theorem in search.earlier(Independence):
        if isinstance(verdict := theorem.judgment, Fairness):
            lemma = Independence((search.theory.about(verdict),), verdict.protected, verdict.given)
            known.append(Proposal(lemma, "definition", (theorem,)))
        else:
            known.append(theorem)
    return known


class Lemmas:
    """All that follows from some independences, or else from the earlier ones, by the semigraphoid rules."""

    def __init__(self, search: Search, known: list[Derivation] | None = None) -> None:
        self._search, self._known = search, earlier_independences(search) if known is None else known
        self._pairs: dict[_Pair, Derivation] = {}

    def __bool__(self) -> bool:
        return bool(self._known)

    def derive(self, claim: Independence) -> Derivation | None:
        named = {name for known in self._known for name in known.judgment.variables}
        if not named.issuperset(claim.variables) and not self._search.theory.graph:
            return None
        return self._assembled(claim)

    def _assembled(self, claim: Independence) -> Derivation | None:
        self._search.spend(1 + len(self._known))
        if derivation := next(filter(None, (_narrowed(known, claim) for known in self._known)), None):
            return derivation
        left, right, given = _sets(claim)
        if len(left) == len(right) == 1:
            source = self.pairs().get((claim.left[0], claim.right[0], frozenset(given)))
            return _narrowed(source, claim) if source else self._from_graph(claim)
        if len(right) == 1:
            turned = self._assembled(_independence(right, left, given))
            return turned and _symmetric(turned)
        for name in sorted(right):
            first = self._assembled(_independence(left, {name}, given))
            if first and (second := self._assembled(_independence(left, right - {name}, given | {name}))):
                return _contracted(first, second)
            if not self._search.theory.graph:  # Without one, any order serves as well as another.
                break
        return None

    def _from_graph(self, claim: Independence) -> Theorem | None:
        outcome = self._search.outcome(claim, "separation") if self._search.reads_classifier else None
        return outcome if isinstance(outcome, Theorem) else None

    def pairs(self) -> dict[_Pair, Derivation]:
        """Return each independence of two variables that follows, with a derivation that holds it."""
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
        return cast(Derivation, _narrowed(self._pairs[pair], _independence({pair[0]}, {pair[1]}, pair[2])))

    def _add(self, known: Derivation) -> list[_Pair]:
        """Record the pairwise independences that follow from it, and return the new ones."""
        (left, right, given), fresh = _sets(known.judgment), list[_Pair]()
        for one, other in product(sorted(left), sorted(right)):
            rest = sorted((left | right) - {one, other})
            for more in subsets(rest):
                self._search.spend()
                held = frozenset((*given, *more))
                if (one, other, held) not in self._pairs:
                    fresh += [(one, other, held), (other, one, held)]
                    self._pairs.update(dict.fromkeys(fresh[-2:], known))
        return fresh


def independences(search: Search, claim: Independence, from_classifier: bool) -> Iterator[Derivation]:
    """Yield derivations from earlier steps, and `from_classifier` also from its answers or the graph."""
    for rule in ("separation", "exhaustion") if from_classifier else ():
        yield from filter(None, [search.attempt(claim, rule)])
    if (lemmas := Lemmas(search)) and (derivation := lemmas.derive(claim)):
        if isinstance(derivation, Theorem):  # No rule merely repeats a hypothesis.
            derivation = Proposal(claim, "subset", (derivation,))
        yield derivation
    elif lemmas:
        search.misses.append(Miss(NotFound("lemma", claim), claim, "auto"))


def fair_by_lemma(search: Search, claim: Fairness) -> Iterator[Proposal]:
    if claim.fair and not claim.tolerance and not claim.among and (lemmas := Lemmas(search)):
        needed = Independence((search.theory.about(claim),), claim.protected, claim.given)
        if derivation := lemmas.derive(needed):
            yield _as_verdict(derivation, claim) or Proposal(claim, "definition", (derivation,))


def _as_verdict(derivation: Derivation, claim: Fairness) -> Proposal | None:
    """Return the last step as one on `fair`s themselves, if its premises come from them."""
    direct = derivation.rule in ("subset", "union", "contraction") and isinstance(derivation, Proposal)
    if direct and all(
        premise.rule == "definition" and isinstance(premise, Proposal) for premise in derivation.premises
    ):
        return Proposal(claim, derivation.rule, tuple(premise.premises[0] for premise in derivation.premises))
    return None


def moved_by_lemma(search: Search, query: Sequent, solve: Solve) -> Iterator[Theorem]:
    """Yield theorems by an independence, from a context with one variable less or a known one with more."""
    if query.imposed or not any(Independence in tier.others for tier in search.tiers):
        return
    lemmas, context, right = Lemmas(search), query.context, set(query.event.variables)

    def licence(name: str, rest: Context) -> Theorem | None:
        derivation = (
            lemmas.derive(_independence(right, {name}, set(rest.variables))) if rest.atomic == rest else None
        )
        return accepted(search, derivation) if derivation else None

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


def accepted(search: Search, derivation: Derivation) -> Theorem | None:
    """Have the kernel try a derivation, and return its theorem."""
    if isinstance(derivation, Theorem):
        return derivation
    premises = (accepted(search, premise) for premise in derivation.premises)
    return search.attempt(derivation.judgment, derivation.rule, *premises)
