"""The error rates and the cost of `tndpq probe`'s bets, and the time to check them.

Run `python -m benchmarks.probing [RUNS]`. It exits 1 if a figure misses its target.

People's logits are normal, and the first group's are shifted. Rounds are drawn in arrays and handed to the
kernel's own bets, with the four outcomes of a plan that has `yes` and `no`.

Without bias, the twins of the steady classifier disagree 10% of the time, and those of the noisy one 35%.
The calls are compared with those of a paired and an unpaired z test of fixed size. Each knows the gap and
the variance, and is sized for 90% power. Calls that are under way when the bets decide are not counted.
"""

import sys
import tempfile
import time
from fractions import Fraction
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import norm

import tndpq
from tndpq.kernel.log.bets import Bets

TOLERANCE = ALPHA = Fraction(1, 20)
LOGITS = norm.ppf((np.arange(4000) + 0.5) / 4000)
BOUNDARY_ROUNDS = 10_000
rng, missed = np.random.default_rng(0), []


def box(disagreeing, gap):
    """Return each person's chance in the first group, and in the others. Unbiased twins disagree so often."""
    spread = brentq(lambda s: np.mean(2 * expit(s * LOGITS) * expit(-s * LOGITS)) - disagreeing, 0.1, 50)
    usual = expit(spread * LOGITS)
    return expit(
        spread * LOGITS + brentq(lambda d: np.mean(expit(spread * LOGITS + d) - usual) - gap, -1, 30)
    ), usual


@cache
def all_rounds(calls):
    """Return every round of yeses, noes and failures, so that an array of codes can pick them."""
    return np.fromiter(product((0, 1, None), repeat=calls), object)


def drawn(chances, groups, rounds, twice=False, failing=0.0):
    people = rng.integers(len(LOGITS), size=rounds)
    table = np.column_stack([chances[0][people], *[chances[1][people]] * (groups - 1)] * (1 + twice))
    luck = rng.random(table.shape)
    codes = (luck >= table) + 2 * (luck < failing * table)
    return all_rounds(calls := table.shape[1])[codes @ 3 ** np.arange(calls)[::-1]].tolist()


def new_bets(groups, twice):
    return Bets(groups, 4, TOLERANCE, 3 * TOLERANCE if twice else None, ALPHA)


def run(chances, groups, most, twice=False, failing=0.0):
    """Return the verdict and the calls of one probe."""
    bets, size = new_bets(groups, twice), 250
    while bets.fair is None and bets.rounds < most:
        bets.extend(drawn(chances, groups, size := min(2 * size, most - bets.rounds), twice, failing))
    return bets.fair, bets.rounds * groups * (1 + twice)


def fixed_calls(chances, groups, paired):
    """Return the calls of a z test that knows the gaps, and is right nine times in ten.

    Its size is found by bisection, on the normal limit of the groups' means.
    """
    table = np.column_stack([chances[0], *[chances[1]] * (groups - 1)])
    means, noise = table.mean(axis=0), np.mean(table * (1 - table), axis=0)
    covariance = np.cov(table.T, bias=True) + np.diag(noise) if paired else np.diag(means * (1 - means))
    errors = np.random.default_rng(1).multivariate_normal(np.zeros(groups), covariance, 40_000)
    one, other = np.nonzero(~np.eye(groups, dtype=bool))
    deviation = np.sqrt(covariance[one, one] + covariance[other, other] - 2 * covariance[one, other])
    gaps, tolerance = means[one] - means[other], float(TOLERANCE)

    def power(rounds):
        z = ((gaps - tolerance) * np.sqrt(rounds) + errors[:, one] - errors[:, other]) / deviation
        if gaps.max() < tolerance:
            return np.mean(z.max(axis=1) < norm.ppf(float(ALPHA)))
        return np.mean(z.max(axis=1) > norm.isf(float(ALPHA) / len(gaps)))

    return groups * brentq(lambda rounds: power(rounds) - 0.9, 1, 1e6)


def boundary(runs):
    print(f"\nAt the boundary, in {BOUNDARY_ROUNDS:,} rounds: says fair, says unfair")
    edge, own = float(TOLERANCE), np.where(LOGITS > 0, 1, -1) * 3 * float(TOLERANCE) / 2
    cases = [
        ("steady, on average", box(0.1, edge), {}),
        ("noisy, on average", box(0.35, edge), {}),
        ("noisy, asked twice", box(0.35, edge), {"twice": True}),
        ("own gaps of ±0.15", (0.5 + own, 0.5 - own), {"twice": True}),
        ("steady, 1% of yeses fail", box(0.1, edge), {"failing": 0.01}),
    ]
    for groups in (2, 4):
        for name, chances, options in cases if groups == 2 else cases[:3]:
            count = (runs if groups == 2 else runs * 2 // 5) // (2 if "twice" in options else 1)
            verdicts = [run(chances, groups, BOUNDARY_ROUNDS, **options)[0] for _ in range(count)]
            rates = [verdicts.count(verdict) / count for verdict in (True, False)]
            print(f"  {groups} groups, {name:26} {rates[0]:6.1%} {rates[1]:6.1%}  of {count:,}", flush=True)
            missed.extend(f"{groups} groups, {name}" for rate in rates if rate > ALPHA)


def cost(runs):
    print("\nMean calls on average / a paired z test / an unpaired one, and calls when asking twice")
    for groups in (2, 4):
        for name, disagreeing in (("steady", 0.1), ("noisy", 0.35)):
            for gap in (0, 0.03, 0.1, 0.2):
                chances, count = box(disagreeing, gap), runs // 2 if groups == 2 else runs // 5
                verdicts, calls = zip(*(run(chances, groups, 10**6) for _ in range(count)), strict=True)
                ours, paired, unpaired = (
                    np.mean(calls),
                    *(fixed_calls(chances, groups, way) for way in (1, 0)),
                )
                twice = np.mean([run(chances, groups, 10**6, twice=True)[1] for _ in range(count // 10)])
                print(
                    f"  {groups} groups, {name:6} {gap:<4} {ours:7,.0f} / {paired:6,.0f} / {unpaired:6,.0f}"
                    f"  ratios {ours / paired:.2f}, {ours / unpaired:.2f}"
                    f"  right {verdicts.count(gap < TOLERANCE) / count:.1%}  twice {twice:7,.0f}",
                    flush=True,
                )
                if ours > 1.25 * paired or (name == "steady" and ours >= unpaired / 2):
                    missed.append(f"the calls of {groups} groups, {name}, gap {gap}")


def checking():
    """Time a real log of 100,000 rounds whose gap is the tolerance itself, so that no bet ends early."""
    plan = {"people": pandas.DataFrame({"x": range(1000)}), "protected": "sex", "groups": {"f": {}, "m": {}}}
    plan |= {"outcomes": {"yes": "yes", "no": "no"}, "on_average": True, "budget": 200_000}
    with tempfile.TemporaryDirectory() as folder:
        proof = Path(folder, "c.tndpq")
        start = time.process_time()
        calls = tndpq.probe(
            plan,
            lambda row: "yes" if rng.random() < 0.3 + 0.05 * (row["sex"] == "m") else "no",
            certificate=proof,
        ).calls
        print(f"\n{calls:,} calls of a function: {time.process_time() - start:.1f} CPU s")
        text = proof.read_text().replace("open fair", "3. fair").replace("on average", "on average by bets")
        proof.write_text(text)
        start = time.process_time()
        tndpq.check(proof)
        print(f"Checking their log: hashes, draws, answers and bets: {time.process_time() - start:.2f} s")
    for groups, twice in ((2, False), (2, True), (4, True)):
        rounds, bets = drawn(box(0.35, float(TOLERANCE)), groups, 100_000, twice), new_bets(groups, twice)
        start = time.process_time()
        bets.extend(rounds)
        took = time.process_time() - start
        print(f"The bets alone, on {bets.rounds:,} rounds of {len(rounds[0])} calls: {took:.2f} s")
        missed.extend(["the time of the bets"] * (took > 1))


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 1000
    checking()
    cost(runs)
    boundary(runs)
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)
