"""Tell from its curves whether an action is a cycle, so that nothing has to be played."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from mathutils import Euler, Quaternion

from ...core.geometry.vectors import Array
from ..data.bulk import read
from .casting import Part, bone_in

# A property ends as it starts if it is this close: as a fraction of its range, or in its own units.
_GAP_PER_RANGE = 0.02
_MIN_GAP = 1e-3
# Root motion goes on through the seam: at both ends it has at least this much of its mean speed.
_MIN_SPEED = 0.25
_STEP = 0.1
# A root carries at least this fraction of the rig's bones.
_MIN_CARRIED = 0.25
_UPRIGHT = 0.98
_ROTATIONS = "rotation_quaternion", "rotation_euler", "rotation_axis_angle"


def is_cycle(parts: Sequence[Part], start: float, end: float) -> bool:
    """Whether it is marked as cyclic, or ends in its first pose, perhaps having travelled."""
    if end - start < 2:
        return False
    action = parts[0].action
    if action.use_frame_range and action.use_cyclic:
        return True
    properties: dict[tuple[Any, str], list[Any]] = {}
    for part in parts:
        for curve in part.curves:
            if not (curve.mute or curve.is_empty):
                properties.setdefault((part.owner, curve.data_path), []).append(curve)
    found = [_Property(*key, curves, start, end) for key, curves in properties.items()]
    gapped = [each for each in found if each.value is not None and each.has_gap]
    if not gapped or all(repeats(each.curves) for each in gapped):
        return True
    turns = [each for each in gapped if each.name in _ROTATIONS]
    moves = [each for each in gapped if each.name == "location"]
    if len(turns) + len(moves) < len(gapped) or not all(each.turns_a_root for each in turns):
        return False
    # The feet of a travelling rig may have controls of their own, which go just as far.
    distances = [each.gap for each in moves]
    travels_as_one = turns or max(distances) - min(distances) <= _GAP_PER_RANGE * max(distances)
    return bool(travels_as_one) and any(each.is_root and each.is_under_way for each in gapped)


def repeats(curves: Iterable[Any]) -> bool:
    return any(m.type == "CYCLES" and not m.mute for curve in curves for m in curve.modifiers)


class _Property:
    def __init__(self, owner: Any, path: str, curves: list[Any], start: float, end: float) -> None:
        self.curves, self.name = curves, path.rpartition(".")[2]
        self._owner, self._start, self._end = owner, start, end
        pose = getattr(owner, "pose", None)
        self._bone = pose.bones.get(bone_in(path)) if pose else None
        self.value: Array | None = None
        try:
            self.value = np.array(owner.path_resolve(path), dtype=float).ravel()
        except (ValueError, TypeError):
            return
        self.gap = self._distance(start, end)

    @property
    def has_gap(self) -> bool:
        if self.gap <= _MIN_GAP:
            return False
        keyed = (read(curve.keyframe_points, "co", 2)[:, 1] for curve in self.curves)
        return self.gap > _GAP_PER_RANGE * max((np.ptp(v) for v in keyed if len(v)), default=0.0)

    @property
    def is_root(self) -> bool:
        if not self._bone:
            return True
        carried = 1 + len(self._bone.bone.children_recursive)
        return carried >= _MIN_CARRIED * len(self._owner.pose.bones)

    @property
    def is_under_way(self) -> bool:
        start, end = self._start, self._end
        slowest = min(self._distance(start, start + _STEP), self._distance(end - _STEP, end))
        return slowest / _STEP > _MIN_SPEED * self.gap / (end - start)

    @property
    def turns_a_root(self) -> bool:
        """Whether the rotation is one about the vertical, as in a walk round a bend."""
        axis = (self._rotation(self._end) @ self._rotation(self._start).inverted()).axis
        if self._bone:
            axis = (self._owner.matrix_world @ self._bone.bone.matrix_local).to_quaternion() @ axis
        return self.is_root and abs(axis.z) > _UPRIGHT

    def _distance(self, one: float, other: float) -> float:
        """For a rotation, the angle between the two."""
        if self.name not in _ROTATIONS:
            return float(np.linalg.norm(self._at(other) - self._at(one)))
        turn = self._rotation(one).rotation_difference(self._rotation(other))
        return float(2 * np.arctan2(np.linalg.norm(turn[1:]), abs(turn.w)))

    def _at(self, frame: float) -> Array:
        values = np.array(self.value)
        for curve in self.curves:
            values[curve.array_index : curve.array_index + 1] = curve.evaluate(frame)
        return values

    def _rotation(self, frame: float) -> Quaternion:
        values = self._at(frame).tolist()
        if self.name == "rotation_euler":
            mode = (self._bone or self._owner).rotation_mode
            return Euler(values, mode if len(mode) == 3 else "XYZ").to_quaternion()
        is_quaternion = self.name == "rotation_quaternion"
        return (
            Quaternion(values).normalized() if is_quaternion else Quaternion(values[1:], values[0])
        )
