"""The widest gap in the score from one group to another, by other programs: what they found, and their bound.

Each is spared the trees that never read the protected input, and HiGHS the branches too.

HiGHS solves one MILP for each direction: a binary for each threshold and category, and a flow down each
tree. Veritas makes its default search for the greatest output of one twin's trees minus the other's,
without missing values, and is stopped after 8 s in each direction.
"""

import math
import time
from collections import defaultdict
from itertools import pairwise

from tndpq.kernel.model.plain import Leaf, PlainModel, PlainTree
from tndpq.kernel.model.space import Space, pieces_in


def _reads(tree: PlainTree, at: int, name: str) -> bool:
    node = tree[at]
    return not isinstance(node, Leaf) and (
        node.input == name or _reads(tree, node.left, name) or _reads(tree, node.right, name)
    )


def highs(model: PlainModel, name: str, pair: tuple[str, str], seconds: float) -> tuple[float, float]:
    """The usual MILP: a binary for each threshold and category, and a flow down each tree."""
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import coo_array

    space, gains, rows = Space(model), defaultdict[int, float](float), []
    columns: dict[object, int] = defaultdict(lambda: len(columns))

    def going_left(node) -> dict[int, float]:
        place, left = space.test(node)
        axis = space.axes[place]
        if not axis.numeric:
            return {columns["is", place, piece]: 1 for piece in pieces_in(left & axis.domain)}
        missing = {columns["is", place, axis.size - 1]: 1} if left & axis.domain & axis.missing else {}
        return {columns["below", place, (left & ~axis.missing).bit_length()]: 1, **missing}

    def flow(tree: PlainTree, at: int, column: int, sign: int) -> None:
        """`sign` is 0 while the twins go together."""
        node = tree[at]
        if not sign and not _reads(tree, at, name):
            return
        if isinstance(node, Leaf):
            gains[column] += sign * float(node.value) / model.divisor
        elif node.input == name:
            for twin in (sign,) if sign else (1, -1):
                flow(tree, node.left if model.goes_left(node, pair[twin < 0]) else node.right, column, twin)
        else:
            left, right, test = columns["flow", len(columns)], columns["flow", len(columns)], going_left(node)
            rows.append(({left: 1, right: 1, column: -1}, 0, 0))
            rows.append(({left: 1} | dict.fromkeys(test, -1), -math.inf, 0))
            rows.append(({right: 1} | test, -math.inf, 1))
            flow(tree, node.left, left, sign)
            flow(tree, node.right, right, sign)

    rows.append(({columns["flow", 0]: 1}, 1, 1))
    for tree in model.trees:
        flow(tree, 0, 0, 0)
    for place, axis in enumerate(space.axes):
        if not axis.numeric:
            rows.append(({columns["is", place, piece]: 1 for piece in pieces_in(axis.domain)}, 1, 1))
        elif below := [columns[key] for key in sorted(k for k in columns if k[:2] == ("below", place))]:
            rows += [({low: 1, high: -1}, -math.inf, 0) for low, high in pairwise(below)]
            rows.append(({below[-1]: 1, columns["is", place, axis.size - 1]: 1}, -math.inf, 1))
    entries = [
        (value, row, column) for row, (sums, _, _) in enumerate(rows) for column, value in sums.items()
    ]
    values, *places = zip(*entries, strict=True)
    matrix = coo_array((values, tuple(places)), shape=(len(rows), len(columns)))
    found = milp(
        [-gains[column] for column in range(len(columns))],
        constraints=LinearConstraint(matrix, [row[1] for row in rows], [row[2] for row in rows]),
        integrality=[key[0] != "flow" for key in columns],
        bounds=Bounds(0, 1),
        options={"time_limit": seconds},
    )
    return -math.inf if found.fun is None else -found.fun, -(found.mip_dual_bound or -math.inf)


def veritas(model: PlainModel, name: str, pair: tuple[str, str], seconds: float) -> tuple[float, float]:
    """Veritas maximises one twin's trees minus the other's.

    It knows only `x < t`. Ordinal codes are such numbers, but missing values are left out of its problem.
    """
    import veritas as library

    space, ensemble = Space(model), library.AddTree(1, library.AddTreeType.REGR)

    def copy(tree: PlainTree, at: int, made, into: int, sign: int) -> None:
        node = tree[at]
        if isinstance(node, Leaf):
            made.set_leaf_value(into, 0, sign * float(node.value) / model.divisor)
        elif node.input == name:
            copy(tree, node.left if model.goes_left(node, pair[sign < 0]) else node.right, made, into, sign)
        else:
            place, left = space.test(node)
            axis = space.axes[place]
            present = axis.missing - 1 if axis.numeric else axis.listed
            left, low, high = (
                (left & present, node.left, node.right)
                if left & 1
                else (present & ~left, node.right, node.left)
            )
            if left & left + 1:
                raise ValueError("this split is no threshold")
            made.split(into, place, left.bit_length() - 0.5)
            copy(tree, low, made, made.left(into), sign)
            copy(tree, high, made, made.right(into), sign)

    for tree in model.trees:
        for sign in (1, -1) if _reads(tree, 0, name) else ():
            made = ensemble.add_tree()
            copy(tree, 0, made, made.root(), sign)
    config = library.Config(library.HeuristicType.MAX_OUTPUT)
    config.stop_when_optimal, config.max_memory = True, 2**31
    search, start = config.get_search(ensemble), time.process_time()
    going = (library.StopReason.NONE, library.StopReason.OUT_OF_TIME)
    while search.step_for(0.1, 100) in going and time.process_time() - start < seconds:
        pass
    bounds = search.current_bounds()
    best = search.get_solution(0).output if search.num_solutions() else -math.inf
    return best, best if search.is_optimal() else max(best, bounds.top_of_open)
