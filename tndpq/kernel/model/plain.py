"""The plain model: named inputs, a sum of trees and linear terms, and a link. Every number is exact."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from math import lcm
from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    from tndpq.kernel.model.network.layers import Network

LEAF_BITS = 2_400
TERM_BITS = 16_000
"""The longest common denominator of the leaves, and of the linear terms."""

Entry = Fraction | str | None
"""What an input holds: a number, a category's text, or None if it is missing."""
Point = Mapping[str, Entry]
End = Fraction | None
"""A bound on one side, or None if there is none."""


class MalformedModel(ValueError):
    """Its parts do not fit together."""


def _need(holds: object, problem: str) -> None:
    if not holds:
        raise MalformedModel(problem)


@dataclass(frozen=True, slots=True)
class NumberInput:
    """Any rational number. `missing` says whether the model also answers without one.

    It has no answer within `refused`, ends included, as for a logarithm. None there is no lower end.
    """

    name: str
    missing: bool = True
    refused: tuple[Fraction | None, Fraction] | None = None

    def refuses(self, number: Fraction) -> bool:
        if self.refused is None:
            return False
        low, high = self.refused
        return number <= high and (low is None or low <= number)


@dataclass(frozen=True, slots=True)
class CategoryInput:
    """One of `values`, letter for letter. `other` says whether the model answers for any other text."""

    name: str
    values: tuple[str, ...]
    other: bool = True
    missing: bool = True


ModelInput = NumberInput | CategoryInput


@dataclass(frozen=True, slots=True)
class Leaf:
    value: Fraction


@dataclass(frozen=True, slots=True)
class NumberSplit:
    """Left if the input is below the threshold or, unless `strict`, equal to it.

    A number within `as_missing`, ends included, goes where a missing one does.
    """

    input: str
    threshold: Fraction
    strict: bool
    missing_left: bool
    left: int
    right: int
    as_missing: tuple[Fraction, Fraction] | None = None

    def goes_left(self, entry: Entry) -> bool:
        if not isinstance(entry, Fraction):
            return self.missing_left
        if self.as_missing and self.as_missing[0] <= entry <= self.as_missing[1]:
            return self.missing_left
        return entry < self.threshold if self.strict else entry <= self.threshold


@dataclass(frozen=True, slots=True)
class CategorySplit:
    """Of the input's listed values, those in `values` go left."""

    input: str
    values: frozenset[str]
    other_left: bool
    missing_left: bool
    left: int
    right: int


TreeNode = Leaf | NumberSplit | CategorySplit
PlainTree = tuple[TreeNode, ...]
"""The root comes first. `left` and `right` are places in this tuple."""


@dataclass(frozen=True, slots=True)
class NumberTerm:
    """Adds the input times `coefficient`, or `missing` itself where there is no number."""

    input: str
    coefficient: Fraction
    missing: Fraction = Fraction(0)


@dataclass(frozen=True, slots=True)
class CategoryTerm:
    """Adds the value's entry in `table`. A listed value that has none adds nothing."""

    input: str
    table: Mapping[str, Fraction]
    other: Fraction = Fraction(0)
    missing: Fraction = Fraction(0)


LinearTerm = NumberTerm | CategoryTerm


class Calibration(Protocol):
    """A function that never falls, from the link's output to a probability. See `calibration.py`."""

    def at(self, low: Fraction, high: Fraction) -> tuple[Fraction, Fraction]: ...

    def widest(self, by_odds: bool, gap: End, top: End, bottom: End) -> Fraction: ...


@dataclass(frozen=True)
class PlainModel:
    """The score is (base + trees + terms) / divisor, and the output is the link of the score.

    With `classes`, the output is the probability of the second, which is the label where the output
    exceeds `cutoff`. Without them the model is a regression. A `calibration` follows the link. A model
    with `folds` has no score of its own: its output is the mean of theirs. In one with a `network` the
    terms are not added up: they are the network's features, and it gives the score.
    """

    inputs: tuple[ModelInput, ...]
    trees: tuple[PlainTree, ...] = ()
    terms: tuple[LinearTerm, ...] = ()
    base: Fraction = Fraction(0)
    divisor: int = 1
    link: Literal["identity", "logistic"] = "identity"
    classes: tuple[str, str] | None = None
    cutoff: Fraction = Fraction(1, 2)
    calibration: Calibration | None = None
    folds: tuple["PlainModel", ...] = ()
    network: "Network | None" = None

    def __post_init__(self) -> None:
        _need(len(self.named) == len(self.inputs), "two inputs have one name")
        for known in self.inputs:
            _need(known.name, "an input has no name")
            if isinstance(known, CategoryInput):
                _need(
                    len(self.listed[known.name]) == len(known.values), f"`{known.name}` lists a value twice"
                )
                _need(known.values or known.other or known.missing, f"`{known.name}` can hold nothing")
        _need(self.divisor > 0, "the divisor is not positive")
        _need(self.link in ("identity", "logistic"), "the link is neither `identity` nor `logistic`")
        _need(self.classes is None or len(set(self.classes)) == 2, "it needs two different classes")
        _need(0 <= self.cutoff <= 1, "the cutoff is not a probability")
        _need(self.classes or not (self.calibration or self.folds), "a calibration or folds need classes")
        if self.folds:
            self._require_folds()
        for number, tree in enumerate(self.trees):
            self._require_tree(tree, f"tree {number}")
        for term in self.terms:
            self._require_input(term.input, term.table if isinstance(term, CategoryTerm) else None, "a term")
        if self.network:
            _need(not (problem := self.network.problem(len(self.terms))), problem or "")
            alone = not (self.trees or self.base or self.calibration) and self.divisor == 1
            _need(alone, "a network goes with no tree, base, divisor or calibration")
        else:
            _need(len({term.input for term in self.terms}) == len(self.terms), "an input has two terms")
        _need(self.denominator, "the numbers have no short common denominator")

    def _require_folds(self) -> None:
        bare = PlainModel(self.inputs, classes=self.classes, cutoff=self.cutoff)
        _need(replace(self, folds=()) == bare, "it has folds, and also a score or a link of its own")
        for fold in self.folds:
            _need(
                (fold.inputs, fold.classes, fold.folds) == (self.inputs, self.classes, ()), "a fold differs"
            )
            _need(fold.is_curved, "a fold has neither the logistic link nor a calibration")
            _need(not fold.network, "a fold is a network")

    def _require_input(self, name: str, values: Iterable[str] | None, reader: str) -> None:
        _need(name in self.named, f"{reader} reads `{name}`, which is no input")
        kind = "number" if values is None else "category"
        _need((name in self.listed) == (values is not None), f"{reader} reads `{name}` as a {kind}")
        if values is not None:
            _need(self.listed[name].issuperset(values), f"{reader} names a value that `{name}` does not list")

    def _require_tree(self, tree: PlainTree, name: str) -> None:
        _need(tree, f"{name} has no node")
        reached, seen = [0], {0}
        for place in reached:
            if isinstance(node := tree[place], Leaf):
                continue
            self._require_input(node.input, node.values if isinstance(node, CategorySplit) else None, name)
            for child in (node.left, node.right):
                _need(0 <= child < len(tree), f"{name} has no node {child}")
                _need(child not in seen, f"{name} is no tree: it has a cycle, or two ways to node {child}")
                seen.add(child)
                reached.append(child)
        _need(len(seen) == len(tree), f"{name} has a node that its root does not lead to")

    @property
    def members(self) -> tuple["PlainModel", ...]:
        """The models that have a score: its folds, or else itself."""
        return self.folds or (self,)

    @property
    def is_curved(self) -> bool:
        """Whether the output is other than the score itself."""
        return self.link != "identity" or self.calibration is not None

    @cached_property
    def named(self) -> dict[str, ModelInput]:
        return {known.name: known for known in self.inputs}

    @cached_property
    def listed(self) -> dict[str, frozenset[str]]:
        """The values of each category."""
        return {
            known.name: frozenset(known.values) for known in self.inputs if isinstance(known, CategoryInput)
        }

    @cached_property
    def read(self) -> frozenset[str]:
        """The inputs that may move the score. A tree with equal leaves, or a level term, reads none."""
        if self.calibration and not self.calibration.widest(self.link == "logistic", None, None, None):
            return frozenset()
        if self.network:
            return frozenset(self.terms[place].input for place in self.network.live)
        names = {name for fold in self.folds for name in fold.read}
        for tree in self.trees:
            if len({node.value for node in tree if isinstance(node, Leaf)}) > 1:
                names.update(node.input for node in tree if not isinstance(node, Leaf))
        for term in self.terms:
            known = self.named[term.input]
            if isinstance(term, NumberTerm):
                adds = {Fraction(0), term.coefficient}
            else:
                adds = {self.adds(term, value) for value in self.listed[term.input]}
                adds |= {term.other} if isinstance(known, CategoryInput) and known.other else set()
            if len(adds | ({term.missing} if known.missing else set())) > 1:
                names.add(term.input)
        return frozenset(names)

    @cached_property
    def denominator(self) -> int:
        """Times this, every leaf is a whole number. It is 0 if the numbers are past their limits."""
        numbers = [self.base]
        for term in self.terms:
            own = [term.coefficient] if isinstance(term, NumberTerm) else [term.other, *term.table.values()]
            numbers += [term.missing, *own]
        leaves = (node.value for tree in self.trees for node in tree if isinstance(node, Leaf))
        return _common(leaves, LEAF_BITS) if _common(numbers, TERM_BITS) else 0

    def accepts(self, name: str, entry: Entry) -> bool:
        """Return whether the model answers when this input holds this."""
        known = self.named[name]
        if entry is None:
            return known.missing
        if isinstance(known, NumberInput):
            return isinstance(entry, Fraction) and not known.refuses(entry)
        return isinstance(entry, str) and (known.other or entry in self.listed[name])

    def goes_left(self, split: NumberSplit | CategorySplit, entry: Entry) -> bool:
        if isinstance(split, NumberSplit):
            return split.goes_left(entry)
        if entry is None:
            return split.missing_left
        return entry in split.values if entry in self.listed[split.input] else split.other_left

    def adds(self, term: LinearTerm, entry: Entry) -> Fraction:
        if entry is None:
            return term.missing
        if isinstance(term, NumberTerm):
            return term.coefficient * Fraction(entry)
        return term.table.get(str(entry), Fraction(0)) if entry in self.listed[term.input] else term.other

    def score(self, point: Point) -> Fraction:
        """Return the score. Raises `KeyError` for an absent input, and `ValueError` for a bad entry."""
        _need(not self.folds, "each fold has a score of its own")
        for name, entry in point.items():
            if name in self.named and not self.accepts(name, entry):
                raise ValueError(f"the model has no answer where `{name}` is {entry!r}")
        if self.network:
            return self.network.score([self.adds(term, point[term.input]) for term in self.terms])
        whole, scale = 0, self.denominator
        for tree in self.trees:
            node = tree[0]
            while not isinstance(node, Leaf):
                node = tree[node.left if self.goes_left(node, point[node.input]) else node.right]
            whole += node.value.numerator * (scale // node.value.denominator)
        linear = sum((self.adds(term, point[term.input]) for term in self.terms), self.base)
        return (Fraction(whole, scale) + linear) / self.divisor


def _common(numbers: Iterable[Fraction], bits: int) -> int:
    common = 1
    for denominator in {number.denominator for number in numbers}:
        common = lcm(common, denominator)
        if common.bit_length() > bits:
            return 0
    return common
