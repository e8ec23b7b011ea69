import os
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Unpack

from tndpq.api.group_frame import group_columns
from tndpq.api.keywords import TableKeywords, lists_table_options, require_model_for
from tndpq.api.outputs import Outputs
from tndpq.api.proofs import require_models
from tndpq.api.shown import BlockResult
from tndpq.auditing.adjusted.adjusting import with_codes
from tndpq.auditing.basis import basis
from tndpq.auditing.options import (
    Quantity,
    TableOptions,
    Texts,
    flag_words,
    least_ratio,
    name_list,
    one_name,
    share,
)
from tndpq.errors import TndpqError
from tndpq.observational.analysis import Analysis
from tndpq.observational.certificate import metrics_certificate
from tndpq.observational.measures.selection import FOUR_FIFTHS
from tndpq.observational.results import Metrics
from tndpq.observational.study import request as asked
from tndpq.observational.study.opening import open_study
from tndpq.observational.verdicts.required import criterion_names
from tndpq.report.cover import About
from tndpq.report.html import metrics_page
from tndpq.report.text.blocks import Block
from tndpq.report.text.metrics.summary import metrics_blocks
from tndpq.serialisation import as_json
from tndpq.syntax import printer
from tndpq.table_spec import TableSpec

__all__ = ["MetricsResult", "metrics"]


class MetricsResult(BlockResult):
    """The rates and criteria of `metrics`. With `require`, `verdict` is the worst of those criteria's.

    Its frame has a row for each group.
    """

    _result: Metrics

    def __init__(self, result: Metrics) -> None:
        self._result = result
        self.rows: int | float = result.rows
        self.notes: list[str] = list(result.notes)
        self.verdict: str | None = result.required.verdict if result.required else None

    @cached_property
    def slices(self) -> list[dict[str, Any]]:
        return list(as_json(self._result.slices or []))

    def __bool__(self) -> bool:
        """With `require`, only `holds` is true, so `assert metrics(…)` cannot pass by accident."""
        return self.verdict in (None, "holds")

    def _columns(self) -> dict[str, list[Any]]:
        return group_columns(self._result)

    def _blocks(self) -> Iterable[Block]:
        return metrics_blocks(self._result)


@lists_table_options
def metrics(
    data: Any,
    *,
    target: str | None = None,
    protected: Texts,
    outcome: str | None = None,
    score: str | None = None,
    given: Texts = None,
    by: str | None = None,
    require: Texts = None,
    adjust: Texts = None,
    tolerance: Quantity = None,
    favourable: object = None,
    baseline: Any = None,
    reference: Any = None,
    ratio: Quantity = None,
    codes: Texts = None,
    every_subset: bool = False,
    risk: str | None = None,
    model: Any = None,
    inputs: Texts = None,
    trust: Texts = None,
    certificate: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    title: str | None = None,
    about: About = None,
    **table: Unpack[TableKeywords],
) -> MetricsResult:
    """Rates by group, and the observational criteria, for each non-empty subset of the protected variables.

    `data` is a path, or a pandas, Polars, Arrow or Spark frame. The keywords are the flags of
    `tndpq metrics`, and `table` takes those that say how to read the data. `baseline` and `reference` may
    also be dicts, and `model` a fitted estimator or a function of a frame. Bad input raises `TndpqError`.
    """
    options = TableOptions(**table)
    if controls := name_list(adjust):
        own = [asked.read_role(target, "target").variable] if target is not None else []
        options = with_codes(options, name_list(codes), [*controls, *name_list(given), *own])
    apart = set(options.distinct_columns())
    if target is None and score is None:
        advice = "give --target for its decision, --score for its score, or both"
        raise TndpqError("usage", "the classifier's output is not named", advice)
    role = (
        asked.Role("score", one_name(score)) if target is None else asked.read_role(target, "target", apart)
    )
    required = () if require is None else criterion_names(name_list(require))
    if ratio is None and favourable is not None and "impact_ratio" in required:
        ratio = FOUR_FIFTHS
    request = asked.MetricsRequest(
        target=role,
        protected=name_list(protected),
        outcome=None if outcome is None else asked.read_role(outcome, "outcome", apart),
        score=None if score is None else one_name(score),
        given=name_list(given),
        adjust=name_list(adjust),
        tolerance=share(tolerance or 0, "tolerance"),
        favourable=None if favourable is None else asked.read_value(favourable, role.variable in apart),
        baseline=asked.read_baseline(baseline, apart),
        reference=asked.read_reference(reference, role.variable in apart),
        every_subset=bool(every_subset),
        ratio=least_ratio(ratio),
        codes=name_list(codes),
        by=None if by is None else one_name(by),
        risk=risk,
        required=required,
    )
    level, outputs = options.level(), Outputs(certificate, report, data, model, title=title, about=about)
    require_model_for(model, inputs, trust)
    remarks = list[str]()
    if model is not None:
        require_models()
        from tndpq.models.decisions import with_decisions
        from tndpq.models.preparation.classes import ClassUse

        spec = options.spec(None)
        models, scores = _answer_columns(request, spec, model)
        use = ClassUse(favourable=request.favourable)
        if request.outcome:
            use = ClassUse(request.outcome.variable, request.outcome.event, request.favourable)
        decided = with_decisions(
            data,
            models,
            spec,
            scores=scores,
            inputs=None if inputs is None else name_list(inputs),
            trust=name_list(trust),
            protected=request.protected,
            use=use,
        )
        data, remarks = decided.table, decided.remarks
    analysis = Analysis(open_study(data, request, options), level)

    flags = _flags(request) + options.flags()
    result = analysis.result(basis(analysis.auditor, "metrics", flags, outputs.certificate))
    outputs.write(
        lambda: metrics_page(result, outputs.cover), lambda path: metrics_certificate(analysis, path, remarks)
    )
    return MetricsResult(result)


def _answer_columns(
    request: asked.MetricsRequest, spec: TableSpec, model: Any
) -> tuple[dict[str, Any], dict[str, str]]:
    """The name for a model's decision, and for its score. A target that is a `let` may read the score."""
    decision, score = request.target.variable, request.score
    if decision in (let.name for let in spec.lets):
        if score is None:
            message = f"`{decision}` is a `let`, so nothing names the model's answer"
            raise TndpqError("usage", message, "name its probability with --score, and read that in --let")
        decision = score
    return {decision: model}, {} if score is None else {decision: score}


def _flags(request: asked.MetricsRequest) -> list[str]:
    """The request as flags that ask for it again."""
    reference = [f"{printer.value(value)}: {p}" for value, p in (request.reference or {}).items()]
    return flag_words(
        target=None if request.score_alone else request.target,
        protected=request.protected,
        outcome=request.outcome,
        score=None if request.score is None else printer.name(request.score),
        given=request.given,
        by=None if request.by is None else printer.name(request.by),
        require=",".join(request.required) or None,
        adjust=request.adjust,
        tolerance=request.tolerance or None,
        favourable=request.favourable,
        baseline=request.baseline,
        reference=", ".join(reference) or None,
        every_subset=request.every_subset,
        ratio=request.ratio,
        codes=request.codes,
        risk=request.risk,
    )
