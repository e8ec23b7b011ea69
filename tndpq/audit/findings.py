"""A decision as an auditor reads it: the verdict, the cells that show it, and what would decide it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from tndpq.audit import advice
from tndpq.audit.auditor import Auditor, Decision, Verdict
from tndpq.audit.contrasts import ENOUGH_ROWS, Contrast, effect
from tndpq.kernel.judgments import Fairness
from tndpq.messages.evidence import supports
from tndpq.numerals import p_value
from tndpq.syntax import printer
from tndpq.text import listing

_CELLS_SHOWN = 3


@dataclass(frozen=True)
class Finding:
    """The verdict on one set of protected variables. docs/commands.md describes each field."""

    protected: list[str]
    given: list[str]
    verdict: Verdict
    rule: str | None
    p_value: float | None
    coverage: float
    witness: dict[str, Any] | None
    cells: list[dict[str, Any]]
    effect: dict[str, Any] | None
    gerrymandered: bool
    summary: str
    advice: list[str]
    judgment: str | None
    rests_on: list[str]
    individuals: dict[str, Any] | None = None
    """With a model: the shares whose answer has `changed` and whose label has `flipped`."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def findings(auditor: Auditor, questions: Sequence[Fairness], decisions: Sequence[Decision]) -> list[Finding]:
    """`questions` give the variables in the user's order."""
    verdicts = {(frozenset(each.question.protected), each.question.given): each.verdict for each in decisions}
    found = []
    for question, decision in zip(questions, decisions, strict=True):
        whole, given = frozenset(question.protected), decision.question.given
        parts = [verdict for (part, same), verdict in verdicts.items() if same == given and part < whole]
        gerrymandered = decision.verdict == "unfair" and bool(parts) and "unfair" not in parts
        found.append(_finding(auditor, question, decision, gerrymandered))
    return found


def _reordered(values: dict[str, str], names: Sequence[str]) -> dict[str, str]:
    return {name: values[name] for name in names}


def _finding(auditor: Auditor, asked: Fairness, decision: Decision, gerrymandered: bool) -> Finding:
    question, theorem, data = decision.question, decision.theorem, auditor.data
    target, strata = auditor.theory.about(question), auditor.strata(question)
    coverage, p = advice.coverage(strata), auditor.p_value(question)

    def described(contrast: Contrast) -> dict[str, Any]:
        cell = contrast.to_dict(question.protected, question.given)
        for side in (cell["higher"], cell["lower"]):
            side["group"] = _reordered(side["group"], asked.protected)
        stratum = _reordered(cell["stratum"], asked.given)
        return cell | {"stratum": stratum, "proved": contrast is decision.witness}

    large = [each for each in decision.contrasts if each.rows >= ENOUGH_ROWS and each is not decision.witness]
    if data.exact:  # Every cell of an exact table is a fact, however small.
        large += [
            each for each in decision.contrasts if each.rows < ENOUGH_ROWS and each is not decision.witness
        ]
    shown = [*filter(None, [decision.witness]), *(each for each in large if each.gap > question.tolerance)]
    cells = [described(each) for each in shown[:_CELLS_SHOWN]] if decision.verdict == "unfair" else []
    size = (
        effect(data, strata, target, auditor.theory.level) if decision.contrasts or not data.exact else None
    )
    average = size.to_dict(question.protected) if size else None
    if average:
        average |= {side: _reordered(average[side], asked.protected) for side in ("higher", "lower")}
    return Finding(
        protected=list(asked.protected),
        given=list(asked.given),
        verdict=decision.verdict,
        rule=theorem.rule if theorem else None,
        p_value=p,
        coverage=coverage,
        witness=cells[0] if cells else None,
        cells=cells,
        effect=average,
        gerrymandered=gerrymandered,
        summary=_summary(auditor, asked, decision, coverage, p),
        advice=advice.advise(auditor, decision, coverage),
        judgment=printer.judgment(theorem.judgment) if theorem else None,
        rests_on=supports(theorem.rests_on, auditor.setting) if theorem else [],
    )


def _summary(auditor: Auditor, asked: Fairness, decision: Decision, coverage: float, p: float | None) -> str:
    target, tolerance = auditor.theory.about(asked), printer.number(asked.tolerance)
    who = listing(asked.protected) + " together" * (len(asked.protected) > 1)
    among = f" among people alike in {listing(asked.given)}" if asked.given else ""
    test = "" if p is None else f" ({p_value(p)})"
    rule = decision.theorem and decision.theorem.rule
    if decision.theorem and rule == "subset":
        part = decision.theorem.premises[0].judgment
        return (
            f"{target} differs by {who}{among}, since it does by {listing(getattr(part, 'protected', ()))}."
        )
    if decision.verdict == "unfair":
        by = f" by more than {tolerance}" if asked.tolerance else ""
        return f"{target} differs{by} with {who}{among}{test if rule == 'test' else ''}."
    if rule == "separation":
        data = "the table agrees" if p is None else f"the data do not refute it{test}"
        data = data if coverage else "the data cannot test it, since no stratum holds two groups"
        return f"By the causal graph, {target} cannot depend on {who}{among}; {data}."
    if rule == "exhaustion":
        same = f"differs by at most {tolerance}" if asked.tolerance else "is exactly the same"
        scope = ", in every stratum that occurs" if among else ""
        return f"{target} {same} across {who}{among}{scope}."
    if not ((several := auditor.known_groups(decision.question) > 1) and coverage):
        lack = "No stratum holds two groups" if several else "There is at most one known group"
        return f"{lack} of {who}, so nothing can be compared."
    if asked.tolerance:
        gap = f"A gap in {target} of more than {tolerance}"
        return f"{gap} with {who}{among} is neither shown nor ruled out{test}."
    if p is None:
        return f"{target} does not differ with {who}{among} where groups can be compared, but not all can."
    return f"A difference in {target} with {who}{among} is neither shown nor ruled out{test}."
