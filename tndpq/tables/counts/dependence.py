"""Signs that a sample's rows are not independent draws.

A few thousand rows pick out the columns that are worth a look, and all the rows used then decide.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from copy import copy
from functools import cached_property
from itertools import compress, pairwise
from math import sqrt
from typing import Literal, TypeVar

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.reservations import DependentRows, RepeatedId, SurveyWeights
from tndpq.kernel.values import Value
from tndpq.table_spec import source_columns
from tndpq.tables.counts.counts import Counts
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.engines.raw import SampledRows, TooManyCells
from tndpq.tables.read.times import holds_days
from tndpq.text import name_words, value_order

V = TypeVar("V")
G = TypeVar("G")
_Name = Literal["person", "id", "other"]
"""What a column's name suggests."""

_PEOPLE = (
    "person|people|individual|subject|participant|respondent|patient|user|customer|client|applicant|"
    "candidate|employee|worker|student|member|borrower|defendant|driver|household|account"
)
_PERSON = re.compile(
    rf"(?:{_PEOPLE}) ?(?:id|no|nr|num|number|key|code|name)?|.* (?:{_PEOPLE}) ?id|id (?:{_PEOPLE})|"
    "id|uid|pid|ssn|email"
)
_ID = re.compile(r"(?:.* )?(?:id|uid|uuid|pid)|id .*")
_SURVEY = re.compile(r"wgt|wght|wt\b|\bwt|svy|survey|sampl|\bpw|ipw|rak(?:ed|ing)")
_COUNTS = re.compile(r"n|count|counts|freq|frequency|rows|people|total|(?:n|num|number) .*|.* count")
_OWN_WEIGHT = re.compile(r"n_*")
"""That of a table of counts which an audit wrote, after it had looked at the rows."""
_FRACTION = re.compile(r"\s*-?[0-9]*[.,][0-9]*[1-9][0-9]*\s*")

_SAMPLED_ROWS, _SAMPLED_CELLS, _FIRST_LOOK, _MOST_TRIED = 10_000, 400_000, 1_000, 3
_FEWEST_NAMED, _FEWEST_UNNAMED, _MANY_VALUES = 12, 30, 100
"""How many values a column needs: if it is named like an id, if it is not, and to be no list of codes."""
_REPEATS, _MUCH_REPEATED = 1.1, 1.5
_SLIPS, _SLIPS_IN_SAMPLE = 0.06, 0.25
"""How much a constant group may vary within a value, as a share of what chance would give."""
_FEWEST_LINES, _MANY_LINES, _HEAVY = 30, 200, 20


class Dependence:
    """What one table shows of repeated ids and survey weights."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner, self._spec, self._header = scanner, scanner.spec, scanner.source.header
        self._candidates: dict[str, list[int]] = {}
        self._ids: dict[tuple[int, str | None], RepeatedId | None] = {}
        self._weights: dict[frozenset[int], SurveyWeights | None] = {}

    def doubts(self, groups: Sequence[str], about: Sequence[str], held: Sequence[str]) -> list[DependentRows]:
        """Return at most one id, and the weights. Behind these variables, only a person's id counts."""
        spec = self._spec
        if "escape" in spec.options and _OWN_WEIGHT.fullmatch(spec.weight or ""):
            return []
        results = [*(line.column for line in spec.probabilities), *filter(None, [spec.target]), *about]
        asked = [*groups, *results, *held, *filter(None, [spec.weight, spec.unit])]
        named = {place for name in asked for place in self._scanner.names.columns(name)}
        taken = named | {place for place in self._places(asked) if not self._is_persons_id(place)}
        repeated_id = next(filter(None, self._repeated_ids(groups, results, taken)), None)
        weights = None
        if spec.weight is not None and spec.unit is None:  # A drawn row weighs 1.
            if (compared := frozenset(self._places([*groups, *results]))) not in self._weights:
                self._weights[compared] = self._survey_weights(spec.weight, compared)
            weights = self._weights[compared]
        return [doubt for doubt in (repeated_id, weights) if doubt]

    def _places(self, names: Iterable[str]) -> set[int]:
        columns = (column for name in names for column in source_columns(self._spec, name))
        return {place for column in columns for place in self._scanner.names.columns(column)}

    @cached_property
    def _sample(self) -> SampledRows:
        try:
            return self._scanner.source.sampled_rows(min(_SAMPLED_ROWS, _SAMPLED_CELLS // len(self._header)))
        except TndpqError:  # A column that is not in use need not be readable. Then only names tell.
            return SampledRows([[] for _ in self._header], 0)

    def _joined(self, places: Iterable[int]) -> list[tuple[str, ...]]:
        """Return each sampled row's cells in these columns."""
        columns = [self._sample.texts[place] for place in sorted(places)]
        return list(zip(*columns, strict=True)) if columns else [()] * len(self._sample.texts[0])

    @cached_property
    def _names(self) -> list[_Name]:
        words = map(name_words, self._header)
        return ["person" if _PERSON.fullmatch(w) else "id" if _ID.fullmatch(w) else "other" for w in words]

    def _is_persons_id(self, place: int) -> bool:
        return self._names[place] == "person" and bool(_ID.fullmatch(name_words(self._header[place])))

    def _repeated_ids(
        self, groups: Sequence[str], results: Sequence[str], taken: Set[int]
    ) -> Iterator[RepeatedId | None]:
        people = [place for place, name in enumerate(self._names) if name == "person"]
        for group in (None, *groups):
            places = people if group is None else self._constant_in_sample(group)
            for place in [place for place in places if place not in taken][:_MOST_TRIED]:
                if (place, group) not in self._ids:
                    try:
                        self._ids[place, group] = self._repeated_id(place, group, results)
                    except TndpqError:  # A column that is not in use need not be readable.
                        self._ids[place, group] = None
                yield self._ids[place, group]

    def _constant_in_sample(self, group: str) -> list[int]:
        """Return the columns in whose repeated values the group may be constant, the likeliest ids first."""
        if group not in self._candidates:
            groups, ranked = self._joined(self._places([group])), []
            rows = list(map(all, groups))  # A blank is no change of group.
            if self._spec.unit is not None:  # One row of each person, as in the draw.
                firsts = {unit: at for at, unit in enumerate(self._joined(self._places([self._spec.unit])))}
                drawn = set(firsts.values())
                rows = [known and at in drawn for at, known in enumerate(rows)]
            for place, name in enumerate(self._names):
                texts = self._sample.texts[place]
                values = set(compress(texts, rows)) - {""}
                if name == "person" or len(values) < _FEWEST_NAMED:
                    continue
                if name == "other" and _are_measurements(texts):
                    continue
                cells = [cell for cell in compress(zip(texts, groups, strict=True), rows) if cell[0]]
                seen, by_probability = _variation(Counter(cells[:_FIRST_LOOK]))
                if len(cells) == len(values) or seen > max(20, by_probability / 2):
                    continue
                seen, by_probability = _variation(Counter(cells))
                if seen <= _SLIPS_IN_SAMPLE * by_probability:
                    ranked.append((by_probability < 5, name != "id", -len(values), place))
            self._candidates[group] = [place for *_, place in sorted(ranked)]
        return self._candidates[group]

    def _kept(self, names: Sequence[str]) -> Counter[tuple[Value, ...]]:
        """Return the rows that `where` keeps, and `unit` draws, and that have all of these variables."""
        scanner = copy(self._scanner)
        scanner.notes = {}  # How an unused column is read concerns nobody.
        scan = scanner.scan(names)
        rows = scan.kept
        for name in names:
            rows = rows & ~scan.values[name].blank
        counts = Counts(names, [scan.values[name] for name in names], scan.weights).take(rows).added()
        if len(counts) > limits.CELLS:
            raise TooManyCells
        return Counter(dict(zip(counts.cells(), map(int, counts.weights.tolist()), strict=True)))

    def _repeated_id(self, place: int, group: str | None, results: Sequence[str]) -> RepeatedId | None:
        """Return the doubt if a column is an id. Without a `group`, one of that name need only repeat."""
        column, spec = self._header[place], self._spec
        rows, people = self._scanner.source.variety(place)
        if people < _FEWEST_NAMED or rows < _REPEATS * people:
            return None
        if group is None and not (spec.wheres or spec.unit):
            return RepeatedId(column, rows, people)
        try:
            counts = self._kept([column] if group is None else [column, group])
        except TooManyCells:  # Then the sample has the last word.
            return RepeatedId(column, rows, people)
        sizes = Counter[Value]()
        for cell, weight in counts.items():
            sizes[cell[0]] += weight
        repeated = RepeatedId(column, sizes.total(), len(sizes))
        if repeated.people < _FEWEST_NAMED or repeated.rows < _REPEATS * repeated.people:
            return None
        if group is None:
            return repeated
        seen, by_probability = _variation({(value, held): n for (value, held), n in counts.items()})
        group_of = {value: held for (value, held), _ in reversed(counts.most_common())}
        # Where one group alone has several values, the column is something that only it can have.
        if (
            by_probability < 5
            or seen > _SLIPS * by_probability
            or sum(n > 1 for n in Counter(group_of.values()).values()) < 2
        ):
            return None
        if self._names[place] == "id":
            sure = repeated.people >= _FEWEST_UNNAMED
        elif (
            repeated.people < _FEWEST_UNNAMED
            or sum(n * n for n in sizes.values()) < _MUCH_REPEATED * repeated.rows
        ):
            return None
        else:
            sure = repeated.people > _MANY_VALUES and not _bins(group_of)
        return repeated if sure or self._results_cluster(column, group_of, results) else None

    def _results_cluster(self, column: str, group_of: Mapping[Value, Value], results: Sequence[str]) -> bool:
        """Return whether values of one group fare unlike their neighbours, as people do and ages do not."""
        if not results:
            return False
        try:
            counts = self._kept([column, source_columns(self._spec, results[0])[0]])
        except TooManyCells:
            return True
        totals = Counter[Value]()
        for (_, result), weight in counts.items():
            totals[result] += weight
        lower, rows, hits = set[Value](), Counter[Value](), Counter[Value]()
        left = totals.total()
        for result in sorted(totals, key=value_order):  # About half of the rows, and never all.
            if not lower or 2 * left - totals[result] > totals.total():
                lower.add(result)
                left -= totals[result]
        for (value, result), weight in counts.items():
            rows[value] += weight
            hits[value] += weight * (result in lower)
        rate = hits.total() / (rows.total() or 1)
        ordered = sorted(rows.keys() & group_of.keys(), key=lambda one: (group_of[one], value_order(one)))
        # A smooth trend moves a rate by a few points at each step, and a cutoff makes one jump.
        squares = [
            min(
                9,
                (hits[a] / rows[a] - hits[b] / rows[b]) ** 2
                / (rate * (1 - rate) * (1 / rows[a] + 1 / rows[b]) + 0.002),
            )
            for a, b in pairwise(ordered)
            if group_of[a] == group_of[b]
        ]
        return bool(squares) and sum(squares) / len(squares) > 1 + max(0.15, 5 / sqrt(len(squares)))

    def _survey_weights(self, name: str, compared: Set[int]) -> SurveyWeights | None:
        """Return the doubt unless the table is one of counts, with each line once and most with a twin."""
        places, among = self._scanner.names.columns(name), self._sample.among
        numbers = (Value(text.replace(",", "")).number for text in self._sample.texts[places[0]])
        weights = [float(number or 0) for number in numbers]
        if not (lines := sum(map(bool, weights))) or (mean := sum(weights) / lines) <= 1:
            return None
        doubt, words = SurveyWeights(name, mean), name_words(name)
        if _SURVEY.search(words) and not _COUNTS.fullmatch(words):
            return doubt
        if lines < _FEWEST_LINES or mean < _MUCH_REPEATED:
            return None

        def alike(columns: Set[int]) -> float:
            """Return how many other lines of the table a line agrees with in these columns, on average."""
            counts = Counter(compress(self._joined(columns), weights))
            return sum(n * (n - 1) for n in counts.values()) / lines * among / len(weights)

        others = set(range(len(self._header))).difference(places)
        repeated = alike(others) >= 0.1
        if _COUNTS.fullmatch(words):  # Counts may be split by a column that was then dropped.
            light = sum(0 < weight <= 2 for weight in weights)
            return (
                doubt
                if repeated and lines >= _MANY_LINES and mean >= _HEAVY and 100 * light < lines
                else None
            )
        sparse = 2 * weights.count(1) >= lines
        return doubt if repeated or not (sparse or alike(others - compared) >= 0.5) else None


def _are_measurements(texts: Sequence[str]) -> bool:
    """Return whether the first cells hold fractions or dates."""
    first = list(filter(None, texts[:50]))
    return 2 * sum(bool(_FRACTION.fullmatch(text)) for text in first) > len(first) or holds_days(first[:3])


def _variation(counts: Mapping[tuple[V, G], int]) -> tuple[float, float]:
    """Return how much the group varies within values, and how much chance gives."""
    sizes, squares, groups = Counter[V](), Counter[V](), Counter[G]()
    for (value, group), n in counts.items():
        sizes[value] += n
        squares[value] += n * n
        groups[group] += n
    rows = sizes.total()
    seen = rows - sum(squares[value] / n for value, n in sizes.items())
    return seen, (1 - sum((n / rows) ** 2 for n in groups.values())) * (rows - len(sizes))


def _bins(group_of: Mapping[Value, Value]) -> bool:
    """Return whether the groups are runs of the values in their order, as age bands are of ages."""
    groups = [group_of[value] for value in sorted(group_of, key=value_order)]
    by_probability = len(groups) - sum(n * n for n in Counter(groups).values()) / len(groups)
    return 4 * sum(one != other for one, other in pairwise(groups)) <= by_probability
