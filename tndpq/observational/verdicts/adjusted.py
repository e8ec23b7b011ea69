"""A criterion that was asked with `--adjust`. It fails or stays undecided."""

from typing import cast

from tndpq.auditing.adjusted import adjusting
from tndpq.auditing.auditor import Auditor
from tndpq.kernel.judgments import Adjusted, FairnessClaim
from tndpq.numerals import in_points, p_value
from tndpq.observational.study.opening import Study
from tndpq.observational.verdicts.criteria import Criterion
from tndpq.observational.verdicts.results import Adjudication, Decided
from tndpq.observational.verdicts.words import described, stated
from tndpq.syntax import printer
from tndpq.text import crossed, group_words


def decided_after_controls(study: Study, auditor: Auditor, criterion: Criterion) -> Decided:
    asked, decision = cast(Adjusted, criterion.question), criterion.decision
    theorem, after, reason = decision.theorem if decision else None, None, criterion.obstacle
    if decision:
        # Within a part of the rows, a control may well be constant or fix the group.
        if criterion.name.endswith("independence") and len(asked.protected) == 1 and not asked.among:
            adjusting.require_good_controls(auditor, decision)
        after = adjusting.after_controls(auditor, asked, decision)
        if after is None:
            reason = auditor.explain(decision.refusals["adjusted"], decision.question, "adjusted").message
    p, evidence = after.gaps[0].p_value if after else None, ""
    if after:
        gap = after.gaps[0]
        what = after.about if gap.value is None else f"{after.about} {gap.value}"
        evidence = (
            f"{what}: {in_points(gap.gap)} points ({in_points(gap.low)} to {in_points(gap.high)}) higher for "
            f"{group_words(gap.higher)} than {group_words(gap.lower)}, {p_value(gap.p_value)}"
        )
        reason = (
            "a gap remains" if theorem else "no gap is established, which does not show that there is none"
        )
    if theorem and theorem.premises:
        part = cast(FairnessClaim, theorem.premises[0].judgment)
        reason, evidence = f"it fails for {crossed(part.protected)} alone", ""
    ruling = Adjudication(
        verdict=criterion.verdict,
        rule=theorem.rule if theorem else None,
        theorem=auditor.name_of(theorem) if theorem else None,
        judgment=printer.judgment(theorem.judgment if theorem else asked),
        p_value=p,
        gap_at_least=theorem.evidence.bound if theorem else None,
        gap_at_most=None,
    )
    name, title, meaning, of, banded = described(study, criterion)
    controls = f"after adjusting for {adjusting.controls_in_words(asked.adjusting)}"
    caveats = list(adjusting.adjusted_caveats(auditor, asked, after, unfair=bool(theorem)))
    lead = f"{stated(title, criterion)}, {controls}: {reason}."
    return Decided(
        asked.protected,
        name,
        ruling,
        of=of,
        given=study.request.given,
        banded=banded,
        title=f"adjusted {title}",
        meaning=f"{meaning}, {controls}.",
        reason=reason,
        failed_parts=[],
        sentence=" ".join([lead, *caveats]),
        gaps=[],
        cited=None,
        evidence=evidence,
        only_unknown=adjusting.only_unknown_after(after),
        binned=[],
        caveats=caveats,
        measured=bool(evidence),
        hindered=False,
        tolerated=False,
        adjusted=after,
    )
