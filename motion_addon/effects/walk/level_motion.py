"""Read the moving parts of a level at each whole frame, for a bake and for a recording alike."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Object
from mathutils import Matrix

from ...blender.data.objects import SURFACE_TYPES
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.readings import Reading
from ...blender.evaluation.sampling import Sampler
from ...blender.physics.colliders import evaluated_shape, sharing_arrays
from ...blender.physics.mesh_collider import TriangleMesh
from ...core.animation.transforms import HIDDEN, as_matrices
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...core.walk.capsule import Point
from ...core.walk.part import Part, Shape
from ...core.walk.poses import SPARE_FRAMES
from .level import (
    PartTree,
    has_keyed_visibility,
    instanced,
    joined,
    listed_meshes,
    mesh_shape,
    require_few_triangles,
    trace_level,
)
from .level_parts import Placement, SortedLevel

MAX_PART_FRAMES = 5_000_000
MAX_VERTEX_FRAMES = 200_000_000
_FRAMES_PER_REPORT = 8


def frames_for(seconds: float, fps: float) -> int:
    """How many frames must be read for a take of this length."""
    return math.floor(seconds * fps + 1e-6) + 1 + SPARE_FRAMES


class LevelMotion:
    def __init__(
        self, level: SortedLevel, left_out: Collection[Object], first_frame: int, radius: float
    ) -> None:
        self._level = level
        self._left_out = left_out
        self._first_frame = first_frame
        self._shapes: dict[Object, TriangleMesh] = {}
        """The latest of each object, in its own space."""
        self._changing: list[Object] = []
        """Those whose shapes are read at every frame."""
        self._places = _objects_of(level.moving)
        self.parts = [Part(moving.obj.name, PartTree, radius) for moving in level.moving]
        self.frames = 0
        """How many have been read."""

    @property
    def max_frames(self) -> int:
        return min(MAX_PART_FRAMES // len(self.parts), self._max_deforming_frames())

    def trace(self, trace: Trace) -> None:
        """Trace what `read_until` reads."""
        for obj in self._places:
            trace.place(obj)
        trace_level(trace, self._changing)

    def read_first(self, sampler: Sampler, origin: Point) -> Job[TriangleMesh]:
        """Read every shape once. Returns the still members of instances, as `read_level` would."""
        level = self._level
        placements = [*level.moving, *level.still_members]
        objects, places = list(dict.fromkeys(p.obj for p in placements)), _objects_of(placements)
        sampler.need([obj for obj in places if obj.instance_collection], with_geometry=False)
        sampler.need(filter(_is_disabled, objects), with_geometry=True)
        with sampler.showing(objects):
            yield from sampler.run_up(self._first_frame)
            graph = sampler.at(self._first_frame)
            self._shapes = self._local_shapes(graph, objects)
            worlds = {obj: np.array(obj.evaluated_get(graph).matrix_world) for obj in places}
        sampler.clear()
        require_few_triangles(sum(len(self._shapes[p.obj].triangles) for p in placements))
        self._changing = [
            obj
            for obj in dict.fromkeys(moving.obj for moving in level.moving)
            if obj in level.deforming or has_keyed_visibility(obj) or _is_collapsed(worlds[obj])
        ]
        return joined(
            instanced(self._shapes[member.obj], _world(member, worlds)[None], origin)
            for member in level.still_members
        )

    def read_until(self, sampler: Sampler, count: int) -> Job[None]:
        """Give the parts all of the take's first `count` frames."""
        self._require_room(count)
        frames = range(self._first_frame + self.frames, self._first_frame + count)
        places = sampler.places(self._places)
        changing = sampler.source(self._shapes_reading(sampler)) if self._changing else None
        rows = []
        shapes: dict[Object, list[Shape]] = {obj: [] for obj in self._changing}
        with sampler.showing(self._changing):
            yield from sampler.run_up(frames[0])
            for index, frame in enumerate(frames):
                rows.append(places.at(frame))
                arrays = changing.at(frame) if changing else ()
                for obj, vertices, triangles in zip(shapes, arrays[::2], arrays[1::2], strict=True):
                    shapes[obj].append(self._shared(obj, TriangleMesh(vertices, triangles)))
                if changing or index % _FRAMES_PER_REPORT == 0:
                    yield index / len(frames)
        sampler.clear()
        table = np.reshape(rows, (len(rows), -1, 12))
        worlds = {obj: as_matrices(table[:, index]) for index, obj in enumerate(self._places)}
        for part, moving in zip(self.parts, self._level.moving, strict=True):
            part.extend(_world(moving, worlds), shapes.get(moving.obj) or self._shapes[moving.obj])
            yield 1.0
        self.frames = count

    def _max_deforming_frames(self) -> int:
        vertices = sum(len(self._shapes[obj].vertices) for obj in self._level.deforming)
        return MAX_VERTEX_FRAMES // max(vertices, 1)

    def _require_room(self, count: int) -> None:
        advice = "Add what the walker never meets to Ignore, or shorten the take."
        if count > self._max_deforming_frames():
            sizes = {obj.name: len(self._shapes[obj].vertices) for obj in self._level.deforming}
            largest = max(sizes, key=sizes.__getitem__)
            raise MotionError(
                f"The vertices that deform in the level, times the frames, may be at most "
                f'{MAX_VERTEX_FRAMES:,}. "{largest}" has the most. {advice}'
            )
        if count > self.max_frames:
            raise MotionError(
                f"The level's {len(self.parts):,} moving parts, times the frames, may be at most "
                f"{MAX_PART_FRAMES:,}. {advice}"
            )

    def _shapes_reading(self, sampler: Sampler) -> Reading[tuple[Array, ...]]:
        """The vertices and the triangles of each changing object, in turn."""
        objects = self._changing

        def read(graph: Depsgraph) -> tuple[Array, ...]:
            shapes = self._local_shapes(graph, objects)
            return tuple(array for obj in objects for array in self._shared(obj, shapes[obj]))

        def reader() -> Callable[[Depsgraph], tuple[Array, ...]]:
            sampler.need(filter(_is_disabled, objects), with_geometry=True)
            return read

        shown = [(obj.session_uid, _is_disabled(obj)) for obj in objects]
        name = "level shapes", *shown, *sorted(obj.session_uid for obj in self._left_out)
        return Reading(name, lambda trace: trace_level(trace, objects), reader)

    def _shared(self, obj: Object, shape: TriangleMesh) -> TriangleMesh:
        self._shapes[obj] = sharing_arrays(shape, self._shapes[obj])
        return self._shapes[obj]

    def _local_shapes(
        self, graph: Depsgraph, objects: Sequence[Object]
    ) -> dict[Object, TriangleMesh]:
        """Each object with all that it instances, in its own space. A hidden one is empty."""
        pieces: dict[Object, list[TriangleMesh]] = {obj: [] for obj in objects}
        disabled = set(filter(_is_disabled, objects))
        for obj in disabled:
            pieces[obj].append(evaluated_shape(obj, graph))
        groups: dict[tuple[Object, int], tuple[TriangleMesh, list[Matrix]]] = {}
        for source, mesh, matrix in listed_meshes(graph, set(objects) - disabled, self._left_out):
            if matrix is None:
                pieces[source].append(mesh_shape(mesh))
                continue
            key = source, mesh.as_pointer()
            if key not in groups:
                groups[key] = mesh_shape(mesh), []
            groups[key][1].append(matrix)
        require_few_triangles(sum(len(s.triangles) * len(found) for s, found in groups.values()))
        for (obj, _), (shape, matrices) in groups.items():
            world = obj.evaluated_get(graph).matrix_world
            if not _is_collapsed(np.array(world)):
                # Exactly, so that a curve or a text that only moves keeps the same vertices.
                inverse = np.linalg.inv(np.array(world, dtype=float))
                local = [np.eye(4) if m == world else inverse @ np.array(m) for m in matrices]
                pieces[obj].append(instanced(shape, np.array(local), (0.0, 0.0, 0.0)))
        return {obj: _finite(joined(found)) for obj, found in pieces.items()}


def _is_disabled(obj: Object) -> bool:
    """Only a chosen level has such objects. Blender does not list them, so they are read singly."""
    return obj.hide_viewport and obj.type in SURFACE_TYPES and not has_keyed_visibility(obj)


def _is_collapsed(matrix: Array) -> bool:
    """Whether an object is too small or too flat for its instances to be taken into its space."""
    linear = np.nan_to_num(matrix[:3, :3], posinf=0.0, neginf=0.0)
    return bool(np.linalg.svd(linear, compute_uv=False)[-1] < 2 * HIDDEN)


def _finite(shape: TriangleMesh) -> TriangleMesh:
    if np.isfinite(shape.vertices).all():
        return shape
    vertices, triangles = instanced(shape, np.eye(4)[None], (0.0, 0.0, 0.0))
    return TriangleMesh(np.nan_to_num(vertices, posinf=0.0, neginf=0.0), triangles)


def _objects_of(placements: Sequence[Placement]) -> list[Object]:
    return list(dict.fromkeys(itertools.chain(*((*p.instancers, p.obj) for p in placements))))


def _world(placement: Placement, worlds: dict[Object, Array]) -> Array:
    """From the objects' own world matrices, at one frame or at many."""
    matrix = worlds[placement.obj]
    instancers: Any = placement.instancers
    for instancer in reversed(instancers):
        offset = Matrix.Translation(-instancer.instance_collection.instance_offset)
        with np.errstate(invalid="ignore"):
            matrix = worlds[instancer] @ np.array(offset) @ matrix
    return matrix
