"""A matrix that is known at whole frames, and interpolated between them.

Method: an essentially non-oscillatory (ENO) parabola. Between frames a and b, at the fraction u,

    M = a + u (b - a) + u (u - 1) / 2 D

where each entry of D is the minmod of the second differences at a and at b. Smooth motion is thus
followed to third order, and motion that starts or stops abruptly does not overshoot.

Frames count from the start of the take. An *interval* is the time from one frame to the next.
"""

from __future__ import annotations

import numpy as np

from ..geometry.vectors import Array

SPARE_FRAMES = 4
"""How many frames must be known beyond a time, for later ones to make no difference to it."""


class Poses:
    def __init__(self, matrices: Array, is_cut: Array | None = None) -> None:
        """`matrices` is (frames, 4, 4). Through an interval that is a cut, the pose is held."""
        self.matrices = matrices
        self._is_cut = is_cut
        self._interval = -1

    def at(self, frame: float) -> Array:
        interval = int(frame)
        if interval != self._interval:
            self._terms = self._parabola(interval).reshape(3, 16)
            self._interval = interval
        u = frame - interval
        return np.asarray(np.dot((1.0, u, u * (u - 1) / 2), self._terms).reshape(4, 4))

    def _parabola(self, interval: int) -> Array:
        terms = np.zeros((3, 4, 4))
        terms[0] = self.matrices[interval]
        if self._is_cut is None or not self._is_cut[interval]:
            near = self.matrices[max(interval - 1, 0) : interval + 3]
            changes = near[1:] - near[:-1]
            bends = changes[1:] - changes[:-1]
            terms[1] = changes[-2]
            terms[2] = np.minimum(np.maximum(bends.min(axis=0), 0), bends.max(axis=0))
        return terms
