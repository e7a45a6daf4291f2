"""Sample a rig, let its chains sway, and work out the layer that each bone needs."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from ...blender.animation import object_layers
from ...blender.animation.bone_layers import BoneLayer
from ...blender.data import bones
from ...blender.data.timeline import check_range, frames_per_second, scene_range
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.pose_sampling import sample_pose
from ...blender.evaluation.sampling import Sampler
from ...core.errors import MotionError
from ...core.geometry.vectors import Array, cross, dot
from ...core.jobs import Job, subrange
from ...core.physics.timesteps import Steps, fade
from ...core.spring import bone_tracks
from ...core.spring.bone_solver import simulate_bones, split_into_stages
from ...core.spring.bone_tree import BoneSpringParams
from ...core.spring.skeleton import Pose, spans
from ...framework.environment import sample_environment
from .base import report_seam, sample_influence
from .settings import SpringSettings
from .state import SpringData

MAX_BONE_FRAMES = 2_000_000


def check_size(settings: SpringSettings, frames: int = 0) -> None:
    frames = frames or settings.frame_end - settings.frame_start
    if len(settings.bones) * frames > MAX_BONE_FRAMES:
        raise MotionError(
            f"Bones times frames may be at most {MAX_BONE_FRAMES:,}. "
            "Split the bones over several springs, or use a shorter range."
        )


def plan(
    effect: SpringData, sprung: list[Any], trace: Trace, ignored: list[Any]
) -> Job[list[BoneLayer]]:
    """The layers, in the order of `sprung`."""
    settings = effect.settings
    ordered, parents = bones.parents_first(sprung)
    split_into_stages(parents)
    absolute = _absolute(effect, ordered, parents)
    anchors = _anchors(ordered, parents)
    extra = list(dict.fromkeys(filter(None, anchors))) if absolute.any() else []
    steps = _steps(effect, whole_scene=bool(absolute.any()))
    lengths = np.array([bone.bone.length for bone in ordered])
    with object_layers.muted(ignored), Sampler(effect.scene, trace) as sampler:
        sampling = sample_pose(sampler, settings.obj, ordered + extra, steps)
        table, world = yield from subrange(sampling, 0.0, 0.2)
        carried = bones.carried_by(settings.obj, sprung) if settings.colliders else ()
        gathering = sample_environment(
            sampler, effect.scene, settings, steps, settings.obj, ignored, carried
        )
        environment = yield from subrange(gathering, 0.2, 0.3)
        weighing = sample_influence(sampler, effect, steps.first, steps.last)
        influence = yield from subrange(weighing, 0.3, 0.3)
    matrices = table[:, : len(ordered)]
    pose, spring = Pose.from_matrices(matrices, lengths), settings.spring().as_damped()
    feel = BoneSpringParams(
        spring, settings.falloff, settings.drag, settings.stretch, settings.angle_limit
    )
    swaying = simulate_bones(pose, parents, world, feel, environment, steps)
    bends, stretch, seam = yield from subrange(swaying, 0.3, 0.8)
    report_seam(effect, seam)
    weight = fade(steps.frames, settings.frame_end)[:, None, None]
    weight = weight * influence(steps.frames)[:, None] if influence else weight
    bends *= weight
    planned: dict[Any, BoneLayer] = {}
    if absolute.any():
        stretch = 1 + (stretch - 1) * weight
        result = bone_tracks.sprung_matrices(matrices, pose, parents, bends, stretch)
        spaces = {bone: table[:, len(ordered) + index] for index, bone in enumerate(extra)}
        chosen = np.flatnonzero(absolute)
        placing = _absolute_layers(
            [ordered[i] for i in chosen],
            [anchors[i] for i in chosen],
            spaces,
            result[:, chosen],
            steps,
        )
        planned |= yield from subrange(placing, 0.8, 0.9)
    # Blender takes a mirrored bone as scaled by -1 along every axis, which reverses its X.
    for span in spans(*bends.shape[:2]):
        z = cross(pose.across[span], pose.along[span])
        bends[span, :, :1] *= np.where(dot(z, matrices[span, ..., 2]) < 0, -1, 1)
    turned = [bone for bone, replaced in zip(ordered, absolute, strict=True) if not replaced]
    tracks = yield from subrange(bone_tracks.offset_tracks(bends[:, ~absolute], steps), 0.9, 1.0)
    planned |= {bone: BoneLayer(bone, track) for bone, track in zip(turned, tracks, strict=True)}
    return [planned[bone] for bone in sprung]


def _steps(effect: SpringData, *, whole_scene: bool) -> Steps:
    settings = effect.settings
    fps, period = frames_per_second(effect.scene), settings.spring().as_damped().duration
    span = settings.frame_start, settings.frame_end
    steps = Steps.over(*span, fps, period, len(settings.bones), loop=settings.loop)
    if settings.loop or not whole_scene:
        return steps
    # An absolute layer has no neutral value, so outside its range it repeats the animation.
    start, end = scene_range(effect.scene)
    first, last = min(steps.first, start - 1), max(steps.last, end + 1)
    check_range(first, last - 4)
    check_size(settings, last - first - 4)
    return replace(steps, first=first, last=last)


def _absolute(effect: SpringData, ordered: list[Any], parents: Array) -> Array:
    """An offset is only exact on a bone that its sprung ancestor carries along rigidly."""
    if effect.settings.stretch:
        return np.ones(len(ordered), dtype=bool)
    driven = bones.driven_bones(effect.settings.obj)

    def is_carried(bone: Any) -> bool:
        return (
            bone.bone.use_inherit_rotation
            and all(getattr(c, "target", None) == effect.host for c in bone.constraints)
            and not (driven and bone.path_from_id() in driven)
        )

    absolute = []
    for bone, parent in zip(ordered, parents.tolist(), strict=True):
        between = [bone]
        while parent >= 0 and between[-1].parent != ordered[parent]:
            between.append(between[-1].parent)
        absolute.append(not all(map(is_carried, between)))
    return np.array(absolute)


def _anchors(ordered: list[Any], parents: Array) -> list[Any]:
    """For each bone, the bone that its whole tree hangs from, if any."""
    anchors: list[Any] = []
    for bone, parent in zip(ordered, parents.tolist(), strict=True):
        anchors.append(anchors[parent] if parent >= 0 else bone.parent)
    return anchors


def _absolute_layers(
    chosen: list[Any], anchors: list[Any], spaces: dict[Any, Array], matrices: Array, steps: Steps
) -> Job[dict[Any, BoneLayer]]:
    """Keyed in the anchor's space, so that the chain still follows while that is posed."""
    usable = {
        bone for bone, space in spaces.items() if bone_tracks.has_uniform_scale(space[:, None])[0]
    }
    for index, anchor in enumerate(anchors):
        if anchor in usable:
            matrices[:, index] = bone_tracks.relative_to(spaces[anchor], matrices[:, index])
    lengths = np.array([bone.bone.length for bone in chosen])
    tracks = yield from bone_tracks.absolute_tracks(matrices, lengths, steps)
    return {
        bone: BoneLayer(bone, track, True, anchor.name if anchor in usable else "")
        for bone, anchor, track in zip(chosen, anchors, tracks, strict=True)
    }
