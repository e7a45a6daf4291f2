"""The units of the solve, in which every shatter is of the size that the solver is tuned for.

Bullet's margins and thresholds are absolute. So lengths are scaled to give a typical piece a fixed
size, and time is scaled to keep gravity at its usual value (Froude similarity).
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .bodies import Bodies

GRAVITY = 9.81
# A typical piece gets this thickness, as `Bodies` measures it, unless its radius then exceeds this.
_THICKNESS, _MAX_RADIUS = 1.1, 8.0
# Poses are read at a multiple of this rate, so that the motion is the same at any frame rate.
_BASE_RATE = 48
_MAX_STEP = 0.12
_MAX_SUBSTEP, _MAX_TRAVEL, _MAX_SUBSTEPS = 1 / 40, 0.3, 40


class Units(NamedTuple):
    length: float
    """The solver's units in one of the world's."""
    time: float
    """The solver's seconds in one of the scene's."""
    rate: int
    """The steps in a second of the scene."""

    @classmethod
    def suiting(cls, bodies: Bodies, gravity: float) -> Units:
        thickness, radius = np.median(bodies.thicknesses), np.median(bodies.radii)
        length = float(_MAX_RADIUS / max(radius, thickness * _MAX_RADIUS / _THICKNESS))
        time = math.sqrt(length * (gravity or radius) / GRAVITY)
        return cls(length, time, _BASE_RATE * math.ceil(time / _BASE_RATE / _MAX_STEP))

    @property
    def step(self) -> float:
        """In the solver's seconds."""
        return self.time / self.rate

    def substeps(self, travel: float) -> int:
        """For a step in which the fastest body goes this far, in the solver's units."""
        return min(math.ceil(max(self.step / _MAX_SUBSTEP, travel / _MAX_TRAVEL)), _MAX_SUBSTEPS)
