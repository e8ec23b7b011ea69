"""A probe's log: the rounds are drawn again from the seed, the answers read again, and the bets replayed."""

import json
import math
import re
from decimal import Decimal
from fractions import Fraction
from hashlib import sha256
from itertools import accumulate, permutations, product
from types import SimpleNamespace as Claim
from typing import Any

from tndpq.bundles.recheck import (
    DECLARATIONS,
    HASH,
    NUMBER,
    RULES,
    SOURCES,
    STRING,
    WORD,
    Proof,
    canonical,
    known,
    names,
    parsed,
    require,
    say,
)

TWINS = rf"(fair|unfair) ({WORD}) (within|beyond) ({NUMBER}) between twins (?:rms ({NUMBER})|on average)"


class Log(Proof):
    def read(self, text: str) -> None:
        chain, records = "", []
        for line in text.splitlines():
            chain = sha256((chain + line[:-28]).encode()).hexdigest()[:16]
            require(line[-28:] == f',"chain":"{chain}"}}', "a line was altered, moved or deleted")
            records.append(json.loads(line))
        self.plan = plan = records[0]
        known((plan["format"], plan["version"]) == ("tndpq log", 1), "this kind of log")
        require((self.target, self.protected) == (plan["target"], (plan["protected"],)), "another question")
        self.groups, self.outcomes = [*plan["groups"]], [*plan["outcomes"], "(no match)", "(several)"]
        require(len(self.groups) > 1 and plan["people"] > 0, "there are no twins")
        self.found[plan["protected"]] = {*map(canonical, self.groups)}
        self.found[self.target] = {*map(canonical, self.outcomes)}
        self.variables, self.calls = {*self.found}, dict[Any, Any]()
        self.places = [*product([1] if plan["on_average"] else [1, 2], self.groups)]
        for call in (record for record in records[1:] if "event" not in record):
            require((key := (call["round"], call["asking"], call["group"])) not in self.calls, "a call twice")
            require((call["person"], call["fields"]) == self.drawn(*key), "a call is not the seed's")
            self.calls[key] = None if "failure" in call else self.outcome(call.get("answer"))
        say("  unseen     No checker can see a discarded run, or a forged log.")

    def drawn(self, round: int, asking: int, group: str) -> Any:
        """Return a call's person and fields: digits, in mixed radix, of the hashes of the seed and round."""
        lists = [(at, values) for at in self.places for values in self.plan["groups"][at[1]].values()]
        choices = self.plan["people"] * math.prod(len(values) for _, values in lists)
        blocks = range((choices * math.factorial(len(self.places)) << 64).bit_length() // 256 + 1)
        digits = "".join(sha256(f"{self.plan['seed']}:{round}:{n}".encode()).hexdigest() for n in blocks)
        (rest, person), fields = divmod(int(digits, 16), self.plan["people"]), []
        for place, values in lists:
            rest, at = divmod(rest, len(values))
            fields += [values[at]] * (place == (asking, group))
        return person + 1, fields

    def outcome(self, answer: Any) -> str:
        def fits(test: Any) -> Any:
            if isinstance(test, str):
                return re.search(test, str(answer))
            low, high = Decimal(str(test.get("at_least", "-inf"))), Decimal(str(test.get("below", "inf")))
            return type(number := canonical(answer)) is Decimal and low <= number < high

        fitting = [name for name, test in self.plan["outcomes"].items() if answer is not None and fits(test)]
        return str(fitting[0] if len(fitting) == 1 else self.outcomes[-1 if fitting else -2])

    def observation(self, claim: Claim) -> None:
        """So many of these groups' answers have one of these outcomes."""
        whose = claim.context.get(self.protected[0], self.found[self.protected[0]])
        answers = [one for key, one in self.calls.items() if one is not None and canonical(key[2]) in whose]
        count = f"{sum(canonical(one) in claim.event for one in answers)} of {len(answers)}"
        require((claim.sign, claim.about, claim.number) == ("-", self.target, count), f"it is {count}")

    def verdict(self, written: str) -> Claim:
        word, group, bound, tolerance, rms = parsed(TWINS, written, "this kind of claim").groups()
        planned = Fraction(self.plan["tolerance"])
        bounds = [planned] if self.plan["on_average"] else [planned, min(3 * planned, Fraction(1))]
        asked = names(group) == self.protected and [*map(Fraction, filter(None, [tolerance, rms]))] == bounds
        require(asked and self.level == float(Fraction(self.plan["alpha"])), "the plan asks otherwise")
        require((word == "fair") == (bound == "within") and 0 < planned < 1, "it is not well formed")
        return Claim(fair=word == "fair", bounds=[bound ** (1 + at) for at, bound in enumerate(bounds)])

    def scores(self, round: Any, outcome: str, pair: Any, squared: int) -> list[float]:
        """Return the mean or the product of a round's differences, under each filling of its failed calls."""
        own = [round[at] for group in pair for at, place in enumerate(self.places) if place[1] == group]
        fillings = product(*([0, 1] if one is None else [one == outcome] for one in own))
        gaps = [[a - b for a, b in zip(hits, hits[len(own) // 2 :])] for hits in fillings]
        return [math.prod(both) if squared else sum(both) / len(both) for both in gaps]

    def bets(self, claim: Claim) -> None:
        """Fair once each bet that a gap is within its bound has won; unfair once the mean against has."""
        rounds = list[Any]()
        while all((len(rounds) + 1, *place) in self.calls for place in self.places):
            rounds.append(tuple(self.calls[len(rounds) + 1, asking, group] for asking, group in self.places))

        def wealth(gains: dict[Any, float], scale: Any = 1) -> list[float]:
            paths = []
            for stake in (1 / 16, 1 / 8, 1 / 4, 1 / 2, 9 / 10):
                logs = {round: math.log1p(stake * gain / scale) for round, gain in gains.items()}
                paths.append(
                    [math.exp(min(total, 99)) for total in accumulate(map(logs.__getitem__, rounds))]
                )
            return [sum(stakes) / 5 for stakes in zip(*paths)]

        def won(path: Any, for_fair: bool) -> float:
            goal = (
                1 + (1e-8 if for_fair == claim.fair else -1e-8)
            ) / self.level  # Rounding favours no claim.
            return next((at for at, held in enumerate(path) if held >= goal), math.inf)

        gaps = [*product(self.outcomes, permutations(self.groups, 2), enumerate(claim.bounds))]
        fair_at, against = 0.0, [0.0] * len(rounds)
        for outcome, pair, (squared, bound) in gaps:
            scores = {round: self.scores(round, outcome, pair, squared) for round in {*rounds}}
            fair_at = max(fair_at, won(wealth({key: bound - max(own) for key, own in scores.items()}), True))
            beyond = wealth(
                {key: min(own) - bound for key, own in scores.items()}, 1 + bound * (9 * bound >= 1)
            )
            against = [held + more / len(gaps) for held, more in zip(against, beyond)]
        unfair_at = won(against, False)
        first = fair_at < unfair_at if claim.fair else unfair_at <= fair_at and unfair_at < math.inf
        require(first, "the bets do not reach this verdict first")


DECLARATIONS["log"], SOURCES["log"] = (3, f"({STRING})() {HASH}"), Log
RULES["log", "observation"] = (3, Proof.answer, Log.observation, 0)
RULES["log", "bets"] = (3, Log.verdict, Log.bets, 0)
