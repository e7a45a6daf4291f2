"""The rods that stand in for a rig's sprung bones, read from its rest pose."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np

from ...blender.data.bulk import read
from ...core.geometry.vectors import Array, norm
from ...core.spring import aims
from .state import SpringData


class Rods(NamedTuple):
    frames: Array
    """The axes of each rod, in its bone's space."""
    lengths: Array

    @classmethod
    def of(cls, effect: SpringData, ordered: list[Any], parents: Array) -> Self:
        all_bones = effect.settings.obj.data.bones
        places = {name: place for place, name in enumerate(all_bones.keys())}
        matrices = read(all_bones, "matrix_local", 16).reshape(-1, 4, 4).swapaxes(1, 2)[:, :3]
        rig = aims.RestBones(
            matrices=matrices.astype(float),
            lengths=read(all_bones, "length").astype(float),
            parents=np.array([places[b.parent.name] if b.parent else -1 for b in all_bones]),
            deforms=read(all_bones, "use_deform", dtype=bool),
        )
        ends = aims.rod_ends(rig, [places[bone.name] for bone in ordered], parents)
        return cls(aims.rod_frames(ends), norm(ends)[:, 0])
