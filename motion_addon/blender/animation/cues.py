"""Hide an object for part of the time, as properties of other objects say.

One driver on each visibility property serves all the cues of an object. What the user has there
goes on working: their keys are copied to the driver's curve, their driver moves to a custom
property that this one reads, and a hold by `visibility.hide` stays.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.animation.track import Keys
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.remarks import remark
from .. import compat
from ..transaction import Transaction
from . import drivers, visibility
from .flatten import write_user_keys
from .keys import Channel, all_played_curves
from .visibility import CUED, PATHS

ZERO = 1e-6
"""A cue's property counts as zero below this."""

# On an object with cues. If their driver is deleted, this tells that the user did not hide it.
_HAS_CUES = "motion_has_cues"
# More would not fit in one expression.
_MAX_CUES = 5
# The driver's curve is read at this frame while a cue hides the object.
_HIDDEN_FRAME = 2e6


class Cue(NamedTuple):
    host: Any
    """None once it has been deleted."""
    path: str
    """The object is hidden while this property of the host is not zero."""
    is_inverted: bool
    off_switch: str
    """While the host has this property, the cue does nothing."""
    only_for: str = ""
    """A pointer on the host. With it, a duplicate of the object ignores the cue."""


def on(obj: Object, path: str = PATHS[0]) -> list[Cue]:
    curve = drivers.find(obj, path)
    if not visibility.is_cued(curve):
        return []
    targets = {variable.name: variable.targets[0] for variable in curve.driver.variables}
    found = []
    for index in range(_MAX_CUES):
        target = targets.get(f"a{index}") or targets.get(f"z{index}")
        if target and (off := targets.get(f"m{index}")):
            only_for = targets[f"s{index}"].data_path if f"s{index}" in targets else ""
            pointer, is_inverted = only_for.removesuffix(f".{CUED}"), f"z{index}" in targets
            found.append(Cue(target.id, target.data_path, is_inverted, off.data_path, pointer))
    return found


def following(host: Object) -> list[Object]:
    """The local objects that have a cue from the host."""
    users = bpy.data.user_map(subset=[host], value_types={"OBJECT"})[host]
    objects = [user for user in users if isinstance(user, Object) and not user.library]
    return [obj for obj in objects if any(cue.host == host for cue in any_on(obj))]


def any_on(obj: Object) -> list[Cue]:
    """Also if one of its two drivers has been deleted."""
    return on(obj, PATHS[0]) or on(obj, PATHS[1])


def are_working(obj: Any, cues: Sequence[Cue]) -> bool:
    """Whether the object has just these cues, and they play its present keys."""
    if _HAS_CUES in obj and not cues:
        return False
    for path in PATHS:
        curve = drivers.find(obj, path)
        if on(obj, path) != cues or (visibility.is_cued(curve) and not cues):
            return False
        if cues:
            copied = [tuple(key.co) for key in curve.keyframe_points[:-1]]
            if curve.mute or copied != _own_keys(obj, path):
                return False
            if curve.driver.expression != _expression(obj, path, cues):
                return False
    return True


def give(tx: Transaction, obj: Object, cues: Sequence[Cue]) -> None:
    """These replace any that it has."""
    if are_working(obj, cues):
        return
    if len(cues) > _MAX_CUES:
        raise MotionError(f'Over {_MAX_CUES} effects would break "{obj.name}". Remove one.')
    if cues and any(c.data_path in PATHS and not _own_keys(obj, c.data_path) for c in _keyed(obj)):
        remark(f'The NLA no longer shows or hides "{obj.name}". Key that in its active action.')
    tx.on_rollback(functools.partial(_rebuild, obj, any_on(obj)))
    _rebuild(obj, cues)


def note_earlier_cues(obj: Any) -> None:
    """For an override, which may be saved without its drivers and properties, but still hidden."""
    obj[_HAS_CUES] = True


def replace_with_keys(
    tx: Transaction, obj: Object, cue: Cue, frames: Array, is_zero: Array
) -> None:
    """From each of these frames on, the cue's property is zero or is not."""
    is_hidden, keyed = is_zero == cue.is_inverted, []
    for path in PATHS:
        if obj.get(_parked(path)) is not None:
            remark(f'Your driver on the visibility of "{obj.name}" overrides the new keys.')
        own_frames, own_values = np.array(_own_keys(obj, path) or [(frames[0], 0.0)]).T
        at = np.union1d(frames, own_frames)
        hidden = _held_at(at, frames, is_hidden) | (_held_at(at, own_frames, own_values) != 0)
        keyed.append(Channel(path, 0, switch_keys(at, hidden), ""))
    write_user_keys(tx, obj, keyed)
    give(tx, obj, [other for other in any_on(obj) if other.host != cue.host])


def switch_keys(frames: Array, values: Array) -> Keys:
    """Keys that each hold their value until the next."""
    points, handle = np.column_stack([frames, values]).astype(float), np.array([1e-3, 0.0])
    return Keys(points, points - handle, points + handle, np.ones(len(points), dtype=bool))


def _held_at(at: Array, frames: Array, values: Array) -> Array:
    return np.asarray(values[np.maximum(np.searchsorted(frames, at, side="right") - 1, 0)])


def _keyed(obj: Object) -> list[Any]:
    return [curve for curve in all_played_curves(obj) if not curve.mute]


def _own_keys(obj: Object, path: str) -> list[tuple[float, ...]]:
    curves = [c for c in compat.played_curves(obj.animation_data) if c.data_path == path]
    return [key.co[:] for curve in curves if not curve.mute for key in curve.keyframe_points]


def _parked(path: str) -> str:
    return f"motion_own_{path}"


def _expression(obj: Any, path: str, cues: Sequence[Cue]) -> str:
    terms = ["own"] if _parked(path) in obj else []
    for index, cue in enumerate(cues):
        test = f"abs(z{index})<{ZERO:g}" if cue.is_inverted else f"abs(a{index})>={ZERO:g}"
        terms.append(f"{test}>m{index}" + f" and s{index}==me" * bool(cue.only_for))
    hides = " or ".join(terms)
    return f"{_HIDDEN_FRAME:.0f} if {hides} else frame" if _own_keys(obj, path) else hides


def _rebuild(obj: Any, cues: Sequence[Cue]) -> None:
    for path in PATHS:
        holds = _take_off(obj, path)
        if cues:
            _put_on(obj, path, cues)
        visibility.hold(obj, path, holds)
    obj.pop(_HAS_CUES, None)
    if cues:
        obj[_HAS_CUES] = True
    obj.update_tag(refresh={"OBJECT", "TIME"})


def _take_off(obj: Any, path: str) -> int:
    """Leave only what is the user's. Returns how many holds there were."""
    if _HAS_CUES in obj and not drivers.find(obj, path):
        setattr(obj, path, False)
    holds, name = visibility.let_go_of_all(obj, path), _parked(path)
    if visibility.is_cued(curve := drivers.find(obj, path)):
        drivers.remove(obj, curve)
        setattr(obj, path, False)
    if name in obj:
        for own in drivers.all_on(obj):
            if own.data_path.startswith(f'["{name}"]'):
                own.data_path = path
        del obj[name]
    return holds


def _put_on(obj: Any, path: str, cues: Sequence[Cue]) -> None:
    variables = {"me": drivers.Property(obj, CUED)}
    if own := drivers.find(obj, path):
        obj[_parked(path)] = 0.0
        own.data_path = f'["{_parked(path)}"]'
        variables["own"] = drivers.Property(obj, own.data_path)
        drivers.wait_for_others(own)
    living = [cue for cue in cues if cue.host]
    for index, cue in enumerate(living):
        variables[f"{'z' if cue.is_inverted else 'a'}{index}"] = drivers.Property(*cue[:2])
        variables[f"m{index}"] = drivers.Property(cue.host, cue.off_switch)
        if cue.only_for:
            variables[f"s{index}"] = drivers.Property(cue.host, f"{cue.only_for}.{CUED}")
    curve: Any = drivers.drive(obj, path, -1, _expression(obj, path, living) or "0", **variables)
    for variable in curve.driver.variables:
        variable.targets[0].use_fallback_value = True
    if keys := _own_keys(obj, path):
        for frame, value in [*keys, (_HIDDEN_FRAME, 1.0)]:
            curve.keyframe_points.insert(frame, value).interpolation = "CONSTANT"
        curve.extrapolation = "CONSTANT"
