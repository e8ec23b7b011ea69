"""A model's answers as an exact table, and the kernel's verdicts on it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np

from tndpq.audit.auditor import Auditor
from tndpq.audit.findings import finding_of, mark_gerrymandering
from tndpq.audit.headlines import together
from tndpq.audit.request import Request
from tndpq.audit.results import Individuals, SubsetFinding, TwinPair, TwinSide
from tndpq.audit.subsets import subsets
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Fairness, Sequent
from tndpq.kernel.trusted import Cell, Weight
from tndpq.kernel.values import Value
from tndpq.models.answers import WHOLE, Answers, Model, labels_follow
from tndpq.models.changes import Changes, Pair, changes, flipped_pairs
from tndpq.models.twins import Twins
from tndpq.prover.decider import Decision, Witnesses
from tndpq.recipe import ProbabilityColumn
from tndpq.syntax import printer
from tndpq.tables import CountedTable, table_of_counts
from tndpq.text import listing, plain, unused


@dataclass(frozen=True)
class Case:
    """What is to be put to the kernel. With `doubt`, `fair` would be true of the table but misleading."""

    question: Fairness
    changes: Changes
    pairs: list[Pair]
    doubt: str | None


class Judge:
    def __init__(
        self, model: Model, source: CountedTable, twins: Twins, answers: Answers, request: Request
    ) -> None:
        self.model, self.source, self.twins, self.answers = model, source, twins, answers
        self.request, self.target = request, request.target
        self.chances = answers.kind == "probabilities"
        self.allowed = min(request.tolerance + (answers.noise if self.chances else 0), Fraction(1))
        self.label = unused(f"{self.target}_label", source.has)
        own = self.chances and answers.own_labels
        self.labels_count = own and not (request.tolerance and labels_follow(answers))
        self.weights: list[Weight] = [0] * len(twins.first_rows)
        for stratum, weight in zip(twins.stratum_of.tolist(), twins.rows.weights, strict=True):
            self.weights[stratum] += weight
        self.cases = [self._case(part) for part in subsets(request.protected) if part]
        # Only `fair` needs every row. An exact table's witnesses stand without the rest.
        self.complete = any(not case.pairs and not case.doubt for case in self.cases)
        witnesses = sorted({pair.stratum for case in self.cases for pair in case.pairs}) or [0]
        table = self._table(range(len(self.weights)) if self.complete else witnesses)
        self.auditor = Auditor(table, request.protected, request.alpha, ())

    def _case(self, part: tuple[str, ...]) -> Case:
        others = tuple(name for name in self.request.protected if name not in part)
        question = Fairness(True, part, self.twins.roles.held + others, self.allowed)
        found = changes(self.twins, self.answers, part, self.allowed)
        if found.pairs:
            return Case(question, found, found.pairs, None)
        pairs, at_ties = flipped_pairs(self.twins, self.answers, part) if self.labels_count else ([], False)
        if pairs:
            return Case(replace(question, tolerance=Fraction(0), on=self.label), found, pairs, None)
        tie = "Some labels flip, but only at ties that noise could tip. Leave those rows out with --where."
        return Case(question, found, [], tie if at_ties else self._doubt(part))

    def _doubt(self, part: tuple[str, ...]) -> str | None:
        columns = {name: self.twins.columns[name] for name in part}
        if all(len(set(filter(None, column.merged))) < 2 for column in columns.values()):
            return f"There is only one group of {listing(part)}. Rows from a second would decide it."
        for name, column in columns.items():
            declared = self.source.recipe.ranges.get(name, ())
            if absent := [str(value) for value in declared if value not in column.merged]:
                return f"No row used has {name} {listing(absent)}, so the model was not asked about that."
            if name in self.twins.roles.encoded and (strange := self._strange(column.distinct_cells())):
                return (
                    f"The model's encoder does not know {name} {listing([*map(repr, strange)], 5)}, and may "
                    "treat them all alike. Spell and type the column as it was in training."
                )
        return None

    def _strange(self, cells: list[Any]) -> list[Any]:
        """The cells that are not categories, if they leave none to compare or look like misspelt ones."""
        known = self.model.categories
        strange = [cell for cell in cells if not isinstance(cell, Hashable) or cell not in known]
        familiar = {Value(str(cell)) for cell in cells if isinstance(cell, Hashable) and cell in known}
        unasked = {Value(str(category)) for category in known} - familiar
        misspelt = any(Value(str(cell)) in unasked for cell in strange if isinstance(cell, str | int))
        return strange if misspelt or len(familiar) < 2 else []

    def _table(self, strata: Sequence[int]) -> CountedTable:
        twins, answers, recipe = self.twins, self.answers, self.source.recipe
        roles, chosen = twins.roles, np.asarray(strata)
        rows = twins.first_rows[chosen]
        columns = [twins.columns[name] for name in roles.held]
        held = [[column.names[code] for code in column.codes[rows].tolist()] for column in columns]
        groups = list(product(*(twins.columns[name].names for name in roles.protected)))
        variables, outcomes = [*roles.held, *roles.protected, self.target], [self._outcomes(chosen)]
        if any(case.question.on for case in self.cases):
            variables.append(self.label)
            outcomes.append([answers.label_values[code] for code in answers.labels[chosen].ravel().tolist()])
        each = zip(*outcomes, strict=True)
        cells = {
            (*key, *group, *next(each)): self.weights[stratum]
            for stratum, *key in zip(strata, *held, strict=True)
            for group in groups
        }
        # Of two classes one is named, since the other mirrors it.
        classes = answers.classes[1:] if len(answers.classes) == 2 else answers.classes
        recipe = replace(
            recipe,
            target=self.target,
            probabilities=tuple(ProbabilityColumn(self.target, value, f"p_{value}") for value in classes),
            ranges={self.target: tuple(classes)} if len(classes) > 1 else {},
        )
        name = f"{self.model.name} asked about {self.source.name}"
        return table_of_counts(name, variables, cells, recipe, rows=twins.rows.account)

    def _outcomes(self, strata: Any) -> Sequence[Cell]:
        scores = self.answers.scores[strata].reshape(-1, self.answers.scores.shape[2])
        if self.chances:
            return list(map(tuple, (scores[:, ::-1] if scores.shape[1] == 2 else scores).tolist()))
        found, codes = np.unique(scores[:, 0], return_inverse=True)
        values = [self._value(score) for score in found]
        return [values[code] for code in codes.tolist()]

    def _value(self, score: Any) -> Value:
        if self.answers.kind == "numbers":
            return Value(str(score).removesuffix(".0"))
        return self.answers.label_values[int(score)]

    def findings(self) -> list[SubsetFinding]:
        leads = {case.question: self._lead(case) for case in self.cases if not case.doubt}
        decided = dict(zip(leads, self.auditor.decide(list(leads), leads=leads), strict=True))
        if not self.auditor.steps:  # A certificate needs one.
            self.auditor.accept(self._queries(self.cases[0], Pair(0, 0, 0, None))[0], "ground")
        return mark_gerrymandering([self._finding(case, decided.get(case.question)) for case in self.cases])

    def _lead(self, case: Case) -> Witnesses | None:
        return self._queries(case, case.pairs[0]) if case.pairs else None

    def _queries(self, case: Case, pair: Pair) -> Witnesses:
        event = Context.of([case.question.on or self.target], [self._compared(case, pair)[0]])
        stratum = self.twins.stratum(pair.stratum)
        cells = (stratum | self.twins.group(group) for group in (pair.own, pair.twin))
        own, twin = (Sequent(Context.of(list(cell), list(cell.values())), event, None) for cell in cells)
        return own, twin

    def _compared(self, case: Case, pair: Pair) -> tuple[Value, list[float]]:
        """The target value on which a pair differs most, and its probability for each of the two."""
        scores = self.answers.scores[pair.stratum, [pair.own, pair.twin]]
        if case.question.on:
            return self.answers.label_values[self.answers.labels[pair.stratum, pair.own]], [1.0, 0.0]
        if not self.chances:
            return self._value(scores[0, 0]), [1.0, 0.0]
        place = 1 if scores.shape[1] == 2 else int(abs(scores[0] - scores[1]).argmax())
        return self.answers.classes[place], (scores[:, place] / WHOLE).tolist()

    def _cell(self, case: Case, pair: Pair) -> TwinPair:
        answers, question = self.answers, case.question
        value, rates = self._compared(case, pair)

        def side(group: int, rate: float) -> TwinSide:
            values, at = self.twins.group(group), (pair.stratum, group)
            if answers.labels is None:
                answer = self._value(answers.scores[at][0])
            else:
                answer = answers.label_values[answers.labels[at]]
            labels = {name: str(values[name]) for name in question.protected}
            rows, real = plain(self.weights[pair.stratum]), pair.row is not None and group == pair.own
            return TwinSide(labels, k=None, n=rows, rate=rate, answer=str(answer), real=real)

        higher, lower = sorted(map(side, (pair.own, pair.twin), rates), key=lambda each: -each.rate)
        known = self.twins.stratum(pair.stratum) | self.twins.group(pair.own)
        stratum = {name: str(known[name]) for name in question.given}
        row = None if pair.row is None else self.twins.rows.places[pair.row] + 1
        gap = round(higher.rate - lower.rate, 12)
        return TwinPair(stratum, str(value), higher, lower, gap, proved=pair is case.pairs[0], row=row)

    def _finding(self, case: Case, decision: Decision | None) -> SubsetFinding:
        question, moved = case.question, case.changes
        coverage = float(any(len(self.twins.columns[name].names) > 1 for name in question.protected))
        cells = [self._cell(case, pair) for pair in case.pairs]
        individuals = Individuals(
            compared="labels" if question.on else self.answers.kind,
            changed=float(moved.changed),
            flipped=None if moved.flipped is None else float(moved.flipped),
            largest=None if self.answers.kind == "labels" else moved.largest,
        )
        found = finding_of(self.auditor, question, decision or Decision(question), cells, self._summary(case))
        advice = [case.doubt] if case.doubt else []
        return replace(found, coverage=coverage, advice=advice, individuals=individuals)

    def _summary(self, case: Case) -> str:
        part, tolerance = case.question.protected, self.request.tolerance
        who = together(part)
        by = f" by more than {printer.number(tolerance)}" if tolerance and self.chances else ""
        if case.doubt:
            return f"Whether {self.target} changes with {who} is not decided."
        if not case.pairs:
            return f"{self.target} never changes{by} with {who}, all else being equal, on the rows tried."
        if case.question.on:
            return f"The predicted label changes with {who}, though its probabilities do not change{by}."
        return f"{self.target} changes{by} with {who}, all else being equal."
