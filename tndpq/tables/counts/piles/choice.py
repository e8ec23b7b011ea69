"""Whether to count a column in piles. That changes the time that a count takes, and nothing else."""

from collections.abc import Mapping, Sequence, Set

from tndpq.tables.counts.probabilities import probability_values
from tndpq.tables.counts.scanning import Scanner

_FIRST_ROWS = 20_000
FEWEST_VALUES = 10_000
"""With fewer among its first rows, the engine's own grouping is quicker, and takes less memory."""
GIVEN_VALUES = {_FIRST_ROWS: 4_000, 200_000: 50_000}
"""The fewest values of a given column in so many first rows. With fewer, most strata are spelt out anyway."""


def continuous_given(scanner: Scanner, variables: Sequence[str], given: Set[str]) -> str | None:
    """The one given column to pile. Beside a second continuous column, each row would be a pile."""
    candidates = (name for name in variables if name in given and name != scanner.names.chance)
    found = next((name for name in candidates if worth_piling(scanner, variables, name, GIVEN_VALUES)), None)
    others = (name for name in variables if name != found) if found else ()
    return None if any(worth_piling(scanner, variables, name) for name in others) else found


def worth_piling(
    scanner: Scanner, variables: Sequence[str], variable: str, fewest: Mapping[int, int] | None = None
) -> bool:
    """It must be one column of numbers, with decimal points, that only conditions read besides."""
    spec, names, name = scanner.spec, scanner.names, variable
    read = [line.column for line in spec.probabilities]
    if variable == names.chance:
        if len(read) > 1 or len(probability_values(spec)) != 2:
            return False
        name = read.pop()
    elif variable in spec.ranges:
        return False
    if "escape" in spec.options and (spec.exact or variable != names.chance):
        return False  # A model's answers are exact, and have a cell for each number anyway.
    if spec.unit is not None or name in (*spec.distinct, *names.lets):
        return False
    read += [each for each in variables if each not in (variable, names.chance, *names.lets)]
    read += filter(None, [spec.weight])
    place, *copies = names.columns(name)
    conditions = names.needed([*(each for each in variables if each in names.lets), *scanner.filters])[0]
    read += [each for each in conditions if each != name]
    if copies or any(place in names.columns(each) for each in names.needed(read)[0]):
        return False
    if scanner.marks.plain(place) != ".":
        return False
    looks = (fewest or {_FIRST_ROWS: FEWEST_VALUES}).items()
    return all(scanner.source.first_variety(place, rows) >= values for rows, values in looks)
