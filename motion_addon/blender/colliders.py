"""Meshes as colliders for the core, served from `BVHTree`.

A closed mesh has an inside, out of which it pushes. An open one blocks from both sides.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils.bvhtree import BVHTree

from ..core.arrays import Array, cross, dot, norm, unit
from ..core.contacts import Collider, Touch
from ..core.errors import MotionError
from ..core.jobs import Job, portion
from ..core.track import Track
from ..core.transforms import as_matrices, transform_points
from .meshes import read
from .sampling import Sampler
from .tracing import Trace

COLLIDER_TYPES = {"MESH", "CURVE", "SURFACE", "FONT"}
MOST_VERTEX_FRAMES = 200_000_000


class Shape(NamedTuple):
    vertices: Array
    triangles: Array


def trace_collider(trace: Trace, obj: Object) -> None:
    trace.place(obj)
    trace.follow(obj, "geometry")


def sample_collider(
    sampler: Sampler,
    obj: Object,
    first: int,
    last: int,
    *,
    deforms: bool,
    left_out: Collection[str] = (),
) -> Job[Collider]:
    """Faces that the vertex groups in `left_out` carry do not collide."""
    if obj.type not in COLLIDER_TYPES:
        raise MotionError(f'"{obj.name}" has no surface to collide with. Choose a mesh.')
    world = yield from portion(sampler.matrices([sampler.probe(obj)], first, last), 0.0, 0.3)
    sampler.need_geometry(obj)
    yield from sampler.run_up(first)
    shapes = [_shape(obj, sampler.at(first))]
    if deforms and len(shapes[0].vertices) * (last - first) > MOST_VERTEX_FRAMES:
        raise MotionError(
            f'"{obj.name}" deforms, so its vertices times the frames may be at most '
            f"{MOST_VERTEX_FRAMES:,}. Collide with a simpler mesh."
        )
    solid = _solidity(shapes[0])
    kept = ~_carried(obj, sampler.at(first), left_out)[shapes[0].triangles].any(axis=1)
    for frame in range(first + 1, last + 1) if deforms else ():
        shape, before = _shape(obj, sampler.at(frame)), shapes[-1]
        # Equal arrays are shared, to save memory and to tell what has changed.
        pairs = zip(before, shape, strict=True)
        shapes.append(Shape(*(old if np.array_equal(old, new) else new for old, new in pairs)))
        yield 0.3 + 0.7 * (frame - first) / (last - first)
    if not any(len(shape.triangles) for shape in shapes):
        raise MotionError(f'"{obj.name}" has no faces to collide with. Choose another collider.')
    if not all(np.isfinite(shape.vertices).all() for shape in shapes):
        raise MotionError(f'"{obj.name}" has vertices that are not finite. Repair it.')
    whole, rest = shapes[0].triangles, shapes[0].triangles[kept]
    shapes = [s._replace(triangles=rest) if s.triangles is whole else s for s in shapes]
    still = all(s.vertices is shapes[0].vertices and s.triangles is rest for s in shapes)
    if still and _is_rigid(world):
        return _RigidMesh(shapes[0], world, solid)
    return _DeformingMesh(dict(enumerate(shapes, first)), world, solid)


@dataclass
class _Sides:
    """Which side of the faces is outside: 1 or -1, or 0 if both are."""

    outside: float
    tested: bool = False

    def nearest(
        self, tree: BVHTree, points: Array, reach: Array, depth: float, mirrored: bool
    ) -> tuple[Array, Array, Array, Array]:
        """For the points in reach, or up to `depth` inside: index, surface, normal and triangle."""
        limits = np.maximum(reach, depth) if self.outside else reach
        hits: list[Any] = list(map(tree.find_nearest, points.tolist(), limits.tolist()))
        index = np.array([i for i, hit in enumerate(hits) if hit[0] is not None], dtype=int)
        found = np.array([(*hits[i][0][:], *hits[i][1][:], *hits[i][2:]) for i in index.tolist()])
        surface, face, triangle, distance = np.split(found.reshape(-1, 8), [3, 6, 7], axis=1)
        outward = (-1.0 if mirrored else 1.0) * (self.outside or 1.0)
        away = unit(points[index] - surface, outward * face, shortest=1e-7)
        facing = outward * dot(away, face)[:, 0]
        # Over a face its own normal is the more exact.
        normal = np.where(np.abs(facing[:, None]) > 0.999, face * np.sign(dot(away, face)), away)
        inside = (facing < 0) & bool(self.outside)
        for i in np.flatnonzero(inside & (facing > -0.999)).tolist():
            # Beside a sharp edge, one of the faces that meet there looks away.
            tied: Any = tree.find_nearest_range(points[index[i]], 1.0001 * distance[i, 0] + 1e-7)
            inside[i] = outward * sum(np.dot(hit[1], away[i]) for hit in tied) < 0
        if not self.tested and len(points) > 1 and inside.sum() == len(points):
            # All of it starts inside, so this is a room, whose walls must not draw it out.
            self.outside, inside = 0.0, ~inside
        self.tested = True
        normal[inside] *= -1
        keep = inside | (distance[:, 0] < reach[index])
        return index[keep], surface[keep], normal[keep], triangle[keep, 0].astype(int)


class _RigidMesh:
    """One tree, as the mesh stands at the first frame. Points are carried back to there."""

    def __init__(self, shape: Shape, world: Track, outside: float) -> None:
        first = as_matrices(world(world.frames[:1]))[0]
        self._world, self._undo = world, np.linalg.inv(first)
        self._mirrored, self._sides = bool(np.linalg.det(first) < 0), _Sides(outside)
        vertices = transform_points(first, shape.vertices)
        self._box = vertices.min(axis=0), vertices.max(axis=0)
        self._tree = _tree(vertices, shape.triangles)

    def touch(self, points: Array, reach: Array, before: float, frame: float) -> Touch:
        old, new = as_matrices(self._world(np.array([before, frame]))) @ self._undo
        local = (points - old[:3, 3]) @ old[:3, :3]
        reach = reach + norm(transform_points(new, local) - points)[:, 0]
        near = np.flatnonzero(_within(local, *self._box, reach))
        depth = float(np.min(self._box[1] - self._box[0]))
        index, surface, normal, _ = self._sides.nearest(
            self._tree, local[near], reach[near], depth, self._mirrored
        )
        point = transform_points(new, surface)
        return Touch(
            near[index], point, normal @ new[:3, :3].T, point - transform_points(old, surface)
        )


class _DeformingMesh:
    """A new tree for every step, of only the triangles that are near in that frame."""

    def __init__(self, shapes: Mapping[int, Shape], world: Track, outside: float) -> None:
        self._shapes, self._world, self._sides = shapes, world, _Sides(outside)
        self._first, self._last = min(shapes), max(shapes)
        self._frame: int | None = None

    def touch(self, points: Array, reach: Array, before: float, frame: float) -> Touch:
        depth = max(0.25 * float(np.ptp(points, axis=0).max()), float(reach.max()))
        low, high = points.min(axis=0) - depth, points.max(axis=0) + depth
        whole = int(np.floor(before + 1e-9))
        if whole != self._frame or np.any(low < self._box[0]) or np.any(high > self._box[1]):
            self._gather(whole, low - depth / 2, high + depth / 2)
        frames = np.array([before, frame])
        shares = np.clip(frames - whole, 0.0, 1.0)
        matrices = as_matrices(self._world(frames))
        old, new = (
            transform_points(matrix, self._start + share * self._change)
            for matrix, share in zip(matrices, shares, strict=True)
        )
        reach = reach + norm(new - old).max(initial=0.0)
        mirrored = bool(np.linalg.det(matrices[0]) < 0)
        index, surface, normal, triangle = self._sides.nearest(
            _tree(old, self._triangles), points, reach, depth, mirrored
        )
        corners = self._triangles[triangle]
        travel = (_shares(surface, old[corners])[:, None] @ (new - old)[corners])[:, 0]
        return Touch(index, surface + travel, normal, travel)

    def _gather(self, frame: int, low: Array, high: Array) -> None:
        start, end = (
            self._shapes[min(max(f, self._first), self._last)] for f in (frame, frame + 1)
        )
        end = end if end.triangles is start.triangles else start
        matrices = as_matrices(self._world(np.array([frame, frame + 1.0])))
        places = [
            transform_points(m, s.vertices) for m, s in zip(matrices, (start, end), strict=True)
        ]
        beyond = np.hstack([np.maximum(*places) < low, np.minimum(*places) > high])
        codes = np.packbits(beyond, axis=1)[:, 0]
        near = np.bitwise_and.reduce(codes[start.triangles], axis=1) == 0
        used, corners = np.unique(start.triangles[near], return_inverse=True)
        self._frame, self._box, self._triangles = frame, (low, high), corners.reshape(-1, 3)
        self._start = start.vertices[used].astype(float)
        self._change = end.vertices[used] - self._start


def _tree(vertices: Array, triangles: Array) -> BVHTree:
    polygons: Any = BVHTree.FromPolygons
    tree: BVHTree = polygons(vertices.tolist(), triangles.tolist(), all_triangles=True)
    return tree


def _within(points: Array, low: Array, high: Array, reach: Array) -> Array:
    return np.asarray(np.maximum(low - points, points - high).max(axis=1) < reach)


def _shares(points: Array, corners: Array) -> Array:
    """Barycentric coordinates."""
    arms = corners - points[:, None]
    areas = norm(cross(np.roll(arms, -1, axis=1), np.roll(arms, -2, axis=1)))[..., 0] + 1e-30
    return np.asarray(areas / areas.sum(axis=1, keepdims=True))


def _is_rigid(world: Track) -> bool:
    axes = as_matrices(world(world.grid))[:, :3, :3]
    if np.linalg.matrix_rank(axes[0]) < 3:
        return False
    turns = axes @ np.linalg.inv(axes[0])
    return bool(np.abs(turns @ turns.swapaxes(1, 2) - np.eye(3)).max() < 1e-3)


def _shape(obj: Object, graph: Depsgraph) -> Shape:
    evaluated: Any = obj.evaluated_get(graph)
    mesh = evaluated.data if obj.type == "MESH" else evaluated.to_mesh()
    try:
        if mesh is None:
            return Shape(np.empty((0, 3)), np.empty((0, 3), dtype=int))
        corners = read(mesh.loop_triangles, "vertices", 3, np.int32)
        return Shape(read(mesh.vertices, "co", 3), corners)
    finally:
        evaluated.to_mesh_clear()


def _carried(obj: Object, graph: Depsgraph, groups: Collection[str]) -> Array:
    """For each evaluated vertex, whether these vertex groups move it noticeably."""
    wanted = {group.index for group in obj.vertex_groups if group.name in groups}
    if not wanted:
        return np.zeros(len(_shape(obj, graph).vertices), dtype=bool)
    mesh: Any = obj.evaluated_get(graph).data
    weights = [sum(g.weight for g in v.groups if g.group in wanted) for v in mesh.vertices]
    return np.array(weights) > 0.1


def _solidity(shape: Shape) -> float:
    """1 if the mesh is closed, -1 if it is closed and inside out, and otherwise 0."""
    starts = shape.triangles.astype(np.int64)
    ends, count = np.roll(starts, 1, axis=1), len(shape.vertices)
    if not np.array_equal(
        np.sort(starts * count + ends, None), np.sort(ends * count + starts, None)
    ):
        return 0.0
    a, b, c = shape.vertices[shape.triangles].astype(float).swapaxes(0, 1)
    return float(np.sign(dot(a, cross(b, c)).sum()))
