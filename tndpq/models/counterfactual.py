"""`verify --counterfactual --model`: the model's decisions on the real rows, as an effect of what it reads.

Twins would not do: they keep the proxies that another group would have changed.
"""

from dataclasses import replace
from typing import Any

from tndpq import limits
from tndpq.auditing.request import Request
from tndpq.auditing.verify import Audit, audit_table
from tndpq.errors import TndpqError
from tndpq.models.decisions import with_decisions
from tndpq.table_spec import TableSpec
from tndpq.tables import open_table


def audit_counterfactually(
    data: Any, model: Any, spec: TableSpec, request: Request
) -> tuple[Audit, list[str]]:
    """The audit, and remarks for its certificate. `spec` has no target, since the model supplies it."""
    if data is None or request.everywhere or request.effort != limits.EFFORT:
        message = "--counterfactual is about the people of a table, and makes no search of the model"
        raise TndpqError("usage", message, "give a table, and leave out --everywhere and --effort")
    target = request.target
    if any(let.name == target for let in spec.lets):
        message = f"`{target}` is defined by --let, and cannot also be the model's answer"
        raise TndpqError("usage", message, "give the model's answer a new name: --target prediction")
    decided = with_decisions(
        data, {target: model}, spec, inputs=request.inputs, trust=request.trust, protected=request.protected
    )
    table = open_table(decided.table, replace(spec, target=target))
    audit = audit_table(table, replace(request, inputs=decided.reads[target], asked_model=True))
    return audit, decided.remarks
