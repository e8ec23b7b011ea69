"""Holds a translation against the library's own answers.

They are compared on both sides of every threshold, on missing and unknown values, on the table's rows and on
the twins shown. Plain models read doubles, and a scaler rounds `float32` columns otherwise: if that moves a
row over a threshold, the model is opaque.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from math import inf, isnan, nextafter, sqrt
from typing import Any

import numpy as np

from tndpq.kernel.model.plain import (
    CategoryInput,
    CategorySplit,
    Leaf,
    ModelInput,
    NumberInput,
    NumberSplit,
    Point,
)
from tndpq.models.loading.model import DOUBLE_NOISE, SINGLE_NOISE, Model, reason
from tndpq.models.translations.coding import (
    LARGEST,
    Coding,
    decimal,
    decoded_frame,
    encoded_points,
    encoded_rows,
    headings,
)
from tndpq.models.translations.folding import Piece, pieces
from tndpq.models.translations.parsed_estimator import ParsedEstimator, both_classes
from tndpq.models.translations.scoring import Scorer
from tndpq.models.translations.transforms import Feature, Untranslatable
from tndpq.text import listing

_BATCH = 20_000
NETWORK_NOISE = 1e-4
"""The most that a network's probability may differ on a row or a witness, however large its sums are."""
_MIXED = 200
"""Rows drawn at random, which the others are made from."""
_SPREAD = (0.0, 1.0, -1.0, 0.25, 2.0, 37.5, -412.0, 1e4)

_Split = NumberSplit | CategorySplit
_Path = tuple[tuple[_Split, bool], ...]
"""The splits on the way to a node, each with whether the way goes left."""


def accepted_inputs(
    model: Model, parsed: ParsedEstimator, codings: Sequence[Coding]
) -> tuple[ModelInput, ...]:
    """Return the inputs, each with whether the library answers for a missing value and an unknown one."""

    undefined = _undefined_pieces(parsed, codings)
    start = np.zeros(len(codings))
    for place, spans in undefined.items():
        start[place] = spans[-1][1] + max(abs(spans[-1][1]), 1)

    def answers(changes: Sequence[tuple[int, float]]) -> bool:
        codes = np.tile(start, (2, 1))
        for place, code in changes:
            codes[1, place] = code
        try:
            output = np.asarray(model.ask(decoded_frame(model, codings, codes)).output)
        except Exception:  # Each library has its own error for a cell that it does not take.
            if not changes:
                raise
            return False
        return output.dtype.kind != "f" or bool(np.isfinite(output).all())

    def taken(changes: list[tuple[int, float]]) -> set[int]:
        if answers(changes):
            return {place for place, _ in changes}
        return {change[0] for change in changes if answers([change])}

    answers([])
    # A wide linear model is not asked input by input where the answer is known.
    numbers = (
        feature
        for feature in parsed.features
        if parsed.refuses_nan and codings[feature.source].levels is None
    )
    refused = {feature.source for feature in numbers if np.isnan(feature(np.array([np.nan]))[0])}
    missing = taken([(place, coding.missing) for place, coding in enumerate(codings) if place not in refused])
    other = taken(
        [(place, coding.other) for place, coding in enumerate(codings) if coding.levels is not None]
    )
    ranges = {}
    for place, spans in undefined.items():
        if spans := [span for span in spans if not answers([(place, span[1])])]:
            if any(nextafter(one[1], inf) != other[0] for one, other in pairwise(spans)):
                raise Untranslatable("it refuses several ranges of `{name}`", name=codings[place].name)
            ranges[place] = None if spans[0][0] == -LARGEST else decimal(spans[0][0]), decimal(spans[-1][1])
    return tuple(
        NumberInput(coding.name, place in missing, ranges.get(place))
        if coding.levels is None
        else CategoryInput(coding.name, coding.texts, place in other, place in missing)
        for place, coding in enumerate(codings)
    )


def _undefined_pieces(parsed: ParsedEstimator, codings: Sequence[Coding]) -> dict[int, list[Piece]]:
    """Return by input, in rising order, the stretches on which a curve such as a logarithm is not finite."""
    curves = defaultdict(list)
    for feature in (*parsed.features, *parsed.dropped):
        for end, step in enumerate(feature.steps, 1):
            if step.role == "curve" and step.keys and codings[feature.source].levels is None:
                curves[feature.source].append(Feature(feature.source, feature.steps[:end]))
    undefined = {}
    for place, own in curves.items():
        ends = np.array(sorted({end for curve in set(own) for _, end in pieces(curve)})[:-1])
        spans = zip([-LARGEST, *np.nextafter(ends, inf).tolist()], ends.tolist(), strict=False)
        finite = np.all([np.isfinite(curve(ends)) for curve in own], axis=0)
        if not finite.all():
            undefined[place] = list(compress(spans, ~finite))
    return undefined


class AnswerCheck:
    """Compares plain models with their library. Its methods raise `Untranslatable` at a gap beyond noise."""

    def __init__(self, model: Model, parsed: ParsedEstimator, scorer: Scorer) -> None:
        self.model, self.parsed, self.scorer, self.codings = model, parsed, scorer, scorer.codings
        self.noise = SINGLE_NOISE if parsed.single else DOUBLE_NOISE

    def on_probes(self) -> None:
        """Compare on each side of every threshold and set, and on missing and unknown values."""
        codes = _probe_codes(self.scorer)
        for start in range(0, len(codes), _BATCH):
            batch = codes[start : start + _BATCH]
            self._compare(decoded_frame(self.model, self.codings, batch), batch, probing=True)

    def on_rows(self, rows: Any) -> None:
        frame = rows.set_axis(headings(self.model, self.codings), axis=1)
        self._compare(frame, encoded_rows(self.codings, frame))

    def on_points(self, points: Sequence[Point]) -> None:
        """Compare at these points, both exactly, as the kernel reads them, and at the nearest floats."""
        codes = encoded_points(self.codings, points)
        self._compare(frame := decoded_frame(self.model, self.codings, codes), codes)
        for row, (scores, sizes) in enumerate(zip(*self.scorer.scores(codes), strict=True)):
            nearest = {c.name: c.entry(frame.iloc[:, at].tolist()[row]) for at, c in enumerate(self.codings)}
            exact = [float(plain.score({**nearest, **points[row]})) for plain in self.scorer.plains]
            if (abs(exact - scores) > 1e-9 * sizes).any():
                raise Untranslatable("a pair found in its translation lies between the numbers that it takes")

    def _compare(self, frame: Any, codes: Any, probing: bool = False) -> None:
        parsed = self.parsed
        try:
            reply = self.model.ask(frame)
            rows = frame.to_numpy(copy=True) if self.model.width else frame.copy()
            margins = None if parsed.margin is None else self.model.fitted.decision_function(rows)
        except Exception as problem:
            why = reason(problem)
            raise Untranslatable("it failed on rows that its translation takes: {why}", why=why) from problem
        self._require_accepted(frame, codes)
        scores, sizes = self.scorer.scores(codes)
        noise = float(SINGLE_NOISE if _is_single_precision(frame) else self.noise)
        trees = len(self.scorer.plains[0].trees)
        slack = noise * max(1, sqrt(trees) / 4) * sizes.max(axis=1, keepdims=True) + 1e-30
        if parsed.margin is not None:
            _require_close(frame, "score", margins, scores * parsed.margin, slack)
        if parsed.calibration or parsed.folds:
            ours = self.scorer.linked(scores)
            room = self.scorer.linked(scores + slack) - self.scorer.linked(scores - slack) + noise
            _require_close(frame, "answer", reply.output, both_classes(ours[:, None]), room[:, None])
            self._require_labels(frame, reply.labels, ours[:, None], room, 0.5)
            return
        if answer := parsed.link.answer:
            ours = answer(scores)
            room = (
                slack + noise
                if parsed.classes
                else abs(answer(scores + slack) - ours) + noise * abs(ours) + 1e-30
            )
            if parsed.classes and self.scorer.plains[0].network and not probing:
                room = np.minimum(room, NETWORK_NOISE)
            _require_close(frame, "answer", reply.output, ours, room)
        labels = reply.labels if answer else reply.output
        if parsed.classes:
            by_output = parsed.link.gives == "probability" and (
                parsed.link.plain == "identity" or parsed.cutoff is not None
            )
            ranked = self.scorer.linked(scores)[:, None] if by_output and scores.shape[1] == 1 else scores
            self._require_labels(frame, labels, ranked, slack[:, 0] + noise, 0.5 if by_output else 0.0)

    def _require_accepted(self, frame: Any, codes: Any) -> None:
        for known, coding, column in zip(self.scorer.plains[0].inputs, self.codings, codes.T, strict=True):
            refused = (np.isnan(column) | (column == coding.missing)) & (not known.missing)
            if isinstance(known, CategoryInput) and not known.other:
                refused |= column == coding.other
            if refused.any():
                raise _differs(frame, int(refused.argmax()), "answer", "given", "none")

    def _require_labels(self, frame: Any, labels: Any, scores: Any, slack: Any, middle: float) -> None:
        """One column of `scores` gives the second class above the `middle`, or above its own cutoff."""
        if labels is None:
            return
        labels = np.ravel(labels)
        if scores.shape[1] == 1:
            middle = middle if self.parsed.cutoff is None else self.parsed.cutoff
            scores = np.hstack([np.full_like(scores, middle), scores])
        ranked = np.sort(scores, axis=1)
        ours = np.array(self.parsed.classes, object)[scores.argmax(axis=1)]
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
    hint = (
        "; it is read for double precision, and these rows are in single"
        if _is_single_precision(frame)
        else ""
    )
    return Untranslatable(
        "its translation differs from it: {how}", how=f"{difference}, for {listing(cells, 8)}{hint}"
    )


def _is_single_precision(frame: Any) -> bool:
    return any(str(kind).lower() in ("float32", "float16") for kind in frame.dtypes)


def _probe_codes(scorer: Scorer) -> Any:
    """Return codes, by row and input. Each distinct split is tried on a row that is led down to it."""
    allowed = []
    for known, coding in zip(scorer.plains[0].inputs, scorer.codings, strict=True):
        listed = range(len(known.values) + known.other) if isinstance(known, CategoryInput) else _SPREAD
        allowed.append(np.array([*listed, *[coding.missing] * known.missing], float))
    splits, choices = list(_distinct_splits(scorer)), list(map(list, allowed))
    for split, _ in splits:
        if isinstance(split, NumberSplit) and abs(scorer.cut(split)) < 1e30:
            choices[scorer.places[split.input]].append(scorer.cut(split))
    random = np.random.default_rng(0)
    mixed = np.column_stack([random.choice(np.array(codes, float), _MIXED) for codes in choices])
    # Every input runs through all that it takes, side by side.
    rows = [mixed, np.column_stack([np.resize(codes, max(map(len, allowed))) for codes in allowed])]
    for number, (split, path) in enumerate(splits):
        source = scorer.places[split.input]
        codes = list(_boundary_codes(scorer, split, allowed[source]))
        rows.append(np.tile(_routed(mixed[number % _MIXED].tolist(), path, scorer, allowed), (len(codes), 1)))
        rows[-1][:, source] = codes
    return _taken(np.concatenate(rows), scorer)


def _taken(codes: Any, scorer: Scorer) -> Any:
    """Return the codes, with each number that the library does not take moved to one that it does."""
    for known, coding, column in zip(scorer.plains[0].inputs, scorer.codings, codes.T, strict=True):
        if isinstance(known, NumberInput) and known.refused:
            low, high = (-inf if end is None else float(end) for end in known.refused)
            column[(low <= column) & (column <= high)] = high + max(abs(high), 1)
        if coding.whole:
            column[:] = np.floor(column).clip(-(2**31), 2**31 - 1)
    return codes


def _distinct_splits(scorer: Scorer) -> Iterator[tuple[_Split, _Path]]:
    seen = set[object]()
    for tree in (tree for plain in scorer.plains for tree in plain.trees):
        waiting: list[tuple[int, _Path]] = [(0, ())]
        for place, path in waiting:
            if isinstance(node := tree[place], Leaf):
                continue
            waiting += (node.left, (*path, (node, True))), (node.right, (*path, (node, False)))
            number = isinstance(node, NumberSplit) and (scorer.cut(node), node.as_missing)
            listed = isinstance(node, CategorySplit) and (node.values, node.other_left)
            if (key := (node.input, node.missing_left, number, listed)) not in seen:
                seen.add(key)
                yield node, path


def _boundary_codes(scorer: Scorer, split: _Split, allowed: Any) -> Iterator[float]:
    if isinstance(split, CategorySplit):
        for side in (True, False):
            yield from allowed[scorer.sides(split)[allowed.astype(int)] == side][:4]
        yield from allowed[-2:]
        return
    cuts = [scorer.cut(split)]
    if split.as_missing:
        cuts += [nextafter(float(split.as_missing[0]), -inf), float(split.as_missing[1])]
    for cut in cuts:
        yield from (cut, nextafter(cut, inf))
    yield from allowed[np.isnan(allowed)]


def _routed(row: list[float], path: _Path, scorer: Scorer, allowed: Sequence[Any]) -> list[float]:
    """Return the row, changed wherever a split on the path would send it elsewhere."""
    open_codes = list(allowed)
    for split, left in path:
        source = scorer.places[split.input]
        if isinstance(split, CategorySplit):
            sides, codes = scorer.sides(split), open_codes[source]
            open_codes[source] = codes = codes[sides[codes.astype(int)] == left]
            if codes.size and sides[int(row[source])] != left:
                row[source] = codes[0]
        elif left != (split.missing_left if isnan(row[source]) else row[source] <= scorer.cut(split)):
            row[source] = scorer.cut(split) if left else nextafter(scorer.cut(split), inf)
    return row
