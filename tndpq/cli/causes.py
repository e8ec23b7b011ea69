from typing import Any

import click

from tndpq.api.causes import causes
from tndpq.cli.options import report_options, table_options
from tndpq.cli.output import json_option, show, show_json, show_notes
from tndpq.cli.sections import OUTPUT, Sectioned, section


@click.command("causes", cls=Sectioned)
@click.argument("data")
@section("Whose gap is split")
@click.option("--target", required=True, metavar="T", help="A column or an event, as for metrics.")
@click.option("--protected", required=True, multiple=True, metavar="A,B", help="Each is taken alone.")
@click.option("--graph", required=True, metavar="FILE", help="The causal graph, as for verify.")
@click.option("--baseline", metavar="'A: VALUE'", help="The group to compare with.  [default: the largest]")
@click.option("--favourable", metavar="VALUE", help="The target value that people want.")
@table_options
@section(OUTPUT)
@report_options
@json_option
def command(data: str, as_json: bool, protected: tuple[str, ...], **flags: Any) -> int:
    """Split a gap into direct, indirect and spurious parts.

    These are estimates under the graph, not theorems. Exits 0, or 3 if the graph does not fix the parts,
    and 2 on bad input.
    """
    result = causes(data, protected=",".join(protected), **flags)
    if as_json:
        show_notes(result.notes)
        show_json(result.to_dict())
    else:
        show(repr(result).split("\n"))
    return 0 if result.identified else 3
