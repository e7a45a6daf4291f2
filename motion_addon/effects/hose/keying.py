"""A hose's baked motion, and writing it to the bones."""

from __future__ import annotations

from dataclasses import dataclass, field

from bpy.types import Object

from ...blender.animation.keys import Channel, channels, replace_curves
from ...blender.data import armatures
from ...blender.transaction import Transaction
from ...core.animation.track import Track
from ...core.geometry.vectors import Array
from . import rig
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


def apply(tx: Transaction, effect: HoseData, motion: HoseBake) -> None:
    """Build the rig, and pose and key it. The bones' scale is the user's unless it stretches."""
    host, state = effect.host, effect.state
    stretched = state.get("stretched", False)
    outdated, old_row = _paths(host, stretch=stretched), armatures.read_pose(host)
    tx.on_rollback(lambda: armatures.write_pose(host, old_row))
    rig.build(tx, effect, stretchy=bool(motion.held))
    unscaled = motion.first[: -effect.settings.segments]
    armatures.write_pose(host, motion.first if motion.held or stretched else unscaled)
    outdated |= _paths(host, stretch=stretched)
    keyed = _channels(host, motion.track, motion, effect.settings.loop) if motion.track else []
    replace_curves(tx, host, outdated.__contains__, keyed)
    state["keyed"] = bool(motion.track)
    state["stretched"] = motion.stretches
    state["report"] = motion.report
    state["mode"] = effect.settings.mode
    state["held"] = motion.held
    state["roll"] = effect.settings.roll
    state.pop("dragged", None)


def _paths(host: Object, *, stretch: bool) -> set[str]:
    bones = armatures.chain_bones(host)
    names = ("rotation_quaternion", "scale")[: 1 + stretch]
    paths = {bone.path_from_id(name) for bone in bones for name in names}
    return paths | {root.path_from_id("location") for root in bones[:1]}


def _channels(host: Object, track: Track, motion: HoseBake, loop: bool) -> list[Channel]:
    bones = armatures.chain_bones(host)
    travels, repeats = ("REPEAT_OFFSET", "REPEAT") if loop else (None, None)
    keyed = channels(bones[0].path_from_id("location"), track, slice(0, 3), bones[0].name, travels)
    for index, bone in enumerate(bones):
        path, columns = (
            bone.path_from_id("rotation_quaternion"),
            slice(3 + 4 * index, 7 + 4 * index),
        )
        keyed += channels(path, track, columns, bone.name, repeats)
        if motion.stretches:
            keys = track.keys(3 + 4 * len(bones) + index, keep_ends=loop)
            keyed.append(Channel(bone.path_from_id("scale"), 1, keys, bone.name, repeats))
    return keyed
