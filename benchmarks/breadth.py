"""Many groups, strata, slices, edges and twins, as a Markdown table of whole processes.

A time is the median of three runs for `metrics`, and otherwise one run. `metrics` prints its text: `--json`
takes longer, since it also works out every test and distance. The eight protected variables have 2 to 4
values each.

The opaque model is 100 boosted trees inside a vote, and each audit of it writes a certificate. `unfair`
needs only its witnesses, while the certificate of `fair` holds every answer.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas

from benchmarks.speed import INPUTS, TNDPQ, Row, Run, agree, in_turn, process, show, slower

FOLDER = INPUTS / "breadth"
PROTECTED = dict(zip("abcdefgh", (2, 2, 3, 3, 2, 4, 2, 3), strict=True))
PREDICT = """
import sys, pandas, skops.io
rows = pandas.read_parquet(sys.argv[1])
model = skops.io.load(sys.argv[2], trusted=skops.io.get_untrusted_types(file=sys.argv[2]))
print(sum(len(model.predict_proba(rows.assign(race=r, sex=s))) for r in range(5) for s in range(2)))
"""


def beside(work: str, ours: Run, peer: str, theirs: Run) -> Row:
    return *slower(work, ours, peer, theirs, 1)[:4], "", None


def groups() -> Iterator[Row]:
    rng, path = np.random.default_rng(0), FOLDER / "groups.csv"
    sizes = PROTECTED | {"stratum": 5_000, "day": 365, "outcome": 2}
    rows = pandas.DataFrame({name: rng.integers(size, size=30_000) for name, size in sizes.items()})
    rows.assign(flag=(rng.random(len(rows)) < 0.3 + 0.2 * rows.a).astype(int)).to_csv(path, index=False)

    def both(flags: list[str], *more: str) -> tuple[Run, str, Run]:
        flags = [str(path), "--target", "flag", *flags]
        ours, theirs = in_turn(3, [TNDPQ, "metrics", *flags, *more], [TNDPQ, "verify", *flags])
        agree([b"FAILS" in ours.output, b"UNFAIR" in theirs.output], [True, True], " ".join(flags))
        return ours, "`verify`", theirs

    yield slower(
        "`metrics`, 8 protected variables, 30,000 rows", *both(["--protected", ",".join(PROTECTED)]), 2
    )
    yield slower("`metrics --given`, 5,000 strata", *both(["--protected", "a", "--given", "stratum"]), 2)
    sliced = both(["--protected", "a", "--by", "day"], "--outcome", "outcome")
    yield beside("`metrics --outcome --by`, 365 slices of six criteria", *sliced)


def chain() -> Iterator[Row]:
    nodes = [f"n{at}" for at in range(100_001)]
    graph = "graph " + ", ".join(map(" -> ".join, pairwise(nodes)))
    claim = f"1. n0 ->* {nodes[-1]} via {{{', '.join(nodes)}}}"
    (proved := FOLDER / "chain.tndpq").write_text(f"{graph}\n{claim} by auto\n")
    parse = [sys.executable, Path(__file__).with_name("sides.py"), "parse", proved]
    yield beside(
        "`by auto`, a chain of 100,000 edges",
        process(TNDPQ, "check", proved),
        "parsing alone",
        process(*parse),
    )


def twins(size: int = 200_000) -> Iterator[Row]:
    import skops.io
    from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier

    rng, table, file = np.random.default_rng(0), FOLDER / "people.parquet", FOLDER / "model.skops"
    rows = pandas.DataFrame({"race": rng.integers(5, size=size), "sex": rng.integers(2, size=size)})
    rows = rows.assign(**{f"x{at}": rng.normal(size=size).round(2) for at in range(6)})
    rows.to_parquet(table)
    seen = rows[:10_000]
    y = (seen.x0 + seen.x1 * seen.x2 + seen.sex + rng.normal(size=len(seen)) > 0).astype(int)
    for verdict, inputs in (("unfair", seen), ("fair", seen.assign(race=0, sex=0))):
        # tndpq cannot read a vote, so it must ask these trees about every twin.
        trees = HistGradientBoostingClassifier(early_stopping=False, random_state=0)
        skops.io.dump(VotingClassifier([("trees", trees)], voting="soft").fit(inputs, y), file)
        model = ["--model", file, "--trust", ",".join(skops.io.get_untrusted_types(file=file))]
        proof, work = FOLDER / "twins.tndpq", f"An opaque `--model`, {size:,} rows × 10 twins: {verdict}"
        flags = ["--target", "y", "--protected", "race,sex", "--certificate", proof, "--json"]
        theirs = process(sys.executable, "-c", PREDICT, table, file)
        ours = process(TNDPQ, "verify", table, *model, *flags)
        result = json.loads(ours.output)
        found = [result["verdict"] == verdict, bool(result["model"]["opaque"]), result["model"]["queries"]]
        agree(found, [True, True, int(theirs.output)], work)
        yield slower(work, ours, "its own predictions", theirs, 3, 1024)
        yield slower(
            "`check --model` of its certificate",
            process(TNDPQ, "check", proof, *model),
            "`verify`",
            ours,
            1,
            1024,
        )


def main() -> None:
    cases = {case.__name__: case for case in (groups, chain, twins)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="CASE", help=f"any of: {', '.join(cases)}")
    names = parser.parse_args().only or cases
    FOLDER.mkdir(parents=True, exist_ok=True)
    show(row for name in names for row in cases[name]())


if __name__ == "__main__":
    main()
