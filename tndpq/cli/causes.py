from typing import Any

import click

from tndpq.api.causes import causes
from tndpq.cli.options import baseline_option, names_option, report_options, table_options
from tndpq.cli.output import json_option, show_audit
from tndpq.cli.sections import OUTPUT, Sectioned, section


@click.command("causes", cls=Sectioned)
@click.argument("data")
@section("Whose gap is split")
@click.option("--target", required=True, metavar="T", help="A column or an event, as for metrics.")
@names_option("--protected", "A,B", "Each is taken alone.", required=True)
@click.option("--graph", required=True, metavar="FILE", help="The causal graph, as for verify.")
@baseline_option
@click.option("--favourable", metavar="VALUE", help="The target value that people want.")
@table_options
@section(OUTPUT)
@report_options
@json_option
def command(data: str, as_json: bool, **flags: Any) -> int:
    """Split a gap into direct, indirect and spurious parts.

    These are estimates under the graph, not theorems. Exits 0, or 3 if the graph does not fix the parts,
    and 2 on bad input.
    """
    result = causes(data, **flags)
    show_audit(result, as_json)
    return 0 if result.identified else 3
