import random

import networkx as nx
import pygraphviz
import pytest

from tndpq import limits
from tndpq.errors import TndpqError


def arrows(graph):
    return {f"{a}>{b}" for a, b in graph.edges} | {f"{a}~{b}" for a, b in graph.confounded}


def random_dot(chance):
    """Valid DOT that leans on scope. Every name is one of a to h, spelt in several ways."""

    def node():
        name = chance.choice("abcdefgh")
        spelt = chance.choice([name, name, f'"{name}"', f'"" + "{name}"', f'"\\\n{name}"'])
        return spelt + chance.choice(["", "", "", ":p", ':"q":ne'])

    def end(depth):
        if depth < 3 and chance.random() < 0.25:
            return chance.choice(["", "subgraph ", "subgraph s ", "SubGraph t "]) + body(depth + 1)
        return node() if chance.random() < 0.9 else f"{node()}, {node()}"

    def statement(depth):
        direction = chance.choice(["both", "back", "forward", '"both"', '""'])
        latent = chance.choice(["true", "false"])
        return chance.choice(
            [
                lambda: f"edge [dir={direction}]",
                lambda: f"NODE [shape=box, latent={latent}]",
                lambda: f"{node()} [latent={latent}][label=<<b>x -&gt; y</b>>]",
                lambda: 'rankdir = LR; graph [label="p -> q; \\" r -> s"]',
                lambda: end(depth),
                lambda: f"{end(depth)} -> {end(depth)}",
                lambda: f"{end(depth)}->{end(depth)}->{node()}",
                lambda: f"{end(depth)} -> {node()} [color=red; dir={direction} weight=-.5]",
            ]
        )()

    def body(depth):
        gaps = [";", "\n", " ; // x -> y\n", " /* x -> y\n */ ", "\n# x -> y\n"]
        return (
            "{" + "".join(statement(depth) + chance.choice(gaps) for _ in range(chance.randint(1, 4))) + "}"
        )

    return "digraph G " + body(0)


def test_random_dot_reads_as_graphviz_reads_it(read):
    compared = 0
    for seed in range(1500):
        text = random_dot(random.Random(seed))
        oracle = pygraphviz.AGraph(string=text)
        edges, confounded = set(), set()
        for edge in oracle.edges_iter():
            tail, head, direction = str(edge[0]), str(edge[1]), edge.attr.get("dir")
            if direction == "both":
                confounded.add(tuple(sorted((tail, head))))
            else:
                edges.add((head, tail) if direction == "back" else (tail, head))
        acyclic = nx.is_directed_acyclic_graph(nx.DiGraph(list(edges)))
        if not (acyclic and len(oracle) and all(one != other for one, other in confounded)):
            with pytest.raises(TndpqError, match=r"cycle|itself|no nodes"):
                read(text)
            continue
        graph = read(text)
        assert (set(graph.nodes), set(graph.edges), set(graph.confounded)) == (
            set(oracle),
            edges,
            confounded,
        ), text
        assert graph.latent == {node for node in oracle if node.attr.get("latent") == "true"}, text
        compared += 1
    assert compared > 500


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("digraph { a -> {b c} -> d }", "a>b a>c b>d c>d"),
        ("digraph { subgraph s {a} x -> subgraph s {b} }", "x>a x>b"),
        ("digraph { a -> b; {edge [dir=both] c -> d} e -> f }", "a>b c~d e>f"),
        ("digraph { subgraph s {edge [dir=back]} subgraph s {a -> b} }", "b>a"),
        ("digraph { a -> b; a -> b [dir=both] }", "a>b a~b"),
        ("strict digraph { a -> b; a -> b [color=red] }", "a>b"),
        ("digraph { a -> b [dir=both, arrowtail=none, arrowhead=normal] }", "a>b"),
        ("digraph { a -> b [dir=both, arrowhead=none] }", "b>a"),
        ("digraph { a -> b [style=invis, constraint=false] }", "a>b"),
        ('digraph { "x-1" -> "say\\"" -> 1.5 -> "node" }', 'x-1>say" say">1.5 1.5>node'),
        ("digraph { a <- b; c -> d; a <-> d }", "b>a c>d a~d"),
        ("digraph {\u00a0Eta\u0300 -> लिंग; Et\u00e0 -> b }", "Et\u00e0>लिंग Et\u00e0>b"),
        ("dag { x <- {u v} ; x <-> y -> 2nd.job node -> edge }", "u>x v>x x~y y>2nd.job node>edge"),
    ],
)
def test_edges(read, text, expected):
    assert arrows(read(text)) == set(expected.split())


def test_a_dagitty_export(read):
    graph = read("""dag {
bb="-3,-0.5,2,1.2"
"Credit score" [adjusted,pos="-1.0,0.5"]
Gen [exposure,pos="-2.200,1.597"]
Loan [outcome,pos="1.400,1.621"]
U [latent,pos="0,0"]
V [unobserved]
W [u]
Gen -> "Credit score" [pos="-1,2"]
Gen <-> Loan [beta=-.5]
Loan <- U
}""")
    assert arrows(graph) == {"Gen>Credit score", "Gen~Loan", "U>Loan"}
    assert graph.latent == {"U", "V", "W"}


def test_latent_defaults_apply_to_nodes_made_afterwards(read):
    graph = read('digraph { a; { node [latent=true] a -> u; v [latent=false] } b; w [observed="no"] }')
    assert graph.latent == {"u", "w"}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("a -- b", "which way"),
        ("a --> b", "which way"),
        ("a @-> b", "which way"),
        ("a <-@ b", "which way"),
        ("a -> b [dir=none]", "undirected"),
        ("edge [arrowhead=none] a -> b", "undirected"),
        ("a -> b [dir=both arrowtail=odot]", "circle"),
        ("a -> b [dir=Both]", "forward, back or both"),
        ("a -> b [DIR=both]", "write `dir`"),
        ("a <- b [dir=back]", "arrow alone"),
        ("a -> b [latent=true]", "on an edge"),
        ("a -> b [lhead=cluster_x]", "cluster"),
        ("subgraph cluster_x {b} a -> cluster_x", "cluster"),
        ("a -> b [key=k]; a -> b [key=k, dir=both]", "merge"),
        ("{a b} [latent=true]", "no effect"),
        ("dir=both; a -> b", "edge [dir"),
        ("u [latent=perhaps]", "neither true nor false"),
        ("u [latent=true observed=true]", "both latent and observed"),
        ("u [latnet]", "did you mean `latent`"),
        ("s [selected]", "selection"),
        ("a → b", "a -> b"),
        ("a→b", "a -> b"),
        ("a - b", "a -> b"),
        ("a - > b", "a -> b"),
        ("a => b", "a -> b"),
        ("x-1 -> b", "double quotes"),
        ("“a b” -> c", "straight double quotes"),
        ("a -> node", 'write "node"'),
        ('a -> ""', "empty name"),
        ('a -> "b', "never closed"),
        ("a -> b /* c", "never closed"),
        ("a [label=<b]", "never closed"),
        ("a -> a", "cycle: a -> a"),
        ("a -> a [dir=both]", "itself"),
        ("y -> z -> x", "cycle: x -> y -> z -> x"),
        ("} digraph { a -> b", "one graph"),
        ("{" * 101 + "}" * 101, "limit of 100"),
    ],
)
def test_what_is_not_understood_is_an_error_at_its_line(read, line, said):
    with pytest.raises(TndpqError) as caught:
        read(f"digraph {{\n  x -> y\n  {line}\n}}")
    assert said in str(caught.value)
    assert caught.value.diagnostic.place.line == 3
    assert caught.value.diagnostic.place.file.endswith("graph.txt")


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("graph { a -- b }", "undirected"),
        ("pdag { a -> b }", "partly directed"),
        ("mag { a -> b }", "ancestral"),
        ("pag { a -> b }", "ancestral"),
        ("strict digraph { a -> b; a -> b [dir=both] }", "remove `strict`"),
        ("dag { a -> b, c -> d }", "two ways"),
        ("digraph { a -> b", "cut short"),
        ("digraph { }", "no nodes"),
    ],
)
def test_whole_files_that_are_refused(read, text, said):
    with pytest.raises(TndpqError, match=said):
        read(text)


def test_a_long_path_loads_and_a_long_cycle_is_shown_in_brief(read):
    chain = " -> ".join(f"n{index}" for index in range(100_000))
    assert len(read(f"digraph {{ {chain} }}").edges) == 99_999
    with pytest.raises(TndpqError, match=r"\(981 more\)") as caught:
        read(f"digraph {{ {chain[: chain.index('n1000 ')]} n0 }}")
    assert caught.value.code == "cycle"


@pytest.mark.parametrize("limit", ["GRAPH_NODES", "GRAPH_EDGES"])
def test_size_limits(read, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(TndpqError, match="limit of 5") as caught:
        read("digraph { {a b c} -> {d e f} }")
    assert caught.value.code == "limit"


@pytest.mark.parametrize("name", ["adult", "alarm", "compas", "law-school", "munin"])
def test_published_graphs(read, public_data, name):
    text = (public_data / "graphs" / f"{name}.dot").read_text()
    assert set(read(text).edges) == set(pygraphviz.AGraph(string=text).edges())
