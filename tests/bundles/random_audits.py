"""Seeded audits of random tables and models, and edits to what they write. `make fuzz` runs many."""

import hashlib
import json
import random
import re
import sys
import tempfile
import zipfile
from collections import Counter
from contextlib import redirect_stdout, suppress
from fractions import Fraction
from functools import cache
from io import BytesIO, TextIOWrapper
from pathlib import Path
from unittest.mock import patch

import pandas as pd

import tndpq

NAMES = [("g", "h", "x", "y"), ("sex at birth", "given", "âge", "on")]
WORDS = [["a", "b", "c", "d"], ["1", "2.5", "007", "-3"], ["Sì", "x, y", "not", '50% "so"']]


def table(chance):
    """Return rows whose gaps are about as wide as their sampling error, so that many bounds are close."""
    g, h, x, y = names = chance.choice(NAMES)
    words, size = chance.choice(WORDS), chance.choice([40, 200, 1000, 4000])
    groups, strata = words[: chance.choice([2, 2, 3, 4])], words[: chance.choice([2, 4])]
    base, spread = chance.choice([0.1, 0.5, 0.5, 0.9]), chance.choice([0, 1, 2, 5]) / size**0.5
    own = {group: chance.gauss(0, spread) for group in groups}
    rates = {(a, b): base + own[a] + chance.gauss(0, spread) for a in groups for b in strata}
    refusals, blank = chance.choice([["no"], ["no"], ["no", "later"]]), chance.choice([0, 0, 0.02])
    rows = []
    for _ in range(size):
        row = {g: chance.choice(groups), h: chance.choice("pq"), x: chance.choice(strata)}
        row["t"] = "yes" if chance.random() < rates[row[g], row[x]] else chance.choice(refusals)
        row |= {y: int(chance.random() < 0.3 + 0.4 * (row["t"] == "yes")), "z": chance.randrange(20, 30)}
        rows.append({name: None if chance.random() < blank else cell for name, cell in row.items()})
    return pd.DataFrame(rows), names


def model(chance):
    def number():
        return chance.choice([round(chance.gauss(0, 0.4), 3), f"{chance.randint(-3, 3)}/7"])

    def grow(nodes, depth):
        nodes.append(number())
        if depth and chance.random() < 0.8:
            at, name = len(nodes) - 1, chance.choice("ghxz")
            if name in "gx":
                test = {"in": chance.sample("abc", chance.randint(1, 2)), "other": chance.choice(sides)}
            else:
                test = {
                    chance.choice(["<", "<="]): chance.choice([0, 0.5, 1] if name == "h" else [0, 22, 25])
                }
                test |= {"as missing": [0, 0]} if chance.random() < 0.1 else {}
            nodes[at] = {"input": name, **test, "missing": chance.choice(sides), "left": len(nodes)}
            nodes[at]["right"] = len(grow(nodes, depth - 1))
            grow(nodes, depth - 1)
        return nodes

    sides = ["left", "right"]
    inputs = [{"name": name, "missing": chance.random() < 0.5} for name in "ghxz"]
    for category in inputs[::2]:
        category |= {"values": ["a", "b", "c"], "other": chance.random() < 0.5}
    terms = [
        {"input": "g", "table": {"a": number(), "b": number()}, "other": number()},
        {"input": "h", "coefficient": number()},
        {"input": "z", "coefficient": chance.choice([0.02, -0.05]), "missing": number()},
    ]
    output = chance.choice([{"link": "logistic", "classes": ["no", "yes"]}] * 3 + [{"link": "identity"}])
    trees = [grow([], 3) for _ in range(chance.choice([0, 1, 3, 6]))]
    parts = {"inputs": inputs, "trees": trees, "terms": chance.sample(terms, chance.randint(not trees, 3))}
    return {"format": "tndpq model", "version": 1, "divisor": chance.choice([1, 2]), **output, **parts}


def question(chance, folder):
    """Return a command, its table and its keywords."""
    kind, tolerance = chance.choice("vvvmmpppff"), chance.choice([0, 0.02, 0.05, 0.1, 0.2, 0.4])
    if kind == "p":
        (folder / "m.json").write_text(json.dumps(plain := model(chance)))
        asked = {"target": "t", "protected": chance.choice(["g", "g", "g,h"]), "model": folder / "m.json"}
        asked |= chance.choice([{}, {"where": "z >= 21 and z < 27"}, {"where": "x not in (a)"}])
        asked |= {"values": "h = 0, 1"} if "h" in asked["protected"] else {}
        cells = {"g": "abc", "h": (0, 1), "x": "abc", "z": range(20, 30)}
        rows = pd.DataFrame({name: chance.choices(own, k=300) for name, own in cells.items()})
        data = rows if "classes" in plain and chance.random() < 0.4 else None
        return tndpq.verify, data, asked | {"tolerance": tolerance}
    rows, (g, h, x, y) = table(chance)
    asked = {"target": "t", "protected": chance.choice([[g], [g, h]]), "exact": chance.random() < 0.2}
    if kind == "f":
        effect = chance.choice([0, 0.02, 0.05, 0.125])

        def opaque(frame):
            return 0.25 + effect * (frame[h] == "p") + frame["z"] % 2 / 2

        asked |= {"model": opaque, "inputs": [h, "z"], "given": chance.choice([[], [x]])}
        asked |= {"ratio": 0.8, "favourable": 1} if chance.random() < 0.3 else {"tolerance": tolerance}
        return tndpq.verify, rows.dropna(), asked
    asked |= chance.choice([{}, {}, {"given": [x]}, {"by": x}, {"where": "z > 22"}])
    asked |= {"looks": 2} if chance.random() < 0.1 and not asked["exact"] else {}
    by_ratio = {"ratio": chance.choice([0.5, 0.8, 0.95]), "favourable": "yes"}
    if kind == "v":
        return tndpq.verify, rows, asked | (by_ratio if chance.random() < 0.3 else {"tolerance": tolerance})
    asked |= {"target": "t: yes", "outcome": f'"{y}": 1', "tolerance": tolerance, **by_ratio}
    return (
        tndpq.metrics,
        rows,
        asked | {"require": chance.choice(["impact_ratio,separation", "sufficiency", None])},
    )


def written(command, data, asked, folder):
    """Return the files of an audit's bundle, whose page is not drawn."""
    with patch("tndpq.report.html.page.render", lambda document, cover: ""):
        command(data, **asked, bundle=folder / "b.zip")
    with zipfile.ZipFile(folder / "b.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def bundle(seed, folder):
    """Return the files of a random audit's bundle, or None if the audit refuses the question."""
    with suppress(tndpq.TndpqError):
        return written(*question(random.Random(seed), folder), folder)


def repinned(files, name, text):
    """Return the files with this one changed, and every hash and seal made to fit again."""

    def digest(content):
        return hashlib.sha256(content.encode()).hexdigest()

    def sealed(proof):
        def pin(keyword):
            return (re.search(rf'^(?:{keyword}) .*?sha256 "(\w+)"', proof, re.M) or [0, ""])[1]

        parts = [pin("origin"), pin("model|data")]
        if pin("groups"):
            within = re.search(r"^groups .* within (\S+)", proof, re.M)
            parts += [pin("groups"), str(Fraction(within[1])) if within else "none"]
        return re.sub(r'seal "\w+"', f'seal "{digest(" ".join(parts))}"', proof)

    old, files = digest(files[name]), files | {name: text}
    for other in [other for other in files if old in files[other] and other.endswith(".tndpq")]:
        files = repinned(files, other, sealed(files[other].replace(old, digest(text))))
    return files


SWAPS = [
    *[(r"\bfair", "unfair"), ("unfair", "fair"), (r"fair (.*) within", r"unfair \1 beyond")],
    *[(r"unfair (.*) beyond", r"fair \1 within"), (r" (within|beyond) \S+", ""), (r" given \S+", "")],
    *[(r" among \S+ \S+", ""), (r"(, \w+)( given| within| by)", r"\2"), (" exact", ""), (r" over \d+", "")],
    *[(" escape", " exact escape"), (r"^tndpq \d", "tndpq 1"), (r"^alpha .*", "alpha 0.001 over 50")],
    *[
        (r": (\w+)", r": not \1"),
        (r": \w+", ": missing"),
        (r": \w+", ": b"),
        (r"^(where|values|groups).*", ""),
    ],
    *[(r"by \w+$", f"by {rule}") for rule in ("test", "average", "margin", "exhaustion", "ratio", "sorry")],
    *[(r" \.", ""), (r" \d+'?:[\d,-]+ \. \.", " ."), (r"(\d)':", r"\1:"), (r"(\d):(\d)", r"\1':\2")],
    *[
        ('"left",', '"right",'),
        ('"<="', '"<"'),
        ("true", "false"),
        ("false", "true"),
        ("logistic", "identity"),
    ],
    *[(r"^.*,\d+\n", ""), (r"^\w+,", ","), (r"^[a-z],", "A,"), (r"^(.*\n)", r"\1\1"), (r"\w+", "other")],
]


def edited(files, chance):
    """Return the files with one number or word changed, where a check would read it."""
    name = chance.choice([name for name in files if name.startswith("certificate")] + ["certificate.tndpq"])
    text = files[name]
    while True:
        pattern, new = chance.choice(SWAPS) if chance.random() < 0.6 else (r"(?<![\w\"])\d+(\.\d+)?\b", None)
        places = [
            at for at in re.finditer(pattern, text, re.M) if text[text.rfind("\n", 0, at.start()) + 1] != "#"
        ]
        if places:
            at = chance.choice(places)
            if new is None:
                scaled = float(at[0]) * chance.choice([0.5, 0.8, 0.95, 1.05, 1.3, 2])
                new = f"{scaled:.4f}" if at[1] else str(round(scaled) + chance.choice([0, 1]))
            return repinned(files, name, text[: at.start()] + at.expand(new) + text[at.end() :])


@cache
def compiled(checker):
    return compile(checker, "recheck.py", "exec")


def both(files, folder):
    """Return the exit codes of `tndpq check` and of the second checker, and what the second printed."""
    with tempfile.TemporaryDirectory(dir=folder) as own:
        with zipfile.ZipFile(Path(own, "b.zip"), "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
                Path(own, name).parent.mkdir(exist_ok=True)
                Path(own, name).write_text(text, encoding="utf-8")
        try:
            first = 0 if tndpq.check(Path(own, "b.zip")) else 1
        except tndpq.TndpqError:
            first = 2
        printed = TextIOWrapper(BytesIO(), "utf-8", write_through=True)
        with redirect_stdout(printed):
            exec(compiled(files["recheck.py"]), checker := {"__file__": f"{own}/recheck.py"})
            return first, checker["main"](), printed.buffer.getvalue().decode()


def compare(seeds, edits, folder):
    """Yield each bundle and each edit of it: its seed, whether it was edited, and what `both` returns."""
    for seed in seeds:
        if files := bundle(seed, folder):
            yield seed, False, *both(files, folder)
            chance = random.Random(seed)
            yield from ((seed, True, *both(edited(files, chance), folder)) for _ in range(edits))


if __name__ == "__main__":
    tally = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for seed, changed, first, second, said in compare(range(*map(int, sys.argv[1:])), 8, Path(scratch)):
            tally["edited" if changed else "as written", "accepted" if first == 0 else "refused", second] += 1
            if bool(first) != bool(second):
                print(seed, changed, first, second, *re.findall("  (?:FAILS|LEFT OUT) .*", said)[:1])
    for (kind, checked, code), times in sorted(tally.items()):
        print(f"{kind}, {checked} by check, exit {code} from recheck.py: {times}")
    sys.exit(any(checked == "refused" and code == 0 for _, checked, code in tally))
