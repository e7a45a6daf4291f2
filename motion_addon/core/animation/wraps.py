"""Find where densely keyed rotations wrap around, and the short way across each wrap.

Importers and trackers key every frame with a rotation that was converted on its own. From one key
to the next, an angle may then jump by a full turn, a quaternion or an axis may change its sign, and
Euler angles may switch to their second solution. The poses are close, but interpolating the numbers
swings through a whole turn. This is the problem that an Euler filter solves.

Values are (keys, channels). A *segment* leads from one key to the next.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..geometry.vectors import Array

_TURN = 2 * np.pi
# Automatic handles spread a jump to the keys nearby, shrinking it about fourfold with each key.
_DISTURBED_SEGMENTS = 5


class Rewriting(NamedTuple):
    """For each segment, `sign * end + offset` is the end's rotation, written close to the start."""

    sign: Array
    offset: Array

    @property
    def wraps(self) -> Array:
        return np.asarray(((self.sign != 1) | (self.offset != 0)).any(axis=1))


class ShortWay(NamedTuple):
    """Cubic Hermite segments that replace those at and near wraps."""

    segments: Array
    rewriting: Rewriting
    starts: Array
    ends: Array
    start_slopes: Array
    end_slopes: Array


def rewrite_quaternions(values: Array) -> Rewriting:
    is_flipped = np.sum(values[:-1] * values[1:], axis=1, keepdims=True) < 0
    sign = np.where(is_flipped, -1.0, np.ones(4))
    return Rewriting(sign, np.zeros_like(sign))


def rewrite_axis_angles(values: Array) -> Rewriting:
    """The channels are the angle and then the axis."""
    is_flipped = np.sum(values[:-1, 1:] * values[1:, 1:], axis=1, keepdims=True) < 0
    sign = np.where(is_flipped, -1.0, np.ones(4))
    offset = np.zeros_like(sign)
    offset[:, :1] = _whole_turns(sign[:, :1] * values[1:, :1] - values[:-1, :1])
    return Rewriting(sign, offset)


def rewrite_eulers(values: Array, middle_axis: int) -> Rewriting:
    """The second solution adds half a turn to each angle, and negates the middle one first."""
    steps = np.diff(values, axis=0)
    offset = _whole_turns(steps)
    other_sign = np.where(np.arange(3) == middle_axis, -1.0, 1.0)
    other_steps = other_sign * values[1:] + np.pi - values[:-1]
    other_offset = -_TURN * np.rint(other_steps / _TURN)
    distance = np.abs(steps - _TURN * np.rint(steps / _TURN)).sum(axis=1, keepdims=True)
    other_distance = np.abs(other_steps + other_offset).sum(axis=1, keepdims=True)
    # Where both solutions are about as far away, the keys are taken as they are.
    switches = other_distance < distance - np.pi / 2
    return Rewriting(
        np.where(switches, other_sign, 1.0), np.where(switches, np.pi + other_offset, offset)
    )


def short_way(frames: Array, values: Array, rewriting: Rewriting, is_dense: Array) -> ShortWay:
    """Only dense segments wrap. Between keys that are far apart, a whole turn is meant."""
    sign = np.where(is_dense[:, None], rewriting.sign, 1.0)
    offset = np.where(is_dense[:, None], rewriting.offset, 0.0)
    wraps = np.flatnonzero(Rewriting(sign, offset).wraps)
    nearby = wraps[:, None] + np.arange(-_DISTURBED_SEGMENTS, _DISTURBED_SEGMENTS + 1)
    segments = np.intersect1d(nearby, np.flatnonzero(is_dense))

    ends = sign * values[1:] + offset
    secants = (ends - values[:-1]) / np.diff(frames)[:, None]
    arriving = np.vstack([secants[:1], sign * secants])
    leaving = np.vstack([secants, arriving[-1:]])
    # The harmonic mean of the secants never overshoots (Fritsch and Butland, 1984).
    slopes = np.zeros_like(values)
    product = arriving * leaving
    np.divide(2 * product, arriving + leaving, out=slopes, where=product > 0)
    return ShortWay(
        segments,
        Rewriting(sign[segments], offset[segments]),
        values[segments],
        ends[segments],
        slopes[segments],
        sign[segments] * slopes[segments + 1],
    )


def _whole_turns(steps: Array) -> Array:
    """The turns that shorten each step, unless its neighbours show that the spin is that fast."""
    turns = -_TURN * np.rint(steps / _TURN)
    padded = np.pad(steps, ((1, 1), (0, 0)), mode="reflect" if len(steps) > 1 else "constant")
    expected = (padded[:-2] + padded[2:]) / 2
    return np.where(np.abs(steps + turns - expected) < np.abs(steps - expected), turns, 0.0)
