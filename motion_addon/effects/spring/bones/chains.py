"""Sample a rig, and simulate its sprung bones."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ....blender.animation.bone_layers import BoneLayer
from ....blender.data import bones
from ....blender.data.timeline import check_range, frames_per_second, scene_range
from ....blender.evaluation.dependencies import Trace
from ....blender.evaluation.pose_sampling import sample_pose
from ....blender.evaluation.sampling import Sampler
from ....core.errors import MotionError
from ....core.geometry.vectors import Array
from ....core.jobs import Job, subrange
from ....core.physics.timesteps import LEAD_IN, Steps, fade
from ....core.remarks import remark
from ....core.spring.bone_motion import AnimatedBones
from ....core.spring.bone_solver import BoneSimulation, split_into_stages
from ....core.spring.skeleton import in_world
from ....framework.environment import sample_environment
from ....framework.notes import listed_names
from .. import loops
from ..base import report_seam, sample_influence
from ..settings import SpringSettings
from ..state import SpringData
from .ik import check_ik
from .layer_plans import LayerPlan
from .rods import Rods
from .travel import root_motion_bones, travel_of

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
    params = settings.bone_params()
    # This refuses a chain that is too long, before any work.
    split_into_stages(parents, joins_trees=params.joins_trees)
    rods = Rods.of(effect, ordered, parents)
    layers = LayerPlan.of(effect, ordered, parents)
    root_bones = root_motion_bones(settings, ordered, parents)

    with Sampler(effect.scene, trace) as sampler:
        yield from subrange(check_ik(sampler, effect, ordered), 0.0, 0.0)
        if settings.loop:
            effect = yield from subrange(_over_its_cycle(sampler, effect, ordered, rods), 0.0, 0.05)
        steps = _steps(effect, whole_scene=layers.has_absolute)
        sampling = sample_pose(sampler, rig, ordered + root_bones + layers.anchors_to_sample, steps)
        sampled, world = yield from subrange(sampling, 0.05, 0.2)
        moved_bones = bones.carried_by(rig, sprung) if settings.colliders else ()
        job = sample_environment(sampler, effect.scene, settings, steps, rig, moved_bones)
        environment = yield from subrange(job, 0.2, 0.3)
        weights = yield from subrange(_sample_weights(sampler, effect, steps), 0.3, 0.3)

    counts = np.cumsum([len(ordered), len(root_bones)])
    matrices, root_motion, anchor_matrices = np.split(sampled, counts, axis=1)
    animated = AnimatedBones.with_rods(matrices, parents, rods.frames, rods.lengths)
    travel = travel_of(settings, ordered, parents, rods.rest, matrices, root_motion, world, steps)
    is_loose = _loose_heads(ordered, parents, warn=bool(params.flesh))
    simulation = BoneSimulation(
        animated.rods, parents, world, rods.rest, params, environment, steps, is_loose, travel
    )
    motion = yield from subrange(simulation.run(), 0.3, 0.8)
    report_seam(effect, motion.seam)
    fitting = layers.fitted(animated, motion.weighted(weights), anchor_matrices, steps)
    by_bone = yield from subrange(fitting, 0.8, 1.0)
    return [by_bone[bone] for bone in sprung]


def _over_its_cycle(
    sampler: Sampler, effect: SpringData, ordered: list[Any], rods: Rods
) -> Job[SpringData]:
    for own_range in (True, False):
        frames = loops.frames_to_search(effect, own_range=own_range)
        sampled = yield from sample_pose(sampler, effect.settings.obj, ordered, frames)
        matrices = in_world(*sampled)
        if own_range and loops.closes_exactly(matrices, rods.lengths):
            break
    return loops.over_cycle_of_matrices(effect, matrices, rods.lengths)


def _loose_heads(ordered: list[Any], parents: Array, *, warn: bool) -> Array:
    """Blender keeps a connected bone's head on its parent's tail, whatever its constraints say."""
    is_loose = np.array([not (bone.parent and bone.bone.use_connect) for bone in ordered])
    if warn and (held := np.flatnonzero(~is_loose & (parents < 0)).tolist()):
        remark(
            f"The head of {listed_names([ordered[index].name for index in held])} cannot lag. "
            "In Edit Mode, switch off Connected in the bone's Relations."
        )
    return is_loose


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
