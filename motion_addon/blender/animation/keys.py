"""Write keys in bulk, always into a fresh copy of the action."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.animation.layers import SCALE
from ...core.animation.track import Keys, Track
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from .. import compat
from ..data.bulk import read
from ..transaction import Transaction, mark_generated

TRANSFORM_GROUP = "Object Transforms"


class TransformColumn(NamedTuple):
    path: str
    array_index: int
    cycle: str
    """The Cycles modifier's mode if the motion repeats. A location accumulates its offset."""


TRANSFORM_COLUMNS = [TransformColumn("location", index, "REPEAT_OFFSET") for index in range(3)]
TRANSFORM_COLUMNS += [TransformColumn("rotation_quaternion", index, "REPEAT") for index in range(4)]
TRANSFORM_COLUMNS += [TransformColumn("scale", index, "REPEAT") for index in range(3)]

_KEYFRAME_PROPERTIES = bpy.types.Keyframe.bl_rna.properties


@functools.cache
def _enum_value(name: str, item: str) -> int:
    """The integer by which `foreach_get` and `foreach_set` know an item of a keyframe's enum."""
    enum: Any = _KEYFRAME_PROPERTIES[name]
    return int(enum.enum_items[item].value)


@dataclass(frozen=True)
class Channel:
    path: str
    index: int
    keys: Keys
    group: str = TRANSFORM_GROUP
    cycle: str | None = None
    """The mode of a Cycles modifier."""
    is_linear: bool = False


def channels(
    path: str, track: Track, columns: slice, group: str = TRANSFORM_GROUP, cycle: str | None = None
) -> list[Channel]:
    """The channels of one vector property, from consecutive columns of a track."""
    return [
        Channel(path, index, keys, group, cycle)
        for index, keys in enumerate(track.keys_of(columns, keep_ends=bool(cycle)))
    ]


def transform_channels(
    prefix: str, track: Track, column: int, group: str, *, repeats: bool
) -> list[Channel]:
    """Location, quaternion and scale, from ten columns."""
    keys = track.keys_of(slice(column, column + SCALE.stop), keep_ends=repeats)
    return [
        Channel(prefix + name, index, column_keys, group, cycle if repeats else None)
        for (name, index, cycle), column_keys in zip(TRANSFORM_COLUMNS, keys, strict=True)
    ]


def frames_in_use(scene_frames: tuple[float, float], *owners: Any) -> tuple[int, int]:
    """These frames, widened to all the keys and strips of the owners."""
    frames = [*scene_frames]
    for animation in filter(None, (owner.animation_data for owner in owners)):
        frames += [end for curve in compat.played_curves(animation) for end in curve.range()[:]]
        frames += [end for s in strips_of(animation) for end in (s.frame_start, s.frame_end)]
    return math.floor(min(frames)), math.ceil(max(frames))


def ensure_animation(tx: Transaction, owner: Any) -> Any:
    if owner.animation_data is None:
        owner.animation_data_create()
        tx.on_rollback(owner.animation_data_clear)
    return owner.animation_data


def strips_of(animation: Any) -> Iterator[Any]:
    """The NLA strips that are not muted, those inside meta strips too."""
    pending = [s for track in animation.nla_tracks if not track.mute for s in track.strips]
    for strip in pending:
        if not strip.mute:
            pending.extend(strip.strips)
            yield strip


def all_played_curves(owner: Any) -> list[FCurve]:
    """The curves of the active action and of the NLA."""
    animation = getattr(owner, "animation_data", None)
    users = [animation, *strips_of(animation)] if animation else []
    return [curve for user in users for curve in compat.played_curves(user)]


def jump_frames(curve: FCurve) -> Array:
    """The frames at which the value jumps, after a key with constant interpolation."""
    points = read(curve.keyframe_points, "co", 2).astype(float)
    modes = read(curve.keyframe_points, "interpolation", 1, np.int32)
    is_held = modes[:-1] == _enum_value("interpolation", "CONSTANT")
    return np.asarray(points[1:, 0][is_held & (np.diff(points[:, 1]) != 0)])


def copy_action(tx: Transaction, obj: Any) -> Action:
    """Give an object, or any other data, its own copy of its action, or a new one."""
    animation = ensure_animation(tx, obj)
    if animation.use_tweak_mode:
        raise MotionError(f'Leave NLA tweak mode on "{obj.name}" first.')
    old, slot = animation.action, compat.slot_of(animation)
    identifier = slot.identifier if slot else None
    action: Action = tx.new(old.copy() if old else bpy.data.actions.new(f"{obj.name}Action"))
    action.use_fake_user = False
    tx.on_rollback(lambda: compat.assign_action(animation, old, identifier))
    compat.assign_action(animation, mark_generated(action), identifier)
    tx.supersede(old, action)
    return action


def replace_curves(
    tx: Transaction, obj: Any, outdated: Callable[[str], bool], new: Iterable[Channel]
) -> None:
    """Drop the curves whose path is outdated, and write new ones. Any other curves stay."""
    new = list(new)
    taken = {(channel.path, channel.index) for channel in new}
    played = compat.played_curves(obj.animation_data)
    if not new and not any(outdated(curve.data_path) for curve in played):
        return
    action = copy_action(tx, obj)
    storage = compat.editable_channels(obj.animation_data)
    for curve in list(storage.fcurves):
        if outdated(curve.data_path) or (curve.data_path, curve.array_index) in taken:
            storage.fcurves.remove(curve)
    for channel in new:
        curve = storage.fcurves.new(channel.path, index=channel.index)
        if channel.group:
            curve.group = storage.groups.get(channel.group) or storage.groups.new(channel.group)
        _write(curve, channel.keys, is_linear=channel.is_linear)
        if channel.cycle:
            cycles = curve.modifiers.new("CYCLES")
            cycles.mode_before = cycles.mode_after = channel.cycle
    if not storage.fcurves:
        compat.assign_action(obj.animation_data, None, None)
        tx.supersede(action, None)
    obj.update_tag(refresh={"OBJECT", "TIME"} if isinstance(obj, Object) else set())


def _write(curve: FCurve, keys: Keys, *, is_linear: bool) -> None:
    points: Any = curve.keyframe_points
    points.add(len(keys.points))
    free = np.full(len(keys.points), _enum_value("handle_left_type", "FREE"), dtype=np.int32)
    points.foreach_set("handle_left_type", free)
    points.foreach_set("handle_right_type", free)
    if is_linear or keys.held.any():
        between = _enum_value("interpolation", "LINEAR" if is_linear else "BEZIER")
        modes = np.where(keys.held, _enum_value("interpolation", "CONSTANT"), between)
        points.foreach_set("interpolation", modes.astype(np.int32))
    for name, values in (
        ("co", keys.points),
        ("handle_left", keys.left),
        ("handle_right", keys.right),
    ):
        points.foreach_set(name, values.astype(np.float32, order="C").ravel())
    curve.update()


def rotation_path(mode: str) -> str:
    paths = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}
    return paths.get(mode, "rotation_euler")
