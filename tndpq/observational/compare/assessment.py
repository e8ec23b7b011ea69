"""One verdict of `compare`, with the gaps behind it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import islice, takewhile
from typing import cast

from tndpq.auditing.assessment import Assessment, Figures
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.effects import lowest_ratio
from tndpq.auditing.headlines import together
from tndpq.auditing.labels import labelled
from tndpq.auditing.order import require_no_stray_text
from tndpq.kernel.gate import SHIFTS, blocking
from tndpq.kernel.judgments import AtCutoffs, Change, Fairness, FairnessClaim, Narrower
from tndpq.kernel.proof import Proof
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.table.gap_reasons import MayHaveWidened
from tndpq.kernel.table.pairs import GapAt
from tndpq.kernel.table.rules.classifier_comparison import narrowed, paired
from tndpq.kernel.values import Key, Value
from tndpq.observational.compare import words
from tndpq.observational.compare.request import ShiftQuestion
from tndpq.observational.compare.results import MEASURES, GapShift, GroupShift, ShiftFinding
from tndpq.prose import Caveat, joined, prose
from tndpq.prover.classifier_comparison import rule_for
from tndpq.prover.decider import Decider
from tndpq.prover.decision import Decision
from tndpq.stats.mediation import Span
from tndpq.text import group_label, plain, value_order

KEPT_GAPS = 200
_MOST_NARROWED = 1_000


def _of_new(change: Change) -> FairnessClaim:
    """Return the question whether the new classifier is itself fair, in the same rows and tolerance."""
    kind = AtCutoffs if change.cutoffs and change.tolerance else Fairness
    return kind(True, change.protected, change.given, change.tolerance, change.new, change.among)


def _widest(ranked: Iterable[tuple[Fraction, GapAt]]) -> list[GapAt]:
    """Return the first of these gaps, with ties in a fixed order."""

    def order(gap: tuple[Fraction, GapAt]) -> tuple[object, ...]:
        size, place = gap
        return -size, place.stratum, place.one, place.other, not place.or_more, value_order(place.value)

    return [place for _, place in sorted(islice(ranked, KEPT_GAPS), key=order)]


def _decide(auditor: Auditor, change: Change, title: str) -> Decision:
    """Return the decision, past the gate. That it is worse is tried first, and wins.

    Its question is the new classifier's own fairness, whose rows and controls the guards look at.
    """
    decision = Decision(_of_new(change))
    for claim in (replace(change, worse=True), change):
        try:
            decision.theorem = auditor.proof.accept("", claim, rule_for(claim))
        except Refusal as refusal:
            if refusal.code == "limit":
                raise auditor.error(refusal, claim, rule_for(claim)) from None
            decision.shortfall = refusal
            continue
        auditor.name_of(decision.theorem, title)
        if not (claim.worse and any(auditor.merged.columns(decision.question).values())):
            return auditor.reserve(decision)
        # A `worse` given bins stands only if the new gap survives adjusting for the raw columns.
        of_new = Decision(decision.question, waived=auditor.waived)
        Decider(Proof(auditor.theory)).seek_unfair(of_new)
        # `compare` has no --adjust, so the advice is that for an exact table.
        reservations = [replace(bins, exact=True) for bins in auditor.merged.reservations(of_new, [])]
        return auditor.reserve(decision, reservations)
    return decision


class ShiftAssessment(Assessment):
    """`unfair` stands for worse, and `fair` for not worse."""

    def __init__(self, auditor: Auditor, question: ShiftQuestion) -> None:
        self.change = cast(Change, auditor.theory.normal(question.claim))
        self.rate, self._shown = question.measure, question.shown
        try:
            self._pairs = paired(auditor.theory, self.change)
        except Refusal as refusal:
            raise auditor.error(refusal, self.change, "containment") from None
        decision = _decide(auditor, self.change, "_".join((self.rate, *self.change.protected)))
        super().__init__(auditor, _of_new(question.claim), decision)
        self._gap_words = f"gap in {MEASURES[self.rate]} by {together(self.asked.protected)}"
        self.subject = f"the {self._gap_words}"

    def entry(self) -> ShiftFinding:
        """Return the finding under the keys of `compare`."""
        finding = self.finding
        return ShiftFinding(
            protected=finding.protected,
            measure=self.rate,
            verdict=SHIFTS[finding.verdict],
            rule=finding.rule,
            judgment=finding.judgment,
            summary=finding.summary,
            advice=finding.advice,
            reservations=finding.reservations,
            gaps=self.gaps,
            all_gaps=self._pairs.count,
            lowest_ratio=self.lowest_ratio,
            caveats=finding.caveats,
            only_unknown=finding.only_unknown,
            narrower=len(self.narrowed),
        )

    @cached_property
    def narrowed(self) -> list[GapAt]:
        """The gaps that the kernel proves narrower. Beside a reservation, the rows could not show that."""
        if self.decision.reserved or not (
            places := list(islice(narrowed(self.theory, self.change), _MOST_NARROWED))
        ):
            return []
        claim = Narrower(replace(self.change, tolerance=Fraction(0)), len(places))
        theorem = self.auditor.proof.accept("", claim, "narrowing")
        if blocking(theorem.reservations, self.auditor.waived):
            return []
        self.auditor.name_of(theorem, "_".join((self.rate, *self.change.protected, "narrower")))
        return places

    def figures(self) -> Figures:
        return {"question": self.change, "only_unknown": self.only_unknown, "binned": self.binned}

    @property
    def _picked_level(self) -> Fraction:
        return self.theory.level / max(1, self._pairs.count)

    @cached_property
    def _leading(self) -> list[GapAt]:
        """The known groups' gaps that show `worse`, or beside a reservation those that changed sides."""
        if self.verdict == "unfair":
            ranked = self._pairs.ranked(self._picked_level, True, known=True)
            return _widest(takewhile(lambda gap: gap[0] > self.change.tolerance, ranked))
        if self.decision.reserved:
            return _widest(self._pairs.reversals(self.change.tolerance, self.theory.alpha))
        return []

    @cached_property
    def only_unknown(self) -> list[str]:
        if self.verdict != "unfair" or self._leading:
            return []
        return [name for name in self.change.protected if self.data.hides(name)]

    @cached_property
    def gaps(self) -> list[GapShift]:
        """Those that bear most on the verdict."""
        worse = self.verdict == "unfair"
        rest = _widest(self._pairs.ranked(self._picked_level if worse else self.theory.level, worse))
        places = [*dict.fromkeys(self._leading + rest)][:KEPT_GAPS]
        return [self._gap(place, self._shown, self._picked_level) for place in places]

    @cached_property
    def lowest_ratio(self) -> GapShift | None:
        """A gap between rare results can narrow while their ratio collapses."""
        if self.verdict != "fair":
            return None
        level, cutoffs = self.theory.level, self.change.cutoffs
        if cutoffs:
            cells = lowest_ratio(self.data, self.data.cumulative(self.strata.scope), level)
        else:
            values = sorted(
                filter(None, self.data.values(self.target)), key=lambda value: value != self._shown
            )
            cells = lowest_ratio(self.data, self.strata, level, values)
        if cells is None:
            return None
        place = GapAt(cells.stratum, cells.higher, cells.lower, cells.value, cutoffs)
        return gap if (gap := self._gap(place, None, level)).new_gap else None

    def _gap(self, place: GapAt, shown: Value | None, level: Fraction) -> GapShift:
        """Return a gap, with a lower limit at this level. Of two values, its rates are of the `shown` one."""
        pairs, scope = self._pairs, self._pairs.scope
        two = len(pairs.values) == 2
        value = shown if shown and shown in pairs.values and two else place.value

        def side(group: Key) -> GroupShift:
            crossing = pairs.crossing(place.stratum, group, value, place.or_more)
            rows = crossing.n - crossing.blank
            old, new = (float(share) if rows else None for share in crossing.shares())
            label = group_label(scope.groups, group, self.auditor.shared)
            return GroupShift(labelled(scope.groups, group), plain(rows), old, new, label)

        lower, higher = sorted(map(side, (place.one, place.other)), key=lambda group: group.new or 0)
        old_gap, new_gap = (higher.old or 0) - (lower.old or 0), (higher.new or 0) - (lower.new or 0)
        low, high = pairs.least_change(place, level), pairs.most_change(place, self.theory.level)
        change = Span(new_gap - abs(old_gap), max(float(low), -1.0), min(float(high), 1.0))
        event = f"{value} or more" if place.or_more else str(value)
        # Of two values, one's gap stands for both.
        same = place._replace(one=min(place.one, place.other), other=max(place.one, place.other))
        narrower = any(
            same._replace(value=own) in self.narrowed for own in (pairs.values if two else [value])
        )
        stratum_words = labelled(scope.given, place.stratum)
        return GapShift(stratum_words, event, higher, lower, old_gap, new_gap, change, narrower)

    def _against_fair(self) -> Iterator[Caveat]:
        theorem = self.theorem or self.decision.reserved
        if theorem and not cast(Change, theorem.judgment).worse and not self.auditor.terms.codes:
            for name in (self.change.old, self.change.new):
                require_no_stray_text(self.auditor.table, name)
        yield from super()._against_fair()

    def remarks(self) -> Iterator[Caveat]:
        if self.lowest_ratio:
            yield Caveat.of("rates", words.ratio_sentence(self.lowest_ratio, self.rate, self.change))

    def advice(self) -> list[str]:
        if self.theorem or self.decision.reserved or (refusal := self.decision.shortfall) is None:
            return []
        if isinstance(refusal, MayHaveWidened):
            with_blanks = self.data.hides(self.change.old) or self.data.hides(self.change.new)
            return [words.advice(self.gaps[0], self.data.exact, with_blanks)]
        why = self.auditor.explain(refusal, self.change, "containment")
        return [prose("That it is no worse is not shown: ", joined([why.message, *why.notes], "; "), ".")]

    def claim(self) -> str:
        if not self.gaps:
            return f"No people who are alike differ in group, so no {self._gap_words} can be compared."
        widened = f"{self._gap_words} has widened{words.beyond(self.change.tolerance)}"
        lead = {"unfair": f"A {widened}.", "fair": f"No {widened}."}.get(
            self.verdict, f"That a {widened} is neither shown nor ruled out."
        )
        return f"{lead} For {words.first_gap_words(self.gaps)}, it {words.change_words(self.gaps[0])}."
