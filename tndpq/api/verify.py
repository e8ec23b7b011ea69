import os
from dataclasses import asdict, dataclass, field, fields, replace
from fractions import Fraction
from functools import partial
from typing import Any, Unpack

from tndpq import limits
from tndpq.api.keywords import TableKeywords, lists_table_options
from tndpq.api.outputs import Outputs
from tndpq.api.proofs import require_models
from tndpq.api.shown import AuditResult
from tndpq.auditing import results
from tndpq.auditing.adjusted.adjusting import with_codes
from tndpq.auditing.basis import basis
from tndpq.auditing.certificate import certificate_files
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
from tndpq.auditing.pictures import pictures
from tndpq.auditing.request import Request
from tndpq.auditing.results import GroupComparison, Verification
from tndpq.auditing.verify import Audit, audit_table
from tndpq.checker.graph_sources import graph_files, load_graph
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.messages.reservations import waivers
from tndpq.prover.decider import Verdict
from tndpq.report.cover import About
from tndpq.report.html import verify_page
from tndpq.report.models import model_sentences
from tndpq.report.text.verify import verify_lines, verify_snippet
from tndpq.serialisation import IF_SET, as_json
from tndpq.syntax import printer
from tndpq.syntax.statements import Waive
from tndpq.table_spec import TableSpec
from tndpq.tables import open_table
from tndpq.text import printable

__all__ = ["Finding", "GroupsResult", "VerifyResult", "verify"]

_COLUMNS = (
    *("protected", "given", "verdict", "rule", "p_value", "coverage"),
    *("gap", "low", "high", "summary", "assumed"),
)


@dataclass(frozen=True)
class Finding:
    """The verdict on one set of protected variables. docs/api.md describes each field."""

    protected: list[str]
    given: list[str]
    verdict: Verdict
    rule: str | None
    p_value: float | None
    coverage: float
    witness: dict[str, Any] | None
    cells: list[dict[str, Any]]
    effect: dict[str, Any] | None
    gerrymandered: bool
    summary: str
    advice: list[str]
    judgment: str | None
    rests_on: list[str]
    individuals: dict[str, Any] | None = None
    """With a model: the shares whose answer has `changed` and whose label has `flipped`."""
    assumed: bool = False
    assumption: dict[str, Any] | None = None
    rates: dict[str, Any] | None = None
    only_unknown: list[str] = field(default_factory=list)
    binned: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    reservations: list[dict[str, Any]] = field(default_factory=list)
    counterfactual: dict[str, Any] | None = None
    cutoff: dict[str, Any] | None = None
    average: dict[str, Any] | None = None
    ratio: dict[str, Any] | None = None
    search: dict[str, Any] | None = None
    everywhere: dict[str, Any] | None = None
    """With a model: the widest gap between twins that was found, `low`, and the proved bound, `high`."""
    worst: dict[str, Any] | None = None
    where: list[dict[str, Any]] | None = None
    groups: list[dict[str, Any]] | None = None
    adjusted: dict[str, Any] | None = None

    def to_dict(self) -> dict[str, Any]:
        """As in `--json`, which leaves some keys out while they are None."""
        optional = {each.name for each in fields(results.Finding) if each.metadata == IF_SET}
        return {key: value for key, value in asdict(self).items() if value is not None or key not in optional}


class VerifyResult(AuditResult):
    """The findings of `verify`. Its `verdict` is the worst of theirs. Its frame has a row for each.

    With a model, the findings are of twins, and `twins` is their worst. With a table too, the `groups` count.
    """

    _result: Verification

    def __init__(self, result: Verification) -> None:
        self._result = result
        self.verdict: Verdict = result.verdict
        self.assumed: bool = result.assumed
        self.headline: str = result.headline
        self.rows: int | float = result.rows
        self.notes: list[str] = list(result.notes)
        self.findings = [Finding(**as_json(finding)) for finding in result.findings]
        self.slices: list[dict[str, Any]] = as_json(result.slices or [])
        self.twins: Verdict | None = result.twins
        self.groups = GroupsResult(result.groups) if result.groups else None

    def _rows(self) -> list[dict[str, Any]]:
        parts = [(None, finding) for finding in self.findings]
        parts += [(each["slice"], Finding(**found)) for each in self.slices for found in each["findings"]]
        ratios = {(s["slice"], *r["protected"]): r["ratio"] for s in self.slices for r in s["rates"]}
        return [
            (finding.effect or finding.individuals or {})
            | (finding.everywhere or {})
            | finding.to_dict()
            | {"protected": ", ".join(finding.protected), "given": ", ".join(finding.given)}
            | {"slice": name, "slice_ratio": ratios.get((name, *finding.protected))}
            for name, finding in parts
        ]

    def _columns(self) -> dict[str, list[Any]]:
        rows = self._rows()
        columns = [*_COLUMNS, *(("changed", "flipped", "largest") if self._result.model else ())]
        if self.groups is not None:
            rows = [row | {"between": "twins"} for row in rows]
            rows += [row | {"between": "groups"} for row in self.groups._rows()]
            columns.append("between")
        sliced = self.slices or (self.groups is not None and self.groups.slices)
        columns = ["slice", *columns, "slice_ratio"] if sliced else columns
        return {column: [row.get(column) for row in rows] for column in columns}

    def __bool__(self) -> bool:
        """Only `fair` is true, so `assert verify(…)` cannot pass by accident."""
        return self.verdict == "fair"

    def __repr__(self) -> str:
        return "\n".join(map(printable, verify_lines(self._result)))

    def _repr_html_(self) -> str:
        return verify_snippet(self._result)


class GroupsResult(VerifyResult):
    """Whole groups under a model's decisions. It is true if they have `passed`, which `undecided` may.

    The rows then show no gap, and leave `room` for one of this size.
    """

    def __init__(self, groups: GroupComparison) -> None:
        super().__init__(groups.compared)
        self._groups, self.passed, self.room = groups, groups.passed, groups.room
        self.reservations: list[dict[str, Any]] = as_json(list(groups.reservations))

    def to_dict(self) -> dict[str, Any]:
        """What `--json` has under `groups`."""
        return dict(as_json(self._groups))

    def __bool__(self) -> bool:
        return self.passed


@lists_table_options
def verify(
    data: Any = None,
    *,
    target: str,
    protected: Texts,
    given: Texts = None,
    by: str | None = None,
    adjust: Texts = None,
    counterfactual: bool = False,
    graph: Any = None,
    inputs: Texts = None,
    model: Any = None,
    twins_only: bool = False,
    trust: Texts = None,
    allow_untested: bool = False,
    everywhere: bool = False,
    effort: int | str | None = None,
    tolerance: Quantity = None,
    on_average: bool = False,
    ratio: Quantity = None,
    favourable: object = None,
    search: Texts = None,
    codes: Texts = None,
    every_subset: bool = False,
    certificate: str | os.PathLike[str] | None = None,
    report: str | os.PathLike[str] | None = None,
    title: str | None = None,
    about: About = None,
    **table: Unpack[TableKeywords],
) -> VerifyResult:
    """Decide fairness for each non-empty subset of the protected variables.

    `data` is a path, or a pandas, Polars, Arrow or Spark frame. The keywords are the flags of
    `tndpq verify`, and `table` takes those that say how to read the data. `graph` may also be a networkx
    graph, and `model` a fitted estimator or a function of a frame. A model that can be read needs no
    `data`. With both, twins are compared, and unless `twins_only`, whole groups under the model's decisions.
    Bad input raises `TndpqError`.
    """
    options = TableOptions(**table)
    _require_source(data, model, everywhere, effort)
    if twins_only and (model is None or counterfactual):
        message = "--twins-only is about a model's twins, and this run compares none"
        raise TndpqError("usage", message, "leave it out")
    both = not (data is None or model is None or counterfactual or twins_only)
    request = Request(
        target=one_name(target),
        protected=name_list(protected),
        given=name_list(given),
        adjust=name_list(adjust),
        inputs=None if inputs is None else name_list(inputs),
        graph=None if graph is None else load_graph(graph, lets=False),
        tolerance=_tolerance(tolerance, everywhere or data is None),
        everywhere=bool(everywhere),
        effort=_effort(effort),
        alpha=options.level(),
        every_subset=bool(every_subset),
        trust=name_list(trust),
        waived=waivers(allow_untested, twins_only=twins_only),
        twins_and_groups=both,
        counterfactual=bool(counterfactual),
        on_average=bool(on_average),
        ratio=least_ratio(ratio),
        favourable=None if favourable is None else Value(one_name(favourable)),
        search=name_list(search),
        codes=name_list(codes),
        by=None if by is None else one_name(by),
    )
    if request.adjust:
        codes = [name for name in request.codes if not (both and name in request.protected)]
        options = with_codes(options, codes, [*request.adjust, *request.given, request.target])
    outputs = Outputs(certificate, report, data, *graph_files(graph), model, title=title, about=about)

    flags = _flags(request, options, graph, model, tolerance)
    if model is not None and not request.counterfactual:
        return VerifyResult(_verify_model(data, model, options, request, flags, outputs))
    audit, remarks = _audit_rows(data, model, options, request)
    result = audit.result(basis(audit.auditor, "verify", flags, outputs.certificate))
    proof = partial(certificate_files, audit.auditor, remarks=remarks, undecided=audit.open_questions())
    outputs.write(lambda: verify_page(result, pictures(audit), outputs.cover), proof)
    return VerifyResult(result)


def _spec(options: TableOptions, request: Request, target: str | None) -> TableSpec:
    spec = options.spec(target, Waive(tuple(request.waived)))
    return replace(spec, controls=(*request.adjust, *request.search))


def _audit_rows(data: Any, model: Any, options: TableOptions, request: Request) -> tuple[Audit, list[str]]:
    """The audit of recorded decisions, or of a model's for the same rows; and remarks for its certificate."""
    if model is None:
        return audit_table(open_table(data, _spec(options, request, request.target)), request), []
    require_models()
    from tndpq.models.counterfactual import audit_counterfactually

    return audit_counterfactually(data, model, _spec(options, request, None), request)


def _verify_model(
    data: Any,
    model: Any,
    options: TableOptions,
    request: Request,
    flags: list[str] | None,
    outputs: Outputs,
) -> Verification:
    """Twins, and with a table whole groups too."""
    if not request.twins_and_groups:
        _require_no_group_flag(options, request)
    require_models()
    from tndpq.models.verify import audit_model

    audit = audit_model(data, model, options.spec(None), request, alpha_given=options.alpha is not None)
    result = audit.result(flags, outputs.certificate)
    written = outputs.write(
        lambda: verify_page(result, audit.pictures(), outputs.cover),
        lambda path: audit.certificate(path, model_sentences(result)),
    )
    return replace(result, written=written or None)


def _require_no_group_flag(options: TableOptions, request: Request) -> None:
    given = {
        "--adjust": request.adjust,
        "--by": request.by is not None,
        "--codes": request.codes,
        "--every-subset": request.every_subset,
        "--unit": options.unit is not None,
        "--looks": options.looks is not None,
    }
    for flag in (*request.measures, *filter(given.get, given)):
        way = "leave out --twins-only" if "groups" in request.waived else "give a table"
        message = f"{flag} is about whole groups, and this run compares only twins"
        raise TndpqError("usage", message, f"leave it out, or {way}")


def _require_source(data: Any, model: Any, everywhere: bool, effort: object) -> None:
    if data is None and model is None:
        raise TndpqError("usage", "there is no table to audit", "give one, or a model with --model")
    if model is None and (everywhere or effort is not None):
        advice = "add --model; a table shows only its own rows"
        raise TndpqError("usage", "--everywhere and --effort are about the search of a model", advice)


def _effort(given: int | str | None) -> int:
    text = str(limits.EFFORT if given is None else given).replace(",", "").replace("_", "")
    if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) <= limits.SPLITS):
        raise TndpqError("usage", f"--effort takes a whole number from 0 to {limits.SPLITS:,}, not `{given}`")
    return int(text)


def _tolerance(given: Quantity, any_size: bool) -> Fraction:
    """Over all inputs a regression's gap can be bounded too, and that may be of any size."""
    number = Value(str(given)).number if any_size else None
    return Fraction(number) if number and 1 < number < 10**100 else share(given or 0, "tolerance")


def _flags(
    request: Request, options: TableOptions, graph: Any, model: Any, tolerance: Quantity
) -> list[str] | None:
    """The flags that repeat this run. None can name a graph or a model that is not a file."""
    if not all(each is None or isinstance(each, str | os.PathLike) for each in (graph, model)):
        return None
    asked = flag_words(
        target=request.target,
        protected=request.protected,
        given=request.given,
        by=None if request.by is None else printer.name(request.by),
        adjust=request.adjust,
        counterfactual=request.counterfactual,
        inputs=request.inputs,
        graph=graph,
        model=model,
        twins_only="groups" in request.waived,
        trust=",".join(request.trust) or None,
        allow_untested="untested" in request.waived,
        tolerance=tolerance,
        on_average=request.on_average,
        ratio=request.ratio,
        favourable=request.favourable,
        search=request.search,
        codes=request.codes,
        everywhere=request.everywhere,
        effort=None if request.effort == limits.EFFORT else request.effort,
        every_subset=request.every_subset,
    )
    return asked + options.flags()
