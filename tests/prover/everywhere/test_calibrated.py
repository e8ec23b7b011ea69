"""Calibrated and averaged plain models, against floating point on every input that can matter."""

import random
from dataclasses import replace
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from scipy.special import expit

from tests.prover.everywhere.random_models import NUMBERS, random_model
from tndpq.kernel.model import link, plain
from tndpq.kernel.model.calibration import Isotonic, Sigmoid
from tndpq.kernel.model.folds import replay_folds
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.model.splits import replay
from tndpq.kernel.refusal import Refusal
from tndpq.plain.reading import parse_model
from tndpq.plain.writing import model_bytes
from tndpq.prover.everywhere.curves import Curve
from tndpq.prover.everywhere.search import widest_gap


def calibrated(model, draw):
    name = draw.choice(["identity", "logistic"])
    size, (low, high) = draw.randint(1, 6), (-500, 500) if name == "identity" else (0, 100)
    knots = sorted(F(knot, 100) for knot in draw.sample(range(low, high + 1), size))
    values = sorted(F(draw.randint(0, 8), 8) for _ in knots)
    sigmoid = Sigmoid(F(draw.randint(1, 30), 4), F(draw.randint(-20, 8), 4))
    calibration = draw.choice([sigmoid, *[Isotonic(tuple(knots), tuple(values))] * 2])
    return replace(model, link=name, calibration=calibration)


def outputs(model, scores):
    linked, calibration = expit(scores) if model.link == "logistic" else scores, model.calibration
    if isinstance(calibration, Sigmoid):
        return expit(float(calibration.slope) * linked + float(calibration.intercept))
    return np.interp(linked, np.array(calibration.knots, float), np.array(calibration.values, float))


def test_the_bound_on_outputs_is_sound_and_for_isotonic_steps_tight():
    draw, bare = random.Random(0), plain.PlainModel((), classes=("no", "yes"))
    for _ in range(300):
        model, gap = calibrated(bare, draw), draw.choice([None, F(draw.randint(1, 400), 100), F(1, 50)])
        top, bottom = (draw.choice([None, F(draw.randint(*ends), 10)]) for ends in ((-30, 60), (-60, 30)))
        floats = [float(far if end is None else end) for end, far in ((gap, 80), (top, 25), (bottom, -25))]
        second = np.concatenate([np.linspace(-9, 9, 18_001).clip(floats[2]), np.linspace(floats[2], 25, 99)])
        seen = max(
            (outputs(model, np.minimum(second + floats[0], floats[1])) - outputs(model, second)).max(), 0
        )
        bound = float(link.widest(model, gap, top, bottom))
        assert seen <= bound + 1e-12
        assert bound <= seen + 0.01 or isinstance(model.calibration, Sigmoid)
        curve = Curve(model.calibration, model.link == "logistic")
        ends = (
            float(far if end is None else end) for end, far in ((gap, "inf"), (top, "inf"), (bottom, "-inf"))
        )
        assert curve.widest(*ends) == pytest.approx(bound, abs=1e-10)


def widest(model):
    entries = {
        known.name: [*getattr(known, "values", NUMBERS), *["zzz"] * getattr(known, "other", False)]
        + [None] * known.missing
        for known in sorted(model.inputs, key=lambda known: known.name != "sex")
    }
    points = [dict(zip(entries, row, strict=True)) for row in product(*entries.values())]
    answers = [outputs(fold, np.array([*map(fold.score, points)], float)) for fold in model.members]
    return np.ptp(np.mean(answers, axis=0).reshape(len(entries["sex"]), -1), axis=0).max()


@pytest.mark.parametrize("seed", range(16))
def test_the_bounds_enclose_the_widest_gap(seed):
    draw, whole = random.Random(seed), random_model(seed, "logistic")
    model = calibrated(whole, draw)
    if seed % 2:
        folds = (calibrated(replace(whole, trees=whole.trees[start::2]), draw) for start in (0, 1))
        model = plain.PlainModel(whole.inputs, classes=whole.classes, folds=tuple(folds))
    assert parse_model(model_bytes(model), "model.json") == model
    source, truth = ModelSource(model, None, {}), widest(model)
    bounds = widest_gap(source, ["sex"])
    assert bounds.low - 1e-12 <= truth <= bounds.high + 1e-12
    assert model.folds or bounds.low >= 0.96 * bounds.high

    def proved(tolerance):
        if model.folds:
            return replay_folds([fold.twins(("sex",)) for fold in source.folds], bounds.splits, tolerance)
        return replay(source.twins(("sex",)), bounds.splits, tolerance)

    assert proved(bounds.high + F(1, 10**30)) >= truth - 1e-12
    if truth > 1e-9:
        with pytest.raises(Refusal):
            proved(F(truth * 0.999))


@pytest.mark.parametrize(
    ("knots", "values"), [((), ()), ((0, 0), (0, 1)), ((1, 0), (0, 1)), ((0, 1), (1, 0)), ((0, 1), (0, 2))]
)
def test_a_calibration_that_may_fall_is_refused(knots, values):
    with pytest.raises(plain.MalformedModel):
        Isotonic(knots, values)
    with pytest.raises(plain.MalformedModel):
        Sigmoid(F(-1), F(0))


def test_a_model_with_folds_has_no_score_of_its_own():
    fold = random_model(1, "logistic")
    with pytest.raises(plain.MalformedModel):
        replace(fold, folds=(fold,))
