"""What holds for every page: it stands alone, and users' text stays text."""

import base64
import hashlib
import os
import subprocess
import sys

import pytest

from tndpq.text import printable

TAGS = {
    *(
        "html",
        "head",
        "meta",
        "title",
        "link",
        "style",
        "body",
        "header",
        "main",
        "nav",
        "section",
        "article",
    ),
    *(
        "h1",
        "h2",
        "h3",
        "p",
        "div",
        "span",
        "strong",
        "small",
        "a",
        "ul",
        "ol",
        "li",
        "dl",
        "dt",
        "dd",
        "pre",
    ),
    *("figure", "figcaption", "table", "thead", "tbody", "tr", "th", "td"),
    *("svg", "g", "defs", "use", "path", "text", "rect", "polygon", "ellipse"),
}
SMALL = "g,h,t,y,s\n" + "".join(
    f"{'ab'[i % 2]},{'xyz'[i % 3]},{i % 5 % 2},{i % 7 % 2},{i % 4}\n" for i in range(60)
)


def require_alone(page):
    nodes = page.all()
    assert {node.tag for node in nodes} <= TAGS
    assert not [name for node in nodes for name in node.attributes if name.startswith(("on", "src", "style"))]
    ids = [node.attributes["id"] for node in nodes if "id" in node.attributes]
    assert len(ids) == len(set(ids))
    links = {node.attributes["href"] for node in nodes if "href" in node.attributes}
    assert links <= {"data:,", *(f"#{each}" for each in ids)}
    assert "url(" not in page.source and "@import" not in page.source
    assert "complian" not in page.text.lower()


def test_the_page_needs_nothing_else(compas):
    require_alone(compas)
    (style,) = compas.all("style")
    digest = base64.b64encode(hashlib.sha256(style.text.encode()).digest()).decode()
    (policy,) = (each.attributes["content"] for each in compas.all("meta") if "http-equiv" in each.attributes)
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")


def test_every_chart_has_a_name_a_table_and_its_own_marks(compas):
    charts = [figure for figure in compas.all("figure") if figure.all("svg")]
    assert len(charts) == len(compas.all("svg")) - 1 > 10  # The first screen's has its numbers beside it.
    for figure in charts:
        assert figure.rows and figure.all("title")[0].text == figure.all("h3")[0].text
        own = {f"#{node.attributes['id']}" for node in figure.all() if "id" in node.attributes}
        assert {mark.attributes["href"] for mark in figure.all("use")} <= own


def test_values_make_no_markup(awkward):
    require_alone(awkward)
    assert all(line.isprintable() for line in awkward.source.splitlines())
    assert "W" * 1_000 not in awkward.source


def test_values_are_shown_as_written(awkward, awkward_values):
    figure = next(each for each in awkward.all("figure") if each.all("svg"))
    drawn = "".join(text.text for text in figure.all("text")).replace(" ", "")
    for value in map(printable, awkward_values[:-1]):
        assert any(name.endswith(value) for name in figure.rows)
        assert value.replace(" ", "") in drawn


def test_the_same_input_gives_the_same_bytes_whatever_the_settings(tmp_path):
    (tmp_path / "data.csv").write_text(SMALL)
    (tmp_path / "graph.dot").write_text("digraph { g -> s -> t; h -> s; h -> t }")
    program = """
import matplotlib, sys, tndpq
if sys.argv[1] == "2":
    matplotlib.rcParams.update({"text.usetex": True, "font.size": 30, "svg.fonttype": "path"})
before = matplotlib.rcParams["font.size"]
tndpq.verify("data.csv", target="t", protected="g,h", graph="graph.dot", report=f"v{sys.argv[1]}.html")
tndpq.metrics("data.csv", target="t", protected="g", outcome="y", score="s", report=f"m{sys.argv[1]}.html")
assert matplotlib.rcParams["font.size"] == before
"""
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-c", program, seed], cwd=tmp_path, env=environment, check=True)
    for name in "vm":
        assert (tmp_path / f"{name}1.html").read_bytes() == (tmp_path / f"{name}2.html").read_bytes()


@pytest.mark.parametrize("command", ["verify", "metrics"])
@pytest.mark.parametrize("package", ["jinja2", "matplotlib", "pygraphviz"])
def test_without_the_extra_the_error_names_the_install_line(cli, tmp_path, monkeypatch, command, package):
    (tmp_path / "data.csv").write_text(SMALL)
    monkeypatch.setitem(sys.modules, package, None)
    page = tmp_path / "page.html"
    ran = cli(command, tmp_path / "data.csv", "--target", "t", "--protected", "g", "--report", page)
    assert ran.status == 2 and 'pip install ".[report]"' in ran.err and not page.exists()
