"""scikit-learn's linear models, boosters and forests, at the end of any pipeline."""

from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from math import ceil
from typing import Any, Self

import numpy as np

from tndpq.models.loading.scikit import decision_tree, histogram_tree
from tndpq.models.loading.structure import is_sklearn, stages
from tndpq.repairs.editing.editable import Editable, Group, dense, not_editable
from tndpq.repairs.editing.trees import Node, Split, bitset, columns_read, laid_out, linked, pruned

_LINEAR = (
    *("LogisticRegression", "LogisticRegressionCV", "SGDClassifier", "LinearSVC"),
    *("RidgeClassifier", "RidgeClassifierCV", "LinearDiscriminantAnalysis"),
)
_FORESTS = ("RandomForestClassifier", "ExtraTreesClassifier", "DecisionTreeClassifier", "ExtraTreeClassifier")
_FEWEST_MEMBERS = 200
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, kw_only=True)
class _Scikit(Editable):
    original: Any

    def _transformed(self, frame: Any) -> Any:
        rows = frame if hasattr(self.original, "feature_names_in_") else frame.to_numpy()
        for transformer in stages(self.original)[0]:
            rows = transformer.transform(rows.copy())
        return rows

    def features(self, frame: Any) -> Any:
        rows = self._transformed(frame)
        features = dense(rows.astype(float) if hasattr(rows, "iloc") else rows)
        return features.astype(np.float32).astype(float) if self.trees else features

    def _copied(self) -> tuple[Any, Any]:
        """Return a copy of the whole model, and its last step."""
        whole = deepcopy(self.original)
        return whole, stages(whole)[1]


@dataclass(frozen=True, kw_only=True)
class EditableLinear(_Scikit):
    def estimator(self) -> Any:
        whole, last = self._copied()
        last.coef_ = np.reshape(self.weights, last.coef_.shape)
        last.intercept_ = np.array([self.base])
        return whole


@dataclass(frozen=True, kw_only=True)
class EditableBoosting(_Scikit):
    """`scale` turns a leaf into log-odds."""

    scale: float

    def estimator(self) -> Any:
        whole, last = self._copied()
        members = [_member(last.estimators_[0, 0], tree, [0.0], [1 / self.scale]) for tree in self.trees]
        last.estimators_ = np.empty((len(members), 1), object)
        last.estimators_[:, 0] = members
        last.n_estimators = last.n_estimators_ = len(members)
        return whole


@dataclass(frozen=True, kw_only=True)
class EditableHistogram(_Scikit):
    def features(self, frame: Any) -> Any:
        return stages(self.original)[1]._preprocess_X(self._transformed(frame), reset=False)

    def estimator(self) -> Any:
        whole, last = self._copied()
        last._predictors = [[_predictor(last._predictors[0][0], tree)] for tree in self.trees]
        return whole


@dataclass(frozen=True, kw_only=True)
class EditableForest(_Scikit):
    """Its leaves are probabilities, and its score is their mean. So only whole trees can be changed."""

    def scores(self, design: Any) -> Any:
        from scipy.special import logit

        return logit(np.clip(design @ self.parameters / len(self.trees), 1e-12, 1 - 1e-12))

    def averaged(self, groups: Sequence[Group], width: int) -> Self:
        """Return a forest that takes each group's branches in about its share of each tree's copies."""
        if all(columns_read(tree).isdisjoint(groups[0][0]) for tree in self.trees):
            return self
        times, ends = ceil(_FEWEST_MEMBERS / len(self.trees)), np.cumsum([share for _, share in groups])
        copies = []
        for place, tree in enumerate(self.trees):
            draws = (np.arange(times) + (0.5 + place * _GOLDEN) % 1) / times * ends[-1]
            copies += [pruned(tree, groups[group][0]) for group in np.searchsorted(ends, draws)]
        return replace(self, trees=copies)

    def estimator(self) -> Any:
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.pipeline import make_pipeline

        whole, last = self._copied()
        first = last.estimators_[0] if hasattr(last, "estimators_") else last
        members = [_member(first, tree, [1.0, 0.0], [-1.0, 1.0]) for tree in self.trees]
        if first is last:
            fitted = ("classes_", "n_classes_", "n_outputs_", "n_features_in_", "feature_names_in_")
            last = RandomForestClassifier()
            vars(last).update({name: getattr(first, name) for name in fitted if hasattr(first, name)})
            for member in members:  # A forest hands its members bare arrays.
                vars(member).pop("feature_names_in_", None)
            whole = make_pipeline(*steps, last) if (steps := stages(whole)[0]) else last
        last.estimators_, last.n_estimators = members, len(members)
        return whole


def editable_scikit(original: Any) -> Editable:
    last = stages(original)[1]
    if not hasattr(last, "classes_"):  # It may be another library's classifier.
        raise not_editable(f"`{type(last).__name__}`")
    if len(last.classes_) != 2:
        raise not_editable(f"`{type(last).__name__}`, which is no classifier of two classes,")
    if is_sklearn(last, *_LINEAR):
        weights, base = dense(last.coef_).ravel().tolist(), float(np.ravel(last.intercept_)[0])
        return EditableLinear(original=original, weights=weights, base=base)
    if is_sklearn(last, "HistGradientBoostingClassifier"):
        trees = [_from_predictor(predictor) for (predictor,) in last._predictors]
        base = float(np.ravel(last._baseline_prediction)[0])
        signs = last.monotonic_cst
        constrained = bool(np.any(list(signs.values()) if isinstance(signs, dict) else signs))
        return EditableHistogram(original=original, trees=trees, base=base, constrained=constrained)
    if is_sklearn(last, "GradientBoostingClassifier") and last.init is None and last.loss == "log_loss":
        prior, scale = last.init_.class_prior_, last.learning_rate
        trees = [_from_tree(one.tree_, scale * one.tree_.value[:, 0, 0]) for one in last.estimators_[:, 0]]
        return EditableBoosting(original=original, trees=trees, base=np.log(prior[1] / prior[0]), scale=scale)
    if is_sklearn(last, *_FORESTS):
        members = [member.tree_ for member in getattr(last, "estimators_", [last])]
        trees = [_from_tree(own, own.value[:, 0, 1] / own.value[:, 0].sum(axis=1)) for own in members]
        return EditableForest(original=original, trees=trees)
    raise not_editable(f"`{type(last).__name__}`")


def _from_tree(tree: Any, values: Any) -> Node:
    counts, weights = tree.n_node_samples.tolist(), tree.weighted_n_node_samples.tolist()
    return linked(decision_tree(tree, values), counts, weights, [0.0] * len(counts))


def _member(template: Any, tree: Node, offsets: Sequence[float], slopes: Sequence[float]) -> Any:
    """Return an estimator like the template, in which a node's values are `offsets + slopes × its value`."""
    layout, (kind, shape, state) = laid_out(tree), template.tree_.__reduce__()
    nodes = np.zeros(len(layout.nodes), state["nodes"].dtype)
    nodes["left_child"], nodes["right_child"] = layout.left, layout.right
    tests = [
        (node.column, node.threshold, node.missing_left) if isinstance(node, Split) else (-2, -2, False)
        for node in layout.nodes
    ]
    nodes["feature"], nodes["threshold"], nodes["missing_go_to_left"] = zip(*tests, strict=True)
    nodes["n_node_samples"] = [total.count for total in layout.totals]
    nodes["weighted_n_node_samples"] = [total.weight for total in layout.totals]
    values = np.add(offsets, np.outer([total.value for total in layout.totals], slopes))[:, None, :]
    member = copy(template)
    member.tree_ = kind(*shape)
    state = {"max_depth": layout.depths[-1], "node_count": len(nodes), "nodes": nodes, "values": values}
    member.tree_.__setstate__(state)
    return member


def _from_predictor(predictor: Any) -> Node:
    counts = predictor.nodes["count"].astype(float).tolist()
    return linked(histogram_tree(predictor), counts, counts, predictor.nodes["gain"].tolist())


def _predictor(template: Any, tree: Node) -> Any:
    layout, sets = laid_out(tree), list[list[int]]()
    nodes = np.zeros(len(layout.nodes), template.nodes.dtype)
    nodes["value"], nodes["count"] = zip(
        *((total.value, total.count) for total in layout.totals), strict=True
    )
    nodes["left"], nodes["right"] = np.maximum(layout.left, 0), np.maximum(layout.right, 0)
    nodes["depth"], nodes["is_leaf"] = layout.depths, np.less(layout.left, 0)
    for record, node in zip(nodes, layout.nodes, strict=True):
        if isinstance(node, Split):
            record["feature_idx"], record["num_threshold"] = node.column, node.threshold
            record["missing_go_to_left"], record["gain"] = node.missing_left, node.gain
            if node.listed is not None:
                record["is_categorical"], record["bitset_idx"] = True, len(sets)
                sets.append(bitset(node.listed, 8))
    bitsets = np.array(sets, np.uint32).reshape(-1, 8)
    return type(template)(nodes, bitsets, bitsets.copy())
