"""The keys of a layer's helper empty, whose world matrix is the layer's offset."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Object

from ...core.animation.compression import LoopedLayer
from ...core.animation.fitting import finest_step
from ...core.animation.layers import LOCATION, NO_OFFSET, ROTATION, SCALE, DelayedLayer, Layer
from .. import compat
from ..evaluation.seal import Seal
from ..transaction import Transaction
from .actions import BlankActions
from .keys import TRANSFORM_COLUMNS, Channel, overwrite_curves, replace_curves, write_channels

_NEUTRAL_CHANNELS = {
    "location": tuple(NO_OFFSET[LOCATION].tolist()),
    "rotation_quaternion": tuple(NO_OFFSET[ROTATION].tolist()),
    "scale": tuple(NO_OFFSET[SCALE].tolist()),
}
_NEUTRAL_DELTAS = {
    "delta_location": tuple(NO_OFFSET[LOCATION].tolist()),
    "delta_rotation_quaternion": tuple(NO_OFFSET[ROTATION].tolist()),
    "delta_scale": tuple(NO_OFFSET[SCALE].tolist()),
}
_COLUMN_OF = {(path, index): column for column, (path, index, _) in enumerate(TRANSFORM_COLUMNS)}
# Beyond any frame that Blender can play.
_FOR_EVER = 1e7


class HelperKeyer:
    """Keys the helpers of one bake."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._actions = BlankActions(tx)
        # By the identity of a layer, which is kept too so that no other can take on its identity.
        self._shared: dict[int, tuple[Layer, list[Channel]]] = {}

    def key(self, helper: Object, layer: Layer) -> None:
        needed, is_baked = self._channels(layer), _NEUTRAL_CHANNELS.__contains__
        _reset(self._tx, helper)
        if needed and not helper.animation_data:
            self._actions.give(helper)
            write_channels(helper, needed)
        elif not overwrite_curves(self._tx, helper, is_baked, needed):
            replace_curves(self._tx, helper, is_baked, needed)
        if isinstance(layer, LoopedLayer):
            for column, curve in _baked_curves(helper).items():
                _loop(curve, layer, column)

    def _channels(self, layer: Layer) -> list[Channel]:
        if not isinstance(layer, DelayedLayer):
            return _channels_of(layer)
        original = layer.original
        if id(original) not in self._shared:
            self._shared[id(original)] = original, _channels_of(original)
        _, shared = self._shared[id(original)]
        return [
            Channel(c.path, c.index, c.keys.delayed(layer.delay), cycle=c.cycle) for c in shared
        ]


def _channels_of(layer: Layer) -> list[Channel]:
    track = layer.track
    cycles = layer.repeats or isinstance(layer, LoopedLayer)
    # A channel that stays neutral needs no curve.
    differs = (track.controls != NO_OFFSET).any(axis=(0, 1)) | (track.last != NO_OFFSET)
    columns = np.flatnonzero(differs | cycles).tolist()
    needed = []
    for column, keys in zip(columns, track.keys_of(columns, keep_ends=cycles), strict=True):
        path, index, cycle = TRANSFORM_COLUMNS[column]
        if len(keys.points) > 1 or keys.points[0, 1] != NO_OFFSET[column]:
            needed.append(Channel(path, index, keys, cycle=cycle if layer.repeats else None))
    return needed


def seal_helper(seal: Seal, helper: Any) -> None:
    """All that a `HelperKeyer` writes."""
    seal.keys(helper, _NEUTRAL_CHANNELS.__contains__)
    if seal.keys_only:
        return
    seal.values(helper, "rotation_mode", *_NEUTRAL_DELTAS)
    seal.add(helper.parent is None)
    curves = _baked_curves(helper)
    driven = {curve.data_path for curve in getattr(helper.animation_data, "drivers", ())}
    values = [*helper.location[:], *helper.rotation_quaternion[:], *helper.scale[:]]
    seal.add(
        [
            value + 0.0
            for column, value in enumerate(values)
            if column not in curves and TRANSFORM_COLUMNS[column].path not in driven
        ]
    )
    for _, curve in sorted(curves.items()):
        for limits in (modifier for modifier in curve.modifiers if modifier.type == "LIMITS"):
            seal.add((limits.frame_end, limits.max_x, limits.min_y, limits.max_y))


def _baked_curves(helper: Object) -> dict[int, Any]:
    """By their column in a layer's track."""
    curves = compat.played_curves(helper.animation_data)
    columns = [_COLUMN_OF.get((curve.data_path, curve.array_index)) for curve in curves]
    return {c: curve for c, curve in zip(columns, curves, strict=True) if c is not None}


def _reset(tx: Transaction, helper: Any) -> None:
    """Undo whatever would be added to the keys, or show through where there are none."""
    if helper.parent:
        tx.discard(f'the parent of "{helper.name}"')
        # Setting a parent resets its type and inverse, so a rollback must restore those after it.
        for name in ("matrix_parent_inverse", "parent_bone", "parent_type"):
            tx.set(helper, name, getattr(helper, name))
        tx.set(helper, "parent", None)
    for name, neutral in (_NEUTRAL_CHANNELS | _NEUTRAL_DELTAS).items():
        if getattr(helper, name)[:] != neutral:
            tx.set(helper, name, neutral)
    if helper.rotation_mode != "QUATERNION":
        tx.set(helper, "rotation_mode", "QUATERNION")
        tx.set(helper, "rotation_quaternion", _NEUTRAL_CHANNELS["rotation_quaternion"])


def _loop(curve: Any, layer: LoopedLayer, column: int) -> None:
    """Repeat the keys until the layer's end, and hold any value that comes before them."""
    cycles = curve.modifiers.new("CYCLES")
    cycles.mode_before, cycles.mode_after = "NONE", "REPEAT"
    # Blender applies the modifiers to the time from the last to the first, so this stops the cycle.
    stop = curve.modifiers.new("LIMITS")
    stop.use_max_x, stop.min_x, stop.max_x = True, -_FOR_EVER, layer.stop
    if layer.before is None:
        return
    frames = layer.track.frames
    hold = curve.modifiers.new("LIMITS")
    hold.use_min_y = hold.use_max_y = hold.use_restricted_range = True
    # Blender keeps a lower bound below its upper bound, so the upper one is set twice.
    hold.max_y = hold.min_y = hold.max_y = layer.before[column]
    hold.frame_start, hold.frame_end = -_FOR_EVER, frames[0] - finest_step(frames) / 2
