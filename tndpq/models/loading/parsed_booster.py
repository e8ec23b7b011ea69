"""What every booster's file says, and frames typed as it was fitted. CSV and Parquet lose category types."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas

from tndpq.models.loading.trees import Tree
from tndpq.models.preparation.cells import spelling


@dataclass(frozen=True)
class ParsedBooster:
    names: tuple[str, ...] | None
    width: int
    objective: str
    groups: int
    """How many scores it adds up: one, or one for each class."""
    classes: Sequence[int]
    """Those of a bare Booster, or none for a regression."""
    trees: Sequence[Tree]
    categories: Mapping[int, Sequence[Any]]
    """By column, those of the frame that it was fitted on."""
    lost: str | None
    """Why its categories are not all known."""
    unreadable: str | None
    """Why its `trees` do not give its answers."""
    rivals: Sequence[tuple[int, int]]
    """A column that was given a list of categories, and another that the list may be of instead."""

    def typed(self, frame: Any) -> Any:
        """Return the frame with the types that the booster was fitted on, or None if those are unknown."""
        return None if self.lost else with_categories(frame, self.categories)

    def predict(self, booster: Any, rows: Any) -> Any:
        """Return a bare Booster's probabilities or numbers."""
        return booster.predict(rows)


def category_places(frame: Any) -> list[int]:
    return [place for place, kind in enumerate(frame.dtypes) if kind == "category"]


def with_categories(frame: Any, categories: Mapping[int, Sequence[Any]]) -> Any:
    """Return the frame with a category at each of these places, and numbers elsewhere."""
    frame = frame.copy(deep=False)
    for place, kind in enumerate(frame.dtypes):
        if place in categories:
            frame.isetitem(place, _as_category(frame.iloc[:, place], categories[place]))
        elif kind.kind not in "fiub":
            with suppress(TypeError, ValueError):  # The library's own complaint names the column.
                frame.isetitem(place, frame.iloc[:, place].astype("Float64").to_numpy(float, na_value=np.nan))
    return frame


def _as_category(column: Any, known: Sequence[Any]) -> Any:
    """Return each cell as the category that equals it, or else is spelt like it. Any other is missing."""
    equal = {category: code for code, category in enumerate(known)}
    spelt = {spelling(category): code for category, code in equal.items()}
    places, cells = pandas.factorize(column)
    codes = [equal.get(cell, spelt.get(spelling(cell), -1)) for cell in cells.tolist()]
    return pandas.Series(pandas.Categorical.from_codes(np.array([*codes, -1])[places], known), column.index)
