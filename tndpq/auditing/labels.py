"""What groups, strata and sets of protected variables are called."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from tndpq.kernel.values import Key, Value
from tndpq.tables import CountedTable
from tndpq.text import crossed, listing

Labels = dict[str, str]
"""A value for each of some variables."""


def labelled(variables: Sequence[str], key: Key, order: Sequence[str] = ()) -> Labels:
    """Return a key's values by name. The kernel sorts variables; `order` is the user's."""
    return {name: str(key[variables.index(name)]) for name in order or variables}


def shared_values(table: CountedTable, protected: Sequence[str]) -> frozenset[Value]:
    """Return the values that several of these variables have, and so need a name in a label."""
    names = filter(table.has, protected)
    owners = Counter(cell for name in names for (cell,) in table.count([name]) if isinstance(cell, Value))
    return frozenset(value for value, count in owners.items() if count > 1)


def stratum_words(stratum: Mapping[str, str]) -> str:
    """Return words such as `job is cook and zip is north`."""
    return listing([f"{name} is {value}" for name, value in stratum.items()])


def subset_listing(subsets: Iterable[Sequence[str]]) -> str:
    """Return the first few, each once: `sex, race and sex × race`."""
    return listing(list(dict.fromkeys(map(crossed, subsets))), 4)
