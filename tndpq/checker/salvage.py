"""Which errors are still worth reporting once a declaration is lost."""

from collections.abc import Sequence
from dataclasses import replace

from tndpq.errors import Diagnostic
from tndpq.syntax.parser import Broken

_LACKING = {"not-ground", "no-evidence"}
_MAY_CAUSE: dict[str | None, set[str]] = {
    None: set(),
    "tndpq": set(),
    "open": set(),
    "protected": {"ill-formed"},
    "alpha": {"no-evidence", "refuted", "mismatch"},
    "graph": {*_LACKING, "wrong-graph", "unknown-column", "refuted", "mismatch"},
    "latent": {*_LACKING, "wrong-graph", "unknown-column"},
    "ground": {*_LACKING, "wrong-graph"},
    "observed": _LACKING,
    "values": {*_LACKING, "ill-formed", "unknown-value", "premise", "mismatch", "refuted"},
}
"""The errors that the lack of each kind of declaration can cause. Any other kind can cause nearly all."""
_ALWAYS_OWN = {"unknown-rule", "inexact", "cycle", "file"}


def despite(lost: Sequence[Broken], error: Diagnostic, tabular: bool) -> Diagnostic | None:
    """The error, with a note of what it was found without; or None if that loss may be its cause."""
    if not lost or error.code in _ALWAYS_OWN:
        return error
    causes = _MAY_CAUSE if tabular else _MAY_CAUSE | {"target": {"ill-formed"}}
    if any(error.code in causes.get(each.keyword, [error.code]) for each in lost):
        return None
    return replace(error, notes=(*error.notes, "this was found without the broken declarations"))
