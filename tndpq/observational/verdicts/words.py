"""A decided criterion in plain words."""

import shlex
from collections.abc import Iterator, Set
from dataclasses import replace
from decimal import ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import NamedTuple, cast

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.caveats import only_unknown
from tndpq.auditing.headlines import alike_in
from tndpq.auditing.labels import stratum_words
from tndpq.auditing.order import require_no_lost_order
from tndpq.auditing.phrases import bins_caveat
from tndpq.auditing.slices.slicing import says
from tndpq.kernel.evidence import NOTHING_MEASURED
from tndpq.kernel.judgments import AtCutoffs, ByRatio, FairnessClaim, Judgment
from tndpq.kernel.reservations import JointGap, RareValues
from tndpq.kernel.step import Theorem
from tndpq.kernel.table.reasons import (
    AbsentGroup,
    AbsentValue,
    BlankCell,
    BlankDoubt,
    BlankGap,
    SpellingsDiffer,
)
from tndpq.kernel.trusted import rejects
from tndpq.messages.reservations import blocked_by, reports
from tndpq.numerals import amount, p_value, percents_apart, proportion, significant
from tndpq.observational.measures.comparisons import RateGap
from tndpq.observational.study.opening import Study
from tndpq.observational.verdicts.caveats import binned_controls, narrowings, of_means
from tndpq.observational.verdicts.cited import CitedRates, cited_rates
from tndpq.observational.verdicts.criteria import PARTS, RATES_OF, Criterion, is_banded
from tndpq.observational.verdicts.results import Adjudication, Decided
from tndpq.syntax import printer
from tndpq.table_spec import source_columns
from tndpq.text import capitalised, crossed

_RATE_NAMES = {
    "selection": "selection rate",
    "fnr": "false negative rate",
    "fpr": "false positive rate",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
}
_MEANINGS = {
    "independence": "Every group is selected equally often",
    "impact_ratio": "No group gets the favourable result much less often than another",
    "separation": "Both kinds of error are equally common in every group",
    "sufficiency": "A result, positive or negative, is right equally often in every group",
    "predictive_parity": "A positive result is right equally often in every group",
    "equal_fpr": "People without the outcome are wrongly selected equally often in every group",
    "equal_fnr": "People with the outcome are missed equally often in every group",
    "score_independence": "Every group gets the same spread of scores",
    "score_separation": "People with the same outcome get the same spread of scores in every group",
    "score_sufficiency": "A score means the same chance of the outcome in every group",
}
_TITLES = {name: name.replace("_", " ") for name in _MEANINGS}
_TITLES |= {"equal_fpr": "equal FPR", "equal_fnr": "equal FNR"}
_CLASSES = "Every group gets each result equally often"


class Described(NamedTuple):
    name: str
    title: str
    meaning: str
    of: str
    banded: bool


def ruling(auditor: Auditor, criterion: Criterion) -> Adjudication:
    theorem = criterion.decision.theorem if criterion.decision else None
    tested = criterion.decision and not isinstance(criterion.question, ByRatio)
    p = auditor.p_value(criterion.decision.question, theorem) if tested and criterion.decision else None
    rule, name = (theorem.rule, auditor.name_of(theorem)) if theorem else (None, None)
    judgment = printer.judgment(theorem.judgment if theorem else cast(Judgment, criterion.question))
    evidence = theorem.evidence if theorem else NOTHING_MEASURED
    return Adjudication(criterion.verdict, rule, name, judgment, p, evidence.bound, evidence.widest)


def described(study: Study, criterion: Criterion) -> Described:
    name, given = criterion.name, study.request.given
    title, of_score = _TITLES[name], name not in RATES_OF
    meaning = _MEANINGS[name] if study.flag or of_score else _CLASSES
    if banded := is_banded(study, criterion):
        name, title, meaning = f"banded_{name}", f"banded {title}", f"{meaning}, with the scores in bands"
    return Described(name, title, meaning + alike_in(given, ","), "score" if of_score else "target", banded)


def stated(title: str, criterion: Criterion) -> str:
    """`Independence fails for sex × race`."""
    return f"{capitalised(title)} {says(criterion.verdict)} for {crossed(criterion.protected)}"


def decided(
    study: Study, auditor: Auditor, criterion: Criterion, gaps: list[RateGap], failed: Set[str]
) -> Decided:
    """`failed` names the criteria that fail for the same protected variables."""
    found, question, given = ruling(auditor, criterion), criterion.question, study.request.given
    name, title, meaning, of, banded = described(study, criterion)
    parts = [part for part in PARTS.get(name, ()) if part in failed]
    decision = criterion.decision
    fails, tolerated = found.verdict == "fails", found.verdict == "holds" and bool(question.tolerance)
    inherited = _inherited(decision.theorem, decision.question, parts) if decision else ""
    hindered = _hindrance(study, criterion)
    reason = inherited or hindered or _reason(auditor, criterion)
    cited = cited_rates(study, auditor, criterion, gaps)
    evidence = "" if inherited or hindered else _evidence(auditor, criterion, found)
    of_known = found.rule in ("ratio", "cutoffs")
    unknown = only_unknown(auditor, decision.question) if decision and fails and not of_known else []
    binned = binned_controls(auditor, question) if fails else []
    caveats = list(_caveats(unknown, binned, question))
    if found.verdict == "holds":
        caveats += dict.fromkeys(narrowings(study, question))
        caveats += of_means(study, auditor, decision.question) if decision else ()
    unordered = decision and any(isinstance(each, JointGap | RareValues) for each in decision.reservations)
    if decision and (tolerated or unordered) and name == "independence":
        require_no_lost_order(study.table, decision.question, study.target, study.request.codes)
    lead = f"{stated(title, criterion)}: {reason}" + (f" ({evidence})." if evidence else ".")
    others = [gap for gap in gaps if not cited or gap.rate != (cited.rate or "selection")]
    rates = [rates_sentence(cited, tolerated)] if cited else []
    return Decided(
        criterion.protected,
        name,
        found,
        of=of,
        given=given,
        banded=banded,
        title=title,
        meaning=f"{meaning}.",
        reason=reason,
        failed_parts=parts,
        sentence=" ".join([lead, *caveats, *rates, *map(rates_sentence, others)]),
        gaps=gaps,
        cited=cited,
        evidence=evidence,
        only_unknown=unknown,
        binned=binned,
        caveats=caveats,
        measured=bool(evidence) or (fails and not inherited),
        hindered=bool(hindered),
        tolerated=tolerated,
    )


def with_reservations(auditor: Auditor, criterion: Criterion, found: Decided) -> Decided:
    """Its `reason` only points to what blocks its verdict, which a report says once for all criteria."""
    listed = reports(criterion.decision.reservations if criterion.decision else (), auditor.waived)
    if not (blocks := [each for each in listed if not each.waived]):
        return replace(found, reservations=listed)
    sentence = " ".join([f"{stated(found.title, criterion)}.", *(each.sentence() for each in blocks)])
    found = replace(found, reason=blocked_by(blocks), sentence=sentence, reservations=listed)
    return replace(found, evidence="", measured=False, hindered=False)


def _inherited(theorem: Theorem | None, question: FairnessClaim, parts: list[str]) -> str:
    """A failure that follows from another has no evidence of its own."""
    if theorem is None or theorem.rule != "subset":
        return ""
    smaller = cast(FairnessClaim, theorem.premises[0].judgment).protected
    if smaller != question.protected:
        return f"it fails for {crossed(smaller)} alone"
    return f"its part {_TITLES[parts[0]]} fails" if parts else "it fails in one stratum"


def _hindrance(study: Study, criterion: Criterion) -> str:
    """What in the table itself keeps the criterion from holding, and the flag that would settle that."""
    question = criterion.question
    refusal = criterion.decision.shortfall if criterion.decision else None
    if isinstance(refusal, SpellingsDiffer):
        columns = ",".join(map(printer.name, source_columns(study.table.spec, refusal.variable)))
        said = f"spellings of {refusal.variable} that count as one value fare far apart"
        return f"{said}; --distinct {shlex.quote(columns)} keeps them apart"
    if isinstance(refusal, BlankGap | BlankCell | BlankDoubt):
        empty = study.request.target.variable
        gap = f"a gap beyond {significant(question.tolerance, 6)}" if question.tolerance else "a gap"
        where = shlex.quote(f"{printer.name(empty)} != missing")
        return f"the rows without {empty} could hide {gap}; --where {where} leaves them out"
    return ""


def _evidence(auditor: Auditor, criterion: Criterion, found: Adjudication) -> str:
    decision, theory = criterion.decision, auditor.theory
    if decision is None or auditor.data.exact:
        return ""
    if found.gap_at_least is not None:
        strata = len(auditor.strata(decision.question))
        gap = "average gap" if found.rule == "average" and strata > 1 else "gap"
        gap += " at some cutoff" if found.rule == "cutoffs" else ""
        return f"{gap} at least {_rounded_down(found.gap_at_least, criterion.question.tolerance)}"
    pairs, p = auditor.strata(decision.question).pairs, found.p_value
    if p is None or not pairs or criterion.question.tolerance:
        return ""
    said = p_value(p) if pairs == 1 else f"joint {p_value(p)}"
    if found.verdict == "undecided" and rejects(p, theory.alpha):
        return f"{said}, above this test's {significant(theory.level, 2)}"
    return said


def _rounded_down(bound: Fraction, tolerance: Fraction) -> str:
    """With digits enough to show that it exceeds the tolerance."""
    for digits in range(2, 16):
        rounded = Context(digits, ROUND_FLOOR).divide(Decimal(bound.numerator), bound.denominator)
        if rounded > tolerance:
            break
    return f"{rounded:f}"


def _caveats(unknown: list[str], binned: list[str], question: FairnessClaim) -> Iterator[str]:
    if unknown:
        much = " that much" if question.tolerance else ""
        yield f"Only the group of unknown {' or '.join(unknown)} is shown to differ{much}."
    if binned:
        yield bins_caveat(binned)


def _reason(auditor: Auditor, criterion: Criterion) -> str:
    decision, tolerance = criterion.decision, criterion.question.tolerance
    if decision is None:
        return criterion.obstacle
    limit, strata = significant(tolerance, 6), auditor.strata(decision.question)
    if criterion.verdict == "fails":
        if tolerance:
            return f"groups differ by more than {limit}"
        return "groups differ" if auditor.data.exact else "groups differ by more than chance explains"
    if criterion.verdict == "holds":
        limit += " at any cutoff" if isinstance(decision.question, AtCutoffs) else ""
        return f"no gap exceeds {limit}" if tolerance else "there is no gap"
    if criterion.lack:
        return criterion.lack
    if not strata.pairs:
        return "no two groups have rows that can be compared"
    refusal = decision.shortfall
    if isinstance(refusal, AbsentGroup | AbsentValue) and (auditor.data.exact or tolerance):
        return "some group lacks the rows to be compared"
    if tolerance:
        return f"the gaps are shown neither to exceed {limit} nor to lie within it"
    return "no difference is established, which does not show that there is none"


def rates_sentence(gap: RateGap | CitedRates, with_ratio: bool = False) -> str:
    ends = gap.higher, gap.lower
    higher, lower = (
        f"{rate} for {end.who.label} ({amount(end.rate.k)} of {amount(end.rate.n)})"
        for end, rate in zip(ends, percents_apart(*(end.rate.value for end in ends)), strict=True)
    )
    where = stratum_words(gap.stratum)
    what = _RATE_NAMES[gap.rate] if gap.rate else f"share with {gap.event}"
    ratio = f", a ratio of {proportion(gap.ratio)}" if with_ratio and gap.ratio is not None else ""
    lead = f"Where {where}, the" if where else "The"
    return f"{lead} {what} is {higher} and {lower}{ratio}."
