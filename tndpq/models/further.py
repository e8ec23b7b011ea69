"""Before the rows make anything fair: does the model know their values, and do other inputs agree?"""

from collections.abc import Iterator
from contextlib import suppress
from math import prod
from typing import Any

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.models.asking.answers import Answers
from tndpq.models.asking.queries import ask_twins
from tndpq.models.asking.synthetic_inputs import try_new_inputs
from tndpq.models.asking.twins import Twins
from tndpq.models.cases import Cases
from tndpq.models.everywhere.global_verification import GlobalVerification
from tndpq.models.preparation.absent import absent_values
from tndpq.models.preparation.cells import FEW_VALUES, is_number, value_of
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.models.preparation.unseen_categories import (
    KnownCategories,
    UnseenCategories,
    probe_categories,
    unlisted,
)


def tried_further(
    prepared: PreparedInputs, cases: Cases, survey: GlobalVerification | None
) -> tuple[Cases, KnownCategories]:
    """A `survey` that bounds the answers has already looked everywhere. One of scores shows where to look."""
    model, request = prepared.model, cases.request
    shown = all(case.pairs for case in cases.all)
    if survey and (survey.reading.gives_answers or shown):
        met = KnownCategories(strangers_to(prepared, survey))
    elif shown:
        met = KnownCategories(unlisted(prepared) if model.kind != "function" else [])
    else:
        met = probe_categories(prepared, request.protected)
    if shown:
        return cases, met
    cases = _with_absent_groups(prepared, cases, met)
    if (survey and survey.reading.gives_answers) or all(case.pairs for case in cases.all):
        return cases, met
    seeds = list(_witnesses(survey)) if survey else []
    if new := try_new_inputs(model, cases.twins, prepared.source, met.others, cases.answers, seeds):
        return _asked_again(cases, new.twins, new.answers, new.distance) or cases, met
    return cases, met


def _asked_again(cases: Cases, twins: Twins, answers: Answers, oddness: Any = None) -> Cases | None:
    """None if the further answers are numbers, which no tolerance on rows can bound."""
    if cases.request.tolerance and answers.kind == "numbers" != cases.answers.kind:
        return None
    return Cases(twins, answers, cases.request, cases.label, cases.actual, oddness)


def _with_absent_groups(prepared: PreparedInputs, cases: Cases, met: KnownCategories) -> Cases:
    """With twins in the groups that no row has. `met` is told of those that they cannot be put in."""
    request = cases.request
    for name in request.protected:
        twins, absent = cases.twins, absent_values(prepared, name, request.tolerance)
        # A number that the model answers otherwise for is no sign of another coding if it makes a twin.
        beyond = not request.tolerance and len(twins.columns[name]) > FEW_VALUES
        met.unseen = [each for each in met.unseen if not _makes_twins(each, name, beyond)]
        if any(each.input == name for each in met.unseen):  # Its own groups must first be spelt right.
            continue
        met.always_filled += [name] * absent.but_missing
        if not absent.cells:
            continue
        met.untried[name] = tuple(str(value_of(cell)) for cell in absent.cells)
        if name in twins.roles.coded.values():  # No row says what its codes would hold.
            continue
        # Each library has its own error for a cell that a type cannot hold.
        with suppress(TndpqError, TypeError, ValueError, OverflowError):
            wider = twins.with_groups({name: twins.columns[name].extended(absent.cells)})
            if wider.strata * prod(wider.sizes) > limits.CELLS:
                continue
            if again := _asked_again(cases, wider, ask_twins(prepared.model, wider)):
                cases = again
                del met.untried[name]
    return cases


def _makes_twins(strangers: UnseenCategories, name: str, beyond: bool) -> bool:
    """Whether the model only sets apart numbers between the rows' own or, where those count, `beyond`."""
    cells, instead = strangers.cells, strangers.instead
    if strangers.input != name or strangers.certain or not all(map(is_number, (*cells, *instead))):
        return False
    return beyond or any(min(cells) < each < max(cells) for each in instead)


def _witnesses(survey: GlobalVerification) -> Iterator[dict[str, Any]]:
    for searched in survey.searched.values():
        if searched.bounds and (pair := searched.bounds.witness):
            frame = survey.reading.frame([survey.recoding.original(pair.higher)])
            yield {name: frame.iloc[:, at].tolist()[0] for at, name in enumerate(survey.reading.names)}


def strangers_to(prepared: PreparedInputs, survey: GlobalVerification) -> list[UnseenCategories]:
    """The table's cells that a readable model takes for "any other"."""
    twins, found = prepared.twins, []
    for name, listed in survey.reading.plain.listed.items():
        if listed and name in twins.columns and name not in survey.reading.partial:
            entries = {survey.reading.entry(name, cell): cell for cell in twins.columns[name].items}
            if cells := [
                cell for entry, cell in entries.items() if entry is not None and entry not in listed
            ]:
                found.append(
                    UnseenCategories(name, cells, sorted(listed, key=lambda each: (each in entries, each)))
                )
    return found
