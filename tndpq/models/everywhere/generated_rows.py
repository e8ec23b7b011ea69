"""Rows to ask a model of several classes about, when there is no table: its scores are not its answers."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import pandas

from tndpq.auditing.request import Request
from tndpq.models.everywhere import without_table
from tndpq.models.everywhere.global_verification import GlobalVerification, search_translation
from tndpq.models.everywhere.recoding import input_names
from tndpq.models.loading.model import Model
from tndpq.models.translations.translation import class_boundaries
from tndpq.table_spec import TableSpec


def widest_twins(proofs: Iterable[GlobalVerification]) -> Any:
    """Return a frame of the twins that these searches found, or None if they found none."""
    frames = []
    for proof in proofs:
        pairs = (pair for search in proof.searches.values() if search.bounds for pair in search.bounds.pairs)
        if points := [point for pair in pairs for point in pair.points]:
            translation = proof.translation
            frame = translation.frame([*map(proof.recoding.original, points)]).set_axis(
                translation.names, axis=1
            )
            # A protected variable may be no input, but only coded by some.
            for name in set(proof.auditor.protected).difference(translation.names):
                other = next(iter(proof.twin_values.get(name, ())), None)
                frame[name] = [_cell(point.get(name, other)) for point in points]
            frames.append(frame)
    return pandas.concat(frames, ignore_index=True) if frames else None


def _cell(entry: object) -> object:
    return float(entry) if isinstance(entry, Fraction) else entry


def at_class_boundaries(model: Model, spec: TableSpec, request: Request) -> Any:
    """Return a frame of twins on either side of where a linear model passes from one class to another."""
    lines, request = without_table.named_lines(model, spec, request), replace(request, tolerance=Fraction(0))
    boundaries = class_boundaries(model, input_names(lines))
    return widest_twins(search_translation(pair, lines, None, spec, request) for pair in boundaries)
