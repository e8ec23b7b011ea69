"""A table's slices: each one's questions, the groups that it lacks, and its rates.

A slice's rates are of whole groups, whatever is given. They count the favourable value if the question has
one, and of a numeric target the upper half. Its ratio is of the two known groups whose intervals lie furthest
apart, so that a tiny group does not set it by chance.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from math import inf
from typing import TypeVar

from tndpq import limits
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.labels import shared_values
from tndpq.auditing.rates import clearest_pair, ratio_of
from tndpq.auditing.slices.order import in_sequence
from tndpq.auditing.slices.results import SliceRates, SliceVerdict
from tndpq.errors import TndpqError
from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import FairnessClaim
from tndpq.kernel.table.reservations import AbsentGroups
from tndpq.kernel.values import Key, Value
from tndpq.progress import working
from tndpq.prover.decision import Decision, Q
from tndpq.subsets import subsets
from tndpq.tables import CountedTable
from tndpq.text import counted, group_label, key_order, listing, plain, value_order

_NAMED = 4
_BADNESS = {"unfair": 0, "fails": 0, "undecided": 1, "fair": 2, "holds": 2}


S = TypeVar("S", bound=SliceVerdict)


class Slicing:
    """`values` has a slice for empty cells, and one for a value whose rows all lack a target."""

    def __init__(self, table: CountedTable, by: str, protected: Sequence[str], questions: int) -> None:
        self.table, self.by, self._shared = table, by, shared_values(table, protected)
        self._rows = {cell: rows for (cell,), rows in table.count([by]).items() if isinstance(cell, Value)}
        values = sorted({*self._rows, *(cell for (cell,) in table.unanswered([by]))}, key=value_order)
        if len(values) > (most := min(limits.SLICES, limits.SLICED_QUESTIONS // questions)):
            apiece = "" if most == limits.SLICES else f" with {counted(questions, 'question')} each"
            message = f"`{by}` has {len(values):,} values, more than the limit of {most:,} slices{apiece}"
            raise TndpqError("limit", message, "merge them with --let, or keep some with --where")
        self._subsets = list(subsets(protected, 1))
        sequence = in_sequence(values)
        self._places = {value: place for place, value in enumerate(sequence or (), 1)}
        self.values = [*sequence, *(value for value in values if not value)] if sequence else values
        self._present: dict[tuple[str, ...], dict[Value, set[Key]]] = {}
        self._anywhere = cache(lambda protected: set[Key]().union(*self._groups(protected).values()))

    def within(self, question: Q, value: Value) -> Q:
        return replace(question, among=question.among.join(Context.of([self.by], [value])))

    def questions(self, questions: Sequence[Q]) -> dict[Value, list[Q]]:
        """Return these questions about all rows as they are asked of each slice."""
        return {value: [self.within(question, value) for question in questions] for value in self.values}

    def slice_of(self, question: FairnessClaim) -> Value | None:
        """Return the slice that a question is about, or None for all rows."""
        return next((values.single for name, values in question.among if name == self.by), None)

    def is_decidable(self, question: FairnessClaim) -> bool:
        """Return whether it is of all rows, or of a slice with two groups. Any other takes none of α."""
        return (value := self.slice_of(question)) is None or self.compares(question.protected, value)

    def _groups(self, protected: tuple[str, ...]) -> dict[Value, set[Key]]:
        if protected not in self._present:
            present = self._present[protected] = {value: set() for value in self.values}
            for cell in self.table.count((self.by, *protected)):
                value, *group = (part for part in cell if isinstance(part, Value))
                present[value].add(tuple(group))
        return self._present[protected]

    def compares(self, protected: tuple[str, ...], value: Value) -> bool:
        return len(self._groups(protected)[value]) > 1

    def lacks(self, protected: tuple[str, ...], value: Value) -> list[str]:
        """Return the groups that have rows in other slices, and none with a target in this one."""
        absent = self._anywhere(protected) - self._groups(protected)[value]
        return [group_label(protected, key, self._shared) for key in sorted(absent, key=key_order)]

    def decide(
        self, auditor: Auditor, questions: Sequence[FairnessClaim], titles: Mapping[FairnessClaim, str]
    ) -> dict[FairnessClaim, Decision]:
        """Return the decisions, slice by slice. One that lacks a group is never called fair."""
        decisions = {question: Decision(question) for question in questions}
        batches: dict[Value | None, list[FairnessClaim]] = {value: [] for value in self.values}
        for question in filter(self.is_decidable, questions):
            batches[self.slice_of(question)].append(question)
        with working("Auditing the slices", len(self.values)) as task:
            for value in self.values:
                batch = batches[value]
                named = {
                    asked: "_".join(filter(None, (titles.get(asked), self.by, str(value)))) for asked in batch
                }
                for question, decision in zip(batch, auditor.decide(batch, named), strict=True):
                    lacks = (
                        () if decision.verdict == "unfair" else tuple(self.lacks(question.protected, value))
                    )
                    decisions[question] = (
                        auditor.reserve(decision, [AbsentGroups(lacks)]) if lacks else decision
                    )
                task.done += 1
        return decisions

    def _rates(
        self, auditor: Auditor, protected: tuple[str, ...], event: Context, of: str, value: Value
    ) -> SliceRates:
        strata, key = auditor.data.strata(Scope(protected, event.variables, (self.by,))), (value,)
        groups = sorted(strata.groups(key), key=key_order) if key in strata.keys else []
        rates = auditor.group_rates(protected, {group: strata.share(key, group, event) for group in groups})
        if len(known := [group for group in rates if not group.who.missing]) < 2:
            return SliceRates(protected, of, rates, None, None, None)
        if top := max(group.rate.value for group in known):
            rates = [own if own.who.missing else replace(own, ratio=own.rate.value / top) for own in rates]
        higher, lower = ends = clearest_pair([group for group in rates if not group.who.missing])
        ratio = ratio_of(lower.rate, higher.rate)
        return SliceRates(protected, of, rates, ratio.value, ratio.interval, ends)

    def verdict(
        self,
        auditor: Auditor,
        value: Value,
        event: tuple[Context, str],
        verdict: str,
        summary: str,
        speaking: Names,
    ) -> SliceVerdict:
        """Return a slice's verdict, which is about the `speaking` variables, with the rates of an `event`."""
        rates = {protected: self._rates(auditor, protected, *event, value) for protected in self._subsets}
        return SliceVerdict(
            slice=str(value),
            verdict=verdict,
            missing=not value,
            place=self._places.get(value),
            rows=plain(self._rows.get(value, 0)),
            summary=summary,
            lacks=[label for protected in self._subsets for label in self.lacks(protected, value)],
            ratio=rates[speaking].ratio,
            rates=[*rates.values()],
            speaking=rates[speaking],
        )

    def lack_words(self, protected: tuple[str, ...], value: Value) -> str:
        """Return why the slice cannot be fair, if it cannot."""
        if value not in self._rows:
            return "no row of this slice has a target"
        if lacks := self.lacks(protected, value):
            return f"this slice has no row of {listing(lacks, _NAMED)} to compare"
        return "" if self.compares(protected, value) else "there is only one group"


def worst_slices_first(slices: Iterable[S]) -> list[S]:
    """Return them by verdict, and then by the clearest gap, so that a tiny slice does not lead by noise."""

    def clearest(part: S) -> float:
        if not (ends := part.speaking.ends):
            return -inf
        higher, lower = (end.rate for end in ends)
        return (
            float(higher.value - lower.value)
            if _BADNESS[part.verdict] == 2
            else higher.ends[0] - lower.ends[1]
        )

    return sorted(slices, key=lambda part: (_BADNESS[part.verdict], -clearest(part)))


def worst_verdict(verdicts: Sequence[str]) -> str:
    return min(verdicts, key=_BADNESS.__getitem__)


def where_words(by: str, slices: Sequence[SliceVerdict]) -> str:
    labels = ["empty" if part.missing else part.slice for part in slices]
    return f"where {by} is {listing(labels, _NAMED)}"


def says(verdict: str) -> str:
    """Return it as a verb: `fails`, `is fair`."""
    return verdict if verdict in ("fails", "holds") else f"is {verdict}"


def slices_sentence(by: str, slices: Sequence[SliceVerdict], whole: str) -> str:
    """Return the sentence that names the worst slices. `whole` is the verdict on all rows together."""
    worst = slices[0].verdict
    alike = [part for part in slices if part.verdict == worst]

    if len(alike) == len(slices):
        sliced = f"By {by}, it {says(worst)} in {'the one slice' if len(slices) == 1 else 'every slice'}"
    else:
        sliced = (
            f"It {says(worst)} {where_words(by, alike)}: {len(alike):,} of {counted(len(slices), 'slice')}"
        )
        if worst != "undecided" and (unsettled := sum(part.verdict == "undecided" for part in slices)):
            sliced += f", with {unsettled:,} more undecided"
    together = f"Over all rows together it {says(whole)}{' too' * (whole == worst)}."
    return f"{together} {sliced}." if _BADNESS[whole] < _BADNESS[worst] else f"{sliced}. {together}"
