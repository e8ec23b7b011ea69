"""The read options: what each may be, and how a message names it."""

import codecs
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from tndpq.errors import TndpqError
from tndpq.table_spec import DATA_OPTIONS, READ_OPTIONS
from tndpq.text import listing, suggest

TYPED = ("feather", "stata", "spss", "sas", "xport")
WORKBOOKS = ("xlsx", "xls", "ods")
DATABASES = ("sqlite", "duckdb")
_FORMATS = ("csv", "tsv", "parquet", "jsonl", "ndjson", "json", *WORKBOOKS, *TYPED, *DATABASES)
_MOST_HEADINGS = 10
_READ_AS = {"tsv": "csv", "ndjson": "jsonl"}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|"}
EPOCH_UNITS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
"""How many of each make a second."""
_DATES = ("dmy", "mdy", "ymd", *EPOCH_UNITS)
_COLUMN = "[1-9][0-9]{0,5}"
_STYLE = f"(?:{_COLUMN}=)?(?:{'|'.join(_DATES)})"
_HEADER = "the number of the line that names the columns, 0 for none, or lines such as 1-2"
_FORMS = {
    "format": (f"(?ai){'|'.join(_FORMATS)}", f"one of {listing(_FORMATS, 20)}", "csv"),
    "separator": (r'(?![A-Za-z0-9"\r\n])[\x01-\x7f]', "one punctuation mark, `tab` or `space`", ";"),
    "header": ("[0-9]{1,6}(?:-[0-9]{1,6})?", _HEADER, "3"),
    "decimal": ("[.,]", "a point or a comma", ","),
    "dates": (f"{_STYLE}(?: {_STYLE})*", f"one of {listing(_DATES)}", "dmy"),
    "escape": ("percent", "`percent`", "percent"),
    "totals": ("none|[1-9][0-9]{0,17}", "a line number or `none`", "none"),
    "zones": ("own|utc", "`own` or `utc`", "own"),
    "merged": ("filled|empty", "`filled` or `empty`", "filled"),
    "order": (f"{_COLUMN}(?: {_COLUMN})*", "column numbers from 1", "2 5"),
    "commas": (rf"\s*(?:{_COLUMN}(?:\s+|$))*", "column numbers from 1", "2 5"),
}
"""For each option: the pattern of its values, the same in words, and an example."""
_APPLY_TO = {
    "csv": ("format", "encoding", "separator", "decimal", "header", "escape", "totals"),
    **dict.fromkeys(WORKBOOKS, ("format", "decimal", "header", "sheet", "totals", "merged")),
    **dict.fromkeys(("jsonl", "json", "stata", "spss", "sas", "xport"), ("format", "encoding", "decimal")),
    **dict.fromkeys(("parquet", "feather"), ("format", "decimal")),
    **dict.fromkeys((*DATABASES, "postgresql"), ("format", "decimal", "query")),
    "frame": ("decimal",),
}


@dataclass(frozen=True)
class Options:
    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    """The line of the names, or 0 if the file has none."""
    headings: int = 0
    """The last line before the rows, if it is not the header's."""
    sheet: str | None = None
    query: str | None = None
    escape: bool = False
    totals: str | None = None
    commas: frozenset[int] = frozenset()
    """Columns, from 0."""
    in_utc: bool = False
    fill_merged: bool = True
    strict: bool = True
    """Whether a row that names the columns in another way is an error."""


def both_forms(option: str, value: str) -> str:
    """Return how to give an option, as a flag and in a proof."""
    flag = value if re.fullmatch(r"\w+|[0-9]+-[0-9]+", value) else "'" + value.replace("'", "'\\''") + "'"
    return f"--{option} {flag}, or `{option} {json.dumps(value, ensure_ascii=False)}` on the data line"


def parse_options(given: Mapping[str, str], before_version_3: bool = False) -> Options:
    """Return the options checked. An escaped file is one that we wrote, so nothing is left to guess."""
    text = {option: str(value) for option, value in given.items()}
    if "separator" in text:
        text["separator"] = _SEPARATORS.get(text["separator"].lower(), text["separator"])
    for option, value in text.items():
        if option not in (*DATA_OPTIONS, "query"):  # That is only a flag: a proof file runs no SQL.
            message = f"there is no option `{option}`"
            raise TndpqError("option", message, suggest(option, DATA_OPTIONS, "options"))
        if option in _FORMS and not re.fullmatch(_FORMS[option][0], value):
            raise _bad(option, value, *_FORMS[option][1:])
    if "commas" in text and text.get("decimal") != ".":
        message = 'the option `commas` goes with `decimal "."`'
        raise TndpqError("option", message, 'for example `decimal "." commas "2 5"`')
    if before_version_3:
        text = {"zones": "utc", "merged": "empty", **text}
    if "escape" in text:
        text = {"format": "csv", "encoding": "utf-8", "separator": ",", "header": "1", **text}
    kind = text.get("format", "").lower()
    header, headings = _lines(text["header"]) if "header" in text else (None, 0)
    return Options(
        format=_READ_AS.get(kind, kind) or None,
        encoding=_encoding(text["encoding"]) if "encoding" in text else None,
        separator=text.get("separator", "\t" if kind == "tsv" else None),
        decimal=text.get("decimal"),
        header=header,
        headings=headings,
        sheet=text.get("sheet"),
        query=text.get("query"),
        escape="escape" in text,
        totals=text.get("totals"),
        commas=frozenset(int(column) - 1 for column in text.get("commas", "").split()),
        in_utc=text.get("zones") == "utc",
        fill_merged=text.get("merged") != "empty",
        strict=not before_version_3,
    )


def _lines(header: str) -> tuple[int, int]:
    """Return the two lines of a header such as `1-2`. The second is 0 if there is only one."""
    first, _, last = header.partition("-")
    if last and int(last) < int(first):
        raise _bad("header", header, _HEADER, "3")
    if last and int(last) - int(first) >= _MOST_HEADINGS:
        message = f"the option `header` spans more than {_MOST_HEADINGS} lines, so it would skip rows of data"
        raise TndpqError("option", message, "leave rows out with --where, which every result shows")
    return int(first), int(last or 0)


def date_style(given: Mapping[str, str], column: int) -> str | None:
    """Return what the option `dates` says of a column, from 0. In `dmy 3=mdy`, the third has its own."""
    styles = dict(word.rpartition("=")[::2] for word in given.get("dates", "").split())
    return styles.get(str(column + 1), styles.get(""))


def dates_option(given: Mapping[str, str], orders: Mapping[int, str]) -> dict[str, str]:
    """Return the option `dates`, with the orders that these columns' own cells showed."""
    words = given.get("dates", "").split()
    if not words and len(set(orders.values())) == 1:
        return {"dates": min(orders.values())}
    words += [f"{column + 1}={order}" for column, order in sorted(orders.items())]
    return {"dates": " ".join(words)} if words else {}


def require_applicable(given: Mapping[str, str], kind: str, name: str) -> None:
    for option in given:
        if option not in (*_APPLY_TO[kind], "commas", "dates", "zones", "order"):
            read_as = "" if kind == "frame" else f", which is read as {kind}"
            message = f"the option `{option}` does not apply to {name}{read_as}"
            raise TndpqError("option", message, "leave it out")


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
        codec = codecs.lookup(name).name
    except (LookupError, ValueError):
        codec = None
    if codec in (None, "idna", "punycode", "unicode-escape", "raw-unicode-escape", "utf-7"):
        raise _bad("encoding", name, "the name of a text encoding", "windows-1252")
    return str(codec)


def _bad(option: str, value: str, expected: str, example: str) -> TndpqError:
    message = f"the option `{option}` must be {expected}, not `{value}`"
    usage = both_forms(option, example) if option in READ_OPTIONS else f'`{option} "{example}"`'
    return TndpqError("option", message, f"for example {usage}")
