"""A PyTorch module as a `Model`. PyTorch is never imported unless the caller has done so."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from tndpq.errors import TndpqError
from tndpq.models.loading.model import Model, Reply

_LOGITS = "The module's outputs are taken for the logits of its classes, and their softmax is compared."
_TELLING = 50
"""Among so many rows of logits, some would lie outside 0 to 1."""


def is_module(given: Any) -> bool:
    return "torch" in sys.modules and isinstance(given, sys.modules["torch"].nn.Module)


def is_torch(module: Any, *kinds: str) -> bool:
    """Return whether this is one of these classes of PyTorch's own. A subclass might do anything."""
    return any(type(module) is getattr(sys.modules["torch"].nn, kind) for kind in kinds)


def layers_of(module: Any) -> Iterator[Any]:
    """Yield the modules that a row passes through in turn."""
    if is_torch(module, "Sequential"):
        for inner in module:
            yield from layers_of(inner)
    else:
        yield module


def torch_model(module: Any) -> Model:
    """Return a model that hands the module one tensor, with a row for each individual."""
    import torch

    layers = [layer for layer in layers_of(module) if not is_torch(layer, "Identity", "Dropout", "Flatten")]
    first, last = (layers[0], layers[-1]) if layers else (module, module)
    like = next((weights for weights in module.parameters() if weights.is_floating_point()), torch.empty(0))
    remarks: list[str] = []

    def predict(frame: Any, _: bool) -> Reply:
        output = _evaluated(module, torch.tensor(_numbers(frame), dtype=like.dtype, device=like.device))
        if not isinstance(output, torch.Tensor):
            message = f"the module returns a `{type(output).__name__}`, and not one tensor"
            raise TndpqError("model", message, "pass as `model` a function that returns the output to audit")
        output = output.float() if output.is_floating_point() and output.element_size() < 4 else output
        if not is_torch(last, "Sigmoid", "Softmax") and _are_logits(output, is_torch(last, "Linear", "ReLU")):
            output, remarks[:] = torch.softmax(output, 1), [] if is_torch(last, "LogSoftmax") else [_LOGITS]
            return Reply(output.cpu().numpy())
        return Reply(output.cpu().numpy(), numbers=is_torch(last, "Linear", "ReLU"))

    width = first.in_features if is_torch(first, "Linear") else 0
    width = first.num_features if is_torch(first, "BatchNorm1d") else width
    classes = _classes(layers)
    return Model(
        type(module).__name__, "torch", predict, None, width, module, unnamed_classes=classes, remarks=remarks
    )


def _classes(layers: list[Any]) -> int:
    """Return how many classes it has, or 0 if it gives a number or its layers do not say."""
    ends = bool(layers) and is_torch(layers[-1], "Sigmoid", "Softmax", "LogSoftmax")
    last = layers[-1 - ends] if len(layers) > ends else None
    outputs = last.out_features if is_torch(last, "Linear") and last is not None else 0
    return int(outputs) if outputs > 1 else 2 * (ends and outputs == 1)


def _numbers(frame: Any) -> Any:
    columns = []
    for name, column in frame.items():
        try:
            columns.append(column.to_numpy(dtype=float, na_value=np.nan))
        except (TypeError, ValueError):
            message = f"a PyTorch module takes numbers, and not every cell of `{name}` is one"
            advice = "list the coded columns in --inputs, or pass as `model` a function that codes them"
            raise TndpqError("model", message, advice) from None
    return np.column_stack(columns)


def _evaluated(module: Any, rows: Any) -> Any:
    """Return its output in evaluation mode, and leave each of its parts in the mode that it was in."""
    import torch

    modes = [(part, part.training) for part in module.modules()]
    try:
        module.eval()
        with torch.no_grad():
            return module(rows)
    finally:
        for part, training in modes:
            part.training = training


def _are_logits(output: Any, by_layer: bool) -> bool:
    """Return whether there is a column for each class that holds no probability. A last layer may say so."""
    if output.ndim != 2 or output.shape[1] < 2 or not output.is_floating_point():
        return False
    rows = output[~output.isnan().any(dim=1)]
    in_unit = bool(((rows >= 0) & (rows <= 1)).all())
    return by_layer or not (
        in_unit and (len(rows) >= _TELLING or bool(((rows.sum(1) - 1).abs() < 1e-2).all()))
    )
