"""The search over every input of a model, beside HiGHS and Veritas, on adult by sex. Times are CPU seconds.

TNDPQ_DATA names the folder that holds adult.csv.

Each model is fitted to all of it with its library's defaults, behind an ordinal encoder. The question is
the widest gap in either direction. A time is the median of three runs on one thread, or of fewer once they
pass five seconds.

Every side starts from the plain model in memory. The search's time includes its cells, its witness and the
bound on the probability. The check's includes reading the splits and building the cells again.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.model.splits import replay
from tndpq.kernel.values import Value
from tndpq.plain.reading import parse_model
from tndpq.plain.splits import parse_splits, splits_text
from tndpq.plain.writing import model_bytes
from tndpq.prover.everywhere.search import widest_gap

INPUTS = Path(__file__).parent.parent / "build" / "bench"
SEXES = ("Female", "Male")
DEFAULTS = ("HistGradientBoosting", "XGBoost", "LightGBM")
LARGE, LARGE_EFFORT = "HistGradientBoosting, 500 trees", 40_000
PATIENCE = {"highs": 600, "veritas": 8}
"""Seconds for each direction. HiGHS counts them on the clock, and Veritas on the CPU."""


def fitted(name: str) -> Path:
    """The plain model of a pipeline that codes adult's categories as ordinals."""
    path = INPUTS / f"adult-{name.replace(', ', '-').replace(' ', '-')}.json"
    if path.exists():
        return path
    import pandas as pd
    from lightgbm import LGBMClassifier
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OrdinalEncoder
    from xgboost import XGBClassifier

    from tndpq.models.loading.load import load_model
    from tndpq.models.translations import translate

    rows = pd.read_csv(Path(os.environ["TNDPQ_DATA"]) / "adult.csv", skipinitialspace=True)
    rich = (rows.pop("income") == ">50K").astype(int)
    model = {
        "HistGradientBoosting": HistGradientBoostingClassifier(random_state=0),
        "XGBoost": XGBClassifier(random_state=0),
        "LightGBM": LGBMClassifier(random_state=0, verbose=-1),
        LARGE: HistGradientBoostingClassifier(random_state=0, max_iter=500, early_stopping=False),
    }[name]
    texts = list(rows.select_dtypes(exclude="number"))
    coder = make_column_transformer((OrdinalEncoder(), texts), remainder="passthrough")
    translation = translate(load_model(make_pipeline(coder, model).fit(rows, rich)))
    translation.compare(rows)
    INPUTS.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model_bytes(translation.plain))
    return path


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """The median of three runs, or one if it is long."""
    seconds: list[float] = []
    while len(seconds) < 3 and sum(seconds) < 5:
        start = time.process_time()
        found = work()
        seconds.append(time.process_time() - start)
    return found, statistics.median(seconds)


def ours(path: Path, effort: int) -> dict[str, Any]:
    """Each side starts from the plain model in memory, so the search and the check both build their cells."""
    model = parse_model(path.read_bytes(), path.name)

    def source() -> ModelSource:
        return ModelSource(model, "income", {"sex": tuple(map(Value, SEXES))})

    found, searching = timed(lambda: widest_gap(source(), ["sex"], effort))
    text = splits_text(found.splits)
    _, checking = timed(lambda: replay(source().twins(("sex",)), parse_splits(text), found.high))
    figures = {key: float(getattr(found, key)) for key in ("low", "high", "score_low", "score_high")}
    mebibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return figures | {"boxes": found.boxes, "search": searching, "check": checking, "memory": mebibytes}


def peer(name: str, path: Path) -> dict[str, Any]:
    from benchmarks import everywhere_peers

    model, solve = parse_model(path.read_bytes(), path.name), getattr(everywhere_peers, name)
    found, seconds = timed(
        lambda: [solve(model, "sex", pair, PATIENCE[name]) for pair in (SEXES, SEXES[::-1])]
    )
    return {"low": max(low for low, _ in found), "high": max(high for _, high in found), "seconds": seconds}


def apart(*words: object) -> Any:
    """One side in a process of its own, on one thread."""
    command = [sys.executable, "-m", "benchmarks.everywhere", "--side", *map(str, words)]
    done = subprocess.run(
        command, stdout=subprocess.PIPE, env=os.environ | {"OMP_NUM_THREADS": "1"}, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def rows_for(name: str) -> Iterator[tuple[str, str, str, bool | None]]:
    from importlib.util import find_spec

    from tndpq import limits

    path = apart("fit", name)
    us = apart("ours", path, LARGE_EFFORT if name == LARGE else limits.EFFORT)
    searched = f"{us['search']:.3g} s, {us['boxes']:,} splits, {us['memory']:.0f} MiB"
    exact = us["score_low"] == us["score_high"]
    score = f"{us['score_low']:.3f}" + (", exact" if exact else f" to {us['score_high']:.3f}")
    if name == LARGE:
        met = us["score_high"] <= 1.1 * us["score_low"] and us["search"] <= 60 and us["memory"] <= 1024
        yield "Search: the score's gap", f"{score}, in {searched}", "within 10%, 60 s, 1 GiB", met
    else:
        yield "Search: the score's gap", f"{score}, in {searched}", "", None
    probability = f"{us['low']:.4f} to {us['high']:.4f}"
    close = None if name == LARGE else us["low"] >= 0.95 * us["high"]
    yield "The probability's gap", probability, "" if close is None else "within 5%", close
    yield "Checking the proof", f"{us['check']:.3g} s", "faster than the search", us["check"] < us["search"]
    if name == LARGE:
        return
    for title in ("HiGHS", "Veritas") if find_spec("veritas") else ("HiGHS",):
        they = apart(title.lower(), path)
        if they["low"] > us["score_high"] + 1e-3 or they["high"] < us["score_low"] - 1e-3:
            sys.exit(f"{title} and tndpq disagree on {name}: {they} against {us}")
        ratio, seconds = they["seconds"] / us["search"], f"{they['seconds']:.3g} s"
        if they["high"] - they["low"] < 1e-3:
            said = f"{they['low']:.3f} in {seconds}, {ratio:.1f}× the search's time"
        else:
            found = f"{they['low']:.3f}" if they["low"] > 0 else "no pair"
            said = f"stopped after {seconds}: found {found}, bound {they['high']:.3f}"
        target = title == "HiGHS"
        yield title, said, "at least 3×" * target, ratio >= 3 if target else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", nargs="+", help=argparse.SUPPRESS)
    parser.add_argument("only", nargs="*", metavar="MODEL", help=f"any of: {'; '.join((*DEFAULTS, LARGE))}")
    arguments = parser.parse_args()
    match arguments.side:
        case ["fit", name]:
            print(json.dumps(str(fitted(name))))
        case ["ours", path, effort]:
            print(json.dumps(ours(Path(path), int(effort))))
        case [name, path]:
            print(json.dumps(peer(name, Path(path))))
        case _ if "TNDPQ_DATA" not in os.environ:
            print("The models are skipped: set TNDPQ_DATA to the folder that holds adult.csv.")
        case _:
            print("| Model | Work | Result | Target | Met |\n|---|---|---|---|---|")
            for name in arguments.only or (*DEFAULTS, LARGE):
                for place, (*cells, met) in enumerate(rows_for(name)):
                    verdict = {True: "yes", False: "**no**", None: ""}[met]
                    print("| " + " | ".join(["" if place else name, *cells, verdict]) + " |", flush=True)


if __name__ == "__main__":
    main()
