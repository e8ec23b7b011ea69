"""Click's options for an audit, derived from the flags that its groups declare."""

from collections.abc import Container, Iterable
from typing import Any

import click

from tndpq.api.commands import Command, Option
from tndpq.auditing.flags import SWITCH


class _DeclaredOption(click.Option):
    """Gives the argument as the Python keyword would take it, and None if the flag is absent."""

    def __init__(self, option: Option, required: bool, hidden: bool) -> None:
        flag = option.flag
        self.section, self._repeats, self._needed = flag.section, flag.form.repeats, required
        super().__init__(
            [option.spelling],
            is_flag=flag.form is SWITCH or None,  # To Click, False means that the argument is optional.
            multiple=self._repeats is not None,
            metavar=flag.metavar,
            help=f"{flag.help}  [required]" if required else flag.help,
            hidden=hidden or flag.help is None,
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
    command: Command, without: Iterable[str] = (), hidden: Container[str] = ()
) -> list[click.Parameter]:
    """Return Click's options for a command's flags, but for those `without`. Help omits the `hidden`."""
    needed = {own.name for own in command.signature.parameters.values() if own.default is own.empty}
    return [
        _DeclaredOption(option, option.keyword in needed, option.keyword in hidden)
        for option in command.options
        if option.keyword not in without
    ]


class Sectioned(click.Command):
    """A command whose help groups its flags by purpose."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        title = "Options"
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                title = getattr(parameter, "section", None) or title
                sections.setdefault(title, []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)
