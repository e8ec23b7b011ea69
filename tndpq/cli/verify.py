from typing import Any

import click

from tndpq.api.shown import AuditResult
from tndpq.api.verify import VERIFY, verify
from tndpq.cli.audits import audit_command, config_option, parameters


@audit_command("verify", parameters(VERIFY))
@click.argument("data", required=False)
@config_option
def command(data: str | None, **flags: Any) -> AuditResult:
    """Decide fairness for each subset of the protected variables.

    DATA is a table, or - for standard input. A model of trees or linear terms needs none.
    With a table and a model, both twins and whole groups are compared.

    Exits 0 if every finding is fair, 1 if one is unfair,
    2 on bad input, and otherwise 3: undecided.
    """
    return verify(data, **flags)
