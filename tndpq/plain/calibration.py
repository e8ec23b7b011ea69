"""A plain model's calibration, as its file has it."""

from tndpq import limits
from tndpq.kernel.model.calibration import Isotonic, Sigmoid
from tndpq.kernel.model.plain import Calibration
from tndpq.plain.documents import JsonPart, written


def parse_calibration(part: JsonPart) -> Calibration:
    if "points" not in part.of(dict):
        fields = part.fields(("slope", "intercept"))
        return Sigmoid(fields["slope"].number(), fields["intercept"].number())
    points = [point.pair() for point in part.fields(["points"])["points"].items(limits.MODEL_KNOTS)]
    return Isotonic(tuple(knot.number() for knot, _ in points), tuple(value.number() for _, value in points))


def written_calibration(calibration: Calibration) -> object:
    if isinstance(calibration, Sigmoid):
        return {"slope": written(calibration.slope), "intercept": written(calibration.intercept)}
    assert isinstance(calibration, Isotonic)
    points = zip(calibration.knots, calibration.values, strict=True)
    return {"points": [[written(knot), written(value)] for knot, value in points]}
