"""OptBinning's binnings, as steps on features, and the points of its scorecards."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tndpq.models.loading.optbinning import categories_of, special_codes
from tndpq.models.translations import parsed_estimator as links
from tndpq.models.translations import transforms as steps
from tndpq.models.translations.parsed_estimator import ParsedEstimator, Score
from tndpq.models.translations.readers.classes import class_of, unknown
from tndpq.models.translations.transforms import Feature, Step

_BINNINGS = ("OptimalBinning", "ContinuousOptimalBinning", "MulticlassOptimalBinning")


def binned_features(process: Any, features: Sequence[Feature], **settings: Any) -> list[Feature]:
    """Return what a `BinningProcess` makes of its variables. `settings` are those of its `transform`."""
    class_of(process)
    by_name, made = dict(zip(process.variable_names, features, strict=True)), []
    for name in process.get_support(names=True):
        own = settings | (process.binning_transform_params or {}).get(name, {})
        given = {key: own[key] for key in ("metric", "metric_special", "metric_missing") if own.get(key)}
        made.append(by_name[name].then(*_steps(process.get_binned_variable(name), given)))
    return made


def _steps(binning: Any, settings: dict[str, Any]) -> list[Step]:
    """Return steps that give what the binning's own `transform` does."""
    if class_of(binning) not in _BINNINGS:
        raise unknown(binning)
    if (known := categories_of(binning)) is None:
        edges = [*binning.splits, *special_codes(binning)]
        return [steps.binned(lambda cells: binning.transform(cells, **settings).astype(float), edges)]
    strange = "?" * (1 + max((len(str(cell)) for cell in known), default=0))
    table = binning.transform(np.array([*known, np.nan, strange], object), **settings).astype(float)
    return [steps.fill_blanks(np.nan), steps.encode([*known, np.nan], len(known) + 1), steps.pick(table)]


def scorecard_features(scorecard: Any, features: Sequence[Feature]) -> list[Feature]:
    """Return what a scorecard hands to its estimator."""
    settings = {"metric_special": scorecard._metric_special, "metric_missing": scorecard._metric_missing}
    return binned_features(scorecard.binning_process_, features, **settings)


def read_points(scorecard: Any, features: Sequence[Feature]) -> ParsedEstimator:
    """Read a scorecard's `score`: the sum of the points of each variable's bin."""
    process, table = scorecard.binning_process_, scorecard.table()
    settings = {"metric": "indices", "metric_special": "empirical", "metric_missing": "empirical"}
    places = zip(process.get_support(names=True), binned_features(process, features, **settings), strict=True)
    points = [bins.then(steps.pick(table.Points[table.Variable == name].to_numpy())) for name, bins in places]
    return ParsedEstimator(
        points, [Score(np.ravel(scorecard.intercept_)[0], (), [1.0] * len(points))], links.VALUE
    )
