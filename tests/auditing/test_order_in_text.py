"""Amounts, dates and labels are audited as the numbers that they stand for."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

import tndpq
from tndpq.errors import TndpqError

GRADES = ["awful", "bad", "poor", "weak", "fair", "fine", "good", "great", "super", "best"]


def ratings(shift):
    """Each grade's shares differ by 3.5 points under a shift of 350, and those from the sixth on by 17.5."""
    rows = [("f", n, 1000 + (shift if n > 5 else -shift)) for n in range(1, 11)]
    frame = pd.DataFrame(rows + [("m", n, 1000) for n in range(1, 11)], columns=["g", "r", "n"])
    return frame.assign(y=frame.r % 2)


def spelt(spell):
    return lambda frame, path: frame.assign(r=frame.r.map(spell))


def ordered(frame, path):
    return frame.assign(r=pd.Categorical.from_codes(frame.r - 1, GRADES, ordered=True))


def saved(make, write):
    def save(frame, path):
        write(make(frame, path), path)
        return path

    return save


def csv(spell):
    return saved(spelt(spell), lambda frame, path: frame.to_csv(path, index=False))


def labelled(write, labels):
    return saved(
        lambda frame, path: frame,
        lambda frame, path: write(frame, str(path), variable_value_labels={"r": labels}),
    )


def enum(frame, path):
    return pl.from_pandas(frame).with_columns(
        r=pl.Series([GRADES[n - 1] for n in frame.r], dtype=pl.Enum(GRADES))
    )


def day(n):
    return date(2024, 12, 1) + timedelta(7 * n)


SOURCES = {
    "dollars": csv(lambda n: f"${n * 250:,}"),
    "debts": csv(lambda n: f"(${6 - n}.50)" if n < 6 else f"${n}.50"),
    "euros": csv(lambda n: f"{n * 250:,}".replace(",", ".") + ",00 €"),
    "percent": csv(lambda n: f"{n * 10}%"),
    "dollars in a frame": spelt(lambda n: f"${n * 250:,}"),
    "dates": csv(lambda n: f"{day(n):%d/%m/%Y}"),
    "dates in a frame": spelt(lambda n: pd.Timestamp(day(n))),
    "durations": spelt(lambda n: timedelta(hours=5 * n)),
    "intervals": csv(lambda n: f"({n * 5}, {n * 5 + 5}]"),
    "spss": labelled(pyreadstat.write_sav, dict(enumerate(GRADES, 1))),
    "stata with labelled ends": labelled(pyreadstat.write_dta, {1: "awful", 10: "best"}),
    "pandas": ordered,
    "arrow": lambda frame, path: pa.table(ordered(frame, path)),
    "polars": enum,
    "parquet": saved(ordered, pd.DataFrame.to_parquet),
    "parquet of polars": saved(enum, pl.DataFrame.write_parquet),
    "feather": saved(ordered, pd.DataFrame.to_feather),
}
ASKED = {"protected": "g", "weight": "n", "tolerance": 0.06}


@pytest.mark.parametrize("source", SOURCES)
def test_a_target_keeps_its_order_in_the_audit_and_in_its_certificate(source, tmp_path):
    for shift, verdict in ((350, "unfair"), (0, "fair")):
        table, proof = SOURCES[source](ratings(shift), tmp_path / f"{shift}"), tmp_path / "c.tndpq"
        result = tndpq.verify(table, target="r", certificate=proof, **ASKED)
        assert result.verdict == verdict
        assert "\nordered r\n" in proof.read_text() and tndpq.check(proof).ok


@pytest.mark.parametrize("source", ["dollars", "dates", "spss", "pandas"])
def test_a_score_ranks_as_its_numbers_do(source, tmp_path):
    def audited(table, **more):
        result = tndpq.metrics(table, target="flag", outcome="y", score="r", **ASKED, **more).to_dict()
        return [(each["name"], each["verdict"]) for each in result["criteria"]]

    frame, proof = ratings(350).assign(flag=lambda rows: (rows.r > 5).astype(int)), tmp_path / "c.tndpq"
    assert audited(SOURCES[source](frame, tmp_path / "t"), certificate=proof) == audited(frame)
    assert tndpq.check(proof).ok


@pytest.mark.parametrize("spell", [lambda n: f"${n * 25:,}", lambda n: f"{day(n)} 09:30"])
def test_a_score_of_many_values_is_put_in_bands(spell, tmp_path):
    frame = pd.DataFrame({"g": ["f", "m"] * 300, "r": [n // 6 for n in range(600)], "y": [0, 0, 1] * 200})
    path, proof = csv(spell)(frame.assign(t=frame.r > 50), tmp_path / "t"), tmp_path / "c.tndpq"
    tndpq.metrics(path, target="t", outcome="y", score="r", protected="g", exact=True, certificate=proof)
    assert "bins r at" in proof.read_text() and tndpq.check(proof).ok


@pytest.mark.parametrize(
    "spell",
    [
        lambda n: f"${n}" if n < 10 else "pending",
        lambda n: f"{n}%" if n < 10 else "pending",
        lambda n: f"${n}" if n % 2 else f"€{n}",
        lambda n: f"€{n * 250:,}".replace(",", "."),
        lambda n: f"{n:02}/{11 - n:02}/2024",
    ],
)
def test_where_the_order_is_in_doubt_there_is_no_pass(spell, tmp_path):
    path = csv(spell)(ratings(0), tmp_path / "t")
    with pytest.raises(TndpqError, match="no sure place"):
        tndpq.verify(path, target="r", **ASKED)


def test_labels_are_still_named_and_a_number_is_not_taken_for_a_rank(tmp_path):
    frame = ordered(ratings(350), None)
    assert tndpq.verify(frame, target="r", where="r != best", **ASKED).rows == 17_650
    for where, said in (("r != bets", "did you mean `best`"), ("r < 5", "holds the text")):
        with pytest.raises(TndpqError, match=said):
            tndpq.verify(frame, target="r", where=where, **ASKED)


def test_compare_sees_a_shift_at_a_cutoff_of_amounts(tmp_path):
    rows = [("m", n, n, 1000) for n in range(1, 11)] + [("f", n, n, 650) for n in range(1, 11)]
    rows += [("f", n, n if n > 5 else n + 5, 350) for n in range(1, 11)]
    frame, proof = pd.DataFrame(rows, columns=["g", "old", "new", "n"]), tmp_path / "c.tndpq"
    dollars = frame.assign(old="$" + frame.old.astype(str), new="$" + frame.new.astype(str))
    assert tndpq.compare(frame, target="old,new", **ASKED).verdict == "worse"
    assert tndpq.compare(dollars, target="old,new", certificate=proof, **ASKED).verdict == "worse"
    assert tndpq.check(proof).ok


@pytest.mark.parametrize("source", ["dollars", "euros", "dollars in a frame"])
def test_a_condition_compares_amounts(source, tmp_path):
    table, proof = SOURCES[source](ratings(350), tmp_path / "t"), tmp_path / "c.tndpq"
    result = tndpq.verify(table, let="high = r >= 1500", target="high", certificate=proof, **ASKED)
    assert result.verdict == tndpq.check(proof).verdict == "unfair"
    assert tndpq.verify(table, where="r > 2250", target="y", **ASKED).rows == 2350


def test_a_condition_blames_the_stray_text_and_takes_no_label_for_a_number(tmp_path):
    asked = {"let": "high = r >= 6", "target": "high", **ASKED}
    with pytest.raises(TndpqError, match="`pending`"):
        tndpq.verify(csv(lambda n: f"${n}" if n < 10 else "pending")(ratings(0), tmp_path / "t"), **asked)
    with pytest.raises(TndpqError, match="test labels with"):
        tndpq.verify(SOURCES["spss"](ratings(0), tmp_path / "s"), **asked)


@pytest.mark.parametrize("as_file", [False, True])
@pytest.mark.parametrize("spell", [lambda n: f"${n:,}", lambda n: f"{day(0) + timedelta(n)}"])
def test_a_control_of_many_amounts_or_dates_is_adjusted_for_and_searched(spell, as_file, tmp_path):
    random, proof = np.random.default_rng(0), tmp_path / "c.tndpq"
    g = random.integers(0, 2, 3000)
    r = random.integers(0, 2000, 3000) + 600 * g
    for penalty, verdict in ((0, "undecided"), (0.3, "unfair")):
        frame = pd.DataFrame({"g": g, "r": r, "t": random.random(3000) < 0.2 + r / 3500 - penalty * g})
        table = (csv if as_file else spelt)(spell)(frame, tmp_path / f"{penalty}")
        result = tndpq.verify(table, target="t", protected="g", adjust="r", certificate=proof)
        assert result.verdict == tndpq.check(proof).verdict == verdict
    result = tndpq.verify(table, target="t", protected="g", search="r", certificate=proof)
    assert result.verdict == tndpq.check(proof).verdict == "unfair"


def test_several_unordered_values_together_are_held_to_each_groups_own_mean():
    """Most of group b is at one small site, where four values together have a gap of 16 points."""
    cells = [("a", "large", 9000, 0), ("b", "large", 25, 0), ("a", "small", 25, 0), ("b", "small", 100, 32)]
    rows = [(g, site, t, n + (by if t < "t" else -by)) for g, site, n, by in cells for t in "pqrstuvw"]
    table = pd.DataFrame(rows, columns=["g", "site", "t", "n"])
    asked = {"target": "t", "protected": "g", "given": "site", "weight": "n", "on_average": True}
    assert tndpq.verify(table, **asked, exact=True, tolerance=0.05).verdict == "undecided"
    assert tndpq.verify(table, **asked, exact=True, tolerance=0.15).verdict == "fair"
