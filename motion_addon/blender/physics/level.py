"""The geometry that a walker collides with, as it stands at one frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object, Scene, ViewLayer
from mathutils.bvhtree import BVHTree

from ...core.errors import MotionError
from ...core.geometry.vectors import Array, cross, dot
from ...core.jobs import Job
from ...core.walk.capsule import Hit, Point
from ..animation import drivers
from ..animation.keys import all_played_curves
from ..data.bulk import read
from ..data.objects import SURFACE_TYPES
from ..evaluation.dependencies import Trace
from ..evaluation.sampling import Sampler
from .colliders import evaluated_shape
from .mesh_collider import TriangleMesh

MAX_TRIANGLES = 10_000_000
# In reaches. A tree is built for each square that the walker comes to, since most of a large
# level is never near it.
_SQUARE, _MARGIN = 12.0, 1.25


class MeshLevel:
    def __init__(self, shape: TriangleMesh, origin: Point, reach: float) -> None:
        """The vertices are relative to `origin`. No query goes farther sideways than `reach`."""
        self._shape, self._origin, self._reach = shape, origin, reach
        self._trees: dict[tuple[int, int], Any] = {}
        self._side = _SQUARE * reach
        plan = [shape.vertices[:, :2][corner] for corner in shape.triangles.T]
        self._low, self._high = np.minimum.reduce(plan), np.maximum.reduce(plan)
        heights = shape.vertices[:, 2][shape.triangles]
        self.lowest = origin[2] + float(heights.min()) if heights.size else origin[2]

    def nearest(self, point: Point, reach: float) -> Point | None:
        tree, (x, y, z) = self._square_at(point)
        found = tree.find_nearest((point[0] - x, point[1] - y, point[2] - z), reach)[0]
        return None if found is None else (found[0] + x, found[1] + y, found[2] + z)

    def ray(self, origin: Point, direction: Point, length: float) -> Hit | None:
        tree, (x, y, z) = self._square_at(origin)
        start = origin[0] - x, origin[1] - y, origin[2] - z
        found, normal, _, _ = tree.ray_cast(start, direction, max(length, 0.0))
        return None if found is None else Hit((found[0] + x, found[1] + y, found[2] + z), normal[:])

    def _square_at(self, point: Point) -> Any:
        origin, side = self._origin, self._side
        key = round((point[0] - origin[0]) / side), round((point[1] - origin[1]) / side)
        if key not in self._trees:
            self._trees[key] = self._new_square(np.array([*key, 0]) * side)
        return self._trees[key]

    def _new_square(self, middle: Array) -> tuple[BVHTree, list[float]]:
        half = self._side / 2 + _MARGIN * self._reach
        inside = (self._high > middle[:2] - half) & (self._low < middle[:2] + half)
        triangles = self._shape.triangles[inside[:, 0] & inside[:, 1]]
        used, corners = np.unique(triangles, return_inverse=True)
        # The tree holds float32, which is too coarse far from its origin.
        vertices, corners = self._shape.vertices[used] - middle, corners.reshape(-1, 3)
        a, b, c = (vertices[corner] for corner in corners.T)
        normals = cross(b - a, c - a)
        corners = corners[dot(normals, normals)[:, 0] > (1e-6 * self._reach) ** 4]
        # Tuples, which the garbage collector soon stops looking at.
        rows = (list(zip(*table.T.tolist(), strict=True)) for table in (vertices, corners))
        tree = BVHTree.FromPolygons(*rows, all_triangles=True)
        return tree, (middle + self._origin).tolist()


def can_be_walked_on(obj: Object) -> bool:
    has_nodes = any(modifier.type == "NODES" for modifier in obj.modifiers)
    return obj.type in {*SURFACE_TYPES, "META"} or has_nodes or bool(obj.instance_collection)


def visible_objects(scene: Scene, layer: ViewLayer) -> list[Object]:
    """With those that keys may show. Unlike `visible_get`, it takes no notice of Local View."""
    shown: set[Object] = set()
    layers = [layer.layer_collection]
    for entry in layers:
        if not (entry.exclude or entry.hide_viewport or entry.collection.hide_viewport):
            shown.update(entry.collection.objects)
            layers.extend(entry.children)
        elif entry.exclude:
            layers.extend(entry.children)
    return [
        obj
        for obj in scene.objects
        if obj in shown
        and not obj.hide_get(view_layer=layer)
        and (not obj.hide_viewport or _has_keyed_visibility(obj))
    ]


def trace_level(trace: Trace, objects: Sequence[Object]) -> None:
    for obj in objects:
        trace.place(obj)
        trace.follow(obj, "geometry")
        trace.add(obj.instance_type)
        if _has_keyed_visibility(obj):
            trace.number(obj, "hide_viewport")


def read_level(
    sampler: Sampler, objects: Sequence[Object], frame: float, origin: Point, *, hidden_too: bool
) -> Job[TriangleMesh]:
    """All their triangles and those of their instances, in world space less `origin`."""
    hidden = [o for o in objects if hidden_too and o.hide_viewport and o.type in SURFACE_TYPES]
    sampler.need(hidden, shaped=True)
    groups: dict[int, tuple[TriangleMesh, list[Any]]] = {}
    with sampler.showing(objects):
        yield from sampler.run_up(frame)
        graph = sampler.at(frame)
        for obj in hidden:
            matrix = obj.evaluated_get(graph).matrix_world.copy()
            groups[obj.as_pointer()] = evaluated_shape(obj, graph), [matrix]
        # Blender's list of instances does not outlive a change, so there is no pause in here.
        for mesh, matrix in _meshes(graph, set(objects) - set(hidden)):
            if (key := mesh.as_pointer()) not in groups:
                corners = read(mesh.loop_triangles, "vertices", 3, np.int32)
                groups[key] = TriangleMesh(read(mesh.vertices, "co", 3), corners), []
            groups[key][1].append(matrix)
    count = sum(len(shape.triangles) * len(matrices) for shape, matrices in groups.values())
    if count > MAX_TRIANGLES:
        raise MotionError(
            f"The level has {count:,} triangles, and the limit is {MAX_TRIANGLES:,}. Choose a "
            "collection of just the floors and the walls as the level."
        )
    vertices, triangles, first = [np.empty((0, 3), np.float32)], [np.empty((0, 3), np.int32)], 0
    for index, (shape, matrices) in enumerate(groups.values()):
        if len(shape.triangles):
            placed = _placed(shape, np.array([[row[:] for row in m] for m in matrices]), origin)
            vertices.append(placed.vertices)
            triangles.append(placed.triangles + first)
            first += len(placed.vertices)
        yield index / len(groups)
    return TriangleMesh(np.concatenate(vertices), np.concatenate(triangles))


def _meshes(graph: Depsgraph, wanted: set[Object]) -> Iterator[tuple[Any, Any]]:
    """The surface of a curve or a text comes as an instance of a mesh."""
    instances: Any = graph.object_instances
    for instance in instances:
        obj = instance.object
        source = instance.parent if instance.is_instance else obj
        if obj.type == "MESH" and instance.show_self and source.original in wanted:
            mesh = obj.data
            if mesh.is_editmode:
                raise MotionError(f'Switch "{obj.name}" to Object Mode first.')
            yield mesh, instance.matrix_world.copy()


def _placed(shape: TriangleMesh, matrices: Array, origin: Point) -> TriangleMesh:
    """Triangles that are not finite are left out, and mirrored ones keep facing outward."""
    with np.errstate(invalid="ignore", over="ignore"):
        linear, shifts = matrices[:, :3, :3], matrices[:, None, :3, 3] - origin
        vertices = (shape.vertices @ linear.swapaxes(1, 2) + shifts).astype(np.float32)
        is_mirrored = np.linalg.det(linear)[:, None, None] < 0
    firsts = np.arange(len(matrices), dtype=np.int32)[:, None, None] * len(shape.vertices)
    triangles = np.where(is_mirrored, shape.triangles[:, ::-1], shape.triangles) + firsts
    vertices, triangles = vertices.reshape(-1, 3), triangles.reshape(-1, 3)
    is_finite = np.isfinite(vertices).all(axis=1)
    return TriangleMesh(
        vertices, triangles if is_finite.all() else triangles[is_finite[triangles].all(1)]
    )


def _has_keyed_visibility(obj: Object) -> bool:
    curves = [*all_played_curves(obj), *drivers.all_on(obj)]
    return any(curve.data_path == "hide_viewport" for curve in curves)
