"""From a plain model to its file. Equal models give equal bytes, so that a hash can stand for one."""

import json
from collections.abc import Iterable

from tndpq.kernel.model.plain import (
    CategorySplit,
    Leaf,
    LinearTerm,
    ModelInput,
    NumberInput,
    NumberTerm,
    PlainModel,
    TreeNode,
)
from tndpq.plain.documents import written
from tndpq.plain.reading import FORMAT


def model_bytes(model: PlainModel) -> bytes:
    """Return the file, with one line for each input, term and tree."""
    head: dict[str, object] = {"format": FORMAT, "version": 1, "link": model.link}
    if model.classes:
        head |= {"classes": model.classes, "cutoff": written(model.cutoff)}
    return (_object(model, head, _listed("inputs", map(_input, model.inputs))) + "\n").encode()


def _object(model: PlainModel, head: dict[str, object], *inputs: str) -> str:
    """Return a model or one of its folds."""
    head = head | {"base": written(model.base), "divisor": model.divisor}
    if model.calibration:
        from tndpq.plain.calibration import written_calibration

        head["calibration"] = written_calibration(model.calibration)
    parts = [
        json.dumps(head)[1:-1],
        *inputs,
        _listed("terms", map(_term, model.terms)),
        _listed("trees", ([_node(node) for node in tree] for tree in model.trees)),
    ]
    if model.network:
        from tndpq.plain.network import written_network

        parts.append(written_network(model.network))
    if model.folds:
        folds = ("\n" + _object(fold, {"link": fold.link}) for fold in model.folds)
        parts.append('"folds": [' + ",".join(folds) + "]")
    return "{" + ",\n".join(parts) + "}"


def _listed(key: str, entries: Iterable[object]) -> str:
    return f'"{key}": [' + ",".join("\n " + json.dumps(entry) for entry in entries) + "]"


def _side(left: bool) -> str:
    return "left" if left else "right"


def _input(known: ModelInput) -> object:
    if isinstance(known, NumberInput):
        ends = [None if end is None else written(end) for end in known.refused or ()]
        return {"name": known.name, "missing": known.missing} | ({"refused": ends} if ends else {})
    return {"name": known.name, "values": known.values, "other": known.other, "missing": known.missing}


def _node(node: TreeNode) -> object:
    if isinstance(node, Leaf):
        return written(node.value)
    test: dict[str, object]
    if isinstance(node, CategorySplit):
        test = {"in": sorted(node.values), "other": _side(node.other_left)}
    else:
        test = {"<" if node.strict else "<=": written(node.threshold)}
        if node.as_missing:
            test["as missing"] = [written(end) for end in node.as_missing]
    ways = {"missing": _side(node.missing_left), "left": node.left, "right": node.right}
    return {"input": node.input, **test, **ways}


def _term(term: LinearTerm) -> object:
    missing = written(term.missing)
    if isinstance(term, NumberTerm):
        return {"input": term.input, "coefficient": written(term.coefficient), "missing": missing}
    table = {value: written(entry) for value, entry in sorted(term.table.items())}
    return {"input": term.input, "table": table, "other": written(term.other), "missing": missing}
