"""Which of a graph's implied independences a table refutes."""

from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import Literal

from tndpq import stats
from tndpq.auditing.options import TableOptions
from tndpq.checker.graph_sources import bound_graph, load_graph
from tndpq.checker.setting import Setting
from tndpq.checker.spec_lines import spec_statements
from tndpq.errors import TndpqError
from tndpq.graph_tools.roles import proof_in
from tndpq.graphs.independences import Testable, implied_independences
from tndpq.json_fields import HIDDEN, INLINE
from tndpq.kernel.evidence import Scope
from tndpq.kernel.graph import Graph
from tndpq.kernel.table.bounds import gap_beyond
from tndpq.kernel.table.source import Data
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING, Key
from tndpq.messages.reservations import require_independent
from tndpq.numerals import significant
from tndpq.progress import working
from tndpq.syntax.statements import DataLine, Line
from tndpq.tables import CountedTable, open_table
from tndpq.tables.counts.counting import RowAccount
from tndpq.text import plain, suggest

_FEW_ROWS, _FEW_VALUES = 1000, 20
_ROWS_A_VALUE = 5
"""With fewer, as when a variable is continuous, the test could hardly fail."""
_TOO_MANY = "too many values; cut them into bins"
_Status = Literal["refuted", "not refuted", "holds", "untested"]


@dataclass(frozen=True)
class IndependenceTest:
    """What a table shows of one independence. Only exact data can show that it `holds`."""

    status: _Status
    p_value: float | None = None
    adjusted_p_value: float | None = None
    rows_compared: float = 0
    """The rows in strata that hold at least two groups."""
    rows_missing: float = 0
    """The rows left out because a `missing` value blocks nothing."""
    remark: str | None = None


@dataclass(frozen=True)
class Examined:
    independence: Testable = field(metadata=INLINE)
    result: IndependenceTest | None = field(default=None, metadata=INLINE)


@dataclass(frozen=True)
class TableTrial:
    """How the independences fared against a table. Exact data has no `alpha`."""

    tested: int = field(metadata=HIDDEN)
    refuted: int
    alpha: str | None
    rows: float
    row_account: RowAccount
    rows_in_words: str = field(metadata=HIDDEN)
    notes: list[str] = field(metadata=HIDDEN)


@dataclass(frozen=True)
class IndependencesAnswer:
    independences: tuple[Examined, ...]
    capped: bool
    testable: bool
    trial: TableTrial | None = field(default=None, metadata=INLINE)


def examine_file(path: Path, data: str | None, options: TableOptions, limit: int) -> IndependencesAnswer:
    """Test the graph at `path` against the table that it declares, or that `data` names."""
    graph = load_graph(path, lets=False)
    used = [f"--{flag}" for flag, setting in vars(options).items() if setting]
    lines = proof_in(path).lines
    if any(isinstance(line.statement, DataLine) for line in lines):
        if used:
            message = f"`{path}` describes its own table, so {used[0]} does not apply"
            raise TndpqError("usage", message, "write it in the file as a declaration")
        setting = Setting(lines, path.parent, None if data is None else Path(data))
        return examine(graph, setting.table, setting.theory.alpha, limit)
    if data is None:
        if used:
            raise TndpqError("usage", f"{used[0]} describes a table, and there is none", "add --data TABLE")
        return examine(graph, limit=limit)
    return examine(graph, open_table(data, options.spec(None)), options.level(), limit)


def examine(
    graph: Graph, table: CountedTable | None = None, alpha: Fraction = Fraction(1, 20), limit: int = 1000
) -> IndependencesAnswer:
    """Test a graph's independences. By Holm's method, a true one is refuted with chance at most `alpha`."""
    if table:
        _require_columns(graph, table)
    with working("Listing independences"):
        implied = implied_independences(graph, limit)
    listed = implied.independences
    if table is None:
        return IndependencesAnswer(tuple(map(Examined, listed)), implied.capped, testable=bool(listed))
    table.use(
        dict.fromkeys(name for listing in listed for name in (listing.variable, *listing.of, *listing.given))
    )
    nodes = [node for node in graph.nodes if node not in graph.latent]
    for listing in listed:
        for one, other in permutations([(listing.variable,), listing.of]):
            require_independent(table.dependence_warnings(one, other, nodes), table.spec.waived)
    data, results = Data(table, table.spec.exact, stats, {}), []
    whole, selected = _with_selections(graph, table)
    with working("Testing independences", len(listed)) as task:
        for independence in listed:
            results.append(_test(whole, selected, data, independence, alpha / len(listed)))
            task.done += 1
    p_values = {index: result.p_value for index, result in enumerate(results) if result.p_value is not None}
    for index, adjusted in zip(p_values, stats.holm(list(p_values.values())), strict=True):
        status: _Status = "refuted" if rejects(adjusted, alpha) else "not refuted"
        if status == "refuted" or not results[index].remark:
            results[index] = replace(results[index], status=status, adjusted_p_value=adjusted, remark=None)
    trial = TableTrial(
        tested=sum(result.status != "untested" for result in results),
        refuted=sum(result.status == "refuted" for result in results),
        alpha=None if data.exact else str(alpha),
        rows=plain(table.rows.used),
        row_account=table.rows,
        rows_in_words=table.rows.sentence(),
        notes=list(map(str, table.notes)),
    )
    return IndependencesAnswer(tuple(map(Examined, listed, results)), implied.capped, trial.tested > 0, trial)


def _require_columns(graph: Graph, table: CountedTable) -> None:
    observed = [node for node in graph.nodes if node not in graph.latent]
    for node in observed:
        if not table.has(node):
            message = f"the graph's node `{node}` is not a column of {table.name}"
            notes = ("a node with no column must be marked as latent",)
            advice = suggest(node, table.variables, "columns")
            raise TndpqError("unknown-column", message, advice, notes=notes)
    table.bind(observed)


def _with_selections(graph: Graph, table: CountedTable) -> tuple[Graph, frozenset[str]]:
    """Return the graph that the rules would use and its selections, if the weight or a `where` joins it."""
    if not (table.spec.wheres or table.spec.weight):
        return graph, frozenset()
    whole, selected = bound_graph(graph, [*map(Line, spec_statements("", table.spec))])
    return whole if selected else graph, frozenset(selected)


def _test(
    graph: Graph, selected: frozenset[str], data: Data, independence: Testable, level: Fraction
) -> IndependenceTest:
    variable, others, given = independence.variable, independence.of, independence.given
    chance = data.table.probability_variable
    if others == (chance,):
        variable, others = others[0], (variable,)
    if chance in (*others, *given):
        return IndependenceTest("untested", remark=f"{chance} is known only by its probabilities")

    if selected and not graph.separated(set(others), {variable}, set(given), selected):
        why = "`where` or `weight` opens a path, so these rows need not show it"
        return IndependenceTest("untested", remark=why)

    @cache
    def implied_without(unknown: frozenset[str]) -> bool:
        return graph.separated(set(others), {variable}, set(given) - unknown, unknown | selected)

    def promised(key: Key) -> bool:
        unknown = (name for name, held in zip(given, key, strict=True) if held == MISSING)
        return implied_without(frozenset(unknown))

    every = data.strata(Scope(others, (variable,), given))
    strata = every.compared_where(promised)
    compared = strata.all_rows
    hidden = sum(every.rows(key) for key in every.keys if not promised(key))
    test = IndependenceTest("untested", rows_compared=plain(compared), rows_missing=plain(hidden))
    if not strata:
        return replace(test, remark="no stratum holds two groups to compare")
    if not data.exact:
        try:
            p_value = strata.p_value(level)
        except TndpqError as problem:
            if problem.diagnostic.code != "limit":
                raise
            return replace(test, remark=_TOO_MANY)
        values = max(len(strata.group_rows), len(data.values(variable)))
        if values > _FEW_VALUES and every.all_rows < _ROWS_A_VALUE * values:
            return replace(test, p_value=p_value, remark=_TOO_MANY)
        few = compared < max(_FEW_ROWS, every.all_rows / 2)  # Asking takes time.
        thin = few and data.scrutiny(every.scope, level).untested
        remark = "too little was compared to tell" if thin else None
        return replace(test, p_value=p_value, remark=remark)
    if gap := gap_beyond(strata, data.values(variable)):
        where = ", ".join(f"{name}: {value}" for name, value in zip(given, gap.stratum, strict=True))
        remark = f"the share of {variable}: {gap.value} differs by {significant(gap.size)}"
        return replace(test, status="refuted", remark=f"{remark} at {where}" if where else remark)
    return replace(test, status="holds")
