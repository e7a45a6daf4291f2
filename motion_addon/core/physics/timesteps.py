"""The evenly spaced time steps of a simulation, and sampling its inputs at each."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..animation.fitting import MotionFunction, finest_step
from ..animation.step_fitting import fit_steps
from ..animation.track import Track
from ..geometry.vectors import Array
from ..jobs import Job

LEAD_IN = 3
"""How many steps before the start are needed to tell how the inputs were already moving.

As many frames are sampled, since a frame has at least one step.
"""

_MIN_STEPS_PER_SECOND = 120
_MIN_STEPS_PER_PERIOD = 48
# These bound the memory and the time that a very fast spring can cost.
_MAX_POINT_STEPS = 10_000_000
_MAX_STEPS = 500_000
# A cubic through four frames misses by about this fraction of their fourth difference.
_CUBIC_ERROR = 3 / 128


@dataclass(frozen=True)
class Steps:
    """Inputs are sampled from frame `first` to `last`, and simulated from `start` to `end`."""

    first: int
    start: int
    end: int
    last: int
    per_frame: int
    fps: float
    loop: bool

    @classmethod
    def over(
        cls, start: int, end: int, fps: float, period: float, points: int, *, loop: bool
    ) -> Steps:
        """Steps short enough for an oscillation of `period` seconds, as far as memory allows."""
        wanted = max(_MIN_STEPS_PER_SECOND, _MIN_STEPS_PER_PERIOD / period) / fps
        allowed = min(_MAX_STEPS, _MAX_POINT_STEPS / points) / (end - start + 1)
        # Blender merges keys that are closer than a hundredth of a frame.
        per_frame = max(1, round(min(wanted, allowed, 1 / finest_step(np.array([start, end])))))
        if loop:
            return cls(start, start, end, end, per_frame, fps, loop)
        # The frame after the end serves motion blur.
        return cls(start - LEAD_IN, start, end + 1, end + 1, per_frame, fps, loop)

    @property
    def seconds(self) -> float:
        """The length of one step."""
        return 1 / (self.per_frame * self.fps)

    @property
    def frames(self) -> Array:
        """The frame of every step from `first` to `last`."""
        count = (self.last - self.first) * self.per_frame + 1
        return np.asarray(self.first + np.arange(count) / self.per_frame)

    @property
    def simulated(self) -> slice:
        """The part of `frames` from `start` to `end`."""
        start = (self.start - self.first) * self.per_frame
        end = (self.end - self.first) * self.per_frame
        return slice(start, end + 1)

    def padded(self, values: Array) -> Array:
        """Extend values of the simulated steps to all steps, by repeating the first and last."""
        widths = [(0, 0)] * values.ndim
        before, after = self.start - self.first, self.last - self.end
        widths[0] = before * self.per_frame, after * self.per_frame
        return np.pad(values, widths, mode="edge")

    def motion(self, rows: Array) -> MotionFunction:
        """Interpolate linearly between rows, of which there is one for each step."""

        def interpolate(frames: Array) -> Array:
            position = np.clip((frames - self.first) * self.per_frame, 0, len(rows) - 1)
            index = np.minimum(position.astype(int), len(rows) - 2)
            before = rows[index]
            return np.asarray(before + (position - index)[:, None] * (rows[index + 1] - before))

        return interpolate

    def track(self, rows: Array, tolerance: Array, max_keys: int | None = None) -> Track:
        """`fit_steps` on these steps."""
        return fit_steps(
            self.frames, rows, tolerance, self.per_frame, loop=self.loop, max_keys=max_keys
        )


def fade(frames: Array, end: float) -> Array:
    """A weight that is 1 up to frame `end` and its motion blur, and 0 from the next frame on."""
    return np.asarray(np.clip(2 + 2 * (end - frames), 0.0, 1.0))


def sample(
    read: Callable[[float], Array], steps: Steps, tolerance: Callable[[Array], Array] | None
) -> Job[Array]:
    """One row for each step, from `read`, which takes a frame.

    Whole frames are read in order, and the steps between them are interpolated by cubics. Where a
    cubic may miss by more than the tolerance, if there is one, those steps are read as well.
    """
    count = steps.last - steps.first
    rows = []
    for index in range(count + 1):
        rows.append(read(steps.first + index))
        yield 0.5 * index / count
    at_frames = np.array(rows)
    padded = np.pad(at_frames, ((2, 2), (0, 0)), mode="edge")
    subframes = np.arange(steps.per_frame) / steps.per_frame
    basis = _lagrange_basis(subframes).astype(at_frames.dtype)
    values = np.empty((count * steps.per_frame + 1, at_frames.shape[1]), dtype=at_frames.dtype)
    values[-1] = at_frames[-1]
    for index, in_frame in enumerate(values[:-1].reshape(count, steps.per_frame, -1)):
        neighbours = padded[index + 1 : index + 5]
        np.add(basis @ (neighbours - at_frames[index]), at_frames[index], out=in_frame)
    if tolerance is None:
        return values

    error = _CUBIC_ERROR * np.abs(np.diff(padded, 4, axis=0))
    is_rough = np.any(error > tolerance(at_frames), axis=1)
    rough_frames = np.flatnonzero(is_rough[:-1] | is_rough[1:]).tolist()
    for done, index in enumerate(rough_frames):
        for step in range(1, steps.per_frame):
            values[index * steps.per_frame + step] = read(steps.first + index + subframes[step])
            yield 0.5 + 0.5 * done / len(rough_frames)
    return values


def _lagrange_basis(t: Array) -> Array:
    """(times, 4): the weights of the values at -1, 0, 1 and 2 in the cubic through them."""
    nodes = (-1, 0, 1, 2)
    weights = []
    for node in nodes:
        weights.append(math.prod((t - other) / (node - other) for other in nodes if other != node))
    return np.transpose(weights)
