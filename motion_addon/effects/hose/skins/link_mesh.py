"""The user's own mesh, repeated along a hose."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Material, Mesh, Object, Scene

from ....blender.data.bulk import read
from ....blender.data.objects import SURFACE_TYPES
from ....blender.evaluation.dependencies import Trace
from ....blender.evaluation.sampling import Sampler
from ....blender.geometry import meshes
from ....blender.transaction import Transaction
from ....core.animation.transforms import axes_and_lengths
from ....core.errors import MotionError
from ....core.geometry import quaternions
from ....core.geometry.vectors import Array, unit
from ....core.hose.tube import Weight, tapered
from ..settings import HoseSettings

MAX_VERTICES = 5_000_000


def trace_link(trace: Trace, link: Object) -> None:
    trace.follow(link, "geometry")
    trace.world_scale(link)
    trace.add([slot.name for slot in link.material_slots])


def linked_mesh(
    tx: Transaction, name: str, scene: Scene, settings: HoseSettings, bone_names: Sequence[str]
) -> tuple[Mesh, list[Material | None]]:
    """The skin and the link's materials. The link is read at the first frame."""
    link, trace = settings.link, Trace(scene)
    if link.type not in SURFACE_TYPES:
        raise MotionError(f'"{link.name}" has no surface to repeat. Choose a mesh as the link.')
    trace_link(trace, link)
    with Sampler(scene, trace) as sampler:
        sampler.need_geometry(link)
        graph = sampler.at(settings.frame_start)
        evaluated: Any = link.evaluated_get(graph)
        scale = axes_and_lengths(np.array(evaluated.matrix_world))[1]
        source = evaluated.to_mesh(preserve_all_data_layers=True, depsgraph=graph)
        try:
            mesh = _repeated(tx, name, source, scale, settings)
        finally:
            evaluated.to_mesh_clear()
        materials = [slot.material and slot.material.original for slot in evaluated.material_slots]
    meshes.add_weights(mesh, rigid_weights(len(mesh.vertices), settings.segments), bone_names)
    return mesh, materials


def rigid_weights(vertex_count: int, segments: int) -> list[Weight]:
    per_link = vertex_count // segments
    return [Weight(range(per_link * i, per_link * (i + 1)), i, 1.0) for i in range(segments)]


def _repeated(tx: Transaction, name: str, source: Any, scale: Array, settings: HoseSettings) -> Any:
    count, label = settings.segments, settings.link.name
    if source is None or not len(source.polygons):
        raise MotionError(f'"{label}" has no faces to repeat. Choose another link.')
    if count * len(source.vertices) > MAX_VERTICES:
        raise MotionError(
            f"The links may have {MAX_VERTICES:,} vertices in all. "
            f'Use fewer segments, or decimate "{label}".'
        )
    points = read(source.vertices, "co", 3) * scale
    matrices, positions = _placed(points, settings)
    shifts = len(points) * np.arange(count)[:, None]
    mesh: Any = tx.new(
        meshes.new_mesh(
            name,
            positions.reshape(-1, 3),
            np.tile(read(source.polygons, "loop_total", 1, np.int32), count),
            (read(source.loops, "vertex_index", 1, np.int32) + shifts).ravel(),
            (read(source.edges, "vertices", 2, np.int32).ravel() + shifts).reshape(-1, 2),
        )
    )
    for attribute in meshes.attributes(source):
        if attribute.name not in {"position", "custom_normal"}:
            if attribute.name not in mesh.attributes:
                mesh.attributes.new(attribute.name, attribute.data_type, attribute.domain)
            attribute.write(mesh, np.tile(np.arange(len(attribute.values)), count))
    for layer in source.uv_layers:
        copy = mesh.uv_layers[layer.name]
        copy.active, copy.active_render = layer.active, layer.active_render
    mesh.attributes.active_color_name = source.attributes.active_color_name
    mesh.attributes.default_color_name = source.attributes.default_color_name
    if source.has_custom_normals:
        normals = unit(read(source.corner_normals, "vector", 3) / np.maximum(scale, 1e-9))
        mesh.normals_split_custom_set((normals @ matrices).reshape(-1, 3))
    return mesh


def _placed(points: Array, settings: HoseSettings) -> tuple[Array, Array]:
    """For each segment: its rotation matrix, for row vectors, and its points at rest."""
    count, extent = settings.segments, np.ptp(points, axis=0)
    # If sides are equally long, Y wins, since it needs no rotation.
    longest = int(np.argmax(extent * [1.0, 1.0001, 1.0]))
    axis = longest if settings.link_axis == "AUTO" else "XYZ".index(settings.link_axis)
    if not 1e-9 < extent[axis] < np.inf:
        raise MotionError(
            f'"{settings.link.name}" has no length along its {"XYZ"[axis]}. Choose another axis.'
        )
    order, up = np.arange(count), np.array([0.0, 1.0, 0.0])
    twists = quaternions.from_vector(settings.link_twist * order[:, None] * up)
    rotations = quaternions.multiply(twists, quaternions.between(np.eye(3)[axis], up))
    matrices = quaternions.to_matrix(rotations).swapaxes(1, 2)
    step = settings.length / count
    centred = points - (points.min(axis=0) + points.max(axis=0)) / 2
    positions = centred * (settings.link_scale * step / extent[axis]) @ matrices
    positions[..., ::2] *= tapered((order + 0.5) / count, settings.taper)[:, None, None]
    positions[..., 1] += step * (order[:, None] + 0.5)
    return matrices, positions
