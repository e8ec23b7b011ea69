"""The operators that make a dense ReLU network of scores."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from tndpq import limits
from tndpq.models.translations.parsed_estimator import Dense
from tndpq.models.translations.readers.onnx.graph import Node, Operator, Rows
from tndpq.models.translations.readers.onnx.scores import SUMS, Output
from tndpq.models.translations.transforms import Feature, Untranslatable


def require_few_weights(graph: Any) -> None:
    """Raise if this is a network beyond the limit, before any of its weights is read."""
    weights = sum(prod(tensor.dims) for tensor in graph.initializer)
    if weights > limits.NETWORK_WEIGHTS and any(node.op_type == "Relu" for node in graph.node):
        raise Untranslatable(f"it has more than the limit of {limits.NETWORK_WEIGHTS:,} weights and biases")


def _layer(node: Node) -> tuple[Output, Dense]:
    """Return one of the scores that the node takes, which must share all but their weights, and those."""
    first, *_ = outputs = node.cells(Output)
    for output in outputs:
        node.require(output.through == "identity" and not output.score.trees and output.score.divisor == 1)
        node.require((output.features, output.score.hidden) == (first.features, first.score.hidden))
    scores = [output.score for output in outputs]
    return first, Dense(np.array([own.weights for own in scores]), np.array([own.base for own in scores]))


def _scores(like: Output, hidden: tuple[Dense, ...], layer: Dense, rows: Rows) -> Rows:
    """Return a score for each of the layer's units, in the shape of these rows."""
    units = zip(layer.biases.tolist(), layer.weights.tolist(), strict=True)
    scores = (replace(like.score, base=bias, weights=row, hidden=hidden) for bias, row in units)
    return Rows.of((replace(like, score=score) for score in scores), rows.dtype, rows.cells.shape)


def _width(node: Node) -> int:
    if (width := len(node.cells(object))) > limits.NETWORK_WIDTH:
        raise Untranslatable(f"a layer has more than the limit of {limits.NETWORK_WIDTH:,} units")
    return width


def _relu(node: Node) -> Rows:
    """Return each unit as a score that passes on that unit alone."""
    width, (like, layer) = _width(node), _layer(node)
    if len(like.score.hidden) >= limits.NETWORK_LAYERS:
        raise Untranslatable(f"it has more than the limit of {limits.NETWORK_LAYERS} layers")
    return _scores(like, (*like.score.hidden, layer), Dense(np.eye(width), np.zeros(width)), node.inputs[0])


def _product(node: Node) -> Rows:
    """Return weighted sums of scores. The weights are read as those of features are."""
    (like, layer), rows = _layer(node), node.inputs[0]
    blank = Rows.of(map(Feature, range(rows.cells.size)), rows.dtype, rows.cells.shape)
    sums = SUMS[node.operator](replace(node, inputs=[blank, *node.inputs[1:]]))
    _, own = _layer(replace(node, inputs=[sums]))
    return _scores(like, like.score.hidden, own.after(layer), sums)


def batch_normalisation(node: Node) -> Rows:
    """Return features or scores, each scaled and shifted, as scores."""
    node.require(_width(node) and not node.attributes.get("training_mode"))
    scale, shift, mean, variance = (node.constant(place).astype(float) for place in range(1, 5))
    scale = scale / np.sqrt(variance + node.attributes.get("epsilon", 1e-5))
    product = Node("Gemm", [node.inputs[0], np.diag(scale), shift - scale * mean], {})
    return (SUMS["Gemm"] if node.inputs[0].holds(Feature) else _product)(product)


NETWORKS: dict[str, Operator] = {"Relu": _relu, "MatMul": _product, "Gemm": _product}
"""Those that take scores."""
