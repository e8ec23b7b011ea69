"""The flags of the commands that check a proof, which load none of the audits' declarations."""

from pathlib import Path

import click

trust_option = click.option("--trust", metavar="TYPE,…", help="Further types that a skops file may hold.")
data_option = click.option("--data", type=Path, metavar="PATH", help="Where the table now lies.")
allow_untested_option = click.option(
    "--allow-untested", is_flag=True, help="Pass a `fair` whose assumption the rows could not test."
)
independent_option = click.option(
    "--independent", is_flag=True, help="The rows are independent, though ids repeat or weights are large."
)
