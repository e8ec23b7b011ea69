"""`observed` counts give the verdicts that the same rows give as a sample."""

import random
from itertools import product

from tests.kernel.marks import assert_as_marked
from tndpq.api.proofs import check_text

ROLES = "protected g\ntarget t\nvalues g = f, m\nvalues t = yes, no\nvalues site = a, b\n"
STEPS = [
    "unfair g by test",
    "unfair g given site by test",
    "unfair g given site beyond 0.05 by average",
    "unfair g among site: a by test",
    "unfair g beyond 0.08 by auto",
    "unfair g on site given t by test",
    "fair g within 0.15 by exhaustion",
    "fair g given site within 0.2 by margin",
    "fair g ratio 0.7 for yes by ratio",
    "dependent t of g, site by test",
]


def test_counts_decide_as_their_table_does(tmp_path):
    seen = set()
    for seed in range(6):
        chance, lines, rows = random.Random(seed), [], ["g,site,t,n"]
        for group, site in product("fm", "ab"):
            runs = chance.choice([40, 400])
            hits = round(runs * (0.4 + (group == "m") * (seed % 3) / 10 + chance.uniform(-0.03, 0.03)))
            lines.append(f"observed g: {group}, site: {site} |- t: yes @ {hits} of {runs}\n")
            rows += [f"{group},{site},yes,{hits}", f"{group},{site},no,{runs - hits}"]
        (tmp_path / "t.csv").write_text("\n".join(rows))
        steps = "".join(f"{at}. {step}\n" for at, step in enumerate(STEPS))
        listed, table = (
            check_text(ROLES + source + steps, folder=tmp_path).steps
            for source in ("".join(lines), 'data "t.csv"\nweight n\n')
        )
        for step, one, other in zip(STEPS, listed, table, strict=True):
            assert one.status == other.status, (seed, step, one.error, other.error)
            assert not one.theorem or one.theorem.kinds == {"observed", "test"}
            seen.add((step, one.status))
    assert len(seen) >= 2 * len(STEPS) - 2


def marked(text):
    assert_as_marked(text, result := check_text(text))
    return result


SITES = "".join(
    f"observed g: {group}, site: {site} |- t: yes @ {hits} of 500\n"
    for (group, site), hits in zip(product("fm", "ab"), (100, 120, 300, 280), strict=True)
)


def test_counts_are_pooled_only_over_a_declared_range():
    steps = "1. g: f |- t: yes @ 220 of 1000 by auto{0}\n2. unfair g beyond 0.2 by auto{0}\n"
    roles = "protected g\ntarget t\n"
    marked(roles + "values site = a, b\n" + SITES + steps.format(""))
    marked(roles + "values site = a, b, c\n" + SITES + steps.format(" # rejected"))
    marked(roles + SITES + steps.format(" # rejected") + "3. unfair g among site: a + b beyond 0.2 by auto")


def test_a_gap_in_several_uncounted_outcomes_is_none_in_one():
    lines = "".join(
        f"observed g: {group} |- t: {value} @ {hits} of 100000\n"
        for group, hits in (("f", 20000), ("m", 28000))
        for value in "ab"
    )
    marked(
        f"protected g\ntarget t\n{lines}1. unfair g beyond 0.1 by auto # rejected\n"
        "2. unfair g beyond 0.07 by auto"
    )


def test_counted_runs_show_that_a_combination_occurs():
    lines = "".join(f"observed g: {g} |- t: {t} @ 3 of {{{g}}}\n" for g in "fm" for t in "ab")
    text = "values g = f, m\nvalues t = a, b, c\n" + lines + "1. positive g, t by exhaustion"
    marked(text.format(f=7, m=7))
    marked(text.format(f=7, m=6) + " # rejected")


def test_a_picked_stratum_pays_for_the_others():
    lines = "".join(
        f"observed g: {group}, site: s{site} |- t: yes @ {58 if (group, site) == ('m', 0) else 40} of 100\n"
        for group, site in product("fm", range(10))
    )
    marked(
        f"protected g\ntarget t\n{lines}1. unfair g among site: s0 by test\n"
        "2. unfair g given site by subset 1 # rejected"
    )


def test_a_ratio_for_a_value_that_nobody_gets_names_no_lump_of_outcomes():
    lines = "observed g: f |- t: yes @ 0 of 50\nobserved g: m |- t: yes @ 0 of 50\n"
    (error,) = check_text(f"protected g\ntarget t\n{lines}1. unfair g ratio 0.8 for yes by ratio").errors
    assert error.code == "no-evidence" and "Any other" not in str(error)
