"""What each release wrote must still check, and its commands must keep every key, verdict and count."""

import json
from pathlib import Path

import pytest

FIXED = {"verdict", "ok", "status", "rows", "probability", "n", "k", "tp", "fp", "fn", "tn"}
IDENTITY = ("name", "protected", "given", "group", "stratum")
CASES = [
    pytest.param(file.parent, case, id=f"{file.parent.name} {' '.join(case['arguments'])}")
    for file in sorted(Path(__file__).parent.glob("*/recorded.json"))
    for case in json.loads(file.read_text(encoding="utf-8"))
]


def losses(old, new, place):
    if isinstance(old, dict):
        for key, value in old.items():
            if not isinstance(new, dict) or key not in new:
                yield f"{place}.{key} is gone"
            elif key in FIXED and not isinstance(value, dict | list) and value != new[key]:
                yield f"{place}.{key} was {value!r}, is {new[key]!r}"
            elif value is not None and new[key] is not None:
                yield from losses(value, new[key], f"{place}.{key}")
    elif isinstance(old, list) and place.count(".") == 1:
        for at, item in enumerate(old):
            if isinstance(item, dict) and (keys := [key for key in IDENTITY if key in item]):
                twins = [each for each in new if all(each.get(key) == item[key] for key in keys)]
                found = [list(losses(item, twin, f"{place}[{at}]")) for twin in twins]
                yield from min(found, key=len, default=[f"{place}[{at}] is gone"])


@pytest.mark.parametrize(("folder", "case"), CASES)
def test_a_released_command_loses_nothing(folder, case, cli, monkeypatch):
    monkeypatch.chdir(folder)
    ran = cli(*case["arguments"], "--json")
    assert ran.status == case["exit"], ran.out
    assert list(losses(case["json"], ran.json, "")) == []
