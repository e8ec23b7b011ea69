"""DuckDB: a database file, or a relation on the user's own connection."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb

from tndpq import limits
from tndpq.tables.engines.databases.database import BATCH, Database, Row, identifier, renamed
from tndpq.tables.engines.duck import SEALED, interruptibly
from tndpq.tables.engines.grouping import grouping
from tndpq.tables.engines.raw import Query
from tndpq.tables.engines.sql import NUMERIC, as_text, literal
from tndpq.tables.read.stored import first_line

Connect = Callable[[], AbstractContextManager[Any]]

_TABLES = "SELECT table_schema, table_name FROM information_schema.tables ORDER BY ALL"


@contextmanager
def read_only(path: Path, spill: Path) -> Iterator[Any]:
    """Yield a connection that can read this database and no other file."""
    with closing(duckdb.connect(config={**SEALED, "temp_directory": str(spill)})) as connection:
        name = path.name.partition(".")[0]  # As DuckDB names it, since a query or a view may say so.
        name = identifier(name + "_db" * (name.lower() in ("", "memory", "main", "temp", "system")))
        connection.execute(
            f"ATTACH {literal(str(path))} AS {name} (TYPE duckdb, READ_ONLY); USE {name}; "
            "SET enable_progress_bar = false; SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; "
            "SET enable_external_access = false; SET lock_configuration = true"
        )
        yield connection


class DuckRows(Database):
    """Rows that DuckDB spells and groups by the SQL that it uses for a Parquet file."""

    def _describe(self, relation: Any, source: str) -> None:
        self.header, kinds = list(relation.columns), list(map(str, relation.types))
        self._types, cells = list[str](), list[str]()
        for n, kind in enumerate(kinds):
            typed = NUMERIC.fullmatch(kind) or kind in ("BOOLEAN", "DATE", "BLOB")
            typed = typed or (kind.startswith("TIMESTAMP") and not kind.endswith("]"))
            self._types.append(kind if typed else "VARCHAR")
            # Text that has been bytes has no collation, which could make two values one.
            cells.append(f"c{n}" if typed else f"decode(encode(CAST(c{n} AS VARCHAR))) AS c{n}")
        self.relation = f"(SELECT {', '.join(cells)} FROM {source} AS tndpq_named({renamed(len(kinds))}))"

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except duckdb.ConnectionException as problem:
            raise self.failed(first_line(problem), "keep its connection open during the audit") from None
        except duckdb.IOException as problem:
            advice = "close any program that has it open for writing; or is the file damaged or cut off?"
            raise self.failed(first_line(problem), advice) from None
        except duckdb.PermissionException as problem:
            advice = "a query may read only this database; in Python, pass a relation that reads more"
            raise self.failed(first_line(problem), advice) from None
        except (duckdb.Error, UnicodeError) as problem:
            raise self.failed(first_line(problem)) from None

    def cell(self, column: int) -> str:
        return as_text(f"c{column}", self._types[column])

    def spelt(self, column: int, cells: Sequence[Any]) -> Sequence[str]:
        return cells

    def group(self, query: Query, most: int) -> tuple[list[Sequence[str]], Sequence[int]] | None:
        sql = grouping(query, self.relation, self._types, repetitive=False)
        cells = f"SELECT {', '.join([*sql.keys, sql.amount])} AS amount {sql.rows} GROUP BY ALL"
        rows = self.run(f"SELECT {', '.join([*sql.texts, 'amount'])} FROM ({cells} LIMIT {most + 1})")
        *texts, amounts = list(zip(*rows, strict=True)) or [()] * (len(sql.texts) + 1)
        return None if len(rows) > most else (list(texts), amounts)


class DuckFile(DuckRows):
    """It connects for each question, so that it leaves no lock on the file."""

    def __init__(self, name: str, connect: Connect, query: str | None) -> None:
        super().__init__(name)
        self._connect = connect
        select = self.chosen(query, lambda: self.run(_TABLES))
        with self._guarded(), connect() as connection:
            kinds = [statement.type for statement in connection.extract_statements(select)]
            if kinds != [duckdb.StatementType.SELECT]:
                raise self.failed("it is not one SELECT")
            self._describe(connection.sql(select), f"({select}\n)")

    def run(self, sql: str) -> list[Row]:
        with self._guarded(), self._connect() as connection:
            return interruptibly(connection, lambda: list(connection.execute(sql).fetchall()))

    def batches(self, sql: str) -> Iterator[list[Row]]:
        with self._guarded(), self._connect() as connection:
            interruptibly(connection, lambda: connection.execute(sql))
            while rows := connection.fetchmany(BATCH):
                yield rows


class DuckRelation(DuckRows):
    """It changes no setting of the user's connection, and makes no table there."""

    def __init__(self, name: str, relation: Any) -> None:
        super().__init__(name)
        self._relation = relation
        with self._guarded():
            self._describe(relation, "tndpq_rows")

    def run(self, sql: str) -> list[Row]:
        with self._guarded():
            return list(self._relation.query("tndpq_rows", sql).fetchall())

    def batches(self, sql: str) -> Iterator[list[Row]]:
        with self._guarded():
            result = self._relation.query("tndpq_rows", f"{sql} LIMIT {limits.ARRAY_ROWS + 1}").iter_rows()
            while rows := list(islice(result, BATCH)):
                yield rows
