"""The variables and values that a development knows."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from tndpq.checker.setting import Setting
from tndpq.errors import TndpqError
from tndpq.kernel.judgments import unlabelled
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.values import Value
from tndpq.syntax import statements as s
from tndpq.text import value_order

Reading = Callable[[], Iterable[Value]]


class Vocabulary:
    """Variables and values. `read` runs what may scan the table, so a caller can do that on its thread."""

    def __init__(
        self,
        setting: Setting | None,
        lines: Sequence[s.Line],
        read: Callable[[Reading], Iterable[Value]] = lambda reading: reading(),
    ) -> None:
        self._setting, self._lines, self._read = setting, lines, read

    @cached_property
    def _written(self) -> dict[str, dict[Value, None]]:
        """The values that the statements give each variable."""
        written: dict[str, dict[Value, None]] = {}
        for line in self._lines:
            match line.statement:
                case s.Ground(claim) | s.ObservedLine(claim) | s.StepLine(claim=claim):
                    judgment = unlabelled(claim)
                    for name, values in (pair for context in judgment.contexts.values() for pair in context):
                        written.setdefault(name, {}).update(dict.fromkeys(values.named))
        return written

    def variables(self) -> list[str]:
        names: list[str] = []
        if setting := self._setting:
            theory = setting.theory
            names += setting.table.variables if setting.table else ()
            names += theory.source.plain.named if isinstance(theory.source, ModelSource) else ()
            names += theory.graph.nodes if theory.graph else ()
            names += (*sorted(theory.protected), *filter(None, [theory.target]), *theory.ranges)
        return list(dict.fromkeys([*names, *self._written]))

    def values(self, variable: str) -> list[Value]:
        if setting := self._setting:
            if declared := setting.theory.ranges.get(variable):
                return list(declared)
            if isinstance(source := setting.theory.source, ModelSource) and not source.lacks(variable):
                return list(source.values(variable))
            if (table := setting.table) and table.has(variable):
                with suppress(TndpqError):  # Asking must bind no name, or a later spelling would be refused.
                    return sorted(self._read(lambda: table.found_unbound(variable)), key=value_order)
        return list(self._written.get(variable, ()))
