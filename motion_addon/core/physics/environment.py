"""Gravity, wind and obstacles: what acts on a simulation from outside."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..animation.fitting import MotionFunction
from ..geometry.vectors import Array, dot, norm, unit
from .contacts import Obstacles
from .timesteps import Steps

# In hertz.
_GUST_FREQUENCIES = np.array([0.3, 0.7, 1.3, 2.3])
# The size of a gust in metres, so that neighbouring strands do not move as one.
_GUST_SIZE = 2.0
# Blender's noise adds from -0.5 to 1 times its amount to the strength, and 0.168 on average. This
# polynomial gives the gusts, which run from -1 to 1 with a mean square of 1/8, that range and mean.
_GUST_TO_NOISE = (0.094, 0.75, 0.156)

# The columns of `Wind.state`.
ORIGIN, DIRECTION, STRENGTH, NOISE = slice(0, 3), slice(3, 6), slice(6, 7), slice(7, 8)


@dataclass(frozen=True)
class Falloff:
    """The fraction of a force field's strength that is left at a distance."""

    power: float | Array = 0.0
    min_distance: float | Array = 0.0
    max_distance: float | Array = np.inf

    def __call__(self, distance: Array) -> Array:
        fraction = (1 + np.maximum(distance - self.min_distance, 0.0)) ** -self.power
        return np.where(distance > self.max_distance, 0.0, fraction)


@dataclass(frozen=True)
class FieldShape:
    """Where a force field acts. A value that changes with time is (frames, 1, 1)."""

    side: float | Array = 0.0
    """1 if it acts only in front of its origin, -1 if only behind, and 0 if on both sides."""
    from_plane: bool | Array = True
    """Whether `falloff` measures from the field's XY plane, instead of from its origin."""
    from_axis: bool | Array = False
    """Whether `falloff` measures from the field's Z axis, instead of from its origin."""
    is_cone: bool | Array = False
    """Whether `radial` takes the angle from the Z axis in degrees, instead of the distance."""
    falloff: Falloff = Falloff()
    radial: Falloff = Falloff()

    def fraction(self, relative: Array, axis: Array) -> Array:
        """How much of the strength is left at these offsets from the origin."""
        ahead = dot(relative, axis)
        aside = norm(relative - ahead * axis)
        distance = np.hypot(np.where(self.from_axis, 0, ahead), np.where(self.from_plane, 0, aside))
        radial = np.where(self.is_cone, np.degrees(np.arctan2(aside, ahead)), aside)
        return np.asarray(self.falloff(distance) * self.radial(radial) * (self.side * ahead >= 0))

    @functools.cached_property
    def is_uniform(self) -> bool:
        falls_off = any(
            np.any(part.power) or np.any(np.isfinite(part.max_distance))
            for part in (self.falloff, self.radial)
        )
        return not (falls_off or np.any(self.side))


_UNIFORM = FieldShape()


@dataclass(frozen=True)
class Wind:
    """One of Blender's wind fields. It blows along its own Z."""

    state: MotionFunction
    """Rows of origin, direction, strength and noise."""
    seed: int = 0
    shape: Callable[[Array], FieldShape] = lambda _: _UNIFORM
    """From frames to the shape at those frames."""

    def acceleration(self, points: Array, frames: Array, steps: Steps) -> Array:
        """`points` is (frames, points, 3), and the result can be broadcast to that."""
        state = self.state(frames)[:, None]
        axis = unit(state[..., DIRECTION])
        strength = state[..., STRENGTH]
        if state[..., NOISE].any():
            noise = np.polyval(_GUST_TO_NOISE, self._gusts(points[0], frames, steps))
            strength = strength + state[..., NOISE] * noise
        shape = self.shape(frames)
        if not shape.is_uniform:
            strength = strength * shape.fraction(points - state[..., ORIGIN], axis)
        return np.asarray(strength * axis)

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
    gravity: Array | MotionFunction
    """A constant vector, or one for each frame."""
    winds: Sequence[Wind] = ()
    obstacles: Obstacles | None = None

    def __bool__(self) -> bool:
        return bool(callable(self.gravity) or self.gravity.any() or self.winds or self.obstacles)

    def has_gusts(self, frame: float) -> bool:
        states = (wind.state(np.array([frame]))[0] for wind in self.winds)
        return any(state[NOISE].all() for state in states)

    def gravity_at(self, frames: Array) -> Array:
        """(frames, 3), or (1, 3) if it is constant."""
        return self.gravity(frames) if callable(self.gravity) else self.gravity[None]

    def acceleration(self, points: Array, steps: Steps) -> Array:
        """`points` is (simulated steps, ..., 3). The result has that shape, and is read-only."""
        return self.acceleration_at(points, steps.frames[steps.simulated], steps)

    def acceleration_at(self, points: Array, frames: Array, steps: Steps) -> Array:
        flat = points.reshape(len(points), -1, 3)
        total = self.gravity_at(frames)[:, None]
        for wind in self.winds:
            total = total + wind.acceleration(flat, frames, steps)
        return np.broadcast_to(total, flat.shape).reshape(points.shape)
