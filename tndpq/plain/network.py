"""The `network` of a plain model's file."""

import json
from collections.abc import Iterable
from fractions import Fraction
from math import lcm

from tndpq import limits
from tndpq.kernel.model.network.layers import NETWORK_BITS, Layer, Network
from tndpq.plain.documents import JsonPart, written


def parse_network(part: JsonPart) -> Network:
    layers = [layer.fields(("weights", "biases")) for layer in part.items(limits.NETWORK_LAYERS)]
    rows = [layer["weights"].items(limits.NETWORK_WEIGHTS) for layer in layers]
    if sum(len(row.of(list)) + 1 for own in rows for row in own) > limits.NETWORK_WEIGHTS:
        part.fail(f"has more than the limit of {limits.NETWORK_WEIGHTS:,} weights and biases", "limit")
    return Network(tuple(_layer(own, layer["biases"]) for own, layer in zip(rows, layers, strict=True)))


def _layer(rows: list[JsonPart], biases: JsonPart) -> Layer:
    if len(biases.of(list)) != len(rows):
        biases.fail("must have one number for each row of `weights`")
    numbers = [[entry.number().as_integer_ratio() for entry in row.items()] for row in (*rows, biases)]
    common = 1
    for denominator in {denominator for row in numbers for _, denominator in row}:
        if (common := lcm(common, denominator)).bit_length() > NETWORK_BITS:
            biases.fail("and the weights beside it have no short common denominator", "limit")
    *weights, last = (tuple(above * (common // below) for above, below in row) for row in numbers)
    return Layer(tuple(weights), last, common)


def written_network(network: Network) -> str:
    """Return the key and its value, with a line for each unit."""

    def listed(layer: Layer, numbers: Iterable[int]) -> str:
        return json.dumps([written(Fraction(number, layer.denominator)) for number in numbers])

    def whole(layer: Layer) -> str:
        rows = ",".join("\n  " + listed(layer, row) for row in layer.weights)
        return f'\n {{"weights": [{rows}],\n  "biases": {listed(layer, layer.biases)}}}'

    return '"network": [' + ",".join(map(whole, network.layers)) + "]"
