"""A booster's columns, as it was fitted on them. CSV and Parquet files lose the type of a category."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas

from tndpq.tables.read.texts import text_of


def spelling(cell: Any) -> str:
    if isinstance(cell, bool | np.bool_):
        return str(bool(cell)).lower()
    if isinstance(cell, float | np.floating):
        return repr(float(cell)).removesuffix(".0")
    return "None" if cell is None else text_of(cell)


def as_category(column: Any, known: Sequence[Any]) -> Any:
    """A cell stands for the category that equals it, or else is spelt like it. Any other is missing."""
    equal = {category: code for code, category in enumerate(known)}
    spelt = {spelling(category): code for category, code in equal.items()}
    places, cells = pandas.factorize(column)
    codes = [equal.get(cell, spelt.get(spelling(cell), -1)) for cell in cells.tolist()]
    return pandas.Series(pandas.Categorical.from_codes(np.array([*codes, -1])[places], known), column.index)


def restored(frame: Any, categories: Mapping[int, Sequence[Any]]) -> Any:
    """The frame, with a category at each of these places and numbers elsewhere."""
    if not isinstance(frame, pandas.DataFrame):
        return frame
    frame = frame.copy(deep=False)
    for place, kind in enumerate(frame.dtypes):
        if place in categories:
            frame.isetitem(place, as_category(frame.iloc[:, place], categories[place]))
        elif kind.kind not in "fiub":
            with suppress(TypeError, ValueError):  # The library's own complaint names the column.
                frame.isetitem(place, frame.iloc[:, place].astype("Float64").to_numpy(float, na_value=np.nan))
    return frame
