"""Finds the reservations of a `fair` between twins: each way in which it could be true and yet hollow."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from tndpq.auditing.results import TwinPair
from tndpq.errors import TndpqError
from tndpq.kernel.context import Names
from tndpq.kernel.reservations import ConstantModel, Reservation
from tndpq.kernel.table.reservations import ConstantTarget, IncompleteRows, SingleGroup
from tndpq.models.asking.queries import ask_twins
from tndpq.models.comparisons import QueriedModel
from tndpq.models.everywhere.dummies import unfair_reference
from tndpq.models.everywhere.global_verification import GlobalVerification
from tndpq.models.evidence import Evidence
from tndpq.models.loading.model import DOUBLE_NOISE
from tndpq.models.preparation.categories import absent_codes, untried_reference
from tndpq.models.preparation.cells import stem_of
from tndpq.models.preparation.giveaways import Giveaway, Sign, giveaways
from tndpq.models.preparation.probes import is_unread
from tndpq.models.reservations import ONLY_SCORES, UNKNOWN_VALUES, reservation
from tndpq.prose import filled, joined
from tndpq.text import listing, name_listing

_SIGNS: dict[Sign, str] = {
    "function": "`{input}` follows from {protected}, in whole or in part",
    "determines": "{protected} can be worked out from `{input}`",
    "one group": "`{input}` has common values that give {protected} away",
    "together": "{protected} can be worked out from `{input}` with {others}",
    "product": "`{input}` is a product of {protected} and {others}",
    "free text": "`{input}` is free text, which may give {protected} away",
    "name": "`{input}` is named like a code of {protected}, which the rows do not confirm",
    "sibling": "`{input}` and {protected} seem to code one variable",
}
_SHOWN = 4


def _given_away(signs: Sequence[Giveaway]) -> Reservation:
    shown = (
        filled(_SIGNS[sign], input=name, protected=protected, others=name_listing(others, _SHOWN))
        for name, protected, sign, others in signs[:_SHOWN]
    )
    names = dict.fromkeys(sign.input for sign in signs)
    return reservation("gives-group-away", signs=joined(shown, "; "), names=name_listing(names, len(names)))


class Guards:
    """Nothing is worked out until some `fair` needs it, since several guards query the model again."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._request, self._searched = evidence, evidence.request, evidence.searched

    def of_fair(self, part: Names, worst: TwinPair | None) -> Iterator[Reservation]:
        """Yield those of a `fair` for these variables, if one is in prospect. `worst` differ most."""
        proof, queried = self._evidence.proof, self._evidence.queried
        if isinstance(proof, GlobalVerification):
            if proof.searches[part].bounded:
                yield from self._of_inputs(part) if queried else self._of_names(proof, part)
                yield from self._of_bound(proof, part, worst)
        elif queried and not queried.comparisons[part].pairs:
            yield from self._of_answers(part)

    def _of_bound(
        self, searched: GlobalVerification, part: Names, worst: TwinPair | None
    ) -> Iterator[Reservation]:
        """Yield those of a bound over every input."""
        queried, translation = self._evidence.queried, searched.translation
        flips = searched.plain.classes and worst and worst.higher.answer != worst.lower.answer
        if not self._request.tolerance and (
            flips or (queried and queried.comparisons[part].individuals.flipped)
        ):
            yield reservation("tie")
        # Several classes' scores make one plain model, which reads a further input that picks the class.
        if translation.plain.read.isdisjoint(translation.names):
            yield ConstantModel()
        elif queried and searched.plain.network and not searched.plain.read.isdisjoint(part):
            yield from self._of_network(searched, part)

    def _of_network(self, searched: GlobalVerification, part: Names) -> Iterator[Reservation]:
        """Yield those for rows on another scale than in training, and for a group with no dummy."""
        prepared, on_rows = self._queried.prepared, self._queried.answers.scores[: self._queried.twins.real]
        if len(on_rows) > 1 and (on_rows == on_rows[0, 0]).all():
            yield ConstantTarget(self._request.target)
        for name in part:
            dummies: Sequence[str] = untried_reference(prepared, name, self._queried.allowed)
            if not dummies and self._request.everywhere and name not in prepared.source.spec.ranges:
                dummies = unfair_reference(
                    searched.translation,
                    searched.handed,
                    searched.source,
                    part,
                    name,
                    self._request.tolerance,
                )
            if dummies:
                untried = f"coded as 0 in all of {listing(dummies, _SHOWN)}"
                yield reservation("untried-values", name=name, untried=untried)

    def _of_answers(self, part: Names) -> Iterator[Reservation]:
        """Yield those of a verdict that rests on the answers for the rows' twins."""
        request, search = self._request, self._searched and self._searched.searches[part]
        if all(len(set(filter(None, self._queried.twins.columns[name].merged))) < 2 for name in part):
            yield SingleGroup(part[0])
            return
        # The kernel cannot see this once its table has a generated input, as another variable's witness.
        on_rows = self._queried.answers.scores[: self._queried.twins.real]
        if (on_rows == on_rows[0, 0]).all():
            yield ConstantTarget(request.target)
        if self._queried.comparisons[part].at_ties:
            yield reservation("tie")
        yield from self._of_inputs(part)
        # A bound over every input covers the values that the model does not know, and those that it does.
        if search and search.bounded:
            return
        yield from self._of_values(part)
        if self._evidence.generated:
            differ = self._queried.comparisons[part].worst or (search and search.witness)
            yield reservation(ONLY_SCORES if differ else "no-table")
        elif request.everywhere or (search and not request.tolerance):
            why = (
                "the scores behind its answers may differ between twins" if search else "the model is opaque"
            )
            if search and search.high is not None and search.high <= DOUBLE_NOISE:
                why += f", though by at most {float(search.high):.2g}, perhaps by rounding in training"
            yield reservation("not-every-input", why=why)

    def _of_inputs(self, part: Names) -> Iterator[Reservation]:
        """Yield those for rows that `where` cannot place, and for inputs that give the group away."""
        table = self._queried.prepared.source
        if table.spec.wheres and (rows := table.unsettled(())).dropped and self._reads_any(part):
            # A row that is dropped for an empty cell has twins too, and the model can be asked about them.
            wider = self._with_unsettled_rows
            if wider is None or wider.comparisons[part].pairs:
                yield IncompleteRows(rows.empty, rows.merged)
        if signs := [giveaway for giveaway in self._giveaways if giveaway.protected in part]:
            yield _given_away(signs)

    def _of_names(self, searched: GlobalVerification, part: Names) -> Iterator[Reservation]:
        """With no table, only names can show that `race_a` was changed without `race_b`."""
        plain, named = searched.plain, (*part, *self._request.given)
        numbers = [name for name in plain.named if name not in plain.listed]
        siblings = [
            Giveaway(other, name, "sibling")
            for name in part
            if name in numbers and (stem := stem_of(name))
            for other in numbers
            if other.startswith(stem) and other in plain.read and other not in named
        ]
        if siblings:
            yield _given_away(siblings)

    def _of_values(self, part: Names) -> Iterator[Reservation]:
        """Yield those for groups that no twin was put in, and for cells that the model may not know."""
        categories, prepared = self._evidence.categories, self._queried.prepared
        for name in part:
            untried = [*(categories.untried.get(name) or absent_codes(prepared, name))]
            if dummies := untried_reference(prepared, name, self._queried.allowed):
                untried.append(f"coded as 0 in all of {listing(dummies, _SHOWN)}")
            if untried:
                yield reservation("untried-values", name=name, untried=listing(untried, 6))
            if name in categories.inert and not self._queried.comparisons[name,].worst and self._reads(name):
                yield reservation("treated-as-nonsense", name=name)
        # What the model does not read cannot matter to it, whatever else it fails to know.
        if categories.unseen and self._reads_any(part):
            yield reservation(
                UNKNOWN_VALUES, sentences=joined(unseen.sentence() for unseen in categories.unseen)
            )

    def _reads(self, name: str) -> bool:
        if name not in self._queried.twins.roles.inputs:  # A `let` reads it.
            return True
        if self._searched:
            return name in self._searched.translation.plain.read
        return not is_unread(self._evidence.model, self._queried.twins, name)

    def _reads_any(self, part: Names) -> bool:
        """Return whether the model reads some input that changes with these variables."""
        carriers = (carrier for name in part for carrier in self._queried.twins.roles.carriers(name))
        return any(self._reads(carrier) for carrier in carriers)

    @property
    def _queried(self) -> QueriedModel:
        assert self._evidence.queried
        return self._evidence.queried

    @cached_property
    def _giveaways(self) -> list[Giveaway]:
        return giveaways(self._queried.prepared, self._request.given, self._reads)

    @cached_property
    def _with_unsettled_rows(self) -> QueriedModel | None:
        """The answers if `where` keeps the rows that it cannot settle. None if the model fails on them."""
        try:
            twins = self._queried.prepared.twins_with_unsettled()
            return replace(self._queried, twins=twins, answers=ask_twins(self._evidence.model, twins))
        except TndpqError:
            return None
