"""Probabilities that are listed or derived, held against one another within and across contexts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

from tndpq.kernel import reasons as no
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.judgments import Sequent
from tndpq.kernel.listed.reasons import CompoundLine, TwoAnswers, WrongSum
from tndpq.kernel.refusal import bounded, require, total
from tndpq.kernel.values import Key, Ranges, Value, Values

NONE, ALL = Fraction(0), Fraction(1)

_ANY = ~Values.of()

LONGEST = 16
"""A context of more variables is held only against itself."""

EFFORT = 20_000
"""How many contexts are looked at to bound one probability. Whole coherence is NP-hard."""


class Distribution:
    """What is known of one variable in one context. It refuses to become incoherent."""

    def __init__(self, declared: Key | None) -> None:
        self.declared = declared
        self.listed: dict[Value, Sequent] = {}
        self.compound: dict[Values, Sequent] = {}
        self.sum = Fraction(0)

    @property
    def sequents(self) -> list[Sequent]:
        return [*self.listed.values(), *self.compound.values()]

    def copy(self) -> "Distribution":
        twin = copy(self)
        twin.listed, twin.compound = dict(self.listed), dict(self.compound)
        return twin

    def add(self, sequent: Sequent) -> None:
        values = sequent.event[0][1]
        if (value := values.single) is None:
            self.compound[values] = sequent
        elif value in self.listed:
            require(self.listed[value].p == sequent.p, TwoAnswers([self.listed[value], sequent]))
        else:
            self.listed[value] = sequent
            self.sum = bounded(self.sum + sequent.p)
            complete = self.declared is not None and len(self.listed) == len(self.declared)
            if self.sum > 1 or (complete and self.sum < 1):
                raise WrongSum(self.sequents, self.sum)

    def bounds(self, values: Values) -> tuple[Fraction, Fraction]:
        """Return the least and the most that the probability of these values can be."""
        low = total(sequent.p for value, sequent in self.listed.items() if value in values)
        high = low + 1 - self.sum
        rest = ~values if self.declared is None else (~values).within(self.declared)
        if not values.negated and values.members <= self.listed.keys():
            return low, low
        if not rest.negated and rest.members <= self.listed.keys():
            return high, high
        for held, sequent in self.compound.items():
            low = max(low, NONE if held & rest else sequent.p, NONE if rest & ~held else 1 - sequent.p)
            high = min(high, ALL if values & ~held else sequent.p, ALL if values & held else 1 - sequent.p)
        return low, high

    def whole(self) -> dict[Value, Fraction] | None:
        """Return every value's probability, if each is listed or implied by the rest."""
        known = {value: sequent.p for value, sequent in self.listed.items()}
        unlisted = [value for value in self.declared or () if value not in known]
        if len(unlisted) == 1:
            return known | {unlisted[0]: 1 - self.sum}
        return known if self.sum == 1 else None


class Room(NamedTuple):
    """Where a probability must lie, and some of the sequents that say so. It may be empty."""

    low: Fraction = NONE
    high: Fraction = ALL
    sequents: Sequence[Sequent] = ()

    def within(self, other: "Room") -> "Room":
        if other.low <= self.low and self.high <= other.high:
            return self
        return Room(max(self.low, other.low), min(self.high, other.high), [*self.sequents, *other.sequents])


_Place = tuple[Context, str]
"""A variable in a context."""


class Lines:
    """Sequents about one variable each: by that variable, by the variables of their context, and by it."""

    def __init__(self, ranges: Ranges) -> None:
        self.ranges = ranges
        self.index: dict[str, dict[frozenset[str], dict[Context, Distribution]]] = {}
        self._holding: dict[tuple[str, object], list[Context]] = {}
        """The contexts that give a variable some values, under that pair; and all of them, under None."""
        self._divisible = set(ranges)
        """Variables whose values could be known to cover a context, or to weigh its parts."""
        self.ranged: set[str] = set()
        """The variables that have a sequent in a compound context."""
        self._effort = 0
        self._rooms: dict[_Place, dict[object, tuple[Room, int]]] = {}
        """The rooms worked out so far, each with the effort that it took."""
        self._readers: dict[_Place, set[_Place]] = {}
        """Where the rooms are that were worked out from what is known in a place."""
        self.listing: dict[Sequent, None] = {}
        """The lines of the file, in its order."""

    def copy(self) -> "Lines":
        twin = Lines(self.ranges)
        for variable, shapes in self.index.items():
            for contexts in shapes.values():
                for context, known in contexts.items():
                    twin.put(context, variable, known)
        return twin

    def add(self, sequent: Sequent) -> None:
        """Add a line of the file."""
        variable, values = sequent.event[0]
        require(len(sequent.event) == 1 and values.single is not None, CompoundLine())
        require(0 <= sequent.p <= 1, no.NotAProbability(sequent.p))
        known = self.distribution(sequent.context, variable) or Distribution(self.ranges.get(variable))
        known.add(sequent)
        self.put(sequent.context, variable, known)
        self.listing[sequent] = None

    def put(self, context: Context, variable: str, known: Distribution) -> None:
        contexts = self.index.setdefault(variable, {}).setdefault(frozenset(context.variables), {})
        if context not in contexts and len(context) <= LONGEST:
            for key in (None, *context):
                self._holding.setdefault((variable, key), []).append(context)
            self._divisible.update([variable], (name for name, values in context if values.single is None))
        if context not in contexts and context.single != context:
            self.ranged.add(variable)
        contexts[context] = known
        stale = [(context, variable)]
        for place in stale:
            self._rooms.pop(place, None)
            stale += self._readers.pop(place, ())

    def contexts(self, variable: str, shape: Iterable[str]) -> Mapping[Context, Distribution]:
        return self.index.get(variable, {}).get(frozenset(shape), {})

    def distribution(self, context: Context, variable: str) -> Distribution | None:
        return self.contexts(variable, context.variables).get(context)

    def coarser(self, context: Context, variable: str) -> Iterator[tuple[Context, Distribution]]:
        """Yield what is known of the variable in contexts that are a part of this one, itself included."""
        names = set(context.variables)
        for shape, contexts in self.index.get(variable, {}).items():
            if shape <= names and (known := contexts.get(part := context.only(shape))):
                yield part, known

    def wider(self, context: Context, variable: str) -> Iterator[Context]:
        """Yield contexts that hold everyone in this one, and in which the variable may have bounds."""
        shapes = self.index.get(variable, {})
        yield from dict.fromkeys((context, *map(context.only, shapes), EVERYONE))
        for contexts in shapes.values() if variable in self.ranged else ():
            yield from (other for other in contexts if is_within(context, dict(other)))

    def divisible(self, context: Context, finer: Context) -> bool:
        return all(pair[0] in self._divisible or pair in context for pair in finer)

    def own(self, context: Context, variable: str, values: Values) -> Room:
        known = self.distribution(context, variable)
        return Room(*known.bounds(values), known.sequents) if known else Room()

    def room(self, context: Context, variable: str, values: Values) -> Room:
        """Return where the probability must lie: a context's chance is a mixture of those of its parts."""
        names, shapes = set(context.variables), self.index.get(variable, {})
        whole = (
            context.single == context
            and len(shapes) < EFFORT // 100
            and not any(names < other for other in shapes)
        )
        if whole or len(context) > LONGEST:
            return self.own(context, variable, values)
        keys: list[object] = [*context.single] or [None]
        near = min((self._holding.get((variable, key), []) for key in keys), key=len)[:EFFORT]
        if not self._divisible.issuperset(chain.from_iterable(shapes)):
            near = [other for other in near if self.divisible(context, other)]
        if len(self._rooms) > EFFORT:  # To bound the memory.
            self._rooms, self._readers = {}, {}
        self._effort = EFFORT - len(near) - 1
        held = dict(context)
        return self._room(context, variable, values, [other for other in near if is_within(other, held)])

    def _room(self, context: Context, variable: str, values: Values, inside: list[Context]) -> Room:
        """Return the room that the contexts `inside` this one leave it.

        A part is reached once for each order of its variables, so its room is remembered. It is charged its
        effort each time, so that no answer depends on what was asked before.
        """
        rooms, key = self._rooms.setdefault((context, variable), {}), (values, *map(id, inside))
        if (known := rooms.get(key)) and known[1] <= self._effort:
            self._effort -= known[1]
            return known[0]
        effort = self._effort
        room = self._divided(context, variable, values, [other for other in inside if other != context])
        if self._effort >= 0:
            rooms[key] = room, effort - self._effort
        return room

    def _divided(self, context: Context, variable: str, values: Values, near: list[Context]) -> Room:
        room, held = self.own(context, variable, values), dict(context)
        cuts: dict[str, dict[Values, list[Context]]] = {}
        for other in near if self._effort >= 0 else ():
            for name, part in other:
                if name not in held or held[name] != part:
                    cuts.setdefault(name, {}).setdefault(part, []).append(other)
        for name, parts in cuts.items():
            if self._effort < 0:
                break
            # The contexts that lack the variable count towards the effort of each part.
            others = 0 if name in held else len(near) - sum(map(len, parts.values()))
            whole = held.get(name) or _ANY
            left = whole.within(self.ranges[name]) if name in self.ranges else whole
            rooms = []
            for part, inside in parts.items():
                if _is_subset(part, left):  # Only parts that do not overlap.
                    left &= ~part
                    finer = context.without([name]).join(Context.one(name, part))
                    self._effort -= len(inside) + others + 1
                    for read in ((context, name), (finer, variable)):
                        self._readers.setdefault(read, set()).add((context, variable))
                    weight = self.own(context, name, part).low
                    rooms.append((weight, self._room(finer, variable, values, inside)))
            room = room.within(_mixture(rooms, covered=not left))
        return room


def is_within(context: Context, held: Mapping[str, Values]) -> bool:
    """Return whether a context could be reached by dividing the one that is held, and so lies inside it."""
    own = dict(context)
    return all(name in own and _is_subset(own[name], values) for name, values in held.items())


def _is_subset(part: Values, whole: Values) -> bool:
    if part.negated:
        return whole.negated and whole.members <= part.members
    return part.members.isdisjoint(whole.members) if whole.negated else part.members <= whole.members


def _mixture(parts: Sequence[tuple[Fraction, Room]], covered: bool) -> Room:
    """Return bounds on a mixture. Each part has at least its weight, and the rest may go anywhere."""
    rooms = [room for _, room in parts] + ([] if covered else [Room()])
    low, high = min(room.low for room in rooms), max(room.high for room in rooms)
    if weighed := [(weight, room) for weight, room in parts if weight]:
        spare = max(1 - total(weight for weight, _ in weighed), NONE)
        low = total(weight * room.low for weight, room in weighed) + spare * low
        high = total(weight * room.high for weight, room in weighed) + spare * high
    return Room(low, high, [sequent for room in rooms[:6] for sequent in room.sequents[:6]])
