"""The operators that only move entries about. None may move one to another row."""

from typing import Any

import numpy as np

from tndpq.models.translations.readers.onnx.graph import Node, Operator, Rows


def _moved(node: Node, cells: Any) -> Rows:
    node.require(cells.ndim and len(cells) == 1)
    return Rows(cells, node.inputs[0].dtype)


def _cells(node: Node) -> Any:
    node.cells(object)
    return node.inputs[0].cells


def _axes(node: Node, axes: Any, rank: int) -> tuple[int, ...]:
    """Return the axes, none of which may be that of the rows."""
    node.require(axes is not None and (np.array(axes) % rank).all())
    return tuple(np.ravel(axes).tolist())


def _concat(node: Node) -> Rows:
    node.require(all(isinstance(given, Rows) for given in node.inputs))
    (axis,) = _axes(node, node.attributes["axis"], _cells(node).ndim)
    return _moved(node, np.concatenate([rows.cells for rows in node.inputs], axis))


def _reshape(node: Node) -> Rows:
    cells, shape = _cells(node), node.constant(1, "shape")
    node.require(shape[0] in (-1, 0))
    return _moved(node, cells.reshape([size or cells.shape[axis] for axis, size in enumerate(shape)]))


def _flatten(node: Node) -> Rows:
    node.require(node.attributes.get("axis", 1) == 1)
    return _moved(node, _cells(node).reshape(1, -1))


def _squeeze(node: Node) -> Rows:
    cells = _cells(node)
    return _moved(node, cells.squeeze(_axes(node, node.constant(1, "axes"), cells.ndim)))


def _unsqueeze(node: Node) -> Rows:
    cells, axes = _cells(node), node.constant(1, "axes")
    return _moved(node, np.expand_dims(cells, _axes(node, axes, cells.ndim + len(axes))))


def _gather(node: Node) -> Rows:
    cells, gathers = _cells(node), node.operator == "Gather"
    (axis,) = _axes(node, node.attributes.get("axis", 0) if gathers else -1, cells.ndim)
    return _moved(node, cells.take(node.constant(1) if gathers else node.constant(1).ravel(), axis))


def _slice(node: Node) -> Rows:
    cells = _cells(node)
    node.require((strides := node.constant(4)) is None or (strides == 1).all())
    axes, kept = _axes(node, node.constant(3, "axes"), cells.ndim), [slice(None)] * cells.ndim
    for axis, start, end in zip(axes, node.constant(1, "starts"), node.constant(2, "ends"), strict=True):
        kept[axis] = slice(start, end)
    return _moved(node, cells[tuple(kept)])


def _split(node: Node) -> tuple[Rows, ...]:
    cells, sizes = _cells(node), node.constant(1, "split")
    (axis,) = _axes(node, node.attributes.get("axis", 0), cells.ndim)
    node.require(sizes is not None)
    return tuple(_moved(node, part) for part in np.split(cells, np.cumsum(sizes)[:-1], axis))


def _constant(node: Node) -> Any:
    node.require(len(node.attributes) == 1 and "sparse_value" not in node.attributes)
    ((name, value),) = node.attributes.items()
    return np.asarray(value, np.float32 if "float" in name else None)


SHAPES: dict[str, Operator] = {
    "Identity": lambda node: node.inputs[0],
    "Constant": _constant,
    "Concat": _concat,
    "Reshape": _reshape,
    "Flatten": _flatten,
    "Squeeze": _squeeze,
    "Unsqueeze": _unsqueeze,
    "Gather": _gather,
    "ArrayFeatureExtractor": _gather,
    "Slice": _slice,
    "Split": _split,
}
