import sys
from pathlib import Path

import click

from tndpq.cli.options import data_option
from tndpq.cli.output import show, show_notes
from tndpq.file_changes import refuse_overwrite, write_whole
from tndpq.files import decode
from tndpq.prover.auto.spelling import spell_out
from tndpq.report.text.diagnostics import diagnostic


@click.command("prove")
@click.argument("file", type=Path)
@click.option("-o", "--output", type=Path, metavar="OUT", help="Write it here, not to standard output.")
@data_option
def command(file: Path, output: Path | None, data: Path | None) -> int:
    """Print a proof file with explicit steps for each `by auto`.

    All else stays as it is, and so does an `auto` that fails. Exits as `check` does.
    """
    refuse_overwrite(filter(None, [output]), [])
    spelled = spell_out(file, data, output)
    show_notes(spelled.result.notes)
    show((line for error in spelled.result.errors for line in (*diagnostic(error), "")), err=True)
    if spelled.result.invalid:
        return 2
    if output:
        write_whole({output: spelled.content, **spelled.beside}, [*spelled.inputs, *filter(None, [data])])
        show_notes(f"wrote {path}" for path in (output, *spelled.beside))
        show_notes(f"{output} looks for `{name}` in its own folder" for name in spelled.lost_from(output))
    elif sys.stdout.isatty():
        show(decode(spelled.content, str(file)).expandtabs().removesuffix("\n").split("\n"))
    else:
        click.echo(spelled.content, nl=False)
    return spelled.result.exit_code
