"""The frontier of `leaves` beside one fit of `ExponentiatedGradient`, and `twins` beside retraining.

Times are CPU seconds on one thread. Accuracy is on the rows held out, at the gap that the peer reaches there.

    python -m benchmarks.remedy_speed [SPLITS FOR TWINS]

The frontier is for `independence`: fitting the path, and every step's decisions on the held-out rows. The
whole command also reads both tables, asks the model and proves.
"""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from scipy.stats import sem

import tndpq
from benchmarks.remedy_cases import Case, accuracy, audit_file, booster, cases, gap
from benchmarks.remedying import path_of, read


def timed(work: Callable[[], object]) -> tuple:
    start = time.process_time()
    return work(), time.process_time() - start


def frontier(case: Case, file: Path) -> str:
    train, rows = case.parts(0)
    inputs, model = case.inputs, booster().fit(train[case.inputs], train.y)
    # Its bound is on each group's distance from the mean, which is about half of the gap between them.
    peer = ExponentiatedGradient(booster(), DemographicParity(difference_bound=0.025))
    _, theirs = timed(lambda: peer.fit(train[inputs], train.y, sensitive_features=train.g))
    mixed = peer._pmf_predict(rows[inputs])[:, 1]
    samples, reached = read(file, model, "leaves", train, rows), gap("independence", rows, mixed)
    (_, _, decisions), ours = timed(lambda: path_of("leaves", "independence", *samples, len(rows)))
    within = next((own for own in decisions if gap("independence", rows, own) <= reached), None)
    _, whole = timed(
        lambda: tndpq.remedy(file, data=rows, fit=train, model=model, require={"independence": 0.05})
    )
    times = f"{theirs:.2f} | {ours:.2f} ({theirs / ours:.1f}×) | {whole:.2f} ({theirs / whole:.1f}×)"
    own = "not reached" if within is None else f"{100 * accuracy(rows, within):.2f}"
    return f"{times} | {reached:.3f} | {100 * accuracy(rows, mixed):.2f} | {own}"


def twins(case: Case, file: Path, splits: int) -> str:
    found = []
    for seed in range(splits):
        train, rows = case.parts(seed)
        read_all = [*case.inputs, "g"]
        model, blind = (booster().fit(train[names], train.y) for names in (read_all, case.inputs))
        result = tndpq.remedy(file, data=train, model=model, method="twins", require={"twins": 0})
        assert result and result.to_dict()["every_input"], result
        answers = blind.predict(rows[case.inputs]), result.model.predict(rows[read_all])
        found.append(
            [*(accuracy(rows, own) for own in answers), *(gap("independence", rows, own) for own in answers)]
        )
    retrained, averaged, *gaps = 100 * np.transpose(found)
    behind = f"{np.mean(retrained - averaged):.2f} ± {sem(retrained - averaged):.2f}"
    widths = " | ".join(f"{own.mean():.1f}" for own in gaps)
    return f"{splits} | {retrained.mean():.2f} | {averaged.mean():.2f} | {behind} | {widths}"


def main(splits: int = 30) -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        file = audit_file(Path(folder))
        print("| Table | Peer, s | Frontier, s | Whole command, s | Gap | Peer's accuracy | `leaves` |")
        print("|---" * 7 + "|")
        for case in cases():
            print(f"| {case.name} | {frontier(case, file)} |", flush=True)
        print("\n| Table | Splits | Retrained | `twins` | Behind | Gap, retrained | Gap, `twins` |")
        print("|---" * 7 + "|")
        for case in cases():
            print(f"| {case.name} | {twins(case, file, splits)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
