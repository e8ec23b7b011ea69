"""What `remedy` is asked, beyond the audit's file."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from tndpq.auditing.flags import SOURCE, TEXT, Flag, Form
from tndpq.errors import TndpqError
from tndpq.files import as_path
from tndpq.requirements.requirement import IMPACT_RATIO, TWINS, Requirement
from tndpq.text import listing, suggest

METHODS = ("leaves", "cutoffs", "twins")
OF_DECISIONS = (IMPACT_RATIO, "independence", "separation", "equal_fpr", "equal_fnr")
"""The criteria that compare the same people's rates whatever the classifier, so a path can lower them."""
_PATH = Form(str | os.PathLike[str] | None, lambda argument: as_path(argument.given, "`out`"))


@dataclass(frozen=True, kw_only=True)
class RemedyRequest:
    method: Annotated[
        str,
        Flag(
            TEXT,
            "|".join(METHODS),
            "Refit the model so that it never reads the group; set a cutoff for each group; or average the "
            "protected splits out.  [default: leaves]",
            "The repair",
            common=True,
        ),
    ] = METHODS[0]
    fit: Annotated[
        Any,
        Flag(
            SOURCE,
            "TABLE",
            "Other rows, to fit the repair on.  [default: a third of the file's own]",
            common=True,
        ),
    ] = None
    out: Annotated[
        Path | None,
        Flag(
            _PATH, "FILE", "Write the repaired model here. For a table of cutoffs, end in .csv.", common=True
        ),
    ] = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            message = f"there is no method `{self.method}`"
            raise TndpqError("usage", message, suggest(self.method, METHODS, "methods"))
        if self.out and self.out.suffix.lower() == ".csv" and self.method != "cutoffs":
            message = f"--method {self.method} writes a model, and `{self.out}` names a table"
            raise TndpqError("usage", message, "end its name as the original model's ends")

    def require_possible(self, requirements: Sequence[Requirement], has_model: bool) -> None:
        """Refuse requirements that this method could never prove."""
        names = [requirement.name for requirement in requirements]
        if not names and self.method != "twins":
            advice = "add a table [require], with a line such as impact_ratio = 0.8"
            raise TndpqError("usage", "the file requires nothing, so there is nothing to repair", advice)
        if others := [name for name in names if name not in (*OF_DECISIONS, TWINS)]:
            advice = f"it proves {listing([*OF_DECISIONS, TWINS])}; audit the repaired model for the rest"
            raise TndpqError("usage", f"no remedy can prove `{others[0]}`", advice)
        if self.method == "cutoffs" and TWINS in names:
            message = "a cutoff for each group treats twins differently, and the file requires `twins`"
            raise TndpqError("usage", message, "use --method leaves, or take that requirement out")
        if self.method != "cutoffs" and not has_model:
            advice = 'name it with model = "…"; or for a column of scores, ask for --method cutoffs'
            raise TndpqError("usage", f"--method {self.method} changes a model, and there is none", advice)
