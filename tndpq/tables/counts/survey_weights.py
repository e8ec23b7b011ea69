"""Whether a column of weights counts people seen, or stands for people who were not.

It stands for others if it is named like a survey's (`fnlwgt`, `perwt`), or if the table has 30 lines or more
and is no table of counts: its lines repeat, or few have a twin of another group or result. A weight that is
named like a count (`n`) must also be large.
"""

import re
from collections import Counter
from collections.abc import Sequence, Set
from itertools import compress

from tndpq.kernel.sampling import SurveyWeights
from tndpq.kernel.values import Value
from tndpq.tables.counts.repetition import MUCH_REPEATED
from tndpq.tables.engines.raw import SampledRows
from tndpq.text import name_words

_SURVEY = re.compile(r"wgt|wght|wt\b|\bwt|svy|survey|sampl|\bpw|ipw|rak(?:ed|ing)")
_COUNTS = re.compile(r"n|count|counts|freq|frequency|rows|people|total|(?:n|num|number) .*|.* count")
_FEWEST_LINES, _MANY_LINES, _HEAVY = 30, 200, 20


def survey_weights(
    name: str, places: Sequence[int], sample: SampledRows, compared: Set[int]
) -> SurveyWeights | None:
    """Return the warning unless the table is one of counts, with each line once and most with a twin."""
    numbers = (Value(text.replace(",", "")).number for text in sample.texts[places[0]])
    weights = [float(number or 0) for number in numbers]
    if not (lines := sum(map(bool, weights))) or (mean := sum(weights) / lines) <= 1:
        return None
    warning, words = SurveyWeights(name, mean), name_words(name)
    if _SURVEY.search(words) and not _COUNTS.fullmatch(words):
        return warning
    if lines < _FEWEST_LINES or mean < MUCH_REPEATED:
        return None

    def alike(columns: Set[int]) -> float:
        """Return how many other lines of the table a line agrees with in these columns, on average."""
        counts = Counter(compress(sample.joined(columns), weights))
        return sum(n * (n - 1) for n in counts.values()) / lines * sample.among / len(weights)

    others = set(range(len(sample.texts))).difference(places)
    repeated = alike(others) >= 0.1
    if _COUNTS.fullmatch(words):  # Counts may be split by a column that was then dropped.
        light = sum(0 < weight <= 2 for weight in weights)
        return (
            warning if repeated and lines >= _MANY_LINES and mean >= _HEAVY and 100 * light < lines else None
        )
    sparse = 2 * weights.count(1) >= lines
    return warning if repeated or not (sparse or alike(others - compared) >= 0.5) else None
