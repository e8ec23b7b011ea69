from typing import Any

import click

from tndpq import limits
from tndpq.api.verify import verify
from tndpq.cli.options import (
    adjust_option,
    allow_untested_option,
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

_EXIT = {"fair": 0, "unfair": 1, "undecided": 3}


@click.command("verify", cls=Sectioned)
@click.argument("data", required=False)
@section("Who is compared")
@click.option("--target", required=True, metavar="T", help="The classifier's output.")
@protected_option
@given_option
@adjust_option
@by_option
@click.option("--every-subset", is_flag=True, help="Decide fairness given each subset of --given.")
@names_option("--search", "X,Y", "Name the subgroups of these where the gap is widest.")
@section("What counts as fair")
@click.option("--tolerance", metavar="E", help="Let probabilities differ by this much.")
@click.option(
    "--counterfactual", is_flag=True, help="Would anyone fare otherwise in another group? Needs --graph."
)
@click.option("--on-average", is_flag=True, help="Hold only the mean gap over the strata to the tolerance.")
@click.option(
    "--ratio", metavar="R", help="The least ratio of two groups' rates: 0.8 is the four-fifths rule."
)
@click.option("--favourable", metavar="VALUE", help="The target value that people want, for --ratio.")
@names_option("--codes", "T,X", "These numbers are mere codes, with no order.")
@section("What is known of the classifier")
@click.option(
    "--graph", metavar="FILE", help="The causal graph: DOT, dagitty, GML, GraphML or `graph` lines."
)
@names_option("--inputs", "X,Y", "The columns that the classifier reads.")
@allow_untested_option
@click.option(
    "--model", metavar="FILE", help="Audit the model itself: skops, ONNX, XGBoost, LightGBM or plain."
)
@click.option("--twins-only", is_flag=True, help="Compare the model's twins, and not its whole groups too.")
@trust_option
@click.option(
    "--everywhere", is_flag=True, help="Hold the model to --tolerance for every input, not on rows."
)
@click.option(
    "--effort", metavar="N", help=f"How many boxes its search may split.  [default: {limits.EFFORT}]"
)
@table_options
@looks_option
@section(OUTPUT)
@click.option("--certificate", metavar="OUT.tndpq", help="Write the verdicts as a proof file.")
@report_options
@json_option
def command(data: str | None, as_json: bool, **flags: Any) -> int:
    """Decide fairness for each subset of the protected variables.

    DATA is a table, or - for standard input. A model of trees or linear terms needs none.
    With a table and a model, both twins and whole groups are compared.

    Exits 0 if every finding is fair, 1 if one is unfair,
    2 on bad input, and otherwise 3: undecided.
    """
    result = verify(data, **flags)
    show_audit(result, as_json)
    return _EXIT[result.verdict]
