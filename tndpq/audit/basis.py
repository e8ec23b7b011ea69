"""What a whole audit rests on, as `--json` and the report give it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tndpq.audit.auditor import Auditor
from tndpq.audit.options import command_line
from tndpq.syntax import printer
from tndpq.tables import CountedTable


def basis(
    auditor: Auditor,
    command: str,
    flags: Mapping[str, object] | None,
    certificate: Path | None,
    individuals: CountedTable | None = None,
) -> dict[str, Any]:
    """`flags` repeat the run of `command`, if any can, for an audit that has no certificate to check.

    `individuals` are the rows that a model was asked about; the auditor's table then holds its answers.
    """
    table, theory, graph = auditor.table, auditor.theory, auditor.theory.graph
    source = individuals or table
    recheck = command_line(command, str(source.path), flags) if source.path and flags is not None else None
    chances = () if individuals else table.recipe.probabilities
    return {
        "data": source.name,
        "sha256": source.sha256,
        "exact": table.recipe.exact,
        "rows": table.rows.to_dict(),
        "rows_in_words": table.rows.sentence(),
        "let": [printer.statement(let) for let in table.recipe.lets],
        "where": [printer.statement(where) for where in table.recipe.wheres],
        "weight": table.recipe.weight,
        "probability": [printer.statement(column) for column in chances],
        "missing": [str(spelling) for spelling in table.recipe.missing],
        "graph": graph
        and {
            "nodes": list(graph.nodes),
            "edges": [list(edge) for edge in graph.edges],
            "confounded": [list(pair) for pair in graph.confounded],
            "latent": sorted(graph.latent),
        },
        "alpha": float(theory.alpha),
        "tests": theory.family,
        "certificate": certificate and str(certificate),
        "recheck": command_line("check", str(certificate), {}) if certificate else recheck,
    }
