"""A `groups` line: the proof about whole groups that a model's certificate names."""

import hashlib
from collections.abc import Set
from dataclasses import replace
from pathlib import Path
from typing import cast

from tndpq.checker.file_summary import FileSummary
from tndpq.files import decode, other_hash, read_bytes
from tndpq.kernel.judgments import Claim, FairnessClaim
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.reservations import GroupsLeftOpen
from tndpq.kernel.table.guards.screening import screen
from tndpq.syntax.statements import GroupsLine

BANDS = "_band"
"""Ends the name of a protected number whose groups are compared in bands."""


def pinned_text(said: GroupsLine, path: Path) -> str:
    """Raises `TndpqError` if the file is missing, or is not the one that the line pins."""
    raw = read_bytes(path)
    if (found := hashlib.sha256(raw).hexdigest()) != said.sha256.lower():
        message = f"`{path}` is not the proof about whole groups that this line pins"
        raise other_hash(path, said.sha256, found, message, "get the original file, or run the audit again")
    return decode(raw, str(path))


def covering(groups: FileSummary, protected: Set[str]) -> FileSummary:
    """With no verdict on those of these variables that it does not protect, as they are or in bands."""
    own = groups.theory.protected
    unasked = protected - own - {name.rstrip("_").removesuffix(BANDS) for name in own}
    return replace(groups, without_verdict=(*groups.without_verdict, *sorted(unasked)))


def screened(groups: FileSummary, said: GroupsLine) -> FileSummary:
    """With its open questions tested again. They stay open unless the line says that they passed."""
    claims, theory = (
        [each.claim for each in groups.open if isinstance(each.claim, FairnessClaim)],
        groups.theory,
    )
    if groups.unfair or not 0 < sum(each.fair for each in claims) == len(groups.open):
        return groups
    try:
        questions = [cast(FairnessClaim, theory.normal(cast(Claim, each))) for each in claims]
        found = screen(questions, theory) if said.within is None else screen(questions, theory, said.within)
    except Refusal:
        return groups
    if said.within is None and not any(each.waiver == "groups" for each in found.reservations):
        found = replace(found, reservations=(*found.reservations, GroupsLeftOpen()))
    return replace(groups, screening=found)
