"""The meshes of the stand-ins: modifiers applied, and deformation as shape keys."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.types import Depsgraph, Object

from ...core.animation import clip
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ..data.bulk import read, write
from ..evaluation.sampling import scratch_scene
from ..transaction import Transaction
from . import roles
from .motion import Morph, Timeline

MAX_SHAPE_KEYS = 1000


def evaluated_copy(tx: Transaction, evaluated: Any, graph: Depsgraph | None = None) -> Any:
    """A copy of the evaluated mesh, with the materials that the object's slots show.

    An instance is copied without the graph, as it cannot be evaluated again.
    """
    try:
        mesh = bpy.data.meshes.new_from_object(
            evaluated, preserve_all_data_layers=bool(graph), depsgraph=graph
        )
    except RuntimeError:
        mesh = bpy.data.meshes.new(evaluated.name)
    for index, material in enumerate(materials_of(evaluated)[: len(mesh.materials)]):
        mesh.materials[index] = material
    mesh.animation_data_clear()
    return tx.new(mesh)


def materials_of(evaluated: Any) -> list[Any]:
    return [slot.material and slot.material.original for slot in evaluated.material_slots]


def rest_mesh(tx: Transaction, obj: Any, *, is_skin: bool) -> Any:
    """A copy of the mesh that keeps its shape keys, with every modifier applied but the skin."""
    if all(is_skin and modifier.type == "ARMATURE" for modifier in roles.modifiers_of(obj)):
        mesh = _unkeyed_copy(tx, obj.data)
        for index, slot in enumerate(obj.material_slots):
            mesh.materials[index] = slot.material
        if _has_simple_keys(mesh):
            if mesh.shape_keys:
                # Blender shows the first key, but its FBX exporter reads the vertices.
                write(mesh.vertices, "co", read(mesh.shape_keys.key_blocks[0].points, "co", 3))
                mesh.update()
            return mesh
    return _with_modifiers_applied(tx, obj, is_skin=is_skin)


def own_morph(mesh: Any, weights: Array) -> Morph:
    """Let the mesh's own shape keys take these weights (samples, keys)."""
    for block, values in zip(mesh.shape_keys.key_blocks[1:], weights.T, strict=True):
        block.slider_min, block.slider_max = min(values.min(), 0.0), max(values.max(), 1.0)
        block.value, block.mute = values[0], False
    return Morph(np.arange(len(weights)), weights)


def morph_through(obj: Any, timeline: Timeline, shapes: Array, tolerance: float) -> Morph | None:
    """Play `shapes` (samples, vertices, 3) as shape keys that blend from each into the next."""
    obj.shape_key_clear()
    write(obj.data.vertices, "co", shapes[0])
    obj.data.update()
    if np.ptp(shapes, axis=0).max(initial=0.0) <= tolerance:
        return None
    clips = [span.samples for span in timeline.spans]
    kept = clip.key_poses(timeline.frames, shapes, tolerance, clips)
    if len(kept) > MAX_SHAPE_KEYS:
        raise MotionError(
            f"A deforming mesh would take {len(kept):,} shape keys, and the limit is "
            f"{MAX_SHAPE_KEYS:,}. Export fewer frames."
        )
    obj.shape_key_add(name="Basis")
    for index in kept[1:]:
        block = obj.shape_key_add(name=f"Frame {timeline.frames[index]:g}", from_mix=False)
        write(block.points, "co", shapes[index])
    return own_morph(obj.data, np.eye(len(kept))[:, 1:])._replace(samples=np.array(kept))


def _unkeyed_copy(tx: Transaction, mesh: Any) -> Any:
    copy = tx.new(mesh.copy())
    for data in filter(None, (copy, copy.shape_keys)):
        data.animation_data_clear()
    return copy


def _has_simple_keys(mesh: Any) -> bool:
    keys = mesh.shape_keys
    return not keys or (
        keys.use_relative
        and all(
            b.relative_key == keys.reference_key and not b.vertex_group for b in keys.key_blocks[1:]
        )
    )


def _with_modifiers_applied(tx: Transaction, obj: Object, *, is_skin: bool) -> Any:
    """Each shape key is evaluated on its own, since applying modifiers would drop them."""
    with scratch_scene() as scene:
        copy: Any = obj.copy()
        scene.collection.objects.link(copy)
        copy.animation_data_clear()
        copy.hide_viewport, copy.show_only_shape_key = False, False
        copy.data = _unkeyed_copy(tx, obj.data)
        if is_skin:
            copy.parent_type = "OBJECT"
            for modifier in [m for m in copy.modifiers if m.type == "ARMATURE"]:
                copy.modifiers.remove(modifier)
        blocks = roles.shape_keys_of(copy)
        layer: Any = scene.view_layers[0]

        def evaluated(active_key: Any) -> Any:
            for block in blocks:
                block.slider_min, block.slider_max, block.mute = 0.0, 1.0, False
                block.value = float(block == active_key)
            layer.update()
            return copy.evaluated_get(layer.depsgraph)

        mesh = evaluated_copy(tx, evaluated(None), layer.depsgraph)
        holder = bpy.data.objects.new(obj.name, mesh)
        scene.collection.objects.link(holder)
        holder.shape_key_clear()
        if not blocks:
            return mesh
        for block in [None, *blocks]:
            points = read(evaluated(block).data.vertices, "co", 3)
            added: Any = holder.shape_key_add(name=block.name if block else "Basis", from_mix=False)
            if len(points) == len(mesh.vertices):
                write(added.points, "co", points)
    return mesh
