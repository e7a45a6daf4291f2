"""Write keys in bulk: into a fresh copy of the action, or over those of an earlier bake."""

from __future__ import annotations

import functools
import math
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import FCurve, Object

from ...core.animation.layers import SCALE
from ...core.animation.track import Keys, Track
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.remarks import remark
from .. import compat
from ..data.bulk import read
from ..transaction import Transaction, is_generated
from .actions import copy_for_bake

TRANSFORM_GROUP = "Object Transforms"


class TransformColumn(NamedTuple):
    path: str
    array_index: int
    cycle: str
    """The Cycles modifier's mode if the motion repeats. A location accumulates its offset."""


TRANSFORM_COLUMNS = [TransformColumn("location", index, "REPEAT_OFFSET") for index in range(3)]
TRANSFORM_COLUMNS += [TransformColumn("rotation_quaternion", index, "REPEAT") for index in range(4)]
TRANSFORM_COLUMNS += [TransformColumn("scale", index, "REPEAT") for index in range(3)]

_SAVED_OF_KEYS = (
    *("type", "interpolation", "handle_left_type", "handle_right_type"),
    *("co", "handle_left", "handle_right"),
)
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
    extrapolation: str = "CONSTANT"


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


def replace_curves(
    tx: Transaction, obj: Any, outdated: Callable[[str], bool], new: Iterable[Channel]
) -> None:
    """Drop the curves whose path is outdated, and write new ones. Any other curves stay."""
    new = list(new)
    new += _override_pushed_down(tx, obj, outdated, new)
    played = compat.played_curves(obj.animation_data)
    if not new and not any(outdated(curve.data_path) for curve in played):
        return
    action = copy_for_bake(tx, obj)
    storage = compat.editable_channels(obj.animation_data)
    written = {(channel.path, channel.index) for channel in new}
    for curve in list(storage.fcurves):
        if outdated(curve.data_path) and (curve.data_path, curve.array_index) not in written:
            storage.fcurves.remove(curve)
    write_channels(obj, new)
    if not (storage.fcurves or action.pose_markers):
        compat.assign_action(obj.animation_data, None, None)
        tx.supersede(action, None)


def overwrite_curves(
    tx: Transaction, obj: Any, outdated: Callable[[str], bool], new: Sequence[Channel]
) -> bool:
    """Write over an earlier bake of the same plain curves, if there is one. Returns whether so.

    Unlike a new action, this does not make Blender rebuild its dependency graph.
    """
    animation = obj.animation_data
    action = animation.action if animation else None
    if not (action and is_generated(action) and action.users == 1) or animation.nla_tracks:
        return False
    if action.library or action.asset_data or any(channel.cycle for channel in new):
        return False
    played = compat.played_curves(animation)
    curves = {(path, c.array_index): c for c in played if outdated(path := c.data_path)}
    if curves.keys() != {(channel.path, channel.index) for channel in new}:
        return False
    saved = [(curve, _saved_keys(curve)) for curve in curves.values() if _is_plain(curve)]
    if len(saved) < len(curves) or not all(keys for _, keys in saved):
        return False

    def tag() -> None:
        action.update_tag()
        obj.update_tag(refresh={"OBJECT", "TIME"})

    def restore() -> None:
        for curve, keys in saved:
            _clear(curve)
            curve.extrapolation = "CONSTANT"
            curve.keyframe_points.add(len(keys["type"]))
            for name, values in keys.items():
                curve.keyframe_points.foreach_set(name, values)
        tag()

    tx.on_rollback(restore)
    for channel in new:
        curve: Any = curves[channel.path, channel.index]
        curve.keyframe_points.clear()
        if channel.extrapolation != "CONSTANT":
            curve.extrapolation = channel.extrapolation
        _write(curve, channel.keys, is_linear=channel.is_linear)
    tag()
    return True


def _is_plain(curve: Any) -> bool:
    is_muted = curve.mute or ((group := curve.group) and group.mute)
    return not (is_muted or curve.modifiers) and curve.extrapolation == "CONSTANT"


def _saved_keys(curve: Any) -> dict[str, Array]:
    """All that it takes to put the keys back. Nothing if there are none, or if any is eased."""
    points = curve.keyframe_points
    count = len(points)
    arrays = *np.empty((4, count), np.int32), *np.empty((3, 2 * count), np.float32)
    saved = dict(zip(_SAVED_OF_KEYS, arrays, strict=True))
    for name, values in saved.items():
        points.foreach_get(name, values)
    # The modes after Bezier are the easing equations.
    modes = saved["interpolation"].tolist()
    return saved if modes and max(modes) <= _enum_value("interpolation", "BEZIER") else {}


def write_channels(owner: Any, new: Iterable[Channel]) -> None:
    """Write to the active action, which must be a fresh copy.

    A curve that is there already keeps its place, its group, its colour and its lock.
    """
    storage = compat.editable_channels(owner.animation_data)
    existing = {(curve.data_path, curve.array_index): curve for curve in storage.fcurves}
    muted: dict[str, list[Any]] = {}
    for channel in new:
        curve = existing.get((channel.path, channel.index))
        if curve and curve.sampled_points:
            storage.fcurves.remove(curve)
            curve = None
        if curve:
            _clear(curve)
        else:
            curve = storage.fcurves.new(channel.path, index=channel.index)
            if channel.group:
                curve.group = storage.groups.get(channel.group) or storage.groups.new(channel.group)
        if curve.group and curve.group.mute:
            muted.setdefault(curve.group.name, []).append(curve)
        curve.extrapolation = channel.extrapolation
        _write(curve, channel.keys, is_linear=channel.is_linear)
        if channel.cycle:
            cycles = curve.modifiers.new("CYCLES")
            cycles.mode_before = cycles.mode_after = channel.cycle
    for name, curves in muted.items():
        _unmute(storage, storage.groups[name], curves)
    owner.update_tag(refresh={"OBJECT", "TIME"} if isinstance(owner, Object) else set())


def _clear(curve: Any) -> None:
    curve.keyframe_points.clear()
    curve.mute = False
    for modifier in list(curve.modifiers):
        curve.modifiers.remove(modifier)


def _unmute(storage: Any, group: Any, curves: list[Any]) -> None:
    """Let these curves of a muted group play, and leave its other curves as they are."""
    if len(curves) == len(group.channels):
        group.mute = False
        return
    playing = storage.groups.new(group.name)
    for curve in curves:
        curve.group = playing


def pushed_down_bakes(owner: Any) -> list[Any]:
    """The playing NLA strips whose action a bake made."""
    animation = owner.animation_data
    strips = strips_of(animation) if animation and animation.use_nla else ()
    return [strip for strip in strips if strip.action and is_generated(strip.action)]


def _override_pushed_down(
    tx: Transaction, owner: Any, outdated: Callable[[str], bool], new: list[Channel]
) -> list[Channel]:
    """Make the active action replace an earlier bake that the user has pushed down to the NLA.

    The strip is theirs and stays as it is. Its channels that the new bake does not key would still
    play, so this returns keys that hold them at their present values.
    """
    animation = owner.animation_data
    written = {(channel.path, channel.index) for channel in new}
    strips = {
        (curve.data_path, curve.array_index): strip
        for strip in pushed_down_bakes(owner)
        for curve in compat.played_curves(strip)
        if outdated(curve.data_path) or (curve.data_path, curve.array_index) in written
    }
    if not strips:
        return []
    strip = next(iter(strips.values()))
    if animation.action and is_blended(animation):
        raise MotionError(
            f'The strip "{strip.name}" plays an earlier bake of "{owner.name}", and a new one '
            "would be blended with it. Delete the strip, or convert the effect to keyframes."
        )
    replacing = {"action_blend_type": "REPLACE", "action_influence": 1.0}
    for name, value in {**replacing, "action_extrapolation": "HOLD"}.items():
        tx.set(animation, name, value)
    remark(f'The bake overrides the earlier one in the NLA strip "{strip.name}".', topic="strip")
    held = [_held(owner, *place) for place in strips if place not in written]
    return list(filter(None, held))


def _held(owner: Any, path: str, index: int) -> Channel | None:
    try:
        value = np.ravel(owner.path_resolve(path))[index]
    except (ValueError, IndexError):
        return None
    point, handle = np.array([[0.0, value]]), np.array([1.0, 0.0])
    return Channel(path, index, Keys(point, point - handle, point + handle, np.array([False])), "")


def is_blended(animation: Any) -> bool:
    """Whether the active action is mixed with the NLA, instead of replacing it."""
    return bool(animation.action_blend_type != "REPLACE" or animation.action_influence < 1)


def _write(curve: FCurve, keys: Keys, *, is_linear: bool) -> None:
    points: Any = curve.keyframe_points
    points.add(len(keys.points))
    free = array("i", [_enum_value("handle_left_type", "FREE")]) * len(keys.points)
    points.foreach_set("handle_left_type", free)
    points.foreach_set("handle_right_type", free)
    if is_linear or np.count_nonzero(keys.held):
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
