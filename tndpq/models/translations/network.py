"""Folds encoders, scalers and imputers into a network's features, and writes its weights as decimals."""

from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from math import ceil, gcd, log10, prod
from typing import Any

import numpy as np

from tndpq import limits
from tndpq.kernel.model.network.layers import Layer, Network
from tndpq.kernel.model.plain import CategoryTerm, LinearTerm
from tndpq.models.translations.coding import Coding
from tndpq.models.translations.folding import fold_weights
from tndpq.models.translations.parsed_estimator import Dense, ParsedEstimator
from tndpq.models.translations.transforms import Untranslatable

_DIGITS = 15
"""Every decimal of so many digits is a JSON number that reads back as itself."""
_NEGLIGIBLE = 24
"""A weight loses the digits that move the score by less than 10 to minus this, for each unit of a feature."""


def folded_network(parsed: ParsedEstimator, codings: Sequence[Coding]) -> tuple[list[LinearTerm], Network]:
    """Return the features that vary, and the network over them."""
    (score,) = parsed.scores
    first, *rest = *score.hidden, Dense(np.array([score.weights]), np.array([score.base]))
    if len(rest) >= limits.NETWORK_LAYERS:
        raise Untranslatable(f"it has more than the limit of {limits.NETWORK_LAYERS} layers")
    if sum(layer.weights.size + layer.biases.size for layer in (first, *rest)) > limits.NETWORK_WEIGHTS:
        raise Untranslatable(f"it has more than the limit of {limits.NETWORK_WEIGHTS:,} weights and biases")
    if not all(np.isfinite(own).all() for layer in (first, *rest) for own in (layer.weights, layer.biases)):
        raise Untranslatable("some of its weights are not finite")
    if len(parsed.features) > limits.COLUMNS:
        raise Untranslatable(f"it has more than the limit of {limits.COLUMNS:,} features")
    terms, places, constants = [], [], np.zeros(len(parsed.features))
    for place in np.flatnonzero(first.weights.any(axis=0)).tolist():
        constant, (term,), steps = fold_weights([parsed.features[place]], [1.0], codings)
        if steps:
            raise Untranslatable("it hands a network steps of the number `{name}`", name=term.input)
        constants[place] = constant
        own = (*term.table.values(), term.other) if isinstance(term, CategoryTerm) else (term.coefficient,)
        if any((*own, term.missing)):
            terms.append(term)
            places.append(place)
    layers = [Dense(first.weights[:, places], first.biases + first.weights @ constants), *rest]
    gain = prod(max(1.0, abs(own.weights).sum(axis=1).max() + abs(own.biases).max()) for own in layers)
    size = min(1.0, abs(layers[-1].weights).max() or 1.0)
    return terms, Network(tuple(_exact(layer, _NEGLIGIBLE + ceil(log10(gain / size))) for layer in layers))


def _exact(layer: Dense, places: int) -> Layer:
    """Return the layer in lowest terms, with each number cut off after so many decimal places."""

    def whole(numbers: Any) -> list[int]:
        return [int(Decimal(f"{number:.{_DIGITS}g}").scaleb(places)) for number in numbers.tolist()]

    rows = [*map(whole, layer.weights), whole(layer.biases)]
    common = gcd(10**places, *(gcd(*row) for row in rows))
    *weights, biases = (tuple(number // common for number in row) for row in rows)
    return Layer(tuple(weights), biases, 10**places // common)


def output_size(network: Network) -> Fraction:
    """Return the size of the last layer's greatest number."""
    last = network.layers[-1]
    return Fraction(max(map(abs, (*last.weights[0], *last.biases))), last.denominator)
