import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from tndpq.api.starter import INIT, Starter, write_starter
from tndpq.cli.answers import show_answer
from tndpq.cli.audits import Sectioned, parameters
from tndpq.cli.output import json_option
from tndpq.text import listing


@click.command("init", cls=Sectioned, params=parameters(INIT))
@click.argument("data")
@click.option("--out", "-o", type=Path, default="audit.toml", metavar="FILE", help="[default: audit.toml]")
@click.option("--model", metavar="FILE", help="The model to audit, in place of a column of decisions.")
@json_option
def command(data: str, out: Path, model: str | None, as_json: bool, **reading: Any) -> None:
    """Write a first audit file from a table's columns, for `tndpq audit`.

    It never replaces a file. Exits 0, or 2 on bad input.
    """
    starter = write_starter(data, out, model, **reading)
    show_answer(starter, _lines(starter), as_json)


def _lines(starter: Starter) -> Iterator[str]:
    yield f"Wrote {starter.written}{', with these guesses:' if starter.guessed else '.'}"
    for key, value in starter.guessed.items():
        yield f"  {key:<11}{', '.join(value) if isinstance(value, list) else value}"
    todo = f"Fill in its {listing(starter.missing)}" if starter.missing else "Check them"
    yield f"{todo}, set your requirements, and run: {shlex.join(['tndpq', 'audit', str(starter.written)])}"
