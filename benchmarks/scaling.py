"""Work beside slightly easier work of our own, as a Markdown table of whole processes.

A ratio far above 1 is a cliff: a shape of input that falls off the fast path.

Each time is the median of three runs.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas

from benchmarks.speed import INPUTS, TNDPQ, Row, Run, agree, in_turn, show, slower

FOLDER = INPUTS / "scaling"
ROWS = 10**6


def people() -> Path:
    """Return a table in which the group bears on the decision directly, and through a continuous pay."""
    if not (path := FOLDER / "people.parquet").exists():
        random = np.random.default_rng(0)
        sex = random.integers(2, size=ROWS)
        pay = random.normal(50, 10, ROWS) + 2 * sex
        probability = (0.6 * random.random(ROWS) + 0.1 * sex + pay / 500).round(9)
        columns = {"sex": sex, "pay": pay, "probability": probability, "age": random.uniform(20, 70, ROWS)}
        columns |= {"hired": (random.random(ROWS) < probability).astype(int)}
        columns |= {"weight": random.uniform(0.5, 2, ROWS).round(3), "rounded_pay": pay.round(4)}
        pandas.DataFrame(columns).to_parquet(path)
    return path


def timed(*commands: list[object]) -> list[Run]:
    """Return the runs of these commands of ours, which must all count the same rows."""
    runs = in_turn(3, *([TNDPQ, *command, "--json"] for command in commands))
    rows = [json.loads(run.output)["basis"]["rows"]["read"] for run in runs]
    agree(rows, rows[:1] * len(rows), str(commands[0]))
    return runs


def continuous() -> Iterator[Row]:
    verify = ["verify", people(), "--protected", "sex"]
    decisions, given = [*verify, "--target", "hired"], ["--given", "pay"]
    probabilities = [*verify, "--target", "t", "--probability", "t: 1 = probability"]
    (graph := FOLDER / "people.dot").write_text("digraph { sex -> pay -> hired; sex -> hired }")
    one, distinct, both, two, causes = timed(
        [*decisions, *given],
        probabilities,
        [*probabilities, *given],
        [*decisions, "--given", "pay,age"],
        ["causes", *decisions[1:], "--graph", graph],
    )
    work = "1M rows, a continuous `--given` and distinct probabilities"
    yield slower(work, both, "the `--given` alone", one, 2)
    yield slower("The same", both, "the probabilities alone", distinct, 2)
    yield slower("1M rows, two continuous `--given` columns", two, "one", one, 2)
    yield slower("`causes`, 1M rows with a continuous mediator", causes, "`verify --given` it", one, 3)
    tied = ["--given", "rounded_pay"]
    both, one = timed([*probabilities, *tied], [*decisions, *tied])
    yield slower(
        "Distinct probabilities, given a column with 180,000 ties", both, "the `--given` alone", one, 2
    )
    exact = [TNDPQ, *decisions, *given, "--exact", "--json"]
    fractional, whole = in_turn(3, [*exact, "--weight", "weight"], exact)
    agree(*(json.loads(run.output)["verdict"] for run in (fractional, whole)), "fractional weights")
    yield slower("1M rows, a continuous `--given` and fractional weights", fractional, "no weights", whole, 2)


def groups() -> Iterator[Row]:
    random, size = np.random.default_rng(0), 40_000
    old = random.integers(2, size=size)
    columns = {"few": np.arange(size) % 40, "many": np.arange(size) % 400, "old": old}
    columns |= {"new": old ^ (random.random(size) < 0.1)}
    pandas.DataFrame(columns).to_csv(path := FOLDER / "groups.csv", index=False)
    for name, command in (
        ("verify --tolerance", ["verify", path, "--target", "old", "--tolerance", "0.6"]),
        ("compare", ["compare", path, "--target", "old,new", "--tolerance", "0.3"]),
    ):
        many, few = timed(*([*command, "--protected", column] for column in ("many", "few")))
        yield slower(f"`{name}`, 400 groups in 40,000 rows", many, "40 groups", few, 4)


def main() -> None:
    cases = {case.__name__: case for case in (continuous, groups)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", metavar="CASE", help=f"any of: {', '.join(cases)}")
    names = parser.parse_args().only or cases
    FOLDER.mkdir(parents=True, exist_ok=True)
    show(row for name in names for row in cases[name]())


if __name__ == "__main__":
    main()
