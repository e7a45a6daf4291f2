"""The inequality constraints on trees of bones: contacts with obstacles, and the angle limit.

For contacts, each bone is a row of spheres, the last of which is at its tail. The angle limit is a
cone about the direction that the bone would have if it only followed its parent. It bounds the
chord between the two directions, 2·sin(angle / 2), linearised about the guess.

u is (trees, bones, 3), as in `bone_tree`.
"""

from __future__ import annotations

import numpy as np

from ..geometry.vectors import Array, dot, norm, reject, unit
from ..physics.active_set import InequalityConstraints, concatenate_constraints
from ..physics.contacts import Obstacles
from ..physics.timesteps import Steps
from .bone_tree import BoneTrees
from .skeleton import MAX_BEND, rotate_by_arc
from .spheres import SampleSpheres

_MAX_SPHERES_PER_BONE = 8
# A bone gets its constraint once it has bent by this fraction of the limit.
_NEAR_LIMIT = 0.7
# A head counts as on its parent's axis within this fraction of the longest bone.
_ON_AXIS = 1e-4


class BoneConstraints:
    """A `ConstraintSource` for the stepper. It is false if it can never constrain anything."""

    def __init__(
        self, trees: BoneTrees, steps: Steps, obstacles: Obstacles | None, angle_limit: float
    ) -> None:
        self._trees = trees
        self._obstacles = obstacles
        self._angle_limit = angle_limit
        self._heads = trees.pose.heads[steps.simulated]
        self._y_axis = trees.pose.y_axis[steps.simulated]
        self._lengths = trees.pose.lengths[steps.simulated]
        self._frames = steps.frames[steps.simulated].tolist()
        self._tree_indices = np.arange(len(trees.parents))[:, None]
        self._is_child = (trees.parents >= 0)[..., None]
        if obstacles:
            self._place_spheres(obstacles.radius)
            off_axis = max(np.abs(self._off_axis_arms(step)).max() for step in (0, -1))
            self._has_off_axis_heads = off_axis > _ON_AXIS * trees.lengths.max()

    def __bool__(self) -> bool:
        return bool(self._obstacles or self._angle_limit < MAX_BEND)

    def __call__(
        self, previous_step: int, step: int, previous: Array, guess: Array
    ) -> InequalityConstraints | None:
        parts = []
        if self._angle_limit < MAX_BEND:
            parts.append(self._angle_limits(step, guess))
        if self._obstacles:
            spheres = self._spheres
            origins = self._sphere_origins(step, guess)
            previous_origins = self._sphere_origins(previous_step, previous)
            contacts = spheres.contact_constraints(
                self._obstacles,
                frames=(self._frames[previous_step], self._frames[step]),
                previous=previous_origins + spheres.displacements(previous),
                guess=origins + spheres.displacements(guess),
                origins=origins,
                roots=self._heads[step, :, 0],
            )
            if contacts:
                parts.append(contacts)
        return concatenate_constraints(parts)

    def _place_spheres(self, radius: float) -> None:
        """About one radius apart along each bone."""
        trees = self._trees
        tree, bone = np.nonzero(trees.is_bone)
        wanted = np.ceil(trees.lengths[tree, bone] / max(radius, 1e-12) - 1e-3)
        counts = np.clip(wanted, 1, _MAX_SPHERES_PER_BONE).astype(int)

        # From here on, arrays have a row for each sphere.
        tree, bone = np.repeat(tree, counts), np.repeat(bone, counts)
        spheres = np.arange(len(bone))
        tail_sphere = np.repeat(np.cumsum(counts) - 1, counts)
        fraction = 1 - (tail_sphere - spheres) / np.repeat(counts, counts)
        lever = fraction * trees.lengths[tree, bone]
        weights = trees.levers[tree, bone]
        weights[spheres, bone] = lever
        is_first_on_bone = np.roll(fraction == 1, 1)
        follows_parent = (trees.parents[tree, bone] == bone - 1) & (bone > 0)
        self._sphere_bones = tree, bone
        self._sphere_fractions = fraction
        self._spheres = SampleSpheres(
            body=tree,
            weights=weights,
            lever=lever,
            is_interior=(fraction < 1) & (follows_parent | ~is_first_on_bone),
            root_distance=trees.root_distances[tree, bone] + lever,
        )

    def _of_parents(self, values: Array) -> Array:
        return np.asarray(values[self._tree_indices, self._trees.parents])

    def _off_axis_arms(self, step: int) -> Array:
        """The vector to each head from the nearest point on its parent's axis."""
        arms = self._heads[step] - self._of_parents(self._heads[step])
        return np.asarray(reject(arms, self._of_parents(self._y_axis[step])) * self._is_child)

    def _sphere_origins(self, step: int, offsets: Array) -> Array:
        """The spheres' centres without `weights @ u`, which leaves out the off-axis arms' turn."""
        heads, y_axis = self._heads[step], self._y_axis[step]
        if self._has_off_axis_heads:
            arms, axis = self._off_axis_arms(step), self._of_parents(y_axis)
            turned = rotate_by_arc(arms, axis, unit(axis + self._of_parents(offsets)))
            heads = heads + self._trees.ancestors @ (turned - arms)
        head_to_tail = (y_axis * self._lengths[step])[self._sphere_bones]
        return np.asarray(
            heads[self._sphere_bones] + self._sphere_fractions[:, None] * head_to_tail
        )

    def _angle_limits(self, step: int, guess: Array) -> InequalityConstraints:
        y_axis = self._y_axis[step]
        direction = unit(y_axis + guess)
        following = rotate_by_arc(y_axis, self._of_parents(y_axis), self._of_parents(direction))
        unbent = np.where(self._is_child, following, y_axis)
        angle = np.arctan2(norm(reject(direction, unbent)), dot(direction, unbent))[..., 0]
        is_near = angle > _NEAR_LIMIT * self._angle_limit + 1e-6
        tree, bone = np.nonzero(is_near & self._trees.is_bone)
        normal = -unit(direction - unbent)[tree, bone]
        weights = self._trees.bending[tree, bone]
        bend = (weights[:, None] @ guess[tree])[:, 0]
        gap = 2 * (np.sin(self._angle_limit / 2) - np.sin(angle[tree, bone] / 2))
        return InequalityConstraints(
            body=tree,
            weights=weights,
            normal=normal,
            offset=dot(normal, bend)[:, 0] - gap,
            friction=np.zeros(len(tree)),
            anchor=np.zeros_like(normal),
        )
