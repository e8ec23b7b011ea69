"""`--require`: the criteria that a build must meet, and their verdict in words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tndpq.auditing.flags import spelling
from tndpq.auditing.labels import subset_listing
from tndpq.auditing.slices.slicing import says
from tndpq.errors import TndpqError
from tndpq.json_fields import HIDDEN
from tndpq.messages.reservations import reservation_caveats
from tndpq.observational.verdicts.results import CriterionResult, worst_of
from tndpq.observational.verdicts.words import summary_of_held
from tndpq.prose import joined
from tndpq.text import listing, nearest

_PLURALS = {"fails": "fail", "undecided": "are undecided", "holds": "hold"}
NEEDS = {
    **dict.fromkeys(("separation", "sufficiency", "predictive_parity"), ("target", "outcome")),
    **dict.fromkeys(("equal_fpr", "equal_fnr"), ("target", "outcome")),
    **dict.fromkeys(("score_separation", "score_sufficiency"), ("score", "outcome")),
    "score_independence": ("score",),
    "independence": ("target",),
    "impact_ratio": ("ratio", "favourable"),
}
"""The keywords without which each criterion is not asked."""


@dataclass(frozen=True)
class Requirement:
    """The worst verdict of the required `criteria`, for any subset of the variables and in any slice."""

    criteria: tuple[str, ...]
    verdict: str
    summary: str
    reservations: list[str] = field(metadata=HIDDEN)
    """The sentences about them that `summary` has."""


def require_computed(required: Sequence[str], computed: Sequence[str]) -> None:
    """Refuse a required criterion that was never asked, which must not pass."""
    for name in (name for name in required if name not in computed):
        advice = f"this run decides {listing(computed, 20)}"
        if f"banded_{name}" in computed:
            advice = f"the score is compared in bands, which says less; require banded_{name}"
        elif name in NEEDS:
            advice = f"it needs {' and '.join(map(spelling, NEEDS[name]))}; {advice}"
        elif close := nearest(name, [*computed, *NEEDS]):
            advice = f"did you mean `{close}`? {advice}"
        raise TndpqError("usage", f"--require names `{name}`, which this run does not decide", advice)


def requirement(
    required: tuple[str, ...], verdict: str, criteria: Sequence[CriterionResult], of_slices: str | None
) -> Requirement:
    """Return the verdict in words. `criteria` are the required ones, of all rows and of each slice."""
    alike = [entry for entry in criteria if entry.verdict == verdict]
    titles = list(dict.fromkeys(entry.title for entry in alike))
    whom = subset_listing(entry.protected for entry in alike)
    verb = _PLURALS[verdict] if len(titles) > 1 else says(verdict)
    sentences = [f"Required: {listing(titles)} {verb} for {whom}.", *filter(None, [of_slices])]
    if verdict == "fails":  # One failure is enough, so only one's caveats matter.
        sentences += worst_of(alike).caveats
    elif verdict == "holds":
        sentences += ["That is within the tolerance."] if any(entry.tolerated for entry in alike) else []
        sentences += summary_of_held(alike)
    waived = [[report for report in entry.reservations if report.waived] for entry in criteria]
    reserved = reservation_caveats([*(entry.reservations for entry in alike), *waived])
    return Requirement(required, verdict, joined(dict.fromkeys([*sentences, *reserved])), reserved)
