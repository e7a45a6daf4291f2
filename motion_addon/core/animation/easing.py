"""Timing curves from 0 to 1."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..geometry.vectors import Array
from .formula import NUMBERS, Maths

# By the end of the SPRING easing, its amplitude has decayed to exp(-_DECAY).
_DECAY = 7.0


def ease(name: str, t: Array) -> Array:
    """As `eased`, for an array whose values may lie outside 0 to 1."""
    return np.asarray(eased(name, np.clip(t, 0.0, 1.0)))


def eased(name: str, t: Any, bounce: float = 0.5, maths: Maths = NUMBERS) -> Any:
    """For `t` from 0 to 1. `bounce` only shapes SPRING, whose damping ratio is 1 - bounce."""
    if name == "SPRING":
        return _step_response(t, bounce, maths) / float(_step_response(1.0, bounce, NUMBERS))
    if name == "IN_OUT":
        return t * t * (3 - 2 * t)
    if name == "OUT":
        return t * (2 - t)
    return t * t if name == "IN" else t


def _step_response(t: Any, bounce: float, maths: Maths) -> Any:
    """The unit step response of an underdamped oscillator."""
    damping_ratio = 1 - max(bounce, 1e-3)
    angular_frequency = _DECAY * math.sqrt(1 - damping_ratio**2) / damping_ratio
    angle = angular_frequency * t
    wave = maths.call("cos", angle) + _DECAY / angular_frequency * maths.call("sin", angle)
    return 1 - maths.call("exp", -_DECAY * t) * wave
