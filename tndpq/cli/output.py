"""Where commands print: results to standard output, notes and errors to standard error."""

import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from tndpq.report.text.terminal import Signalled
from tndpq.text import printable

if TYPE_CHECKING:
    from tndpq.api.shown import AuditResult

_COLOURS = {"FAIR": "green", "HOLDS": "green", "NOT-WORSE": "green", "UNDECIDED": "yellow"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def show(lines: Iterable[str], err: bool = False) -> None:
    """Print lines with control characters escaped, and a leading verdict or error code in colour."""
    for line in lines:
        signal = line.signal if isinstance(line, Signalled) else ""
        coloured = signal and click.style(signal, fg=_COLOURS.get(signal, "red"), bold=True)
        click.echo(coloured + printable(line[len(signal) :]), err=err)


def show_notes(notes: Iterable[str]) -> None:
    show((f"note: {note}" for note in notes), err=True)


def show_json(result: dict[str, Any]) -> None:
    json.dump(result, sys.stdout, indent=2, allow_nan=False)
    sys.stdout.write("\n")


def show_answer(answer: object, lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        from tndpq import serialisation

        show_json(serialisation.as_json(answer))
    else:
        show(lines)


def show_audit(result: "AuditResult", as_json: bool) -> None:
    if as_json:
        show_notes(result.notes)
        show(result._written_lines(), err=True)
        show_json(result.to_dict())
    else:
        show(result._terminal_lines())
