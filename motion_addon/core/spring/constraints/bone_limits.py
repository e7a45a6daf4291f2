"""Limits on how far bones bend, and on how far their heads lag.

The angle limit is a cone about the direction that a bone would have if it only followed its
parent. It bounds the chord between the two directions, 2·sin(angle / 2), linearised about the
guess. A hinge flattens that cone to a fan, and may halve it.
"""

from __future__ import annotations

import numpy as np

from ...geometry.vectors import Array, cross, dot, norm, reject, unit
from ...physics.active_set import InequalityConstraints, concatenate_constraints
from ..bone_params import Hinge
from ..skeleton import rotate_by_arc
from .joints import Joints

# A limit gets its constraint at this fraction of it.
_NEAR_LIMIT = 0.7
# In radians. Without some play, both walls of a hinge would press at once.
_HINGE_PLAY = 5e-4


class AngleLimits:
    def __init__(self, joints: Joints, limits: Array, hinge: Hinge | None) -> None:
        self._joints = joints
        self._limits = limits
        self._hinge = hinge
        self.key_count = 4 * limits.size

    def __call__(self, step: int, positions: Array, guess: Array) -> InequalityConstraints | None:
        joints = self._joints
        y_axis = joints.directions[step]
        direction = unit(y_axis + guess)
        parent_arc = joints.of_parents(y_axis), joints.of_parents(direction)
        unbent = np.where(joints.is_child, rotate_by_arc(y_axis, *parent_arc), y_axis)
        angle = np.arctan2(norm(reject(direction, unbent)), dot(direction, unbent))[..., 0]
        gap = 2 * (np.sin(self._limits / 2) - np.sin(angle / 2))
        walls = [(-unit(direction - unbent), gap, angle > _NEAR_LIMIT * self._limits + 1e-6)]
        if self._hinge:
            x_axis = joints.x_axis[step]
            x_axis = np.where(joints.is_child, rotate_by_arc(x_axis, *parent_arc), x_axis)
            normals = [x_axis, -x_axis]
            if not all(self._hinge):
                normals.append(cross(x_axis, unbent) * (1 if self._hinge.forward else -1))
            for normal in normals:
                walls.append(
                    (normal, dot(normal, direction)[..., 0] + _HINGE_PLAY, joints.trees.is_bone)
                )
        bends = joints.trees.bending @ guess
        parts = []
        for number, (normal, gap, is_near) in enumerate(walls):
            at = body, bone = np.nonzero(is_near & joints.trees.is_bone)
            offset = dot(normal[at], bends[at])[:, 0] - gap[at]
            key = number * self._limits.size + body * joints.size + bone
            weights = joints.trees.bending[at]
            parts.append(InequalityConstraints.frictionless(body, weights, normal[at], offset, key))
        return concatenate_constraints(parts)


class HeadLimits:
    """Flesh holds the heads of a tree's other bones as near to their animation as its root's."""

    def __init__(self, joints: Joints, limits: Array) -> None:
        """`limits` has one distance for each step."""
        self._joints = joints
        self._limits = limits
        self.key_count = joints.trees.parents.size

    def __call__(self, step: int, positions: Array, guess: Array) -> InequalityConstraints | None:
        joints, limit = self._joints, self._limits[step]
        assert joints.shifts is not None
        lags = (positions - joints.animated[step])[:, : joints.size] + joints.shifts[step]
        distances = norm(lags)
        at = body, bone = np.nonzero(((distances > _NEAR_LIMIT * limit) & joints.is_child)[..., 0])
        normal, weights = -lags[at] / distances[at], joints.scale_at(step) * joints.levers[at]
        displacement = (weights[:, None] @ guess[body])[:, 0]
        offset = (dot(normal, displacement) + distances[at] - limit)[:, 0]
        key = body * joints.size + bone
        return InequalityConstraints.frictionless(body, weights, normal, offset, key)
