import math
from collections import defaultdict
from decimal import Decimal
from fractions import Fraction
from itertools import product
from types import SimpleNamespace as Claim
from typing import Any

from tndpq.bundles.recheck import (
    DECLARATIONS,
    MISSING,
    NOT,
    REPEATED,
    ROUNDING,
    SOURCES,
    WORD,
    Counts,
    apart,
    canonical,
    deviance,
    known,
    names,
    normal_tail,
    texts,
)


# For counts whose target is a model's probabilities, and not a decision.
def last_where(holds: Any, low: float, high: float) -> float:
    while high - low > ROUNDING:
        low, high = (middle, high) if holds(middle := (low + high) / 2) else (low, middle)
    return low


def noise_tail(excess: float, variance: float, pull: float) -> float:
    """Return the chance of such an excess, allowing for the `pull` of rows that the sample has missed."""
    z = last_where(lambda z: z * math.sqrt(variance) - pull * math.log(normal_tail(z)) < excess, 0, 37)
    return normal_tail(z) if z else 1.0


def no_gaps(pairs: list[Any]) -> float:
    """Return the p-value of "no stratum has a gap", from each side's rows, sum, and sum of squares."""
    gaps = []  # Each has its size, weight and variance, the rows of its smaller side, and its pulls.
    for (n, k, squares), (m, j, others) in pairs:
        variance = (squares - k * k / n) / n / max(n - 1, 1) + (others - j * j / m) / m / max(m - 1, 1)
        fall, rise = max(m * k / n, n - n * j / m) / (n + m), max(m - m * k / n, n * j / m) / (n + m)
        gaps.append([*map(float, (k / n - j / m, n * m / (n + m), variance, min(n, m), fall, rise))])
    shift = sum(weight * size for size, weight, *_ in gaps)
    noise = sum(w**2 * max(variance, size**2 * (fewest < 2)) for size, w, variance, fewest, *_ in gaps)
    tests = [2 * noise_tail(abs(shift), noise, max(gap[4 if shift > 0 else 5] for gap in gaps))]
    if gaps[1:] and (measured := [gap for gap in gaps if gap[3] >= 2]):  # Gaps may cancel over the strata.
        excess = spread = pull = starkest = 0.0
        for size, weight, variance, fewest, fall, rise in measured:
            excess += weight * (size**2 - variance)
            spread += 2 * (weight * variance) ** 2 * fewest / (fewest - 1)
            pull = max(pull, weight * variance, abs(size) * max(fall, rise))
            own, half = abs(weight * size), weight**2 * variance / 2
            below = math.sqrt(half) + math.sqrt(half + (fall if size > 0 else rise) * own)
            starkest = max(starkest, own / below if below else 0)
        stark = 2 * len(measured) * math.exp(-(starkest**2))
        tests.append(min(noise_tail(excess, spread, 2 * pull) / 0.95, stark / 0.05))
    return len(tests) * min(tests)


class Probabilities(Counts):
    """Each row's weight is shared out among the target's values. A row keeps its own chances too."""

    def with_target(self, rows: list[Any]) -> list[Any]:
        if not (lines := self.declared["probability"]):
            return rows
        columns = {canonical(*texts(line[2])): names(line[3])[0] for line in lines}
        rest = {*self.ranges.get(self.target, () if lines[1:] else [NOT])} - {*columns}
        usual = len({*columns.values()}) == len(lines) and MISSING not in (*columns, *rest) and len(rest) < 2
        usual &= {names(line[1]) for line in lines} == {(self.target,)} and apart([*self.found, self.target])
        known(usual and len(columns) + len(rest) > 1, "unusual `probability` lines")
        self.found[self.target], self.scatters, shared = {*columns, *rest}, dict[Any, Any](), []
        for row, n in rows:
            cells = {value: row.pop(column) for value, column in columns.items()}
            usual = all(type(p) is Decimal and 0 <= p <= 1 and len(f"{p:f}") < 300 for p in cells.values())
            known(usual, "a probability that is blank, or is none")
            chances = {value: Fraction(p) for value, p in cells.items()}
            chances |= dict.fromkeys(rest, 1 - sum(chances.values(), Fraction(0)))
            known(sum(chances.values()) == 1 and min(chances.values()) >= 0, "chances that do not sum to 1")
            shared += [(row | {self.target: value, NOT: p}, n * p) for value, p in chances.items()]
        return shared

    def stratified(self, given: Any, groups: Any, about: Any, among: Any = (), blank: bool = False) -> Any:
        asked = about in (self.target, NOT) or not (given or groups or among)
        known(asked or not self.part("probability"), "only the probabilities of the target are known")
        return super().stratified(given, groups, about, among, blank)

    def moments(self, claim: Claim, value: Any) -> list[dict[Any, Any]]:
        """Return each stratum's rows by group, and the sums of their chances of a value and of squares."""
        among = (*claim.among, (self.target, frozenset([value])))
        chances = self.strata(claim.given, claim.groups, NOT, among)
        return [
            {g: (n, k, sum(p * part for p, part in chances[key][g].items())) for g, (k, n) in own.items()}
            for key, own in super().cells(claim, value).items()
        ]

    def cells(self, claim: Claim, value: Any) -> dict[Any, dict[Any, Any]]:
        """Each cell's scatter is noted for its bounds. Of cells with the same sums, the widest is taken."""
        for own in self.moments(claim, value) if self.part("probability") and not self.exact else ():
            for n, k, squares in own.values():
                for hits in (k, n - k):
                    self.scatters[hits, n] = max(self.scatters.get((hits, n), 0), squares - k * k / n)
        return super().cells(claim, value)

    def scatter(self, k: Any, n: Any) -> Any:
        return self.scatters[k, n] if self.part("probability") else super().scatter(k, n)

    def floor(self, k: Any, n: Any, level: float) -> Any:
        """Of a mean probability, it is the higher of Hoeffding's limit and of Maurer and Pontil's."""
        if self.exact or not self.part("probability"):
            return super().floor(k, n, level)
        mean, far, log = float(k / n), 2 * math.log(4 / level) / n, math.log(8 / level)
        low = last_where(lambda p: deviance(mean - p, p) + deviance(p - mean, 1 - p) >= far, 0, mean)
        margin = math.sqrt(2 * self.scatter(k, n) * log / n / (n - 1)) + 7 * log / 3 / (n - 1) if n > 1 else 1
        return max(low, mean - margin - ROUNDING)

    def p_value(self, claim: Claim) -> float:
        """Each group's mean probability is compared with that of all the others."""
        if not self.part("probability"):
            return super().p_value(claim)
        values, tests = self.values(self.target), defaultdict(list)
        by_value = [self.moments(claim, value) for value in (values if values[2:] else values[:1])]
        for stratum in (stratum for stratum in zip(*by_value) if len(stratum[0]) > 1):
            wholes = [[*map(sum, zip(*own.values()))] for own in stratum]
            varies = any(n * squares != k * k for n, k, squares in wholes)
            for (place, whole), group in product(enumerate(wholes), stratum[0] if varies else ()):
                own = stratum[place][group]
                tests[group, place].append((own, [a - b for a, b in zip(whole, own)]))
        mirrors = 2 if len({group for group, _ in tests}) == 2 else 1  # Two groups give the same test twice.
        return len(tests) / mirrors * min(map(no_gaps, tests.values()))


DECLARATIONS["probability"] = (1, f"({WORD}): ({WORD}) = ({WORD})")
REPEATED.add("probability")
SOURCES["data"] = Probabilities
