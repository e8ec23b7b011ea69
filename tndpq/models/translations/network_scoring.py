"""A network's scores for many rows at once, in floating point."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tndpq.kernel.model.network.layers import Network
from tndpq.kernel.model.plain import LinearTerm
from tndpq.prover.networks.arrays import float_layer

_CELLS = 4_000_000
"""Rows times units in one batch."""


class NetworkScorer:
    """`feature` gives a term's value for each row of codes."""

    def __init__(
        self, network: Network, terms: Sequence[LinearTerm], feature: Callable[[LinearTerm, Any], Any]
    ) -> None:
        self._layers, self._terms, self._feature = [*map(float_layer, network.layers)], terms, feature

    def scores(self, codes: Any) -> Any:
        """Return the scores, and the summed sizes of their parts, which scale rounding."""
        rows = max(_CELLS // max(max(weights.shape) for weights, _ in self._layers), 1)
        return np.hstack([self._batch(codes[at : at + rows]) for at in range(0, len(codes) or 1, rows)])

    def _batch(self, codes: Any) -> Any:
        features = [self._feature(term, codes) for term in self._terms]
        values = np.array(features).reshape(len(features), len(codes))
        sizes = abs(values)
        for depth, (weights, biases) in enumerate(self._layers):
            if depth:  # A unit that is clearly off passes on no rounding.
                values, sizes = np.maximum(values, 0), sizes * (values > -1e-5 * sizes)
            values, sizes = weights @ values + biases[:, None], abs(weights) @ sizes + abs(biases)[:, None]
        return np.array([values[0], sizes[0]])
