"""Deciding a search. A rough score picks subgroups to put to the kernel, which pays for them all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import nlargest
from itertools import combinations
from math import prod
from statistics import NormalDist
from typing import Any

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.judgments import Searched, Trait
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.conditions import rows_of
from tndpq.kernel.table.rules.search import DEPTH, Candidates
from tndpq.kernel.table.source import Data
from tndpq.kernel.theory import Theory
from tndpq.prover.decision import Attempts, Decision
from tndpq.stats.counts import Integers
from tndpq.stats.exact import Floats

Subgroup = tuple[Trait, ...]
_PROPOSED, _OUTCOMES = 8, 10
_NEAR = 0.7
"""A subgroup whose z falls short by less than this is still worth the kernel's exact test."""
_EXACT_ROWS = 10**6
"""Exact weights are ranked as a sample of this size would be."""


def _coded(cells: Sequence[Any]) -> tuple[list[Any], Integers]:
    """Return the distinct cells in order, and each one's place among them."""
    distinct = sorted(set(cells))
    places = {cell: place for place, cell in enumerate(distinct)}
    return distinct, np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))


def _features(data: Data, about: str, cells: Sequence[Any], weights: Floats, tolerant: bool) -> Floats:
    """Return, for each row, the numbers from 0 to 1 whose means are compared."""
    if about == data.table.probability_variable:
        chances = np.array([[part / sum(cell) for part in cell] for cell in cells])
        return chances[:, : 1 if chances.shape[1] == 2 else _OUTCOMES]
    values, codes = _coded(cells)
    if about not in data.ordered:
        commonest = np.argsort(-np.bincount(codes, weights), kind="stable")
        return np.asarray(codes[:, None] == commonest[: 1 if len(values) == 2 else _OUTCOMES], np.float64)
    _, places = np.unique([float(value.number or 0) for value in values], return_inverse=True)
    counts = np.bincount(places[codes], weights)
    ranks = ((counts.cumsum() - counts / 2) / counts.sum())[places[codes], None]
    return np.asarray(ranks >= (0.2, 0.4, 0.5, 0.6, 0.8) if tolerant else ranks, np.float64)


class SubgroupScan:
    def __init__(self, data: Data, theory: Theory, claim: Searched, candidates: Candidates) -> None:
        self._candidates, self._level, self._exact = candidates, theory.level, data.exact
        self._tolerance, about = float(claim.tolerance), theory.about(claim)
        data.strata(theory.scope(claim))  # It refuses what the table cannot be asked.
        names = (*claim.searching, *claim.given, *claim.protected, *claim.among.variables, about)
        counts, at = data.table.count(names), {name: place for place, name in enumerate(names)}
        rows = [row for row in counts if all(row[at[name]] in values for name, values in claim.among)]
        weights = np.array([counts[row] for row in rows], dtype=np.float64)
        weights *= _EXACT_ROWS / weights.sum() if data.exact and rows else 1
        (strata, stratum), (groups, group) = (
            _coded([row[at[part[0]] : at[part[-1]] + 1] if part else () for row in rows])
            for part in (claim.given, claim.protected)
        )
        features = _features(data, about, [row[-1] for row in rows], weights, bool(claim.tolerance))
        self._shape, self._cell = (len(strata), len(groups)), stratum * len(groups) + group
        self._sums = np.vstack([weights, weights * features.T, weights * features.T**2])
        self._bins: dict[str, Integers] = {}
        self._holds: dict[str, Floats] = {}
        for name, traits in candidates.traits.items():
            values, codes = _coded([row[at[name]] for row in rows])
            held = np.array(
                [[value in admitted for value in values] for admitted in traits.values()], np.float64
            )
            self._holds[name], bins = np.unique(held, axis=1, return_inverse=True)
            self._bins[name] = bins.reshape(-1)[codes]
        self._require_small()

    def _require_small(self) -> None:
        sizes, cells = [len(holds) + 1 for holds in self._holds.values()], prod(self._shape) * len(self._sums)
        count, most = sum(self._candidates.counts), limits.SEARCHED_COLUMNS
        # The subgroups of three columns are held at once, in several arrays.
        if len(sizes) > most or max(count, 20 * prod(nlargest(DEPTH, sizes))) * cells > limits.SCANNED:
            message = f"a search of {count:,} subgroups of {len(sizes)} columns is too large"
            advice = f"search at most {most} columns, with fewer values, or give fewer variables"
            raise TndpqError("limit", message, advice)

    def leave_out(self, subgroup: Subgroup) -> None:
        inside = np.ones(len(self._cell))
        for trait in subgroup:
            place = list(self._candidates.traits[trait.variable]).index(trait)
            inside *= self._holds[trait.variable][place, self._bins[trait.variable]]
        self._sums = self._sums * (1 - inside)

    def promising(self) -> list[Subgroup]:
        """Return the subgroups whose gaps are most surely wide, and of equals the simplest first."""
        names = list(self._bins)
        parts = (part for depth in range(DEPTH + 1) for part in combinations(names, depth))
        scored = (candidate for part in parts for candidate in self._scored(part)) if self._sums.any() else ()
        return [subgroup for _, subgroup in nlargest(_PROPOSED, scored, key=lambda candidate: candidate[0])]

    def _totals(self, names: Sequence[str]) -> Floats:
        """Return the rows, sums and squares of each subgroup of these columns, by stratum and group."""
        sizes = [self._holds[name].shape[1] for name in names]
        index = np.ravel_multi_index(
            [*map(self._bins.__getitem__, names), self._cell], (*sizes, prod(self._shape))
        )
        sums = [np.bincount(index, column, prod(sizes) * prod(self._shape)) for column in self._sums]
        totals = np.array(sums, np.float64).reshape(len(sums), *sizes, *self._shape)
        for axis, name in enumerate(names, 1):
            totals = np.moveaxis(np.tensordot(self._holds[name], totals, (1, axis)), 0, axis)
        return totals.reshape(len(sums), -1, *self._shape)

    def _scored(self, names: Sequence[str]) -> Iterator[tuple[float, Subgroup]]:
        """Yield scored subgroups: each group against the rest, pooled as by Mantel and Haenszel."""
        totals = self._totals(names)
        n, (sums, squares) = totals[0], np.split(totals[1:], 2)
        rows = np.maximum(n.sum(-1, keepdims=True), 1e-9)
        mean = sums.sum(-1, keepdims=True) / rows
        scatter = np.maximum(squares.sum(-1, keepdims=True) - rows * mean**2, 0) / np.maximum(rows - 1, 1)
        weights = n * (rows - n) / rows
        excess, weight = np.abs((sums - n * mean).sum(-2)), np.maximum(weights.sum(-2), 1e-9)
        # A rare outcome in a small group is skewed, and would pass for a large z.
        skew = (weights * np.abs((1 - 2 * n / rows) * (1 - 2 * mean))).sum(-2) / weight
        beyond = excess - self._tolerance * weight - (1e-6 if self._exact else 0.5)
        error = np.sqrt((weights * scatter).sum(-2) + skew * excess / 3) + 1e-9
        needed = -NormalDist().inv_cdf(float(self._level * self._candidates.share(len(names))) / 2)
        spare = beyond / error - needed
        scores = np.where(spare > 0, spare * error / weight, spare).max(axis=(0, 2))
        traits = [list(self._candidates.traits[name]) for name in names]
        for index in np.argsort(-scores, kind="stable")[:_PROPOSED]:
            if scores[index] > (-needed if self._exact else -_NEAR):
                places = np.unravel_index(index, [len(options) for options in traits]) if names else ()
                yield (
                    float(scores[index]),
                    tuple(options[place] for options, place in zip(traits, places, strict=True)),
                )


_NAMED = 3


def seek_unfair(attempts: Attempts, question: Searched, decision: Decision) -> None:
    claim = replace(question, fair=False)
    if not question.subgroup:
        try:
            _name_subgroups(attempts, claim, decision)
        except Refusal as refusal:
            attempts.missed(decision, claim, "search", refusal)
            return
    attempts.propose(decision, claim, "search", decision.named[:1])


def _name_subgroups(attempts: Attempts, claim: Searched, decision: Decision) -> None:
    """Prove up to three subgroups unfair. Each must stand out among the rows that the earlier ones leave."""
    data = rows_of(attempts.theory)
    scan = SubgroupScan(data, attempts.theory, claim, Candidates.of(data, claim.searching))
    while len(decision.named) < _NAMED:
        for subgroup in scan.promising():
            if not subgroup:  # No part stands out from the whole.
                return
            if attempts.propose(decision, replace(claim, subgroup=subgroup), "search"):
                decision.named.append(attempts.proved[-1])
                scan.leave_out(subgroup)
                break
        else:
            return
