"""Before the rows make anything fair: does the model know their values, and do other inputs agree?"""

from collections.abc import Iterator
from typing import Any

from tndpq.models.asking.answers import Reply
from tndpq.models.asking.novel import try_new_inputs
from tndpq.models.asking.queries import answers_of, joined
from tndpq.models.cases import Cases
from tndpq.models.everywhere.survey import Survey
from tndpq.models.feeding.interview import Interview
from tndpq.models.feeding.strangers import Acquaintance, Strangers, acquaintance, unlisted


def tried_further(
    interview: Interview, cases: Cases, reply: Reply, survey: Survey | None
) -> tuple[Cases, Acquaintance]:
    """A `survey` that bounds the answers has already looked everywhere. One of scores shows where to look."""
    model, twins, request = interview.model, interview.twins, cases.request
    if survey and (survey.reading.gives_answers or all(case.pairs for case in cases.all)):
        return cases, Acquaintance(strangers_to(interview, survey))
    if all(case.pairs for case in cases.all):
        return cases, Acquaintance(unlisted(twins, interview.known.own) if model.kind != "function" else [])
    met = acquaintance(model, twins, interview.known, request.protected)
    seeds = list(_witnesses(survey)) if survey else []
    if new := try_new_inputs(model, twins, interview.source, met.others, reply, seeds):
        answers = answers_of(new.twins, joined([reply, new.reply]))
        if not (request.tolerance and answers.kind == "numbers" != cases.answers.kind):
            return Cases(new.twins, answers, request, cases.label, new.distance), met
    return cases, met


def _witnesses(survey: Survey) -> Iterator[dict[str, Any]]:
    for searched in survey.searched.values():
        if survey.reading.frame and searched.bounds and (pair := searched.bounds.witness):
            frame = survey.reading.frame([survey.recoding.original(pair.higher)])
            yield {name: frame.iloc[:, at].tolist()[0] for at, name in enumerate(survey.reading.names)}


def strangers_to(interview: Interview, survey: Survey) -> list[Strangers]:
    """The table's cells that a readable model takes for "any other"."""
    twins, found = interview.twins, []
    for name, listed in survey.reading.plain.listed.items():
        if listed and name in twins.columns and name not in survey.reading.partial:
            entries = {survey.reading.entry(name, cell): cell for cell in twins.columns[name].items}
            if cells := [
                cell for entry, cell in entries.items() if entry is not None and entry not in listed
            ]:
                found.append(Strangers(name, cells, sorted(listed, key=lambda each: (each in entries, each))))
    return found
