"""Read the surfaces of objects to collide with.

A closed mesh has an inside, out of which it pushes. An open one blocks from both sides.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.animation.track import Track
from ...core.errors import MotionError
from ...core.geometry.vectors import Array, cross, dot
from ...core.jobs import Job, subrange
from ...core.physics.collision import Collider
from ..data.bulk import read
from ..data.objects import SURFACE_TYPES
from ..evaluation.dependencies import Trace
from ..evaluation.sampling import Sampler
from .mesh_collider import MeshCollider, TriangleMesh

MAX_VERTEX_FRAMES = 200_000_000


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
    if obj.type not in SURFACE_TYPES:
        raise MotionError(f'"{obj.name}" has no surface to collide with. Choose a mesh.')
    world = yield from subrange(sampler.matrices([sampler.probe(obj)], first, last), 0.0, 0.3)
    sampler.need_geometry(obj)
    yield from sampler.run_up(first)
    shapes = [evaluated_shape(obj, sampler.at(first))]
    if deforms and len(shapes[0].vertices) * (last - first) > MAX_VERTEX_FRAMES:
        raise MotionError(
            f'"{obj.name}" deforms, so its vertices times the frames may be at most '
            f"{MAX_VERTEX_FRAMES:,}. Collide with a simpler mesh."
        )
    solid = _solidity(shapes[0])
    kept = ~_carried(obj, sampler.at(first), left_out, shapes[0].triangles)
    for frame in range(first + 1, last + 1) if deforms else ():
        shape, before = evaluated_shape(obj, sampler.at(frame)), shapes[-1]
        # Equal arrays are shared, to save memory and to tell what has changed.
        pairs = zip(before, shape, strict=True)
        shapes.append(
            TriangleMesh(*(old if np.array_equal(old, new) else new for old, new in pairs))
        )
        yield 0.3 + 0.7 * (frame - first) / (last - first)
    if not any(len(shape.triangles) for shape in shapes):
        raise MotionError(f'"{obj.name}" has no faces to collide with. Choose another collider.')
    if not all(np.isfinite(shape.vertices).all() for shape in shapes):
        raise MotionError(f'"{obj.name}" has vertices that are not finite. Repair it.')
    whole, rest = shapes[0].triangles, shapes[0].triangles[kept]
    shapes = [s._replace(triangles=rest) if s.triangles is whole else s for s in shapes]
    still = all(s.vertices is shapes[0].vertices and s.triangles is rest for s in shapes)
    return MeshCollider(shapes[:1] if still else shapes, first, world, solid)


def current_collider(obj: Object, graph: Depsgraph) -> Collider | None:
    """As it stands now, without sampling. None if there is nothing to collide with."""
    matrix = np.array(obj.evaluated_get(graph).matrix_world)[:3].ravel()
    shape = evaluated_shape(obj, graph) if obj.type in SURFACE_TYPES else None
    if not (shape and len(shape.triangles) and np.isfinite([*matrix, shape.vertices.sum()]).all()):
        return None
    world = Track(np.array([0.0, 1.0]), np.tile(matrix, (1, 4, 1)), matrix, np.ones(len(matrix)))
    return MeshCollider([shape], 0, world, _solidity(shape))


def evaluated_shape(obj: Object, graph: Depsgraph) -> TriangleMesh:
    evaluated: Any = obj.evaluated_get(graph)
    mesh = evaluated.data if obj.type == "MESH" else evaluated.to_mesh()
    try:
        if mesh is None:
            return TriangleMesh(np.empty((0, 3)), np.empty((0, 3), dtype=int))
        corners = read(mesh.loop_triangles, "vertices", 3, np.int32)
        return TriangleMesh(read(mesh.vertices, "co", 3), corners)
    finally:
        evaluated.to_mesh_clear()


def _carried(obj: Object, graph: Depsgraph, groups: Collection[str], triangles: Array) -> Array:
    """For each triangle, whether these vertex groups move any of its corners noticeably."""
    wanted = {group.index for group in obj.vertex_groups if group.name in groups}
    if not wanted:
        return np.zeros(len(triangles), dtype=bool)
    mesh: Any = obj.evaluated_get(graph).data
    weights = [sum(g.weight for g in v.groups if g.group in wanted) for v in mesh.vertices]
    return np.asarray((np.array(weights)[triangles] > 0.1).any(axis=1))


def _solidity(shape: TriangleMesh) -> float:
    """1 if the mesh is closed, -1 if it is closed and inside out, and otherwise 0."""
    starts = shape.triangles.astype(np.int64)
    ends, count = np.roll(starts, 1, axis=1), len(shape.vertices)
    if not np.array_equal(
        np.sort(starts * count + ends, None), np.sort(ends * count + starts, None)
    ):
        return 0.0
    a, b, c = shape.vertices[shape.triangles].astype(float).swapaxes(0, 1)
    return float(np.sign(dot(a, cross(b, c)).sum()))
