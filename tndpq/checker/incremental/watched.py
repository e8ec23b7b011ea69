"""Listed lines that note what each step reads of them, and what it adds.

The kernel holds a step to the lines and to the sequents derived before it. A step can change only if
something that it read has. Any read that is not told apart here counts as a read of everything.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, cast

from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import Sequent
from tndpq.kernel.listed.lines import LONGEST, Distribution, Lines, Room
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.trusted import Statistics
from tndpq.kernel.values import MISSING, Ranges, Values

ALL_LINES, ALL_KNOWN = "every line", "every line and derived sequent"
COMPARED = "the same, but only to compare groups within each stratum"

Put = tuple[Context, str, Distribution]
Independent = tuple[Scope, bool]


@dataclass
class Watch:
    """What the step in hand has done so far."""

    reads: set[Hashable] = field(default_factory=set)
    puts: list[Put] = field(default_factory=list)
    unrefuted: list[Independent] = field(default_factory=list)
    quiet: int = 0
    """Above 0 within a method that says for itself what it reads."""


def touched(context: Context, variable: str) -> list[Hashable]:
    """The reads that see a sequent about this variable in this context."""
    held = (("holding", variable, pair) for pair in (None, *context))
    return [("at", variable, context), *held, ALL_KNOWN]


def outline(context: Context, variable: str) -> Hashable:
    """All that a sequent adds to what every step may see: which variables stand where."""
    return variable, context.variables, context.single.variables


class _Index(dict[str, Any]):
    """Its keys follow from the outlines, and so are free to read."""

    lines: "_WatchedLines"

    def get(self, *key: Any) -> Any:
        self.lines.read_all()
        return super().get(*key)

    def __getitem__(self, key: str) -> Any:
        self.lines.read_all()
        return super().__getitem__(key)

    def items(self) -> Any:
        self.lines.read_all()
        return super().items()

    def values(self) -> Any:
        self.lines.read_all()
        return super().values()


class _WatchedLines(Lines):
    """The file's lines or, with a `base`, a proof's copy of them that derived sequents join."""

    def __init__(self, ranges: Ranges, watch: Watch, base: "_WatchedLines | None" = None) -> None:
        super().__init__(ranges)
        self.watch, self.base, self.index = watch, base, _Index()
        self.index.lines = self
        self.outlines: dict[Hashable, None] = {}
        self._arrival: dict[tuple[str, Context], int] = {}
        self._disordered: set[tuple[str, object]] = set()
        self._divided = False

    def shapes(self, variable: str) -> dict[frozenset[str], dict[Context, Distribution]]:
        return dict.get(self.index, variable, {})

    def holding(self, variable: str, pair: object) -> list[Context]:
        return self._holding.get((variable, pair), [])

    def read_all(self) -> None:
        if not self.watch.quiet:
            self.watch.reads.add(ALL_KNOWN if self.base else ALL_LINES)
            self.reorder()

    def copy(self) -> Lines:
        twin = _WatchedLines(self.ranges, self.watch, self)
        for variable in self.index:
            for contexts in self.shapes(variable).values():
                for context, known in contexts.items():
                    Lines.put(twin, context, variable, known)
        return twin

    def put(self, context: Context, variable: str, known: Distribution) -> None:
        self._arrival.setdefault((variable, context), len(self._arrival))
        if self.base:
            self.watch.puts.append((context, variable, known))
        else:
            self.outlines[outline(context, variable)] = None
        super().put(context, variable, known)

    def distribution(self, context: Context, variable: str) -> Distribution | None:
        self.watch.reads.add(("at", variable, context))
        return self.shapes(variable).get(frozenset(context.variables), {}).get(context)

    def coarser(self, context: Context, variable: str) -> Iterator[tuple[Context, Distribution]]:
        names = set(context.variables)
        parts = [context.only(shape) for shape in self.shapes(variable) if shape <= names]
        return ((part, known) for part in parts if (known := self.distribution(part, variable)))

    def room(self, context: Context, variable: str, values: Values) -> Room:
        """Every finer context is in each list that the kernel may walk, and it walks the shortest."""
        pairs: list[object] = [*context.single] or [None]
        pair = min(pairs, key=lambda each: len(self.holding(variable, each)))
        if (variable, pair) in self._disordered:
            self.holding(variable, pair).sort(key=lambda each: self._rank(variable, each))
        self._divided = False
        self.watch.quiet += 1
        try:
            return super().room(context, variable, values)
        finally:
            self.watch.quiet -= 1
            if self._divided:
                self.watch.reads.add(("holding", variable, pair) if self._effort >= 0 else ALL_KNOWN)

    def _room(self, context: Context, variable: str, values: Values, near: list[Context]) -> Room:
        self._divided = True
        return super()._room(context, variable, values, near)

    def put_late(self, context: Context, variable: str, known: Distribution) -> None:
        """A line, after sequents were derived. It takes its place before them when order next matters."""
        Lines.put(self, context, variable, known)
        self._disordered.update((variable, pair) for pair in (None, *context))

    def reorder(self) -> None:
        for variable, pair in self._disordered:
            self.holding(variable, pair).sort(key=lambda each: self._rank(variable, each))
            shapes = self.shapes(variable)
            if pair is None:
                for shape, contexts in shapes.items():
                    shapes[shape] = dict(
                        sorted(contexts.items(), key=lambda each: self._rank(variable, each[0]))
                    )
        self._disordered.clear()

    def _rank(self, variable: str, context: Context) -> tuple[int, int, int]:
        """The place that a fresh check gives it: lines by their shape, and then derived sequents."""
        if self.base and (arrival := self.base._arrival.get((variable, context))) is not None:
            return 0, list(self.shapes(variable)).index(frozenset(context.variables)), arrival
        return 1, 0, self._arrival[variable, context]


class WatchedListed(Listed):
    lines: _WatchedLines

    def __init__(self, ranges: Ranges, statistics: Statistics) -> None:
        super().__init__(ranges, statistics)
        self.watch = Watch()
        self.lines = self._known = _WatchedLines(ranges, self.watch)

    @property
    def _watched(self) -> _WatchedLines:
        return cast(_WatchedLines, self._known)

    def other_strata(self, scope: Scope) -> Iterable[Names]:
        self.watch.quiet += 1  # It reads only outlines.
        try:
            return super().other_strata(scope)
        finally:
            self.watch.quiet -= 1

    def refute_independence(self, scope: Scope, hidden: bool, level: Fraction) -> None:
        """Only the first step that needs an independence has it tested."""
        watch, key = self.watch, (scope, hidden)
        watch.reads.add(key)
        if key in self._unrefuted:
            return
        before, watch.reads = watch.reads, set()
        try:
            super().refute_independence(scope, hidden, level)
        finally:
            watch.reads = before | {COMPARED if key in self._unrefuted else ALL_KNOWN}
        watch.unrefuted.append(key)

    def redo(self, puts: Sequence[Put], unrefuted: Sequence[Independent]) -> None:
        """Leave behind what a step did, without the step."""
        if puts and self._known is self.lines:
            self._known = self.lines.copy()
        for put in puts:
            self._known.put(*put)
        self._unrefuted.update(unrefuted)

    def admit(self, line: Sequent, level: Fraction) -> bool:
        """Add a line that no step has read, unless it is invalid or every step could notice it."""
        context, (variable, values) = line.context, line.event[0]
        plain = len(line.event) == 1 and values.single is not None and len(context) <= LONGEST
        if not plain or outline(context, variable) not in self.lines.outlines:
            return False
        if any(MISSING in held.members and name not in self._hidden for name, held in context):
            return False
        earlier = self.lines.distribution(context, variable)
        try:
            trial = Listed(self.ranges, self.observed.statistics)
            for each in (*(earlier.sequents if earlier else ()), line):
                trial.add(each)
            if not all(self._stays_unrefuted(line, *key, level) for key in self._unrefuted):
                return False
        except Refusal:
            return False
        self.lines.add(line)
        if self._known is not self.lines and (known := self.lines.distribution(context, variable)):
            self._watched.put_late(context, variable, known)
        return True

    def _stays_unrefuted(self, line: Sequent, scope: Scope, hidden: bool, level: Fraction) -> bool:
        """Test the independence on the lines of this one's stratum alone, if nothing else bears on that."""
        known, variable = self._watched, line.event[0][0]
        shapes = [shape for name in known.index for shape in known.shapes(name)]
        if any(len(shape) > LONGEST or not shape.isdisjoint(known.index) for shape in shapes):
            return False  # A sequent about a context's variable weighs the parts of other contexts.
        if variable not in scope.about:
            return True
        lists = [known.holding(variable, pair) for pair in line.context.only(scope.given).single]
        if not lists:
            return False
        stratum = Listed(self.ranges, self.observed.statistics)
        stratum.lines._divisible |= known._divisible
        for context in min(lists, key=len):
            listed = self.lines.distribution(context, variable)
            if listed is None or listed is not known.distribution(context, variable):
                return False
            for each in listed.sequents:
                stratum.add(each)
        stratum.add(line)
        stratum.refute_independence(scope, hidden, level)
        return True
