"""Timing curves from 0 to 1."""

from __future__ import annotations

import numpy as np

from .arrays import Array


def ease(name: str, t: Array) -> Array:
    t = np.clip(t, 0.0, 1.0)
    curves = {"LINEAR": t, "IN": t * t, "OUT": t * (2 - t), "IN_OUT": t * t * (3 - 2 * t)}
    return np.asarray(curves[name])
