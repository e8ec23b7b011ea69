"""`config`: an audit's file, as the keywords of another command."""

import inspect
import os
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

from tndpq.api.commands import OUTPUTS, Call, Command
from tndpq.api.shown import AuditResult
from tndpq.auditing.flags import name_list
from tndpq.auditing.options import TableOptions
from tndpq.errors import TndpqError
from tndpq.file_changes import refuse_overwrite
from tndpq.files import as_path
from tndpq.text import name_words

if TYPE_CHECKING:
    from tndpq.api.audit_file import AuditFile

R = TypeVar("R", bound=AuditResult)


def takes_config(command: Command) -> Callable[[Callable[..., R]], Callable[..., R]]:
    """Give a command's function the keyword `config`. Its other keywords replace that file's."""

    def decorate(function: Callable[..., R]) -> Callable[..., R]:
        def run(data: Any = None, *, config: str | os.PathLike[str] | None = None, **keywords: Any) -> R:
            notes = list[str]()
            if config is not None:
                data, keywords, notes = _configured(command, config, data, keywords)
            if data is None and command.name != "verify":
                raise TndpqError("usage", "there is no table to audit", "give one, or a file with --config")
            result = function(data, **keywords)
            result._noting(notes)
            return result

        signature = inspect.signature(run).replace(
            return_annotation=inspect.signature(function).return_annotation
        )
        vars(wraps(function)(run))["__signature__"] = signature
        return run

    return decorate


def _configured(
    command: Command, config: str | os.PathLike[str], data: Any, typed: dict[str, Any]
) -> tuple[Any, dict[str, Any], list[str]]:
    """Return the table, the keywords, and a note on the file's keys that play no part."""
    from tndpq.api.audit_file import read_audit_file

    file = read_audit_file(config)
    typed = {key: value for key, value in typed.items() if value is not None}
    paths = (as_path(typed[key], f"`{key}`") for key in ("certificate", "report", "bundle") if key in typed)
    refuse_overwrite(paths, [file.path])
    if "model" in file.keywords and "model" not in command.signature.parameters:
        message = f"`{file.path}` names a model, and `{command.name}` reads only recorded decisions"
        raise TndpqError(
            "usage", message, "give it a table of the model's decisions, and a file without `model`"
        )
    # The audit's own files are never replaced by another command's.
    own = {key: value for key, value in command.among(file.keywords).items() if key not in OUTPUTS}
    keywords = own | (_against(own, typed) if command.name == "compare" else typed)
    keywords = {key: value for key, value in keywords.items() if value is not None}
    _require_same_ratio(file, keywords)
    if command.name == "verify" and {"model", "score"} <= file.keywords.keys() and "target" not in typed:
        _require_own_decision(file, Call(command, keywords))
    idle = ["favourable"] if command.name == "verify" and "ratio" not in keywords else []
    idle += ["inputs", "trust"] if command.name != "verify" and "model" not in keywords else []
    keywords = {key: value for key, value in keywords.items() if key in typed or key not in idle}
    for option in command.options:
        if option.required and option.keyword not in keywords:
            message = f"`{file.path}` has no `{option.keyword}`, which `{command.name}` needs"
            raise TndpqError("usage", message, f"add it there, or give {option.spelling}")
    unused = {*file.keywords, *(["[require]"] if file.requirements else [])} - {*keywords, *OUTPUTS}
    return (
        file.data if data is None else data,
        keywords,
        [file.unused_note(command.name, unused)] * bool(unused),
    )


def _require_same_ratio(file: "AuditFile", keywords: dict[str, Any]) -> None:
    """Refuse a test that would seem to be the file's, and be of another ratio."""
    from tndpq.observational.measures.selection import FOUR_FIFTHS

    required = map(name_words, name_list(keywords.get("require")))
    own = {one.ratio for one in file.requirements} - {None, FOUR_FIFTHS}
    if own and "impact ratio" in required and "ratio" not in keywords:
        message = f"--require impact_ratio would test 0.8, and `{file.path}` requires another ratio"
        raise TndpqError("usage", message, "give --ratio, or test the file's own with `tndpq audit`")


def _require_own_decision(file: "AuditFile", call: Call) -> None:
    """Refuse a target that the file works out from the model's score, since `verify` has no `score`."""
    lets = call.read(TableOptions).spec(None).lets
    if (target := file.keywords.get("target")) in {let.name for let in lets}:
        message = f"in `{file.path}`, `{target}` is a cutoff on the score, and `verify` asks the model itself"
        raise TndpqError("usage", message, "use `tndpq audit` or `tndpq metrics --config`")


def _against(own: dict[str, Any], typed: dict[str, Any]) -> dict[str, Any]:
    """Return the keywords of `compare`, where one more model or column is the new, and the file's the old."""
    if "model" in typed:
        models = list(typed["model"]) if isinstance(typed["model"], list | tuple) else [typed["model"]]
        old = [own["model"]] if len(models) == 1 and "model" in own else []
        return {"target": None, **typed, "model": [*old, *models]}
    if "model" in own and "target" not in typed:
        raise TndpqError(
            "usage", "compare takes two models", "the file's is the old; give the new with --model"
        )
    if len(names := name_list(typed.get("target"))) == 1 and "target" in own:
        if "model" in own:
            raise TndpqError(
                "usage", "the file's target is a model's answer", "give the new model with --model"
            )
        return {**typed, "target": [own["target"], *names]}
    return {**typed, "model": None}
