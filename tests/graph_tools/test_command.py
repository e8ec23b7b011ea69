import pytest

from tndpq.kernel.graph import Graph
from tndpq.report.text.graph import graph_lines


@pytest.fixture
def proof(tmp_path):
    path = tmp_path / "g.tndpq"
    path.write_text('protected A\ntarget T\ngraph A -> B -> C -> D, T -> C, A -> "M, N" -> T, Z\n')
    return path


def test_paths_are_labelled_and_marked(cli, proof):
    assert cli("graph", "paths", proof, "A", "T", "--given", "M, N", "--given", "D,Z").out.splitlines() == [
        'A and T are not separated given {D, "M, N", Z}: a path is open (Condition 2).',
        "",
        "  open     A -> B -> C <- T",
        "           A <> T via {B} colliders {C: {C, D}}",
        "           the collider C has the given descendant D",
        "",
        '  blocked  A -> "M, N" -> T',
        '           A <> T via {"M, N"}',
        '           "M, N" is given',
    ]


def test_the_verdict_does_not_depend_on_the_cap(cli, proof):
    for given, separated in ((["--given", "M, N"], True), (["--given", "M, N", "--given", "C"], False)):
        found = cli("graph", "paths", proof, "A", "T", *given, "--limit", 1, "--json").json
        assert (found["separated"], found["capped"], found["paths"][0]["open"]) == (
            separated,
            True,
            not separated,
        )
    assert "capped at 1 path: there are more" in cli("graph", "paths", proof, "A", "T", "--limit", 1).out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("paths A B", "an edge joins them (Condition 1)"),
        ("paths A Z", "no path joins them"),
        ("paths A T", "the collider C is not given, nor is any descendant"),
        ("separators A Z", "The empty set separates A from Z"),
        ("separators A B", "No set of observed variables separates A from B"),
        ("separators A T --given D", 'on top of {D} (2 variables):\n  {B, "M, N"}'),
        ("independences", "D _||_ B given C"),
    ],
)
def test_answers(cli, proof, arguments, said):
    command, *rest = arguments.split()
    ran = cli("graph", command, proof, *rest)
    assert ran.status == 0 and said in ran.out


def test_json_tells_the_empty_set_from_none(cli, proof):
    empty, none = (cli("graph", "separators", proof, "A", end, "--json").json for end in "ZB")
    assert (empty["exists"], empty["separators"], none["exists"], none["separators"]) == (
        True,
        [[]],
        False,
        [],
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("paths A t", "did you mean `T`?"),
        ("paths A T --given B,Q", "no node `Q`"),
        ("paths A A", "two different variables"),
        ("separators A T --given T", "cannot be given"),
        ("paths A T --limit 0", "--limit"),
        ("draw -o out.svg --target Q", "no node `Q`"),
    ],
)
def test_bad_questions(cli, proof, arguments, said):
    command, *rest = arguments.split()
    ran = cli("graph", command, proof, *rest)
    assert ran.status == 2 and said in ran.err


def test_a_closure_with_odd_names_checks(cli, tmp_path):
    graph = tmp_path / "g.dot"
    graph.write_text(
        'digraph { "x\n9. a -> b by sorry" -> "not" -> "\x1b[2J\u2028" -> via -> from -> 007 -> by }'
    )
    (tmp_path / "c.tndpq").write_text(cli("graph", "closure", graph).out)
    checked = cli("check", tmp_path / "c.tndpq", "--json")
    assert checked.status == 0
    assert len(checked.json["steps"]) == len(cli("graph", "closure", graph, "--json").json["steps"]) == 49


def test_a_drawing_takes_its_roles_from_the_proof(cli, proof, tmp_path):
    assert cli("graph", "draw", proof, "-o", tmp_path / "g.svg").status == 0
    assert "The thick line is an open path." in (tmp_path / "g.svg").read_text()
    cli("graph", "draw", proof, "-o", tmp_path / "g.svg", "--given", "M, N")
    assert "open path" not in (tmp_path / "g.svg").read_text()


def test_a_drawing_never_overwrites_its_source(cli, tmp_path):
    graph, proof = tmp_path / "g.dot", tmp_path / "p.tndpq"
    graph.write_text("digraph { a -> b }")
    proof.write_text('graph from "g.dot"')
    assert [cli("graph", "draw", source, "-o", graph).status for source in (graph, proof)] == [2, 2]
    assert graph.read_text() == "digraph { a -> b }"


def test_lines_for_the_repl():
    graph = Graph(["am", "mt", "ut"], ["at"], nodes="z", latent="u")
    assert graph_lines(graph)[1:] == [
        "  a -> m",
        "  m -> t",
        "  u -> t",
        "  a <-> t",
        "  no edges: z",
        "  latent: u",
    ]
