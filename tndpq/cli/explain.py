import click

from tndpq.cli.output import show
from tndpq.messages.explain.entries import explain_lines


@click.command("explain")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """Explain a judgment, a rule or an error code, or list them all."""
    show(explain_lines(name))
