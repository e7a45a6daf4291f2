"""Blender solves IK after all constraints, so it undoes a spring on any bone that it moves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ....blender.data import bones
from ....blender.evaluation.properties import PropertyReader
from ....blender.evaluation.sampling import Sampler
from ....core.errors import MotionError
from ....core.jobs import Job, nth_of
from ....core.remarks import remark
from ..state import SpringData


def check_ik(sampler: Sampler, effect: SpringData, sprung: Sequence[Any]) -> Job[None]:
    """Refuse IK that is on for the whole range, and remark on IK that is on for some of it."""
    settings = effect.settings
    solved = bones.solved_bones(settings.obj)
    moved_by = {
        constraint: bone
        for bone in reversed(sprung)
        for _, constraint in solved.get(bone, ())
        if constraint.target
    }
    frames = np.arange(settings.frame_start, settings.frame_end + 1)
    for index, (constraint, bone) in enumerate(moved_by.items()):
        paths = [constraint.path_from_id(name) for name in ("enabled", "influence")]
        reader = PropertyReader(sampler, effect.scene, settings.obj, paths)
        sampling = reader.over_time(settings.frame_start, settings.frame_end)
        values = yield from nth_of(sampling, index, len(moved_by))
        sampler.clear()
        solved_frames = frames[(values(frames) > 0).all(axis=1)]
        if len(solved_frames) == len(frames):
            raise MotionError(
                f'IK moves the bone "{bone.name}" after all constraints, and would undo a spring. '
                "Leave it out, switch the limb to FK, or spring bones that copy it."
            )
        if len(solved_frames):
            remark(
                f'IK moves the bone "{bone.name}" on {len(solved_frames)} of the frames, the first '
                f"being {solved_frames[0]}. It undoes the spring there.",
                topic="ik",
                severity=len(solved_frames),
            )
