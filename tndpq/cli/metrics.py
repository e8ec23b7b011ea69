from typing import Any

import click

from tndpq.api.metrics import METRICS, metrics
from tndpq.api.shown import AuditResult
from tndpq.cli.audits import audit_command, config_option, parameters


@audit_command("metrics", parameters(METRICS))
@click.argument("data", required=False)
@config_option
def command(data: str | None, **flags: Any) -> AuditResult:
    """Give rates by group, and decide independence, separation and sufficiency.

    DATA is a table, or - for standard input. Give --target, --score or both. Exits 2 on bad input, and
    otherwise 0. With --require it exits 1 if one of those criteria fails, and 3 if one is undecided.
    """
    return metrics(data, **flags)
