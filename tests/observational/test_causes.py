"""`causes` against the counterfactuals of small structural models, and on public tables."""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import tndpq
from tndpq.stats.mediation import Sums, decompose

ORDER = ("z", "x", "a", "v", "w", "t")
PARTS = ("total", "direct", "indirect", "spurious")
BERKELEY = {
    "Male": {
        "A": (512, 313),
        "B": (353, 207),
        "C": (120, 205),
        "D": (138, 279),
        "E": (53, 138),
        "F": (22, 351),
    },
    "Female": {"A": (89, 19), "B": (17, 8), "C": (202, 391), "D": (131, 244), "E": (94, 299), "F": (24, 317)},
}


def world(seed):
    """A graph, and a function from a person's hidden traits and some settings to their values."""
    chance = random.Random(seed)
    graph = nx.DiGraph(pair for pair in combinations(ORDER, 2) if chance.random() < 0.6)
    graph.add_nodes_from(ORDER)
    graph.add_node("u", latent=True)
    graph.add_edges_from(("u", node) for node in chance.sample(ORDER, 2))
    parents = {node: list(graph.predecessors(node)) for node in ORDER}
    rules = {n: {key: chance.randrange(2) for key in product((0, 1), repeat=len(parents[n]))} for n in ORDER}

    def person(hidden, **settings):
        values = {"u": hidden[-1] % 2}
        for node, noise in zip(ORDER, hidden, strict=False):
            natural = noise if noise < 2 else rules[node][tuple(values[name] for name in parents[node])]
            values[node] = settings.get(node, natural)
        return values

    return graph, person


def test_the_parts_are_the_counterfactual_differences():
    identified = 0
    for seed in range(30):
        graph, person = world(seed)
        people = [(hidden, person(hidden)) for hidden in product(*[range(3)] * len(ORDER), range(2))]
        rows = Counter(tuple(values[node] for node in ORDER) for _, values in people)
        table = pd.DataFrame([(*key, n) for key, n in rows.items()], columns=[*ORDER, "n"])
        found = tndpq.causes(
            table, target="t", protected="a", graph=graph, baseline="a: 0", weight="n", exact=True
        )
        (gap,) = found.parts
        if not found.identified:
            assert (
                gap["direct"] is gap["indirect"] is gap["spurious"] is None and "No table" in found.headline
            )
            continue
        identified += 1
        base = [(hidden, values) for hidden, values in people if not values["a"]]
        a0 = np.mean([values["t"] for _, values in base])
        a1 = np.mean([person(hidden, a=1, v=values["v"], w=values["w"])["t"] for hidden, values in base])
        a2 = np.mean([person(hidden, a=1)["t"] for hidden, _ in base])
        a3 = np.mean([values["t"] for _, values in people if values["a"]])
        for name, truth in zip(PARTS, (a3 - a0, a1 - a0, a2 - a1, a3 - a2), strict=True):
            assert list(gap[name].values()) == pytest.approx([truth] * 3), (seed, name)
    assert 10 < identified < 28


@pytest.mark.parametrize(("rows", "levels"), [(150, 2), (3000, 2), (400, 12)])
def test_intervals_cover(rows, levels):
    random = np.random.default_rng(rows)
    shares = random.dirichlet(np.full(3 * levels, 2), 2).reshape(2, 3, levels)
    rates = random.uniform(0.05, 0.95, (2, 3, levels))
    a0, a3 = (shares * rates).sum(axis=(1, 2))
    a1 = (shares[0] * rates[1]).sum()
    a2 = shares[0].sum(axis=1) @ ((shares[1] * rates[1]).sum(axis=1) / shares[1].sum(axis=1))
    covered = Counter()
    for _ in range(200):
        sizes = random.multinomial(rows, shares.ravel() / 2).reshape(shares.shape)
        hits = random.binomial(sizes, rates)
        baseline, group = (Sums(sizes[a].ravel(), hits[a].ravel(), hits[a].ravel()) for a in (0, 1))
        found = decompose(np.repeat(range(3), levels), baseline, group, Fraction(1, 20))
        for name, truth in zip(PARTS, (a3 - a0, a1 - a0, a2 - a1, a3 - a2), strict=True):
            covered[name] += getattr(found, name).low <= truth <= getattr(found, name).high
    assert min(covered.values()) >= 182


@pytest.fixture
def berkeley(tmp_path, cli):
    lines = [
        f"{gender},{dept},{admit},{n}\n"
        for gender, depts in BERKELEY.items()
        for dept, counts in depts.items()
        for admit, n in zip(("Admitted", "Rejected"), counts, strict=True)
    ]
    (tmp_path / "b.csv").write_text("Gender,Dept,Admit,n\n" + "".join(lines))

    def run(edges, *flags, protected="Gender"):
        (tmp_path / "b.dot").write_text(f"dag {{ {edges} }}")
        asked = ["--target", "Admit", "--favourable", "Admitted", "--protected", protected, "--weight", "n"]
        return cli("causes", tmp_path / "b.csv", *asked, "--graph", tmp_path / "b.dot", *flags)

    return run


FULL = "Gender -> Dept -> Admit; Gender -> Admit"


def test_berkeley(berkeley):
    (gap,) = berkeley(FULL, "--json").json["parts"]
    assert (gap["baseline"], gap["group"]) == ("Male", "Female")
    assert [round(rate["value"], 4) for rate in gap["rates"].values()] == [0.4452, 0.5162, 0.3035, 0.3035]
    assert "not proofs" in " ".join(berkeley(FULL).out.split())


def test_a_recoded_group_keeps_its_column_s_edges(berkeley):
    (gap,) = berkeley(FULL, "--json", "--let", "woman = Gender = Female", protected="woman").json["parts"]
    assert round(gap["direct"]["value"], 3) == 0.071


@pytest.mark.parametrize(
    ("edges", "flags", "status", "said"),
    [
        (FULL + "; Dept <-> Admit", [], 3, "blocks the path Dept <-> Admit"),
        (FULL + "; Gender <-> Admit", [], 3, "blocks the path Gender <-> Admit"),
        (FULL, ["--where", "Dept in (A, B)"], 3, "chosen by Dept, which Gender affects"),
        ("Admit -> Gender", [], 3, "makes Admit a cause of Gender"),
        ("Gender -> Dept -> Admit", [], 0, "has no direct path, yet the rows show"),
        ("Dept -> Admit", [], 2, "`Gender` is not an observed node"),
        (FULL, ["--baseline", "Gender: Other"], 2, "never occurs"),
        (FULL, ["--where", "Gender = Male"], 2, "1 known value"),
    ],
)
def test_what_the_graph_does_not_bear_out(berkeley, edges, flags, status, said):
    ran = berkeley(edges, *flags)
    assert ran.status == status and said in " ".join((ran.out + ran.err).split())


def test_compas(public_data):
    causes = ["race", "sex", "age_cat"]
    graph = nx.DiGraph(product(causes, ["priors_count", "c_charge_degree", "decile_score"]))
    graph.add_edges_from([("priors_count", "decile_score"), ("c_charge_degree", "decile_score")])
    asked = {"let": "high = decile_score >= 5", "target": "high", "protected": "race"}
    found = tndpq.causes(public_data / "compas.csv", graph=graph, baseline={"race": "Caucasian"}, **asked)
    rates = next(each for each in found.parts if each["group"] == "African-American")["rates"]
    ends = [round(rate[end], 4) for rate in rates.values() for end in ("low", "high")]
    assert ends == [0.348, 0.348, 0.4405, 0.4478, 0.5473, 0.5473, 0.5882, 0.5882]
    assert len(found.to_frame()) == 5


def test_the_report_has_the_chart_and_the_graph(berkeley, tmp_path):
    assert berkeley(FULL, "--report", tmp_path / "r.html").status == 0
    page = (tmp_path / "r.html").read_text()
    assert "not proofs" in page and "The causal graph" in page and page.count("<svg") >= 3


def split(graph, folder, **flags):
    rows = [
        (a, z, w, t, "" if a and w else "k", 9 + 5 * a * t + z) for a, z, w, t in product((0, 1), repeat=4)
    ]
    (folder / "g.tndpq").write_text(graph)
    frame, flags = pd.DataFrame(rows, columns=[*"azwtkn"]), {"protected": "a"} | flags
    return tndpq.causes(frame, weight="n", target="t", graph=folder / "g.tndpq", **flags)


@pytest.mark.parametrize(
    ("graph", "flags"),
    [
        ("graph z -> a, z <-> t, z <-> a", {}),
        ("graph a -> w -> t, z -> t", {"let": "both = a = 1 and z = 1", "protected": "both"}),
        ("graph z -> t, a -> t, w -> k, a -> k", {"where": "not k != missing or z = 1"}),
    ],
)
def test_no_number_where_the_graph_fixes_none(graph, flags, tmp_path):
    assert not split(graph, tmp_path, **flags).identified


def test_the_headline_says_what_was_taken_on_trust(tmp_path):
    assert "lack k" in split("graph a -> w -> t, w -> k", tmp_path, where="k != missing").headline
    assert "latent u" in split("graph a -> u -> t\nlatent u", tmp_path).headline
    assert "latent u" not in split("graph a -> w -> u -> t\nlatent u", tmp_path).headline


def test_the_target_is_no_confounder_of_itself(tmp_path):
    result = split("graph z -> a, z <-> t", tmp_path).to_dict()
    assert result["identified"] and result["routes"][0]["confounders"] == ["z"]


def test_no_looks_are_claimed_for_intervals_that_allow_for_none(tmp_path):
    (tmp_path / "t.csv").write_text("a,t,n\nf,1,30\nf,0,70\nm,1,60\nm,0,40\n")
    (tmp_path / "g.dot").write_text("digraph { a -> t }")
    keys = 'data = "t.csv"\nweight = "n"\ngraph = "g.dot"\ntarget = "t"\nprotected = "a"\nlooks = 52'
    (tmp_path / "a.toml").write_text(keys)
    result = tndpq.causes(config=tmp_path / "a.toml")
    assert "looks" not in result.to_dict()["basis"] and "plays no part" in result.notes[0]
