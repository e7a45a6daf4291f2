"""The rods that stand in for a rig's sprung bones, read from its rest pose."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np

from ...blender.data.bones import parents_first
from ...blender.data.bulk import read
from ...blender.evaluation.dependencies import Trace
from ...core.geometry.vectors import Array, norm
from ...core.spring import aims
from .state import SpringData


class Rods(NamedTuple):
    frames: Array
    """The axes of each rod, in its bone's space."""
    lengths: Array

    @classmethod
    def of(cls, effect: SpringData, ordered: list[Any], parents: Array) -> Self:
        ends = _ends(effect.settings.obj, ordered, parents)
        return cls(aims.rod_frames(ends), norm(ends)[:, 0])


def trace_rods(trace: Trace, effect: SpringData) -> None:
    """A rod that is not its bone depends on bones that the spring does not otherwise read."""
    rig = effect.settings.obj
    known = rig.pose.bones if rig.pose else {}
    ordered, parents = parents_first([known[n] for n in effect.settings.bones if n in known])
    if not ordered:
        return
    ends = _ends(rig, ordered, parents)
    own = np.array([(0.0, bone.bone.length, 0.0) for bone in ordered])
    if not np.array_equal(ends, own):
        trace.add(ends.astype(np.float32))


def _ends(rig: Any, ordered: list[Any], parents: Array) -> Array:
    bones = rig.data.bones
    places = {name: place for place, name in enumerate(bones.keys())}
    matrices = read(bones, "matrix_local", 16).reshape(-1, 4, 4).swapaxes(1, 2)[:, :3]
    rest = aims.RestBones(
        matrices=matrices.astype(float),
        lengths=read(bones, "length").astype(float),
        parents=np.array([places[bone.parent.name] if bone.parent else -1 for bone in bones]),
        deforms=read(bones, "use_deform", dtype=bool),
    )
    return aims.rod_ends(rest, [places[bone.name] for bone in ordered], parents)
