"""A plain model's own file as a `Model`, which needs no library."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.files import encoding_of, read_bytes
from tndpq.kernel.model.plain import CategoryInput, PlainModel
from tndpq.models.asking.answers import Model, Reply
from tndpq.models.loading.load import load_model
from tndpq.models.translations.coding import Coding
from tndpq.models.translations.scoring import Scorer
from tndpq.plain.reading import FORMAT, parse_model

GivenModel: TypeAlias = Any
"""A path, an estimator of any library, or a function."""


def any_model(given: GivenModel, trust: Sequence[str] = ()) -> Model:
    """What `load_model` takes, or the path of a plain model."""
    if isinstance(given, str | os.PathLike):
        raw = read_bytes(Path(given), limits.MODEL_BYTES)
        text = raw.decode(encoding_of(raw), "replace") if b"{" in raw[:200] else ""
        if re.search(rf'"format"\s*:\s*"{FORMAT}"', text):
            return _asked(parse_model(raw, str(given)), str(given), hashlib.sha256(raw).hexdigest())
    return load_model(given, trust)


def plain_codings(plain: PlainModel, names: Sequence[str]) -> list[Coding]:
    return [
        Coding(name, each.values if isinstance(each, CategoryInput) else None, by_text=True)
        for name, each in zip(names, plain.inputs, strict=True)
    ]


def _asked(plain: PlainModel, name: str, sha256: str) -> Model:
    codings = plain_codings(plain, list(plain.named))
    try:
        scorer = Scorer(plain, codings)
        scorer.scores(np.zeros((0, len(codings))))
    except OverflowError:
        message = f"`{name}` holds a number too large for floating point"
        raise TndpqError("model", message, "only a proof file can use it, with a `model` line") from None

    def ask(frame: Any) -> Reply:
        for place, coding in enumerate(codings):
            for cell in frame.iloc[:, place].drop_duplicates().tolist():
                if not plain.accepts(coding.name, coding.entry(cell)):
                    message = f"the model has no answer where `{coding.name}` is {cell!r}"
                    raise TndpqError("model", message, "leave those rows out with --where")
        marks = np.column_stack([each.marks(frame.iloc[:, place]) for place, each in enumerate(codings)])
        scores = scorer.scores(marks)[0]
        output = (1 + np.tanh(scores / 2)) / 2 if plain.link == "logistic" else scores
        if plain.classes is None:
            return Reply(output, numbers=True)
        labels = np.array(plain.classes, object)[(output > float(plain.cutoff)).astype(int)]
        return Reply(np.column_stack([1 - output, output]), labels, plain.classes)

    categories = frozenset(value for values in plain.listed.values() for value in values)
    model = Model(name, "plain", ask, tuple(plain.named), categories=categories, sha256=sha256, fitted=plain)
    return replace(model, listed={each.name: each.levels for each in codings if each.levels is not None})
