"""Random tables against an oracle that works row by row, in fractions."""

import csv
import gzip
import io
import json
import operator
import random
import re
from collections import Counter
from fractions import Fraction
from unittest import mock

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tables.helpers import among, bins, compare, counts
from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.table_spec import And, Let, Not, Or, TableSpec, Where
from tndpq.tables import open_table
from tndpq.tables.counts.writing import write_counts
from tndpq.tables.model_rows import table_of_counts

HEADER = ["group", "score", "age", "n"]
GROUPS = ["Métis", "a, b", "c; d", 'say "hi"', "two\nlines", "x|y", ""]
SCORES = ["0.5", "0.25", "0.75", "0.499999", "0.1", "-1.5", "0", "1", ""]
OPERATORS = {"=": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "table"


def random_rows(rng, most=25):
    def row():
        return [rng.choice(GROUPS), rng.choice(SCORES), str(rng.randrange(20, 30)), str(rng.randrange(4))]

    return [["Métis", "0.5", "25", "1"], *(row() for _ in range(rng.randrange(most)))]


def in_a_dialect(rows, rng):
    separator, comma, percent = rng.choice(",;\t|"), rng.random() < 0.4, rng.random() < 0.2
    quoting, ends = (
        rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        rng.sample(["\n", "\r\n", "\r"], rng.choice([1, 1, 2])),
    )
    messy = rng.random() < 0.5

    def line(cells):
        out = io.StringIO()
        csv.writer(out, delimiter=separator, quoting=quoting).writerow(cells)
        return out.getvalue()[:-2] + rng.choice(ends)

    def mess(cell):
        return rng.choice([cell, cell.upper(), f" {cell}  "]) if messy else cell

    text = rng.choice(["", "", line(["Loans, 2025"]), line(["Loans", "", "", ""]) + line([""] * 4)])
    text += line(map(mess, HEADER))
    for group, score, age, n in rows:
        score = (
            f"{float(Fraction(score) * 100)}%" if score and percent else score or rng.choice(["", "NA", "?"])
        )
        text += line(map(mess, [group, score.replace(".", ",") if comma else score, age, n]))
        text += rng.choice(["", "", "", line([""] * 4), ends[0]]) if messy else ""
    content = text.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"]))
    return gzip.compress(content) if rng.random() < 0.2 else content


def in_an_engine(rows, rng, path):
    typed = rng.random() < 0.7
    kinds = [str, float, int, rng.choice([int, float])] if typed else [str] * 4
    records = [
        {h: kind(cell) if cell else None for h, kind, cell in zip(HEADER, kinds, row, strict=True)}
        for row in rows
    ]
    table = pa.Table.from_pylist(records)
    if typed and rng.random() < 0.5:
        table = table.set_column(1, "score", table["score"].cast(pa.float32()))
    match rng.choice(["csv", "jsonl", "parquet", "pandas", "object", "polars", "arrow"]):
        case "csv":
            path.write_bytes(in_a_dialect(rows, rng))
        case "jsonl":
            path.write_text("\n".join(map(json.dumps, records)))
        case "parquet":
            table.to_pandas().to_parquet(path)
        case "pandas":
            return table.to_pandas()
        case "object":
            return pd.DataFrame(records, dtype=object)
        case "polars":
            return pl.from_arrow(table)
        case "arrow":
            return table
    return path


def random_condition(rng, depth=2):
    """A condition, and the oracle's function for it, which gives None for unknown."""
    kind = rng.randrange(6 if depth else 3)
    if kind == 0:
        listed = rng.sample(GROUPS, 3)
        return among("group", *listed), lambda row: row[0] in listed or (False if row[0] else None)
    if kind < 3:
        symbol, cut = (
            rng.choice(list(OPERATORS)),
            rng.choice(SCORES[:-1] if kind == 1 else ["22", "25", "25.5"]),
        )
        test = getattr(operator, OPERATORS[symbol])
        return compare(
            HEADER[kind], symbol, cut
        ), lambda r: test(Fraction(r[kind]), Fraction(cut)) if r[kind] else None
    (one, first), (two, second) = random_condition(rng, depth - 1), random_condition(rng, depth - 1)
    if kind == 3:
        return Not(one), lambda row: None if first(row) is None else not first(row)
    decisive = kind == 4

    def joined(row):
        both = first(row), second(row)
        return decisive if decisive in both else None if None in both else not decisive

    return (Or if decisive else And)((one, two)), joined


@pytest.mark.parametrize("seed", range(60))
def test_any_dialect_counts_as_the_clean_table(scratch, seed):
    rng = random.Random(seed)
    rows = random_rows(rng)
    scratch.write_bytes(in_a_dialect(rows, rng))
    assert open_table(scratch, TableSpec()).count(HEADER) == Counter(tuple(map(Value, row)) for row in rows)


@pytest.mark.parametrize("seed", range(120))
def test_any_engine_agrees_with_the_oracle(scratch, seed):
    rng = random.Random(seed)
    rows, (flag, flagged), (keep, kept) = random_rows(rng), random_condition(rng), random_condition(rng)
    expected = Counter()
    for row in rows:
        if kept(row) and flagged(row) is not None:
            expected[Value(row[0]), Value(str(flagged(row))), Value("<25" if row[2] < "25" else ">=25")] += (
                int(row[3])
            )
    lets = (Let("flag", flag), bins("band", "age", 25))
    table = open_table(
        in_an_engine(rows, rng, scratch),
        TableSpec(target="flag", weight="n", lets=lets, wheres=(Where(keep),)),
    )
    if not +expected:
        with pytest.raises(TndpqError, match="no rows"):
            table.use([])
        return
    assert table.count(["group", "flag", "band"]) == +expected
    assert table.rows.filtered == sum(int(row[3]) for row in rows if not kept(row))
    assert table.rows.read == sum(int(row[3]) for row in rows)


@pytest.mark.parametrize("seed", range(40))
def test_filtered_rows_do_not_spend_the_cell_limit(scratch, seed):
    rng = random.Random(seed)
    keep, kept = random_condition(rng)
    rows = random_rows(rng, 600)
    rows = [[*row[:3], "1" if kept(row) else str(n)] for n, row in enumerate(rows)]
    if not any(map(kept, rows)):
        keep, kept, rows = among("group", "z"), lambda row: row[0] == "z", [*rows, ["z", "1", "1", "1"]]
    with mock.patch.object(limits, "CELLS", 200):
        table = open_table(in_an_engine(rows, rng, scratch), TableSpec(wheres=(Where(keep),)))
        expected = Counter((Value("1"), Value(row[2])) for row in rows if kept(row))
        assert table.count(["n", "age"]) == expected
    assert table.rows.read == len(rows)


AWKWARD = [
    "",
    "n",
    "N",
    " n",
    "NA",
    "nan",
    "missing",
    "1,5",
    "1.500",
    "50%",
    "%41",
    "=1",
    "-1",
    "+1",
    "sep=;",
    "a\r\nb",
]
TEXT = (
    st.sampled_from(AWKWARD)
    | st.text(st.characters(), max_size=6)
    | st.text('=+-@,;"\t #\ufeff\0\ud800', max_size=3)
)


@given(st.lists(TEXT, max_size=3, unique=True), st.data())
def test_a_counts_file_reads_back(scratch, names, data):
    cell = st.tuples(*[TEXT.map(Value)] * len(names))
    cells = data.draw(
        st.dictionaries(
            cell, st.integers(1, 10**20) | st.fractions(Fraction(1, 9), 9), min_size=1, max_size=5
        )
    )
    content, spec = write_counts(table_of_counts("counts", names, cells, TableSpec(exact=True)), names)
    scratch.write_bytes(content)
    assert open_table(scratch, spec).count(names) == cells
    for field in re.split("[,;\t\n]", content.decode()):
        assert not re.match(r'"?\s*[=+@-]', field) or Value(field).number is not None


@settings(max_examples=120)
@given(st.randoms(use_true_random=True))
def test_mutated_files_give_counts_or_a_diagnostic(scratch, rng):
    content = bytearray(in_a_dialect(random_rows(rng), rng))
    for _ in range(rng.randrange(1, 5)):
        at = rng.randrange(len(content) + 1)
        content[at : at + rng.randrange(3)] = rng.choice(
            [b'"', b",", b"\n", b"\r", b"\0", b"\xff", b"", b"{", b"e9"]
        )
    scratch.write_bytes(content)
    try:
        assert (
            sum(counts(scratch, "group", "band", lets=(bins("band", "score", 0.5),), weight="n").values()) > 0
        )
    except TndpqError as error:
        assert error.diagnostic.message
