import sys
from pathlib import Path

import click

from tndpq.cli.output import show, show_notes
from tndpq.repl.commands import Commands
from tndpq.repl.shell import Shell


@click.command("repl")
@click.argument("file", type=Path, required=False)
def command(file: Path | None) -> int:
    """Write a proof one statement at a time, starting from FILE if given.

    Type :help for the commands. From a pipe it exits as `check` does: 1 if a step is rejected,
    2 on bad input, 3 if a hole remains.
    """
    commands = Commands(Shell(show, show_notes))
    if file and not commands.start_from(file):
        return 2
    if sys.stdin is not None and sys.stdin.isatty():
        from tndpq.repl.prompt import converse

        return converse(commands)
    from tndpq.repl.pipe import follow

    return follow(commands, sys.stdin)
