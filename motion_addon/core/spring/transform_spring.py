"""The layer that makes a moving transform springy.

The spring chases nine independent channels: location, accumulated rotation and scale. The
accumulated rotation is the sum of the small rotation vectors from each sample to the next, so it
keeps growing through whole spins. The layer holds the difference between response and goal.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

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
# An offset multiplies scale, so it cannot enlarge a scale that is almost zero.
_MIN_SCALE_FOR_OFFSETS = 0.02
# An undershoot stops here, since a negative scale would show the object inside out.
_MIN_SCALE = 1e-5

# The channels that the spring chases.
_LOCATION, _ROTATION, _SCALE = slice(0, 3), slice(3, 6), slice(6, 9)


@dataclass(frozen=True)
class Extras:
    loop: bool = False
    influence: Track | None = None
    leader: Track | None = None
    """The matrices of an object that the goal follows."""
    keep_offset: bool = True
    """Whether the goal keeps its first offset from the leader, instead of lying on it."""
    pull: Track | None = None
    """Added to the goal's location."""
    simulate: Callable[[MotionFunction], Job[MotionFunction]] | None = None
    """Takes the free path, and returns how far forces and contacts move the object off it."""


_NO_EXTRAS = Extras()


class _Transforms(NamedTuple):
    """One row for each frame. The rotations are quaternions."""

    location: Array
    rotation: Array
    scale: Array


class _ContinuousTransform:
    """Matrices as location, quaternion and scale, none of which changes sign between frames."""

    def __init__(self, matrices: Track) -> None:
        self._matrices = matrices
        self._grid = matrices.grid
        on_grid = as_matrices(matrices(self._grid))
        self._decomposer = Decomposer(self._grid, on_grid)
        _, rotation, self.scales = self._decomposer.split(self._grid, on_grid)
        self._rotations = quaternions.continuous(quaternions.from_matrix(rotation))

    def __call__(self, frames: Array) -> _Transforms:
        matrices = as_matrices(self._matrices(frames))
        location, rotation, scale = self._decomposer.split(frames, matrices)
        near = self._rotations[index_before(self._grid, frames)]
        quaternion = quaternions.nearest_sign(quaternions.from_matrix(rotation), near)
        return _Transforms(location, quaternion, scale)


class _Goal:
    """Where the spring is at rest: the object's own motion, moved by the leader and the pull."""

    def __init__(self, world: Track, parts: tuple[bool, bool, bool], extras: Extras) -> None:
        self.own = _ContinuousTransform(world)
        self._follows_location, self._follows_rotation, _ = parts
        self._pull = extras.pull
        self._leader = _ContinuousTransform(extras.leader) if extras.leader else None
        leader_start = (self._leader or self.own)(world.frames[:1])
        reference = leader_start if extras.keep_offset else self.own(world.frames[:1])
        self._reference_location = reference.location
        self._inverse_reference_rotation = quaternions.inverse(
            quaternions.nearest_sign(reference.rotation, leader_start.rotation)
        )
        self.cuts = world.frames
        for track in filter(None, (extras.pull, extras.leader)):
            self.cuts = merge_cuts(self.cuts, track.frames)
        self._grid = np.union1d(world.grid, (extras.leader or world).grid)
        on_grid, _ = self._transforms(self._grid, self.own(self._grid))
        self._rotations = on_grid.rotation
        increments = _rotation_vector(self._rotations[:-1], self._rotations[1:])
        self._accumulated = np.cumsum(np.vstack([np.zeros(3), increments]), axis=0)

    def __call__(self, frames: Array, own: _Transforms) -> tuple[Array, Array]:
        """Rows of the nine channels, and the rotation that the leader adds."""
        goal, leader_rotation = self._transforms(frames, own)
        before = index_before(self._grid, frames)
        increment = _rotation_vector(self._rotations[before], goal.rotation)
        accumulated = self._accumulated[before] + increment
        return np.hstack([goal.location, accumulated, goal.scale]), leader_rotation

    def _transforms(self, frames: Array, own: _Transforms) -> tuple[_Transforms, Array]:
        location, rotation, scale = own
        leader_rotation = np.tile(quaternions.IDENTITY, (len(frames), 1))
        if self._leader:
            leader = self._leader(frames)
            if self._follows_rotation:
                leader_rotation = quaternions.multiply(
                    leader.rotation, self._inverse_reference_rotation
                )
                rotation = quaternions.multiply(leader_rotation, rotation)
            if self._follows_location:
                offset = location - self._reference_location
                location = leader.location + quaternions.rotate(leader_rotation, offset)
        if self._pull:
            location = location + self._pull(frames)
        return _Transforms(location, rotation, scale), leader_rotation


class _ScaleLimit:
    """Keeps each axis from undershooting through zero, unless its own animation crosses zero."""

    def __init__(self, scales: Array) -> None:
        size = np.abs(scales).max(axis=0)
        self._sign = np.where(scales.sum(axis=0) < 0, -1.0, 1.0)
        smallest = (scales * self._sign).min(axis=0)
        self._floor = np.where(smallest < -_MIN_SCALE * size, -np.inf, _MIN_SCALE * size)
        self.nears_zero = bool(np.any(smallest < _MIN_SCALE_FOR_OFFSETS * size))

    def __call__(self, scale: Array) -> Array:
        return np.asarray(self._sign * np.maximum(self._sign * scale, self._floor))


def spring_layer(
    world: Track,
    spring: DampedSpring | ClassicSpring,
    fps: float,
    parts: tuple[bool, bool, bool],
    extras: Extras = _NO_EXTRAS,
) -> Job[Layer]:
    """`world` holds matrices. `parts` says which of location, rotation and scale are sprung."""
    use_location, _, use_scale = parts
    rest = _Goal(world, parts, extras)
    fitting = fit(lambda frames: rest(frames, rest.own(frames))[0], rest.cuts, _goal_tolerance)
    goal = yield from subrange(fitting, 0.0, 0.3)
    response = spring.follow(goal, fps, loop=extras.loop)
    simulated = None
    if extras.simulate and use_location:
        simulating = extras.simulate(lambda frames: response(frames)[:, _LOCATION])
        simulated = yield from subrange(simulating, 0.3, 0.6)
    limit_scale = _ScaleLimit(rest.own.scales)
    absolute = use_scale and limit_scale.nears_zero

    def layer(frames: Array) -> Array:
        own = rest.own(frames)
        wanted, leader_rotation = rest(frames, own)
        weight = extras.influence(frames) if extras.influence else np.ones(1)
        lag = (response(frames) - wanted) * np.repeat(parts, 3)
        deflection = simulated(frames) if simulated else 0
        shift = weight * (wanted[:, _LOCATION] - own.location + lag[:, _LOCATION] + deflection)
        turn = quaternions.from_vector(weight * lag[:, _ROTATION])
        if extras.leader:
            turn = quaternions.multiply(turn, _partial_rotation(leader_rotation, weight))
        scale = limit_scale(own.scale + weight * lag[:, _SCALE])
        if absolute:
            rotation = quaternions.multiply(turn, own.rotation)
            return np.hstack([own.location + shift, rotation, scale])
        ratio = np.ones_like(scale)
        np.divide(scale, own.scale, out=ratio, where=use_scale & (own.scale != 0))
        return np.hstack([shift, turn, ratio])

    def tolerance(rows: Array) -> Array:
        allowed = layer_tolerance(rows)
        # An offset is no more exact than the goal that it is measured from.
        allowed[_LOCATION] = np.maximum(allowed[_LOCATION], goal.tolerance[_LOCATION])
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


def _rotation_vector(start: Array, end: Array) -> Array:
    return quaternions.to_vector(quaternions.multiply(end, quaternions.inverse(start)))


def _partial_rotation(turn: Array, fraction: Array) -> Array:
    """A fraction of a rotation. It does not take the short way, which would jump at 180°."""
    axis = turn[:, 1:]
    return quaternions.from_vector(unit(axis) * 2 * np.arctan2(norm(axis), turn[:, :1]) * fraction)


def _goal_tolerance(rows: Array) -> Array:
    return np.concatenate(
        [
            travel_tolerance(rows[:, _LOCATION], GOAL_TOLERANCE),
            np.full(3, 2 * GOAL_TOLERANCE),
            scale_tolerance(rows[:, _SCALE], GOAL_TOLERANCE),
        ]
    )
