"""What a model's answers show about each set of protected variables, before the kernel is asked."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np

from tndpq.auditing.request import Request
from tndpq.auditing.results import Everywhere, Finding, Individuals, TwinPair, TwinSide
from tndpq.auditing.subsets import subsets
from tndpq.kernel.judgments import Fairness
from tndpq.kernel.values import Value
from tndpq.models.asking.answers import WHOLE, Answers, labels_follow
from tndpq.models.asking.twins import Twins
from tndpq.models.changes import Changes, Pair, changes, flipped_pairs, group_rates
from tndpq.models.regions import regions


@dataclass(frozen=True)
class Case:
    """What is to be put to the kernel. `at_ties` says that labels flip, but only within noise of a tie."""

    question: Fairness
    changes: Changes
    pairs: list[Pair]
    at_ties: bool = False


class Cases:
    """`label` names the label where it is compared apart. `oddness` is that of the new inputs, if any.

    `actual` has the answers for the rows as they are, since a twin's coded inputs may not be its row's.
    """

    def __init__(
        self,
        twins: Twins,
        answers: Answers,
        request: Request,
        label: str,
        actual: Answers,
        oddness: Any = None,
    ) -> None:
        self.twins, self.answers, self.request, self.label = twins, answers, request, label
        self.actual, self.chances = actual, answers.kind == "probabilities"
        self.allowed = min(request.tolerance + (answers.noise if self.chances else 0), Fraction(1))
        if answers.kind == "numbers":
            self.allowed = request.tolerance
        own = self.chances and answers.own_labels
        self.labels_count = own and not (request.tolerance and labels_follow(answers))
        self.all = [self._case(part, oddness) for part in subsets(request.protected) if part]

    def _case(self, part: tuple[str, ...], oddness: Any) -> Case:
        others = tuple(name for name in self.request.protected if name not in part)
        question = Fairness(True, part, self.twins.roles.held + others, self.allowed)
        found = changes(self.twins, self.answers, part, self.allowed, oddness)
        anywhere = self.request.everywhere or not self.request.tolerance
        if pairs := found.pairs or (found.new_pairs if anywhere else []):
            return Case(question, found, pairs)
        if not self.labels_count:
            return Case(question, found, [])
        pairs, at_ties = flipped_pairs(self.twins, self.answers, part, anywhere)
        if pairs:
            return Case(replace(question, tolerance=Fraction(0), on=self.label), found, pairs)
        return Case(question, found, [], at_ties)

    def value(self, score: Any) -> Value:
        if self.answers.kind == "numbers":
            return Value(str(score).removesuffix(".0"))
        return self.answers.label_values[int(score)]

    def compared(self, case: Case, pair: Pair) -> tuple[Value, list[float]]:
        """The target value on which a pair differs most, and its probability for each of the two."""
        scores = self.answers.scores[pair.stratum, [pair.own, pair.twin]]
        if case.question.on:
            return self.answers.label_values[self.answers.labels[pair.stratum, pair.own]], [1.0, 0.0]
        if not self.chances:
            return self.value(scores[0, 0]), [1.0, 0.0]
        place = 1 if scores.shape[1] == 2 else int(abs(scores[0] - scores[1]).argmax())
        return self.answers.classes[place], (scores[:, place] / WHOLE).tolist()

    def cell(self, case: Case, pair: Pair, proved: bool) -> TwinPair:
        answers, question, twins = self.answers, case.question, self.twins
        value, rates = self.compared(case, pair)
        weight = float(twins.rows.sizes[twins.stratum_of == pair.stratum].sum())

        def side(group: int, rate: float) -> TwinSide:
            values, at = twins.group(group), (pair.stratum, group)
            if answers.labels is None:
                answer = self.value(answers.scores[at][0])
            else:
                answer = answers.label_values[answers.labels[at]]
            labels = {name: str(values[name]) for name in question.protected}
            rows, real = (
                int(weight) if weight.is_integer() else weight,
                pair.row is not None and group == pair.own,
            )
            return TwinSide(labels, k=None, n=rows, rate=rate, answer=str(answer), real=real)

        higher, lower = sorted(map(side, (pair.own, pair.twin), rates), key=lambda each: -each.rate)
        known = twins.stratum(pair.stratum) | twins.group(pair.own)
        stratum = {name: str(known[name]) for name in question.given}
        row = None if pair.row is None else twins.rows.places[pair.row] + 1
        gap = round(higher.rate - lower.rate, 12)
        return TwinPair(stratum, str(value), higher, lower, gap, proved=proved, row=row)

    def described(self, case: Case, found: Finding) -> Finding:
        """With all that the answers show beside the verdict."""
        part, moved, answers = case.question.protected, case.changes, self.answers
        individuals = Individuals(
            compared="labels" if case.question.on else answers.kind,
            changed=moved.changed,
            flipped=moved.flipped,
            largest=None if answers.kind == "labels" else moved.largest,
        )
        by_output = replace(case, question=replace(case.question, on=None))
        beyond = float(self.request.tolerance) if case.pairs and answers.kind != "labels" else 0.0
        return replace(
            found,
            coverage=float(np.any([len(self.twins.columns[name]) > 1 for name in part])),
            individuals=individuals,
            everywhere=Everywhere(moved.largest_anywhere, None),
            worst=self.cell(by_output, moved.worst, proved=False) if moved.worst else None,
            where=regions(self.twins, answers, part, beyond) if moved.worst or case.pairs else [],
            groups=group_rates(self.twins, self.actual, part),
        )
