"""XGBoost's models, from their own JSON or UBJSON."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from math import isnan, nan
from pathlib import Path
from typing import Any

import numpy as np
import pandas

from tndpq.errors import TndpqError
from tndpq.models.loading.parsed_booster import ParsedBooster, category_places, with_categories
from tndpq.models.loading.structure import native_booster
from tndpq.models.loading.trees import Tree, require, require_tree
from tndpq.models.loading.ubjson import read_ubjson
from tndpq.prose import prose, quoted

TITLE, PACKAGE = "XGBoost", "xgboost-cpu (or xgboost)"
_ESTIMATORS = {"classifier": "XGBClassifier", "regressor": "XGBRegressor", "ranker": "XGBRanker"}
_PRUNED = 0x7FFFFFFF
_INTEGERS = dict(enumerate(("int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"), 9))
"""The types of a list of categories, by the numbers that stand for them in a file."""


@dataclass(frozen=True)
class ParsedXgboost(ParsedBooster):
    base: Sequence[float]
    group_of_tree: Sequence[int]
    iterations: Sequence[int]
    """The place of each one's first tree."""
    best_iteration: int | None
    weights: Sequence[float]
    """Those of a linear booster."""
    feature_types: Sequence[str]
    """Empty unless it knows its columns' types, as from a frame. A category's is `c`."""
    category_types: Mapping[int, str]
    """By column, the type of integer that its categories must have."""
    takes_codes: bool
    """Whether it is known to have been fitted on its categories' codes, though its columns have names."""
    estimator_type: str | None
    """The kind of scikit-learn estimator that saved it, if one did."""
    missing: float | None
    """The number that its attributes say is missing, if they say."""

    def missing_marker(self, estimator: Any) -> float:
        """Return the number that is missing to it beside NaN, or else NaN."""
        stated = (getattr(estimator, "missing", None), self.missing)
        return float(next((number for number in stated if number is not None and not isnan(number)), nan))

    def typed(self, frame: Any) -> Any:
        needed = {place for place, kind in enumerate(self.feature_types) if kind == "c"}
        if (self.lost or self.takes_codes) and needed.issubset(category_places(frame)):
            return frame
        integers: dict[int, Any] = {
            place: np.array(self.categories[place], kind) for place, kind in self.category_types.items()
        }
        return None if self.lost else with_categories(frame, {**self.categories, **integers})

    def predict(self, booster: Any, rows: Any) -> Any:
        import xgboost
        from scipy.special import softmax

        kinds = None if isinstance(rows, pandas.DataFrame) else booster.feature_types
        missing = self.missing_marker(booster)
        matrix = xgboost.DMatrix(rows, missing=missing, feature_types=kinds, enable_categorical=True)
        if self.objective == "multi:softmax":
            return softmax(booster.predict(matrix, output_margin=True), axis=1)
        return booster.predict(matrix)


def recognises(content: bytes) -> bool:
    return content.startswith(b"{") and b"learner" in content[:4096] and b"gradient_booster" in content


def checked(path: Path, content: bytes) -> bytes:
    require_no_newer(path, content)
    _parse(content)
    return content


def load(module: Any, content: bytes) -> Any:
    """Return it as it was saved, since an estimator stops at its best iteration and a Booster does not."""
    loaded = getattr(module, _ESTIMATORS.get(_parse(content).estimator_type or "", "Booster"))()
    loaded.load_model(bytearray(content))
    return loaded


def parsed(estimator: Any) -> ParsedXgboost:
    booster = native_booster(estimator)
    found = _parse(bytes(booster.save_raw("ubj")))
    # An estimator that was told its columns' types needed no categories. Loading a file sets both of these.
    told = booster is not estimator and estimator.feature_types and estimator.booster is None
    if found.lost and not found.categories and (told or booster.attr("categories") == "codes"):
        return replace(found, lost=None, takes_codes=True)
    return found


def _document(content: bytes) -> Any:
    """Return the model's document, which in a Booster's state stands beside its settings."""
    document = read_ubjson(content) if content[1:2] in b"LliIU" else json.loads(content)
    return document.get("Model", document)


def require_no_newer(path: Path, content: bytes) -> None:
    """Refuse a newer XGBoost's file. An older one loads it and may misread it, as 3.0 does `base_score`."""
    try:
        import xgboost

        saved = tuple(map(int, _document(content)["version"]))
    except Exception:  # Loading it says what is wrong.
        return
    if saved > tuple(map(int, re.findall("[0-9]+", xgboost.__version__)[:3])):
        version = ".".join(map(str, saved))
        message = f"`{path}` was saved by XGBoost {version}, and {xgboost.__version__} may misread it"
        raise TndpqError("model", message, f"pip install 'xgboost-cpu>={version}' (or xgboost)")


@lru_cache(maxsize=1)  # Loading, checking and translating all need it.
def _parse(content: bytes) -> ParsedXgboost:
    learner = _document(content)["learner"]
    sizes, booster = learner["learner_model_param"], learner["gradient_booster"]
    width, targets = int(sizes["num_feature"]), int(sizes.get("num_target", 1))
    groups = max(int(sizes["num_class"]), targets, 1)
    model = booster.get("gbtree", booster)["model"]
    trees, owners = model.get("trees", []), model.get("tree_info", [])
    drops = booster.get("weight_drop", model.get("weight_drop", [1.0] * len(trees)))
    require(len(trees) == len(owners) == len(drops), "lists of trees that differ in length")
    require(all(0 <= owner < groups for owner in owners), "a tree for a class that is not there")
    vector = any(int(tree["tree_param"].get("size_leaf_vector", 1)) > 1 for tree in trees)
    parallel = max(int(model.get("gbtree_model_param", {}).get("num_parallel_tree", 1)), 1)
    iterations = list(map(int, model.get("iteration_indptr", range(0, len(trees) + 1, groups * parallel))))
    require(iterations == sorted(iterations) and iterations[0] == 0, "iterations that are out of order")
    require(iterations[-1] == len(trees), "more or fewer trees than its iterations have")
    weights = np.array(model.get("weights", []), np.float32).tolist()
    require("weights" not in model or len(weights) == (width + 1) * groups, "too many or too few weights")
    names, attributes = tuple(learner.get("feature_names", ())), learner.get("attributes", {})
    require(len(set(names)) == len(names) in (0, width), "names that do not match its columns")
    kinds, objective = list(learner.get("feature_types", ())), learner["objective"]["name"]
    stored = model.get("cats", {}).get("enc", [])
    categories, lost = _categories(stored, kinds, names)
    saver = json.loads(attributes.get("scikit_learn", "{}"))  # Before 2.0, it held the estimator's settings.
    missing = attributes.get("missing", saver.get("missing"))
    binary = [0, 1] if objective == "binary:logistic" and targets == 1 else []
    several = "it predicts several targets at once, or has leaves with several values"
    return ParsedXgboost(
        names=names or None,
        width=width,
        objective=objective,
        groups=groups,
        classes=list(range(groups)) if objective.startswith("multi:") else binary,
        trees=[_tree(tree, drop, width, vector) for tree, drop in zip(trees, drops, strict=True)],
        categories=categories,
        lost=lost,
        unreadable=several if targets > 1 or vector else None,
        rivals=(),
        base=np.array(sizes["base_score"].strip("[]").split(","), np.float32).tolist(),
        group_of_tree=list(map(int, owners)),
        iterations=iterations,
        best_iteration=int(attributes["best_iteration"]) if "best_iteration" in attributes else None,
        weights=weights,
        feature_types=kinds,
        category_types={
            place: _INTEGERS[stored[place]["type"]]
            for place in categories
            if stored[place].get("type") in _INTEGERS
        },
        takes_codes=False,
        estimator_type=saver.get("_estimator_type"),
        missing=None if missing is None else float(missing),
    )


def _tree(tree: Any, weight: float, width: int, vector: bool) -> Tree:
    """Return a checked tree. XGBoost tests `<` in single precision, and sends a listed category right."""
    keys = ("left_children", "right_children", "split_indices", "default_left")
    left, right, feature, default_left = (np.array(tree[key], np.int64) for key in keys)
    condition, size = np.array(tree["split_conditions"], np.float32), int(tree["tree_param"]["num_nodes"])
    lengths = {len(array) for array in (left, right, feature, default_left, condition)}
    require(lengths == {size}, "a tree whose lists differ in length")
    parents = np.array(tree["parents"][1:], np.int64) & _PRUNED
    require(vector or ((parents < size) | (parents == _PRUNED)).all(), "a tree whose nodes point outside it")
    inner = (left != -1) & (feature != _PRUNED)
    inner[:1] = left[:1] != -1
    children = np.stack([left[inner], right[inner]])
    require_tree(children, feature[inner], size, width)
    require((inner[children] | (left[children] == -1)).all(), "a tree that leads to a pruned node")
    codes, sets = np.array(tree.get("categories", []), np.int64).tolist(), {}
    spans = (tree.get(f"categories_{key}", []) for key in ("nodes", "segments", "sizes"))
    for node, start, length in zip(*(map(int, span) for span in spans), strict=True):
        require(0 <= node < size and 0 <= start <= start + length <= len(codes), "a split with no categories")
        if inner[node]:
            sets[node] = frozenset(codes[start : start + length])
    require(all(0 <= code < 2**24 for code in codes), "a category that is out of range")
    listed = inner & np.array(tree.get("split_type", 0), bool)
    require(set(np.flatnonzero(listed).tolist()) == set(sets), "a split with no categories")
    with np.errstate(all="ignore"):  # A damaged file may hold any number.
        threshold = np.nextafter(condition, np.float32(-np.inf))
        value = condition.astype(float) * float(np.float32(weight))
    return Tree(
        np.where(listed, right, np.where(inner, left, -1)).tolist(),
        np.where(listed, left, right).tolist(),
        feature.tolist(),
        threshold.tolist(),
        (default_left.astype(bool) ^ listed).tolist(),
        value.tolist(),
        sets,
        np.resize(np.array(tree.get("sum_hessian", [0]), float), size).tolist(),
    )


def _categories(
    stored: Sequence[Any], kinds: Sequence[str], names: Sequence[str]
) -> tuple[dict[int, Sequence[Any]], str | None]:
    """Return the categories of each column that has them, and why some are lost, if any are."""
    categories, lost = dict[int, Sequence[Any]](), None
    for place in (place for place, kind in enumerate(kinds) if kind == "c"):
        name = quoted(names[place]) if names else f"column {place + 1}"
        values = np.array(stored[place]["values"] if stored else [], np.int64)
        if not values.size:
            # One that was fitted on an array takes codes. With names, the codes may have had any meaning.
            if names:
                lost = prose(
                    "it does not record the categories of ", name, ", as XGBoost does from version 3.1"
                )
        elif "offsets" not in stored[place]:
            categories[place] = values.astype(_INTEGERS.get(stored[place].get("type"), "int64")).tolist()
        elif (text := values.astype(np.uint8).tobytes()).isascii():
            categories[place] = [
                text[start:end].decode() for start, end in pairwise(stored[place]["offsets"])
            ]
        else:  # XGBoost counts characters, and keeps that many bytes.
            why = ", as it does with those that are not ASCII"
            lost = prose("XGBoost has cut short the categories of ", name, why)
    return categories, lost
