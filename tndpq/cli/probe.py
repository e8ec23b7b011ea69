from typing import Any

import click

from tndpq.api.probe import PROBE, probe
from tndpq.api.shown import AuditResult
from tndpq.cli.audits import audit_command, parameters


@audit_command("probe", parameters(PROBE))
@click.argument("plan")
def command(plan: str, **flags: Any) -> AuditResult:
    """Audit a live, random classifier, by asking it about twins.

    PLAN is a TOML file with the people, the groups, the request and a budget of calls.
    Answers are logged as they come, and a second run resumes from them.

    Exits 0 if it is fair, 1 if it is unfair,
    2 on bad input, and otherwise 3: undecided.
    """
    return probe(plan, **flags)
