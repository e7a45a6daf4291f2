"""Gravity, wind and obstacles: what acts on a simulation from outside."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..animation.fitting import MotionFunction
from ..geometry.vectors import Array, dot, norm, unit
from .collision import Obstacles
from .timesteps import Steps

# In hertz.
_GUST_FREQUENCIES = np.array([0.3, 0.7, 1.3, 2.3])
# The size of a gust in metres, so that neighbouring strands do not move as one.
_GUST_SIZE = 2.0

# The columns of `Wind.state`.
ORIGIN, DIRECTION, STRENGTH, NOISE = slice(0, 3), slice(3, 6), slice(6, 7), slice(7, 8)


@dataclass(frozen=True)
class Falloff:
    """The fraction of a force field's strength that is left at a distance."""

    power: float = 0.0
    min_distance: float = 0.0
    max_distance: float = np.inf

    def __call__(self, distance: Array) -> Array:
        fraction = (1 + np.maximum(distance - self.min_distance, 0.0)) ** -self.power
        return np.where(distance > self.max_distance, 0.0, fraction)


@dataclass(frozen=True)
class Wind:
    """One of Blender's wind fields. It blows along its own Z."""

    state: MotionFunction
    """Rows of origin, direction, strength and noise."""
    seed: int = 0
    side: float = 0.0
    """1 if it acts only in front of its origin, -1 if only behind, and 0 if on both sides."""
    from_plane: bool = True
    """Whether distance is measured from the field's XY plane, instead of from its origin."""
    shape: str = "SPHERE"
    falloff: Falloff = Falloff()
    radial: Falloff = Falloff()

    def acceleration(self, points: Array, frames: Array, steps: Steps) -> Array:
        """`points` and the result are (frames, points, 3)."""
        state = self.state(frames)[:, None]
        relative = points - state[..., ORIGIN]
        axis = unit(state[..., DIRECTION])
        ahead = dot(relative, axis)
        distance = np.abs(ahead) if self.from_plane or self.shape != "SPHERE" else norm(relative)
        fraction = self.falloff(distance) * (self.side * ahead >= 0)
        radial_distance = norm(relative - ahead * axis)
        if self.shape == "TUBE":
            fraction *= self.radial(radial_distance)
        elif self.shape == "CONE":
            fraction *= self.radial(np.degrees(np.arctan2(radial_distance, ahead)))
        strength = state[..., STRENGTH]
        if state[..., NOISE].any():
            strength = strength * (1 + state[..., NOISE] * self._gusts(points[0], frames, steps))
        return np.asarray(fraction * strength * axis)

    def _gusts(self, points: Array, frames: Array, steps: Steps) -> Array:
        """Smooth noise from -1 to 1, as a sum of plane waves. In a loop it repeats."""
        frequencies = _GUST_FREQUENCIES
        if steps.loop:
            duration = (steps.end - steps.start) / steps.fps
            frequencies = np.maximum(np.round(frequencies * duration), 1) / duration
        random = np.random.default_rng(self.seed)
        wave_vectors = random.normal(size=(3, len(frequencies))) / _GUST_SIZE
        phases = random.uniform(0, 2 * np.pi, len(frequencies)) + points @ wave_vectors
        angles = 2 * np.pi * frequencies * (frames[:, None] - steps.start) / steps.fps
        mixed = np.sin(angles) @ np.cos(phases).T + np.cos(angles) @ np.sin(phases).T
        return np.asarray(mixed[..., None] / len(frequencies))


@dataclass(frozen=True)
class Environment:
    gravity: Array
    winds: Sequence[Wind] = ()
    obstacles: Obstacles | None = None

    def __bool__(self) -> bool:
        return bool(self.gravity.any() or self.winds or self.obstacles)

    def has_gusts(self, frame: float) -> bool:
        states = (wind.state(np.array([frame]))[0] for wind in self.winds)
        return any(state[STRENGTH].all() and state[NOISE].all() for state in states)

    def acceleration(self, points: Array, steps: Steps) -> Array:
        """`points` is (simulated steps, ..., 3). The result has that shape, and is read-only."""
        return self.acceleration_at(points, steps.frames[steps.simulated], steps)

    def acceleration_at(self, points: Array, frames: Array, steps: Steps) -> Array:
        flat = points.reshape(len(points), -1, 3)
        total = self.gravity
        for wind in self.winds:
            total = total + wind.acceleration(flat, frames, steps).reshape(points.shape)
        return np.broadcast_to(total, points.shape)
