"""A scorecard's weights on the bins of a number, as one tree for that number."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np

from tndpq.models.loading.trees import Tree
from tndpq.models.translations.coding import Coding
from tndpq.models.translations.folding import pieces
from tndpq.models.translations.parsed_estimator import ParsedEstimator
from tndpq.models.translations.transforms import Feature


def with_bins_as_trees(parsed: ParsedEstimator, codings: Sequence[Coding]) -> ParsedEstimator:
    """Return it with a tree on the raw input in place of the weights of that input's binned features."""
    if len(parsed.scores) != 1:
        return parsed
    (score,), binned = parsed.scores, defaultdict(list)
    weights = list(score.weights)
    for place, (feature, weight) in enumerate(zip(parsed.features, score.weights, strict=False)):
        if weight and codings[feature.source].levels is None and feature.has("bin"):
            binned[feature.source].append((feature, weight))
            weights[place] = 0.0
    if not binned:
        return parsed
    trees = [_tree(weighted, at) for at, weighted in enumerate(binned.values(), len(parsed.features))]
    score = replace(score, weights=weights, trees=[*score.trees, *trees])
    return replace(parsed, features=[*parsed.features, *map(Feature, binned)], scores=[score])


def _tree(weighted: Sequence[tuple[Feature, float]], place: int) -> Tree:
    """Return a balanced tree over the stretches on which the weighted sum is constant."""
    ends = np.array([*sorted({end for feature, _ in weighted for _, end in pieces(feature)}), np.nan])
    # The library refuses a cell for which a feature is NaN, so that leaf is never read.
    *sums, blank = np.nan_to_num(sum(weight * feature(ends) for feature, weight in weighted)).tolist()
    bins = [(ends[at], value) for at, value in enumerate(sums) if sums[at + 1 : at + 2] != [value]]
    nodes: list[Any] = [(2, 1, inf, 0.0), (-1, -1, 0.0, blank)]  # The root parts numbers from missing ones.

    def grow(bins: Sequence[tuple[float, float]]) -> int:
        at, half = len(nodes), len(bins) // 2
        nodes.append((-1, -1, 0.0, bins[0][1]))
        if half:
            nodes[at] = grow(bins[:half]), grow(bins[half:]), float(bins[half - 1][0]), 0.0
        return at

    grow(bins)
    left, right, thresholds, values = zip(*nodes, strict=True)
    return Tree(left, right, [place] * len(nodes), thresholds, [False] * len(nodes), values)
