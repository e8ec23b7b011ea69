"""A second checker for the certificates in a bundle of tndpq. It shares no code with tndpq.

Unpack the bundle, and run `python -I -S recheck.py` with Python 3.9 or later. It reads the files in its own
folder, writes nothing, and works out every step again from the counts or the model. It exits 0 if every step
holds, 1 if one fails, and 3 if it left some out, which it names: it knows only what ordinary audits write.

"Every step holds" is not "fair". A step may prove `unfair`, and a question may be left open. A `fair` may
also be true and yet say nothing, as when everybody is refused; `tndpq check --expect fair` looks for that.
"""

import sys

if sys.version_info < (3, 9):
    print("LEFT OUT: every step, since this checker needs Python 3.9 or later.")
    sys.exit(3)
if __name__ == "__main__" and not sys.flags.isolated:
    del sys.path[0]  # Else a `csv.py` in the bundle would be run in place of Python's own.

import csv
import json
import math
import re
import unicodedata
from bisect import bisect, bisect_left
from collections import Counter, defaultdict
from copy import copy
from decimal import Context, Decimal
from fractions import Fraction
from functools import cache, partial
from hashlib import sha256
from itertools import permutations, product
from pathlib import Path
from statistics import NormalDist
from types import SimpleNamespace as Claim
from typing import Any
from urllib.parse import unquote


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def known(holds: object, left_out: str) -> None:
    if not holds:
        raise NotImplementedError(left_out)


# 1. The language, spaced as audits write it.
STRING, HASH = r'"(?:[^"\\]|\\.)*"', 'sha256 "([0-9a-f]{64})"'
NUMBER = r"-?[0-9]{1,999}(?:/[1-9][0-9]{0,999}|(?:\.[0-9]{1,999})?(?:E[+-][0-9]{1,3})?)"
NUMERAL = r"-?[0-9]*\.[0-9]+(?:[eE][+-]?[0-9]+)?|-?[0-9]+[eE][+-][0-9]+|-[0-9]+(?:[eE][0-9]+)?"
LETTERS, RUN = r"[^\s\0-/:-@\[-^`{-\x7f]+", "[0-9]{1,9}(?:-[0-9]{1,9})?"
WORD = rf"(?:{STRING}|{NUMERAL}|(?!not\b){LETTERS})"
WORDS, SUM = rf"{WORD}(?:, {WORD})*", rf"{WORD}(?: \+ {WORD})*"
HELD = rf"({WORD}): (not {WORD}|not \({SUM}\)|{SUM})"
TEST = rf"(not )?({WORD}) (?:(<=|>=|!=|<|>|=) ({WORD})|in \(({WORDS})\))"
STEP = rf"(?:theorem )?({LETTERS})\. (.*) by ([a-z]+)(?: ({WORDS}|from {STRING} {HASH}))?"
ANSWER = rf"(?:(?P<context>{HELD}(?:, {HELD})*) )?\|(?P<sign>[~-]) (?:(?P<event>{HELD}) @|(?P<on>{WORD}) =)"
ANSWER += rf" (?P<number>{NUMBER}|~-?[0-9]+\.[0-9]{{1,20}}|[0-9]+ of [0-9]+)"
VERDICT = rf"(?P<un>un)?fair (?P<groups>{WORDS})(?: on (?P<on>{WORD}))?(?: given (?P<given>{WORDS}))?"
VERDICT += rf"(?: among (?P<among>{HELD}(?:, {HELD})*))?(?: ratio (?P<ratio>{NUMBER}) for (?P<value>{WORD})"
VERDICT += rf"| (?P<bound>beyond|within) (?P<tolerance>{NUMBER})(?P<in_value> in value)?)?"
ASKED = "".join(f"(?: {option} {STRING})?" for option in ("classes", "points", "noise", "labels", "frame"))
DECLARATIONS = {  # Each keyword, with the first version of the format that has it, and what follows it.
    "tndpq": (1, "([123])"),
    "target": (1, f"({WORD})"),
    "protected": (1, f"({WORDS})"),
    "alpha": (1, f"({NUMBER})(?: over ([1-9][0-9]{{0,5}}))?"),
    "data": (1, f'({STRING})( exact)? escape "percent" {HASH}'),
    "weight": (1, f"({WORD})"),
    "values": (1, f"({WORD}) = ({WORDS})"),
    "where": (1, f"{TEST}(?: and {TEST})*"),
    "ordered": (2, f"({WORDS})"),
    "looks": (2, "([1-9][0-9]{0,5})"),
    "model": (2, f"({STRING})() {HASH}"),
    "origin": (2, rf'{STRING}(?: {HASH})?({ASKED}) seal "(\w+)"'),
    "handed": (2, f"{WORD} as [a-z]+(?: from {WORD})?(?: {{{WORD}: {STRING}(?:, {WORD}: {STRING})*}})?"),
    "groups": (3, rf'("[^"\\]*\.tndpq") {HASH}(?: within ({NUMBER}))?'),
    "waive": (3, "(?:(?:untested|dependence|groups)(?:, (?=.)|$))+"),
}
REPEATED, MISSING = {"values", "where", "handed"}, ""
NOT = ("not",)  # It stands for any value that has no name.


def parsed(form: str, text: str, what: str) -> Any:
    known(match := re.fullmatch(form, text), f"this checker does not know {what}")
    return match


def texts(words: Any, missing: str = MISSING) -> list[str]:
    """Return the text of each word or string. A bare word is letters, or a number of modest size."""
    found = re.findall(f"{STRING}|{NUMERAL}|{LETTERS}", words or "")
    for word in (word for word in found if word[0] != '"'):
        letters = all(c.isascii() or c.isdecimal() or unicodedata.category(c)[0] in "LM" for c in word)
        known(letters and len(word) < 999 and not re.search("[eE][+-]?[0-9]{4}$", word), f"the word {word}")
    return [json.loads(word) if word[0] == '"' else missing if word == "missing" else word for word in found]


def names(words: Any) -> tuple[str, ...]:
    return tuple(unicodedata.normalize("NFC", text) for text in texts(words, "missing"))


@cache
def canonical(text: str) -> Any:
    """Return the value that a text stands for: `27.0` is `27` and `Yes` is `yes`, but `007` is a code."""
    key = unicodedata.normalize("NFC", unicodedata.normalize("NFD", text.strip()).casefold())
    number = re.fullmatch(r"[+-]?(?=\.?[0-9])(0|[1-9][0-9]*|)(\.[0-9]*)?(e[+-]?[0-9]{1,9})?", key)
    return Decimal(key) if number else key


def apart(variables: list[str]) -> bool:
    """Return whether no two names, and no name and nothing, differ only in case, spaces or Unicode form."""
    folded = {"".join(unicodedata.normalize("NFKC", name).casefold().split()) for name in variables}
    return len(folded - {""}) == len(variables)


def without_repeats(pairs: list[Any]) -> dict[Any, Any]:
    require(len(dict(pairs)) == len(pairs), "a name is given twice")
    return dict(pairs)


def single(values: Any) -> Any:
    """Return the only member of a set of values, or None."""
    return next(iter(values)) if len(values) == 1 and NOT not in values else None


def total(counts: Any) -> Any:
    return sum(counts.values())


def require_number(written: str, found: Fraction, slack: Any = 0) -> None:
    """`~0.73` is any number that rounds to that. The true number lies within `slack` of the one `found`."""
    off, half = abs(Fraction(written.lstrip("~")) - found), Fraction(1, 2 * 10 ** len(written.split(".")[-1]))
    require(off + slack < half if "~" in written else off == slack == 0, f"it comes to {float(found):.10g}")


class Proof:
    """A certificate's declarations, and the steps that are `proved` so far. Each source is a subclass."""

    read: Any  # It reads the source's file, and sets the `variables` and the values `found` for them.

    def __init__(self, folder: Path, declared: dict[str, list[Any]], keyword: str) -> None:
        self.folder, self.declared, self.keyword, self.proved = folder, declared, keyword, dict[str, Any]()
        self.needs(max(DECLARATIONS[used][0] for used in declared))
        (self.target,), self.protected = names(self.part("target")), names(self.part("protected"))
        alpha, self.family = Fraction(self.part("alpha") or "0.05"), int(self.part("alpha", 2) or 1)
        require(1 <= alpha * 1000 <= 200 and self.target not in self.protected, "a declaration is invalid")
        self.level = float(alpha / self.family / int(self.part("looks") or 1))
        self.variables, self.found = set[str](), dict[str, set[Any]]()
        self.listed = without_repeats([(*names(line[1]), texts(line[2])) for line in declared["values"]])
        self.ranges = {name: [*map(canonical, own)] for name, own in self.listed.items()}
        self.read(self.pinned(self.part(keyword), self.part(keyword, 3)))
        sealed = [self.part("origin"), self.part(keyword, 3)]  # One hash binds a model's files together.
        for name, pin, within in (line.groups() for line in declared["groups"]):  # It is checked in turn.
            require(not re.search(r"(^|[\r\n])groups ", self.pinned(name, pin)), "a second `groups` line")
            sealed += [pin, str(Fraction(within)) if within else "none"]
        if declared["origin"] or declared["groups"] or declared["handed"]:
            self.needs(3 if self.part("origin", 2).startswith((" classes", " points")) else 2)
            require(sha256(" ".join(sealed).encode()).hexdigest() == self.part("origin", 3), "a broken seal")

    def value(self, name: str, text: str) -> Any:
        require(canonical(text) in self.found[name], f"`{name}` has no value `{text}`")
        return canonical(text)

    def part(self, keyword: str, group: int = 1) -> str:
        return next((line[group] or "" for line in self.declared.get(keyword, ())), "")

    def needs(self, version: int) -> None:
        require(int(self.part("tndpq") or 3) >= version, f"this needs `tndpq {version}`")

    def pinned(self, word: str, pin: str) -> str:
        path: Path = self.folder / parsed(r"(inputs/)?[^/\\:]+", json.loads(word), "that folder")[0]
        require(path.is_file() and not path.is_symlink(), f"there is no file {word}")
        known(path.stat().st_size < 2**25, f"{word} is too large for this checker")
        require(sha256(content := path.read_bytes()).hexdigest() == pin, f"{word} was changed")
        return content.decode()

    def context(self, written: Any) -> dict[str, Any]:
        """Return each variable's set of values. One written with `not` holds the mark `NOT` as well."""
        context = dict[str, Any]()
        for word, held in re.findall(HELD, written or ""):
            require((name := names(word)[0]) in self.variables - {*context}, f"{word} is unknown or repeated")
            members = frozenset(self.value(name, text) for text in texts(held.removeprefix("not ")))
            context[name] = frozenset({NOT, *self.found[name]} - members) if held[:4] == "not " else members
            known(held[:4] != "not " or context[name] & self.found[name], f"no value of {word} is left")
        return context

    def answer(self, written: str) -> Claim:
        """`context |~ about: event @ p` gives a share or a probability, and `|-` a count."""
        line = parsed(ANSWER, written, "this kind of claim")
        about, event = (*names(line["on"]), None) if line["on"] else self.context(line["event"]).popitem()
        require(about not in (context := self.context(line["context"])), f"`{about}` is named twice")
        return Claim(context=context, about=about, event=event, sign=line["sign"], number=line["number"])

    def verdict(self, written: str) -> Claim:
        """Whether the `groups` differ in `about`, in each stratum of `given`, `among` some of the rows."""
        line = parsed(VERDICT, written, "this kind of claim")
        groups, given = tuple(sorted(names(line["groups"]))), tuple(sorted(names(line["given"])))
        (about,), among = names(line["on"]) or [self.target], self.context(line["among"])
        roles = [*groups, *given, about, *(among.keys() - given)]
        require(len(self.variables & {*roles}) == len(roles), "a variable is unknown or repeated")
        require({*groups} <= {*self.protected}, "a variable is not declared protected")
        require(line["bound"] != ("within" if line["un"] else "beyond"), "it is not a well-formed verdict")
        tolerance, ratio = Fraction(line["tolerance"] or 0), Fraction(line["ratio"] or 1)
        in_value = bool(line["in_value"] and tolerance)
        require(tolerance >= 0 and (in_value or tolerance <= 1) and 0 < ratio <= 1, "a limit is out of range")
        self.needs(2 if line["ratio"] or among.keys() & given else 1)
        favoured = [self.value(about, text) for text in texts(line["value"])]
        scope = {"groups": groups, "given": given, "about": about, "among": tuple(sorted(among.items()))}
        limits = {"tolerance": tolerance, "in_value": in_value, "ratio": ratio, "favoured": favoured}
        return Claim(fair=not line["un"], **scope, **limits)

    def check(self, step: str) -> None:
        """Prove one step from those before it, by the function that `RULES` gives for its rule."""
        if step.startswith("open "):  # It claims nothing, but must be a question about this source.
            asked = copy(self)  # It may be open just because no row has the value that it names.
            asked.value = lambda name, text: canonical(text)  # type: ignore[method-assign]
            asked.verdict(step.removeprefix("open "))
            return self.needs(2)
        label, written, rule, cited, *_ = parsed(STEP, step, "this kind of step").groups("")
        require((name := names(label)[0]) not in self.proved, f"two steps are named {name}")
        self.proved[name] = None
        known((self.keyword, rule) in RULES, f"this checker does not know the rule `{rule}`")
        version, reader, function, takes = RULES[self.keyword, rule]
        self.needs(version)
        require(not re.fullmatch(VERDICT if reader is Proof.answer else ANSWER, written), "the wrong rule")
        premises = [cited] if takes is None else [self.proved[premise] for premise in names(cited)]
        require(takes is None or (len(premises) == takes and '"' not in cited), "the premises do not fit")
        known(None not in premises, "it cites a step that was not re-proved")
        found = function(self, claim := reader(self, written), *premises)
        self.proved[name] = Claim(claim=claim, found=found, rule=function, premises=premises)

    def twins(self, claim: Claim, *premises: Claim) -> Any:
        """Return the answers of a witness, which may differ in nothing but the protected variables."""
        require(not claim.fair and not claim.favoured, "a witness shows a gap")
        require(all(step.rule is RULES[self.keyword, "ground"][2] for step in premises), "bad premises")
        one, other = (step.claim for step in premises)
        for answer in (one, other):
            rest, among = dict(answer.context), dict(claim.among)
            for name in (*claim.groups, *claim.given):
                value = single(rest.pop(name, ()))
                require(value is not None and value in among.pop(name, [value]), f"`{name}` is not fixed")
            require((rest, answer.about, answer.event) == (among, claim.about, one.event), "another question")
        require(all(one.context[name] == other.context[name] for name in claim.given), "the strata differ")
        return [step.found for step in premises]


# 2. A sample's statistics, in floating point. A cell is (k, n): so many hits in so many rows.
ROUNDING = 1e-11  # Each bound is moved this far to the safe side.


def normal_tail(z: float) -> float:
    return math.erfc(z / math.sqrt(2)) / 2


def deviance(excess: float, mean: float) -> float:
    return max(2 * ((mean + excess) * math.log1p(excess / mean) - excess), 0) if excess > -mean else 2 * mean


@cache
def clopper_pearson(k: int, n: int, tail: float) -> float:
    """Return the rate at which k or more hits of n have the chance `tail`, by bisection."""
    low, high, ways = 0.0, k / n, math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
    while high - low > ROUNDING:
        rate, hits = (low + high) / 2, k
        chance = term = math.exp(ways + k * math.log(rate) + (n - k) * math.log1p(-rate))
        while term > chance * 1e-15:
            term *= (n - hits) / (hits + 1) * rate / (1 - rate)
            chance, hits = chance + term, hits + 1
        low, high = (rate, high) if chance < tail else (low, rate)
    return max(low - ROUNDING, 0)


def newcombe(up: Any, down: Any, ratio: Fraction, level: float) -> float:
    """Return how far chance may raise ratio × the share of `up`, less that of `down`."""
    z, reaches, used = -NormalDist().inv_cdf(level), [], 0.0
    for k, n in ((up[1] - up[0], up[1]), down):  # Wilson's lower limit, or Byar's where that is lower.
        early, some = max(k - 0.5, 0), max(k, 1e-9)
        wilson = early**2 / n / (early + z * z / 2 + z * math.sqrt(early * (1 - early / n) + z * z / 4))
        byar = k / n * max(1 - 1 / (9 * some) - z * math.sqrt((1 - wilson) / some) / 3, 0) ** 3
        reaches.append(k / n - min(wilson, byar))
        used += (reaches[-1] / max(k / n, 1e-15)) ** 2
    in_full, in_squares = ratio * reaches[0] + reaches[1], math.hypot(ratio * reaches[0], reaches[1])
    return float(in_squares + (in_full - in_squares) * min(used / 2, 1) + ROUNDING)


def mantel_haenszel(pairs: list[Any], ratio: float, level: float, scatter: Any) -> float:
    """Return a lower limit for the weighted mean, over strata, of ratio × one cell's share less another's."""
    strata = [(k, n, j, m, ratio * k / n - j / m, n * m / (n + m)) for (k, n), (j, m) in pairs]
    whole, noise, pull = sum(weight for *_, weight in strata), 0.0, 0.0
    mean = sum(weight * gap for *_, gap, weight in strata) / whole
    for k, n, j, m, gap, weight in strata:
        variance = ratio**2 * scatter(k, n) / n / max(n - 1, 1) + scatter(j, m) / m / max(m - 1, 1)
        noise += weight**2 * max(variance, (gap - mean) ** 2 if min(n, m) < 2 else 0)
        pull = max(pull, max(m * ratio * k / n, n - n * j / m) / (n + m))  # That of one row not yet seen.
    margin = -NormalDist().inv_cdf(level / 2) * math.sqrt(noise) - pull * math.log(level / 2)
    return float(mean - margin / whole - ROUNDING)


# 3. The stratified test of decisions.
def deviation(k: int, n: int, row: int, column: int) -> tuple[float, float, float]:
    """Return a count less its mean under shuffling, its variance, and the denominator of Pearson's χ²."""
    scale = row * column / (n - 1)
    return (k * n - row * column) / n, scale * (n - row) * (n - column) / n**2, scale


def shuffled(counts: list[Any]) -> dict[int, float]:
    """Return the law of a sum of hypergeometric counts. Each is built outwards from its likeliest value."""
    sums = {0: 1.0}
    for _, n, row, column in counts:
        up = down = (row + 1) * (column + 1) // (n + 2)
        law, rest = {up: 1.0}, n - row - column
        while law[up] > 1e-50:
            law[up + 1] = law[up] * (row - up) * (column - up) / ((up + 1) * (rest + up + 1))
            up += 1
        while law[down] > 1e-50:
            law[down - 1] = law[down] * down * (rest + down) / ((row - down + 1) * (column - down + 1))
            down -= 1
        summed, whole = defaultdict[int, float](float), total(law)
        for (before, earlier), (k, chance) in product(sums.items(), law.items()):
            summed[before + k] += earlier * chance / whole
        sums = {k: chance for k, chance in summed.items() if chance > 1e-50}
    return sums


def pearson(deviations: Any) -> float:
    """Return the p-value of Pearson's statistic, damped for sparse cells, by the saddlepoint χ² tail."""
    x = sum(min(e * e / (scale + 1), deviance(e, scale) if e > 0 else math.inf) for e, _, scale in deviations)
    degrees = 1 + sum(variance / (scale + 1) for _, variance, scale in deviations)
    z, root = (x - degrees) / math.sqrt(2 * degrees), math.sqrt(deviance(degrees - x, x or 1) / 2)
    return normal_tail(root + math.log(z / root) / root) if z >= 0.01 else 1.0


def stratified_test(strata: list[Any]) -> float:
    """Return the p-value of three tests together: one group's shift, many small shifts, and scatter."""
    by_pair, pooled = defaultdict[Any, list[Any]](list), dict[Any, list[Any]]()
    for groups in strata:
        columns = sum(groups.values(), Counter[Any]())
        for (group, cell), (value, column) in product(groups.items(), columns.items()):
            by_pair[group, value].append((cell[value], total(columns), total(cell), column))
    for pair, counts in by_pair.items():
        pooled[pair] = [*map(sum, zip(*(deviation(*count) for count in counts)))]
    mirrors = [side[0] if len({*side}) == 2 else None for side in zip(*by_pair)]
    shifts = [pair for pair in by_pair if pair[0] != mirrors[0] and pair[1] != mirrors[1]]
    evidence = {pair: deviance(abs(pooled[pair][0]), pooled[pair][1]) for pair in shifts}
    least = 2 * math.exp(-max(evidence.values()) / 2)  # Bennett's inequality.
    cut = sorted(evidence.values())[-17] * (1 + 1e-9) if len(shifts) > 16 else -1
    for pair in (pair for pair in shifts if evidence[pair] > cut):  # Cochran, Mantel and Haenszel's test.
        excess, variance = abs(pooled[pair][0]), pooled[pair][1]
        if variance > 250 * (1 + 1e-9):
            least = min(least, 2 * normal_tail(math.sqrt(deviance(max(excess - 1, 0), variance))))
        elif len(shifts) * normal_tail(excess / math.sqrt(variance)) < 0.49:
            seen = (law := shuffled(by_pair[pair])).get(sum(k for k, *_ in by_pair[pair]), 0)
            least = min(least, sum(chance for chance in law.values() if chance <= seen * (1 + 1e-10)))
    tests = [len(shifts) * least, *([pearson(pooled.values())] if shifts[1:] else [])]
    if strata[1:] and (counts := [count for own in by_pair.values() for count in own if count[1] > 2]):
        within = [deviation(*count) for count in counts]
        tail = math.exp(-max(deviance(abs(excess), variance) for excess, variance, _ in within) / 2)
        stark = max(9, max(excess**2 / variance for excess, variance, _ in within) * (1 - 1e-9))
        for count, (excess, spread, _) in {*zip(counts, within)}:
            if excess**2 / spread >= stark and spread < 10**7 and tail > 1e-50:
                tail = min(tail, sum(p for k, p in shuffled([count]).items() if (k - count[0]) * excess >= 0))
        tests.append(min(pearson(within) / 0.95, 2 * len(counts) * tail / 0.05))
    return float(f"{len(tests) * min(tests):.8g}")


# 4. A table of counts, and its rules.
class Counts(Proof):
    """A sample, or an `exact` table: the `rows` that have a target and the `blanks`, with their weights."""

    def read(self, content: str) -> None:
        lines, self.exact = content.removesuffix("\n").split("\n"), bool(self.part("data", 2))
        form = r'(?=.{1,9999}$)(?:[^",]*,|"[^"]*",)+(?:n_*|[1-9][0-9]{0,300}(?:/[0-9]{1,300})?)'
        known(all(re.fullmatch(form, line) and line.isprintable() for line in lines), "unusual counts")
        head, *body = ([unquote(cell.strip(), errors="strict") for cell in row] for row in csv.reader(lines))
        *header, weight = (unicodedata.normalize("NFC", name) for name in head)
        known(apart(head) and names(self.part("weight")) == (weight,), "an unusual header")
        number: Any = Fraction if self.exact else int
        require(all(len(row) == len(head) for row in body), "a line of the counts has too few or many cells")
        rows: Any = [(dict(zip(header, map(canonical, row))), number(n)) for *row, n in body]
        known(len(rows) < 10**6 and (self.exact or sum(n for _, n in rows) < 10**8), "too many rows")
        self.found = {name: {row[name] for row, _ in rows} for name in header}
        spelt = {name: {row[place] for row in body} for place, name in enumerate(header)}
        self.merged = {name for name in header if len(spelt[name]) > len(self.found[name])}
        for (row, _), cells in zip(rows, body):  # The name in a tuple gives the cell as it is spelt.
            row.update(((name,), cell) for name, cell in zip(header, cells) if name in self.merged)
        rows = self.with_target(rows)
        for line in self.declared["where"]:  # An audit so marks the rows that its own filter kept.
            known(re.fullmatch("kept_* = yes", line[0]), "this checker does not know such a `where`")
            rows = [(row, n) for row, n in rows if row[line[2]] == "yes"]
        self.rows = [(row, n) for row, n in rows if row[self.target] != MISSING]
        self.blanks = [(row, n) for row, n in rows if row[self.target] == MISSING]
        self.variables, self.strata = {*self.rows[0][0]}, cache(self.stratified)
        self.found[self.target].discard(MISSING)
        require(self.variables >= {*self.protected} and not (self.exact and self.part("looks")), "bad lines")
        ordered = (value for name in names(self.part("ordered")) for value in self.values(name))
        known(all(type(value) is Decimal for value in ordered), "an order of values that are not numbers")
        for name, listed in self.ranges.items():
            known({*listed} == {*self.values(name)}, f"the values declared for `{name}` are not the rows'")
            self.found[name] = {*listed}

    def with_target(self, rows: list[Any]) -> list[Any]:
        return rows

    def stratified(self, given: Any, groups: Any, about: str, among: Any = (), blank: bool = False) -> Any:
        """Return the weight of each outcome, by stratum and group."""
        strata: dict[Any, dict[Any, Counter[Any]]] = {}
        fillings = self.values(self.target) if blank and self.target in given else [MISSING]
        filled = ((row | {self.target: value}, n) for row, n in self.blanks for value in fillings)
        for row, n in filled if blank else self.rows:  # If the target is given, a blank may have any.
            if all(row[name] in values for name, values in among):
                stratum = strata.setdefault(tuple(row[name] for name in given), {})
                stratum.setdefault(tuple(row[name] for name in groups), Counter())[row[about]] += n
        return strata

    def values(self, name: Any) -> list[Any]:
        return [*self.strata((), (), name)[()][()]]

    def cells(self, claim: Claim, value: Any) -> dict[Any, dict[Any, Any]]:
        """Return each group's (k, n) for one value, by stratum."""
        require(not claim.in_value, "a table has shares, not a regression's values")
        strata = self.strata(claim.given, claim.groups, claim.about, claim.among)
        pairs = sum(len(own) ** 2 for own in strata.values())
        known(pairs * len(self.values(claim.about)) < 10**6, "too many comparisons")
        return {key: {g: (c[value], total(c)) for g, c in own.items()} for key, own in strata.items()}

    def floor(self, k: Any, n: Any, level: float) -> Any:
        """Return the least that a share can be. The most is 1 less the floor of its misses."""
        return Fraction(k, n) if self.exact else clopper_pearson(k, n, level / 2)

    def pooled(self, strata: Any, ratio: Any, level: float) -> list[Any]:
        """Return a floor for each two groups' gap, averaged over the strata that hold both."""
        shared = defaultdict(list)
        for groups in strata:
            for one, other in permutations(groups, 2):
                shared[one, other].append((groups[one], groups[other]))
        if self.exact:
            return [sum(Fraction(*a) - Fraction(*b) for a, b in own) / len(own) for own in shared.values()]
        level *= 2 / max(len(shared), 1)
        return [mantel_haenszel(own, float(ratio), level, self.scatter) for own in shared.values()]

    def scatter(self, k: Any, n: Any) -> Any:
        """Return the sum of the rows' squared distances from their mean."""
        return k * (n - k) / n

    def p_value(self, claim: Claim) -> float:
        strata = self.strata(claim.given, claim.groups, claim.about, claim.among).values()
        return stratified_test([own for own in strata if len(own) > 1 < len(set().union(*own.values()))])

    def count(self, claim: Claim) -> Any:
        fixed = {name: single(held) for name, held in claim.context.items() if single(held) is not None}
        rest = tuple(held for held in claim.context.items() if held[0] not in fixed)
        require(cell := self.strata((*fixed,), (), claim.about, rest).get((*fixed.values(),)), "no such row")
        return sum(cell[()][value] for value in claim.event), total(cell[()])

    def ground(self, claim: Claim) -> Any:
        """The event has this share of the rows that fit the context."""
        require(claim.sign == "~", "`ground` gives a share")
        require_number(claim.number, Fraction(*self.count(claim)))
        return self.count(claim)

    def observation(self, claim: Claim) -> None:
        """The event is counted in so many of so many rows."""
        counted = "{} of {}".format(*self.count(claim))
        require(claim.sign == "-" and not self.part("probability"), "`observation` gives a count")
        require(claim.number == counted, f"it comes to {counted}")

    def witness(self, claim: Claim, one: Claim, other: Claim) -> None:
        """Two cells of a stratum differ beyond the tolerance, allowing for all that could be picked."""
        (k, n), (j, m) = sorted(self.twins(claim, one, other), key=lambda cell: -Fraction(*cell))
        held = [step.claim.context[name] for step in (one, other) for name in claim.groups + claim.given]
        known(NOT not in one.claim.event, "this checker does not know a witness of `not`")
        require({None, MISSING}.isdisjoint(map(single, (*held, one.claim.event))), "a value is not known")
        pairs = sum(math.comb(len(groups), 2) for groups in self.cells(claim, *one.claim.event).values())
        level = self.level / pairs / len(self.values(claim.about))
        gap = self.floor(k, n, level) - (1 - self.floor(m - j, m, level))
        require(gap > claim.tolerance, f"the gap shown is only {float(gap):.4g}")

    def test(self, claim: Claim) -> None:
        """The stratified test rejects independence. In exact counts, some stratum differs."""
        require(not (claim.fair or claim.tolerance or claim.favoured), "a test shows no such claim")
        every = (own for value in self.values(claim.about) for own in self.cells(claim, value).values())
        require(any(len({Fraction(*cell) for cell in own.values()}) > 1 for own in every), "nothing differs")
        p_value = 0 if self.exact else self.p_value(claim)
        require(p_value <= self.level * (1 + 1e-9), f"the p-value is {min(p_value, 1):.3g}")

    def average(self, claim: Claim) -> None:
        """Two groups' gap, averaged over the strata, is beyond the tolerance. So some stratum's is."""
        require(not (claim.fair or claim.favoured), "an average shows a gap")
        values = every[:1] if len(every := self.values(claim.about)) == 2 else every  # One mirrors the other.
        level = self.level / len(values)
        floors = [gap for v in values for gap in self.pooled(self.cells(claim, v).values(), 1, level)]
        require(any(gap > claim.tolerance for gap in floors), "no such gap is shown")

    def within(self, claim: Claim, values: list[Any], by_score: bool) -> None:
        """Each stratum holds each group, and no gap is beyond the tolerance, however blanks are filled."""
        require(claim.fair and (self.exact or claim.tolerance or claim.ratio < 1), "this shows no such claim")
        known(not (self.blanks and self.target in dict(claim.among)), "a target in `among` has blanks")
        groups = self.strata((), claim.groups, claim.about)[()].keys()
        require(sum(MISSING not in group for group in groups) > 1, "there are not two groups")
        blanks = self.strata(claim.given, claim.groups, claim.about, claim.among, True)
        for strata in (self.cells(claim, value) for value in values):
            require(strata and all(own.keys() == groups for own in strata.values()), "a group is lacking")
            require(all(key in strata and own.keys() <= groups for key, own in blanks.items()), "only blanks")
            for key, pair in product(strata, permutations(groups, 2)):
                (k, n), (j, m) = (strata[key][group] for group in pair)
                worst = tuple(total(blanks.get(key, {}).get(group, {})) for group in pair)
                for hits, misses in {(0, 0), worst}:
                    up, down = (k + hits, n + hits), (j, m + misses)
                    gap = claim.ratio * Fraction(*up) - Fraction(*down)
                    if by_score and not self.exact:
                        gap += newcombe(up, down, claim.ratio, self.level)
                    elif not self.exact:
                        gap = 1 - self.floor(n - k, up[1], self.level) - self.floor(*down, self.level)
                    require(min(gap, 1) <= claim.tolerance, f"a gap may be as wide as {float(gap):.4g}")
        merged = self.merged & {*claim.groups, *claim.given, *dict(claim.among), claim.about}
        for split in [merged, *({name} for name in merged)] if merged else ():
            known(not self.hides_a_gap(claim, split), "the spellings of one value may fare differently")

    def hides_a_gap(self, claim: Claim, split: set[str]) -> bool:
        """Return whether a gap may show once these variables' spellings, as `F` and `f`, are kept apart."""
        parts = claim.groups, (*claim.given, *split & dict(claim.among).keys()), [claim.about]
        groups, given, (about,) = (tuple((name,) if name in split else name for name in own) for own in parts)
        spelt = Claim(**vars(claim) | {"groups": groups, "given": given, "about": about})
        values = [v for v in self.values(about) if not claim.favoured or canonical(str(v)) in claim.favoured]
        sampled, gaps = not (self.exact or self.part("probability")), []
        for strata in (self.cells(spelt, value).values() for value in values):
            gaps += self.pooled(strata, claim.ratio, 0.01) if sampled else []
            for (k, n), (j, m) in (pair for own in strata for pair in permutations(own.values(), 2)):
                margin = newcombe((n - k, n), (m - j, m), claim.ratio, 0.01) if sampled else 0
                gaps.append(claim.ratio * Fraction(k, n) - Fraction(j, m) - margin)
        return not values or claim.about in names(self.part("ordered")) or max([0, *gaps]) > claim.tolerance

    def exhaustion(self, claim: Claim, by_score: bool = False) -> None:
        """No gap is beyond the tolerance, by exact limits on each share or, for `margin`, by score bounds."""
        require(not claim.favoured, "this rule bounds a gap")
        self.within(claim, self.values(claim.about), by_score)

    def ratio(self, claim: Claim) -> None:
        """With the ratio r, r × one group's share less another's is nowhere above 0, or somewhere it is."""
        require(claim.favoured and {*claim.favoured} <= {*self.values(claim.about)}, "no row has that value")
        if claim.fair:
            return self.within(claim, claim.favoured, by_score=True)
        every = self.cells(claim, *claim.favoured).values()
        strata = [{group: cell for group, cell in own.items() if MISSING not in group} for own in every]
        pairs = [pair for own in strata for pair in permutations(own.values(), 2)]
        pools = not self.exact and sum(len(own) > 1 for own in strata) > 1
        level = self.level / 2 if pools else self.level
        floors = self.pooled(strata, claim.ratio, level) if pools else []
        for (k, n), (j, m) in pairs:  # The margin downwards is the margin upwards of the misses.
            margin = 0 if self.exact else newcombe((n - k, n), (m - j, m), claim.ratio, level / len(pairs))
            floors.append(claim.ratio * Fraction(k, n) - Fraction(j, m) - margin)
        require(any(floor > 0 for floor in floors), "no ratio is shown to be lower")

    def subset(self, claim: Claim, premise: Claim) -> None:
        """`unfair` passes to more protected variables, and from one stratum of a variable to `given` it."""
        known(not claim.fair, "this checker does not know `subset` for a `fair`")
        part = premise.claim
        freed = {name for name, held in part.among if name in claim.given and single(held) is not None}
        among, given = tuple(h for h in part.among if h[0] not in freed), tuple(sorted({*part.given, *freed}))
        follows = vars(claim) == vars(part) | {"groups": claim.groups, "given": given, "among": among}
        require(follows and {*part.groups} <= {*claim.groups} and not (freed and claim.favoured), "no subset")
        while premise.rule is Counts.subset:
            (premise,) = premise.premises
        picked = tuple(name for name, _ in premise.claim.among if name not in dict(among))
        stricter = copy(self)  # A stratum that was picked from many must pay for them all.
        stricter.level *= min(1, self.family / len(self.strata(picked, (), claim.about, among)))
        premise.rule(stricter, premise.claim, *premise.premises)


SOURCES: dict[str, Any] = {"data": Counts}
RULES: dict[tuple[str, str], Any] = {  # Its first version, its claim's reader, itself, and its premises.
    ("data", "ground"): (1, Proof.answer, Counts.ground, 0),
    ("data", "observation"): (1, Proof.answer, Counts.observation, 0),
    ("data", "witness"): (1, Proof.verdict, Counts.witness, 2),
    ("data", "test"): (1, Proof.verdict, Counts.test, 0),
    ("data", "average"): (1, Proof.verdict, Counts.average, 0),
    ("data", "exhaustion"): (1, Proof.verdict, Counts.exhaustion, 0),
    ("data", "margin"): (2, Proof.verdict, partial(Counts.exhaustion, by_score=True), 0),
    ("data", "ratio"): (2, Proof.verdict, Counts.ratio, 0),
    ("data", "subset"): (1, Proof.verdict, Counts.subset, 1),
}


# 5. A plain model, and its rules. First comes the form of its file, for `fits`.
SIDE, SLACK = ("left", "right"), Fraction(1, 10**30)
NODE = {"input": str, "missing": SIDE, "left": int, "right": int}
NODES = [NODE | {test: Fraction} | more for test in ("<", "<=") for more in ({}, {"as missing": [Fraction]})]
INPUT, TERM = {"name": str, "missing": bool}, {"input": str, "missing": Fraction}
REGRESSION = {"format": "tndpq model", "version": 1, "link": ("identity", "logistic"), "divisor": int}
REGRESSION |= {"base": Fraction, "trees": [[(Fraction, *NODES, NODE | {"in": [str], "other": SIDE})]]}
REGRESSION |= {"inputs": [(INPUT, INPUT | {"values": [str], "other": bool})]}
REGRESSION |= {"terms": [(TERM | {"coefficient": Fraction}, TERM | {"table": dict, "other": Fraction})]}
MODEL = REGRESSION, REGRESSION | {"classes": [str], "cutoff": Fraction}


def fits(part: Any, form: Any) -> bool:
    """Return whether some JSON has this form. A tuple is a choice, and `Fraction` any way to write one."""
    if isinstance(form, tuple):
        return any(fits(part, choice) for choice in form)
    if isinstance(form, list) and type(part) is list:
        return all(fits(item, form[0]) for item in part)
    if isinstance(form, dict) and type(part) is dict:
        return part.keys() == form.keys() and all(fits(part[key], form[key]) for key in form)
    if form is Fraction:
        return bool(re.fullmatch(NUMBER, str(part)))
    return type(part) is form or (type(part) is type(form) and part == form)


def logistic(score: Any) -> Fraction:
    """Return 1 / (1 + exp(-score)), to well within `SLACK`."""
    exact, digits = -Fraction(min(max(score, -200), 200)), Context(60)
    return 1 / (1 + Fraction(digits.exp(digits.divide(exact.numerator, exact.denominator))))


class Axis:
    """An input, cut into pieces that no split divides. A set of pieces is a number with a bit for each.

    A number's pieces lie between its `marks`: (x, False) is just below x, and (x, True) just above. A
    category's are its `marks`, and then any other text. The last piece of both is `missing`.
    """

    def __init__(self, declared: Any, splits: list[Any], named: list[Any]) -> None:
        self.listed, named = declared.get("values"), [entry for entry in named if entry != MISSING]
        cuts = {(Fraction(own[sign]), sign == "<=") for own in splits for sign in ("<", "<=") if sign in own}
        for low, high in (map(Fraction, own["as missing"]) for own in splits if "as missing" in own):
            cuts |= {(low, False), (high, True)}
        cuts.update(product(named, (False, True)))
        self.marks: list[Any] = [*dict.fromkeys(self.listed + named)] if self.listed else sorted(cuts)
        self.missing = 2 << len(self.marks)
        self.unlisted = self.missing - (1 << len(self.listed)) if self.listed else 0
        self.domain = self.missing - 1 - (0 if declared.get("other") else self.unlisted)
        self.domain |= self.missing if declared["missing"] else 0

    def below(self, number: Any, inclusive: bool) -> int:
        require(not self.listed, "a category has no order")
        return (2 << bisect_left(self.marks, (Fraction(number), inclusive))) - 1

    def piece(self, entry: Any) -> int:
        if entry == MISSING:
            return self.missing
        return 1 << ([*self.marks, entry].index(entry) if self.listed else bisect(self.marks, (entry, False)))

    def left_of(self, split: Any) -> int:
        if "in" in split:
            require({*split["in"]} <= {*self.listed} - {MISSING}, "a split names a value that is not listed")
            left = sum(map(self.piece, {*split["in"]})) | (self.unlisted if split["other"] == "left" else 0)
        else:
            left = self.below(split.get("<", split.get("<=")), "<=" in split)
        blank, ends = self.missing, split.get("as missing")
        blank |= self.below(ends[1], True) & ~self.below(ends[0], False) if ends else 0
        return left | blank if split["missing"] == "left" else left & ~blank

    def narrow(self, denied: bool, sign: str, entries: list[Any]) -> None:
        """Keep the pieces that meet a test. A missing input meets only a test that names it."""
        named = sum({*map(self.piece, entries)})
        meets = named if sign in ("=", "!=") else self.below(entries[0], sign in ("<=", ">"))
        self.domain &= (self.missing - 1) & ~meets if denied != (sign in ("!=", ">", ">=")) else meets

    def pieces(self) -> dict[int, Any]:
        """Return each piece of the domain, with the entries at its ends."""
        ends = [] if self.listed else [-math.inf, *(number for number, _ in self.marks), math.inf]
        every = [[text] for text in (*self.marks, NOT)] if self.listed else [*zip(ends, ends[1:])]
        return {1 << place: own for place, own in enumerate([*every, [MISSING]]) if self.domain >> place & 1}

    def has_groups(self) -> bool:
        """Return whether two known values are left. Unlisted texts are one, and count only if needed."""
        left = {end for ends in self.pieces().values() for end in ends} - {MISSING}
        if self.listed:
            left = left & {*self.listed} if self.listed[1:] else {end in self.listed for end in left}
        return len(left) > 1


class Model(Proof):
    """A plain model, whose output is the link of (base + trees + linear terms) / divisor."""

    def read(self, content: str) -> None:
        model = self.model = json.loads(content, parse_float=Decimal, object_pairs_hook=without_repeats)
        known(fits(model, MODEL), "this checker knows only models of trees and linear terms")
        self.inputs = without_repeats([(own["name"], own) for own in model["inputs"]])
        self.terms = without_repeats([(own["input"], own) for own in model["terms"]])
        self.found = {name: {*own} for name, own in self.ranges.items() if name not in self.inputs}
        self.variables, self.classes = {*self.inputs, *self.found, self.target}, model.get("classes")
        self.require_sound()
        tests = [("", name, "=", own) for name, own in self.listed.items() if name in self.inputs]
        for line in self.declared["where"]:
            known(not re.search("[0-9]{4}-", line[0]), "this checker does not know dates")
            for denied, name, sign, one, many in re.findall(TEST, line[0]):
                tests.append((denied, names(name)[0], sign or "=", texts(one + many)))
        splits, self.axes = [node for tree in model["trees"] for node in tree if type(node) is dict], {}
        for name, own in self.inputs.items():
            named = [self.value(name, text) for _, of, _, listed in tests if of == name for text in listed]
            self.axes[name] = Axis(own, [split for split in splits if split["input"] == name], named)
        for denied, name, sign, listed in tests:
            self.axes[name].narrow(bool(denied), sign, [self.value(name, text) for text in listed])
        require(all(axis.domain for axis in self.axes.values()), "no input is left")
        self.trees = [self.grown(dict(enumerate(tree)), 0) for tree in model["trees"]]

    def require_sound(self) -> None:
        model, lists = self.model, [own["values"] for own in self.inputs.values() if "values" in own]
        require(0 <= Fraction(model.get("cutoff", 0)) <= 1 and 0 < model["divisor"] < 10**18, "bad numbers")
        require(self.classes is None or len({*self.classes}) == len(self.classes) == 2, "not two classes")
        require(not any(map(self.part, ("weight", "probability", "ordered"))), "a line is about a table")
        for name, term in self.terms.items():
            table, listed = term.get("table", {}), self.inputs[name].get("values", ())
            suits = ("table" in term) == bool(listed) and {*table} <= {*listed}
            require(suits and fits([*table.values()], [Fraction]), "a term does not suit its input")
        lists += self.ranges.values()
        known(all(0 < len({*own}) == len(own) < 10**5 for own in lists), "an unusual list of values")
        known(apart([*self.inputs, *self.found, self.target]), "two names are all but the same")
        leaves = {Fraction(at).denominator for tree in model["trees"] for at in tree if type(at) is not dict}
        known(math.lcm(*leaves) < 2**2400 and len(self.inputs) < 10**4, "the model is too large")

    def grown(self, nodes: dict[int, Any], at: int) -> Any:
        """Return a leaf's value, or a split's input, the pieces that go left, and its two subtrees."""
        if type(tree := nodes.pop(at)) is dict:
            subtrees = (self.grown(nodes, tree[side]) for side in SIDE)
            tree = (tree["input"], self.axes[tree["input"]].left_of(tree), *subtrees)
        require(at or not nodes, "a tree has a node that its root does not lead to")
        return tree if type(tree) is tuple else Fraction(tree)

    def value(self, name: str, text: str) -> Any:
        """Return an input's number, or its category letter for letter. A class is 0 or 1."""
        if name not in self.inputs:
            return self.classes.index(text) if name == self.target else super().value(name, text)
        if (loose := canonical(text)) == MISSING:
            return MISSING
        if (listed := self.inputs[name].get("values")) is None:
            require(type(loose) is Decimal and abs(loose.adjusted()) < 999, f"`{text}` is no number")
            return Fraction(loose)
        other = self.inputs[name]["other"] and loose not in map(canonical, listed)
        require(text in listed or other, f"`{name}` has no value `{text}`")
        return text

    def adds(self, name: str, entry: Any) -> Any:
        """Return what an input's linear term adds at this entry, which may be infinite."""
        term = self.terms[name]
        if entry == MISSING:
            return Fraction(term["missing"])
        if "table" in term:
            return Fraction(term["table"].get(entry, 0) if entry in self.axes[name].listed else term["other"])
        slope = Fraction(term["coefficient"])
        return slope * entry if type(entry) is Fraction else slope and (entry if slope > 0 else -entry)

    def leaves(self, tree: Any, box: dict[Any, int], second: Any = ()) -> Any:
        """Yield each leaf that a box reaches, with that part of it. The second twin has some inputs apart."""
        if type(tree) is not tuple:
            yield tree, box
            return
        name, left, *subtrees = tree
        pieces = box.get(key := (name, name in second), self.axes[name].domain)
        for half, subtree in zip((pieces & left, pieces & ~left), subtrees):
            yield from self.leaves(subtree, box | {key: half}, second) if half else ()

    def ground(self, claim: Claim) -> Any:
        """The model gives this probability, or this number, for these inputs."""
        point = {name: single(values) for name, values in claim.context.items()}
        known(point.keys() >= self.inputs.keys() and None not in point.values(), "an input is not fixed")
        box = {(name, False): axis.piece(point[name]) & axis.domain for name, axis in self.axes.items()}
        require(all(box.values()) and (claim.sign, claim.about) == ("~", self.target), "it is not asked that")
        score = sum(value for tree in self.trees for value, _ in self.leaves(tree, box))
        score += Fraction(self.model["base"]) + sum(self.adds(name, point[name]) for name in self.terms)
        score, curved = score / self.model["divisor"], self.model["link"] == "logistic"
        known(len(claim.event or ()) == 1 if self.classes else not curved, "such an output")
        output, slack = (logistic(score), SLACK * bool(score)) if curved else (score, 0)
        require(not self.classes or 0 <= output <= 1, "the output is no probability")
        require_number(claim.number, output := 1 - output if claim.event == {0} else output, slack)
        return output, slack

    def require_units(self, claim: Claim) -> None:
        in_units = claim.in_value == (not self.classes and claim.tolerance > 0)
        require(in_units and claim.about == self.target and not claim.among, "this is not about its output")

    def witness(self, claim: Claim, one: Claim, other: Claim) -> None:
        """The outputs for two twins differ by more than the tolerance."""
        self.require_units(claim)
        (high, slack), (low, more) = self.twins(claim, one, other)
        require(abs(high - low) - slack - more > claim.tolerance, f"the gap is {float(abs(high - low)):.4g}")

    def summands(self, groups: Any, signs: Any) -> list[Any]:
        """Return each tree's and term's part in the first twin's score (1), minus the second's (-1), or both.

        A part is a list of cells that cover every input, the greatest first: the most it adds, and where.
        """
        parts = []
        for tree in self.trees:
            firsts = self.leaves(tree, {}) if 1 in signs else [(0, {})]
            both = ((a - b, cell) for a, box in firsts for b, cell in self.leaves(tree, box, groups))
            parts.append([*(both if -1 in signs else firsts)])
        for name, sign in product(self.terms, signs):
            if name in groups or len(signs) == 1:  # The other terms are the same for both twins.
                key, pieces = (name, sign < 0 and name in groups), self.axes[name].pieces().items()
                parts.append([(max(sign * self.adds(name, e) for e in ends), {key: p}) for p, ends in pieces])
        parts = [sorted(cells, key=lambda cell: -cell[0]) for cells in parts if any(c[0] for c in cells)]
        known(sum(len(box) + 2 for cells in parts for _, box in cells) < 10**6, "the model is too large")
        return parts

    def widest(self, sums: list[Any]) -> Any:
        """Return a bound on the gap between twins' outputs in a box, from the cells that meet it."""
        divisor = Fraction(self.model["divisor"])
        gap, *scores = (sum(cells[0][0] for cells in parts) / divisor for parts in sums)
        if gap <= 0 or not scores:
            return gap
        base = Fraction(self.model["base"]) / divisor
        top, bottom = base + scores[0], base - scores[1]
        if top < gap / 2:  # Two scores that lie `gap` apart differ most in output if they straddle 0.
            bottom = max(bottom, top - gap)
        else:
            top, bottom = (min(top, bottom + gap), bottom) if bottom > -gap / 2 else (gap / 2, -gap / 2)
        return min(logistic(top) - logistic(bottom) + SLACK, 1)

    def splits(self, claim: Claim, cited: str) -> None:
        """The splits cut all inputs into boxes, and in no box do twins differ by more than the tolerance."""
        self.require_units(claim)
        require(claim.fair and not claim.favoured, "`splits` bounds a gap")
        require({*claim.groups, *claim.given} >= {*self.inputs}, "an input is neither protected nor given")
        for name in claim.groups:
            two = self.axes[name].has_groups() if name in self.axes else len(self.found[name] - {MISSING}) > 1
            require(two, f"`{name}` is not left two values")
        cited = parsed(f"({STRING})|from ({STRING}) {HASH}", cited or '"."', "such splits")
        words = (json.loads(cited[1]) if cited[1] else self.pinned(cited[2], cited[3])).split()
        sums = [self.summands(claim.groups, (1, -1))]
        if sums[0] and self.model["link"] == "logistic":
            sums += [self.summands(claim.groups, (sign,)) for sign in (1, -1)]
        waiting, order = [(dict[Any, int](), sums, 0)], [*self.inputs]
        for word in words:  # A split is followed by the splits of its first half, and then of the rest.
            box, sums, depth = waiting.pop()
            if word == ".":
                require((gap := self.widest(sums)) <= claim.tolerance, f"a gap may be {float(gap):.4g}")
                continue
            place, second, runs = parsed(f"([0-9]{{1,9}})('?):({RUN}(?:,{RUN})*)", word, word).groups()
            key, axis, named = (order[int(place)], bool(second)), self.axes[order[int(place)]], 0
            for ends in ([*map(int, run.split("-"))] for run in runs.split(",")):
                require(ends[0] <= ends[-1] < axis.missing.bit_length(), f"the split {word} names no pieces")
                named |= (2 << ends[-1]) - (1 << ends[0])
            for half in (box.get(key, axis.domain) & ~named, box.get(key, axis.domain) & named):
                require(half and depth < 2000 and (key[0] in claim.groups or not second), f"bad split {word}")
                met = [[[c for c in cells if c[1].get(key, half) & half] for cells in own] for own in sums]
                waiting.append((box | {key: half}, met, depth + 1))
        require(not waiting, "the splits leave a box out")


SOURCES["model"] = Model
RULES["model", "ground"] = (2, Proof.answer, Model.ground, 0)
RULES["model", "witness"] = (2, Proof.verdict, Model.witness, 2)
RULES["model", "splits"] = (2, Proof.verdict, Model.splits, None)  # It gets the text after its name instead.


# 6. The certificates, one by one. What few of them need is added at the end, in the bundles that need it.
def opened(path: Path, steps: list[str]) -> Any:
    """Return a certificate's source. Its steps, and the questions that it leaves open, join `steps`."""
    declared = defaultdict(list)
    for line in path.read_text(encoding="utf-8").split("\n"):
        keyword, _, rest = line.partition(" ")
        if keyword in ("theorem", "open") or re.fullmatch(rf"{LETTERS}\.", keyword):
            steps.append(line)
        elif "\0" in line or (line and line[0] != "#"):
            known(keyword in DECLARATIONS, f"this checker does not know the line `{line}`")
            known(keyword in REPEATED or keyword not in declared, f"there are several `{keyword}` lines")
            declared[keyword].append(parsed(DECLARATIONS[keyword][1], rest, f"the line `{line}`"))
            texts(rest)
        if keyword in ("where", "values", "waive") or line.startswith("#   "):  # These narrow the question.
            say(f"  after      {line.lstrip('# ')}")
        elif keyword in ("target", "alpha") or (keyword == "data" and declared[keyword][0][2]):
            say(f"  declared   {'exact: the table is not a sample' if keyword == 'data' else line}")
    require(not all(step.startswith("open ") for step in steps), "it has no step")
    known(len(keywords := [*SOURCES.keys() & declared]) == 1, "it is not about one table or one model")
    known(declared.keys() >= {"target", "protected"}, "it is not about one target and its groups")
    return SOURCES[keywords[0]](path.parent, declared, keywords[0])


def attempt(what: str, seen: Counter[str], work: Any, *arguments: Any) -> Any:
    """Return what the work gives. If it cannot be done, say why, count that, and return False."""
    try:
        return work(*arguments)
    except (NotImplementedError, NameError, RecursionError, OverflowError) as reason:
        status, why = "LEFT OUT", str(reason)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, OSError, csv.Error) as fault:
        status, why = "FAILS", str(fault) if type(fault) is ValueError else f"it is malformed: {fault!r}"
    seen[status] += 1
    say(f"  {status:10} {what[:200]}: {why[:200]}")
    return False


def say(line: str) -> None:
    print("".join(char if char.isprintable() else "?" for char in line))


def main() -> int:
    folder, seen = Path(__file__).parent, Counter[str]()
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    finder = {*folder.glob("__MACOSX/**/*")}  # The Finder adds these when it packs a folder again.
    for path in sorted({*folder.rglob("*.[tT][nN][dD][pP][qQ]")} - finder):
        say(str(path.relative_to(folder)))
        if not (whole := path.with_name(path.name.replace(".groups.tndpq", ".tndpq"))).exists():
            seen["FAILS"] += 1
            say(f"  FAILS      it is only a part of {whole.name}, which is missing")
        steps, said = list[str](), set()
        for step in steps if (proof := attempt("all its steps", seen, opened, path, steps)) else ():
            if attempt(step, seen, proof.check, step) is not False:
                seen["steps"] += (claim := re.fullmatch(STEP, step)) is not None
                stated = claim[2] if claim else step
                if re.match("(un)?fair |open ", stated) and stated not in said:
                    said.add(stated)
                    seen[stated.split()[0]] += 1
                    say(f"  {'re-proved' if claim else 'undecided':10} {stated.removeprefix('open ')}")
    if seen["FAILS"] or not seen:
        say("FAILS: do not rely on this bundle." if seen else "FAILS: no certificate lies beside this file.")
        return 1
    some = f"{seen['LEFT OUT']} LEFT OUT, so not all is re-proved. The other" if seen["LEFT OUT"] else "All"
    say(f"{some} {seen['steps']} steps hold. That alone is no verdict:")
    say(f"  of the claims, {seen['unfair']} unfair, {seen['fair']} fair and {seen['open']} undecided.")
    say("For the verdict on the whole, with its reservations, run: tndpq check BUNDLE.zip --expect fair")
    return 3 if seen["LEFT OUT"] else 0


if __name__ == "__main__":
    sys.exit(main())
