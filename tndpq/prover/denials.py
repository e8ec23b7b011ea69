"""Dependences by contraposition, and the independences that need `positive` or a two-valued variable."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from itertools import chain, combinations, islice, permutations
from typing import cast

from tndpq.kernel.context import Names
from tndpq.kernel.judgments import Dependence, Fairness, Independence, Judgment, Positive, Relation
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.dependence import NotTwoValued, denial
from tndpq.kernel.step import Theorem
from tndpq.prover.cells import has_numbers, positive_from_numbers, relations_from_numbers
from tndpq.prover.facts import OutOfEffort
from tndpq.prover.independences import Lemmas, accepted, earlier_independences
from tndpq.prover.search import Derivation, Miss, NotFound, Proposal, Search
from tndpq.subsets import subsets

_CONDITIONAL = ("intersection", "two_valued")
_ASKED = 5
"""Among so many variables, the graph and the classifier are asked for every relation of two."""
_PER_RELATION = 3_000
"""The effort for each of those that has to be derived from numbers. Most are not needed."""


def _relation(derivation: Derivation) -> Relation:
    return cast(Relation, derivation.judgment)


def _as_dependence(search: Search, step: Theorem) -> Derivation:
    """Return a `dependent`, or the one that an `unfair` gives."""
    if not isinstance(verdict := step.judgment, Fairness):
        return step
    whole = verdict.widened(verdict.among.variables)
    premise = Proposal(whole, "subset", (step,)) if verdict.among else step
    return Proposal(
        Dependence((search.theory.about(whole),), whole.protected, whole.given), "definition", (premise,)
    )


def _widened(known: Derivation, claim: Dependence) -> Derivation | None:
    """Derive the claim by `symmetry` and `subset` alone, if they suffice."""
    own = _relation(known)
    turned = Proposal(Dependence(own.right, own.left, own.given), "symmetry", (known,))
    for start in (known, turned):
        own = _relation(start)
        if own.given == claim.given and {*own.left} <= {*claim.left} and {*own.right} <= {*claim.right}:
            return start if own == claim else Proposal(claim, "subset", (start,))
    return None


class Relations:
    """The independences, dependences and `positive`s that a search may cite, and what follows from them."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._independences = earlier_independences(search)
        self._dependences = [_as_dependence(search, step) for step in search.earlier(Dependence)]
        self._positives: list[Derivation] = [*search.earlier(Positive)]
        self._all_binary = False

    @property
    def _facts(self) -> list[Derivation]:
        return [*self._independences, *self._dependences, *self._positives]

    def derivations(self, claim: Independence | Dependence | Fairness) -> Iterator[Derivation]:
        """Yield a derivation from earlier steps, and then one for which the classifier is asked too."""
        if not self._facts:
            return
        yield from filter(None, [self._derive(claim)])
        if self._search.reads_classifier and self._ask_classifier(claim):
            yield from filter(None, [self._derive(claim)])
        if lack := self._lack(claim):
            self._search.reasons.append(Miss(lack, claim, "contraposition"))

    def _lack(self, claim: Independence | Dependence | Fairness) -> Refusal | None:
        """Return the side condition that alone stands in the way, if one does."""
        names = sorted({name for fact in self._facts for name in fact.judgment.variables})
        wished = Proposal(Positive(tuple(names)), "suppose")
        for positives, binary in (([wished], False), ([], True)):
            trial = copy(self)
            trial._positives, trial._all_binary = [*self._positives, *positives], binary
            for step in _steps(trial._derive(claim)):
                given = _relation(step.premises[1]).given if step.rule in _CONDITIONAL else ()
                if wished in step.premises:
                    return NotFound("positive", Positive(tuple(sorted({*given, *_relation(step).right}))))
                if step.rule == "two_valued" and not self._has_two_values(*given):
                    return NotTwoValued(*given)
        denied = isinstance(claim, Dependence) or (isinstance(claim, Fairness) and not claim.fair)
        return NotFound("denial", claim) if denied and self._search.supposing else None

    def _derive(self, claim: Independence | Dependence | Fairness) -> Derivation | None:
        if isinstance(claim, Independence):
            return self._closed([]).derive(claim)
        if isinstance(claim, Dependence):
            return self._dependent(claim, [])
        sides = (self._search.theory.about(claim),), claim.protected, claim.given
        premise = (
            self._closed([]).derive(Independence(*sides)) if claim.fair else self._known(Dependence(*sides))
        )
        if premise or claim.fair:
            return premise and Proposal(claim, "definition", (premise,))
        hypothesis = Proposal(denial(claim), "suppose")
        return self._refuted(hypothesis, [Proposal(Independence(*sides), "definition", (hypothesis,))])

    def _known(self, claim: Dependence) -> Derivation | None:
        return next(filter(None, (_widened(known, claim) for known in self._dependences)), None)

    def _dependent(
        self, claim: Dependence, supposed: list[Derivation], nested: bool = False
    ) -> Derivation | None:
        hypothesis = Proposal(denial(claim), "suppose")
        return self._known(claim) or self._refuted(hypothesis, [*supposed, hypothesis], nested)

    def _refuted(
        self, hypothesis: Proposal, supposed: list[Derivation], nested: bool = False
    ) -> Proposal | None:
        """Return the hypothesis's denial, if with these independences it leads to a denied one."""
        lemmas = self._closed(supposed, nested) if self._dependences else None
        for known in self._dependences if lemmas else ():
            own = _relation(known)
            derived = cast(Lemmas, lemmas).derive(Independence(own.left, own.right, own.given))
            if derived and hypothesis in _steps(derived):
                conclusion = denial(cast(Fairness | Independence, hypothesis.judgment))
                return Proposal(conclusion, "contraposition", (hypothesis, _plain(derived), _plain(known)))
        return None

    def _closed(self, supposed: list[Derivation], nested: bool = False) -> Lemmas:
        """Return the lemmas, once `intersection` and `two_valued` add nothing more."""
        known = [*self._independences, *supposed]
        while True:
            lemmas = Lemmas(self._search, known)
            fresh = chain(self._intersections(lemmas, known), self._transitivities(lemmas, known, nested))
            if (derivation := next(fresh, None)) is None:
                return lemmas
            known = [*known, derivation]

    def _sides(self, known: list[Derivation]) -> list[Names]:
        """Return the sets that may stand on one side of a new independence, the largest first."""
        relations = [_relation(one) for one in (*known, *self._dependences)]
        sides = {side for relation in relations for side in (relation.left, relation.right)}
        sides.update((name,) for relation in relations for name in relation.variables)
        return sorted(sides, key=lambda side: (-len(side), side))

    def _intersections(self, lemmas: Lemmas, known: list[Derivation]) -> Iterator[Proposal]:
        for positive in self._positives:
            names = positive.judgment.variables
            strata = dict.fromkeys(
                (other, given) for _, other, given in lemmas.pairs() if {other, *given} <= {*names}
            )
            for one, other, rest in (
                (one, name, held - {name}) for one, held in strata for name in sorted(held)
            ):
                for left in (
                    side for side in self._sides(known) if rest.union((one, other)).isdisjoint(side)
                ):
                    first = lemmas.derive(Independence(left, (one,), tuple(sorted({*rest, other}))))
                    second = first and lemmas.derive(
                        Independence(left, (other,), tuple(sorted({*rest, one})))
                    )
                    claim = Independence(left, tuple(sorted((one, other))), tuple(sorted(rest)))
                    if first and second and not lemmas.derive(claim):
                        yield Proposal(claim, "intersection", (first, second, positive))

    def _transitivities(self, lemmas: Lemmas, known: list[Derivation], nested: bool) -> Iterator[Proposal]:
        sides = self._sides(known) if self._dependences else []
        for middle in (side for side in sides if len(side) == 1 and self._has_two_values(*side)):
            for left, right in permutations(sides, 2):
                self._search.spend()
                if len({*left, *right, *middle}) <= len(left) + len(right):
                    continue
                plain = lemmas.derive(Independence(left, right))
                given = plain and lemmas.derive(Independence(left, right, middle))
                if plain and given and not lemmas.derive(claim := Independence(left, middle)):
                    needed = Dependence(right, middle)
                    informative = (
                        self._known(needed) if nested else self._dependent(needed, known, nested=True)
                    )
                    if informative:
                        yield Proposal(claim, "two_valued", (plain, given, informative))

    def _has_two_values(self, name: str) -> bool:
        data = self._search.data
        exact = data.values(name) if data and data.exact and data.tells(name) else ()
        return self._all_binary or len(self._search.theory.ranges.get(name) or exact) == 2

    def _ask_classifier(self, claim: Independence | Dependence | Fairness) -> bool:
        """Add what the graph and exact answers show of each two variables. Return whether that is anything.

        No dependence is sought by a test: of many that were tried, one would pass by chance.
        """
        search, before = self._search, len(self._facts)
        about = [search.theory.about(claim)] if isinstance(claim, Fairness) else []
        names = sorted({*about, *claim.variables}.union(*(fact.judgment.variables for fact in self._facts)))
        for one, other in combinations(names, 2) if len(names) <= _ASKED else ():
            for given in subsets([name for name in names if name not in (one, other)]):
                self._independences += self._shown(
                    Independence((one,), (other,), given), "separation", "exhaustion"
                )
            self._positives += self._shown(positive := Positive((one, other)), "exhaustion") or self._derived(
                positive
            )
            self._dependences += self._derived(Dependence((one,), (other,)))
        return len(self._facts) > before

    def _shown(self, claim: Judgment, *rules: str) -> list[Derivation]:
        outcomes = (self._search.outcome(claim, rule) for rule in rules)
        return [*filter(None, [next((one for one in outcomes if isinstance(one, Theorem)), None)])]

    def _derived(self, claim: Dependence | Positive) -> list[Derivation]:
        if not has_numbers(search := self._search):
            return []
        proposals = (
            positive_from_numbers(search, claim)
            if isinstance(claim, Positive)
            else relations_from_numbers(search, claim)
        )
        with suppress(OutOfEffort), search.allowance(_PER_RELATION):
            return [*islice(filter(None, (accepted(search, one) for one in proposals)), 1)]
        return []


def _steps(derivation: Derivation | None) -> dict[Derivation, None]:
    """Return the steps that a derivation proposes."""
    waiting, seen = [derivation], dict[Derivation, None]()
    while waiting:
        if isinstance(step := waiting.pop(), Proposal) and step not in seen:
            seen[step] = None
            waiting += step.premises
    return seen


def _plain(derivation: Derivation) -> Derivation:
    """Return the verdict that it only restates, since `contraposition` takes either."""
    restates = isinstance(derivation, Proposal) and derivation.rule == "definition"
    return derivation.premises[0] if restates else derivation


def relations(search: Search, claim: Independence | Dependence | Fairness) -> Iterator[Derivation]:
    """Yield derivations from the numbers of each cell, and then from what is known of other relations."""
    if isinstance(claim, Fairness):
        if claim.tolerance or claim.among:
            return
        if not claim.fair and has_numbers(search):  # The lines may give the groups' chances for each outcome.
            needed = Dependence((search.theory.about(claim),), claim.protected, claim.given)
            yield from (
                Proposal(claim, "definition", (one,)) for one in relations_from_numbers(search, needed)
            )
    elif has_numbers(search):
        yield from relations_from_numbers(search, claim)
    for derivation in Relations(search).derivations(claim):
        # No rule merely repeats a step.
        yield Proposal(claim, "subset", (derivation,)) if isinstance(derivation, Theorem) else derivation


def positives(search: Search, claim: Positive) -> Iterator[Proposal]:
    """Yield derivations from a larger `positive`, or from a chance for each combination."""
    larger = (step for step in search.earlier(Positive) if {*claim.names} <= {*step.judgment.variables})
    yield from (Proposal(claim, "subset", (step,)) for step in larger)
    if has_numbers(search):
        yield from positive_from_numbers(search, claim)
