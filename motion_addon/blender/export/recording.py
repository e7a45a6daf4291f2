"""Play the scene once, and record its transforms, poses, shape keys, vertices and instances."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.animation.fitting import finest_step, merge_cuts
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ..animation.keys import jump_frames
from ..data.armatures import chain_bones
from ..data.bulk import read
from ..data.timeline import time_stretch
from ..evaluation.dependencies import Trace
from ..evaluation.sampling import Sampler
from ..transaction import Transaction
from . import roles

MAX_NODES = 10_000
MAX_NODE_SAMPLES = 5_000_000
MAX_VERTEX_SAMPLES = 100_000_000
_MAX_JUMPS_PER_FRAME = 4


@dataclass
class RecordedInstance:
    owner: Object
    name: str
    mesh: Any
    matrices: dict[int, Array] = field(default_factory=dict)
    """Its 4x4 world matrix, by the index of each sample in which it exists."""


@dataclass
class Recording:
    """The sampled scene. Each list has one entry per sample, or a single one if it is constant."""

    frames: Array
    worlds: dict[Object, list[Array]]
    """World matrices (4, 4)."""
    poses: dict[Object, list[Array]]
    """Pose matrices (bones, 4, 4), in the armature's space."""
    weights: dict[Object, list[Array]]
    """The values of the shape keys, without the basis."""
    hidden: dict[Object, list[bool]]
    shapes: dict[Object, list[Array]]
    """The vertices (n, 3) of each deforming mesh whose vertex count stays the same."""
    meshes: dict[Object, Any] = field(default_factory=dict)
    """The evaluated mesh at the first sample, for objects whose own mesh cannot be used."""
    instances: dict[Any, RecordedInstance] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def require_within_limits(nodes: int, samples: int) -> None:
    if nodes > MAX_NODES or nodes * samples > MAX_NODE_SAMPLES:
        raise MotionError(
            f"The clip would have {nodes:,} moving objects and bones over {samples:,} samples. "
            f"The limit is {MAX_NODES:,}, and {MAX_NODE_SAMPLES:,} for the product of the two. "
            "Export fewer objects or frames, or lower the number of pieces or particles."
        )


def record(
    tx: Transaction, scene: Scene, objects: Sequence[Object], frames: Array, *, finds_jumps: bool
) -> Job[Recording]:
    surfaces = [obj for obj in objects if roles.has_surface(obj)]
    instancers = {obj for obj in objects if roles.has_instances(obj)}
    trace = _trace_of(scene, objects, instancers)
    if trace.simulated:
        frames = frames[frames % 1 == 0]
    elif finds_jumps:
        frames = _with_jumps(frames, scene, {*objects, *(data for data, _ in trace.reads)})
    recording = Recording(
        frames,
        worlds={obj: [] for obj in objects},
        poses={obj: [] for obj in objects if obj.pose},
        weights={obj: [] for obj in surfaces if roles.shape_keys_of(obj)},
        hidden={obj: [] for obj in objects if roles.has_keyed_visibility(obj)},
        shapes={obj: [] for obj in surfaces if roles.may_deform(scene, obj) or is_chain_skin(obj)},
    )
    movers = [obj for obj in objects if roles.may_move(obj)]
    nodes = len(movers) + sum(len(rig.pose.bones) for rig in objects if rig.pose)
    require_within_limits(nodes, len(frames))
    with Sampler(scene, trace) as sampler, sampler.showing(objects):
        sampler.need(
            [o for o in objects if o.hide_viewport or o in recording.hidden], with_geometry=True
        )
        for rig in (obj for obj in recording.poses if obj.hide_viewport):
            sampler.need_bones(rig, rig.data.bones.keys())  # type: ignore[union-attr]
        yield from sampler.run_up(frames[0] * time_stretch(scene))
        for index, frame in enumerate(frames.tolist()):
            graph = sampler.at(frame * time_stretch(scene))
            if index == 0:
                _copy_meshes(tx, recording, graph, surfaces)
            _read_sample(recording, graph, movers if index else objects)
            if instancers and (index == 0 or trace.animated):
                _read_instances(tx, recording, graph, instancers, index)
                moving_instances = len(recording.instances) if trace.animated else 0
                require_within_limits(nodes + moving_instances, len(frames))
            yield index / len(frames)
    if not trace.animated:
        for instance in recording.instances.values():
            instance.matrices = dict.fromkeys(range(len(frames)), instance.matrices[0])
    return recording


def _trace_of(scene: Scene, objects: Sequence[Object], instancers: set[Object]) -> Trace:
    trace = Trace(scene)
    for obj in objects:
        trace.place(obj)
        if obj.pose:
            trace.follow(obj, "pose")
        elif obj.modifiers or obj in instancers or obj.type in roles.SURFACES - {"MESH"}:
            trace.follow(obj, "geometry")
    return trace


def is_chain_skin(obj: Object) -> bool:
    """Whether only a generated bone chain deforms the mesh, with Preserve Volume on.

    Such a skin's vertices are recorded, so that `Skeleton.add_ring_bones` can reproduce them.
    """
    modifier = roles.skin_modifier(obj)
    is_alone = modifier and len(roles.modifiers_of(obj)) == 1 and not roles.shape_keys_of(obj)
    return bool(is_alone and modifier.use_deform_preserve_volume and chain_bones(modifier.object))


def evaluated_copy(tx: Transaction, evaluated: Any, graph: Depsgraph) -> Any:
    """A copy of the evaluated mesh, with the materials that the object's slots show."""
    try:
        mesh = bpy.data.meshes.new_from_object(
            evaluated, preserve_all_data_layers=True, depsgraph=graph
        )
    except RuntimeError:
        mesh = bpy.data.meshes.new(evaluated.name)
    for index, slot in enumerate(evaluated.material_slots[: len(mesh.materials)]):
        mesh.materials[index] = slot.material and slot.material.original
    mesh.animation_data_clear()
    return tx.new(mesh)


def _with_jumps(frames: Array, scene: Scene, read_data: set[Any]) -> Array:
    """A sample on each side of every held key, so that a jump is not smeared over a frame."""
    found = [jump_frames(curve) for data in read_data for curve in roles.curves_on(data)]
    jumps = np.unique(np.concatenate([[], *found])) / time_stretch(scene)
    jumps = jumps[(jumps > frames[0]) & (jumps <= frames[-1])]
    if len(jumps) > _MAX_JUMPS_PER_FRAME * len(frames):
        return frames
    # Sample just after a subframe key, since its frame may fall short once rounded to float32.
    instant = finest_step(frames)
    after = np.where(jumps % 1 == 0, jumps, jumps + instant / 8)
    return merge_cuts(merge_cuts(frames, after), after - 1.5 * instant)


def _copy_meshes(
    tx: Transaction, recording: Recording, graph: Depsgraph, surfaces: Sequence[Object]
) -> None:
    for obj in surfaces:
        has_rest = roles.skin_modifier(obj) or obj in recording.weights
        is_plain = obj.type == "MESH" and not (obj.modifiers or obj.data.shape_keys)  # type: ignore[union-attr]
        if obj in recording.shapes or not (has_rest or is_plain):
            recording.meshes[obj] = evaluated_copy(tx, obj.evaluated_get(graph), graph)


def _read_sample(recording: Recording, graph: Depsgraph, objects: Sequence[Object]) -> None:
    for obj in objects:
        matrix: Any = obj.evaluated_get(graph).matrix_world
        recording.worlds[obj].append(np.array([row[:] for row in matrix], dtype=np.float32))
    for rig, poses in recording.poses.items():
        posed: Any = rig.evaluated_get(graph)
        poses.append(read(posed.pose.bones, "matrix", 16).reshape(-1, 4, 4).swapaxes(1, 2))
    for obj, weights in recording.weights.items():
        keys = obj.data.shape_keys.evaluated_get(graph).key_blocks  # type: ignore[union-attr]
        values = read(keys, "value") * ~read(keys, "mute", 1, bool)
        weights.append(values[1:])
    for obj, hidden in recording.hidden.items():
        hidden.append(obj.evaluated_get(graph).hide_render)
    _read_shapes(recording, graph)


def _read_shapes(recording: Recording, graph: Depsgraph) -> None:
    """An unchanged shape shares the array of the sample before, so identity shows deformation."""
    for obj, shapes in list(recording.shapes.items()):
        points = _vertices(obj.evaluated_get(graph))
        if shapes and len(points) != len(shapes[0]):
            recording.notes.append(f'"{obj.name}" changes its topology, and keeps its first shape.')
            del recording.shapes[obj]
        else:
            shapes.append(shapes[-1] if shapes and np.array_equal(points, shapes[-1]) else points)
    deforming = (shapes for shapes in recording.shapes.values() if shapes[-1] is not shapes[0])
    if sum(len(shapes[0]) for shapes in deforming) * len(recording.frames) > MAX_VERTEX_SAMPLES:
        raise MotionError(
            "The meshes that deform without an armature are too large: their vertices times the "
            f"samples may be at most {MAX_VERTEX_SAMPLES:,}. Export fewer objects or frames."
        )


def _vertices(evaluated: Any) -> Array:
    mesh = evaluated.data if evaluated.type == "MESH" else evaluated.to_mesh()
    points = read(mesh.vertices, "co", 3) if mesh else np.empty((0, 3), np.float32)
    evaluated.to_mesh_clear()
    return points


def _read_instances(
    tx: Transaction, recording: Recording, graph: Depsgraph, instancers: set[Object], index: int
) -> None:
    meshes: dict[int, Any] = {}
    instances: Any = graph.object_instances
    for item in instances:
        obj = item.object
        if not (item.is_instance and obj.type == "MESH" and item.parent.original in instancers):
            continue
        owner = item.parent.original
        key = owner, obj.original, item.persistent_id[:]
        if key not in recording.instances:
            if obj.original.hide_render and item.parent.instance_type == "COLLECTION":
                continue
            source = obj.data.as_pointer()
            if source not in meshes:
                meshes[source] = _instanced_mesh(tx, recording, obj)
            recording.instances[key] = RecordedInstance(owner, obj.name, meshes[source])
        matrix = np.array([row[:] for row in item.matrix_world], dtype=np.float32)
        recording.instances[key].matrices[index] = matrix


def _instanced_mesh(tx: Transaction, recording: Recording, obj: Any) -> Any:
    if any(modifier.type == "ARMATURE" for modifier in obj.original.modifiers):
        recording.notes.append(
            f'"{obj.name}" is an instance, and keeps its first pose. Make a library override.'
        )
    mesh = tx.new(bpy.data.meshes.new_from_object(obj))
    mesh.animation_data_clear()
    return mesh


def sampled_frames(start: int, end: int, per_frame: int) -> Array:
    return np.linspace(start, end, math.ceil(end - start) * per_frame + 1)
