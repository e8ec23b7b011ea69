from typing import Any

import click

from tndpq.api.remedy import REMEDY, remedy
from tndpq.api.shown import AuditResult
from tndpq.cli.audits import audit_command, parameters

_INPUTS = [
    click.Option(["--data"], metavar="PATH", help="Prove it on this table in place of the file's."),
    click.Option(["--model"], metavar="FILE", help="Repair this model in place of the file's."),
]


@audit_command("remedy", [*_INPUTS, *parameters(REMEDY, ["bundle_table"])])
@click.argument("file", default="audit.toml")
def command(file: str, **flags: Any) -> AuditResult:
    """Repair an unfair classifier, show the cost, and prove the result.

    FILE is an audit's file. The least changed classifier for which its requirements are proved on its rows
    is written to --out. Exits 0 if there is one, 2 on bad input, and otherwise 3, with the nearest miss.
    """
    return remedy(file, **flags)
