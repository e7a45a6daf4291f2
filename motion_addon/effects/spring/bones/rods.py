"""The rods that stand in for a rig's sprung bones, read from its rest pose."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np

from ....blender.data.bones import parents_first
from ....blender.data.bulk import read
from ....blender.evaluation.dependencies import Trace
from ....core.errors import MotionError
from ....core.geometry.vectors import Array, cross, norm, unit
from ....core.spring import aims
from ....core.spring.skeleton import Pose
from ..state import SpringData

# A hinge needs at least this sine of its angle to the rod.
_MIN_HINGE_SINE = 0.3


class Rods(NamedTuple):
    frames: Array
    """The axes of each rod, in its bone's space."""
    lengths: Array
    rest: Pose
    """In the rig's space."""

    @classmethod
    def of(cls, effect: SpringData, ordered: list[Any], parents: Array) -> Self:
        settings = effect.settings
        ends = _ends(settings.obj, ordered, parents)
        hinge = None if settings.hinge == "NONE" else np.eye(3)["XYZ".index(settings.hinge)]
        if hinge is not None:
            sines = norm(cross(unit(ends), hinge))[:, 0]
            if sines.min() < _MIN_HINGE_SINE:
                name = ordered[sines.argmin()].name
                raise MotionError(
                    f'The chain runs along the {settings.hinge} axis of "{name}", '
                    "so a hinge there would only twist it. Choose another axis."
                )
        frames, lengths = aims.rod_frames(ends, hinge), norm(ends)[:, 0]
        matrices = np.array([bone.bone.matrix_local for bone in ordered], dtype=float)[:, :3]
        matrices[..., :3] = matrices[..., :3] @ frames
        rest = Pose._make(values[0] for values in Pose.from_matrices(matrices[None], lengths))
        return cls(frames, lengths, rest)


def default_sizes(rig: Any, sprung: list[Any]) -> dict[str, float]:
    """The settings that go by the length of a typical rod in the world."""
    lengths = norm(_ends(rig, *parents_first(sprung)))
    length = float(np.nan_to_num(np.median(lengths) * np.abs(rig.matrix_world.to_scale()).mean()))
    return {"radius": length / 4, "max_offset": length / 4}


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
