"""Replays a tree of splits for a network. Its entries only give hints: every bound is worked out here."""

from decimal import Context
from fractions import Fraction

from tndpq.kernel.model import reasons as no
from tndpq.kernel.model.link import widest
from tndpq.kernel.model.network.bounds import ONE, Region, TwinNetwork, rounded_up
from tndpq.kernel.model.network.hexagons import DIRECTIONS, GRID, Hexagon
from tndpq.kernel.model.network.layers import Network
from tndpq.kernel.model.network.reasons import NetworkTooLarge
from tndpq.kernel.model.splits import DEPTH, halves
from tndpq.kernel.model.twins import TwinSpace
from tndpq.kernel.refusal import require
from tndpq.kernel.step import Hint, Splits

WORK = 4_000_000_000
"""Multiplications in one replay. Long numbers count for more."""
_DIGITS, _PLACES = Context(19), 17


def replay_network(twins: TwinSpace, layers: Network, splits: Splits, tolerance: Fraction) -> Fraction:
    """Return a bound on every gap between twins' outputs. Refuses one above the tolerance."""
    network = TwinNetwork(twins, layers)
    if tuple(splits) == (None,) and network.are_alike({}):
        return Fraction(0)
    require(work(network, splits) <= WORK, NetworkTooLarge())
    waiting, greatest = [Region({})], Fraction(0)
    for number, entry in enumerate(splits, 1):
        bad = no.BadSplit(number)
        require(0 < len(waiting) <= DEPTH, bad)
        region = waiting.pop()
        match entry:
            case Hint("layer", (depth,)):
                require(0 <= depth <= len(region.hexagons) and depth < len(network.layers) - 1, bad)
                waiting.append(_with_layer(network, region, depth))
            case Hint("lemma", (depth, unit, direction, *multipliers)):
                require(_has_unit(region, depth, unit) and 0 <= direction < len(DIRECTIONS), bad)
                require(len(multipliers) == 2 * sum(map(len, region.hexagons[:depth])), bad)
                most = _limit(network, region, depth, unit, direction, multipliers)
                waiting.append(_cut(region, depth, unit, direction, most))
            case Hint("relu", (depth, unit, 0 | 1 as twin)):
                require(_has_unit(region, depth, unit), bad)
                waiting += (_cut(region, depth, unit, 2 * twin + on, 0) for on in (1, 0))
            case Hint() | None:
                bound = _leaf(network, region, entry, bad)
                if bound is None or bound > tolerance:
                    raise no.WideBox(number, "any size" if bound is None else bound, tolerance)
                greatest = max(greatest, bound)
            case _:
                place, first, rest = halves(network.twins, region.box, entry)
                require(first and rest, bad)
                waiting += (region._replace(box={**region.box, place: half}) for half in (rest, first))
    require(not waiting, no.BadSplit(len(splits) + 1))
    return greatest


def work(network: TwinNetwork, splits: Splits) -> int:
    """Return about how many multiplications a replay takes, at most."""
    layers, inputs = network.layers, network.inputs.values()
    features = sum(own.axis.size + sum(map(len, own.constants.values())) for own in inputs)
    reads = [3 * len(layer.weights[0]) for layer in layers]
    # A bound on one unit, with no multipliers and with them. A hexagon counts for 54.
    alone = [reads[0] + 8 * features, *(18 * count for count in reads[1:])]
    whole = [alone[0]]
    for depth in range(1, len(layers)):
        whole.append(whole[-1] + alone[depth] + reads[depth - 1] * len(layers[depth - 1].weights))
    by_layer = [6 * cost * len(layer.weights) for cost, layer in zip(alone, layers, strict=True)]

    def cost(entry: object) -> int:
        match entry:
            case Hint("layer" | "lemma" as word, (depth, *_)) if 0 <= depth < len(layers):
                return (by_layer if word == "layer" else whole)[depth]
            case Hint("gap" | "line" | "empty"):
                return whole[-1]
        return sum(by_layer) if entry is None else whole[0]

    return sum(map(cost, splits)) * (1 + max(layer.bits for layer in layers) // 256)


def _has_unit(region: Region, depth: int, unit: int) -> bool:
    return 0 <= depth < len(region.hexagons) and 0 <= unit < len(region.hexagons[depth])


def _limit(
    network: TwinNetwork, region: Region, depth: int, unit: int, direction: int, multipliers: list[int]
) -> int:
    first, second = DIRECTIONS[direction]
    most = network.most(region, depth, unit, (first * ONE, second * ONE), multipliers)
    return -1 if most is None else rounded_up(most, ONE)  # Any limit holds where there are no twins.


def _replaced(region: Region, depth: int, layer: tuple[Hexagon, ...]) -> Region:
    return region._replace(hexagons=(*region.hexagons[:depth], layer, *region.hexagons[depth + 1 :]))


def _cut(region: Region, depth: int, unit: int, direction: int, most: int) -> Region:
    layer = region.hexagons[depth]
    return _replaced(region, depth, (*layer[:unit], layer[unit].cut(direction, most), *layer[unit + 1 :]))


def _with_layer(network: TwinNetwork, region: Region, depth: int) -> Region:
    """Return the region with this layer's hexagons made anew, from the box or from the layer before it."""
    hexagons = (
        Hexagon.of(tuple(_limit(network, region, depth, unit, way, []) for way in range(len(DIRECTIONS))))
        for unit in range(len(network.layers[depth].weights))
    )
    return _replaced(region, depth, tuple(hexagons))


def _leaf(network: TwinNetwork, region: Region, hint: Hint | None, bad: no.BadSplit) -> Fraction | None:
    """Return the bound on the gap that a leaf proves, or None if it proves none."""
    last, model = len(network.layers) - 1, network.twins.model
    if hint is None:  # The region is left whole, so its remaining layers are worked out with no multipliers.
        if network.are_alike(region.box):
            return Fraction(0)
        for depth in range(len(region.hexagons), last):
            region = _with_layer(network, region, depth)
    require(len(region.hexagons) == last, bad)

    def most(first: int, second: int, multipliers: list[int]) -> int | None:
        require(hint is None or len(multipliers) == 2 * sum(map(len, region.hexagons)), bad)
        return network.most(region, last, 0, (first, second), multipliers)

    match hint or Hint("gap", ()):
        case Hint("gap", (*multipliers,)):
            return widest(model, Fraction(most(ONE, -ONE, multipliers) or 0, ONE * GRID))
        case Hint("empty", (*multipliers,)):
            return Fraction(0) if (bound := most(0, 0, multipliers)) is None or bound < 0 else None
        case Hint("line", (p, q, *multipliers)) if 0 < p < q < GRID:
            require(model.link == "logistic", bad)
            # The scores whose probabilities are more than q - p apart form a convex set. It lies strictly
            # beyond its tangent at (logit q, logit p), which is the line of this form and this offset.
            alpha, beta = q * (GRID - q), p * (GRID - p)
            offset = -alpha * _logit_above(GRID - q) - beta * _logit_above(p)
            bound = most(alpha, -beta, multipliers)
            return Fraction(q - p, GRID) if bound is None or bound * 10**_PLACES <= offset * GRID else None
    raise bad


def _logit_above(p: int) -> int:
    """Return a little more than log(p / (1 - p)), in units of the 17th decimal place.

    It is below 28 in size, so with 19 digits it is wrong by less than one unit. `int` loses under one.
    """
    return int(_DIGITS.scaleb(_DIGITS.ln(_DIGITS.divide(p, GRID - p)), _PLACES)) + 2
