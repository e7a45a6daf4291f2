"""Read an object's motion from one of the user's actions, without playing it on anything."""

from __future__ import annotations

from types import SimpleNamespace

import numpy as np
from bpy.types import Action, FCurve

from ...blender import compat
from ...blender.actions.playing import AT_REST
from ...core.animation.layers import SCALE
from ...core.errors import MotionError
from ...core.geometry import quaternions
from ...core.geometry.vectors import Array, unit
from ...core.moves.animate import Way, relative
from ...core.remarks import remark

_AT_REST = AT_REST | {f"delta_{path}": rest for path, rest in AT_REST.items()}
_MIN_SCALE = 1e-3


def curves_of(action: Action) -> list[FCurve]:
    """Those that play, in the first slot that moves an object."""
    for slot in compat.slots_in(action):
        played = compat.played_curves(SimpleNamespace(action=action, action_slot=slot))
        curves = [c for c in played if not (c.mute or c.is_empty or (c.group and c.group.mute))]
        if any(curve.data_path in _AT_REST for curve in curves):
            return curves
    return []


def frames_of(action: Action) -> tuple[float, float]:
    """Its manual range, or else that of the keys that move the object."""
    keyed = [c.range()[:] for c in curves_of(action) if c.data_path in _AT_REST]
    first, last = (
        action.frame_range[:]
        if action.use_frame_range or not keyed
        else (np.min(keyed), np.max(keyed))
    )
    return float(first), float(last)


def way_of(action: Action, *, arrives: bool) -> Way:
    """Relative to the action's last pose if it arrives, and else to its first."""
    curves = {(c.data_path, c.array_index): c for c in curves_of(action)}
    first, last = frames_of(action)
    if not curves or first == last:
        raise MotionError(
            f'"{action.name}" moves no object. Choose an action with keys on location, rotation '
            "or scale, on two frames or more."
        )
    if any(path not in _AT_REST for path, _ in curves):
        remark(f'Only location, rotation and scale are replayed from "{action.name}".')

    def poses(times: Array) -> Array:
        frames = (first + times * (last - first)).tolist()
        values = {path: np.tile(rest, (len(frames), 1)) for path, rest in _AT_REST.items()}
        for (path, index), curve in curves.items():
            if index < len(_AT_REST.get(path, ())):
                values[path][:, index] = list(map(curve.evaluate, frames))
        angle, axis = np.split(values["rotation_axis_angle"], [1], axis=1)
        turn = quaternions.from_vector(angle * unit(axis))
        for prefix in ("", "delta_"):
            turn = quaternions.multiply(
                quaternions.from_euler(values[f"{prefix}rotation_euler"]), turn
            )
            keyed = unit(values[f"{prefix}rotation_quaternion"], quaternions.IDENTITY)
            turn = quaternions.multiply(keyed, turn)
        place = values["location"] + values["delta_location"]
        return np.hstack([place, turn, values["scale"] * values["delta_scale"]])

    if np.abs(poses(np.array([float(arrives)]))[:, SCALE]).min() < _MIN_SCALE:
        end, other = ("ends", "Out") if arrives else ("starts", "In")
        raise MotionError(
            f'"{action.name}" {end} at a scale of 0, where the objects should be as they stand. '
            f"Use it for Animate {other}."
        )
    return relative(poses, float(arrives))
