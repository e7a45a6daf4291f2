"""Cubic Bezier splines, and exact conversions into them.

A segment is the sum of B_i(u) P_i over its four control points, where B_i are the cubic Bernstein
polynomials. Arc lengths come from composite Gauss-Legendre quadrature of the speed. Points and
handles are arrays of shape (knots, dimensions).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .errors import MotionError
from .geometry.vectors import Array, norm

SHORTEST_SPAN = 1e-4
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_PANELS_PER_SEGMENT = 64


def bernstein(u: Array) -> Array:
    v = 1.0 - u
    return np.stack([v**3, 3 * v * v * u, 3 * v * u * u, u**3], axis=-1)


@dataclass(frozen=True)
class Spline:
    """Knots with their handles. The parameter runs from 0 to 1, an equal part per segment."""

    knots: Array
    left: Array
    right: Array
    cyclic: bool

    @property
    def segments(self) -> Array:
        """The four control points of each segment."""
        following = np.roll(np.arange(len(self.knots)), -1)
        controls = np.stack(
            [self.knots, self.right, self.left[following], self.knots[following]], axis=1
        )
        return controls if self.cyclic else controls[:-1]

    def position(self, t: ArrayLike) -> Array:
        controls, u = self._locate(t)
        return np.asarray(np.einsum("...i,...ij->...j", bernstein(u), controls))

    def tangent(self, t: ArrayLike) -> Array:
        """The derivative by the segment's own parameter, which is what Hermite tangents are."""
        controls, u = self._locate(t)
        weights = 3 * np.stack([(1 - u) ** 2, 2 * u * (1 - u), u**2], axis=-1)
        return np.asarray(np.einsum("...i,...ij->...j", weights, np.diff(controls, axis=-2)))

    def arc_length(self, t: ArrayLike = 1.0) -> Array:
        """The distance along the spline from its start."""
        end = np.clip(np.asarray(t, dtype=float), 0.0, 1.0)
        edges = np.linspace(0.0, 1.0, len(self.segments) * _PANELS_PER_SEGMENT + 1)
        totals = np.concatenate([[0.0], np.cumsum(self._length_between(edges[:-1], edges[1:]))])
        panel = np.searchsorted(edges, end, side="right") - 1
        return np.asarray(totals[panel] + self._length_between(edges[panel], end))

    def _length_between(self, start: Array, end: Array) -> Array:
        half = np.asarray((end - start) / 2)
        speeds = norm(self.tangent((start + half)[..., None] + half[..., None] * _NODES))[..., 0]
        return np.asarray(speeds @ _WEIGHTS * half * len(self.segments))

    def _locate(self, t: ArrayLike) -> tuple[Array, Array]:
        """The control points of the segment at each `t`, and the parameter within it."""
        segments = self.segments
        scaled = np.clip(np.asarray(t, dtype=float), 0.0, 1.0) * len(segments)
        index = np.minimum(scaled.astype(int), len(segments) - 1)
        return segments[index], scaled - index


def quadratic(points: ArrayLike, *, cyclic: bool = False) -> Spline:
    """From start, control, end, control, end and so on. A cyclic one ends on a control."""
    knots, controls = _split_points(points, 2, cyclic, "quadratic", "start, control, end")
    count = len(controls)
    ends = np.roll(knots, -1, axis=0)[:count]
    return _from_segments(
        knots, (knots[:count] + 2 * controls) / 3, (ends + 2 * controls) / 3, cyclic
    )


def cubic(points: ArrayLike, *, cyclic: bool = False) -> Spline:
    """From start, two controls, end and so on. A cyclic one ends on two controls."""
    knots, leaving, arriving = _split_points(points, 3, cyclic, "cubic", "start, two controls, end")
    return _from_segments(knots, leaving, arriving, cyclic)


def hermite(points: ArrayLike, tangents: ArrayLike, *, cyclic: bool = False) -> Spline:
    knots = _at_least_two(points)
    vectors = np.asarray(tangents, dtype=float)
    if vectors.shape != knots.shape:
        raise MotionError(
            f"A Hermite curve needs one tangent for each point: give {len(knots)} tangents."
        )
    return Spline(knots, knots - vectors / 3, knots + vectors / 3, cyclic)


def smooth(points: ArrayLike, *, cyclic: bool = False) -> Spline:
    """Centripetal Catmull-Rom: through every point, with no loop where the spacing is uneven."""
    knots = _at_least_two(points)
    ahead = np.roll(knots, -1, axis=0) - knots
    if len(knots) == 2 and not cyclic:
        return hermite(knots, [ahead[0], ahead[0]])
    behind = np.roll(ahead, 1, axis=0)
    after = np.maximum(np.sqrt(norm(ahead)), SHORTEST_SPAN)
    before = np.roll(after, 1, axis=0)
    velocity = (behind * after / before + ahead * before / after) / (before + after)
    left, right = knots - velocity * before / 3, knots + velocity * after / 3
    if cyclic:
        return Spline(knots, left, right, cyclic)
    # A handle halfway to the next one leaves no curvature at the end.
    right[0], left[-1] = (knots[0] + left[1]) / 2, (knots[-1] + right[-2]) / 2
    return _from_segments(knots, right[:-1], left[1:], cyclic)


def even_tangents(points: ArrayLike) -> Array:
    """Hermite tangents that point from each knot's predecessor to its successor."""
    return np.asarray(np.gradient(_at_least_two(points), axis=0))


def _at_least_two(points: ArrayLike) -> Array:
    knots = np.asarray(points, dtype=float)
    if knots.ndim != 2 or len(knots) < 2:
        raise MotionError("A curve needs at least 2 points.")
    return knots


def _split_points(
    points: ArrayLike, stride: int, cyclic: bool, name: str, pattern: str
) -> list[Array]:
    """Split a run of points into its knots and its controls."""
    run = _at_least_two(points)
    min_count = 2 * stride if cyclic else stride + 1
    if len(run) < min_count or (len(run) - min_count) % stride:
        counts = ", ".join(str(min_count + stride * more) for more in range(3))
        raise MotionError(
            f"{'A cyclic' if cyclic else 'An open'} {name} curve needs {counts}, ... points "
            f"({pattern}, ...), not {len(run)}."
        )
    return [run[offset::stride] for offset in range(stride)]


def _from_segments(knots: Array, leaving: Array, arriving: Array, cyclic: bool) -> Spline:
    if cyclic:
        return Spline(knots, np.roll(arriving, 1, axis=0), leaving, cyclic)
    # The outer handles shape nothing. Mirroring them keeps Blender's end caps square.
    left = np.concatenate([2 * knots[:1] - leaving[:1], arriving])
    right = np.concatenate([leaving, 2 * knots[-1:] - arriving[-1:]])
    return Spline(knots, left, right, cyclic)
