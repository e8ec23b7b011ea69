"""How often `--membership` passes an unfair classifier, and what it proves when probabilities are sharp.

Each run is `verify --ratio 0.8`. The probabilities are from Beta(0.25, 1), or in the sharp cases within
0.04 of 0 or 1. The true ratio is that of 2,000,000 rows whose groups are known.
"""

import sys
from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas

import tndpq

Rate = Callable[[np.ndarray, np.ndarray], np.ndarray]
UNFAIR: dict[str, Rate] = {
    "The group is treated worse": lambda member, p: 0.6 - 0.162 * member,
    "Its places are": lambda member, p: 0.64 - 0.29 * p,
    "Both": lambda member, p: 0.62 - 0.09 * member - 0.14 * p,
    "The group worse, its places better": lambda member, p: 0.58 - 0.25 * member + 0.22 * p,
}
"""The chance of approval, from whether a person is of the group, and from the probability of that."""
ASKED = {"target": "approved", "protected": "race", "membership": "race: black = p", "favourable": "yes"}


def sample(seed: int, rate: Rate, rows: int = 20_000, sharp: float | None = None) -> pandas.DataFrame:
    """The probabilities are from Beta(0.25, 1), or within `sharp` of 0 or 1."""
    chance = np.random.default_rng(seed)
    p = chance.beta(0.25, 1, rows)
    if sharp is not None:
        p = abs((chance.random(rows) < 0.3) - sharp * chance.random(rows))
    member = chance.random(rows) < p
    approved = np.where(chance.random(rows) < rate(member, p), "yes", "no")
    return pandas.DataFrame({"p": p, "approved": approved, "member": member})


def least_favourable(member: np.ndarray, p: np.ndarray) -> np.ndarray:
    """A ratio just under 0.8 at the very end of Fréchet's range: all who seem of the other group mislead."""
    return np.where(member, np.where(p < 0.5, 0, 0.49), np.where(p < 0.5, 0.59, 1))


def row(name: str, rate: Rate, runs: int, sharp: float | None = None) -> None:
    everyone = sample(runs, rate, 2_000_000, sharp)
    rates = (everyone.approved == "yes").groupby(everyone.member).mean()
    verdicts, waived, covered = Counter[str](), Counter[str](), 0
    for seed in range(runs):
        rows = sample(seed, rate, sharp=sharp).drop(columns="member")
        result = tndpq.verify(rows, **ASKED, ratio=0.8)
        verdicts[result.verdict] += 1
        waived[tndpq.verify(rows, **ASKED, ratio=0.8, allow_untested=True).verdict] += 1
        groups = {group["label"]: group["frechet"] for group in result.findings[0].membership["groups"]}
        pairs = (groups["black"], rates[True]), (groups["other"], rates[False])
        covered += all(span["least"] <= truth <= span["most"] for span, truth in pairs)
    counts = (" / ".join(str(own[v]) for v in ("fair", "undecided", "unfair")) for own in (verdicts, waived))
    print(f"| {name} | {rates[True] / rates[False]:.3f} | {' | '.join(counts)} | {covered} |", flush=True)


def main(runs: int) -> None:
    print(
        f"| {runs} runs of 20,000 rows | True ratio | Fair / undecided / unfair | With `--allow-untested` ",
        end="",
    )
    print("| Fréchet's ranges hold the truth |\n|---|---|---|---|---|")
    for name, rate in UNFAIR.items():
        row(name, rate, runs)
    row("Sharp: no gap", lambda member, p: 0.6 + 0 * p, runs, 0.04)
    row("Sharp: a wide gap", lambda member, p: 0.6 - 0.24 * member, runs, 0.04)
    row("Sharp: just unfair, and every doubtful row misleads", least_favourable, runs, 0.04)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
