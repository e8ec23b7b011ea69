"""A command's flags, grouped by purpose in its help."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
OUTPUT = "Output"


def section(title: str) -> Callable[[F], F]:
    """Heads the options that follow it, up to the next section, in a `Sectioned` command."""

    def head(command: F) -> F:
        # Decorators apply from the bottom up, so click has just gathered the options below this one.
        for option in vars(command)["__click_params__"]:
            vars(option).setdefault("section", title)
        return command

    return head


class Sectioned(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        title = "Options"
        for each in self.get_params(ctx):
            if isinstance(each, click.Option) and (record := each.get_help_record(ctx)):
                title = getattr(each, "section", title)
                sections.setdefault(title, []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)
