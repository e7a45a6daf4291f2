"""An object's way between where it stands and somewhere else, as rows of a layer.

A *way* gives the offset, the turn and the size at times from 0 to 1.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ..animation.easing import eased
from ..animation.fitting import finest_step, fit, whole_frames
from ..animation.layers import LOCATION, ROTATION, SCALE, layer_tolerance
from ..animation.track import Track
from ..animation.transforms import HIDDEN
from ..geometry import quaternions
from ..geometry.vectors import Array, norm
from ..jobs import Job

Way: TypeAlias = Callable[[Array], Array]


@dataclass(frozen=True)
class Tween:
    """The way straight in from a pose, or straight out to it."""

    offset: Array
    rotation: Array
    """XYZ Euler angles, which may hold whole turns."""
    scale: Array
    arrives: bool
    ease: str
    bounce: float

    def __call__(self, times: Array) -> Array:
        progress = np.asarray(eased(self.ease, times, self.bounce))[:, None]
        away = 1 - progress if self.arrives else progress
        turn = quaternions.from_euler(away * self.rotation)
        return np.hstack([away * self.offset, turn, 1 + away * (self.scale - 1)])

    def varied(self, random_values: Array, randomness: float) -> Tween:
        """Offset and turn each gain a vector of up to `randomness` times their length."""
        shifts = randomness * random_values[:6].reshape(2, 3) / np.sqrt(3)
        return replace(
            self,
            offset=self.offset + norm(self.offset) * shifts[0],
            rotation=self.rotation + norm(self.rotation) * shifts[1],
            scale=self.scale
            + np.minimum(self.scale, abs(self.scale - 1)) * randomness * random_values[6],
        )


def draw_random_values(count: int, seed: int) -> Array:
    """A row from -1 to 1 for each object's `varied`. One more object changes no other's row."""
    return np.random.Generator(np.random.PCG64([seed, 1])).uniform(-1.0, 1.0, (count, 7))


def relative(poses: Way, time: float) -> Way:
    """The same motion, as offsets from its own pose at one time."""
    home = poses(np.array([time]))

    def way(times: Array) -> Array:
        rows = poses(times)
        turn = quaternions.multiply(rows[:, ROTATION], quaternions.inverse(home[:, ROTATION]))
        shift = rows[:, LOCATION] - home[:, LOCATION]
        return np.hstack([shift, turn, rows[:, SCALE] / home[:, SCALE]])

    return way


def track_of(way: Way, start: float, frames: float, arms: Array, hidden: str) -> Job[Track]:
    """`hidden` is BEFORE, AFTER or empty.

    The columns of `arms` add up to the vector from the object's origin to the point that it turns
    and grows about. Each lies along one of its own axes.
    """
    cuts = whole_frames(start, start + frames)

    def motion(at: Array) -> Array:
        rows = way(np.clip((at - start) / (cuts[-1] - start), 0.0, 1.0))
        rows[:, SCALE] = np.maximum(rows[:, SCALE], HIDDEN)
        moved = quaternions.rotate(rows[:, ROTATION], rows[:, SCALE] @ arms.T)
        rows[:, LOCATION] += arms.sum(axis=1) - moved
        return rows

    track = yield from fit(motion, cuts, layer_tolerance)
    instant = finest_step(cuts)
    if hidden == "BEFORE":
        return track.after_holding(start - instant, _shrunk(track.controls[0, 0]))
    if hidden == "AFTER":
        return replace(track.then(cuts[-1] + instant, track.last), last=_shrunk(track.last))
    return track


def _shrunk(row: Array) -> Array:
    return np.append(row[: SCALE.start], np.full(3, HIDDEN))
