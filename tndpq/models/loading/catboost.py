"""CatBoost: its models as trees, and its files, which are first tried in a process of their own."""

import json
import subprocess
import sys
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.file_changes import temporary_folder
from tndpq.models.loading.structure import is_a
from tndpq.models.loading.trees import DamagedModel, require
from tndpq.processes import run_process

_MAGIC = b"CBM1"
_CLASSIFYING = ("Logloss", "CrossEntropy", "Focal", "MultiClass", "MultiClassOneVsAll")
_TRIAL = Path(__file__).with_name("catboost_trial.py")
_AGAIN = "save it again with `save_model`"


def is_catboost(estimator: Any) -> bool:
    return is_a(estimator, library="catboost")


def input_names(estimator: Any) -> tuple[str, ...] | None:
    """Return its columns' names. If it was fitted on an array it numbers them, and that names none."""
    names = tuple(estimator.feature_names_ or ())
    return None if names == tuple(map(str, range(len(names)))) else names


def described(estimator: Any, texts: Collection[str] = ()) -> dict[str, Any]:
    """Return the model as CatBoost writes it in JSON, with its hash of each of these texts."""
    import catboost

    pool, categories = None, estimator.get_cat_feature_indices()
    if texts and categories:
        width = len(estimator.feature_names_)
        rows = [[text if place == categories[0] else 0 for place in range(width)] for text in texts]
        pool = catboost.Pool(rows, cat_features=categories, feature_names=estimator.feature_names_)
    with temporary_folder() as folder:
        estimator.save_model(str(path := Path(folder, "model.json")), "json", pool=pool)
        return dict(json.loads(path.read_bytes()))


def loss_of(description: Mapping[str, Any]) -> str:
    return str(description["model_info"].get("params", {}).get("loss_function", {}).get("type"))


def splits_of(description: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for tree in description.get("oblivious_trees", ()):
        yield from tree["splits"] or ()
    waiting = list(description.get("trees", ()))
    while waiting:
        if "split" in (node := waiting.pop()):
            waiting += node["left"], node["right"]
            yield node["split"]


def recognises(content: bytes) -> bool:
    return content.startswith(_MAGIC) or (content.startswith(b"{") and b'"features_info"' in content)


def load_catboost(path: Path, content: bytes) -> Any:
    """Return the estimator. CatBoost trusts a file's indices, so a damaged one must not reach it here."""
    try:
        import catboost
    except ImportError:
        message = f"`{path}` is a model of CatBoost, which is not installed"
        raise TndpqError("missing-extra", message, "pip install catboost") from None
    form = "cbm" if content.startswith(_MAGIC) else "json"
    with temporary_folder() as folder:
        copy, export = Path(folder, "model"), Path(folder, "model.json")
        try:
            _require_whole(content)
            copy.write_bytes(content)
            _try_apart(path, copy, form, export)
            _require_sound(description := json.loads(export.read_bytes()))
        except DamagedModel as problem:
            raise TndpqError("model", f"`{path}` holds {problem}", f"the file is damaged; {_AGAIN}") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise TndpqError("model", f"`{path}` is a damaged file of CatBoost", _AGAIN) from None
        loss = loss_of(description)
        if loss in _CLASSIFYING:
            return catboost.CatBoostClassifier().load_model(str(copy), form)
        if "class_params" in description["model_info"]:
            message = f"`{path}` has classes, and tndpq does not know its loss function"
            raise TndpqError("model", message, "load it in Python, and pass it as `model`")
        kind = catboost.CatBoostRegressor if loss in ("Poisson", "Tweedie") else catboost.CatBoost
        return kind().load_model(str(copy), form)


def _require_whole(content: bytes) -> None:
    if content.startswith(_MAGIC):
        require(8 + int.from_bytes(content[4:8], "little") <= len(content), "less than its header says")
    else:
        _require_sound(json.loads(content))


def _try_apart(path: Path, copy: Path, form: str, export: Path) -> None:
    """Have another process load the file, write it as JSON and predict, so that only that one can crash."""
    # With -P the script's folder is not searched, where this file would stand in for the library.
    command = [sys.executable, "-P", str(_TRIAL), str(copy), form, str(export)]
    try:
        ran = run_process(command, seconds=limits.CATBOOST_SECONDS, folder=copy.parent)
    except subprocess.TimeoutExpired:
        message = f"CatBoost takes more than the limit of {limits.CATBOOST_SECONDS} seconds to load `{path}`"
        raise TndpqError(
            "limit", message, "if you trust it, load it in Python, and pass it as `model`"
        ) from None
    if ran.returncode:
        message = f"`{path}` is damaged, has text or embedding features, or is of a later CatBoost"
        complaint = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2][:300]
        notes = (f"CatBoost says: {complaint.rpartition(': ')[2]}",) if complaint else ()
        advice = f"{_AGAIN}; or, if you trust it, load it in Python and pass it as `model`"
        raise TndpqError("model", message, advice, notes=notes)


def _require_sound(description: Mapping[str, Any]) -> None:
    """Check that each split names a column that is there, and that each tree has all its leaves."""
    features = description["features_info"]
    kinds = features.get("float_features", ()), features.get("categorical_features", ())
    places = sorted(feature["flat_feature_index"] for kind in kinds for feature in kind)
    require(places == list(range(len(places))), "columns that are not numbered in order")
    for kind in kinds:
        numbered = [feature["feature_index"] for feature in kind] == list(range(len(kind)))
        require(numbered, "columns that are not numbered in order")
    tests = sum(len(own.get("borders") or ()) for own in (*kinds[0], *features.get("ctrs", ())))
    tests += sum(len(own.get("values") or ()) for own in kinds[1])
    for split in splits_of(description):
        require(0 <= split["split_index"] < tests, "a tree that reads a column which is not there")
    width = len(description["scale_and_bias"][1])
    for tree in description.get("oblivious_trees", ()):
        whole = len(tree["leaf_values"]) == width << min(len(tree["splits"] or ()), 64)
        require(whole, "a tree that lacks some of its leaves")
