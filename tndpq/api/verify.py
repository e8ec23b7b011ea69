"""`verify`, and its result."""

from copy import deepcopy
from dataclasses import fields, replace
from functools import partial
from types import SimpleNamespace
from typing import Any

from tndpq.api.commands import Call, Command
from tndpq.api.config import takes_config
from tndpq.api.outputs import Outputs
from tndpq.api.proofs import require_models
from tndpq.api.shown import AuditResult
from tndpq.auditing import results
from tndpq.auditing.basis import basis
from tndpq.auditing.certificate import certificate_files
from tndpq.auditing.flags import share
from tndpq.auditing.options import TableOptions
from tndpq.auditing.pictures import pictures
from tndpq.auditing.request import OF_GROUPS, Request
from tndpq.auditing.results import GroupComparison, Verification
from tndpq.auditing.verify import Audit, audit_table
from tndpq.checker.graph_sources import graph_files
from tndpq.errors import TndpqError
from tndpq.json_fields import IF_SET
from tndpq.kernel.gate import Verdict
from tndpq.models.asking.query_limit import limited_queries
from tndpq.report.document import Detail, Document
from tndpq.report.verify.document import verify_document
from tndpq.report.verify.twins import model_sentences
from tndpq.serialisation import as_json
from tndpq.syntax.statements import Waive
from tndpq.tables import open_table

__all__ = ["Finding", "GroupsResult", "VerifyResult", "verify"]

_COLUMNS = (
    *("protected", "given", "verdict", "rule", "p_value", "coverage"),
    *("gap", "low", "high", "summary", "assumed"),
)
_OPTIONAL = [field.name for field in fields(results.Finding) if field.metadata == IF_SET]


class Finding(SimpleNamespace):
    """The verdict on one set of protected variables. Its attributes are the JSON keys in docs/api.md.

    A key that `--json` leaves out is None here.
    """

    def __init__(self, **keys: Any) -> None:
        super().__init__(**keys, **{key: None for key in _OPTIONAL if key not in keys})

    def to_dict(self) -> dict[str, Any]:
        """Return it as `--json` gives it."""
        return {
            key: deepcopy(value)
            for key, value in vars(self).items()
            if value is not None or key not in _OPTIONAL
        }


class VerifyResult(AuditResult):
    """The findings of `verify`. Its `verdict` is the worst of theirs. Its frame has a row for each.

    With a model, the findings are of twins, and `twins` is their worst. With a table too, the `groups` count.
    """

    _result: Verification

    def __init__(self, result: Verification) -> None:
        super().__init__(result)
        self.verdict: Verdict = result.verdict
        self.assumed: bool = result.assumed
        self.headline = str(result.headline)
        self.rows: int | float = result.rows
        self.findings = [Finding(**as_json(finding)) for finding in result.findings]
        self.slices: list[dict[str, Any]] = as_json(result.slices or [])
        self.twins: Verdict | None = result.twins
        self.groups = GroupsResult(result.groups) if result.groups else None

    def _rows(self) -> list[dict[str, Any]]:
        parts = [(None, finding) for finding in self.findings]
        parts += [(part["slice"], Finding(**keys)) for part in self.slices for keys in part["findings"]]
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

    def _document(self, detail: Detail) -> Document:
        return verify_document(self._result, detail)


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


VERIFY = Command("verify", Request, TableOptions, Outputs)


@VERIFY.lists_keywords
@takes_config(VERIFY)
def verify(data: Any = None, **keywords: Any) -> VerifyResult:
    """Decide fairness for each non-empty subset of the protected variables.

    `data` is a path, or a pandas, Polars, Arrow or Spark frame. The keywords are the flags of
    `tndpq verify`. `graph` may also be a networkx graph, and `model` a fitted estimator or a function of a
    frame. A model that can be read needs no `data`. With both, twins are compared, and unless `twins_only`,
    whole groups under the model's decisions. Bad input raises `TndpqError`.
    """
    call = Call(VERIFY, keywords)
    options, given = call.read(TableOptions), call.given
    if data is None and "model" not in given:
        raise TndpqError("usage", "there is no table to audit", "give one, or a model with --model")
    # On rows, a gap is one of probabilities.
    if data is not None and not (given.get("everywhere") or given.get("points")):
        share(given.get("tolerance") or 0, "tolerance")
    of_decisions = given.get("counterfactual") or given.get("membership")  # These compare no twins.
    both = data is not None and "model" in given and not (of_decisions or given.get("twins_only"))
    request = call.read(Request, alpha=options.level(), twins_and_groups=both)
    if request.adjust:
        codes = [name for name in request.codes if not (both and name in request.protected)]
        options = options.with_codes(codes, [*request.adjust, *request.given, request.target])
    outputs = call.read(Outputs, sources=[data, *graph_files(given.get("graph")), request.model])

    flags = call.flags(Request, TableOptions)
    with limited_queries(request.max_queries):
        if request.model is not None and not of_decisions:
            return VerifyResult(_verify_model(data, options, request, flags, outputs))
        audit, remarks = _audit_rows(data, options, request)
    result = audit.result(basis(audit.auditor, "verify", flags, outputs.certificate))
    proof = partial(certificate_files, audit.auditor, remarks=remarks, undecided=audit.open_questions())
    outputs.write(lambda detail: verify_document(result, detail, pictures(audit)), proof)
    return VerifyResult(result)


def _audit_rows(data: Any, options: TableOptions, request: Request) -> tuple[Audit, list[str]]:
    """Return the audit of recorded decisions, or of a model's; and remarks for its certificate."""
    spec = options.spec(request.target if request.model is None else None, Waive(tuple(request.waived)))
    spec = replace(spec, controls=(*request.adjust, *request.search))
    if request.model is None:
        return audit_table(open_table(data, spec), request), []
    require_models()
    from tndpq.models.decisions import audit_by_membership, audit_counterfactually

    return (audit_by_membership if spec.memberships else audit_counterfactually)(
        data, request.model, spec, request
    )


def _verify_model(
    data: Any, options: TableOptions, request: Request, flags: list[str] | None, outputs: Outputs
) -> Verification:
    """Compare twins, and with a table whole groups too."""
    of_groups = request.set_flags(*OF_GROUPS)
    of_groups += [f"--{name}" for name in ("unit", "looks") if getattr(options, name) is not None]
    if of_groups and not request.twins_and_groups:
        way = "leave out --twins-only" if request.twins_only else "give a table"
        message = f"{of_groups[0]} is about whole groups, and this run compares only twins"
        raise TndpqError("usage", message, f"leave it out, or {way}")
    require_models()
    from tndpq.models.verify import audit_model

    audit = audit_model(
        data, request.model, options.spec(None), request, alpha_given=options.alpha is not None
    )
    result = audit.result(flags, outputs.certificate)
    outputs.write(
        lambda detail: verify_document(result, detail, audit.pictures()),
        lambda path: audit.certificate(path, model_sentences(result)),
    )
    return result
