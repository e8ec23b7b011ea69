"""What a whole audit rests on, as `--json` and the report give it."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tndpq.audit.auditor import Auditor
from tndpq.audit.options import command_line
from tndpq.syntax import printer


def basis(
    auditor: Auditor, command: str, flags: Mapping[str, object], certificate: Path | None
) -> dict[str, Any]:
    """`flags` repeat the run of `command`, for an audit that has no certificate to check."""
    table, theory, graph = auditor.table, auditor.theory, auditor.theory.graph
    recheck = command_line(command, str(table.path), flags) if table.path else None
    return {
        "data": table.name,
        "sha256": table.sha256,
        "exact": table.recipe.exact,
        "rows": table.rows.to_dict(),
        "rows_in_words": table.rows.sentence(),
        "let": [printer.statement(let) for let in table.recipe.lets],
        "where": [printer.statement(where) for where in table.recipe.wheres],
        "weight": table.recipe.weight,
        "probability": [printer.statement(column) for column in table.recipe.probabilities],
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
        "recheck": shlex.join(["tndpq", "check", str(certificate)]) if certificate else recheck,
    }
