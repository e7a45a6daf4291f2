"""The even steps of a simulation, and reading its inputs at each."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .arrays import Array
from .bezier import bernstein
from .fitting import Motion, finest_step
from .jobs import Job
from .track import Track

LEAD = 3
"""The steps before the start that tell how fast the inputs were already moving."""

_STEPS_PER_SECOND = 120
_STEPS_PER_SWING = 48
# Bounds the memory and the time that a very fast spring can cost.
_MOST_POINT_STEPS = 10_000_000
_MOST_STEPS = 500_000
# A cubic through four frames misses by about this share of their fourth difference.
_CUBIC_ERROR = 3 / 128


@dataclass(frozen=True)
class Steps:
    first: int
    """Inputs are read from `first` to `last`, and simulated from `start` to `end`."""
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
        """Steps short enough for a swing of `period` seconds."""
        wanted = max(_STEPS_PER_SECOND, _STEPS_PER_SWING / period) / fps
        allowed = min(_MOST_STEPS, _MOST_POINT_STEPS / points) / (end - start + 1)
        # Blender merges keys that are closer than a hundredth of a frame.
        per_frame = max(1, round(min(wanted, allowed, 1 / finest_step(np.array([start, end])))))
        if loop:
            return cls(start, start, end, end, per_frame, fps, loop)
        # The frame after the end serves motion blur.
        return cls(start - LEAD, start, end + 1, end + 1, per_frame, fps, loop)

    @property
    def seconds(self) -> float:
        return 1 / (self.per_frame * self.fps)

    @property
    def frames(self) -> Array:
        count = (self.last - self.first) * self.per_frame + 1
        return np.asarray(self.first + np.arange(count) / self.per_frame)

    @property
    def simulated(self) -> slice:
        start, end = ((frame - self.first) * self.per_frame for frame in (self.start, self.end))
        return slice(start, end + 1)

    def padded(self, values: Array) -> Array:
        """Values of the simulated steps, held over the others."""
        before, after = self.start - self.first, self.last - self.end
        widths = [(before * self.per_frame, after * self.per_frame), *[(0, 0)] * (values.ndim - 1)]
        return np.pad(values, widths, mode="edge")

    def motion(self, rows: Array) -> Motion:
        """Straight lines between one row for each step."""

        def between(frames: Array) -> Array:
            place = np.clip((frames - self.first) * self.per_frame, 0, len(rows) - 1)
            index = np.minimum(place.astype(int), len(rows) - 2)
            before = rows[index]
            return np.asarray(before + (place - index)[:, None] * (rows[index + 1] - before))

        return between

    def track(self, rows: Array, tolerance: Array) -> Track:
        """A smooth piece for each frame, or one for each step in frames where that would miss."""
        count, moves = self.per_frame, np.diff(rows, axis=0)
        before = np.vstack([moves[-1:] if self.loop else moves[:1], moves])
        after = np.vstack([moves, moves[:1] if self.loop else moves[-1:]])
        # Beside a jump or a bounce, the full slope would overshoot.
        steepest = 3 * np.minimum(np.abs(before), np.abs(after))
        slopes = np.clip((before + after) / 2, -steepest, steepest)
        whole = _hermite(rows[::count], count * slopes[::count])
        inner = bernstein(np.arange(count) / count) @ whole
        rough = np.any(np.abs(inner - rows[:-1].reshape(inner.shape)) > tolerance, axis=(1, 2))
        starts = np.flatnonzero(np.repeat(rough, count) | (np.arange(len(moves)) % count == 0))
        controls, fine = whole[starts // count], rough[starts // count]
        if fine.any():
            pieces = _hermite(rows, slopes)[starts[fine]]
            lines = pieces[:, :1] + np.linspace(0, 1, 4)[:, None] * moves[starts[fine], None]
            # A curve that bulges far from its line is rounding a corner that it should take.
            gentle = np.abs(pieces - lines).max(axis=1, keepdims=True) < 4 * tolerance
            controls[fine] = np.where(gentle, pieces, lines)
        return Track(np.append(self.frames[starts], self.last), controls, rows[-1], tolerance)


def _hermite(values: Array, slopes: Array) -> Array:
    start, end = values[:-1], values[1:]
    return np.stack([start, start + slopes[:-1] / 3, end - slopes[1:] / 3, end], axis=1)


def fade(frames: Array, end: float) -> Array:
    """1 up to the last frame and its motion blur, and 0 from the next frame on."""
    return np.asarray(np.clip(2 + 2 * (end - frames), 0.0, 1.0))


def sample(
    read: Callable[[float], Array], steps: Steps, tolerance: Callable[[Array], Array] | None
) -> Job[Array]:
    """One row for each step. Between frames it is only read where a cubic would not do.

    Without a tolerance, only whole frames are read, in order.
    """
    count = steps.last - steps.first
    rows = []
    for index in range(count + 1):
        rows.append(read(steps.first + index))
        if index % 8 == 0:
            yield 0.5 * index / count
    whole = np.array(rows)
    padded = np.pad(whole, ((2, 2), (0, 0)), mode="edge")
    t = np.arange(steps.per_frame) / steps.per_frame
    nodes = (-1, 0, 1, 2)
    weights = [math.prod((t - j) / (i - j) for j in nodes if j != i) for i in nodes]
    basis = np.transpose(weights).astype(whole.dtype)
    values = np.empty((count * steps.per_frame + 1, whole.shape[1]), dtype=whole.dtype)
    values[-1] = whole[-1]
    for index, inner in enumerate(values[:-1].reshape(count, steps.per_frame, -1)):
        np.add(basis @ (padded[index + 1 : index + 5] - whole[index]), whole[index], out=inner)
    if tolerance is None:
        return values
    bent = np.any(_CUBIC_ERROR * np.abs(np.diff(padded, 4, axis=0)) > tolerance(whole), axis=1)
    rough = np.flatnonzero(bent[:-1] | bent[1:]).tolist()
    for done, index in enumerate(rough):
        for step in range(1, steps.per_frame):
            values[index * steps.per_frame + step] = read(steps.first + index + t[step])
        if done % 2 == 0:
            yield 0.5 + 0.5 * done / len(rough)
    return values
