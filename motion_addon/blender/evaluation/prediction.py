"""Where an object is at other frames, from its curves alone. It is safe in a draw handler.

Keys, parents and layers are followed. What only Blender can evaluate, such as a driver, an NLA
strip or a constraint of the user's, counts as it stands at the present frame. Bakes therefore never
use this, but sample.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Euler, Matrix, Quaternion

from ...core.animation.layers import Mix, mixed, unmix
from ...core.geometry import quaternions
from ...core.geometry.vectors import Array
from .. import compat
from ..animation import object_layers
from ..animation.keys import rotation_path
from ..data.objects import world_matrix

_MIXES = {mix.value: mix for mix in Mix}


def predicted_matrices(scene: Scene, obj: Object, frames: Array) -> Array:
    """The world matrix at each frame, (frames, 4, 4)."""
    return _world(obj, np.append(frames, scene.frame_current_final))[:-1]


def _world(obj: Any, frames: Array) -> Array:
    """The last of the frames is the present one."""
    matrices = _basis(obj, frames)
    if obj.parent:
        matrices = _world(obj.parent, frames) @ np.array(obj.matrix_parent_inverse) @ matrices
    layers = [
        (_MIXES[layer.mix_mode], _basis(layer.target, frames), _influence(obj, layer, frames))
        for layer in filter(object_layers.is_layer, obj.constraints)
        if layer.enabled and layer.mix_mode in _MIXES
    ]
    if not _is_only_keyed(obj):
        present = world_matrix(obj)[None]
        for mix, offsets, influence in reversed(layers):
            if mix is not Mix.REPLACE and influence[-1]:
                present = unmix(mix, present, offsets[-1:])
        if np.isfinite(matrices[-1]).all():
            matrices = present @ np.linalg.pinv(matrices[-1]) @ matrices
    for mix, offsets, influence in layers:
        matrices = matrices + influence[:, None, None] * (mixed(mix, matrices, offsets) - matrices)
    return matrices


def _is_only_keyed(obj: Any) -> bool:
    animation = obj.animation_data
    is_driven = animation and any(not c.data_path.startswith("constr") for c in animation.drivers)
    return not (
        is_driven
        or (animation and animation.nla_tracks)
        or (obj.parent and obj.parent_type != "OBJECT")
        or obj.rigid_body
        or object_layers.user_constraints(obj)
    )


def _influence(obj: Object, layer: Any, frames: Array) -> Array:
    if layer.mix_mode == Mix.REPLACE.value:
        # An absolute layer is switched off outside its keys.
        keyed = [curve.range()[:] for curve in _curves(layer.target).values()] or [(0.0, 0.0)]
        return np.asarray((frames >= np.min(keyed)) & (frames <= np.max(keyed)), dtype=float)
    return _values(obj, _curves(obj), layer.path_from_id("influence"), frames)[:, 0]


def _basis(obj: Any, frames: Array) -> Array:
    """The object's own transform, with its keys."""
    matrices = np.tile(np.array(obj.matrix_basis), (len(frames), 1, 1))
    curves = _curves(obj)
    if not curves:
        return matrices

    def values(path: str) -> Array:
        return _values(obj, curves, path, frames)

    mode, path = obj.rotation_mode, rotation_path(obj.rotation_mode)
    turns = _rotations(mode, values(path))
    if mode != "AXIS_ANGLE":
        turns = _rotations(mode, values(f"delta_{path}")) @ turns
    matrices[:, :3, :3] = turns * (values("scale") * values("delta_scale"))[:, None]
    matrices[:, :3, 3] = values("location") + values("delta_location")
    return matrices


def _rotations(mode: str, rows: Array) -> Array:
    if mode == "QUATERNION":
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return quaternions.to_matrix(rows / np.maximum(lengths, 1e-30))
    order: Any = mode

    def matrix(row: list[float]) -> Matrix:
        turn = Quaternion(row[1:], row[0]) if mode == "AXIS_ANGLE" else Euler(row, order)
        return turn.to_matrix()

    is_still = (rows == rows[0]).all()
    return np.array([matrix(row) for row in rows[: 1 if is_still else None].tolist()])


def _curves(obj: Object) -> dict[tuple[str, int], Any]:
    curves = compat.played_curves(obj.animation_data)
    playing = [c for c in curves if not (c.mute or c.is_empty or (c.group and c.group.mute))]
    return {(curve.data_path, curve.array_index): curve for curve in playing}


def _values(obj: Any, curves: Mapping[tuple[str, int], Any], path: str, frames: Array) -> Array:
    """A property at each frame, (frames, components)."""
    value = obj.path_resolve(path)
    rows = np.tile(value if isinstance(value, float) else value[:], (len(frames), 1))
    for index in range(rows.shape[1]):
        if curve := curves.get((path, index)):
            rows[:, index] = list(map(curve.evaluate, frames.tolist()))
    return rows
