"""OptBinning: the variables and categories of its binnings, and its scorecards as a `Model`."""

from typing import Any

import numpy as np

from tndpq.models.loading.model import Model, Reply, not_fitted


def special_codes(binning: Any) -> list[Any]:
    codes = binning.special_codes
    groups = codes.values() if isinstance(codes, dict) else [() if codes is None else codes]
    return [code for group in groups for code in np.array(group, object).ravel().tolist()]


def categories_of(binning: Any) -> list[Any] | None:
    """Return the values that a binning of categories knows, or None for a binning of numbers."""
    if getattr(binning, "dtype", "numerical") == "numerical":
        return None
    binned = (cell for cells in binning.splits for cell in np.array(cells, object).tolist())
    return list(dict.fromkeys([*binned, *special_codes(binning)]))


def listed_categories(process: Any) -> dict[str, list[Any]]:
    """Return the categories of each variable that a `BinningProcess` keeps."""
    binnings = {str(name): process.get_binned_variable(name) for name in process.get_support(names=True)}
    return {name: known for name, binning in binnings.items() if (known := categories_of(binning))}


def scorecard_model(scorecard: Any, in_points: bool) -> Model:
    """Return the model that gives a scorecard's points, or else the answers of its estimator."""
    if (process := scorecard.binning_process_) is None:
        raise not_fitted()
    classes = getattr(scorecard.estimator_, "classes_", None)

    def predict(frame: Any, labelled: bool) -> Reply:
        if in_points or classes is None:
            return Reply((scorecard.score if in_points else scorecard.predict)(frame), numbers=True)
        if not hasattr(scorecard.estimator_, "predict_proba"):
            return Reply(scorecard.predict(frame))
        return Reply(scorecard.predict_proba(frame), scorecard.predict(frame) if labelled else None, classes)

    names = tuple(map(str, process.variable_names))
    dropped = frozenset(names) - set(map(str, process.get_support(names=True)))
    name, fitted = ("Scorecard.score", scorecard.score) if in_points else ("Scorecard", scorecard)
    model = Model(name, "estimator", predict, names, fitted=fitted, dropped=dropped)
    return model.with_categories(listed_categories(process))
