"""A causal graph in plain TikZ, in layers from left to right. It needs no library."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from tndpq.kernel.graph import Graph
from tndpq.report.drawing import layers
from tndpq.report.latex.notation import escaped, width
from tndpq.text import shortened

# In centimetres.
_LETTER, _BETWEEN, _ROW = 0.18, 1.4, 1.1
_LONGEST_NAME = 40
STYLES = {
    "protected": ("fill=black!15", "shaded"),
    "target": ("double", "doubly ringed"),
    "latent": ("dashed", "dashed"),
}

Spot = tuple[float, float]


def picture_lines(graph: Graph, roles: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Yield the picture. TikZ knows nodes by number, so it never reads a user's text as a name."""
    spots, number = _spots(graph), {node: index for index, node in enumerate(graph.nodes, 1)}
    yield r"\begin{tikzpicture}[>=stealth, shorten >=1pt, every node/.style={draw, rounded corners,"
    yield r"    font=\small\itshape, text height=1.6ex, text depth=.3ex}]"
    for node, (x, y) in spots.items():
        style = ", ".join(STYLES[role][0] for role in roles[node])
        options = f"[{style}]" if style else ""
        yield rf"  \node{options} (n{number[node]}) at ({x:.2f}, {y:.2f}) {{{escaped(_label(node))}}};"
    for pairs, arrow, least in ((graph.edges, "->", 0), (graph.confounded, "<->, dashed", 35)):
        for one, other in pairs:
            bend = _bend(one, other, spots) or (least and f"bend right={least}")
            yield rf"  \draw[{arrow}] (n{number[one]}) {f'to[{bend}]' if bend else '--'} (n{number[other]});"
    yield r"\end{tikzpicture}"


def _label(node: str) -> str:
    return shortened(node, _LONGEST_NAME)


def _spots(graph: Graph) -> dict[str, Spot]:
    """Return each node's place, near the height of its parents."""
    depth = layers(graph)
    spots: dict[str, Spot] = {}
    edge = 0.0
    for level in range(max(depth.values()) + 1):
        layer = [node for node in graph.nodes if depth[node] == level]
        layer.sort(key=lambda node: -fmean([spots[parent][1] for parent in graph.parents[node]] or [0]))
        wide = _LETTER * max(width(_label(node)) for node in layer)
        spots |= {
            node: (edge + wide / 2, _ROW * ((len(layer) - 1) / 2 - at)) for at, node in enumerate(layer)
        }
        edge += wide + _BETWEEN
    return spots


def _bend(one: str, other: str, spots: Mapping[str, Spot]) -> str:
    """Return the gentlest curve that misses the other nodes, or else the one that meets the fewest."""
    (x1, y1), (x2, y2) = spots[one], spots[other]

    def met(degrees: int) -> int:
        # TikZ's curve is close to a parabola, whose height is this share of its length.
        bulges = ((at / 20, degrees / 200 * 4 * at / 20 * (1 - at / 20)) for at in range(1, 20))
        points = [(x1 + t * (x2 - x1) - h * (y2 - y1), y1 + t * (y2 - y1) + h * (x2 - x1)) for t, h in bulges]
        return sum(
            any(
                abs(x - px) < _LETTER * width(_label(node)) / 2 + 0.2 and abs(y - py) < 0.38
                for px, py in points
            )
            for node, (x, y) in spots.items()
            if node not in (one, other)
        )

    best = min((0, 15, -15, 25, -25, 35, -35, 50, -50), key=met)
    return f"bend {'left' if best > 0 else 'right'}={abs(best)}" if best else ""
