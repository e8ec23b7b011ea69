"""`check --model`: whether a checked file is about this model."""

import json
from dataclasses import replace
from pathlib import Path

from tndpq.checker.file_summary import FileSummary
from tndpq.checker.results import CheckedFile
from tndpq.errors import Diagnostic, Place, TndpqError
from tndpq.files import only_line_ends
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.values import Value
from tndpq.models.everywhere.recoding import recoded
from tndpq.models.loading.model import Model
from tndpq.models.preparation.cells import spelling
from tndpq.models.preparation.inputs import identifier
from tndpq.models.provenance.input_encoding import cells_for
from tndpq.models.provenance.replay import Disagreement, replayed, require_inputs
from tndpq.models.translations import Opaque, Translation, translate


def confirmed(checked: CheckedFile, model: Model) -> CheckedFile:
    """A model that does not bear the file out is an error in the result, as a rejected step is."""
    if checked.invalid:
        return checked
    (standing,) = checked.standings
    try:
        said = replace(standing.provenance, confirmed=_confirmation(standing, model))
    except Disagreement as problem:
        message = f"this file is not about {model.name}: {problem}"
        advice = "give the model that was audited, or run the audit again on this one"
        error = Diagnostic("model", message, advice, place=Place(standing.file, 1))
        return replace(checked, errors=[*checked.errors, error])
    return replace(checked, standings=[replace(standing, provenance=said)])


def _confirmation(standing: FileSummary, model: Model) -> str:
    said, source = standing.provenance, standing.theory.source
    pinned = said.origin and said.origin.option("sha256")
    other_file = bool(pinned and model.sha256 and pinned.lower() != model.sha256)
    model = _with_recorded_classes(model, said.origin.option("classes") if said.origin else None)
    if standing.fair:
        _require_groups_handed(standing, model)
    if isinstance(source, ModelSource):
        answers = _require_translation(source, standing, model).gives_answers
        scores = "" if answers else ", which gives only the scores behind its answers"
        saved = ", though it is not the file that was audited" if other_file else ""
        return f"{model.name} translates to {source.name}{scores}{saved}"
    if not (said.origin and said.table and said.handed):
        message = (
            f"`{standing.file}` does not record how a model was asked, so --model has nothing to confirm"
        )
        raise TndpqError("usage", message, "leave it out, or write a certificate with `tndpq verify --model`")
    if pinned and other_file:
        why = (
            ", but only because its line ends were changed"
            if only_line_ends(Path(model.name), pinned)
            else ""
        )
        raise Disagreement(f"its SHA-256 is {model.sha256}, and the file names {pinned}{why}")
    return replayed(model, said, said.origin, said.table)


def _with_recorded_classes(model: Model, recorded: str | None) -> Model:
    """`recorded` is a list in JSON, of the names that the audit was given for numbered classes."""
    try:
        return model.with_class_names([Value(name) for name in json.loads(recorded or "[]")])
    except (TndpqError, ValueError, TypeError, AttributeError, RecursionError):
        raise Disagreement("the certificate does not give one name to each of its classes") from None


def _require_translation(source: ModelSource, standing: FileSummary, model: Model) -> Translation:
    handed = standing.provenance.handed
    if handed:
        require_inputs(model, handed)
    names = [each.input if each.cells else each.variable for each in handed]
    reading = translate(model, names or model.names or list(source.plain.named))
    if isinstance(reading, Opaque):
        raise Disagreement(f"it cannot be translated, because {reading.reason}")
    try:
        plain = recoded(reading, handed).plain
    except TndpqError as problem:
        raise Disagreement(problem.diagnostic.message) from None
    if source.plain != plain and (handed or source.plain != reading.plain):
        raise Disagreement(f"it does not translate to {source.name}")
    return reading


def _require_groups_handed(standing: FileSummary, model: Model) -> None:
    """Any model is fair if its `handed` lines keep from it which group a twin is in."""
    theory, handed = standing.theory, standing.provenance.handed
    for name in sorted(theory.protected):
        for each in handed:
            if identifier(each.input) == identifier(name) != identifier(each.variable):
                raise Disagreement(f"its input `{each.input}` is handed `{each.variable}`, and not `{name}`")
        lines = [each for each in handed if each.variable == name and each.kind != "given"]
        counted = standing.provenance.table and lines and not theory.source.lacks(name)
        listed = (value for each in lines for value, _ in each.cells)
        values = list(theory.source.values(name) if counted else dict.fromkeys(listed))
        if len(values) < 2:
            continue
        try:
            columns = [cells_for(each, values) for each in lines]
        except TndpqError:
            continue  # Translating or replaying says what is wrong with the line.
        if len({repr(cells) for cells in zip(*columns, strict=True)}) < 2:
            raise Disagreement(f"it is handed the same for every value of `{name}`")
        for each, cells in zip(lines, columns, strict=True):
            if identifier(each.input) != identifier(name):
                continue
            if len(set(map(repr, cells))) < len(cells):
                raise Disagreement(f"its input `{each.input}` is handed the same for two values of `{name}`")
            known = {spelling(one).strip() for one in model.categories}
            for cell in cells:
                if isinstance(cell, str) and cell not in model.categories and cell.strip() in known:
                    raise Disagreement(
                        f"its input `{each.input}` is handed {cell!r}, which it spells otherwise"
                    )
