"""`fair` and `unfair` by `auto`: from earlier steps, or as the decider decides."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Literal, cast

from tndpq.kernel import reasons as no
from tndpq.kernel.judgments import Counterfactual, Fairness, FairnessClaim, Intervened, Judgment, recast
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.proof import Proof
from tndpq.kernel.rules.conditions import parts_of
from tndpq.kernel.table.cutoffs import numeric
from tndpq.prover.decider import Decider, Decision, passes_on
from tndpq.prover.facts import Shelf, scope
from tndpq.prover.independences import fair_by_lemma
from tndpq.prover.search import Derivation, Miss, NotFound, Proposal, Search


def verdicts(search: Search, claim: FairnessClaim, shelf: Shelf, afresh: bool) -> Iterator[Derivation]:
    """From the steps on a shelf and, if `afresh`, from the classifier."""
    if not isinstance(claim, Fairness) or isinstance(search.theory.source, ModelSource):
        yield from _by_strategy(search, claim) if afresh else ()
        yield from _from_plain(search, claim, shelf) if isinstance(claim, Intervened | Counterfactual) else ()
    elif afresh:
        yield from _decided(search, claim)
    elif not search.leaves and not claim.fair:
        for pair in combinations((step for step in shelf.theorems.values() if step.rule == "ground"), 2):
            search.spend(50)
            yield Proposal(claim, "witness", pair)
    for earlier in shelf.others.get(scope(claim), ()):
        if passes_on(earlier.judgment, claim):
            yield Proposal(cast(Judgment, claim), "subset", (earlier,))
    if isinstance(claim, Fairness) and not isinstance(search.theory.source, ModelSource):
        yield from fair_by_lemma(search, claim)


def _from_plain(search: Search, claim: Intervened | Counterfactual, shelf: Shelf) -> Iterator[Proposal]:
    """A causal verdict from the verdicts and independences of earlier steps."""
    if isinstance(claim, Intervened):
        plain = recast(claim, Fairness)
        earlier: list[Derivation] = [*filter(None, [shelf.theorems.get(plain)])]
        for premise in (*earlier, *verdicts(search, plain, shelf, afresh=False)):
            yield Proposal(claim, "exchange", (premise,))
        return
    for said, theorem in shelf.theorems.items() if not claim.fair else ():
        if not isinstance(said, Fairness | Intervened) or said.fair or said.on != claim.on:
            continue
        shown = Intervened(False, claim.protected, said.given, said.tolerance, said.on, said.among)
        if said == shown:
            yield Proposal(claim, "counterfactual", (theorem,))
        elif isinstance(said, Fairness) and set(said.protected) <= set(claim.protected) - set(said.given):
            alone = said.protected == claim.protected
            whole = (
                theorem if alone else Proposal(replace(said, protected=claim.protected), "subset", (theorem,))
            )
            yield Proposal(claim, "counterfactual", (Proposal(shown, "exchange", (whole,)),))


def _by_strategy(search: Search, claim: FairnessClaim) -> Iterator[Derivation]:
    decider, own = Decider(Proof(search.theory)), Decision(replace(claim, fair=True))
    decider.seek_unfair(own)
    if claim.fair and own.theorem:
        lack: Literal["model's", "fairness"] = "model's" if own.everywhere else "fairness"
        unfair = NotFound(lack, needed=own.theorem.judgment)
        shown = own.theorem.premises if isinstance(search.theory.source, ModelSource) else ()
        search.misses.append(Miss(unfair, cast(Judgment, claim), "witness" if shown else "auto", shown))
        return
    if claim.fair:
        decider.seek_fair(own)
    search.misses += decider.misses
    if own.theorem:  # A search proves its subgroups first, and then that there is one.
        yield next((each for each in decider.proved if each.judgment == claim), own.theorem)
    elif not any(miss.claim == claim for miss in search.misses):
        search.misses.append(Miss(NotFound("rule"), cast(Judgment, claim), "auto"))


def _decided(search: Search, claim: Fairness) -> Iterator[Derivation]:
    """The decider works in a proof of its own, so that its tries do not count against later steps."""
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
    elif claim.fair and isinstance(theory.source, Listed):
        yield from _from_larger_sets(search, claim, theory.source)
    if claim.fair and theory.graph is None:
        search.misses.append(Miss(no.NoGraph(), claim, "separation"))


def _has_order(search: Search, claim: Fairness) -> bool:
    """Whether it is about numbers that the decider has not read in order, since no line says so."""
    data, about = search.data, search.theory.about(claim)
    return (
        data is not None
        and about not in data.ordered
        and data.table.has(about)
        and numeric(data.table, about)
    )


def _from_larger_sets(search: Search, claim: Fairness, listed: Listed) -> Iterator[Proposal]:
    """Lines about finer groups are no ground sequents of the claim's own."""
    for shape in listed.lines.index.get(search.theory.about(claim), ()):
        larger = shape - set(claim.given)
        if set(claim.protected) < larger <= search.theory.protected and shape >= set(claim.given):
            search.spend(50)
            whole = Decision(replace(claim, protected=tuple(sorted(larger))))
            Decider(Proof(search.theory)).seek_fair(whole)
            if whole.theorem:
                yield Proposal(claim, "subset", (whole.theorem,))
