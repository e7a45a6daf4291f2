"""All the inequality constraints on trees of bones, gathered for each step."""

from __future__ import annotations

import functools

from ...geometry.vectors import Array
from ...physics.active_set import InequalityConstraints, concatenate_constraints
from ...physics.contacts import Obstacles
from ...physics.second_order import ConstraintSource
from ...physics.timesteps import Steps
from ..bone_params import BoneSpringParams
from ..skeleton import MAX_BEND
from .bone_contacts import SelfContacts, approaching, obstacle_contacts
from .bone_limits import AngleLimits, HeadLimits
from .bone_spheres import BoneSpheres
from .cloth import ClothLinks, find_strips
from .joints import Joints


class BoneConstraints:
    """A `ConstraintSource` for the stepper."""

    def __init__(
        self,
        joints: Joints,
        steps: Steps,
        obstacles: Obstacles | None,
        params: BoneSpringParams,
        max_offsets: Array | None = None,
    ) -> None:
        """`max_offsets` is how far flesh may lag at each step."""
        self._joints = joints
        self._frames = steps.frames[steps.simulated].tolist()
        self._obstacles = obstacles
        self._strips = find_strips(joints, params.cloth.is_closed) if params.cloth else []
        self._layout = obstacles and BoneSpheres(
            joints, self._strips, obstacles, params.radius_profile, self._frames[0]
        )
        self._self_contacts = SelfContacts(joints, params) if params.self_collision else None
        self._limits: list[AngleLimits | HeadLimits | ClothLinks] = []
        angles = joints.trees.angle_limits(params)
        if params.hinge or angles.min() < MAX_BEND:
            self._limits.append(AngleLimits(joints, angles, params.hinge))
        if max_offsets is not None and joints.is_child.any():
            self._limits.append(HeadLimits(joints, max_offsets))
        if params.cloth and self._strips:
            self._limits.append(ClothLinks(joints, self._strips, params.cloth))

    def __call__(
        self, previous_step: int, step: int, previous: Array, guess: Array
    ) -> InequalityConstraints | None:
        frames = self._frames[previous_step], self._frames[step]
        return self._among(self._obstacles, previous_step, step, *frames, previous, guess)

    def approach(self, step: int) -> ConstraintSource | None:
        """For `SecondOrderSystem.approach`. Only cloth can be caught behind a limb."""
        if not (self._strips and self._obstacles):
            return None
        moving = approaching(self._obstacles, self._joints, step, self._frames[step])
        return functools.partial(self._among, moving, step, step) if moving else None

    def _among(
        self,
        obstacles: Obstacles | None,
        previous_step: int,
        step: int,
        before: float,
        frame: float,
        previous: Array,
        guess: Array,
    ) -> InequalityConstraints | None:
        joints, scale = self._joints, self._joints.scale_at(step)
        positions = joints.at(previous_step, previous), joints.at(step, guess)
        parts = []
        if obstacles and self._layout:
            rows = obstacle_contacts(
                self._layout, obstacles, (before, frame), positions, guess, scale
            )
            parts.append((rows, self._layout.spheres.clearances.size))
        if self._self_contacts:
            rows = self._self_contacts(positions, guess, scale)
            parts.append((rows, self._self_contacts.key_count))
        parts += [(limit(step, positions[1], guess), limit.key_count) for limit in self._limits]
        numbered, first_key = [], 0
        for rows, key_count in parts:
            numbered.append(rows._replace(key=rows.key + first_key) if rows and first_key else rows)
            first_key += key_count
        return concatenate_constraints(numbered)


def can_constrain(params: BoneSpringParams, obstacles: Obstacles | None) -> bool:
    has_limit = params.angle_limit * min(1, *params.limit_profile) < MAX_BEND
    return bool(obstacles or has_limit or params.hinge or params.flesh or params.joins_trees)
