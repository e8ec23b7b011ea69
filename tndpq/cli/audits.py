"""Click's options for an audit, derived from the flags that its groups declare."""

from collections.abc import Iterable
from typing import Any

import click

from tndpq.api.commands import Command, Option
from tndpq.auditing.flags import SWITCH


class _DeclaredOption(click.Option):
    """Gives the argument as the Python keyword would take it, and None if the flag is absent."""

    def __init__(self, option: Option) -> None:
        flag = option.flag
        self.section, self._repeats = flag.section, flag.form.repeats
        super().__init__(
            [option.spelling],
            is_flag=flag.form is SWITCH or None,  # To Click, False means that the argument is optional.
            multiple=self._repeats is not None,
            required=option.required,
            metavar=flag.metavar,
            help=flag.help,
            hidden=flag.help is None,
            callback=self._gathered if self._repeats else None,
        )

    def _gathered(self, context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> Any:
        if not texts:
            return None
        return ",".join(texts) if self._repeats == "joined" else texts


def parameters(command: Command, without: Iterable[str] = ()) -> list[click.Parameter]:
    """Return Click's options for a command's flags, but for the keywords in `without`."""
    return [_DeclaredOption(option) for option in command.options if option.keyword not in without]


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
