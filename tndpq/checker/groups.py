"""A `groups` line: the proof about whole groups that a model's certificate names."""

import hashlib
from collections.abc import Set
from dataclasses import replace
from pathlib import Path
from typing import cast

from tndpq.checker.file_summary import FileSummary
from tndpq.files import decode, read_bytes, require_hash
from tndpq.kernel.judgments import Claim, FairnessClaim
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.table.guards.screening import screen
from tndpq.kernel.table.reservations import GroupsLeftOpen
from tndpq.syntax.statements import GroupsLine

BANDS = "_band"
"""Ends the name of a protected number whose groups are compared in bands."""


def pinned_text(line: GroupsLine, path: Path) -> str:
    """Return the file's text. Raises `TndpqError` if it is not the one that the line pins."""
    raw = read_bytes(path)
    message = f"`{path}` is not the proof about whole groups that this line pins"
    advice = "get the original file, or run the audit again"
    require_hash(path, line.sha256, hashlib.sha256(raw).hexdigest(), message, advice)
    return decode(raw, str(path))


def covering(groups: FileSummary, protected: Set[str]) -> FileSummary:
    """Return the summary, with no verdict on those of these variables that it does not protect."""
    own = groups.theory.protected
    unasked = protected - own - {name.rstrip("_").removesuffix(BANDS) for name in own}
    return replace(groups, without_verdict=(*groups.without_verdict, *sorted(unasked)))


def screened(groups: FileSummary, line: GroupsLine) -> FileSummary:
    """Return the summary with its open questions tested again. They pass only if the line says so."""
    claims, theory = (
        [item.claim for item in groups.open if isinstance(item.claim, FairnessClaim)],
        groups.theory,
    )
    if groups.unfair or not 0 < sum(item.fair for item in claims) == len(groups.open):
        return groups
    try:
        questions = [cast(FairnessClaim, theory.normal(cast(Claim, item))) for item in claims]
        screening = (
            screen(questions, theory) if line.within is None else screen(questions, theory, line.within)
        )
    except Refusal:
        return groups
    if line.within is None and not any(item.waiver == "groups" for item in screening.reservations):
        screening = replace(screening, reservations=(*screening.reservations, GroupsLeftOpen()))
    return replace(groups, screening=screening)
