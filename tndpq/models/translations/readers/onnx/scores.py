"""The operators that add features up to scores, and those that take scores to answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from tndpq.models.translations.parsed_estimator import Score
from tndpq.models.translations.readers.onnx.features import with_constant
from tndpq.models.translations.readers.onnx.graph import Node, Operator, Rows
from tndpq.models.translations.readers.onnx.trees import trees_by_column
from tndpq.models.translations.transforms import Feature

Through = Literal["identity", "logistic", "softmax", "exponential"]
_TRANSFORMS: dict[str, Through] = {"NONE": "identity", "LOGISTIC": "logistic", "SOFTMAX": "softmax"}


@dataclass(frozen=True)
class Output:
    """A score of these features, through a function. A softmax is over all the scores in `among`."""

    features: Sequence[Feature]
    score: Score
    through: Through = "identity"
    among: Sequence[Score] = ()

    def scaled(self, factor: float, shift: float = 0.0) -> "Output":
        return replace(self, score=self.score.scaled(factor, shift))

    @property
    def complement(self) -> "Output":
        """One less this, if it is a score or its logistic."""
        return self.scaled(-1.0, float(self.through == "identity"))


@dataclass(frozen=True)
class Label:
    """Anything that follows from which of these outputs is greatest."""

    outputs: Sequence[Output]


class One:
    """The sum of a row's probabilities."""


def _through(outputs: Sequence[Output], through: Through) -> list[Output]:
    if through != "softmax":
        return [replace(output, through=through) for output in outputs]
    among = [output.score for output in outputs]
    return [replace(output, through=through, among=among) for output in outputs]


def _answers(node: Node, scores: Sequence[Score]) -> Any:
    """Return what a classifier or a regressor gives. Of two classes, only the second may have a score."""
    node.require((name := node.attributes.get("post_transform", "NONE")) in _TRANSFORMS)
    features, through = node.cells(Feature), _TRANSFORMS[name]
    outputs = _through([Output(features, score) for score in scores], through)
    if "Regressor" in node.operator:
        node.require(through == "identity")
        return Rows.of(outputs, np.float32)
    if len(outputs) == 1:
        node.require(through != "softmax")
        outputs.insert(0, outputs[0].complement)
    return Rows.of([Label(outputs)], object, (1,)), Rows.of(outputs, np.float32)


def _ensemble(node: Node) -> Any:
    classes = node.listed("classlabels_strings", "classlabels_int64s")
    trees = trees_by_column(node, "class" if classes else "target")
    bases = node.listed("base_values", "base_values_as_tensor")
    node.require((aggregate := node.attributes.get("aggregate_function", "SUM")) in ("SUM", "AVERAGE"))
    if len(classes) == 2 and len(trees) == 1:
        trees, bases = {0: trees.popitem()[1]}, bases[-1:]
    count = len(trees) if len(classes) == 2 else len(classes) or node.attributes["n_targets"]
    divisor = len(set(node.listed("nodes_treeids"))) if aggregate == "AVERAGE" else 1
    node.require(set(trees) == set(range(count)) and len(bases) in (0, count))
    bases = bases or [0.0] * count
    return _answers(node, [Score(base * divisor, trees[at], [], divisor) for at, base in enumerate(bases)])


def _linear(node: Node) -> Any:
    weights = np.reshape(node.listed("coefficients"), (-1, len(node.cells(Feature))))
    bases = node.listed("intercepts") or [0.0] * len(weights)
    return _answers(node, [Score(base, [], row) for base, row in zip(bases, weights.tolist(), strict=True)])


def _product(node: Node) -> Rows:
    features, rows, weights, settings = node.cells(Feature), node.inputs[0], node.constant(1), node.attributes
    node.require(rows.cells.ndim == 2 and rows.dtype.kind == "f" and weights.ndim <= 2)
    node.require(not settings.get("transA"))
    columns = np.atleast_2d(weights if settings.get("transB") else weights.T).astype(float)
    node.require(columns.shape[1] == len(features))
    added = 0.0 if (added := node.constant(2)) is None else added.astype(float)
    bases = np.broadcast_to(added * settings.get("beta", 1.0), (1, len(columns)))[0].tolist()
    scores = zip(bases, (columns * settings.get("alpha", 1.0)).tolist(), strict=True)
    outputs = (Output(features, Score(base, [], row)) for base, row in scores)
    return Rows.of(outputs, rows.dtype, (1, -1)[: weights.ndim])


def _like(rows: Rows, cells: Any) -> Rows:
    return Rows.of(cells, rows.dtype, rows.cells.shape)


def _raw(node: Node, rows: Rows) -> list[Output]:
    node.require(rows.holds(Output) and all(cell.through == "identity" for cell in rows.cells.flat))
    return list(rows.cells.flat)


def _arithmetic(node: Node) -> Any:
    if node.operator == "Div" and isinstance(total := node.inputs[1], Rows):
        node.require(total.holds(One) and total.cells.shape == (1, 1) and node.inputs[0].cells.ndim == 2)
        return node.inputs[0]
    rows, numbers, first = with_constant(node)
    if node.operator == "Sub" and first and set(numbers) == {1.0} and rows.holds(Output):
        node.require(all(cell.through in ("identity", "logistic") for cell in rows.cells.flat))
        return _like(rows, (cell.complement for cell in rows.cells.flat))
    node.require(node.operator != "Div" or (not first and all(numbers)))

    def line(number: float) -> tuple[float, float]:
        if node.operator in ("Mul", "Div"):
            return number if node.operator == "Mul" else 1 / number, 0.0
        return (1.0, number) if node.operator == "Add" else (-1.0, number) if first else (1.0, -number)

    return _like(rows, (cell.scaled(*line(x)) for cell, x in zip(_raw(node, rows), numbers, strict=True)))


def _function(through: Through) -> Operator:
    def apply(node: Node) -> Rows:
        rows = node.inputs[0]
        if through == "softmax":
            _require_across(node, node.attributes.get("axis", -1))
        return _like(rows, _through(_raw(node, rows), through))

    return apply


def _require_across(node: Node, axis: Any) -> None:
    node.require(node.inputs[0].cells.ndim == 2 and np.ravel(axis).tolist() in ([1], [-1]))


def _same(node: Node) -> Any:
    """Return the probabilities, which this operator leaves as they are."""
    outputs = node.cells(Output)
    if node.operator == "Cast":
        node.require(node.attributes["to"] in (1, 11))  # Single and double precision.
    elif node.operator == "Abs":
        node.require(all(output.through != "identity" for output in outputs))
    elif node.operator == "Normalizer":
        node.require(node.attributes.get("norm") == "L1" and _add_up(outputs))
    return node.inputs[0]


def _add_up(outputs: Sequence[Output]) -> bool:
    """Return whether they are sure to sum to 1."""
    if all(output.through == "softmax" for output in outputs):
        return all(output.among == [own.score for own in outputs] for output in outputs)
    return len(outputs) == 2 and outputs[1].through == "logistic" and outputs[0] == outputs[1].complement


def _sum(node: Node) -> Rows:
    _require_across(node, node.constant(1, "axes"))
    node.require(_add_up(node.cells(Output)) and node.attributes.get("keepdims", 1))
    return Rows.of([One()], node.inputs[0].dtype)


def _greatest(node: Node) -> Rows:
    _require_across(node, node.attributes.get("axis", 0))
    shape = (1, 1) if node.attributes.get("keepdims", 1) else (1,)
    return Rows.of([Label(node.cells(Output))], np.int64, shape)


SUMS: dict[str, Operator] = {
    **dict.fromkeys(("TreeEnsembleClassifier", "TreeEnsembleRegressor"), _ensemble),
    **dict.fromkeys(("LinearClassifier", "LinearRegressor"), _linear),
    **dict.fromkeys(("MatMul", "Gemm"), _product),
}
"""Those that take features."""
OUTPUTS: dict[str, Operator] = {
    **dict.fromkeys(("Add", "Sub", "Mul", "Div"), _arithmetic),
    **dict.fromkeys(("Cast", "Abs", "Normalizer", "ZipMap"), _same),
    "Neg": lambda node: _like(node.inputs[0], (cell.scaled(-1.0) for cell in _raw(node, node.inputs[0]))),
    "Sigmoid": _function("logistic"),
    "Softmax": _function("softmax"),
    "Exp": _function("exponential"),
    "ReduceSum": _sum,
    "ArgMax": _greatest,
}
"""Those that take scores."""
