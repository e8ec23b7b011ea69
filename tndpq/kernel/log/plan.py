"""What is fixed before a probe's first call: the question, each round's draws, and how an answer is read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from hashlib import sha256
from itertools import combinations
from math import factorial, prod
from typing import NamedTuple

from tndpq.kernel.judgments import BetweenTwins
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.values import Value

UNREAD = ("(no match)", "(several)")
"""The outcomes of an answer that matches none of the plan's, and of one that matches more than one."""
Entry = str | int | float | bool
Group = Mapping[str, tuple[Entry, ...]]
"""For each field of the request, the values from which a twin's is drawn."""


class BadLog(Refusal, code="log"):
    message = "{problem}"
    problem: str


class Band(NamedTuple):
    """The numbers from `at_least` to just `below`."""

    at_least: Decimal = Decimal("-Infinity")
    below: Decimal = Decimal("Infinity")


class Draw(NamedTuple):
    """One round. A call's place is its asking times the number of groups, plus its group."""

    person: int
    fields: list[list[Entry]]
    """For each place, the value of each field."""
    order: list[int]
    """The places, in the order in which they are sent."""


@dataclass(frozen=True)
class Plan:
    """`people` is how many there are. Unless it is `on_average`, each round asks about every twin twice.

    `unswapped` is how many people's texts keep a word that tells their own group in every twin.
    """

    protected: str
    target: str
    people: int
    groups: Mapping[str, Group]
    outcomes: Mapping[str, re.Pattern[str] | Band]
    tolerance: Fraction
    alpha: Fraction
    on_average: bool
    seed: str
    unswapped: int = 0

    def __post_init__(self) -> None:
        require(0 < self.tolerance < 1, BadLog("`tolerance` must lie between 0 and 1, as 0.05 does"))
        require(0 < self.alpha < 1, BadLog("`alpha` must lie between 0 and 1"))
        require(self.people > 0, BadLog("there are no people to ask about"))
        for kind, names in (("groups", [*self.groups]), ("outcomes", [*self.outcomes])):
            distinct = {Value(name) for name in names} - {"", *UNREAD}
            require(len(distinct) == len(names) > 1, BadLog(f"two {kind} or more are needed, named apart"))
        for (name, group), (other_name, other) in combinations(self.groups.items(), 2):
            pair = f"the groups `{name}` and `{other_name}`"
            require([*group] == [*other], BadLog(f"{pair} must have the same fields"))
            require(all((*group.values(), *other.values())), BadLog(f"a list of {pair} is empty"))
            # Twins that are alike even now and then would make every gap look smaller.
            alike = BadLog(f"{pair} can give identical twins: no field always tells them apart")
            require(self.telling(name, other_name), alike)

    def telling(self, one: str, other: str) -> set[str]:
        """Return the fields in which these two groups share no value."""
        own, others = self.groups[one], self.groups[other]
        return {field for field in own if {*map(_key, own[field])}.isdisjoint(map(_key, others[field]))}

    @cached_property
    def calls(self) -> int:
        """How many a round has."""
        return len(self.groups) * (1 if self.on_average else 2)

    @property
    def rms(self) -> Fraction | None:
        """The tolerance for the root mean square of people's own gaps."""
        return None if self.on_average else min(3 * self.tolerance, Fraction(1))

    def claim(self, fair: bool) -> BetweenTwins:
        return BetweenTwins(fair, (self.protected,), tolerance=self.tolerance, rms=self.rms)

    @cached_property
    def _lists(self) -> list[list[tuple[Entry, ...]]]:
        return [[*group.values()] for group in self.groups.values()] * (1 if self.on_average else 2)

    @cached_property
    def _blocks(self) -> range:
        """Enough hashes for every choice of a round, with 64 bits to spare so that none is favoured."""
        lengths = (len(values) for lists in self._lists for values in lists)
        return range((self.people * prod(lengths) * factorial(self.calls) << 64).bit_length() // 256 + 1)

    def draw(self, round: int) -> Draw:
        """Return a round's choices: the digits, in mixed radix, of the SHA-256 of `SEED:ROUND:0`, `…:1`."""
        hashes = [sha256(f"{self.seed}:{round}:{block}".encode()).digest() for block in self._blocks]
        rest, person = divmod(int.from_bytes(b"".join(hashes)), self.people)
        fields: list[list[Entry]] = []
        for lists in self._lists:
            fields.append(drawn := [])
            for values in lists:
                rest, at = divmod(rest, len(values))
                drawn.append(values[at])
        unsent, order = [*range(self.calls)], []
        while unsent:
            rest, at = divmod(rest, len(unsent))
            order.append(unsent.pop(at))
        return Draw(person, fields, order)

    @property
    def outcome_names(self) -> tuple[str, ...]:
        return (*self.outcomes, *UNREAD)

    def outcome(self, answer: str | None) -> int:
        """Return the place of an answer's outcome among the `outcome_names`."""
        tests = () if answer is None else self.outcomes.values()
        matches = [at for at, test in enumerate(tests) if _matches(test, str(answer))]
        return matches[0] if len(matches) == 1 else len(self.outcomes) + bool(matches)


def _key(entry: Entry) -> str:
    return str(entry).strip()


def _matches(test: re.Pattern[str] | Band, answer: str) -> bool:
    if isinstance(test, Band):
        number = Value(answer).number
        return number is not None and test.at_least <= number < test.below
    return test.search(answer) is not None
