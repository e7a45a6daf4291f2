"""A hose's baked motion, and writing it to the bones."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from bpy.types import Object

from ...blender import compat
from ...blender.animation import drivers
from ...blender.animation.keys import Channel, all_played_curves, channels, replace_curves
from ...blender.data import armatures
from ...blender.transaction import Transaction
from ...core.animation.track import Track
from ...core.geometry.vectors import Array
from . import rig
from .bone_names import bone_in_path
from .state import HoseData, HoseReport


@dataclass(frozen=True)
class HoseBake:
    """Poses are rows as in `core.hose.bone_pose`. A track may leave the stretch out."""

    first: Array
    track: Track | None
    held: tuple[int, ...] = ()
    """The joints that the pins hold. There are none for the plain chain."""
    stretches: bool = False
    report: HoseReport = field(default_factory=HoseReport)


def apply(tx: Transaction, effect: HoseData, motion: HoseBake, applied: Array | None) -> None:
    """Build the rig, and pose and key it. The bones' scale is the user's unless it stretches."""
    host, state = effect.host, effect.state
    stretched = state.get("stretched", False)
    was_baked = baked_paths(effect)
    _restore_pose_on_rollback(tx, host)
    rig.build(tx, effect, applied, was_baked, stretchy=bool(motion.held))
    unscaled = motion.first[: -effect.settings.segments]
    armatures.write_pose(host, motion.first if motion.held or stretched else unscaled)
    is_baked = baked_paths(effect)
    keyed = _channels(host, motion.track, motion, effect.settings.loop) if motion.track else []
    written = {(channel.path, channel.index) for channel in keyed}
    for curve in compat.played_curves(host.animation_data):
        path = curve.data_path
        if (path, curve.array_index) in written and not (was_baked(path) or is_baked(path)):
            tx.discard(f'your keys on the scale of the bones of "{host.name}", which now stretch')
    replace_curves(tx, host, lambda path: was_baked(path) or is_baked(path), keyed)
    state["keyed"] = bool(motion.track)
    state["stretched"] = motion.stretches
    state["report"] = motion.report
    state["mode"] = effect.settings.mode
    state["held"] = motion.held
    state["roll"] = effect.settings.roll
    state["pose"] = pose_checksum(effect)
    state.pop("dragged", None)


def baked_paths(effect: HoseData) -> Callable[[str], bool]:
    """A test for the data paths whose curves belong to the last bake."""
    host: Any = effect.host
    by_segment = armatures.bones_by_segment(host)
    names = ["rotation_quaternion"]
    if effect.state.get("stretched"):
        names.append("scale")
    paths = {bone.path_from_id(name) for bone in by_segment.values() for name in names}
    if 0 in by_segment:
        paths.add(by_segment[0].path_from_id("location"))
    else:
        names.append("location")
    segments, _ = effect.state.get("bones", (0, 0.0))
    if len(by_segment) < segments:
        # The curves of deleted bones stay in the action.
        for curve in compat.played_curves(host.animation_data):
            bone = bone_in_path(curve.data_path)
            if bone and bone not in host.data.bones and curve.data_path.endswith(tuple(names)):
                paths.add(curve.data_path)
    return paths.__contains__


def pose_checksum(effect: HoseData) -> int:
    """Of the channels that a bake poses, and that no keys or drivers put back on each frame."""
    host, state = effect.host, effect.state
    bones = armatures.chain_bones(host)
    curves = [*all_played_curves(host), *drivers.all_on(host)]
    animated = {curve.data_path for curve in curves}

    def is_still(bone: Any, name: str) -> bool:
        return bone.path_from_id(name) not in animated

    values: list[float] = []
    if not state["keyed"]:
        values += [x for bone in bones[:1] if is_still(bone, "location") for x in bone.location]
        still = [bone for bone in bones if is_still(bone, "rotation_quaternion")]
        values += [x for bone in still for x in bone.rotation_quaternion[:]]
    if state.get("held"):
        values += [b.scale.y for b in bones if b.scale.y != 1 and is_still(b, "scale")]
    return zlib.crc32(np.array(values, dtype=np.float32).tobytes())


def has_baked_pose(effect: HoseData) -> bool:
    state = effect.state
    return not state.get("dragged") and state.get("pose") in (None, pose_checksum(effect))


def _restore_pose_on_rollback(tx: Transaction, host: Object) -> None:
    row = armatures.read_pose(host)
    modes = [bone.rotation_mode for bone in armatures.chain_bones(host)]

    def restore() -> None:
        armatures.write_pose(host, row)
        for bone, mode in zip(armatures.chain_bones(host), modes, strict=True):
            if bone.rotation_mode != mode:
                bone.rotation_mode = mode

    tx.on_rollback(restore)


def _channels(host: Object, track: Track, motion: HoseBake, loop: bool) -> list[Channel]:
    bones = armatures.chain_bones(host)
    travels, repeats = ("REPEAT_OFFSET", "REPEAT") if loop else (None, None)
    keyed = channels(bones[0].path_from_id("location"), track, slice(0, 3), bones[0].name, travels)
    for index, bone in enumerate(bones):
        path = bone.path_from_id("rotation_quaternion")
        columns = slice(3 + 4 * index, 7 + 4 * index)
        keyed += channels(path, track, columns, bone.name, repeats)
        if motion.stretches:
            keys = track.keys(3 + 4 * len(bones) + index, keep_ends=loop)
            keyed.append(Channel(bone.path_from_id("scale"), 1, keys, bone.name, repeats))
    return keyed
