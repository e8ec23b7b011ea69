"""A whole audit's verdict in words. Every report shows these as they are."""

from collections.abc import Iterable, Iterator, Sequence

from tndpq.auditing.labels import subset_listing
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding
from tndpq.kernel.gate import Verdict
from tndpq.numerals import percentage_points
from tndpq.prose import prose
from tndpq.text import listing


def together(protected: Sequence[str]) -> str:
    return f"{listing(protected)} together" if len(protected) > 1 else protected[0]


def alike_in(given: Sequence[str], lead: str = "") -> str:
    return f"{lead} among people alike in {listing(given)}" if given else ""


def named(findings: Sequence[Finding]) -> str:
    """Return the variables of those findings in which known groups differ."""
    return subset_listing(finding.protected for finding in findings if not finding.only_unknown)


def unknown_group(names: Iterable[str]) -> str:
    return f"the group whose {' or '.join(dict.fromkeys(names))} is unknown"


def assumed_by(findings: Sequence[Finding]) -> str | None:
    """Return all that these findings assume. They share one graph, so the longest text holds the rest."""
    assumed = (finding.assumption.on for finding in findings if finding.assumption and finding.assumed)
    return max(assumed, key=len, default=None)


def assuming(findings: Sequence[Finding]) -> str:
    return prose(", assuming that ", on) if (on := assumed_by(findings)) else ""


def overall(verdict: Verdict, findings: Sequence[Finding], request: Request, after: str = "") -> str:
    """Return the whole audit in a sentence, from the findings that have its verdict. `after` ends it."""
    target, who = request.target, named(findings)
    if verdict == "unfair" and not who:
        whom = unknown_group(name for finding in findings for name in finding.only_unknown)
        return f"Unfair: {target} differs only for {whom}{after}."
    if verdict == "unfair":
        return f"Unfair: {target} differs by {who}{after}."
    if verdict == "undecided":
        return f"Undecided: the evidence shows neither fairness nor unfairness by {who}{after}."
    means, among = " in its means" if request.by_probability else "", alike_in(request.given, ",")
    return prose(
        f"Fair{means}", assuming(findings), f": {target} does not differ{_with_protected(request)}{among}."
    )


def _with_protected(request: Request) -> str:
    within = f" by more than {percentage_points(request.tolerance)}" if request.tolerance else ""
    within += " at any cutoff" if within and request.target in request.ordered else ""
    return f"{within} with {listing(request.protected)}"


def overall_caveats(verdict: Verdict, findings: Sequence[Finding]) -> list[str]:
    """Return those of the findings' caveats that bear on the verdict of the whole audit."""
    alike = [finding for finding in findings if finding.verdict == verdict]
    if verdict == "unfair":  # One finding is enough for this verdict, so the firmest speaks.
        speakers = [min(alike, key=lambda finding: (bool(finding.only_unknown), len(finding.caveats)))]
    else:
        speakers = list(_weakest(alike))
        speakers.append(max([*speakers, *alike], key=lambda finding: len(finding.caveats)))
    worded: dict[str, str] = {}
    for speaker in speakers:
        given = ""
        if any(finding.given != speaker.given for finding in findings):
            given = f" given {listing(speaker.given) or 'nothing'}"
        for caveat in speaker.caveats:
            shared = all(caveat in finding.caveats for finding in findings)
            worded.setdefault(
                caveat, caveat if shared else prose(f"For {together(speaker.protected)}{given}: ", caveat)
            )
    return list(worded.values())


def _weakest(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Yield the least tested of the assumed findings, and of those within a tolerance the lowest ratio."""
    if assumed := [(finding.assumption, finding) for finding in findings if finding.assumption]:
        yield max(assumed, key=lambda pair: (pair[0].untested, pair[0].missed, -pair[0].coverage))[1]
    if within := [(finding.rates.ratio, finding) for finding in findings if finding.rates]:
        yield min(within, key=lambda pair: pair[0])[1]
    if at_cutoffs := [(finding.cutoff.gap, finding) for finding in findings if finding.cutoff]:
        yield max(at_cutoffs, key=lambda pair: pair[0])[1]


def leading(findings: Sequence[Finding]) -> Finding:
    """Return the finding that speaks for all: the firmest of the worst, or the lowest ratio of the fair."""
    for verdict in ("unfair", "undecided"):
        if alike := [finding for finding in findings if finding.verdict == verdict]:
            return min(alike, key=lambda finding: bool(finding.only_unknown))
    return min(findings, key=lambda finding: finding.rates.ratio if finding.rates else 1)
