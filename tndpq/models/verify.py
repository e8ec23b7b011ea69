"""`verify --model`: twins, and with a table whole groups too. Start reading here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tndpq.auditing.pictures import Pictures, pictures
from tndpq.auditing.request import Request
from tndpq.auditing.results import Verification
from tndpq.errors import Diagnostic
from tndpq.models import wording
from tndpq.models.audit import ModelAudit as TwinAudit
from tndpq.models.audit import audit_model as audit_twins
from tndpq.models.groups import GroupAudit, audit_groups, groups_certificate
from tndpq.table_spec import TableSpec


@dataclass(frozen=True)
class ModelAudit:
    """The audits of twins and of whole groups. A `Diagnostic` says why the rows allow none of groups."""

    twins: TwinAudit
    groups: GroupAudit | Diagnostic | None

    def result(self, flags: Sequence[str] | None, certificate: Path | None) -> Verification:
        audit = self.twins.audit
        alone = audit.result(self.twins.basis(flags, certificate))
        if isinstance(self.groups, GroupAudit):
            return wording.with_groups(alone, self.groups.result(), audit.request)
        return wording.without_groups(alone, audit.request, self.groups)

    def pictures(self) -> Pictures:
        of_groups = pictures(self.groups.audit) if isinstance(self.groups, GroupAudit) else None
        return replace(pictures(self.twins.audit), groups=of_groups)

    def certificate(self, path: Path, remarks: Sequence[str]) -> dict[Path, str | bytes]:
        """Return the files to write, the certificate last."""
        files, line = groups_certificate(self.groups, self.twins.audit.request, path)
        return files | self.twins.certificate(path, remarks, line)


def audit_model(data: Any, model: Any, spec: TableSpec, request: Request, alpha_given: bool) -> ModelAudit:
    """Audit a model. `spec` has no target, since the model supplies it."""
    # Twins take every row as it is, and their answers are exact.
    of_twins = replace(spec, unit=None, looks=1, waived=frozenset())
    twins, groups = audit_twins(data, model, of_twins, request.of_twins()), None
    if twins.answered and "groups" not in request.waived:
        groups = audit_groups(*twins.answered, spec, request.of_groups())
    elif alpha_given:
        twins.audit.notes.append("a model's answers are exact, so no test is made and --alpha plays no part")
    return ModelAudit(twins, groups)
