"""A line to travel along: even steps, and a way of facing that never flips."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..geometry import quaternions
from ..geometry.frames import upright_frames
from ..geometry.polyline import distances, interpolate
from ..geometry.vectors import Array, dot, norm, perpendicular, reject, unit

# Where the line is steeper than this sine, "level" says too little about the roll.
_STEEP = 0.8
_MIN_BLUR = 3
_BANKING_SECONDS = 0.2


@dataclass(frozen=True)
class Line:
    points: Array
    """A closed line ends where it starts."""
    tilts: Array
    closed: bool


@dataclass(frozen=True)
class Steering:
    smoothing: float
    """The share of the length over which a corner is turned."""
    banking: float
    seconds: float
    """For one trip."""
    gravity: float


def route(line: Line, steps: int, up: Array, steering: Steering) -> Array:
    """For each of the even steps and the end: the position, and a quaternion with Y ahead."""
    along = distances(line.points)
    even = np.linspace(0.0, along[-1], steps + 1)
    points = interpolate(even, along, line.points)
    width = max(_MIN_BLUR, round(steering.smoothing * steps / 4))
    ahead = _directions(points, width, closed=line.closed)
    carried = _without_twist(ahead, up)
    roll = _blurred(_levelling(carried, ahead, up), width, closed=False)
    roll += np.interp(even, along, line.tilts)
    if steering.banking:
        right = quaternions.rotate(_rolled(carried, roll), np.array([1.0, 0.0, 0.0]))
        roll += _bank(ahead, right, along[-1], steering, closed=line.closed)
    turns = _rolled(carried, roll)
    if line.closed:
        gap = quaternions.to_vector(quaternions.multiply(quaternions.inverse(turns[-1]), turns[0]))
        turns = _rolled(turns, np.linspace(0.0, gap[1], steps + 1))
    return np.hstack([points, turns])


def _directions(points: Array, width: int, *, closed: bool) -> Array:
    links = np.diff(points, axis=0)
    before, after = (links[-1], links[0]) if closed else (links[0], links[-1])
    padded = np.vstack([before, links, after])
    blurred = _blurred(padded[:-1] + padded[1:], width, closed=closed)
    # Where the line turns straight back, the directions cancel.
    return unit(
        blurred, unit(padded[1:], np.array([0.0, 1.0, 0.0])), shortest=1e-6 * norm(links).max()
    )


def _blurred(values: Array, width: int, *, closed: bool) -> Array:
    """Two box filters. The ends of an open line stay as they are."""
    rows = values.reshape(len(values), -1)
    margins = (2 * width, 2 * width), (0, 0)
    if closed:
        rows = np.pad(rows[:-1], ((2 * width, 2 * width + 1), (0, 0)), "wrap")
    else:
        rows = np.pad(rows, margins, "reflect", reflect_type="odd")
    for _ in range(2):
        sums = np.cumsum(np.vstack([np.zeros_like(rows[:1]), rows]), axis=0)
        rows = (sums[2 * width + 1 :] - sums[: -2 * width - 1]) / (2 * width + 1)
    return rows.reshape(values.shape)


def _without_twist(ahead: Array, up: Array) -> Array:
    upward = unit(reject(up, ahead[0]), perpendicular(ahead[0]), shortest=1e-4)
    first = quaternions.from_matrix(upright_frames(ahead[0], upward).T)
    turns = quaternions.between(ahead[:-1], ahead[1:])
    # Turning straight back is done about the upright, and not by rolling over.
    back = dot(ahead[:-1], ahead[1:])[:, 0] < -0.9999
    axes = unit(reject(up, ahead[:-1][back]), turns[back, 1:], shortest=1e-4)
    turns[back] = np.column_stack([np.zeros(len(axes)), axes])
    inverses = quaternions.inverse(np.vstack([first, turns]))
    return unit(quaternions.inverse(quaternions.accumulate(inverses)))


def _levelling(carried: Array, ahead: Array, up: Array) -> Array:
    """The roll that keeps both sides equally high. Over the top of a loop, that is upside down."""
    known = np.flatnonzero(np.abs(ahead @ up) < _STEEP)
    if not len(known):
        return np.zeros(len(ahead))
    own_up = quaternions.rotate(quaternions.inverse(carried[known]), up)
    rolls = np.unwrap(np.arctan2(own_up[:, 0], own_up[:, 2]), period=math.pi)
    return np.asarray(np.interp(np.arange(len(ahead)), known, rolls))


def _bank(ahead: Array, right: Array, length: float, steering: Steering, *, closed: bool) -> Array:
    """At 1, the lean of a cyclist at the trip's mean speed."""
    steps = len(ahead) - 1
    curvature = dot(np.gradient(ahead, length / steps, axis=0), right)[:, 0]
    width = int(np.clip(steps * _BANKING_SECONDS / steering.seconds / 2, _MIN_BLUR, steps / 16))
    if not closed:
        curvature = np.pad(curvature, 2 * width, "reflect")
    curvature = _blurred(curvature, width, closed=closed)
    curvature = curvature if closed else curvature[2 * width : -2 * width]
    pull = (length / steering.seconds) ** 2 * curvature
    return np.asarray(steering.banking * np.arctan(pull / steering.gravity))


def _rolled(turns: Array, angles: Array) -> Array:
    return quaternions.multiply(turns, quaternions.from_vector(angles[:, None] * [0.0, 1.0, 0.0]))
