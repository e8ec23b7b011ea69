"""The trees of ONNX's `TreeEnsembleClassifier` and `TreeEnsembleRegressor`."""

from collections import defaultdict
from collections.abc import Sequence
from math import inf, nextafter
from typing import Any

from tndpq import limits
from tndpq.models.loading.trees import Tree
from tndpq.models.translations.folding import too_large
from tndpq.models.translations.readers.onnx.graph import Node

_FIELDS = ("modes", "featureids", "values", "truenodeids", "falsenodeids")
_LEAF = (-1, -1, 0, 0.0, False)


def trees_by_column(node: Node, leaves: str) -> dict[int, list[Tree]]:
    """Return the trees that add to each class or target. `leaves` starts the names of the leaves' lists."""
    if len(node.listed("nodes_treeids")) > limits.MODEL_NODES:
        raise too_large()
    columns = [node.listed(f"nodes_{name}", f"nodes_{name}_as_tensor") for name in _FIELDS]
    tracks = node.listed("nodes_missing_value_tracks_true") or [0] * len(columns[0])
    nodes: dict[int, dict[int, Any]] = defaultdict(dict)
    ids = node.listed("nodes_treeids"), node.listed("nodes_nodeids")
    for tree, place, *fields in zip(*ids, *columns, tracks, strict=True):
        node.require(place not in nodes[tree])
        nodes[tree][place] = fields
    weights: dict[tuple[int, int], dict[int, float]] = defaultdict(dict)
    names = (f"{leaves}_{name}" for name in ("ids", "treeids", "nodeids", "weights"))
    for column, tree, place, weight in zip(
        *(node.listed(name, f"{name}_as_tensor") for name in names), strict=True
    ):
        node.require(place not in weights[column, tree])
        weights[column, tree][place] = weight
    trees = defaultdict(list)
    for (column, tree), own in sorted(weights.items()):
        trees[column].append(_tree(node, nodes[tree], own))
    return trees


def _tree(node: Node, nodes: dict[int, Any], weights: dict[int, float]) -> Tree:
    """Return the tree from its first node on. A test for equality becomes two splits, which share a child."""
    places = {own: place for place, own in enumerate(nodes)}
    rows: list[Sequence[Any]] = []
    second_splits: list[Sequence[Any]] = []
    for mode, feature, value, yes, no, tracks in nodes.values():
        if mode == "LEAF":
            rows.append(_LEAF)
            continue
        yes, no, below = places[yes], places[no], nextafter(value, -inf)
        if mode in ("BRANCH_LEQ", "BRANCH_LT"):
            rows.append((yes, no, feature, value if mode == "BRANCH_LEQ" else below, bool(tracks)))
        elif mode in ("BRANCH_GT", "BRANCH_GTE"):
            rows.append((no, yes, feature, value if mode == "BRANCH_GT" else below, not tracks))
        else:
            node.require(mode in ("BRANCH_EQ", "BRANCH_NEQ"))
            equal, other = (yes, no) if mode == "BRANCH_EQ" else (no, yes)
            rows.append((other, len(nodes) + len(second_splits), feature, below, False))
            second_splits.append((equal, other, feature, value, mode == "BRANCH_EQ" and bool(tracks)))
    left, right, features, thresholds, missing_left = zip(*rows, *second_splits, strict=True)
    values = [weights.get(own, 0.0) for own in nodes] + [0.0] * len(second_splits)
    return Tree(left, right, features, thresholds, missing_left, values)
