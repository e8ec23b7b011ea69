"""Seeded inputs for the speed benchmark. Run as a script, it writes one: NAME.SUFFIX ROWS."""

import json
import random
import sys
from pathlib import Path

# A hash of the row's number stands in for a random draw, so every run makes the same table.
_TABLE = """
    SELECT race, sex, x1, x2, x3, x4, x5, score, (score >= 0.5)::INT AS flag,
           (hash(i + 9) % 1000 < 1000 * score)::INT AS outcome
    FROM (
        SELECT i, ['black', 'white', 'asian', 'hispanic', 'other'][1 + (hash(i + 1) % 5)::INT] AS race,
               ['female', 'male'][1 + (hash(i + 2) % 2)::INT] AS sex,
               (hash(i + 3) % 4)::INT AS x1, (hash(i + 4) % 3)::INT AS x2, (hash(i + 5) % 3)::INT AS x3,
               (hash(i + 6) % 2)::INT AS x4, (hash(i + 7) % 2)::INT AS x5,
               round((hash(i + 8) % 800000000) / 1e9 + 0.03 * x1 + 0.05 * (race = 'black')::INT
                     + 0.03 * (sex = 'male')::INT, 9) AS score
        FROM (SELECT 16 * range AS i FROM range({rows}))
    )
"""


def table(path: Path, rows: int) -> None:
    import duckdb

    counted = duckdb.sql(_TABLE.format(rows=rows))
    (counted.write_csv if path.suffix == ".csv" else counted.write_parquet)(str(path))


def controls(path: Path, rows: int) -> None:
    """Fifteen continuous controls that go with the group and the target, and a small bias."""
    import numpy as np
    import pandas as pd

    draw = np.random.default_rng(rows)
    z = draw.normal(size=(15, rows)) + draw.normal(size=rows) / 2
    g = draw.logistic(size=rows) < z[:5].sum(axis=0) / 3 - 1
    t = draw.logistic(size=rows) < z[3:].sum(axis=0) / 4 + z[0] * z[1] / 2 + 0.2 * g
    pd.DataFrame({f"z{n}": column for n, column in enumerate(z)} | {"g": g, "t": t}).to_parquet(path)


def proof(path: Path, steps: int) -> None:
    """A chain that adds and removes a variable in turn, each step citing the one before."""
    lines = [
        "graph Age -> MS, Age -> GAI -> Loan, Age -> Loan, Age -> Town",
        "ground Age: 27, GAI: 40K |~ Loan: yes @ 0.60",
        "0. Age: 27, GAI: 40K |~ Loan: yes @ 0.60 by ground",
    ]
    for step in range(1, steps):
        added, rule = (
            (f", {('MS', 'Town')[step % 4 // 2]}: v{step}", "weakening")
            if step % 2
            else ("", "strengthening")
        )
        lines.append(f"{step}. Age: 27, GAI: 40K{added} |~ Loan: yes @ 0.60 by {rule} {step - 1}")
    path.write_text("\n".join(lines) + "\n")


def typed(path: Path, size: int) -> None:
    """For the REPL: after each `ground` line, a step that cites it, negates it or weakens it."""
    asked = (" |~ Loan: yes @ ? by ground", " |~ Loan: no @ ?", ", MS: married |~ Loan: yes @ ?")
    lines = ["graph Age -> MS, Age -> Loan", "values Loan = yes, no"]
    for age in range(size):
        lines += [f"ground Age: {age} |~ Loan: yes @ {age % 99 + 1}%", f"Age: {age}{asked[age % 3]}"]
    path.write_text("\n".join(lines) + "\n")


def graph(path: Path, size: int) -> None:
    """Each node has two earlier parents. Half the queries give the target's parents, half any five nodes."""
    draw = random.Random(size)
    parents = {node: draw.sample(range(node), min(node, 2)) for node in range(size)}
    queries = []
    while len(queries) < (200 if size <= 1_000 else 10):
        source, target, *others = draw.sample(range(size), 7)
        source, target = sorted((source, target))
        if source not in parents[target]:
            queries.append([source, target, others if len(queries) % 2 else parents[target]])
    edges = [[parent, node] for node in parents for parent in parents[node]]
    path.write_text(json.dumps({"size": size, "edges": edges, "queries": queries}))


if __name__ == "__main__":
    out = Path(sys.argv[1])
    draft = out.with_name(f"draft-{out.name}")
    rows = controls if out.stem.endswith("controls") else table
    {".json": graph, ".tndpq": proof, ".txt": typed}.get(out.suffix, rows)(draft, int(sys.argv[2]))
    draft.replace(out)
