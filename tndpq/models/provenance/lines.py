"""The lines by which a certificate names its model."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

from tndpq.checker.origins import seal
from tndpq.models.loading.model import Model
from tndpq.syntax.statements import Declaration, GroupsLine, Handed, OpenLine, Origin, Waive

AboutGroups = GroupsLine | Waive | OpenLine | None
"""The line that names the proof about whole groups, or that waives that question or leaves it open."""


@dataclass(frozen=True)
class Binding:
    model: Model
    handed: Sequence[Handed]
    options: Mapping[str, str] = field(default_factory=dict)
    groups: AboutGroups = None

    def lines(self, source: str | None) -> list[Declaration]:
        """`source` is the hash of the counts or of the plain model."""
        pinned = {"sha256": self.model.sha256} if self.model.sha256 else {}
        groups = self.groups if isinstance(self.groups, GroupsLine) else None
        pinned |= {"classes": json.dumps(self.model.class_names)} if self.model.class_names else {}
        options = {**pinned, **self.options, "seal": seal(self.model.sha256, source, groups)}
        last = cast(list[Declaration], [self.groups] if self.groups else [])
        return [Origin(self.model.name, tuple(options.items())), *self.handed, *last]
