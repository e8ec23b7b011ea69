"""Each side of a comparison, run in its own process and environment: NAME INPUT.

It prints its answer and, where only a call is timed, the median seconds of that call.
"""

import gc
import json
import sys
import time
from collections.abc import Callable
from typing import Any

Timed = tuple[Any, float | None]
GIVEN = ["x1", "x2", "x3", "x4", "x5"]


def timed(call: Callable[[], Any], repeats: int = 5) -> Timed:
    """A call that takes under two seconds is repeated, and its first run, with its imports, is dropped."""
    seconds = []
    while len(seconds) <= repeats and (len(seconds) < 2 or seconds[-1] < 2):
        if stats := sys.modules.get("tndpq.stats"):
            stats.interval.cache_clear()  # Or a repeat would get its intervals for nothing.
        start = time.perf_counter()
        answer = call()
        seconds.append(time.perf_counter() - start)
    return answer, sorted(seconds[1:])[(len(seconds) - 1) // 2]


def parse(path: str) -> Timed:
    from tndpq.syntax.parser import parse_text

    gc.set_threshold(50_000, 20, 50)  # As the command does.
    with open(path) as file:
        lines, errors = parse_text(file.read(), path)
    return [len(lines), len(errors)], None


def _separation(
    path: str, prepare: Callable[[list[str], list[tuple[str, str]]], Callable[..., bool]]
) -> Timed:
    with open(path) as file:
        graph = json.load(file)
    decide = prepare(
        [str(node) for node in range(graph["size"])], [(str(a), str(b)) for a, b in graph["edges"]]
    )
    queries = [(str(a), str(t), set(map(str, given))) for a, t, given in graph["queries"]]
    answers, seconds = timed(lambda: [bool(decide(*query)) for query in queries])
    return answers, seconds / len(queries)


def weakening_tndpq(path: str) -> Timed:
    from tndpq.kernel.graph import Graph

    def prepare(nodes: list[str], edges: list[tuple[str, str]]) -> Callable[..., bool]:
        graph = Graph(edges, nodes=nodes)
        return lambda a, t, given: graph.separated({a}, {t}, given, set())

    return _separation(path, prepare)


def weakening_networkx(path: str) -> Timed:
    import networkx

    def prepare(nodes: list[str], edges: list[tuple[str, str]]) -> Callable[..., bool]:
        graph = networkx.DiGraph(edges)
        return lambda a, t, given: networkx.is_d_separator(graph, a, t, given)

    return _separation(path, prepare)


def weakening_pgmpy(path: str) -> Timed:
    from pgmpy.base import DAG

    def prepare(nodes: list[str], edges: list[tuple[str, str]]) -> Callable[..., bool]:
        graph = DAG(edges)
        return lambda a, t, given: not graph.is_dconnected(a, t, observed=list(given))

    return _separation(path, prepare)


def weakening_ciflypy(path: str) -> Timed:
    import ciflypy

    rules = """
        EDGES --> <--
        SETS X, Z
        START <-- AT X
        OUTPUT ...
        --> | <-- | current in Z
        ... | ... | current not in Z
    """

    def prepare(nodes: list[str], edges: list[tuple[str, str]]) -> Callable[..., bool]:
        table = ciflypy.Ruletable(rules, table_as_string=True)
        graph = ciflypy.Graph({"-->": [(int(a), int(b)) for a, b in edges]}, table)
        return lambda a, t, given: (
            int(t) not in ciflypy.reach(graph, {"X": [int(a)], "Z": [*map(int, given)]}, table)
        )

    return _separation(path, prepare)


def count_duckdb(path: str) -> Timed:
    import duckdb

    return duckdb.sql(f"SELECT race, sex, x1, x2, flag, count(*) FROM '{path}' GROUP BY ALL").fetchall(), None


def _frame(path: str) -> Any:
    import pandas

    return pandas.read_parquet(path)


def metrics_tndpq(path: str) -> Timed:
    import tndpq

    frame = _frame(path)
    result, seconds = timed(
        lambda: tndpq.metrics(frame, target="flag", outcome="outcome", protected=["race", "sex"])
    )
    groups = [group for group in result.to_dict()["groups"] if len(group["group"]) == 2]
    rates = ("selection", "tpr", "fpr", "ppv")
    return {
        " ".join(each["group"].values()): [each["rates"][rate]["value"] for rate in rates] for each in groups
    }, seconds


def metrics_fairlearn(path: str) -> Timed:
    from fairlearn import metrics
    from sklearn.metrics import precision_score

    frame = _frame(path)
    rates = {"selection": metrics.selection_rate, "tpr": metrics.true_positive_rate}
    rates |= {"fpr": metrics.false_positive_rate, "ppv": precision_score}
    groups = frame[["race", "sex"]]
    result, seconds = timed(
        lambda: metrics.MetricFrame(
            metrics=rates, y_true=frame.outcome, y_pred=frame.flag, sensitive_features=groups
        )
    )
    return {" ".join(group): list(row) for group, row in result.by_group.iterrows()}, seconds


def metrics_aequitas(path: str) -> Timed:
    from aequitas.group import Group

    frame = _frame(path)
    # Aequitas has no intersections, so it is handed one as a column, outside the time.
    frame = frame[["race", "sex"]].assign(
        both=frame.race + " " + frame.sex, score=frame.flag, label_value=frame.outcome
    )
    (result, _), seconds = timed(lambda: Group().get_crosstabs(frame, attr_cols=["race", "sex", "both"]))
    rows = result[result.attribute_name == "both"].itertuples()
    return {row.attribute_value: [row.pprev, row.tpr, row.fpr, row.precision] for row in rows}, seconds


def _condition(stratum: dict[str, str]) -> str:
    return " & ".join(f"{name}=={stratum[name]}" for name in sorted(stratum))


def subsets_metrics(path: str) -> Timed:
    import tndpq

    frame = _frame(path)
    result, seconds = timed(
        lambda: tndpq.metrics(frame, target="flag", protected="sex", given=GIVEN, every_subset=True)
    )
    cells = [cell for cell in result.to_dict()["distances"] if cell["stratum"]]
    return {_condition(cell["stratum"]): cell["pairs"][0]["total_variation"] for cell in cells}, seconds


def subsets_verify(path: str) -> Timed:
    import tndpq

    frame = _frame(path)
    result, seconds = timed(
        lambda: tndpq.verify(frame, target="flag", protected="sex", given=GIVEN, every_subset=True)
    )
    cells = [cell for finding in result.findings if finding.given for cell in finding.cells]
    return {_condition(cell["stratum"]): cell["gap"] for cell in cells}, seconds


def subsets_brio(path: str) -> Timed:
    from brio.bias.FreqVsFreqBiasDetector import FreqVsFreqBiasDetector

    frame, detector = _frame(path)[["flag", "sex", *GIVEN]], FreqVsFreqBiasDetector(distance="TVD")
    result, seconds = timed(
        lambda: detector.compare_root_variable_conditioned_groups(frame, "flag", "sex", GIVEN)
    )
    return {condition: found[1] for condition, found in result.items()}, seconds


CONTROLS = [f"z{n}" for n in range(15)]


def adjust_tndpq(path: str) -> Timed:
    """In CPU seconds, as its peer is, with the reading of the file and without the imports."""
    import duckdb  # noqa: F401

    import tndpq.api.verify
    import tndpq.stats.adjusting.gaps
    import tndpq.stats.adjusting.pairs

    start = time.process_time()
    (finding,) = tndpq.verify(path, target="t", protected="g", adjust=CONTROLS).findings
    return finding.effect["gap"], time.process_time() - start


def adjust_sklearn(path: str) -> Timed:
    """Only the two fits are timed. The features are those of docs/statistics.md, in single precision."""
    from itertools import combinations, pairwise

    import numpy as np
    from sklearn.linear_model import LogisticRegression

    frame = _frame(path)
    ranks = [((frame[name].rank(pct=True) - 0.5) * 12**0.5).to_numpy("float32") for name in CONTROLS]

    def columns() -> Any:
        yield from ranks
        yield from (one * other for one, other in combinations(ranks, 2))
        for name in CONTROLS:
            for low, high in pairwise(frame[name].quantile([0, 0.05, 0.25, 0.5, 0.75, 0.95, 1])):
                ramp = frame[name].clip(low, high)
                yield ((ramp - ramp.mean()) / ramp.std()).to_numpy("float32")

    features = np.empty((len(frame), 15 + 105 + 90), "float32")
    for place, column in enumerate(columns()):
        features[:, place] = column
    start = time.process_time()
    fits = {name: LogisticRegression(max_iter=1000).fit(features, frame[name]) for name in "gt"}
    seconds = time.process_time() - start
    group, target = (frame[name] - fit.predict_proba(features)[:, 1] for name, fit in fits.items())
    return float(group @ target / (group @ group)), seconds


def mean_duckdb(path: str) -> Timed:
    import duckdb

    sql = "SELECT race, sex, x1, avg(score), count(*) FROM read_parquet(?) GROUP BY ALL"
    return duckdb.execute(sql.replace("?", _quoted(path))).fetchall(), None


def strata_duckdb(path: str) -> Timed:
    import duckdb

    sql = "SELECT score, race, sex, flag, count(*) AS n FROM read_parquet(?) GROUP BY ALL"
    return int(duckdb.execute(sql.replace("?", _quoted(path))).fetchnumpy()["n"].sum()), None


def _quoted(path: str) -> str:
    """A bound parameter would make DuckDB import pandas."""
    return "'" + path.replace("'", "''") + "'"


def curves_sklearn(path: str) -> Timed:
    """A ROC curve for each race, each sex and each of both. It answers with their rows."""
    import pandas
    from sklearn.metrics import roc_curve

    frame, rows = pandas.read_parquet(path, columns=["race", "sex", "score", "outcome"]), []
    for protected in (["race"], ["sex"], ["race", "sex"]):
        for _, group in frame.groupby(protected):
            roc_curve(group["outcome"], group["score"])
            rows.append(len(group))
    return sorted(rows), None


def count_postgres(url: str) -> Timed:
    import psycopg

    with psycopg.connect(url) as connection:
        sql = "SELECT race, sex, x1, x2, flag, count(*) FROM people GROUP BY 1, 2, 3, 4, 5"
        return connection.execute(sql).fetchall(), None


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](sys.argv[2])))
