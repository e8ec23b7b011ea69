"""Feeds random and mutated text to every reader: `python -m tests.fuzz SECONDS [SEED]`.

Anything but a result or a `TndpqError` is a fault, and is raised with the input that caused it.
"""

import json
import random
import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tndpq.api.check_json import checked_json
from tndpq.api.proofs import check_lines, check_text
from tndpq.checker.graph_sources import load_graph
from tndpq.errors import TndpqError
from tndpq.table_spec import TableSpec
from tndpq.tables import open_table

ROOT = Path(__file__).parent.parent
PROOFS = [
    (path.read_text(encoding="utf-8"), path.parent)
    for folder in ("proofs", "tests/conformance")
    for path in sorted((ROOT / folder).rglob("*.tndpq"))
    if "data/compas.csv" not in path.read_text(encoding="utf-8")
]
GRAPHS = [
    'strict digraph g { node [latent=true]; u -> {a "b c"}; subgraph s { a -> d [dir=both] } /* c */ }',
    'dag { bb="0,0,1,1" a [latent,pos="0,1"] a -> b <- c b <-> d }',
    'graph [ directed 1 node [ id 0 label "a" ] node [ id 1 label "b" ] edge [ source 0 target 1 ] ]',
    '<graphml><graph edgedefault="directed"><node id="a"/><node id="b"/>'
    '<edge source="a" target="b"/></graph></graphml>',
]
TABLES = ['a,b\n1,"x, y"\n2.0,\n', "sep=;\r\ntitle;\r\na;b\r\n1,5;x\r\n", '{"a": 1, "b": "x"}\n{"a": null}\n']
PIECE = re.compile(r'"[^"\n]*"|[\w.]+|\|[~-]|->\*?|<->|\s+|.', re.DOTALL)
ODD = [
    *(
        "0",
        "1",
        "-1",
        "1/0",
        "1e400",
        "1e-400",
        "9" * 400,
        "?",
        "~",
        "%",
        "missing",
        "not ",
        '""',
        '"\\ud800"',
        "\0",
        "\x1b",
    ),
    *(
        " among ",
        " on ",
        " within ",
        " over ",
        "auto",
        "sorry",
        "average",
        " * ",
        " => ",
        "(",
        ")",
        "\n",
        "\n ",
        "é",
        "“",
    ),
]
WORDS = sorted({piece for text, _ in PROOFS for piece in PIECE.findall(re.sub("#.*", "", text))})


def mutated(text, draw):
    if draw.random() < 0.03:
        return "".join(draw.choices([*WORDS, *ODD, *map(chr, range(300))], k=draw.randrange(40)))
    pieces = PIECE.findall(re.sub("#.*", "", text))
    for _ in range(draw.choice([1, 1, 1, 2, 3, 6])):
        at, other, how = draw.randrange(len(pieces)), draw.randrange(len(pieces)), draw.random()
        if how < 0.55:  # A word for a word usually still parses, and so reaches the kernel.
            words = [
                index for index, piece in enumerate(pieces) if piece[:1].isalnum() and piece[-1] != "."
            ] or [at]
            pieces[draw.choice(words)] = (
                pieces[draw.choice(words)] if how < 0.4 else draw.choice(ODD[:13] + WORDS)
            )
        elif how < 0.7:
            lines = draw.choice(PROOFS)[0].splitlines()
            pieces.append(f"\n{draw.choice(lines)}\n")
        elif how < 0.8:
            pieces[at] = ""
        elif how < 0.9:
            pieces[at] += draw.choice(ODD)
        else:
            pieces[at], pieces[other] = pieces[other], pieces[at]
    return "".join(pieces)


def feed(draw, scratch):
    """Try one input, and say what came of it."""
    kind = draw.choices(["proof", "graph", "table"], [6, 3, 1])[0]
    seed, folder = (
        draw.choice(PROOFS) if kind == "proof" else (draw.choice(GRAPHS if kind == "graph" else TABLES), None)
    )
    text = mutated(seed, draw)
    try:
        if folder:
            result = check_text(text, "f", folder)
            assert all(check_lines([(result, "f")], [], verbose) for verbose in (False, True)) and json.dumps(
                checked_json(result), allow_nan=False
            )
            return f"proof, exit {result.exit_code}"
        scratch.write_text(text, encoding="utf-8")
        if kind == "graph":
            load_graph(scratch)
        else:
            open_table(scratch, TableSpec()).count(["a", "b"])
    except TndpqError:
        return f"{kind}, refused"
    except Exception as fault:
        fault.add_note(f"on this {kind}:\n{text}")
        raise
    return f"{kind}, read"


def fuzz(seed, going):
    draw, outcomes = random.Random(seed), Counter()
    with tempfile.TemporaryDirectory() as folder:
        while going(outcomes.total()):
            outcomes[feed(draw, Path(folder) / "input")] += 1
    return outcomes


if __name__ == "__main__":
    end = time.monotonic() + float(sys.argv[1])
    found = fuzz(int((sys.argv[2:] or [0])[0]), lambda _: time.monotonic() < end)
    print(f"{found.total():,} inputs, no fault:", dict(sorted(found.items())))
