"""A file of Stata, SPSS or SAS as a pandas frame, in which what pyreadstat refuses is a `bad_cell`."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from tndpq import limits
from tndpq.tables.read.bad_cells import bad_cell
from tndpq.tables.read.stored import Stored
from tndpq.tables.read.transport import require_one_whole_member

_READERS = {"stata": "read_dta", "spss": "read_sav", "sas": "read_sas7bdat", "xport": "read_xport"}
# pyreadstat knows only some display formats, and leaves the others as counts from the program's own epoch.
_DAYS = re.compile(
    r"%-?t?d.*|(MOYR|QYR|WKYR|MONYY|WORDDAT[EX]|WEEKDAT[EX]|YYMON|NLDATE|(YYMM|MMYY|YYQ)[CDNPRS]?"
    r"|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?)[0-9.]*"
)
_TIMES = re.compile(r"%-?t[cC].*|(DT(MONYY|WKDATX|YEAR|YYQC)|MDYAMPM|NLDATM|[BE]8601D[NTXZ])[0-9.]*")


def read_statistical(stored: Stored, kind: str, encoding: str | None) -> tuple[Any, Any, list[str]]:
    """Return the frame, pyreadstat's facts about it, and the names of its columns.

    If some text does not fit the file's own encoding, all of it is taken for UTF-8.
    """
    import pyreadstat

    read = partial(getattr(pyreadstat, _READERS[kind]), str(stored.content))
    if encoding is None:
        with suppress(UnicodeError, pyreadstat.ReadstatError):  # Any other fault is met again below.
            frame, facts = _with_dates(read, stored, kind)
            return frame, facts, list(frame.columns)
    frame, facts = _with_dates(partial(read, encoding="iso-8859-1"), stored, kind)  # Each byte as it is.
    encoding = encoding or "utf-8"

    def decoded(text: Any) -> Any:
        try:
            return text.encode("latin-1").decode(encoding) if isinstance(text, str) else text
        except UnicodeError:
            return bad_cell("encoding", f"{text[:60].encode('latin-1')!r} is not {encoding} text")

    for name, storage in facts.readstat_variable_types.items():
        if storage == "string":
            frame[name] = frame[name].map({text: decoded(text) for text in frame[name].unique()})
    facts.variable_value_labels = {
        name: {decoded(code): decoded(label) for code, label in labels.items()}
        for name, labels in facts.variable_value_labels.items()
    }
    return frame, facts, [name.encode("latin-1").decode(encoding, "replace") for name in frame.columns]


def _with_dates(read: Callable[..., Any], stored: Stored, kind: str) -> tuple[Any, Any]:
    facts = read(metadataonly=True)[1]
    if kind == "xport":
        require_one_whole_member(stored, sum(facts.variable_storage_width.values()))
    formats = {name: shown for name, shown in facts.original_variable_types.items() if shown}
    read = partial(
        read,
        row_limit=limits.TYPED_CELLS // max(1, facts.number_columns) + 1,
        extra_date_formats=list(filter(_DAYS.fullmatch, formats.values())),
        extra_datetime_formats=list(filter(_TIMES.fullmatch, formats.values())),
    )
    # pyreadstat would take these for days.
    seconds = [name for name, shown in formats.items() if shown.startswith("DTDATE")]
    if not seconds:
        with suppress(OverflowError):
            return read()  # type: ignore[no-any-return]
    frame, facts = read(disable_datetime_conversion=True)

    def convert(names: list[str]) -> None:
        """Put in the columns with their dates, halving them to find those that overflow."""
        try:
            if names[0] in seconds:
                frame[names[0]] = frame[names[0]].map(
                    lambda n: datetime(1960, 1, 1) + timedelta(0, n), "ignore"
                )
            else:
                frame[names] = read(usecols=names)[0][names]
        except OverflowError:
            if len(names) == 1:
                bad = bad_cell("data", f"{stored.label} has a date or time that is out of range")
                frame[names[0]] = frame[names[0]].map(lambda _: bad, "ignore")
            else:
                convert(names[: len(names) // 2])
                convert(names[len(names) // 2 :])

    for names in filter(None, ([name for name in formats if name not in seconds], *zip(seconds))):
        convert(list(names))
    return frame, facts
