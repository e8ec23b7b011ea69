"""Where commands print: results to standard output, notes and errors to standard error."""

from collections.abc import Iterable

import click

from tndpq.report.text.terminal import Signalled
from tndpq.text import printable

_COLOURS = {"FAIR": "green", "HOLDS": "green", "NOT-WORSE": "green", "REPAIRED": "green"}
_COLOURS |= {"UNDECIDED": "yellow", "ESTIMATE": "yellow", "DRY RUN": "yellow"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
verbose_option = click.option(
    "--verbose", "-v", is_flag=True, help="Print every detail, not just one screen."
)


def show(lines: Iterable[str], err: bool = False) -> None:
    """Print lines with control characters escaped, and a leading verdict or error code in colour."""
    for line in lines:
        signal = line.signal if isinstance(line, Signalled) else ""
        coloured = signal and click.style(signal, fg=_COLOURS.get(signal, "red"), bold=True)
        click.echo(coloured + printable(line[len(signal) :]), err=err)


def show_notes(notes: Iterable[str]) -> None:
    show((f"note: {note}" for note in notes), err=True)
