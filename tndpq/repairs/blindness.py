"""The proof, by `verify`'s own audit of twins, that a saved model does not read the group."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace

from tndpq.auditing.request import Request
from tndpq.auditing.results import Verification
from tndpq.errors import TndpqError
from tndpq.models.loading.model import Model
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.models.verify import ModelAudit, audit_model
from tndpq.table_spec import TableSpec


@dataclass(frozen=True)
class BlindnessProof:
    """It is of `every_input`, or else of the table's rows and their twins."""

    audit: ModelAudit
    result: Verification
    every_input: bool


def prove_blind(
    model: Model, label: str, prepared: PreparedInputs, inputs: tuple[str, ...] | None, everywhere: bool
) -> BlindnessProof:
    """Return the audit at a tolerance of 0. `prepared` are the original's inputs, and so this model's."""
    twins, spec = prepared.twins, prepared.source.spec
    roles = twins.roles
    request = Request(target=label, protected=roles.protected, inputs=inputs, model=model, twins_only=True)
    # The table is needed only to say which of the model's inputs stand for the group.
    alone = model.names == roles.inputs and not roles.coded and not roles.derived
    unread = (name for name in roles.protected if name not in roles.inputs)
    ranges = {name: tuple(dict.fromkeys(filter(None, twins.columns[name].merged))) for name in unread}
    data, domain = (None, TableSpec(ranges=ranges)) if alone else (prepared.data, spec)
    # A model that cannot be translated can only be asked about rows, unless the file says `everywhere`.
    with nullcontext() if everywhere else suppress(TndpqError):
        audit = audit_model(data, model, domain, replace(request, everywhere=True))
        if (result := audit.of_twins(None, None)).verdict != "undecided" or everywhere:
            return BlindnessProof(audit, result, result.verdict != "undecided")
    audit = audit_model(prepared.data, model, spec, request)
    return BlindnessProof(audit, audit.of_twins(None, None), False)
