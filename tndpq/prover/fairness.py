"""`fair` and `unfair` by `auto`: from earlier steps, or as the decider decides."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import cast

from tndpq.kernel import reasons as no
from tndpq.kernel.judgments import Counterfactual, Fairness, FairnessClaim, Intervened, Judgment, recast
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.proof import Proof
from tndpq.kernel.rules.conditions import parts_of
from tndpq.kernel.table.cutoffs import numeric
from tndpq.prover.cells import has_numbers, verdicts_from_counts, verdicts_from_numbers
from tndpq.prover.decider import Decider, inheriting_rule, passes_on
from tndpq.prover.decision import Decision
from tndpq.prover.denials import relations
from tndpq.prover.effects.doors import smallest_sets
from tndpq.prover.facts import Tier, verdict_key
from tndpq.prover.independences import fair_by_lemma
from tndpq.prover.search import Derivation, Miss, NotFound, Proposal, Search


def verdicts(search: Search, claim: FairnessClaim, tier: Tier, from_classifier: bool) -> Iterator[Derivation]:
    """Yield derivations from the steps of a tier, and `from_classifier` also by the decider."""
    if not isinstance(claim, Fairness) or search.theory.model:
        yield from _by_decider(search, claim) if from_classifier else ()
        if isinstance(claim, Intervened | Counterfactual):
            yield from _causal_from_earlier(search, claim, tier)
    elif from_classifier:
        yield from _observational_by_decider(search, claim)
    elif not search.reads_classifier and not claim.fair:
        answers = (step for step in tier.theorems.values() if step.rule in ("ground", "observation"))
        for pair in combinations(answers, 2):
            search.spend(50)
            yield Proposal(claim, "witness", pair)
    for earlier in tier.others.get(verdict_key(claim), ()):
        if passes_on(earlier.judgment, claim):
            yield Proposal(cast(Judgment, claim), inheriting_rule(claim), (earlier,))
    if isinstance(claim, Fairness) and not search.theory.model:
        yield from fair_by_lemma(search, claim)
        if not search.supposing:
            yield from search.aside(partial(verdicts_from_counts, claim=claim))
        if has_numbers(search):
            yield from search.aside(partial(verdicts_from_numbers, claim=claim))
        yield from search.aside(partial(relations, claim=claim))


def _causal_from_earlier(
    search: Search, claim: Intervened | Counterfactual, tier: Tier
) -> Iterator[Proposal]:
    """Yield derivations of a causal verdict from the verdicts and independences of earlier steps."""
    if isinstance(claim, Intervened):
        observational = recast(claim, Fairness)
        earlier: list[Derivation] = [*filter(None, [tier.theorems.get(observational)])]
        for premise in (*earlier, *verdicts(search, observational, tier, from_classifier=False)):
            yield Proposal(claim, "exchange", (premise,))
        return
    for verdict, theorem in tier.theorems.items() if not claim.fair else ():
        if not isinstance(verdict, Fairness | Intervened) or verdict.fair or verdict.on != claim.on:
            continue
        shown = replace(recast(verdict, Intervened), protected=claim.protected)
        if verdict == shown:
            yield Proposal(claim, "counterfactual", (theorem,))
        elif isinstance(verdict, Fairness) and {*verdict.protected} <= {*claim.protected} - {*verdict.given}:
            whole = replace(verdict, protected=claim.protected)
            premise = theorem if whole == verdict else Proposal(whole, "subset", (theorem,))
            yield Proposal(claim, "counterfactual", (Proposal(shown, "exchange", (premise,)),))
    theory, about = search.theory, search.theory.about(claim)
    if not claim.fair and theory.lines and theory.graph and theory.graph.nodes >= {*claim.protected, about}:
        for given in smallest_sets(theory, claim.protected, (about,))[:1]:
            shown = Intervened(False, claim.protected, given, on=claim.on)
            yield from (
                Proposal(claim, "counterfactual", (one,)) for one in _causal_from_earlier(search, shown, tier)
            )


def _by_decider(search: Search, claim: FairnessClaim) -> Iterator[Derivation]:
    """Yield the decider's theorem for a claim that has a strategy of its own, or is about a model."""
    decider, own = Decider(Proof(search.theory)), Decision(replace(claim, fair=True))
    decider.seek_unfair(own)
    if claim.fair and own.theorem:
        unfair = NotFound("fairness", needed=own.theorem.judgment)
        shown = own.theorem.premises if search.theory.model else ()
        search.misses.append(Miss(unfair, cast(Judgment, claim), "witness" if shown else "auto", shown))
        return
    if claim.fair:
        decider.seek_fair(own)
    search.misses += decider.misses
    if own.theorem:  # A search proves its subgroups first, and then that there is one.
        yield next((theorem for theorem in decider.proved if theorem.judgment == claim), own.theorem)
    elif not any(miss.claim == claim for miss in search.misses):
        search.misses.append(Miss(NotFound("rule"), cast(Judgment, claim), "auto"))


def _observational_by_decider(search: Search, claim: Fairness) -> Iterator[Derivation]:
    """Yield the decider's theorem for `fair` or `unfair`, which a part of the variables may settle.

    The decider works in a proof of its own, so that its tries do not count against later steps.
    """
    theory, decider = search.theory, Decider(Proof(search.theory))
    own = Decision(replace(claim, fair=True))
    if not claim.fair:
        decider.seek_unfair(own)
    if own.theorem is None:
        parts = [replace(own.question, protected=part) for part in parts_of(claim.protected)]
        *_, own = decider.decide([*parts, own.question])
    if not (claim.fair or claim.tolerance or own.theorem) and _has_order(search, claim):
        decider.attempt(own, False, "ranks")
    search.misses += decider.misses
    if own.theorem and own.theorem.judgment == claim:
        yield own.theorem
    elif claim.fair and own.theorem:  # Why each rule for `fair` fails says more than that it is unfair.
        aside, wished = Decider(Proof(theory)), Decision(claim)
        aside.seek_fair(wished)
        unfair = Miss(NotFound("fairness", needed=own.theorem.judgment), claim, "auto")
        search.misses += [unfair] if wished.theorem else aside.misses
    elif claim.fair and theory.lines:
        yield from _from_larger_sets(search, claim, theory.lines)
    if claim.fair and theory.graph is None:
        search.misses.append(Miss(no.NoGraph(), claim, "separation"))


def _has_order(search: Search, claim: Fairness) -> bool:
    """Return whether the claim is about numbers that no line says to read in order."""
    data, about = search.data, search.theory.about(claim)
    return (
        data is not None
        and about not in data.ordered
        and data.table.has(about)
        and numeric(data.table, about)
    )


def _from_larger_sets(search: Search, claim: Fairness, listed: Listed) -> Iterator[Proposal]:
    """Yield derivations by `subset` from a `fair` for the finer groups that the lines list."""
    for shape in listed.lines.index.get(search.theory.about(claim), ()):
        larger = shape - set(claim.given)
        if set(claim.protected) < larger <= search.theory.protected and shape >= set(claim.given):
            search.spend(50)
            whole = Decision(replace(claim, protected=tuple(sorted(larger))))
            Decider(Proof(search.theory)).seek_fair(whole)
            if whole.theorem:
                yield Proposal(claim, "subset", (whole.theorem,))
