"""Sample a rig, and simulate its sprung bones."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...blender.animation.bone_layers import BoneLayer
from ...blender.data import bones
from ...blender.data.timeline import check_range, frames_per_second, scene_range
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.pose_sampling import sample_pose
from ...blender.evaluation.sampling import Sampler
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job, subrange
from ...core.physics.timesteps import LEAD_IN, Steps, fade
from ...core.spring.bone_motion import AnimatedBones
from ...core.spring.bone_solver import simulate_bones, split_into_stages
from ...core.spring.bone_tree import BoneSpringParams
from ...framework.environment import sample_environment
from .base import report_seam, sample_influence
from .ik import check_ik
from .layer_plans import LayerPlan
from .rods import Rods
from .settings import SpringSettings
from .state import SpringData

MAX_BONE_FRAMES = 2_000_000
# The frames that `Steps` samples beyond the range: its lead-in, and one for motion blur.
_MARGIN_FRAMES = LEAD_IN + 1


def check_size(settings: SpringSettings, frames: int = 0) -> None:
    frames = frames or settings.frame_end - settings.frame_start
    if len(settings.bones) * frames > MAX_BONE_FRAMES:
        raise MotionError(
            f"Bones times frames may be at most {MAX_BONE_FRAMES:,}. "
            "Split the bones over several springs, or use a shorter range."
        )


def plan(effect: SpringData, sprung: list[Any], trace: Trace) -> Job[list[BoneLayer]]:
    """The layers, in the order of `sprung`."""
    settings, rig = effect.settings, effect.settings.obj
    ordered, parents = bones.parents_first(sprung)
    # This refuses a chain that is too long, before any work.
    split_into_stages(parents)
    layers = LayerPlan.of(effect, ordered, parents)
    steps = _steps(effect, whole_scene=layers.has_absolute)

    with Sampler(effect.scene, trace) as sampler:
        yield from subrange(check_ik(sampler, effect, ordered), 0.0, 0.0)
        sampling = sample_pose(sampler, rig, ordered + layers.anchors_to_sample, steps)
        sampled, world = yield from subrange(sampling, 0.0, 0.2)
        moved_bones = bones.carried_by(rig, sprung) if settings.colliders else ()
        job = sample_environment(sampler, effect.scene, settings, steps, rig, moved_bones)
        environment = yield from subrange(job, 0.2, 0.3)
        weights = yield from subrange(_sample_weights(sampler, effect, steps), 0.3, 0.3)

    matrices, anchor_matrices = np.split(sampled, [len(ordered)], axis=1)
    rods = Rods.of(effect, ordered, parents)
    animated = AnimatedBones.with_rods(matrices, parents, rods.frames, rods.lengths)
    params = _params(settings)
    simulating = simulate_bones(animated.rods, parents, world, params, environment, steps)
    motion = yield from subrange(simulating, 0.3, 0.8)
    report_seam(effect, motion.seam)
    fitting = layers.fitted(animated, motion.weighted(weights), anchor_matrices, steps)
    by_bone = yield from subrange(fitting, 0.8, 1.0)
    return [by_bone[bone] for bone in sprung]


def _params(settings: SpringSettings) -> BoneSpringParams:
    spring = settings.spring().as_damped()
    return BoneSpringParams(
        spring, settings.falloff, settings.drag, settings.stretch, settings.angle_limit
    )


def _sample_weights(sampler: Sampler, effect: SpringData, steps: Steps) -> Job[Array]:
    """(steps, 1, 1): how much of the simulated motion shows."""
    influence = yield from sample_influence(sampler, effect, steps.first, steps.last)
    weights = fade(steps.frames, effect.settings.frame_end)[:, None, None]
    return weights * influence(steps.frames)[:, None] if influence else weights


def _steps(effect: SpringData, *, whole_scene: bool) -> Steps:
    settings = effect.settings
    fps = frames_per_second(effect.scene)
    period = settings.spring().as_damped().duration
    steps = Steps.over(
        settings.frame_start,
        settings.frame_end,
        fps,
        period,
        len(settings.bones),
        loop=settings.loop,
    )
    if settings.loop or not whole_scene:
        return steps
    # An absolute layer has no neutral value, so outside its range it repeats the animation.
    start, end = scene_range(effect.scene)
    first, last = min(steps.first, start - 1), max(steps.last, end + 1)
    check_range(first, last - _MARGIN_FRAMES)
    check_size(settings, last - first - _MARGIN_FRAMES)
    return replace(steps, first=first, last=last)
