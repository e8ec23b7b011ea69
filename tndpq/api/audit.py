"""`audit`, and its result."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from tndpq.api.audit_file import OPTIONS, AuditFile, read_audit_file
from tndpq.api.commands import Call, Command
from tndpq.api.metrics import METRICS, answer_columns, read_request
from tndpq.api.model_columns import OneModel
from tndpq.api.outputs import Outputs
from tndpq.api.proofs import require_models
from tndpq.api.shown import AuditResult
from tndpq.api.verify import VERIFY
from tndpq.auditing.options import TableOptions
from tndpq.auditing.request import Request
from tndpq.errors import TndpqError
from tndpq.kernel.gate import Verdict
from tndpq.models.asking.query_limit import limited_queries
from tndpq.observational.analysis import Analysis
from tndpq.observational.study.opening import open_study
from tndpq.observational.study.request import MetricsRequest
from tndpq.observational.verdicts.required import NEEDS
from tndpq.report.audit.document import audit_document, next_step
from tndpq.report.document import Block, Detail, Document
from tndpq.report.verify.twins import model_sentences
from tndpq.requirements.auditing import RequirementsAudit
from tndpq.requirements.requirement import IMPACT_RATIO, TWINS
from tndpq.requirements.results import AuditFindings
from tndpq.serialisation import as_json
from tndpq.syntax import printer
from tndpq.table_spec import following
from tndpq.text import name_listing

__all__ = ["RequirementsResult", "audit"]

_OF_METRICS_ALONE = ("tolerance", "ratio", "every_subset", "reference", "risk", "baseline", "require")
_OF_TWINS = ("everywhere", "effort", "points")
_OF_MODELS = ("inputs", "trust", "max_queries")
_OF_OTHER_COMMANDS = ("graph", "baseline", "reference", "risk")
"""They serve `--config`, and ask for nothing that an audit would leave untested."""
_INSTEAD = {
    "tolerance": "give each requirement its own under [require], as in independence = 0.05",
    "ratio": "write it under [require], as in impact_ratio = 0.8",
    "twins_only": "take it out, and put nothing but `twins` under [require]",
}
_NEEDS = {**NEEDS, IMPACT_RATIO: ("target", "favourable"), TWINS: ("model",)}


class RequirementsResult(AuditResult):
    """The findings of `audit`. Its `verdict` is the worst of the `requirements`, each a row of its frame."""

    _result: AuditFindings

    def __init__(self, result: AuditFindings, last: Sequence[Block]) -> None:
        super().__init__(result)
        self._last = last
        self.verdict: Verdict = result.verdict
        self.headline = str(result.headline)
        self.rows: int | float = result.rows
        self.requirements: list[dict[str, Any]] = as_json(list(result.requirements))
        self.drivers: list[dict[str, Any]] = as_json(list(result.drivers))
        self.gaps: list[dict[str, Any]] = as_json(list(result.gaps))

    def __bool__(self) -> bool:
        """Only `fair` is true, so `assert audit(…)` cannot pass by accident."""
        return self.verdict == "fair"

    def _columns(self) -> dict[str, list[Any]]:
        rows = [row | {"protected": ", ".join(row["protected"])} for row in self.requirements]
        sliced = ["slice"] if any("slice" in row for row in rows) else []
        columns = ("name", "protected", *sliced, "verdict", "tolerance", "ratio", "found", "summary")
        return {column: [row.get(column) for row in rows] for column in columns}

    def _document(self, detail: Detail) -> Document:
        return audit_document(self._result, detail, self._last)


_KEYS = {*METRICS.signature.parameters, *_OF_TWINS, *_OF_MODELS} - {*_OF_METRICS_ALONE}
AUDIT = Command.of("audit", (option for key, option in OPTIONS.items() if key in _KEYS))


@AUDIT.lists_keywords
def audit(file: str | os.PathLike[str], *, data: Any = None, **overrides: Any) -> RequirementsResult:
    """Hold a classifier to the requirements in a TOML file, at one α, and say what drives its gap.

    The keywords replace the file's keys of the same names. So `data` may be a frame, `model` a fitted
    estimator or a function of a frame, and `require` a dict. Bad input raises `TndpqError`.
    """
    read = read_audit_file(file).overridden(data=data, **overrides)
    _require_keys(read)
    used = used_keys(read, "audit")
    unused = read.keywords.keys() & {*_OF_OTHER_COMMANDS}
    notes = [read.unused_note("audit", unused)] if unused else []
    call = Call(METRICS, METRICS.among(used))
    request, options = read_request(call)
    criteria = {one.name: one for one in read.requirements if one.name != TWINS}
    request = replace(
        request,
        required=tuple(criteria),
        ratio=criteria[IMPACT_RATIO].ratio if IMPACT_RATIO in criteria else None,
        tolerances={name: one.tolerance for name, one in criteria.items() if one.tolerance is not None},
    )
    level, model = options.level(), call.read(OneModel).model
    outputs = call.read(Outputs, sources=[read.data, model, read.path])

    asking = None if model is None else _twin_request(read, used, request, options)
    # Without a limit, there is no need to count the queries, or to announce them.
    with limited_queries(asking.max_queries) if asking and asking.max_queries is not None else nullcontext():
        audited = _audited(read, request, options, level, asking)
        result = audited.result(outputs.certificate, read.command("audit"), notes)
    of_twins = model_sentences(result.of_twins) if result.of_twins else []
    outputs.write(partial(audit_document, result), lambda path: audited.certificate(path, of_twins))
    return RequirementsResult(result, next_step(result, outputs.report, bool(outputs.bundle)))


def _require_keys(file: AuditFile) -> None:
    """Refuse a file that lacks what its requirements are about."""
    if not file.requirements:
        advice = "add a line [require], and below it one such as impact_ratio = 0.8"
        raise file.error("nothing is required, so nothing could fail", advice)
    if "protected" not in file.keywords:
        raise file.error("there is no `protected`", 'name the columns, as in protected = ["sex", "race"]')
    if not file.keywords.keys() & {"target", "score"}:
        raise file.error("there is no `target`", 'name the decision, as in target = "approved"')
    for one in file.requirements:
        if absent := [key for key in _NEEDS[one.name.removeprefix("banded_")] if key not in file.keywords]:
            raise file.error(
                f"`{one.name}` needs {name_listing(absent)}", "add that above the line [require]"
            )
        if file.data is None and one.name != TWINS:
            raise file.error(f"`{one.name}` needs a table", 'name it, as in data = "applications.csv"')


def used_keys(file: AuditFile, command: str) -> dict[str, Any]:
    """Return the keys that bear on an audit or its remedy. Refuse one that asks for a test never made."""
    names = {one.name for one in file.requirements}
    advice = dict(_INSTEAD)
    if TWINS not in names:
        advice |= dict.fromkeys(_OF_TWINS, "it is about twins: add `twins` under [require], or take it out")
    if names <= {TWINS}:
        advice |= dict.fromkeys(("by", "adjust"), "require something of whole groups too, or take it out")
    if "model" not in file.keywords:
        advice |= dict.fromkeys(_OF_MODELS, "it is about a model: add `model`, or take it out")
    idle = [key for key in file.keywords if key in advice or key not in _KEYS]
    for key in idle:
        if key not in _OF_OTHER_COMMANDS and file.keywords[key] is not False:
            apart = f"take it out, and give {OPTIONS[key].spelling} to `tndpq verify --config`"
            raise file.error(f"`{key}` would change nothing in this {command}", advice.get(key, apart))
    idle += () if file.keywords.keys() & {"report", "bundle"} else ("title", "about")
    return {key: value for key, value in file.keywords.items() if key not in idle}


def _twin_request(
    file: AuditFile, used: Mapping[str, Any], request: MetricsRequest, options: TableOptions
) -> Request:
    """Return how the model is asked about twins. Its target is the name of the model's own answer."""
    tolerance = next((one.tolerance for one in file.requirements if one.name == TWINS), None)
    spec, decision = options.spec(None), request.target.variable
    (answer,), _ = answer_columns(request, spec, used["model"])
    if decision not in following(spec, [answer]):
        message = f"`{decision}` does not read `{answer}`, so it is no decision of the model"
        raise TndpqError("usage", message, f"make it a cutoff, such as {printer.name(answer)} >= 0.5")
    keywords = {key: used.get(key) for key in ("protected", "given", "model", *_OF_MODELS, *_OF_TWINS)}
    asking = Call(VERIFY, {**keywords, "target": printer.name(answer), "twins_only": True}).read(Request)
    return replace(asking, tolerance=tolerance or Fraction(0), labels_decide=answer != request.score)


def _audited(
    file: AuditFile, request: MetricsRequest, options: TableOptions, alpha: Fraction, asking: Request | None
) -> RequirementsAudit:
    """Ask the model, if there is one, and decide the requirements."""
    table, classifier = file.data, None
    if asking:
        require_models()
        from tndpq.requirements.classifier import ask_classifier

        spec, of_twins = options.spec(None), any(one.name == TWINS for one in file.requirements)
        _, scores = answer_columns(request, spec, asking.model)
        classifier = ask_classifier(file.data, spec, asking, of_twins, request, scores)
        table = classifier.decided and classifier.decided.table
        if not request.required and classifier.queried and classifier.queried.answers.kind == "numbers":
            table = None  # A regression has no rates to describe.
    analysis = None if table is None else Analysis(open_study(table, request, options), alpha)
    return RequirementsAudit(file.requirements, analysis, classifier)
