from typing import Any

import click

from tndpq.api.metrics import metrics
from tndpq.cli.options import (
    adjust_option,
    baseline_option,
    by_option,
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

_EXIT = {None: 0, "holds": 0, "fails": 1, "undecided": 3}


@click.command("metrics", cls=Sectioned)
@click.argument("data")
@section("Who is compared")
@click.option(
    "--target",
    metavar="T",
    help="The flag: a column in which 1, true or yes is positive, or an event such as 'risk: High + Medium'.",
)
@protected_option
@given_option
@adjust_option
@by_option
@baseline_option
@section("What counts as fair")
@click.option("--tolerance", metavar="E", help="Let rates differ by this much.")
@click.option(
    "--favourable",
    metavar="VALUE",
    help="The target value that people want, or for a score alone high or low. Adds impact ratios.",
)
@names_option("--require", "NAME,…", "Exit 0 only if these criteria hold: independence, …")
@click.option("--ratio", metavar="R", help="Decide impact_ratio: 0.8 is the four-fifths rule.")
@names_option("--codes", "T,X", "The numbers of the target, or of these controls, are mere codes.")
@section("More measures")
@click.option("--outcome", metavar="Y", help="What then happened, written like the target. Adds error rates.")
@click.option("--score", metavar="S", help="A score, beside the flag or alone. Adds calibration and cutoffs.")
@click.option(
    "--reference", metavar="'V: SHARE, …'", help="A distribution of the target. Adds KL divergence."
)
@click.option("--every-subset", is_flag=True, help="Give distances in each cell of each subset of --given.")
@click.option("--risk", metavar="group|individual", help="Add BRIO's hazard and risk: an index, no verdict.")
@section("A model in place of a column")
@click.option("--model", metavar="FILE", help="Its decisions are --target, and its probabilities --score.")
@click.option("--inputs", metavar="X,Y", help="The columns that it takes, if it does not name them.")
@trust_option
@table_options
@looks_option
@section(OUTPUT)
@click.option("--certificate", metavar="OUT.tndpq", help="Write the verdicts and rates as a proof file.")
@report_options
@json_option
def command(data: str, as_json: bool, **flags: Any) -> int:
    """Give rates by group, and decide independence, separation and sufficiency.

    DATA is a table, or - for standard input. Give --target, --score or both. Exits 2 on bad input, and
    otherwise 0. With --require it exits 1 if one of those criteria fails, and 3 if one is undecided.
    """
    result = metrics(data, **flags)
    show_audit(result, as_json)
    return _EXIT[result.verdict]
