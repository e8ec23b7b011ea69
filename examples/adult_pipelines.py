"""Train two pipelines on the public adult table, with and without sex and race, and audit both.

Usage: python examples/adult_pipelines.py PATH [OUT_DIR]

PATH is the UCI census income table, with or without a header. The certificates go to OUT_DIR, by
default the current folder. This needs the `models` extra.
"""

import sys
from pathlib import Path

import pandas
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import tndpq

COLUMNS = [
    "age", "workclass", "fnlwgt", "education", "education-num", "marital-status", "occupation",
    "relationship", "race", "sex", "capital-gain", "capital-loss", "hours-per-week", "native-country",
    "income",
]  # fmt: skip
PROTECTED = ["sex", "race"]
NUMBERS = ["age", "education-num", "capital-gain", "capital-loss", "hours-per-week"]
CATEGORIES = ["workclass", "marital-status", "occupation", "relationship", "native-country"]


def read(path: Path) -> pandas.DataFrame:
    people = pandas.read_csv(path, names=COLUMNS, skipinitialspace=True, dtype=str, keep_default_na=False)
    people = people[people["age"].str.isdigit()]  # Drops the header, if there is one.
    if people.empty or not people["income"].str.contains("50K").all():
        raise ValueError("it is not the adult table, whose 15 columns run from age to income")
    return people.astype(dict.fromkeys(NUMBERS, int))


def train(people: pandas.DataFrame, categories: list[str]) -> Pipeline:
    encode = make_column_transformer((StandardScaler(), NUMBERS), (OneHotEncoder(), categories))
    pipeline = make_pipeline(encode, LogisticRegression(max_iter=1000))
    return pipeline.fit(people[NUMBERS + categories], people["income"])


def main(path: Path, folder: Path = Path()) -> int:
    try:
        people = read(path)
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as problem:
        sys.exit(f"cannot use {path}: {problem}")
    checked = []
    for name, categories in (("aware", CATEGORIES + PROTECTED), ("unaware", CATEGORIES)):
        certificate = folder / f"adult-{name}.tndpq"
        model = train(people, categories)
        result = tndpq.verify(
            people, model=model, target="income", protected=PROTECTED, certificate=certificate
        )
        print(f"== The {name} pipeline ==\n\n{result.text(verbose=True)}")
        checked.append(tndpq.check(certificate).ok)
        print(f"{certificate} {'checks' if checked[-1] else 'DOES NOT CHECK'}.\n")
    return 0 if all(checked) else 1


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    sys.exit(main(*map(Path, sys.argv[1:])))
