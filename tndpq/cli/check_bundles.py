"""`tndpq check` of bundles, which loads only if one is given."""

from collections.abc import Callable, Sequence
from pathlib import Path

from tndpq.api.check_bundle import check_bundles
from tndpq.checker.results import CheckedFile
from tndpq.cli.answers import show_json
from tndpq.cli.output import show, show_notes


def show_bundles(
    paths: Sequence[Path],
    data: Path | None,
    check: Callable[[Path], CheckedFile],
    confirmed: Callable[[CheckedFile], CheckedFile],
    as_json: bool,
    verbose: bool,
) -> int:
    """Print what became of these bundles and proof files, and return the exit code."""
    together, lines, keys = check_bundles(paths, data, check, confirmed)
    show_notes(together.notes if as_json or verbose else ())
    if as_json:
        show_json(keys)
    else:
        show(lines[verbose])
    return together.exit_code
