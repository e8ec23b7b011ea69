"""Checking a text again after an edit. Every step is checked anew, but no parse or reading is repeated."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from tndpq.api.proofs import summon
from tndpq.checker.declarations import spec_statements
from tndpq.checker.files import Checker
from tndpq.checker.inputs import Supplier
from tndpq.checker.results import CheckedStep
from tndpq.checker.session import Session
from tndpq.checker.setting import Setting
from tndpq.files import file_state
from tndpq.kernel.graph import Graph
from tndpq.syntax import printer
from tndpq.syntax.parser import parse, parse_all
from tndpq.syntax.statements import Broken, Line, Passage, Statement, StepLine
from tndpq.table_spec import TableSpec

if TYPE_CHECKING:
    from tndpq.tables import CountedTable

_TABLES, _GRAPHS, _SPARE_STATEMENTS = 4, 32, 20_000


class _CachingSupplier(Supplier):
    """Reads a file again only once it has changed. A table is counted anew for another spec."""

    def __init__(self) -> None:
        self._tables: dict[object, CountedTable] = {}
        read_graph = super().graph
        self._graph = lru_cache(_GRAPHS)(lambda path, state: read_graph(path))

    def table(self, path: Path, spec: TableSpec) -> "CountedTable":
        declared = map(printer.statement, spec_statements("", spec))
        key = path, file_state(path), spec.dates_as_text, spec.before_version_3, *declared
        known = self._tables.pop(key, None)
        self._tables[key] = table = known.renewed() if known else super().table(path, spec)
        self._tables = dict(list(self._tables.items())[-_TABLES:])
        return table

    def graph(self, path: Path) -> Graph:
        return self._graph(path, file_state(path))


class _PolledSession(Session):
    poll: Callable[[], None]

    def add(self, step: StepLine, source: Passage | None = None) -> CheckedStep:
        self.poll()
        return super().add(step, source)


class CachingChecker(Checker):
    """`poll` is called before each parse and each step, and may raise to abandon the work."""

    def __init__(self, poll: Callable[[], None] = lambda: None) -> None:
        super().__init__(summon)
        self._poll, self._supplier = poll, _CachingSupplier()
        self._parsed: dict[str, dict[str, Statement]] = {}
        """For each file, its statements by their text."""

    def parse(self, text: str, file: str) -> tuple[list[Line], list[Broken]]:
        known = self._parsed.setdefault(file, {})
        if len(known) > 2 * text.count("\n") + _SPARE_STATEMENTS:
            known.clear()

        def read(source: Passage) -> Statement:
            if source.text not in known:
                self._poll()
                known[source.text] = parse(source)
            return known[source.text]

        return parse_all(text, file, read)

    def session(self, lines: Sequence[Line], folder: Path, data: Path | None = None) -> Session:
        self._poll()
        session = _PolledSession(Setting(lines, folder, data, supplier=self._supplier), self.summon)
        session.poll = self._poll
        return session
