"""What a whole audit rests on, as `--json` and the report give it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tndpq.audit.auditor import Auditor
from tndpq.edge import IF_SET
from tndpq.kernel.graph import Edge, Graph
from tndpq.recipe import Recipe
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
) -> Basis:
    """`flags` repeat the run of `command`, if any can, for an audit that has no certificate to check."""
    table, theory = auditor.table, auditor.theory
    source, recipe, rows = table, table.recipe, table.rows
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
        probability=[printer.statement(column) for column in recipe.probabilities],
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


def model_basis(
    source: CountedTable | None,
    rows: RowAccount | None,
    recipe: Recipe,
    flags: Sequence[str] | None,
    certificate: Path | None,
) -> Basis:
    """For the audit of a model, on these `rows` of `source` or without a table."""
    recheck = None
    if flags is not None and (source is None or source.path):
        recheck = (
            _command_line("verify", source.path, *flags)
            if source and source.path
            else shlex.join(["tndpq", "verify", *flags])
        )
    return Basis(
        data=source.name if source else "No table",
        sha256=source.sha256 if source else None,
        exact=True,
        rows=rows or RowAccount(0, 0, 0),
        rows_in_words=rows.sentence() if rows else "the model alone is audited",
        let=[printer.statement(let) for let in recipe.lets],
        where=[printer.statement(where) for where in recipe.wheres],
        weight=recipe.weight,
        probability=[],
        missing=[str(spelling) for spelling in recipe.missing],
        distinct=list(recipe.distinct),
        graph=None,
        alpha=0.05,
        tests=1,
        certificate=certificate,
        recheck=_command_line("check", certificate) if certificate else recheck,
    )


def _command_line(command: str, file: Path, *flags: str) -> str:
    return shlex.join(["tndpq", command, f"./{file}" if str(file).startswith("-") else str(file), *flags])


def _assumed(graph: Graph) -> AssumedGraph:
    return AssumedGraph(list(graph.nodes), list(graph.edges), list(graph.confounded), sorted(graph.latent))
