"""The rates as statistical judgments, beside the theorems that the verdicts already are."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import cast

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.certificate import Files, certificate_files
from tndpq.auditing.rates import Named
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.judgments import Claim, FairnessClaim, Frequency, Sequent
from tndpq.observational.analysis import Analysis
from tndpq.observational.measures.distances import target_values
from tndpq.observational.study.opening import Study
from tndpq.text import listing

Query = tuple[Context, Context]


def _queries(study: Study) -> dict[str, Query]:
    """Return each rate as a context and an event. The other rates are one minus these."""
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


def _observe(auditor: Auditor, who: Named, rate: Query) -> None:
    """Propose the step that counts a group's rate. There is none for a rate that is undefined."""
    among, ((variable, values),) = rate
    if not (present := [value for value in auditor.data.values(variable) if value]):
        return
    # A step may not name a value that no row has, so it counts one that some row has.
    event = Context.of([variable], [next((value for value in present if value in values), present[0])])
    query = (Context.of([*who.group], who.key).join(among), event)
    if (tally := auditor.data.tally(*query)) is None:
        return
    if tally.squares is None and tally.n % 1 == 0 == tally.total % 1:
        auditor.accept(Frequency(*query, None, None), "observation")
    else:
        auditor.accept(Sequent(*query, None), "ground")


def metrics_certificate(analysis: Analysis, path: Path, about: Sequence[str] = ()) -> Files:
    """Return the files. With `--require` they hold only those verdicts, so that `check` agrees."""
    auditor, required, remarks = analysis.auditor, analysis.study.request.required, list(about)
    if required:
        answers = (criterion.assessment.theorem for criterion in analysis.judged if criterion.assessment)
        kept = {theorem.judgment for theorem in answers if theorem}
        verdicts = (
            theorem for theorem in auditor.proof.remembered if isinstance(theorem.judgment, FairnessClaim)
        )
        auditor.withdraw([theorem for theorem in verdicts if theorem.judgment not in kept])
        remarks.append(f"It has verdicts only on what was required: {listing(required, len(required))}.")
    rates = _queries(analysis.study).values()
    for group, rate in product((group for part in analysis.parts for group in part.groups), rates):
        _observe(auditor, group.who, rate)
    if not auditor.steps:
        auditor.count_overall_rate(analysis.study.target)
    undecided = [
        (cast(Claim, criterion.question), f"Neither shown nor ruled out: {criterion.name}")
        for criterion in analysis.judged
        if criterion.verdict == "undecided"
    ]
    return certificate_files(auditor, path, remarks, undecided)
