from pathlib import Path

import click

from tndpq.api.proofs import check_file, check_lines, confirmer
from tndpq.checker.results import CheckedFile
from tndpq.cli.options import allow_untested_option, data_option, independent_option, trust_option
from tndpq.cli.output import json_option, show, show_notes, verbose_option
from tndpq.kernel.reservations import Waiver


@click.command("check")
@click.argument("files", nargs=-1, required=True, type=Path)
@data_option
@click.option(
    "--expect",
    type=click.Choice(["fair"]),
    help="Pass only if each file proves a `fair` and no `unfair`, and leaves nothing open.",
)
@allow_untested_option
@independent_option
@click.option("--model", metavar="FILE", help="Confirm that each certificate is about this model.")
@trust_option
@verbose_option
@json_option
def command(
    files: tuple[Path, ...],
    data: Path | None,
    expect: str | None,
    allow_untested: bool,
    independent: bool,
    model: str | None,
    trust: str | None,
    verbose: bool,
    as_json: bool,
) -> int:
    """Check proof files and bundles, reporting every bad step.

    Exits 0 if every step is accepted, 1 if one is rejected, 2 on bad input, 3 if a hole remains.

    With --expect fair: 0 if it is met, 1 if a file proves `unfair` or has a bad step, and else 3.
    """
    confirmed = confirmer(model, trust.split(",") if trust else ())
    waived = frozenset[Waiver]()
    if allow_untested or independent:
        from tndpq.messages.reservations import waivers

        waived = waivers(allow_untested, independent)

    def check(file: Path) -> CheckedFile:
        return check_file(file, data).expecting(bool(expect), waived)

    if any(path.suffix.lower() == ".zip" for path in files):
        from tndpq.cli.check_bundles import show_bundles

        return show_bundles(files, data, check, confirmed, as_json, verbose)
    checked = [(confirmed(check(path)), str(path)) for path in files]
    together = sum((result for result, _ in checked), CheckedFile())
    show_notes(together.notes if as_json or verbose else ())
    if as_json:
        from tndpq.api.check_json import checked_json
        from tndpq.cli.answers import show_json

        show_json(checked_json(together))
    else:
        show(check_lines(checked, together.notes, verbose))
    return together.exit_code
