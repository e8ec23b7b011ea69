"""A session that takes over what became of a step before, if nothing that the step read has changed.

Each thing that a step can read has a stamp, which every write to it changes. A step is checked again
unless it has the same text and premises as before, and finds the same stamps.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from tndpq.checker.incremental import watched
from tndpq.checker.incremental.watched import Independent, Put, Watch, WatchedListed
from tndpq.checker.results import CheckedStep
from tndpq.checker.session import Found, ProverFactory, Session
from tndpq.checker.setting import Setting
from tndpq.errors import Diagnostic
from tndpq.files import file_state
from tndpq.kernel import judgments as j
from tndpq.kernel.proof import Proof
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Theorem
from tndpq.syntax.statements import Ground, Line, Passage, StepLine, file_named

# Things with a stamp, besides those of the lines. Every step reads the outlines, and `auto` every theorem.
_OUTLINES, _VERDICTS, _THEOREMS = range(3)
_THEOREM_FIELDS = [each.name for each in fields(Theorem)]


class _Effects(NamedTuple):
    """What a step left in the kernel for later steps to be held to."""

    puts: Sequence[Put]
    unrefuted: Sequence[Independent]
    recalled: Sequence[Theorem]


@dataclass(slots=True)
class _Trace:
    checked: CheckedStep
    reads: tuple[int, ...]
    stamps: tuple[int | None, ...]
    writes: list[tuple[int, int]]
    outlines: list[int]
    effects: _Effects | None


class Memo:
    """What became of steps under one setting, in any version of the text."""

    def __init__(self, setting: Setting) -> None:
        self.setting, self.proof = setting, Proof(setting.theory)
        self.traces: dict[object, _Trace] = {}
        self.theorems: dict[str, Theorem] = {}
        """The latest of each name."""
        self.runs = 0
        """How many steps the kernel has been handed."""
        self.outgrown = False
        """The setting has taken a line that it was not made with."""
        self._numbers: dict[Hashable, int] = {}
        self._fresh = count(_THEOREMS + 1)

    def number(self, thing: Hashable) -> int:
        if (known := self._numbers.get(thing)) is None:
            known = self._numbers[thing] = next(self._fresh)
        return known


class Resumed(Session):
    """`poll` is called before each step that needs the kernel, and may raise to abandon the work."""

    def __init__(self, memo: Memo, summon: ProverFactory, poll: Callable[[], None] = lambda: None) -> None:
        super().__init__(memo.setting, summon)
        self.memo, self._poll, self.proof = memo, poll, memo.proof.rewound()
        source = self.proof.theory.source
        self._listed = source if isinstance(source, WatchedListed) else None
        self._watch = self._listed.watch if self._listed else Watch()
        # A source that keeps anything else from step to step cannot be told apart.
        self._opaque = self._listed is None and source is not memo.setting.theory.source
        self._stamps: dict[int, int] = {}
        self._outlines: set[int] = set()
        self._owed: list[_Effects] = []
        self._unfolded: list[_Trace] = []
        self._read: set[int] = set()
        self._searched_elsewhere = False

    def again(self) -> "Resumed":
        """A session that has taken the same steps, and whose further steps this one never sees."""
        twin = Resumed(self.memo, self._summon, self._poll)
        twin.names, twin.broken, twin.imported = self.names, self.broken, self.imported
        for checked in self.steps.values():
            if checked.theorem:
                twin.add(checked.step, checked.source)
        return twin

    def _check(self, step: StepLine, source: Passage | None) -> CheckedStep:
        steps, stamps = self.steps, self._stamps
        premises = tuple([steps[name].theorem if name in steps else None for name in step.premises])
        if None in premises:
            return super()._check(step, source)
        key: object = source.text if source else step, step.name, premises
        if step.rule == "auto":  # The names of its own steps depend on those that are taken.
            key = key, step.name in self._stems and self.names
        if step.splits and (named := file_named(step)):
            key = key, named, file_state(self.setting.folder / named)
        trace = self.memo.traces.get(key)
        if trace is None or tuple(map(stamps.get, trace.reads)) != trace.stamps:
            trace = self.memo.traces[key] = self._run(step, source)
        else:
            if trace.checked.source is not source:
                trace.checked = _moved(trace.checked, source)
            if trace.effects:
                self._owed.append(trace.effects)
            if self._auto or step.rule in ("auto", "assume", "sorry"):
                self._take_over(trace.checked)
        for thing, written in trace.writes:
            stamps[thing] = hash((stamps.get(thing), written))
        for outline in trace.outlines:
            if outline not in self._outlines:
                self._outlines.add(outline)
                stamps[_OUTLINES] = hash((stamps.get(_OUTLINES), outline))
        self._unfolded.append(trace)
        return trace.checked

    @cached_property
    def _stems(self) -> set[str]:
        return {name.rpartition("_")[0] for name in self.names}

    def _take_over(self, checked: CheckedStep) -> None:
        self._enter(checked.source)
        self._searched_elsewhere |= checked.step.rule == "auto"
        if checked.theorem:
            self._suppose(checked.theorem, checked.expansion)
            self._teach(checked)

    def _catch_up(self) -> None:
        """Give the kernel what the steps that were taken over had left in it."""
        for puts, unrefuted, recalled in self._owed:
            if self._listed:
                self._listed.redo(puts, unrefuted)
            for theorem in recalled:
                self.proof.recall(theorem)
        self._owed.clear()

    def _run(self, step: StepLine, source: Passage | None) -> _Trace:
        self._poll()
        self._catch_up()
        watch, number, held = self._watch, self.memo.number, len(self.proof.remembered)
        watch.reads, watch.puts, watch.unrefuted = set(), [], []
        self.memo.runs += 1
        checked = super()._check(step, source)
        puts, unrefuted, reads = watch.puts, watch.unrefuted, [_OUTLINES, *map(number, watch.reads)]
        watch.puts = []
        recalled = [
            each
            for each in self.proof.remembered[held:]
            if self._opaque or each.presumes or not _local(each.judgment)
        ]
        if puts or self._opaque or step.rule == "auto" or not _local(step.claim):
            reads.append(_VERDICTS)
        if step.rule == "auto":
            reads.append(_THEOREMS)
        writes = [(_VERDICTS, number((each.name, each.judgment, each.rests_on))) for each in recalled]
        writes += ((number(key), 0) for key in unrefuted)
        for context, variable, known in puts:
            written = number((variable, context, *known.sequents))
            writes += (
                (number(key), written) for key in (*watched.touched(context, variable), watched.COMPARED)
            )
        if checked.theorem:
            writes.append((_THEOREMS, number((checked.theorem, step.theorem, self._scope_of(source)))))
        outlines = [number(watched.outline(context, variable)) for context, variable, _ in puts]
        effects = _Effects(puts, unrefuted, recalled) if puts or unrefuted or recalled else None
        return _Trace(checked, tuple(reads), tuple(map(self._stamps.get, reads)), writes, outlines, effects)

    def _accept(self, step: StepLine, source: Passage | None, premises: list[Theorem]) -> Found | Diagnostic:
        """A theorem that is just as it was stays the same object, so that what cites it is taken over."""
        outcome = super()._accept(step, source, premises)
        if isinstance(outcome, Diagnostic):
            return outcome
        new, old = outcome[0], self.memo.theorems.get(step.name)
        if old and not new.splits and _is_same(old, new):
            new = old
        self.memo.theorems[step.name] = new
        return new, outcome[1]

    def hear(self, line: Line) -> bool:
        """Take one more declaration, if it is a `ground` line that can change no step so far."""
        said, listed = line.statement, self._listed
        if not listed or not isinstance(said, Ground) or self._searched_elsewhere:
            return False
        try:
            sequent = self.setting.theory.line(said.sequent)
        except Refusal:
            return False
        if not isinstance(sequent, j.Sequent) or (self._auto and self._auto.might_have_used(sequent)):
            return False
        self._catch_up()
        self._read.update(thing for trace in self._unfolded for thing in trace.reads)
        self._unfolded.clear()
        seen = (*watched.touched(sequent.context, sequent.event[0][0]), watched.ALL_LINES)
        if not self._read.isdisjoint(map(self.memo.number, seen)):
            return False
        self.memo.outgrown = True
        if not listed.admit(sequent, self.setting.theory.alpha):
            return False
        self.memo.traces.clear()
        self.setting.declarations.lines.append(line)
        if self._auto:
            self._auto.learn_line(sequent)
        return True

    def _enter(self, source: Passage | None) -> None:
        searched = self._auto is not None
        super()._enter(source)
        self._searched_elsewhere |= searched and self._auto is None


def _local(claim: j.Claim) -> bool:
    """Whether the kernel holds it to nothing but the lines, and remembers it nowhere but among them."""
    said = j.unlabelled(claim)
    if isinstance(said, j.Cause | j.Mediate | j.Path):
        return True
    if isinstance(said, j.Versus | j.Excess):
        return False
    return isinstance(said, j.Query) and len(said.event) == 1 and not said.imposed


def _is_same(old: Theorem, new: Theorem) -> bool:
    """Equal values may be spelt differently."""
    equal = all(getattr(old, name) == getattr(new, name) for name in _THEOREM_FIELDS)
    return equal and _spellings(old.judgment) == _spellings(new.judgment)


def _spellings(judgment: j.Judgment) -> Iterable[str]:
    contexts = judgment.contexts.values()
    return [value.spelling for context in contexts for _, values in context for value in values.named]


def _moved(checked: CheckedStep, source: Passage | None) -> CheckedStep:
    """The same outcome, for the same text at another place."""
    error, before = checked.error, checked.source
    if error and error.place and source and before:
        line = error.place.line + source.line - before.line
        error = replace(error, place=replace(error.place, file=source.file, line=line))
    return replace(checked, source=source, error=error)
