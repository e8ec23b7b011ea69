"""Fine bins for a continuous control, so that the adjusted test fits thousands of profiles, not millions.

No rule uses them. They serve where the test only asks whether far coarser bins made a gap.
"""

import numpy as np

from tndpq.kernel.adjustment import Control, Sample

BINS = 4096
"""A cutoff inside one bin can shift the result of so small a share of the rows that no test would see it."""
MANY, DISTINCT = 2**17, 0.8
"""A control is binned if it has so many values, and so many for each row that they can be no codes."""


def finely_binned(sample: Sample, name: str) -> Sample:
    """Return the same rows, with this control rounded down to its quantiles if it is continuous."""
    numbers, labels = sample.controls[name]
    if labels is not None or len(numbers) <= MANY:
        return sample
    values = np.unique(numbers[~np.isnan(numbers)])
    if len(values) <= max(MANY, DISTINCT * sample.weights.sum()):
        return sample
    edges = values[:: len(values) // BINS]
    rounded = np.where(np.isnan(numbers), np.nan, edges[np.searchsorted(edges, numbers, "right") - 1])
    controls = {**sample.controls, name: Control(rounded)}
    merged = np.zeros(len(numbers), np.intp)
    for control in controls.values():
        levels, codes = np.unique(control.numbers, return_inverse=True)
        _, first, merged = np.unique(merged * len(levels) + codes, return_index=True, return_inverse=True)
    rows, row = np.unique(merged[sample.profile] * len(sample.cells) + sample.cell, return_inverse=True)
    profile, cell = np.divmod(rows, len(sample.cells))
    kept = {name: Control(control.numbers[first], control.labels) for name, control in controls.items()}
    return Sample(sample.cells, cell, profile, np.bincount(row, sample.weights), kept)
