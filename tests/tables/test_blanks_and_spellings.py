"""The rows without a target and the merged spellings, against a plain recount, from every source."""

import json
import random
import re
from collections import Counter

import networkx as nx
import pandas as pd
import pytest

import tndpq
from tndpq.auditing.options import TableOptions
from tndpq.cli import run
from tndpq.kernel.values import Value
from tndpq.observational.study.extended import Extension
from tndpq.table_spec import Membership
from tndpq.tables import open_table
from tndpq.tables.counts.writing import write_counts

CELLS = {
    "g": ["AA", "aa", " aa", "b", "", "m", "f"],
    "x": ["1.1", "1.10", "110%", "2", ""],
    "t": ["yes", "YES", "no", "", "gone"],
    "p": ["0.25", "1", ""],
    "n": ["0", "1", "3"],
}
NAMES = ["g", "x", "k"]


def meaning(row, name):
    """A cell's value, and what tells it from others of that value."""
    if name in ("k", "flag"):
        value, spelling = meaning(row, "g")
        return ("" if not value else str(value == "aa").lower()), spelling if value in ("", "aa") else ""
    text = row[name].strip()
    value = "" if text in ("m", "f", "gone") else "1.1" if text in ("1.10", "110%") else text.lower()
    return value, text


def plain(counts):
    return {tuple(value.spelling.lower() for value in key): n for key, n in counts.items()}


def recount(rows, key):
    counts = Counter()
    for row in rows:
        counts[key(row)] += int(row["n"])
    return +counts


def agrees(table, used, blank, names):
    expected = recount(blank, lambda row: tuple(meaning(row, name)[0] for name in names))
    assert plain(table.unanswered(names)) == expected
    for name in names:
        ways = recount(used, lambda row, name=name: meaning(row, name))
        written = table.as_written(name)
        assert bool(written) == (len(ways) > len({value for value, _ in ways})), name
        found = table.count([name, written or name]).items()
        assert sorted((key[0].spelling.lower(), n) for key, n in found) == sorted(
            (value, n) for (value, _), n in ways.items()
        )


@pytest.mark.parametrize("seed", range(12))
def test_every_source_and_its_counts_agree_with_a_recount(tmp_path, seed):
    chance = random.Random(seed)
    cells = {name: chance.sample(texts, chance.randint(2, len(texts))) for name, texts in CELLS.items()}
    rows = [{name: chance.choice(texts) for name, texts in cells.items()} for _ in range(40)]
    rows.append({"g": "aa", "x": "2", "t": "no", "p": "1", "n": "1"})
    data, kind = pd.DataFrame(rows), ["frame", "csv", "parquet"][seed % 3]
    if kind != "frame":
        getattr(data, f"to_{kind}")(data := tmp_path / "rows", index=False)
    chances, filtered = chance.random() < 0.3, chance.random() < 0.5
    options = TableOptions(
        let="k = g = aa",
        where="x != missing" if filtered else None,
        weight="n",
        missing="m,f,gone",
        probability="q: yes = p" if chances else None,
    )
    table = open_table(data, options.spec("q" if chances else "t"))
    kept = [row for row in rows if row["x"] or not filtered]
    used = [row for row in kept if meaning(row, "p" if chances else "t")[0]]
    blank = [row for row in kept if row not in used]
    agrees(table, used, blank, NAMES if chances else [*NAMES, "t"])

    content, spec = write_counts(table, NAMES)
    (tmp_path / "counts.csv").write_bytes(content)
    agrees(open_table(tmp_path / "counts.csv", spec), used, blank, NAMES if chances else [*NAMES, "t"])

    extension = Extension(table, [*NAMES, table.spec.target])
    extension.let("flag", Membership("g", (Value("aa"),)))
    extended = extension.table(table.spec.target)
    agrees(extended, used, blank, ["flag", "x"])
    content, spec = write_counts(extended, ["flag", "x"])
    (tmp_path / "more.csv").write_bytes(content)
    agrees(open_table(tmp_path / "more.csv", spec), used, blank, ["flag", "x"])


def counted(*rows):
    return pd.DataFrame(rows, columns=["g", "t", "n"])


UNEVEN = [("m", "yes", 900), ("m", "no", 100), ("f", "yes", 100), ("f", "no", 900)]
EVEN = [(group, answer, 500) for group in "ab" for answer in ("yes", "no")]


@pytest.mark.parametrize(
    ("audit", "exact"), [(tndpq.verify, True), (tndpq.verify, False), (tndpq.metrics, False)]
)
@pytest.mark.parametrize(
    ("rows", "missing"),
    [(UNEVEN + EVEN, "m,f"), (UNEVEN, "no"), (UNEVEN, "yes"), (UNEVEN + EVEN, "f"), (UNEVEN, "f")],
)
def test_missing_hides_no_group_and_no_value(audit, rows, missing, exact):
    result = audit(
        counted(*rows), target="t", protected="g", weight="n", missing=missing, tolerance=0.1, exact=exact
    )
    verdicts = re.findall(r'"verdict": "(\w+)"', json.dumps(result.to_dict()))
    assert verdicts and set(verdicts) <= {"unfair", "fails", "undecided"}


@pytest.mark.parametrize(
    ("rows", "missing", "words"),
    [
        ([*EVEN, ("b", None, 400)], None, "without a target"),
        ([*EVEN, ("C", "yes", 500), ("c", "no", 500)], None, "`C`/`c`"),
        (EVEN + UNEVEN, "m,f", "spellings"),
    ],
)
def test_a_frames_certificate_cannot_be_made_to_say_more(tmp_path, capsys, rows, missing, words):
    data, proof = counted(*rows, ("a", "yes", 1)), tmp_path / "proof.tndpq"
    data["h"] = data["t"].fillna("no")
    tndpq.verify(data, target="t", protected="g,h", weight="n", missing=missing, certificate=proof)
    assert run(["check", str(proof)]) == 0
    proof.write_text(proof.read_text() + "more. fair g within 0.2 by exhaustion\n")
    assert run(["check", str(proof)]) == 1
    assert words in "".join(capsys.readouterr())


def test_an_event_leaves_a_row_without_a_target_as_it_is(tmp_path, capsys):
    data, proof = counted(*EVEN, ("b", None, 400)), tmp_path / "proof.tndpq"
    data = pd.concat([data.assign(y=1), data.assign(y=0)])
    data.to_csv(tmp_path / "rows.csv", index=False)
    for source in (data, tmp_path / "rows.csv"):
        result = tndpq.metrics(source, target="t: yes * y: 1", protected="g", weight="n", certificate=proof)
        assert run(["check", str(proof)]) == 0, capsys.readouterr()
        assert result.rows == 4000


@pytest.mark.parametrize(
    "flags",
    [
        {"target": "s", "let": ["b = s > 1"]},
        {"target": "s", "let": ["b = s > 1 and y = 1"]},
        {"target": "s", "let": ["high = s > 1", "b = high = true or y = 1"]},
        {"target": "d", "let": ["d = s > 0", "b = d = true and y = 1"]},
        {"target": "s", "let": ["b = s > 1"], "graph": nx.DiGraph([("g", "y"), ("s", "b")])},
    ],
)
def test_a_frames_counts_keep_what_is_made_from_a_target_with_blanks(tmp_path, flags):
    rows = [(g, s, y, 1000) for g in "ab" for s in range(4) for y in (0, 1)]
    rows += [("a", None, 1, 3), ("b", None, 0, 2)]
    frame = pd.DataFrame(rows, columns=["g", "s", "y", "n"], dtype=object)
    frame.to_csv(table := tmp_path / "t.csv", index=False)
    for source in (table, frame):
        asked = {"protected": "g", "given": "b", "weight": "n", "exact": True, "tolerance": 0.3}
        assert tndpq.verify(source, certificate=tmp_path / "c.tndpq", **asked, **flags).verdict == "fair"
        assert tndpq.check(tmp_path / "c.tndpq").ok
