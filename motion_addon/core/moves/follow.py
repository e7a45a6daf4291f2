"""Carry an object along a route, which may itself move and bend."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..animation.easing import eased
from ..animation.fitting import finest_step, fit, merge_cuts, whole_frames
from ..animation.layers import NO_OFFSET, Layer, Mix, layer_tolerance
from ..animation.moving_frame import MovingFrame, carry
from ..geometry import quaternions
from ..geometry.polyline import link_lengths
from ..geometry.vectors import UP, Array, dot, index_before, unit
from ..jobs import Job
from .path_frames import Line, Steering, route

# A lap that ends this close to a frame is taken to end on it.
_ROUNDING = 1e-6


class Course:
    """The route at each of some frames, and how its object moves between them."""

    def __init__(self, frames: Array, mover: MovingFrame | None, start: float) -> None:
        self.frames, self._mover = frames, mover
        self._ups = np.tile(UP, (len(frames), 1))
        if mover:
            self._ups = quaternions.rotate(mover.since(np.array([start]), frames)[1], UP)
        self._routes: list[Array] = []
        self.closed = False

    def add(self, line: Line, steps: int, steering: Steering) -> None:
        """The line at the next of the frames."""
        index = len(self._routes)
        rows = route(line, steps, self._ups[index], steering)
        if index and dot(rows[0, 3:], self._routes[-1][0, 3:]) < 0:
            rows[:, 3:] *= -1
        self._routes.append(rows)
        self.closed = line.closed
        if index + 1 == len(self.frames):
            self._table = np.array(self._routes)
            self._lengths = link_lengths(self._table[..., :3]).sum(axis=1)

    @property
    def moves(self) -> bool:
        return self._mover is not None or len(self.frames) > 1

    def length(self, frames: Array) -> Array:
        return np.asarray(np.interp(frames, self.frames, self._lengths))

    def poses(self, shares: Array, frames: Array) -> tuple[Array, Array]:
        """Beyond its ends, an open route goes straight on and a closed one goes round."""
        before = index_before(self.frames, frames)
        points, turns = self._on(before, shares, frames)
        if len(self.frames) > 1:
            after = np.minimum(before + 1, len(self.frames) - 1)
            weight = (np.interp(frames, self.frames, np.arange(len(self.frames))) - before)[:, None]
            later, later_turns = self._on(after, shares, frames)
            points += weight * (later - points)
            turns += weight * (quaternions.nearest_sign(later_turns, turns) - turns)
        return points, unit(turns)

    def _on(self, which: Array, shares: Array, frames: Array) -> tuple[Array, Array]:
        table, steps = self._table, self._table.shape[1] - 1
        laps = np.floor(shares) if self.closed else np.zeros_like(shares)
        place = (shares - laps) * steps
        index = np.clip(place.astype(int), 0, steps - 1)
        first, second = table[which, index], table[which, index + 1]
        rows = first + np.clip(place - index, 0.0, 1.0)[:, None] * (second - first)
        points, turns = rows[:, :3], unit(rows[:, 3:])
        beyond = (place - np.clip(place, 0, steps)) / steps * self._lengths[which]
        points += quaternions.rotate(turns, beyond[:, None] * [0.0, 1.0, 0.0])
        # A full turn leaves a quaternion with the other sign.
        turns *= np.sign(dot(table[which, 0, 3:], table[which, -1, 3:]) + 1e-30) ** laps[:, None]
        if self._mover is None:
            return points, turns
        matrices, moved = self._mover.since(self.frames[which], frames)
        return carry(matrices, points), quaternions.multiply(moved, turns)


@dataclass(frozen=True)
class Journey:
    """One object's timing."""

    start: float
    frames: float
    """For one trip."""
    end: float
    repeat: str
    ease: str
    bounce: float
    behind: float = 0.0
    """How far it is behind the first, and then how long the whole train is."""
    train: float = 0.0
    in_shares: bool = False
    """Whether those two are shares of the length."""

    def shares(self, frames: Array, course: Course) -> Array:
        trips = (np.clip(frames, self.start, self.end) - self.start) / self.frames
        if self.repeat == "LOOP":
            laps = np.floor(trips + _ROUNDING)
            done = laps + self._eased(trips - laps)
        elif self.repeat == "PING_PONG":
            laps = np.floor(trips)
            done = np.where(laps % 2, 1 - self._eased(trips - laps), self._eased(trips - laps))
        else:
            done = self._eased(trips)
        length = 1.0 if self.in_shares else course.length(frames)
        if course.closed:
            return np.asarray(done - self.behind / length)
        if self.repeat != "LOOP":
            return np.asarray(done + (self.train * (1 - done) - self.behind) / length)
        if not self.train:
            return np.asarray(done - laps)
        return np.asarray((done - self.behind / length + _ROUNDING) % 1.0)

    def _eased(self, t: Array) -> Array:
        return np.asarray(eased(self.ease, np.clip(t, 0.0, 1.0), self.bounce))


@dataclass(frozen=True)
class Traveller:
    """As it stands at its start."""

    position: Array
    facing: Array | None
    """The quaternion of its right, forward and up. None if it does not turn."""
    parent: MovingFrame | None
    waits: bool
    """Whether it is on the curve before its start."""


def follow_layer(
    course: Course, journey: Journey, traveller: Traveller, baked: tuple[float, float]
) -> Job[Layer]:
    """What its own keys do after the start is added. What its parent does is not."""
    start, end = np.array([journey.start]), journey.end

    def motion(frames: Array) -> Array:
        points, turns = course.poses(journey.shares(frames, course), frames)
        rest, facing = traveller.position, traveller.facing
        if traveller.parent:
            matrices, moved = traveller.parent.since(start, frames)
            rest = carry(matrices, rest)
            facing = None if facing is None else quaternions.multiply(moved, facing)
        rows = np.tile(NO_OFFSET, (len(frames), 1))
        rows[:, :3] = points - rest
        if facing is not None:
            rows[:, 3:7] = quaternions.multiply(turns, quaternions.inverse(facing))
        return rows

    first, last = journey.start, end
    if course.moves or traveller.parent:
        first, last = min(first, baked[0]) if traveller.waits else first, max(last, baked[1])
    edges = merge_cuts(whole_frames(first, last)[[0, -1]], np.append(start, end))
    cuts = merge_cuts(edges, np.arange(journey.start, end, journey.frames))
    track = yield from fit(motion, merge_cuts(cuts, whole_frames(first, last)), layer_tolerance)
    if not traveller.waits:
        track = track.after_holding(first - finest_step(cuts), NO_OFFSET)
    return Layer(Mix.WORLD, track, end=end)
