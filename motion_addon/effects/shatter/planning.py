"""Decide how each piece starts: where it is held, when it lets go, and how fast."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.animation.track import MAX_KEYS
from ...core.animation.transforms import as_matrices, transform_points
from ...core.geometry import quaternions
from ...core.geometry.vectors import Array, cross, norm
from ...core.jobs import Job, subrange
from ...core.remarks import remark
from ...core.shatter import release
from ...core.shatter.bodies import Bodies
from ...core.shatter.release import NEVER, Launch
from ...core.shatter.units import GRAVITY, Units
from . import impact
from .obstacles import Obstacle, tree_of
from .reading import Inputs
from .settings import ShatterSettings

# A source with more of its height under the floor is not standing in it, but was left there.
_MAX_BURIED = 0.25
# The sizes that are tried for the hull of a piece that starts in a collider.
_HULL_SCALES = (0.97, 0.85, 0.7, 0.5)
# A piece touches the ground if it does at this size.
_GROWN = 1.1
# The part of a frame over which the source's speed is measured.
_INSTANT = 0.125
# The most speed that a bullet gives, in those that would throw a piece the source's length.
_BULLET_PUSH = 1.5


@dataclass(frozen=True)
class Carrier:
    """The source's motion, which carries the pieces that have not let go."""

    matrices: Array
    """At each step, from the space of the bodies to the world."""
    rotations: Array
    mirror: float
    """-1 if the rotations go with a scale of -1 on all axes, and else 1."""

    @classmethod
    def at(cls, inputs: Inputs, frames: Array) -> Carrier:
        rigid = inputs.whole.rigid_matrix
        start, *_ = worlds = as_matrices(inputs.world(np.append(inputs.frame, frames)))
        matrices = worlds[1:] @ np.linalg.pinv(start) @ rigid
        mirror = float(np.sign(np.linalg.det(rigid)))
        u, _, vt = np.linalg.svd(matrices[:, :3, :3] * mirror)
        u[:, :, 2] *= np.linalg.det(u @ vt)[:, None]
        return cls(matrices, quaternions.continuous(quaternions.from_matrix(u @ vt)), mirror)

    def poses(self, step: int, centres: Array) -> Array:
        positions = transform_points(self.matrices[step], centres)
        return np.hstack([positions, np.tile(self.rotations[step], (len(centres), 1))])

    def poses_of(self, centre: Array) -> Array:
        """One piece's, at every step."""
        return np.hstack([self.matrices[:, :3] @ np.append(centre, 1.0), self.rotations])


@dataclass(frozen=True)
class Plan:
    bodies: Bodies
    units: Units
    frames: Array
    """The frame of each step that the solve may take."""
    carrier: Carrier
    gravity: Array
    """At each step."""
    floor: float | None
    release: Array
    """The step at which each piece lets go."""
    launch: Launch
    hull_scales: Array
    obstacles: list[Obstacle]


class _Footing(NamedTuple):
    """How the pieces stand as the source breaks."""

    floor: float | None
    hull_scales: Array
    is_fixed: Array
    is_grounded: Array


class _Knock(NamedTuple):
    """For each piece: its step of release, the impact's move in that step, and its share of it."""

    steps: Array
    moves: Array
    shares: Array


def plan(
    settings: ShatterSettings,
    inputs: Inputs,
    bodies: Bodies,
    breaks: Array,
    focus: Array,
    fps: float,
) -> Job[Plan]:
    """`breaks` marks the pieces that may let go. `focus` is in their space."""
    whole_frames = np.linspace(inputs.frame, inputs.last_frame, 256)
    units = Units.suiting(bodies, float(norm(_gravity(inputs, whole_frames)).max()))
    count = math.floor(abs(inputs.last_frame - inputs.frame) / fps * units.rate)
    count = min(max(count, 1), step_limit(bodies))
    frames = inputs.frame + settings.direction * fps / units.rate * np.arange(count + 1)
    carrier = Carrier.at(inputs, frames)
    footing = yield from subrange(_footing(settings, inputs, bodies, breaks), 0.0, 0.3)
    knock = yield from subrange(_knocked(settings, inputs, bodies, frames, carrier), 0.3, 1.0)
    steps = release.with_collapse(bodies, knock.steps, footing.is_fixed, footing.is_grounded)
    own = _inherited(inputs, bodies, frames[np.where(steps == NEVER, 0, steps)], settings, fps)
    # The push is relative, so that a source that flies into a wall is slowed by it.
    push, solids = knock.shares * (knock.moves * units.rate - own.velocity), inputs.obstacles
    if settings.impact and _is_bullet(solids[0], bodies, inputs):
        solids, size = solids[1:], np.ptp(bodies.polygons.positions, axis=0).max()
        most = settings.push * _BULLET_PUSH * math.sqrt(GRAVITY * size)
        push *= most / max(norm(push).max(), most, 1e-30)
    arms = (bodies.centres - focus) @ inputs.whole.rigid_matrix[:3, :3].T
    if footing.is_grounded.any() and inputs.centre is None and not settings.impact:
        # The ground would swallow the half of a blast that goes down.
        arms[:, 2] -= arms[:, 2].min()
    added = release.thrown(arms, bodies.radii, push, settings.blast, settings.seed)
    launch = Launch(own.velocity + added.velocity, own.spin + added.spin)
    gravity, (floor, scales, *_) = _gravity(inputs, frames), footing
    return Plan(bodies, units, frames, carrier, gravity, floor, steps, launch, scales, solids)


def _footing(
    settings: ShatterSettings, inputs: Inputs, bodies: Bodies, breaks: Array
) -> Job[_Footing]:
    up = inputs.whole.rigid_matrix[2, :3]
    heights = bodies.centres @ up + inputs.whole.rigid_matrix[2, 3]
    depths = bodies.depths_below(up)
    bottom, top = float((heights - depths).min()), (heights + bodies.depths_below(-up)).max()
    floor = _floor(settings, bottom, top)
    is_fixed = ~breaks | (heights < bottom + settings.stump * (top - bottom))
    colliders = inputs.obstacles[bool(settings.impact) :]
    scales, is_grounded = yield from _fitted(bodies, colliders, inputs)
    is_stuck = scales == 0
    if floor is not None:
        is_stuck |= heights < floor
        is_grounded |= heights - _GROWN * depths < floor
    if stuck := np.count_nonzero(is_stuck & ~is_fixed):
        remark(f"{stuck:,} of the pieces start inside the floor or a collider, and stay there.")
    return _Footing(floor, np.where(scales == 0, 1.0, scales), is_fixed | is_stuck, is_grounded)


def _is_bullet(hitter: Obstacle, bodies: Bodies, inputs: Inputs) -> bool:
    """Whether it is so small that it would pass through pieces rather than sweep them along."""
    points = hitter.points(inputs.touch.frame if inputs.touch else inputs.frame)
    return bool(np.ptp(points, axis=0).max() < np.median(bodies.radii) / 2)


def step_limit(bodies: Bodies) -> int:
    """Each piece has seven channels, with a key at up to every step."""
    return MAX_KEYS // (7 * len(bodies))


def _gravity(inputs: Inputs, frames: Array) -> Array:
    gravity = inputs.gravity
    return gravity(frames) if callable(gravity) else np.tile(gravity, (len(frames), 1))


def _floor(settings: ShatterSettings, bottom: float, top: float) -> float | None:
    if not settings.use_floor:
        return None
    if settings.floor_height - bottom <= _MAX_BURIED * (top - bottom):
        return settings.floor_height
    remark(f'"{settings.obj.name}" starts below the floor, so that was lowered to {bottom:.4g}.')
    return bottom


def _fitted(bodies: Bodies, colliders: list[Obstacle], inputs: Inputs) -> Job[tuple[Array, Array]]:
    """Each hull's size at which it starts clear of the colliders, or 0, and whether it is on one.

    The solver would throw a body out of anything that it starts in.
    """
    scales, is_grounded = np.ones(len(bodies)), np.zeros(len(bodies), dtype=bool)
    centres, inverse = (
        bodies.centres[bodies.vertex_pieces],
        np.linalg.inv(inputs.whole.rigid_matrix),
    )
    grown = centres + _GROWN * bodies.arms
    near = {}
    for index, collider in enumerate(colliders):
        points = transform_points(inverse, collider.points(inputs.frame))
        gaps = np.maximum(
            points.min(axis=0) - grown.max(axis=0), grown.min(axis=0) - points.max(axis=0)
        )
        if gaps.max() < 0:
            near[tree_of(points, collider.triangles.tolist())] = collider.is_convex
        yield index / len(colliders)
    if not near:
        return scales, is_grounded
    faces = impact.faces_of(bodies)

    def crossing(scale: float) -> Array:
        own = tree_of(centres + scale * bodies.arms, faces)
        return np.asarray(bodies.face_pieces[[i for tree in near for i, _ in own.overlap(tree)]])

    is_grounded[crossing(_GROWN)] = True
    for scale, smaller in zip(_HULL_SCALES, [*_HULL_SCALES[1:], 0.0], strict=True):
        if not len(crossed := crossing(scale)):
            break
        scales[crossed] = smaller
        yield 1.0
    for tree in (tree for tree, is_solid in near.items() if is_solid):
        scales[[impact.signed_distance(tree, c, is_solid=True) < 0 for c in bodies.centres]] = 0.0
    return scales, is_grounded


def _knocked(
    settings: ShatterSettings, inputs: Inputs, bodies: Bodies, frames: Array, carrier: Carrier
) -> Job[_Knock]:
    count = len(bodies)
    shares, moves = np.zeros((count, 1)), np.zeros((count, 3))
    if not (settings.impact and inputs.touch):
        return _Knock(np.full(count, NEVER if settings.impact else 0), moves, shares)
    hitter, touch, reach = inputs.obstacles[0], inputs.touch, settings.reach
    first = max(math.ceil((touch.frame - frames[0]) / (frames[1] - frames[0]) - 1e-9) - 1, 0)
    first = min(first, len(frames) - 2)
    reaching = impact.reached(hitter, bodies, frames, carrier.matrices, first, reach)
    steps, distances = yield from reaching
    is_reached = steps < NEVER
    shares[is_reached, 0] = settings.push * (1 - 0.7 * distances[is_reached] / (reach or 1.0))
    if settings.breaks == "ALL":
        steps[:] = first
    for step in np.unique(steps[is_reached]).tolist():
        own, before = np.flatnonzero(is_reached & (steps == step)), hitter.points(frames[step])
        places = carrier.poses(step, bodies.centres[own])[:, :3]
        moved = hitter.points(frames[step + 1]) - before
        moves[own] = release.surface_velocities(before, moved, places)
    return _Knock(steps, moves, shares)


def _inherited(
    inputs: Inputs, bodies: Bodies, frames: Array, settings: ShatterSettings, fps: float
) -> Launch:
    """What each piece has of the source's motion just before its frame."""
    now, before = (Carrier.at(inputs, frames - settings.direction * lag) for lag in (0, _INSTANT))
    rate, centres = fps / _INSTANT, np.c_[bodies.centres, np.ones(len(bodies))]
    velocity = rate * np.einsum("nij,nj->ni", (now.matrices - before.matrices)[:, :3], centres)
    turn = quaternions.multiply(now.rotations, quaternions.inverse(before.rotations))
    spin = rate * quaternions.to_vector(turn)
    # The chord of a turn lags its tangent by half the angle.
    velocity += cross(spin, velocity - velocity.mean(axis=0)) / rate / 2
    if inputs.flow is not None:
        points = inputs.whole.tagged.polygons.positions
        flow = fps * release.surface_velocities(points, inputs.flow, bodies.centres)
        is_first = np.abs(frames - inputs.frame)[:, None] <= 1
        velocity += is_first * flow @ inputs.whole.rigid_matrix[:3, :3].T
    return Launch(velocity, spin)
