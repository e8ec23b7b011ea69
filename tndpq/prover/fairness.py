"""`fair` and `unfair`: each rule that could conclude the claim, in turn."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations

from tndpq.kernel.judgments import Fairness, Sequent
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.sources.data import Data, assign, count_pairs
from tndpq.kernel.sources.listed import Listed
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import join
from tndpq.kernel.trusted import Tally
from tndpq.kernel.values import MISSING
from tndpq.prover.facts import Shelf, scope
from tndpq.prover.search import Miss, Proposal, Search

Pair = tuple[Sequent, Sequent]


def verdicts(search: Search, claim: Fairness, shelf: Shelf, afresh: bool) -> Iterator[Proposal]:
    """From the steps on a shelf and, if `afresh`, from the classifier.

    Each proposal holds one verdict or was rehearsed, so a refusal leaves no verdict behind.
    """
    if afresh:
        yield from _own(search, claim)
    elif not search.leaves and not claim.fair:
        for pair in combinations((step for step in shelf.theorems.values() if step.rule == "ground"), 2):
            search.spend(50)
            yield Proposal(claim, "witness", pair)
    for earlier in shelf.others.get(scope(claim), ()):
        if _passes_on(earlier, claim):
            yield Proposal(claim, "subset", (earlier,))
    for protected in _related(search, claim) if afresh else ():
        for lemma in _own(search, replace(claim, protected=protected)):
            proposal = Proposal(claim, "subset", (lemma,))
            if lemma.rule != "separation" and search.rehearse(proposal):
                yield proposal


def _passes_on(earlier: Theorem, claim: Fairness) -> bool:
    if not isinstance(verdict := earlier.judgment, Fairness):
        return False
    smaller, larger = (claim, verdict) if claim.fair else (verdict, claim)
    reached = verdict if claim.fair else verdict.widened(claim.given)
    return (
        set(smaller.protected) <= set(larger.protected)
        and replace(reached, protected=claim.protected) == claim
    )


def _own(search: Search, claim: Fairness) -> Iterator[Proposal]:
    """By the rules that cite no other verdict."""
    data = search.data
    if claim.fair:
        rules = ["separation", "exhaustion"] if search.theory.graph else ["exhaustion", "separation"]
    elif data is None:
        rules = ["witness"]
    else:
        rules = ["witness", "test"] if data.exact else ["test", "average", "witness"]
        rules += ["average"] * (data.exact and claim.tolerance > 0)
    for rule in rules:
        if rule == "witness":
            yield from _witness(search, claim)
        elif rule != "test" or not claim.tolerance:
            yield Proposal(claim, rule)


def _related(search: Search, claim: Fairness) -> Iterator[tuple[str, ...]]:
    """The other sets of protected variables whose verdict might be shown where the claim's cannot."""
    source, own = search.theory.source, set(claim.protected)
    if isinstance(source, Listed):
        for shape in source.index.get(search.theory.about(claim), ()):
            other = shape - set(claim.given)
            related = own < other <= search.theory.protected if claim.fair else set() < other < own
            if related and shape >= set(claim.given):
                yield tuple(sorted(other))
    elif not claim.fair and (claim.tolerance or not source.exact):
        for size in range(1, len(own)):
            yield from combinations(claim.protected, size)


def _witness(search: Search, claim: Fairness) -> Iterator[Proposal]:
    source = search.theory.source
    try:
        pairs = (
            _listed(search, claim, source) if isinstance(source, Listed) else _counted(search, claim, source)
        )
        widest = max(pairs, key=lambda found: found[0], default=None)
        if widest is None:
            raise Refusal("auto/no-witness")
    except Refusal as refusal:
        search.misses.append(Miss(refusal, claim, "witness"))
    else:
        yield Proposal(claim, "witness", tuple(Proposal(sequent, "ground") for sequent in widest[1]))


def _listed(search: Search, claim: Fairness, listed: Listed) -> Iterator[tuple[Fraction, Pair]]:
    """For each stratum and target value, the widest gap."""
    comparable: dict[object, list[Sequent]] = {}
    for context, known in listed.contexts(search.theory.about(claim), claim.protected + claim.given).items():
        if all(values.blocks for _, values in context):
            stratum = tuple(pair for pair in context if pair[0] in claim.given)
            for value in sorted(known.listed.keys() - {MISSING}):
                comparable.setdefault((stratum, value), []).append(known.listed[value])
    for sequents in comparable.values():
        if len(sequents) > 1:
            sequents.sort(key=lambda sequent: -sequent.p)
            yield sequents[0].p - sequents[-1].p, (sequents[0], sequents[-1])


def _counted(search: Search, claim: Fairness, data: Data) -> Iterator[tuple[Fraction, Pair]]:
    """The gaps, or in a sample their lower bounds as `witness` takes them: each wider than the last."""
    theory, target = search.theory, search.theory.about(claim)
    strata = data.strata(claim.protected, (target,), claim.given, claim.among)
    values = theory.ranges.get(target) or data.values(target)
    level = theory.level / max(1, count_pairs(strata) * len(values))
    best = Fraction(-2)

    @cache
    def limits(tally: Tally) -> tuple[Fraction, Fraction]:
        return data.limits(tally, level)

    for key, stratum in sorted(strata.items()):
        groups = sorted(group for group in stratum if MISSING not in (*key, *group))
        for value in filter(None, reversed(values)) if len(groups) > 1 else ():
            tallies = {group: data.share_of(stratum[group], target, value) for group in groups}
            highs = sorted(groups, key=lambda group: -limits(tallies[group])[0])[:2]
            lows = sorted(groups, key=lambda group: limits(tallies[group])[1])[:2]
            for high, low in ((high, low) for high in highs for low in lows if high != low):
                if (bound := limits(tallies[high])[0] - limits(tallies[low])[1]) > best:
                    best, rest = bound, join(assign(claim.given, key), claim.among)
                    one, other = (
                        Sequent(
                            join(rest, assign(claim.protected, group)),
                            assign([target], [value]),
                            tallies[group].mean,
                        )
                        for group in (high, low)
                    )
                    yield bound, (one, other)
