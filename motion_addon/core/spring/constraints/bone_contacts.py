"""The contacts of bones with obstacles, and with each other."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...geometry.kabsch import kabsch
from ...geometry.vectors import Array, dot
from ...physics.active_set import InequalityConstraints
from ...physics.capsules import END, RADII, SIDE, START, Capsule
from ...physics.contacts import Links, Obstacles, between_links, clearance, nearest_between
from ...physics.second_order import APPROACH_STEPS
from ..bone_params import BoneSpringParams
from .bone_spheres import BoneSpheres
from .joints import Joints
from .spheres import Spheres

# The search reaches beyond a bone by this fraction of its radius.
_MARGIN = 0.25
# Bones that are nearer at rest than their radii allow may come this much nearer still.
_NESTLING = 0.9


def obstacle_contacts(
    layout: BoneSpheres,
    obstacles: Obstacles,
    frames: tuple[float, float],
    positions: tuple[Array, Array],
    guess: Array,
    scale: float,
) -> InequalityConstraints | None:
    """`positions` are the joints at the two frames, the second for the guess."""
    old, new = positions
    return _scaled(layout.spheres, scale).contact_constraints(
        obstacles, frames, layout.centres(old), layout.centres(new), guess, layout.roots(new)
    )


def _scaled(spheres: Spheres, scale: float) -> Spheres:
    if scale == 1:
        return spheres
    sizes = ("weights", "lever", "root_distance", "radius", "clearances")
    return replace(spheres, **{name: scale * getattr(spheres, name) for name in sizes})


def approaching(obstacles: Obstacles, joints: Joints, step: int, frame: float) -> Obstacles | None:
    """The rig's capsules alone, moving from its rest pose to this step's in `APPROACH_STEPS`.

    In mid-stride a leg is already through the unsprung skirt. The nearest way out of it would
    leave the cloth behind the leg.
    """
    is_joint = np.tile(joints.trees.is_bone[0], 2)
    fit = kabsch(joints.rest[0, is_joint], joints.animated[step, 0, is_joint], identity_bias=1e-9)
    scale = joints.rest_scale * joints.scale_at(step)

    def moving(capsule: object, resting: object) -> Capsule:
        if not (isinstance(capsule, Capsule) and isinstance(resting, Capsule)):
            return Capsule.still(np.zeros(SIDE.stop))
        start, end = (shape.rows(np.array([frame]))[0] for shape in (resting, capsule))
        start = start.copy()
        for point in (START, END):
            start[point] = (
                scale * fit.rotation @ (start[point] - fit.rest_centre) + fit.moved_centre
            )
        start[RADII], start[SIDE] = scale * start[RADII], fit.rotation @ start[SIDE]
        return Capsule(lambda steps: start + steps[:, None] / APPROACH_STEPS * (end - start))

    if not any(isinstance(resting, Capsule) for resting in obstacles.at_rest):
        return None
    return replace(obstacles, colliders=list(map(moving, obstacles.colliders, obstacles.at_rest)))


class SelfContacts:
    """Between the bones of one body, the first of `Joints`."""

    def __init__(self, joints: Joints, params: BoneSpringParams) -> None:
        self._joints = joints
        self._friction = params.friction
        trees, size = joints.trees, joints.size
        distances = trees.root_distances[0] + [[0.0], [1.0]] * trees.lengths[0]
        radius = params.radius / joints.usual_scale
        self._radii = radius * params.radius_profile.at(
            distances / trees.farthest_tips[0].clip(1e-30)
        )
        """(2, bones): at the head and at the tail."""
        a, b = np.nonzero(np.triu(np.outer(trees.is_bone[0], trees.is_bone[0]), 1))
        self._max_clearance = np.zeros((size, size))
        at_rest = nearest_between(Links(*np.split(joints.rest[0], 2)), a, b).distance
        self._max_clearance[a, b] = _NESTLING * joints.rest_scale * at_rest
        # Bones that share a joint always touch.
        self._may_touch = self._max_clearance > 1e-3 * trees.lengths[0]
        self._may_touch &= trees.parents[0] != np.arange(size)[:, None]
        self.key_count = size * size

    def __call__(
        self, positions: tuple[Array, Array], guess: Array, scale: float
    ) -> InequalityConstraints | None:
        size = self._joints.size
        old, new = (Links(joints[0, :size], joints[0, size:]) for joints in positions)
        reach = (1 + _MARGIN) * scale * self._radii.max(axis=0)
        found = between_links(old, new, reach, self._may_touch)
        a, b = found.link_a, found.link_b
        if not len(a):
            return None
        on_a = self._joints.on_bones(a, found.fraction_a)
        on_b = self._joints.on_bones(b, found.fraction_b)
        radii = np.minimum((on_a + on_b) @ self._radii.ravel(), self._max_clearance[a, b])
        lengths = self._joints.trees.lengths[0]
        wanted = clearance(
            scale * radii, found.distance, scale * np.minimum(lengths[a], lengths[b])
        )
        separation = found.separations(new)
        gap = dot(separation, found.normal)[:, 0] - wanted
        kept = np.flatnonzero(gap < _MARGIN * wanted + np.abs(gap + wanted - found.distance) / 2)
        weights = scale * (on_a - on_b)[kept] @ self._joints.levers[0]
        displacement, normal = weights @ guess[0], found.normal[kept]
        slip = separation[kept] - normal * found.distance[kept, None]
        return InequalityConstraints(
            body=0 * kept,
            weights=weights,
            normal=normal,
            offset=dot(displacement, normal)[:, 0] - gap[kept],
            friction=np.full(len(kept), self._friction),
            anchor=displacement - slip,
            key=(a * size + b)[kept],
            softness=np.ones(len(kept)),
            curvature=np.zeros(len(kept)),
        )
