"""Checking a text again after an edit. Every step is checked anew, but no parse or reading is repeated."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from tndpq.api.proofs import summon
from tndpq.checker.files import Checker
from tndpq.checker.spec_lines import spec_statements
from tndpq.file_changes import file_state
from tndpq.kernel.graph import Graph
from tndpq.syntax import printer
from tndpq.syntax.parser import parse, parse_all
from tndpq.syntax.statements import Broken, Line, Passage, Statement
from tndpq.table_spec import TableSpec

if TYPE_CHECKING:
    from tndpq.kernel.model.plain import PlainModel
    from tndpq.tables import CountedTable

_TABLES, _GRAPHS, _SPARE_STATEMENTS = 4, 32, 20_000


class CachingChecker(Checker):
    """Reads a file again only once it has changed. A table is counted anew for another spec."""

    def __init__(self, poll: Callable[[], None] = lambda: None) -> None:
        super().__init__(summon, poll)
        self._tables: dict[object, CountedTable] = {}
        read_graph, read_model = super().graph, super().model
        self._model = lru_cache(1)(lambda path, sha256, state: read_model(path, sha256))
        self._graph = lru_cache(_GRAPHS)(lambda path, state: read_graph(path))
        self._parsed: dict[str, dict[str, Statement]] = {}
        """For each file, its statements by their text."""

    def parse(self, text: str, file: str) -> tuple[list[Line], list[Broken]]:
        known = self._parsed.setdefault(file, {})
        if len(known) > 2 * text.count("\n") + _SPARE_STATEMENTS:
            known.clear()

        def read(source: Passage) -> Statement:
            if source.text not in known:
                self.poll()
                known[source.text] = parse(source)
            return known[source.text]

        return parse_all(text, file, read)

    def table(self, path: Path, spec: TableSpec) -> "CountedTable":
        declared = map(printer.statement, spec_statements("", spec))
        key = path, file_state(path), spec.dates_as_text, spec.before_version_3, *declared
        known = self._tables.pop(key, None)
        self._tables[key] = table = known.renewed() if known else super().table(path, spec)
        self._tables = dict(list(self._tables.items())[-_TABLES:])
        return table

    def graph(self, path: Path) -> Graph:
        return self._graph(path, file_state(path))

    def model(self, path: Path, sha256: str | None) -> tuple["PlainModel", str]:
        return self._model(path, sha256, file_state(path))
