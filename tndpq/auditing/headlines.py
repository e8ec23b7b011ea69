"""A verdict in words, for one finding and for a whole audit. Every report shows these as they are."""

from collections.abc import Iterator, Sequence
from typing import cast

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.labels import subset_listing
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding
from tndpq.kernel.judgments import AtCutoffs, Fairness
from tndpq.numerals import p_value, percentage_points
from tndpq.prover.decider import Decision, Verdict
from tndpq.syntax import printer
from tndpq.text import listing


def together(protected: Sequence[str]) -> str:
    return f"{listing(protected)} together" if len(protected) > 1 else protected[0]


def alike_in(given: Sequence[str], lead: str = "") -> str:
    return f"{lead} among people alike in {listing(given)}" if given else ""


def named(findings: Sequence[Finding]) -> str:
    """The variables of those findings in which known groups differ."""
    return subset_listing(each.protected for each in findings if not each.only_unknown)


def p_aside(found: Finding) -> str:
    return "" if found.p_value is None else f" ({p_value(found.p_value)})"


def summary(found: Finding, auditor: Auditor, decision: Decision) -> str:
    """A table's finding: what it says, and then its caveats."""
    return " ".join([_claim(found, auditor, decision), *found.caveats])


def _claim(found: Finding, auditor: Auditor, decision: Decision) -> str:
    target, tolerance = auditor.theory.about(decision.question), decision.question.tolerance
    who, most = together(found.protected), printer.number(tolerance)
    among = alike_in(found.given)
    test = p_aside(found)
    if found.verdict == "unfair":
        by = f" by more than {most}" if tolerance else ""
        if decision.theorem and isinstance(decision.theorem.judgment, AtCutoffs):
            by += " at some cutoff"
        test = test if found.rule in ("test", "ranks") else ""
        if found.only_unknown:
            return f"{target} differs{by} only for {_unknown_group([found])}{among}{test}."
        if decision.theorem and found.rule == "subset":
            part = cast(Fairness, decision.theorem.premises[0].judgment)
            return f"{target} differs by {who}{among}, since it does by {listing(part.protected)}."
        return f"{target} differs{by} with {who}{among}{test}."
    if found.assumption:
        return f"Assuming that {found.assumption.on}, {target} cannot depend on {who}{among}."
    if found.verdict == "fair":
        same = f"differs by at most {most}" if tolerance else "is exactly the same"
        same += " at every cutoff" if isinstance(decision.question, AtCutoffs) else ""
        scope = ", in every stratum that occurs" if among else ""
        return f"{target} {same} across {who}{among}{scope}."
    if not ((several := auditor.known_groups(decision.question) > 1) and found.coverage):
        lack = "No stratum holds two groups" if several else "There is at most one known group"
        return f"{lack} of {who}, so nothing can be compared."
    if tolerance:
        return (
            f"A gap in {target} of more than {most} with {who}{among} is neither shown nor ruled out{test}."
        )
    if found.p_value is None and not found.caveats:
        return f"{target} does not differ with {who}{among} where groups can be compared, but not all can."
    return f"A difference in {target} with {who}{among} is neither shown nor ruled out{test}."


def _unknown_group(findings: Sequence[Finding]) -> str:
    names = dict.fromkeys(name for each in findings for name in each.only_unknown)
    return f"the group whose {' or '.join(names)} is unknown"


def assumed_by(findings: Sequence[Finding]) -> str | None:
    """All that these findings assume. They share one graph, so the longest account holds the others."""
    assumed = (each.assumption.on for each in findings if each.assumption and each.assumed)
    return max(assumed, key=len, default=None)


def assuming(findings: Sequence[Finding]) -> str:
    return f", assuming that {on}" if (on := assumed_by(findings)) else ""


def overall(verdict: Verdict, found: Sequence[Finding], request: Request) -> str:
    """The whole audit in a sentence, from the findings that have its verdict."""
    target, who = request.target, named(found)
    if verdict == "unfair" and not who:
        return f"Unfair: {target} differs only for {_unknown_group(found)}."
    if verdict == "unfair":
        return f"Unfair: {target} differs by {who}."
    if verdict == "undecided":
        return f"Undecided: the evidence shows neither fairness nor unfairness by {who}."
    means, among = " in its means" if request.by_probability else "", alike_in(request.given, ",")
    return f"Fair{means}{assuming(found)}: {target} does not differ{_with_protected(request)}{among}."


def _with_protected(request: Request) -> str:
    within = f" by more than {percentage_points(request.tolerance)}" if request.tolerance else ""
    within += " at any cutoff" if within and request.target in request.ordered else ""
    return f"{within} with {listing(request.protected)}"


def overall_caveats(verdict: Verdict, findings: Sequence[Finding]) -> list[str]:
    """Of the findings' caveats, those that bear on the verdict of the whole audit."""
    alike = [each for each in findings if each.verdict == verdict]
    if verdict == "unfair":  # One finding is enough for this verdict, so the firmest speaks.
        speakers = [min(alike, key=lambda each: (bool(each.only_unknown), len(each.caveats)))]
    else:
        speakers = list(_weakest(alike))
        speakers.append(max([*speakers, *alike], key=lambda each: len(each.caveats)))
    said: dict[str, str] = {}
    for found in speakers:
        given = ""
        if any(each.given != found.given for each in findings):
            given = f" given {listing(found.given) or 'nothing'}"
        for caveat in found.caveats:
            shared = all(caveat in each.caveats for each in findings)
            said.setdefault(caveat, caveat if shared else f"For {together(found.protected)}{given}: {caveat}")
    return list(said.values())


def _weakest(findings: Sequence[Finding]) -> Iterator[Finding]:
    """The least tested of the assumed findings, and of those within a tolerance the lowest ratio."""
    if assumed := [(each.assumption, each) for each in findings if each.assumption]:
        yield max(assumed, key=lambda pair: (pair[0].untested, pair[0].missed, -pair[0].coverage))[1]
    if within := [(each.rates.ratio, each) for each in findings if each.rates]:
        yield min(within, key=lambda pair: pair[0])[1]
    if at_cutoffs := [(each.cutoff.gap, each) for each in findings if each.cutoff]:
        yield max(at_cutoffs, key=lambda pair: pair[0])[1]


def leading(findings: Sequence[Finding]) -> Finding:
    """The finding that speaks for the audit: the firmest of the worst, or the lowest ratio of the fair."""
    for verdict in ("unfair", "undecided"):
        if alike := [each for each in findings if each.verdict == verdict]:
            return min(alike, key=lambda each: bool(each.only_unknown))
    return min(findings, key=lambda each: each.rates.ratio if each.rates else 1)
