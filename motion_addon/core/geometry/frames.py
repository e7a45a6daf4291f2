"""Orthonormal frames: from two directions, and along a curve."""

from __future__ import annotations

import numpy as np

from . import quaternions
from .vectors import UP, Array, cross, dot, reject, unit

_Y_AXIS = np.array([0.0, 1.0, 0.0])
_REVERSAL_COSINE = -0.9999


def upright_frames(forward: Array, up: Array) -> Array:
    """Right, forward and up as rows: a rotation, even from mirrored or sheared axes."""
    forward = unit(forward, _Y_AXIS)
    up = unit(reject(up, forward), UP)
    return np.stack([cross(forward, up), forward, up], axis=-2)


def parallel_transport(first: Array, tangents: Array, half_turn_axis: Array | None = None) -> Array:
    """Rotation-minimising frames: `first`, and then turned the shortest way from each tangent on.

    This is the discrete form of Bishop's frame ("There is More than One Way to Frame a Curve",
    1975). `tangents` are unit vectors of shape (count, ..., 3), `first` is the quaternion (..., 4)
    at the first of them, and the result is (count, ..., 4).

    Where a tangent reverses, no turn is the shortest. The frame then turns about the part of
    `half_turn_axis` that is perpendicular to the tangent, or else about an arbitrary axis.
    """
    if len(tangents) == 1:
        return first[None]
    before, after = tangents[:-1], tangents[1:]
    # Each turn multiplies from the left and `accumulate` from the right, so it is given inverses.
    inverse_turns = quaternions.between(after, before)
    if half_turn_axis is not None:
        reverses = dot(before, after)[..., 0] < _REVERSAL_COSINE
        fallback = quaternions.between(before[reverses], after[reverses])[:, 1:]
        axes = unit(reject(half_turn_axis, before[reverses]), fallback, shortest=1e-4)
        inverse_turns[reverses] = np.column_stack([np.zeros(len(axes)), -axes])
    inverses = np.concatenate([quaternions.inverse(first)[None], inverse_turns])
    return quaternions.inverse(quaternions.accumulate(inverses))
