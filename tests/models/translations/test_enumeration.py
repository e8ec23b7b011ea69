"""The search's bounds on a translation, against the library's own answers for every kind of input.

Each estimator is tried behind one of its transformers. With TNDPQ_SEEDS=N, behind all, for N seeds.
"""

import os
from itertools import product
from math import inf, nextafter

import numpy as np
import pandas as pd
import pytest

from tests.models.translations import zoo
from tndpq.kernel.model.plain import NumberSplit
from tndpq.kernel.model.source import ModelSource
from tndpq.models.loading.structure import library_of, stages
from tndpq.prover.everywhere.search import widest_gap

pytestmark = pytest.mark.filterwarnings("ignore")
SEEDS = int(os.environ.get("TNDPQ_SEEDS", 0))


def cases():
    for seed in range(SEEDS or 1):
        for place, (name, (_, _, firsts)) in enumerate(zoo.LAST.items()):
            for before in firsts if SEEDS else [list(firsts)[-place % len(firsts)]]:
                yield zoo.piped, (name, before, 100 * seed + place)
        yield from ((zoo.native, (name, 100 * seed + place)) for place, name in enumerate(zoo.NATIVE))
        yield from ((zoo.passed_on, (name, seed)) for name in ("histogram", "xgboost", "lightgbm"))
        yield zoo.searched, (seed,)


def own(model, method, rows, fitted_on, **keywords):
    """A booster takes the category types that it was fitted on, in which an unknown value is missing."""
    transformers, last = stages(model)
    if library_of(last) and (
        not transformers
        or (hasattr(transformers[0], "remainder") and not transformers[0].verbose_feature_names_out)
    ):
        rows = rows.astype(zoo.typed(fitted_on).dtypes.to_dict())
    return np.asarray(getattr(model, method)(rows, **keywords), float).reshape(len(rows), -1)


def raw_scores(model, found, rows, fitted_on):
    library, has = library_of(stages(model)[1]), lambda method: hasattr(model, method)
    if found.gives != "score":
        answers = own(model, "predict_proba" if found.gives == "probability" else "predict", rows, fitted_on)
        answers = answers[:, -len(found.plains) :]
        if found.plains[0].link == "identity":
            return answers
        if not has("decision_function") or library:
            return np.log(answers / (1 - answers))
    if library:
        return own(
            model,
            "predict",
            rows,
            fitted_on,
            **{"output_margin" if library == "xgboost" else "raw_score": True},
        )
    if not has("decision_function"):
        return np.log(own(model, "predict", rows, fitted_on))
    doubled = getattr(stages(model)[1], "loss", None) == "exponential"
    return own(model, "decision_function", rows, fitted_on) * (1 + doubled)


def every_input(model, found, frame):
    """The values that were fitted on, strange ones that the library takes, and those beside a threshold."""
    values = {name: list(frame[name].dropna().unique()) for name in frame}
    for name, known in values.items():
        for strange in (np.nan, "strange" if name in zoo.TEXTS else 99.0):
            rows = frame[:2].copy()
            rows[name] = [known[0], strange]
            try:
                own(model, "predict", rows, frame)
                known.append(strange)
            except ValueError:
                pass
    for node in {node for plain in found.plains for tree in plain.trees for node in tree}:
        if isinstance(node, NumberSplit):
            ends = [float(node.threshold), *map(float, node.as_missing or ())]
            beside = (each for end in ends for each in (nextafter(end, -inf), end, nextafter(end, inf)))
            values[node.input] += set(beside) - set(values[node.input])
    return pd.DataFrame(product(*values.values()), columns=list(values)), len(values["sex"])


@pytest.mark.parametrize(
    ("build", "arguments"), list(cases()), ids=lambda each: getattr(each, "__name__", str(each))
)
def test_the_bounds_enclose_the_librarys_widest_gap(build, arguments):
    model, frame = build(*arguments)
    found = zoo.translated(model)
    rows, sexes = every_input(model, found, frame)
    noise = 20 * float(found.noise)
    for plain, scores in zip(found.plains, raw_scores(model, found, rows, frame).T, strict=True):
        bounds = widest_gap(ModelSource(plain, None, {}), ["sex"])
        scores = scores.reshape(sexes, -1)
        assert bounds.finished and bounds.score_low == bounds.score_high
        assert float(bounds.score_high) == pytest.approx(np.ptp(scores, axis=0).max(), noise, noise)
        outputs = 1 / (1 + np.exp(-scores)) if plain.link == "logistic" else scores
        widest = np.ptp(outputs, axis=0).max()
        assert widest <= bounds.high + noise
        # A linear model's worst pair lies between the numbers that are listed here.
        assert bounds.low <= widest + noise or (plain.terms and plain.link == "logistic")
        if pair := bounds.witness:
            found.compare(witnesses=[pair.higher, pair.lower])
