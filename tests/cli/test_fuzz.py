from tests.effort import effort
from tests.fuzz import fuzz


def test_mutated_input_gives_only_diagnostics():
    outcomes = fuzz(7, lambda tried: tried < effort(200, 400))
    assert {
        "proof, exit 1",
        "proof, exit 2",
        "graph, read",
        "graph, refused",
        "table, refused",
    } <= outcomes.keys()
