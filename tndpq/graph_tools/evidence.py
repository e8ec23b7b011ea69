"""Which of a graph's implied independences a table refutes."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, Literal

from tndpq import stats
from tndpq.audit.options import TableOptions
from tndpq.checker.graph_sources import load_graph
from tndpq.checker.setting import Setting
from tndpq.errors import TndpqError
from tndpq.graph_tools.roles import proof_lines
from tndpq.graphs.independences import Independence, implied_independences
from tndpq.kernel.graph import Graph
from tndpq.kernel.sources.data import Data, Strata
from tndpq.kernel.trusted import Weight, rejects
from tndpq.kernel.values import MISSING
from tndpq.progress import working
from tndpq.syntax.statements import DataLine
from tndpq.tables import CountedTable, open_table
from tndpq.text import plain, suggest


@dataclass(frozen=True)
class Examined:
    """`holds` is for exact data only: a test that finds nothing leaves it `not refuted`."""

    independence: Independence
    status: Literal["implied", "refuted", "not refuted", "holds", "untested"] = "implied"
    p_value: float | None = None
    adjusted: float | None = None
    compared: Weight = 0
    """The rows in strata that hold at least two groups."""
    hidden: Weight = 0
    """The rows left out because a `missing` value blocks nothing."""
    remark: str = ""

    def to_dict(self) -> dict[str, Any]:
        said = self.independence
        found = {"variable": said.variable, "of": list(said.others), "given": list(said.given)}
        if self.status == "implied":
            return found
        return found | {
            "status": self.status,
            "p_value": self.p_value,
            "adjusted_p_value": self.adjusted,
            "rows_compared": plain(self.compared),
            "rows_missing": plain(self.hidden),
            "remark": self.remark or None,
        }


@dataclass(frozen=True)
class IndependencesAnswer:
    findings: tuple[Examined, ...]
    capped: bool
    table: CountedTable | None = None
    alpha: Fraction | None = None

    def with_status(self, *statuses: str) -> list[Examined]:
        return [finding for finding in self.findings if finding.status in statuses]

    @property
    def exit_code(self) -> int:
        return 1 if self.with_status("refuted") else 0

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {
            "independences": [finding.to_dict() for finding in self.findings],
            "capped": self.capped,
            "testable": len(self.with_status("untested")) < len(self.findings),
        }
        if self.table:
            found["refuted"] = len(self.with_status("refuted"))
            found["alpha"] = None if self.table.recipe.exact else str(self.alpha)
            found["rows"] = plain(self.table.rows.used)
            found["row_account"] = self.table.rows.to_dict()
        return found


def examine_file(path: Path, data: str | None, options: TableOptions, limit: int) -> IndependencesAnswer:
    """The graph at `path`, against the table that it declares or that `data` and `options` describe."""
    graph = load_graph(path, lets=False)
    used = [f"--{flag}" for flag, setting in options.flags().items() if setting]
    lines = proof_lines(path)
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
    return examine(graph, open_table(data, options.recipe(None)), options.level(), limit)


def examine(
    graph: Graph, table: CountedTable | None = None, alpha: Fraction = Fraction(1, 20), limit: int = 1000
) -> IndependencesAnswer:
    """With a sample, the chance of refuting any true independence is at most `alpha`, by Holm's method."""
    if table:
        _require_columns(graph, table)
    with working("Examined independences"):
        implied = implied_independences(graph, limit)
    if table is None:
        return IndependencesAnswer(tuple(map(Examined, implied.independences)), implied.capped)
    named = (name for said in implied.independences for name in (said.variable, *said.others, *said.given))
    table.use(dict.fromkeys(named))
    data, findings = Data(table, table.recipe.exact, stats), []
    with working("Testing independences", len(implied.independences)) as task:
        for independence in implied.independences:
            findings.append(_test(graph, data, independence, alpha / len(implied.independences)))
            task.done += 1
    tested = {index: found.p_value for index, found in enumerate(findings) if found.p_value is not None}
    for index, adjusted in zip(tested, stats.holm(list(tested.values())), strict=True):
        refuted = rejects(adjusted, alpha)
        findings[index] = replace(
            findings[index], status="refuted" if refuted else "not refuted", adjusted=adjusted
        )
    return IndependencesAnswer(tuple(findings), implied.capped, table, alpha)


def _require_columns(graph: Graph, table: CountedTable) -> None:
    observed = [node for node in graph.nodes if node not in graph.latent]
    for node in observed:
        if not table.has(node):
            raise TndpqError(
                "unknown-column",
                f"the graph's node `{node}` is not a column of {table.name}",
                suggest(node, table.variables, "columns"),
                notes=("a node with no column must be marked as latent",),
            )
    table.bind(observed)


def _test(graph: Graph, data: Data, independence: Independence, level: Fraction) -> Examined:
    variable, others, given = independence.variable, independence.others, independence.given
    chance = data.table.chance_variable
    if others == (chance,):
        variable, others = others[0], (variable,)
    if chance in (*others, *given):
        return Examined(independence, "untested", remark=f"{chance} is known only by its probabilities")

    @cache
    def implied_without(unknown: frozenset[str]) -> bool:
        return graph.separated(set(others), {variable}, set(given) - unknown, unknown)

    strata: Strata = {}
    compared: Weight = 0
    hidden: Weight = 0
    for key, stratum in data.strata(others, (variable,), given).items():
        rows = sum(sum(outcomes.values()) for outcomes in stratum.values())
        if not implied_without(
            frozenset(name for name, held in zip(given, key, strict=True) if held == MISSING)
        ):
            hidden += rows
        elif len(stratum) > 1:
            strata[key] = stratum
            compared += rows
    found = Examined(independence, "untested", compared=compared, hidden=hidden)
    if not strata:
        return replace(found, remark="no stratum holds two groups to compare")
    if not data.exact:
        return replace(
            found, p_value=stats.independence(list[Any](strata.values()), variable == chance, level)
        )
    for gap in data.gaps(strata, variable, data.values(variable), level):
        if gap.size:
            where = ", ".join(f"{name}: {value}" for name, value in zip(given, gap.stratum, strict=True))
            remark = f"the share of {variable}: {gap.value} differs by {float(gap.size):.3g}"
            return replace(found, status="refuted", remark=f"{remark} at {where}" if where else remark)
    return replace(found, status="holds")
