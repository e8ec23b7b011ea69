"""An ONNX graph of trees or linear terms as a `ParsedEstimator`. Every operator on the way must be known."""

from collections.abc import Sequence
from dataclasses import replace
from math import fsum
from typing import Any

import numpy as np

from tndpq.models.loading.model import Model
from tndpq.models.loading.onnx import classes_in
from tndpq.models.translations import parsed_estimator as links
from tndpq.models.translations.parsed_estimator import Link, ParsedEstimator, Score
from tndpq.models.translations.readers.onnx.features import FEATURES
from tndpq.models.translations.readers.onnx.graph import Graph, Node, Rows
from tndpq.models.translations.readers.onnx.networks import NETWORKS, batch_normalisation, require_few_weights
from tndpq.models.translations.readers.onnx.scores import OUTPUTS, SUMS, Label, Output
from tndpq.models.translations.readers.onnx.shapes import SHAPES
from tndpq.models.translations.transforms import Feature, Untranslatable

_NAMING = ("Cast", "ArrayFeatureExtractor", "Gather", "LabelEncoder")
"""The operators that take the place of the greatest output to its label."""
_MAJORITY = Link("score", "identity", None)
"""The label alone, of a forest."""
_UNREAD = "its outputs are not one number, nor a label and the probabilities behind it"


def operate(node: Node) -> Any:
    """Return a node's outputs. What an operator means depends on what its inputs hold."""
    varying = [given for given in node.inputs if isinstance(given, Rows)]
    if node.operator in _NAMING and len(varying) == 1 and varying[0].holds(Label):
        return varying[0]
    of_features = all(rows.holds(Feature) for rows in varying)
    operators = SHAPES | ({**FEATURES, **SUMS} if of_features else {**OUTPUTS, **NETWORKS})
    operators["BatchNormalization"] = batch_normalisation
    if node.operator not in operators or not (
        varying or node.operator in ("Constant", "Identity", "LabelEncoder")
    ):
        raise node.unreadable()
    return operators[node.operator](node)


def read_onnx(model: Model, width: int) -> ParsedEstimator:
    require_few_weights(model.graph.graph)
    graph = Graph(model.graph, width, operate)
    made = [graph.value(name) for name in graph.outputs if name != "class_labels"]
    labels = [rows.cells.item().outputs for rows in made if isinstance(rows, Rows) and rows.holds(Label)]
    answers = [[*rows.cells.flat] for rows in made if isinstance(rows, Rows) and rows.holds(Output)]
    if len(answers) > 1 or len(labels) > 1 or len(made) != len(answers) + len(labels):
        raise Untranslatable(_UNREAD)
    parsed = _parsed([*answers, *labels][0])
    if not answers:
        parsed = replace(parsed, link=links.MARGIN if parsed.link is not links.VOTES else _MAJORITY)
    elif labels:
        _require_label_follows(labels[0], answers[0])
        if not parsed.classes:  # The number beside the label is the score of the second class.
            parsed = replace(parsed, link=replace(parsed.link, gives="score"), classes=[0, 1])
    elif parsed.link is links.SECOND and any("Regressor" in node.op_type for node in model.graph.graph.node):
        parsed = replace(parsed, link=links.SHARE, classes=())
    elif parsed.link is links.EXPONENTIAL:  # It overflows where its own precision does.
        dtype = graph.value(graph.outputs[0]).dtype
        parsed = replace(parsed, link=Link("score", "identity", lambda scores: np.exp(scores).astype(dtype)))
    classes = (classes_in(model.graph.graph) or parsed.classes) if parsed.classes else ()
    handed = [feature for rows in graph.inputs for feature in rows.cells.flat if rows.dtype.kind in "fi"]
    read = {feature.source for feature in parsed.features}
    unread = [feature for feature in handed if feature.source not in read]
    cutoff = 0.5 if parsed.link is _MAJORITY else None
    return replace(parsed, classes=classes, dropped=unread, single=True, cutoff=cutoff)


def _require_label_follows(ranked: Sequence[Output], answers: Sequence[Output]) -> None:
    """Raise unless twins with equal scores behind the answers have equal labels."""
    one, other = _parsed(ranked), _parsed(answers)
    alike = one.scores == other.scores or [own.score for own in ranked] == [own.score for own in answers]
    if not alike or one.features != other.features:
        raise Untranslatable("its label does not follow from the same scores as its probabilities")


def _parsed(outputs: Sequence[Output]) -> ParsedEstimator:
    """Return the model whose answer is these outputs. Its classes are numbered."""
    *others, last = outputs
    scores, classes = [output.score for output in outputs], [*range(len(outputs))]
    if any((output.features, output.through) != (last.features, last.through) for output in others) or (
        last.through == "softmax" and not (others and all(output.among == scores for output in outputs))
    ):
        raise Untranslatable(_UNREAD)
    if not others:
        link = {"identity": links.VALUE, "logistic": links.SECOND, "exponential": links.EXPONENTIAL}[
            last.through
        ]
        return ParsedEstimator(last.features, scores, link, [0, 1] if link is links.SECOND else ())
    if len(others) > 1 and last.through in ("identity", "softmax"):
        link = (
            links.SOFTMAX if last.through == "softmax" else Link("score", "identity", lambda scores: scores)
        )
    elif len(others) > 1:
        raise Untranslatable("it scores each of more than two classes apart")
    elif last.through == "softmax":
        scores, link = [_difference(*scores)], links.LOGISTIC
    elif last.through == "logistic" and others[0] == last.complement:
        scores, link = scores[1:], links.LOGISTIC
    elif last.through == "identity" and others[0] == last.complement:
        scores, link = [_at_most_one(last.score)], links.VOTES
    elif last.through == "identity" and others[0] == last.scaled(-1.0):
        scores, link = scores[1:], Link("score", "identity", lambda scores: np.hstack([-scores, scores]))
    else:
        raise Untranslatable(_UNREAD)
    return ParsedEstimator(last.features, scores, link, classes)


def _at_most_one(votes: Score) -> Score:
    """Return a forest's votes, which single precision may have rounded to a sum just above 1."""
    most = votes.base + fsum(max(tree.value) for tree in votes.trees)
    return votes.scaled((1 - 1e-12) / most) if 1 - 1e-12 < most < 1 + 1e-6 and most != 1 else votes


def _difference(first: Score, second: Score) -> Score:
    if first == second.scaled(-1.0):
        return second.scaled(2.0)
    one, other = ((own.divisor, own.hidden, len(own.weights)) for own in (first, second))
    if one != other:
        raise Untranslatable(_UNREAD)
    return second.minus(first)
