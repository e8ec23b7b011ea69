"""The rates as statistical judgments, beside the theorems that the verdicts already are."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast

from tndpq.auditing.certificate import certificate_files
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.judgments import Claim, FairnessClaim, Frequency, Sequent
from tndpq.observational.analysis import Analysis
from tndpq.observational.measures.distances import target_values
from tndpq.observational.measures.rates import Named
from tndpq.observational.study.opening import Study
from tndpq.text import listing

Query = tuple[Context, Context]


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
    if outcome and study.by_probability:
        queries["tpr"] = (queries.pop("fnr")[0], flag.event(True))
    elif outcome:
        queries["ppv"] = (flag.event(True).join(study.known), outcome.event(True))
        queries["npv"] = (flag.event(False).join(study.known), outcome.event(False))
    return queries


class _Counts:
    """Proposes each count to the kernel once."""

    def __init__(self, analysis: Analysis) -> None:
        self.auditor, self.queries = analysis.auditor, _queries(analysis.study)
        self._proposed = set[Query]()

    def observe(self, who: Named, name: str) -> None:
        """There is no step for a rate that is undefined."""
        among, ((variable, values),) = self.queries[name]
        if not (present := [value for value in self.auditor.data.values(variable) if value]):
            return
        # A step may not name a value that no row has, so it counts one that some row has.
        event = Context.of([variable], [next((value for value in present if value in values), present[0])])
        query = (Context.of([*who.group], who.key).join(among), event)
        if query in self._proposed or (tally := self.auditor.data.tally(*query)) is None:
            return
        self._proposed.add(query)
        if tally.squares is None and tally.n % 1 == 0 == tally.total % 1:
            self.auditor.accept(Frequency(*query, None, None), "observation")
        else:
            self.auditor.accept(Sequent(*query, None), "ground")


def metrics_certificate(analysis: Analysis, path: Path, about: Sequence[str] = ()) -> dict[Path, str | bytes]:
    """With `--require` its verdicts are the required ones, so that `check` comes to the same verdict."""
    auditor, required, remarks = analysis.auditor, analysis.study.request.required, list(about)
    if required:
        answers = (each.assessment.theorem for each in analysis.judged if each.assessment)
        kept = {each.judgment for each in answers if each}
        verdicts = (each for each in auditor.proof.remembered if isinstance(each.judgment, FairnessClaim))
        auditor.withdraw([each for each in verdicts if each.judgment not in kept])
        remarks.append(f"It has verdicts only on what was required: {listing(required, len(required))}.")
    counts = _Counts(analysis)
    for part in analysis.parts:
        for group in part.groups:
            for name in counts.queries:
                counts.observe(group.who, name)
    undecided = [
        (cast(Claim, each.question), f"Neither shown nor ruled out: {each.name}")
        for each in analysis.judged
        if each.verdict == "undecided"
    ]
    return certificate_files(auditor, path, remarks, undecided)
