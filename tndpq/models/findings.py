"""A model's answers as an exact table, and the kernel's verdicts on it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.findings import finding_of, mark_gerrymandering, with_reservations
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Sequent
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.trusted import Weight
from tndpq.messages.reservations import reports
from tndpq.models.cases import Case, Cases
from tndpq.models.changes import Pair
from tndpq.models.preparation.prepared_inputs import PreparedInputs
from tndpq.models.wording import summary
from tndpq.prover.decider import Decision, Witnesses
from tndpq.table_spec import ProbabilityColumn
from tndpq.tables import CountedTable, table_of_counts
from tndpq.tables.counts.columns.counts import Coded, ColumnCounts


def worded(found: Finding, request: Request, scope: str) -> Finding:
    """With its summary, and what blocks its verdict. Twins are alike in all else, which needs no list."""
    found, given = replace(found, summary=summary(found, request, scope), given=()), found.given
    return replace(with_reservations(found), given=given)


class Judge:
    def __init__(self, prepared: PreparedInputs, cases: Cases) -> None:
        self.model, self.source, self.cases = prepared.model, prepared.source, cases
        self.twins, self.answers, self.request = cases.twins, cases.answers, cases.request
        # Only `fair` needs every row. An exact table's witnesses stand without the rest.
        self.complete = any(not case.pairs for case in cases.all)
        witnesses = {pair.stratum for case in cases.all for pair in case.pairs}
        self.strata = sorted(witnesses.union(range(self.twins.real if self.complete else not witnesses)))
        self.auditor = Auditor.of_table(self._table(), self.request.protected, self.request.alpha, ())

    def _weights(self) -> list[Weight]:
        """Of each stratum. A new input counts once."""
        twins = self.twins
        weights: dict[int, Weight] = {stratum: int(stratum >= twins.real) for stratum in self.strata}
        rows = np.flatnonzero(np.isin(twins.stratum_of, self.strata))
        for row, stratum in zip(rows.tolist(), twins.stratum_of[rows].tolist(), strict=True):
            weights[stratum] += twins.rows.weights[row]
        return list(weights.values())

    def _table(self) -> CountedTable:
        """With a row for each stratum and group."""
        twins, answers, spec, target = self.twins, self.answers, self.source.spec, self.request.target
        chosen, groups = np.asarray(self.strata), np.indices(twins.sizes).reshape(len(twins.sizes), -1)
        stratum_of = np.arange(len(chosen)).repeat(groups.shape[1])
        columns = {
            name: Coded.of(twins.columns[name].names, twins.held[name][chosen]).taken(stratum_of)
            for name in twins.roles.held
        }
        for name, codes in zip(twins.roles.protected, groups, strict=True):
            columns[name] = Coded.of(twins.columns[name].names, np.tile(codes, len(chosen)))
        columns[target] = self._outcomes(chosen)
        if any(case.question.on for case in self.cases.all):
            columns[self.cases.label] = Coded.of(answers.label_values, answers.labels[chosen].ravel())
        weights = Coded.of(self._weights(), stratum_of)
        # Of two classes one is named, since the other mirrors it.
        classes = answers.classes[1:] if len(answers.classes) == 2 else answers.classes
        spec = replace(
            spec,
            target=target,
            probabilities=tuple(ProbabilityColumn(target, value, f"p_{value}") for value in classes),
            ranges={target: tuple(classes)} if len(classes) > 1 else {},
        )
        name = f"{self.model.name} asked about {self.source.name}"
        counts = ColumnCounts(list(columns.values()), weights)
        return table_of_counts(name, list(columns), counts, spec, rows=twins.rows.account)

    def _outcomes(self, strata: Any) -> Coded:
        scores = self.answers.scores[strata].reshape(-1, self.answers.scores.shape[2])
        if self.cases.chances:
            return Coded.of_chances(scores[:, ::-1] if scores.shape[1] == 2 else scores)
        found, codes = np.unique(scores[:, 0], return_inverse=True)
        return Coded.of([self.cases.value(score) for score in found], codes)

    def findings(self, doubts: Callable[[Case], Sequence[Reservation]]) -> list[Finding]:
        """`doubts` gives the reservations that a case's `fair` would have."""
        cases, found = self.cases.all, []
        leads = {case.question: self._lead(case) for case in cases}
        for case, decision in zip(cases, self.auditor.decide(list(leads), leads=leads), strict=True):
            more = () if case.pairs else doubts(case)
            found.append(self._finding(case, self.auditor.reserve(decision, more), more))
        if not self.auditor.steps:  # A certificate needs one.
            self.auditor.accept(self._queries(cases[0], Pair(0, 0, 0, None))[0], "ground")
        return mark_gerrymandering(found)

    def _lead(self, case: Case) -> Witnesses | None:
        return self._queries(case, case.pairs[0]) if case.pairs else None

    def _queries(self, case: Case, pair: Pair) -> Witnesses:
        event = Context.of([case.question.on or self.request.target], [self.cases.compared(case, pair)[0]])
        stratum = self.twins.stratum(pair.stratum)
        cells = (stratum | self.twins.group(group) for group in (pair.own, pair.twin))
        own, twin = (Sequent(Context.of(list(cell), list(cell.values())), event, None) for cell in cells)
        return own, twin

    def _finding(self, case: Case, decision: Decision, doubts: Sequence[Reservation]) -> Finding:
        cells = [self.cases.cell(case, pair, pair is case.pairs[0]) for pair in case.pairs]
        found = self.cases.described(case, finding_of(self.auditor, case.question, decision, cells))
        if not (decision.theorem or decision.reserved):  # The doubts then say why nothing is proved.
            found = replace(found, reservations=reports(doubts, self.auditor.waived))
        new = self.twins.strata > self.twins.real and not self.request.tolerance
        return worded(found, self.request, f"on the rows tried{' and on new inputs' if new else ''}")
