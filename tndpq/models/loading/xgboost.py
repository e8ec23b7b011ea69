"""XGBoost's models, from their own JSON or UBJSON."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import isnan, nan
from pathlib import Path
from typing import Any

import numpy as np

from tndpq.errors import TndpqError
from tndpq.models.loading.shapes import require, require_tree
from tndpq.models.loading.ubjson import read_ubjson

LOGISTIC_OBJECTIVES = ("binary:logistic", "reg:logistic")


@dataclass(frozen=True)
class XgboostTree:
    """Arrays by node. A leaf has -1 on its `left`, and its value as its `condition`.

    `cover` is the weight of the training rows that reached each node.
    """

    left: Any
    right: Any
    feature: Any
    condition: Any
    default_left: Any
    sets: Mapping[int, frozenset[int]]
    group: int
    weight: float
    cover: Any


@dataclass(frozen=True)
class XgboostParts:
    """`iterations` has the place of each one's first tree. `lost` says why `categories` are not all known.

    `wrapper` is the kind of scikit-learn estimator that saved it, if one did. `missing` is the number that
    its attributes say is missing, if they say. It is `typed` if it knows its columns' types, as from a frame.
    """

    names: tuple[str, ...] | None
    width: int
    objective: str
    base: Sequence[float]
    groups: int
    targets: int
    vector_leaves: bool
    trees: Sequence[XgboostTree]
    iterations: Sequence[int]
    best_iteration: int | None
    weights: Sequence[float]
    categories: Mapping[int, Sequence[Any]]
    listed: Sequence[int]
    lost: str | None
    wrapper: str | None
    missing: float | None
    typed: bool

    @property
    def classes(self) -> list[int]:
        """Those of a bare Booster."""
        if self.objective.startswith("multi:"):
            return list(range(self.groups))
        return [0, 1] if self.objective == "binary:logistic" and self.targets == 1 else []


def is_xgboost(content: bytes) -> bool:
    return content.startswith(b"{") and b"learner" in content[:4096] and b"gradient_booster" in content


def xgboost_parts(estimator: Any) -> XgboostParts:
    booster = estimator.get_booster() if hasattr(estimator, "get_booster") else estimator
    return parse_xgboost(bytes(booster.save_raw("ubj")))


def missing_marker(estimator: Any, parts: XgboostParts) -> float:
    """The number that is missing to it, beside NaN."""
    own = getattr(estimator, "missing", None)
    stated = (each for each in (own, parts.missing) if each is not None and not isnan(each))
    return float(next(stated, nan))


def _document(content: bytes) -> Any:
    return read_ubjson(content) if content[1:2] in b"LliIU" else json.loads(content)


def require_no_newer(path: Path, content: bytes) -> None:
    """An older XGBoost loads a newer file without complaint, and may misread it: 3.0 its `base_score`."""
    try:
        import xgboost

        document = _document(content)
        saved = tuple(map(int, document.get("Model", document)["version"]))
    except Exception:  # Loading it says what is wrong.
        return
    if saved > tuple(map(int, re.findall("[0-9]+", xgboost.__version__)[:3])):
        version = ".".join(map(str, saved))
        message = f"`{path}` was saved by XGBoost {version}, and {xgboost.__version__} may misread it"
        raise TndpqError("model", message, f"pip install 'xgboost-cpu>={version}' (or xgboost)")


def parse_xgboost(content: bytes) -> XgboostParts:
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
    listed = [place for place, kind in enumerate(learner.get("feature_types", ())) if kind == "c"]
    categories, lost = _categories(model.get("cats", {}).get("enc", []), listed, names)
    saver = json.loads(attributes.get("scikit_learn", "{}"))  # Before 2.0, it held the estimator's settings.
    missing = attributes.get("missing", saver.get("missing"))
    return XgboostParts(
        names=names or None,
        width=width,
        objective=learner["objective"]["name"],
        base=np.array(sizes["base_score"].strip("[]").split(","), np.float32).tolist(),
        groups=groups,
        targets=targets,
        vector_leaves=vector,
        trees=[_tree(*each, width, vector) for each in zip(trees, owners, drops, strict=True)],
        iterations=iterations,
        best_iteration=int(attributes["best_iteration"]) if "best_iteration" in attributes else None,
        weights=weights,
        categories=categories,
        listed=listed,
        lost=lost,
        wrapper=saver.get("_estimator_type"),
        missing=None if missing is None else float(missing),
        typed=bool(learner.get("feature_types")),
    )


def _tree(tree: Any, group: int, weight: float, width: int, vector: bool) -> XgboostTree:
    keys = ("left_children", "right_children", "split_indices", "default_left")
    left, right, feature, default_left = (np.array(tree[key], np.int64) for key in keys)
    condition, size = np.array(tree["split_conditions"], np.float32), int(tree["tree_param"]["num_nodes"])
    lengths = {len(each) for each in (left, right, feature, default_left, condition)}
    require(lengths == {size}, "a tree whose lists differ in length")
    parents = np.array(tree["parents"][1:], np.int64) & 0x7FFFFFFF
    require(
        vector or ((parents < size) | (parents == 0x7FFFFFFF)).all(), "a tree whose nodes point outside it"
    )
    inner = (left != -1) & (feature != 0x7FFFFFFF)  # The mark of a node that was pruned.
    inner[:1] = left[:1] != -1
    children = np.stack([left[inner], right[inner]])
    require_tree(children, feature[inner], size, width)
    require((inner[children] | (left[children] == -1)).all(), "a tree that leads to a pruned node")
    codes, sets = np.array(tree.get("categories", []), np.int64).tolist(), {}
    spans = (tree.get(f"categories_{key}", []) for key in ("nodes", "segments", "sizes"))
    for node, start, length in zip(*(map(int, each) for each in spans), strict=True):
        require(0 <= node < size and 0 <= start <= start + length <= len(codes), "a split with no categories")
        if inner[node]:
            sets[node] = frozenset(codes[start : start + length])
    require(all(0 <= code < 2**24 for code in codes), "a category that is out of range")
    listed = np.flatnonzero(inner & np.array(tree.get("split_type", 0), bool)).tolist()
    require(set(listed) == set(sets), "a split with no categories")
    left = np.where(inner, left, -1)
    drop = float(np.float32(weight))
    cover = np.resize(np.array(tree.get("sum_hessian", [0]), float), size)
    sides = default_left.astype(bool)
    return XgboostTree(left, right, feature, condition, sides, sets, int(group), drop, cover)


def _categories(
    stored: Sequence[Any], listed: Sequence[int], names: Sequence[str]
) -> tuple[dict[int, Sequence[Any]], str | None]:
    found, lost = dict[int, Sequence[Any]](), None
    for place in listed:
        name = f"`{names[place]}`" if names else f"column {place + 1}"
        values = np.array(stored[place]["values"] if stored else [], np.int64)
        if not values.size:
            # One that was fitted on an array takes codes. With names, the codes may have had any meaning.
            if names:
                lost = f"it does not record the categories of {name}, as XGBoost does from version 3.1"
        elif "offsets" not in stored[place]:
            found[place] = values.tolist()
        elif (text := values.astype(np.uint8).tobytes()).isascii():
            found[place] = [text[start:end].decode() for start, end in pairwise(stored[place]["offsets"])]
        else:  # XGBoost counts characters, and keeps that many bytes.
            lost = f"XGBoost has cut short the categories of {name}, as it does with those that are not ASCII"
    return found, lost
