from fractions import Fraction

import pytest

from tests.tables.helpers import (
    among,
    bins,
    compare,
    counts,
    let,
    raw_rows,
    refusal,
    row_values,
    spelt,
    values,
    where,
)
from tndpq.errors import TndpqError
from tndpq.kernel.values import MISSING, Value
from tndpq.serialisation import as_json
from tndpq.table_spec import And, Let, Not, Or, ProbabilityColumn, TableSpec, Where
from tndpq.tables import RowAccount, open_table
from tndpq.tables.counts.writing import write_counts
from tndpq.tables.engines.duck import Duck
from tndpq.tables.model_rows import table_of_counts


def column(*cells, separator=","):
    return f"a{separator}b\n" + "".join(f'"{cell}"{separator}x\n' for cell in cells)


def chance(value, name):
    return ProbabilityColumn("t", Value(value), name)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "1.0", "+1e0", "007", "7"], {"1": 3, "007": 1, "7": 1}),
        (["1", "NA", "n/a", "NULL", "?", "NaN", ""], {"1": 1, "": 6}),
        (["EU", "NA", "missing", "", "NaN"], {"EU": 1, "NA": 1, "missing": 1, "": 2}),
        (["YES", "yes", "Yes", " yes "], {"Yes": 4}),
        (["TRUE", "False"], {"true": 1, "false": 1}),
        (["81%", "12,5 %", "0.81"], {"0.81": 2, "0.125": 1}),
        (["0,5", "1,500", "1.234,5", "−2"], {"0.5": 1, "1.5": 1, "1234.5": 1, "-2": 1}),
        (["0.5", "1,500", "1,234,567"], {"0.5": 1, "1500": 1, "1234567": 1}),
        (["1.500", "2"], {"1.5": 1, "2": 1}),
        (["0,5", "50%", "low"], {"0,5": 1, "50%": 1, "low": 1}),
    ],
)
def test_cells(file, cells, expected):
    assert counts(file(column(*cells)), "a") == counts(file(column(*reversed(cells))), "a") == expected


@pytest.mark.parametrize(
    "text",
    [
        column("0,5", "1.500"),
        column("1,500", "2"),
        column("1.500", "2", separator=";"),
        "a\tb\n1.500\t0,5\n",
        column(*["2"] * 400, "1.500", "0,5"),
    ],
    ids=range(5),
)
@pytest.mark.parametrize("variable", ["a", "big"])
def test_a_number_read_two_ways(file, text, variable):
    lets = (let("big", "a", ">", 1000),)
    assert "two ways" in str(error := refusal(file(text), variable, lets=lets))
    assert "--decimal" in str(error)
    big = [counts(file(text), "big", lets=lets, options={"decimal": ","}).get("true", 0)]
    assert big == [int("1.500" in text)]


def test_notes(file):
    table = open_table(
        file("a,b\nYes,NA\nyes,EU\nno,missing\n"), TableSpec(wheres=(where("a", "!=", "perhaps"),))
    )
    table.use(["a", "b"])
    assert all(
        words in "\n".join(map(str, table.notes))
        for words in ("`Yes`/`yes`", "`NA`", "--missing", "`perhaps`")
    )


def test_declared_missing(file):
    path, missing = file("a,b\n-999,?\n-999.0,x\n5,x\n-5,x\n"), values("?", -999)
    found = counts(path, "low", "b", lets=(let("low", "a", "<", 0),), missing=missing)
    assert found == {"|": 1, "|x": 1, "false|x": 1, "true|x": 1}


def test_three_truth_values(file):
    path, one, two = file("a,b\n,1\n,2\n1,1\n"), compare("a", "=", 1), compare("b", "=", 1)
    for condition, expected in [
        (Not(one), {"": 2, "false": 1}),
        (And((one, two)), {"": 1, "false": 1, "true": 1}),
        (Or((one, two)), {"": 1, "true": 2}),
        (compare("a", "=", ""), {"true": 2, "false": 1}),
        (compare("a", "!=", ""), {"true": 1, "false": 2}),
        (among("a", 2, ""), {"true": 2, "false": 1}),
    ]:
        assert counts(path, "c", lets=(Let("c", condition),)) == expected


def test_bins_and_lets_of_lets(file):
    lets = (let("young", "band", "=", "<25"), bins("band", "a", 25, 45))
    found = counts(file(column(24.9, 25, 44, 45, "")), "band", "young", lets=lets)
    assert found == {"<25|true": 1, "[25,45)|false": 2, ">=45|false": 1, "|": 1}


def test_comparison_is_exact_beyond_floats(file):
    path = file(column("0.49999999999999999999", "0.5", "0.50000000000000000001", "1e-400", "1e400"))
    assert counts(path, "c", lets=(let("c", "a", ">", "0.5"),)) == {"true": 2, "false": 3}
    assert counts(path, "c", lets=(let("c", "a", ">", "0"),)) == {"true": 5}
    assert counts(path, "c", lets=(let("c", "a", ">=", "1e400"),)) == {"true": 1, "false": 4}


def test_every_row_is_accounted_for(file):
    path = file("g,t,n\na,1,1200\nb,1,30\na,,4\nc,1,0\n,,\n")
    table = open_table(path, TableSpec(target="t", weight="n", wheres=(where("g", "=", "a"),)))
    assert table.rows == RowAccount(used=1200, filtered=30, without_target=4, empty=1, zero_weight=1)
    assert table.rows.sentence().startswith("1,200 of 1,234 rows used; 30 filtered out; 4 without a target")
    keys = {"read": 1234, "used": 1200, "filtered": 30, "without_target": 4, "empty": 1, "zero_weight": 1}
    assert list(as_json(table.rows).items()) == list(keys.items())
    assert table.found("g") == set(values("a", "b"))


def test_a_row_blank_only_in_the_columns_used_is_not_empty(file):
    assert counts(file("a,b\nx,1\n,2\n,\n ,\n"), "a") == {"x": 1, "": 1}


def test_weights(file):
    path = file("a,n\nx,0.1\nx,0.2\nx,1e-30\ny,0.5\ny,0.50\ny,2\nz,0.0\n")
    assert counts(path, "a", weight="n", exact=True) == {"x": Fraction(3, 10) + Fraction(1, 10**30), "y": 3}
    assert "--exact" in str(refusal(path, "a", weight="n"))
    assert counts(file("a,n\nx,2\ny,2\n"), "n", weight="n") == {"2": 4}
    assert counts(file(f"a,n\nx,{10**30}\nx,1\n"), "a", weight="n") == {"x": 10**30 + 1}


@pytest.mark.parametrize("weight", ["-1", "many", "", "NA", "1e999999999"])
def test_bad_weights(file, weight):
    assert refusal(file(f"a,n\nx,1\ny,{weight}\n"), "a", weight="n").about == ("weight", "n")


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"lets": (let("c", "agee", ">", 1),)}, "did you mean `age`"),
        ({"lets": (let("Age", "race", "=", "Asian"),)}, "shadow"),
        ({"lets": (let("c", "c", "=", "true"),)}, "itself"),
        ({"lets": (let("c", "race", ">", 1),)}, "`Asian`"),
        ({"lets": (bins("c", "age", 2, 1),)}, "rise"),
        ({"wheres": (where("age", "<", "old"),)}, "`old`"),
        ({"wheres": (Where(among("race", "Asian", "Caucasain")),)}, "did you mean `Caucasian`"),
        ({"wheres": (where("age", ">", 99),)}, "no rows"),
        ({"probabilities": (chance("yes", "age"),)}, "not a probability"),
    ],
)
def test_errors_point_at_their_statement(file, spec, words):
    error = refusal(file("age,race\n30,Asian\n40,Caucasian\n"), *["c"] * ("lets" in spec), **spec)
    assert words in str(error)
    assert error.about is next(iter(spec.values()))[0]


def test_an_absent_value_may_be_meant(file):
    path, either = file("r,b\nCaucasian,1\nzone1,1\n"), Where(among("r", "Caucasian", "Caucasain", "zone2"))
    assert counts(path, "b", wheres=(either,)) == {"1": 1}
    ranges = {"r": values("Caucasian", "Caucasain", "zone1")}
    assert counts(path, "b", wheres=(where("r", "!=", "Caucasain"),), ranges=ranges) == {"1": 2}


def test_ranges_hold_of_the_rows_used(file):
    path, ranges = file("a,b\nx,1\ny,2\n"), {"a": values("x")}
    assert counts(path, "b", ranges=ranges, wheres=(where("b", "=", 1),)) == {"1": 1}
    assert refusal(path, "b", ranges=ranges).about == ("values", "a")


def test_names(file):
    table = open_table(file("Age,sex,SEX\n1,f,m\n"), TableSpec())
    for names, words in [(["age", "AGE"], "two names"), (["age", "Sex"], "any of"), (["age", "ag"], "`Age`")]:
        with pytest.raises(TndpqError, match=words) as caught:
            table.bind(names)
        assert caught.value.about == ("variable", names[1])
    assert spelt(table.count(["AGE", "sex", "SEX"])) == {"1|f|m": 1}


def test_one_pass_serves_every_marginal(file, monkeypatch):
    passes, group = [], Duck.group
    monkeypatch.setattr(Duck, "group", lambda *arguments: passes.append(1) or group(*arguments))
    table = open_table(file("a,b,c\nx,1,p\nx,2,p\n"), TableSpec(target="c"))
    table.use(["a", "b"])
    assert spelt(table.count(["c", "a"])) == {"p|x": 2}
    assert (table.count([]), table.found("b"), len(passes)) == ({(): 2}, set(values(1, 2)), 1)


def test_chances(file):
    table = open_table(file("t,p\nx,0.25\nx,10%\nx,NA\n"), TableSpec(probabilities=(chance("yes", "p"),)))
    assert table.count(["t"]) == {((25, 75),): 1, ((10, 90),): 1}
    assert (table.probability_variable, table.probability_values) == ("t", (Value("yes"), MISSING))
    assert table.rows.without_target == 1
    assert "not for the column" in str(table.notes[0])


def test_chances_of_several_values(file):
    lines, ranges = tuple(chance(name, name) for name in "pqr"), {"t": values("r", "q", "p")}
    path = file("p,q,r\n0.33,0.33,0.33\n0.2,0.61,0.2\n")
    assert counts(path, "t", probabilities=lines, ranges=ranges) == {"(34, 33, 33)": 1, "(20, 60, 20)": 1}
    assert counts(path, "t", probabilities=lines[:2], ranges=ranges) == {"(34, 33, 33)": 1, "(19, 61, 20)": 1}
    assert "sum to 0.81" in str(refusal(path, "t", probabilities=lines[:2]))
    assert "no probability column" in str(refusal(path, "t", probabilities=lines[:1], ranges=ranges))


def test_counts_in_memory_and_their_file(file):
    spec = TableSpec(exact=True, target="t", probabilities=(chance("yes", "unused"),))
    cells = {(Value("=1+1"), (500, 500)): Fraction(1, 3), (Value("NA"), (0, 1000)): 2}
    table = table_of_counts("a model", ["n", "t"], {**cells, (Value("none"), (0, 1000)): 0}, spec)
    assert (table.rows.used, table.found("n"), table.sha256) == (
        Fraction(7, 3),
        set(values("=1+1", "NA")),
        None,
    )
    content, again = write_counts(table, ["n"])
    assert content == b"n,p_yes,n_\n%3D1+1,0.500,1/3\nNA,0.000,2\n"
    assert open_table(file(content), again).count(["n", "t"]) == cells


def test_single_rows(file):
    path = file("a,b,c,n\n 1, Yes ,0.5,2\n,,,\n2,yes,NA,3\n3,no,1,0\n4,no,1,1\n")
    table = open_table(
        path, TableSpec(weight="n", lets=(let("big", "a", ">", 1),), wheres=(where("a", "<", 4),))
    )
    frame, weights = raw_rows(table, ["a", "b", "c", "big"])
    assert frame.fillna(-1).to_dict("list") == {
        "a": [1, 2],
        "b": ["Yes", "yes"],
        "c": [0.5, -1],
        "big": [False, True],
    }
    assert (weights, frame["a"].dtype.kind) == ([2, 3], "i")
    assert row_values(table, ["b"]) == {"b": list(values("yes", "yes"))}
