"""Sample a rig, simulate its sprung bones, and plan the layer that each of them needs.

A layer is an *offset*, which adds a bend to the bone's own pose, wherever that is exact. Otherwise
it is *absolute*, and replaces the bone's matrix.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from ...blender.animation.bone_layers import BoneLayer
from ...blender.data import bones
from ...blender.data.timeline import check_range, frames_per_second, scene_range
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.pose_sampling import bones_with_animated_settings, sample_pose
from ...blender.evaluation.sampling import Sampler
from ...core.errors import MotionError
from ...core.geometry.vectors import Array, cross, dot
from ...core.jobs import Job, subrange
from ...core.physics.timesteps import LEAD_IN, Steps, fade
from ...core.spring import bone_tracks
from ...core.spring.bone_solver import simulate_bones, split_into_stages
from ...core.spring.bone_tree import BoneSpringParams
from ...core.spring.skeleton import Pose, spans
from ...framework.environment import sample_environment
from .base import report_seam, sample_influence
from .ik import check_ik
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
    is_absolute = _needs_absolute_layer(effect, ordered, parents)
    anchors = _anchors(ordered, parents)
    sampled_anchors = list(dict.fromkeys(filter(None, anchors))) if is_absolute.any() else []
    steps = _steps(effect, whole_scene=bool(is_absolute.any()))

    with Sampler(effect.scene, trace) as sampler:
        yield from subrange(check_ik(sampler, effect, ordered), 0.0, 0.0)
        sampling = sample_pose(sampler, rig, ordered + sampled_anchors, steps)
        sampled, world = yield from subrange(sampling, 0.0, 0.2)
        moved_bones = bones.carried_by(rig, sprung) if settings.colliders else ()
        job = sample_environment(sampler, effect.scene, settings, steps, rig, moved_bones)
        environment = yield from subrange(job, 0.2, 0.3)
        weights = yield from subrange(_sample_weights(sampler, effect, steps), 0.3, 0.3)

    matrices, anchor_matrices = np.split(sampled, [len(ordered)], axis=1)
    pose = Pose.from_matrices(matrices, np.array([bone.bone.length for bone in ordered]))
    simulating = simulate_bones(pose, parents, world, _params(settings), environment, steps)
    bends, stretch, seam = yield from subrange(simulating, 0.3, 0.8)
    report_seam(effect, seam)
    bends *= weights

    layers: dict[Any, BoneLayer] = {}
    absolute_keys, offset_keys = bone_tracks.key_budgets(is_absolute)
    if is_absolute.any():
        stretch = 1 + (stretch - 1) * weights
        result = bone_tracks.sprung_matrices(matrices, pose, parents, bends, stretch, is_absolute)
        fitting = _absolute_layers(
            list(compress(ordered, is_absolute)),
            list(compress(anchors, is_absolute)),
            dict(zip(sampled_anchors, anchor_matrices.swapaxes(0, 1), strict=True)),
            result,
            steps,
            absolute_keys,
        )
        layers |= yield from subrange(fitting, 0.8, 0.9)
    _reverse_mirrored_bends(bends, pose, matrices)
    offsets = bone_tracks.offset_tracks(bends[:, ~is_absolute], steps, offset_keys)
    tracks = yield from subrange(offsets, 0.9, 1.0)
    for bone, track in zip(compress(ordered, ~is_absolute), tracks, strict=True):
        layers[bone] = BoneLayer(bone, track)
    return [layers[bone] for bone in sprung]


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


def _reverse_mirrored_bends(bends: Array, pose: Pose, matrices: Array) -> None:
    """Blender takes a mirrored bone as scaled by -1 along every axis, which reverses its X."""
    for span in spans(*bends.shape[:2]):
        z_axis = cross(pose.x_axis[span], pose.y_axis[span])
        bends[span, :, :1] *= np.where(dot(z_axis, matrices[span, ..., 2]) < 0, -1, 1)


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


def _needs_absolute_layer(effect: SpringData, ordered: list[Any], parents: Array) -> Array:
    """For each bone. An offset is exact only if the bone rigidly follows its sprung ancestor."""
    if effect.settings.stretch:
        return np.ones(len(ordered), dtype=bool)
    driven = bones.driven_bones(effect.settings.obj)
    switched = bones_with_animated_settings(effect.settings.obj)

    def follows_parent(bone: Any) -> bool:
        return (
            bone.bone.use_inherit_rotation
            and bone.name not in switched
            and all(getattr(c, "target", None) == effect.host for c in bone.constraints)
            and not (driven and bone.path_from_id() in driven)
        )

    absolute = []
    for bone, parent in zip(ordered, parents.tolist(), strict=True):
        between = [bone]
        while parent >= 0 and between[-1].parent != ordered[parent]:
            between.append(between[-1].parent)
        absolute.append(not all(map(follows_parent, between)))
    return np.array(absolute)


def _anchors(ordered: list[Any], parents: Array) -> list[Any]:
    """For each bone, the bone that its whole tree hangs from, if any."""
    anchors: list[Any] = []
    for bone, parent in zip(ordered, parents.tolist(), strict=True):
        anchors.append(anchors[parent] if parent >= 0 else bone.parent)
    return anchors


def _absolute_layers(
    sprung: list[Any],
    anchors: list[Any],
    anchor_matrices: dict[Any, Array],
    matrices: Array,
    steps: Steps,
    max_keys: int,
) -> Job[dict[Any, BoneLayer]]:
    """The keys are in the anchor's space, so the chain still follows when the user poses it."""
    usable = {
        bone
        for bone, space in anchor_matrices.items()
        if bone_tracks.has_uniform_scale(space[:, None])[0]
    }
    for index, anchor in enumerate(anchors):
        if anchor in usable:
            matrices[:, index] = bone_tracks.relative_to(
                anchor_matrices[anchor], matrices[:, index]
            )
    lengths = np.array([bone.bone.length for bone in sprung])
    tracks = yield from bone_tracks.absolute_tracks(matrices, lengths, steps, max_keys)
    return {
        bone: BoneLayer(bone, track, absolute=True, anchor=anchor.name if anchor in usable else "")
        for bone, anchor, track in zip(sprung, anchors, tracks, strict=True)
    }
