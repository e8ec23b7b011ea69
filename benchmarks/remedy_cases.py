"""The tables and the model on which remedies are measured."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

DATA = Path(os.environ.get("TNDPQ_DATA", Path(__file__).parents[2] / "shared" / "data"))
CRITERIA = {"independence": 0.05, "impact_ratio": 0.8, "equal_fnr": 0.1, "separation": 0.1}


@dataclass(frozen=True)
class Case:
    """`rows` has the `inputs`, the group `g` and the outcome `y`, of which 1 is favourable."""

    name: str
    rows: pd.DataFrame

    @property
    def inputs(self) -> list[str]:
        return [name for name in self.rows if name not in ("g", "y")]

    def parts(self, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return 40% of the rows to train and fit on, and the rest, which stand for the population."""
        shuffled, end = self.rows.sample(frac=1, random_state=seed), int(0.4 * len(self.rows))
        return shuffled[:end].reset_index(drop=True), shuffled[end:].reset_index(drop=True)


def booster() -> LGBMClassifier:
    return LGBMClassifier(verbose=-1, n_jobs=1)


def _case(name: str, inputs: pd.DataFrame, groups: pd.Series, outcomes: pd.Series) -> Case:
    words = inputs.select_dtypes(exclude="number").columns
    inputs = inputs.astype(dict.fromkeys(words, "category"))
    return Case(name, inputs.assign(g=groups.astype("category"), y=outcomes.astype(int)))


def cases() -> Iterator[Case]:
    """Yield the public tables that are present, and then the made-up one."""
    if (path := DATA / "adult.csv").exists():
        rows = pd.read_csv(path, skipinitialspace=True).replace("?", "Unknown")
        yield _case("adult", rows.drop(columns=["sex", "income", "fnlwgt"]), rows.sex, rows.income == ">50K")
    if (path := DATA / "compas.csv").exists():
        rows = pd.read_csv(path).query("race in ['African-American', 'Caucasian']")
        names = [
            "sex",
            "age",
            "juv_fel_count",
            "juv_misd_count",
            "juv_other_count",
            "priors_count",
            "c_charge_degree",
        ]
        yield _case("COMPAS", rows[names], rows.race, rows.two_year_recid == 0)
    if (path := DATA / "law-school.csv").exists():
        rows = pd.read_csv(path)
        groups = rows.race.where(rows.race == "White", "Other")
        yield _case(
            "law school",
            rows[["sex", "LSAT", "UGPA", "region_first"]],
            groups,
            rows.ZFYA.median() < rows.ZFYA,
        )
    yield _four_groups()


def _four_groups(count: int = 60_000) -> Case:
    chance = np.random.default_rng(0)
    groups = chance.choice(4, count, p=[0.4, 0.3, 0.2, 0.1])
    means = np.array(
        [[0.5, 0.8, 0, 0, 0], [0.1, -0.6, 0.9, 0, 0], [-0.3, -0.4, -0.8, 0.6, 0], [-0.6, 0, 0, -1.2, 0]]
    )
    inputs = (means[groups] + chance.normal(size=(count, 5))).round(3)
    odds = inputs @ [1.2, 0.3, 0.1, 0.2, 1.2] - 0.3
    outcomes = pd.Series(chance.random(count) < 1 / (1 + np.exp(-odds)))
    return _case(
        "four groups",
        pd.DataFrame(inputs, columns=[f"x{at}" for at in range(5)]),
        pd.Series(groups).map("g{}".format),
        outcomes,
    )


def gap(criterion: str, rows: pd.DataFrame, decisions: np.ndarray) -> float:
    """Return the widest gap or the lowest ratio, by a plain recount. A decision may be a probability."""
    rates = rows[["g", "y"]].assign(d=np.asarray(decisions, float))
    if criterion in ("independence", "impact_ratio"):
        means = rates.groupby("g").d.mean()
        return (
            means.max() - means.min()
            if criterion == "independence"
            else means.min() / max(means.max(), 1e-12)
        )
    means = rates.pivot_table("d", "g", "y")
    gaps = means.max() - means.min()
    return gaps[1] if criterion == "equal_fnr" else gaps.max()


def breaks(criterion: str, rows: pd.DataFrame, decisions: np.ndarray) -> bool:
    found, limit = gap(criterion, rows, decisions), CRITERIA[criterion]
    return found < limit if criterion == "impact_ratio" else found > limit


def accuracy(rows: pd.DataFrame, decisions: np.ndarray) -> float:
    return float(np.mean(np.where(rows.y == 1, decisions, 1 - np.asarray(decisions, float))))


def audit_file(folder: Path) -> Path:
    (path := folder / "audit.toml").write_text(
        'target = "d"\nfavourable = "1"\noutcome = "y"\nprotected = ["g"]\n'
    )
    return path
