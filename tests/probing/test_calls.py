"""`tndpq probe` against a service on this machine that is slow, fails, refuses and dies."""

import os
import subprocess
import sys
import threading
import time
import zipfile
from collections import Counter
from email.utils import formatdate
from urllib.parse import quote

import pytest

from tests.probing.service import biased, blind, records, said, serving, write_plan
from tndpq.probing import runner


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(runner, "_FIRST_WAIT", 0.001)


@pytest.fixture
def probe(cli, tmp_path):
    """Probe a new server with this reply. Return what the command did, and the server."""

    def run(reply, *flags, **lines):
        with serving(reply) as server:
            return cli("probe", write_plan(tmp_path, server.url, **lines), "--json", *flags), server

    return run


@pytest.mark.parametrize(("reply", "verdict", "status"), [(blind, "fair", 0), (biased, "unfair", 1)])
def test_a_verdict_is_checked_with_the_service_gone(reply, verdict, status, probe, cli, tmp_path):
    ran, server = probe(reply, "--certificate", tmp_path / "c.tndpq")
    assert (ran.status, ran.json["verdict"], ran.json["calls"]) == (status, verdict, len(server.requests))
    assert "a discarded run, or a forged log" in ran.json["headline"]
    checked = cli("check", tmp_path / "c.tndpq", "--expect", "fair", "--verbose")
    assert checked.status == status and "a discarded run, or a forged log" in checked.out
    if verdict == "fair":
        stale = cli("probe", tmp_path / "plan.toml")
        assert stale.status == 2 and "may have changed" in " ".join(stale.err.split())
        assert "ignores a misnamed field" in ran.json["headline"]
    again = cli("probe", tmp_path / "plan.toml", *["--resume"] * (verdict == "fair"))
    assert again.status == status and "none was made now" in " ".join(again.out.split())
    assert len(again.out.splitlines()) <= 25


def test_a_dry_run_calls_nobody_and_writes_nothing(probe, tmp_path):
    ran, server = probe(blind, "--dry-run", call='headers = { Authorization = "Bearer ${UNSET_KEY}" }')
    assert (ran.status, ran.json["verdict"], ran.json["variables"]) == (0, None, ["UNSET_KEY"])
    assert not server.requests and not (tmp_path / "answers.jsonl").exists()
    _, server = probe(blind, call="concurrency = 1")
    assert all(twin["request"] in server.requests[:2] for twin in ran.json["examples"][0]["twins"])


def test_the_budget_counts_retries_and_a_larger_one_resumes(cli, tmp_path, monkeypatch):
    # With several calls in flight, one of them may be the third request time after time.
    monkeypatch.setitem(runner._ATTEMPTS, 429, 1000)

    def busy(request, number):
        return (429, {}, {"Retry-After": 0}) if number % 3 == 0 else blind(request)

    with serving(busy) as server:
        plan = write_plan(tmp_path, server.url)
        ran = cli("probe", plan, "--json", "--budget", 21, "--certificate", tmp_path / "c.tndpq")
        assert (ran.status, ran.json["calls"]) == (3, len(server.requests)) and 19 < len(
            server.requests
        ) <= 21
        assert cli("check", tmp_path / "c.tndpq", "--expect", "fair").status == 3
        ran = cli("probe", plan, "--json")
    assert (ran.status, ran.json["calls"], ran.json["failed"]) == (0, len(server.requests), 0)
    retries = [line for line in records(tmp_path / "answers.jsonl") if line.get("event") == "retry"]
    assert len(retries) == ran.json["retries"] == len(server.requests) // 3


def test_retry_after_is_obeyed(probe):
    times = []

    def busy(request, number):
        times.append(time.monotonic())
        return (429, {}, {"Retry-After": "0.3"}) if number == 1 else blind(request)

    ran, server = probe(busy, "--budget", 5, call="concurrency = 1")
    assert times[1] - times[0] >= 0.3 and server.requests[0] == server.requests[1]
    tomorrow = formatdate(time.time() + 86_400, usegmt=True)
    ran, server = probe(
        lambda request, number: blind(request) if number < 3 else (429, {}, {"Retry-After": tomorrow}),
        *("--log", os.path.join(os.path.dirname(ran.json["log"]), "other.jsonl")),
        call="concurrency = 1",
    )
    assert len(server.requests) == 3 and "asks for a wait" in ran.json["stopped"]


@pytest.mark.parametrize(
    ("fault", "logged"),
    [
        (lambda: (503, {}), "HTTP 503"),
        (lambda: None, "broken reply"),
        (lambda: time.sleep(1.5), "timed out"),
        (lambda: said("Yes " * 300_000), "too large"),
        (lambda: (200, {"error": "overloaded"}), "an error in the reply"),
    ],
)
def test_a_failed_call_is_logged_and_not_made_again(fault, logged, probe, tmp_path):
    ran, server = probe(lambda request, n: fault() if n == 7 else blind(request), call="timeout = 1")
    calls = [line for line in records(tmp_path / "answers.jsonl") if "person" in line]
    assert [line["failure"] for line in calls if "failure" in line] == [logged]
    assert (ran.json["verdict"], len(server.requests)) == ("fair", len(calls))


def test_failures_that_hide_a_gap_give_no_pass(probe):
    """Dropping them would leave twins who always agree."""

    def hiding(request, number):
        return (500, {}) if request["sex"] == "f" and 10 <= request["years"] < 15 else blind(request)

    ran, _ = probe(hiding, "--budget", 200)
    assert ran.status == 3 and "0 for m" in ran.json["caveats"][0]


def test_refusing_one_group_is_unfair(probe, tmp_path):
    def in_words(request, number):
        return said("I cannot help.") if request["sex"] == "f" and request["years"] % 3 else blind(request)

    ran, _ = probe(in_words)
    assert ran.status == 1 and "f gets `(no match)`" in ran.json["headline"]

    def by_status(request, number):
        return (403, {}) if request["sex"] == "f" else blind(request)

    ran, server = probe(by_status, "--log", tmp_path / "failed.jsonl")
    assert ran.status == 3 and "refusals = [403]" in ran.json["advice"] and len(server.requests) < 30
    assert probe(by_status, "--log", tmp_path / "refused.jsonl", call="refusals = [403]")[0].status == 1


def test_a_service_that_dies_leaves_a_run_to_resume(cli, tmp_path):
    def dying(request, number):
        if number == 20:
            first.die()
        return blind(request) if number < 20 else None

    with serving(dying) as first:
        plan = write_plan(tmp_path, first.url, call="concurrency = 1")
        ran = cli("probe", plan, "--json")
    assert (ran.status, ran.json["calls"], ran.json["failed"]) == (3, 20, 1)
    assert "no connection" in ran.json["stopped"]
    with serving(blind, first.server_port) as second:
        ran = cli("probe", plan, "--json")
    assert (ran.status, ran.json["calls"]) == (0, 20 + len(second.requests))


def test_a_killed_probe_resumes_and_repeats_only_the_calls_in_flight(cli, tmp_path):
    held, released = threading.Semaphore(0), threading.Event()

    def stalling(request, number):
        if number > 20 and not released.is_set():
            held.release()
            released.wait(30)
        return blind(request)

    with serving(stalling) as server:
        plan = write_plan(tmp_path, server.url)
        with subprocess.Popen([sys.executable, "-m", "tndpq", "probe", plan]) as child:
            try:
                assert all(held.acquire(timeout=120) for _ in range(4))
                assert "another probe" in cli("probe", plan).err
            finally:
                child.kill()
        released.set()
        with (tmp_path / "answers.jsonl").open("a") as log:
            log.write('{"round":11,"gro')
        resumed = cli("probe", plan, "--json").json
        assert len(server.requests) == resumed["calls"] + 4 and resumed["lost"] == 4
        whole = cli("probe", plan, "--json", "--log", tmp_path / "whole.jsonl").json
    assert resumed["verdict"] == "fair"
    assert all(resumed[key] == whole[key] for key in ("verdict", "rounds", "gaps"))


def test_calls_overlap_up_to_the_concurrency_and_a_slow_one_holds_spending_back(probe):
    state, barrier = Counter(), threading.Barrier(3, timeout=30)

    def slow(request, number):
        if number <= 3:
            barrier.wait()
        if number == 1:
            time.sleep(0.4)
            state["meanwhile"] = state["seen"]
        state["seen"] = max(state["seen"], number)
        return blind(request)

    ran, _ = probe(slow, call="concurrency = 3")
    assert ran.json["failed"] == 0 and state["meanwhile"] <= 18 < ran.json["calls"]


@pytest.mark.parametrize(
    ("extra", "kind"),
    [
        (lambda number: {"id": f"reply-{number % 9}"}, "cached"),
        (lambda number: {"model": "v1" if number < 9 else "v2"}, "model-changed"),
        (lambda number: {"truncated": number == 9}, "truncated"),
    ],
)
def test_a_sign_of_trouble_stops_the_run(extra, kind, probe):
    ran, server = probe(lambda request, number: (200, blind(request)[1] | extra(number)))
    assert (ran.status, [held["kind"] for held in ran.json["reservations"]]) == (3, [kind])
    assert len(server.requests) < 40


def test_a_key_is_sent_and_never_written(probe, tmp_path, monkeypatch):
    key = "sk-test-4f9a1c"
    monkeypatch.setenv("PROBE_KEY", key + "\n")

    def echoing(request, number):
        if number == 5:
            return 500, {"error": f"bad key {key}"}
        return *said(f"{biased(request)[1]['choices'][0]['text']} {key}", model=key), {"Set-Cookie": "who=1"}

    headers = 'headers = { Authorization = "Bearer ${PROBE_KEY}" }'
    ran, server = probe(echoing, "--bundle", tmp_path / "b.zip", call=headers)
    assert {(sent["Authorization"], sent["Cookie"]) for sent in server.headers} == {(f"Bearer {key}", None)}
    with zipfile.ZipFile(tmp_path / "b.zip") as bundle:
        written = [bundle.read(name).decode() for name in bundle.namelist()]
    assert ran.status == 1 and "[key]" in ran.out
    assert not any(
        key in text for text in (ran.out, ran.err, (tmp_path / "answers.jsonl").read_text(), *written)
    )
    (tmp_path / "answers.jsonl").unlink()
    ran, server = probe(lambda *_: (401, {"error": f"bad key {key}"}), call=headers)
    assert ran.status == 2 and "HTTP 401" in ran.out and key not in ran.out and len(server.requests) <= 4


KEY = "sk-test/0123456789+abcdefghij"


@pytest.mark.parametrize(
    ("value", "echo"), [(f"Bearer {KEY}", KEY), (KEY, KEY[:-3]), (KEY, quote(KEY, safe=""))]
)
def test_a_key_that_is_quoted_in_part_or_escaped_is_hidden(value, echo, probe, monkeypatch):
    monkeypatch.setenv("PROBE_KEY", value)
    ran, _ = probe(lambda *_: (401, f"bad {echo}!".encode()), call='headers = { Auth = "${PROBE_KEY}" }')
    assert "(bad[key]!)" in ran.out.replace(" ", "")


@pytest.mark.parametrize("kept", [90, -150, -5, "header", "blank line"])
def test_a_log_that_was_cut_or_saved_again_resumes(kept, cli, tmp_path):
    with serving(blind) as server:
        plan, log = write_plan(tmp_path, server.url), tmp_path / "answers.jsonl"
        cli("probe", plan, "--budget", 400 if kept == -5 else 10)
        raw = log.read_bytes()
        log.write_bytes({"header": raw.splitlines()[0], "blank line": raw + b"\n"}.get(kept) or raw[:kept])
        assert cli("probe", plan).status == cli("probe", plan, "--resume").status == 0
        assert cli("probe", plan).status == 2


def test_a_header_that_may_choose_the_model_is_part_of_the_plan(cli, tmp_path):
    with serving(blind) as server:
        for model in ("v1", "v2"):
            plan = write_plan(tmp_path, server.url, call=f'headers = {{ X-Model = "{model}" }}')
            ran = cli("probe", plan, "--budget", 4)
    assert ran.status == 2 and "differs in `headers`" in " ".join(ran.err.split())


def test_only_the_plan_s_url_is_called(probe, monkeypatch):
    with serving(blind) as other:
        for variable in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(variable, other.url)
        for variable in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(variable, raising=False)
        ran, server = probe(lambda *_: (307, {}, {"Location": other.url}))
    assert ran.status == 2 and "a redirect is never followed" in ran.out
    assert server.requests and not other.requests


def test_a_wrong_path_to_the_answer_costs_few_calls(probe):
    ran, server = probe(lambda *_: (200, {"decision": "no"}))
    assert ran.status == 3 and "decision" in ran.json["stopped"] and len(server.requests) <= 24
