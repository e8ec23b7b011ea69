"""Keeps what one text's checks can share: parsed statements, files that were read, and steps."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tndpq import stats
from tndpq.checker.declarations import spec_statements, version_fault
from tndpq.checker.files import Checker
from tndpq.checker.incremental.session import Memo, Resumed
from tndpq.checker.incremental.watched import WatchedListed
from tndpq.checker.inputs import Supplier
from tndpq.checker.session import ProverFactory
from tndpq.checker.setting import Setting, sliced_variables
from tndpq.files import file_state
from tndpq.kernel.graph import Graph
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.values import Ranges
from tndpq.syntax import printer
from tndpq.syntax.parser import Broken, distinct_in, parse, parse_each, respelt
from tndpq.syntax.statements import DataLine, Line, Passage, StepLine, files_named
from tndpq.table_spec import TableSpec

if TYPE_CHECKING:
    from tndpq.tables import CountedTable

_TABLES, _GRAPHS, _SPARE_RUNS = 4, 32, 20_000


class _Keeper(Supplier):
    """Reads a file again only once it has changed. A table is counted anew for another spec."""

    def __init__(self) -> None:
        self._tables: dict[object, CountedTable] = {}
        self._graphs: dict[object, Graph] = {}

    def table(self, path: Path, spec: TableSpec) -> "CountedTable":
        said = map(printer.statement, spec_statements("", spec))
        key = path, file_state(path), spec.dates_as_text, spec.before_version_3, *said
        known = self._tables.pop(key, None)
        self._tables[key] = table = known.renewed() if known else super().table(path, spec)
        self._tables = dict(list(self._tables.items())[-_TABLES:])
        return table

    def graph(self, path: Path) -> Graph:
        key = path, file_state(path)
        self._graphs[key] = graph = self._graphs.pop(key, None) or super().graph(path)
        self._graphs = dict(list(self._graphs.items())[-_GRAPHS:])
        return graph

    def listed(self, ranges: Ranges) -> Listed:
        return WatchedListed(ranges, stats)


class Rechecker(Checker):
    def __init__(self, summon: ProverFactory, poll: Callable[[], None] = lambda: None) -> None:
        super().__init__(summon)
        self._poll, self._keeper = poll, _Keeper()
        self._parsed: dict[object, dict[str, Line]] = {}
        self._variables: dict[str, tuple[str, ...]] = {}
        self._memo: Memo | None = None
        self._made_from: object = None

    def parse(self, text: str, file: str) -> tuple[list[Line], list[Broken]]:
        read = self._reader(file, text, lambda source: Line(parse(source), source))
        lines, broken = parse_each(text, file, read)
        if distinct := distinct_in(lines):
            read = self._reader((file, distinct), text, lambda source: respelt(plain[source.text], distinct))
            plain = self._parsed[file]
            lines = [read(line.source) for line in lines if line.source]
        return lines, broken

    def _reader(self, key: object, text: str, make: Callable[[Passage], Line]) -> Callable[[Passage], Line]:
        """Statements are known by their text. One that has not moved is the very same object."""
        known = self._parsed.setdefault(key, {})
        if len(known) > 2 * text.count("\n") + _SPARE_RUNS:
            known.clear()

        def read(source: Passage) -> Line:
            if (line := known.get(source.text)) is None:
                self._poll()
                line = known[source.text] = make(source)
            if line.source is None or line.source.line != source.line:
                line = known[source.text] = Line(line.statement, source)
            return line

        return read

    def session(self, lines: Sequence[Line], folder: Path, data: Path | None = None) -> Resumed:
        declared = [line for line in lines if type(line.statement) is not StepLine]
        names = [line.statement.name for line in lines if type(line.statement) is StepLine]
        said = [(line.source and line.source.text, line.statement) for line in declared]
        paths = [*(folder / name for name in files_named(declared)), *filter(None, [data])]
        older = [line.statement.before_version_3 for line in declared if type(line.statement) is DataLine]
        basis = said, older, [(path, file_state(path)) for path in paths]
        memo = self._memo
        if (
            memo is None
            or memo.outgrown
            or memo.runs > 4 * len(names) + _SPARE_RUNS  # The kernel keeps every theorem that it accepted.
            or self._made_from != (basis, self._bindings(memo.setting, lines))
            or len(set(names)) < len(names)
            or version_fault(lines)
        ):
            self._poll()
            memo = Memo(Setting(lines, folder, data, supplier=self._keeper))
            self._variables.clear()
            self._memo, self._made_from = memo, (basis, self._bindings(memo.setting, lines))
        memo.setting.declarations.lines = declared
        return Resumed(memo, self.summon, self._poll)

    def _bindings(self, setting: Setting, lines: Sequence[Line]) -> object:
        """What a setting takes from the steps: the columns that they name."""
        if (table := setting.table) is None:
            return None
        named: set[str] = set()
        for line in lines:
            if type(step := line.statement) is StepLine and line.source:
                if (variables := self._variables.get(line.source.text)) is None:
                    variables = self._variables[line.source.text] = step.claim.variables
                named.update(variables)
        return set(filter(table.has, named)), table.bound, sliced_variables(lines)
