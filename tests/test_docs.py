"""Runs every command, Python block and proof shown in the README and the docs."""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|tndpq)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def runnable(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=lambda page: page.name)
def test_what_a_page_shows_works(page, tmp_path, monkeypatch, cli):
    for folder in ("proofs", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr(sys, "stdin", io.StringIO())

    def run(line, status=0):
        # A process for each command would spend most of its time on imports.
        if page.name != "README.md" and (words := plain_call(line)):
            done = cli(*words)
            assert done.status == status, f"{line}\n{done.out}\n{done.err}"
        else:
            done = subprocess.run(line, shell=True, input="", capture_output=True, text=True)
            assert done.returncode == status, f"{line}\n{done.stdout}\n{done.stderr}"

    names = {"__name__": "__main__"}  # A block may use the names of those before it.
    for language, text in runnable(page):
        if language == "python":
            exec(text, names)
        elif language == "tndpq":
            Path("shown.tndpq").write_text(text, encoding="utf-8")
            run("tndpq check shown.tndpq")
        else:
            for line in filter(None, text.replace("\\\n", " ").splitlines()):
                if line.startswith(("make ", "pip install ", "python3 -m venv ")):
                    check_set_up(line)
                elif not line.startswith("#"):
                    status = re.search(r"# exit (\d+)", line)
                    run(line, int(status[1]) if status else 0)


def plain_call(line):
    """The arguments of a call of `tndpq` that needs nothing of the shell but its quoting."""
    unquoted = re.sub(r"""'[^']*'|"[^"$`]*\"""", "", line).partition(" #")[0]
    if line.startswith("tndpq ") and not re.search(r"[|&;<>()*?~$`]| (repl|lsp)\b", unquoted):
        return shlex.split(line, comments=True)[1:]
    return None


def check_set_up(line):
    """These install packages or run this suite, so they are resolved without being carried out."""
    command = line.partition("#")[0].strip()
    if command.startswith("make "):
        assert (
            subprocess.run(f"{command} --dry-run", shell=True, cwd=ROOT, capture_output=True).returncode == 0
        )
    for extras in re.findall(r"\[(.*?)\]", command):
        assert all(f"\n{extra} = [" in (ROOT / "pyproject.toml").read_text() for extra in extras.split(","))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
