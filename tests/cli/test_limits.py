"""Each limit. What could run away does so in a process with a cap on memory and on processor time."""

import json
import resource
import subprocess
import sys

import pytest

from tests.effort import effort
from tndpq import limits

STEP = "assume h. |~ t: y @ 1\n"


def capped(folder, *arguments, seconds=30):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

    command = [sys.executable, "-m", "tndpq", *arguments]
    done = subprocess.run(command, cwd=folder, preexec_fn=cap, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr
    return done


def squares():
    """Each round squares the probability, and so doubles its digits."""
    lines = ["assume p0. |~ v0: y @ 1/3"]
    for n in range(1, 9):
        before = [f"v{index}: y" for index in range(n)]
        lines.append(f"assume q{n}. {', '.join(before)} |~ v{n}: y @ 1/{'7' * 2000}")
        lines.append(f"p{n}. |~ {' * '.join(before)} * v{n}: y @ ? by product p{n - 1}, q{n}")
    return "\n".join(lines)


def ladder(size):
    return "".join(
        f"graph a{n} -> a{n + 1}, a{n} -> b{n + 1}, b{n} -> a{n + 1}, b{n} -> b{n + 1}\n" for n in range(size)
    )


PAST_A_LIMIT = {
    "file size": lambda: "#" * (limits.TEXT_BYTES + 1),
    "nested not": lambda: 'data "t.csv"\nwhere ' + "not " * 100_000 + "t = y\n" + STEP,
    "nested brackets": lambda: (
        'data "t.csv"\nwhere ' + "(t = y and " * 5_000 + "t = y" + ")" * 5_000 + "\n" + STEP
    ),
    "nested lets": lambda: (
        'data "t.csv"\nlet l0 = t = y\n'
        + "".join(f"let l{n + 1} = l{n} = true\n" for n in range(2_000))
        + "1. |~ l2000: true @ ? by ground"
    ),
    "written digits": lambda: f"assume h. |~ t: y @ 0.{'3' * 1_000_000}",
    "exponent": lambda: "assume h. |~ t: y @ 1e-999999999",
    "rounding": lambda: "ground |~ t: y @ 1\n1. |~ t: y @ ~1e-999999999 by ground",
    "threshold": lambda: 'data "t.csv"\nwhere t < 1e999999999\n' + STEP,
    "derived digits": squares,
    "posterior": lambda: (
        "observed |- t: y @ 5000000 of 10000000\no. |- t: y @ ? by observation\n"
        "p. posterior |- t: y at 1/3 prior {1/3, 1/7} @ ? by posterior o"
    ),
    "runs": lambda: "observed |- t: y @ 1 of 1e400\n" + STEP,
    "graph size": lambda: 'graph from "large.dot"\n' + STEP,
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_check_refuses_what_passes_a_limit(limit, tmp_path):
    (tmp_path / "t.csv").write_text("t,u\ny,1\n")
    if limit == "graph size":
        (tmp_path / "large.dot").write_text(
            f"digraph {{ {' '.join(f'n{n}' for n in range(limits.GRAPH_NODES + 1))} }}"
        )
    (tmp_path / "p").write_text(PAST_A_LIMIT[limit]())
    done = capped(tmp_path, "check", "--json", "p")
    assert (done.returncode, json.loads(done.stdout)["errors"][0]["code"]) == (2, "limit")


@pytest.mark.parametrize(
    "flags",
    [
        ["--target", "c0", "--protected", ",".join(f"c{n}" for n in range(1, 40))],
        [
            "--target",
            "c0",
            "--protected",
            "c1",
            "--every-subset",
            "--given",
            ",".join(f"c{n}" for n in range(2, 40)),
        ],
        ["--target", "id", "--protected", "c1", "--codes", "id"],
        ["--target", "score", "--protected", "c1", "--codes", "score"],
    ],
    ids=["protected subsets", "given subsets", "target values", "scores"],
)
def test_verify_refuses_what_passes_a_limit(flags, tmp_path):
    rows = [
        f"{row},0.{row % 200}1," + ",".join(str(row >> n % 9 & 1) for n in range(40)) for row in range(1_500)
    ]
    (tmp_path / "t.csv").write_text("\n".join(["id,score," + ",".join(f"c{n}" for n in range(40)), *rows]))
    done = capped(tmp_path, "verify", "t.csv", "--json", *flags)
    assert (done.returncode, json.loads(done.stdout)["errors"][0]["code"]) == (2, "limit")


AUDIT = ["t.csv", "--target", "t", "--protected", "a", "--given", "x"]


@pytest.mark.parametrize(
    ("limit", "lowered", "arguments"),
    [
        ("limits.GRAPH_EDGES", 9, ["graph", "paths", "g", "a0", "a9"]),
        ("limits.GRAPH_STEPS", 9, ["graph", "separators", "g", "a0", "a9"]),
        ("limits.SEARCH", 9, ["check", "auto"]),
        ("stats.counts.TEST_CELLS", 3, ["verify", *AUDIT]),
        ("stats.rates.SAMPLE_ROWS", 3, ["verify", *AUDIT]),
        ("stats.rates.LEAST_LEVEL", 0.5, ["verify", *AUDIT]),
        ("limits.GROUPS", 3, ["metrics", *AUDIT]),
        ("kernel.table.bounds.PAIRS", 1, ["check", "average"]),
        ("limits.MODEL_BYTES", 9, ["verify", *AUDIT, "--model", "model"]),
        ("limits.MODEL_SCORES", 3, ["verify", *AUDIT, "--model", "model"]),
    ],
)
def test_a_limit_too_high_to_reach_quickly_holds_when_lowered(
    limit, lowered, arguments, tmp_path, cli, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g").write_text(ladder(10))
    (tmp_path / "t.csv").write_text("x,a,t\n" + "".join(f"{n % 2},{n // 2 % 2},{n // 4}\n" for n in range(8)))
    (tmp_path / "auto").write_text("graph a, b, t\nground |~ t: y @ 1\n1. a: 1, b: 1 |~ t: y @ 1 by auto")
    (tmp_path / "average").write_text('data "t.csv"\nprotected a\ntarget t\n1. unfair a given x by average')
    if "--model" in arguments:
        import pandas
        import skops.io
        from sklearn.linear_model import LogisticRegression

        rows = pandas.read_csv(tmp_path / "t.csv")
        skops.io.dump(LogisticRegression().fit(rows[["x", "a"]], rows["t"]), tmp_path / "model")
    assert cli(*arguments).status != 2
    monkeypatch.setattr(f"tndpq.{limit}", lowered)
    done = cli(*arguments, "--json")
    assert (done.status, done.json["errors"][0]["code"]) == (2, "limit")


def test_graph_tools_stop_on_a_trillion_paths(tmp_path):
    (tmp_path / "g").write_text(ladder(40))
    closure = capped(tmp_path, "graph", "closure", "g")
    assert closure.returncode == 2 and "error[limit]" in closure.stderr
    paths = capped(tmp_path, "graph", "paths", "g", "a0", "a40")
    assert paths.returncode == 0 and "cap" in paths.stdout


def test_a_drawing_has_a_limit(tmp_path):
    (tmp_path / "g").write_text("graph " + " -> ".join(f"n{n}" for n in range(limits.DRAWING)))
    done = capped(tmp_path, "graph", "draw", "g", "-o", "g.svg")
    assert done.returncode == 2 and "error[limit]" in done.stderr and not (tmp_path / "g.svg").exists()


def test_deep_brackets_around_a_value_need_no_recursion(tmp_path):
    (tmp_path / "p").write_text("assume h. |~ t: " + "not (" * 20_000 + "y" + ")" * 20_000 + " @ 1")
    assert capped(tmp_path, "check", "p").returncode == 0


def test_a_long_chain_of_steps(tmp_path):
    size = effort(10_000, 100_000)
    steps = (
        f"{n}. |~ t: {'not ' * (n % 2)}y @ ? by negation {n - 1}\n".replace("?", "0.5")
        for n in range(1, size)
    )
    (tmp_path / "p").write_text("assume 0. |~ t: y @ 0.5\n" + "".join(steps))
    done = capped(tmp_path, "check", "p", seconds=120 * size // 100_000)
    assert done.returncode == 0 and f"{size:,} steps accepted" in done.stdout


def test_a_path_of_100_000_nodes(tmp_path):
    path = "graph " + " -> ".join(f"n{n}" for n in range(100_000))
    steps = "assume 1. n500: x |~ n99999: y @ 1\n2. n500: x, n0: x |~ n99999: y @ 1 by weakening 1\n"
    (tmp_path / "p").write_text(f"{path}\n{steps}3. n500: x, n501: x |~ n99999: y @ 1 by weakening 1\n")
    done = capped(tmp_path, "check", "--json", "p", seconds=60)
    assert [(error["line"], error["code"]) for error in json.loads(done.stdout)["errors"]] == [
        (4, "condition-2")
    ]
