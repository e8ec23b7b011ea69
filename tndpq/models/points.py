"""A logistic model's answers as a scorecard's points."""

from collections.abc import Collection
from dataclasses import replace
from fractions import Fraction
from typing import Any

from tndpq.errors import TndpqError
from tndpq.models.loading.model import Model, Reply
from tndpq.models.translations import Untranslatable, translate
from tndpq.models.translations.coding import encoded_rows
from tndpq.models.translations.scoring import Scorer


def in_points(model: Model, doubling: Fraction, texts: Collection[str]) -> Model:
    """Return the model that gives points, so many of which double the odds. Even odds get none.

    The points come from its translation, since a probability near 0 or 1 has too few digits for them.
    `texts` are as for `translate`.
    """
    scaled = replace(model, points=(doubling, model), unnamed_classes=0, class_names=())
    try:
        translation = translate(scaled, texts=texts)
    except Untranslatable as problem:
        message = f"--points needs a model whose log odds can be read, and {problem.reason}"
        raise TndpqError("model", message, "leave it out, and give --tolerance in probability") from None
    scorer = Scorer(translation.plains, translation.codings)

    def predict(frame: Any, _: bool) -> Reply:
        if translation.check:
            translation.compare(frame)
        else:  # A plain model raises for a cell that it does not take.
            model.ask(frame)
        return Reply(scorer.outputs(encoded_rows(translation.codings, frame)), numbers=True)

    return replace(scaled, predict=predict)
