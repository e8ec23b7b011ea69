import os
from collections.abc import Iterable
from typing import Any, Unpack

from tndpq.api.keywords import TableKeywords, lists_table_options
from tndpq.api.outputs import Outputs
from tndpq.api.shown import BlockResult
from tndpq.auditing.basis import basis
from tndpq.auditing.options import TableOptions, Texts, flag_words, name_list
from tndpq.checker.graph_sources import graph_files, load_graph
from tndpq.observational.causes.analysis import Attribution
from tndpq.observational.causes.results import PARTS, Causes
from tndpq.observational.study import request as asked
from tndpq.observational.study.opening import open_study
from tndpq.report.cover import About
from tndpq.report.html import causes_page
from tndpq.report.text.blocks import Block
from tndpq.report.text.causes import causes_blocks
from tndpq.serialisation import as_json

__all__ = ["CausesResult", "causes"]


class CausesResult(BlockResult):
    """Each group's gap from the baseline, in parts. They are estimates under the graph, not theorems.

    Its frame has a row for each group.
    """

    _result: Causes

    def __init__(self, result: Causes) -> None:
        self._result = result
        self.identified: bool = result.identified
        self.headline: str = result.headline
        self.parts: list[dict[str, Any]] = as_json(result.parts)
        self.notes: list[str] = list(result.notes)

    def _columns(self) -> dict[str, list[Any]]:
        columns = {key: [each[key] for each in self.parts] for key in ("protected", "group", "baseline")}
        for name in ("total", *PARTS):
            for column, key in ((name, "value"), (f"{name}_low", "low"), (f"{name}_high", "high")):
                columns[column] = [each[name] and each[name][key] for each in self.parts]
        return columns

    def _blocks(self) -> Iterable[Block]:
        return causes_blocks(self._result)


@lists_table_options
def causes(
    data: Any,
    *,
    target: str,
    protected: Texts,
    graph: Any,
    baseline: Any = None,
    favourable: object = None,
    report: str | os.PathLike[str] | None = None,
    title: str | None = None,
    about: About = None,
    **table: Unpack[TableKeywords],
) -> CausesResult:
    """Split each group's gap into direct, indirect and spurious parts, under a causal graph.

    The keywords are the flags of `tndpq causes`, and `table` takes those that say how to read the data,
    as in `verify`. Bad input raises `TndpqError`.
    """
    options = TableOptions(**table)
    apart = set(options.distinct_columns())
    role = asked.read_role(target, "target", apart)
    request = asked.MetricsRequest(
        target=role,
        protected=name_list(protected),
        favourable=None if favourable is None else asked.read_value(favourable, role.variable in apart),
        baseline=asked.read_baseline(baseline, apart),
    )
    level, outputs = (
        options.level(),
        Outputs(None, report, data, *graph_files(graph), title=title, about=about),
    )
    loaded = load_graph(graph, lets=False)

    attribution = Attribution(open_study(data, request, options), loaded, level)

    asked_for = flag_words(
        target=role,
        protected=request.protected,
        graph=graph,
        baseline=request.baseline,
        favourable=request.favourable,
    )
    flags = asked_for + options.flags() if isinstance(graph, str | os.PathLike) else None
    result = attribution.result(basis(attribution.auditor, "causes", flags, None))
    outputs.write(lambda: causes_page(result, outputs.cover))
    return CausesResult(result)
