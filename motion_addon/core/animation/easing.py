"""Timing curves from 0 to 1. Back, Bounce and Elastic have Robert Penner's usual shapes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..geometry.vectors import Array
from .formula import NUMBERS, Maths

# By the end of the SPRING easing, its amplitude has decayed to exp(-_DECAY).
_DECAY = 7.0
# At the default bounce, these overshoot by a tenth.
_BACK = 1.70158
_BACK_IN_OUT = 1.525
# The length of BOUNCE, in times of its first fall.
_BOUNCE_TIME = 2.75
_ELASTIC_PERIOD = 0.3


def ease(name: str, t: Array) -> Array:
    """As `eased`, for an array whose values may lie outside 0 to 1."""
    return np.asarray(eased(name, np.clip(t, 0.0, 1.0)))


def eased(name: str, t: Any, bounce: float = 0.5, maths: Maths = NUMBERS) -> Any:
    """For `t` from 0 to 1.

    `bounce` shapes SPRING, whose damping ratio is 1 - bounce, and how far BACK overshoots.
    """
    if name == "SPRING":
        return _step_response(t, bounce, maths) / float(_step_response(1.0, bounce, NUMBERS))
    if name == "BACK_IN_OUT":
        ahead, behind = maths.call("min", 2 * t, 1.0), maths.call("min", 2 - 2 * t, 1.0)
        pull = _BACK_IN_OUT * bounce
        return (1 + _back_in(ahead, pull, maths) - _back_in(behind, pull, maths)) / 2
    if name in {"BACK_IN", "BOUNCE_IN", "ELASTIC_IN"}:
        return 1 - eased(name.removesuffix("_IN"), 1 - t, bounce, maths)
    if name == "BACK":
        return 1 - _back_in(1 - t, bounce, maths)
    if name == "BOUNCE":
        return _bounces(t, maths)
    if name == "ELASTIC":
        return _vibration(t, maths) / float(_vibration(1.0, NUMBERS))
    if name == "IN_OUT":
        return t * t * (3 - 2 * t)
    if name == "OUT":
        return t * (2 - t)
    return t * t if name == "IN" else t


def time_to_reach(name: str, progress: Array) -> Array:
    """The inverse of `ease`, for LINEAR, IN, OUT and IN_OUT."""
    if name == "IN_OUT":
        return np.asarray(0.5 - np.sin(np.arcsin(1 - 2 * progress) / 3))
    if name == "OUT":
        return np.asarray(1 - np.sqrt(1 - progress))
    return np.sqrt(progress) if name == "IN" else progress


def _back_in(t: Any, bounce: float, maths: Maths) -> Any:
    pull = 2 * _BACK * bounce
    return maths.call("pow", t, 2) * ((pull + 1) * t - pull)


def _bounces(t: Any, maths: Maths) -> Any:
    """A fall and three bounces, each a quarter as high. Outside its own time, an arc is above 1."""
    arcs = maths.call("pow", _BOUNCE_TIME * t, 2)
    for apex, height in ((1.5, 1 / 4), (2.25, 1 / 16), (2.625, 1 / 64)):
        arcs = maths.call("min", arcs, maths.call("pow", _BOUNCE_TIME * t - apex, 2) + (1 - height))
    return arcs


def _vibration(t: Any, maths: Maths) -> Any:
    decay = maths.call("exp", -10 * math.log(2) * t)
    return 1 - decay * maths.call("cos", math.tau / _ELASTIC_PERIOD * t)


def _step_response(t: Any, bounce: float, maths: Maths) -> Any:
    """The unit step response of an underdamped oscillator."""
    damping_ratio = 1 - max(bounce, 1e-3)
    angular_frequency = _DECAY * math.sqrt(1 - damping_ratio**2) / damping_ratio
    angle = angular_frequency * t
    wave = maths.call("cos", angle) + _DECAY / angular_frequency * maths.call("sin", angle)
    return 1 - maths.call("exp", -_DECAY * t) * wave
