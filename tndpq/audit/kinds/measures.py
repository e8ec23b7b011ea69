"""The words for a verdict by a ratio, and for one on average."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import cast

from tndpq.audit.advice import advise
from tndpq.audit.auditor import Auditor
from tndpq.audit.caveats import cell_words, qualified
from tndpq.audit.effects import COMPARED, effect, labelled, telling, telling_cells
from tndpq.audit.findings import cell_pair, finding_of
from tndpq.audit.headlines import alike_in, assumed_by, named, summary, together
from tndpq.audit.kinds.plain import Kind
from tndpq.audit.order import widest_cutoff
from tndpq.audit.ratios import ratio_bounds, ratio_cells
from tndpq.audit.request import Request
from tndpq.audit.results import MeanAbsoluteGap, SubsetFinding
from tndpq.kernel import reasons as no
from tndpq.kernel.bounds import mean_bound
from tndpq.kernel.judgments import ByRatio, Ruling
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.conditions import favoured
from tndpq.kernel.sources.strata import Strata
from tndpq.numerals import in_points, percentage_points, significant
from tndpq.prover.decision import Decision, Verdict
from tndpq.text import group_words, listing


def _worded(
    found: SubsetFinding, auditor: Auditor, decision: Decision, said: str, caveats: Sequence[str]
) -> SubsetFinding:
    """Where the graph decides, or nothing can be compared, the plain words serve."""
    coverage = float(auditor.strata(decision.question).coverage)
    found = replace(found, caveats=[*caveats, *found.caveats], coverage=coverage)
    found = replace(found, advice=advise(auditor, decision, coverage))
    if found.assumption or not (coverage and auditor.known_groups(decision.question) > 1):
        return replace(found, summary=summary(found, auditor, decision))
    return replace(found, summary=" ".join([said, *found.caveats]))


def _with_cutoff(found: SubsetFinding, auditor: Auditor, asked: Ruling, decision: Decision) -> SubsetFinding:
    """A verdict on mean probabilities stands beside the widest gap at any cutoff."""
    strata = auditor.strata(decision.question)
    widest = widest_cutoff(auditor.data, strata) if strata.by_chance else None
    return replace(found, cutoff=cell_pair(asked, decision.question, widest)) if widest else found


def _assuming(found: Sequence[SubsetFinding]) -> str:
    return f", assuming that {on}" if (on := assumed_by(found)) else ""


class RatioKind(Kind):
    def finding(
        self,
        auditor: Auditor,
        request: Request,
        asked: Ruling,
        decision: Decision,
        earlier: Sequence[SubsetFinding],
    ) -> SubsetFinding:
        question, data, theorem = cast(ByRatio, decision.question), auditor.data, decision.theorem
        strata, lowest = auditor.strata(question), ratio_cells(auditor, decision)
        unfair = decision.verdict == "unfair"
        proved = bool(unfair and theorem and theorem.evidence.cells)
        pair = cell_pair(asked, question, lowest, proved) if lowest else None
        found = finding_of(auditor, asked, decision, [pair] if pair and unfair else [])
        found = qualified(_with_cutoff(found, auditor, asked, decision), auditor, request, decision, earlier)
        value = favoured(question, data, request.target)
        gap = (
            effect(data, strata, auditor.theory.level, asked.protected, [value]) if len(strata) > 1 else None
        )
        found = replace(
            found, rates=None if unfair else pair, effect=gap, ratio=ratio_bounds(auditor, decision)
        )
        often = f"{significant(question.ratio, 6)} times as often as"
        who, among = together(asked.protected), alike_in(asked.given)
        said = {
            "unfair": f"Some group of {who} gets {request.target} {value} less than {often} another{among}.",
            "fair": f"Each group of {who} gets {request.target} {value} at least {often} any other{among}.",
            "undecided": f"That each group of {who} gets {request.target} {value} at least {often} any other"
            f"{among} is neither shown nor ruled out.",
        }[decision.verdict]
        caveats = [f"Where the ratio is lowest, {cell_words(pair, request.target, 'with')}."] if pair else []
        # An assumed `fair` does not rest on the rates, but must not pass over those that miss the ratio.
        beside = found.assumption and pair and pair.ratio >= question.ratio
        return _worded(found, auditor, decision, said, [] if unfair or beside else caveats)

    def overall(
        self, verdict: Verdict, found: Sequence[SubsetFinding], request: Request, of_model: bool
    ) -> str:
        least, what = significant(request.ratio or 0, 6), f"“{request.target}: {request.favourable}”"
        rule, often = f"the ratio {least}", f"{least} times as often as"
        if verdict == "unfair":
            return f"Unfair by {rule}: a group of {named(found)} gets {what} less than {often} another."
        if verdict == "undecided":
            return f"Undecided: {rule} is shown neither to be met by {named(found)}, nor to be missed."
        each, among = f"each group of {listing(request.protected)}", alike_in(request.given, ",")
        return f"Fair by {rule}{_assuming(found)}: {each} gets {what} at least {often} any other{among}."

    def gap(self, request: Request) -> str:
        rate = f"how often {request.target} is {request.favourable}"
        return f"ratio below {significant(request.ratio or 0, 6)} in {rate}"


class AverageKind(Kind):
    def finding(
        self,
        auditor: Auditor,
        request: Request,
        asked: Ruling,
        decision: Decision,
        earlier: Sequence[SubsetFinding],
    ) -> SubsetFinding:
        question, data, verdict = decision.question, auditor.data, decision.verdict
        strata, _ = data.views(auditor.theory.scope(question))[0]
        contrasts = telling_cells(data, strata, decision, auditor.theory.level)
        pairs = [cell_pair(asked, question, each, strata=strata) for each in contrasts[:3]]
        found = finding_of(auditor, asked, decision, pairs if verdict == "unfair" else [])
        found = qualified(_with_cutoff(found, auditor, asked, decision), auditor, request, decision, earlier)
        average = _average(auditor, asked, decision, strata)
        found = replace(found, average=average, rates=pairs[0] if pairs and verdict == "fair" else None)
        most, who = significant(question.tolerance, 6), together(asked.protected)
        over = f"over the strata of {listing(asked.given)}" if asked.given else "over all rows"
        gap = f"the gap in {request.target} with {who}{_at_cutoffs(request, verdict)}"
        said = {
            "unfair": f"On average {over}, {gap} is more than {most}.",
            "fair": f"On average {over}, {gap} is at most {most}.",
            "undecided": f"That on average {over}, {gap} is at most {most} is neither shown nor ruled out.",
        }[verdict]
        caveats = []
        if verdict == "fair" and not found.assumption and len(strata) > 1:
            caveats.append("It is fair only on average: in one stratum the gap may be far wider.")
            caveats += [
                f"Where it is clearest, {cell_words(each, request.target, 'with')}." for each in pairs[:1]
            ]
            caveats += _over_own_rows(auditor, strata, asked)
        return _worded(found, auditor, decision, said, caveats)

    def overall(
        self, verdict: Verdict, found: Sequence[SubsetFinding], request: Request, of_model: bool
    ) -> str:
        by = f"by more than {percentage_points(request.tolerance)}{_at_cutoffs(request, 'unfair')}"
        if verdict == "unfair":
            return f"Unfair on average: {request.target} differs with {named(found)} {by}."
        if verdict == "undecided":
            return (
                f"Undecided: the evidence shows neither fairness nor unfairness on average by {named(found)}."
            )
        most = f"at most {percentage_points(request.tolerance)}{_at_cutoffs(request, 'fair')}"
        gap = f"the mean gap in {request.target} with {listing(request.protected)}"
        return f"Fair on average{_assuming(found)}: {gap} is {most}{alike_in(request.given, ',')}."

    def gap(self, request: Request) -> str:
        return f"mean gap, over the strata, of more than {percentage_points(request.tolerance)}"


def _over_own_rows(auditor: Auditor, strata: Strata, asked: Ruling) -> Iterator[str]:
    """The larger group sets the weights, so most of a small one may lie where the gap is wide."""
    import numpy as np

    values, groups = [*telling(auditor.data, strata)[:COMPARED]], sorted(auditor.data.groups(strata.scope))
    rows, hits = np.zeros((len(groups), len(strata), 1)), np.zeros((len(groups), len(strata), len(values)))
    for (at, group), (place, key) in product(enumerate(groups), enumerate(strata.keys)):
        if group in strata.groups(key):
            rows[at, place], hits[at, place] = strata.rows(key, group), strata.hits(key, group, values)
    shares = np.divide(hits, rows, out=np.full_like(hits, np.nan), where=rows > 0)
    gap, group = max(
        (
            float((own * np.nan_to_num(abs(mine - shares), nan=1)).sum(axis=1).max(initial=0) / own.sum()),
            group,
        )
        for group, own, mine in zip(groups, rows, shares, strict=True)
        if own.any()
    )
    if round(gap, 12) > float(asked.tolerance):
        who = group_words(labelled(strata.scope.groups, group, asked.protected))
        yield (
            f"Over the rows of {who} alone, the mean gap seen is {in_points(gap)} points, "
            "counting 100 where they have no counterpart."
        )


def _at_cutoffs(request: Request, verdict: Verdict) -> str:
    if request.target not in request.ordered:
        return ""
    return " in some value or at some cutoff" if verdict == "unfair" else " at every cutoff"


def _average(auditor: Auditor, asked: Ruling, decision: Decision, strata: Strata) -> MeanAbsoluteGap | None:
    data, theorem, short = auditor.data, decision.theorem, decision.shortfall
    groups, values = sorted(data.groups(strata.scope)), [*telling(data, strata)[:COMPARED]]
    try:
        seen = mean_bound(replace(strata, exact=True), groups, values, {}, Fraction(1), surely=True)
    except Refusal:
        return None
    if seen is None or not strata.pairs:
        return None
    at_most = theorem.evidence.mean if theorem else short.bound if isinstance(short, no.WideMean) else None
    pair = [labelled(strata.scope.groups, group, asked.protected) for group in seen.pair]
    return MeanAbsoluteGap(
        str(seen.value), pair, seen.size, theorem.evidence.bound if theorem else None, at_most
    )
