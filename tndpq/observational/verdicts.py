"""A decided criterion with its evidence, and in plain words."""

from collections.abc import Set
from dataclasses import dataclass, field

from tndpq.audit.auditor import Auditor
from tndpq.edge import HIDDEN, INLINE
from tndpq.kernel import reasons as no
from tndpq.kernel.trusted import rejects
from tndpq.numerals import amount, percent, significant
from tndpq.observational.criteria import PARTS, RATES_OF, Criterion
from tndpq.observational.measures.comparisons import RateGap
from tndpq.observational.study.opening import Study
from tndpq.syntax import printer
from tndpq.text import listing

WORST_FIRST = ("fails", "undecided", "holds")
_RATE_NAMES = {
    "selection": "selection rate",
    "fnr": "false negative rate",
    "fpr": "false positive rate",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
}
_MEANINGS = {
    "independence": "Every group is selected equally often",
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


@dataclass(frozen=True)
class Ruling:
    """The verdict, the kernel's step for it, and the stratified test's p-value before any allowance."""

    verdict: str
    rule: str | None
    theorem: str | None
    judgment: str
    p_value: float | None


@dataclass(frozen=True)
class Decided:
    protected: tuple[str, ...]
    name: str
    ruling: Ruling = field(metadata=INLINE)
    of: str
    given: tuple[str, ...]
    banded: bool
    title: str
    meaning: str
    reason: str
    failed_parts: list[str]
    sentence: str
    gaps: list[RateGap]
    measured: bool = field(metadata=HIDDEN)
    """Whether a gap or a p-value explains the verdict better than `reason`."""
    clearest: RateGap | None = field(metadata=HIDDEN)
    pair_p: float | None = field(metadata=HIDDEN)
    """Fisher's p for `clearest`, if that is the only pair and agrees with the stratified test."""


def ruling(auditor: Auditor, criterion: Criterion) -> Ruling:
    p = auditor.p_value(criterion.decision.question) if criterion.decision else None
    theorem = criterion.decision.theorem if criterion.decision else None
    rule, name = (theorem.rule, auditor.name_of(theorem)) if theorem else (None, None)
    judgment = printer.judgment(theorem.judgment if theorem else criterion.question)
    return Ruling(criterion.verdict, rule, name, judgment, p)


def decided(
    study: Study, auditor: Auditor, criterion: Criterion, gaps: list[RateGap], failed: Set[str]
) -> Decided:
    """`failed` names the criteria that fail for the same protected variables."""
    name, found, level = criterion.name, ruling(auditor, criterion), auditor.theory.level
    question, given, score = criterion.question, study.request.given, study.score
    title, of_score = _TITLES[name], name not in RATES_OF
    meaning = _MEANINGS[name] if study.flag or of_score else _CLASSES
    bands = score.compared if score and score.scale.banded else None
    banded = of_score and bands is not None and bands in (question.on, *question.given)
    if banded:  # A verdict on the bands is not one on the score, so it goes by another name.
        name, title, meaning = f"banded_{name}", f"banded {title}", f"{meaning}, with the scores in bands"
    if given:
        meaning += f", among people alike in {listing(given)}"
    parts = [part for part in PARTS.get(name, ()) if part in failed]
    by_part = bool(parts) and found.rule == "subset"
    reason = f"its part {_TITLES[parts[0]]} fails" if by_part else _reason(auditor, criterion)
    verb = "is undecided" if found.verdict == "undecided" else found.verdict
    lead = f"{title[0].upper()}{title[1:]} {verb} for {' × '.join(criterion.protected)}: {reason}."
    p_explains = found.verdict == "undecided" and found.p_value is not None and not question.tolerance
    clearest = min(gaps, key=lambda gap: (gap.p_value or 0, -gap.difference), default=None)
    p = clearest.p_value if clearest and clearest.pairs == 1 else None
    overall = found.p_value
    agrees = p is not None and overall is not None and rejects(p, level) == rejects(overall, level)
    return Decided(
        criterion.protected,
        name,
        found,
        of="score" if of_score else "target",
        given=given,
        banded=banded,
        title=title,
        meaning=f"{meaning}.",
        reason=reason,
        failed_parts=parts,
        sentence=" ".join([lead, *map(_gap_sentence, gaps)]),
        gaps=gaps,
        measured=p_explains or (found.verdict == "fails" and not by_part),
        clearest=clearest,
        pair_p=p if agrees else None,
    )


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
        return f"no gap exceeds {limit}" if tolerance else "there is no gap"
    if not strata.pairs:
        return "no two groups have rows that can be compared"
    refusal = decision.refusals.get("exhaustion")
    if isinstance(refusal, no.AbsentGroup | no.AbsentValue) and (auditor.data.exact or tolerance):
        return "some group lacks the rows to be compared"
    if tolerance:
        return f"the gaps are shown neither to exceed {limit} nor to lie within it"
    return "no difference is established, which does not show that there is none"


def _gap_sentence(gap: RateGap) -> str:
    higher, lower = (
        f"{percent(end.rate.value)} for {end.who.label} ({amount(end.rate.k)} of {amount(end.rate.n)})"
        for end in (gap.higher, gap.lower)
    )
    where = listing([f"{name} is {value}" for name, value in gap.stratum.items()])
    return f"{f'Where {where}, the' if where else 'The'} {_RATE_NAMES[gap.rate]} is {higher} and {lower}."
