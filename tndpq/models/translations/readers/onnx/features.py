"""The operators that scale, fill in or encode a column, as steps on its feature."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import onnx

from tndpq.models.translations import transforms as steps
from tndpq.models.translations.readers.onnx.graph import Node, Operator, Rows
from tndpq.models.translations.transforms import Feature, Step

_ARITHMETIC = {"Add": steps.plus, "Sub": lambda x: steps.plus(-x), "Mul": steps.times, "Div": steps.over}
_TRUNCATED = Step("compute", np.trunc, line=None)


def with_constant(node: Node) -> tuple[Rows, list[float], bool]:
    """Return one input of two, the other's number for each of its entries, and whether that comes first."""
    first = not isinstance(node.inputs[0], Rows)
    rows, constant = node.inputs[first], node.constant(not first)
    node.require(
        rows.dtype.kind == "f" and np.broadcast_shapes(rows.cells.shape, constant.shape) == rows.cells.shape
    )
    return rows, np.broadcast_to(constant, rows.cells.shape).ravel().tolist(), first


def _then(rows: Rows, each: Iterable[Sequence[Step]], dtype: Any = None) -> Rows:
    """Return the rows after some steps for each feature, rounded as a tensor of this type is."""
    dtype = rows.dtype if dtype is None else np.dtype(dtype)
    rounding = [steps.SINGLE] if dtype == np.float32 else []
    features = (feature.then(*own, *rounding) for feature, own in zip(rows.cells.flat, each, strict=True))
    return Rows.of(features, dtype, rows.cells.shape)


def _arithmetic(node: Node) -> Rows:
    rows, numbers, first = with_constant(node)
    node.require(not first or node.operator in ("Add", "Mul"))
    return _then(rows, ([_ARITHMETIC[node.operator](number)] for number in numbers))


def _by_column(node: Node, *names: str) -> list[Any]:
    return list(np.broadcast_to(node.listed(*names), len(node.cells(Feature))).tolist())


def _scaler(node: Node) -> Rows:
    offsets, rows = _by_column(node, "offset"), node.inputs[0]
    rows = _then(rows, [[]] * len(offsets), np.float32) if rows.dtype.kind == "i" else rows
    rows = _then(rows, ([steps.plus(-offset)] for offset in offsets))
    return _then(rows, ([steps.times(scale)] for scale in _by_column(node, "scale")), np.float32)


def _imputer(node: Node) -> Rows:
    kind = "float" if node.inputs[0].dtype.kind == "f" else "int64"
    marker, fills = (
        node.attributes.get(f"replaced_value_{kind}", 0),
        _by_column(node, f"imputed_value_{kind}s"),
    )
    return _then(node.inputs[0], ([steps.replace(marker, fill)] for fill in fills))


def _cast(node: Node) -> Rows:
    rows, dtype = node.inputs[0], onnx.helper.tensor_dtype_to_np_dtype(node.attributes["to"])
    if dtype == rows.dtype:
        return Rows(rows.cells, dtype)
    if dtype.kind == "b":  # Only `Where` takes it, and looks at the numbers itself.
        return Rows(rows.cells, dtype)
    node.require(rows.dtype.kind in "fi" and dtype.name in ("float32", "float64", "int64"))
    cut = [_TRUNCATED] if (rows.dtype.kind, dtype.kind) == ("f", "i") else []
    return _then(rows, [cut] * rows.cells.size, dtype)


def _encoded(feature: Feature, keys: Sequence[Any]) -> Feature:
    """Return the place of its value among the keys. A whole number that is looked up is a category."""
    raw = Feature(feature.source) if feature.steps == (steps.WHOLE,) else feature
    return raw.then(steps.encode(keys, len(keys), by_text=isinstance(keys[0], str)))


def _one_hot(node: Node) -> Rows:
    keys, rows = node.listed("cats_strings", "cats_int64s"), node.inputs[0]
    cut = [_TRUNCATED] if rows.dtype.kind == "f" else []
    places = [_encoded(feature.then(*cut), keys) for feature in node.cells(Feature)]
    hot = (feature.then(steps.among([place])) for feature in places for place in range(len(keys)))
    return Rows.of(hot, np.float32, (*rows.cells.shape, len(keys)))


def _label_encoder(node: Node) -> Any:
    keys = node.listed("keys_strings", "keys_int64s", "keys_floats")
    kinds = {"int64": (np.int64, -1), "float": (np.float32, 0.0), "string": (object, "_Unused")}
    kind = next((kind for kind in kinds if f"values_{kind}s" in node.attributes), "")
    node.require(kind and len(set(keys)) == len(keys) > 0)
    dtype, default = kinds[kind]
    values = [*node.listed(f"values_{kind}s"), node.attributes.get(f"default_{kind}", default)]
    if not isinstance(constant := node.inputs[0], Rows):
        places = [keys.index(cell) if cell in keys else -1 for cell in constant.flat]
        return np.array(values, dtype)[places].reshape(constant.shape)
    step = steps.pick(np.array(values, object if kind == "string" else float))
    features = (_encoded(feature, keys).then(step) for feature in node.cells(Feature))
    return Rows.of(features, dtype, node.inputs[0].cells.shape)


def _clip(node: Node) -> Rows:
    low, high = node.constant(1, "min"), node.constant(2, "max")
    step = steps.clip(
        -np.inf if low is None else np.ravel(low)[0], np.inf if high is None else np.ravel(high)[0]
    )
    return _then(node.inputs[0], [[step]] * len(node.cells(Feature)))


def _table(node: Node, feature: Feature, looked_up: Feature) -> tuple[Step, list[Any]]:
    """Return the step that looks `looked_up` up, and the feature's value at each place that it gives."""
    size = len(looked_up.steps)
    node.require(Feature(feature.source, feature.steps[:size]) == looked_up and feature.steps[size:])
    lookup, *rest = feature.steps[size:]
    node.require(lookup.role == "encode")
    values = np.arange(len(lookup.keys) + 1.0)
    for step in rest:
        values = step.apply(values)
    return lookup, values.tolist()


def _where(node: Node) -> Rows:
    """Read an imputer of text: a look-up finds the empty cell, and a constant replaces it."""
    found, fill, kept = node.inputs[0], node.constant(1), node.inputs[2]
    node.require(isinstance(found, Rows) and isinstance(kept, Rows) and kept.dtype.kind == "O")
    node.require(found.cells.shape == kept.cells.shape and found.cells.size == fill.size == 1)
    lookup, flags = _table(node, found.cells.item(), kept.cells.item())
    node.require(flags == [1, 0])
    return _then(kept, [[steps.replace(lookup.keys[0], fill.item())]])


def _sum(node: Node) -> Rows:
    """Read the sum of some one-hot columns of one input, as for its infrequent categories."""
    features, rows = node.cells(Feature), node.inputs[0]
    node.require(np.ravel(node.constant(1, "axes")).tolist() in ([-1], [rows.cells.ndim - 1]))
    node.require(rows.cells.ndim > 1 and rows.cells.shape[-1] == len(features))
    looked_up = Feature(features[0].source, features[0].steps[:-2])
    lookups, tables = zip(*(_table(node, feature, looked_up) for feature in features), strict=True)
    node.require(len(set(lookups)) == 1)
    shape = rows.cells.shape[:-1] + (1,) * node.attributes.get("keepdims", 1)
    return Rows.of([looked_up.then(lookups[0], steps.pick(np.sum(tables, axis=0)))], rows.dtype, shape)


FEATURES: dict[str, Operator] = {
    **dict.fromkeys(_ARITHMETIC, _arithmetic),
    "Scaler": _scaler,
    "Imputer": _imputer,
    "Cast": _cast,
    "Clip": _clip,
    "Where": _where,
    "ReduceSum": _sum,
    "OneHotEncoder": _one_hot,
    "LabelEncoder": _label_encoder,
}
