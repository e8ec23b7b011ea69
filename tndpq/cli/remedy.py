from typing import Any

import click

from tndpq.api.remedy import REMEDY, remedy
from tndpq.cli.audits import Sectioned, parameters, show_audit
from tndpq.cli.output import json_option, verbose_option

_INPUTS = [
    click.Option(["--data"], metavar="PATH", help="Prove it on this table in place of the file's."),
    click.Option(["--model"], metavar="FILE", help="Repair this model in place of the file's."),
]


@click.command("remedy", cls=Sectioned, params=[*_INPUTS, *parameters(REMEDY, ["bundle_table"])])
@click.argument("file", default="audit.toml")
@verbose_option
@json_option
def command(file: str, verbose: bool, as_json: bool, **flags: Any) -> int:
    """Repair an unfair classifier, show the cost, and prove the result.

    FILE is an audit's file. The least changed classifier for which its requirements are proved on its rows
    is written to --out. Exits 0 if there is one, 2 on bad input, and otherwise 3, with the nearest miss.
    """
    result = remedy(file, **flags)
    show_audit(result, as_json, verbose)
    return 0 if result else 3
