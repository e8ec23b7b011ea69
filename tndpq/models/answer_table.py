"""A model's answers as an exact table, and the decider's verdicts on it."""

from dataclasses import replace
from typing import Any

import numpy as np

from tndpq.auditing.auditor import Auditor
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Sequent
from tndpq.models.comparisons import Pair, QueriedModel, TwinComparison, number_value
from tndpq.prover.decider import Witnesses
from tndpq.table_spec import ProbabilityColumn
from tndpq.tables import Column, CountedTable, Counts, Weights
from tndpq.tables.counts.arrays import integers
from tndpq.tables.model_rows import table_of_counts


class AnswerTable:
    """A row for each of the `strata` in each group. It is `complete` if it has every row's stratum."""

    def __init__(self, queried: QueriedModel) -> None:
        self._queried, request, comparisons = queried, queried.request, queried.comparisons
        # Only `fair` needs every row. An exact table's witnesses stand without the rest.
        self.complete = not queried.all_differ
        witnesses = {pair.stratum for comparison in comparisons.values() for pair in comparison.pairs}
        self.strata = sorted(witnesses.union(range(queried.twins.real if self.complete else 0)))
        self.has_labels = any(comparison.question.on for comparison in comparisons.values())
        self.auditor = Auditor.of_table(self._table(), request.protected, request.alpha)
        leads = {
            comparison.question: self._queries(comparison, comparison.pairs[0]) if comparison.pairs else None
            for comparison in comparisons.values()
        }
        self.decisions = dict(zip(comparisons, self.auditor.decide(list(leads), leads=leads), strict=True))

    def any_query(self) -> Sequent:
        """Return something that `ground` can answer."""
        return self._queries(next(iter(self._queried.comparisons.values())), Pair(0, 0, 0, None))[0]

    def _queries(self, comparison: TwinComparison, pair: Pair) -> Witnesses:
        twins, label = self._queried.twins, comparison.question.on
        value, _ = comparison.outcome(pair, bool(label))
        event = Context.of([label or self._queried.request.target], [value])
        cells = (twins.stratum(pair.stratum) | twins.group(group) for group in (pair.own, pair.twin))
        own, twin = (Sequent(Context.of(list(cell), list(cell.values())), event, None) for cell in cells)
        return own, twin

    def _table(self) -> CountedTable:
        queried, source = self._queried, self._queried.prepared.source
        twins, answers, target = queried.twins, queried.answers, queried.request.target
        chosen, groups = np.asarray(self.strata), np.indices(twins.sizes).reshape(len(twins.sizes), -1)
        stratum_of = np.arange(len(chosen)).repeat(groups.shape[1])
        columns = {}
        for name in twins.roles.held:
            names, (used, places) = (
                twins.columns[name].names,
                np.unique(twins.held[name][chosen], return_inverse=True),
            )
            cells = list(names) if len(used) == len(names) else [names[code] for code in used.tolist()]
            columns[name] = Column.of(cells, places).take(stratum_of)
        for name, codes in zip(twins.roles.protected, groups, strict=True):
            columns[name] = Column.of(twins.columns[name].names, np.tile(codes, len(chosen)))
        columns[target] = self._outcomes(answers.scores[chosen].reshape(-1, answers.scores.shape[2]))
        if self.has_labels:
            columns[queried.label] = Column.of(answers.label_values, answers.labels[chosen].ravel())
        # Of two classes one is named, since the other mirrors it.
        classes = answers.classes[1:] if len(answers.classes) == 2 else answers.classes
        spec = replace(
            source.spec,
            target=target,
            probabilities=tuple(ProbabilityColumn(target, value, f"p_{value}") for value in classes),
            ranges={target: tuple(classes)} if len(classes) > 1 else {},
        )
        name = f"{queried.prepared.model.name} asked about {source.name}"
        counts = Counts(columns, columns.values(), self._weights(chosen[stratum_of]))
        return table_of_counts(name, list(columns), counts, spec, rows=twins.rows.account)

    def _weights(self, strata: Any) -> Weights:
        """Return the weights of these strata. A synthetic input counts once."""
        twins = self._queried.twins
        summed = twins.rows.weights.by(twins.stratum_of, twins.real)
        once = integers([summed.denominator] * (twins.strata - twins.real))
        return Weights(integers(np.concatenate([summed.numerators, once])[strata]), summed.denominator)

    def _outcomes(self, scores: Any) -> Column:
        answers = self._queried.answers
        if answers.kind == "probabilities":
            return Column.of_probabilities(scores[:, ::-1] if scores.shape[1] == 2 else scores)
        if answers.kind == "labels":
            return Column.of(answers.label_values, scores[:, 0])
        numbers, codes = np.unique(scores[:, 0], return_inverse=True)
        return Column.of([*map(number_value, numbers)], codes)
