"""Files that a library reads into a frame: Feather, Stata, SPSS and SAS."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from tndpq import limits
from tndpq.errors import TndpqError, missing_extra
from tndpq.progress import working
from tndpq.tables.engines.frames.grouping import Frame
from tndpq.tables.engines.frames.kinds import columns_of
from tndpq.tables.notes import Note, Remark
from tndpq.tables.read.labels import labelled
from tndpq.tables.read.layout import require_width
from tndpq.tables.read.packed import partition_keys
from tndpq.tables.read.stored import Stored

_NAMES = {"feather": "Feather", "stata": "Stata", "spss": "SPSS", "sas": "SAS", "xport": "SAS transport"}
_READERS = {"stata": "read_dta", "spss": "read_sav", "sas": "read_sas7bdat", "xport": "read_xport"}
# pyreadstat knows only some display formats, and leaves the others as counts from the program's own epoch.
_DAYS = re.compile(
    r"%-?t?d.*|(MOYR|QYR|WKYR|MONYY|WORDDAT[EX]|WEEKDAT[EX]|YYMON|NLDATE|(YYMM|MMYY|YYQ)[CDNPRS]?"
    r"|(DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?)[0-9.]*"
)
_TIMES = re.compile(r"%-?t[cC].*|(DT(MONYY|WKDATX|YEAR|YYQC)|MDYAMPM|NLDATM|[BE]8601D[NTXZ])[0-9.]*")


class TypedFile(Frame):
    """It is read whole, so its bytes are those that were hashed from then on."""

    def __init__(self, stored: Stored, frame: Any, notes: Sequence[Note] = ()) -> None:
        stored.require_unchanged()
        super().__init__(columns_of(frame))
        require_width(len(self.header), stored.label)
        self.name, self.path, self.notes, self._sha256 = stored.name, stored.path, [*notes], stored.sha256

    @property
    def sha256(self) -> str:
        return self._sha256


@contextmanager
def _reading(stored: Stored, what: str, *libraries: str) -> Iterator[None]:
    if not all(map(find_spec, libraries)):
        raise missing_extra("formats", f"{stored.label} holds {what}, and reading that")
    try:
        with working(f"reading {stored.name}"):
            yield
    except (TndpqError, MemoryError):
        raise
    except Exception as problem:  # Each library has errors of its own.
        reason = str(problem).strip().partition("\n")[0][:200] or type(problem).__name__
        raise TndpqError(
            "data", f"cannot read {stored.label}: {reason}", "is it damaged or cut off?"
        ) from None


def open_typed(stored: Stored, kind: str) -> TypedFile:
    what = f"{_NAMES[kind]} data"
    if kind == "feather":
        with _reading(stored, what, "pyarrow"):
            return TypedFile(stored, _arrow_table("pyarrow.feather", stored))
    with _reading(stored, what, "pyreadstat", "pandas"):
        import pyreadstat

        read, path = getattr(pyreadstat, _READERS[kind]), str(stored.content)
        facts = read(path, metadataonly=True)[1]
        formats = {name: shown for name, shown in facts.original_variable_types.items() if shown}
        frame, facts = read(
            path,
            row_limit=limits.TYPED_CELLS // max(1, facts.number_columns) + 1,
            extra_date_formats=list(filter(_DAYS.fullmatch, formats.values())),
            extra_datetime_formats=list(filter(_TIMES.fullmatch, formats.values())),
        )
        _require_small(stored, frame.size)
        hidden = {}
        for place, name in enumerate(frame.columns):
            cells = frame[name]
            if facts.readstat_variable_types[name] == "float" and cells.dtype == "float64":
                frame[name] = cells = cells.astype("float32")  # Widened, its 0.7 would be below 0.7.
            if labels := facts.variable_value_labels.get(name):
                words, hidden[place] = labelled(cells.dropna().unique().tolist(), labels)
                frame[name] = [words.get(cell, cell) for cell in cells.to_numpy()]
            elif period := re.match("%-?t([mq])", formats.get(name, "")):
                frame[name] = cells.map(
                    {n: _stata_period(period[1], int(n)) for n in cells.dropna().unique()}
                )
        notes = [Remark("value labels are read in place of their codes")] if hidden else []
        opened = TypedFile(stored, frame, notes)
        opened.labels = hidden
        return opened


def _stata_period(unit: str, count: int) -> str:
    years, within = divmod(count, 12 if unit == "m" else 4)
    return f"{1960 + years}-{within + 1:02}" if unit == "m" else f"{1960 + years}-Q{within + 1}"


def parquet_as_arrow(stored: Stored, header: Sequence[str]) -> TypedFile:
    """For the columns whose types Parquet itself has no name for."""
    with _reading(stored, "periods or durations", "pyarrow"):
        return TypedFile(stored, _arrow_table("pyarrow.parquet", stored).select(header))


def _arrow_table(module: str, stored: Stored) -> Any:
    import pyarrow

    if find_spec("pandas"):  # It teaches Arrow its periods and intervals when it first converts one.
        pyarrow.array(import_module("pandas").array([], dtype="period[D]"))
    table = _parts(stored) if stored.parts else import_module(module).read_table(str(stored.content))
    _require_small(stored, table.num_rows * table.num_columns)
    table.validate(full=True)
    return table


def _parts(stored: Stored) -> Any:
    """Left alone, Arrow would choose the parts, take the first one's columns, and read `007` as 7."""
    import pyarrow
    from pyarrow import dataset, parquet

    paths = [str(stored.content / part) for part in stored.parts]
    held = pyarrow.unify_schemas(list(map(parquet.read_schema, paths)))
    keys = pyarrow.schema(
        [(key, "string") for key in partition_keys(stored.parts[0]) if key not in held.names]
    )
    return dataset.dataset(
        paths,
        pyarrow.unify_schemas([held, keys]),
        partitioning=dataset.partitioning(keys, flavor="hive"),
        partition_base_dir=str(stored.content),
    ).to_table()


def _require_small(stored: Stored, cells: int) -> None:
    if cells > limits.TYPED_CELLS:
        message = f"{stored.label} has more cells than the limit of {limits.TYPED_CELLS:,} for its format"
        raise TndpqError("limit", message, "save the columns that you need as CSV or plain Parquet")
