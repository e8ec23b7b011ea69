from pathlib import Path

import pandas
import pytest

import tndpq

COMPAS = Path(__file__).parents[2] / "examples" / "compas-counts.csv"


class Found(dict):
    """A result, with its entries looked up by name."""

    def group(self, *values):
        (group,) = [each for each in self["groups"] if tuple(each["group"].values()) == values]
        return group

    def criterion(self, name, *protected):
        wanted = list(protected) or self["protected"]
        (found,) = [each for each in self["criteria"] if (each["name"], each["protected"]) == (name, wanted)]
        return found

    def verdicts(self, *protected):
        wanted = list(protected) or self["protected"]
        return {each["name"]: each["verdict"] for each in self["criteria"] if each["protected"] == wanted}


@pytest.fixture(scope="session")
def measure():
    def call(data, **flags):
        return Found(tndpq.metrics(data, **flags).to_dict())

    return call


@pytest.fixture(scope="session")
def counted(measure):
    """Metrics of cells (g, flag, n), or (g, flag, y, n)."""

    def call(*cells, **flags):
        with_outcome = len(cells[0]) == 4
        frame = pandas.DataFrame(cells, columns=["g", "flag", *["y"] * with_outcome, "n"])
        roles = {"target": "flag", "protected": "g", "outcome": "y" if with_outcome else None}
        return measure(frame, weight="n", **roles | flags)

    return call


@pytest.fixture(scope="session")
def compas(measure):
    def call(**flags):
        roles = {"target": "flag", "protected": "race", "outcome": "two_year_recid"}
        return measure(COMPAS, weight="n", let="flag = decile_score >= 5", **roles | flags)

    return call


@pytest.fixture(scope="session")
def compas_arguments():
    flags = ["--weight", "n", "--let", "flag = decile_score >= 5", "--target", "flag"]
    return ["metrics", COMPAS, *flags, "--outcome", "two_year_recid"]
