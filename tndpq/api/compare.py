import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

from tndpq.api.keywords import TableKeywords, lists_table_options, require_model_for
from tndpq.api.outputs import Outputs
from tndpq.api.proofs import require_models
from tndpq.api.shown import BlockResult
from tndpq.auditing.basis import basis
from tndpq.auditing.certificate import certificate_files
from tndpq.auditing.options import Quantity, TableOptions, Texts, flag_words, name_list, share
from tndpq.errors import TndpqError
from tndpq.observational.compare.analysis import Comparer
from tndpq.observational.compare.request import CompareRequest
from tndpq.observational.compare.results import Contrasted, Shift
from tndpq.observational.study.request import read_role, read_value
from tndpq.report.cover import About
from tndpq.report.html import compare_page
from tndpq.report.text.blocks import Block
from tndpq.report.text.compare import compare_blocks
from tndpq.serialisation import as_json
from tndpq.tables import open_table
from tndpq.text import group_words

__all__ = ["CompareResult", "compare"]


class CompareResult(BlockResult):
    """The findings of `compare`. Its `verdict` is the worst of theirs. Its frame has a row for each gap."""

    _result: Contrasted

    def __init__(self, result: Contrasted) -> None:
        self._result = result
        self.verdict: Shift = result.verdict
        self.headline: str = result.headline
        self.findings: list[dict[str, Any]] = as_json(result.findings)
        self.notes: list[str] = list(result.notes)

    def _columns(self) -> dict[str, list[Any]]:
        rows = [
            {"protected": ", ".join(found.protected), "measure": found.measure, "verdict": found.verdict}
            | {"stratum": group_words(gap.stratum), "value": gap.value}
            | {"higher": group_words(gap.higher.group), "lower": group_words(gap.lower.group)}
            | {"old_gap": gap.old_gap, "new_gap": gap.new_gap}
            | {"change": gap.change.value, "low": gap.change.low, "high": gap.change.high}
            for found in self._result.findings
            for gap in found.gaps
        ]
        return {name: [row[name] for row in rows] for name in rows[0]} if rows else {}

    def __bool__(self) -> bool:
        """Only `not-worse` is true, so `assert compare(…)` cannot pass by accident."""
        return self.verdict == "not-worse"

    def _blocks(self) -> Iterable[Block]:
        return compare_blocks(self._result)


@lists_table_options
def compare(
    data: Any,
    *,
    target: Texts = None,
    protected: Texts,
    given: Texts = None,
    outcome: str | None = None,
    tolerance: Quantity = None,
    favourable: object = None,
    codes: Texts = None,
    model: Sequence[Any] | None = None,
    inputs: Texts = None,
    trust: Texts = None,
    certificate: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    title: str | None = None,
    about: About = None,
    **table: Unpack[TableKeywords],
) -> CompareResult:
    """Decide whether a gap between groups is wider under a new classifier than under an old one.

    `target` names the old decisions and then the new, or `model` is a pair of models that give them. The
    keywords are the flags of `tndpq compare`, and `table` takes those that say how to read the data, as in
    `verify`. Bad input raises `TndpqError`.
    """
    options = TableOptions(**table)
    if model is not None and not (isinstance(model, list | tuple) and len(model) == 2):
        raise TndpqError("usage", "compare takes two models", "give --model twice: the old, and then the new")
    require_model_for(model, inputs, trust)
    targets = name_list(target) or (("old", "new") if model else ())
    apart = set(options.distinct_columns())
    request = CompareRequest(
        targets=targets,
        protected=name_list(protected),
        given=name_list(given),
        outcome=None if outcome is None else read_role(outcome, "outcome", apart),
        tolerance=share(tolerance or 0, "tolerance"),
        favourable=None if favourable is None else read_value(favourable, not apart.isdisjoint(targets)),
        codes=name_list(codes),
    )
    level, spec = options.level(), options.spec(None)
    outputs = Outputs(certificate, report, data, *(model or ()), title=title, about=about)
    remarks = list[str]()
    if model:
        require_models()
        from tndpq.models.decisions import with_decisions
        from tndpq.models.preparation.classes import ClassUse

        models, listed = dict(zip(targets, model, strict=True)), name_list(inputs) or None
        use = ClassUse(favourable=request.favourable)
        if request.outcome:
            use = ClassUse(request.outcome.variable, request.outcome.event, request.favourable)
        decided = with_decisions(
            data, models, spec, inputs=listed, trust=name_list(trust), protected=request.protected, use=use
        )
        data, remarks = decided.table, decided.remarks

    comparer = Comparer(open_table(data, replace(spec, scores=tuple(targets))), request, level)

    flags = flag_words(
        target=targets,
        protected=request.protected,
        given=request.given,
        outcome=request.outcome,
        tolerance=tolerance,
        favourable=request.favourable,
        codes=request.codes,
    )
    result = comparer.result(basis(comparer.auditor, "compare", flags + options.flags(), outputs.certificate))
    proof = partial(certificate_files, comparer.auditor, remarks=remarks, undecided=comparer.undecided)
    outputs.write(lambda: compare_page(result, outputs.cover), proof)
    return CompareResult(result)
