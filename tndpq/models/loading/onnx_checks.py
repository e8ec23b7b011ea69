"""Checks on the trees and weights of an ONNX graph, which ONNX Runtime runs even where they do not fit."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from tndpq import limits
from tndpq.models.loading.trees import require

_UNEVEN = "lists of nodes or weights that differ in length"


def require_sound(node: Any) -> None:
    """Raise `DamagedModel` if this is an ensemble of trees or a linear model whose parts do not fit."""
    own = {attribute.name: attribute for attribute in node.attribute}
    if node.op_type in ("TreeEnsembleClassifier", "TreeEnsembleRegressor"):
        _require_sound_trees(own)
    elif node.op_type in ("LinearClassifier", "LinearRegressor") and "intercepts" in own:
        count, weights = len(own["intercepts"].floats), len(own["coefficients"].floats)
        labels = max((_length(own[name]) for name in own if name.startswith("classlabels")), default=0)
        targets = own["targets"].i if "targets" in own else 1
        fitting = count == (labels or targets) or (count, labels) == (1, 2)
        require(fitting and not weights % count, _UNEVEN)


def _length(attribute: Any) -> int:
    return len(attribute.ints) + len(attribute.floats) + len(attribute.strings)


def _require_sound_trees(own: dict[str, Any]) -> None:
    targets = own["n_targets"].i if "n_targets" in own else 1
    require(0 < targets <= limits.COLUMNS, "trees for an impossible number of targets")
    for stem in ("nodes_", "class_", "target_"):
        require(len({_length(own[name]) for name in own if name.startswith(stem)} - {0}) <= 1, _UNEVEN)
    numbers = (number for attribute in own.values() for number in attribute.floats)
    require(not np.isnan(np.fromiter(numbers, float)).any(), "a threshold or a weight that is no number")
    trees, ids, yes, no, features = (
        own[f"nodes_{name}ids"].ints for name in ("tree", "node", "truenode", "falsenode", "feature")
    )
    places = {key: place for place, key in enumerate(zip(trees, ids, strict=True))}
    require(len(places) == len(ids), "a tree with two nodes of one number")
    splits = [place for place, mode in enumerate(own["nodes_modes"].strings) if mode != b"LEAF"]
    children = [places.get((trees[place], side[place]), -1) for side in (yes, no) for place in splits]
    require(-1 not in children, "a tree whose nodes point outside it")
    require(all(features[place] >= 0 for place in splits), "a tree that reads a column which is not there")
    # Exporters let the tests for a set of categories share a child, so only a cycle is wrong.
    edges = coo_array((np.ones(len(children)), (splits * 2, children)), (len(ids), len(ids)))
    acyclic = connected_components(edges, connection="strong")[0] == len(ids) and not edges.diagonal().any()
    require(acyclic, "a tree with a cycle")
