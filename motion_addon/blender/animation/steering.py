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
from .actions import copy_for_user
from .flatten import check_nla
from .keys import TRANSFORM_GROUP

# The Jacobian counts as singular below this determinant, once its columns have unit length.
_MIN_DETERMINANT = 1e-6


class Steered:
    """An object or a bone that is moved by world-space offsets from where it starts.

    The map from offsets to its location channels is measured once, on construction.
    """

    def __init__(self, place: Place, scene: Scene) -> None:
        obj: Any
        obj, bone = object_and_bone(place)
        require_editable(obj)
        check_nla(obj)
        self._obj = obj
        self._group = bone or TRANSFORM_GROUP
        self._owner = obj.pose.bones[bone] if bone else obj
        self._path = self._owner.path_from_id("location")
        name = bone or obj.name
        if bone and self._owner.bone.use_connect:
            raise MotionError(f'"{name}" is connected, so it cannot move. Choose a free bone.')
        if any(c.data_path == self._path and not c.mute for c in drivers.all_on(obj)):
            raise MotionError(f'A driver sets the location of "{name}". Remove it first.')
        self._start_location = np.array(self._owner.location)
        jacobian = self._location_jacobian(place, scene)
        column_lengths = np.linalg.norm(jacobian, axis=0)
        if not abs(np.linalg.det(jacobian)) > _MIN_DETERMINANT * column_lengths.prod():
            raise MotionError(
                f'"{name}" cannot move freely. Check its constraints, and the scale of its parents.'
            )
        self._to_location = np.linalg.inv(jacobian).T * ~np.array(self._owner.lock_location)

    def move(self, offset: Array) -> None:
        self._owner.location = self._start_location + offset @ self._to_location

    def restore(self) -> None:
        self._owner.location = self._start_location

    def key(self, tx: Transaction, rows: Array) -> None:
        """Key rows of (frame, x, y, z offset) in a copy of the action, over any keys they span."""
        copy_for_user(tx, self._obj)
        storage = compat.editable_channels(self._obj.animation_data)
        frames, offsets = rows[:, 0], rows[:, 1:]
        locations = self._start_location + offsets @ self._to_location
        for index, values in enumerate(locations.T):
            curve = storage.fcurves.find(self._path, index=index)
            if curve is None:
                curve = storage.fcurves.new(self._path, index=index)
                curve.group = storage.groups.get(self._group) or storage.groups.new(self._group)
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

    def _location_jacobian(self, place: Place, scene: Scene) -> Array:
        """The 3x3 derivative of world position by location, through parents and constraints.

        It is measured by finite differences: a unit step along each channel, and then no step.
        """
        positions = []
        for step in np.eye(4, 3):
            self._owner.location = self._start_location + step
            evaluate(scene)
            positions.append(world_matrix(place)[:3, 3])
        return np.asarray((np.array(positions[:3]) - positions[3]).T)
