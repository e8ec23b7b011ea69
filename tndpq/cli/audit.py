from typing import Any

import click

from tndpq.api.audit import AUDIT, audit
from tndpq.api.commands import OUTPUTS
from tndpq.api.shown import AuditResult
from tndpq.cli.audits import audit_command, parameters

_OF_THE_FILE = AUDIT.signature.parameters.keys() - {*OUTPUTS}
_INPUTS = [
    click.Option(["--data"], metavar="PATH", help="Audit this table in place of the file's."),
    click.Option(["--model"], metavar="FILE", help="Audit this model in place of the file's."),
]


@audit_command("audit", [*_INPUTS, *parameters(AUDIT, ["model"], _OF_THE_FILE)])
@click.argument("file", default="audit.toml")
def command(file: str, **flags: Any) -> AuditResult:
    """Hold a classifier to the requirements in a file, and say what drives its gap.

    FILE is audit.toml unless you name another, and `tndpq init DATA` writes one to start from. Its other
    keys can be replaced by flags too, as in --alpha 0.01.

    Exits 0 if every requirement holds, 1 if one fails, 2 on bad input, and otherwise 3: undecided.
    """
    return audit(file, **flags)
