"""`remedy`, and its result."""

import os
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

from tndpq.api.audit import used_keys
from tndpq.api.audit_file import OPTIONS, AuditFile, read_audit_file
from tndpq.api.commands import OUTPUTS, Call, Command
from tndpq.api.metrics import METRICS, read_request
from tndpq.api.model_columns import OneModel
from tndpq.api.outputs import Outputs, paths_among
from tndpq.api.proofs import require_models
from tndpq.api.shown import AuditResult
from tndpq.auditing.flags import Argument
from tndpq.auditing.individuals import holding
from tndpq.errors import TndpqError
from tndpq.file_changes import refuse_overwrite
from tndpq.models.asking.query_limit import limited_queries
from tndpq.repairs.request import RemedyRequest
from tndpq.repairs.results import Remedy
from tndpq.report.document import Detail, Document
from tndpq.report.remedy.document import remedy_document
from tndpq.serialisation import as_json

if TYPE_CHECKING:
    from tndpq.repairs.analysis import Subject

__all__ = ["RemedyResult", "remedy"]

REMEDY = Command("remedy", RemedyRequest, Outputs)
_OF_AUDIT_ALONE = ("allow_untested", "codes", "effort", "points")
"""An audit reads them, so its file may have them."""


class RemedyResult(AuditResult):
    """What `remedy` found. Its frame is the frontier, with a row for each classifier of the path.

    If the `verdict` is `fair`, `model` is the repaired model as its own library's object, or else the
    `cutoffs` are the repair.
    """

    _result: Remedy

    def __init__(self, result: Remedy, model: Any, audit_command: str | None) -> None:
        super().__init__(result)
        self.verdict: str = result.verdict
        self.headline = str(result.headline)
        self.model: Any = model
        self.cutoffs: list[dict[str, Any]] = as_json(list(result.cutoffs))
        self.requirements: list[dict[str, Any]] = as_json(list(result.requirements))
        self._audit_command = audit_command

    def __bool__(self) -> bool:
        """Only `fair` is true, so `assert remedy(…)` cannot pass by accident."""
        return self.verdict == "fair"

    def _columns(self) -> dict[str, list[Any]]:
        points = as_json(list(self._result.frontier))
        return {name: [point[name] for point in points] for name in points[0]}

    def _document(self, detail: Detail) -> Document:
        return remedy_document(self._result, self._audit_command, detail)


@REMEDY.lists_keywords
def remedy(file: str | os.PathLike[str], **keywords: Any) -> RemedyResult:
    """Find the least changed classifier for which the requirements in an audit's file are proved.

    The keywords are the flags of `tndpq remedy`, and any key of the file, which they replace. So `data` and
    `fit` may be frames, `model` a fitted estimator, and `require` a dict. Bad input raises `TndpqError`.
    """
    own = {key: keywords.pop(key) for key in REMEDY.signature.parameters if key in keywords}
    original = read_audit_file(file)
    read, call = original.overridden(**keywords), Call(REMEDY, own)
    asked, subject = call.read(RemedyRequest), subject_of(read)
    sources = [subject.data, subject.model, asked.fit, read.path, read.keywords.get("graph")]
    outputs = call.read(Outputs, sources=sources)
    if outputs.bundle_table:
        raise TndpqError(
            "usage", "a remedy's proof is of counts, not of the table", "leave out --bundle-table"
        )
    written = filter(None, [asked.out, *outputs.paths])
    refuse_overwrite(written, paths_among([*sources, original.keywords.get("model")]))

    from tndpq.repairs.analysis import Repairer

    with limited_queries(subject.max_queries) if subject.max_queries is not None else nullcontext():
        repairer = Repairer(subject, asked)
    result = repairer.result(outputs.certificate, read.command("remedy", call.flags(RemedyRequest)))
    repair, audit_command = repairer.repair, None
    model = repair.model.fitted if repair and repair.model else None
    if model is not None and asked.out and not (result.added_inputs and subject.inputs):
        audit_command = read.overridden(model=asked.out).command("audit")
    files = {asked.out: holding(repair.content, "")} if asked.out and repair and repair.content else {}
    outputs.write(partial(remedy_document, result, audit_command), repairer.certificate, files)
    return RemedyResult(result, model, audit_command)


def subject_of(file: AuditFile) -> "Subject":
    """Return what the file says of the table and the classifier."""
    require_models()
    from tndpq.repairs.analysis import Subject

    for key in ("data", "target", "protected"):
        if {**file.keywords, "data": file.data}.get(key) is None:
            raise file.error(f"there is no `{key}`", "a remedy needs it; add that key")
    for key in file.keywords.keys() & {"adjust", "probability", "membership"}:
        raise file.error(f"no remedy can be proved with `{key}`", "take that key out")
    # A remedy must not write over an audit's files.
    unread = {*OUTPUTS, *_OF_AUDIT_ALONE}
    used = {key: value for key, value in used_keys(file, "remedy").items() if key not in unread}
    unused = {key for key, value in file.keywords.items() if value is not False} - {*used, *OUTPUTS}
    call = Call(METRICS, METRICS.among(used))
    source = call.read(OneModel)
    asking: dict[str, Any] = {
        key: OPTIONS[key].flag.form.read(Argument(used[key], key, frozenset(), None))
        for key in used.keys() & {"everywhere", "max_queries"}
    }
    return Subject(
        file.data,
        *read_request(call),
        file.requirements,
        source.model,
        source.inputs,
        source.trust,
        notes=[file.unused_note("remedy", unused)] if unused else [],
        **asking,
    )
