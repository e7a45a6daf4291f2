"""A start key and an end key on an object, as handles to drag in the Timeline or the Dope Sheet.

They key two custom properties that nothing reads, so only their frames mean anything.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from bpy.types import Object

from .. import compat
from ..transaction import Transaction, delete_unused, is_generated, unmark_generated
from .actions import copy_for_bake, copy_for_user
from .keys import all_played_curves

NAMES = ("Move Start", "Move End")
PATHS = tuple(f'["{name}"]' for name in NAMES)

_GROUP = "Timing"
_DESCRIPTION = "Drag its key in the Timeline to retime the move. The value means nothing"
# Insert Keyframe keys all custom properties too. The type tells those keys from these.
_KEY_TYPE = "EXTREME"


class Key(NamedTuple):
    frame: float
    type: str = _KEY_TYPE


def is_on(obj: Any) -> bool:
    return any(name in obj for name in NAMES) or any(_curves(obj.animation_data))


def is_out_of_reach(obj: Object) -> bool:
    """In NLA tweak mode, a strip's action stands in for the one that has the keys."""
    return bool(obj.animation_data and obj.animation_data.use_tweak_mode)


def is_pushed_down(obj: Object) -> bool:
    return any(any(_curves(strip)) for _, strip in _strips(obj))


def has_other_animation(obj: Object) -> bool:
    """Whether the object has animation data that is not there just for these keys."""
    animation = obj.animation_data
    if not (animation and is_on(obj)):
        return bool(animation)
    return bool(animation.drivers) or any(c.data_path not in PATHS for c in all_played_curves(obj))


def frames(obj: Object) -> list[list[float]]:
    """The frames of the start keys, and of the end keys. The user may have left any number."""
    found = []
    for keys in map(_keys, _curves(obj.animation_data)):
        own = [key for key in keys if key.type == _KEY_TYPE] or keys
        found.append([key.frame for key in own if math.isfinite(key.frame)])
    return found


def is_same_frame(one: float, other: float) -> bool:
    """To within what a key's float32 holds, and a user could mean."""
    return math.isclose(one, other, rel_tol=3e-7, abs_tol=1e-3)


def are_at(obj: Any, span: Sequence[float]) -> bool:
    """Whether there is just one key at the start and one at the end."""
    found = map(_keys, _curves(obj.animation_data))
    return all(name in obj for name in NAMES) and all(
        len(keys) == 1 and is_same_frame(keys[0].frame, frame)
        for keys, frame in zip(found, span, strict=True)
    )


def write(tx: Transaction, obj: Any, span: Sequence[float]) -> None:
    """The object's other curves stay as they are."""
    if are_at(obj, span):
        return
    for name in NAMES:
        if name not in obj:
            tx.set_custom(obj, name, 0.0)
            obj.id_properties_ui(name).update(description=_DESCRIPTION)
    action = obj.animation_data and obj.animation_data.action
    # Where it can, it keeps the action, since a change of action wipes an unkeyed pose.
    if not (action and _is_own(action)):
        copy_for_bake(tx, obj)
    for path, curve, frame in zip(PATHS, _curves(obj.animation_data), span, strict=True):
        tx.on_rollback(functools.partial(_replace_keys, obj, path, _keys(curve)))
        _replace_keys(obj, path, [Key(frame)])


def erase(tx: Transaction, obj: Any) -> None:
    """Take the keys off. An action that the user has keyed too becomes theirs."""
    if not is_on(obj) or is_out_of_reach(obj):
        return
    animation = obj.animation_data
    if any(_curves(animation)):
        action, slot = animation.action, compat.slot_of(animation)
        if _has_more(animation):
            copy_for_user(tx, obj)
            for path in PATHS:
                _replace_keys(obj, path, [])
        else:
            identifier = slot and slot.identifier
            tx.on_rollback(lambda: compat.assign_action(animation, action, identifier))
            compat.assign_action(animation, None, None)
            tx.supersede(action, None)
    for name in NAMES:
        tx.set_custom(obj, name, None)
    if animation:
        tx.on_commit(lambda: _erase_remains(obj))


def _erase_remains(obj: Any) -> None:
    """Take the keys out of the actions that were pushed down, and drop what is then empty."""
    animation = obj.animation_data
    for track, strip in _strips(obj):
        action = strip.action
        if not (any(_curves(strip)) and _is_own(action)):
            continue
        if _has_more(strip):
            for curve in filter(None, _curves(strip)):
                compat.remove_curve(strip, curve)
            unmark_generated(action)
            continue
        track.strips.remove(strip)
        delete_unused([action])
        if not track.strips:
            animation.nla_tracks.remove(track)
    if not (animation.action or animation.drivers or animation.nla_tracks):
        obj.animation_data_clear()


def _is_own(action: Any) -> bool:
    return is_generated(action) and not action.library and action.users == 1 + action.use_fake_user


def _has_more(player: Any) -> bool:
    curves = compat.played_curves(player)
    return bool(player.action.pose_markers) or any(c.data_path not in PATHS for c in curves)


def _strips(obj: Any) -> list[tuple[Any, Any]]:
    tracks = obj.animation_data.nla_tracks if obj.animation_data else ()
    return [(track, strip) for track in tracks for strip in track.strips]


def _curves(player: Any) -> list[Any]:
    """The start's and the end's curve in the action of animation data or a strip, or None."""
    by_path = {curve.data_path: curve for curve in compat.played_curves(player)}
    return [by_path.get(path) for path in PATHS]


def _keys(curve: Any) -> list[Key]:
    return [Key(point.co.x, point.type) for point in curve.keyframe_points] if curve else []


def _replace_keys(obj: Any, path: str, keys: Sequence[Key]) -> None:
    storage = compat.editable_channels(obj.animation_data)
    curve = storage.fcurves.find(path)
    if curve and (curve.sampled_points or not keys):
        storage.fcurves.remove(curve)
        curve = None
    if not keys:
        return
    if not curve:
        curve = storage.fcurves.new(path)
        curve.group = storage.groups.get(_GROUP) or storage.groups.new(_GROUP)
        curve.group.show_expanded = True
    curve.keyframe_points.clear()
    curve.keyframe_points.add(len(keys))
    for point, key in zip(curve.keyframe_points, keys, strict=True):
        point.co, point.type = (key.frame, 0.0), key.type
        # Selected keys would go along with the next ones that the user moves.
        point.select_control_point = point.select_left_handle = point.select_right_handle = False
    curve.update()
