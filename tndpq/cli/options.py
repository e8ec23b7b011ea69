"""Flags that several commands take."""

from collections.abc import Callable
from pathlib import Path

import click

from tndpq.cli.sections import F, section


def _once(flag: str, metavar: str, help: str) -> Callable[[F], F]:
    return click.option(flag, metavar=metavar, help=help)


def _many(flag: str, metavar: str, help: str) -> Callable[[F], F]:
    return click.option(flag, multiple=True, metavar=metavar, help=help)


def names_option(flag: str, metavar: str, help: str, required: bool = False) -> Callable[[F], F]:
    """Names with commas between them. To repeat the flag adds more."""

    def joined(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> str | None:
        return ",".join(given) if given else None

    return click.option(flag, multiple=True, required=required, metavar=metavar, help=help, callback=joined)


protected_option = names_option("--protected", "A,B", "The protected variables.", required=True)
given_option = names_option("--given", "X,Y", "Compare only people who are alike in these.")
adjust_option = names_option("--adjust", "X,Y", "Allow for these by a fit: many or continuous controls.")
by_option = _once("--by", "COLUMN", "Also give each job, site or month a verdict of its own.")
baseline_option = _once("--baseline", "'A: VALUE'", "The group to compare with.  [default: the largest]")
trust_option = _once("--trust", "TYPE,…", "Further types that a skops file may hold.")
data_option = click.option("--data", type=Path, metavar="PATH", help="Where the table now lies.")
allow_untested_option = click.option(
    "--allow-untested", is_flag=True, help="Pass a `fair` whose assumption the rows could not test."
)
independent_option = click.option(
    "--independent", is_flag=True, help="The rows are independent, though ids repeat or weights are large."
)

_TABLE_OPTIONS = (
    section("Rows and variables"),
    _many("--let", "'NAME = …'", "A derived column: 'flag = score >= 5', 'older = age >= 45'."),
    _many("--where", "CONDITION", "Keep only these rows: 'race in (a, b) and age >= 18'."),
    _once("--weight", "COLUMN", "Each row stands for this many."),
    _many("--probability", "'T: VALUE = COLUMN'", "A column that holds the probability of a target value."),
    _many("--missing", "TEXT,…", "More spellings of an empty cell."),
    _many("--distinct", "COLUMN,…", "Keep these columns' spellings apart: AA and aa, 1.1 and 1.10."),
    _many("--values", "'NAME = A, B'", "A variable's whole range."),
    section("Chance"),
    click.option("--exact", is_flag=True, help="The table is the whole classifier, not a sample."),
    _once("--alpha", "LEVEL", "The chance of a false verdict allowed, from 0.001 to 0.2.  [default: 0.05]"),
    _once("--unit", "ID", "The column that says whose each row is, if people have several rows."),
    independent_option,
    section("Reading the file"),
    _once("--format", "NAME", "The table's format, where its content misleads."),
    _once("--encoding", "NAME", "The encoding of a text table."),
    _once("--separator", "CHAR", "What stands between its fields."),
    _once("--decimal", "CHAR", "Its decimal mark, . or ,"),
    _once("--dates", "ORDER", "How it writes dates: dmy, mdy or ymd; s or ms since 1970."),
    _once("--header", "ROW", "The row that names the columns; 0 for none; 1-2 to skip a row of units."),
    _once("--sheet", "NAME", "The sheet of a workbook."),
    click.option("--escape", metavar="CHAR", hidden=True),
)


def table_options(command: F) -> F:
    """Adds the keywords of `audit.options.TableOptions`."""
    for option in reversed(_TABLE_OPTIONS):
        command = option(command)
    return command


def looks_option(command: F) -> F:
    looks = _once("--looks", "N", "How many times in all this growing table is tested. They share α.")
    return section("Chance")(looks(command))


def report_options(command: F) -> F:
    """Adds `report`, and the `title` and `about` that `api.outputs.Outputs` takes."""
    for option in (
        _many("--about", "'KEY: TEXT'", "A line under that heading: 'Auditor: …', 'Tool: …', 'Date: …'."),
        _once("--title", "TEXT", "The page's heading."),
        _once("--report", "OUT.html", "Write a page to hand over."),
    ):
        command = option(command)
    return command
