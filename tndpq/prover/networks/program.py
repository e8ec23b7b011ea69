"""The linear program in which each unit's twins lie in the convex hull of its hexagon's corners."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tndpq.errors import missing_extra
from tndpq.prover.networks.arrays import Floats
from tndpq.prover.networks.hexagons import Corners, Hexagons

_ALIKE = 1e-10
"""Corners are one column if they are nearer than this share of their unit's extent."""
_DUAL, _PRIMAL, _DEVEX = 1, 4, 1
_MOST_PIVOTS = 20_000
_SOLVED = ("kOptimal", "kObjectiveBound")


class _Columns(NamedTuple):
    """A layer's columns, each with its unit and corner, and the units and rows that define z and z' - z."""

    places: Any
    units: Any
    corners: Any
    sums: tuple[Any, Any]
    gaps: tuple[Any, Any]


class Program:
    """Built over the layers that have hexagons, in terms of z and z' - z: only the former reads every input.

    A slot has a column for each run that holds no number, and one for how far its number is along its range.
    """

    def __init__(self, hexagons: Hexagons, cuts: int = 0) -> None:
        """With `cuts`, it has columns for the two scores and a slack, and so many rows to bound those."""
        self.hexagons, self.arrays = hexagons, hexagons.arrays
        self._entries: list[tuple[Any, Any, Floats]] = []
        self._row_ends: list[Floats] = []
        self._column_ends: list[Floats] = []
        self._height = self._width = 0
        self.layers: list[_Columns] = []
        self._add_layers()
        if cuts:
            self._add_scores(cuts)
        self.solver = self._solver()
        self.work = 0.0
        """About how many nanoseconds it has taken, counted so that each run gives the same."""

    def _rows(self, low: Floats, high: Floats) -> Any:
        self._row_ends.append(np.array([low, high], float))
        self._height += len(low)
        return np.arange(self._height - len(low), self._height)

    def _columns(self, count: int, low: float, high: float) -> Any:
        self._column_ends.append(np.repeat([[low], [high]], count, axis=1))
        self._width += count
        return np.arange(self._width - count, self._width)

    def _put(self, rows: Any, columns: Any, values: Any) -> None:
        rows, columns, values = map(np.ravel, np.broadcast_arrays(rows, columns, values))
        self._entries.append((rows[values != 0], columns[values != 0], values[values != 0]))

    def _add_inputs(self) -> tuple[Any, Floats, Floats]:
        """Return the inputs' columns, what each adds to the first layer, and what each slot adds besides."""
        arrays, numbers = self.arrays, self.hexagons.runs & self.arrays.is_number
        self.low = np.minimum.reduceat(np.where(numbers, arrays.low, np.inf), arrays.starts)
        high = np.maximum.reduceat(np.where(numbers, arrays.high, -np.inf), arrays.starts)
        has_number = np.isfinite(self.low)
        self.low, self.span = np.where(has_number, self.low, 0), np.where(has_number, high - self.low, 0)
        self.constant_runs = np.flatnonzero(self.hexagons.runs & ~arrays.is_number)
        slots, least = arrays.slot_of[self.constant_runs], self.low[:, None] * arrays.slopes
        self.along, self.chosen = self._columns(len(self.low), 0, 1), self._columns(len(slots), 0, 1)
        choosing, row_of = np.unique(slots, return_inverse=True)
        rows = self._rows(~has_number[choosing], np.ones(len(choosing)))
        self._put(rows[row_of], self.chosen, 1.0)
        self._put(rows, self.along[choosing], has_number[choosing].astype(float))
        constants = arrays.constants[arrays.constant_of[self.constant_runs]] - least[slots]
        added = np.vstack([self.span[:, None] * arrays.slopes, constants])
        return np.concatenate([np.arange(len(self.low)), slots]), added, least

    def _add_layers(self) -> None:
        slots, added, least = self._add_inputs()
        first, second = self.arrays.in_twin
        columns = np.concatenate([self.along, self.chosen])
        # What the next layer's z and z' - z are: each as columns, weights by unit and column, and a constant.
        self._next = [
            (columns, added.T * reads[slots], reads @ least + bias)
            for reads, bias in ((first, self.arrays.layers[0][1]), (second - first, 0))
        ]
        for depth, layer in enumerate(self.hexagons.layers):
            live, extents = np.flatnonzero(~layer.dead), self.hexagons.extents[depth]
            units, corners = np.nonzero(_distinct(layer, extents)[live])
            places, at = self._columns(len(units), 0, 1), (slice(None), live[units], corners)
            self._put(self._rows(*np.ones((2, len(live))))[units], places, 1.0)
            defined = []
            for direction, values in zip((0, 4), _with_gap(layer.sums[at]), strict=True):
                # A row for what cannot vary would all but repeat the one above, and upset the solver.
                columns, weights, constant = self._next[direction > 0]
                varies = layer.limits[:, direction : direction + 2].sum(axis=1) > _ALIKE * (1 + extents)
                own = np.flatnonzero(varies & ~layer.dead)
                rows = self._rows(constant[own], constant[own])
                kept = varies[live[units]]
                self._put(rows[np.searchsorted(own, live[units][kept])], places[kept], values[kept])
                self._put(rows[:, None], columns, -weights[own])
                defined.append((own, rows))
            self.layers.append(_Columns(places, live[units], corners, *defined))
            (weights, biases), self._next = self.arrays.layers[depth + 1], []
            for values, constant in zip(_with_gap(layer.outputs[at]), (biases, 0 * biases), strict=True):
                if depth + 1 == len(self.hexagons.layers):
                    self._next.append((places, weights[:, live[units]] * values, constant))
                    continue
                # A column for each output keeps the next layer's rows short.
                outputs, own = (
                    self._columns(len(live), -np.inf, np.inf),
                    self._rows(*np.zeros((2, len(live)))),
                )
                self._put(own[units], places, values)
                self._put(own, outputs, -1.0)
                self._next.append((outputs, weights[:, live], constant))

    def _add_scores(self, cuts: int) -> None:
        self.scores = self._columns(3, -np.inf, np.inf)
        """The first score, the second, and the least slack of the cuts."""
        rows = []
        for columns, weights, constant in self._next:
            rows.append(self._rows(constant, constant))
            self._put(rows[-1], columns, -weights[0])
        self._put(rows[0], self.scores[0], 1.0)
        self._put(rows[1], self.scores[:2], np.array([-1.0, 1.0]))
        self.cuts = self._rows(np.zeros(cuts), np.full(cuts, np.inf))
        self._put(self.cuts[:, None], self.scores, np.array([1.0, -1.0, -1.0]))

    def _solver(self) -> Any:
        try:
            import highspy
        except ImportError:
            raise missing_extra("models", "searching a network") from None
        rows, columns, values = map(np.concatenate, zip(*self._entries, strict=True))
        matrix = sparse.csc_array((values, (rows, columns)), (self._height, self._width))
        problem, solver = highspy.HighsLp(), highspy.Highs()
        problem.num_row_, problem.num_col_ = matrix.shape
        problem.col_cost_ = np.zeros(self._width)
        problem.col_lower_, problem.col_upper_ = np.hstack(self._column_ends)
        problem.row_lower_, problem.row_upper_ = np.hstack(self._row_ends)
        own = problem.a_matrix_
        own.start_, own.index_, own.value_ = matrix.indptr, matrix.indices, matrix.data
        options = {
            "output_flag": False,
            "presolve": "off",
            "solver": "simplex",
            "simplex_dual_edge_weight_strategy": _DEVEX,
            "simplex_iteration_limit": _MOST_PIVOTS,
        }
        for name, value in options.items():
            solver.setOptionValue(name, value)
        solver.passModel(problem)
        self._size, self._entries = matrix.nnz + 10 * sum(matrix.shape), []
        return solver

    def _run(self, strategy: int) -> str:
        self.solver.setOptionValue("simplex_strategy", strategy)
        self.solver.run()
        pivots = self.solver.getInfoValue("simplex_iteration_count")[1]
        self.work += 500_000 + self._size * (40 + 2 * max(pivots, 0))
        return str(self.solver.getModelStatus().name)

    def multipliers(self, duals: Floats) -> Floats:
        """Return the kernel's multipliers, by twin and unit, from the solver's, which minimises."""
        by_layer = [np.zeros((2, 0))]
        for layer, columns in zip(self.hexagons.layers, self.layers, strict=False):
            sums, gaps = np.zeros((2, len(layer.limits)))
            sums[columns.sums[0]], gaps[columns.gaps[0]] = duals[columns.sums[1]], duals[columns.gaps[1]]
            by_layer.append(np.array([gaps - sums, -gaps]))
        return np.hstack(by_layer)

    def maximise(self, unit: int, form: tuple[int, int]) -> Floats | None:
        """Return the best multipliers for a form of a unit in the next layer, unless the solver fails."""
        (columns, sums, _), (_, gaps, _) = self._next
        self.solver.changeColsCost(len(columns), columns, -sum(form) * sums[unit] - form[1] * gaps[unit])
        if self._run(_PRIMAL) != "kOptimal":
            return None
        return self.multipliers(np.array(self.solver.getSolution().row_dual))

    def set_cuts(self, rows: Any, alpha: Floats, beta: Floats, offsets: Floats) -> None:
        """Make these of the cuts say that the slack is at most `alpha s - beta s' - offset`."""
        first, second = self.scores[:2].tolist()
        for row, a, b, offset in zip(self.cuts[rows].tolist(), alpha, beta, offsets, strict=True):
            self.solver.changeCoeff(row, first, a)
            self.solver.changeCoeff(row, second, -b)
            self.solver.changeRowBounds(row, offset, np.inf)

    def narrow(self, runs: Any, corners: list[Any]) -> None:
        """Allow only these runs, and these corners of each layer."""
        arrays, numbers = self.arrays, runs & self.arrays.is_number
        low = np.minimum.reduceat(np.where(numbers, arrays.low, np.inf), arrays.starts)
        high = np.maximum.reduceat(np.where(numbers, arrays.high, -np.inf), arrays.starts)
        movable = np.isfinite(low) & (self.span > 0)
        low, high = (
            np.where(movable, end - self.low, 0) / np.where(movable, self.span, 1) for end in (low, high)
        )
        on = runs[self.constant_runs]
        alone = (
            on & (np.add.reduceat(runs.astype(int), arrays.starts) == 1)[arrays.slot_of[self.constant_runs]]
        )
        kept = [allowed[own.units, own.corners] for allowed, own in zip(corners, self.layers, strict=True)]
        columns = np.concatenate([self.along, self.chosen, *(own.places for own in self.layers)])
        lower = np.concatenate([low, alone, np.zeros(sum(map(len, kept)))])
        self.solver.changeColsBounds(len(columns), columns, lower, np.concatenate([high, on, *kept]))

    def most_slack(self, enough: float) -> tuple[Floats | None, Floats | None]:
        """Return the columns' values and the rows' duals. With no solution, there may be a dual ray.

        It stops once the duals show a slack below `enough`, and the values are then only near a solution.
        """
        self.solver.setOptionValue("objective_bound", -enough)
        self.solver.changeColCost(int(self.scores[2]), -1.0)
        if (status := self._run(_DUAL)) not in (*_SOLVED, "kInfeasible"):
            self.solver.clearSolver()  # The basis was nearly singular.
            status = self._run(_DUAL)
        if status in _SOLVED:
            solution = self.solver.getSolution()
            return np.array(solution.col_value), np.array(solution.row_dual)
        _, has_ray, ray = self.solver.getDualRay() if status == "kInfeasible" else (None, False, None)
        return None, ray if has_ray else None


def _with_gap(twins: Floats) -> tuple[Floats, Floats]:
    return twins[0], twins[1] - twins[0]


def _distinct(layer: Corners, extents: Floats) -> Any:
    """Return the corners, less those that all but repeat an earlier one with the same signs."""
    apart = abs(layer.sums[..., None] - layer.sums[:, :, None]).max(axis=0)
    signs = 3 * np.sign(layer.sums[0]) + np.sign(layer.sums[1])
    alike = (apart <= _ALIKE * (1 + extents[:, None, None])) & (signs[..., None] == signs[:, None])
    return layer.real & ~(np.tril(alike, -1) & layer.real[:, None]).any(axis=2)
