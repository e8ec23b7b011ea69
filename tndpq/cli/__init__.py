"""The `tndpq` command. Each subcommand is the `command` of the module of its name, loaded on use."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module

import click

from tndpq.cli.output import show
from tndpq.errors import Diagnostic, TndpqError
from tndpq.files import CHILDREN, TEMPORARY, discard
from tndpq.text import suggest

COMMANDS = {
    "To audit a classifier": ("demo", "init", "audit", "remedy", "probe"),
    "To ask one question of it": ("verify", "metrics", "compare", "causes", "graph", "tradeoff"),
    "To check someone's audit or proof": ("check",),
    "To write proofs": ("repl", "prove", "export", "explain", "lsp"),
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        import_module("tndpq.cli.overview").write_commands(COMMANDS, formatter)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in (names := self.list_commands(ctx)):
            advice = suggest(cmd_name, names, "commands")
            raise TndpqError("usage", f"there is no command `{cmd_name}`", advice)
        command: click.Command = import_module(f"tndpq.cli.{cmd_name}").command
        return command


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(package_name="tndpq", message="tndpq %(version)s")
def tndpq() -> None:
    """Check proofs about the fairness of classifiers, and audit their tables."""


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit code. A command returns its own, or None for 0."""
    try:
        with tndpq.make_context("tndpq", list(arguments or ["--help"])) as context:
            return int(tndpq.invoke(context) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as problem:
        show(problem.format_message().splitlines(), err=True)
        return 2
    except click.ClickException as problem:
        context_at_fault = getattr(problem, "ctx", None)
        name = context_at_fault.command_path if context_at_fault else "tndpq"
        error = Diagnostic("usage", problem.format_message(), f"see `{name} --help`")
    except TndpqError as problem:
        error = problem.diagnostic
    except MemoryError:
        error = Diagnostic("limit", "there is not enough memory for this input")
    if "--json" in arguments:
        from tndpq.api.check_json import error_json
        from tndpq.cli.answers import show_json

        show_json({"ok": False, "errors": [error_json(error)]})
    else:
        _show_error(error)
    return 2


def _show_error(error: Diagnostic) -> None:
    from tndpq.report.text.diagnostics import diagnostic

    show(diagnostic(error), err=True)


def _end(number: int, _: object) -> None:
    for child in list(CHILDREN):
        with suppress(OSError):
            os.kill(child, signal.SIGTERM)
    for path in list(TEMPORARY):
        discard(path)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def main() -> None:
    for number in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
        if signal.getsignal(number) == signal.SIG_DFL:  # Under nohup it is ignored, and stays so.
            signal.signal(number, _end)
    sys.stderr = sys.stderr or io.StringIO()
    if sys.stdout is None:
        _show_error(Diagnostic("file", "standard output is closed", "send it to /dev/null"))
        sys.exit(2)
    gc.set_threshold(50_000, 20, 50)  # Steps and cells are many and long-lived, and hold no cycles.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = run(sys.argv[1:])
        sys.stdout.flush()
    except (KeyboardInterrupt, click.Abort):
        show(["interrupted"], err=True)
        status = _INTERRUPTED
    except OSError as problem:
        # Python flushes once more as it exits, and would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = _PIPE_CLOSED if isinstance(problem, BrokenPipeError) else 2
        if status == 2:
            with suppress(OSError):
                _show_error(Diagnostic("file", f"input or output failed: {problem}"))
    gc.freeze()  # Python would search everything for cycles once more as it exits.
    sys.exit(status)
