"""Signs that a sample's rows are not independent draws.

A few thousand rows pick out the columns that are worth a look, and all the rows used then decide.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property
from itertools import compress
from typing import Literal

from tndpq.errors import TndpqError
from tndpq.kernel.sampling import DependentRows, RepeatedId, SurveyWeights
from tndpq.table_spec import source_columns
from tndpq.tables.counts.repetition import FEWEST_NAMED, variation
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.engines.raw import SampledRows
from tndpq.text import name_words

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
_FRACTION = re.compile(r"\s*-?[0-9]*[.,][0-9]*[1-9][0-9]*\s*")

_SAMPLED_ROWS, _SAMPLED_CELLS, _FIRST_LOOK, _MOST_TRIED = 10_000, 400_000, 1_000, 3
_SLIPS_IN_SAMPLE = 0.25
"""How much a constant group may vary within a value, as a share of what chance would give."""


class Dependence:
    """What one table shows of repeated ids and survey weights."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner, self._spec, self._header = scanner, scanner.spec, scanner.source.header
        self._candidates: dict[str, list[int]] = {}
        self._ids: dict[tuple[int, str | None], RepeatedId | None] = {}
        self._weights: dict[frozenset[int], SurveyWeights | None] = {}

    def dependence_warnings(
        self, groups: Sequence[str], about: Sequence[str], held: Sequence[str]
    ) -> list[DependentRows]:
        """Return at most one id, and the weights. Behind these variables, only a person's id counts."""
        spec = self._spec
        results = [*(line.column for line in spec.probabilities), *filter(None, [spec.target]), *about]
        asked = [*groups, *results, *held, *filter(None, [spec.weight, spec.unit])]
        named = {place for name in asked for place in self._scanner.names.columns(name)}
        taken = named | {place for place in self._places(asked) if not self._is_persons_id(place)}
        repeated_id = next(filter(None, self._repeated_ids(groups, results, taken)), None)
        weights = None
        if spec.weight is not None and spec.unit is None:  # A drawn row weighs 1.
            if (compared := frozenset(self._places([*groups, *results]))) not in self._weights:
                from tndpq.tables.counts.survey_weights import survey_weights

                places = self._scanner.names.columns(spec.weight)
                self._weights[compared] = survey_weights(spec.weight, places, self._sample, compared)
            weights = self._weights[compared]
        return [warning for warning in (repeated_id, weights) if warning]

    def _places(self, names: Iterable[str]) -> set[int]:
        columns = (column for name in names for column in source_columns(self._spec, name))
        return {place for column in columns for place in self._scanner.names.columns(column)}

    @cached_property
    def _sample(self) -> SampledRows:
        try:
            return self._scanner.source.sampled_rows(min(_SAMPLED_ROWS, _SAMPLED_CELLS // len(self._header)))
        except TndpqError:  # A column that is not in use need not be readable. Then only names tell.
            return SampledRows([[] for _ in self._header], 0)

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
                    from tndpq.tables.counts.repeated_ids import repeated_id

                    named = self._names[place] == "id"
                    try:
                        self._ids[place, group] = repeated_id(self._scanner, place, named, group, results)
                    except TndpqError:  # A column that is not in use need not be readable.
                        self._ids[place, group] = None
                yield self._ids[place, group]

    def _constant_in_sample(self, group: str) -> list[int]:
        """Return the columns in whose repeated values the group may be constant, the likeliest ids first."""
        if group not in self._candidates:
            groups, ranked = self._sample.joined(self._places([group])), []
            rows = list(map(all, groups))  # A blank is no change of group.
            if self._spec.unit is not None:  # One row of each person, as in the draw.
                firsts = {
                    unit: at for at, unit in enumerate(self._sample.joined(self._places([self._spec.unit])))
                }
                drawn = set(firsts.values())
                rows = [known and at in drawn for at, known in enumerate(rows)]
            for place, name in enumerate(self._names):
                texts = self._sample.texts[place]
                values = set(compress(texts, rows)) - {""}
                if name == "person" or len(values) < FEWEST_NAMED:
                    continue
                if name == "other" and _are_fractions(texts):
                    continue
                cells = [cell for cell in compress(zip(texts, groups, strict=True), rows) if cell[0]]
                seen, by_chance = variation(Counter(cells[:_FIRST_LOOK]))
                if len(cells) == len(values) or seen > max(20, by_chance / 2):
                    continue
                seen, by_chance = variation(Counter(cells))
                if seen <= _SLIPS_IN_SAMPLE * by_chance and not (name == "other" and _are_days(texts)):
                    ranked.append((by_chance < 5, name != "id", -len(values), place))
            self._candidates[group] = [place for *_, place in sorted(ranked)]
        return self._candidates[group]


def _are_fractions(texts: Sequence[str]) -> bool:
    """Return whether most of the first cells are."""
    first = list(filter(None, texts[:50]))
    return 2 * sum(bool(_FRACTION.fullmatch(text)) for text in first) > len(first)


def _are_days(texts: Sequence[str]) -> bool:
    """Return whether any of the first cells is."""
    from tndpq.tables.read.times import holds_days

    return holds_days(list(filter(None, texts[:50]))[:3])
