"""A group's label names its variable where another protected variable has the same value."""

from itertools import product

import networkx
import pandas as pd

import tndpq

CELLS = [
    (veteran, disabled, site, old, new, 90 if new == (veteran == "Y") else 10)
    for veteran, disabled, site, old, new in product("YN", "YN", "pq", (0, 1), (0, 1))
]
FRAME = pd.DataFrame(CELLS, columns=["veteran", "disabled", "site", "old", "new", "n"])
ASKED = {"protected": "veteran,disabled", "weight": "n"}


def test_no_two_groups_of_metrics_share_a_label():
    labels = list(tndpq.metrics(FRAME, target="new", **ASKED).to_frame("pandas")["group"])
    assert len(set(labels)) == 8 and {"veteran: Y", "veteran: N, disabled: Y"} <= set(labels)
    alone = tndpq.metrics(FRAME, target="new", protected="veteran,site", weight="n")
    assert "Y" in list(alone.to_frame("pandas")["group"])


def test_a_slice_says_which_group_it_lacks():
    rows = FRAME[(FRAME.site == "p") | (FRAME.disabled == "N")]
    lacks = {
        each["slice"]: each["lacks"] for each in tndpq.verify(rows, target="new", by="site", **ASKED).slices
    }
    assert lacks["q"][0] == "disabled: Y"


def test_the_headlines_of_compare_and_causes_name_the_variable():
    assert "veteran: Y" in tndpq.compare(FRAME, target="old,new", **ASKED).headline
    graph = networkx.DiGraph([("veteran", "new"), ("disabled", "new")])
    assert "veteran: Y" in tndpq.causes(FRAME, target="new", graph=graph, **ASKED).headline
