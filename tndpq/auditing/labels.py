"""What groups, strata and sets of protected variables are called."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from tndpq.kernel.values import Value
from tndpq.tables import CountedTable
from tndpq.text import crossed, listing


def shared_values(table: CountedTable, protected: Sequence[str]) -> frozenset[Value]:
    """The values that several of these variables have. In a label, each needs its variable's name."""
    owners = Counter(cell for name in protected for (cell,) in table.count([name]) if isinstance(cell, Value))
    return frozenset(value for value, count in owners.items() if count > 1)


def stratum_words(stratum: Mapping[str, str]) -> str:
    """`job is cook and zip is north`."""
    return listing([f"{name} is {value}" for name, value in stratum.items()])


def subset_listing(subsets: Iterable[Sequence[str]]) -> str:
    """The first few, each once: `sex, race and sex × race`."""
    return listing(list(dict.fromkeys(map(crossed, subsets))), 4)
