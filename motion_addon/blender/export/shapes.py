"""The meshes of the stand-ins: modifiers applied, and deformation as shape keys."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.animation import clip
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ..animation.keys import replace_curves
from ..data.bulk import read, write
from ..evaluation.sampling import scratch_scene
from ..transaction import Transaction
from . import roles
from .keying import linear_channels
from .recording import evaluated_copy

MAX_SHAPE_KEYS = 1000


def rest_mesh(tx: Transaction, obj: Any) -> Any:
    """A copy of the mesh that keeps its shape keys, with every modifier applied but the skin."""
    skin = roles.skin_modifier(obj)
    if all(modifier == skin for modifier in roles.modifiers_of(obj)):
        mesh = _unkeyed_copy(tx, obj.data)
        for index, slot in enumerate(obj.material_slots):
            mesh.materials[index] = slot.material
        if _has_simple_keys(mesh):
            return mesh
    return _with_modifiers_applied(tx, obj, skin)


def key_weights(tx: Transaction, mesh: Any, frames: Array, weights: Array) -> None:
    keys = mesh.shape_keys
    for block, values in zip(keys.key_blocks[1:], weights.T, strict=True):
        block.slider_min, block.slider_max = min(values.min(), 0.0), max(values.max(), 1.0)
        block.value, block.mute = values[0], False
    if not clip.is_still(weights):
        paths = [(block.path_from_id("value"), 0) for block in keys.key_blocks[1:]]
        replace_curves(tx, keys, lambda _: False, linear_channels(paths, frames, weights))


def key_shapes(tx: Transaction, obj: Any, frames: Array, shapes: Array, tolerance: float) -> None:
    """Play `shapes` (frames, vertices, 3) as shape keys that blend from each into the next."""
    write(obj.data.vertices, "co", shapes[0])
    obj.data.update()
    if np.ptp(shapes, axis=0).max(initial=0.0) <= tolerance:
        return
    kept = clip.key_poses(frames, shapes, tolerance)
    if len(kept) > MAX_SHAPE_KEYS:
        raise MotionError(
            f"A deforming mesh would take {len(kept):,} shape keys, and the limit is "
            f"{MAX_SHAPE_KEYS:,}. Export fewer frames."
        )
    obj.shape_key_add(name="Basis")
    for index in kept[1:]:
        block = obj.shape_key_add(name=f"Frame {frames[index]:g}", from_mix=False)
        write(block.points, "co", shapes[index])
    key_weights(tx, obj.data, frames[kept], np.eye(len(kept))[:, 1:])


def _unkeyed_copy(tx: Transaction, mesh: Any) -> Any:
    copy = tx.new(mesh.copy())
    for data in filter(None, (copy, copy.shape_keys)):
        data.animation_data_clear()
    return copy


def _has_simple_keys(mesh: Any) -> bool:
    blocks = mesh.shape_keys.key_blocks[:] if mesh.shape_keys else []
    return all(b.relative_key == blocks[0] and not b.vertex_group for b in blocks[1:])


def _with_modifiers_applied(tx: Transaction, obj: Object, skin: Any) -> Any:
    """Each shape key is evaluated on its own, since applying modifiers would drop them."""
    with scratch_scene() as scene:
        copy: Any = obj.copy()
        scene.collection.objects.link(copy)
        copy.animation_data_clear()
        copy.hide_viewport, copy.show_only_shape_key = False, False
        copy.data = _unkeyed_copy(tx, obj.data)
        if skin:
            copy.modifiers.remove(copy.modifiers[skin.name])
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
