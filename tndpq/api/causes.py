"""`causes`, and its result."""

from functools import partial
from typing import Any

from tndpq.api.commands import Call, Command
from tndpq.api.config import takes_config
from tndpq.api.outputs import Outputs
from tndpq.api.shown import AuditResult
from tndpq.auditing.basis import basis
from tndpq.auditing.options import TableOptions
from tndpq.checker.graph_sources import graph_files
from tndpq.observational.causes.analysis import Attribution
from tndpq.observational.causes.results import PARTS, Causes
from tndpq.observational.study.opening import open_study
from tndpq.observational.study.request import CausesRequest
from tndpq.report.causes import causes_document
from tndpq.report.document import Detail, Document
from tndpq.serialisation import as_json

__all__ = ["CausesResult", "causes"]


class CausesResult(AuditResult):
    """Each group's gap from the baseline, in parts. They are estimates under the graph, not theorems.

    Its frame has a row for each group.
    """

    _result: Causes

    def __init__(self, result: Causes) -> None:
        super().__init__(result)
        self.identified: bool = result.identified
        self.headline = str(result.headline)
        self.parts: list[dict[str, Any]] = as_json(result.parts)

    def _columns(self) -> dict[str, list[Any]]:
        columns = {key: [part[key] for part in self.parts] for key in ("protected", "group", "baseline")}
        for name in ("total", *PARTS):
            for column, key in ((name, "value"), (f"{name}_low", "low"), (f"{name}_high", "high")):
                columns[column] = [part[name] and part[name][key] for part in self.parts]
        return columns

    def _document(self, detail: Detail) -> Document:
        return causes_document(self._result, detail)


CAUSES = Command(
    "causes",
    CausesRequest,
    TableOptions,
    Outputs,
    without=["membership", "looks", "certificate", "bundle", "bundle_table"],
)


@CAUSES.lists_keywords
@takes_config(CAUSES)
def causes(data: Any, **keywords: Any) -> CausesResult:
    """Split each group's gap into direct, indirect and spurious parts, under a causal graph.

    The keywords are the flags of `tndpq causes`. Bad input raises `TndpqError`.
    """
    call = Call(CAUSES, keywords)
    options = call.read(TableOptions)
    request, level = call.read(CausesRequest, options.distinct_columns()), options.level()
    outputs = call.read(Outputs, sources=[data, *graph_files(call.given["graph"])])
    attribution = Attribution(open_study(data, request.of_rates(), options), request.graph, level)

    flags = call.flags(CausesRequest, TableOptions)
    result = attribution.result(basis(attribution.auditor, "causes", flags, None))
    outputs.write(partial(causes_document, result))
    return CausesResult(result)
