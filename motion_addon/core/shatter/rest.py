"""Tell when pieces have come to rest, although the solver keeps them trembling and creeping.

A piece is judged by how far it has gone within a window of time. The longer nothing has disturbed
it, the more travel is put down to creep. It can then be pinned, which gives the pieces on top of
it a base that does not tremble. All lengths and times are the solver's.
"""

from __future__ import annotations

import math

import numpy as np

from ..geometry.vectors import Array, norm
from .settling import travel

_WINDOW = 0.8
# The travel in a window that counts as rest: at first, and at most. A free fall covers over 3.
_LEAST_CREEP, _MOST_CREEP = 0.08, 0.6
# After this long, the least is doubled.
_PATIENCE = 2.5
# Pieces may touch within this fraction of the sum of their radii.
_NEAR = 0.85


class RestWatch:
    """Its arrays have an entry for each piece."""

    def __init__(self, start: Array, radii: Array, step_length: float) -> None:
        self.history = [start]
        self.speeds = np.zeros(len(start))
        """The travel in the last step."""
        self._is_quiet = np.zeros(len(start), dtype=bool)
        self.disturbed = np.zeros(len(start), dtype=int)
        """The last step at which it let go, or at which something moved near it."""
        self._moved = np.zeros(len(start), dtype=int)
        self._radii, self._step_length = radii, step_length
        self._window = math.ceil(_WINDOW / step_length)

    def add(self, poses: Array, *, is_weightless: bool) -> None:
        """Without gravity, a slow drift is no creep."""
        step, window = len(self.history), self._window
        self.speeds = travel(self.history[-1], poses, self._radii)
        lately = travel(self.history[max(step - window, 0)], poses, self._radii)
        self.history.append(poses)
        age = (step - self.disturbed) * self._step_length
        creep = np.minimum(_LEAST_CREEP * (1 + (age / _PATIENCE) ** 3), _MOST_CREEP)
        creep = np.where((age < _WINDOW) | is_weightless, 1e-3, creep)
        self._moved[(lately > creep) | (self.disturbed == step)] = step
        self._is_quiet = (np.maximum(lately, window * self.speeds / 3) < creep) & (age >= _WINDOW)

    def to_pin(self, is_free: Array) -> Array:
        """The free pieces that are at rest, unless they may lie on one that is not."""
        if len(self.history) - self.disturbed.max() < self._window:
            return np.empty(0, dtype=int)
        quiet, restless = (np.flatnonzero(is_free & (self._is_quiet == is_so)) for is_so in (1, 0))
        places = self.history[-1][:, :3]
        arms = places[quiet, None] - places[restless]
        is_near = norm(arms)[..., 0] < _NEAR * (self._radii[quiet, None] + self._radii[restless])
        return np.asarray(quiet[~(is_near & (arms[..., 2] > 0)).any(axis=1)])

    def wait(self) -> None:
        """For a step that is not solved, because all is at rest."""
        self.history.append(self.history[-1])
        self.speeds[:] = 0.0

    def are_at_rest(self, pieces: Array) -> bool:
        is_undisturbed = self.disturbed[pieces] < len(self.history) - 1
        return bool((self._is_quiet[pieces] & is_undisturbed).all())

    def without_creep(self) -> Array:
        """(steps, pieces, 7), with each piece still from the step at which it last moved."""
        steps = np.minimum(np.arange(len(self.history))[:, None], self._moved)
        return np.asarray(np.array(self.history)[steps, np.arange(len(self._moved))])
