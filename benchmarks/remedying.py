"""How often a remedy's proved requirement is broken in the population, and what it costs beside the peers.

The runs are shared among five splits of each table. Each draws half as many rows as the population has, with
replacement. The path is the command's own, and so is the bound. For speed the sweeps are made in arrays, and
the first run of each table is held against `tndpq.remedy` itself. The peers are fitted on the very rows that
the first runs of each split drew, and scored by their expected decisions.

    python -m benchmarks.remedying [RUNS] [RUNS OF EACH PEER]

LightGBM is trained, without the group, on 40% of a table, and the path is fitted on the same rows. The
other 60% stand for the population. Accuracy is the population's, in the runs that were proved, and before
any refusal for accuracy. The peers get the same tolerance, or for a ratio the gap that comes to the same.
fairlearn's `ThresholdOptimizer` takes no tolerance for `separation`.
"""

import sys
import tempfile
import warnings
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

import tndpq
from benchmarks.remedy_cases import CRITERIA, Case, accuracy, audit_file, booster, breaks, cases, gap
from tndpq.api.audit_file import read_audit_file
from tndpq.api.remedy import subject_of
from tndpq.kernel.trusted import Shares
from tndpq.repairs.claims import required_claims
from tndpq.repairs.comparisons import Comparisons
from tndpq.repairs.methods.cutoffs import Cutoffs
from tndpq.repairs.methods.leaves import Leaves
from tndpq.repairs.path import fit_path
from tndpq.repairs.request import RemedyRequest
from tndpq.repairs.samples import read_sample
from tndpq.requirements import Requirement
from tndpq.stats.margins import Reach, reach, together
from tndpq.stats.tails import normal_quantile

Z = normal_quantile(Fraction(1, 40))
SPLITS = 5
CONSTRAINTS = {
    "independence": "demographic_parity",
    "impact_ratio": "demographic_parity",
    "equal_fnr": "true_positive_rate_parity",
    "separation": "equalized_odds",
}


def read(file: Path, model: object, method: str, *tables: pd.DataFrame) -> tuple:
    """Return the classifier, and each table as the command reads it."""
    subject = subject_of(read_audit_file(file).overridden(data=tables[0], model=model))
    classifier = subject.classifier(RemedyRequest(method=method))
    return classifier, *(
        read_sample(own, subject.request, subject.options, classifier, True) for own in tables
    )


def path_of(method: str, criterion: str, classifier, fitting, whole, rows: int) -> tuple:
    """Return the path, the claim, and every step's decisions on all the rows."""
    limit = {"ratio" if criterion == "impact_ratio" else "tolerance": Fraction(str(CRITERIA[criterion]))}
    (claim,) = required_claims(whole.study, [Requirement(criterion, **limit)])
    compared = Comparisons.of([claim], fitting)
    way = (
        Leaves(classifier, fitting, None, compared)
        if method == "leaves"
        else Cutoffs(classifier, fitting, whole, None)
    )
    path, scorer = fit_path(*way.fitting_terms(), compared, rows / len(fitting)), way.scorer(whole)
    return path, claim, np.array([scorer(step) >= 0 for step in path.steps])


def swept(path, claim, whole, decisions: np.ndarray, draws: np.ndarray) -> Iterator[int | None]:
    """Yield the first step that both sweeps reach in each draw, which counts how often each row is in it."""
    compared = Comparisons.of([claim], whole)
    ranked = sorted(range(len(compared.cells)), key=lambda cell: path.order.index(compared.cells[cell]))
    pairs = [
        (one, other)
        for one, other in combinations(ranked, 2)
        if compared.strata[one] == compared.strata[other]
    ]
    members = [np.flatnonzero(marks) for marks in compared.members.toarray()]
    hits = [draws[:, own] @ decisions[:, own].T.astype(np.float32) for own in members]
    sizes, factor = [draws[:, own].sum(axis=1) for own in members], float(getattr(claim, "ratio", 1))
    for run in range(len(draws)):
        every = reach([Shares(int(n[run]), own[run]) for n, own in zip(sizes, hits, strict=True)], Z)
        passes = []
        for ends in (np.array(pairs).T, np.array(pairs).T[::-1]):
            one, other = (Reach(*(part[end] for part in every)) for end in ends)
            bounds = factor * one.most - other.least + together(one, other, factor)
            passes.append(bounds.max(axis=0) <= float(claim.tolerance))
        reached = np.minimum.accumulate(passes[0][::-1])[::-1] & np.minimum.accumulate(passes[1])
        yield int(reached.argmax()) if reached.any() else None


class Scores(ClassifierMixin, BaseEstimator):
    """Gives a peer the scores that were worked out once."""

    classes_ = np.array([0, 1])

    def fit(self, *_):
        return self

    def predict_proba(self, scores):
        return np.column_stack([1 - scores, scores])

    def __sklearn_is_fitted__(self):
        return True


def by_fairlearn(criterion: str, tolerance: float, drawn: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    """It takes no tolerance for equalised odds."""
    from fairlearn.postprocessing import ThresholdOptimizer

    tol = None if criterion == "separation" else tolerance
    peer = ThresholdOptimizer(
        estimator=Scores(),
        constraints=CONSTRAINTS[criterion],
        prefit=True,
        predict_method="predict_proba",
        tol=tol,
    )
    peer.fit(drawn[["p"]].to_numpy(), drawn.y, sensitive_features=drawn.g.cat.codes)
    return peer._pmf_predict(rows[["p"]].to_numpy(), sensitive_features=rows.g.cat.codes)[:, 1]


def by_error_parity(criterion: str, tolerance: float, drawn: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
    from error_parity import RelaxedThresholdOptimizer

    peer = RelaxedThresholdOptimizer(
        predictor=lambda p: p, constraint=CONSTRAINTS[criterion], tolerance=tolerance
    )
    peer.fit(X=drawn.p.to_numpy(), y=drawn.y.to_numpy(), group=drawn.g.cat.codes.to_numpy())
    return peer.predict(X=rows.p.to_numpy(), group=rows.g.cat.codes.to_numpy())


def peer_figures(peer, criterion: str, rows: pd.DataFrame, draws: np.ndarray) -> list[tuple[bool, float]]:
    """Return, for each draw, whether it breaks the requirement, and its accuracy."""
    found = []
    for draw in draws:
        drawn, tolerance = rows.loc[rows.index.repeat(draw.astype(int))], CRITERIA[criterion]
        if criterion == "impact_ratio":  # Neither takes a ratio, so it gets the gap that comes to the same.
            ratio, tolerance = tolerance, 0.05
            for _ in range(3):
                rates = drawn.assign(d=peer(criterion, tolerance, drawn, drawn)).groupby("g").d.mean()
                tolerance = (1 - ratio) * rates.max()
        decisions = peer(criterion, tolerance, drawn, rows)
        found.append((breaks(criterion, rows, decisions), accuracy(rows, decisions)))
    return found


PEERS = {"fairlearn": by_fairlearn, "error-parity": by_error_parity}


def at_our_gap(criterion: str, rows: pd.DataFrame, draw: np.ndarray, ours: np.ndarray) -> tuple[bool, float]:
    """Return error-parity's figures when held to the gap that our decisions have in the drawn rows."""
    places = rows.index.repeat(draw.astype(int))
    drawn = rows.loc[places].reset_index(drop=True)
    tolerance = gap("independence" if criterion == "impact_ratio" else criterion, drawn, ours[places])
    decisions = by_error_parity(criterion, tolerance, drawn, rows)
    return breaks(criterion, rows, decisions), accuracy(rows, decisions)


def measure(case: Case, file: Path, split: int, runs: int, peer_runs: int) -> Iterator[tuple]:
    """Yield each run's criterion, method, split and number, whether it is broken, and any accuracy."""
    train, rows = case.parts(split)
    model, size = booster().fit(train[case.inputs], train.y), len(rows) // 2
    chance = np.random.default_rng(split + 1)
    draws = chance.multinomial(size, np.full(len(rows), 1 / len(rows)), runs).astype(np.float32)
    scored = rows[["g", "y"]].assign(p=model.predict_proba(rows[case.inputs])[:, 1])
    samples = {method: read(file, model, method, train, rows) for method in ("cutoffs", "leaves")}
    for criterion, limit in CRITERIA.items():
        found = {
            name: peer_figures(peer, criterion, scored, draws[:peer_runs]) for name, peer in PEERS.items()
        }
        for method, (classifier, fitting, whole) in samples.items():
            path, claim, decisions = path_of(method, criterion, classifier, fitting, whole, size)
            steps = list(swept(path, claim, whole, decisions, draws))
            if criterion == "impact_ratio" and split == 0:
                drawn = rows.loc[rows.index.repeat(draws[0].astype(int))]
                own = tndpq.remedy(
                    file,
                    data=drawn,
                    fit=train,
                    model=model,
                    method=method,
                    require={criterion: limit},
                    independent=True,
                )
                assert own.to_dict()["step"] == steps[0] or (not own and steps[0] is None), own
            figures = {
                step: (breaks(criterion, rows, decisions[step]), accuracy(rows, decisions[step]))
                for step in {*steps} - {None}
            }
            found[method] = [figures.get(step, (False, np.nan)) for step in steps]
            if method == "cutoffs":
                found["at our gap"] = [
                    (False, np.nan) if step is None else at_our_gap(criterion, scored, draw, decisions[step])
                    for draw, step in zip(draws[:peer_runs], steps, strict=False)
                ]
        for method, own in found.items():
            yield from ((criterion, method, split, run, *figures) for run, figures in enumerate(own))


def cells(runs: pd.DataFrame) -> Iterator[str]:
    """Yield one requirement's figures. The last three are of the runs in which `cutoffs` was proved."""
    broken = runs.groupby("method").broken.mean()
    right = 100 * runs.pivot(index=["split", "run"], columns="method", values="accuracy")
    for method in ("cutoffs", "leaves"):
        yield f"{broken[method]:.1%}, {right[method].notna().mean():.1%}, {right[method].mean():.2f}"
    if peers := [name for name in PEERS if name in right]:
        yield from (f"{broken[name]:.0%}, {right[name].mean():.2f}" for name in peers)
        paired = right[["cutoffs", "at our gap", *peers]].dropna()
        for peer in (max(peers, key=lambda name: paired[name].mean()), "at our gap"):
            # Runs of one split share a model and a path, so the error is taken over the splits.
            behind = paired[peer] - paired.cutoffs
            yield f"{behind.mean():.2f} ± {behind.groupby('split').mean().sem():.2f}"
        yield str(len(paired))


def main(runs: int = 1000, peer_runs: int = 75) -> None:
    warnings.simplefilter("ignore")
    ours, theirs = "broken, proved, accuracy", "broken, accuracy"
    print(
        f"| Table | Requirement | `cutoffs`: {ours} | `leaves`: {ours} |"
        f" fairlearn: {theirs} | error-parity: {theirs} |"
        " `cutoffs` behind the better peer | Behind error-parity at our gap | Pairs |"
    )
    print("|---" * 9 + "|")
    with tempfile.TemporaryDirectory() as folder:
        file, each = audit_file(Path(folder)), (-(-runs // SPLITS), -(-peer_runs // SPLITS))
        for case in cases():
            found = pd.DataFrame(
                (run for split in range(SPLITS) for run in measure(case, file, split, *each)),
                columns=["criterion", "method", "split", "run", "broken", "accuracy"],
            )
            for criterion, own in found.groupby("criterion", sort=False):
                print(
                    "|",
                    " | ".join([case.name, f"{criterion} {CRITERIA[criterion]}", *cells(own)]),
                    "|",
                    flush=True,
                )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
