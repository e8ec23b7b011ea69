"""An ONNX graph as a `Model`. It is run from memory, and may name no other file."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from tndpq.errors import TndpqError, missing_extra
from tndpq.models.loading.model import Model, Reply, reason
from tndpq.models.loading.onnx_checks import require_sound
from tndpq.models.loading.trees import DamagedModel

_TYPES = {"float": "float32", "double": "float64", "string": "object"}
_KEEPING_VALUES = ("Identity", "Cast", "Reshape", "Squeeze", "Unsqueeze", "Flatten", "Concat")
_WRAP = "in Python, pass as `model` a function that runs it and returns the one output to audit"


def onnx_model(path: Path, content: bytes) -> Model:
    try:
        import onnx
        import onnxruntime
    except ImportError:
        raise missing_extra("models", "reading an ONNX file") from None
    try:
        parts = list(_messages(onnx.load_model_from_string(content)))
        tensors = [part for part in parts if isinstance(part, onnx.TensorProto)]
        if any(tensor.external_data or tensor.data_location for tensor in tensors):
            message = f"`{path}` keeps its weights in other files, which tndpq never opens"
            advice = "if you trust it, save it as one file: `onnx.save(onnx.load(path), 'whole.onnx')`"
            raise TndpqError("model", message, advice)
        nodes = [part for part in parts if isinstance(part, onnx.NodeProto)]
        for node in nodes:
            require_sound(node)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Threads add in a varying order.
        options.log_severity_level = 4
        session = onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
    except TndpqError:
        raise
    except DamagedModel as problem:
        raise TndpqError(
            "model", f"`{path}` holds {problem}", "the file is damaged; export it again"
        ) from None
    except Exception as problem:
        message = f"cannot load `{path}` as ONNX: {reason(problem)}"
        raise TndpqError("model", message, "export the model again") from None
    inputs = session.get_inputs()
    if not inputs or any(not port.type.startswith("tensor") or len(port.shape) > 2 for port in inputs):
        raise TndpqError("model", f"the inputs of `{path}` are not columns of a table", _WRAP)
    shapes = [port.shape for port in inputs]
    widths: list[Any] = [shape[1] if len(shape) == 2 else 1 if shape else None for shape in shapes]
    known = all(isinstance(width, int) for width in widths)
    if not known and len(inputs) > 1:
        raise TndpqError("model", f"`{path}` does not say how many columns each input takes", _WRAP)
    attributes = [part for part in parts if isinstance(part, onnx.AttributeProto)]
    classes = classes_in(parts[0].graph)
    regressor = any("Regressor" in node.op_type for node in nodes)
    fixed = shapes[0][0] if shapes[0] and isinstance(shapes[0][0], int) else None
    # skl2onnx can add the list of classes as an output, which has no row for each individual.
    answers = [port.name for port in session.get_outputs() if port.name != "class_labels"]

    def predict(frame: Any, _: bool) -> Reply:
        feeds, start = {}, 0
        for port, width in zip(inputs, widths, strict=True):
            end = start + width if known else frame.shape[1]
            cells = np.column_stack(
                [_typed(frame.iloc[:, n], port.type, known_words) for n in range(start, end)]
            )
            feeds[port.name], start = cells[:, 0] if len(port.shape) == 1 else cells, end
        return _reply(_run(session, answers, feeds, len(frame), fixed), classes, regressor)

    names = tuple(port.name for port in inputs) if set(widths) == {1} else None
    words = [
        text
        for attribute in attributes
        if "classlabels" not in attribute.name
        for text in _texts(attribute.strings)
    ]
    words += [text for tensor in tensors for text in _texts(tensor.string_data)]
    known_words = frozenset(words)
    read = {name for node in nodes for name in node.input} | {port.name for port in session.get_outputs()}
    dropped = frozenset(names or ()) - read
    encoded = frozenset(port.name for port in inputs if words and port.type == "tensor(string)") - dropped
    width = sum(widths) if known else 0
    keys = (attribute for attribute in attributes if attribute.name.startswith(("cats_", "keys_")))
    lists = [_texts(attribute.strings) or [*attribute.ints, *attribute.floats] for attribute in keys]
    model = Model(str(path), "onnx", predict, names, width, dropped=dropped, encoded=encoded)
    return replace(model, categories=known_words, category_lists=lists, graph=parts[0])


def _messages(message: Any) -> Iterator[Any]:
    """Yield every part of a protocol buffer, so that no subgraph or function is overlooked."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _messages(part)


def _texts(strings: Any) -> list[str]:
    return [text.decode(errors="replace") for text in strings]


def classes_in(graph: Any) -> list[Any] | None:
    """Return the list from which the graph picks its label. Inner models, as in a vote, have their own."""
    import onnx

    makers = {name: node for node in graph.node for name in node.output}
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for output in graph.output:
        node = makers.get(output.name)
        for _ in graph.node:
            if node is None or node.op_type not in _KEEPING_VALUES:
                break
            node = makers.get(node.input[0])
        for attribute in node.attribute if node else ():
            if "classlabels" in attribute.name and (
                listed := _texts(attribute.strings) or list(attribute.ints)
            ):
                return listed
        picks = node and node.op_type in ("ArrayFeatureExtractor", "Gather") and node.input[0] in constants
        kind = output.type.tensor_type.elem_type
        if node and picks and kind not in (onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE):
            return list(onnx.numpy_helper.to_array(constants[node.input[0]]).ravel().tolist())
    return None


def _text(cell: Any, words: frozenset[str]) -> str:
    """Return a cell as ONNX Runtime writes it, unless the model knows it only in its other spelling."""
    if isinstance(cell, str) or str(cell) in words:
        return str(cell)
    if pandas.isna(cell):
        return "nan"
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return f"{cell}.0" if f"{cell}.0" in words else str(cell)


def _typed(column: Any, tensor: str, words: frozenset[str]) -> Any:
    name = tensor.removeprefix("tensor(").removesuffix(")")
    kind = np.dtype(_TYPES.get(name, name))
    if name == "string":
        return np.array([_text(cell, words) for cell in column], kind)
    try:
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError):
        numbers = None
    if numbers is not None and kind.kind == "f":
        return numbers.astype(kind)
    if numbers is not None and np.isfinite(numbers).all():
        whole = column.to_numpy().astype(kind)
        if (whole == numbers).all():
            return whole
    message = f"the model takes `{column.name}` as {name}, and not every cell of that column is one"
    raise TndpqError("model", message, "check the order of --inputs, or leave such rows out with --where")


def _run(session: Any, outputs: list[str], feeds: dict[str, Any], rows: int, fixed: int | None) -> list[Any]:
    """Return the outputs. A graph for a fixed number of rows is run in batches, the last one padded."""
    if not fixed:
        return list(session.run(outputs, feeds))
    runs = [
        session.run(outputs, {name: cells[np.arange(at, at + fixed) % rows] for name, cells in feeds.items()})
        for at in range(0, rows, fixed)
    ]
    return [np.concatenate(parts)[:rows] for parts in zip(*runs, strict=True)]


def _reply(outputs: list[Any], classes: Any, regressor: bool) -> Reply:
    scores, labels = list[Any](), list[Any]()
    for output in map(np.asarray, outputs):
        if output.size and isinstance(output.flat[0], dict):  # ZipMap: a map from class to float, per row.
            classes = list(output[0])
            scores.append(np.array([[row[label] for label in classes] for row in output], np.float32))
        else:
            (scores if output.dtype.kind == "f" else labels).append(output)
    if len(scores) > 1 or len(labels) > 1:
        raise TndpqError("model", "the model has more outputs than a label and its probabilities", _WRAP)
    if scores and labels:
        numbered = range(scores[0].shape[1]) if scores[0].ndim == 2 else ()
        if classes is None and len(numbered) > 1 and not set(labels[0].ravel().tolist()) <= set(numbered):
            message = "the model does not say which of its labels each probability is for"
            raise TndpqError("model", message, "export it with `zipmap`, which names them")
        return Reply(scores[0], labels[0], classes)
    return Reply((scores or labels)[0], None, classes, numbers=regressor)
