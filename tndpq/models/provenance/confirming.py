"""`check --model`: whether a checked file is about this model.

A plain model is translated again, and recorded answers are asked for again. Only the one way is loaded.
"""

import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from tndpq.checker.file_summary import FileSummary
from tndpq.checker.results import CheckedFile
from tndpq.errors import Diagnostic, Place, TndpqError
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.values import Value
from tndpq.line_ends import only_line_ends
from tndpq.models.loading.model import Model
from tndpq.models.preparation.cells import identifier, spelling
from tndpq.models.provenance.input_encoding import Disagreement, cells_for, require_inputs


def confirmed(checked: CheckedFile, model: Model) -> CheckedFile:
    """Return the file as confirmed, or else with an error, as if a step had been rejected."""
    if checked.invalid:
        return checked
    (summary,) = checked.summaries
    try:
        provenance = replace(summary.provenance, confirmed=_confirmation(summary, model))
    except Disagreement as problem:
        message = f"this file is not about {model.name}: {problem}"
        advice = "give the model that was audited, or run the audit again on this one"
        error = Diagnostic("model", message, advice, place=Place(summary.file, 1))
        checked = replace(checked, errors=[*checked.errors, error])
        provenance = replace(summary.provenance, refused=True)
    return replace(checked, summaries=[replace(summary, provenance=provenance)])


def _confirmation(summary: FileSummary, model: Model) -> str:
    provenance, source = summary.provenance, summary.theory.source
    pinned = provenance.origin and provenance.origin.option("sha256")
    other_file = bool(pinned and model.sha256 and pinned.lower() != model.sha256)
    model = _with_recorded_classes(model, provenance.origin.option("classes") if provenance.origin else None)
    if points := provenance.origin and provenance.origin.option("points"):
        listed = source.plain.listed.values() if isinstance(source, ModelSource) else ()
        model = _in_points(model, points, set[str]().union(*listed))
    if summary.fair:
        _require_groups_handed(summary, model)
    if isinstance(source, ModelSource):
        answers = _require_translation(source, summary, model)
        scores = "" if answers else ", which gives only the scores behind its answers"
        scores += f", where {points} points double the odds" if points else ""
        saved = ", though it is not the file that was audited" if other_file else ""
        return f"{model.name} translates to {source.name}{scores}{saved}"
    if not (provenance.origin and provenance.table and provenance.handed):
        message = f"`{summary.file}` does not record how a model was asked, so --model has nothing to confirm"
        raise TndpqError("usage", message, "leave it out, or write a certificate with `tndpq verify --model`")
    if pinned and other_file:
        why = (
            ", but only because its line ends were changed"
            if only_line_ends(Path(model.name), pinned)
            else ""
        )
        raise Disagreement(f"its SHA-256 is {model.sha256}, and the file names {pinned}{why}")
    from tndpq.models.provenance.replay import replayed

    return replayed(model, provenance, provenance.origin, provenance.table)


def _with_recorded_classes(model: Model, recorded: str | None) -> Model:
    """`recorded` is a list in JSON, of the names that the audit was given for numbered classes."""
    try:
        return model.with_class_names([Value(name) for name in json.loads(recorded or "[]")])
    except (TndpqError, ValueError, TypeError, AttributeError, RecursionError):
        raise Disagreement("the certificate does not give one name to each of its classes") from None


def _in_points(model: Model, recorded: str, texts: set[str]) -> Model:
    from tndpq.models.points import in_points

    if not (doubling := Value(recorded).number) or not 1e-3 <= doubling <= 1e6:
        raise Disagreement("the certificate does not say how many points double the odds")
    try:
        return in_points(model, Fraction(doubling), texts)
    except TndpqError as problem:
        raise Disagreement(problem.diagnostic.message) from None


def _require_translation(source: ModelSource, summary: FileSummary, model: Model) -> bool:
    """Raise unless it translates to the source's plain model. Return whether that gives its very answers."""
    from tndpq.models.everywhere.recoding import input_names, recoded
    from tndpq.models.translations import Untranslatable, translate

    if handed := summary.provenance.handed:
        require_inputs(model, handed)
    texts = {text for line in handed for _, text in line.cells}.union(*source.plain.listed.values())
    try:
        translation = translate(model, input_names(handed) or model.names or list(source.plain.named), texts)
        further = set(source.plain.named).difference(translation.names)
        selectors = [name for name in further if name.rstrip("_") == translation.selector]
        translation = replace(translation, selector=max(selectors, default=translation.selector))
        plain = recoded(translation, handed).plain
    except Untranslatable as problem:
        raise Disagreement(f"it cannot be translated, because {problem.reason}") from None
    except TndpqError as problem:
        raise Disagreement(problem.diagnostic.message) from None
    if source.plain != plain and (handed or source.plain != translation.plain):
        raise Disagreement(f"it does not translate to {source.name}")
    if len(translation.plains) > 1:
        axis = source.space.axes[source.space.place[translation.selector]]
        if axis.domain != axis.accepted or axis.name in summary.theory.protected:
            raise Disagreement(f"it narrows or protects `{axis.name}`, which only picks one class's score")
    return translation.gives_answers


def _require_groups_handed(summary: FileSummary, model: Model) -> None:
    """Any model is fair if its `handed` lines keep from it which group a twin is in."""
    theory, handed = summary.theory, summary.provenance.handed
    for name in sorted(theory.protected):
        for line in handed:
            if identifier(line.input) == identifier(name) != identifier(line.variable):
                raise Disagreement(f"its input `{line.input}` is handed `{line.variable}`, and not `{name}`")
        lines = [line for line in handed if line.variable == name and line.kind != "given"]
        counted = summary.provenance.table and lines and not theory.source.lacks(name)
        listed = (value for line in lines for value, _ in line.cells)
        values = list(theory.source.values(name) if counted else dict.fromkeys(listed))
        if len(values) < 2:
            continue
        try:
            columns = [cells_for(line, values) for line in lines]
        except TndpqError:
            continue  # Translating or replaying says what is wrong with the line.
        if len({repr(cells) for cells in zip(*columns, strict=True)}) < 2:
            raise Disagreement(f"it is handed the same for every value of `{name}`")
        for line, cells in zip(lines, columns, strict=True):
            if identifier(line.input) != identifier(name):
                continue
            if len(set(map(repr, cells))) < len(cells):
                raise Disagreement(f"its input `{line.input}` is handed the same for two values of `{name}`")
            known = {spelling(one).strip() for one in model.categories}
            for cell in cells:
                if isinstance(cell, str) and cell not in model.categories and cell.strip() in known:
                    raise Disagreement(
                        f"its input `{line.input}` is handed {cell!r}, which it spells otherwise"
                    )
