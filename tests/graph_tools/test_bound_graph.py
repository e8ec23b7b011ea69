"""`graph paths` and `separators` on a proof file, against what the kernel accepts in it."""

from itertools import combinations

import pytest

from tndpq.api.proofs import check_text
from tndpq.graph_tools.roles import marked_graph

NODES = "a", "b", "c", "t"
FILES = {
    "a filter on a collider": "graph a -> c, b -> c, t\nwhere c = 1",
    "a filter on two columns": "graph a -> t, b, c\nwhere a = 1 or b = 1",
    "a drawn let": "graph a -> t, b -> c\nlet t = b > 0",
    "a let of a column with no node": "graph a -> t, b -> c\nlet t = s > 0\nwhere s = 1 or c = 1",
    "a weight": "graph a -> n, b -> n, c, t\nweight n",
}


@pytest.mark.parametrize("name", FILES)
def test_they_agree_with_separation(cli, tmp_path, name):
    other = "u" if "let t" in FILES[name] else "t"
    (tmp_path / "d.csv").write_text(f"a,b,c,s,n,{other}\n1,1,1,1,1,1\n")
    (path := tmp_path / "p.tndpq").write_text(head := f'data "d.csv" exact\n{FILES[name]}\n')
    pairs = list(combinations(NODES, 2))
    steps = "".join(f"{a}{b}. independent {a} of {b} by separation\n" for a, b in pairs)
    for pair, step in zip(pairs, check_text(head + steps, folder=tmp_path).steps, strict=True):
        separated = not (step.error and step.error.code.startswith("condition"))
        answer = cli("graph", "paths", path, *pair, "--json").json
        assert answer["separated"] == separated != any(one["open"] for one in answer["paths"]), pair
        assert (cli("graph", "separators", path, *pair, "--json").json["separators"] == [[]]) == separated
        assert (marked_graph(path, pair[:1], pair[1], ()).open_path is None) == separated, pair


def test_a_filter_is_named_and_an_idle_weight_is_not(cli, tmp_path):
    (path := tmp_path / "p.tndpq").write_text("graph a -> c, b -> c\nwhere c = 1\nweight n\n")
    assert "a and b are not separated given {[where c = 1]}" in cli("graph", "paths", path, "a", "b").out
    assert (
        cli("graph", "draw", path, "-o", tmp_path / "g.svg", "--protected", "a", "--target", "b").status == 0
    )
    picture = (tmp_path / "g.svg").read_text()
    assert all(words in picture for words in ("where c = 1", "(given)", "open path", "of 4 variables"))
