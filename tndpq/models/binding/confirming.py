"""`check --model`: whether a checked file is about this model."""

from dataclasses import replace

from tndpq.checker.results import CheckedFile
from tndpq.checker.standing import Standing
from tndpq.errors import Diagnostic, Place, TndpqError
from tndpq.kernel.sources.model import ModelSource
from tndpq.models.answers import Model
from tndpq.models.binding.replay import Disagreement, replayed
from tndpq.models.everywhere.reading import read_model
from tndpq.models.everywhere.recoding import recoded
from tndpq.models.translations import Opaque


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


def _confirmation(standing: Standing, model: Model) -> str:
    said, source = standing.provenance, standing.theory.source
    pinned = said.origin and said.origin.option("sha256")
    other_file = bool(pinned and model.sha256 and pinned.lower() != model.sha256)
    if isinstance(source, ModelSource):
        _require_translation(source, standing, model)
        saved = ", though it is not the file that was audited" if other_file else ""
        return f"{model.name} translates to {source.name}{saved}"
    if not (said.origin and said.table and said.handed):
        message = (
            f"`{standing.file}` does not record how a model was asked, so --model has nothing to confirm"
        )
        raise TndpqError("usage", message, "leave it out, or write a certificate with `tndpq verify --model`")
    if other_file:
        raise Disagreement(f"its SHA-256 is {model.sha256}, and the file names {pinned}")
    return replayed(model, said, said.origin, said.table)


def _require_translation(source: ModelSource, standing: Standing, model: Model) -> None:
    handed = standing.provenance.handed
    headings = tuple(each.input for each in handed)
    if handed and ((model.names or headings) != headings or (model.width or len(handed)) != len(handed)):
        raise Disagreement("it takes other inputs than those that the certificate lists")
    names = [each.input if each.cells else each.variable for each in handed]
    reading = read_model(model, names or model.names or list(source.plain.named))
    if isinstance(reading, Opaque):
        raise Disagreement(f"it cannot be translated, because {reading.reason}")
    try:
        plain = recoded(reading, handed).plain
    except TndpqError as problem:
        raise Disagreement(problem.diagnostic.message) from None
    if source.plain != plain and (handed or source.plain != reading.plain):
        raise Disagreement(f"it does not translate to {source.name}")
