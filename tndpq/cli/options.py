"""Flags that every command with a table takes."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

_TABLE_OPTIONS = (
    click.option(
        "--let",
        multiple=True,
        metavar="'NAME = …'",
        help="A derived column: 'flag = score >= 5', 'band = bins age at 25, 45'.",
    ),
    click.option(
        "--where",
        multiple=True,
        metavar="CONDITION",
        help="Keep only these rows: 'race in (a, b) and age >= 18'.",
    ),
    click.option("--weight", metavar="COLUMN", help="Each row stands for this many."),
    click.option(
        "--probability",
        multiple=True,
        metavar="'T: VALUE = COLUMN'",
        help="A column that holds the probability of a target value.",
    ),
    click.option("--missing", multiple=True, metavar="TEXT,…", help="More spellings of an empty cell."),
    click.option("--values", multiple=True, metavar="'NAME = A, B'", help="A variable's whole range."),
    click.option("--exact", is_flag=True, help="The table is the whole classifier, not a sample."),
    click.option(
        "--alpha",
        metavar="LEVEL",
        help="The chance of a false verdict allowed, from 0.001 to 0.2.  [default: 0.05]",
    ),
    click.option("--format", metavar="NAME", help="The table's format, where its content misleads."),
    click.option("--encoding", metavar="NAME", help="The encoding of a text table."),
    click.option("--separator", metavar="CHAR", help="What stands between its fields."),
    click.option("--decimal", metavar="CHAR", help="Its decimal mark, . or ,"),
    click.option("--header", metavar="ROW", help="The number of the row that names the columns."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--escape", metavar="CHAR", hidden=True),
)


def table_options(command: F) -> F:
    """Adds the keywords of `audit.options.TableOptions`."""
    for option in reversed(_TABLE_OPTIONS):
        command = option(command)
    return command
