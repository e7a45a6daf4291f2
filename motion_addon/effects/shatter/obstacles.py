"""The impact and the colliders, as surfaces that can be asked for any frame."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bpy.types import Object
from mathutils.bvhtree import BVHTree

from ...blender.evaluation.sampling import Sampler
from ...blender.physics import colliders
from ...blender.physics.mesh_collider import TriangleMesh
from ...core.animation.track import Track
from ...core.animation.transforms import as_matrices, transform_points
from ...core.errors import MotionError
from ...core.geometry.vectors import Array, cross, dot, norm, unit
from ...core.jobs import Job, subrange
from ...core.remarks import remark

_BALL_RINGS, _BALL_SEGMENTS = 9, 12
# Larger meshes are taken to be concave.
_MAX_CONVEX_TESTS = 4_000_000


@dataclass(frozen=True)
class Obstacle:
    obj: Object
    world: Track
    shapes: Sequence[Array]
    """Its vertices at each frame from `first`, or at all frames."""
    triangles: Array
    first: int

    def matrices(self, frames: Array) -> Array:
        return as_matrices(self.world(frames))

    def points(self, frame: float) -> Array:
        """In world space."""
        place = min(max(frame - self.first, 0), len(self.shapes) - 1)
        before, after = self.shapes[math.floor(place)], self.shapes[math.ceil(place)]
        local = before.astype(float) + place % 1 * (after - before)
        return transform_points(self.matrices(np.array([frame]))[0], local)

    def boxes(self, frames: Array) -> Array:
        """(frames, 2, 3): the low and the high corner of a box round it."""
        own = np.array([(shape.min(axis=0), shape.max(axis=0)) for shape in self.shapes])
        low, high = own[
            np.clip(np.rint(frames - self.first).astype(int), 0, len(own) - 1)
        ].swapaxes(0, 1)
        matrices = self.matrices(frames)
        middles = (
            np.einsum("nij,nj->ni", matrices[:, :3, :3], (low + high) / 2) + matrices[:, :3, 3]
        )
        halves = np.einsum("nij,nj->ni", np.abs(matrices[:, :3, :3]), (high - low) / 2)
        return np.stack([middles - halves, middles + halves], axis=1)

    def travel(self, frames: Array) -> Array:
        """At most how far a vertex has moved since the frame before, at each of these frames."""
        matrices, shape = self.matrices(frames)[:, :3], self.shapes[0]
        ends = np.stack([shape.min(axis=0), shape.max(axis=0)])
        corners = np.c_[ends[np.indices((2, 2, 2)).reshape(3, -1).T, np.arange(3)], np.ones(8)]
        moves = np.linalg.norm(np.diff(matrices, axis=0) @ corners.T, axis=1).max(axis=1)
        if len(self.shapes) > 1:
            pairs = zip(self.shapes, self.shapes[1:], strict=False)
            per_frame = np.array([norm(after - before).max() for before, after in pairs])
            middles = np.floor((frames[1:] + frames[:-1]) / 2 - self.first).astype(int)
            scales = np.linalg.norm(matrices[1:, :, :3], axis=1).max(axis=1)
            moves += per_frame.take(middles, mode="clip") * np.abs(np.diff(frames)) * scales
        return np.append(0.0, moves)

    @cached_property
    def is_convex(self) -> bool:
        """Whether it encloses a volume, and all its vertices lie behind each of its faces."""
        points = self.shapes[0].astype(float)
        if len(points) * len(self.triangles) > _MAX_CONVEX_TESTS:
            return False
        a, b, c = points[self.triangles.T]
        areas = cross(b - a, c - a)
        normals = unit(areas, shortest=1e-20)
        heights = normals @ points.T - dot(normals, a)
        size = 1e-3 * np.ptp(points, axis=0).max()
        is_closed = norm(areas.sum(axis=0))[0] < 1e-4 * norm(areas).sum()
        return bool(is_closed and (heights.max() < size) != (heights.min() > -size))


def sample(
    sampler: Sampler, objects: Sequence[Object], first: int, last: int
) -> Job[list[Obstacle]]:
    """An empty becomes a ball of the size at which it is drawn."""
    empties = [obj for obj in objects[:1] if obj.type == "EMPTY"]
    found = []
    for empty in empties:
        (world,) = yield from subrange(colliders.sample_worlds(sampler, empties, first, last), 0, 0)
        points, triangles = _ball(empty.empty_display_size)
        found.append(Obstacle(empty, world, [points], triangles, first))
    solids = objects[len(empties) :]
    worlds, shapes = yield from colliders.sample_surfaces(sampler, solids, first, last)
    for obj, world in zip(solids, worlds, strict=True):
        colliders.require_faces(obj, own := shapes[obj])
        if any(shape.triangles is not own[0].triangles for shape in own):
            remark(f'The faces of "{obj.name}" change, so the pieces collide with one shape of it.')
            own = [max(own, key=lambda shape: len(shape.triangles))]
        if all(shape.vertices is own[0].vertices for shape in own):
            own = own[:1]
        found.append(Obstacle(obj, world, [s.vertices for s in own], own[0].triangles, first))
    for obstacle in found:
        require_finite(obstacle.obj, obstacle.world)
    return found


def require_finite(obj: Object, world: Track) -> None:
    if not np.isfinite(world.controls).all():
        raise MotionError(f'The transform of "{obj.name}" is not finite. Clear it.')


def tree_of(points: Array, faces: Any) -> Any:
    """`faces` is a list of lists."""
    return BVHTree.FromPolygons(points.tolist(), faces)


def _ball(radius: float) -> TriangleMesh:
    tilts = np.linspace(0, math.pi, _BALL_RINGS)[:, None]
    turns = np.arange(_BALL_SEGMENTS) * math.tau / _BALL_SEGMENTS
    axes = np.sin(tilts) * np.cos(turns), np.sin(tilts) * np.sin(turns), np.cos(tilts) + 0 * turns
    grid = np.arange(_BALL_RINGS * _BALL_SEGMENTS).reshape(_BALL_RINGS, -1)
    a, b, c, d = grid[:-1], grid[1:], np.roll(grid[1:], -1, 1), np.roll(grid[:-1], -1, 1)
    triangles = np.concatenate([np.dstack([a, b, c])[:-1], np.dstack([a, c, d])[1:]])
    return TriangleMesh(radius * np.dstack(axes).reshape(-1, 3), triangles.reshape(-1, 3))
