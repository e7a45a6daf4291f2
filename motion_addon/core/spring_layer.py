"""The layer that makes a moving transform springy."""

from __future__ import annotations

import numpy as np

from . import quaternions
from .arrays import Array, index_before
from .fitting import fit, merge_cuts, scale_tolerance, travel_tolerance
from .jobs import Job, portion
from .layers import NO_OFFSET, Layer, Mix, layer_tolerance
from .spring import ClassicSpring, DampedSpring
from .track import Track
from .transforms import Decomposer, as_matrices

_GOAL_TOLERANCE = 2e-5
# An offset multiplies scale, so it cannot lift a scale that is next to nothing.
_SMALLEST_SCALE_FOR_OFFSETS = 0.02
# An undershoot stops here, since a negative scale would show the object inside out.
_SMALLEST_SCALE = 1e-5


def spring_layer(
    world: Track, spring: DampedSpring | ClassicSpring, fps: float, parts: tuple[bool, bool, bool]
) -> Job[Layer]:
    """`world` holds matrices. `parts` says which of location, rotation and scale are sprung."""
    grid = world.grid
    matrices = as_matrices(world(grid))
    decomposer = Decomposer(grid, matrices)
    on_grid = decomposer.split(grid, matrices)
    facing = quaternions.continuous(quaternions.from_matrix(on_grid.rotation))
    # Summing the small turns gives a vector that a spring can chase through any number of spins.
    turned = np.cumsum(np.vstack([np.zeros(3), _turn(facing[:-1], facing[1:])]), axis=0)

    def goal_and_facing(frames: Array) -> tuple[Array, Array]:
        location, rotation, scale = decomposer.split(frames, as_matrices(world(frames)))
        before = index_before(grid, frames)
        now = quaternions.nearest_sign(quaternions.from_matrix(rotation), facing[before])
        return np.hstack([location, turned[before] + _turn(facing[before], now), scale]), now

    fitting = fit(lambda frames: goal_and_facing(frames)[0], world.frames, _goal_tolerance)
    goal = yield from portion(fitting, 0.0, 0.4)
    response = spring.follow(goal, fps)
    size = np.abs(on_grid.scale).max(axis=0)
    side = np.where(on_grid.scale.sum(axis=0) < 0, -1.0, 1.0)
    least = (on_grid.scale * side).min(axis=0)
    floor = np.where(least < -_SMALLEST_SCALE * size, -np.inf, _SMALLEST_SCALE * size)
    absolute = parts[2] and bool(np.any(least < _SMALLEST_SCALE_FOR_OFFSETS * size))

    def layer(frames: Array) -> Array:
        wanted, rotation = goal_and_facing(frames)
        lag = (response(frames) - wanted) * np.repeat(parts, 3)
        swing = quaternions.from_vector(lag[:, 3:6])
        scale = side * np.maximum(side * (wanted[:, 6:] + lag[:, 6:]), floor)
        if absolute:
            location = wanted[:, :3] + lag[:, :3]
            return np.hstack([location, quaternions.multiply(swing, rotation), scale])
        ratio = np.ones_like(scale)
        np.divide(scale, wanted[:, 6:], out=ratio, where=parts[2] & (wanted[:, 6:] != 0))
        return np.hstack([lag[:, :3], swing, ratio])

    def tolerance(rows: Array) -> Array:
        allowed = layer_tolerance(rows)
        # An offset is no more exact than the goal that it is measured from.
        allowed[:3] = np.maximum(allowed[:3], goal.tolerance[:3])
        return allowed

    cuts = merge_cuts(goal.frames, spring.corners(goal, fps))
    track = yield from portion(fit(layer, cuts, tolerance), 0.4, 1.0)
    if absolute:
        return Layer(Mix.REPLACE, track)
    return Layer(Mix.WORLD, track.then(track.frames[-1] + 0.5, NO_OFFSET))


def _turn(start: Array, end: Array) -> Array:
    return quaternions.to_vector(quaternions.multiply(end, quaternions.inverse(start)))


def _goal_tolerance(rows: Array) -> Array:
    return np.concatenate(
        [
            travel_tolerance(rows[:, :3], _GOAL_TOLERANCE),
            np.full(3, 2 * _GOAL_TOLERANCE),
            scale_tolerance(rows[:, 6:], _GOAL_TOLERANCE),
        ]
    )
