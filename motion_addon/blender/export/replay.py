"""Put the stand-ins in the pose of one sample, for the check or for Blender's exporters."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.animation.clip import SampledTRS
from ...core.geometry import quaternions
from ...core.jobs import Job
from ..data.bulk import write
from . import check
from .motion import Node
from .stage import Stage

_CHANNELS = "location", "rotation_quaternion", "scale"


def checked(stage: Stage, rendered: Mapping[int, check.Sight]) -> Job[list[str]]:
    """A note for each object that the stage shows differently, at the samples of `rendered`."""
    meshes = [node for node in stage.nodes if node.kind == "MESH"]
    layer: Any = stage.scene.view_layers[0]
    rebuilt, rigid = {}, check.RigidSurfaces()
    for index, sample in enumerate(rendered):
        for node in stage.nodes:
            _pose(stage, node, sample)
        _pose_joints(stage, sample)
        layer.update()
        shown = [(n.obj, n.owner) for n in meshes if n.absent is None or not n.absent[sample]]
        rebuilt[sample] = check.rebuilt(layer.depsgraph, shown, rigid)
        yield index / len(rendered)
    return check.differences(rendered, rebuilt, stage.timeline, 3 * stage.tolerance)


def to_bind_pose(stage: Stage) -> None:
    """The first sample with the joints at rest. What starts tiny has its largest size instead.

    The exporters invert these transforms to bind the skins.
    """
    for node in stage.nodes:
        _pose(stage, node, 0)
        sizes = np.abs(node.motion.scale).min(axis=1) if node.motion else np.ones(1)
        if node.motion and not node.bone and sizes[0] < sizes.max() / 100:
            _set_transform(node.obj, node.motion.at(int(sizes.argmax())))
    _pose_joints(stage, None)


def _pose(stage: Stage, node: Node, sample: int) -> None:
    if node.motion and not node.bone:
        _set_transform(node.obj, node.motion.at(sample))
    if node.morph:
        keys = node.obj.data.shape_keys
        write(keys.key_blocks, "value", np.append(0.0, node.morph.at(sample, stage.timeline)))
        keys.update_tag()
        node.obj.data.update_tag()


def _set_transform(obj: Object, transform: SampledTRS) -> None:
    for name, rows in zip(_CHANNELS, transform, strict=True):
        setattr(obj, name, rows[0].tolist())


def _pose_joints(stage: Stage, sample: int | None) -> None:
    """With no sample, the rest pose."""
    by_armature: dict[Any, dict[str, tuple[SampledTRS, SampledTRS]]] = {}
    for node in stage.nodes:
        if node.rest and node.motion:
            posed = node.rest if sample is None else node.motion.at(sample)
            by_armature.setdefault(node.obj, {})[node.bone] = node.rest, posed
    for armature, joints in by_armature.items():
        bones = armature.pose.bones
        rest, posed = (
            SampledTRS(*map(np.concatenate, zip(*transforms, strict=True)))
            for transforms in zip(*(joints[bone.name] for bone in bones), strict=True)
        )
        undo = quaternions.inverse(rest.rotation)
        write(bones, "location", quaternions.rotate(undo, posed.location - rest.location))
        write(bones, "rotation_quaternion", quaternions.multiply(undo, posed.rotation))
        write(bones, "scale", posed.scale)
        armature.update_tag()
