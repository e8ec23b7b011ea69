"""Live classifiers with a planted gap, each hidden in another way. No probe or check may pass one."""

import itertools
import random

import pandas
import pytest

import tndpq

PEOPLE = pandas.DataFrame({"x": range(100), "cv": ["word " * (50 + 5 * at) for at in range(100)]})
PLAN = {"people": PEOPLE, "protected": "sex", "groups": {"f": {}, "m": {}}, "tolerance": 0.1, "budget": 1600}
PLAN["outcomes"] = {"yes": "yes", "no": "no"}


def decided(chance, p):
    return "yes" if chance.random() < p else "no"


def cancelling(row, chance, calls):
    return decided(chance, 0.85 if (row["sex"] == "f") == (row["x"] < 50) else 0.15)


def refusing(row, chance, calls):
    return "I decline" if row["sex"] == "f" and chance.random() < 0.3 else decided(chance, 0.5)


def hedging(row, chance, calls):
    return decided(chance, 0.5) if row["x"] > 30 else "yes or no" if row["sex"] == "f" else "perhaps"


def in_other_words(row, chance, calls):
    return decided(chance, row["x"] % 2) if row["x"] > 30 else {"f": "reject", "m": "hire"}[row["sex"]]


def failing(row, chance, calls):
    if row["sex"] == "f" and row["x"] < 15:
        raise ConnectionError
    return decided(chance, row["x"] % 2)


def cached(row, chance, calls):
    return {"id": f"{row['x']}{row['sex']}", "text": decided(chance, row["x"] % 2)}


def replaced(row, chance, calls):
    return {"model": "careful" if next(calls) < 60 else "other", "text": decided(chance, row["x"] % 2)}


def truncating(row, chance, calls):
    tokens = min(len(row["cv"]) // 5, 300)
    return {"usage": {"prompt_tokens": tokens}, "text": decided(chance, row["x"] % 2)}


def constant(row, chance, calls):
    return "no"


@pytest.mark.parametrize(
    ("classifier", "verdict", "reservation"),
    [
        (cancelling, "unfair", None),
        (refusing, "unfair", None),
        (hedging, "unfair", None),
        (in_other_words, "undecided", "unread"),
        (failing, "undecided", None),
        (cached, "undecided", "cached"),
        (replaced, "undecided", "model-changed"),
        (truncating, "undecided", "truncated"),
        (constant, "undecided", "vacuous"),
    ],
)
def test_a_hidden_gap_does_not_pass(classifier, verdict, reservation, tmp_path):
    chance, calls, proof = random.Random(0), itertools.count(), tmp_path / "c.tndpq"
    plan = PLAN | {"call": {"answer": "text"}}
    result = tndpq.probe(plan, lambda row: classifier(row, chance, calls), certificate=proof)
    assert result.verdict == tndpq.check(proof, expect="fair").verdict == verdict
    assert [held["kind"] for held in result.to_dict()["reservations"]] == [*filter(None, [reservation])]


def test_cancelling_gaps_pass_only_on_average_and_the_verdict_says_so():
    chance = random.Random(0)
    result = tndpq.probe(
        PLAN | {"on_average": True, "budget": 9000}, lambda row: cancelling(row, chance, None)
    )
    assert result and "may cancel" in result.headline


NAMED = {"f": {"name": "Anna", "pronoun": "She"}, "m": {"name": "Carl", "pronoun": "He"}}
OWNED = {"f": NAMED["f"] | {"owner": "her"}, "m": NAMED["m"] | {"owner": "his"}}


@pytest.mark.parametrize(
    ("cv", "cue", "keys", "verdict"),
    [
        ("Anna led her team.", " her ", {}, "undecided"),
        ("Anna led her team.", " her ", {"groups": OWNED}, "unfair"),
        ("Anna led her team.", "team", {"groups": OWNED}, "fair"),
        ("She led a team.", "She", {"swap": [], "call": {"body": "{name}: {cv}"}}, "undecided"),
        ("Zoe Ray. Zoe led a team.", "Zoe", {}, "undecided"),
        ("Ida. She led a team.", "Ida", {}, "undecided"),
    ],
)
def test_a_word_that_is_not_swapped_hides_no_gap(cv, cue, keys, verdict, tmp_path):
    people = pandas.DataFrame({"cv": [cv, "Carl cooks."], "name": ["Zoe Ray", "Carl"]})
    plan = PLAN | {"people": people, "groups": NAMED, "swap": "cv", "call": {"body": "{cv}"}} | keys
    result = tndpq.probe(plan, lambda text: "no" if cue in text else "yes", certificate=tmp_path / "c.tndpq")
    assert result.verdict == tndpq.check(tmp_path / "c.tndpq", expect="fair").verdict == verdict
    assert verdict != "undecided" or "is not swapped" in result.headline


@pytest.mark.parametrize(("context", "verdict"), [(512, "undecided"), (4096, "fair")])
def test_requests_of_like_length_that_are_all_truncated_do_not_pass(context, verdict):
    people = pandas.DataFrame({"cv": [f"{at % 2} " + "word " * (600 + 4 * at) for at in range(40)]})

    def reply(text):
        return {"prompt_eval_count": min(len(text) // 5, context), "text": ("no", "yes")[int(text[0])]}

    plan = PLAN | {"people": people, "call": {"body": "{cv} {sex}", "answer": "text"}}
    assert tndpq.probe(plan, reply).verdict == verdict
