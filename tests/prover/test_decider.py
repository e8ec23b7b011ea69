"""`verify` and `by auto` ask one decider, so they agree."""

from collections import Counter
from itertools import product
from random import Random

import tndpq
from tndpq.api.proofs import check_text


def random_table(rng):
    """Cells from tiny to large, some empty or of unknown group, with gaps from none to wide."""
    groups = rng.choice(["xy", "xy", "xyz", ["x", ""], ["x", "y", ""]])
    shift, size = rng.choice([0, 0, 0.1, 0.3, 0.6]), rng.choice([4, 15, 60, 2000])
    lines = ["a,b,x,t,n"]
    for a, b, x in product(groups, "pq", "uv"):
        n = size if rng.random() < 0.8 else rng.choice([0, 3, 40])
        chance = 0.25 + shift * (a == "x" and (b == "p" or shift < 0.5))
        hits = round(n * chance) if rng.random() < 0.7 else sum(rng.random() < chance for _ in range(n))
        lines += [f"{a},{b},{x},yes,{hits}", f"{a},{b},{x},no,{n - hits}"]
    return "\n".join(lines) + "\n"


def test_auto_proves_just_what_verify_finds(tmp_path):
    seen = Counter()
    for seed in range(60):
        rng = Random(seed)
        (tmp_path / "t.csv").write_text(random_table(rng))
        (tmp_path / "g.dot").write_text("digraph { a; b; x -> t }")
        tolerance, certificate = rng.choice([0, 0, 0.05, 0.2]), tmp_path / "c.tndpq"
        result = tndpq.verify(
            tmp_path / "t.csv",
            weight="n",
            target="t",
            protected="a,b",
            given=rng.choice([None, "x"]),
            exact=rng.random() < 0.3,
            graph=rng.choice([None, None, tmp_path / "g.dot"]),
            tolerance=tolerance,
            certificate=certificate,
        )
        declarations = certificate.read_text().split("\n\n")[1]
        for finding in result.findings:
            scope = ", ".join(finding.protected) + (" given x" if finding.given else "")
            claims = {"fair": f"fair {scope} within", "unfair": f"unfair {scope} beyond"}
            proved = [
                verdict
                for verdict, claim in claims.items()
                if check_text(f"{declarations}\n1. {claim} {tolerance} by auto", folder=tmp_path).ok
            ]
            expected = "fair" if finding.reservations else finding.verdict  # Its theorem stays valid.
            assert (proved or ["undecided"]) == [expected], (seed, scope)
            seen[finding.rule] += 1
    assert seen.keys() >= {None, "test", "witness", "average", "separation", "exhaustion"}, seen
