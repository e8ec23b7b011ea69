"""`check` of a bundle. All is worded while it lies unpacked, since the wording may count again."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from tndpq.api.check_json import checked_json
from tndpq.api.proofs import check_lines
from tndpq.bundles.unpacking import unpacked
from tndpq.checker.results import CheckedFile
from tndpq.errors import Diagnostic, Place, TndpqError


def check_bundles(
    paths: Sequence[Path],
    data: Path | None,
    check: Callable[[Path], CheckedFile],
    confirmed: Callable[[CheckedFile], CheckedFile],
) -> tuple[CheckedFile, dict[bool, list[str]], dict[str, Any]]:
    """Return what became of these bundles and proof files together, its lines by verbosity, and its JSON."""
    if data is not None:
        message = "a bundle is checked against its own files, so --data has no part"
        raise TndpqError("usage", message, "leave it out")
    with ExitStack() as stack:
        bundles = {
            path: stack.enter_context(unpacked(path)) for path in paths if path.suffix.lower() == ".zip"
        }
        together = CheckedFile(notes=[note for own in bundles.values() for note in own.notes])
        files = list[tuple[CheckedFile, str]]()
        folders = {str(bundle.folder): str(path) for path, bundle in bundles.items()}
        for path in paths:
            proofs = bundles[path].certificates if path in bundles else [path]
            try:
                results = _each_confirmed([*map(check, proofs)], confirmed)
            except TndpqError as problem:
                raise TndpqError.of(_renamed(problem.diagnostic, folders)) from None
            together = sum(results, together)
            files += zip(results, map(str, proofs), strict=True)
        together = replace(together, notes=_renamed(together.notes, folders))
        named = partial(_renamed, folders=folders)
        lines = {verbose: check_lines(files, together.notes, verbose, named) for verbose in (False, True)}
        return together, lines, _renamed(checked_json(together), folders)


def _each_confirmed(
    results: list[CheckedFile], confirmed: Callable[[CheckedFile], CheckedFile]
) -> list[CheckedFile]:
    """Return a bundle's files, held against any model. That cannot cover those with only counts.

    If the bundle has nothing else, `confirmed` refuses them.
    """
    counts = [any(not own.of_twins for own in one.summaries) for one in results]
    return [
        one if only and not all(counts) else confirmed(one) for one, only in zip(results, counts, strict=True)
    ]


def _renamed(said: Any, folders: dict[str, str]) -> Any:
    """Return it with a bundle's name wherever it has the temporary folder's."""
    match said:
        case dict():
            return {key: _renamed(value, folders) for key, value in said.items()}
        case list() | tuple():
            return type(said)(_renamed(item, folders) for item in said)
        case Diagnostic() | Place():
            return replace(
                said, **{key.name: _renamed(getattr(said, key.name), folders) for key in fields(said)}
            )
        case str():
            for folder, name in folders.items():
                said = said.replace(folder, name) if folder in said else said  # Else it keeps its colour.
    return said
