from typing import Any

import click

from tndpq.api.metrics import METRICS, metrics
from tndpq.cli.audits import Sectioned, config_option, parameters, show_audit
from tndpq.cli.output import json_option, verbose_option

_EXIT = {None: 0, "holds": 0, "fails": 1, "undecided": 3}


@click.command("metrics", cls=Sectioned, params=parameters(METRICS))
@click.argument("data", required=False)
@config_option
@verbose_option
@json_option
def command(data: str | None, verbose: bool, as_json: bool, **flags: Any) -> int:
    """Give rates by group, and decide independence, separation and sufficiency.

    DATA is a table, or - for standard input. Give --target, --score or both. Exits 2 on bad input, and
    otherwise 0. With --require it exits 1 if one of those criteria fails, and 3 if one is undecided.
    """
    result = metrics(data, **flags)
    show_audit(result, as_json, verbose)
    return _EXIT[result.verdict]
