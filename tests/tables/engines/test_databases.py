"""A table in a database gives what the same table gives in a clean CSV file."""

import csv
import json
import random
import sqlite3
import threading
import zipfile
from contextlib import closing
from datetime import datetime, timedelta
from urllib.parse import quote

import duckdb
import pytest

import tndpq
from tests import postgres
from tndpq.errors import TndpqError
from tndpq.files import bundled
from tndpq.tables.counts import scanning
from tndpq.tables.engines.databases import table as database_table

POSTGRES = pytest.mark.postgres
ODD = 'a "b"; %s ?'
COLUMNS = {
    "person_id": "INTEGER",
    "sex": "TEXT COLLATE {blind}",
    ODD: "TEXT",
    "select": "BOOLEAN",
    "score": "DOUBLE PRECISION",
    "amount": "NUMERIC(8, 2)",
    "seen": "TIMESTAMP",
    "n": "INTEGER",
    "approved": "TEXT",
}
AUDIT = {"target": "approved", "protected": "sex"}


def people():
    chance, start = random.Random(0), datetime(2024, 5, 30)
    for _ in range(400):
        sex = chance.choice(["f", "f", "F", "m", "m", " m", "é", "e", "", None])
        yield (
            chance.randrange(300),
            sex,
            chance.choice(["it's", "a,b", "two\nlines", None]),
            chance.choice([True, False, None]),
            chance.choice([0.5, 0.1 + 0.2, chance.random(), chance.random(), None]),
            chance.choice([1.25, 2.75, 100.25]),
            str(start + timedelta(minutes=chance.randrange(6000))),
            chance.randrange(4),
            chance.choice(["yes", "yes" if sex == "m" else "no", "no", None]),
        )


ROWS = [*people()]


@pytest.fixture(scope="session")
def url():
    with postgres.server() as address:
        yield address


class Store:
    """A database of the tests' own."""

    def __init__(self, kind, folder, request):
        self.kind, self.data = kind, str(folder / f"it's a #1?.{kind}")
        if kind == "postgres":
            self.data = request.getfixturevalue("url")
            blind = "provider = icu, locale = 'und-u-ks-level1', deterministic = false"
            self.run(
                "DROP SCHEMA public CASCADE", "CREATE SCHEMA public", f"CREATE COLLATION blind ({blind})"
            )

    def connect(self):
        if self.kind == "postgres":
            import psycopg

            return psycopg.connect(self.data, autocommit=True, options="-c lock_timeout=2000")
        if self.kind == "sqlite":
            return sqlite3.connect(self.data, isolation_level=None, timeout=0)
        return duckdb.connect(self.data)

    def run(self, *statements):
        with closing(self.connect()) as connection:
            for statement in statements:
                connection.execute(statement)

    def fill(self, name, columns, rows):
        def literal(cell):
            if isinstance(cell, bool) and self.kind == "sqlite":
                cell = str(cell).lower()
            return "NULL" if cell is None else "'" + str(cell).replace("'", "''") + "'"

        blind = {"sqlite": "NOCASE", "duckdb": "NOCASE.NOACCENT", "postgres": "blind"}[self.kind]
        kinds = ", ".join(
            '"' + c.replace('"', '""') + f'" {k.format(blind=blind)}' for c, k in columns.items()
        )
        values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
        self.run(f"CREATE TABLE {name} ({kinds})", f"INSERT INTO {name} VALUES {values}")


@pytest.fixture(params=["sqlite", "duckdb", pytest.param("postgres", marks=POSTGRES)])
def store(request, tmp_path):
    store = Store(request.param, tmp_path, request)
    store.fill("loans", COLUMNS, ROWS)
    return store


def as_csv(path, header=COLUMNS, rows=ROWS):
    with path.open("w", newline="", encoding="utf-8") as file:
        cells = ([str(c).lower() if isinstance(c, bool) else c for c in row] for row in rows)
        csv.writer(file).writerows([header, *cells])
    return path


def found(result):
    """Return all that a result says, but for where its rows came from."""
    whole = result.to_dict()

    def plain(part):
        if isinstance(part, dict):
            return {
                key: plain(own)
                for key, own in part.items()
                if key not in ("basis", "rests_on", "written", "individuals_in")
            }
        return (
            [plain(own) for own in part if "of the query" not in str(own)] if isinstance(part, list) else part
        )

    return plain(whole), whole["basis"]["rows"]


QUESTIONS = [
    {"protected": ["sex", ODD], "given": "select", "independent": True},
    {"distinct": "sex", "weight": "n", "where": ["score > 0.3", "amount != 2.75"], "exact": True},
    {"where": "seen >= 2024-05-31T12:00", "let": "day = day of seen", "by": "day"},
    {"unit": "person_id", "where": "score >= 0.5"},
]
_OF_CSV = {}


def of_csv(number, folder):
    if number not in _OF_CSV:
        _OF_CSV[number] = found(tndpq.verify(as_csv(folder / "t.csv"), **AUDIT | QUESTIONS[number]))
    return _OF_CSV[number]


def test_a_database_gives_what_its_csv_does(store, tmp_path):
    for number, question in enumerate(QUESTIONS):
        assert found(tndpq.verify(store.data, **AUDIT | question)) == of_csv(number, tmp_path)


def test_so_does_a_copy_of_its_rows(store, tmp_path, monkeypatch):
    monkeypatch.setattr(database_table, "_UNREDUCED_CELLS", 2)
    assert found(tndpq.verify(store.data, **AUDIT | QUESTIONS[1])) == of_csv(1, tmp_path)
    monkeypatch.setattr(scanning, "CONTINUOUS", {100: 10})
    store.run("INSERT INTO loans (sex) VALUES (NULL), (' ')")
    file = as_csv(tmp_path / "t.csv", rows=[*ROWS, *[[None] * len(COLUMNS)] * 2])
    ours, theirs = (tndpq.metrics(data, score="score", protected="sex") for data in (store.data, file))
    assert found(ours) == found(theirs)


def test_a_join_is_recorded_and_its_certificate_needs_no_database(store, cli, tmp_path):
    store.fill("homes", {"person_id": "INTEGER", "n": "INTEGER"}, [(n, n % 2) for n in range(150)])
    query = "SELECT * FROM loans l JOIN homes h ON l.person_id = h.person_id WHERE sex || '' <> '%;'; -- All."
    flags = ["--target", "approved", "--protected", "sex", "--independent", "--query", query]
    ran = cli("verify", store.data, *flags, "--certificate", tmp_path / "c.tndpq", "--json")
    assert ran.json["basis"]["rows"]["read"] == sum(row[0] < 150 and row[1] is not None for row in ROWS)
    assert "`n`" in cli("verify", store.data, *flags, "--given", "n").err  # Its two copies disagree.
    assert "`homes` and `loans`" in cli("verify", store.data, *flags[:-2]).err
    assert cli("verify", store.data, *flags[:-1], "loans", "--json").json["basis"]["rows"]["read"] == len(
        ROWS
    )
    store.run("DROP TABLE loans")
    checked = cli("check", tmp_path / "c.tndpq")
    assert checked.status == 0 and "JOIN homes" in checked.out


def test_a_query_can_change_nothing(store, cli, tmp_path):
    queries = ["DELETE FROM loans", "SELECT * FROM loans; DROP TABLE loans", "SELECT nothing FROM loans"]
    queries += ["SELECT 1) AS t; COMMIT; DROP TABLE loans; SELECT * FROM (SELECT 1"]
    if store.kind == "duckdb":
        queries += [f"FROM '{as_csv(tmp_path / 'other.csv')}'"]
    if store.kind == "postgres":
        store.run("CREATE SEQUENCE numbers")
        queries += ["SELECT sex, nextval('numbers') AS approved FROM loans"]
    for query in queries:
        flags = ["--target", "approved", "--protected", "sex", "--certificate", tmp_path / "c.tndpq"]
        ran = cli("verify", store.data, *flags, "--query", query)
        assert ran.status == 2 and "the query on" in ran.err and not list(tmp_path.glob("c.*"))
    result = tndpq.verify(store.data, **AUDIT)
    store.run("DROP TABLE loans")  # The result holds no lock.
    assert result.to_dict()["basis"]["rows"]["read"] == len(ROWS)


def test_a_model_is_asked_about_its_rows(store, tmp_path):
    header, *rows = list(csv.reader((bundled("examples") / "loans-synthetic.csv").read_text().splitlines()))[
        :200
    ]
    store.fill("applied", dict.fromkeys(header, "TEXT"), rows)
    asked = {"model": bundled("examples") / "loans.model.json", "target": "approved", "protected": "gender"}
    ours = tndpq.metrics(store.data, query="applied", **asked, certificate=tmp_path / "c.tndpq")
    assert found(ours) == found(tndpq.metrics(as_csv(tmp_path / "t.csv", header, rows), **asked))
    assert "query applied" in (tmp_path / "c.tndpq").read_text()


def test_relations_and_ibis_tables(store, tmp_path):
    import ibis

    backend = (
        ibis.connect(store.data)
        if store.kind == "postgres"
        else getattr(ibis, store.kind).connect(store.data)
    )
    query = "SELECT * FROM loans"
    with closing(backend.con):
        backend.con.execute(f"CREATE VIEW few AS {query}")
        tables = [backend.table("few"), *([backend.con.sql(query)] if store.kind == "duckdb" else [])]
        for table in tables:
            for number in (1, 3):
                assert found(tndpq.verify(table, **AUDIT | QUESTIONS[number])) == of_csv(number, tmp_path)
    with pytest.raises(TndpqError):
        tndpq.verify(tables[-1], **AUDIT)


def test_a_file_that_is_written_between_two_counts_is_refused(tmp_path, request):
    store = Store("sqlite", tmp_path, request)
    store.run("PRAGMA journal_mode = WAL")
    store.fill("loans", COLUMNS, ROWS)
    table = tndpq.tables.open_table(store.data, tndpq.table_spec.TableSpec())
    table.count(["sex"])
    with closing(store.connect()) as writer, pytest.raises(TndpqError, match="changed while"):
        writer.execute("UPDATE loans SET approved = 'no'")
        table.count(["approved"])


@pytest.mark.parametrize(
    "arguments",
    [
        "verify postgresql://me:hun@ter2@127.0.0.1/db",
        "verify postgresql://me:hun/ter2@127.0.0.1/db",
        "verify postgresql://me:hun%ter2@127.0.0.1/db",
        "verify postgresql://127.0.0.1:hunter2/db",
        "verify mysql://me:hunter2@127.0.0.1/db",
        "verify password=hunter2",
        "verify me:hunter2@127.0.0.1:5432/db",
        "verify t.csv postgresql://me:hunter2@127.0.0.1/db",
        "verify t.csv --graph postgresql://me:hunter2@127.0.0.1/db",
    ],
)
def test_a_url_that_is_refused_is_not_repeated(arguments, cli):
    for form in ([], ["--json"]):
        ran = cli(*arguments.split(), "--target", "t", "--protected", "g", *form)
        assert "cannot be read" not in ran.err or "PGPASSWORD" in ran.err
        assert ran.status == 2 and "hun" not in ran.out + ran.err and "ter2" not in ran.out + ran.err


@pytest.mark.parametrize("command", ["check", "audit"])
def test_nor_is_one_that_is_given_for_a_file(command, cli):
    for url in ("me:hunter2@127.0.0.1/db", "127.0.0.1/db?password=hun'ter2", "127.0.0.1?pass%77ord=hun&ter2"):
        for form in ([], ["--json"]):
            ran = cli(command, f"postgresql://{url}", *form)
            assert ran.status == 2 and "hun" not in ran.out + ran.err and "ter2" not in ran.out + ran.err


@pytest.mark.parametrize("url", ["127.0.0.1:5432?password=hun@ter2", "me%3Ahunter2@127.0.0.1/db"])
def test_no_part_of_a_password_is_taken_for_a_host_or_a_user(url):
    from tndpq.tables.engines.databases.postgres import Server

    with pytest.raises(TndpqError, match="cannot be read"):
        Server(f"postgresql://{url}")


def test_a_table_whose_name_has_a_word_of_sql(store):
    store.run('ALTER TABLE loans RENAME TO "loan table"')
    for query in ("loan table", '"loan table"'):
        assert tndpq.verify(store.data, query=query, **AUDIT).to_dict()["basis"]["rows"]["read"] == len(ROWS)


@POSTGRES
@pytest.mark.parametrize("store", ["postgres"], indirect=True)
class TestServer:
    def test_no_password_is_repeated(self, store, cli, tmp_path):
        secret = quote(postgres.PASSWORD, safe="")
        bare = store.data.replace(f":{secret}", "")
        files = ["--certificate", tmp_path / "c.tndpq", "--report", tmp_path / "r.html"]
        for data in (store.data, f"{bare}?password={secret}", store.data.replace("ql:", "ql+psycopg2:")):
            runs = [
                cli("verify", data, "--target", "approved", "--protected", "sex", *more)
                for more in ([], ["--json"], files, ["--given", "nothing"], ["--query", "SELECT 1 / 0"])
            ]
            said = "".join(ran.out + ran.err for ran in runs) + "".join(map(open_text, tmp_path.iterdir()))
            assert "tr0ub" not in said and bare in json.loads(runs[1].out)["basis"]["recheck"]
        wrong = cli(
            "verify", store.data.replace("4dor", "5dor"), "--target", "approved", "--protected", "sex"
        )
        assert (
            wrong.status == 2 and "password authentication failed" in wrong.err and "tr0ub" not in wrong.err
        )

    def test_nor_by_an_audit_or_its_bundle(self, store, cli, tmp_path):
        runs = [cli("init", store.data, "--out", tmp_path / "starter.toml")]
        keys = f'data = "{store.data}"\ntarget = "approved"\nprotected = "sex"\nindependent = true\n'
        (file := tmp_path / "audit.toml").write_text(keys + "[require]\nindependence = 0.05\n")
        runs += [cli("audit", file, *more) for more in (["--json"], ["--bundle", tmp_path / "a.zip"])]
        runs += [cli("audit", file, "--data", store.data), cli("verify", "--config", file)]
        assert all(ran.status != 2 for ran in runs)
        file.write_text(keys.replace('"\n', "\n", 1))
        runs += [cli("audit", file), cli("check", file), cli("check", tmp_path / "a.zip")]
        with zipfile.ZipFile(tmp_path / "a.zip") as bundle:
            said = [bundle.read(name).decode() for name in bundle.namelist()]
        said += [open_text(tmp_path / "starter.toml"), *(ran.out + ran.err for ran in runs)]
        assert "tr0ub" not in "".join(said)

    def test_a_lost_connection_is_named(self, store, cli):
        ours = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        (timer := threading.Timer(1.5, store.run, [ours])).start()
        query = "SELECT loans.* FROM loans, pg_sleep(20)"
        ran = cli("verify", store.data, "--target", "approved", "--protected", "sex", "--query", query)
        timer.join()
        assert ran.status == 2 and "was lost" in ran.err

    def test_all_counts_see_one_snapshot_and_none_is_left_open(self, store):
        table = tndpq.tables.open_table(store.data, tndpq.table_spec.TableSpec())
        store.run("UPDATE loans SET approved = 'no'")
        assert len(table.count(["approved"])) == 3
        result = tndpq.verify(store.data + "?application_name=ended", **AUDIT)
        with closing(store.connect()) as connection:
            connection.execute("SELECT pg_sleep(0.2)")
            left = connection.execute("SELECT 1 FROM pg_stat_activity WHERE application_name = 'ended'")
            assert result.verdict and not left.fetchall()

    def test_a_key_that_a_join_repeats_is_a_repeated_id(self, store):
        store.run("CREATE TABLE people AS SELECT DISTINCT person_id FROM loans")
        store.run("ALTER TABLE people ADD PRIMARY KEY (person_id)")
        query = "SELECT p.person_id, sex, approved FROM people p JOIN loans l ON p.person_id = l.person_id"
        assert "person_id" in str(tndpq.verify(store.data, query=query, **AUDIT))

    def test_its_own_types(self, store):
        store.run("CREATE TYPE mood AS ENUM ('sad', 'glad')")
        cells = {
            "0.1::real": "0.1",
            "1.234::float8": "1.234",
            "'NaN'::numeric": "",
            "12.5::money": "12.5",
            "'ab'::char(5)": "ab",
            "'glad'::mood": "glad",
            "ARRAY[1, 2]": "{1,2}",
            "'{\"a\": 1}'::json": '{"a": 1}',
            "'ab'::bytea": "ab",
            "'2024-03-04'::date": "2024-03-04",
            "'2024-03-04 01:00+02'::timestamptz": "2024-03-03 23:00:00+00:00",
            "9007199254740993": "9007199254740993",
        }
        names = [f"v{n}" for n in range(len(cells))]
        query = "SELECT " + ", ".join(f"{cell} AS {name}" for cell, name in zip(cells, names, strict=True))
        data = store.data + "?options=-c%20DateStyle%3DGerman%20-c%20TimeZone%3DAsia/Tokyo"
        table = tndpq.tables.open_table(data, tndpq.table_spec.TableSpec(options={"query": query}))
        assert [[value.spelling for value in cell] for cell in table.count(names)] == [[*cells.values()]]


def open_text(path):
    return path.read_text(encoding="utf-8")
