"""A classifier known by its `ground` and `observed` lines."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from fractions import Fraction
from itertools import islice, product
from math import prod
from typing import Self, cast

from tndpq.kernel import reasons as no
from tndpq.kernel.context import EVERYONE, Context, Names
from tndpq.kernel.evidence import Evidence, Gap, Promise, Scope, Scrutiny, Tally, widest_pair
from tndpq.kernel.judgments import Conditional, Frequency, Judgment, Sequent
from tndpq.kernel.listed.lines import EFFORT, LONGEST, Distribution, Lines, is_within
from tndpq.kernel.listed.observed import Observed
from tndpq.kernel.listed.reasons import (
    AgainstLines,
    AgainstObserved,
    AgainstPresumed,
    CompoundLine,
    DependentLines,
    ImpossibleContext,
    ImpossibleGroup,
    NoRange,
    TwoAnswers,
    Unlisted,
    UnlistedGroup,
    Unobserved,
    WrongSum,
)
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.source import Population
from tndpq.kernel.trusted import CellWeights, Statistics, Table
from tndpq.kernel.values import MISSING, Key, Ranges, Value, Values


def _readings(promise: Promise) -> Iterator[Promise]:
    """Yield it and its converses, since lines may give a group's chance for each outcome."""
    yield promise
    (groups, about, given, among), tolerance = promise
    for variable in () if tolerance else groups:
        others = tuple(name for name in groups if name != variable)
        for known in dict.fromkeys((given, given + others)):
            yield Promise(Scope(about, (variable,), known, among), tolerance)


class Listed(Population):
    kind = "listed"
    tabulate: Callable[[Names, CellWeights], Table] | None = None
    """Makes a table of some counts, so that a sample's rules can read the `observed` lines."""

    def __init__(self, ranges: Ranges, statistics: Statistics) -> None:
        self.ranges, self.lines, self.observed = ranges, Lines(ranges), Observed(ranges, statistics)
        self._hidden = {variable for variable, values in ranges.items() if MISSING in values}
        self._unrefuted: set[tuple[Scope, bool]] = set()
        self._known = self.lines
        """The lines and, once there are some, the sequents that were derived."""
        self._products: dict[tuple[Context, Context], Sequent] = {}
        self._verdicts: dict[Promise, None] = {}
        self._presumed: dict[Context | Scope, str] = {}
        """What steps have taken to be possible, with the name of the first that did."""

    def add(self, line: Judgment) -> None:
        """Add a `ground` or `observed` line, in normal form."""
        if isinstance(line, Frequency):
            self.observed.add(line)
        elif isinstance(line, Sequent):
            self.lines.add(line)
            self._hidden.update(name for name, held in line.context if MISSING in held.members)
            self._unrefuted.clear()
        else:
            raise CompoundLine()

    def for_proof(self) -> Self:
        own = copy(self)
        own._known, own._products, own._verdicts, own._presumed = self.lines, {}, {}, {}
        own._unrefuted = set()  # It was refusal against one proof's derived sequents.
        return own

    def lacks(self, variable: str) -> bool:
        return False

    def occurs(self, context: Context) -> bool:
        return any(self.lines.distribution(context, variable) for variable in self.lines.index)

    def hides(self, variable: str) -> bool:
        return variable in self._hidden

    def values(self, variable: str) -> Sequence[Value]:
        shapes = self.lines.index.get(variable, {}).values()
        return sorted({value for shape in shapes for known in shape.values() for value in known.listed})

    def possible(self, variable: str) -> Sequence[Value]:
        return self.ranges.get(variable) or self.values(variable)

    def answer(self, context: Context, event: Context) -> tuple[Fraction, Evidence]:
        variable, values = event[0]
        known = self.lines.distribution(context, variable)
        if known is None or len(event) > 1 or values.single not in known.listed:
            raise Unlisted()
        room = self.lines.room(context, variable, values)
        return known.listed[values.single].p, Evidence(disputed=room.low > room.high)

    def count(self, context: Context, event: Context) -> Frequency:
        require((context, event) in self.observed.frequencies, Unobserved())
        if clash := self.observed.clash:
            raise AgainstObserved(clash[1])
        return self.observed.frequencies[context, event]

    def refute_share(self, context: Context, event: Context, low: Fraction, high: Fraction) -> None:
        for variable, values in event:
            # A `ground` step only reports its line, which a step that uses it must square with the others.
            own = self.lines.distribution(context, variable)
            listed = own and len(event) == 1 and values.single in own.listed
            room = (self._known.own if listed else self._known.room)(context, variable, values)
            if low > room.high or (len(event) == 1 and high < room.low) or room.low > room.high:
                raise AgainstLines(room.sequents)
        if earlier := self._products.get((context, event)):
            require(low <= earlier.p <= high, AgainstLines([earlier]))

    def remember(self, judgment: Judgment | Promise) -> None:
        if isinstance(judgment, Promise):
            self._verdicts.update(dict.fromkeys(_readings(judgment)))
        if isinstance(judgment, Conditional):
            judgment = judgment.applied
        if not isinstance(judgment, Sequent):
            return
        context, (variable, values) = judgment.context, judgment.event[0]
        if len(judgment.event) > 1:
            if (context, judgment.event) not in self._products:
                self._products[context, judgment.event] = judgment
                try:
                    self._refute_presumed(judgment)
                except Refusal:
                    del self._products[context, judgment.event]
                    raise
            return
        if self._known.own(context, variable, values)[:2] == (judgment.p, judgment.p):
            return
        self._known = self.lines.copy() if self._known is self.lines else self._known
        before = self._known.distribution(context, variable) or Distribution(self.ranges.get(variable))
        after = before.copy()
        try:
            after.add(judgment)
            self._known.put(context, variable, after)
            self._refute_around(judgment)
            self._refute_presumed(judgment, whole=after.sum == 1)
        except Refusal as clash:
            self._known.put(context, variable, before)
            raise AgainstLines(clash.sequents) if isinstance(clash, WrongSum) else clash from None

    def _refute_around(self, new: Sequent) -> None:
        """Refuse a new part that contradicts its whole, or an earlier `fair`."""
        ((variable, values),) = new.event
        for context, known in (
            self._known.coarser(new.context, variable) if len(new.context) <= LONGEST else ()
        ):
            low, high = known.bounds(values)
            if not low <= new.p <= high and self._known.divisible(context, new.context):
                room = self._known.room(context, variable, values)
                require(room.low <= room.high, AgainstLines(room.sequents))
        for scope, tolerance in self._verdicts:
            if scope.about == (variable,) and not set(scope.groups).isdisjoint(new.context.variables):
                self._refute_gaps(scope, tolerance, new.context)

    def presume(self, name: str, needed: Context | Scope) -> None:
        """Hold later steps to someone's having this context, or to each stratum's having each group."""
        self._presumed.setdefault(needed, name)

    def _refute_presumed(self, new: Sequent, whole: bool = False) -> None:
        """Refuse what makes a presumed context impossible, as only a certainty or a sum of 1 can."""
        for needed, name in self._presumed.items() if whole or new.p in (0, 1) else ():
            try:
                if isinstance(needed, Scope):
                    self.require_overlap(needed)
                elif not set(new.event.variables).isdisjoint(needed.variables):
                    self.require_possible(needed)
            except ImpossibleGroup as refusal:
                raise AgainstPresumed(name, refusal.context) from None
            except ImpossibleContext:
                raise AgainstPresumed(name, cast(Context, needed)) from None

    def refute_count(self, frequency: Frequency) -> None:
        self.observed.refute(frequency)

    def refute_fairness(self, scope: Scope, tolerance: Fraction, level: Fraction) -> None:
        self.require_possible(scope.among)
        for reading, _ in _readings(Promise(scope, tolerance)):
            self._refute_gaps(reading, tolerance)
            self.observed.refute_gaps(reading, tolerance, level)

    def _cells(self, scope: Scope) -> dict[Context, list[Context]]:
        """Return each stratum's groups that are known or that finer contexts may bound, and itself."""
        known, given = scope.given + scope.among.variables, set(scope.given)
        strata: dict[Context, dict[Context, None]] = {}
        for shape, contexts in self._known.index.get(scope.about[0], {}).items():
            for context in contexts if shape >= given else ():
                stratum = context.only(known)
                if scope.has_stratum(stratum):
                    cell = context.only(known + scope.groups)
                    strata.setdefault(stratum, {stratum: None}).setdefault(cell)
        return {stratum: list(cells) for stratum, cells in strata.items()}

    def _refute_gaps(
        self, scope: Scope, tolerance: Fraction, near: Context | None = None, hidden: bool = True
    ) -> None:
        """Refuse two sets of people in a stratum that differ only in their groups, beyond the tolerance."""
        (target,) = scope.about
        for stratum, cells in self._cells(scope).items():
            if (near and stratum.less(near)) or not (hidden or stratum.less(stratum.atomic) == scope.among):
                continue
            for value in self.possible(target) if len(cells) > 1 else ():
                rooms = {cell: self._known.room(cell, target, Values.of(value)) for cell in cells}
                size, high, low = widest_pair({cell: room[:2] for cell, room in rooms.items()}, surely=True)
                require(size <= tolerance, AgainstLines([*rooms[high].sequents, *rooms[low].sequents]))

    def refute_independence(self, scope: Scope, hidden: bool, level: Fraction) -> None:
        """Refuse lines whose contexts differ only in the groups, and that fit no one distribution."""
        if (scope, hidden) in self._unrefuted:
            return
        self.observed.refute_gaps(scope, Fraction(0), level)
        for variable in scope.about:
            pools: dict[Context, Distribution] = {}
            for stratum, known in self._comparable(scope, variable, hidden):
                pool = pools.setdefault(stratum, Distribution(known.declared))
                try:
                    for sequent in known.sequents:
                        pool.add(sequent)
                except (TwoAnswers, WrongSum) as clash:
                    raise DependentLines(scope.groups, variable, clash.sequents) from None
            try:
                self._refute_gaps(scope._replace(about=(variable,)), Fraction(0), hidden=hidden)
            except AgainstLines as clash:
                raise DependentLines(scope.groups, variable, clash.sequents) from None
        self._unrefuted.add((scope, hidden))

    def _comparable(
        self, scope: Scope, variable: str, hidden: bool
    ) -> Iterator[tuple[Context, Distribution]]:
        groups, shape = frozenset(scope.groups), frozenset(scope.given + scope.among.variables)
        shapes = [shape, shape | groups] if len(groups) == 1 else list(self.lines.index.get(variable, ()))
        for listed_shape in (candidate for candidate in shapes if candidate - groups == shape):
            for context, known in self.lines.contexts(variable, listed_shape).items():
                stratum = context.without(groups)
                given = stratum.only(scope.given)
                if scope.has_stratum(stratum) and (hidden or given.atomic == given):
                    yield stratum, known

    def other_strata(self, scope: Scope) -> Iterable[Names]:
        shapes = [shape for variable in scope.about for shape in self.lines.index.get(variable, ())]
        shapes += self.observed.shapes(scope.about)
        rests = (shape.difference(scope.groups) for shape in shapes if not shape.isdisjoint(scope.groups))
        return dict.fromkeys(tuple(sorted(rest)) for rest in rests if rest.isdisjoint(scope.about))

    def scrutiny(self, scope: Scope, level: Fraction) -> Scrutiny:
        strata = Counter(stratum for stratum, _ in self._comparable(scope, scope.about[0], hidden=True))
        return Scrutiny(untested=max(strata.values(), default=0) < 2)

    def require_possible(self, context: Context) -> None:
        for variable, values in context:
            if variable in self._known.index:
                for wider in self._known.wider(context.without([variable]), variable):
                    room = self._known.room(wider, variable, values)
                    require(room.high, ImpossibleContext(variable, room.sequents))
        held = dict(context)
        for (wider, event), joint in self._products.items():
            if joint.p in (0, 1) and is_within(context, dict(wider)):
                outside = any(name in held and not held[name] & values for name, values in event)
                excluded = outside if joint.p else is_within(context, dict(event))
                require(not excluded, ImpossibleContext(event[0][0], [joint]))

    def require_overlap(self, scope: Scope) -> None:
        """Refuse a group that is impossible in a stratum that is not."""
        if self._known.index.keys().isdisjoint((*scope.given, *scope.groups)):
            return
        groups = [[value for value in self.named(name) if value != MISSING] for name in scope.groups]
        for cell in islice(product(*map(self.named, scope.given), *groups), EFFORT):
            key, group = cell[: len(scope.given)], cell[len(scope.given) :]
            lacking = scope.has_stratum(scope.stratum(key)) and self.impossible(scope.cell(key, group))
            if lacking and not self.impossible(scope.stratum(key)):
                raise ImpossibleGroup(scope.cell(key, group), lacking.sequents)

    def impossible(self, context: Context) -> ImpossibleContext | None:
        """Return why nobody has this context, if the lines or the steps so far show that."""
        try:
            self.require_possible(context)
        except ImpossibleContext as refusal:
            return refusal
        return None

    def named(self, variable: str) -> Sequence[Value]:
        """Return its declared values, or those that some line names, or else one that stands for all."""
        if variable in self.ranges:
            return self.ranges[variable]
        pairs = (pair for line in self.lines.listing for pair in (*line.context, *line.event))
        named = sorted({value for name, values in pairs if name == variable for value in values.members})
        return named or [Value("any value")]

    def blank_variables(self, variables: Names) -> Names:
        """Return those that may be `missing`. Lines do not say for whom, so that could hide anything."""
        names = dict.fromkeys(variables)
        hiding = (name for name in names if self.hides(name) or MISSING in self.observed.values(name))
        return tuple(name for name in hiding if not self.impossible(Context.of([name], [MISSING])))

    def weighs(self, context: Context) -> bool:
        """Return whether some line gives a chance of one of these variables."""
        return not self._known.index.keys().isdisjoint(context.variables)

    def shows(self, context: Context) -> bool:
        """Return whether the lines give this context a chance above 0, one variable after another."""
        shown = EVERYONE
        while rest := context.less(shown):
            listed = (pair for pair in rest if pair[0] in self.lines.index)
            if not (pair := next((pair for pair in listed if self.lines.own(shown, *pair).low), None)):
                return False
            shown = shown.join(Context([pair]))
        return True

    def require_groups(self, scope: Scope) -> None:
        for variable in scope.groups + scope.given:
            require(variable in self.ranges, NoRange(variable))
        known = prod(len(set(self.ranges[variable]) - {MISSING}) for variable in scope.groups)
        require(known > 1, no.OneGroup(scope.groups))

    def may_differ(self, scope: Scope, tolerance: Fraction) -> bool:
        """Return False only if there are lines for every cell, with no gap beyond the tolerance."""
        try:
            self.require_groups(scope)
            return any(gap.size > tolerance for gap in self.gaps(scope))
        except (NoRange, no.OneGroup, UnlistedGroup):
            return True

    def strata(self, scope: Scope) -> Iterator[Key]:
        """Yield each combination of the given variables' declared values that `among` admits."""
        among = dict(scope.among)
        held = (
            [v for v in self.ranges[name] if name not in among or v in among[name]] for name in scope.given
        )
        return product(*held)

    def gaps(self, scope: Scope, strata: Iterable[Key] | None = None) -> Iterator[Gap]:
        """Yield the widest gap in each value, in these strata or else in all."""
        for key in self.strata(scope) if strata is None else strata:
            answers = {}
            for group in product(*(self.ranges[variable] for variable in scope.groups)):
                context = scope.cell(key, group)
                known = self.lines.distribution(context, scope.about[0])
                answers[group] = (known and known.whole()) or {}
                require(answers[group], UnlistedGroup(context))
            for value in sorted({value for answer in answers.values() for value in answer}):
                shares = {group: answer.get(value, Fraction(0)) for group, answer in answers.items()}
                size, high, low = widest_pair({group: (p, p) for group, p in shares.items()}, surely=True)
                yield Gap(size, key, high, low, value, (Tally(1, shares[high]), Tally(1, shares[low])))
