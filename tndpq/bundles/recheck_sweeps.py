"""A remedy's two sweeps, which pay for picking one classifier from a path of them."""

import re
from fractions import Fraction
from itertools import combinations
from types import SimpleNamespace as Claim
from typing import Any

from tndpq.bundles.recheck import (
    DECLARATIONS,
    MISSING,
    RULES,
    WORD,
    WORDS,
    Counts,
    Proof,
    canonical,
    known,
    names,
    newcombe,
    require,
    single,
    texts,
    total,
)

# Two sweeps. Each can err only at the first classifier on its way for which it is false.
EVENT = rf"{WORD}: {WORD}(?: \* {WORD}: {WORD})*"


def in_order(order: list[Any], claim: Claim, stratum: Any, groups: Any) -> list[Any]:
    """Return a stratum's groups, each in the place of the first event that it has."""
    held = {name: single(values) for name, values in claim.among}
    held |= zip(claim.given, stratum)
    places = {}
    for group in groups:
        cell = held | dict(zip(claim.groups, group))
        places[group] = next(
            (at for at, event in enumerate(order) if event.items() <= cell.items()), len(order)
        )
    known(len({*places.values()}) == len(places), "two groups have one place in the order")
    return sorted(places, key=places.__getitem__)


def sweeps(proof: Counts, claim: Claim) -> None:
    """From the path's end back to this classifier, no earlier group is too far above a later one.

    From its start up to this classifier, no later group is too far above an earlier one.
    """
    path, lowered = names(proof.part("sweep")), [*map(canonical, texts(proof.part("sweep", 2)))]
    require(path.count(claim.about) == 1 and {*path} <= proof.variables, "it is not on a path of columns")
    filters = (line[2] for line in proof.declared["where"])
    placing = {*claim.groups, *claim.given, *dict(claim.among), *filters}
    require(placing.isdisjoint(path), "a classifier of the path says which rows are compared")
    decisions = {*lowered, *(value for name in path for value in proof.values(name))}
    require(len(decisions) <= 2 and MISSING not in decisions, "the path has more than two decisions")
    known(not (proof.exact or proof.part("probability")), "sweeps of an exact table")
    require({*claim.favoured} <= {*proof.values(claim.about)}, "no row has that value")
    proof.within(claim, claim.favoured or proof.values(claim.about), by_score=True)

    events = (re.findall(f"({WORD}): ({WORD})", event) for event in re.findall(EVENT, proof.part("sweep", 3)))
    order = [{names(name)[0]: canonical(*texts(value)) for name, value in event} for event in events]
    blanks, chosen = (
        proof.strata(claim.given, claim.groups, claim.about, claim.among, True),
        path.index(claim.about),
    )
    for place, name in enumerate(path):
        strata = proof.cells(Claim(**vars(claim) | {"about": name}), *(claim.favoured or lowered))
        for stratum, cells in strata.items():
            ranked = in_order(order, claim, stratum, cells)
            blank = {group: total(rows) for group, rows in blanks.get(stratum, {}).items()}
            for one, other in combinations(ranked if place > chosen else ranked[::-1], 2):
                up = cells[one][0] + blank.get(one, 0), cells[one][1] + blank.get(one, 0)
                down = cells[other][0], cells[other][1] + blank.get(other, 0)
                gap = (
                    claim.ratio * Fraction(*up)
                    - Fraction(*down)
                    + newcombe(up, down, claim.ratio, proof.level)
                )
                require(min(gap, 1) <= claim.tolerance, f"a sweep stops at `{name}`")


DECLARATIONS["sweep"] = (3, f"({WORDS}) lowering ({WORD}) for ({EVENT}(?:, {EVENT})*)")
RULES["data", "sweeps"] = (3, Proof.verdict, sweeps, 0)
