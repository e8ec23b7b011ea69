"""Reading a skops file, with no type that could run its author's code."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tndpq.errors import TndpqError, missing_extra
from tndpq.models.answers import reason
from tndpq.text import name_listing

_TREE = "sklearn.tree._tree.Tree"
# Common in fitted pipelines, and mere holders of settings. A tree's indices are checked below.
_ALSO_TRUSTED = (
    _TREE,
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
)


def load_skops(path: Path, content: bytes, trust: Sequence[str]) -> Any:
    """`trust` names further types that the user vouches for."""
    try:
        import skops.io
    except ImportError:
        raise missing_extra("models", "reading a skops file") from None
    try:
        unusual = skops.io.get_untrusted_types(data=content)
        untrusted = [name for name in unusual if name not in (*_ALSO_TRUSTED, *trust)]
        loaded = None if untrusted else skops.io.loads(content, trusted=unusual)
    except Exception as problem:
        advice = "save it again with the versions of skops and scikit-learn that are installed here"
        raise TndpqError("model", f"cannot load the skops file `{path}`: {reason(problem)}", advice) from None
    if untrusted:
        message = f"`{path}` holds types that skops does not trust: {name_listing(untrusted)}"
        advice = "export the model to ONNX; or, if you trust the file's author, add --trust "
        raise TndpqError("model", message, advice + ",".join(untrusted))
    for part in parts(loaded):
        if f"{type(part).__module__}.{type(part).__name__}" == _TREE and not _well_formed(part):
            message = f"`{path}` holds a tree whose nodes point outside it"
            raise TndpqError("model", message, "the file is damaged; save the model again")
    return loaded


def parts(estimator: Any) -> Iterator[Any]:
    """The estimator, and every object that it holds."""
    seen, waiting = dict[int, Any](), [estimator]
    while waiting:
        if id(part := waiting.pop()) in seen or isinstance(part, type):
            continue
        seen[id(part)] = part
        yield part
        if isinstance(part, list | tuple | set):
            waiting += part
        elif isinstance(part, dict):
            waiting += part.values()
        elif hasattr(part, "flat") and getattr(part, "dtype", None) == "object":
            waiting += part.flat
        elif type(part).__module__.startswith("sklearn.") or hasattr(part, "get_params"):
            waiting += getattr(part, "__dict__", {}).values()


def _well_formed(tree: Any) -> bool:
    """scikit-learn follows a tree's indices without checking them."""
    import numpy

    if not 0 < tree.node_count <= tree.capacity:
        return False
    (inner,) = numpy.nonzero(tree.children_left != -1)
    children, features = numpy.stack([tree.children_left, tree.children_right])[:, inner], tree.feature[inner]
    onward = (inner < children) & (children < tree.node_count)
    return bool(onward.all() and ((features >= 0) & (features < tree.n_features)).all())
