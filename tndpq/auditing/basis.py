"""What a whole audit rests on, as `--json` and the report give it."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tndpq.auditing.auditor import Auditor
from tndpq.json_fields import IF_SET
from tndpq.kernel.edges import Edge
from tndpq.kernel.graph import Graph
from tndpq.syntax import printer
from tndpq.table_spec import TableSpec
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


def basis(auditor: Auditor, command: str, flags: Sequence[str] | None, certificate: Path | None) -> Basis:
    """Return a table audit's basis. `flags` repeat the run of `command`, if any can."""
    table, theory = auditor.table, auditor.theory
    return replace(
        exact_basis(command, table, table.rows, table.spec, flags, certificate),
        exact=table.spec.exact,
        graph=_assumed(theory.graph) if theory.graph else None,
        alpha=float(theory.alpha),
        tests=theory.family,
        looks=theory.looks if theory.looks > 1 else None,
    )


def exact_basis(
    command: str,
    source: CountedTable | None,
    rows: RowAccount | None,
    spec: TableSpec,
    flags: Sequence[str] | None,
    certificate: Path | None,
) -> Basis:
    """Return a basis with no test and no graph, as for a model: on these `rows`, or without a table."""
    recheck = None
    table = source and (source.path or (source.scanner and source.scanner.source.argument))
    if certificate:
        recheck = shlex.join(["tndpq", "check", path_argument(certificate)])
    elif flags is not None and (table or source is None):
        recheck = shlex.join(["tndpq", command, *([path_argument(table)] if table else []), *flags])
    return Basis(
        data=source.name if source else "No table",
        sha256=source.sha256 if source else None,
        exact=True,
        rows=rows or RowAccount(0, 0, 0),
        rows_in_words=rows.sentence() if rows else "the model alone is audited",
        let=[printer.statement(let) for let in spec.lets],
        where=[printer.statement(where) for where in spec.wheres],
        weight=spec.weight,
        probability=[*map(printer.statement, spec.probabilities), *map(printer.statement, spec.memberships)],
        missing=[str(spelling) for spelling in spec.missing],
        distinct=list(spec.distinct),
        graph=None,
        alpha=0.05,
        tests=1,
        certificate=certificate,
        recheck=recheck,
        unit=spec.unit,
    )


def path_argument(file: Path | str) -> str:
    """Return a path as a command's argument, which must not pass for a flag."""
    return f"./{file}" if str(file).startswith("-") else str(file)


def _assumed(graph: Graph) -> AssumedGraph:
    return AssumedGraph(list(graph.nodes), list(graph.edges), list(graph.confounded), sorted(graph.latent))
