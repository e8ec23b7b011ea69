"""The classes of a model that numbers them from 0, as a booster's file does whatever their names were."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.models.asking.answers import Model, Reply
from tndpq.text import counted


def with_class_names(model: Model, values: Sequence[Value]) -> Model:
    """With these names for its classes, in order. The numbers themselves, in any order, confirm those."""
    if not values or not model.unnamed_classes:
        return model
    numbers = [str(number) for number in range(model.unnamed_classes)]
    if len(values) != len(numbers) or not all(values):
        message = (
            f"{model.name} has {model.unnamed_classes} classes, and is given {counted(len(values), 'name')}"
        )
        raise TndpqError("usage", message, "list one for each, in the order of its classes")
    if set(values) == set(map(Value, numbers)):
        return replace(model, unnamed_classes=0)
    names = tuple(value.spelling for value in values)

    def naming(ask: Callable[[Any], Reply]) -> Callable[[Any], Reply]:
        def named(frame: Any) -> Reply:
            reply = ask(frame)
            labels = None if reply.labels is None else np.array(names, object)[np.asarray(reply.labels, int)]
            return replace(reply, labels=labels, classes=names)

        return named

    chances = naming(model.ask_probabilities) if model.ask_probabilities else None
    return replace(
        model, ask=naming(model.ask), ask_probabilities=chances, unnamed_classes=0, class_names=names
    )
