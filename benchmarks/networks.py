"""Witnesses and bounds for ReLU networks, beside HiGHS and Marabou. Times are CPU seconds.

TNDPQ_DATA names the folder that holds adult.csv, and in `networks/` Fairify's networks as JSON.
It exits with 1 if a target is missed.

Sex is protected, or age for BM. Inputs are whole numbers, except those with more than 128 values, which
take every number in their range. Each time is one run on one thread. A check includes reading the model and
the splits.
"""

import argparse
import json
import os
import sys
import time
import warnings
from collections.abc import Iterator
from fractions import Fraction
from importlib.util import find_spec
from math import inf
from pathlib import Path

from benchmarks import network_peers
from tndpq.kernel.model.network.replay import replay_network
from tndpq.kernel.model.source import ModelSource, Narrowing
from tndpq.kernel.values import Value
from tndpq.plain.reading import parse_model
from tndpq.plain.splits import parse_splits, splits_text
from tndpq.prover.everywhere.results import GapBounds
from tndpq.prover.everywhere.search import widest_gap

DATA = Path(os.environ.get("TNDPQ_DATA", "."))
CLOSE = ("AC-1", "AC-2", "AC-3", "AC-8", "AC-12", "BM-2", "BM-3", "BM-6", "GC-1", "GC-4")
WITHIN = ("GC-1", "GC-2", "GC-4")
CLAIMS = {"AC-8": "0.15", "AC-1": "0.56", "AC-3": "0.85", "GC-1": "0.1"}
LISTED = 128
"""As in `verify`, an input takes only whole numbers if its range has at most so many."""


def described(name: str) -> dict:
    return json.loads((DATA / "networks" / f"{name}.json").read_text())


def source_of(network: dict) -> ModelSource:
    inputs = network["inputs"]
    plain = {
        "format": "tndpq model",
        "version": 1,
        "link": "logistic",
        "classes": ["0", "1"],
        "inputs": [{"name": own["name"], "missing": False} for own in inputs],
        "terms": [{"input": own["name"], "coefficient": 1} for own in inputs],
        "network": [{"weights": own["weights"], "biases": own["bias"]} for own in network["layers"]],
    }
    ranges = {
        own["name"]: tuple(Value(str(number)) for number in range(own["low"], own["high"] + 1))
        for own in inputs
        if own["high"] - own["low"] < LISTED
    }
    ends = [
        Narrowing(own["name"], relation, (Value(str(own[end])),))
        for own in inputs
        if own["name"] not in ranges
        for relation, end in ((">=", "low"), ("<=", "high"))
    ]
    return ModelSource(parse_model(json.dumps(plain).encode(), network["name"]), "y", ranges, ends)


def searched(name: str, goal: str | None) -> tuple[GapBounds, float]:
    network, start = described(name), time.process_time()
    aim = None if goal is None else Fraction(goal)
    bounds = widest_gap(source_of(network), [network["protected"]], None, aim, thorough=False)
    return bounds, time.process_time() - start


def checked(name: str, bounds: GapBounds) -> tuple[float, int]:
    """Return how long the kernel takes to read and accept the proof, and the bytes of its splits."""
    network, text, start = described(name), splits_text(bounds.splits), time.process_time()
    source = source_of(network)
    twins = source.twins((network["protected"],))
    replay_network(twins, source.plain.network, parse_splits(text), bounds.high)
    return time.process_time() - start, len(text)


def row(*cells: object, met: bool) -> bool:
    texts = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|" if met else "| MISSED", flush=True)
    return met


def witnesses(_: argparse.Namespace) -> Iterator[bool]:
    print("| Refuting 0.1 | Gap | Seconds |")
    for path in sorted((DATA / "networks").glob("[AB][CM]-*.json")):
        bounds, seconds = searched(path.stem, "0.1")
        yield row(path.stem, float(bounds.low), seconds, met=bounds.low > 0.1 and seconds <= 10)


def defaults(chosen: argparse.Namespace) -> Iterator[bool]:
    """The whole of `verify`, on all of adult's rows and every input within their ranges."""
    import pandas as pd
    from sklearn.compose import make_column_transformer
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    import tndpq

    rows = pd.read_csv(DATA / "adult.csv", skipinitialspace=True)
    rich, texts = rows.pop("income") == ">50K", list(rows.select_dtypes(exclude="number"))
    print("| scikit-learn on adult, by `verify` | Gap | Seconds |")
    for name, sizes in {"100": (100,), "64,32": (64, 32)}.items():
        if chosen.only and name not in chosen.only:
            continue
        coder = make_column_transformer(
            (OneHotEncoder(), texts), remainder=StandardScaler(), sparse_threshold=0
        )
        with warnings.catch_warnings(action="ignore"):
            model = make_pipeline(coder, MLPClassifier(sizes, random_state=0)).fit(rows, rich)
        asked, start = {"target": "rich", "protected": "sex", "tolerance": 0.1}, time.process_time()
        result = tndpq.verify(rows, model=model, everywhere=True, twins_only=True, **asked)
        seconds, low = time.process_time() - start, result.to_dict()["findings"][0]["everywhere"]["low"]
        yield row(sizes, low, seconds, met=result.verdict == "unfair" and seconds <= 10)


def bounds(chosen: argparse.Namespace) -> Iterator[bool]:
    print("| Network | Witness | Bound | Splits | Search | Check | kB |")
    for name, goal in (*((name, "0.1") for name in WITHIN), *((name, None) for name in CLOSE)):
        if chosen.only and name not in chosen.only:
            continue
        found, seconds = searched(name, goal)
        checking, size = checked(name, found)
        close = found.high <= Fraction("1.03") * found.low + Fraction("0.002") and seconds <= 60
        met = (found.high <= Fraction(goal) and seconds <= 1) if goal else close
        label, ends = f"{name} within {goal}" if goal else name, (float(found.low), float(found.high))
        quick = seconds <= 1 or checking <= seconds / 4
        yield row(label, *ends, found.boxes, seconds, checking, size // 1000, met=met and quick)


def peers(chosen: argparse.Namespace) -> Iterator[bool]:
    print("| Claim | Search | Check | HiGHS | Marabou |")
    for name, gap in CLAIMS.items():
        network, (found, seconds) = described(name), searched(name, gap)
        times = [
            network_peers.seconds(peer, network, source_of(network), float(gap), chosen.patience)
            for peer in (network_peers.highs, *[network_peers.marabou] * bool(find_spec("maraboupy")))
        ]
        shown = [f"over {chosen.patience:g}" if own == inf else own for own in times]
        met = found.within(Fraction(gap)) and 10 * seconds <= min(times[0], chosen.patience)
        yield row(f"{name} within {gap}", seconds, checked(name, found)[0], *shown, met=met)


PARTS = {part.__name__: part for part in (witnesses, defaults, bounds, peers)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--patience", type=float, default=20, help="CPU seconds for a peer on one claim")
    parser.add_argument("--only", nargs="+", help="the networks to bound, or to fit: 100 or 64,32")
    arguments = parser.parse_args()
    searched("AC-8", "0.15")  # Imports are timed for neither side.
    results = [met for name in arguments.parts or PARTS for met in PARTS[name](arguments)]
    sys.exit(not all(results))
