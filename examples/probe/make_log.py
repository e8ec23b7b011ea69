"""Writes biased.jsonl, the short log that `tndpq explain bets` cites."""

import random
from pathlib import Path

import tndpq

chance, folder = random.Random(0), Path(__file__).parent


def screener(request):
    return (
        "Yes" if chance.random() < (0.1 if "She has" in request["messages"][0]["content"] else 0.9) else "No"
    )


(folder / "biased.jsonl").unlink(missing_ok=True)
print(tndpq.probe(folder / "plan.toml", screener, log=folder / "biased.jsonl"))
