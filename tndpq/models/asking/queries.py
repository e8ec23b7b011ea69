"""Asks a model about every twin, in batches, and makes sure that its answers can be relied on.

Up to 2,000 queries are repeated in another order and in other batches. If answers move, the noise becomes the
power of ten above four times that movement. Past 1e-3 in single precision, or 1e-5 in double, that is an
error.
"""

import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from fractions import Fraction
from math import ceil, log10, prod
from typing import Any

import numpy as np
import pandas

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.models.asking.answers import (
    ONE_ANSWER,
    Answers,
    are_probabilities,
    exact_answers,
    noise_margin,
    noise_of,
    probability_rows,
)
from tndpq.models.asking.twins import Twins
from tndpq.models.loading.model import SINGLE_NOISE, Model, Reply, reason, require_fitted
from tndpq.models.preparation.cells import Codes
from tndpq.progress import working

BATCH = 20_000
_ASKED_AGAIN = 2_000
_SMALL_BATCHES = (2, 3, 7)
"""Matrix libraries add in another order for these sizes than for large ones."""
_MOST_DRIFT, _MOST_SINGLE_DRIFT = 1e-5, 1e-3
"""How far an answer may move from one batch to the next, and still be put down to rounding."""
_UNANSWERED = "the model returned NaN, an infinity or nothing for some rows"


def ask_twins(model: Model, twins: Twins) -> Answers:
    """Return the answers for every stratum in every protected group, with the noise that repeats show."""
    twins.require_few()
    reply = in_batches(twins.queries, lambda queries: _ask_about(model, twins, twins.codes(queries)))
    return answers_of(twins, replace(reply, noise=_measured_noise(model, twins, reply)))


def row_answers(model: Model, twins: Twins, answers: Answers, sampled: bool = False) -> Answers:
    """Return the answers by row. Only the rows that are not their own twin are asked about again.

    If the `answers` are for the twins of a `sampled` few, every row is.
    """
    asked = np.ones(len(twins.stratum_of), bool) if sampled else ~twins.as_given
    slips, reply = np.flatnonzero(asked), answers.reply

    def ask_slips(places: Any) -> Reply:
        codes = {name: codes[slips[places]] for name, codes in twins.rows.codes.items()}
        return _ask_about(model, twins, codes)

    if len(slips):
        groups = (
            codes % size
            for codes, size in zip(twins.group_codes(twins.group_of).values(), twins.asked, strict=True)
        )
        query_of = np.ravel_multi_index((twins.stratum_of, *groups), (twins.strata, *twins.asked))
        query_of[slips] = len(reply.output) + np.arange(len(slips))
        # Beside the twins' reply, so that labels are coded as for twins.
        whole = joined([reply, in_batches(len(slips), ask_slips)])
        by_row = exact_answers(whole, len(whole.output)).mapped(lambda array: array[query_of, 0])
    else:
        by_row = answers.mapped(lambda array: array[twins.stratum_of, twins.group_of])
    return replace(by_row, reply=reply[np.arange(0)])  # The twins' reply is large, and not by row.


def ask_new_strata(model: Model, twins: Twins, before: Reply) -> tuple[Reply, Any]:
    """Return the reply for the new strata that the model answers twice alike, and which strata those are."""
    size = prod(twins.asked)
    queries = np.arange(twins.real * size, twins.queries)
    if not len(queries):
        return before, np.zeros(0, bool)
    order = np.random.default_rng(0).permutation(len(queries))
    first, again = (
        ask(model, twins.frame(twins.cells(twins.codes(some))), quietly=True, gaps=True)
        for some in (queries, queries[order])
    )
    _require_same_form([before, first, again])
    again = again[order.argsort()]
    good = ~(_unanswered(first) | _unanswered(again))
    good[good] = _drift(before, first[good], again[good]) <= float(before.noise or 0) / 4
    if are_probabilities(before):
        good &= probability_rows(first.output)
    kept = good.reshape(-1, size).all(axis=1)
    return first[np.repeat(kept, size)], kept


def answers_of(twins: Twins, reply: Reply) -> Answers:
    """Return a reply by stratum and group. Twins that were one query share its answer."""
    strata = len(reply.output) // prod(twins.asked)

    def for_all(asked: Any) -> Any:
        rest = asked.shape[2:]
        spread = np.broadcast_to(asked.reshape(strata, *twins.asked, *rest), (strata, *twins.sizes, *rest))
        return spread.reshape(strata, -1, *rest)

    return exact_answers(reply, strata).mapped(for_all)


def ask(model: Model, frame: Any, quietly: bool = False, gaps: bool = False) -> Reply:
    """Return the checked reply to one call. Made-up inputs are asked `quietly`. `gaps` lets NaN through."""
    count = len(frame)
    try:
        with warnings.catch_warnings(action="ignore") if quietly else nullcontext():
            reply = model.ask(frame)
        output, labels = _array(reply.output), None if reply.labels is None else _array(reply.labels)
    except TndpqError:
        raise
    except Exception as problem:
        require_fitted(problem)
        raise TndpqError("model", f"the model failed with {reason(problem)}", about="failed") from problem
    for array, most in [(output, 2)] if labels is None else [(output, 2), (labels, 1)]:
        if not 1 <= array.ndim <= most or len(array) != count or not array.size:
            got = f"an array of shape {array.shape}" if array.ndim else "no array"
            raise TndpqError("model", f"for {count:,} rows the model returned {got}", ONE_ANSWER)
        if array.dtype.kind == "O" and not all(map(pandas.api.types.is_scalar, array.flat)):
            raise TndpqError("model", "the model returned a collection for a row", ONE_ANSWER)
    classes = getattr(reply.output, "column_names", getattr(reply.output, "columns", reply.classes))
    checked = Reply(output, labels, classes, reply.numbers)
    if not gaps and _unanswered(checked).any():
        raise TndpqError("model", _UNANSWERED)
    return checked


def _array(output: Any) -> Any:
    mixed = isinstance(output, list | tuple) and any(isinstance(answer, str) for answer in output)
    array = np.array(output, object if mixed else None)  # A copy: the model may use its buffer again.
    held = pandas.api.types.infer_dtype(array.ravel()) if array.dtype.kind == "O" else ""
    if held in ("floating", "mixed-integer-float"):
        array = array.astype(float)
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def _unanswered(reply: Reply) -> Any:
    """Return which rows have NaN, an infinity or nothing."""
    arrays = (array for array in (reply.output, reply.labels) if array is not None)
    gaps = (~np.isfinite(array) if array.dtype.kind == "f" else pandas.isna(array) for array in arrays)
    return np.logical_or.reduce([gap.reshape(len(gap), -1).any(axis=1) for gap in gaps])


def in_batches(count: int, ask_some: Callable[[Any], Reply]) -> Reply:
    """Return the reply to so many queries. `ask_some` gives the reply to those at some places."""
    batches: list[Reply] = []
    with working("Querying the model", count) as task:
        for start in range(0, count, BATCH):
            places = np.arange(start, min(start + BATCH, count))
            batches.append(ask_some(places))
            if count * batches[-1].output[0:1].size > limits.MODEL_SCORES:
                message = f"the model's answers make more than the limit of {limits.MODEL_SCORES:,} numbers"
                raise TndpqError("limit", message, "keep fewer rows with --where")
            task.done += len(places)
    return joined(batches)


def _ask_about(model: Model, twins: Twins, codes: Codes) -> Reply:
    """Return the reply for the table's own cells, or raise an error that says what the model was handed."""
    try:
        reply = ask(model, twins.frame(twins.cells(codes)), gaps=True)
    except TndpqError as problem:
        if problem.about != "failed":
            raise
        gappy = [f"`{name}`" for name in twins.roles.inputs if twins.rows.values[name].blank.any()]
        gaps = f"; {', '.join(gappy)} has empty cells, which --where can leave out" if gappy else ""
        notes = (f"it was handed {', '.join(twins.roles.inputs)}",)
        advice = f"check that it takes these columns, with these types{gaps}"
        raise TndpqError("model", problem.diagnostic.message, advice, notes=notes) from problem.__cause__
    if (unanswered := _unanswered(reply)).any():
        advice = "it must answer for every row; leave out with --where those that it cannot"
        notes = (f"one is {_described(twins, codes, unanswered.argmax())}",)
        raise TndpqError("model", _UNANSWERED, advice, notes=notes)
    return reply


def _described(twins: Twins, codes: Codes, place: int) -> str:
    shown = [name for name in codes if name in twins.held or twins.roles.reaches_model(name)]
    return ", ".join(f"{name} {twins.columns[name].names[codes[name][place]]}" for name in shown)


def joined(batches: Sequence[Reply]) -> Reply:
    _require_same_form(batches)
    labels = None if batches[0].labels is None else np.concatenate([batch.labels for batch in batches])
    return replace(batches[0], output=np.concatenate([batch.output for batch in batches]), labels=labels)


def _require_same_form(replies: Sequence[Reply]) -> None:
    def form(reply: Reply) -> object:
        classes = () if reply.classes is None else tuple(map(str, reply.classes))
        return reply.output.shape[1:], reply.labels is None, classes

    if len(set(map(form, replies))) > 1:
        raise TndpqError("model", "the model's answers change their form between calls", ONE_ANSWER)


def _drift(whole: Reply, before: Reply, again: Reply) -> Any:
    """Return how far each answer moved when it was asked for again, on the scale of the noise."""
    one, other = (reply.output.reshape(len(reply.output), whole.output[:1].size) for reply in (before, again))
    same = (one == other).all(axis=1)
    moved = np.where(same, 0, np.inf)
    if one.dtype.kind == other.dtype.kind == "f" and not same.all():
        scale = 1 if are_probabilities(whole) else noise_margin(one, 1)
        moved = np.where(same, 0, (abs(one.astype(float) - other) / np.maximum(scale, 1e-300)).max(axis=1))
    if before.labels is not None:
        # A label that changes along with the noise in its probabilities is not a sign of chance.
        moved[same & (before.labels != again.labels)] = np.inf
    return moved


def _measured_noise(model: Model, twins: Twins, whole: Reply) -> Fraction:
    """Return the noise, from asking again in other batches: an answer must depend on its own row alone."""
    rng, usual = np.random.default_rng(0), noise_of(whole.output)
    most = _MOST_SINGLE_DRIFT if usual == SINGLE_NOISE else _MOST_DRIFT
    worst, sizes = 0.0, [min(_ASKED_AGAIN, 3 * twins.queries + 20), *(_SMALL_BATCHES if usual else ())]
    for size in sizes:
        codes = twins.codes(queries := rng.integers(twins.queries, size=size))
        again = _ask_about(model, twins, codes)
        _require_same_form([whole, again])
        moved = _drift(whole, whole[queries], again)
        if (worst := max(worst, float(moved.max()))) > most:
            raise TndpqError(
                "model",
                "the model is not deterministic: asked twice about the same row, it gave two answers",
                "an answer must depend on its own row alone, not on chance, order or the rest of the batch; "
                "for a random model, return its probabilities, or audit it with `tndpq probe`",
                notes=(f"the row is {_described(twins, codes, moved.argmax())}",),
            )
    # A sample shows less than the worst, so the allowance is some times what was seen.
    return usual if 4 * worst <= usual else Fraction(10) ** ceil(log10(4 * worst))
