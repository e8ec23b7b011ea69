"""The rates and gaps as statistical judgments, beside the theorems that the verdicts already are."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from tndpq.audit.certificate import certificate_files
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.judgments import Claim, Frequency, Sequent, Versus
from tndpq.kernel.step import Theorem
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import Key
from tndpq.observational.analysis import Analysis
from tndpq.observational.measures.comparisons import RateGap
from tndpq.observational.measures.distances import target_values
from tndpq.observational.measures.rates import Named
from tndpq.observational.study.opening import Study
from tndpq.observational.verdicts.results import Decided
from tndpq.text import counted

Query = tuple[Context, Context]
_TRUST = "`trust` says only that a test found no difference. It does not say that there is none."
_SHOWN_BY = {
    "independence": "selection",
    "sufficiency": "npv",
    "predictive_parity": "ppv",
    "equal_fpr": "fpr",
    "equal_fnr": "fnr",
}
"""For each rate, the narrowest criterion that asks it to be equal."""


def _queries(study: Study) -> dict[str, Query]:
    """Each rate as a context and an event. The other rates are one minus these."""
    flag, outcome = study.flag, study.outcome
    if flag is None:
        return {value: (EVERYONE, Context.of([study.target], [value])) for value in target_values(study)}
    queries: dict[str, Query] = {"selection": (EVERYONE, flag.event(True))}
    if outcome:
        queries |= {
            "base": (study.known, outcome.event(True)),
            "fpr": (outcome.event(False), flag.event(True)),
            "fnr": (outcome.event(True), flag.event(False)),
        }
    if outcome and study.by_chance:
        queries["tpr"] = (queries.pop("fnr")[0], flag.event(True))
    elif outcome:
        queries["ppv"] = (flag.event(True).join(study.known), outcome.event(True))
        queries["npv"] = (flag.event(False).join(study.known), outcome.event(False))
    return queries


class _Counts:
    """Proposes each count to the kernel once."""

    def __init__(self, analysis: Analysis) -> None:
        self.auditor, self.study = analysis.auditor, analysis.study
        self.queries = _queries(self.study)
        self._accepted: dict[Query, Theorem | None] = {}

    def observe(self, who: Named, name: str, stratum: Key = ()) -> Theorem | None:
        """There is no step for a rate that is undefined."""
        given = self.study.request.given if stratum else ()
        among, ((variable, values),) = self.queries[name]
        present = [value for value in self.auditor.data.values(variable) if value]
        if not present:
            return None
        # A step may not name a value that no row has, so it counts one that some row has.
        event = Context.of([variable], [next((value for value in present if value in values), present[0])])
        query = (Context.of((*who.group, *given), (*who.key, *stratum)).join(among), event)
        if query not in self._accepted:
            self._accepted[query] = self._propose(*query)
        return self._accepted[query]

    def _propose(self, context: Context, event: Context) -> Theorem | None:
        if (tally := self.auditor.data.tally(context, event)) is None:
            return None
        if tally.squares is None and tally.n % 1 == 0 == tally.total % 1:
            return self.auditor.accept(Frequency(context, event, None, None), "observation")
        return self.auditor.accept(Sequent(context, event, None), "ground")

    def compare(self, criterion: Decided, gap: RateGap) -> None:
        """`untrust` needs a criterion that fails and a pair that shows it; `trust`, one that does not."""
        theory = self.auditor.theory
        if gap.p_value is None or gap.p_adjusted is None:
            return
        differ = criterion.verdict == "fails"
        agrees = rejects(gap.p_adjusted, theory.level) if differ else not rejects(gap.p_value, theory.alpha)
        if not agrees:
            return
        observed = (self.observe(end.who, gap.rate, gap.key) for end in (gap.higher, gap.lower))
        premises = [step for step in observed if step]
        if len(counts := [step.judgment for step in premises if isinstance(step.judgment, Frequency)]) == 2:
            one, other = counts
            claim = Versus("untrust" if differ else "trust", one.context, other.context, one.event)
            self.auditor.accept(claim, claim.verdict, premises)


def metrics_certificate(analysis: Analysis, path: Path, about: Sequence[str] = ()) -> dict[Path, str | bytes]:
    counts = _Counts(analysis)
    for part in analysis.parts:
        for group in part.groups:
            for name in counts.queries:
                counts.observe(group.who, name)
    for criterion in (each for part in analysis.parts for each in part.criteria):
        for gap in criterion.gaps:
            if _SHOWN_BY.get(criterion.name) == gap.rate:
                counts.compare(criterion, gap)
    undecided = [
        (cast(Claim, each.question), f"Neither shown nor ruled out: {each.name}")
        for each in analysis.every_criterion
        if each.verdict == "undecided"
    ]
    remarks = list(about)
    if any(step.rule == "trust" for step in analysis.auditor.steps.values()):
        remarks.append(_TRUST)
    if untrusts := sum(step.rule == "untrust" for step in analysis.auditor.steps.values()):
        remarks += [
            f"α is shared by the {counted(analysis.auditor.theory.family, 'test')} behind the verdicts.",
            f"`untrust` makes {untrusts} more at that level, which α does not cover. No theorem cites one.",
        ]
    return certificate_files(analysis.auditor, path, remarks, undecided)
