"""Each guard on causal steps, by every road that could pass it by. Unmarked steps must be accepted."""

import random
from pathlib import Path

import pandas
import pytest

import tndpq
from tests.kernel.marks import assert_as_marked
from tndpq.api.proofs import check_text

SHARED = Path(__file__).parent.parent / "conformance" / "false-causal"
FAKE = "f,a,yes,100\nf,a,no,20\nm,a,yes,100\nm,a,no,100\n"
REAL = "f,a,yes,160\nf,a,no,40\nm,a,yes,60\nm,a,no,140\n"
EVEN = "f,a,yes,100\nf,a,no,100\nm,a,yes,100\nm,a,no,100\n"
TABLES = {path.stem: path.read_text() for path in SHARED.glob("*.csv")} | {
    "chances": "g,p,n\nf,0.2,50\nf,0.9,50\nm,0.6,50\nm,0.9,50\n",
    "adults": "age,t,n\n10,no,50\n20,yes,20\n20,no,80\n70,yes,80\n70,no,20\n",
    "gaps": "g,w,t,n\nf,0,yes,5\nf,0,no,5\nm,0,yes,9\nm,0,no,1\nm,1,yes,1\nm,1,no,9\n",
}
ROLES = "protected g\ntarget t\n"
LISTED = ROLES + "values g = f, m\nvalues t = yes, no\n"
HALVES = "ground g: f |~ t: yes @ 0.5\nground g: m |~ t: yes @ 0.5\n"
UNFAIR = "1. unfair g by test\n2. unfair do g by exchange 1"
REFUSED = f"{UNFAIR}  # rejected"


def head(name, exact=" exact"):
    return f'data "{name}.csv"{exact}\nweight n\n'


@pytest.fixture
def judged(tmp_path):
    def run(text, rows=None):
        for name, table in (TABLES | {"t": f"g,w,t,n\n{rows}"}).items():
            (tmp_path / f"{name}.csv").write_text(table)
        assert_as_marked(text, result := check_text(text, folder=tmp_path))
        return result

    return run


SCORES = head("scores") + ROLES


@pytest.mark.parametrize(
    "text",
    [
        f"{SCORES}let t = score >= 8\nwhere g != missing\ngraph g -> t\n1. fair g by exhaustion\n"
        "2. fair do g by exchange 1",
        f"{SCORES}let top = score >= 8\nlet t = top = true\nwhere score >= 5\ngraph g -> t\n{REFUSED}",
        f"{SCORES}let t = score >= 8\nlet kept = score >= 5\nwhere kept = true\ngraph g -> t\n{REFUSED}",
        f"{SCORES}let t = score >= 8\nwhere score >= 5\ngraph g -> t, score\n{UNFAIR}  # rejected",
        f"{SCORES}let t = score >= 8\nwhere score >= 5\nlatent score\ngraph g -> t\n{UNFAIR}  # false",
        f"{SCORES}let t = score >= 8\nwhere SCORE >= 5\ngraph g -> t\n{UNFAIR}  # false",
        f"{head('chances')}{ROLES}probability t: yes = p\ngraph g -> t\n{UNFAIR}",
        f"{head('chances')}{ROLES}probability t: yes = p\nwhere p > 0.5\ngraph g -> t\n{UNFAIR}  # rejected",
        f"{SCORES}let t = score >= 8\nlet low = score < 5\ngraph g -> low, t\n"
        "1. fair g by separation  # rejected: condition-2\n2. independent t of g by separation  # rejected\n"
        "3. fair do g by action  # rejected\n4. |~ t: true @ ? by ground\n"
        "5. do g: f |~ t: true @ ? by action 4  # rejected\n"
        "6. g: f |~ t: true @ ? by weakening 4  # rejected",
    ],
)
def test_a_column_shares_the_causes_of_what_reads_it(text, judged):
    judged(text)


@pytest.mark.parametrize(("where", "mark"), [("age >= 18", ""), ("age >= 60 or t = yes", "  # rejected")])
def test_a_selection_counts_when_a_let_is_set_unless_it_tells_nothing(where, mark, judged):
    judged(
        f"{head('adults')}let old = age >= 60\nwhere {where}\n"
        "protected old\ntarget t\ngraph age -> old -> t\n"
        f"1. old: false |~ t: yes @ ? by ground\n2. do old: false |~ t: yes @ ? by exchange 1{mark}\n"
        f"3. unfair old by test\n4. unfair do old by exchange 3{mark}"
    )


def test_no_verdict_sets_a_let_that_moves_the_selection(judged):
    judged(
        f"{head('ages')}let old = age >= 60\nwhere age >= 60 or t = yes\nprotected old\ntarget t\n"
        "graph age -> old, t\n1. fair do old by action  # rejected: wrong-graph"
    )


@pytest.mark.parametrize("among", ["among zip: z0", "given zip among zip: z0", "among zip: z0 + z2 + z17"])
@pytest.mark.parametrize(("refused", "mark"), [(0, "  # rejected: no-evidence"), (900, "")])
def test_counterfactual_pays_for_the_rows_that_were_picked(among, refused, mark, judged):
    rows = TABLES["noise"].partition("\n")[2] + f"f,z0,no,{refused}\nm,z0,yes,{refused}\n"
    among = among.replace("zip", "w")
    judged(
        f"{head('t', '')}{ROLES}graph g -> t, w -> t\n1. unfair g {among} by test\n"
        f"2. unfair do g {among} by exchange 1\n3. counterfactually unfair g by counterfactual 2{mark}\n"
        f"4. counterfactually unfair g by auto{mark and '  # rejected'}",
        rows,
    )


@pytest.mark.parametrize("exact", [" exact", ""])
@pytest.mark.parametrize("blank", [",a,no", "f,,no", "f,a,"])
@pytest.mark.parametrize(("rows", "lost", "mark"), [(FAKE, 80, "  # rejected"), (REAL, 2, "")])
def test_an_effect_survives_every_filling_of_group_stratum_and_target(exact, blank, rows, lost, mark, judged):
    share = "  # rejected: no-evidence" if mark or exact else ""  # An exact share has no room at all.
    judged(
        f"{head('t', exact)}{ROLES}graph w -> g -> t, w -> t\n"
        f"1. unfair g among w: a by test\n2. unfair do g among w: a by exchange 1{mark}\n"
        "3. g: f, w: a |~ t: yes @ ? by ground\n4. g: m, w: a |~ t: yes @ ? by ground\n"
        f"5. unfair g among w: a by witness 3, 4\n6. unfair do g among w: a by exchange 5{mark}\n"
        f"7. do g: f, w: a |~ t: yes @ ? by exchange 3{share}",
        f"{rows}{blank},{lost}\n",
    )


def test_blanks_that_fall_evenly_can_still_make_a_gap(judged):
    rows = "f,a,yes,100\nf,a,no,60\nm,a,yes,60\nm,a,no,100\nf,a,,40\nm,a,,40\n"
    judged(f"{head('t')}{ROLES}graph g -> t\n{UNFAIR}  # rejected: no-evidence", rows)


def test_blanks_hide_no_effect_and_make_no_excess(judged):
    start = f"{head('t')}{ROLES}graph g -> t, w -> t\n"
    fair = "1. fair g given w among w: not missing by exhaustion\n2. fair do g given w among w: not missing"
    judged(f"{start}{fair} by exchange 1  # rejected: no-evidence", EVEN + "f,,no,80\nm,,yes,80\n")
    judged(
        f"{start}assume 1. do g: m |~ t: yes @ 0.5\n2. g: f |~ t: yes @ ? by ground\n"
        "3. excess g: f vs do g: m |~ t: yes by excess 2, 1  # rejected: no-evidence",
        FAKE + ",a,no,80\n",
    )


@pytest.mark.parametrize("exact", [" exact", ""])
def test_a_share_keeps_its_blanks_when_it_is_weakened_to_other_rows(exact, judged):
    judged(
        f"{head('t', exact)}graph w -> g -> t\n1. g: f |~ t: yes @ ? by ground\n"
        "2. g: f, w: b |~ t: yes @ ? by weakening 1\n"
        "3. do g: f, w: b |~ t: yes @ ? by exchange 2  # rejected: no-evidence",
        "f,a,yes,100\nf,a,no,20\nm,b,yes,100\nm,b,no,100\n,a,no,80\n",
    )


@pytest.mark.parametrize(("chance", "mark"), [("0.2", "  # rejected: no-evidence"), ("0", "")])
def test_lines_with_a_group_that_may_be_missing_show_no_effect(chance, mark, judged):
    judged(
        f"{ROLES}values g = f, m, missing\ngraph g -> t\nground |~ g: missing @ {chance}\n"
        "ground g: f |~ t: yes @ 0.8\nground g: m |~ t: yes @ 0.5\n"
        "1. g: f |~ t: yes @ ? by ground\n2. g: m |~ t: yes @ ? by ground\n3. unfair g by witness 1, 2\n"
        f"4. unfair do g by exchange 3{mark}\n5. do g: f |~ t: yes @ ? by exchange 1{mark}"
    )


@pytest.mark.parametrize(("strata", "mark"), [(1, ""), (60, "  # rejected: no-evidence")])
def test_blanks_that_each_stratum_can_bear_add_up_in_an_effect(strata, mark, judged):
    cells = ("f,{},yes,20", "f,{},no,20", "m,{},yes,20", "m,{},no,20", ",{},no,6")
    rows = "".join(f"{cell.format(at)}\n" for at in range(strata + 1) for cell in cells)
    judged(f"{head('t', '')}graph w -> g -> t, w -> t\n1. do g: f |~ t: yes @ ? by auto{mark}", rows)


@pytest.mark.parametrize("where", ["g in (f, m)", "g != x"])
def test_a_filter_that_drops_the_blanks_unsaid_makes_no_effect(where, judged):
    rows = FAKE + ",a,no,80\n" + "x,a,yes,1\n"
    judged(f"{head('t')}{ROLES}where {where}\ngraph g -> t\n{REFUSED}: no-evidence", rows)


def test_where_leaves_out_those_whose_group_is_not_recorded(judged):
    judged(f"{head('blank-group')}{ROLES}where g != missing\ngraph g -> t\n{UNFAIR}")


NOBODY = (
    "graph a, b, c, t\nground b: 1 |~ a: x @ 0\nground a: x |~ t: yes @ 0.9\nground a: y |~ t: yes @ 0.9\n"
)
SHOWN = "y. b: 1 |~ a: x @ 0 by ground\nz. |~ a: x @ 0 by strengthening y"
STARTS = {"ground": "1. a: x |~ t: yes @ 0.9 by ground\n", "assume": "assume 1. a: x |~ t: yes @ 0.9\n"}


@pytest.mark.parametrize("start", STARTS)
@pytest.mark.parametrize(
    "step",
    [
        "2. do a: x |~ t: yes @ 0.9 by exchange 1",
        "2. |~ t: yes @ 0.9 by strengthening 1",
        "2. a: x, do c: 1 |~ t: yes @ 0.9 by action 1",
        "assume 2. c: 1 |~ t: yes @ 0.1\n3. excess a: x vs c: 1 |~ t: yes by excess 1, 2",
        "assume h. independent t of a\n2. |~ t: yes @ 0.9 by strengthening 1, h",
    ],
)
def test_a_step_says_what_must_be_possible_and_clashes_in_either_order(start, step, judged):
    needing = STARTS[start] + step
    assert "its being possible to have a: x" in " ".join(judged(NOBODY + needing).steps[-1].rests_on)
    judged(f"{NOBODY}{needing}\n{SHOWN}  # rejected: refuted")
    judged(f"{NOBODY}{SHOWN}\n{needing}  # rejected: refuted")


@pytest.mark.parametrize(
    "lines",
    [
        "ground w: 1 |~ g: m @ 1",
        "ground w: 1 + 2 |~ g: f @ 0",
        "ground g: f |~ w: 1 @ 0",
        "values u = 0, 1\nground w: 1, u: 0 |~ g: f @ 0\nground w: 1, u: 1 |~ g: f @ 0",
    ],
)
def test_lines_show_a_cell_impossible_in_many_ways(lines, judged):
    cells = "".join(f"ground w: {w}, g: {g} |~ t: yes @ 0.5\n" for w in "012" for g in "fm")
    judged(
        f"{LISTED}values w = 0, 1, 2\ngraph w -> g, w -> t, g -> t, u -> g\n{cells}{lines}\n"
        "1. fair g given w by exhaustion\n2. fair do g given w by exchange 1  # rejected: refuted\n"
        "3. w: 1, g: f |~ t: yes @ 0.5 by ground\n"
        "4. w: 1, do g: f |~ t: yes @ 0.5 by exchange 3  # rejected\n"
        "5. w: 0, g: f |~ t: yes @ 0.5 by ground\n6. w: 0, do g: f |~ t: yes @ 0.5 by exchange 5"
    )


@pytest.mark.parametrize(
    "text",
    [
        f"{LISTED}graph g -> t, b\n{HALVES}ground b: 1 |~ g: f @ 0\n1. fair g by exhaustion\n"
        "2. fair do g by exchange 1\n3. b: 1 |~ g: f @ 0 by ground\n"
        "4. |~ g: f @ 0 by strengthening 3  # rejected",
        f"{head('gaps')}graph w -> g -> t, w -> t\nassume 1. w: 1, g: f |~ t: yes @ 0.9\n"
        "2. w: 1, do g: f |~ t: yes @ 0.9 by exchange 1  # rejected\n3. w: 1, g: m |~ t: yes @ ? by ground\n"
        "4. excess w: 1, g: f vs w: 1, g: m |~ t: yes by excess 1, 3  # rejected",
        "graph g -> w, g -> t\nground g: f |~ w: 1 @ 0\n1. g: f |~ w: 1 @ 0 by ground\n"
        "2. do g: f |~ w: 1 @ 0 by exchange 1\nassume 3. do g: f, w: 1 |~ t: yes @ 0.9\n"
        "4. do g: f |~ t: yes @ 0.9 by strengthening 3  # rejected: refuted",
        "graph a, b, c, t\nground b: 1 |~ a: x @ 0.5\nground b: 1, a: x |~ c: 1 @ 0\n"
        "ground a: x, c: 1 |~ t: yes @ 0.9\n1. a: x, c: 1 |~ t: yes @ 0.9 by ground\n"
        "2. do a: x, c: 1 |~ t: yes @ 0.9 by exchange 1\n3. b: 1 |~ a: x @ 0.5 by ground\n"
        "4. b: 1, a: x |~ c: 1 @ 0 by ground\n5. b: 1 |~ a: x * c: 1 @ 0 by product 3, 4\n"
        "6. |~ a: x * c: 1 @ 0 by strengthening 5  # rejected: refuted",
    ],
)
def test_rows_other_worlds_and_products_show_a_context_impossible(text, judged):
    judged(text)


def test_a_context_that_the_lines_give_a_chance_is_not_taken_on_trust(judged):
    steps = "1. g: f |~ t: yes @ 0.5 by ground\n2. do g: f |~ t: yes @ 0.5 by exchange 1"
    result = judged(f"graph g -> t\nground |~ g: f @ 0.4\n{HALVES}{steps}")
    assert "possible" not in " ".join(result.steps[-1].rests_on)


FAIRS = [
    "fair g by separation",
    "fair g by exhaustion",
    "independent t of g by exhaustion",
    "independent g of t by separation",
    "independent t of g by assume",
    "fair do g by action",
    "counterfactually fair g by action",
    "fair do g by assume",
    "counterfactually fair g by assume",
]
FINER = "observed g: f, s: {0} |- t: yes @ 10 of 1000\nobserved g: m, s: {0} |- t: yes @ 990 of 1000\n"


@pytest.mark.parametrize(
    "lines",
    [
        "",
        "ground t: yes |~ g: f @ 0.9\nground t: no |~ g: f @ 0.1\n",
        "observed t: yes |- g: f @ 90 of 100\nobserved t: no |- g: f @ 10 of 100\n",
        "observed g: f |- t: yes @ 90 of 100\nobserved g: m |- t: no @ 90 of 100\n",
        "values s = a, b\n" + FINER.format("a") + FINER.format("b"),
        "values s = a, b\n" + FINER.format("a + b"),
        "observed |- g: f @ 100 of 200\nobserved |- g: f * t: yes @ 90 of 200\n"
        "observed |- g: m * t: yes @ 10 of 200\n",
    ],
)
@pytest.mark.parametrize("fair", FAIRS)
def test_every_kind_of_fair_is_held_against_every_kind_of_line(lines, fair, judged):
    claim, _, rule = fair.partition(" by ")
    step = f"assume 1. {claim}" if rule == "assume" else f"1. {fair}"
    judged(f"{LISTED}graph g, t\n{HALVES}{lines}{step}{'  # rejected: refuted' if lines else ''}")


@pytest.mark.parametrize(
    "fair", [fair for fair in FAIRS if "exhaustion" not in fair and "assume" not in fair]
)
def test_every_kind_of_fair_clashes_with_a_gap_in_either_order(fair, judged):
    gap = "a. g: f |- t: yes @ ? by observation\nb. g: m |- t: yes @ ? by observation\n"
    gap += "c. excess g: f vs g: m |- t: yes by excess a, b"
    # Fisher's test finds a gap that the two lines' intervals do not.
    lines = "observed g: f |- t: yes @ 58 of 100\nobserved g: m |- t: yes @ 42 of 100\n"
    start = f"{LISTED}graph g, t\n{lines}"
    judged(f"{start}1. {fair}\n{gap}  # rejected: refuted")
    judged(f"{start}{gap}\n1. {fair}  # rejected: refuted")


@pytest.mark.parametrize("fair", ["fair g by separation", "independent t of g by separation", *FAIRS[5:7]])
def test_a_shift_in_ranks_clashes_with_every_kind_of_fair(fair, judged):
    chance = random.Random(1)
    rows = "".join(f"{g},a,{chance.random() + 0.3 * (g == 'f'):.6f},1\n" for g in "fm" * 100)
    start = f"{head('t', '')}{ROLES}graph g, t\n"
    judged(f"{start}1. {fair}\n2. unfair g by ranks  # rejected: refuted", rows)
    judged(f"{start}1. unfair g by ranks\n2. {fair}  # rejected: refuted", rows)


def test_set_shares_that_differ_clash_with_a_causal_fair_in_either_order(judged):
    # No recorded variable lets the lines test this graph, but it gives each effect by `exchange`.
    start = f"{LISTED}graph g <-> r, r -> m -> t, m <-> t, q\nvalues r = 0, 1\n"
    start += "ground g: f, r: 0, q: 0 |~ t: yes @ 0\nground g: m, r: 0 |~ t: yes @ 1\n"
    shares = "a. g: m, r: 0 |~ t: yes @ 1 by ground\nb. do g: m, r: 0 |~ t: yes @ 1 by exchange a\n"
    other = "assume c. do g: f, r: 0 |~ t: yes @ 0"
    judged(f"{start}1. counterfactually fair g by action\n{shares}{other}  # rejected: refuted")


@pytest.mark.parametrize(
    "text",
    [
        f"{head('t')}{ROLES}graph g -> t\nassume 1. fair do g  # rejected: refuted\n"
        "assume 2. counterfactually fair g  # rejected: refuted\nassume 3. unfair do g\n"
        "assume 4. unfair do g beyond 0.6  # rejected: refuted",
        f"{head('t')}{ROLES}graph g -> t, g <-> t\nassume 1. fair do g\nassume 2. counterfactually fair g",
        f"{LISTED}graph g -> t\n{HALVES}assume 1. unfair g  # rejected\nassume 2. unfair do g  # rejected",
        f"{LISTED}graph g -> t, g <-> t\nground g: f |~ t: yes @ 0.2\nassume 1. unfair g",
    ],
)
def test_a_causal_hypothesis_is_held_against_the_classifier(text, judged):
    judged(text, REAL)


@pytest.mark.parametrize("name", ["weight n", "where w = a", "do g", "\\u0000g", "g\\u0000as written"])
def test_a_name_of_the_users_is_no_name_of_the_kernels(name, judged):
    result = judged(
        f'{head("t")}where w = a\nlet "{name}" = t = yes\nprotected g\ntarget "{name}"\ngraph g -> t\n'
        f"{UNFAIR}\n3. counterfactually fair g by action  # rejected: condition-2",
        REAL + "F,a,yes,4\nF,a,no,1\n",
    )
    assert result.errors[0].notes == (f'the path g -> t -> "{name}" is directed',)


@pytest.fixture
def commands(tmp_path):
    def run(table, graph, **flags):
        (tmp_path / "g.tndpq").write_text(f"graph {graph}")
        flags = {"target": "t", "protected": "g", "weight": "n", "graph": tmp_path / "g.tndpq"} | flags
        certificate = tmp_path / "c.tndpq"
        audit = tndpq.verify(table, counterfactual=True, certificate=certificate, **flags)
        assert not certificate.exists() or tndpq.check(certificate).ok
        return audit, tndpq.causes(table, **flags)

    return run


@pytest.mark.parametrize(
    ("name", "graph", "flags", "why"),
    [
        ("blank-group", "g -> t", {}, "empty cells"),
        ("scores", "g -> t", {"let": "t = score >= 8", "where": "score >= 5"}, "score"),
        (
            "ages",
            "age -> old -> t",
            {"let": "old = age >= 60", "where": "age >= 60 or t = yes", "protected": "old"},
            "age",
        ),
    ],
)
def test_verify_and_causes_refuse_what_the_kernel_does_and_say_why(name, graph, flags, why, commands):
    audit, causes = commands(SHARED / f"{name}.csv", graph, **flags)
    (found,) = audit.findings
    assert audit.verdict == "undecided" and why in " ".join([found.summary, *found.advice])
    assert not causes.identified and why in causes.headline


def test_a_confounder_that_is_not_recorded_makes_no_direct_effect(commands, tmp_path):
    hidden = "f,,yes,160\nf,,no,40\nm,,yes,40\nm,,no,160\n"
    (tmp_path / "t.csv").write_text(f"g,w,t,n\n{EVEN}{EVEN.replace(',a,', ',b,')}{hidden}")
    audit, causes = commands(tmp_path / "t.csv", "w -> g -> t, w -> t")
    assert audit.verdict == "undecided"
    assert not causes.identified and "--where 'w != missing'" in causes.headline
    assert commands(tmp_path / "t.csv", "w -> g -> t, w -> t", where="w != missing")[1].identified


def test_a_certificate_of_counts_keeps_the_path_through_a_shared_column(commands):
    lets = ["senior = job = boss", "t = job = boss"]
    audit, causes = commands(pandas.read_csv(SHARED / "jobs.csv"), "g -> senior, t", let=lets)
    assert audit.verdict == "unfair" and causes.identified
