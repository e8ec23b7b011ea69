"""Judgments about two classifiers by `auto`."""

from collections.abc import Iterator
from dataclasses import replace

from tndpq.kernel.judgments import Change, Copy, Fairness, Narrower
from tndpq.kernel.table.rules.classifier_comparison import carried
from tndpq.prover.search import Derivation, Proposal, Search


def rule_for(claim: Change | Copy | Narrower) -> str:
    if isinstance(claim, Narrower):
        return "narrowing"
    return "matching" if isinstance(claim, Copy) else "widening" if claim.worse else "containment"


def direct(search: Search, claim: Change | Copy | Narrower) -> Iterator[Derivation]:
    yield from filter(None, [search.attempt(claim, rule_for(claim))])


def transfers(search: Search, claim: Fairness) -> Iterator[Derivation]:
    """From an earlier copy and an earlier `fair` of its original."""
    for step in search.earlier(Copy) if claim.fair else ():
        copy = step.judgment
        if not isinstance(copy, Copy) or copy.new != search.theory.about(claim) or copy.at_least:
            continue
        if copy.among != claim.among or set(copy.given) != {*claim.protected, *claim.given}:
            continue
        for earlier in (theorem for tier in search.tiers for theorem in tier.theorems.values()):
            verdict = earlier.judgment
            if isinstance(verdict, Fairness) and search.theory.about(verdict) == copy.old:
                alike = replace(verdict, on=claim.on, tolerance=claim.tolerance) == claim
                if alike and carried(verdict, copy).tolerance <= claim.tolerance:
                    yield Proposal(claim, "transfer", (earlier, step))
