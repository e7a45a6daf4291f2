"""A character's own travel through the world, and its teleports."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....core.geometry.vectors import Array, norm
from ....core.physics.timesteps import Steps
from ....core.spring.bone_params import Felt
from ....core.spring.inertia import Travel, find_teleports, ignored_motion
from ....core.spring.skeleton import Pose, in_world
from ..settings import SpringSettings


def root_motion_bones(settings: SpringSettings, ordered: list[Any], parents: Array) -> list[Any]:
    """The one bone above all the chains, if there is one and its motion has to be known."""
    if settings.felt == Felt():
        return []
    tops = {[bone, *bone.parent_recursive][-1] for bone in _roots(ordered, parents)}
    return list(tops) if len(tops) == 1 and tops.isdisjoint(ordered) else []


def travel_of(
    settings: SpringSettings,
    ordered: list[Any],
    parents: Array,
    rest: Pose,
    matrices: Array,
    root_motion: Array,
    world: Array,
    steps: Steps,
) -> Travel:
    """`root_motion` holds the matrices of `root_motion_bones`."""
    at_frames = slice(None, None, steps.per_frame)
    roots = in_world(matrices[at_frames, parents < 0], world[at_frames])
    scale = float(np.median(norm(roots[..., 1])))
    distance = settings.teleport_distance or scale * _reach(ordered, parents, rest)
    teleports = find_teleports(roots, distance, steps)
    if settings.felt == Felt():
        return Travel(None, teleports)
    character = in_world(root_motion, world)[:, 0] if root_motion.size else world
    return Travel(ignored_motion(character, settings.felt, steps), teleports)


def _roots(ordered: list[Any], parents: Array) -> list[Any]:
    return [ordered[index] for index in np.flatnonzero(parents < 0).tolist()]


def _reach(ordered: list[Any], parents: Array, rest: Pose) -> float:
    """The longest way from joint to joint, from a bone that has no parent to the end of a rod."""
    distances = norm(rest.heads - rest.heads[parents])[:, 0]
    for index, parent in enumerate(parents.tolist()):
        if parent >= 0:
            distances[index] += distances[parent]
        else:
            above = [ordered[index], *ordered[index].parent_recursive]
            heads = np.array([bone.bone.head_local for bone in above])
            distances[index] = norm(np.diff(heads, axis=0)).sum()
    return float((distances + rest.lengths[:, 0]).max())
