"""What a certificate says of where its source came from. Checking its steps confirms none of that."""

import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tndpq.checker.blame import invalid
from tndpq.checker.declarations import Declarations
from tndpq.syntax.statements import GroupsLine, Handed, Origin

if TYPE_CHECKING:
    from tndpq.tables import CountedTable

COUNTED_AFTER = "They were taken after these lines:"
"""A part of the format: it ends the comment under which a certificate lists what its counts were made by."""
_APPLIED = re.compile(rf"^#.*{COUNTED_AFTER}\r?\n((?:#   .*\n)+)", re.MULTILINE)


@dataclass(frozen=True)
class Provenance:
    """`applied` are the `let` and `where` lines behind a table of counts. `handed` has the model's inputs.

    `confirmed` says how the model itself bore the file out, once it has. Another one was `refused`.
    """

    origin: Origin | None = None
    handed: Sequence[Handed] = ()
    applied: Sequence[str] = ()
    table: "CountedTable | None" = field(default=None, repr=False)
    confirmed: str | None = None
    refused: bool = False


def seal(model: str | None, source: str | None, groups: GroupsLine | None = None) -> str:
    """Return a hash of a model's hash, its source's and its groups', so that none changes by itself."""
    more = f" {groups.sha256} {groups.within}" if groups else ""
    return hashlib.sha256(f"{model or ''} {source or ''}{more}".lower().encode()).hexdigest()


def require_sealed(declared: Declarations) -> None:
    source = declared.data or declared.model
    for origin in declared.of(Origin):
        line = declared.line_of(origin)
        if source is None:
            raise invalid(line, "this line says where `data` or a `model` came from, and there is neither")
        if origin.option("seal") != seal(origin.option("sha256"), source.sha256, declared.groups):
            message = f"the seal does not fit: `{source.path}` was not made from the model with this hash"
            message += ", or a `groups` line was changed or removed"
            raise invalid(line, message, "get the original certificate, or run the audit again")
    if (lines := [*declared.of(Handed), *declared.of(GroupsLine)]) and not declared.of(Origin):
        raise invalid(declared.line_of(lines[0]), "this line describes a model, and no `origin` names one")


def provenance(declared: Declarations, table: "CountedTable | None", texts: Collection[str]) -> Provenance:
    origin, texts = declared.one(Origin), texts if table else ()
    blocks = (block for text in texts for block in _APPLIED.findall(text))
    applied = [row[1:].strip() for block in blocks for row in block.splitlines()]
    if origin is None and any("# Model:" in text for text in texts):
        from tndpq.checker.migrations import commented_origin

        origin = commented_origin(texts)
    return Provenance(origin, declared.of(Handed), applied, table)
