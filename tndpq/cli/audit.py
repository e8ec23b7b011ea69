from typing import Any

import click

from tndpq.api.audit import AUDIT, audit
from tndpq.api.commands import OUTPUTS
from tndpq.cli.audits import Sectioned, parameters, show_audit
from tndpq.cli.output import json_option, verbose_option

_EXIT = {"fair": 0, "unfair": 1, "undecided": 3}
_OF_THE_FILE = AUDIT.signature.parameters.keys() - {*OUTPUTS}
_INPUTS = [
    click.Option(["--data"], metavar="PATH", help="Audit this table in place of the file's."),
    click.Option(["--model"], metavar="FILE", help="Audit this model in place of the file's."),
]


@click.command("audit", cls=Sectioned, params=[*_INPUTS, *parameters(AUDIT, ["model"], _OF_THE_FILE)])
@click.argument("file", default="audit.toml")
@verbose_option
@json_option
def command(file: str, verbose: bool, as_json: bool, **flags: Any) -> int:
    """Hold a classifier to the requirements in a file, and say what drives its gap.

    FILE is audit.toml unless you name another, and `tndpq init DATA` writes one to start from. Its other
    keys can be replaced by flags too, as in --alpha 0.01.

    Exits 0 if every requirement holds, 1 if one fails, 2 on bad input, and otherwise 3: undecided.
    """
    result = audit(file, **flags)
    show_audit(result, as_json, verbose)
    return _EXIT[result.verdict]
