"""From a file to a plain model."""

from fractions import Fraction

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.model.plain import (
    CategoryInput,
    CategorySplit,
    CategoryTerm,
    Leaf,
    LinearTerm,
    MalformedModel,
    ModelInput,
    NumberInput,
    NumberSplit,
    NumberTerm,
    PlainModel,
    TreeNode,
)
from tndpq.plain.documents import JsonPart, document

FORMAT = "tndpq model"
_SCORE = ("trees", "terms", "base", "divisor", "calibration")


def parse_model(raw: bytes, name: str) -> PlainModel:
    optional = (*_SCORE, "classes", "cutoff", "folds", "network")
    top = document(raw, name, FORMAT).fields(("format", "version", "inputs", "link"), optional)
    listed = top["folds"].items(limits.MODEL_FOLDS) if "folds" in top else []
    folds = [fold.fields(["link"], _SCORE) for fold in listed]
    nodes = 0
    for trees in (fields["trees"] for fields in (top, *folds) if "trees" in fields):
        nodes += sum(len(tree.of(list)) for tree in trees.items(limits.MODEL_NODES))
        if nodes > limits.MODEL_NODES:
            trees.fail(f"has more than the limit of {limits.MODEL_NODES:,} nodes", "limit")
    pair = top["classes"].pair() if "classes" in top else None
    classes = (pair[0].of(str), pair[1].of(str)) if pair else None
    inputs = tuple(map(_input, top["inputs"].items(limits.COLUMNS)))

    def model(fields: dict[str, JsonPart], folds: tuple[PlainModel, ...] = ()) -> PlainModel:
        calibration = network = None
        if "network" in fields:
            from tndpq.plain.network import parse_network

            network = parse_network(fields["network"])
        if "calibration" in fields:
            from tndpq.plain.calibration import parse_calibration

            calibration = parse_calibration(fields["calibration"])
        trees = fields["trees"].items() if "trees" in fields else []
        return PlainModel(
            inputs,
            tuple(tuple(map(_node, tree.items())) for tree in trees),
            tuple(map(_term, fields["terms"].items(limits.COLUMNS))) if "terms" in fields else (),
            _number(fields, "base"),
            fields["divisor"].whole() if "divisor" in fields else 1,
            "logistic" if _choice(fields["link"], "logistic", "identity") else "identity",
            classes,
            _number(fields, "cutoff", Fraction(1, 2)),
            calibration,
            folds,
            network,
        )

    try:
        return model(top, tuple(map(model, folds)))
    except MalformedModel as problem:
        raise TndpqError("model", f"`{name}` is not a sound model: {problem}") from None


def _number(fields: dict[str, JsonPart], key: str, default: Fraction = Fraction(0)) -> Fraction:
    return fields[key].number() if key in fields else default


def _choice(part: JsonPart, first: str, second: str) -> bool:
    if part.value not in (first, second):
        part.fail(f'must be "{first}" or "{second}"')
    return part.value == first


def _left(part: JsonPart) -> bool:
    return _choice(part, "left", "right")


def _input(part: JsonPart) -> ModelInput:
    if "values" not in part.of(dict):
        fields = part.fields(("name", "missing"), ["refused"])
        ends = fields["refused"].pair() if "refused" in fields else None
        refused = (None if ends[0].value is None else ends[0].number(), ends[1].number()) if ends else None
        return NumberInput(fields["name"].of(str), fields["missing"].of(bool), refused)
    fields = part.fields(("name", "values", "other", "missing"))
    values = tuple(value.of(str) for value in fields["values"].items(limits.MODEL_CATEGORIES))
    return CategoryInput(fields["name"].of(str), values, fields["other"].of(bool), fields["missing"].of(bool))


def _node(part: JsonPart) -> TreeNode:
    if not isinstance(part.value, dict):
        return Leaf(part.number())
    common = ("input", "missing", "left", "right")
    test = next((key for key in ("in", "<") if key in part.value), "<=")
    fields = (
        part.fields((*common, "in", "other"))
        if test == "in"
        else part.fields((*common, test), ["as missing"])
    )
    name, missing = fields["input"].of(str), _left(fields["missing"])
    left, right = fields["left"].whole(), fields["right"].whole()
    if test == "in":
        values = frozenset(value.of(str) for value in fields["in"].items())
        return CategorySplit(name, values, _left(fields["other"]), missing, left, right)
    ends = fields["as missing"].pair() if "as missing" in fields else None
    as_missing = (ends[0].number(), ends[1].number()) if ends else None
    return NumberSplit(name, fields[test].number(), test == "<", missing, left, right, as_missing)


def _term(part: JsonPart) -> LinearTerm:
    if "table" not in part.of(dict):
        fields = part.fields(("input", "coefficient"), ["missing"])
        return NumberTerm(fields["input"].of(str), fields["coefficient"].number(), _number(fields, "missing"))
    fields = part.fields(("input", "table"), ("other", "missing"))
    table = {value: entry.number() for value, entry in fields["table"].entries().items()}
    return CategoryTerm(fields["input"].of(str), table, _number(fields, "other"), _number(fields, "missing"))
