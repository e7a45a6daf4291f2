"""Evenly spaced positions along a path, with orientations that never flip.

The tangents are smoothed, and a frame is carried along them by parallel transport. It is then
rolled about the tangent: to be level, by the path's tilt, and to bank by atan(v^2 curvature / g).
Frames are (steps + 1, 4) quaternions, with Y forward and X to the right.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..geometry import quaternions
from ..geometry.frames import parallel_transport, upright_frames
from ..geometry.polyline import Line, distances, interpolate
from ..geometry.vectors import Array, dot, norm, perpendicular, reject, unit

_X, _Y, _ = np.eye(3)
# Where the sine of the slope is greater than this, being level says too little about the roll.
_MAX_LEVELLED_SLOPE = 0.8
# The least half-width of a box filter, in steps.
_MIN_BLUR = 3
# The time over which the bank follows a change of curvature.
_BANKING_SECONDS = 0.2


@dataclass(frozen=True)
class Steering:
    smoothing: float
    """The fraction of the length over which a corner is turned."""
    banking: float
    seconds: float
    """The duration of one trip."""
    gravity: float


def route(line: Line, steps: int, up: Array, steering: Steering) -> Array:
    """Rows of a position and a quaternion, of shape (steps + 1, 7), evenly along the line."""
    along = distances(line.points)
    even = np.linspace(0.0, along[-1], steps + 1)
    points = interpolate(even, along, line.points)
    width = max(_MIN_BLUR, round(steering.smoothing * steps / 4))
    tangents = _smoothed_tangents(points, width, closed=line.closed)
    first = _first_frame(tangents[0], up)
    # Where the line turns straight back, the frame turns about the upright and does not roll over.
    transported = unit(parallel_transport(first, tangents, half_turn_axis=up))
    roll = _blurred(_levelling_roll(transported, tangents, up), width, closed=False)
    roll += np.interp(even, along, line.tilts)
    if steering.banking:
        right = quaternions.rotate(_rolled(transported, roll), _X)
        roll += _banking_roll(tangents, right, along[-1], steering, closed=line.closed)
    rotations = _rolled(transported, roll)
    if line.closed:
        # The roll that is left between the end and the start is spread over the whole line.
        gap = quaternions.to_vector(
            quaternions.multiply(quaternions.inverse(rotations[-1]), rotations[0])
        )
        rotations = _rolled(rotations, np.linspace(0.0, gap[1], steps + 1))
    return np.hstack([points, rotations])


def _smoothed_tangents(points: Array, width: int, *, closed: bool) -> Array:
    links = np.diff(points, axis=0)
    before, after = (links[-1], links[0]) if closed else (links[0], links[-1])
    padded = np.vstack([before, links, after])
    blurred = _blurred(padded[:-1] + padded[1:], width, closed=closed)
    # Where the line turns straight back, the directions cancel.
    return unit(blurred, unit(padded[1:], _Y), shortest=1e-6 * norm(links).max())


def _blurred(values: Array, width: int, *, closed: bool) -> Array:
    """Two passes of a box filter of half-width `width`. An open line keeps its end values."""
    rows = values.reshape(len(values), -1)
    if closed:
        rows = np.pad(rows[:-1], ((2 * width, 2 * width + 1), (0, 0)), "wrap")
    else:
        rows = np.pad(rows, ((2 * width, 2 * width), (0, 0)), "reflect", reflect_type="odd")
    for _ in range(2):
        sums = np.cumsum(np.vstack([np.zeros_like(rows[:1]), rows]), axis=0)
        rows = (sums[2 * width + 1 :] - sums[: -2 * width - 1]) / (2 * width + 1)
    return rows.reshape(values.shape)


def _first_frame(tangent: Array, up: Array) -> Array:
    upward = unit(reject(up, tangent), perpendicular(tangent), shortest=1e-4)
    return quaternions.from_matrix(upright_frames(tangent, upward).T)


def _levelling_roll(transported: Array, tangents: Array, up: Array) -> Array:
    """The roll that keeps both sides equally high. Over the top of a loop, that is upside down."""
    gentle = np.flatnonzero(np.abs(tangents @ up) < _MAX_LEVELLED_SLOPE)
    if not len(gentle):
        return np.zeros(len(tangents))
    own_up = quaternions.rotate(quaternions.inverse(transported[gentle]), up)
    rolls = np.unwrap(np.arctan2(own_up[:, 0], own_up[:, 2]), period=math.pi)
    return np.asarray(np.interp(np.arange(len(tangents)), gentle, rolls))


def _banking_roll(
    tangents: Array, right: Array, length: float, steering: Steering, *, closed: bool
) -> Array:
    """The roll into each bend. A banking of 1 is a cyclist's lean at the trip's mean speed."""
    steps = len(tangents) - 1
    curvature = dot(np.gradient(tangents, length / steps, axis=0), right)[:, 0]
    width = int(np.clip(steps * _BANKING_SECONDS / steering.seconds / 2, _MIN_BLUR, steps / 16))
    if not closed:
        curvature = np.pad(curvature, 2 * width, "reflect")
    curvature = _blurred(curvature, width, closed=closed)
    curvature = curvature if closed else curvature[2 * width : -2 * width]
    centripetal = (length / steering.seconds) ** 2 * curvature
    return np.asarray(steering.banking * np.arctan(centripetal / steering.gravity))


def _rolled(rotations: Array, angles: Array) -> Array:
    return quaternions.multiply(rotations, quaternions.from_vector(angles[:, None] * _Y))
