"""`verify --model`, from end to end.

1. Load the model and, if there is a table, query it about each row's twins (`comparisons.py`).
2. Translate it and search every input, or else make a table of its answers (`evidence.py`). Either way
   the decider gives the verdicts.
3. Hold each against the guards, and make its finding (`audit.py`).
4. Audit its decisions for the rows, as recorded decisions are audited (`groups.py`).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tndpq.auditing.basis import exact_basis
from tndpq.auditing.pictures import Pictures, pictures
from tndpq.auditing.request import Request
from tndpq.auditing.results import Verification
from tndpq.auditing.verify import Audit
from tndpq.errors import Diagnostic, TndpqError
from tndpq.models import headline
from tndpq.models.audit import audit_twins
from tndpq.models.certificate import Files, GroupsProof, model_certificate
from tndpq.models.comparisons import query_twins
from tndpq.models.evidence import Evidence, evidence_without_table, gather_evidence
from tndpq.models.groups import GroupAudit, audit_groups
from tndpq.models.loading.load import GivenModel, load_model
from tndpq.models.points import in_points
from tndpq.models.preparation.prepared_inputs import require_no_probabilities
from tndpq.progress import working
from tndpq.prose import option, prose
from tndpq.table_spec import TableSpec


@dataclass(frozen=True)
class ModelAudit:
    """The audits of twins and of whole groups. A `Diagnostic` says why the rows allow none of groups."""

    evidence: Evidence
    spec: TableSpec
    twins: Audit
    groups: GroupAudit | Diagnostic | None

    def result(self, flags: Sequence[str] | None, certificate: Path | None) -> Verification:
        """`flags` repeat the run, if any can."""
        twins, request = self.of_twins(flags, certificate), self.twins.request
        if isinstance(self.groups, GroupAudit):
            return headline.with_groups(twins, self.groups.result(), request)
        return headline.without_groups(twins, request, self.groups)

    def of_twins(self, flags: Sequence[str] | None, certificate: Path | None) -> Verification:
        """Return the result of twins, with nothing said of whole groups."""
        rows = self.evidence.people.twins.rows.account if self.evidence.people else None
        return self.twins.result(
            exact_basis("verify", self.twins.individuals, rows, self.spec, flags, certificate)
        )

    def pictures(self) -> Pictures:
        of_groups = pictures(self.groups.audit) if isinstance(self.groups, GroupAudit) else None
        return replace(pictures(self.twins), groups=of_groups)

    def certificate(self, path: Path, remarks: Sequence[str], groups: GroupsProof | None = None) -> Files:
        """Return the files to write. `groups` is a proof about whole groups that was made elsewhere."""
        own = self.groups.proof(path) if isinstance(self.groups, GroupAudit) else self.groups
        return model_certificate(self.evidence, self.twins.findings, groups or own, path, remarks)


@working("Auditing the model")
def audit_model(
    data: Any, given: GivenModel, spec: TableSpec, request: Request, alpha_given: bool = False
) -> ModelAudit:
    """Audit twins, and with a table whole groups too. `spec` has no target, since the model supplies it."""
    require_no_probabilities(spec)
    twin_request = request.of_twins()
    if data is None:
        _require_no_table_flag(spec, request)
        twin_request = replace(twin_request, everywhere=True)
    model, ranges = load_model(given, request.trust), dict(spec.ranges)
    if (classes := ranges.pop(request.target, ())) and not model.unnamed_classes:
        raise TndpqError("usage", "with --model, the target's values are the model's", "drop that --values")
    model = model.with_class_names(classes)
    if request.points:  # Like any other numbers, points are bounded over every input.
        texts = {value.written for values in ranges.values() for value in values}
        model, twin_request = in_points(model, request.points, texts), replace(twin_request, everywhere=True)
    twin_spec = for_twins(replace(spec, ranges=ranges))

    if data is None:
        evidence = evidence_without_table(model, twin_spec, twin_request)
    else:  # The first answers get no name here, so that they are freed once further ones replace them.
        evidence = gather_evidence(
            query_twins(data, model, twin_spec, twin_request, request.favourable), twin_spec
        )
    twins, groups = audit_twins(evidence, spec.exact), None
    if evidence.people and "groups" not in request.waived:
        groups = audit_groups(evidence.people, evidence.categories, spec, request.of_groups())
    elif alpha_given:
        twins.notes.append(prose("a model's answers are exact, so ", option("--alpha"), " plays no part"))
    return ModelAudit(evidence, twin_spec, twins, groups)


def for_twins(spec: TableSpec) -> TableSpec:
    """Return the spec under which twins are compared: they take every row as it is, and answers are exact."""
    return replace(spec, unit=None, looks=1, waived=frozenset())


def _require_no_table_flag(spec: TableSpec, request: Request) -> None:
    flags = {"let": spec.lets, "weight": spec.weight, "missing": spec.missing, "distinct": spec.distinct}
    for flag, given in (*flags.items(), ("graph", request.graph), *spec.options.items()):
        if given:
            message = f"--{flag} is about a table, and there is none"
            raise TndpqError("usage", message, "give one, or leave it out")
