"""What a fairness claim means, by counting rows. It imports nothing of tndpq, so it cannot share a fault."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import product

# A condition is its text and its meaning. An empty cell is None, and so is a condition that cannot tell.


def compare(column, test):
    return lambda row: None if row[column] is None else test(row[column])


def either(one, other):
    return lambda row: one(row) or other(row) or (None if None in (one(row), other(row)) else False)


def negated(condition):
    return lambda row: None if condition(row) is None else not condition(row)


LETS = {
    "s": ("x >= 1", compare("x", lambda x: int(x) >= 1)),
    "k": ("s = true or y = 1", either(compare("s", "true".__eq__), compare("y", "1".__eq__))),
    "u": ("t = yes", compare("t", "yes".__eq__)),
}
WHERES = {
    "y = 1": compare("y", "1".__eq__),
    "x != missing": lambda row: row["x"] is not None,
    "g in (m, f)": compare("g", ("m", "f").__contains__),
    "not k = false": negated(compare("k", "false".__eq__)),
    "h = a or x < 1": either(compare("h", "a".__eq__), compare("x", lambda x: int(x) < 1)),
}


@dataclass(frozen=True)
class Claim:
    fair: bool
    protected: tuple
    on: str | None
    given: tuple
    among: tuple
    """Triples of a variable, some values, and whether it is `not` those."""
    tolerance: Fraction


@dataclass
class World:
    """A table and the declarations that change its meaning. `q` has the chances of column `p`."""

    rows: list
    target: str
    weighted: bool = False
    missing: list = field(default_factory=list)
    wheres: list = field(default_factory=list)

    def kept(self):
        for cells in self.rows:
            row = {name: None if cell in ("", *self.missing) else cell for name, cell in cells.items()}
            row["n"] = Fraction(cells["n"]) if self.weighted else 1
            row["q"] = row["p"] and Fraction(row["p"])
            row = with_lets(row)
            if row["n"] and all(WHERES[where](row) for where in self.wheres):
                yield row

    def answered(self):
        return [row for row in self.kept() if row[self.target] is not None]

    def fillings(self):
        """The rows, with each way to give the blank targets a value that occurs."""
        answered = self.answered()
        blank = [row for row in self.kept() if row[self.target] is None]
        values = (0, 1) if self.target == "q" else sorted({row[self.target] for row in answered})
        for filling in product(values, repeat=len(blank)) if blank else ():
            filled = ({**row, self.target: value} for row, value in zip(blank, filling, strict=True))
            yield answered + [with_lets(row, but=self.target) for row in filled]

    def holds(self, claim, filled=True):
        if not claim.fair:
            return widest_gap(self.answered(), claim, self.target) > claim.tolerance
        tables = [self.answered(), *(self.fillings() if filled else ())]
        return all(widest_gap(rows, claim, self.target) <= claim.tolerance for rows in tables)


def with_lets(row, but=None):
    for name, (_, condition) in LETS.items():
        if name != but:
            row[name] = {True: "true", False: "false", None: None}[condition(row)]
    return row


def widest_gap(rows, claim, target):
    about, strata = claim.on or target, defaultdict(lambda: defaultdict(Counter))
    for row in rows:
        if all((row[name] in values) != inverted for name, values, inverted in claim.among):
            stratum = strata[tuple(row[name] for name in claim.given)]
            cell = stratum[tuple(row[name] for name in claim.protected)]
            shares = {"yes": row["q"], "no": 1 - row["q"]} if about == "q" else {row[about]: 1}
            cell.update({value: share * row["n"] for value, share in shares.items()})
    widest = 0
    for stratum in strata.values():
        for value in set().union(*stratum.values()):
            rates = [Fraction(cell[value]) / cell.total() for cell in stratum.values()]
            widest = max(widest, max(rates) - min(rates))
    return widest
