"""scikit-learn's two kinds of tree, in the one form."""

from typing import Any

import numpy as np

from tndpq.models.loading.trees import Tree, bitset_members


def decision_tree(tree: Any, values: Any) -> Tree:
    """Return an estimator's `tree_`, with these values by node."""
    ways = tree.children_left, tree.children_right, tree.feature, tree.threshold, tree.missing_go_to_left
    # Views, since merely listing a large forest's nodes can take 150 MiB.
    views: list[Any] = [array.data for array in (*ways, values)]
    return Tree(*views)


def histogram_tree(predictor: Any) -> Tree:
    """Return one of a histogram booster's predictors."""
    nodes, sets = predictor.nodes, {}
    for node in np.flatnonzero((nodes["is_categorical"] != 0) & (nodes["is_leaf"] == 0)).tolist():
        sets[node] = bitset_members(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
    left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(int)).tolist()
    fields = ("right", "feature_idx", "num_threshold", "missing_go_to_left", "value")
    right, feature, threshold, missing_left, value = (nodes[name].tolist() for name in fields)
    return Tree(left, right, feature, threshold, missing_left, value, sets)
