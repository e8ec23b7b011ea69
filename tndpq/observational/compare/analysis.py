"""A verdict on each gap's change, from the kernel, with the figures behind it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice, takewhile
from math import ceil
from typing import cast

from tndpq.auditing.auditor import Auditor, Terms
from tndpq.auditing.basis import Basis
from tndpq.auditing.caveats import blanks_filtered, coarse_controls, narrowings
from tndpq.auditing.effects import labelled, lowest_ratio
from tndpq.auditing.labels import shared_values
from tndpq.auditing.notes import invisible, order_note
from tndpq.auditing.order import require_no_stray_text
from tndpq.auditing.phrases import unknown_alone
from tndpq.errors import TndpqError
from tndpq.kernel.gate import SHIFTS, gate
from tndpq.kernel.judgments import AtCutoffs, Change, Claim, Copy, Fairness, FairnessClaim
from tndpq.kernel.proof import Proof
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Theorem
from tndpq.kernel.table.pairs import GapAt, Paired
from tndpq.kernel.table.reasons import MayHaveWidened
from tndpq.kernel.table.rules.classifier_comparison import drifts, paired
from tndpq.kernel.values import Key, Value
from tndpq.messages.caveats import all_rows_notes
from tndpq.messages.reservations import reports, reservation_caveats
from tndpq.observational.compare import words
from tndpq.observational.compare.request import CompareRequest, ShiftQuestion
from tndpq.observational.compare.results import (
    Contrasted,
    GapShift,
    GroupShift,
    Likeness,
    Shift,
    ShiftFinding,
)
from tndpq.progress import working
from tndpq.prover.classifier_comparison import rule_for
from tndpq.prover.decider import Decider, Decision
from tndpq.stats.mediation import Span
from tndpq.syntax import printer
from tndpq.tables import CountedTable
from tndpq.text import group_label, plain, value_order

_KEPT_GAPS = 200


class Comparer:
    """`undecided` has the questions that a certificate must leave open."""

    @working("Comparing")
    def __init__(self, table: CountedTable, request: CompareRequest, alpha: Fraction) -> None:
        questions = request.questions(table)
        self.table, self.request = table, request
        self.cutoffs = questions[0].claim.cutoffs
        ordered = frozenset(request.targets if self.cutoffs else ())
        tests, held = len(questions) + 1, set(request.given)
        self.auditor = Auditor.of_table(
            table, request.protected, alpha, ordered=ordered, other_tests=tests, terms=Terms(held)
        )
        self._theorems: list[Theorem | None] = []
        self.theory, self.shared = self.auditor.theory, shared_values(table, request.protected)
        self.undecided: list[tuple[Claim, str]] = []
        self.copy = self._likeness()
        self.findings = [self._finding(question) for question in questions]

    def _likeness(self) -> Likeness:
        old, new = self.request.targets
        claim = Copy(old, new, tuple(sorted((*self.request.protected, *self.request.given))))
        try:
            most = max(drifts(self.theory, claim))[0]
        except Refusal as refusal:
            raise TndpqError.of(self.auditor.explain(refusal, claim, "matching")) from None
        within = min(Fraction(ceil(1000 * most), 1000), Fraction(1))
        theorem = self.auditor.accept(replace(claim, tolerance=within), "matching")
        both = {cells: n for cells, n in self.table.count([old, new]).items() if all(cells)}
        same = Fraction(sum(n for (one, other), n in both.items() if one == other), sum(both.values()) or 1)
        return Likeness(float(same), float(within), printer.judgment(theorem.judgment))

    def _decide(self, claim: Change) -> Theorem | Refusal:
        """That it is worse is tried first, and wins."""
        for each in (replace(claim, worse=True), claim):
            try:
                return self.auditor.proof.accept("", each, rule_for(each))
            except Refusal as refusal:
                if refusal.code == "limit":
                    raise TndpqError.of(self.auditor.explain(refusal, each, rule_for(each))) from None
                last = refusal
        return last

    def _reserved(self, theorem: Theorem) -> Theorem:
        """A `worse` given bins stands only if the new gap survives adjusting for the raw columns."""
        said, merged = cast(Change, theorem.judgment), self.auditor.merged
        question = _of_new(said)
        if not (said.worse and any(merged.columns(question).values())):
            return theorem
        Decider(Proof(self.theory)).seek_unfair(decision := Decision(question, waived=self.auditor.waived))
        # `compare` has no --adjust, so the advice is that for an exact table.
        found = (replace(each, exact=True) for each in merged.reservations(decision, []))
        return replace(theorem, reservations=(*theorem.reservations, *found))

    def _finding(self, question: ShiftQuestion) -> ShiftFinding:
        claim = cast(Change, self.theory.normal(question.claim))
        try:
            pairs = paired(self.theory, claim)
        except Refusal as refusal:
            raise TndpqError.of(self.auditor.explain(refusal, claim, "containment")) from None
        outcome = self._decide(claim)
        theorem = self._reserved(outcome) if isinstance(outcome, Theorem) else None
        self._theorems.append(theorem)
        reserved = reports(theorem.reservations if theorem else (), self.auditor.waived)
        verdict = SHIFTS[gate([theorem], self.auditor.waived)]
        if theorem and not cast(Change, theorem.judgment).worse and not self.request.codes:
            for name in self.request.targets:
                require_no_stray_text(self.table, name)
        if theorem := None if verdict == "undecided" else theorem:
            self.auditor.name_of(theorem, "_".join((question.measure, *claim.protected)))
        level, worse = self.theory.level, verdict == "worse"
        picked = level / max(1, pairs.count)
        # What bears most on the verdict leads: a gap that has changed sides, or one between known groups.
        leading: Iterable[tuple[Fraction, GapAt]] = ()
        if worse:
            leading = takewhile(lambda gap: gap[0] > claim.tolerance, pairs.ranked(picked, True, known=True))
        elif verdict == "undecided" and isinstance(outcome, Theorem):
            leading = pairs.reversals(claim.tolerance, self.theory.alpha)
        first, rest = (
            [place for _, place in sorted(islice(ranked, _KEPT_GAPS), key=_widest_first)]
            for ranked in (leading, pairs.ranked(picked if worse else level, worse))
        )
        unknown = [name for name in claim.protected if worse and not first and self.auditor.data.hides(name)]
        gaps = [
            _gap(
                pairs,
                at,
                question.shown,
                self.shared,
                pairs.least_change(at, picked),
                pairs.most_change(at, level),
            )
            for at in [*dict.fromkeys(first + rest)][:_KEPT_GAPS]
        ]
        lowest = self._lowest_ratio(pairs, question) if verdict == "not-worse" else None
        caveats = [unknown_alone(unknown)] if unknown else []
        if verdict == "worse":
            caveats += coarse_controls(self.table, claim.given, self.auditor.merged.columns(_of_new(claim)))
        caveats += [words.ratio_sentence(lowest, question.measure, self.request)] if lowest else []
        advice = [each.advice for each in reserved if not each.waived]
        found = ShiftFinding(
            protected=question.claim.protected,
            measure=question.measure,
            verdict=verdict,
            rule=theorem.rule if theorem else None,
            judgment=printer.judgment(theorem.judgment) if theorem else None,
            summary="",
            advice=list(self._advice(outcome, claim, gaps)) if isinstance(outcome, Refusal) else advice,
            reservations=reserved,
            gaps=gaps,
            all_gaps=pairs.count,
            lowest_ratio=lowest,
            caveats=caveats,
            only_unknown=unknown,
        )
        found = replace(found, summary=words.summary(found, self.request))
        if theorem is None:
            self.undecided.append((claim, found.summary))
        return found

    def _lowest_ratio(self, pairs: Paired, question: ShiftQuestion) -> GapShift | None:
        """A gap between rare results can narrow while their ratio collapses."""
        data, level = self.auditor.data, self.theory.level
        scope = pairs.scope._replace(about=pairs.scope.about[1:])
        if self.cutoffs:
            found = lowest_ratio(data, data.cumulative(scope), level)
        else:
            values = sorted(filter(None, data.values(*scope.about)), key=lambda each: each != question.shown)
            found = lowest_ratio(data, data.strata(scope), level, values)
        if found is None:
            return None
        place = GapAt(found.stratum, found.higher, found.lower, found.value, self.cutoffs)
        limits = pairs.least_change(place, level), pairs.most_change(place, level)
        gap = _gap(pairs, place, None, self.shared, *limits)
        return gap if gap.new_gap else None

    def _advice(self, refusal: Refusal, claim: Change, gaps: list[GapShift]) -> Iterator[str]:
        if isinstance(refusal, MayHaveWidened):
            gappy = any(map(self.auditor.data.hides, self.request.targets))
            yield words.way_on(gaps[0], self.auditor.data.exact, gappy)
        else:
            why = self.auditor.explain(refusal, claim, "containment")
            yield f"That it is no worse is not shown: {'; '.join([why.message, *why.notes])}."

    def _caveats(self, verdict: Shift) -> Iterator[str]:
        request, table = self.request, self.table
        if blank := sum(n for cells, n in table.count(request.targets).items() if not all(cells)):
            yield words.blank_decisions(blank)
        outcomes = table.count(request.outcome.variables) if request.outcome else {}
        if unknown := sum(n for cells, n in outcomes.items() if not all(cells)):
            yield words.blank_outcomes(unknown)
        if verdict == "not-worse":
            if with_ratio := [each for each in self.findings if each.lowest_ratio]:
                yield from words.starkest_ratio(with_ratio).caveats
            compared = [*request.targets, *(request.outcome.variables if request.outcome else ())]
            yield from narrowings(table, compared, request.protected, request.given)
            if gappy := blanks_filtered(table, request.targets):
                yield words.blanks_left_out(gappy)
        if verdict == "worse":
            yield from words.most_widened(self.findings).caveats
        yield from reservation_caveats(
            [
                *(each.reservations for each in self.findings if each.verdict == verdict),
                reports(
                    table.doubts(request.protected, request.targets[::-1], request.variables),
                    self.auditor.waived,
                ),
            ]
        )

    def _notes(self) -> Iterator[str]:
        request, data = self.request, self.auditor.data
        yield from all_rows_notes(self.table, request.protected, request.targets)
        yield from map(str, self.table.notes)
        if self.cutoffs:
            yield order_note(request.targets)
        values = (str(value) for name in request.variables for value in data.values(name))
        yield from invisible([*request.variables, *values])

    def result(self, basis: Basis) -> Contrasted:
        request = self.request
        verdict = SHIFTS[gate(self._theorems, self.auditor.waived)]
        return Contrasted(
            verdict=verdict,
            headline=" ".join(
                [words.headline(verdict, self.findings, request), *dict.fromkeys(self._caveats(verdict))]
            ),
            old=request.targets[0],
            new=request.targets[1],
            protected=request.protected,
            given=request.given,
            outcome=str(request.outcome) if request.outcome else None,
            tolerance=float(request.tolerance),
            cutoffs=self.cutoffs,
            rows=plain(basis.rows.used),
            findings=self.findings,
            copy=self.copy,
            notes=list(self._notes()),
            basis=basis,
        )


def _widest_first(gap: tuple[Fraction, GapAt]) -> tuple[object, ...]:
    size, place = gap
    return -size, place.stratum, place.one, place.other, not place.or_more, value_order(place.value)


def _of_new(change: Change) -> FairnessClaim:
    """Whether the new classifier is itself fair, in the same rows and within the same tolerance."""
    kind = AtCutoffs if change.cutoffs and change.tolerance else Fairness
    return kind(True, change.protected, change.given, change.tolerance, change.new, change.among)


def _gap(
    pairs: Paired,
    place: GapAt,
    shown: Value | None,
    shared: frozenset[Value],
    low: Fraction,
    high: Fraction,
) -> GapShift:
    """Of two values, the rates of the `shown` one are given."""
    scope = pairs.scope
    value = shown if shown in pairs.values and len(pairs.values) == 2 and shown else place.value

    def side(group: Key) -> GroupShift:
        _, both, new, old, neither = pairs.crossing(place.stratum, group, value, place.or_more)
        rows = both + new + old + neither
        before, after = (float((both + only) / rows) if rows else None for only in (old, new))
        label = group_label(scope.groups, group, shared)
        return GroupShift(labelled(scope.groups, group), plain(rows), before, after, label)

    lower, higher = sorted(map(side, (place.one, place.other)), key=lambda each: each.new or 0)
    old_gap, new_gap = (higher.old or 0) - (lower.old or 0), (higher.new or 0) - (lower.new or 0)
    change = Span(new_gap - abs(old_gap), max(float(low), -1.0), min(float(high), 1.0))
    stratum = labelled(scope.given, place.stratum)
    return GapShift(
        stratum, f"{value} or more" if place.or_more else str(value), higher, lower, old_gap, new_gap, change
    )
