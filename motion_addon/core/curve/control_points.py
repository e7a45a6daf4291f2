"""A curve's control points, the Bezier spline that they give, and the way back from an edited one.

A spline's *vectors* have the shape (knots, 3, 3): each knot's position, left handle and right
handle. A point that follows an object is NaN, and so is every vector that depends on it.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .. import bezier
from ..geometry.vectors import FLOAT32_EPSILON, Array

KNOT, LEFT, RIGHT = range(3)
_HANDLES = slice(LEFT, None)
# Vectors count as equal within this fraction of the spline's size.
_TOLERANCE = 1e-5
# A direction in which a spline extends less than this fraction of its size counts as flat.
_FLATNESS = 1e-4
_MAX_METRIC_CONDITION = 1e8


@dataclass(frozen=True)
class ControlPoints:
    kind: str
    cyclic: bool
    points: Array
    tangents: Array
    """One for each point of a HERMITE curve. Other kinds ignore them."""
    metric: Array = field(default_factory=lambda: np.eye(3))
    """The matrix G by which a SMOOTH curve measures a step d between points, as sqrt(d G d).

    Its handles depend on those distances. If an uneven scale is applied to the points, G undoes
    that scale, so that the curve keeps its shape.
    """

    @property
    def follows_objects(self) -> bool:
        return bool(np.isnan(self.points).any())

    def vectors(self) -> Array:
        if self.kind == "HERMITE":
            return _vectors(bezier.hermite(self.points, self.tangents, cyclic=self.cyclic))
        if self.kind != "SMOOTH":
            convert = bezier.cubic if self.kind == "CUBIC" else bezier.quadratic
            return _vectors(convert(self.points, cyclic=self.cyclic))
        root = np.linalg.cholesky(self.metric)
        result = _vectors(bezier.smooth(self.points @ root, cyclic=self.cyclic))
        result = result @ np.linalg.inv(root)
        result[:, KNOT] = self.points
        if self.follows_objects:
            # Distances are then measured in the world, so all handles depend on the scene.
            result[:, _HANDLES] = np.nan
        return np.asarray(result)


class Adoption(NamedTuple):
    control_points: ControlPoints
    is_complete: bool
    """False if the kind of curve cannot express some of the edits."""


def adopt(baked: ControlPoints, edited: Array, *, cyclic: bool) -> Adoption:
    """The control points for a spline that was made from `baked`, and has these vectors now."""
    expected = baked.vectors()
    is_same_layout = len(edited) == len(expected) and cyclic == baked.cyclic
    tolerance = _tolerance(expected, edited)
    if is_same_layout:
        edited = np.where(
            np.isfinite(edited) & _differs(edited, expected, tolerance), edited, expected
        )
        if np.array_equal(edited, expected, equal_nan=True):
            return Adoption(baked, True)
    elif baked.follows_objects or len(edited) < 2 or not np.isfinite(edited).all():
        return Adoption(baked, False)

    is_dragged = _dragged_handles(expected, edited, tolerance)
    if not cyclic:
        # The outer handles of an open curve shape nothing.
        is_dragged[0, LEFT] = is_dragged[-1, RIGHT] = False
    result = replace(baked, cyclic=cyclic, points=edited[:, KNOT])
    if baked.kind == "HERMITE":
        known = baked.tangents if is_same_layout else None
        result = replace(result, tangents=_tangents(edited, is_dragged, known))
    elif baked.kind == "CUBIC":
        arriving = np.roll(edited[:, LEFT], -1, axis=0)
        result = replace(result, points=_interleaved(edited, [edited[:, RIGHT], arriving], cyclic))
    elif baked.kind == "QUADRATIC":
        known = baked.points[1::2] if is_same_layout else None
        controls = _quadratic_controls(edited, is_dragged, known, tolerance)
        result = replace(result, points=_interleaved(edited, [controls], cyclic))
    elif is_same_layout and is_dragged.any():
        result = replace(result, metric=_metric(baked.metric, expected, edited, tolerance))
    misses = _differs(result.vectors(), edited, 4 * tolerance)
    return Adoption(result, not np.any(misses & is_dragged))


def _vectors(spline: bezier.Spline) -> Array:
    return np.stack([spline.knots, spline.left, spline.right], axis=1)


def _tolerance(*splines: Array) -> float:
    """It covers the rounding of a transform in float32, which Blender may have applied."""
    tolerance = 0.0
    for vectors in splines:
        rows = vectors[np.isfinite(vectors).all(axis=-1)]
        if len(rows):
            noise = 8 * FLOAT32_EPSILON * np.abs(rows).max()
            tolerance = max(tolerance, _TOLERANCE * np.ptp(rows, axis=0).max() + noise)
    return tolerance


def _differs(a: Array, b: Array, tolerance: float) -> Array:
    """For each vector, with a last axis of length 1. NaN differs from nothing."""
    return np.asarray(np.any(np.abs(a - b) > tolerance, axis=-1, keepdims=True))


def _dragged_handles(expected: Array, edited: Array, tolerance: float) -> Array:
    """Which vectors have moved relative to their knot. Those of a new knot have not."""
    if len(expected) != len(edited):
        by_knot = {row[KNOT].astype(np.float32).tobytes(): row for row in expected}
        expected = np.array(
            [by_knot.get(row[KNOT].astype(np.float32).tobytes(), row) for row in edited]
        )
    return _differs(edited - edited[:, :1], expected - expected[:, :1], 2 * tolerance)


def _combined(first: Array, second: Array, first_dragged: Array, second_dragged: Array) -> Array:
    """Of two handles' estimates of one value, the dragged handle's, or else their mean."""
    chosen = np.where(first_dragged, first, second)
    return np.where(first_dragged == second_dragged, (first + second) / 2, chosen)


def _tangents(edited: Array, is_dragged: Array, known: Array | None) -> Array:
    arriving = 3 * (edited[:, KNOT] - edited[:, LEFT])
    leaving = 3 * (edited[:, RIGHT] - edited[:, KNOT])
    tangents = _combined(arriving, leaving, is_dragged[:, LEFT], is_dragged[:, RIGHT])
    return tangents if known is None else np.where(is_dragged.any(axis=1), tangents, known)


def _quadratic_controls(
    edited: Array, is_dragged: Array, known: Array | None, tolerance: float
) -> Array:
    """The control after each knot. A handle lies two thirds of the way from its knot to it."""
    from_start = (3 * edited[:, RIGHT] - edited[:, KNOT]) / 2
    from_end = np.roll(3 * edited[:, LEFT] - edited[:, KNOT], -1, axis=0) / 2
    from_start = np.where(np.isnan(from_start), from_end, from_start)
    from_end = np.where(np.isnan(from_end), from_start, from_end)
    start_dragged = is_dragged[:, RIGHT]
    end_dragged = np.roll(is_dragged[:, LEFT], -1, axis=0)
    controls = _combined(from_start, from_end, start_dragged, end_dragged)
    if known is None:
        return controls
    # A knot that is moved alone takes its handles along, which says nothing about the control.
    is_told = start_dragged | end_dragged | ~_differs(from_start, from_end, 4 * tolerance)
    known = np.resize(known, controls.shape)
    return np.where(is_told & _differs(controls, known, tolerance), controls, known)


def _interleaved(edited: Array, controls: list[Array], cyclic: bool) -> Array:
    """Each knot, followed by its controls. An open curve ends on a knot."""
    points = np.stack([edited[:, KNOT], *controls], axis=1).reshape(-1, 3)
    return points if cyclic else points[: -len(controls)]


def _metric(old: Array, expected: Array, edited: Array, tolerance: float) -> Array:
    """The metric that undoes an affine map from `expected` to `edited`, if there is such a map."""
    before, after = (
        rows - rows.mean(axis=0) for rows in (expected.reshape(-1, 3), edited.reshape(-1, 3))
    )
    if np.isnan(before).any():
        return old
    inverse = np.linalg.pinv(after, _FLATNESS)
    back = inverse @ before
    if np.abs(after @ back - before).max() > 4 * tolerance:
        return old
    metric = back @ old @ back.T
    # A flat curve says nothing about the direction across it, which gets the mean of the others.
    within = inverse @ after
    metric += (np.eye(3) - within) * np.trace(metric) / max(np.trace(within), 1.0)
    smallest, _, largest = np.linalg.eigvalsh(metric)
    if not largest < smallest * _MAX_METRIC_CONDITION:
        return old
    return np.eye(3) if largest < smallest * (1 + 4 * _TOLERANCE) else metric / largest
