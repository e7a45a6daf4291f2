"""The layer that makes a moving transform springy."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..animation.fitting import MotionFunction, fit, merge_cuts, scale_tolerance, travel_tolerance
from ..animation.layers import NO_OFFSET, Layer, Mix, layer_tolerance
from ..animation.track import Track
from ..animation.transforms import Decomposer, as_matrices
from ..geometry import quaternions
from ..geometry.vectors import Array, index_before, norm, unit
from ..jobs import Job, subrange
from .oscillator import ClassicSpring, DampedSpring

GOAL_TOLERANCE = 2e-5
# An offset multiplies scale, so it cannot lift a scale that is next to nothing.
_SMALLEST_SCALE_FOR_OFFSETS = 0.02
# An undershoot stops here, since a negative scale would show the object inside out.
_SMALLEST_SCALE = 1e-5


@dataclass(frozen=True)
class Extras:
    loop: bool = False
    influence: Track | None = None
    leader: Track | None = None
    """Matrices that carry the goal along."""
    keep_offset: bool = True
    """Whether the goal keeps its first place beside the leader, instead of lying on it."""
    pull: Track | None = None
    """Added to the goal's location."""
    push: Callable[[MotionFunction], Job[MotionFunction]] | None = None
    """From the free path to how far forces and contacts move the object off it."""


_NO_EXTRAS = Extras()


class _Moving:
    """Matrices as location, quaternion and scale, none of which jumps between frames."""

    def __init__(self, matrices: Track) -> None:
        self._matrices, self._grid = matrices, matrices.grid
        on_grid = as_matrices(matrices(self._grid))
        self._decomposer = Decomposer(self._grid, on_grid)
        _, rotation, self.scales = self._decomposer.split(self._grid, on_grid)
        self._facing = quaternions.continuous(quaternions.from_matrix(rotation))

    def __call__(self, frames: Array) -> tuple[Array, Array, Array]:
        matrices = as_matrices(self._matrices(frames))
        location, rotation, scale = self._decomposer.split(frames, matrices)
        near = self._facing[index_before(self._grid, frames)]
        return location, quaternions.nearest_sign(quaternions.from_matrix(rotation), near), scale


class _Goal:
    """Where the spring is at rest: the object's own motion, led and pulled."""

    def __init__(self, world: Track, parts: tuple[bool, bool, bool], extras: Extras) -> None:
        self.own, self._parts, self._extras = _Moving(world), parts, extras
        self._leader = _Moving(extras.leader) if extras.leader else None
        lead = (self._leader or self.own)(world.frames[:1])
        self._place, facing, _ = lead if extras.keep_offset else self.own(world.frames[:1])
        self._undo = quaternions.inverse(quaternions.nearest_sign(facing, lead[1]))
        self.cuts = world.frames
        for track in filter(None, (extras.pull, extras.leader)):
            self.cuts = merge_cuts(self.cuts, track.frames)
        self._grid = np.union1d(world.grid, (extras.leader or world).grid)
        self._facing = self._led(self._grid, self.own(self._grid))[1]
        # The sum of the small turns is a vector that a spring can chase through whole spins.
        turns = _turn(self._facing[:-1], self._facing[1:])
        self._turned = np.cumsum(np.vstack([np.zeros(3), turns]), axis=0)

    def __call__(self, frames: Array, own: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        """Rows of location, summed turn and scale, and the leader's turn."""
        location, facing, carry = self._led(frames, own)
        before = index_before(self._grid, frames)
        turned = self._turned[before] + _turn(self._facing[before], facing)
        return np.hstack([location, turned, own[2]]), carry

    def _led(self, frames: Array, own: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        location, facing, _ = own
        carry = np.tile(quaternions.IDENTITY, (len(frames), 1))
        if self._leader:
            place, turn, _ = self._leader(frames)
            if self._parts[1]:
                carry = quaternions.multiply(turn, self._undo)
                facing = quaternions.multiply(carry, facing)
            if self._parts[0]:
                location = place + quaternions.rotate(carry, location - self._place)
        if self._extras.pull:
            location = location + self._extras.pull(frames)
        return location, facing, carry


def spring_layer(
    world: Track,
    spring: DampedSpring | ClassicSpring,
    fps: float,
    parts: tuple[bool, bool, bool],
    extras: Extras = _NO_EXTRAS,
) -> Job[Layer]:
    """`world` holds matrices. `parts` says which of location, rotation and scale are sprung."""
    rest = _Goal(world, parts, extras)
    fitting = fit(lambda frames: rest(frames, rest.own(frames))[0], rest.cuts, _goal_tolerance)
    goal = yield from subrange(fitting, 0.0, 0.3)
    response = spring.follow(goal, fps, loop=extras.loop)
    pushed = None
    if extras.push and parts[0]:
        pushed = yield from subrange(extras.push(lambda at: response(at)[:, :3]), 0.3, 0.6)
    size = np.abs(rest.own.scales).max(axis=0)
    side = np.where(rest.own.scales.sum(axis=0) < 0, -1.0, 1.0)
    least = (rest.own.scales * side).min(axis=0)
    floor = np.where(least < -_SMALLEST_SCALE * size, -np.inf, _SMALLEST_SCALE * size)
    absolute = parts[2] and bool(np.any(least < _SMALLEST_SCALE_FOR_OFFSETS * size))

    def layer(frames: Array) -> Array:
        location, rotation, own_scale = own = rest.own(frames)
        wanted, carry = rest(frames, own)
        weight = extras.influence(frames) if extras.influence else np.ones(1)
        lag = (response(frames) - wanted) * np.repeat(parts, 3)
        shift = weight * (wanted[:, :3] - location + lag[:, :3] + (pushed(frames) if pushed else 0))
        swing = quaternions.from_vector(weight * lag[:, 3:6])
        if extras.leader:
            swing = quaternions.multiply(swing, _part_of(carry, weight))
        scale = side * np.maximum(side * (own_scale + weight * lag[:, 6:]), floor)
        if absolute:
            return np.hstack([location + shift, quaternions.multiply(swing, rotation), scale])
        ratio = np.ones_like(scale)
        np.divide(scale, own_scale, out=ratio, where=parts[2] & (own_scale != 0))
        return np.hstack([shift, swing, ratio])

    def tolerance(rows: Array) -> Array:
        allowed = layer_tolerance(rows)
        # An offset is no more exact than the goal that it is measured from.
        allowed[:3] = np.maximum(allowed[:3], goal.tolerance[:3])
        return allowed

    cuts = merge_cuts(goal.frames, spring.corners(goal, fps, loop=extras.loop))
    if extras.influence:
        cuts = merge_cuts(cuts, extras.influence.frames)
    track = yield from subrange(fit(layer, cuts, tolerance), 0.6, 1.0)
    if absolute:
        return Layer(Mix.REPLACE, track)
    if extras.loop or extras.leader:
        return Layer(Mix.WORLD, track, extras.loop)
    return Layer(Mix.WORLD, track.then(track.frames[-1] + 0.5, NO_OFFSET))


def _turn(start: Array, end: Array) -> Array:
    return quaternions.to_vector(quaternions.multiply(end, quaternions.inverse(start)))


def _part_of(turn: Array, share: Array) -> Array:
    """Not the short way round, so that it does not jump as the turn passes a half."""
    axis = turn[:, 1:]
    return quaternions.from_vector(unit(axis) * 2 * np.arctan2(norm(axis), turn[:, :1]) * share)


def _goal_tolerance(rows: Array) -> Array:
    return np.concatenate(
        [
            travel_tolerance(rows[:, :3], GOAL_TOLERANCE),
            np.full(3, 2 * GOAL_TOLERANCE),
            scale_tolerance(rows[:, 6:], GOAL_TOLERANCE),
        ]
    )
