"""Carry an object along a path, which may itself move and bend."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..animation.compression import LoopedLayer
from ..animation.easing import eased
from ..animation.fitting import finest_step, fit, merge_cuts, whole_frames
from ..animation.layers import LOCATION, NO_OFFSET, ROTATION, Layer, Mix, layer_tolerance
from ..animation.moving_frame import MovingFrame, carry
from ..geometry import quaternions
from ..geometry.polyline import Line, link_lengths
from ..geometry.vectors import UP, Array, dot, index_before, unit
from ..jobs import Job
from .path_frames import Steering, route

# A lap that ends this close to a frame is taken to end on it.
_ROUNDING = 1e-6


class Course:
    """A path that may move and deform. It is sampled at `frames`, and blended between them.

    Each sample is (steps + 1, 7): positions and quaternions, evenly spaced along the path. `mover`
    is the motion of the curve object.
    """

    def __init__(self, frames: Array, mover: MovingFrame | None, start: float) -> None:
        self.frames = frames
        self._mover = mover
        self._ups = np.tile(UP, (len(frames), 1))
        if mover:
            _, turns = mover.since(np.array([start]), frames)
            self._ups = quaternions.rotate(turns, UP)
        self._routes: list[Array] = []
        self.closed = False

    def add(self, line: Line, steps: int, steering: Steering) -> None:
        """Give the path's shape at the next of the frames."""
        index = len(self._routes)
        rows = route(line, steps, self._ups[index], steering)
        if index and dot(rows[0, ROTATION], self._routes[-1][0, ROTATION]) < 0:
            rows[:, ROTATION] *= -1
        self._routes.append(rows)
        self.closed = line.closed
        if index + 1 == len(self.frames):
            self._table = np.array(self._routes)
            self._lengths = link_lengths(self._table[..., LOCATION]).sum(axis=1)

    @property
    def moves(self) -> bool:
        return self._mover is not None or len(self.frames) > 1

    def length(self, frames: Array) -> Array:
        return np.asarray(np.interp(frames, self.frames, self._lengths))

    def poses(self, fractions: Array, frames: Array) -> tuple[Array, Array]:
        """Positions and quaternions at these fractions of the length, one for each frame.

        Beyond its ends, an open path goes straight on and a closed one goes round.
        """
        before = index_before(self.frames, frames)
        points, turns = self._poses_on_samples(before, fractions, frames)
        if len(self.frames) > 1:
            after = np.minimum(before + 1, len(self.frames) - 1)
            weight = (np.interp(frames, self.frames, np.arange(len(self.frames))) - before)[:, None]
            later, later_turns = self._poses_on_samples(after, fractions, frames)
            points += weight * (later - points)
            turns += weight * (quaternions.nearest_sign(later_turns, turns) - turns)
        return points, unit(turns)

    def _poses_on_samples(
        self, samples: Array, fractions: Array, frames: Array
    ) -> tuple[Array, Array]:
        table = self._table
        steps = table.shape[1] - 1
        laps = np.floor(fractions) if self.closed else np.zeros_like(fractions)
        place = (fractions - laps) * steps
        index = np.clip(place.astype(int), 0, steps - 1)
        first, second = table[samples, index], table[samples, index + 1]
        rows = first + np.clip(place - index, 0.0, 1.0)[:, None] * (second - first)
        points, turns = rows[:, LOCATION], unit(rows[:, ROTATION])
        beyond = (place - np.clip(place, 0, steps)) / steps * self._lengths[samples]
        points += quaternions.rotate(turns, beyond[:, None] * [0.0, 1.0, 0.0])
        # A full turn leaves a quaternion with the other sign.
        agreement = dot(table[samples, 0, ROTATION], table[samples, -1, ROTATION])
        turns *= np.sign(agreement + 1e-30) ** laps[:, None]
        if self._mover is None:
            return points, turns
        matrices, moved = self._mover.since(self.frames[samples], frames)
        return carry(matrices, points), quaternions.multiply(moved, turns)


@dataclass(frozen=True)
class Journey:
    """One object's timing."""

    start: float
    frames: float
    """The duration of one trip."""
    end: float
    repeat: str
    ease: str
    bounce: float
    behind: float = 0.0
    """How far this object is behind the first one."""
    train: float = 0.0
    """How far the last object is behind the first one."""
    is_relative: bool = False
    """Whether `behind` and `train` are fractions of the path's length, and not distances."""

    def fractions(self, frames: Array, course: Course) -> Array:
        """Where the object is at each frame, as a fraction of the path's length."""
        trips = (np.clip(frames, self.start, self.end) - self.start) / self.frames
        if self.repeat == "LOOP":
            laps = np.floor(trips + _ROUNDING)
            progress = laps + self._eased(trips - laps)
        elif self.repeat == "PING_PONG":
            laps = np.floor(trips)
            progress = np.where(laps % 2, 1 - self._eased(trips - laps), self._eased(trips - laps))
        else:
            progress = self._eased(trips)
        length = 1.0 if self.is_relative else course.length(frames)
        if course.closed:
            return np.asarray(progress - self.behind / length)
        if self.repeat != "LOOP":
            return np.asarray(progress + (self.train * (1 - progress) - self.behind) / length)
        if not self.train:
            return np.asarray(progress - laps)
        return np.asarray((progress - self.behind / length + _ROUNDING) % 1.0)

    def _eased(self, t: Array) -> Array:
        return np.asarray(eased(self.ease, np.clip(t, 0.0, 1.0), self.bounce))


@dataclass(frozen=True)
class Traveller:
    """The object that follows the path, as it stands at its start."""

    position: Array
    facing: Array | None
    """The quaternion of its right, forward and up. None if it does not turn."""
    parent: MovingFrame | None
    waits: bool
    """Whether it is on the curve before its start."""


def keyed_frames(
    journey: Journey, traveller: Traveller, baked: tuple[float, float], *, course_moves: bool
) -> tuple[float, float]:
    """The frames over which the layer changes. `baked` are all those that may be shown."""
    if not (course_moves or traveller.parent):
        return journey.start, journey.end
    first, last = baked
    return min(journey.start, first) if traveller.waits else journey.start, max(journey.end, last)


def loop_period(journey: Journey) -> float | None:
    """The frames after which a layer repeats, if nothing else moves and that saves any keys."""
    if journey.repeat == "ONCE":
        return None
    # Two trips: there and back, or two laps, since a full turn changes a quaternion's sign.
    period = 2 * journey.frames
    # The rounding of the keys' frames adds up with each repeat, so the period must not be tiny
    # beside those frames.
    period *= math.ceil(max(abs(journey.start) / 8, 1.0) / period)
    return period if 2 * period < journey.end - journey.start else None


def follow_layer(
    course: Course,
    journey: Journey,
    traveller: Traveller,
    baked: tuple[float, float],
    period: float | None = None,
) -> Job[Layer]:
    """The object's own keys still add their motion after the start. Its parent's is cancelled.

    With a `period`, only that many frames are keyed, and they repeat.
    """
    start = np.array([journey.start])
    end = journey.end

    def motion(frames: Array) -> Array:
        points, turns = course.poses(journey.fractions(frames, course), frames)
        rest, facing = traveller.position, traveller.facing
        if traveller.parent:
            matrices, moved = traveller.parent.since(start, frames)
            rest = carry(matrices, rest)
            facing = None if facing is None else quaternions.multiply(moved, facing)
        rows = np.tile(NO_OFFSET, (len(frames), 1))
        rows[:, LOCATION] = points - rest
        if facing is not None:
            rows[:, ROTATION] = quaternions.multiply(turns, quaternions.inverse(facing))
        return rows

    first, last = keyed_frames(journey, traveller, baked, course_moves=course.moves)
    if period:
        last = first + period
    edges = merge_cuts(whole_frames(first, last)[[0, -1]], np.append(start, end))
    cuts = merge_cuts(edges, np.arange(journey.start, min(end, last), journey.frames))
    track = yield from fit(motion, merge_cuts(cuts, whole_frames(first, last)), layer_tolerance)
    if period:
        before = None if traveller.waits else NO_OFFSET
        return LoopedLayer(Mix.WORLD, track, end=end, before=before)
    if not traveller.waits:
        track = track.after_holding(first - finest_step(cuts), NO_OFFSET)
    return Layer(Mix.WORLD, track, end=end)
