from typing import Any

import click

from tndpq.api.verify import VERIFY, verify
from tndpq.cli.audits import Sectioned, config_option, parameters, show_audit
from tndpq.cli.output import json_option, verbose_option

_EXIT = {"fair": 0, "unfair": 1, "undecided": 3}


@click.command("verify", cls=Sectioned, params=parameters(VERIFY))
@click.argument("data", required=False)
@config_option
@verbose_option
@json_option
def command(data: str | None, verbose: bool, as_json: bool, **flags: Any) -> int:
    """Decide fairness for each subset of the protected variables.

    DATA is a table, or - for standard input. A model of trees or linear terms needs none.
    With a table and a model, both twins and whole groups are compared.

    Exits 0 if every finding is fair, 1 if one is unfair,
    2 on bad input, and otherwise 3: undecided.
    """
    result = verify(data, **flags)
    show_audit(result, as_json, verbose)
    return _EXIT[result.verdict]
