"""What the audits' commands share: Click's options, derived from the flags' declarations, and the output."""

from collections.abc import Callable, Container, Iterable
from functools import wraps
from operator import attrgetter
from typing import Any

import click

from tndpq.api.commands import Command, Option
from tndpq.api.shown import AuditResult
from tndpq.auditing.flags import SWITCH
from tndpq.cli.answers import show_json
from tndpq.cli.output import json_option, show, show_notes, verbose_option

_ALL = "--help-all"
_EXIT = {None: 0, "fair": 0, "holds": 0, "not-worse": 0, "unfair": 1, "fails": 1, "worse": 1, "undecided": 3}


class _DeclaredOption(click.Option):
    """Gives the argument as the Python keyword would take it, and None if the flag is absent."""

    def __init__(self, option: Option, required: bool, rare: bool) -> None:
        flag = option.flag
        self.section, self._repeats, self._needed = flag.section, flag.form.repeats, required
        self.rare = rare or not (flag.common or required)
        super().__init__(
            [option.spelling],
            is_flag=flag.form is SWITCH or None,  # To Click, False means that the argument is optional.
            multiple=self._repeats is not None,
            metavar=flag.metavar,
            help=f"{flag.help}  [required]" if required else flag.help,
            hidden=flag.help is None,
            callback=self._gathered,
        )

    def _gathered(self, context: click.Context, option: click.Parameter, given: Any) -> Any:
        if given not in (None, False, ()):
            return ",".join(given) if self._repeats == "joined" else given
        if self._needed and not context.params.get("config"):
            raise click.MissingParameter(ctx=context, param=option)
        return None


# It is eager, so that the other flags know whether a file may stand in for them.
config_option = click.option(
    "--config", metavar="FILE", is_eager=True, help="Take the table and the flags from an audit's file."
)


def parameters(
    command: Command, without: Iterable[str] = (), rare: Container[str] = ()
) -> list[click.Parameter]:
    """Return Click's options for a command's flags, but for those `without`. `--help` omits the `rare`."""
    needed = {own.name for own in command.signature.parameters.values() if own.default is own.empty}
    return [
        _DeclaredOption(option, option.keyword in needed, option.keyword in rare)
        for option in command.options
        if option.keyword not in without
    ]


def _help_all(context: click.Context, option: click.Parameter, asked: bool) -> None:
    if asked:
        context.meta[_ALL] = True
        click.echo(context.get_help())
        context.exit()


class Sectioned(click.Command):
    """A command whose `--help` shows its common flags, and whose `--help-all` groups all by purpose."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.params.append(
            click.Option(
                [_ALL],
                is_flag=True,
                is_eager=True,
                expose_value=False,
                callback=_help_all,
                help="Show the rarer flags too, grouped by purpose.",
            )
        )

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        title, every = "Options", _ALL in ctx.meta
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                title = (every and getattr(parameter, "section", None)) or title
                if every or not getattr(parameter, "rare", False):
                    sections.setdefault(title, []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)


def audit_command(
    name: str, params: list[click.Parameter], verdict: Callable[[Any], str | None] = attrgetter("verdict")
) -> Callable[[Callable[..., AuditResult]], click.Command]:
    """Make a command of a function that returns a result. It prints that, and exits by its `verdict`."""

    def decorate(function: Callable[..., AuditResult]) -> click.Command:
        @wraps(function)
        def run(verbose: bool, as_json: bool, **arguments: Any) -> int:
            result = function(**arguments)
            if as_json:
                show_notes(result.notes)
                show(result._written_lines(), err=True)
                show_json(result.to_dict())
            else:
                show(result._terminal_lines(verbose))
            return _EXIT[verdict(result)]

        return verbose_option(json_option(click.command(name, cls=Sectioned, params=params)(run)))

    return decorate
