import random
from itertools import product

import pytest


@pytest.fixture
def examine(cli, tmp_path):
    def run(graph, header, rows, *flags):
        (tmp_path / "g.dot").write_text(f"digraph {{ {graph} }}")
        (tmp_path / "t.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
        return cli("graph", "independences", tmp_path / "g.dot", "--data", tmp_path / "t.csv", *flags)

    return run


def statuses(ran):
    return {
        "".join(sorted([found["variable"], *found["of"]])): found["status"]
        for found in ran.json["independences"]
    }


def chain_rows(leak=0):
    """Counts for a -> m -> t, with `leak` added by a direct effect of a."""
    return [
        (a, m, t, (300 if a == m else 100) * (3 if m == t else 1) + leak * (a == t))
        for a, m, t in product((0, 1), repeat=3)
    ]


@pytest.mark.parametrize(
    ("leak", "flags", "status"),
    [
        (0, [], "not refuted"),
        (1, [], "not refuted"),
        (100, [], "refuted"),
        (0, ["--exact"], "holds"),
        (1, ["--exact"], "refuted"),
    ],
)
def test_a_sample_is_tested_and_exact_data_is_compared(examine, leak, flags, status):
    ran = examine("a -> m -> t", "a,m,t,n", chain_rows(leak), "--weight", "n", "--json", *flags)
    assert statuses(ran) == {"at": status}
    assert ran.status == (status == "refuted")
    assert ran.json["rows"] == 3200 + 4 * leak


def test_where_almost_nothing_is_compared_it_is_untested(examine):
    rows = [(0, 0, 0, 900), (1, 1, 1, 900), (0, 2, 1, 1), (1, 2, 1, 1)]
    assert statuses(examine("a -> m -> t", "a,m,t,n", rows, "--weight", "n", "--json")) == {"at": "untested"}


def test_a_filter_on_a_collider_refutes_no_graph(examine):
    rows = [(a, b, a | b, 500) for a, b in product((0, 1), repeat=2)]
    ran = examine("a -> c; b -> c", "a,b,c,n", rows, "--weight", "n", "--where", "c = 1", "--json")
    assert statuses(ran) == {"ab": "untested"}


def test_a_filter_on_the_column_behind_a_collider_refutes_no_graph(examine):
    rows = [(a, b, a + b, 500) for a, b in product((0, 1), repeat=2)]
    flags = "--weight", "n", "--let", "c = score >= 2", "--where", "score >= 1", "--json"
    assert statuses(examine("a -> c; b -> c", "a,b,score,n", rows, *flags)) == {"ab": "untested"}


def test_a_weight_that_is_a_collider_refutes_no_graph(examine):
    rows = [(a, b, 500 * (a | b)) for a, b in product((0, 1), repeat=2)]
    ran = examine("a -> n; b -> n", "a,b,n", rows, "--weight", "n", "--json")
    assert statuses(ran) == {"ab": "untested"} and "`weight` opens a path" in ran.out


def test_an_effect_that_no_pair_shows_is_found(examine):
    ran = examine("a b t", "a,b,t", [(a, b, a ^ b) for a, b in product((0, 1), repeat=2)] * 50, "--json")
    assert statuses(ran) == {"ab": "not refuted", "at": "not refuted", "bt": "not refuted", "abt": "refuted"}


def test_the_correction_spares_a_true_graph(examine):
    chance = random.Random(1)
    rows = [[chance.randint(0, 1) for _ in range(10)] for _ in range(300)]
    ran = examine(" ".join("abcdefghij"), ",".join("abcdefghij"), rows, "--json")
    assert any(found["p_value"] < 0.05 for found in ran.json["independences"])
    assert (ran.status, ran.json["refuted"]) == (0, 0)


def test_a_missing_value_blocks_nothing(examine):
    rows = [*chain_rows(), (0, "", 0, 500), (1, "", 1, 500)]
    (found,) = examine("a -> m -> t", "a,m,t,n", rows, "--weight", "n", "--exact", "--json").json[
        "independences"
    ]
    assert (found["status"], found["rows_compared"], found["rows_missing"]) == ("holds", 3200, 1000)


def test_probabilities_are_compared_but_cannot_be_given(examine):
    rows = [(a, m, 0.2 + 0.3 * m + 0.25 * a, z) for a, m, z in product((0, 1), repeat=3)]
    ran = examine("a -> m -> t -> z", "a,m,p,z", rows, "--probability", "t: yes = p", "--exact", "--json")
    assert (statuses(ran)["at"], statuses(ran)["mz"]) == ("refuted", "untested")


def test_nothing_testable(examine):
    assert "Nothing testable: the graph" in examine("u [latent] u -> {a t}", "a,t", [(0, 1)]).out
    assert "Nothing testable: these rows" in examine("a -> m -> t", "a,m,t", [(0, 0, 0), (1, 1, 1)]).out


def test_a_node_with_no_column_is_named(examine):
    ran = examine("a -> incom", "a,income", [(0, 1)])
    assert ran.status == 2
    assert "node `incom` is not a column" in ran.err and "did you mean `income`" in ran.err


def test_a_proof_file_is_tested_against_its_own_table(cli, examine, tmp_path):
    examine("a", "a,m,t,n", chain_rows(1))
    proof = tmp_path / "p.tndpq"
    proof.write_text('data "t.csv" exact\nweight n\ngraph a -> m -> t\n')
    assert statuses(cli("graph", "independences", proof, "--json")) == {"at": "refuted"}
    assert "describes its own table" in cli("graph", "independences", proof, "--weight", "a").err


def test_table_flags_need_a_table(cli, tmp_path):
    (tmp_path / "g.dot").write_text("digraph { a b }")
    assert "add --data" in cli("graph", "independences", tmp_path / "g.dot", "--exact").err


@pytest.mark.parametrize("rows", [600, 3000])
def test_a_continuous_variable_leaves_its_independences_untested(examine, rows):
    chance = random.Random(0)
    table = [(a := row % 2, a + chance.random(), a + chance.random(), a) for row in range(rows)]
    found = statuses(examine("a; x; z; t", "a,x,z,t", table, "--json"))
    assert (found["at"], found["ax"], found["xz"]) == ("refuted", "untested", "untested")
