"""Give new data the animation of the data that it replaces. Blender has no call for that."""

from __future__ import annotations

import math
from typing import Any

from .. import compat

_PLAYBACK = ("action_blend_type", "action_extrapolation", "action_influence", "use_nla")
_TRACK = ("name", "mute", "lock", "is_solo")
# In this order, since each of the first five changes the strip's extent.
_STRIP = (
    *("action_frame_start", "action_frame_end", "repeat", "scale", "frame_start_ui"),
    *("blend_type", "extrapolation", "use_auto_blend", "blend_in", "blend_out", "use_reverse"),
    *("mute", "use_sync_length", "influence", "strip_time"),
    *("use_animated_influence", "use_animated_time", "use_animated_time_cyclic"),
)
_KEY = ("interpolation", "easing", "handle_left_type", "handle_right_type")
_KEY_POINTS = ("co", "handle_left", "handle_right")


def copy_values(source: Any, target: Any, names: tuple[str, ...]) -> None:
    for name in names:
        if getattr(target, name) != getattr(source, name):
            setattr(target, name, getattr(source, name))


def copy_animation(source: Any, target: Any) -> list[str]:
    """The action, the drivers and the NLA. The actions are shared, and not copied.

    Returns the names of the strips that Python cannot make again in full: meta strips, transitions
    and strips with modifiers.
    """
    old = source.animation_data
    if old is None:
        return []
    new = target.animation_data_create()
    slot = compat.slot_of(old)
    compat.assign_action(new, old.action, slot.identifier if slot else None)
    copy_values(old, new, _PLAYBACK)
    for curve in old.drivers:
        new.drivers.from_existing(src_driver=curve)
    incomplete = []
    for old_track in old.nla_tracks:
        track = new.nla_tracks.new()
        for strip in old_track.strips:
            if strip.action:
                _copy_strip(strip, track)
            if strip.modifiers or not strip.action:
                incomplete.append(strip.name)
        copy_values(old_track, track, _TRACK)
    return incomplete


def _copy_strip(old: Any, track: Any) -> None:
    strip = track.strips.new(old.name, math.ceil(old.frame_start), old.action)
    strip.name = old.name
    if slot := compat.slot_of(old):
        strip.action_slot = slot
    copy_values(old, strip, _STRIP)
    for old_curve in old.fcurves:
        if curve := strip.fcurves.find(old_curve.data_path):
            copy_keys(old_curve, curve)


def copy_keys(source: Any, target: Any) -> None:
    target.keyframe_points.clear()
    target.keyframe_points.add(len(source.keyframe_points))
    for old_key, key in zip(source.keyframe_points, target.keyframe_points, strict=True):
        copy_values(old_key, key, _KEY + _KEY_POINTS)
