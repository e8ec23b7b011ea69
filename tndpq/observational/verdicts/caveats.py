"""What a reader must know before taking a criterion's verdict at its word."""

from collections.abc import Iterator

from tndpq.auditing import caveats
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.findings import cell_pair
from tndpq.auditing.order import widest_cutoff
from tndpq.auditing.phrases import cutoff_words
from tndpq.kernel.judgments import FairnessClaim
from tndpq.observational.study.opening import Study


def binned_controls(auditor: Auditor, question: FairnessClaim) -> list[str]:
    """The variables held equal that were cut from numbers which could not be adjusted for."""
    loose = auditor.terms.controls - auditor.merged.columns(question).keys()
    return [name for name in caveats.binned(auditor.table, question.given) if name in loose]


def of_means(study: Study, auditor: Auditor, question: FairnessClaim) -> Iterator[str]:
    """Probabilities with the same mean may lie far apart."""
    if (strata := auditor.strata(question)).by_probability:
        yield "It holds of mean probabilities: a cutoff can part groups whose means are alike."
        if widest := widest_cutoff(auditor.data, strata):
            cell = cell_pair(question, question, widest)
            yield f"The widest gap at any cutoff is {cutoff_words(cell, study.target)}."


def narrowings(study: Study, question: FairnessClaim) -> Iterator[str]:
    """How the user's own `given` and `where` may have made a criterion hold."""
    request = study.request
    compared = [*request.target.variables, *(request.outcome.variables if request.outcome else ())]
    held = [*request.given, *(name for name in question.among.variables if name == request.by)]
    return caveats.narrowings(study.table, compared, question.protected, held)
