"""A model's answers for twins, compared. This only chooses what to propose to the kernel, or to show."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tndpq.auditing.request import Request
from tndpq.auditing.results import Individuals, LabelRate
from tndpq.kernel.context import Names
from tndpq.kernel.judgments import Fairness
from tndpq.kernel.values import Value
from tndpq.models.asking.answers import WHOLE, Answers, labels_follow
from tndpq.models.asking.queries import ask_twins, row_answers
from tndpq.models.asking.twins import Twins
from tndpq.models.loading.model import Model
from tndpq.models.preparation.cells import first_places, joint_codes
from tndpq.models.preparation.classes import ClassUse, require_named_classes
from tndpq.models.preparation.inputs import ColumnRoles
from tndpq.models.preparation.prepared_inputs import PreparedInputs, prepare_inputs
from tndpq.subsets import subsets
from tndpq.table_spec import TableSpec
from tndpq.text import key_order, unused, value_order

_PAIRS_SHOWN, _CLASSES_COMPARED = 3, 20


class Pair(NamedTuple):
    """Two groups in one stratum. `row` is a row used that is in the group `own`, if there is one."""

    stratum: int
    own: int
    twin: int
    row: int | None


@dataclass(frozen=True)
class QueriedModel:
    """A model's `answers` for some `twins`: those of the rows, and any further ones that were tried."""

    prepared: PreparedInputs
    request: Request
    twins: Twins
    answers: Answers
    by_row: Answers
    """The answers for the rows as they are, since a twin's coded inputs may not be its row's."""
    distance: Any = None
    """How far beyond the rows' ranges each synthetic input lies."""

    @cached_property
    def comparisons(self) -> dict[Names, "TwinComparison"]:
        return {part: TwinComparison(self, part) for part in subsets(self.request.protected) if part}

    @property
    def all_differ(self) -> bool:
        """Whether twins differ for every set of protected variables."""
        return all(comparison.pairs for comparison in self.comparisons.values())

    @property
    def label(self) -> str:
        """The variable that holds the predicted label, where that is compared apart from the target."""
        return unused(f"{self.request.target}_label", self.prepared.source.has)

    @property
    def allowed(self) -> Fraction:
        """The widest gap that is fair: the tolerance, and for probabilities their noise too."""
        if self.answers.kind == "numbers":
            return self.request.tolerance
        return min(self.request.tolerance + self.answers.noise, Fraction(1))

    @cached_property
    def compares_labels(self) -> bool:
        """Whether a label that flips is unfair even where the probabilities are close enough."""
        if self.answers.kind != "probabilities" or not self.answers.own_labels:
            return False
        return not (self.request.tolerance and labels_follow(self.answers))


class TwinComparison:
    """How the answers change with one set of protected variables. Arrays are by stratum and group.

    `pairs` differ by more than the `question` allows, the worst first. `worst` differ most, fairly or not.
    `at_ties` says that labels flip, but only within noise of a tie.
    """

    def __init__(self, queried: QueriedModel, part: Names) -> None:
        twins, answers, request = queried.twins, queried.answers, queried.request
        self.twins, self.answers, self.axes = twins, answers, [*map(twins.roles.protected.index, part)]
        others = tuple(name for name in request.protected if name not in part)
        self.question = Fairness(True, part, twins.roles.held + others, queried.allowed)
        probabilities, scores = answers.kind == "probabilities", answers.scores
        self.unit = WHOLE if probabilities else 1
        self.noise = int(answers.noise * WHOLE) if probabilities else 0
        most = int(queried.allowed * WHOLE) if probabilities else float(queried.allowed)
        self.gaps = gaps = self._label_gaps(scores) if answers.kind == "labels" else self._gaps(scores)
        self.changed = gaps > self.noise

        self.pairs = self._worst_pairs(scores, gaps[: twins.real], most)
        self.worst = None
        if self.changed.any():
            on_rows = [pair for pair in self.pairs[:1] if gaps[pair.stratum, pair.own] == gaps.max()]
            self.worst = on_rows[0] if on_rows else self._widest_pair(scores, gaps)
        # A tolerance is about the rows alone, unless every input is asked for.
        beyond_rows = request.everywhere or not request.tolerance
        if beyond_rows and not self.pairs:
            self.pairs = self._synthetic_pairs(most, queried.distance)
        self.at_ties, self._labels_decide = False, request.labels_decide
        if queried.compares_labels and not self.pairs:
            self._compare_labels(queried.label, beyond_rows)

    def _compare_labels(self, label: str, beyond_rows: bool) -> None:
        """Make the question one about labels, if some flip by more than noise around a tie could explain."""
        ranked, real = np.sort(self.answers.scores, axis=2), self.twins.real
        clear = self.other_labels * (ranked[..., -1] - ranked[..., -2] > 2 * self.noise)
        self.pairs = self._worst_pairs(
            self.answers.labels[..., None], clear if beyond_rows else clear[:real], 0
        )
        if self.pairs:
            self.question = replace(self.question, tolerance=Fraction(0), on=label)
        else:
            self.at_ties = bool(self.other_labels[:real].any())

    @cached_property
    def other_labels(self) -> Any:
        """1 where some twin has another label, be it better or worse, and else 0."""
        return self._label_gaps(self.answers.labels[..., None])

    @property
    def flips(self) -> Any:
        """Where the label flips, or None if no labels decide. Noise cannot flip a likeliest class."""
        aside = not self._labels_decide and self.answers.kind == "probabilities" and not self.question.on
        if self.answers.labels is None or aside:
            return None
        return (self.other_labels > 0) & (self.answers.own_labels | self.changed)

    @property
    def widest(self) -> float:
        """The widest gap between any twins that were tried."""
        return float(self.gaps.max() / self.unit) if self.worst else 0.0

    @cached_property
    def individuals(self) -> Individuals:
        twins, kind, flips = self.twins, self.answers.kind, self.flips
        own = twins.stratum_of, twins.group_of
        return Individuals(
            compared="labels" if self.question.on else kind,
            changed=twins.rows.share(self.changed[own]),
            flipped=None if flips is None else twins.rows.share(flips[own]),
            largest=None if kind == "labels" else float(self.gaps[: twins.real].max() / self.unit),
        )

    def answer(self, stratum: int, group: int) -> Value:
        """Return the label, or a regression's number."""
        if self.answers.labels is None:
            return number_value(self.answers.scores[stratum, group, 0])
        return self.answers.label_values[int(self.answers.labels[stratum, group])]

    def outcome(self, pair: Pair, of_labels: bool) -> tuple[Value, list[float]]:
        """Return the value on which a pair differs most, and its probability for each of the two."""
        if of_labels or self.answers.kind != "probabilities":
            return self.answer(pair.stratum, pair.own), [1.0, 0.0]
        scores = self.answers.scores[pair.stratum, [pair.own, pair.twin]]
        place = 1 if scores.shape[1] == 2 else int(abs(scores[0] - scores[1]).argmax())
        return self.answers.classes[place], (scores[:, place] / WHOLE).tolist()

    def _gaps(self, scores: Any) -> Any:
        """Return how far each answer lies from that of its furthest twin."""
        over, furthest, classes = tuple(self.axes), np.zeros(1, bool), scores.shape[2]
        for place in range(1 if classes == 2 else classes):  # The second of two mirrors the first.
            # With the strata last, NumPy works along long rows.
            grid = np.array(scores[..., place].T, float if scores.dtype.kind == "f" else None, order="C")
            grid = grid.reshape(*self.twins.sizes, len(scores))
            gaps = np.maximum(grid.max(over, keepdims=True) - grid, grid - grid.min(over, keepdims=True))
            furthest = np.maximum(furthest, gaps)
        return furthest.reshape(-1, len(scores)).T

    def _label_gaps(self, codes: Any) -> Any:
        return (self._gaps(codes) > 0).astype(np.int8)

    def _worst_pairs(self, scores: Any, gaps: Any, most: float) -> list[Pair]:
        """Return pairs with a real individual if any will do, and else one pair of two twins."""
        twins, chosen = self.twins, dict[int, Pair]()
        real = gaps[twins.stratum_of, twins.group_of] * twins.as_given
        for row in np.argsort(-real, kind="stable")[: np.count_nonzero(real > most)].tolist():
            if (stratum := int(twins.stratum_of[row])) not in chosen:
                chosen[stratum] = self._pair(scores, stratum, twins.group_of[row], row)
            if len(chosen) == _PAIRS_SHOWN:
                break
        return [*chosen.values()] or ([self._widest_pair(scores, gaps)] if gaps.max() > most else [])

    def _synthetic_pairs(self, most: float, distance: Any) -> list[Pair]:
        """Of the synthetic inputs that show half of the widest gap, return the one nearest to the rows."""
        gaps = self.gaps[self.twins.real :].max(axis=1)
        if not (gaps > most).any():
            return []
        telling = np.flatnonzero((gaps > most) & (gaps >= gaps.max() / 2))
        stratum = self.twins.real + telling[np.lexsort([-gaps[telling], distance[telling]])[0]]
        return [self._pair(self.answers.scores, stratum, self.gaps[stratum].argmax())]

    def _widest_pair(self, scores: Any, gaps: Any) -> Pair:
        return self._pair(scores, *divmod(gaps.argmax(), gaps.shape[1]))

    def _pair(self, scores: Any, stratum: Any, own: Any, row: int | None = None) -> Pair:
        """Return this group with its furthest twin."""
        sizes = self.twins.sizes
        fixed = np.delete(np.indices(sizes).reshape(len(sizes), -1), self.axes, axis=0)
        alike = np.flatnonzero((fixed == fixed[:, [own]]).all(axis=0))
        gaps = abs(scores[stratum, alike] - scores[stratum, own]).max(axis=1)
        return Pair(int(stratum), int(own), int(alike[gaps.argmax()]), row)


def number_value(number: Any) -> Value:
    return Value(str(number).removesuffix(".0"))


def favoured_label(answers: Answers) -> Value | None:
    """Return which of two labels the rates are given for: the second class, as in scikit-learn."""
    labels = answers.classes if answers.kind == "probabilities" else answers.label_values
    if not 1 <= len(labels) <= 2:
        return None
    if answers.kind == "probabilities" and set(answers.label_values) <= set(labels):
        return labels[-1]
    return max(answers.label_values, key=value_order) if len(answers.label_values) <= 2 else None


def has_label(answers: Answers, label: Value) -> Any:
    return np.array([value == label for value in answers.label_values])[answers.labels]


def group_rates(queried: QueriedModel, part: Sequence[str]) -> list[LabelRate]:
    """Return each group's mean number, or its share of the favoured label or else of the most uneven."""
    rows, answers = queried.prepared.twins.rows, queried.by_row
    group_of = joint_codes([rows.codes[name] for name in part], len(rows.weights))
    sizes = np.bincount(group_of, rows.sizes)

    def means(numbers: Any) -> Any:
        return np.bincount(group_of, rows.sizes * numbers) / sizes

    if answers.labels is None:
        label, rates = None, means(answers.scores[:, 0].astype(float))
    else:
        if (label := favoured_label(answers)) is None:
            common = np.argsort(-np.bincount(answers.labels, rows.sizes), kind="stable")[:_CLASSES_COMPARED]
            uneven = max(common.tolist(), key=lambda code: np.ptp(means(answers.labels == code)))
            label = answers.label_values[uneven]
        rates = means(has_label(answers, label))
    keys = (
        [rows.columns[name].names[rows.codes[name][row]] for name in part] for row in first_places(group_of)
    )
    groups = sorted(
        zip(keys, sizes.tolist(), rates.tolist(), strict=True), key=lambda group: key_order(group[0])
    )
    return [
        LabelRate(dict(zip(part, map(str, key), strict=True)), n, label and str(label), round(rate, 12))
        for key, n, rate in groups
    ]


def query_twins(
    data: Any, model: Model, spec: TableSpec, request: Request, favourable: Value | None = None
) -> QueriedModel:
    """Return the model's answers for each row's twins."""
    roles = ColumnRoles(request.target, request.protected, request.given, request.inputs)
    prepared = prepare_inputs(data, model, spec, roles)
    # A model that can be read needs no answer for each twin. Whether this one can is not known yet.
    sampled = prepared.twins.too_many and model.kind != "function"
    twins = prepared.twins.of_some_rows() if sampled else prepared.twins
    answers = ask_twins(model, twins)
    by_row = row_answers(model, prepared.twins, answers, sampled)
    require_named_classes(prepared, request.target, by_row, ClassUse(favourable=favourable))
    return QueriedModel(prepared, request, twins, answers, by_row)
