"""The geometry that a walker collides with, as it stands at one frame.

The ground plan is cut into square tiles. A tile's `BVHTree` is built when the walker first comes to
it, since most of a large level is never near the walker.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object, Scene, ViewLayer
from mathutils.bvhtree import BVHTree

from ...blender.animation import drivers
from ...blender.animation.keys import all_played_curves
from ...blender.data.bulk import read
from ...blender.data.objects import SURFACE_TYPES
from ...blender.data.view_layers import rendered_layers
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.physics.colliders import evaluated_shape
from ...blender.physics.mesh_collider import TriangleMesh
from ...core.errors import MotionError
from ...core.geometry.vectors import Array, cross, dot
from ...core.jobs import Job
from ...core.walk.capsule import Hit, Point

MAX_TRIANGLES = 10_000_000
# In units of the longest sideways query: a tile's side, and how far its tree extends beyond it.
_TILE_SIZE = 12.0
_TILE_MARGIN = 1.25


class _Tile(NamedTuple):
    tree: Any
    origin: list[float]
    """The world position that the tree's coordinates are relative to."""


class MeshLevel:
    def __init__(self, shape: TriangleMesh, origin: Point, reach: float) -> None:
        """The vertices are relative to `origin`. No query goes farther sideways than `reach`."""
        self._shape = shape
        self._origin = origin
        self._reach = reach
        self._tiles: dict[tuple[int, int], _Tile] = {}
        self._tile_size = _TILE_SIZE * reach
        # Nearly every query is in the tile of the one before.
        self._latest: _Tile | None = None
        self._well_inside = 0.4999 * self._tile_size
        # Each triangle's bounding box, as seen from above.
        corners_xy = [shape.vertices[:, :2][corner] for corner in shape.triangles.T]
        self._min_xy = np.minimum.reduce(corners_xy)
        self._max_xy = np.maximum.reduce(corners_xy)
        heights = shape.vertices[:, 2][shape.triangles]
        self.lowest = origin[2] + float(heights.min()) if heights.size else origin[2]

    def nearest(self, point: Point, reach: float) -> Point | None:
        tree, (x, y, z) = self._tile_at(point)
        found = tree.find_nearest((point[0] - x, point[1] - y, point[2] - z), reach)[0]
        return None if found is None else (found[0] + x, found[1] + y, found[2] + z)

    def ray(self, origin: Point, direction: Point, length: float) -> Hit | None:
        tree, (x, y, z) = self._tile_at(origin)
        start = origin[0] - x, origin[1] - y, origin[2] - z
        found, normal, _, _ = tree.ray_cast(start, direction, max(length, 0.0))
        return None if found is None else Hit((found[0] + x, found[1] + y, found[2] + z), normal[:])

    def _tile_at(self, point: Point) -> _Tile:
        tile, inside = self._latest, self._well_inside
        if tile and abs(point[0] - tile[1][0]) < inside and abs(point[1] - tile[1][1]) < inside:
            return tile
        origin, size = self._origin, self._tile_size
        key = round((point[0] - origin[0]) / size), round((point[1] - origin[1]) / size)
        if key not in self._tiles:
            self._tiles[key] = self._build_tile(np.array([*key, 0]) * size)
        self._latest = self._tiles[key]
        return self._latest

    def _build_tile(self, centre: Array) -> _Tile:
        half_size = self._tile_size / 2 + _TILE_MARGIN * self._reach
        overlaps = (self._max_xy > centre[:2] - half_size) & (self._min_xy < centre[:2] + half_size)
        triangles = self._shape.triangles[overlaps[:, 0] & overlaps[:, 1]]
        used, corners = np.unique(triangles, return_inverse=True)
        corners = corners.reshape(-1, 3)
        # The tree holds float32, which is too coarse far from its origin.
        vertices = self._shape.vertices[used] - centre
        tree, _ = _tree_of(vertices, corners, 1e-6 * self._reach)
        return _Tile(tree, (centre + self._origin).tolist())


class PartTree:
    """The triangles of a moving part, around the origin."""

    def __init__(self, vertices: Array, triangles: Array) -> None:
        size = float(np.abs(vertices).max(initial=0.0))
        self._tree, self._indices = _tree_of(vertices, triangles, 1e-6 * size)

    def nearest(self, point: Point, reach: float) -> tuple[Point, int] | None:
        found, _, index, _ = self._tree.find_nearest(point, reach)
        return None if found is None else (found[:], self._indices[index])

    def ray(self, origin: Point, direction: Point, length: float) -> Hit | None:
        found, normal, _, _ = self._tree.ray_cast(origin, direction, max(length, 0.0))
        return None if found is None else Hit(found[:], normal[:])


def _tree_of(vertices: Array, triangles: Array, min_size: float) -> tuple[Any, Array]:
    """A `BVHTree` of the triangles that have an area, and their indices."""
    a, b, c = (vertices[corner] for corner in triangles.T)
    normals = cross(b - a, c - a)
    kept = np.flatnonzero(dot(normals, normals)[:, 0] > min_size**4)
    build: Any = BVHTree.FromPolygons
    return build(_as_tuples(vertices), _as_tuples(triangles[kept]), all_triangles=True), kept


def _as_tuples(rows: Array) -> list[Any]:
    """Unlike lists, tuples of numbers are soon left alone by the garbage collector."""
    return list(zip(*rows.T.tolist(), strict=True))


def can_be_walked_on(obj: Object) -> bool:
    has_nodes = any(modifier.type == "NODES" for modifier in obj.modifiers)
    return obj.type in {*SURFACE_TYPES, "META"} or has_nodes or bool(obj.instance_collection)


def visible_objects(scene: Scene) -> list[Object]:
    """Those that show in any view layer that is used for rendering, or in any if none is.

    That includes those whose visibility is keyed. It ignores the context and Local View.
    """
    shown = {obj for layer in rendered_layers(scene) for obj in _shown_in(layer)}
    return [
        obj
        for obj in scene.objects
        if obj in shown and (not obj.hide_viewport or has_keyed_visibility(obj))
    ]


def _shown_in(layer: ViewLayer) -> Iterator[Object]:
    entries = [layer.layer_collection]
    for entry in entries:
        if not (entry.exclude or entry.hide_viewport or entry.collection.hide_viewport):
            yield from (o for o in entry.collection.objects if not o.hide_get(view_layer=layer))
            entries.extend(entry.children)
        elif entry.exclude:
            entries.extend(entry.children)


def trace_level(trace: Trace, objects: Sequence[Object]) -> None:
    for obj in objects:
        trace.place(obj)
        trace.follow(obj, "geometry")
        trace.add(obj.instance_type)
        if has_keyed_visibility(obj):
            trace.number(obj, "hide_viewport")


def read_level(
    sampler: Sampler,
    objects: Sequence[Object],
    frame: float,
    origin: Point,
    *,
    hidden_too: bool,
    left_out: Collection[Object],
) -> Job[TriangleMesh]:
    """All their triangles and those of their instances, in world space less `origin`.

    Instances of the objects in `left_out` do not count.
    """
    hidden = [o for o in objects if hidden_too and o.hide_viewport and o.type in SURFACE_TYPES]
    sampler.need(hidden, with_geometry=True)
    # Each distinct mesh, with the world matrix of each of its instances.
    groups: dict[int, tuple[TriangleMesh, list[Any]]] = {}
    with sampler.showing(objects):
        yield from sampler.run_up(frame)
        graph = sampler.at(frame)
        for obj in hidden:
            matrix = obj.evaluated_get(graph).matrix_world.copy()
            groups[obj.as_pointer()] = evaluated_shape(obj, graph), [matrix]
        # Blender's list of instances does not outlive a change, so this loop never yields.
        for source, mesh, matrix in listed_meshes(graph, set(objects) - set(hidden), left_out):
            key = mesh.as_pointer()
            if key not in groups:
                groups[key] = mesh_shape(mesh), []
            _, matrices = groups[key]
            matrices.append(matrix or source.evaluated_get(graph).matrix_world.copy())
    require_few_triangles(sum(len(shape.triangles) * len(at) for shape, at in groups.values()))
    placed = []
    for index, (shape, matrices) in enumerate(groups.values()):
        if len(shape.triangles):
            rows = np.array([[row[:] for row in matrix] for matrix in matrices])
            placed.append(instanced(shape, rows, origin))
        yield index / len(groups)
    return joined(placed)


def require_few_triangles(count: int) -> None:
    if count > MAX_TRIANGLES:
        raise MotionError(
            f"The level has {count:,} triangles, and the limit is {MAX_TRIANGLES:,}. Choose a "
            "collection of just the floors and the walls as the level."
        )


def listed_meshes(
    graph: Depsgraph, wanted: set[Object], left_out: Collection[Object]
) -> Iterator[tuple[Object, Any, Any]]:
    """Each evaluated mesh, after the object that shows it, with its matrix if it is an instance.

    Curves and texts come as mesh instances.
    """
    instances: Any = graph.object_instances
    for instance in instances:
        obj, is_instance = instance.object, instance.is_instance
        source = (instance.parent if is_instance else obj).original
        if obj.type == "MESH" and instance.show_self and source in wanted:
            if left_out and is_instance and obj.original in left_out:
                continue
            mesh = obj.data
            if mesh.is_editmode:
                raise MotionError(f'Switch "{obj.name}" to Object Mode first.')
            yield source, mesh, instance.matrix_world.copy() if is_instance else None


def mesh_shape(mesh: Any) -> TriangleMesh:
    corners = read(mesh.loop_triangles, "vertices", 3, np.int32)
    return TriangleMesh(read(mesh.vertices, "co", 3), corners)


def joined(shapes: Iterable[TriangleMesh]) -> TriangleMesh:
    vertices = [np.empty((0, 3), np.float32)]
    triangles = [np.empty((0, 3), np.int32)]
    first_vertex = 0
    for shape in shapes:
        vertices.append(shape.vertices)
        triangles.append(shape.triangles + first_vertex)
        first_vertex += len(shape.vertices)
    return TriangleMesh(np.concatenate(vertices), np.concatenate(triangles))


def instanced(shape: TriangleMesh, matrices: Array, origin: Point) -> TriangleMesh:
    """A copy for each matrix. Mirrored triangles keep facing outward, and non-finite ones go."""
    with np.errstate(invalid="ignore", over="ignore"):
        linear, shifts = matrices[:, :3, :3], matrices[:, None, :3, 3] - origin
        vertices = (shape.vertices @ linear.swapaxes(1, 2) + shifts).astype(np.float32)
        is_mirrored = np.linalg.det(linear)[:, None, None] < 0
    firsts = np.arange(len(matrices), dtype=np.int32)[:, None, None] * len(shape.vertices)
    triangles = np.where(is_mirrored, shape.triangles[:, ::-1], shape.triangles) + firsts
    vertices, triangles = vertices.reshape(-1, 3), triangles.reshape(-1, 3)
    is_finite = np.isfinite(vertices).all(axis=1)
    if not is_finite.all():
        triangles = triangles[is_finite[triangles].all(axis=1)]
    return TriangleMesh(vertices, triangles)


def has_keyed_visibility(obj: Object, paths: Collection[str] = ("hide_viewport",)) -> bool:
    curves = [*all_played_curves(obj), *drivers.all_on(obj)]
    return any(curve.data_path in paths for curve in curves)
