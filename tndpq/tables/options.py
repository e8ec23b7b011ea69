"""The read options: what each may be, and how a message names it."""

import codecs
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass

from tndpq.errors import TndpqError
from tndpq.table_spec import DATA_OPTIONS
from tndpq.text import listing, suggest

TYPED = ("feather", "stata", "spss", "sas", "xport")
WORKBOOKS = ("xlsx", "xls", "ods")
_FORMATS = ("csv", "tsv", "parquet", "jsonl", "ndjson", "json", *WORKBOOKS, *TYPED)
_MOST_HEADINGS = 10
_READ_AS = {"tsv": "csv", "ndjson": "jsonl"}
_SEPARATORS = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|"}
EPOCH_UNITS = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
"""How many of each make a second."""
_DATES = "|".join(("dmy", "mdy", "ymd", *EPOCH_UNITS))
_APPLY_TO = {
    "csv": ("format", "encoding", "separator", "decimal", "header", "escape", "totals"),
    **dict.fromkeys(WORKBOOKS, ("format", "decimal", "header", "sheet", "totals", "merged")),
    **dict.fromkeys(("jsonl", "json"), ("format", "encoding", "decimal")),
    **dict.fromkeys(("parquet", *TYPED), ("format", "decimal")),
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
    escape: bool = False
    totals: str | None = None
    commas: frozenset[int] = frozenset()
    """Columns, from 0."""
    in_utc: bool = False
    fill_merged: bool = True
    strict: bool = True
    """Whether a row that names the columns in another way is an error."""


def both_forms(option: str, value: str) -> str:
    flag = value if re.fullmatch(r"\w+|[0-9]+-[0-9]+", value) else "'" + value.replace("'", "'\\''") + "'"
    return f"--{option} {flag}, or `{option} {json.dumps(value, ensure_ascii=False)}` on the data line"


def parse_options(given: Mapping[str, str], before_version_3: bool = False) -> Options:
    """Return the options checked. An escaped file is one that we wrote, so nothing is left to guess."""
    for option in given:
        if option not in DATA_OPTIONS:
            message = f"there is no option `{option}`"
            raise TndpqError("option", message, suggest(option, DATA_OPTIONS, "options"))
    text = {option: str(value) for option, value in given.items()}
    text = {"zones": "utc", "merged": "empty", **text} if before_version_3 else text
    if "escape" in text:
        text = {"format": "csv", "encoding": "utf-8", "separator": ",", "header": "1", **text}
    kind, separator, header = text.get("format"), text.get("separator"), text.get("header")
    if kind is not None and kind.lower() not in _FORMATS:
        raise _bad("format", kind, f"one of {listing(_FORMATS, 20)}", "csv")
    if separator is not None:
        separator = _SEPARATORS.get(separator.lower(), separator)
        if len(separator) != 1 or separator in '"\r\n\0' or not separator.isascii() or separator.isalnum():
            raise _bad("separator", separator, "one punctuation mark, `tab` or `space`", ";")
    elif kind and kind.lower() == "tsv":
        separator = "\t"
    lines = re.fullmatch("([0-9]{1,6})(?:-([0-9]{1,6}))?", header or "")
    if header is not None and not (lines and int(lines[2] or lines[1]) >= int(lines[1])):
        expected = "the number of the line that names the columns, 0 for none, or lines such as 1-2"
        raise _bad("header", header, expected, "3")
    if lines and int(lines[2] or 0) - int(lines[1]) >= _MOST_HEADINGS:
        message = f"the option `header` spans more than {_MOST_HEADINGS} lines, so it would skip rows of data"
        raise TndpqError("option", message, "leave rows out with --where, which every result shows")
    for option, choices in (("zones", ("own", "utc")), ("merged", ("filled", "empty"))):
        if text.get(option, choices[0]) not in choices:
            message = f"the option `{option}` must be `{choices[0]}` or `{choices[1]}`, not `{text[option]}`"
            raise TndpqError("option", message, f'for example `{option} "{choices[0]}"`')
    if text.get("decimal", ".") not in (".", ","):
        raise _bad("decimal", text["decimal"], "a point or a comma", ",")
    if text.get("escape", "percent") != "percent":
        raise _bad("escape", text["escape"], "`percent`", "percent")
    if not re.fullmatch("none|[1-9][0-9]{0,17}", totals := text.get("totals", "none")):
        message = f"the option `totals` must be a line number or `none`, not `{totals}`"
        raise TndpqError("option", message, 'for example `totals "none"`')
    style = f"(?:[1-9][0-9]{{0,5}}=)?(?:{_DATES})"
    if not re.fullmatch(f"{style}(?: {style})*", text.get("dates", "dmy")):
        raise _bad("dates", text["dates"], f"one of {listing(_DATES.split('|'), 20)}", "dmy")
    if not re.fullmatch("[1-9][0-9]{0,5}(?: [1-9][0-9]{0,5})*", text.get("order", "1")):
        message = "the option `order` lists columns by their numbers from 1"
        raise TndpqError("option", message, 'for example `order "2 5"`')
    commas = text.get("commas", "").split()
    numbered = all(re.fullmatch("[1-9][0-9]{0,5}", column) for column in commas)
    if "commas" in text and not (numbered and text.get("decimal") == "."):
        message = 'the option `commas` lists columns by their numbers from 1, and goes with `decimal "."`'
        raise TndpqError("option", message, 'for example `decimal "." commas "2 5"`')
    return Options(
        format=kind and _READ_AS.get(kind.lower(), kind.lower()),
        encoding=_encoding(text["encoding"]) if "encoding" in text else None,
        separator=separator,
        decimal=text.get("decimal"),
        header=int(lines[1]) if lines else None,
        headings=int(lines[2] or 0) if lines else 0,
        sheet=text.get("sheet"),
        escape="escape" in text,
        totals=text.get("totals"),
        commas=frozenset(int(column) - 1 for column in commas),
        in_utc=text.get("zones") == "utc",
        fill_merged=text.get("merged") != "empty",
        strict=not before_version_3,
    )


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
    return TndpqError("option", message, f"for example {both_forms(option, example)}")
