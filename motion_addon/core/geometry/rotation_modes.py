"""Rotation matrices as the channels of Blender's rotation modes, keeping whole turns."""

from __future__ import annotations

import numpy as np

from . import quaternions
from .vectors import Array, dot, unit

# The cosine of the middle Euler angle below which the other two cannot be told apart.
_GIMBAL_LOCK = 2e-5
_BLOCK_SIZE = 64


def encode(mode: str, matrices: Array, near: Array) -> Array:
    """Of all the channel values that give each matrix, those closest to `near`."""
    if mode == "QUATERNION":
        return quaternions.nearest_sign(quaternions.from_matrix(matrices), near)
    if mode == "AXIS_ANGLE":
        return _axis_angle(quaternions.from_matrix(matrices), near)
    return _euler(mode, matrices, near)


def encode_path(mode: str, matrices: Array, start: Array) -> Array:
    """Channel values that run on from `start` without a jump."""
    changed = np.append(True, np.abs(np.diff(matrices, axis=0)).max(axis=(1, 2)) > 1e-9)
    values = [start[None]]
    pending = matrices[changed]
    while len(pending):
        # Each value depends on the one before. To work on arrays, a whole block is encoded near the
        # last known value, and kept as far as encoding one by one would give the same.
        block = pending[:_BLOCK_SIZE]
        last = values[-1][-1:]
        guess = encode(mode, block, np.repeat(last, len(block), axis=0))
        checked = encode(mode, block, np.vstack([last, guess[:-1]]))
        agreeing = np.append(np.abs(checked - guess).max(axis=1) < 1e-12, False).argmin()
        values.append(checked[: agreeing + 1])
        pending = pending[len(values[-1]) :]
    return np.asarray(np.concatenate(values)[np.cumsum(changed)])


def _nearest_turn(angles: Array, near: Array) -> Array:
    return np.asarray(angles + 2 * np.pi * np.round((near - angles) / (2 * np.pi)))


def _axis_angle(q: Array, near: Array) -> Array:
    axis = unit(q[:, 1:], unit(near[:, 1:], np.array([0.0, 1.0, 0.0])), shortest=1e-6)
    axis = quaternions.nearest_sign(axis, near[:, 1:])
    angle = 2 * np.arctan2(dot(q[:, 1:], axis), q[:, :1])
    return np.concatenate([_nearest_turn(angle, near[:, :1]), axis], axis=1)


def _euler(order: str, matrices: Array, near: Array) -> Array:
    # Relabelling the axes makes every order XYZ. An odd relabelling reverses the angles.
    axes = ["XYZ".index(letter) for letter in order]
    sign = 1.0 if order in {"XYZ", "YZX", "ZXY"} else -1.0
    m = matrices[:, axes][:, :, axes]
    near = sign * near[:, axes]
    cosine = np.hypot(m[:, 0, 0], m[:, 1, 0])
    # In gimbal lock any first angle serves, so it stays where it was.
    x = np.where(cosine > _GIMBAL_LOCK, np.arctan2(m[:, 2, 1], m[:, 2, 2]), near[:, 0])
    sin, cos = np.sin(x), np.cos(x)
    y = np.arctan2(-m[:, 2, 0], sin * m[:, 2, 1] + cos * m[:, 2, 2])
    z = np.arctan2(sin * m[:, 0, 2] - cos * m[:, 0, 1], cos * m[:, 1, 1] - sin * m[:, 1, 2])
    # Every rotation has two sets of Euler angles.
    one = _nearest_turn(np.column_stack([x, y, z]), near)
    other = _nearest_turn(np.column_stack([x + np.pi, np.pi - y, z + np.pi]), near)
    closer = dot(one - near, one - near) <= dot(other - near, other - near)
    return np.asarray(sign * np.where(closer, one, other)[:, np.argsort(axes)])
