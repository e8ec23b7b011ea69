"""Whether a network's twins stay within a gap, by other programs.

Each is given the search's own bounds on every unit, and its tangents, free of charge.

HiGHS solves the usual big-M program through SciPy. Marabou's inputs need not be whole.
"""

import importlib
import math
import multiprocessing
import resource
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from tndpq.kernel.model.network.bounds import TwinNetwork
from tndpq.kernel.model.source import ModelSource
from tndpq.prover.networks.arrays import TwinArrays
from tndpq.prover.networks.relaxation import Relaxation
from tndpq.prover.networks.tangents import SPREAD, tangents


@dataclass
class Query:
    """Twins beyond the gap. The first columns are the `whole` inputs, and each row is at least its offset."""

    ends: list[tuple[float, float]]
    whole: int
    equations: list[tuple[dict[int, float], float]] = field(default_factory=list)
    rows: list[tuple[dict[int, float], float]] = field(default_factory=list)
    protected: list[int] = field(default_factory=list)
    relus: list[tuple[int, int]] = field(default_factory=list)

    def column(self, low: float, high: float) -> int:
        self.ends.append((float(low), float(high)))
        return len(self.ends) - 1


def query(network: dict, source: ModelSource, gap: float, first: int) -> Query:
    """Return the question for a first twin with this protected value, and a second with the other."""
    arrays = TwinArrays(TwinNetwork(source.twins((network["protected"],)), source.plain.network))
    runs = np.ones(len(arrays.runs), bool)
    for slot in (slot for slot in arrays.slots if not all(slot.twins)):
        runs[slot.runs[(1 - first) if slot.twins[0] else first]] = False
    hexagons = Relaxation(arrays, runs, math.inf).hexagons
    limits = [*(layer.limits for layer in hexagons.layers), hexagons.unhinted(len(hexagons.layers))]
    inputs, scores = network["inputs"], []
    asked = Query([(own["low"], own["high"]) for own in inputs], len(inputs))
    for twin, value in enumerate((first, 1 - first)):
        asked.protected.append(protected := asked.column(value, value))
        before = [protected if own["name"] == network["protected"] else at for at, own in enumerate(inputs)]
        for layer, own in zip(network["layers"], limits, strict=True):
            sums = [asked.column(-low, high) for high, low in own[:, 2 * twin : 2 * twin + 2]]
            for column, weights, bias in zip(sums, layer["weights"], layer["bias"], strict=True):
                asked.equations.append(({**dict(zip(before, weights, strict=True)), column: -1.0}, -bias))
            if layer is not network["layers"][-1]:
                before = [asked.column(0, max(asked.ends[column][1], 0)) for column in sums]
                asked.relus += zip(sums, before, strict=True)
        scores += sums
    for alpha, beta, offset in zip(*tangents(gap, SPREAD), strict=True):
        asked.rows.append(({scores[0]: alpha, scores[1]: -beta}, offset))
    return asked


def highs(asked: Query) -> bool:
    """Return whether the usual MILP, with a binary for each unit that can be on or off, has no solution."""
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import coo_array

    rows = [(row, end, end) for row, end in asked.equations] + [(*own, math.inf) for own in asked.rows]
    whole = list(range(asked.whole))
    for before, after in asked.relus:
        low, high = asked.ends[before]
        if low >= 0:
            rows.append(({after: 1, before: -1}, 0, 0))
        elif high > 0:
            whole.append(on := asked.column(0, 1))
            rows.append(({after: 1, before: -1}, 0, math.inf))
            rows.append(({after: 1, before: -1, on: -low}, -math.inf, -low))
            rows.append(({after: 1, on: -high}, -math.inf, 0))
    entries = [(value, at, column) for at, (row, *_) in enumerate(rows) for column, value in row.items()]
    (values, *places), count = zip(*entries, strict=True), len(asked.ends)
    matrix = coo_array((values, tuple(places)), (len(rows), count))
    within = LinearConstraint(matrix, [row[1] for row in rows], [row[2] for row in rows])
    bounds, integers = Bounds(*np.transpose(asked.ends)), np.isin(range(count), whole)
    return milp(np.zeros(count), constraints=within, bounds=bounds, integrality=integers).status == 2


def marabou(asked: Query) -> bool:
    """Return whether Marabou finds no solution. Its inputs need not be whole."""
    from maraboupy import MarabouCore as core

    problem, options = core.InputQuery(), core.Options()
    problem.setNumberOfVariables(len(asked.ends))
    for column, (low, high) in enumerate(asked.ends):
        problem.setLowerBound(column, low)
        problem.setUpperBound(column, high)
        if column < asked.whole or column in asked.protected:
            problem.markInputVariable(column, problem.getNumInputVariables())
    for kind, rows in ((core.Equation.EQ, asked.equations), (core.Equation.GE, asked.rows)):
        for row, end in rows:
            equation = core.Equation(kind)
            for column, value in row.items():
                equation.addAddend(value, column)
            equation.setScalar(end)
            problem.addEquation(equation)
    for before, after in asked.relus:
        core.addReluConstraint(problem, before, after)
    options._verbosity = 0
    return core.solve(problem, options, "")[0] == "unsat"


def _timed(peer: Callable[[Query], bool], queries: list[Query], patience: float, taken) -> None:
    importlib.import_module("scipy.optimize" if peer is highs else "maraboupy.MarabouCore")
    start = time.process_time()
    resource.setrlimit(resource.RLIMIT_CPU, (limit := math.ceil(start + patience), limit))
    proved = all(map(peer, queries))
    taken.value = time.process_time() - start if proved else math.nan


def seconds(peer: Callable[[Query], bool], network: dict, source: ModelSource, gap: float, patience: float):
    """Return the time to prove both orders: infinity past the `patience`, and NaN if the peer disagrees."""
    queries, spawning = (
        [query(network, source, gap, first) for first in (0, 1)],
        multiprocessing.get_context("spawn"),
    )
    taken = spawning.Value("d", math.inf)
    process = spawning.Process(target=_timed, args=(peer, queries, patience, taken))
    process.start()
    process.join()
    if process.exitcode not in (0, -9):
        raise RuntimeError(f"{peer.__name__} failed with {process.exitcode}")
    return taken.value
