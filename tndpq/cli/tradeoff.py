import click

from tndpq.cli.answers import show_answer
from tndpq.cli.output import json_option


@click.command("tradeoff")
@click.option(
    "--prevalence",
    "--base-rate",
    "-p",
    multiple=True,
    metavar="P[,P]",
    help="The base rate of the outcome. Give two to see what has to differ between two groups.",
)
@click.option("--fpr", metavar="RATE", help="The false positive rate.")
@click.option("--fnr", metavar="RATE", help="The false negative rate.")
@click.option("--tpr", metavar="RATE", help="The true positive rate, in place of --fnr.")
@click.option("--ppv", metavar="RATE", help="The positive predictive value.")
@click.option(
    "--solve",
    type=click.Choice(["prevalence", "fpr", "fnr", "ppv"], case_sensitive=False),
    help="Which to solve for, where several are left out.",
)
@json_option
def command(prevalence: tuple[str, ...], solve: str | None, as_json: bool, **rates: str | None) -> None:
    """Solve Chouldechova's identity for the rate that is left out.

    Each rate is a number (0.1, 10%, 1/3) or a name, which stays a symbol.
    """
    from tndpq.observational.tradeoff import tradeoff
    from tndpq.report.text.tradeoff import tradeoff_lines

    result = tradeoff([rate for text in prevalence for rate in text.split(",")], rates, solve)
    show_answer(result, tradeoff_lines(result), as_json)
