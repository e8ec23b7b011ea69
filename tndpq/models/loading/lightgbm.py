"""LightGBM's models, from their own text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from tndpq.models.loading.shapes import members, require, require_tree


@dataclass(frozen=True)
class LightgbmTree:
    """Arrays by split, and `values` by leaf. A child below 0 is the leaf of its complement."""

    left: Any
    right: Any
    feature: Any
    threshold: Any
    decision: Any
    values: Any
    sets: Mapping[int, frozenset[int]]
    linear: bool


@dataclass(frozen=True)
class LightgbmParts:
    """`codes` are those seen in each column that it splits as a category.

    `frame_categories` are those of the frame that it was fitted on. `categories` are the same by column,
    unless `lost` says why not.
    """

    names: tuple[str, ...] | None
    width: int
    objective: Sequence[str]
    groups: int
    averaged: bool
    trees: Sequence[LightgbmTree]
    codes: Mapping[int, Sequence[int]]
    frame_categories: Sequence[Sequence[Any]]
    categories: Mapping[int, Sequence[Any]]
    lost: str | None
    rivals: Sequence[tuple[int, int]]
    """A column that was given a list of categories, and another that the list may be of instead."""

    @property
    def classes(self) -> list[int]:
        """Those of a bare Booster."""
        if self.objective[0] in ("multiclass", "multiclassova"):
            return list(range(self.groups))
        return [0, 1] if self.objective[0] == "binary" else []


def is_lightgbm(content: bytes) -> bool:
    return re.match(rb"tree\s+version=", content) is not None


def lightgbm_text(content: bytes) -> str:
    """Given the sizes of its trees, LightGBM reads them in threads, where any complaint ends the process."""
    lines = (line.strip() for line in content.replace(b"\r\r\n", b"\n").splitlines())
    return b"".join(line + b"\n" for line in lines if not line.startswith(b"tree_sizes=")).decode()


def lightgbm_parts(estimator: Any) -> LightgbmParts:
    """The text holds the trees up to the best iteration, which are those that it predicts with."""
    booster = estimator.booster_ if hasattr(estimator, "get_params") else estimator
    return parse_lightgbm(booster.model_to_string())


def _fields(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def parse_lightgbm(text: str) -> LightgbmParts:
    body, end, rest = text.partition("\nend of trees\n")
    require(end, "no end to its trees")
    top, *blocks = map(_fields, body.split("\nTree="))
    names, seen = tuple(top["feature_names"].split(" ")), top["feature_infos"].split(" ")
    width, groups = int(top["max_feature_idx"]) + 1, int(top["num_tree_per_iteration"])
    require(len(names) == len(seen) == width, "names that do not match its columns")
    require(0 < groups == int(top["num_class"]) and not len(blocks) % groups, "a class that lacks its trees")
    objective = top.get("objective", "custom").split(" ")
    stated = [int(each[10:]) for each in objective if each.startswith("num_class:")]
    require(stated in ([], [groups]), "a class that lacks its trees")
    codes = {
        place: [code for code in map(int, each.split(":")) if code >= 0]
        for place, each in enumerate(seen)
        if each != "none" and not each.startswith("[")
    }
    stored = re.search(r"(?m)^pandas_categorical:(.*)$", rest)
    require(
        stored or "\nparameters:" not in rest or "\nend of parameters" in rest, "no end to its parameters"
    )
    lists = (json.loads(stored[1]) if stored else None) or []
    declared = re.search(r"(?m)^\[categorical_feature: ([0-9,]+)\]$", rest)
    places = _places(lists, seen, {*codes, *map(int, declared[1].split(",") if declared else ())})
    return LightgbmParts(
        names=None if names == tuple(f"Column_{place}" for place in range(width)) else names,
        width=width,
        objective=objective,
        groups=groups,
        averaged="average_output" in top,
        trees=[_tree(block, width) for block in blocks],
        codes=codes,
        frame_categories=lists,
        categories={} if places is None else dict(zip(places, lists, strict=True)),
        lost="it lists categories, and does not say which columns they are of" if places is None else None,
        rivals=_rivals(lists, seen, places) if places else [],
    )


def _tree(block: Mapping[str, str], width: int) -> LightgbmTree:
    def numbers(key: str, kind: type = np.int64) -> Any:
        return np.array(block.get(key, "").split(), kind)

    left, right, feature = map(numbers, ("left_child", "right_child", "split_feature"))
    threshold, values = numbers("threshold", float), numbers("leaf_value", float)
    decision = numbers("decision_type")
    splits = int(block["num_leaves"]) - 1
    lengths = {len(values) - 1, *map(len, (left, right, feature, threshold, decision))}
    require(lengths == {splits} and splits >= 0, "a tree whose lists differ in length")
    children = np.stack([left, right])
    require((children < splits).all(), "a tree whose nodes point outside it")
    require_tree(np.where(children < 0, splits + ~children, children), feature, 2 * splits + 1, width)
    read = numbers("leaf_features")
    require(((read >= 0) & (read < width)).all(), "a tree that reads a column which is not there")
    require(((decision >= 0) & (decision < 12)).all(), "a split of no known kind")
    bounds, words = numbers("cat_boundaries").tolist() or [0], numbers("cat_threshold")
    whole = bounds == sorted(bounds) and bounds[0] == 0 and bounds[-1] == len(words)
    require(whole and len(bounds) == int(block["num_cat"]) + 1, "a split with no categories")
    listed = [members(words[start:end]) for start, end in pairwise(bounds)]
    sets = {}
    for node in np.flatnonzero(decision & 1).tolist():
        require(0 <= threshold[node] < len(listed), "a split with no categories")
        sets[node] = listed[int(threshold[node])]
    return LightgbmTree(
        left, right, feature, threshold, decision, values, sets, block.get("is_linear") == "1"
    )


def _fits(known: Sequence[Any], seen: str) -> bool:
    """Whether a column's values could be codes of these categories."""
    values = [] if seen == "none" else [float(each) for each in seen.strip("[]").split(":")]
    least = 0 if seen.startswith("[") else -1
    return all(value.is_integer() and least <= value < len(known) for value in values)


def _rivals(
    lists: Sequence[Sequence[Any]], seen: Sequence[str], places: Sequence[int]
) -> list[tuple[int, int]]:
    """A column declared a category may hold bare codes, while the list is of an ordered one elsewhere."""
    fitting = [
        (place, other, known)
        for known, place in zip(lists, places, strict=True)
        for other, values in enumerate(seen)
        if other != place and values != "none" and _fits(known, values)
    ]
    if {other for _, other, _ in fitting}.issubset(places):
        return []
    # Categories that are their own codes read the same in either column.
    return [(place, other) for place, other, known in fitting if list(known) != list(range(len(known)))]


def _places(lists: Sequence[Sequence[Any]], seen: Sequence[str], declared: set[int]) -> list[int] | None:
    """The column of each list of categories, if only one choice fits the values that were seen.

    An ordered category is split as a number, and a column of codes has no list, so counting is not enough.
    """

    def earliest(lists: Sequence[Sequence[Any]], columns: Iterator[int]) -> list[int]:
        return [next((place for place in columns if _fits(known, seen[place])), -1) for known in lists]

    for columns in (sorted(declared), range(len(seen))):
        first = earliest(lists, iter(columns))
        if -1 not in first:
            return first if first == earliest(lists[::-1], reversed(columns))[::-1] else None
    return None
