"""Dense ReLU networks: scikit-learn's multi-layer perceptrons, and PyTorch's `Sequential`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tndpq import limits
from tndpq.models.loading.torch import is_torch, layers_of
from tndpq.models.translations import parsed_estimator as links
from tndpq.models.translations.parsed_estimator import Dense, ParsedEstimator, Score
from tndpq.models.translations.readers.classes import require_own_methods
from tndpq.models.translations.readers.scikit import SEVERAL_TARGETS, fitted_classes
from tndpq.models.translations.readers.transformers import Block
from tndpq.models.translations.transforms import Feature, Untranslatable

_LINKS = {
    "logistic": links.LOGISTIC,
    "identity": links.VALUE,
    "exp": links.EXPONENTIAL,
    "softmax": links.SOFTMAX,
}


def _scores(layers: Sequence[Dense]) -> list[Score]:
    hidden, last = tuple(layers[:-1]), layers[-1]
    units = zip(last.biases.tolist(), last.weights.tolist(), strict=True)
    return [Score(bias, (), weights, hidden=hidden) for bias, weights in units]


def read_perceptron(estimator: Any, block: Block) -> ParsedEstimator:
    if estimator.n_outputs_ != 1 and estimator.out_activation_ != "softmax":
        raise Untranslatable(SEVERAL_TARGETS)
    classes = fitted_classes(estimator)
    if estimator.activation != "relu" and len(estimator.coefs_) > 1:
        raise Untranslatable("its units are `{kind}`, and tndpq reads only `relu`", kind=estimator.activation)
    parts = zip(estimator.coefs_, estimator.intercepts_, strict=True)
    layers = [Dense(weights.T.astype(float), biases.astype(float)) for weights, biases in parts]
    link, single = _LINKS[estimator.out_activation_], estimator.coefs_[0].dtype != np.float64
    return ParsedEstimator(block.features, _scores(layers), link, classes, single=single, refuses_nan=True)


def read_sequential(module: Any, features: Sequence[Feature]) -> ParsedEstimator:
    """Read a PyTorch module as it is in evaluation mode. Several outputs are the logits of its classes."""
    _require_plain(module)
    steps = [step for step in layers_of(module) if not _changes_nothing(step)]
    ending = steps.pop() if steps and is_torch(steps[-1], "Sigmoid", "Softmax", "LogSoftmax") else None
    layers, current = list[Dense](), None
    for step in steps:
        if not is_torch(step, "ReLU"):
            current = _then(current, step)
        elif current is not None:
            layers, current = [*layers, current], None
        elif not layers:
            raise Untranslatable("it applies `ReLU` to its inputs themselves")
    if current is None and not layers:
        raise Untranslatable("it has no `Linear` layer")
    last = current or _identity(len(layers[-1].biases))
    outputs, by_sigmoid = len(last.biases), is_torch(ending, "Sigmoid")
    if outputs > 1 and by_sigmoid:
        raise Untranslatable(SEVERAL_TARGETS)
    if ending is not None and not by_sigmoid and (outputs == 1 or ending.dim not in (None, 1, -1)):
        raise Untranslatable("its `{kind}` is not over the classes", kind=type(ending).__name__)
    link = links.SECOND if by_sigmoid else links.SOFTMAX if outputs > 2 else links.VALUE
    if outputs == 2:
        last, link = Dense(np.array([[-1.0, 1.0]]), np.zeros(1)).after(last), links.LOGISTIC
    classes, single = () if link is links.VALUE else range(max(outputs, 2)), _precision(module) == 4
    return ParsedEstimator(features, _scores([*layers, last]), link, classes, single=single, refuses_nan=True)


def _require_plain(module: Any) -> None:
    """Raise if anything but PyTorch's own `forward` may run."""
    from torch.nn.modules import module as base

    hooked = base._global_forward_hooks or base._global_forward_pre_hooks
    for part in module.modules():
        if hooked or part._forward_hooks or part._forward_pre_hooks:
            raise Untranslatable("it has a hook, which may change its answers")
        require_own_methods(part)


def _precision(module: Any) -> int:
    """Return the bytes in its shortest weight."""
    if (size := min(weights.element_size() for weights in module.parameters())) < 4:
        raise Untranslatable("it computes in half precision")
    return int(size)


def _changes_nothing(step: Any) -> bool:
    return is_torch(step, "Identity", "Dropout", "AlphaDropout", "Flatten")


def _array(tensor: Any, otherwise: Any = None) -> Any:
    return otherwise if tensor is None else tensor.detach().cpu().double().numpy()


def _identity(width: int) -> Dense:
    if width > limits.NETWORK_WIDTH:
        raise Untranslatable(f"a layer has more than the limit of {limits.NETWORK_WIDTH:,} units")
    return Dense(np.eye(width), np.zeros(width))


def _then(earlier: Dense | None, step: Any) -> Dense:
    """Return the one layer that does what any earlier one and then this step do."""
    if is_torch(step, "Linear"):
        weights = _array(step.weight)
        return Dense(weights, _array(step.bias, np.zeros(len(weights)))).after(earlier)
    if is_torch(step, "BatchNorm1d") and step.running_mean is not None:
        scale = _array(step.weight, 1.0) / np.sqrt(_array(step.running_var) + step.eps)
        earlier, shift = earlier or _identity(len(scale)), _array(step.bias, 0.0)
        biases = scale * (earlier.biases - _array(step.running_mean)) + shift
        return Dense(scale[:, None] * earlier.weights, biases)
    template = (
        "it uses `{kind}`, and of PyTorch tndpq reads only a `Sequential` of `Linear` and `ReLU` layers"
    )
    raise Untranslatable(template, kind=type(step).__name__)
