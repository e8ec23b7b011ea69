from typing import Any

import click

from tndpq.api.causes import CAUSES, causes
from tndpq.cli.audits import Sectioned, config_option, parameters, show_audit
from tndpq.cli.output import json_option, verbose_option


@click.command("causes", cls=Sectioned, params=parameters(CAUSES))
@click.argument("data", required=False)
@config_option
@verbose_option
@json_option
def command(data: str | None, verbose: bool, as_json: bool, **flags: Any) -> int:
    """Split a gap into direct, indirect and spurious parts.

    These are estimates under the graph, not theorems. Exits 0, or 3 if the graph does not fix the parts,
    and 2 on bad input.
    """
    result = causes(data, **flags)
    show_audit(result, as_json, verbose)
    return 0 if result.identified else 3
