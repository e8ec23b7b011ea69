from typing import Any

import click

from tndpq.api.compare import compare
from tndpq.cli.options import (
    given_option,
    looks_option,
    names_option,
    protected_option,
    report_options,
    table_options,
    trust_option,
)
from tndpq.cli.output import json_option, show_audit
from tndpq.cli.sections import OUTPUT, Sectioned, section

_EXIT = {"not-worse": 0, "worse": 1, "undecided": 3}


@click.command("compare", cls=Sectioned)
@click.argument("data")
@section("What is compared")
@names_option("--target", "OLD,NEW", "The two columns of decisions.")
@protected_option
@given_option
@click.option("--outcome", metavar="Y", help="What then happened. Adds the gaps in error rates.")
@click.option("--tolerance", metavar="E", help="Let a gap widen by this much.")
@click.option("--favourable", metavar="VALUE", help="The decision whose rates are shown.")
@names_option("--codes", "OLD,NEW", "Their numbers are mere codes, with no order.")
@section("Models in place of columns")
@click.option(
    "--model", multiple=True, metavar="FILE", help="Give it twice: the old model, and then the new."
)
@click.option("--inputs", metavar="X,Y", help="The columns that they take, if they do not name them.")
@trust_option
@table_options
@looks_option
@section(OUTPUT)
@click.option("--certificate", metavar="OUT.tndpq", help="Write the verdicts as a proof file.")
@report_options
@json_option
def command(data: str, as_json: bool, **flags: Any) -> int:
    """Decide whether a new classifier has widened a gap.

    DATA is a table, or - for standard input. Exits 0 if it is not worse, 1 if it is worse, 2 on bad input,
    and otherwise 3: undecided.
    """
    flags["model"] = flags["model"] or None
    result = compare(data, **flags)
    show_audit(result, as_json)
    return _EXIT[result.verdict]
