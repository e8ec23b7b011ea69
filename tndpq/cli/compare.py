from typing import Any

import click

from tndpq.api.compare import COMPARE, compare
from tndpq.api.shown import AuditResult
from tndpq.cli.audits import audit_command, config_option, parameters


@audit_command("compare", parameters(COMPARE))
@click.argument("data", required=False)
@config_option
def command(data: str | None, **flags: Any) -> AuditResult:
    """Decide whether a new classifier has widened a gap.

    DATA is a table, or - for standard input. Exits 0 if it is not worse, 1 if it is worse, 2 on bad input,
    and otherwise 3: undecided.
    """
    return compare(data, **flags)
