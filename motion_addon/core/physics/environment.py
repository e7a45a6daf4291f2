"""Gravity, wind and obstacles: what acts on a simulation from outside."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..animation.fitting import MotionFunction
from ..geometry.vectors import Array, dot, norm, unit
from .collision import Obstacles
from .timesteps import Steps

_GUSTS_PER_SECOND = np.array([0.3, 0.7, 1.3, 2.3])
# The size of a gust in metres, so that neighbouring strands do not move as one.
_GUST_SIZE = 2.0


@dataclass(frozen=True)
class Falloff:
    power: float = 0.0
    nearest: float = 0.0
    farthest: float = np.inf

    def __call__(self, distance: Array) -> Array:
        share = (1 + np.maximum(distance - self.nearest, 0.0)) ** -self.power
        return np.where(distance > self.farthest, 0.0, share)


@dataclass(frozen=True)
class Wind:
    """One of Blender's wind fields. It blows along its own Z."""

    state: MotionFunction
    """Rows of origin, direction, strength and noise."""
    seed: int = 0
    side: float = 0.0
    """1 or -1 if it only acts in front or behind."""
    from_plane: bool = True
    shape: str = "SPHERE"
    falloff: Falloff = Falloff()
    radial: Falloff = Falloff()

    def acceleration(self, points: Array, frames: Array, steps: Steps) -> Array:
        """For points by frame and number."""
        state = self.state(frames)[:, None]
        away, axis = points - state[..., :3], unit(state[..., 3:6])
        ahead = dot(away, axis)
        distance = np.abs(ahead) if self.from_plane or self.shape != "SPHERE" else norm(away)
        share = self.falloff(distance) * (self.side * ahead >= 0)
        aside = norm(away - ahead * axis)
        if self.shape == "TUBE":
            share *= self.radial(aside)
        elif self.shape == "CONE":
            share *= self.radial(np.degrees(np.arctan2(aside, ahead)))
        strength = state[..., 6:7]
        if state[..., 7].any():
            strength = strength * (1 + state[..., 7:] * self._gusts(points[0], frames, steps))
        return np.asarray(share * strength * axis)

    def _gusts(self, points: Array, frames: Array, steps: Steps) -> Array:
        """Smooth noise from -1 to 1. In a loop it repeats."""
        rates, cycle = _GUSTS_PER_SECOND, (steps.end - steps.start) / steps.fps
        if steps.loop:
            rates = np.maximum(np.round(rates * cycle), 1) / cycle
        random = np.random.default_rng(self.seed)
        waves = random.normal(size=(3, len(rates))) / _GUST_SIZE
        phases = random.uniform(0, 2 * np.pi, len(rates)) + points @ waves
        turns = 2 * np.pi * rates * (frames[:, None] - steps.start) / steps.fps
        mixed = np.sin(turns) @ np.cos(phases).T + np.cos(turns) @ np.sin(phases).T
        return np.asarray(mixed[..., None] / len(rates))


@dataclass(frozen=True)
class Environment:
    gravity: Array
    winds: Sequence[Wind] = ()
    obstacles: Obstacles | None = None

    def __bool__(self) -> bool:
        return bool(self.gravity.any() or self.winds or self.obstacles)

    def has_gusts(self, frame: float) -> bool:
        return any(wind.state(np.array([frame]))[0, 6:].all() for wind in self.winds)

    def acceleration(self, points: Array, steps: Steps) -> Array:
        """For points by simulated step. The result broadcasts against them."""
        return self.acceleration_at(points, steps.frames[steps.simulated], steps)

    def acceleration_at(self, points: Array, frames: Array, steps: Steps) -> Array:
        flat, total = points.reshape(len(points), -1, 3), self.gravity
        for wind in self.winds:
            total = total + wind.acceleration(flat, frames, steps).reshape(points.shape)
        return np.broadcast_to(total, points.shape)
