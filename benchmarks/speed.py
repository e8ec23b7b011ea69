"""tndpq beside its peers, as a Markdown table. Each pair must give the same answer before it is compared.

- `check`, and `verify` or `metrics` of a file, are whole processes, run in turn after one warm-up. The
  figures are the median time of 3 to 21 runs, and the peak memory. The 100M rows are one run. The bare
  count uses the same DuckDB as tndpq.
- Weakening is the kernel's decision of its two conditions, on a random graph with two parents a node. The
  figure is the mean over 200 queries, or 10 on the larger graph.
- `--adjust` is CPU seconds of one run, over all threads. tndpq reads a Parquet file, builds its 210
  features, fits and tests. scikit-learn is timed for its two default fits alone. The gaps must agree to
  0.001.
- A frame is timed for one call, after a first that pays for the imports: the median of five, or one run if
  it takes over two seconds. The peers give rates without intervals or verdicts.
- PostgreSQL is started on loopback, and holds 10M rows with a primary key. `verify` of five columns is
  timed beside a Python process that runs the bare `GROUP BY`.

The tables come from `inputs.py`: 5 races by 2 sexes, and five columns of 2 to 4 values. The peers have an
environment of their own, from `peers.txt`.
"""

import argparse
import json
import math
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import editing

HERE = Path(__file__).parent
INPUTS = HERE.parent / "build" / "bench"
TNDPQ = str(Path(sys.executable).with_name("tndpq"))
AUDIT = ["--target", "flag", "--protected", "race,sex", "--given", "x1,x2", "--json"]
Row = tuple[str, str, str, str, str, bool | None]


@dataclass(frozen=True)
class Run:
    output: Any
    seconds: float
    mebibytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s" if self.seconds >= 1 else f"{self.seconds * 1000:.3g} ms"


def process(*command: object) -> Run:
    with tempfile.TemporaryFile() as out:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdout=out)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if child.returncode not in ((0, 1, 3) if {"verify", "compare"} & {*command} else (0,)):
            sys.exit(f"{command} exited {child.returncode}")
        out.seek(0)
        return Run(out.read(), seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def in_turn(repeats: int, *commands: list[object]) -> list[Run]:
    """Whole processes, alternating after one round to warm the caches: median time, and peak memory."""
    rounds = [[process(*command) for command in commands] for _ in range(repeats + 1)][1:]
    return [
        Run(
            runs[0].output, statistics.median(run.seconds for run in runs), max(run.mebibytes for run in runs)
        )
        for runs in zip(*rounds, strict=True)
    ]


def side(python: str, name: str, path: Path) -> Run:
    run = process(python, HERE / "sides.py", name, path)
    return Run(*json.loads(run.output.splitlines()[-1]), run.mebibytes)


def made(name: str, size: int) -> Path:
    path = INPUTS / f"{size}-{name}"
    if not path.exists():
        INPUTS.mkdir(parents=True, exist_ok=True)
        process(sys.executable, HERE / "inputs.py", path, size)
    return path


def same(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, dict):
        return ours.keys() == theirs.keys() and all(same(ours[key], theirs[key]) for key in ours)
    if isinstance(ours, list):
        return len(ours) == len(theirs) and all(map(same, ours, theirs))
    return ours == theirs if isinstance(ours, str) else math.isclose(ours, theirs, abs_tol=1e-9)


def agree(ours: Any, theirs: Any, work: str) -> None:
    if not (ours and same(ours, theirs)):
        sys.exit(f"{work}: the two sides give different answers")


def slower(work: str, ours: Run, peer: str, theirs: Run, most: float, memory: int | None = None) -> Row:
    ratio, peak = ours.seconds / theirs.seconds, f", {ours.mebibytes:.0f} MiB" if memory else ""
    target = f"at most {most}×" + (f", {memory} MiB" if memory else "")
    return (
        work,
        f"{ours}{peak}",
        f"{peer}: {theirs}",
        f"{ratio:.2f}× the time",
        target,
        ratio <= most and ours.mebibytes < (memory or math.inf),
    )


def faster(work: str, ours: Run, peer: str, theirs: Run, least: float | None) -> Row:
    ratio = theirs.seconds / ours.seconds
    return (
        work,
        str(ours),
        f"{peer}: {theirs}",
        f"{ratio:,.1f}× as fast",
        f"at least {least}×" if least else "",
        least and ratio >= least,
    )


def show(rows: Iterator[Row]) -> None:
    print("| Work | tndpq | Beside | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    for *cells, met in rows:
        print("| " + " | ".join([*cells, {True: "yes", False: "**no**", None: ""}[met]]) + " |", flush=True)


def check(_: str) -> Iterator[Row]:
    small = [TNDPQ, "check", HERE.parent / "proofs" / "loan.tndpq"]
    ours, lark = in_turn(21, small, [sys.executable, "-c", "import lark"])
    yield slower("`check`, a small proof", ours, "`import lark`", lark, 2.5)
    long, short = made("steps.tndpq", 100_000), made("steps.tndpq", 10_000)
    parse = [sys.executable, HERE / "sides.py", "parse", long]
    ours, parsed, tenth = in_turn(3, [TNDPQ, "check", long], parse, [TNDPQ, "check", short])
    agree(
        [int(b"100,000 steps accepted" in ours.output), *json.loads(parsed.output)[0]],
        [1, 100_002, 0],
        "check",
    )
    yield slower("`check`, 100,000 steps", ours, "parsing alone", parsed, 2, 500)
    yield slower("The same", ours, "10,000 steps", tenth, 12)


def editor(_: str) -> Iterator[Row]:
    from tndpq.api.proofs import check_text

    path, work = made("steps.tndpq", 5_000), "Diagnostics after a one-line edit, 5,000 steps"
    (whole,), versions = in_turn(3, [TNDPQ, "check", path]), editing.edits(path.read_text())
    seconds, errors = zip(*editing.after_edits([TNDPQ], path, versions), strict=True)
    fresh = ([(error.place.line, error.code) for error in check_text(text).errors] for text in versions)
    agree([int(list(errors) == list(fresh))], [1], work)
    yield faster(f"{work}: the median", Run(None, statistics.median(seconds), 0), "`check`", whole, None)
    yield faster("The same: the slowest of 9", Run(None, max(seconds), 0), "`check`", whole, None)
    piped = (["sh", "-c", '"$0" repl < "$1"', TNDPQ, made("typed.txt", size)] for size in (3_000, 300))
    ours, tenth = in_turn(3, *piped)
    agree([ours.output.count(b"\nstep ") + 1], [3_000], "the REPL")
    yield slower("The REPL, 3,000 `ground` lines between steps", ours, "300", tenth, 12)


def weakening(peers: str) -> Iterator[Row]:
    for size in (1_000, 100_000):
        path, work = made("graph.json", size), f"One Weakening decision, {size:,} nodes"
        ours = side(sys.executable, "weakening_tndpq", path)
        for peer in ("networkx", "pgmpy", "ciflypy"):
            theirs = side(peers, f"weakening_{peer}", path)
            agree(ours.output, theirs.output, work)
            yield faster(
                work if peer == "networkx" else "The same",
                ours,
                peer,
                theirs,
                15 if peer == "networkx" else None,
            )


def _named_cells(result: dict[str, Any], counts: list[list[Any]]) -> tuple[list[int], list[int]]:
    """The rows, and k and n of each cell that `verify` names, by its count and by DuckDB's."""
    rows = [
        dict(zip(("race", "sex", "x1", "x2", "flag"), map(str, row), strict=False)) | {"n": row[-1]}
        for row in counts
    ]
    ours, theirs = [result["rows"]], [sum(row["n"] for row in rows)]
    for cell in (cell for finding in result["findings"] for cell in finding["cells"]):
        for end in (cell["higher"], cell["lower"]):
            matching = [row for row in rows if (cell["stratum"] | end["group"]).items() <= row.items()]
            ours += [end["k"], end["n"]]
            theirs += [
                sum(row["n"] for row in matching if row["flag"] == cell["value"]),
                sum(row["n"] for row in matching),
            ]
    return ours, theirs


def verify(_: str) -> Iterator[Row]:
    for name, suffix, most in (("CSV", "csv", 1.5), ("Parquet", "parquet", 2.5)):
        path, work = made(f"rows.{suffix}", 10**7), f"`verify`, 10M rows of {name}"
        bare = [sys.executable, HERE / "sides.py", "count_duckdb", path]
        ours, theirs = in_turn(5, [TNDPQ, "verify", path, *AUDIT], bare)
        agree(*_named_cells(json.loads(ours.output), json.loads(theirs.output)[0]), work)
        yield slower(work, ours, "a DuckDB count", theirs, most, 400)


def postgres(_: str) -> Iterator[Row]:
    import psycopg

    from tests.postgres import server

    path, work = made("rows.csv", 10**7), "`verify`, 10M rows in PostgreSQL"
    whole = ", ".join(f"x{n} int" for n in range(1, 6))
    columns = f"race text, sex text, {whole}, score float8, flag int, outcome int"
    with server() as url:
        with psycopg.connect(url, autocommit=True) as connection, path.open("rb") as file:
            connection.execute(f"CREATE UNLOGGED TABLE people ({columns})")
            with connection.cursor().copy("COPY people FROM STDIN (FORMAT csv, HEADER)") as copy:
                while chunk := file.read(2**20):
                    copy.write(chunk)
            connection.execute("ALTER TABLE people ADD id serial PRIMARY KEY")
            connection.execute("VACUUM ANALYZE people")
        bare = [sys.executable, HERE / "sides.py", "count_postgres", url]
        ours, theirs = in_turn(5, [TNDPQ, "verify", url, *AUDIT], bare)
    agree(*_named_cells(json.loads(ours.output), json.loads(theirs.output)[0]), work)
    yield slower(work, ours, "a bare `GROUP BY`", theirs, 1.5, 300)


def probability(_: str) -> Iterator[Row]:
    path, work = made("rows.parquet", 10**7), "`verify --probability`, 10M rows of distinct values"
    flags = ["--target", "t", "--probability", "t: 1 = score", "--protected", "race,sex", "--given", "x1"]
    bare = [sys.executable, HERE / "sides.py", "mean_duckdb", path]
    ours, theirs = in_turn(3, [TNDPQ, "verify", path, *flags, "--json"], bare)
    means = {tuple(map(str, row[:3])): row[3:] for row in json.loads(theirs.output)[0]}
    for cell in json.loads(ours.output)["findings"][-1]["cells"]:
        for end in (cell["higher"], cell["lower"]):
            key = end["group"]["race"], end["group"]["sex"], cell["stratum"]["x1"]
            agree([end["rate"], end["n"]], means[key], work)
    yield slower(work, ours, "a DuckDB grouped mean", theirs, 3, 500)


def given(_: str) -> Iterator[Row]:
    path, work = made("rows.parquet", 10**6), "`verify --given` a continuous column, 1M rows"
    bare = [sys.executable, HERE / "sides.py", "strata_duckdb", path]
    ours, theirs = in_turn(3, [TNDPQ, "verify", path, *AUDIT[:4], "--given", "score", "--json"], bare)
    agree(json.loads(ours.output)["rows"], json.loads(theirs.output)[0], work)
    yield slower(work, ours, "a DuckDB count, fetched to NumPy", theirs, 4, 1024)


def score(peers: str) -> Iterator[Row]:
    path, work = made("rows.parquet", 10**6), "`metrics --score`, 1M distinct scores"
    flags = ["--score", "score", "--outcome", "outcome", "--protected", "race,sex", "--json"]
    curves = [peers, HERE / "sides.py", "curves_sklearn", path]
    ours, theirs = in_turn(3, [TNDPQ, "metrics", path, *flags], curves)
    agree(
        sorted(group["n"] for group in json.loads(ours.output)["groups"]), json.loads(theirs.output)[0], work
    )
    yield slower(work, ours, "pandas and scikit-learn's `roc_curve`", theirs, 1)


def memory(_: str) -> Iterator[Row]:
    path, work = made("rows.parquet", 10**8), "`verify`, 100M rows of Parquet, a continuous score under `let`"
    ours = process(TNDPQ, "verify", path, "--let", "high = score >= 0.5", "--target", "high", *AUDIT[2:])
    result = json.loads(ours.output)
    for cell in (cell for finding in result["findings"] for cell in finding["cells"]):
        cell["value"] = {"true": "1", "false": "0"}[cell["value"]]
    agree(*_named_cells(result, side(sys.executable, "count_duckdb", path).output), work)
    yield work, f"{ours}, {ours.mebibytes:.0f} MiB", "", "", "1,024 MiB", ours.mebibytes < 1024


def metrics(peers: str) -> Iterator[Row]:
    path, work = made("rows.parquet", 10**6), "`metrics` with intervals, 1M rows in pandas, race × sex"
    ours = side(sys.executable, "metrics_tndpq", path)
    for peer, least in (("fairlearn", 100), ("Aequitas", 1)):
        theirs = side(peers, f"metrics_{peer.lower()}", path)
        agree(ours.output, theirs.output, work)
        yield faster(work if least > 1 else "The same", ours, peer, theirs, least)


def subsets(peers: str) -> Iterator[Row]:
    path = made("rows.parquet", 10**6)
    theirs = side(peers, "subsets_brio", path)
    for command in ("metrics", "verify"):
        ours, work = (
            side(sys.executable, f"subsets_{command}", path),
            f"`{command}`, every subset of 5 columns, 1M rows",
        )
        # `verify` names only the most unequal cells.
        agree(
            ours.output,
            theirs.output if command == "metrics" else {key: theirs.output[key] for key in ours.output},
            work,
        )
        yield faster(work, ours, "BRIO", theirs, 20)


def adjust(peers: str) -> Iterator[Row]:
    path, work = made("controls.parquet", 10**6), "`verify --adjust`, 15 continuous controls, 1M rows"
    ours, theirs = side(sys.executable, "adjust_tndpq", path), side(peers, "adjust_sklearn", path)
    if abs(ours.output - theirs.output) > 0.001:
        sys.exit(f"{work}: the two sides give different gaps")
    yield slower(work, ours, "scikit-learn's two fits", theirs, 3, 2048)


def main() -> None:
    of_tables = (verify, postgres, probability, given, score, memory, metrics, subsets, adjust)
    cases = {case.__name__: case for case in (check, editor, weakening, *of_tables)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="the Python that has benchmarks/peers.txt installed")
    parser.add_argument("only", nargs="*", metavar="CASE", help=f"any of: {', '.join(cases)}")
    arguments = parser.parse_args()
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    show(row for name in arguments.only or cases for row in cases[name](arguments.peers))


if __name__ == "__main__":
    main()
