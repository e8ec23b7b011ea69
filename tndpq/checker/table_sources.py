"""From a `data` line, and the lines that describe its table, to the kernel's source."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tndpq import stats
from tndpq.checker.blame import invalid, placed, refused
from tndpq.checker.declarations import Declarations
from tndpq.checker.inputs import Supplier
from tndpq.errors import TndpqError
from tndpq.kernel.judgments import counted_variables
from tndpq.kernel.table.reasons import HiddenValues
from tndpq.kernel.table.source import Data
from tndpq.prose import reworded
from tndpq.syntax import statements as s
from tndpq.syntax.statements import Line
from tndpq.tables import CountedTable


def opened(declared: Declarations, path: Path, latent: frozenset[str], supplier: Supplier) -> CountedTable:
    """Return the table at `path`, read as the declarations say."""
    try:
        return supplier.table(path, declared.spec(latent))
    except TndpqError as problem:
        if problem.code == "file" and not os.path.lexists(path):
            help = problem.diagnostic.help
            advice = f"{help} if the table lies elsewhere, name it with --data PATH".lstrip()
            problem = TndpqError.of(replace(problem.diagnostic, help=reworded(help, advice)))
        raise declared.blamed(problem) from None


def table_source(
    table: CountedTable,
    declared: Declarations,
    lines: Sequence[Line],
    nodes: Mapping[str, Line],
    latent: frozenset[str],
) -> Data:
    """Return the source, with every step's variables counted in one pass.

    `nodes` has the line that first names each node of the graph.
    """
    named: dict[int, list[str]] = {}
    for node, line in nodes.items():
        if node not in latent:
            named.setdefault(id(line), []).append(node)
    used: dict[str, None] = {}
    for line in lines:  # In order, so that of two names for one column the later is blamed.
        for node in named.get(id(line), ()):
            _bind(table, node, line, f"if `{node}` has no column, declare it `latent`")
        if isinstance(line.statement, s.Protected | s.OrderedLine):
            for name in line.statement.variables:
                if name not in latent and name not in table.memberships:
                    _bind(table, name, line)
        elif isinstance(line.statement, s.Sweep):
            used |= dict.fromkeys(bind_columns(table, line.statement.path, line))
        elif isinstance(line.statement, s.StepLine):
            claim = line.statement.claim
            fresh = bind_columns(table, [name for name in claim.variables if name not in used], line)
            used |= dict.fromkeys(name for name in fresh if name in counted_variables(claim))
    try:
        table.use(list(used))
        return Data(table, table.spec.exact, stats, declared.ranges, declared.ordered)
    except TndpqError as problem:
        raise declared.blamed(problem) from None
    except HiddenValues as refusal:
        blamed = next(listed for listed in declared.of(s.Range) if listed.variable == refusal.variable)
        raise refused(refusal, declared.line_of(blamed) or Line(blamed)) from None


def bind_columns(table: CountedTable, names: Iterable[str], line: Line) -> list[str]:
    """Return those of a step's variables that are columns. The kernel refuses the others, step by step."""
    columns = list(filter(table.has, names))
    for name in columns:
        _bind(table, name, line)
    return columns


def _bind(table: CountedTable, name: str, line: Line, advice: str = "") -> None:
    try:
        table.bind([name])
    except TndpqError as problem:
        if advice and not table.has(name):
            help = problem.diagnostic.help
            message = f"the graph's node `{name}` is not a column of {table.name}"
            problem = invalid(None, message, reworded(help, f"{help} ({advice})"))
        raise placed(problem, line, name) from None
