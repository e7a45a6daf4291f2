"""The even steps of a simulation, and reading its inputs at each."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..animation.fitting import MotionFunction, finest_step
from ..animation.track import Track
from ..bezier import bernstein
from ..geometry.vectors import Array
from ..jobs import Job

LEAD = 3
"""The steps before the start that tell how fast the inputs were already moving."""

_STEPS_PER_SECOND = 120
_STEPS_PER_SWING = 48
# Bounds the memory and the time that a very fast spring can cost.
_MAX_POINT_STEPS = 10_000_000
_MAX_STEPS = 500_000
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
        allowed = min(_MAX_STEPS, _MAX_POINT_STEPS / points) / (end - start + 1)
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

    def motion(self, rows: Array) -> MotionFunction:
        """Straight lines between one row for each step."""

        def between(frames: Array) -> Array:
            place = np.clip((frames - self.first) * self.per_frame, 0, len(rows) - 1)
            index = np.minimum(place.astype(int), len(rows) - 2)
            before = rows[index]
            return np.asarray(before + (place - index)[:, None] * (rows[index + 1] - before))

        return between

    def track(self, rows: Array, tolerance: Array) -> Track:
        """A smooth piece for each frame, or one for each step in frames where that would miss."""
        moves, before, after = self._moves(rows)
        # Beside a jump or a bounce, the full slope would overshoot.
        steepest = 3 * np.minimum(np.abs(before), np.abs(after))
        slopes = np.clip((before + after) / 2, -steepest, steepest)

        def fine_pieces(starts: Array) -> Array:
            pieces = _hermite(rows, slopes, starts, 1)
            lines = pieces[:, :1] + np.linspace(0, 1, 4)[:, None] * moves[starts, None]
            # A curve that bulges far from its line is rounding a corner that it should take.
            gentle = np.abs(pieces - lines).max(axis=1, keepdims=True) < 4 * tolerance
            return np.where(gentle, pieces, lines)

        def misses(smooth: Array) -> Array:
            return np.asarray(np.any(np.abs(smooth - rows[:-1]) > tolerance, axis=1))

        return self._track(rows, slopes, tolerance, misses, fine_pieces)

    def joint_track(self, rows: Array, tolerance: Array, misses: Callable[[Array], Array]) -> Track:
        """The same for channels that act together. Treating all alike lets their errors cancel.

        `misses` gets smoothed rows for all steps but the last, and tells which are too far off.
        """
        _, before, after = self._moves(rows)
        slopes = (before + after) / 2
        return self._track(
            rows, slopes, tolerance, misses, lambda at: _hermite(rows, slopes, at, 1)
        )

    def _moves(self, rows: Array) -> tuple[Array, Array, Array]:
        """Between the rows, into each row, and out of it."""
        moves = np.diff(rows, axis=0)
        before = np.vstack([moves[-1:] if self.loop else moves[:1], moves])
        return moves, before, np.vstack([moves, moves[:1] if self.loop else moves[-1:]])

    def _track(
        self,
        rows: Array,
        slopes: Array,
        tolerance: Array,
        misses: Callable[[Array], Array],
        fine_pieces: Callable[[Array], Array],
    ) -> Track:
        count, steps = self.per_frame, np.arange(len(rows) - 1)
        whole = _hermite(rows, slopes, steps[::count], count)
        smooth = (bernstein(np.arange(count) / count) @ whole).reshape(len(steps), -1)
        rough = np.asarray(misses(smooth).reshape(-1, count).any(axis=1))
        starts = np.flatnonzero(np.repeat(rough, count) | (steps % count == 0))
        controls, fine = whole[starts // count], rough[starts // count]
        if fine.any():
            controls[fine] = fine_pieces(starts[fine])
        return Track(np.append(self.frames[starts], self.last), controls, rows[-1], tolerance)


def _hermite(values: Array, slopes: Array, starts: Array, span: int) -> Array:
    start, end = values[starts], values[starts + span]
    leaving, arriving = slopes[starts] * (span / 3), slopes[starts + span] * (span / 3)
    return np.stack([start, start + leaving, end - arriving, end], axis=1)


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
