"""Rows to ask a classifier about when there is no table, and its scores are not its answers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import pandas

from tndpq.auditing.request import Request
from tndpq.kernel.model.plain import NumberTerm, Point
from tndpq.kernel.model.space import pieces_in
from tndpq.models.comparisons import QueriedModel, query_twins
from tndpq.models.everywhere import without_table
from tndpq.models.everywhere.global_verification import GlobalVerification, search_translation
from tndpq.models.loading.model import Model
from tndpq.models.translations import Translation
from tndpq.models.translations.coding import encoded_rows, headings
from tndpq.models.translations.scoring import Scorer
from tndpq.prover.everywhere.entries import entry_in
from tndpq.table_spec import TableSpec

_CENTRED = 300


def query_boundaries(
    model: Model, boundaries: Iterable[Translation], spec: TableSpec, request: Request
) -> QueriedModel | None:
    """Return the answers around the twins that differ most in each boundary, if any differ."""
    lines, exact = without_table.named_lines(model, spec, request), replace(request, tolerance=Fraction(0))
    proofs = [search_translation(boundary, lines, None, spec, exact) for boundary in boundaries]
    if not (frames := [frame for frame in map(_widest_twins, proofs) if len(frame)]):
        return None
    # In these rows any input may happen to follow a protected variable, so only its name can say that.
    held = [own.variable for own in lines if own.kind == "given" and own.variable not in request.protected]
    request = replace(request, given=tuple(dict.fromkeys([*request.given, *held])))
    rows, free = pandas.concat(frames, ignore_index=True), set(held).difference(without_table.narrowed(spec))
    if linear := [proof.translation for proof in proofs if proof.plain.terms and not proof.plain.network]:
        rows = pandas.concat([rows, _centred(rows, linear, free)], ignore_index=True)
    rows = _answered(rows, proofs[0].translation, held)
    return query_twins(rows, model, spec, request) if len(rows) else None


def _answered(rows: Any, translation: Translation, held: Sequence[str]) -> Any:
    """Return the rows without those for which, or for whose twins, the library's softmax overflows."""
    model, names = translation.model, translation.names

    def finite(frame: Any) -> Any:
        with np.errstate(all="ignore"):
            output = model.ask(frame[names].set_axis(headings(model, translation.codings), axis=1)).output
        return pandas.DataFrame(output).notna().all(axis=1).to_numpy()

    if (kept := finite(rows)).all():
        return rows
    for group in rows[kept].drop(columns=held).drop_duplicates().to_dict("records"):
        kept = kept & finite(rows.assign(**group))
    return rows[kept]


def _centred(rows: Any, linear: Sequence[Translation], free: set[str]) -> Any:
    """Return rows with their `free` numbers moved to where all the scores are near 0.

    On one boundary alone, a third class may take all the probability.
    """
    random, codings, plains = np.random.default_rng(0), linear[0].codings, [own.plain for own in linear]
    rows = rows.iloc[random.integers(len(rows), size=_CENTRED)].copy()
    slopes = pandas.DataFrame(
        {term.input: float(term.coefficient) for term in plain.terms if isinstance(term, NumberTerm)}
        for plain in plains
    ).fillna(0.0)
    slopes = slopes[[name for name in slopes if name in free and slopes[name].any()]]
    scores = Scorer(plains, codings).scores(encoded_rows(codings, rows[linear[0].names]))[0]
    sizes, wanted = slopes.abs().max().to_numpy(float), random.normal(0, 3, scores.shape)
    moves = np.linalg.lstsq(slopes.to_numpy(float) / sizes, (wanted - scores).T, rcond=1e-3)[0].T / sizes
    for name, move, size in zip(slopes, moves.T, sizes, strict=True):
        whole = codings[linear[0].names.index(name)].whole
        rows[name] = (rows[name] + move).round(0 if whole else 2 + int(np.log10(size)))
    return rows


def _widest_twins(proof: GlobalVerification) -> Any:
    """Return a frame of the twins that the search found."""
    pairs = (pair for search in proof.searches.values() if search.bounds for pair in search.bounds.pairs)
    points, translation = [point for pair in pairs for point in pair.points], proof.translation
    if not points:
        return ()
    points += list(_other_groups(proof, points))
    frame = translation.frame([*map(proof.recoding.original, points)]).set_axis(translation.names, axis=1)
    # A protected variable may be no input, but only coded by some.
    for name in set(proof.auditor.protected).difference(translation.names):
        other = next(iter(proof.twin_values.get(name, ())), None)
        entries = (point.get(name, other) for point in points)
        frame[name] = [float(entry) if isinstance(entry, Fraction) else entry for entry in entries]
    return frame


def _other_groups(proof: GlobalVerification, points: Sequence[Point]) -> Iterator[Point]:
    """Yield the first point in a second group of each protected input that the search did not vary."""
    for axis in (axis for axis in proof.source.space.axes if axis.name in proof.auditor.protected):
        if len({point[axis.name] for point in points}) < 2:
            own = points[0][axis.name]
            near = [own + 1, own - 1] if isinstance(own, Fraction) else [Fraction(0)]
            entries = (entry_in(axis, piece, number) for piece in pieces_in(axis.domain) for number in near)
            others = [
                entry
                for entry in entries
                if entry not in (own, "", None) and axis.holding([entry]) & axis.domain
            ]
            yield from ({**points[0], axis.name: entry} for entry in others[:1])
