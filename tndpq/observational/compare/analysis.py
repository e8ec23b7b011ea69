"""`compare`: a verdict on each gap's change, and one on them all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil
from typing import cast

from tndpq.auditing.auditor import Auditor, Terms
from tndpq.auditing.basis import Basis
from tndpq.auditing.caveats import blanks_filtered
from tndpq.auditing.findings import open_questions
from tndpq.auditing.membership.roles import require_groups_not_probabilities
from tndpq.auditing.notes import invisible_in, order_note
from tndpq.kernel.gate import SHIFTS, gate
from tndpq.kernel.judgments import Copy
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.table.rules.classifier_comparison import drifts
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import Value
from tndpq.messages.all_rows import all_rows_notes
from tndpq.messages.reservations import reports, reservation_caveats
from tndpq.numerals import amount, percent
from tndpq.observational.compare import words
from tndpq.observational.compare.accuracy import accuracy_shift, collapse
from tndpq.observational.compare.assessment import ShiftAssessment
from tndpq.observational.compare.ratios import RatioShiftAssessment
from tndpq.observational.compare.request import CompareRequest
from tndpq.observational.compare.results import Agreement, ClassifierComparison
from tndpq.progress import working
from tndpq.prose import joined
from tndpq.syntax import printer
from tndpq.tables import CountedTable
from tndpq.text import listing, plain


class Comparer:
    """Decides whether each gap has widened. A certificate leaves the `undecided` questions open."""

    @working("Comparing")
    def __init__(self, table: CountedTable, request: CompareRequest, alpha: Fraction) -> None:
        questions, targets = request.questions(table), request.target
        require_groups_not_probabilities(table, request.protected)
        self.table, self.request, self.cutoffs = table, request, questions[0].claim.cutoffs
        compared, codes = [*targets, *request.outcomes], targets if request.codes else ()
        terms = Terms({*request.given}, compared=compared, codes=codes)
        ordered, tests = set(targets if self.cutoffs else ()), len(questions) + 1
        self.auditor = Auditor.of_table(
            table, request.protected, alpha, ordered=ordered, other_tests=tests, terms=terms
        )
        self.copy, self.accuracy = self._agreement(), None
        if errors := {
            question.measure: question for question in questions if question.measure in ("fpr", "fnr")
        }:
            positive, outcome = cast(Value, errors["fpr"].shown), errors["fnr"].claim.among
            self.accuracy = accuracy_shift(table, targets, positive, outcome, alpha)
        self._assessments = assessments = [
            (RatioShiftAssessment if question.claim.ratio else ShiftAssessment)(self.auditor, question)
            for question in questions
        ]
        self.findings = [assessment.entry() for assessment in assessments]
        self.undecided = open_questions(assessment.finding for assessment in assessments)
        self.verdict = SHIFTS[gate((assessment.theorem for assessment in assessments), self.auditor.waived)]

    def _agreement(self) -> Agreement:
        old, new = self.request.target
        claim = Copy(old, new, tuple(sorted((*self.request.protected, *self.request.given))))
        try:
            most = max(drifts(self.auditor.theory, claim))[0]
        except Refusal as refusal:
            raise self.auditor.error(refusal, claim, "matching") from None
        within = min(Fraction(ceil(1000 * most), 1000), Fraction(1))
        theorem = self.auditor.accept(replace(claim, tolerance=within), "matching")
        both = {cells: n for cells, n in self.table.count([old, new]).items() if all(cells)}
        same = Fraction(sum(n for (one, other), n in both.items() if one == other), sum(both.values()) or 1)
        return Agreement(float(same), float(within), printer.judgment(theorem.judgment))

    def _blanks(self, variables: Sequence[str]) -> Weight:
        return sum(rows for cells, rows in self.table.count(variables).items() if not all(cells))

    def _caveats(self) -> Iterator[str]:
        if rows := self._blanks(self.request.target):
            yield f"The rows that lack a decision, {amount(rows)} in all, count against either verdict."
        if rows := self._blanks(self.request.outcomes):
            yield f"The error rates leave out the rows without an outcome, {amount(rows)} in all."
        if self.verdict == "worse":
            yield from words.most_widened(self.findings).caveats
        if self.verdict == "not-worse":
            if accuracy := self.accuracy:
                yield f"Accuracy went from {percent(accuracy.old)} to {percent(accuracy.new)}."
            yield from words.most_fallen_ratio(self.findings).caveats
            yield from (caveat for assessment in self._assessments for caveat in assessment.warnings)
            if columns := blanks_filtered(self.table, self.request.target):
                yield f"A filter leaves out the rows that lack {listing(columns)}, so it may hide a gap."

    def _notes(self) -> Iterator[str]:
        request = self.request
        yield from all_rows_notes(self.table, request.protected, request.target)
        yield from map(str, self.table.notes)
        if self.cutoffs:
            yield order_note(request.target)
        yield from invisible_in(self.auditor, request.variables)

    def result(self, basis: Basis) -> ClassifierComparison:
        request, verdict, caveats = self.request, self.verdict, list(dict.fromkeys(self._caveats()))
        warnings = self.table.dependence_warnings(request.protected, request.target[::-1], request.variables)
        reserved = [
            report
            for finding in self.findings
            if finding.verdict == verdict
            for report in finding.reservations
        ]
        reserved += reports(warnings, self.auditor.waived)
        sentences = reservation_caveats([reserved])
        in_headline = [report for report in reserved if report.sentence() in sentences]
        collapsed = list(collapse(self.table, request.target, self.accuracy))
        return ClassifierComparison(
            verdict=verdict,
            headline=joined(
                [words.headline(verdict, self.findings, request, collapsed), *caveats, *sentences]
            ),
            old=request.target[0],
            new=request.target[1],
            protected=request.protected,
            given=request.given,
            outcome=str(request.outcome) if request.outcome else None,
            tolerance=float(request.tolerance),
            ratio=float(request.ratio) if request.ratio else None,
            cutoffs=self.cutoffs,
            rows=plain(basis.rows.used),
            findings=self.findings,
            copy=self.copy,
            accuracy=self.accuracy,
            notes=list(self._notes()),
            basis=basis,
            caveats=[
                *caveats,
                *(sentence for report in in_headline for sentence in (report.reason, report.advice)),
            ],
        )
