"""Checks random proofs about random exact tables as a user would, and recounts each verdict.

`python -m tests.kernel.test_recount SECONDS [SEED]` runs for longer.
"""

import io
import json
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import replace
from fractions import Fraction
from itertools import count, product
from pathlib import Path

import pytest

from tests.kernel.recount import LETS, WHERES, Claim, World, widest_gap
from tndpq.cli import run
from tndpq.kernel.table import source as data
from tndpq.kernel.table.reasons import HiddenValues

COLUMNS = ("g", "h", "x", "y", "t", "p", "n")
MOST_BLANKS = 3


class FalseVerdictError(AssertionError):
    pass


def random_rows(chance):
    """Groups that fare alike, then a few changes, so that both verdicts are common."""
    groups = list(product(chance.choice(["mf", "mf", "mfo"]), chance.choice(["ab", "ab", "a"])))
    outcomes = chance.choice([("yes", "no"), ("yes", "no", "maybe")])
    rows = []
    for x, y in product(chance.choice(["01", "01", "012"]), "01"):
        for t in chance.sample(outcomes, chance.randint(1, 2)):
            p, n = chance.choice(["0", "0.25", "0.6", "1"]), chance.choice(["1", "2", "5", "0.5"])
            rows += [dict(zip(COLUMNS, (g, h, x, y, t, p, n), strict=True)) for g, h in groups]
    changes = {"t": outcomes, "p": ("0", "0.9"), "n": ("0", "3", "20"), "y": "01", "g": ("", "m", "NA")}
    for name in chance.choices(list(changes), k=chance.choice([0, 0, 1, 3, 10])):
        chance.choice(rows)[name] = chance.choice(changes[name])
    if chance.random() < 0.2:
        rows += [{**row, "t": "yes", "p": "1"} for row in rows if row["g"] == "m"]
    for _ in range(chance.choice([0, 0, 0, 1, 2, MOST_BLANKS])):
        blank = {name: chance.choice(["", "", "NA"] if name == "t" else [""]) for name in "tpx"}
        rows.append({**chance.choice(rows), **dict(chance.sample(sorted(blank.items()), 2))})
    return rows


def random_world(chance):
    return World(
        rows=random_rows(chance),
        target=chance.choice("ttttqs"),
        weighted=chance.random() < 0.6,
        missing=chance.choice([[], ["NA"], ["NA"], ["NA", "o"]]),
        wheres=chance.sample(sorted(WHERES), chance.choice([0, 0, 0, 1, 2])),
    )


def values_of(world, name):
    return sorted({row[name] or "missing" for row in world.answered()}) if name != "q" else ["yes", "no"]


def declarations(chance, world):
    yield from ('data "rows.csv" exact', "protected g, h", f"target {world.target}")
    yield from (f"let {name} = {text}" for name, (text, _) in LETS.items())
    yield from (f"where {text}" for text in world.wheres)
    yield from (f'missing "{text}"' for text in world.missing)
    if world.weighted:
        yield "weight n"
    if world.target == "q":
        yield "probability q: yes = p"
    if chance.random() < 0.15:
        yield f"graph g, h, x -> y, x -> {world.target}, y -> {world.target}"
    # These may lie. A lie may stop the file, but never change what is true of the rows.
    others = chance.sample("gxy", chance.choice([0, 0, 0, 1]))
    for name in [world.target, *others] if chance.random() < 0.4 else others:
        true = values_of(world, name) or ["other"]
        said = chance.choice([true, true, true, [*true, "other"], true[:1], ["other"], ["other"]])
        yield f"values {name} = {', '.join(said)}"
        if chance.random() < (0.1 if said == true else 0.7):
            yield f"latent {name}"


def random_claim(chance, world):
    free = [name for name in "xykut" if name != world.target]
    chance.shuffle(free)
    on = free.pop() if chance.random() < 0.3 else None
    if on and world.target != "q" and chance.random() < 0.6:
        free.append(world.target)
    given = tuple(free.pop() for _ in range(chance.choice([0, 0, 1, 1, 2])))
    among = []
    if chance.random() < 0.35 and (values := values_of(world, name := free.pop())):
        some = chance.sample(values, min(len(values), chance.choice([1, 1, 2])))
        among = [(name, tuple(None if each == "missing" else each for each in some), chance.random() < 0.2)]
    claim = Claim(True, chance.choice([("g",), ("h",), ("g", "h")]), on, given, tuple(among), Fraction(0))
    gap = widest_gap(world.answered(), claim, world.target)  # Faults show at the edge.
    tolerance = chance.choice([0, gap, gap, gap * Fraction(99, 100), Fraction(chance.randint(1, 7), 10)])
    return replace(claim, tolerance=tolerance)


def context(among):
    return ", ".join(
        f"{name}: {'not ' if inverted else ''}({' + '.join(each or 'missing' for each in values)})"
        for name, values, inverted in among
    )


def written(claim):
    parts = {
        "fair" if claim.fair else "unfair": ", ".join(claim.protected),
        "on": claim.on,
        "given": ", ".join(claim.given),
        "among": context(claim.among),
        "within" if claim.fair else "beyond": claim.tolerance,
    }
    return " ".join(f"{word} {part}" for word, part in parts.items() if part)


class Steps:
    def __init__(self, chance, world):
        self.chance, self.world, self.lines, self.claims = chance, world, [], {}

    def add(self, claim, rule, *premises):
        name = f"s{len(self.lines)}"
        text = claim if isinstance(claim, str) else written(claim)
        self.lines.append(f"{name}. {text} by {rule} {', '.join(premises)}")
        if isinstance(claim, Claim):
            self.claims[name] = claim
        return name

    def try_every_rule(self, fair):
        unfair = replace(fair, fair=False)
        exactly = replace(unfair, tolerance=0)
        tries = [(fair, "exhaustion"), (fair, "separation"), (fair, "auto"), (unfair, "auto")]
        tries += [(unfair, "average"), (exactly, "test"), (unfair, "witness")]
        self.chance.shuffle(tries)  # An earlier verdict would shield the rules that come after it.
        for claim, rule in tries:
            name = self.add(claim, rule, *(self.witnesses(claim) if rule == "witness" else ()))
            while self.chance.random() < 0.4:
                claim = self.neighbour(claim)
                name = self.add(claim, "subset", name)

    def witnesses(self, claim):
        rows, about = self.world.answered(), claim.on or self.world.target
        first, value = self.chance.choice(rows), self.chance.choice(values_of(self.world, about))
        alike = [row for row in rows if all(row[name] == first[name] for name in claim.given)]
        for row in (first, self.chance.choice(self.chance.choice([alike, alike, rows]))):
            cell = [(name, (row[name],), False) for name in claim.protected + claim.given]
            yield self.add(f"{context([*cell, *claim.among])} |~ {about}: {value} @ ?", "ground")

    def neighbour(self, claim):
        """A claim that `subset` gives, or one that it must not."""
        freed = tuple(name for name, _, _ in claim.among)
        return self.chance.choice(
            [
                *(replace(claim, protected=names) for names in [("g",), ("h",), ("g", "h")]),
                replace(claim, given=claim.given + freed, among=()),
                replace(claim, given=claim.given[1:]),
            ]
        )


def trial(seed, folder):
    """Counts the verdicts of one random file, by rule. Raises if one is false."""
    chance = random.Random(seed)
    world = random_world(chance)
    if not world.answered():
        return Counter()
    steps = Steps(chance, world)
    for _ in range(5):
        steps.try_every_rule(random_claim(chance, world))
    table = "\n".join(",".join(row) for row in [COLUMNS, *(row.values() for row in world.rows)])
    proof = "\n".join([*declarations(chance, world), *steps.lines])
    (folder / "rows.csv").write_text(table + "\n")
    (folder / "proof.tndpq").write_text(proof + "\n")
    with redirect_stdout(io.StringIO()) as out:
        run(["check", "--json", str(folder / "proof.tndpq")])
    counts, blanks = Counter(files=1), next(world.fillings(), None)
    for step in json.loads(out.getvalue())["steps"]:
        if step["status"] == "ok" and (claim := steps.claims.get(step["name"])):
            # What the graph gives must still be true of the rows that have a target.
            assumed = any("graph" in support for support in step["rests_on"])
            if not world.holds(claim, filled=not assumed):
                raise FalseVerdictError(f"seed {seed}, {step['name']}. {written(claim)}\n{proof}\n{table}")
            counts[f"{'fair' if claim.fair else 'unfair'} by {step['rule']}"] += 1
            counts["fair despite blanks"] += bool(claim.fair and blanks and not assumed)
    return counts


def test_every_verdict_is_true_of_the_rows(tmp_path):
    counts = sum((trial(seed, tmp_path) for seed in range(100)), Counter())
    fair = [f"fair by {rule}" for rule in ("exhaustion", "separation", "subset", "auto")]
    unfair = [f"unfair by {rule}" for rule in ("witness", "test", "average", "subset", "auto")]
    assert [kind for kind in [*fair, *unfair, "fair despite blanks"] if counts[kind] < 5] == [], counts


def test_the_recount_catches_a_range_that_hides_values(tmp_path, monkeypatch):
    require = data.require

    def lenient(condition, refusal):
        require(condition or isinstance(refusal, HiddenValues), refusal)

    monkeypatch.setattr(data, "require", lenient)
    with pytest.raises(FalseVerdictError, match="latent"):
        for seed in range(100):
            trial(seed, tmp_path)


def main(seconds, first=0):
    counts, end = Counter(), time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder:
        for seed in count(first):
            if time.monotonic() > end:
                break
            counts += trial(seed, Path(folder))
    print("No false verdict:", ", ".join(f"{number:,} {kind}" for kind, number in sorted(counts.items())))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
