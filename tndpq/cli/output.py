"""Where commands print: results to standard output, notes and errors to standard error."""

import json
import re
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import click

from tndpq import serialisation
from tndpq.text import printable

if TYPE_CHECKING:
    from tndpq.api.shown import AuditResult

_LEAD = re.compile(r"(error\[[\w-]+\]|UNFAIR|FAILS|FAIR|HOLDS|UNDECIDED)(?=[: ])")
_COLOURS = {"FAIR": "green", "HOLDS": "green", "UNDECIDED": "yellow"}

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def show(lines: Iterable[str], err: bool = False) -> None:
    """Print lines with control characters escaped, and a leading verdict or error code in colour."""
    for line in lines:
        line = printable(line)
        if lead := _LEAD.match(line):
            line = click.style(lead[0], fg=_COLOURS.get(lead[0], "red"), bold=True) + line[lead.end() :]
        click.echo(line, err=err)


def show_notes(notes: Iterable[str]) -> None:
    show((f"note: {note}" for note in notes), err=True)


def show_json(result: dict[str, Any]) -> None:
    json.dump(result, sys.stdout, indent=2, allow_nan=False)
    sys.stdout.write("\n")


def show_answer(answer: object, lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        show_json(serialisation.as_json(answer))
    else:
        show(lines)


def show_audit(result: "AuditResult", as_json: bool) -> None:
    if as_json:
        show_notes(result.notes)
        show_json(result.to_dict())
    else:
        show(repr(result).split("\n"))
