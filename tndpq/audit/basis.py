"""What a whole audit rests on, as `--json` and the report give it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tndpq.audit.auditor import Auditor
from tndpq.edge import IF_SET
from tndpq.kernel.graph import Edge, Graph
from tndpq.syntax import printer
from tndpq.tables import CountedTable
from tndpq.tables.counts.counting import RowAccount


@dataclass(frozen=True)
class AssumedGraph:
    nodes: list[str]
    edges: list[Edge]
    confounded: list[Edge]
    latent: list[str]


@dataclass(frozen=True)
class Basis:
    data: str
    sha256: str | None
    exact: bool
    rows: RowAccount
    rows_in_words: str
    let: list[str]
    where: list[str]
    weight: str | None
    probability: list[str]
    missing: list[str]
    distinct: list[str]
    graph: AssumedGraph | None
    alpha: float
    tests: int
    certificate: Path | None
    recheck: str | None
    unit: str | None = field(default=None, metadata=IF_SET)
    looks: int | None = field(default=None, metadata=IF_SET)


def basis(
    auditor: Auditor,
    command: str,
    flags: Sequence[str] | None,
    certificate: Path | None,
    individuals: CountedTable | None = None,
) -> Basis:
    """`flags` repeat the run of `command`, if any can, for an audit that has no certificate to check.

    `individuals` are the rows that a model was asked about; the auditor's table then holds its answers.
    """
    table, theory = auditor.table, auditor.theory
    source, recipe, rows = individuals or table, table.recipe, table.rows
    recheck = _command_line(command, source.path, *flags) if source.path and flags is not None else None
    return Basis(
        data=source.name,
        sha256=source.sha256,
        exact=recipe.exact,
        rows=rows,
        rows_in_words=rows.sentence(),
        let=[printer.statement(let) for let in recipe.lets],
        where=[printer.statement(where) for where in recipe.wheres],
        weight=recipe.weight,
        probability=[] if individuals else [printer.statement(column) for column in recipe.probabilities],
        missing=[str(spelling) for spelling in recipe.missing],
        distinct=list(recipe.distinct),
        graph=_assumed(theory.graph) if theory.graph else None,
        alpha=float(theory.alpha),
        tests=theory.family,
        certificate=certificate,
        recheck=_command_line("check", certificate) if certificate else recheck,
        unit=recipe.unit,
        looks=theory.looks if theory.looks > 1 else None,
    )


def _command_line(command: str, file: Path, *flags: str) -> str:
    return shlex.join(["tndpq", command, f"./{file}" if str(file).startswith("-") else str(file), *flags])


def _assumed(graph: Graph) -> AssumedGraph:
    return AssumedGraph(list(graph.nodes), list(graph.edges), list(graph.confounded), sorted(graph.latent))
