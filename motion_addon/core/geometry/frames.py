"""Orthonormal frames: from two directions, and along a curve."""

from __future__ import annotations

import numpy as np

from .vectors import UP, Array, cross, reject, unit

_Y_AXIS = np.array([0.0, 1.0, 0.0])


def upright_frames(forward: Array, up: Array) -> Array:
    """Right, forward and up as rows: a rotation, even from mirrored or sheared axes."""
    forward = unit(forward, _Y_AXIS)
    up = unit(reject(up, forward), UP)
    return np.stack([cross(forward, up), forward, up], axis=-2)
