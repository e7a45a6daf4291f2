"""Step the pieces through Blender's rigid bodies until they are at rest.

A piece is kinematic until it lets go. It is then moved for one short step at its launch velocity,
which Bullet carries over as the body becomes dynamic.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ...blender.physics import rigid_bodies
from ...core.geometry import quaternions
from ...core.geometry.vectors import UP, Array, norm
from ...core.jobs import Job
from ...core.shatter.release import NEVER
from ...core.shatter.rest import RestWatch
from ...core.shatter.units import GRAVITY
from .obstacles import Obstacle
from .planning import Plan
from .settings import ShatterSettings

# All lengths and times here are the solver's.
# Angular damping stands in for rolling resistance. Linear damping would bend the flights.
_DAMPING = {"linear_damping": 0.0, "angular_damping": 0.5}
# A sequential-impulse solver cannot hold a heavy body on a much lighter one.
_MASS_RATIO = 5.0
_MARGIN = 0.02
_MAX_FLOOR, _FLOOR_DEPTH = 5_000.0, 50.0
# Bodies times substeps between two yields.
_WORK_PER_YIELD = 2_500
_STILL = np.array([0.0, 0.0, 0.0, *quaternions.IDENTITY])


class Solution(NamedTuple):
    poses: Array
    """(steps, pieces, 7) in world space. After the last step, loose pieces stay where they are."""
    is_at_rest: bool


class _Mover(NamedTuple):
    """An obstacle in the solve. Its arrays have a row for each step."""

    obstacle: Obstacle
    body: Any
    poses: Array | None
    """None if its vertices are moved instead."""
    boxes: Array
    travel: Array


def solve(settings: ShatterSettings, plan: Plan, present: Array) -> Job[Solution]:
    """Pieces that are not `present` stay out of it."""
    if not (plan.release[present] < NEVER).any():
        return Solution(plan.carrier.poses(0, plan.bodies.centres)[None], True)
    with rigid_bodies.scratch_world() as world:
        solver = _Solver(world, settings, plan, present)
        yield from solver.build()
        return (yield from solver.run())


class _Solver:
    def __init__(
        self, world: rigid_bodies.World, settings: ShatterSettings, plan: Plan, present: Array
    ) -> None:
        self._world, self._settings, self._plan = world, settings, plan
        self._pieces = np.flatnonzero(present)
        self._release, self._length = plan.release[present], plan.units.length
        self._radii = plan.bodies.radii[present] * self._length
        start = plan.carrier.poses(0, plan.bodies.centres)[:, :3]
        self._origin = start.mean(axis=0)
        self._gravity = plan.gravity * self._length / plan.units.time**2
        moves = np.abs(np.diff(plan.carrier.matrices, axis=0)).max(axis=(1, 2))
        self._carrier_moves = np.append(False, moves > 1e-9)
        # Bullet multiplies the values of two bodies that touch.
        friction, bounce = math.sqrt(settings.friction), math.sqrt(settings.bounce)
        self._surface = {"friction": friction, "restitution": bounce}
        # Only the floor is kept clear afterwards, so a collider needs shorter substeps.
        self._caution = 4 if any(o.obj != settings.impact for o in plan.obstacles) else 1
        self._bodies: list[Any] = []
        self._movers: list[_Mover] = []
        self._is_pinned = np.zeros(len(self._pieces), dtype=bool)
        self._bottom = float(self._held(0)[:, 2].min())
        """Below this, a falling piece can hit nothing."""

    def build(self) -> Job[None]:
        plan, bodies = self._plan, self._plan.bodies
        masses = np.clip(bodies.volumes / np.median(bodies.volumes), 1 / _MASS_RATIO, _MASS_RATIO)
        floor = None if plan.floor is None else (plan.floor - self._origin[2]) * self._length
        for piece, pose in zip(self._pieces.tolist(), self._held(0), strict=True):
            hull = bodies.hull(piece) * plan.carrier.mirror * plan.hull_scales[piece] * self._length
            if floor is not None and pose[2] > floor:
                up = quaternions.rotate(quaternions.inverse(pose[3:]), UP)
                hull += np.maximum(floor - pose[2] - hull @ up, 0.0)[:, None] * up
            is_static = plan.release[piece] == NEVER and not self._carrier_moves.any()
            role = {"type": "PASSIVE"} if is_static else {"kinematic": True, "mass": masses[piece]}
            self._bodies.append(
                self._world.add(hull, None, pose, **role, **self._surface, **_DAMPING)
            )
            if piece % 100 == 0:
                yield 0.0
        for obstacle in plan.obstacles:
            self._add_obstacle(obstacle)
            yield 0.0
        if floor is not None:
            self._add_floor(floor)
        body_of = dict(zip(self._pieces.tolist(), self._bodies, strict=True))
        pairs = [pair for pair in bodies.interlocked().tolist() if body_of.keys() >= {*pair}]
        yield from self._world.start([(body_of[a], body_of[b]) for a, b in pairs])

    def run(self) -> Job[Solution]:
        plan, units, count = self._plan, self._plan.units, len(self._pieces)
        patience = math.ceil(self._settings.duration * units.rate)
        limit = len(plan.frames) - 1
        watch = RestWatch(self._held(0), self._radii, units.step)
        is_at_rest, has_waited = True, False
        for step in range(1, limit + 1):
            is_loose, poses = self._release < step, watch.history[-1]
            is_new = (self._gravity[step] != self._gravity[step - 1]).any()
            watch.disturbed[(self._release == step - 1) | (is_loose & is_new)] = step
            travel = self._near_movers(step, poses, watch.disturbed)
            if is_at_rest and watch.disturbed.max() < step:
                watch.wait()
                has_waited = True
            else:
                if has_waited:
                    self._catch_up(step - 1)
                if watch.disturbed.max() == step:
                    self._pin(np.flatnonzero(self._is_pinned), poses, is_pinned=False)
                can_hit = is_loose & (poses[:, 2] > self._bottom - 3 * self._radii)
                for _ in self._advance(step, watch.speeds[can_hit].max(initial=travel)):
                    # How long it takes is not known, but most is over within a few seconds.
                    yield 1 - math.exp(-2 * step / min(limit, 3 * units.rate))
                has_waited = False
                watch.add(self._world.poses()[:count], is_weightless=not self._gravity[step].any())
                self._pin(
                    watch.to_pin(is_loose & ~self._is_pinned), watch.history[-1], is_pinned=True
                )
                is_at_rest = watch.are_at_rest(is_loose)
            is_over = is_at_rest or step - watch.disturbed.max() >= patience
            if is_over and not self._will_be_disturbed(step, watch.history[-1]):
                break
        poses = watch.without_creep()
        poses[..., :3] = poses[..., :3] / self._length + self._origin
        everything = np.tile(plan.carrier.poses(0, plan.bodies.centres), (len(poses), 1, 1))
        everything[:, self._pieces] = poses
        return Solution(everything, is_at_rest)

    def _pin(self, indices: Array, poses: Array, *, is_pinned: bool) -> None:
        with self._world.editing():
            for index in indices.tolist():
                rigid_bodies.place(self._bodies[index], poses[index])
                self._bodies[index].rigid_body.kinematic = is_pinned
        self._is_pinned[indices] = is_pinned

    def _catch_up(self, step: int) -> None:
        """After steps that were not solved. In one substep, nothing is swept on the way."""
        self._move_obstacles(step, 1.0, self._movers, carries=bool(self._carrier_moves.any()))
        units = self._plan.units
        self._world.step(units.step / units.substeps(0.0), 1, self._gravity[step])

    def _advance(self, step: int, travel: float) -> Job[None]:
        """From the step before to this one, in parts that are short enough to pause between."""
        plan, units, count = self._plan, self._plan.units, len(self._pieces)
        launched = np.flatnonzero(self._release == step - 1)
        pieces = self._pieces[launched]
        move = plan.launch.velocity[pieces] * self._length / units.rate
        turn = plan.launch.spin[pieces] / units.rate
        substeps = units.substeps(max(travel, norm(move).max(initial=0.0)) * self._caution)
        done = 0.0
        if len(launched):
            # Half a substep without gravity also cancels the lead of semi-implicit Euler steps.
            done = 0.5 / substeps
            start = self._held(step - 1)[launched]
            turned = quaternions.multiply(quaternions.from_vector(turn * done), start[:, 3:])
            with self._world.editing():
                for index, pose in zip(
                    launched, np.c_[start[:, :3] + move * done, turned], strict=True
                ):
                    rigid_bodies.place(self._bodies[index], pose)
            self._step(step, 0.0, done, 1)
            with self._world.editing():
                for index in launched:
                    self._bodies[index].rigid_body.kinematic = False
        parts = min(math.ceil(count * substeps / _WORK_PER_YIELD), substeps)
        for part in np.array_split(np.arange(1, substeps + 1), parts):
            end = done + (1 - done) * len(part) / (substeps - part[0] + 1)
            self._step(step, done, end, len(part))
            done = end
            yield 0.0

    def _step(self, step: int, start: float, end: float, substeps: int) -> None:
        """Between two fractions of the way to this step."""
        movers = [mover for mover in self._movers if mover.travel[step]]
        self._move_obstacles(step, end, movers, carries=self._carrier_moves[step])
        self._world.step((end - start) * self._plan.units.step, substeps, self._gravity[step])

    def _move_obstacles(
        self, step: int, end: float, movers: list[_Mover], *, carries: bool
    ) -> None:
        with self._world.editing():
            if carries:
                held = _blend(self._held(step - 1), self._held(step), end)
                for index in np.flatnonzero(self._release >= step):
                    rigid_bodies.place(self._bodies[index], held[index])
            for mover in movers:
                if mover.poses is None:
                    before, after = self._plan.frames[step - 1 : step + 1]
                    points = mover.obstacle.points(before + end * (after - before))
                    rigid_bodies.reshape(mover.body, self._local(points))
                else:
                    pose = _blend(mover.poses[step - 1], mover.poses[step], end)
                    rigid_bodies.place(mover.body, pose)

    def _near_movers(self, step: int, poses: Array, disturbed: Array) -> float:
        """Mark the loose pieces that something moves near. Returns how far the fastest goes."""
        travel, is_loose = 0.0, self._release < step
        for mover in (mover for mover in self._movers if mover.travel[step]):
            is_near = is_loose & _overlaps(
                mover.boxes[step], poses, self._radii + mover.travel[step]
            )
            disturbed[is_near] = step
            travel = max(travel, mover.travel[step] * is_near.any())
        if self._carrier_moves[step] and not is_loose.all():
            held = poses[~is_loose, :3]
            box = np.stack([held.min(axis=0), held.max(axis=0)])
            disturbed[is_loose & _overlaps(box, poses, self._radii + self._radii.max())] = step
        return travel

    def _will_be_disturbed(self, step: int, poses: Array) -> bool:
        is_held = self._release >= step
        if (self._release[is_held] < NEVER).any() or (
            is_held.any() and self._carrier_moves[step + 1 :].any()
        ):
            return True
        if np.ptp(self._gravity[step:], axis=0).any():
            return True
        reach = self._radii[:, None]
        low, high = (poses[:, :3] - reach).min(axis=0), (poses[:, :3] + reach).max(axis=0)
        for mover in self._movers:
            boxes, travel = mover.boxes[step + 1 :], mover.travel[step + 1 :]
            gaps = np.maximum(boxes[:, 0] - high, low - boxes[:, 1]).max(axis=1)
            if ((gaps < travel) & (travel > 0)).any():
                return True
        return False

    def _add_obstacle(self, obstacle: Obstacle) -> None:
        frames = self._plan.frames
        travel = obstacle.travel(frames) * self._length
        travel[travel < 1e-5] = 0.0
        points, poses = self._local(obstacle.points(frames[0])), self._rigid_poses(obstacle)
        pose = _STILL if poses is None else poses[0]
        is_hull = poses is not None and obstacle.is_convex
        margin = {} if is_hull else {"use_margin": True, "collision_margin": _MARGIN}
        role = {"type": "PASSIVE", "kinematic": bool(travel.any()), "use_deform": poses is None}
        triangles = None if is_hull else obstacle.triangles
        body = self._world.add(
            points - pose[:3], triangles, pose, **role, **margin, **self._surface
        )
        boxes = self._local(obstacle.boxes(frames))
        self._bottom = min(self._bottom, float(boxes[:, 0, 2].min()))
        if travel.any():
            self._movers.append(_Mover(obstacle, body, poses, boxes, travel))

    def _rigid_poses(self, obstacle: Obstacle) -> Array | None:
        """Of its middle, turned as from the first step. None if it deforms or changes size."""
        matrices = obstacle.matrices(self._plan.frames)
        if len(obstacle.shapes) > 1 or abs(np.linalg.det(matrices[0])) < 1e-18:
            return None
        turns = (matrices @ np.linalg.inv(matrices[0]))[:, :3, :3]
        if np.abs(turns @ turns.swapaxes(1, 2) - np.eye(3)).max() > 1e-2:
            return None
        middles = matrices[:, :3] @ np.append(obstacle.shapes[0].mean(axis=0), 1.0)
        return np.hstack(
            [self._local(middles), quaternions.continuous(quaternions.from_matrix(turns))]
        )

    def _add_floor(self, height: float) -> None:
        """A slab no wider than the pieces can go, since Bullet's error grows with its size."""
        plan, start = self._plan, self._held(0)[:, :3]
        speeds = norm(plan.launch.velocity) * self._length / plan.units.time
        speed = max([speeds.max(), *(2 * m.travel.max() / plan.units.step for m in self._movers)])
        path = self._local(plan.carrier.matrices[:, :3] @ np.append(plan.bodies.centres[0], 1.0))
        energy = speed**2 / GRAVITY + 2 * (max(start[:, 2].max(), path[:, 2].max()) - height)
        places = [start, path, *(m.boxes.mean(axis=1) for m in self._movers)]
        half = np.abs(np.concatenate(places)[:, :2]).max() + 4 * self._radii.max()
        half = min(half + abs(energy) * (2 + 1 / max(self._settings.friction, 1e-3)), _MAX_FLOOR)
        corners = (np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1) * [half, half, _FLOOR_DEPTH]
        pose = np.array([0.0, 0.0, height - _FLOOR_DEPTH, *quaternions.IDENTITY])
        self._world.add(corners, None, pose, type="PASSIVE", collision_shape="BOX", **self._surface)
        self._bottom = min(self._bottom, height)

    def _held(self, step: int) -> Array:
        poses = self._plan.carrier.poses(step, self._plan.bodies.centres[self._pieces])
        poses[:, :3] = self._local(poses[:, :3])
        return poses

    def _local(self, points: Array) -> Array:
        return np.asarray((points - self._origin) * self._length)


def _blend(before: Array, after: Array, fraction: float) -> Array:
    """Blender normalises the quaternions."""
    return np.asarray(before + fraction * (after - before))


def _overlaps(box: Array, poses: Array, radii: Array) -> Array:
    return np.asarray(np.maximum(box[0] - poses[:, :3], poses[:, :3] - box[1]).max(axis=1) < radii)
