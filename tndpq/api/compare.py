"""`compare`, and its result."""

from dataclasses import replace
from functools import partial
from typing import Any

from tndpq.api.commands import Call, Command
from tndpq.api.config import takes_config
from tndpq.api.model_columns import TwoModels
from tndpq.api.outputs import Outputs
from tndpq.api.shown import AuditResult
from tndpq.auditing.basis import basis
from tndpq.auditing.certificate import certificate_files
from tndpq.auditing.options import TableOptions
from tndpq.observational.compare.analysis import Comparer
from tndpq.observational.compare.request import CompareRequest
from tndpq.observational.compare.results import ClassifierComparison, Shift
from tndpq.report.compare import compare_document
from tndpq.report.document import Detail, Document
from tndpq.serialisation import as_json
from tndpq.tables import open_table
from tndpq.text import group_words

__all__ = ["CompareResult", "compare"]


class CompareResult(AuditResult):
    """The findings of `compare`. Its `verdict` is the worst of theirs. Its frame has a row for each gap."""

    _result: ClassifierComparison

    def __init__(self, result: ClassifierComparison) -> None:
        super().__init__(result)
        self.verdict: Shift = result.verdict
        self.headline = str(result.headline)
        self.findings: list[dict[str, Any]] = as_json(result.findings)

    def _columns(self) -> dict[str, list[Any]]:
        rows = [
            {
                "protected": ", ".join(finding.protected),
                "measure": finding.measure,
                "verdict": finding.verdict,
            }
            | {"stratum": group_words(gap.stratum), "value": gap.value}
            | {"higher": group_words(gap.higher.group), "lower": group_words(gap.lower.group)}
            | {"old_gap": gap.old_gap, "new_gap": gap.new_gap}
            | {"change": gap.change.value, "low": gap.change.low, "high": gap.change.high}
            for finding in self._result.findings
            for gap in finding.gaps
        ]
        return {name: [row[name] for row in rows] for name in rows[0]} if rows else {}

    def __bool__(self) -> bool:
        """Only `not-worse` is true, so `assert compare(…)` cannot pass by accident."""
        return self.verdict == "not-worse"

    def _document(self, detail: Detail) -> Document:
        return compare_document(self._result, detail)


COMPARE = Command("compare", CompareRequest, TwoModels, TableOptions, Outputs, without=["membership"])


@COMPARE.lists_keywords
@takes_config(COMPARE)
def compare(data: Any, **keywords: Any) -> CompareResult:
    """Decide whether a gap between groups is wider under a new classifier than under an old one.

    `target` names the old decisions and then the new, or `model` is a pair of models that give them. The
    keywords are the flags of `tndpq compare`. Bad input raises `TndpqError`.
    """
    call = Call(COMPARE, keywords)
    options, source, remarks = call.read(TableOptions), call.read(TwoModels), list[str]()
    if source.model:
        call.given.setdefault("target", "old,new")
    request = call.read(CompareRequest, options.distinct_columns())
    level, spec = options.level(), options.spec(None)
    outputs = call.read(Outputs, sources=[data, *(source.model or ())])
    if source.model:
        data, remarks = source.decide(
            data, dict(zip(request.target, source.model, strict=True)), spec, request
        )
    comparer = Comparer(open_table(data, replace(spec, scores=request.target)), request, level)

    flags = call.flags(CompareRequest, TwoModels, TableOptions)
    result = comparer.result(basis(comparer.auditor, "compare", flags, outputs.certificate))
    proof = partial(certificate_files, comparer.auditor, remarks=remarks, undecided=comparer.undecided)
    outputs.write(partial(compare_document, result), proof)
    return CompareResult(result)
