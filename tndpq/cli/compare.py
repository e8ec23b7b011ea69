from typing import Any

import click

from tndpq.api.compare import COMPARE, compare
from tndpq.cli.audits import Sectioned, config_option, parameters, show_audit
from tndpq.cli.output import json_option, verbose_option

_EXIT = {"not-worse": 0, "worse": 1, "undecided": 3}


@click.command("compare", cls=Sectioned, params=parameters(COMPARE))
@click.argument("data", required=False)
@config_option
@verbose_option
@json_option
def command(data: str | None, verbose: bool, as_json: bool, **flags: Any) -> int:
    """Decide whether a new classifier has widened a gap.

    DATA is a table, or - for standard input. Exits 0 if it is not worse, 1 if it is worse, 2 on bad input,
    and otherwise 3: undecided.
    """
    result = compare(data, **flags)
    show_audit(result, as_json, verbose)
    return _EXIT[result.verdict]
