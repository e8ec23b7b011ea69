"""Holds a translation against the library's own answers."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import sqrt
from typing import Any

import numpy as np

from tndpq.kernel.model.plain import CategoryInput, ModelInput, NumberInput
from tndpq.models.asking.answers import DOUBLE_NOISE, SINGLE_NOISE, Model, reason
from tndpq.models.translations.coding import Coding, frame_of
from tndpq.models.translations.parsed_estimator import ParsedEstimator
from tndpq.models.translations.scoring import Scorer
from tndpq.models.translations.transforms import Untranslatable
from tndpq.text import listing

_BATCH = 20_000


@contextmanager
def quietly() -> Iterator[None]:
    """The libraries warn of the unknown values and far numbers that are tried on purpose."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


def headings(model: Model, codings: Sequence[Coding]) -> Sequence[str]:
    return model.names or [coding.name for coding in codings]


def accepted(model: Model, anatomy: ParsedEstimator, codings: Sequence[Coding]) -> tuple[ModelInput, ...]:
    """The inputs, each with whether the library answers for a missing value and for an unknown one."""

    def answers(changes: Sequence[tuple[int, float]]) -> bool:
        marks = np.zeros((2, len(codings)))
        for place, mark in changes:
            marks[1, place] = mark
        try:
            model.ask(frame_of(codings, marks, headings(model, codings)))
        except (ValueError, TypeError):
            if not changes:
                raise
            return False
        return True

    def taken(changes: list[tuple[int, float]]) -> set[int]:
        if answers(changes):
            return {place for place, _ in changes}
        return {change[0] for change in changes if answers([change])}

    answers([])
    # A wide linear model is not asked input by input where the answer is known.
    numbers = (lane for lane in anatomy.lanes if anatomy.refuses_nan and codings[lane.source].levels is None)
    refused = {lane.source for lane in numbers if np.isnan(lane(np.array([np.nan]))[0])}
    missing = taken([(place, each.missing) for place, each in enumerate(codings) if place not in refused])
    other = taken([(place, each.other) for place, each in enumerate(codings) if each.levels is not None])
    return tuple(
        NumberInput(coding.name, place in missing)
        if coding.levels is None
        else CategoryInput(coding.name, coding.texts, place in other, place in missing)
        for place, coding in enumerate(codings)
    )


class AnswerCheck:
    def __init__(self, model: Model, anatomy: ParsedEstimator, scorers: Sequence[Scorer]) -> None:
        self.model, self.anatomy, self.scorers = model, anatomy, scorers
        self.codings = scorers[0].codings
        self.noise = SINGLE_NOISE if anatomy.single else DOUBLE_NOISE

    def on_marks(self, marks: Any) -> None:
        for start in range(0, len(marks), _BATCH):
            batch = marks[start : start + _BATCH]
            self.on_frame(frame_of(self.codings, batch, headings(self.model, self.codings)), batch)

    def on_frame(self, frame: Any, marks: Any) -> None:
        """Raises `Untranslatable` at the first difference beyond noise."""
        anatomy = self.anatomy
        try:
            reply = self.model.ask(frame)
            rows = frame.to_numpy(copy=True) if self.model.width else frame.copy()
            margins = None if anatomy.margin is None else self.model.fitted.decision_function(rows)
        except Exception as problem:
            raise Untranslatable(
                f"it failed on rows that its translation takes: {reason(problem)}"
            ) from problem
        self._require_accepted(frame, marks)
        pairs = [scorer.scores(marks) for scorer in self.scorers]
        scores, sizes = (np.column_stack(each) for each in zip(*pairs, strict=True))
        noise = float(SINGLE_NOISE if _is_narrow(frame) else self.noise)
        trees = len(self.scorers[0].plain.trees)
        slack = noise * max(1, sqrt(trees) / 4) * sizes.max(axis=1, keepdims=True) + 1e-30
        if anatomy.margin is not None:
            _require_close(frame, "score", margins, scores * anatomy.margin, slack)
        if answer := anatomy.ending.answer:
            ours = answer(scores)
            room = (
                slack + noise if anatomy.classes else abs(answer(scores + slack) - ours) + noise * abs(ours)
            )
            _require_close(frame, "answer", reply.output, ours, room)
        labels = reply.labels if answer else reply.output
        if anatomy.classes and labels is not None:
            self._require_labels(frame, np.asarray(labels), scores, slack[:, 0] + noise)

    def _require_accepted(self, frame: Any, marks: Any) -> None:
        for known, coding, column in zip(self.scorers[0].plain.inputs, self.codings, marks.T, strict=True):
            refused = (np.isnan(column) | (column == coding.missing)) & (not known.missing)
            if isinstance(known, CategoryInput) and not known.other:
                refused |= column == coding.other
            if refused.any():
                raise _differs(frame, int(refused.argmax()), "answer", "given", "none")

    def _require_labels(self, frame: Any, labels: Any, scores: Any, slack: Any) -> None:
        if scores.shape[1] == 1:
            ending = self.anatomy.ending
            middle = 0.5 if (ending.gives, ending.link) == ("probability", "identity") else 0.0
            scores = np.hstack([np.full_like(scores, middle), scores])
        ranked = np.sort(scores, axis=1)
        ours = np.array(self.anatomy.classes, object)[scores.argmax(axis=1)]
        clear = (ranked[:, -1] - ranked[:, -2] > 4 * slack) & (ours != labels)
        if clear.any():
            row = int(clear.argmax())
            raise _differs(frame, row, "label", str(labels[row]), str(ours[row]))


def _require_close(frame: Any, what: str, theirs: Any, ours: Any, room: Any) -> None:
    theirs = np.asarray(theirs, float).reshape(len(ours), -1)
    if theirs.shape != ours.shape:
        raise Untranslatable(
            f"it gives {theirs.shape[1]} numbers for a row, and its parts give {ours.shape[1]}"
        )
    apart = ~((abs(theirs - ours) <= room) | (theirs == ours))
    if apart.any():
        row, column = np.argwhere(apart)[0]
        raise _differs(frame, row, what, f"{theirs[row, column]:.10g}", f"{ours[row, column]:.10g}")


def _differs(frame: Any, row: int, what: str, theirs: str, ours: str) -> Untranslatable:
    cells = [f"{name} {frame.iloc[row, place]}" for place, name in enumerate(frame.columns)]
    difference = f"its own {what} is {theirs} where the translation's is {ours}"
    hint = "; it is read for double precision, and these rows are in single" if _is_narrow(frame) else ""
    return Untranslatable(f"its translation differs from it: {difference}, for {listing(cells, 8)}{hint}")


def _is_narrow(frame: Any) -> bool:
    return any(str(kind).lower() in ("float32", "float16") for kind in frame.dtypes)
