"""An ONNX graph's tensors, each worked out from the operator that makes it. Nothing is run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from tndpq.models.translations import transforms as steps
from tndpq.models.translations.transforms import Feature, Untranslatable

_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")


@dataclass(frozen=True)
class Rows:
    """A tensor that depends on the inputs. `cells` has its shape for one row, and says what each entry is."""

    cells: Any
    dtype: np.dtype[Any]

    @staticmethod
    def of(cells: Any, dtype: Any, shape: tuple[int, ...] = (1, -1)) -> "Rows":
        return Rows(np.fromiter(cells, object).reshape(shape), np.dtype(dtype))

    def holds(self, kind: type) -> bool:
        return all(isinstance(cell, kind) for cell in self.cells.flat)


@dataclass(frozen=True)
class Node:
    """One use of an operator. An input is `Rows`, an array if it is constant, or None if it is left out."""

    operator: str
    inputs: list[Any]
    attributes: Mapping[str, Any]

    def unreadable(self) -> Untranslatable:
        return Untranslatable("its graph uses `{name}` in a way that tndpq cannot read", name=self.operator)

    def require(self, holds: object) -> None:
        if not holds:
            raise self.unreadable()

    def cells(self, kind: type) -> list[Any]:
        """Return the entries of its first input, which must all be of this kind."""
        self.require(isinstance(rows := self.inputs[0], Rows) and rows.holds(kind))
        return list(rows.cells.flat)

    def constant(self, place: int, attribute: str = "") -> Any:
        """Return a constant input, which earlier versions of the operator may have as an attribute."""
        given = self.inputs[place] if place < len(self.inputs) else None
        self.require(not isinstance(given, Rows))
        return self.attributes.get(attribute) if given is None else given

    def listed(self, *names: str) -> list[Any]:
        """Return the first of these attributes that it has, as a list."""
        given: Any = next((self.attributes[name] for name in names if name in self.attributes), [])
        return list(given.ravel().tolist() if isinstance(given, np.ndarray) else given)


Operator = Callable[[Node], Any]
"""Returns the node's output, or a tuple of its outputs."""


class Graph:
    """`width` is the number of columns of an input that does not state it."""

    def __init__(self, model: Any, width: int, operator: Operator) -> None:
        if model.functions:
            raise Untranslatable("its graph defines operators of its own")
        self._operator, graph = operator, model.graph
        self._makers = {name: node for node in graph.node for name in node.output}
        self._values = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
        self.outputs = [port.name for port in graph.output]
        self.inputs: list[Rows] = []
        for port in (port for port in graph.input if port.name not in self._values):
            kind, start = port.type.tensor_type, sum(rows.cells.size for rows in self.inputs)
            dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type)
            shape = (1,) if len(kind.shape.dim) == 1 else (1, kind.shape.dim[1].dim_value or width)
            features = (Feature(start + place, _handed(dtype)) for place in range(shape[-1]))
            self.inputs.append(Rows.of(features, dtype, shape))
            self._values[port.name] = self.inputs[-1]

    def value(self, name: str) -> Any:
        """Return a tensor: `Rows`, or an array if it is constant."""
        if name not in self._values:
            node = self._makers[name]
            if node.domain not in _DOMAINS:
                raise Untranslatable(
                    "its graph has `{name}`, which is no standard operator", name=node.op_type
                )
            attributes = {own.name: _plain(onnx.helper.get_attribute_value(own)) for own in node.attribute}
            inputs = [self.value(given) if given else None for given in node.input]
            made = self._operator(Node(node.op_type, inputs, attributes))
            self._values.update(zip(node.output, made if isinstance(made, tuple) else [made], strict=True))
        return self._values[name]


_AS_TEXT = steps.fill_blanks("nan")


def _handed(dtype: Any) -> tuple[steps.Step, ...]:
    """Return what becomes of a cell on its way into a tensor of this type."""
    if dtype.name not in (known := {"object": _AS_TEXT, "float32": steps.SINGLE}):
        if dtype.name not in ("float64", "int32", "int64"):
            raise Untranslatable("it takes an input of the type {kind}", kind=dtype.name)
        return () if dtype.kind == "f" else (steps.WHOLE,)
    return (known[dtype.name],)


def _plain(attribute: Any) -> Any:
    if isinstance(attribute, list) and attribute and isinstance(attribute[0], bytes):
        return [text.decode() for text in attribute]
    if isinstance(attribute, onnx.TensorProto):
        return onnx.numpy_helper.to_array(attribute)
    return attribute.decode() if isinstance(attribute, bytes) else attribute
