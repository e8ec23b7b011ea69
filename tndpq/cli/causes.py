from typing import Any

import click

from tndpq.api.causes import CAUSES, causes
from tndpq.api.shown import AuditResult
from tndpq.cli.audits import audit_command, config_option, parameters


@audit_command("causes", parameters(CAUSES), lambda result: None if result.identified else "undecided")
@click.argument("data", required=False)
@config_option
def command(data: str | None, **flags: Any) -> AuditResult:
    """Split a gap into direct, indirect and spurious parts.

    These are estimates under the graph, not proofs. Exits 0, or 3 if the graph does not fix the parts,
    and 2 on bad input.
    """
    return causes(data, **flags)
