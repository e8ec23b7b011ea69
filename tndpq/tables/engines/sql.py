"""Texts and cells in DuckDB's SQL, over the columns c0, c1, … Users' column names never appear in it."""

import re

NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([0-9, ]*\)")


def literal(text: str) -> str:
    """Return text as SQL. Binding it as a parameter would make DuckDB import pandas."""
    return " || chr(0) || ".join("'" + part.replace("'", "''") + "'" for part in text.split("\0"))


def as_text(cell: str, kind: str) -> str:
    """Return the SQL counterpart of `cells.text_of`."""
    text = cell if kind == "VARCHAR" else f"CAST({cell} AS VARCHAR)"
    if kind in ("FLOAT", "DOUBLE") or (NUMERIC.fullmatch(kind) and kind.startswith("DECIMAL")):
        text = rf"regexp_replace({text}, '^(-?[1-9][0-9]{{0,2}}[.][0-9]{{3}})$', '\10')"
        text = f"CASE WHEN NOT isnan({cell}) THEN {text} END"
    elif kind == "TIMESTAMP WITH TIME ZONE":
        text = f"CAST(make_timestamp(epoch_us({cell})) AS VARCHAR) || '+00:00'"
    elif kind == "TIMESTAMPTZ_NS":
        text = f"{text} || ':00'"  # The session is in UTC, which it writes as `+00`.
    elif kind.startswith("TIMESTAMP"):
        text = f"regexp_replace({text}, ' 00:00:00$', '')"
    elif kind == "BLOB":
        text = f"coalesce(try(decode({cell})), {text})"
    return f"coalesce({text}, '')"
