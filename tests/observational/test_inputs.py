"""Tables as people save them, through the whole command."""

from pathlib import Path

import pytest

INPUTS = Path(__file__).parents[1] / "tables" / "read" / "inputs"
FLAGS = ["--let", "high = score >= 0.5", "--target", "high", "--outcome", "approved", "--protected", "group"]
CAUSES = {
    "refuse-conflicting-columns.csv": "disagree",
    "refuse-header-only.csv": "no rows",
    "refuse-long-last-row.csv": "line",
    "refuse-short-row.csv": "line",
    "refuse-text-in-number-column.csv": "holds the text",
}


def test_every_file_is_tried():
    assert {path.name for path in INPUTS.glob("refuse-*")} == CAUSES.keys()
    assert len(list(INPUTS.glob("same-*"))) >= 8


@pytest.mark.parametrize("path", sorted(INPUTS.glob("same-*")), ids=lambda path: path.name)
def test_the_same_counts(cli, path):
    groups = cli("metrics", path, *FLAGS, "--json").json["groups"]
    found = {each["group"]["group"]: [each[name] for name in ("tp", "fp", "fn", "tn")] for each in groups}
    assert found == {"Québécois": [2, 0, 0, 1], "Métis": [1, 0, 0, 2]}


@pytest.mark.parametrize("name", CAUSES)
def test_a_refusal_names_its_cause(cli, name):
    ran = cli("metrics", INPUTS / name, *FLAGS, "--json")
    assert (ran.status, CAUSES[name] in ran.json["errors"][0]["message"]) == (2, True)
