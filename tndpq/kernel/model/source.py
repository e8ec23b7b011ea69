"""A classifier, or a regression, known by its plain model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from tndpq.kernel import reasons
from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Scope
from tndpq.kernel.model import reasons as no
from tndpq.kernel.model.link import Bounds, output
from tndpq.kernel.model.plain import Entry, Leaf, PlainModel, PlainTree
from tndpq.kernel.model.space import Relation, Restriction, Space, pieces_in
from tndpq.kernel.model.twins import TwinSpace
from tndpq.kernel.refusal import DIGITS, TooManyDigits, bounded, require
from tndpq.kernel.source import Source
from tndpq.kernel.spelling import folded
from tndpq.kernel.values import MISSING, Exact, Ranges, Value, Values


class Narrowing(NamedTuple):
    """One condition of a `where` line."""

    variable: str
    relation: Relation
    values: tuple[Value, ...]


class ModelSource(Source):
    """It answers for every input that `ranges` and `narrowings` leave, and knows no distribution of them.

    A variable that is no input has a place only if it has a range. `name` and `sha256` are for the reader.
    """

    kind = "model"

    def __init__(
        self,
        plain: PlainModel,
        target: str | None,
        ranges: Ranges,
        narrowings: Sequence[Narrowing] = (),
        name: str = "",
        sha256: str = "",
    ) -> None:
        self.plain, self.target, self.name, self.sha256 = plain, target, name, sha256
        self.narrowings = tuple(narrowings)
        self._loosely = {name: set(map(Value, listed)) for name, listed in plain.listed.items()}
        self.ranges = {
            name: tuple(dict.fromkeys(self._spelt(name, value) for value in values))
            for name, values in ranges.items()
        }
        self.declared = tuple(name for name in ranges if name in plain.named)
        """The inputs that a `values` line narrows."""
        for variable in ranges.keys() - plain.named.keys() - {target}:
            # Under another spelling of an input's name, a variable would seem to have no effect.
            close = [name for name in plain.named if folded(name) == folded(variable)]
            require(not close, no.NoInput(variable, tuple(close)))
        if target is not None:
            require(target not in plain.named, no.NotTheOutput())
            if plain.classes:
                self.ranges[target] = tuple(map(Exact, plain.classes))
        restrictions = []
        for variable, relation, values in (
            *(Narrowing(name, "in", ranges[name]) for name in self.declared),
            *narrowings,
        ):
            if variable not in plain.named:
                raise no.NoInput(variable, tuple(plain.named))
            require(relation.endswith("in") or variable not in plain.listed, no.NoOrder(variable))
            entries = tuple(self.entry(variable, self._spelt(variable, value)) for value in values)
            restrictions.append(Restriction(variable, relation, entries))
        self.space = Space(plain, restrictions)
        self._twins: tuple[Names, TwinSpace] | None = None
        self.folds = [ModelSource(fold, target, ranges, narrowings) for fold in plain.folds]

    def _spelt(self, variable: str, value: Value) -> Value:
        """Return a category's value letter for letter, so that no rule takes two for one."""
        plain = self.plain
        if variable == self.target and plain.classes:
            alike = [label for label in plain.classes if Value(label) == Value(value.written)]
            alike = [value.written] if value.written in plain.classes else alike
            require(len(alike) == 1, no.NoSuchEntry(variable, value.written, plain.classes))
            return Exact(alike[0])
        if variable not in plain.named or value == MISSING:
            return value
        loose = Value(value.written)
        if (listed := plain.listed.get(variable)) is None:
            require(loose.number is not None, no.NoSuchEntry(variable, value.written, ()))
            return loose
        # Text that is all but a listed value would be "any other" to the model, and surely not meant.
        if value.written not in listed and (
            loose in self._loosely[variable] or not plain.accepts(variable, value.written)
        ):
            raise no.NoSuchEntry(variable, value.written, sorted(listed))
        return Exact(value.written)

    def spelt(self, variable: str, values: Values) -> Values:
        named = dict.fromkeys(self._spelt(variable, value) for value in (*values.named, *values.members))
        members = (value for value in (*values.named, *values.members) if value in values.members)
        return Values(
            frozenset(self._spelt(variable, member) for member in members), values.negated, (*named,)
        )

    def entry(self, variable: str, value: Value) -> Entry:
        """Return what the model is given for this value of an input."""
        if value == MISSING:
            return None
        if variable in self.plain.listed or value.number is None:
            return value.written
        require(abs(value.number.adjusted()) <= DIGITS, TooManyDigits())
        return Fraction(value.number)

    def score(self, context: Context) -> Fraction:
        """Return the score, if it is the same at every input that fits the context."""
        space, numbers, box = self.space, dict[str, Entry](), dict[int, int]()
        self.require_named(context.variables)
        for variable, values in context:
            if variable in space.place:
                axis = space.axes[space.place[variable]]
                entries = [self.entry(variable, value) for value in values.members]
                box[space.place[variable]] = pieces = self._pieces(variable, entries, values.negated)
                require(pieces and not pieces & ~axis.domain, no.NarrowedAway(variable))
                numbers |= {variable: entries[0]} if values.single is not None else {}
        total, added = sum((self._leaf(tree, box) for tree in self.plain.trees), self.plain.base), []
        for term in self.plain.terms:
            if term.input in numbers:
                added.append(self.plain.adds(term, numbers[term.input]))
                continue
            place = space.place[term.input]
            pieces = box.get(place, space.axes[place].domain)
            (end, *others) = {end for piece in pieces_in(pieces) for end in space.reach(term, piece)}
            if others or end is None:
                raise no.OpenInput(term.input)
            added.append(end)
        network = self.plain.network
        return bounded(network.score(added) if network else sum(added, total) / self.plain.divisor)

    def _pieces(self, variable: str, entries: list[Entry], negated: bool) -> int:
        axis = self.space.axes[self.space.place[variable]]
        if not negated:
            return axis.holding(entries)
        # Only a value that has a piece to itself takes that piece away.
        alone = (entry for entry in entries if entry is None or axis.is_alone(entry))
        return axis.domain & ~axis.holding(alone)

    def _leaf(self, tree: PlainTree, box: Mapping[int, int]) -> Fraction:
        values, waiting, undecided = set[Fraction](), [(0, box)], ""
        while waiting:
            at, box = waiting.pop()
            if isinstance(node := tree[at], Leaf):
                values.add(node.value)
                require(len(values) == 1, no.OpenInput(undecided))
                continue
            place, left = self.space.test(node)
            pieces = box.get(place, self.space.axes[place].domain)
            if pieces & left and pieces & ~left:
                undecided = undecided or node.input
                waiting += (
                    (node.left, {**box, place: pieces & left}),
                    (node.right, {**box, place: pieces & ~left}),
                )
            else:
                waiting.append((node.left if pieces & left else node.right, box))
        return values.pop()

    def chance(self, context: Context, event: Context) -> Bounds:
        """Return bounds on the probability of a class. They are equal unless it is irrational."""
        require(self.target is not None, reasons.NoTarget())
        require(event.variables == (self.target,), no.NotTheOutput())
        if self.plain.classes is None:
            raise no.OtherOutput()
        answers = [output(member.plain, member.score(context)) for member in self.folds or [self]]
        low, high = (sum(ends, Fraction(0)) / len(answers) for ends in zip(*answers, strict=True))
        require(low >= 0 and high <= 1, reasons.NotAProbability(low))
        first, second = (Exact(label) in event[0][1] for label in self.plain.classes)
        if first == second:
            return Fraction(first), Fraction(first)
        return (low, high) if second else (1 - high, 1 - low)

    def twins(self, protected: Names) -> TwinSpace:
        if self._twins is None or self._twins[0] != protected:
            self._twins = protected, TwinSpace(self.space, protected)
        return self._twins[1]

    def require_named(self, variables: Names) -> None:
        for variable in variables:
            if self.lacks(variable) or variable == self.target:
                raise no.NoInput(variable, tuple(self.plain.named))

    def require_groups(self, scope: Scope) -> None:
        """Refuse unless every input is given or protected, and each protected one has two known values."""
        require(scope.about == (self.target,) and not scope.among, no.NotTheOutput())
        named = {*scope.groups, *scope.given}
        self.require_named(scope.groups + scope.given)
        lacking = tuple(name for name in self.plain.named if name not in named)
        require(not lacking, no.NotAllInputs(lacking))
        for variable in scope.groups:
            require(self._has_groups(variable), no.OneGroupLeft(variable))

    def _has_groups(self, variable: str) -> bool:
        if variable not in self.space.place:
            return len(set(self.ranges[variable]) - {MISSING}) > 1
        axis = self.space.axes[self.space.place[variable]]
        if axis.numeric:
            ends = {end for piece in pieces_in(axis.domain & ~axis.missing) for end in axis.ends(piece)}
            return len(ends) > 1 or None in ends
        # Values that it does not list are all one to the model, so they count only where it lists no two.
        others = bool(axis.domain & axis.unlisted) and axis.listed.bit_count() < 2
        return (axis.domain & axis.listed).bit_count() + others > 1

    def lacks(self, variable: str) -> bool:
        return variable not in self.plain.named and variable not in self.ranges and variable != self.target

    def hides(self, variable: str) -> bool:
        axis = self.space.axes[self.space.place[variable]] if variable in self.space.place else None
        return bool(axis.domain & axis.missing) if axis else MISSING in self.ranges.get(variable, ())

    def values(self, variable: str) -> Sequence[Value]:
        return self.ranges.get(variable) or [*map(Exact, sorted(self.plain.listed.get(variable, ())))]

    def refute_share(self, context: Context, event: Context, low: Fraction, high: Fraction) -> None:
        with suppress(no.OpenInput, no.NotTheOutput, no.OtherOutput, no.NoInput, reasons.NoTarget):
            least, most = self.chance(context, event)
            require(low <= most and least <= high, no.AgainstModel(least))

    def refute_fairness(self, scope: Scope, tolerance: Fraction, level: Fraction) -> None:
        self.require_groups(scope)

    def require_possible(self, context: Context) -> None:
        with suppress(no.OpenInput):
            self.score(context)
