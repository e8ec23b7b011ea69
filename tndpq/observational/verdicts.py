"""A decided criterion with its evidence, and in plain words."""

from collections.abc import Sequence, Set

from tndpq.audit.auditor import Auditor
from tndpq.kernel import reasons as no
from tndpq.numerals import amount
from tndpq.observational.comparisons import RateGap
from tndpq.observational.criteria import PARTS, RATES_OF, Criterion
from tndpq.observational.rates import Json
from tndpq.observational.study import Study
from tndpq.syntax import printer
from tndpq.text import listing

RATE_NAMES = {
    "selection": "selection rate",
    "base": "base rate",
    "tpr": "true positive rate",
    "fnr": "false negative rate",
    "fpr": "false positive rate",
    "tnr": "true negative rate",
    "ppv": "positive predictive value",
    "npv": "negative predictive value",
}
_WORDS = {
    "independence": ("independence", "Every group is selected equally often"),
    "separation": ("separation", "Both kinds of error are equally common in every group"),
    "sufficiency": ("sufficiency", "A result, positive or negative, is right equally often in every group"),
    "predictive_parity": ("predictive parity", "A positive result is right equally often in every group"),
    "equal_fpr": (
        "equal FPR",
        "People without the outcome are wrongly selected equally often in every group",
    ),
    "equal_fnr": ("equal FNR", "People with the outcome are missed equally often in every group"),
    "score_independence": ("score independence", "Every group gets the same spread of scores"),
    "score_separation": (
        "score separation",
        "People with the same outcome get the same spread of scores in every group",
    ),
    "score_sufficiency": ("score sufficiency", "A score means the same chance of the outcome in every group"),
}
_CLASSES = "Every group gets each result equally often"


def verdict_dict(auditor: Auditor, criterion: Criterion) -> Json:
    """The verdict, the kernel's step for it, and the stratified test's p-value before any allowance."""
    theorem, decision = criterion.theorem, criterion.decision
    return {
        "verdict": criterion.verdict,
        "rule": theorem and theorem.rule,
        "theorem": theorem and auditor.name_of(theorem),
        "judgment": printer.judgment(theorem.judgment if theorem else criterion.question),
        "p_value": decision and auditor.p_value(decision.question),
    }


def criterion_dict(
    study: Study, auditor: Auditor, criterion: Criterion, gaps: Sequence[RateGap], failed: Set[str]
) -> Json:
    """`failed` names the criteria that fail for the same protected variables."""
    title, meaning = _WORDS[criterion.name]
    question, given, score = criterion.question, study.request.given, study.score
    of_score = criterion.name not in RATES_OF
    meaning = meaning if study.flag or of_score else _CLASSES
    banded = bool(
        score and score.scale.banded and of_score and score.compared in (question.on, *question.given)
    )
    # A verdict on the bands is not one on the score, so it goes by another name.
    title, meaning = "banded " * banded + title, meaning + ", with the scores in bands" * banded
    meaning += f", among people alike in {listing(given)}" * bool(given)
    reason = _reason(auditor, criterion)
    parts = [name for name in PARTS.get(criterion.name, ()) if name in failed]
    if parts and criterion.theorem and criterion.theorem.rule == "subset":
        reason = f"its part {_WORDS[parts[0]][0]} fails"
    lead = f"{title[0].upper()}{title[1:]} {'is ' * (criterion.verdict == 'undecided')}{criterion.verdict}"
    sentences = [f"{lead} for {' × '.join(criterion.protected)}: {reason}."]
    sentences += [_gap_sentence(gap, given) for gap in gaps]
    return {
        "protected": list(criterion.protected),
        "name": "banded_" * banded + criterion.name,
        **verdict_dict(auditor, criterion),
        "of": "score" if of_score else "target",
        "given": list(given),
        "banded": banded,
        "title": title,
        "meaning": f"{meaning}.",
        "reason": reason,
        "failed_parts": parts,
        "sentence": " ".join(sentences),
        "gaps": [gap.to_dict(given) for gap in gaps],
    }


def _reason(auditor: Auditor, criterion: Criterion) -> str:
    decision, tolerance = criterion.decision, criterion.question.tolerance
    if decision is None:
        return criterion.obstacle
    limit, strata = f"{float(tolerance):g}", auditor.strata(decision.question)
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


def _gap_sentence(gap: RateGap, given: Sequence[str]) -> str:
    ends = [
        f"{float(rate.value):.1%} for {group.label} ({amount(rate.tally.total)} of {amount(rate.tally.n)})"
        for group, rate in (gap.higher, gap.lower)
    ]
    stratum = listing([f"{name} is {value}" for name, value in zip(given, gap.stratum, strict=True)])
    return f"{f'Where {stratum}, the' if given else 'The'} {RATE_NAMES[gap.rate]} is {ends[0]} and {ends[1]}."
