"""A sample meets one test, whatever the file's version, and whether a step proves or is refuted."""

import numpy as np
import pandas as pd
import pytest

from tndpq.api.proofs import check_text

HEAD = 'data "t.csv"\ntarget t\nprotected g\ngraph x -> g, x -> t\n'


@pytest.mark.parametrize("version", ["", "tndpq 1\n", "tndpq 2\n"])
def test_thin_strata_refute_a_graph_under_every_version(version, tmp_path):
    chance = np.random.default_rng(0)
    x, g = chance.random(2000).round(5), chance.integers(0, 2, 2000)
    t = chance.random(2000) < 0.2 + 0.5 * x + 0.06 * g
    pd.DataFrame({"x": x, "g": g, "t": t * 1}).to_csv(tmp_path / "t.csv", index=False)
    (error,) = check_text(f"{version}{HEAD}1. fair g given x by separation", folder=tmp_path).errors
    assert error.code == "refuted"


def test_rows_that_prove_unfair_also_refute_the_graph(tmp_path):
    outcomes = set()
    for hits in range(26, 36):
        even = [f"{x},{g},{t},20" for x in range(1, 40) for g in "fm" for t in (0, 1)]
        stark = [f"0,f,1,{hits}", f"0,f,0,{40 - hits}", f"0,m,1,{40 - hits}", f"0,m,0,{hits}"]
        (tmp_path / "t.csv").write_text("\n".join(["x,g,t,n", *even, *stark]))
        unfair, fair = (
            check_text(f"{HEAD}weight n\n1. {step}", folder=tmp_path).ok
            for step in ("unfair g given x by test", "fair g given x by separation")
        )
        outcomes.add((unfair, fair))
    assert outcomes == {(True, False), (False, True)}
