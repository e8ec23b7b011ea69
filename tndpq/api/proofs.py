"""The checker, with a prover and a model's confirmation at hand. Each loads on use."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from tndpq.checker import files
from tndpq.checker.results import CheckedFile
from tndpq.checker.session import Assistant, Session
from tndpq.errors import TndpqError, missing_extra
from tndpq.report.text.check import Files, Named, whole_lines
from tndpq.report.text.terminal import HEIGHT


def summon(session: Session) -> Assistant:
    from tndpq.prover.auto.replay import Auto

    return Auto(session)


check_file = partial(files.check_file, summon=summon)
check_text = partial(files.check_text, summon=summon)


def check_lines(
    checked: Files, notes: Sequence[str], verbose: bool, named: Named = lambda line: line
) -> list[str]:
    """Return what `check` prints of results and their files. Unless `verbose`, it has the `notes`."""
    (result, file), *others = checked
    if (
        not (verbose or others or result.errors)
        and len(lines := whole_lines(result, file, notes, named)) <= HEIGHT
    ):
        return lines
    from tndpq.report.text.long_check import fitted_lines, verbose_lines

    return [*map(named, verbose_lines(checked))] if verbose else fitted_lines(checked, notes, named)


def confirmer(model: Any, trust: Sequence[str] = ()) -> Callable[[CheckedFile], CheckedFile]:
    """Return what holds checked files against this model, if any. Only then is a library loaded."""
    if model is None:
        if trust:
            raise TndpqError("usage", "--trust is about a model's file", "add --model, or leave it out")
        return lambda checked: checked
    require_models()
    from tndpq.models.loading.load import load_model
    from tndpq.models.provenance.confirming import confirmed

    return partial(confirmed, model=load_model(model, trust))


def require_models() -> None:
    try:
        import pandas  # noqa: F401
    except ImportError:
        raise missing_extra("models", "querying a model") from None
