"""Signs that a sample's rows are not independent draws."""

import re
from collections.abc import Iterator

from tndpq.errors import TndpqError
from tndpq.kernel.reservations import DependentRows, RepeatedId, SurveyWeights
from tndpq.kernel.values import MISSING, Value
from tndpq.recipe import source_columns
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.engines.raw import Key, Query, TooManyCells

_PEOPLE = (
    "person|people|individual|subject|participant|respondent|patient|user|customer|client|applicant|"
    "candidate|employee|worker|student|member|borrower|defendant|driver|household|account"
)
_ID = re.compile(
    rf"(?:{_PEOPLE}) ?(?:id|no|nr|num|number|key|code|name)?|(?:.* )?(?:id|uid|uuid|pid)|id .*|ssn|email"
)
_SURVEY = re.compile(r"wgt|wght|wt\b|\bwt|svy|survey|sampl|\bpw|ipw|rak(?:ed|ing)")
_COUNTS = re.compile(r"n|count|counts|freq|frequency|rows|people|total|(?:n|num|number) .*|.* count")
_MOST_TRIED, _FEWEST_PEOPLE, _REPEATS = 4, 12, 1.1
_MANY_LINES, _HEAVY = 200, 20


def doubts_about(scanner: Scanner) -> Iterator[DependentRows]:
    recipe = scanner.recipe
    if recipe.exact or recipe.unit is not None or "escape" in recipe.options:
        return
    named = [recipe.weight, *(source_columns(recipe, recipe.target) if recipe.target else ())]
    taken = {place for name in named if name for place in scanner.names.columns(name)}
    header = scanner.source.header
    ids = [place for place, name in enumerate(header) if place not in taken and _ID.fullmatch(_words(name))]
    for place in ids[:_MOST_TRIED]:
        if found := _repeated(scanner, place):
            yield found
    if recipe.weight is not None and (weights := _survey(scanner, recipe.weight)):
        yield weights


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold()))


def _repeated(scanner: Scanner, place: int) -> RepeatedId | None:
    name = scanner.source.header[place]
    try:
        rows, people = scanner.source.variety(place)
        if scanner.recipe.wheres and rows >= _REPEATS * people:  # A filter may leave each person one row.
            scan = Scanner(scanner.source, scanner.names, scanner.recipe, scanner.marks).scan([name])
            kept = [each for each in zip(scan.values[name], scan.weights, scan.kept, strict=True) if each[2]]
            rows = int(sum(weight for person, weight, _ in kept if person != MISSING))
            people = len({person for person, _, _ in kept} - {MISSING})
    except (TndpqError, TooManyCells):  # A column that is not in use need not be readable.
        return None
    return RepeatedId(name, rows, people) if people >= _FEWEST_PEOPLE and rows >= _REPEATS * people else None


def _survey(scanner: Scanner, name: str) -> SurveyWeights | None:
    """A table of counts with many lines has small counts too. Survey weights are all large."""
    if _COUNTS.fullmatch(_words(name)):
        return None
    try:
        (texts,), lines, _ = scanner.source.group(Query((Key(scanner.names.columns(name)[0]),)))
    except TooManyCells:
        return None
    numbers = (Value(text).number for text in texts)
    weights = [(float(number), count) for number, count in zip(numbers, lines, strict=True) if number]
    if not (total := sum(count for _, count in weights)):
        return None
    mean = sum(weight * count for weight, count in weights) / total
    light = sum(count for weight, count in weights if weight <= 2)
    heavy = total >= _MANY_LINES and mean >= _HEAVY and 100 * light < total
    return SurveyWeights(name, mean) if heavy or (mean > 1 and _SURVEY.search(_words(name))) else None
