"""Asks a model about every twin, in batches, and makes sure that its answers can be relied on."""

import warnings
from contextlib import nullcontext
from dataclasses import replace
from fractions import Fraction
from math import ceil, log10, prod
from typing import Any

import numpy as np
import pandas

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.models.asking import answers as model_answers
from tndpq.models.asking.answers import ONE_ANSWER, SINGLE_NOISE, Answers, Model, Reply, reason
from tndpq.models.asking.twins import Twins
from tndpq.progress import working

BATCH = 20_000
ASKED_AGAIN = 2_000
_SMALL_BATCHES = (2, 3, 7)
"""Matrix libraries add in another order for these sizes than for large ones."""
_MOST_WAVER, _MOST_SINGLE_WAVER = 1e-5, 1e-3
"""How far an answer may move from one batch to the next, and still be put down to single precision."""


class Unanswered(TndpqError):
    """The model gave NaN or nothing for the row at `place`."""

    place = 0


def replies(model: Model, twins: Twins) -> Reply:
    """The outputs for every query, with the noise that asking again has shown."""
    batches: list[Reply] = []
    with working("Querying the model", twins.queries) as task:
        for start in range(0, twins.queries, BATCH):
            batches.append(_ask_about(model, twins, np.arange(start, min(start + BATCH, twins.queries))))
            if twins.queries * batches[-1].output[0:1].size > limits.MODEL_SCORES:
                message = f"the model's answers make more than the limit of {limits.MODEL_SCORES:,} numbers"
                raise TndpqError("limit", message, "keep fewer rows with --where")
            task.done += len(batches[-1].output)
        whole = joined(batches)
        return replace(whole, noise=_measured_noise(model, twins, whole))


def steady_replies(model: Model, twins: Twins, before: Reply) -> tuple[Reply, Any]:
    """The outputs for the new strata that the model answers twice alike, and which strata those are."""
    each = prod(twins.asked)
    queries = np.arange(twins.real * each, twins.queries)
    if not len(queries):
        return before, np.zeros(0, bool)
    order = np.random.default_rng(0).permutation(len(queries))
    first, again = (
        ask(model, twins.frame(twins.cells(some)), len(some), quietly=True, gaps=True)
        for some in (queries, queries[order])
    )
    joined([selected(before, slice(1)), first, again])
    again = selected(again, order.argsort())
    good = ~(_blanks(first) | _blanks(again))
    good[good] = _waver(before, selected(first, good), selected(again, good)) <= float(before.noise or 0) / 4
    if model_answers.are_probabilities(before):
        good &= model_answers.fit_as_probabilities(first.output)
    kept = good.reshape(-1, each).all(axis=1)
    return selected(first, np.repeat(kept, each)), kept


def answers_of(twins: Twins, reply: Reply) -> Answers:
    """The answers for every stratum, in every protected group."""
    answers, strata = model_answers.exact_answers(reply, twins.strata), twins.strata

    def for_all(asked: Any) -> Any:
        rest = asked.shape[2:]
        spread = np.broadcast_to(asked.reshape(strata, *twins.asked, *rest), (strata, *twins.sizes, *rest))
        return spread.reshape(strata, -1, *rest)

    labels = None if answers.labels is None else for_all(answers.labels)
    return replace(answers, scores=for_all(answers.scores), labels=labels)


def ask(model: Model, frame: Any, count: int, quietly: bool = False, gaps: bool = False) -> Reply:
    """One call. Warnings about inputs that we made up would only puzzle. `gaps` lets NaN through."""
    try:
        with warnings.catch_warnings(action="ignore") if quietly else nullcontext():
            reply = model.ask(frame)
        output, labels = _array(reply.output), None if reply.labels is None else _array(reply.labels)
    except TndpqError:
        raise
    except Exception as problem:
        if any(kind.__name__ == "NotFittedError" for kind in type(problem).__mro__):
            raise TndpqError("model", "the model is not fitted", "call its `fit` first") from problem
        raise TndpqError("model", f"the model failed with {reason(problem)}", about="failed") from problem
    for each, most in [(output, 2)] if labels is None else [(output, 2), (labels, 1)]:
        if not 1 <= each.ndim <= most or len(each) != count or not each.size:
            got = f"an array of shape {each.shape}" if each.ndim else "no array"
            raise TndpqError("model", f"for {count:,} rows the model returned {got}", ONE_ANSWER)
        if each.dtype.kind == "O" and not all(map(pandas.api.types.is_scalar, each.flat)):
            raise TndpqError("model", "the model returned a collection for a row", ONE_ANSWER)
    classes = getattr(reply.output, "column_names", getattr(reply.output, "columns", reply.classes))
    checked = Reply(output, labels, classes, reply.numbers)
    if not gaps and (blanks := _blanks(checked)).any():
        unanswered = Unanswered("model", "the model returned NaN, an infinity or nothing for some rows")
        unanswered.place = int(blanks.argmax())
        raise unanswered
    return checked


def _blanks(reply: Reply) -> Any:
    arrays = (each for each in (reply.output, reply.labels) if each is not None)
    marks = (~np.isfinite(each) if each.dtype.kind == "f" else pandas.isna(each) for each in arrays)
    return np.logical_or.reduce([each.reshape(len(each), -1).any(axis=1) for each in marks])


def _ask_about(model: Model, twins: Twins, queries: Any) -> Reply:
    try:
        return ask(model, twins.frame(twins.cells(queries)), len(queries))
    except Unanswered as problem:
        advice = "it must answer for every row; leave out with --where those that it cannot"
        notes = (f"one is {_described(twins, queries[problem.place])}",)
        raise TndpqError("model", problem.diagnostic.message, advice, notes=notes) from None
    except TndpqError as problem:
        if problem.about != "failed":
            raise
        gappy = [f"`{name}`" for name in twins.roles.inputs if not all(twins.rows.values[name])]
        gaps = f"; {', '.join(gappy)} has empty cells, which --where can leave out" if gappy else ""
        notes = (f"it was handed {', '.join(twins.roles.inputs)}",)
        advice = f"check that it takes these columns, with these types{gaps}"
        raise TndpqError("model", problem.diagnostic.message, advice, notes=notes) from problem.__cause__


def selected(reply: Reply, places: Any) -> Reply:
    return replace(
        reply, output=reply.output[places], labels=None if reply.labels is None else reply.labels[places]
    )


def _array(output: Any) -> Any:
    mixed = isinstance(output, list | tuple) and any(isinstance(each, str) for each in output)
    array = np.array(output, object if mixed else None)  # A copy: the model may use its buffer again.
    held = pandas.api.types.infer_dtype(array.ravel()) if array.dtype.kind == "O" else ""
    if held in ("floating", "mixed-integer-float"):
        array = array.astype(float)
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def joined(batches: list[Reply]) -> Reply:
    first = batches[0]
    if len({(each.output.shape[1:], each.labels is None, _classes(each)) for each in batches}) > 1:
        raise TndpqError("model", "the model's answers change their form between calls", ONE_ANSWER)
    labels = None if first.labels is None else np.concatenate([each.labels for each in batches])
    return replace(first, output=np.concatenate([each.output for each in batches]), labels=labels)


def _classes(reply: Reply) -> tuple[str, ...]:
    return () if reply.classes is None else tuple(map(str, reply.classes))


def _described(twins: Twins, number: int) -> str:
    codes = twins.codes(number)
    shown = [name for name in codes if name in twins.held or twins.roles.reaches_model(name)]
    return ", ".join(f"{name} {twins.columns[name].names[codes[name]]}" for name in shown)


def _waver(whole: Reply, before: Reply, again: Reply) -> Any:
    """How far each answer moved when it was asked for again, on the scale of the noise."""
    one, other = (each.output.reshape(len(each.output), whole.output[:1].size) for each in (before, again))
    same = (one == other).all(axis=1)
    moved = np.where(same, 0, np.inf)
    if one.dtype.kind == other.dtype.kind == "f" and len(one):
        scale = 1 if model_answers.are_probabilities(whole) else model_answers.reach(one, 1)
        moved = np.where(same, 0, (abs(one.astype(float) - other) / np.maximum(scale, 1e-300)).max(axis=1))
    if before.labels is not None:
        # A label that changes along with the noise in its probabilities is not a sign of chance.
        moved[same & (before.labels != again.labels)] = np.inf
    return moved


def _measured_noise(model: Model, twins: Twins, whole: Reply) -> Fraction:
    """Asks again, in another order and other company: an answer must depend on its own row alone."""
    rng, usual = np.random.default_rng(0), model_answers.noise_of(whole.output)
    most = _MOST_SINGLE_WAVER if usual == SINGLE_NOISE else _MOST_WAVER
    worst, sizes = 0.0, [min(ASKED_AGAIN, 3 * twins.queries + 20), *(_SMALL_BATCHES if usual else ())]
    for size in sizes:
        queries = rng.integers(twins.queries, size=size)
        again = _ask_about(model, twins, queries)
        joined([selected(whole, slice(1)), again])
        moved = _waver(whole, selected(whole, queries), again)
        if (worst := max(worst, float(moved.max()))) > most:
            raise TndpqError(
                "model",
                "the model is not deterministic: asked twice about the same row, it gave two answers",
                "an answer must depend on its own row alone, not on chance, order or the rest of the batch; "
                "for a randomised model, return its probabilities",
                notes=(f"the row is {_described(twins, queries[moved.argmax()])}",),
            )
    # A sample shows less than the worst, so the allowance is some times what was seen.
    return usual if 4 * worst <= usual else Fraction(10) ** ceil(log10(4 * worst))
