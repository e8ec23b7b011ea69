"""LightGBM's models, from their own text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from tndpq.models.loading.parsed_booster import ParsedBooster, category_places, with_categories
from tndpq.models.loading.structure import native_booster
from tndpq.models.loading.trees import Tree, bitset_members, require, require_tree

TITLE, PACKAGE = "LightGBM", "lightgbm"
VARIANTS, CATEGORY = 4, 3
"""A split takes nothing (0), zero (1) or NaN (2) as missing, or is on a category (3).

So a tree's feature is `VARIANTS` times the column, plus one of these.
"""


@dataclass(frozen=True)
class ParsedLightgbm(ParsedBooster):
    settings: Sequence[str]
    """Those of its objective, such as `sigmoid:1`."""
    averaged: bool
    codes: Mapping[int, Sequence[int]]
    """Those seen in each column that it splits as a category."""
    category_lists: Sequence[Sequence[Any]]
    """Those of the frame that it was fitted on. It does not record which columns they are of."""
    blocks: Sequence[Mapping[str, str]]
    """Each tree's lines, by key."""

    @property
    def sigmoid(self) -> float:
        """The factor on the score before a logistic."""
        return next((float(word[8:]) for word in self.settings if word.startswith("sigmoid:")), 1.0)

    def typed(self, frame: Any) -> Any:
        """Return it with the lists on its own category columns, or if their places are lost, on its texts."""
        lists, places = self.category_lists, category_places(frame)
        if self.lost and len(places) != len(lists):
            places = [place for place, kind in enumerate(frame.dtypes) if kind.kind not in "fiu"]
        if len(places) == len(lists) > 0:
            return with_categories(frame, dict(zip(places, lists, strict=True)))
        return super().typed(frame)


def recognises(content: bytes) -> bool:
    return re.match(rb"tree\s+version=", content) is not None


def checked(_: Path, content: bytes) -> str:
    lines = (line.strip() for line in content.replace(b"\r\r\n", b"\n").splitlines())
    # Given the sizes of its trees, LightGBM reads them in threads, where any complaint ends the process.
    text = b"".join(line + b"\n" for line in lines if not line.startswith(b"tree_sizes=")).decode()
    _parse(text)
    return text


def load(module: Any, text: str) -> Any:
    return module.Booster(model_str=text)


def parsed(estimator: Any) -> ParsedLightgbm:
    """Return its trees up to the best iteration, which are those that it predicts with."""
    return _parse(native_booster(estimator).model_to_string())


def _fields(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


@lru_cache(maxsize=1)  # Loading and translating both need it.
def _parse(text: str) -> ParsedLightgbm:
    body, end, rest = text.partition("\nend of trees\n")
    require(end, "no end to its trees")
    top, *blocks = map(_fields, body.split("\nTree="))
    names, seen = tuple(top["feature_names"].split(" ")), top["feature_infos"].split(" ")
    width, groups = int(top["max_feature_idx"]) + 1, int(top["num_tree_per_iteration"])
    require(len(names) == len(seen) == width, "names that do not match its columns")
    require(0 < groups == int(top["num_class"]) and not len(blocks) % groups, "a class that lacks its trees")
    objective, *settings = top.get("objective", "custom").split(" ")
    stated = [int(word[10:]) for word in (objective, *settings) if word.startswith("num_class:")]
    require(stated in ([], [groups]), "a class that lacks its trees")
    codes = {
        place: [code for code in map(int, values.split(":")) if code >= 0]
        for place, values in enumerate(seen)
        if values != "none" and not values.startswith("[")
    }
    stored = re.search(r"(?m)^pandas_categorical:(.*)$", rest)
    require(
        stored or "\nparameters:" not in rest or "\nend of parameters" in rest, "no end to its parameters"
    )
    lists = (json.loads(stored[1]) if stored else None) or []
    declared = re.search(r"(?m)^\[categorical_feature: ([0-9,]+)\]$", rest)
    places = _places(lists, seen, {*codes, *map(int, declared[1].split(",") if declared else ())})
    linear = any(block.get("is_linear") == "1" for block in blocks)
    classes = {"binary": 2, "multiclass": groups, "multiclassova": groups}.get(objective, 0)
    return ParsedLightgbm(
        names=None if names == tuple(f"Column_{place}" for place in range(width)) else names,
        width=width,
        objective=objective,
        groups=groups,
        classes=list(range(classes)),
        trees=[_tree(block, width) for block in blocks],
        categories={} if places is None else dict(zip(places, lists, strict=True)),
        lost="it lists categories, and does not say which columns they are of" if places is None else None,
        unreadable="its trees have linear models in their leaves" if linear else None,
        rivals=_rivals(lists, seen, places) if places else [],
        settings=settings,
        averaged="average_output" in top,
        codes=codes,
        category_lists=lists,
        blocks=blocks,
    )


def _tree(block: Mapping[str, str], width: int) -> Tree:
    """Return a checked tree, whose leaves follow its splits. A missing category always goes right."""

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
    children = np.where(children < 0, splits + ~children, children)  # Below 0 is a leaf's complement.
    require_tree(children, feature, 2 * splits + 1, width)
    read = numbers("leaf_features")
    require(((read >= 0) & (read < width)).all(), "a tree that reads a column which is not there")
    require(((decision >= 0) & (decision < 12)).all(), "a split of no known kind")
    bounds, words = numbers("cat_boundaries").tolist() or [0], numbers("cat_threshold")
    whole = bounds == sorted(bounds) and bounds[0] == 0 and bounds[-1] == len(words)
    require(whole and len(bounds) == int(block["num_cat"]) + 1, "a split with no categories")
    stored = [bitset_members(words[start:end]) for start, end in pairwise(bounds)]
    listed, sets = (decision & 1).astype(bool), {}
    for node in np.flatnonzero(listed).tolist():
        require(0 <= threshold[node] < len(stored), "a split with no categories")
        sets[node] = stored[int(threshold[node])]
    return Tree(
        children[0].tolist() + [-1] * len(values),
        children[1].tolist(),
        (VARIANTS * feature + np.where(listed, CATEGORY, decision >> 2 & 3)).tolist(),
        threshold.tolist(),
        ((decision & 2).astype(bool) & ~listed).tolist(),
        [0.0] * splits + values.tolist(),
        sets,
    )


def _fits(known: Sequence[Any], seen: str) -> bool:
    """Return whether a column's values could be codes of these categories."""
    values = [] if seen == "none" else list(map(float, seen.strip("[]").split(":")))
    least = 0 if seen.startswith("[") else -1
    return all(value.is_integer() and least <= value < len(known) for value in values)


def _rivals(
    lists: Sequence[Sequence[Any]], seen: Sequence[str], places: Sequence[int]
) -> list[tuple[int, int]]:
    """Return each column that was given a list, with any other that the list fits.

    A column declared a category may hold bare codes, while the list is of an ordered one elsewhere.
    """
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
    """Return the column of each list of categories, if only one choice fits the values that were seen.

    An ordered category is split as a number, and a column of codes has no list, so counting is not enough.
    """

    def earliest(lists: Sequence[Sequence[Any]], columns: Iterator[int]) -> list[int]:
        return [next((place for place in columns if _fits(known, seen[place])), -1) for known in lists]

    for columns in (sorted(declared), range(len(seen))):
        first = earliest(lists, iter(columns))
        if -1 not in first:
            return first if first == earliest(lists[::-1], reversed(columns))[::-1] else None
    return None
