"""The bets against their definition in fractions, and logs that were tampered with."""

import random
from fractions import Fraction
from itertools import permutations, product
from math import prod

import pandas
import pytest

import tndpq
from tests.probing.service import forged, records
from tndpq.kernel.log.bets import Bets, product_below

STAKES = [Fraction(1, 16), Fraction(1, 8), Fraction(1, 4), Fraction(1, 2), Fraction(9, 10)]


def scores(round, groups, outcome, one, other, squared):
    """Yield the score under every filling of the round's failed calls."""
    for filled in product(*([0, 1] if call is None else [int(call == outcome)] for call in round)):
        gaps = [filled[start + one] - filled[start + other] for start in range(0, len(round), groups)]
        yield Fraction(prod(gaps)) if squared else Fraction(sum(gaps), len(gaps))


def by_definition(rounds, groups, tolerance, rms, alpha):
    """Return the verdict and its round, multiplying every wealth at every round."""
    bounds = [(False, tolerance), *([(True, rms**2)] if rms else [])]
    bets = list(product(range(2), permutations(range(groups), 2), bounds))
    within, beyond, won = {bet: [1] * 5 for bet in bets}, {bet: [1] * 5 for bet in bets}, set()
    for number, round in enumerate(rounds, 1):
        for bet in bets:
            outcome, pair, (squared, bound) = bet
            possible = list(scores(round, groups, outcome, *pair, squared))
            scale = 1 + bound if bound >= Fraction(1, 9) else 1
            for at, stake in enumerate(STAKES):
                within[bet][at] *= 1 + stake * (bound - max(possible))
                beyond[bet][at] *= 1 + stake * (min(possible) - bound) / scale
            won |= {bet} if sum(within[bet]) * alpha >= 5 else set()
        if sum(map(sum, beyond.values())) * alpha >= 5 * len(bets):
            return False, number
        if len(won) == len(bets):
            return True, number
    return None, len(rounds)


def test_the_bets_decide_at_the_round_that_their_definition_does():
    seen = set()
    for seed in range(18):
        chance = random.Random(seed)
        groups, tolerance = 2 + (seed % 6 == 5), Fraction(chance.choice([10, 20, 30]), 100)
        rms, gap = 3 * tolerance if seed % 2 else None, (0, 0.25, 0.8)[seed // 6]
        rounds = [
            tuple(
                None if chance.random() < 0.02 else int(chance.random() < 0.1 + gap * (place % groups == 0))
                for place in range(groups * (2 if rms else 1))
            )
            for _ in range(70)
        ]
        bets = Bets(groups, 2, tolerance, rms, Fraction(1, 10))
        for start in range(0, 70, size := chance.choice([1, 7, 70])):
            bets.extend(rounds[start : start + size])
        assert (bets.fair, bets.rounds) == by_definition(rounds, groups, tolerance, rms, Fraction(1, 10))
        seen.add(bets.fair)
    assert seen == {True, False, None}


def test_a_product_is_rounded_down_and_only_a_little():
    chance = random.Random(0)
    for _ in range(100):
        factors = [Fraction(chance.randint(700, 1300), 997) for _ in range(5)]
        counts = [chance.randint(0, 200) for _ in factors]
        exact = prod(map(pow, factors, counts)) * 2**128
        assert exact * (1 - Fraction(1, 2**100)) - 1 <= product_below(factors, counts) <= exact


@pytest.fixture(scope="module")
def passed(tmp_path_factory):
    """A fair log's records and text, and its certificate without the log's hash."""
    folder = tmp_path_factory.mktemp("fair")
    plan = {"people": pandas.DataFrame({"x": range(50)}), "protected": "sex", "budget": 999, "tolerance": 0.2}
    plan |= {
        "groups": {"f": {"name": ["A", "B"]}, "m": {"name": ["C", "D"]}},
        "outcomes": {"0": "0", "1": "1"},
    }
    assert tndpq.probe(plan, lambda row: row["x"] % 2, log=folder / "log", certificate=folder / "c.tndpq")
    proof = 'log "log"\nprotected sex\ntarget answer\n1. fair sex within 0.2 between twins rms 0.6 by bets\n'
    return folder, records(folder / "log"), (folder / "log").read_text(), proof


def renumbered(lines, numbers):
    return [line | {"round": numbers(line["round"])} if "round" in line else line for line in lines]


def without(lines, round):
    return [line for line in lines if line.get("round") != round]


def test_a_log_checks_however_its_lines_end(passed, checked_log):
    assert checked_log("\ufeff" + passed[2].replace("\n", "\r\n")).status == 0
    assert checked_log(forged(passed[1])).status == 0


@pytest.fixture
def checked_log(passed, cli, tmp_path):
    def check(text, proof=passed[3]):
        (tmp_path / "log").write_bytes(text.encode())
        (tmp_path / "p.tndpq").write_text(proof)
        return cli("check", tmp_path / "p.tndpq", "--expect", "fair")

    return check


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: lines[:6] + lines[10:],
        lambda lines: lines[:6] + lines[10:14] + lines[6:10] + lines[14:],
        lambda lines: [*lines[:6], lines[6].replace('"answer":"', '"answer":" '), *lines[7:]],
        lambda lines: [lines[0].replace('"1/5"', '"2/10"'), *lines[1:]],
    ],
    ids=["deleted", "reordered", "altered", "another plan"],
)
def test_an_edited_log_fails(edit, passed, checked_log):
    text = "".join(edit(passed[2].splitlines(keepends=True)))
    ran = checked_log(text)
    assert ran.status == 2 and "altered or moved" in " ".join(ran.out.split())
    assert "SHA-256 differs" in " ".join(checked_log(text, (passed[0] / "c.tndpq").read_text()).out.split())


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (lambda lines: without(lines, 3), "2 whole rounds decide nothing"),
        (
            lambda lines: renumbered(without(lines, 3), lambda n: n - (n > 3)),
            "not the one that the seed gives",
        ),
        (
            lambda lines: renumbered(lines, lambda n: {2: 3, 3: 2}.get(n, n)),
            "not the one that the seed gives",
        ),
        (
            lambda lines: [*lines[:5], lines[5] | {"fields": ["Z"]}, *lines[6:]],
            "not the one that the seed gives",
        ),
        (lambda lines: [lines[0] | {"seed": "1"}, *lines[1:]], "not the one that the seed gives"),
        (lambda lines: [*lines[:6], lines[5], *lines[6:]], "there twice"),
        (lambda lines: [*lines, lines[5] | {"round": 9999}], "missing or incomplete"),
        (lambda lines: [*lines, lines[5] | {"asking": 3}], "no such call"),
        (lambda lines: [*lines, lines[5] | {"round": "1"}], "is not a call"),
        (lambda lines: lines[:-3], "decide nothing"),
        (lambda lines: [lines[0] | {"outcomes": {"0": "x", "1": "y"}}, *lines[1:]], "match no one outcome"),
        (lambda lines: [line | {"id": "same"} if "round" in line else line for line in lines], "a cache"),
    ],
)
def test_new_hashes_do_not_save_a_log_that_departs_from_its_plan(edit, words, passed, checked_log):
    ran = checked_log(forged(edit(passed[1])))
    assert ran.status != 0 and words in " ".join(ran.out.split())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.2", "0.1"),
        ("rms 0.6", "rms 0.5"),
        (" between twins rms 0.6", ""),
        ("fair sex within", "unfair sex beyond"),
        ("target answer", "target other"),
        ("target answer", "target answer\nalpha 0.01"),
        ("target answer", "target answer\ngraph sex, answer"),
        ("target answer", 'target answer\nlog "log"'),
        ("by bets", "by auto"),
    ],
)
def test_a_log_proves_only_what_its_plan_asked(old, new, passed, checked_log):
    assert checked_log(passed[2], passed[3].replace(old, new)).status in (1, 2)
