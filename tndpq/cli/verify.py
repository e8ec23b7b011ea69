from typing import Any

import click

from tndpq import limits
from tndpq.api.verify import verify
from tndpq.cli.options import looks_option, report_options, table_options
from tndpq.cli.output import json_option, show, show_json, show_notes
from tndpq.cli.sections import OUTPUT, Sectioned, section

_EXIT = {"fair": 0, "unfair": 1, "undecided": 3}


@click.command("verify", cls=Sectioned)
@click.argument("data", required=False)
@section("Who is compared")
@click.option("--target", required=True, metavar="T", help="The classifier's output.")
@click.option("--protected", required=True, multiple=True, metavar="A,B", help="The protected variables.")
@click.option("--given", multiple=True, metavar="X,Y", help="Compare only people who are alike in these.")
@click.option(
    "--adjust", multiple=True, metavar="X,Y", help="Allow for these by a fit: many or continuous controls."
)
@click.option("--by", metavar="COLUMN", help="Also give each job, site or month a verdict of its own.")
@click.option("--every-subset", is_flag=True, help="Decide fairness given each subset of --given.")
@click.option(
    "--search", multiple=True, metavar="X,Y", help="Name the subgroups of these where the gap is widest."
)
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
@click.option("--codes", multiple=True, metavar="T,X", help="These numbers are mere codes, with no order.")
@section("What is known of the classifier")
@click.option(
    "--graph", metavar="FILE", help="The causal graph: DOT, dagitty, GML, GraphML or `graph` lines."
)
@click.option("--inputs", multiple=True, metavar="X,Y", help="The columns that the classifier reads.")
@click.option(
    "--model", metavar="FILE", help="Audit the model itself: skops, ONNX, XGBoost, LightGBM or plain."
)
@click.option("--trust", metavar="TYPE,…", help="Further types that a skops file may hold.")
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

    Exits 0 if every finding is fair, 1 if one is unfair,
    2 on bad input, and otherwise 3: undecided.
    """
    for names in ("protected", "given", "adjust", "search", "codes", "inputs"):
        flags[names] = ",".join(flags[names]) if flags[names] else None
    result = verify(data, **flags)
    if as_json:
        show_notes(result.notes)
        show_json(result.to_dict())
    else:
        show(repr(result).splitlines())
    return _EXIT[result.verdict]
