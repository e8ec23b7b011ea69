import io
import sys
from textwrap import dedent

import pytest


@pytest.fixture
def repl(cli, monkeypatch, tmp_path):
    """Pipe text into `tndpq repl ARGUMENTS`, in a folder with a small table and a graph file."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text('g,job,t\nf,a,y\nf,a,n\nm,a,y\nm,a,n\nf,"b c",n\nm,"b c",y\n')
    (tmp_path / "g.dot").write_text("digraph { g -> job -> t }")

    def pipe(text, *arguments):
        raw = dedent(text).lstrip("\n").encode() if isinstance(text, str) else text
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(raw))))
        return cli("repl", *arguments)

    return pipe
