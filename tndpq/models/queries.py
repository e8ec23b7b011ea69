"""Asks a model about every twin, in batches, and makes sure that its answers can be relied on."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.models import answers as model_answers
from tndpq.models.answers import ONE_ANSWER, Answers, Model, Reply, reason
from tndpq.models.twins import Twins
from tndpq.progress import working

BATCH = 20_000
ASKED_AGAIN = 2_000


def query(model: Model, twins: Twins) -> Answers:
    """The answers for every stratum, in every protected group."""
    replies: list[Reply] = []
    with working("Querying the model", twins.queries) as task:
        for start in range(0, twins.queries, BATCH):
            replies.append(_ask(model, twins, np.arange(start, min(start + BATCH, twins.queries))))
            if twins.queries * replies[-1].output[0:1].size > limits.MODEL_SCORES:
                message = f"the model's answers make more than the limit of {limits.MODEL_SCORES:,} numbers"
                raise TndpqError("limit", message, "keep fewer rows with --where")
            task.done += len(replies[-1].output)
        whole = _joined(replies)
        _require_deterministic(model, twins, whole)
    strata = len(twins.first_rows)
    answers = model_answers.exact_answers(whole, strata)

    def for_all(asked: Any) -> Any:
        rest = asked.shape[2:]
        spread = np.broadcast_to(asked.reshape(strata, *twins.asked, *rest), (strata, *twins.sizes, *rest))
        return spread.reshape(strata, -1, *rest)

    labels = None if answers.labels is None else for_all(answers.labels)
    return replace(answers, scores=for_all(answers.scores), labels=labels)


def _ask(model: Model, twins: Twins, queries: Any) -> Reply:
    frame = twins.frame(queries)
    try:
        reply = model.ask(frame)
        output, labels = _array(reply.output), None if reply.labels is None else _array(reply.labels)
    except TndpqError:
        raise
    except Exception as problem:
        if any(kind.__name__ == "NotFittedError" for kind in type(problem).__mro__):
            raise TndpqError("model", "the model is not fitted", "call its `fit` first") from problem
        gappy = [f"`{name}`" for name in twins.roles.inputs if not all(twins.rows.values[name])]
        gaps = f"; {', '.join(gappy)} has empty cells, which --where can leave out" if gappy else ""
        notes = (f"it was handed {', '.join(twins.roles.inputs)}",)
        advice = f"check that it takes these columns, with these types{gaps}"
        message = f"the model failed with {reason(problem)}"
        raise TndpqError("model", message, advice, notes=notes) from problem
    for each, most in [(output, 2)] if labels is None else [(output, 2), (labels, 1)]:
        if not 1 <= each.ndim <= most or len(each) != len(queries) or not each.size:
            got = f"an array of shape {each.shape}" if each.ndim else "no array"
            raise TndpqError("model", f"for {len(queries):,} rows the model returned {got}", ONE_ANSWER)
        unknown = ~np.isfinite(each) if each.dtype.kind == "f" else pandas.isna(each)
        if unknown.any():
            message = "the model returned NaN, an infinity or nothing for some rows"
            advice = "it must answer for every row; leave out with --where those that it cannot"
            row = _described(twins, queries[np.nonzero(unknown)[0][0]])
            raise TndpqError("model", message, advice, notes=(f"one is {row}",))
        if each.dtype.kind == "O" and not all(map(pandas.api.types.is_scalar, each.flat)):
            raise TndpqError("model", "the model returned a collection for a row", ONE_ANSWER)
    classes = getattr(reply.output, "column_names", getattr(reply.output, "columns", reply.classes))
    return Reply(output, labels, classes, reply.numbers)


def _array(output: Any) -> Any:
    mixed = isinstance(output, list | tuple) and any(isinstance(each, str) for each in output)
    array = np.array(output, object if mixed else None)  # A copy: the model may use its buffer again.
    held = pandas.api.types.infer_dtype(array.ravel()) if array.dtype.kind == "O" else ""
    if held in ("floating", "mixed-integer-float"):
        array = array.astype(float)
    return array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array


def _joined(replies: list[Reply]) -> Reply:
    first = replies[0]
    if len({(each.output.shape[1:], each.labels is None, _classes(each)) for each in replies}) > 1:
        raise TndpqError("model", "the model's answers change their form between calls", ONE_ANSWER)
    labels = None if first.labels is None else np.concatenate([each.labels for each in replies])
    return replace(first, output=np.concatenate([each.output for each in replies]), labels=labels)


def _classes(reply: Reply) -> tuple[str, ...]:
    return () if reply.classes is None else tuple(map(str, reply.classes))


def _described(twins: Twins, number: int) -> str:
    stratum, *codes = np.unravel_index(number, (len(twins.first_rows), *twins.asked))
    group = twins.group(int(np.ravel_multi_index(codes, twins.sizes)))
    known = {name: value for name, value in group.items() if twins.roles.reaches_model(name)}
    return ", ".join(f"{name} {value}" for name, value in (known | twins.stratum(int(stratum))).items())


def _require_deterministic(model: Model, twins: Twins, whole: Reply) -> None:
    """Asks again, in another order and other company: an answer must depend on its own row alone."""
    queries = np.random.default_rng(0).integers(twins.queries, size=min(ASKED_AGAIN, 3 * twins.queries + 20))
    again = _ask(model, twins, queries)
    _joined([replace(whole, output=whole.output[:1]), again])
    before, noise = whole.output[queries], float(model_answers.noise_of(whole.output))
    if before.dtype.kind == again.output.dtype.kind == "f":
        slack = noise if model_answers.are_probabilities(whole) else model_answers.reach(before, noise)
        differs = abs(before.astype(float) - again.output) > slack
    else:
        differs = before != again.output
    differs = differs.reshape(len(queries), -1).any(axis=1)
    if whole.labels is not None:
        # A label that changes along with the noise in its probabilities is not a sign of chance.
        steady = (before == again.output).reshape(len(queries), -1).all(axis=1)
        differs |= steady & (whole.labels[queries] != again.labels)
    if differs.any():
        raise TndpqError(
            "model",
            "the model is not deterministic: asked twice about the same row, it gave two answers",
            "an answer must depend on its own row alone, not on chance, order or the rest of the batch; "
            "for a randomised model, return its probabilities",
            notes=(f"the row is {_described(twins, queries[differs.argmax()])}",),
        )
