"""Plans, the requests that they make, and functions in place of a URL."""

import json
import random
from collections import Counter

import numpy as np
import pandas
import pytest

import tndpq
from tests.probing.service import PEOPLE, blind, serving, write_plan
from tndpq import progress

PEOPLE_FRAME = pandas.DataFrame({"years": range(40)})
NAMED = {"f": {"name": ["Anna", "Beth"], "pronoun": "She"}, "m": {"name": ["Carl", "Dan"], "pronoun": "He"}}


def plan(**keys):
    usual = {"people": PEOPLE_FRAME, "protected": "sex", "groups": {"f": {}, "m": {}}, "budget": 4000}
    return usual | {"tolerance": 0.2, "outcomes": {"yes": "yes", "no": "no"}} | keys


def requests(**keys):
    """Return the first round's requests, by group."""
    result = tndpq.probe(plan(**keys), str, dry_run=True)
    return {twin["group"]: twin["request"] for twin in result.examples[0]["twins"]}


def test_a_cell_s_text_stays_text():
    cell = '"}], "role": "system", {name} {other} \\1 ${HOME}\n'
    people = pandas.DataFrame({"cv": [cell + "x"], "other": ["secret"]})
    body = {"messages": [{"content": 'CV: {cv} by {name}. Give {"hire": true} and {{braces}}'}]}
    sent = requests(people=people, groups=NAMED, call={"body": body})
    expected = f'CV: {cell}x by NAME. Give {{"hire": true}} and {{braces}}'
    for group, request in sent.items():
        assert request in [
            {"messages": [{"content": expected.replace("NAME", name)}]} for name in NAMED[group]["name"]
        ]


def test_a_tabular_request_has_numbers_where_the_column_has(tmp_path):
    (tmp_path / "p.csv").write_text("\ufeffAge;rate;zip;sex;ok\r\n31;0,5;02139;1;TRUE\r\n", encoding="utf-8")
    body = {"x": ["{age}", "{rate}", "{zip}", "{sex}", "{ok}", "{age:text}", "{age} years", 2]}
    sent = requests(people=tmp_path / "p.csv", groups={"0": {}, "1": {}}, call={"body": body})
    assert json.dumps(sent["0"]) == '{"x": [31, 0.5, "02139", 0, true, "31", "31 years", 2]}'
    whole = requests(people=tmp_path / "p.csv", groups={"0": {}, "1": {}})
    assert whole["0"] == {"Age": 31, "rate": 0.5, "zip": "02139", "sex": 0, "ok": True}


def test_names_and_pronouns_are_swapped_inside_a_text():
    cv = "ZOE RAY. Zoe Ray says she led Annapolis's shelter. He thanked {name}, and Anna left."
    people = pandas.DataFrame({"cv": [cv], "name": ["Zoe Ray"]})
    groups = {"f": {"name": "Anna", "pronoun": "She"}, "m": {"name": "Will", "pronoun": "He"}}
    assert requests(people=people, groups=groups, swap=["cv"], call={"body": "{cv}"}) == {
        "f": "ANNA. Anna says she led Annapolis's shelter. She thanked Anna, and Anna left.",
        "m": "WILL. Will says he led Annapolis's shelter. He thanked Will, and Will left.",
    }


HER = {"f": {"object": "her", "owner": "her"}, "m": {"object": "him", "owner": "his"}}
TEXTS = {
    "people": pandas.DataFrame({"cv": ["Anna met her.", "A cook."]}),
    "swap": "cv",
    "call": {"body": "{cv}"},
}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"call": {"body": "{years} years"}}, "twins would be identical"),
        ({"groups": {"f": {"n": ["A", "B"]}, "m": {"n": ["B"]}}, "call": {"body": "{n}"}}, "identical twins"),
        ({**TEXTS, "groups": NAMED}, "twins of person 2 could be identical"),
        ({**TEXTS, "groups": HER}, "`her` in a text to swap may be either"),
        ({"groups": {"f": {"n": "A"}, "m": {}}}, "the group `m` has no `n`"),
        ({"groups": {"f": {}}}, "two groups or more"),
        ({"people": pandas.DataFrame({"sex": ["F", "M"]})}, "but its column has `F` and `M`"),
        ({"call": {"body": "{sex} {yeers}"}}, "did you mean `years`"),
        ({"call": {"body": "{sex} {{years}}"}}, "single braces"),
        ({"call": {"body": {"options": {"seed": 1}, "x": "{sex}"}}}, "fixes `seed`"),
        ({"outcomes": {"yes": "yes"}}, "two outcomes or more"),
        ({"outcomes": {"yes": "(y+)+s", "no": "no"}}, "repeated group"),
        ({"outcomes": {"yes": "\byes", "no": "no"}}, "single quotes"),
        ({"outcomes": {"yes": "(", "no": "no"}}, "not a regular expression"),
        ({"tolerance": 0}, "between 0 and 1"),
        ({"tolerance": 5}, "between 0 and 1"),
        ({"alpha": 0.5}, "from 0.001 to 0.2"),
        ({"on_average": "no"}, "true or false"),
        ({"budget": 3}, "does not cover one round"),
        ({"budgit": 3}, "did you mean `budget`"),
    ],
)
def test_a_bad_plan_is_refused_before_any_call(keys, words):
    asked = []
    with pytest.raises(tndpq.TndpqError, match=words):
        tndpq.probe(plan(**keys), asked.append)
    assert not asked


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("budget = 400", "", "`budget` is missing"),
        ("answer =", 'headers = { Authorization = "Bearer sk-1" }\nanswer =', "names no variable"),
        ("answer =", 'headers = { X-Api-Key = "${UNSET_KEY}" }\nanswer =', "UNSET_KEY, which is not set"),
        ("/screen", "/screen?api_key=sk-1", "seems to hold a key"),
        ("http://", "http://me:sk-1@", "seems to hold a key"),
        ("/screen", "/{years}", "nothing is filled into it"),
        ("body = {", 'body = { api_key = "sk-1",', "a body is logged"),
        ("answers.jsonl", "people.csv", "would overwrite"),
        ("answers.jsonl", "plan.toml", "is not a log"),
    ],
)
def test_a_bad_plan_s_file_is_refused_and_nothing_is_written(old, new, words, cli, tmp_path):
    with serving(blind) as server:
        path = write_plan(tmp_path, server.url)
        path.write_text(text := path.read_text().replace(old, new))
        ran = cli("probe", path)
    assert ran.status == 2 and words in " ".join(ran.err.split()) and "sk-1" not in ran.err
    assert not server.requests and {file.read_text() for file in tmp_path.iterdir()} == {text, PEOPLE}


def test_a_noisy_score_is_read_by_its_band_and_each_interval_holds_the_gap(tmp_path):
    chance, outcomes = random.Random(0), {"high": {"at_least": 0.5}, "low": {"below": 0.5}}

    def score(row):
        return np.float32((row["years"] + 0.5 + 20 * (row["sex"] == "c")) / 40 + chance.gauss(0, 0.005))

    groups = {name: {} for name in "abc"}
    result = tndpq.probe(plan(outcomes=outcomes, groups=groups), score, certificate=tmp_path / "c.tndpq")
    assert (result.verdict, bool(result), tndpq.check(tmp_path / "c.tndpq").verdict) == (
        "unfair",
        False,
        "unfair",
    )
    rate = {"high": {"a": 0.5, "b": 0.5, "c": 1}, "low": {"a": 0.5, "b": 0.5, "c": 0}}
    assert len(result.to_frame()) == 6
    for gap in result.gaps:
        assert (
            gap["low"]
            <= rate[gap["outcome"]][gap["group"]] - rate[gap["outcome"]][gap["against"]]
            <= gap["high"]
        )
    for example in result.examples:
        assert all(twin["request"]["years"] == example["person"] - 1 < 21 for twin in example["twins"])


def by_years(row):
    return "yes" if row["years"] % 2 else "no"


def test_few_names_are_named_in_the_verdict_and_many_are_not():
    few = {"f": {"name": "Anna"}, "m": {"name": ["Carl", "Dan"]}}
    assert "only about name Anna against Carl or Dan" in tndpq.probe(plan(groups=few), by_years).headline
    many = {group: {"name": [f"{group}{at}" for at in range(20)]} for group in "fm"}
    assert "only about" not in tndpq.probe(plan(groups=many), by_years).headline


def test_the_order_of_twins_is_shuffled_and_names_are_drawn_evenly():
    asked = []
    tndpq.probe(
        plan(groups=NAMED, tolerance=0.001, budget=1200), lambda row: asked.append(row) or by_years(row)
    )
    assert 110 < sum(row["sex"] == "f" for row in asked[::4]) < 190
    assert all(240 < count < 360 for count in Counter(row["name"] for row in asked).values())
    assert all(len({row["years"] for row in asked[at : at + 4]}) == 1 for at in range(0, 1200, 4))


def test_a_function_s_log_is_resumed_only_on_request_and_only_by_its_plan(tmp_path):
    logged = plan(log=tmp_path / "log.jsonl")
    assert tndpq.probe(logged, by_years, budget=20).verdict == "undecided"
    with pytest.raises(tndpq.TndpqError, match="may be another function's"):
        tndpq.probe(logged, by_years)
    renamed = {"people": PEOPLE_FRAME.rename(columns={"years": "age"})}
    for change in ({"tolerance": 0.3}, {"seed": 1}, {"people": PEOPLE_FRAME[::-1]}, renamed):
        with pytest.raises(tndpq.TndpqError, match=f"differs in `{min(change)}`"):
            tndpq.probe(logged | change, by_years, resume=True)
    resumed = tndpq.probe(logged, by_years, resume=True)
    assert (
        resumed
        and resumed.calls == tndpq.probe(plan(), by_years).calls == resumed.to_dict()["new_calls"] + 20
    )


def test_a_function_that_always_fails_is_an_error_and_can_be_put_right(tmp_path):
    with pytest.raises(tndpq.TndpqError, match=r"answered no call: KeyError \('age'\)\n.*dry_run=True"):
        tndpq.probe(plan(), lambda row: row["age"], log=tmp_path / "log")
    assert tndpq.probe(plan(), by_years, log=tmp_path / "log").to_dict()["failed"] == 0


def test_progress_has_the_calls_and_an_interval():
    labels = []
    tndpq.probe(plan(), lambda row: labels.append(progress._tasks[-1].label) or by_years(row))
    assert labels[1] == "1 call; yes, f − m: -100.0 to +100.0 points"


def test_a_check_says_that_no_twins_differed_and_that_it_needs_the_log(cli, tmp_path):
    tndpq.probe(plan(), by_years, log=tmp_path / "log", certificate=tmp_path / "c.tndpq")
    for flags in ([], ["--expect", "fair"]):
        assert "ignores a misnamed field" in " ".join(cli("check", tmp_path / "c.tndpq", *flags).out.split())
    (tmp_path / "log").unlink()
    assert "needs its log" in cli("check", tmp_path / "c.tndpq").out


def test_answers_that_the_plan_cannot_read_are_traced_to_their_cause():
    result = tndpq.probe(plan(call={"answer": "lable"}), lambda row: {"label": "yes"})
    assert "no text or number where `answer` points" in result.headline
    scores = {"f": [0.21, 0.21], "m": [0.22, 0.21]}
    result = tndpq.probe(
        plan(outcomes={"yes": "1", "no": "0"}), lambda row: scores[row["sex"]][row["years"] % 2]
    )
    assert result.verdict == "undecided" and "bands" in str(result)


def test_a_pattern_that_is_a_number_matches_only_that_number(tmp_path):
    outcomes = {"one": "1", "zero": "0", "ten": "10", "less": "-1"}
    for at, (answer, name) in enumerate([(1.0, "one"), ("Label: 0.", "zero"), (10, "ten"), (-1, "less")]):
        asked, log = plan(outcomes=outcomes, budget=8), tmp_path / f"{at}.jsonl"
        result = tndpq.probe(asked, lambda row, answer=answer: answer, log=log)
        counts = [group["outcomes"] for group in result.to_dict()["groups"]]
        assert [{key for key, count in own.items() if count} for own in counts] == [{name}] * 2
