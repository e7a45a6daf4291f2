"""Read the objects to collide with.

A capsule object is analytic. A closed mesh pushes things out of its inside. An open mesh blocks
from both sides.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.animation.track import Track
from ...core.animation.transforms import as_matrices, matrix_tolerance
from ...core.errors import MotionError
from ...core.geometry.vectors import Array, cross, dot
from ...core.jobs import Job, subrange
from ...core.physics.capsules import Capsule
from ...core.physics.collision import Collider
from ...core.physics.timesteps import Steps
from ..data.bulk import read
from ..data.objects import SURFACE_TYPES
from ..evaluation.dependencies import Trace
from ..evaluation.readings import Reading, Source
from ..evaluation.sampling import Sampler
from ..geometry.rest_pose import carrying_bone, deforming_rigs, unposed
from .capsule_objects import is_capsule, sizes_of
from .capsule_sampling import capsule_rows, sample_capsules, trace_capsule
from .mesh_collider import MeshCollider, TriangleMesh

MAX_VERTEX_FRAMES = 200_000_000
# For all of an effect's colliders. A vertex takes 12 bytes, and so does a triangle that changes.
MAX_STORED_BYTES = 2_500_000_000
# A vertex with more weight than this moves noticeably with its groups.
_MIN_WEIGHT = 0.1
# Frames that have been read before take next to no time.
_KNOWN_FRAMES_PER_BATCH = 64
_NO_SHAPE = TriangleMesh(np.empty((0, 3)), np.empty((0, 3), dtype=int))


class _ShapeBudget:
    """Counts the memory that the frames of one effect's deforming colliders take."""

    def __init__(self) -> None:
        self._bytes = 0

    def add(self, obj: Object, shape: TriangleMesh, previous: TriangleMesh) -> None:
        pairs = zip(shape, previous, strict=True)
        self._bytes += sum(new.nbytes for new, old in pairs if new is not old)
        if self._bytes > MAX_STORED_BYTES:
            raise MotionError(
                f'With "{obj.name}", the deforming colliders take over '
                f"{MAX_STORED_BYTES / 1e9:g} GB. Collide with simpler meshes, or shorten the range."
            )


class Sampled(NamedTuple):
    moving: list[Collider]
    at_rest: list[Collider | None]
    """As `Obstacles.at_rest`."""


def trace_collider(trace: Trace, obj: Object) -> None:
    if is_capsule(obj):
        trace_capsule(trace, obj)
    else:
        trace.place(obj)
        trace.follow(obj, "geometry")


def sample_colliders(
    sampler: Sampler,
    scene: Scene,
    objects: Sequence[Object],
    steps: Steps,
    rig: Object | None = None,
    moved_bones: Collection[str] = (),
) -> Job[Sampled]:
    """`rig` is the one whose bones are simulated. The skin of its `moved_bones` is left out."""
    capsules = [obj for obj in objects if is_capsule(obj)]
    meshes = [obj for obj in objects if not is_capsule(obj)]
    share = 0.2 if meshes else 1.0
    analytic = yield from subrange(sample_capsules(sampler, scene, capsules, steps), 0.0, share)
    rest = _rest_matrices(sampler, objects, rig, steps.first) if rig else {}
    sampler.clear()
    left_out = {obj: moved_bones for obj in meshes if rig in deforming_rigs(obj)}
    sampling = _sample_meshes(sampler, meshes, steps.first, steps.last, left_out, rest)
    found = dict(zip(meshes, (yield from subrange(sampling, share, 1.0)), strict=True))
    for obj, (capsule, sizes) in zip(capsules, analytic, strict=True):
        still = Capsule.still(capsule_rows(rest[obj], sizes)) if obj in rest else None
        found[obj] = capsule, still
    return Sampled([found[obj][0] for obj in objects], [found[obj][1] for obj in objects])


def _rest_matrices(
    sampler: Sampler, objects: Sequence[Object], rig: Any, frame: int
) -> dict[Object, Array]:
    """The 3x4 matrices of the objects that ride on the rig, in its space and its rest pose."""
    bones = {obj: carrying_bone(obj, rig) for obj in objects}
    riders = {o: b or "" for o, b in bones.items() if b is not None or rig in deforming_rigs(o)}
    if not riders:
        return {}
    places = sampler.places([*riders, *((rig, bone) for bone in riders.values())])
    worlds, carriers = np.split(as_matrices(np.nan_to_num(places.at(frame)).reshape(-1, 12)), 2)
    rests = [rig.data.bones[bone].matrix_local if bone else np.eye(4) for bone in riders.values()]
    matrices = np.array(rests) @ np.linalg.pinv(carriers) @ worlds
    return dict(zip(riders, matrices[:, :3], strict=True))


def _sample_meshes(
    sampler: Sampler,
    objects: Sequence[Object],
    first: int,
    last: int,
    left_out: Mapping[Object, Collection[str]],
    rest_matrices: Mapping[Object, Array],
) -> Job[list[tuple[Collider, Collider | None]]]:
    """Each as it moves, and at rest if it has a rest matrix.

    Faces that are weighted to an object's vertex groups in `left_out` do not collide.
    """
    weighted = {
        obj: sampler.source(_weights_reading(sampler, obj, groups))
        for obj, names in left_out.items()
        if (groups := tuple(group.index for group in obj.vertex_groups if group.name in names))
    }
    worlds, shapes = yield from sample_surfaces(sampler, objects, first, last, weighted.values())
    is_left_out = {obj: source.at(first) for obj, source in weighted.items()}
    solids: list[tuple[Collider, Collider | None]] = []
    for obj, world in zip(objects, worlds, strict=True):
        moving, still = _collider(obj, shapes[obj], is_left_out.get(obj), first, world), None
        if obj in rest_matrices:
            shape = _rest_shape(obj, shapes[obj][0])
            still = _collider(obj, [shape], is_left_out.get(obj), 0, _held(rest_matrices[obj]))
        solids.append((moving, still))
        yield 1.0
    return solids


def sample_surfaces(
    sampler: Sampler,
    objects: Sequence[Object],
    first: int,
    last: int,
    also_read: Iterable[Source[Any]] = (),
) -> Job[tuple[list[Track], dict[Object, list[TriangleMesh]]]]:
    """Their world matrices, and their shapes: one for each frame, or one for all.

    `also_read` are read at the first frame, before a simulation has gone past it.
    """
    for obj in objects:
        if obj.type not in SURFACE_TYPES:
            raise MotionError(f'"{obj.name}" has no surface to collide with. Choose a mesh.')
    if not objects:
        return [], {}
    worlds = yield from subrange(sample_worlds(sampler, objects, first, last), 0.0, 0.3)
    sources = {obj: sampler.source(_shape_reading(sampler, obj)) for obj in objects}
    yield from sampler.run_up(first)
    shapes = {obj: [source.at(first)] for obj, source in sources.items()}
    for source in also_read:
        source.at(first)
    deforming = [obj for obj, source in sources.items() if source.is_animated]
    for obj in deforming:
        if len(shapes[obj][0].vertices) * (last - first) > MAX_VERTEX_FRAMES:
            raise MotionError(
                f'"{obj.name}" deforms, so its vertices times the frames may be at most '
                f"{MAX_VERTEX_FRAMES:,}. Collide with a simpler mesh."
            )
    budget = _ShapeBudget()
    for frame in range(first + 1, last + 1):
        for obj in deforming:
            previous = shapes[obj][-1]
            shapes[obj].append(sharing_arrays(sources[obj].at(frame), previous))
            budget.add(obj, shapes[obj][-1], previous)
            yield 0.3 + 0.7 * (frame - first) / (last - first)
    return worlds, shapes


def _rest_shape(obj: Object, posed: TriangleMesh) -> TriangleMesh:
    """A skin whose vertices depend on its pose, as after a Remesh modifier, stays as it is."""
    if obj.type != "MESH" or not deforming_rigs(obj):
        return posed
    with unposed([obj]) as (copy,):
        vertices = read(copy.data.vertices, "co", 3)
    return posed._replace(vertices=vertices) if len(vertices) == len(posed.vertices) else posed


def _held(matrix: Array) -> Track:
    row = matrix.ravel()
    return Track(np.array([0.0, 1.0]), np.tile(row, (1, 4, 1)), row, np.ones(len(row)))


def sample_worlds(
    sampler: Sampler, objects: Sequence[Object], first: int, last: int
) -> Job[list[Track]]:
    """The first fit reads the frames for all of them."""
    places = sampler.places(objects)
    columns = [slice(12 * index, 12 * (index + 1)) for index in range(len(objects))]
    leading, *others = (places.map(operator.itemgetter(own)) for own in columns)
    worlds = [(yield from sampler.fit(leading, first, last, matrix_tolerance))]
    for source in others:
        fitting = sampler.fit(source, first, last, matrix_tolerance, batch=_KNOWN_FRAMES_PER_BATCH)
        worlds.append((yield from subrange(fitting, 1.0, 1.0)))
    return worlds


def _shape_reading(sampler: Sampler, obj: Object) -> Reading[TriangleMesh]:
    def reader() -> Callable[[Depsgraph], TriangleMesh]:
        sampler.need([obj], with_geometry=True)
        previous = _NO_SHAPE

        def read(graph: Depsgraph) -> TriangleMesh:
            nonlocal previous
            previous = sharing_arrays(evaluated_shape(obj, graph), previous)
            return previous

        return read

    return Reading(("shape", obj.session_uid), lambda trace: trace.follow(obj, "geometry"), reader)


def _weights_reading(sampler: Sampler, obj: Object, groups: tuple[int, ...]) -> Reading[Array]:
    """For each vertex, whether these vertex groups move it noticeably."""
    wanted = set(groups)

    def read(graph: Depsgraph) -> Array:
        mesh: Any = obj.evaluated_get(graph).data
        weights = [sum(g.weight for g in v.groups if g.group in wanted) for v in mesh.vertices]
        return np.array(weights) > _MIN_WEIGHT

    def reader() -> Callable[[Depsgraph], Array]:
        sampler.need_geometry(obj)
        return read

    name = "weights", obj.session_uid, groups
    return Reading(name, lambda trace: trace.follow(obj, "geometry"), reader)


def _collider(
    obj: Object, shapes: list[TriangleMesh], is_left_out: Array | None, first: int, world: Track
) -> Collider:
    """`is_left_out` marks vertices of the first shape."""
    require_faces(obj, shapes)
    orientation = _orientation(shapes[0])
    all_triangles = kept_triangles = shapes[0].triangles
    if is_left_out is not None:
        kept_triangles = all_triangles[~is_left_out[all_triangles].any(axis=1)]
    shapes = [
        shape._replace(triangles=kept_triangles) if shape.triangles is all_triangles else shape
        for shape in shapes
    ]
    is_rigid = all(
        shape.vertices is shapes[0].vertices and shape.triangles is kept_triangles
        for shape in shapes
    )
    return MeshCollider(shapes[:1] if is_rigid else shapes, first, world, orientation)


def require_faces(obj: Object, shapes: Sequence[TriangleMesh]) -> None:
    if not any(len(shape.triangles) for shape in shapes):
        raise MotionError(f'"{obj.name}" has no faces to collide with. Choose another collider.')
    if not all(np.isfinite(shape.vertices).all() for shape in shapes):
        raise MotionError(f'"{obj.name}" has vertices that are not finite. Repair it.')


def current_collider(obj: Object, graph: Depsgraph) -> Collider | None:
    """The object frozen as it is now, or None if it has nothing to collide with."""
    matrix = np.array(obj.evaluated_get(graph).matrix_world)[:3]
    if is_capsule(obj):
        row = capsule_rows(matrix, np.array(sizes_of(obj)))
        return Capsule.still(row) if np.isfinite(row).all() else None
    if obj.type not in SURFACE_TYPES:
        return None
    shape = evaluated_shape(obj, graph)
    if not (
        len(shape.triangles) and np.isfinite(matrix).all() and np.isfinite(shape.vertices.sum())
    ):
        return None
    return MeshCollider([shape], 0, _held(matrix), _orientation(shape))


def evaluated_shape(obj: Object, graph: Depsgraph) -> TriangleMesh:
    evaluated: Any = obj.evaluated_get(graph)
    mesh = evaluated.data if obj.type == "MESH" else evaluated.to_mesh()
    try:
        if mesh is None:
            return _NO_SHAPE
        corners = read(mesh.loop_triangles, "vertices", 3, np.int32)
        return TriangleMesh(read(mesh.vertices, "co", 3), corners)
    finally:
        evaluated.to_mesh_clear()


def sharing_arrays(shape: TriangleMesh, previous: TriangleMesh) -> TriangleMesh:
    """Reuse the arrays that have not changed. That saves memory, and lets `is` detect a change."""
    vertices, triangles = shape
    if np.array_equal(previous.vertices, vertices):
        vertices = previous.vertices
    if np.array_equal(previous.triangles, triangles):
        triangles = previous.triangles
    return TriangleMesh(vertices, triangles)


def _orientation(shape: TriangleMesh) -> float:
    """1 if the mesh is closed, -1 if it is closed and inside out, and otherwise 0."""
    starts = shape.triangles.astype(np.int64)
    ends = np.roll(starts, 1, axis=1)
    # In a closed mesh, each edge is run through as often in one direction as in the other.
    count = len(shape.vertices)
    edges, reversed_edges = starts * count + ends, ends * count + starts
    if not np.array_equal(np.sort(edges, axis=None), np.sort(reversed_edges, axis=None)):
        return 0.0
    # The sign of the enclosed volume.
    a, b, c = shape.vertices[shape.triangles].astype(float).swapaxes(0, 1)
    return float(np.sign(dot(a, cross(b, c)).sum()))
