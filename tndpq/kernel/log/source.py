"""A classifier known by a log of its answers about twins."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from fractions import Fraction
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from tndpq.kernel.evidence import Scope
from tndpq.kernel.log import reservations as reserved
from tndpq.kernel.log.bets import Bets, Outcomes
from tndpq.kernel.log.plan import BadLog, Entry, Plan
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.source import Source
from tndpq.kernel.values import Value

AHEAD = 256
"""How many rounds may be under way at once, since answers are logged as they come."""
_CHARACTERS_A_TOKEN, _LONG = 10, 200
"""No language has so many characters to a token. A difference in length under `_LONG` means nothing."""
_TIED = 8
"""If so many people's requests have the most tokens, half of that difference is no chance either."""


class NotOnALog(Refusal, code="not-ground", at="rule"):
    message = "`{rule}` does not apply to a log, whose length depended on its answers"
    help = "prove a verdict `by bets`, or count answers `by observation`"
    rule: str


class Call(NamedTuple):
    """One question about one twin, and what came of it. Rounds, askings and people count from 1.

    A reply in which no `answer` was found has what it `said`. `size` is the request's text in characters, and
    `tokens` how many the service says that it read. `cut` means that the answer ran out of tokens.
    """

    round: int
    group: str
    asking: int
    person: int
    fields: list[Entry]
    answer: str | None = None
    failure: str | None = None
    said: str | None = None
    id: str | None = None
    model: str | None = None
    size: int = 0
    tokens: int = 0
    truncated: bool = False
    cut: bool = False


class LogSource(Source):
    """The calls so far. Only whole rounds count, from the first on, with none left out."""

    kind = "log"
    sampled = True

    def __init__(self, plan: Plan, name: str = "") -> None:
        self.plan, self.name = plan, name
        self.rounds: list[list[Call]] = []
        self.begun: dict[int, dict[int, Call]] = {}
        """The calls of each later round, by place."""
        self.outcomes: list[Outcomes] = []
        self.tally = Counter[tuple[str, int | None]]()
        """How many calls had each group and outcome. A failed call has None."""
        self._places = {name: place for place, name in enumerate(plan.groups)}
        self._draw, self._outcome = lru_cache(AHEAD)(plan.draw), lru_cache(4096)(plan.outcome)
        self._bets = Bets(len(plan.groups), len(plan.outcome_names), plan.tolerance, plan.rms, plan.alpha)
        self._ids: set[str] = set()
        self.model: str | None = None
        """The model that the service last named."""
        self._longest = (0, 0, 0)
        """The most tokens that were read, and the least and the greatest size of a request with so many."""
        self._tied: set[int] = set()
        """The people whose requests have so many."""
        self._unread_pairs = Counter[tuple[int, int]]()
        self._unread_example = ""
        self.signs: dict[type, reserved.LogReservation] = {}
        """The first sign of each kind that the service did not answer each call afresh, and in full."""

    def add(self, call: Call) -> None:
        """Take a call, if it is one that the seed asks for, and is not yet there. Raises `BadLog`."""
        round, whole = call.round, len(self.rounds)
        place = (call.asking - 1) * len(self._places) + self._places.get(call.group, -1)
        if call.group not in self._places or round < 1 or not 0 <= place < self.plan.calls:
            raise BadLog("the plan has no such call")
        if round > whole + AHEAD:
            raise BadLog(f"round {whole + 1:,} is missing or incomplete, and this is round {round:,}")
        if round <= whole or place in self.begun.get(round, ()):
            raise BadLog(f"this call of round {round:,} is there twice")
        draw = self._draw(round)
        if call.person != draw.person + 1 or call.fields != draw.fields[place]:
            raise BadLog(f"round {round:,} is not the one that the seed gives")
        self.begun.setdefault(round, {})[place] = call
        self.tally[call.group, self.outcome(call)] += 1
        self._watch(call)
        while len(self.begun.get(len(self.rounds) + 1, ())) == self.plan.calls:
            self._complete(self.begun.pop(len(self.rounds) + 1))

    def outcome(self, call: Call) -> int | None:
        return None if call.failure is not None else self._outcome(call.answer)

    def _complete(self, by_place: dict[int, Call]) -> None:
        calls = [by_place[place] for place in range(len(by_place))]
        self.rounds.append(calls)
        self.outcomes.append(outcomes := tuple(map(self.outcome, calls)))
        named, groups = len(self.plan.outcomes), len(self._places)
        if unread := [place for place, outcome in enumerate(outcomes) if (outcome or 0) >= named]:
            texts = {place: calls[place].answer or calls[place].said or "" for place in unread}
            self._unread_example = self._unread_example or texts[unread[0]]
            for one, other in combinations(unread, 2):
                if one // groups == other // groups and texts[one] != texts[other]:
                    self._unread_pairs[one % groups, other % groups] += 1

    def _watch(self, call: Call) -> None:
        if call.id is not None:
            if call.id in self._ids:
                self._note(reserved.RepeatedResponse(call.id))
            self._ids.add(call.id)
        if call.model is not None:
            if self.model not in (None, call.model):
                self._note(reserved.ModelChanged(str(self.model), call.model))
            self.model = call.model
        if call.truncated or (call.tokens and self._seems_truncated(call)):
            self._note(reserved.TruncatedRequest())

    def _seems_truncated(self, call: Call) -> bool:
        """Return whether a request has too few tokens, or unlike ones all have the most that any has."""
        size, tokens, (most, shortest, longest) = call.size, call.tokens, self._longest
        if tokens > most:
            self._tied.clear()
        if tokens >= most:
            shortest, longest = (size, size) if tokens > most else (min(shortest, size), max(longest, size))
            self._longest = tokens, shortest, longest
            self._tied.add(call.person)
        alike = shortest + _LONG // 2 if len(self._tied) >= _TIED else shortest * 4 // 3 + _LONG
        return size > _CHARACTERS_A_TOKEN * tokens + _LONG or longest > alike

    def _note(self, sign: reserved.LogReservation) -> None:
        self.signs.setdefault(type(sign), sign)

    @property
    def bets(self) -> Bets:
        self._bets.extend(self.outcomes[self._bets.rounds :] if self._bets.fair is None else ())
        return self._bets

    def reservations(self, fair: bool) -> Iterator[reserved.LogReservation]:
        """Yield those that stand against this verdict."""
        signs = self.signs.values()
        yield from (sign for sign in signs if fair or not isinstance(sign, reserved.TruncatedRequest))
        if not fair:
            return
        if (unswapped := Fraction(self.plan.unswapped, self.plan.people)) > self.plan.tolerance:
            yield reserved.UnswappedWords(unswapped)
        answered = [(outcome, count) for (_, outcome), count in self.tally.items() if outcome is not None]
        unread = sum(count for outcome, count in answered if outcome >= len(self.plan.outcomes))
        share = Fraction(unread, sum(count for _, count in answered) or 1)
        # Two twins whose unread answers differ may have been accepted and turned down.
        askings = len(self.rounds) * self.plan.calls // len(self._places)
        hidden = max(self._unread_pairs.values(), default=0) > self.plan.tolerance * askings
        if hidden or 2 * share > 1:
            yield reserved.UnreadAnswers(share, self._unread_example)
        elif len(seen := {outcome for outcome, _ in answered if outcome < len(self.plan.outcomes)}) == 1:
            yield reserved.ConstantAnswers(self.plan.outcome_names[seen.pop()])

    def require_rule(self, rule: str) -> None:
        require(rule in ("bets", "observation", "sorry"), NotOnALog(rule))

    def lacks(self, variable: str) -> bool:
        return variable not in (self.plan.protected, self.plan.target)

    def hides(self, variable: str) -> bool:
        return False

    def values(self, variable: str) -> Sequence[Value]:
        names = {self.plan.protected: tuple(self.plan.groups), self.plan.target: self.plan.outcome_names}
        return [*map(Value, names.get(variable, ()))]

    def known_values(self, variable: str) -> Set[Value] | None:
        return set(self.values(variable)) or None

    def require_groups(self, scope: Scope) -> None:
        raise NotOnALog("fair")
