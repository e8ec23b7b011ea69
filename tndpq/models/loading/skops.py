"""Reading a skops file, with no type that could run its author's code."""

import io
import json
import re
import zipfile
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from tndpq.errors import TndpqError, missing_extra
from tndpq.models.loading import lightgbm, xgboost
from tndpq.models.loading.model import reason
from tndpq.models.loading.structure import is_sklearn, parts
from tndpq.models.loading.trees import DamagedModel, require, require_tree
from tndpq.text import name_listing

_PARTIAL = "functools.partial"
# Common in fitted pipelines, and mere holders of settings. Trees and partials are checked below.
_ALSO_TRUSTED = (
    _PARTIAL,
    "collections.OrderedDict",
    "numpy.dtype",
    "sklearn._loss.loss.HalfTweedieLossIdentity",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.compose._column_transformer._RemainderColsList",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._scorer._CurveScorer",
    "sklearn.metrics._scorer._MultimetricScorer",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
    "sklearn.utils.validation.check_array",
    "xgboost.callback.EarlyStopping",
)
# What a search or a selector keeps from its fitting: how it split the rows, and how it scored them.
_FROM_FITTING = re.compile(
    r"sklearn\.model_selection\._split\.[A-Z]\w*(Fold|Split|Out)"
    r"|sklearn\.metrics\._(classification|ranking|regression)\.[a-z]\w*_(score|error|loss|deviance|corrcoef)"
    r"|sklearn\.feature_selection\._(univariate_selection|mutual_info)\.(chi2|\w+_classif|\w+_regression)"
)
# Their estimators hold settings and a Booster, whose state is the text of the library's own file.
_BOOSTERS = re.compile(
    r"(xgboost\.core|lightgbm\.basic)\.Booster"
    r"|(xgboost\.sklearn\.XGB(RF)?|lightgbm\.sklearn\.LGBM)(Classifier|Regressor|Ranker)"
)


def load_skops(path: Path, content: bytes, trust: Sequence[str]) -> Any:
    """Return the object in the file. `trust` names further types that the user vouches for."""
    try:
        import skops.io
    except ImportError:
        raise missing_extra("models", "reading a skops file") from None
    try:
        content = _with_checked_boosters(path, content)
        unusual = skops.io.get_untrusted_types(data=content)
        untrusted = [name for name in unusual if name not in (*_ALSO_TRUSTED, *trust)]
        untrusted = [
            name for name in untrusted if not (_FROM_FITTING.fullmatch(name) or _BOOSTERS.fullmatch(name))
        ]
        loaded = None if untrusted else skops.io.loads(content, trusted=unusual)
        for part in parts(loaded):
            _require_sound(part)
            if type(part) is partial and _PARTIAL not in trust and not _checks_an_array(part):
                untrusted = [_PARTIAL]
    except TndpqError:
        raise
    except DamagedModel as problem:
        advice = "the file is damaged; save the model again"
        raise TndpqError("model", f"`{path}` holds {problem}", advice) from None
    except Exception as problem:
        advice = "save it again with the versions of skops and scikit-learn that are installed here"
        raise TndpqError("model", f"cannot load the skops file `{path}`: {reason(problem)}", advice) from None
    if untrusted:
        message = f"`{path}` holds types that skops does not trust: {name_listing(untrusted)}"
        advice = "export the model to ONNX; or, if you trust the file's author, add --trust "
        raise TndpqError("model", message, advice + ",".join(untrusted))
    return loaded


def _with_checked_boosters(path: Path, content: bytes) -> bytes:
    """Return the file, in which each Booster's state has been checked as its library's own file would be."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    found = list[Any]()

    def note(node: Any) -> Any:
        if _BOOSTERS.fullmatch(f"{node.get('__module__')}.{node.get('__class__')}"):
            found.append(node)
        return node

    schema = json.loads(archive.read("schema.json"), object_hook=note)
    for node in found:
        # Any other loader would call the class, and a Booster's arguments can name a file or a host.
        require(node["__loader__"] == "ObjectNode", "a booster that is not stored as its state")
        if node["__class__"] != "Booster":
            continue
        state, in_xgboost = node["content"], node["__module__"] == "xgboost.core"
        held = state["content"].get("_handle") if not in_xgboost else None
        held = held or state["content"]["handle"]
        loaders = state["__loader__"], held["__loader__"]
        expected = "DictNode", "BytearrayNode" if in_xgboost else "JsonNode"
        require(loaders == expected, "a booster that is not stored as its state")
        for part in (state, held):  # By its id, another part of the file could stand in for it.
            part["__id__"] = -id(part)
        if in_xgboost:
            xgboost.checked(path, archive.read(held["file"]))
        else:
            held["content"] = json.dumps(lightgbm.checked(path, json.loads(held["content"]).encode()))
    if not found:
        return content
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as checked:
        for name in dict.fromkeys(archive.namelist()):
            checked.writestr(name, json.dumps(schema) if name == "schema.json" else archive.read(name))
    return copy.getvalue()


def _checks_an_array(call: partial[Any]) -> bool:
    """Return whether this only calls `check_array`, as one in the histogram booster does."""
    from sklearn.utils import check_array

    return call.func is check_array and not call.args


def _require_sound(part: Any) -> None:
    """Check any trees in this part, against the width that their owner demands of a row."""
    own = getattr(part, "__dict__", {}) if type(part).__module__.startswith("sklearn.") else {}
    if is_sklearn(part, "Tree"):
        _require_sound_tree(part, part.n_features)
    elif is_sklearn(part, "TreePredictor"):
        _require_sound_predictor(part, np.inf, None)
    elif is_sklearn(own.get("tree_"), "Tree"):
        _require_sound_tree(part.tree_, part.n_features_in_)
    elif is_sklearn(part, "GradientBoostingClassifier", "GradientBoostingRegressor") and "estimators_" in own:
        require(part.estimators_.shape[1] == part.n_trees_per_iteration_, "a class that lacks its trees")
        for member in part.estimators_.flat:
            _require_sound_tree(member.tree_, part.estimators_[0, 0].n_features_in_)
    elif "_predictors" in own:
        width, encoder = part.n_features_in_, part._preprocessor
        if encoder is not None:
            width = min(width, sum(map(len, encoder._transformer_to_input_indices.values())))
        for predictor in chain.from_iterable(part._predictors):
            _require_sound_predictor(predictor, width, part._bin_mapper.is_categorical_)


def _require_sound_tree(tree: Any, width: int) -> None:
    require(0 < tree.node_count <= tree.capacity, "a tree whose nodes point outside it")
    inner = tree.children_left != -1
    children = np.stack([tree.children_left[inner], tree.children_right[inner]])
    require_tree(children, tree.feature[inner], tree.node_count, width)


def _require_sound_predictor(predictor: Any, width: Any, categorical: Any) -> None:
    splits = predictor.nodes[predictor.nodes["is_leaf"] == 0]
    require_tree(
        np.stack([splits["left"], splits["right"]]), splits["feature_idx"], len(predictor.nodes), width
    )
    listed, sets = splits[splits["is_categorical"] != 0], predictor.raw_left_cat_bitsets
    fitting = sets.shape[1:] == (8,) and (listed["bitset_idx"] < len(sets)).all()
    known = categorical is None or categorical[listed["feature_idx"]].all()
    require(not len(listed) or (fitting and known), "a split with no categories")
