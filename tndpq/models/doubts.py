"""The reservations that a `fair` of twins would have. The gate weighs them."""

import re
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property

import numpy as np

from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding
from tndpq.errors import TndpqError
from tndpq.kernel.model.plain import PlainModel
from tndpq.kernel.reservations import ConstantModel, ConstantTarget, IncompleteRows, Reservation, SingleGroup
from tndpq.models import reservations as doubt
from tndpq.models.asking.queries import ask_twins
from tndpq.models.asking.twins import Twins
from tndpq.models.cases import Case, Cases
from tndpq.models.everywhere.global_verification import GlobalVerification
from tndpq.models.loading.model import DOUBLE_NOISE
from tndpq.models.preparation.absent import absent_codes, untried_reference
from tndpq.models.preparation.giveaways import Giveaway, giveaways
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.models.preparation.unread import is_unread
from tndpq.models.preparation.unseen_categories import KnownCategories
from tndpq.models.translations import Opaque

_ODD_ROWS = 0.01


def of_proof(survey: GlobalVerification, found: Finding, request: Request) -> Iterator[Reservation]:
    """Of a bound over every input, with a table or without."""
    worst, rows = found.worst, found.individuals
    turned = survey.recoding.plain.classes and worst and worst.higher.answer != worst.lower.answer
    if not request.tolerance and (turned or (rows and rows.flipped)):
        yield doubt.LabelAtTie()
    # Several classes' scores make one plain model, which reads a further input that picks the class.
    if survey.reading.plain.read.isdisjoint(survey.reading.names):
        yield ConstantModel()


def of_names(plain: PlainModel, part: Sequence[str], given: Sequence[str]) -> Iterator[Reservation]:
    """With no table, only names can show that `race_a` was changed without `race_b`."""
    numbers = [name for name in plain.named if name not in plain.listed]
    found = [
        Giveaway(other, name, "sibling")
        for name in part
        if name in numbers and (stem := re.match(r".+?[_=.:]", name))
        for other in numbers
        if other.startswith(stem[0]) and other in plain.read and other not in (*part, *given)
    ]
    if found:
        yield doubt.GroupGivenAway(tuple(found))


def of_decisions(twins: Twins, met: KnownCategories) -> list[Reservation]:
    """Of a pass for whole groups. The odd value that training never met cannot close a gap between them."""
    unknown = np.zeros(len(twins.group_of), bool)
    for each in (each for each in met.unseen if each.input in twins.rows.codes):
        cells, strange = twins.rows.columns[each.input].items, set(each.cells)
        marked = np.array([isinstance(cell, Hashable) and cell in strange for cell in cells])
        unknown |= marked[twins.rows.codes[each.input]]
    if twins.rows.share(unknown) <= _ODD_ROWS:
        return []
    return [doubt.UnknownValues(tuple(each.sentence() for each in met.unseen))]


class TableDoubts:
    """What a table shows. Nothing is worked out until some `fair` needs it."""

    def __init__(self, prepared: PreparedInputs, cases: Cases, survey: GlobalVerification | Opaque) -> None:
        self.prepared, self.cases, self.survey = prepared, cases, survey

    def _is_read(self, name: str) -> bool:
        if name not in self.cases.twins.roles.inputs:  # A `let` reads it.
            return True
        if isinstance(self.survey, GlobalVerification):
            return name in self.survey.reading.plain.read
        return not is_unread(self.prepared.model, self.cases.twins, name)

    @cached_property
    def _giveaways(self) -> list[Giveaway]:
        return giveaways(self.prepared, self.cases.request.given, self._is_read)

    @cached_property
    def _differing_in_unsettled(self) -> set[tuple[str, ...]] | None:
        """The subsets whose twins differ if `where` keeps what it cannot settle. None if the model fails."""
        try:
            twins = self.prepared.twins_with_unsettled()
            answers = ask_twins(self.prepared.model, twins)
        except TndpqError:
            return None
        cases = Cases(twins, answers, self.cases.request, self.cases.label, self.cases.actual)
        return {case.question.protected for case in cases.all if case.pairs}

    def _of_unsettled(self, part: Sequence[str]) -> Iterator[Reservation]:
        """A row that `where` drops for an empty cell has twins too, and the model can be asked about them."""
        source, roles = self.prepared.source, self.cases.twins.roles
        if not (source.spec.wheres and (rows := source.unsettled(())).dropped):
            return
        if any(self._is_read(each) for name in part for each in roles.carriers(name)):
            differing = self._differing_in_unsettled
            if differing is None or tuple(part) in differing:
                yield IncompleteRows(rows.empty, rows.merged)

    def of_inputs(self, part: Sequence[str]) -> Iterator[Reservation]:
        yield from self._of_unsettled(part)
        if found := tuple(each for each in self._giveaways if each.protected in part):
            yield doubt.GroupGivenAway(found)

    def of_rows(self, case: Case, met: KnownCategories) -> Iterator[Reservation]:
        """Of a verdict that rests on the answers for the rows' twins."""
        request, twins, part = self.cases.request, self.cases.twins, case.question.protected
        if all(len(set(filter(None, twins.columns[name].merged))) < 2 for name in part):
            yield SingleGroup(part[0])
            return
        scores = self.cases.answers.scores[: twins.real]
        if self.cases.chances and (scores == scores[0, 0]).all():  # The kernel sees both classes occur.
            yield ConstantTarget(request.target)
        if case.at_ties:
            yield doubt.LabelAtTie()
        yield from self.of_inputs(part)
        searched = self.survey.searched[part] if isinstance(self.survey, GlobalVerification) else None
        # A bound over every input covers the values that the model does not know, and those that it does.
        if searched and searched.bounded:
            return
        yield from self._of_values(part, met)
        if not searched and request.everywhere:
            yield doubt.NotEveryInput()
        elif searched and (request.everywhere or not request.tolerance):
            slight = searched.high is not None and searched.high <= DOUBLE_NOISE
            yield doubt.ScoresMayDiffer(float(searched.high or 0) if slight else None)

    def _of_values(self, part: Sequence[str], met: KnownCategories) -> Iterator[Reservation]:
        moved = {case.question.protected for case in self.cases.all if case.changes.worst}
        for name in part:
            if untried := met.untried.get(name) or tuple(absent_codes(self.prepared, name)):
                yield doubt.UntriedValues(name, untried)
            if dummies := untried_reference(self.prepared, name, self.cases.allowed):
                yield doubt.UntriedReference(name, dummies)
            if name in met.inert and (name,) not in moved and self._is_read(name):
                yield doubt.TreatedAsNonsense(name)
        # What the model does not read cannot matter to it, whatever else it fails to know.
        carriers = (each for name in part for each in self.cases.twins.roles.carriers(name))
        if met.unseen and any(map(self._is_read, carriers)):
            yield doubt.UnknownValues(tuple(each.sentence() for each in met.unseen))
