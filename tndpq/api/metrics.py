"""`metrics`, and its result."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from tndpq.api.commands import Call, Command
from tndpq.api.config import takes_config
from tndpq.api.group_frame import group_columns
from tndpq.api.model_columns import OneModel
from tndpq.api.outputs import Outputs
from tndpq.api.shown import AuditResult
from tndpq.auditing.basis import basis
from tndpq.auditing.options import TableOptions
from tndpq.errors import TndpqError
from tndpq.observational.analysis import Analysis
from tndpq.observational.certificate import metrics_certificate
from tndpq.observational.measures.selection import FOUR_FIFTHS
from tndpq.observational.results import Metrics
from tndpq.observational.study.opening import open_study
from tndpq.observational.study.request import MetricsRequest
from tndpq.report.document import Detail, Document
from tndpq.report.metrics.document import metrics_document
from tndpq.serialisation import as_json
from tndpq.table_spec import TableSpec

__all__ = ["MetricsResult", "metrics"]


class MetricsResult(AuditResult):
    """The rates and criteria of `metrics`. With `require`, `verdict` is the worst of those criteria's.

    Its frame has a row for each group.
    """

    _result: Metrics

    def __init__(self, result: Metrics) -> None:
        super().__init__(result)
        self.rows: int | float = result.rows
        self.verdict: str | None = result.required.verdict if result.required else None

    @cached_property
    def slices(self) -> list[dict[str, Any]]:
        return list(as_json(self._result.slices or []))

    def __bool__(self) -> bool:
        """With `require`, only `holds` is true, so `assert metrics(…)` cannot pass by accident."""
        return self.verdict in (None, "holds")

    def _columns(self) -> dict[str, list[Any]]:
        return group_columns(self._result)

    def _document(self, detail: Detail) -> Document:
        return metrics_document(self._result, detail)


METRICS = Command("metrics", MetricsRequest, OneModel, TableOptions, Outputs)


@METRICS.lists_keywords
@takes_config(METRICS)
def metrics(data: Any, **keywords: Any) -> MetricsResult:
    """Rates by group, and the observational criteria, for each non-empty subset of the protected variables.

    `data` is a path, or a pandas, Polars, Arrow or Spark frame. The keywords are the flags of
    `tndpq metrics`. `baseline` and `reference` may also be dicts, and `model` a fitted estimator or a
    function of a frame. Bad input raises `TndpqError`.
    """
    call = Call(METRICS, keywords)
    request, options = read_request(call)
    if request.ratio is None and request.favourable is not None and "impact_ratio" in request.required:
        request = replace(request, ratio=FOUR_FIFTHS)
    level, source, remarks = options.level(), call.read(OneModel), list[str]()
    outputs = call.read(Outputs, sources=[data, source.model])
    if source.model is not None:
        spec = options.spec(None)
        models, scores = answer_columns(request, spec, source.model)
        data, remarks = source.decide(data, models, spec, request, scores)
    analysis = Analysis(open_study(data, request, options), level)

    flags = call.flags(MetricsRequest, OneModel, TableOptions)
    result = analysis.result(basis(analysis.auditor, "metrics", flags, outputs.certificate))
    outputs.write(
        partial(metrics_document, result), lambda path: metrics_certificate(analysis, path, remarks)
    )
    return MetricsResult(result)


def read_request(call: Call) -> tuple[MetricsRequest, TableOptions]:
    options = call.read(TableOptions)
    request = call.read(MetricsRequest, options.distinct_columns())
    if request.adjust and request.codes:
        target = [] if request.score_alone else [request.target.variable]
        options = options.with_codes(request.codes, [*request.adjust, *request.given, *target])
        request = call.read(MetricsRequest, options.distinct_columns())  # Their values are now spellings.
    return request, options


def answer_columns(
    request: MetricsRequest, spec: TableSpec, model: Any
) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the columns for a model's decision and its score. A `let` that is the target may read that."""
    decision, score = request.target.variable, request.score
    if decision in (let.name for let in spec.lets):
        if score is None:
            message = f"`{decision}` is a `let`, so nothing names the model's answer"
            raise TndpqError("usage", message, "name its probability with --score, and read that in --let")
        decision = score
    return {decision: model}, {} if score is None else {decision: score}
