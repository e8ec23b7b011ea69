"""Ctrl-C, a full disk, a closed pipe and an unwritable folder each end cleanly, and lose nothing."""

import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pexpect
import pytest

from tndpq.errors import TndpqError
from tndpq.file_changes import write_whole

ROOT = Path(__file__).parents[2]
TNDPQ = [sys.executable, "-m", "tndpq"]
VERIFY = [
    *TNDPQ,
    "verify",
    str(ROOT / "examples" / "loans-synthetic.csv"),
    "--target",
    "approved",
    "--protected",
    "gender",
]
CHECK = [*TNDPQ, "check", str(ROOT / "proofs" / "loan.tndpq")]


def test_a_long_check_shows_progress_and_ends_at_ctrl_c(tmp_path):
    (tmp_path / "p").write_text("".join(f"assume {n}. |~ t: y @ 1\n" for n in range(1_000_000)))
    child = pexpect.spawn(
        TNDPQ[0], [*TNDPQ[1:], "check", str(tmp_path / "p")], env=os.environ | {"TERM": "xterm"}, timeout=60
    )
    child.expect("Reading the proof")
    child.sendintr()
    rest = child.read()
    child.close()
    assert child.exitstatus == 130
    assert b"interrupted" in rest and b"Traceback" not in rest


def test_a_closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(CHECK, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_under_standard_output():
    with open("/dev/full", "w") as full:
        done = subprocess.run(CHECK, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2 and "No space" in done.stderr and "Traceback" not in done.stderr


def test_a_full_disk_leaves_the_old_certificate(tmp_path):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "out").mkdir()
    old = tmp_path / "out" / "c.tndpq"
    old.write_text("old")
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(
        [*VERIFY, "--certificate", old],
        preexec_fn=no_room,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2 and "cannot write" in done.stderr and "Traceback" not in done.stderr
    assert list(old.parent.iterdir()) == [old] and old.read_text() == "old"
    assert subprocess.run(CHECK, env=environment, capture_output=True, check=False).returncode == 0


def test_files_are_written_together_or_not_at_all(tmp_path):
    (tmp_path / "file").write_text("")
    with pytest.raises(TndpqError, match="cannot write"):
        write_whole({tmp_path / "a": "1", tmp_path / "file" / "b": "2"})
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_ctrl_c_while_writing_leaves_no_draft(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_whole({tmp_path / "a": "1"})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_not_overwritten_under_another_name(link, tmp_path):
    (tmp_path / "in").write_text("data")
    link(tmp_path / "in", tmp_path / "out")
    with pytest.raises(TndpqError, match="overwrite"):
        write_whole({tmp_path / "out": "x"}, [tmp_path / "in"])
    assert (tmp_path / "in").read_text() == "data"


def test_a_terminal_that_knows_only_ascii():
    done = subprocess.run(
        VERIFY, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=False
    )
    assert done.returncode == 1 and b"UNFAIR" in done.stdout and b"Traceback" not in done.stderr


def test_a_misspelt_command_suggests_the_nearest(cli):
    ran = cli("verfy")
    assert ran.status == 2 and "`verify`" in ran.err


def test_a_small_check_loads_nothing_heavy():
    code = "import sys, tndpq; assert tndpq.check(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code, CHECK[-1]], capture_output=True, text=True, check=True
    ).stdout.split()
    assert not {"duckdb", "numpy", "scipy", "networkx", "rich", "sympy", "pandas", "narwhals"} & set(loaded)


def test_the_demo_runs_anywhere(tmp_path):
    done = subprocess.run([*TNDPQ, "demo", "-v"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "FAILS  impact ratio 0.8" in done.stdout
    assert "both requirements hold" in done.stdout.rpartition("$ tndpq audit")[2]
    assert not list(tmp_path.iterdir())


ROWS = "g,t\n" + "a,1\nb,0\n" * 30
PIPED = [*TNDPQ, "verify", "-", "--target", "t", "--protected", "g"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_copy_of_piped_data(number, tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        PIPED,
        stdin=subprocess.PIPE,
        env=environment,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        process.stdin.write(ROWS.encode())
        process.stdin.flush()
        while not list(tmp_path.glob("*/input")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        assert process.wait() == -number
    assert list(tmp_path.iterdir()) == []


def test_a_closed_standard_output_is_no_verdict():
    done = subprocess.run(
        PIPED, input=ROWS, text=True, stderr=subprocess.PIPE, preexec_fn=lambda: os.close(1)
    )
    assert done.returncode == 2 and "is closed" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(("before", "after"), [("\n", "\r\n"), ("\r\n", "\n")])
def test_a_changed_or_absent_table_is_explained(before, after, cli, tmp_path):
    table, proof = tmp_path / "t.csv", tmp_path / "c.tndpq"
    table.write_bytes(ROWS.replace("\n", before).encode())
    cli("verify", table, "--target", "t", "--protected", "g", "--certificate", proof)
    table.write_bytes(ROWS.replace("\n", after).encode())
    assert (ran := cli("check", proof)).status == 2 and "line ends" in ran.out
    table.write_bytes((ROWS + "a,0\n").replace("\n", after).encode())
    assert "line ends" not in cli("check", proof).out
    table.unlink()
    assert "--data" in cli("check", proof).out
