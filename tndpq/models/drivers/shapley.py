"""Shapley values of the gap between two groups' mean scores, by sampled permutations.

Each person drawn from the lower group is paired with one from the higher, and takes over that one's inputs
in a random order. An input is credited with the change in the score that it brings, so every pair's credits
add up to the difference between its two scores.
"""

from collections.abc import Callable, Sequence

import numpy as np

from tndpq.errors import TndpqError
from tndpq.models.asking.answers import Answers, exact_answers
from tndpq.models.asking.queries import ask, in_batches
from tndpq.models.asking.query_limit import can_ask
from tndpq.models.loading.model import Reply
from tndpq.models.preparation.cells import distinct, taken
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.tables.counts.arrays import Array

Score = Callable[[Answers], Array]
"""Gives one number for each of some answers by row."""


def spread_sample(scores: Array, weights: Array, size: int) -> Array:
    """Return the places of rows at even quantiles of the score, so that their mean is nearly that of all."""
    order = np.argsort(scores, kind="stable")
    reached = np.cumsum(weights[order])
    return np.asarray(order[np.searchsorted(reached, (np.arange(size) + 0.5) * reached[-1] / size)])


def shapley_parts(
    prepared: PreparedInputs,
    score: Score,
    pairs: tuple[Array, Array],
    lower_scores: Array,
    clusters: Sequence[Sequence[str]],
) -> dict[str, float]:
    """Return each input's part of the mean difference between the `pairs`: the higher rows and the lower.

    A cluster's inputs follow each other in every order, so their sum is that cluster's Shapley value.
    """
    names, size = [name for cluster in clusters for name in cluster], len(lower_scores)
    cells, random = prepared.twins.row_cells(np.concatenate(pairs)), np.random.default_rng(0)
    cluster_of = np.repeat(np.arange(len(clusters)), [*map(len, clusters)])
    turns = random.random((size, len(clusters))).argsort(axis=1)[:, cluster_of] + random.random(
        (size, len(names))
    )
    order = turns.argsort(axis=1)
    # Where both of a pair have the same cell, the score cannot change, and the model is not asked.
    differs = np.column_stack([np.not_equal(*np.split(distinct(cells[name])[0], 2)) for name in names])
    pair_of, step = np.nonzero(np.take_along_axis(differs, order, axis=1))
    if not len(pair_of):
        return dict.fromkeys(names, 0.0)
    if not can_ask(len(pair_of)):
        raise TndpqError("limit", f"that takes {len(pair_of):,} more queries, which would pass the limit")
    input_of = order[pair_of, step]

    def ask_some(queries: Array) -> Reply:
        pair = pair_of[queries]
        swapped = dict(zip(names, (turns[pair] <= turns[pair, input_of[queries], None]).T, strict=True))
        mixed = {
            name: taken(column, np.where(swapped.get(name, False), pair, pair + size))
            for name, column in cells.items()
        }
        return ask(prepared.model, prepared.twins.frame(mixed), quietly=True)

    answers = exact_answers(in_batches(len(pair_of), ask_some), len(pair_of))
    after = score(answers.mapped(lambda array: array[:, 0]))
    before = np.where(np.diff(pair_of, prepend=-1) > 0, lower_scores[pair_of], np.roll(after, 1))
    return dict(zip(names, (np.bincount(input_of, after - before, len(names)) / size).tolist(), strict=True))
