"""Move an object or a bone in world space through its own location, and key that."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Scene

from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from .. import compat
from ..data.objects import Place, evaluate, object_and_bone, require_editable, world_matrix
from ..transaction import Transaction
from . import drivers
from .flatten import check_nla, give_to_user
from .keys import TRANSFORM_GROUP, copy_action


class Steered:
    """Offsets are measured in the space that its parents give it when this is made."""

    def __init__(self, place: Place, scene: Scene) -> None:
        obj: Any
        obj, bone = object_and_bone(place)
        require_editable(obj)
        check_nla(obj)
        self._obj, self._group = obj, bone or TRANSFORM_GROUP
        self._owner = obj.pose.bones[bone] if bone else obj
        self._path, name = self._owner.path_from_id("location"), bone or obj.name
        if bone and self._owner.bone.use_connect:
            raise MotionError(f'"{name}" is connected, so it cannot move. Choose a free bone.')
        if any(c.data_path == self._path and not c.mute for c in drivers.all_on(obj)):
            raise MotionError(f'A driver sets the location of "{name}". Remove it first.')
        self._home = np.array(self._owner.location)
        space = self._space(place, scene)
        if not abs(np.linalg.det(space)) > 1e-6 * np.linalg.norm(space, axis=0).prod():
            raise MotionError(
                f'"{name}" cannot move freely. Check its constraints, and the scale of its parents.'
            )
        self._to_location = np.linalg.inv(space).T * ~np.array(self._owner.lock_location)

    def move(self, offset: Array) -> None:
        self._owner.location = self._home + offset @ self._to_location

    def restore(self) -> None:
        self._owner.location = self._home

    def key(self, tx: Transaction, rows: Array) -> None:
        """Rows of a frame and an offset replace the keys they span, in a copy of the action."""
        original = self._obj.animation_data.action if self._obj.animation_data else None
        give_to_user(tx, copy_action(tx, self._obj), original)
        holder = compat.editable_channels(self._obj.animation_data)
        frames = rows[:, 0]
        for index, values in enumerate((self._home + rows[:, 1:] @ self._to_location).T):
            curve = holder.fcurves.find(self._path, index=index)
            if curve is None:
                curve = holder.fcurves.new(self._path, index=index)
                curve.group = holder.groups.get(self._group) or holder.groups.new(self._group)
            points = curve.keyframe_points
            for point in points[:][::-1]:
                if frames[0] <= point.co.x <= frames[-1]:
                    points.remove(point, fast=True)
            moves = np.diff(values) != 0
            needed = np.append(True, moves) | np.append(moves, True)
            for frame, value in zip(frames[needed], values[needed], strict=True):
                points.insert(frame, value, options={"FAST"})
            curve.update()
        self._obj.update_tag(refresh={"OBJECT", "TIME"})

    def _space(self, place: Place, scene: Scene) -> Array:
        """Columns of where a unit of each location channel takes it, through all constraints."""
        positions = []
        for step in np.eye(4, 3):
            self._owner.location = self._home + step
            evaluate(scene)
            positions.append(world_matrix(place)[:3, 3])
        return np.asarray((np.array(positions[:3]) - positions[3]).T)
