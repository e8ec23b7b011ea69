"""The ways in which people code a group, and store a table."""

import numpy as np
import pandas as pd

from tests.planted.cases import pick

GROUP_CODES = {
    "letters": ["F", "M", "X"],
    "words": ["Black", "White", "Asian"],
    "accents": ["Māori", "Pākehā", "Ōther"],
    "from 0": [0, 1, 2],
    "from 1": [1, 2, 3],
    "floats": [1.0, 2.0, 3.0],
    "booleans": [True, False],
    "padded": ["01", "02", "03"],
    "signs": [-1, 1, 0],
}
"""The first code is that of the group which fares worse."""


def coded_groups(chance, most=3):
    """The name of a coding, and its codes for two groups or more."""
    name = pick(chance, GROUP_CODES)
    return name, GROUP_CODES[name][: chance.integers(2, most + 1)]


def respelt(chance, column):
    """A third of the cells in another case, or with a space."""
    other = pick(chance, [str.lower, str.upper, lambda text: f" {text}"])
    return column.where(chance.random(len(column)) > 1 / 3, column.map(other))


def _csv(**options):
    return lambda frame, path: frame.to_csv(path, index=False, **options)


def _spss(frame, path):
    import pyreadstat

    texts = {name: str for name in frame if not pd.api.types.is_numeric_dtype(frame[name])}
    frame = frame.astype(dict.fromkeys(texts, object)).fillna(dict.fromkeys(texts, "")).astype(texts)
    pyreadstat.write_sav(frame.astype({name: float for name in frame if name not in texts}), path)


def _parts(frame, path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    path.mkdir()
    table = pa.Table.from_pandas(frame, preserve_index=False)
    pq.write_table(table[: len(table) // 2], path / "a.parquet")
    pq.write_table(table[len(table) // 2 :], path / "b.parquet")


FILES = {
    "t.csv": _csv(),
    "t.tsv": _csv(sep="\t"),
    "european.csv": _csv(sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"),
    "t.csv.gz": _csv(),
    "t.parquet": lambda frame, path: frame.to_parquet(path),
    "parts": _parts,
    "t.feather": lambda frame, path: frame.to_feather(path),
    "t.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "t.sav": _spss,
}
FRAMES = ("pandas", "categories", "polars", "arrow")


def stored(frame, form, folder):
    """The table as a file or a frame of this form."""
    if form in FILES:
        if form in ("t.xlsx", "t.sav"):  # These have no 16-bit floats, and a person would type the decimals.
            short = [name for name in frame if frame[name].dtype == np.float16]
            frame = frame.assign(**{name: frame[name].map(lambda x: float(f"{x:.2f}")) for name in short})
        FILES[form](frame, folder / form)
        return folder / form
    if form == "categories":
        few = [name for name in frame if frame[name].nunique() < 30 and frame[name].dtype != np.float16]
        return frame.astype(dict.fromkeys(few, "category"))
    if form == "pandas":
        return frame
    import pyarrow

    table = pyarrow.Table.from_pandas(frame, preserve_index=False)
    if form == "arrow":
        return table
    import polars

    return polars.from_arrow(table)
