"""Timing curves from 0 to 1."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..geometry.vectors import Array
from .formula import NUMBERS, Maths

# By its end, a spring's swing has shrunk to e to the minus this.
_DECAY = 7.0


def ease(name: str, t: Array) -> Array:
    return np.asarray(eased(name, np.clip(t, 0.0, 1.0)))


def eased(name: str, t: Any, bounce: float = 0.5, maths: Maths = NUMBERS) -> Any:
    """For `t` from 0 to 1. `bounce` is as a spring's, and only shapes SPRING."""
    if name == "SPRING":
        return _swing(t, bounce, maths) / float(_swing(1.0, bounce, NUMBERS))
    if name == "IN_OUT":
        return t * t * (3 - 2 * t)
    if name == "OUT":
        return t * (2 - t)
    return t * t if name == "IN" else t


def _swing(t: Any, bounce: float, maths: Maths) -> Any:
    """A damped spring's answer to a step."""
    damping = 1 - max(bounce, 1e-3)
    rate = _DECAY * math.sqrt(1 - damping**2) / damping
    angle = rate * t
    wave = maths.call("cos", angle) + _DECAY / rate * maths.call("sin", angle)
    return 1 - maths.call("exp", -_DECAY * t) * wave
