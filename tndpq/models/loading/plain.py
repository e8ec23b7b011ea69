"""A plain model's own file as a `Model`, which needs no library."""

import json
import re
from typing import Any

import numpy as np

from tndpq.errors import TndpqError
from tndpq.models.loading.model import Model, Reply
from tndpq.models.translations.coding import encoded_rows, plain_codings
from tndpq.models.translations.scoring import Scorer
from tndpq.plain.reading import FORMAT, parse_model


def is_plain_file(content: bytes) -> bool:
    text = content.decode(json.detect_encoding(content), "replace") if b"{" in content[:200] else ""
    return re.search(rf'"format"\s*:\s*"{FORMAT}"', text) is not None


def plain_model(content: bytes, name: str) -> Model:
    plain = parse_model(content, name)
    codings = plain_codings(plain)
    try:
        scorer = Scorer([plain], codings)
        scorer.scores(np.zeros((0, len(codings))))
    except OverflowError:
        message = f"`{name}` holds a number too large for floating point"
        raise TndpqError("model", message, "only a proof file can use it, with a `model` line") from None

    def predict(frame: Any, _: bool) -> Reply:
        for place, coding in enumerate(codings):
            for cell in frame.iloc[:, place].drop_duplicates().tolist():
                if not plain.accepts(coding.name, coding.entry(cell)):
                    message = f"the model has no answer where `{coding.name}` is {cell!r}"
                    raise TndpqError("model", message, "leave those rows out with --where")
        scores = scorer.scores(encoded_rows(codings, frame))[0][:, 0]
        output = (1 + np.tanh(scores / 2)) / 2 if plain.link == "logistic" else scores
        if plain.classes is None:
            return Reply(output, numbers=True)
        labels = np.array(plain.classes, object)[(output > float(plain.cutoff)).astype(int)]
        return Reply(np.column_stack([1 - output, output]), labels, plain.classes)

    listed = {coding.name: coding.levels for coding in codings if coding.levels is not None}
    categories = frozenset(value for values in listed.values() for value in values)
    return Model(
        name, "plain", predict, tuple(plain.named), fitted=plain, categories=categories, listed=listed
    )
